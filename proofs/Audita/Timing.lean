import Audita.Word

/-! # What the recorder and the other parties add to a word (spec/duties.md, B3)

A party signs its own times, so they can convict it and cannot clear it.
-/
namespace Audita

/-- The least of these times, or `never`. -/
def soonest (times : List Int) : Int := times.foldr min never

namespace Evidence
variable (evidence : Evidence)

def receipts (id : String) : List Said := evidence.said.filter fun said => said.acknowledges = some id ∧ !said.void

/-- The earliest time that anybody's receipt gives for a message. -/
def acknowledged (id : String) : Int := soonest ((evidence.receipts id).map fun said => min said.stamp.time said.clock)

/-- When a receipt or a citation of a message was first recorded. It existed by then. -/
def mentioned (id : String) : Int :=
  let citing := evidence.messages.filter (id ∈ ·.named)
  soonest (((evidence.receipts id).map (·.stamp) ++ citing.filterMap (·.stamp)).map (·.time))

/-- A statement holds the id of the one before, so that one existed by then too. -/
def outerBounds (statements : List Said) : List (Said × Bounds) :=
  statements.foldr (init := []) fun said later =>
    let next := (later.head?.filter (·.1.follows said)).elim never (·.2.latest)
    let latest := soonest [said.stamp.time, evidence.mentioned said.id, next]
    (said, ⟨soonest [said.clock, latest, evidence.acknowledged said.id], latest⟩) :: later

/-- When each statement of a word may really have been made. A custodian has nothing to gain, and gives its own. -/
def widen (word : Word) : List (Said × Bounds) :=
  if word.custodial then word.statements.map fun said => (said.toSaid, said.asSigned) else
    let alone := (evidence.outerBounds (word.statements.map (·.toSaid))).map fun (said, bounds) =>
      -- Without this allowance no time would ever be exact, and nobody could be cleared of a tight deadline.
      (said, if max said.clock bounds.latest - bounds.earliest ≤ word.governance.latency then said.asSigned else bounds)
    -- A heartbeat is recorded late by design, and is no act. The acts keep their order at both bounds.
    let acts (part : List (Said × Bounds)) := (part.filter (·.1.sort ≠ .heartbeat)).map (·.2)
    alone.mapIdx fun index (said, bounds) =>
      if said.sort = .heartbeat then (said, bounds) else
        (said, ⟨((acts (alone.drop index)).map (·.earliest)).foldr min bounds.earliest,
          ((acts (alone.take index)).map (·.latest)).foldr max bounds.latest⟩)

end Evidence

/-- All that a reading may know besides the holder's word. -/
structure Timing where
  widened : List (Said × Bounds)
  /-- The messages that others addressed to the holder. -/
  addressed : List Message
  /-- Each unrecorded message that a receipt puts in the holder's name, with the time by which it existed. -/
  claimed : List (Message × Int)

abbrev Evidence.widened (evidence : Evidence) : List (Said × Bounds) :=
  evidence.governance.principals.flatMap fun principal => evidence.widen (evidence.word principal)

/-- Receipts for unrecorded messages count up to the time `upTo`. -/
def Evidence.timing (evidence : Evidence) (holder : String) (upTo : Int) (widened := evidence.widened) : Timing where
  widened
  addressed := evidence.messages.filter fun message => holder ∈ message.recipients ∧ message.author ≠ holder
  -- Every receipt counts. If only the first did, a false one could take a message off its author.
  claimed := List.eraseDups <| evidence.said.filterMap fun said => said.acknowledges.bind fun id =>
    if !said.void ∧ said.sender = some holder ∧ (evidence.message id).isNone ∧ evidence.acknowledged id ≤ upTo
    then some ({ id, kind := said.chain, author := holder }, evidence.mentioned id) else none

def Timing.find (timing : Timing) (test : Said → Bool) : Bounds :=
  (timing.widened.find? (test ·.1)).elim ⟨longAgo, never⟩ (·.2)

/-- When a certified message may have been made. -/
def Timing.made (timing : Timing) (message : Message) : Bounds :=
  timing.find fun said => said.id = message.id ∧ !said.void

end Audita
