import Audita.Evidence

/-! # A party's word, and the holes in it (spec/word.md) -/
namespace Audita

/-- Each item, with the one before it. -/
def withPrevious {α : Type} (items : List α) : List (Option α × α) := (none :: items.map some).zip items

def insertBy {α : Type} (key : α → List Int) (item : α) : List α → List α
  | [] => [item]
  | next :: rest => if key next < key item then next :: insertBy key item rest else item :: next :: rest

/-- A stable sort, by keys that are compared from the left. -/
def sortBy {α : Type} (key : α → List Int) (items : List α) : List α := items.foldr (insertBy key) []

/-- The first item with each key. -/
def firstBy {α β : Type} [DecidableEq β] (key : α → β) : List α → List α
  | [] => []
  | item :: rest => item :: (firstBy key rest).filter (key · ≠ key item)

/-- R15. By clock, then by number. Where a party's clock runs against its numbers, the links break into holes. -/
def ownOrder (statements : List Said) (said : Said) : List Int :=
  if said.journal = none then [said.clock, said.stamp.position, 0, 0] else
    let began := (statements.find? (·.journal = said.journal)).elim 0 (·.stamp.position)
    [said.clock, began, said.number, if said.sort = .heartbeat then 0 else 1]

/-- A statement in its place in a word, with the messages that it names by their hashes. -/
structure Statement extends Said where
  /-- Places are 4 apart. That leaves room for just after one, a hole, and just before the next. -/
  place : Int
  message : Option Message
  acknowledged : Option Message
  deriving DecidableEq

def Evidence.resolve (evidence : Evidence) (said : Said) (index : Nat) : Statement :=
  ⟨said, 4 * index, evidence.message said.id, said.acknowledges.bind evidence.message⟩

structure Word where
  principal : Principal
  /-- All that is signed in its name, whether or not it `owns` it. -/
  statements : List Statement
  governance : Governance
  coverage : Coverage
  /-- The recorded message that has an id. -/
  message : String → Option Message
  /-- When each statement was made, in the own word. Only a link (S12) takes that for other than what was signed. -/
  times : Statement → Bounds

def Evidence.word (evidence : Evidence) (principal : Principal) : Word :=
  let said := evidence.said.filter (·.author = principal.name)
  ⟨principal, (sortBy (ownOrder said) said).zipIdx.map fun each => evidence.resolve each.1 each.2,
    evidence.governance, evidence.coverage, evidence.message, (·.asSigned)⟩

/-- A stretch in which the party may have sent or received anything of some kind. `none` is no bound. -/
structure Hole where
  after : Option Statement
  before : Option Statement
  /-- Where a later statement says that it ended sooner than `before`. -/
  ended : Option Int := none

/-- The hole that holds these missing statements, if there are any. -/
def holeFor (after : Option Statement) (before : Statement) (missing : List Earlier) : Option Hole :=
  (missing.map (·.clock)).max?.map fun ended =>
    ⟨after, before, if ended < before.clock then some (max ended (after.elim 0 (·.clock))) else none⟩

/-- R15. What `before` says of the stretch since `after`, which it does not follow directly. -/
def gapBetween (after : Option Statement) (before : Statement) (kind : String) : Option Hole :=
  -- A missing acceptance may have changed the party's duties, so it is a hole for every kind.
  let named := [kind, "@hole", "@governance"].filterMap (before.latest.lookup ·)
  match after with
  | none => holeFor after before named
  | some last =>
    if last.journal ≠ before.journal then
      -- A new journal speaks only for the time since it began, and nothing says when the old one ended.
      if (before.latest.lookup "@hole").all (·.clock < last.clock) then some ⟨after, before, none⟩
      else holeFor after before named
    else if before.number ≤ last.nextNumber then some ⟨after, before, none⟩
    else holeFor after before (named.filter (last.nextNumber ≤ ·.seq))

/-- R15. Each acceptance or handover before which the party may have left a revision, at a time that nothing shows. -/
def afterLostAcceptance (linked : List Statement) : List Statement :=
  (withPrevious linked).foldl (init := []) fun found (after, said) =>
    let lost := (said.latest.lookup "@governance").any fun named =>
      after.all fun last => last.journal ≠ said.journal ∨ last.nextNumber ≤ named.seq
    if (said.sort = .accept ∨ said.sort = .handover) ∧ (lost ∨ after.any fun last => last.sort = .handover ∧ last ∈ found)
    then said :: found else found

/-- R15. A custodian declares a long hole again with each statement. The pieces are one hole. -/
def joinHoles (pieces : List Hole) : List Hole :=
  let begins (after : Statement) := after.asSigned.earliest + if after.sort = .heartbeat then 1 else 0
  List.reverse <| pieces.foldl (init := []) fun
    | [], next => [next]
    | hole :: earlier, next =>
      if hole.ended = none ∧ hole.before = next.after ∧
        next.after.any fun middle => middle.journal.isSome ∧ hole.after.all (begins · ≤ begins middle)
      then { next with after := hole.after } :: earlier else next :: hole :: earlier

namespace Word
variable (word : Word)

def custodial : Bool := word.principal.ownKeys.isEmpty
def imported : Bool := word.custodial && word.governance.imported

/-- Once a party has held a key, neither the custodian nor a key that the operator chose speaks for it. -/
def owns (said : Statement) : Bool := !said.void && (word.custodial || said.key.any (· ∈ word.principal.ownKeys))

def linked : List Statement := word.statements.filter fun said => word.owns said && said.seq.isSome

/-- Its author says that it signed this message and could not send it. -/
def isAttempt (said : Statement) : Bool :=
  said.journal.isSome && word.linked.any fun later => later.journal = said.journal ∧ said.seq.any (· ∈ later.attempts)

/-- Whether the key that signs for it now is not of its word. -/
def lostItsKey : Bool :=
  !word.custodial && (word.principal.keys.getLast?.bind (·.2.head?)).any (· ∉ word.principal.ownKeys)

/-- A format-1 import has no heartbeats, and is whole as far as its log goes. -/
def isOldImport : Bool := word.imported && word.statements.all (·.journal = none)

/-- In format 1, a statement has no hole before it if it lies between two messages with one `@attempt`. -/
def unbroken : List Statement := Id.run do
  let mut found := []
  let mut run := []
  let mut restart : Option String := none
  for (after, said) in withPrevious word.linked do
    if said.journal = none then
      unless after.any (said.follows ·.toSaid) do restart := none
      run := said :: run
      if said.sort = .message then
        if restart.isSome ∧ said.restart = restart then found := run ++ found
        (run, restart) := ([], said.restart)
  return found

/-- Before the range, the recorder's chains vouch for what is carried. -/
def rangeShowsGap (before : Statement) : Option Statement → Bool
  | none => word.coverage.first = 0 ∧ before.seq ≠ some 0
  | some after => word.coverage.first ≤ after.stamp.position ∧ !before.follows after.toSaid

/-- A format-1 tap said in no other way that it had been away. -/
def beforeLastOutage : Option Hole :=
  if word.imported ∧ word.statements.head?.any (·.journal = none) then
    word.coverage.lastOutage.map fun time => ⟨none, none, some (time + word.governance.grace)⟩
  else none

/-- The holes for one kind before the word's end. Only format 1 has any need to trust the recorder. -/
def pieces (kind : String) (trustingRecorder : Bool) : List Hole :=
  let lost := afterLostAcceptance word.linked
  (withPrevious word.linked).filterMap fun (after, before) =>
    if before ∈ lost then some ⟨after, before, none⟩
    else if before.journal.isSome then
      if after.any (before.follows ·.toSaid) then none else gapBetween after before kind
    else
      let broken := if trustingRecorder || word.imported then word.rangeShowsGap before after else before ∉ word.unbroken
      if broken then some ⟨after, before, none⟩ else none

def gaps (kind : String) (trustingRecorder : Bool) : List Hole :=
  if word.custodial then word.beforeLastOutage.toList ++ joinHoles (word.pieces kind trustingRecorder)
  else word.pieces kind trustingRecorder

/-- R18. The times of the hole that stands for what a certificate says that it lacks. -/
def short (wide : Bool) (direction : Direction) (kind : String) : Option Bounds :=
  ((word.coverage.cuts.lookup kind).filter (·.short)).map fun cut =>
    ⟨longAgo, if wide ∧ direction = .received ∧ word.coverage.isRecent cut then never else cut.time + word.governance.lag kind⟩

end Word
end Audita
