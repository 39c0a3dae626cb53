import Audita.Bytes.Tallies
import Audita.Bytes.Tree
import Std.Data.HashMap

/-! # Verifying an excerpt of a log (spec/record.md, R7 to R13 and R18, and spec/replay.md, Y4) -/
namespace Audita
open Json

/-- An entry, or the position and the leaf hash of one that is lost. -/
def readItem : Json → Parse (Nat × ByteArray × Option Entry)
  | .text line => do
    let entry ← readEntry line
    return (entry.stamp.position.toNat, leafHash line, entry)
  | .list [position, hash] => return (← position.asNat, ← hash.asBytes 32, none)
  | _ => throw "an item must be an entry, or a position and a hash"

/-- R12. Follows the links of a chain back from `position`. `time` is that of the last entry reached. -/
def findCut (entries : Std.HashMap Int Entry) (chain : String) (position time : Int) : (remaining : Nat) → Parse (Option Cut)
  | 0 => throw "R12: the links of a chain do not end"
  | remaining + 1 => do
    let some entry := entries[position]? | return some ⟨position, time, false⟩
    require (entry.chain = chain ∧ entry.link.all (· < position)) "R12: a link leads to another chain, or not to an earlier entry"
    let some link := entry.link | return none
    findCut entries chain link entry.stamp.time remaining

/-- Entries that are under a trusted checkpoint, and what they establish. -/
structure Excerpt where
  entries : List Entry
  first : Nat
  last : Nat
  lost : Bool
  log : Log
  cuts : List (String × Cut)

def readExcerpt (trust : Trust) (checkpoint : Checkpoint) (items : List (Nat × ByteArray × Option Entry)) (first last : Nat)
    (json : Json) (tallies : Option Tallies := none) : Parse Excerpt := under "R7" do
  let positions := items.map (·.1)
  require (items.length ≤ 1000000) "E6: the evidence has too many entries"
  require ((positions.zip positions.tail).all fun (a, b) => a < b) "the entries are not in order of position"
  let carries (low high : Nat) : Bool := positions.countP (fun each => low ≤ each ∧ each ≤ high) = high + 1 - low
  let isWhole := tallies.elim (carries first last) fun tallies =>
    carries first (min last (max (first + 1) (tallies.opening.getD 0))) && carries (max first (min (last - 1) tallies.closing)) last
  require (first ≤ last ∧ isWhole) "the range is not whole"
  checkInclusion (items.map fun item => (item.1, item.2.1)) (← json.get "proof" (asList (asBytes 32))) checkpoint.size checkpoint.root
  let entries := items.filterMap (·.2.2)
  let lost := entries.length < items.length
  discard <| entries.foldlM (init := ((none : Option Int), (0 : Int))) fun (governance, time) entry => do
    require (entry.governance = governance) "R8: an entry of the governance is left out"
    require (time ≤ entry.stamp.time) "R8: the recorder's clock goes back"
    return (if entry.chain = "@governance" then some entry.stamp.position else governance, entry.stamp.time)
  let log ← Log.takeAll { trust, origin := checkpoint.origin } entries
  require (log.genesis.isSome ∧ !log.revisions.isEmpty) "R4: no trusted operator gave the log a genesis and a registry"
  let heads ← json.get "heads" (asMap asText asNumber)
  let byPosition : Std.HashMap Int Entry := .ofList (entries.map fun entry => (entry.stamp.position, entry))
  let cuts ← if lost then pure [] else do
    let opening ← need byPosition[(first : Int)]? "the range is not whole"
    require (digest (← json.member "heads").canonical = opening.heads) "R12: the heads are not those of the range's first entry"
    heads.filterMapM fun (chain, head) => return (← findCut byPosition chain head opening.stamp.time (entries.length + 1)).map (chain, ·)
  return ⟨entries, first, last, lost, log, cuts⟩

/-- R9. The fields that an opening shows. One that its kind does not declare, or that breaks D6, is unknown. -/
def openFields (kind : Kind) (commitment : String) (opening : Json) : Parse (List (Field × Value)) := under "R9" do
  let members ← opening.asObject
  let digests ← members.mapM fun
    | (name, .list [salt, value]) => salt.asBytes 16 *> pure (name, .text (digest (Json.list [salt, .text name, value]).canonical))
    | (name, hidden) => hidden.asId *> pure (name, hidden)
  require (digest (Json.object digests).canonical = commitment) "the fields are not those that the message commits to"
  return kind.fields.filterMap fun field => do
    let .list [_, value] ← members.lookup field.name | none
    return (field, ← (field.read value).toOption)

def Excerpt.replays (excerpt : Excerpt) : Replays :=
  ⟨excerpt.log.plans.reverse, excerpt.log.results.reverse, excerpt.cuts.lookup "@replay",
    excerpt.log.members.map fun member => (member.name, member.ownKeys)⟩

/-- Y4. The replays up to the checkpoint, if the certificate shows them. -/
def readSequel (trust : Trust) (checkpoint : Checkpoint) (main : Excerpt) (report : Nat) (sequel : Option Json) :
    Parse (Option Replays) := under "Y4" do
  let last := checkpoint.size - 1
  let some sequel := sequel | return if main.last = last then some main.replays else none
  require (main.last ≠ last) "the range ends at the checkpoint, so there is no sequel"
  sequel.only ["entries", "proof", "heads"]
  let shared := (main.entries.filter (·.chain ∈ ["@governance", "@replay"])).map fun entry =>
    (entry.stamp.position.toNat, leafHash entry.text, some entry)
  let items := (shared ++ (← sequel.get "entries" (asList readItem))).mergeSort (·.1 ≤ ·.1)
  let excerpt ← readExcerpt trust checkpoint items last last sequel
  let reported := (main.entries.find? (·.stamp.position.toNat = report)).elim never (·.stamp.time)
  require (!excerpt.lost ∧ excerpt.replays.cut.all (·.time < reported)) "a plan or a result may be left out"
  return excerpt.replays

/-- R18. The chains that a certificate says it lacks the start of, and whether it ends short. -/
def readShort (excerpt : Excerpt) (json : Json) : Parse (List String × Bool) := under "R18" do
  json.only ["kinds", "end"]
  let kinds ← json.get "kinds" (asList asText)
  require ((kinds.zip kinds.tail).all fun (a, b) => a < b) "the kinds are not in order"
  require (kinds.all fun kind => (excerpt.cuts.lookup kind).isSome) "a chain that is called short is not cut"
  return (kinds, ← json.get "end" asBool)

/-- The verified evidence of a certificate about an incident. -/
def readRecord (trust : Trust) (certificate : Json) (report : Nat) : Parse Record := under "R7" do
  let json ← certificate.member "evidence"
  json.only ["checkpoint", "range", "entries", "proof", "heads", "fields", "offered", "shredded", "tallies"]
  let checkpoint ← trust.checkpoint (← json.get "checkpoint" asText)
  let [first, last] ← json.get "range" (asList asNat) | throw "a range has two ends"
  let tallies ← json.get? "tallies" (readTallies first last)
  let excerpt ← readExcerpt trust checkpoint (← json.get "entries" (asList readItem)) first last json tallies
  let leftOut ← tallies.mapM (·.lacking excerpt.entries excerpt.log first excerpt.lost)
  let excerpt := { excerpt with cuts := tallies.elim excerpt.cuts (·.cuts excerpt.entries first excerpt.cuts) }
  let scope ← readScope excerpt.log tallies.isSome certificate
  let offered ← json.get "offered" (asList asText)
  require (offered.length ≤ 1000000) "E6: the evidence has too many offered items"
  require (offered.all fun item => excerpt.entries.all (·.text ≠ item)) "R13: a sealed entry is offered too"
  discard (under "R9" (json.get? "shredded" (asList asInt)))
  let (short, endsShort) := (← certificate.get? "short" (readShort excerpt)).getD ([], false)
  let log := excerpt.log
  let revisions := log.revisions.map (·.2)
  -- Only a custodian's statement is read as an interval (B4).
  let said := log.said.reverse.map fun said =>
    if log.members.any fun member => member.name = said.author ∧ member.ownKeys = [] then said else { said with earliest := none }
  let times : Std.HashMap String Bounds := .ofList (said.map fun said => (said.id, said.asSigned))
  let openings : Std.HashMap String Json := .ofList (← json.get "fields" asObject)
  let messages ← log.messages.reverse.mapM fun (message, commitment) => do
    let kind := revisions[message.revision]?.elim {} (·.rules.kind message.kind)
    let fields ← openings[toString message.position]?.mapM (openFields kind commitment)
    return { message with time := times[message.id]?, fields := fields.getD [] }
  let range := (excerpt.entries.map (·.stamp)).filter fun (stamp : Stamp) => first ≤ stamp.position ∧ stamp.position ≤ last
  let governance := { log.genesis.getD ⟨0, 0, false, [], []⟩ with
    principals := log.members.map (·.toPrincipal), revisions := revisions.map (·.rules.registry) }
  let coverage : Coverage := {
    first
    -- Entries of the very time at which a short range ends may be left out.
    lastTime := range.getLast?.elim 0 (·.time) - if endsShort then 1 else 0
    lastOutage := (log.lastOutage.toList ++ ((excerpt.cuts.lookup "@outage").map (·.time)).toList).max?
    cuts := excerpt.cuts.map fun (chain, cut) => (chain, { cut with short := chain ∈ short })
    leftOut := leftOut.getD [] }
  return ⟨⟨governance, coverage, said, messages⟩, revisions, log.members.map fun member => (member.name, member.position), range,
    checkpoint.size, excerpt.lost, endsShort, scope, tallies.elim (-1) (·.opened),
    tallies.elim 0 (·.flood first last), log.keyed,
    ← readSequel trust checkpoint excerpt report (certificate.member? "sequel")⟩

end Audita
