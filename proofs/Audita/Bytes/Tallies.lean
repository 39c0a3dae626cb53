import Audita.Bytes.Governance
import Std.Data.HashMap

/-! # What a certificate with a scope leaves out (spec/scope.md, R19, R20 and S15) -/
namespace Audita
open Json

/-- A size for each party and chain. -/
abbrev Sizes := Std.HashMap (String × String) Int

def Sizes.add (sizes : Sizes) (key : String × String) (size : Int) : Sizes := sizes.insert key (sizes.getD key 0 + size)

/-- R19. The defaults are those of the empty tally before position 0. -/
structure Tally where
  since : Int := 0
  said : Sizes := {}
  sentTo : Sizes := {}
  odd : Std.HashMap String String := {}

def readTally (entry : Entry) : Parse Tally := do
  require (entry.chain = "@tally" ∧ entry.signature = "-") "R20: this entry is not a tally"
  under "R19" do
    let json ← parse entry.statement.toUTF8
    json.only ["type", "since", "by", "to", "odd"] *> discard (json.member "type")
    let sizes (json : Json) : Parse Sizes := do
      return .ofList ((← json.asMap asText (asMap asText asInt)).flatMap fun (name, sizes) => sizes.map fun (chain, size) => ((name, chain), size))
    return ⟨← json.get "since" asInt, ← json.get "by" sizes, ← json.get "to" sizes, .ofList (← json.get "odd" asTexts)⟩

/-- R19. Counts on, over some of a log's entries. -/
def Tally.count (tally : Tally) (log : Log) (entries : List Entry) : Tally :=
  let said : Std.HashMap Int Said := .ofList ((log.said.filter (!·.void)).map fun said => (said.stamp.position, said))
  let messages : Std.HashMap String Said := .ofList ((said.values.filter (·.sort = .message)).map fun said => (said.id, said))
  let addressees : Std.HashMap String (List String) := .ofList (log.messages.map fun (message, _) => (message.id, message.recipients))
  let replayed := log.plans.map (·.toReplayed) ++ log.results.map (·.toReplayed)
  entries.foldl (init := tally) fun tally entry =>
    let (position, size) := (entry.stamp.position, entry.statement.length)
    let enrolled (name : String) := if log.members.any fun member => member.name = name ∧ member.position < position then name else ""
    match said[position]?.filter (·.chain ≠ "@governance") with
    | none =>
      let author := if entry.isOutage then some "" else (replayed.find? (·.stamp.position = position)).map (·.author)
      author.elim tally fun author => { tally with said := tally.said.add (author, entry.chain) size }
    | some said =>
      let oddFor := said.acknowledges.bind fun id => match messages[id]?.filter (·.stamp.position < position) with
        | some message => if said.clock + log.genesis.elim 0 (·.latency) < max message.clock message.stamp.time then some message.author else none
        | none => some (said.sender.elim "" enrolled)
      let isDeclared := said.chain.front = '@' ∨
        log.revisions.any fun (_, revision) => revision.position < position ∧ said.chain ∈ revision.rules.registry.kinds
      { tally with
        said := tally.said.add (said.author, if isDeclared then said.chain else "") size
        sentTo := ((addressees.getD said.id []).map enrolled).eraseDups.foldl (fun sizes name => sizes.add (name, said.chain) size) tally.sentTo
        odd := oddFor.elim tally.odd fun name => tally.odd.insert name (digest s!"{tally.odd.getD name ""} {position}") }

/-- The positions of the two tallies between which entries of the range are left out. -/
structure Tallies where
  opening : Option Nat
  closing : Nat

def Tallies.opened (tallies : Tallies) : Int := tallies.opening.elim (-1) Int.ofNat

/-- S17. The auditor chooses the tallies, and could otherwise pass off a party's whole life as a flood. -/
def Tallies.flood (tallies : Tallies) (first last : Int) : Int :=
  2 ^ 24 + 2048 * (max 0 (first - tallies.opened) + max 0 (tallies.closing - last))

def readTallies (first last : Nat) (json : Json) : Parse Tallies := under "R20" do
  let .list [opening, closing] := json | throw "there must be an opening and a closing tally"
  let tallies : Tallies := ⟨← opening.orNull asNat, ← closing.asNat⟩
  require (first ≤ tallies.closing ∧ tallies.opening.all fun opening => opening < tallies.closing ∧ opening < last)
    "the tallies do not enclose a part of the range"
  return tallies

/-- R20. What the closing tally has beyond the entries that are carried, for each principal and for `""`. -/
def Tallies.lacking (tallies : Tallies) (entries : List Entry) (log : Log) (first : Int) (lost : Bool) :
    Parse (List (String × Lacking)) := do
  if lost then return []
  let read (position : Nat) := need (entries.find? (·.stamp.position.toNat = position)) "R20: a tally is not carried" >>= readTally
  let (opening, closing) := ((← tallies.opening.mapM read).getD {}, ← read tallies.closing)
  let opened := tallies.opened
  let counted := opening.count log (entries.filter fun entry => opened < entry.stamp.position ∧ entry.stamp.position < tallies.closing)
  let beyond (whole part : Sizes) := (part.fold (fun sizes key size => sizes.add key (-size)) whole).toList.filter (·.2 ≠ 0)
  let (said, sentTo) := (beyond closing.said counted.said, beyond closing.sentTo counted.sentTo)
  require (opening.since = closing.since) "R20: the tallies count from different positions"
  require ((said ++ sentTo).all (0 < ·.2)) "R20: more is carried than the closing tally counts"
  let of (sizes : List ((String × String) × Int)) (names : List String) := (sizes.filter (·.1.1 ∈ names)).map fun each => (each.1.2, each.2)
  let certified := Std.HashSet.ofList (log.messages.map (·.1.id))
  let acknowledged := Std.HashSet.ofList ((log.said.filter (!·.void)).map fun said => (some said.author, said.acknowledges))
  let namingUnseen := (log.messages.map (·.1)).filter fun message => (opened < message.position ∨ first ≤ message.position) ∧
    message.named.any fun id => !certified.contains id && !acknowledged.contains (message.author, some id)
  return (("", -1) :: log.members.map fun member => (member.name, member.position)).map fun (name, enrolled) =>
    -- What was sent to it before it was enrolled is counted for nobody.
    let names := if opened < enrolled then [name, ""] else [name]
    (name, ⟨of said [name], of sentTo names, names.any fun name => closing.odd.getD name "" ≠ counted.odd.getD name "",
      if namingUnseen.any (·.author = some name) then said.map (·.1.2) else []⟩)

/-- R20. What is lacking after the opening tally makes holes of its own, so no chain counts as cut there. -/
def Tallies.cuts (tallies : Tallies) (entries : List Entry) (first : Nat) (cuts : List (String × Cut)) : List (String × Cut) :=
  (entries.find? (some ·.stamp.position.toNat = tallies.opening)).elim [] fun opening =>
    if first ≤ opening.stamp.position.toNat then cuts else cuts.map fun (chain, cut) =>
      (chain, { cut with position := min cut.position opening.stamp.position, time := min cut.time opening.stamp.time })

/-- S15. -/
def readScope (log : Log) (hasTallies : Bool) (certificate : Json) : Parse (Option (List String)) := under "S15" do
  let scope ← certificate.get? "scope" (asList asText)
  require (scope.isSome = hasTallies) "a certificate has a scope if and only if its evidence has tallies"
  require (scope.all fun names => ((names.zip names.tail).all fun (a, b) => a < b) && names.all fun name => log.members.any (·.name = name))
    "a scope lists enrolled principals in order, each once"
  return scope

end Audita
