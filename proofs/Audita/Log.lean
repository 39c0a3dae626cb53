import Audita.Registry

/-!
# The certified log

Everything that verification lets through (spec/record.md), from every author, and each principal's history in it (B1).
-/
namespace Audita

/-- The two clocks of B4. -/
inductive Clock where
  | recorder | signed

/-- A position in the log, with its time on the recorder's clock and on the signer's. -/
structure Stamp where
  position : Int
  recorded : Int
  signed : Int

def Stamp.on (stamp : Stamp) : Clock → Moment
  | .recorder => ⟨stamp.recorded, stamp.position⟩
  | .signed => ⟨stamp.signed, stamp.position⟩

/-- A message's header. Its fields are stored apart. -/
structure Message where
  id : String
  stamp : Stamp
  author : String
  kind : String
  to : List String
  cites : List String
  revision : Nat

structure Receipt where
  author : String
  message : String
  stamp : Stamp

structure Acceptance where
  author : String
  revision : Nat
  stamp : Stamp

structure Principal where
  name : String
  roles : List String
  /-- Its enrolment, then each rotation and revocation, with whether it has a key from then on. -/
  keys : List (Moment × Bool)

def Principal.active (principal : Principal) (moment : Moment) : Bool :=
  (principal.keys.filter fun (since, _) => ¬moment < since).getLast?.any (·.2)

/-- What the operator signed. -/
structure Governance where
  grace : Int
  principals : List Principal
  /-- Each revision, with when it was sealed. -/
  revisions : List (Moment × Registry)

/-- The fields that are shown, by the id of their message. -/
abbrev Fields := List ((String × Field) × Value)

structure Log where
  governance : Governance
  acceptances : List Acceptance
  messages : List Message
  receipts : List Receipt
  fields : Fields
  /-- The recorder's time at the end of the range. -/
  lastTime : Int
  /-- When the latest outage ended. -/
  resumed : Option Int := none

/-- A message, with the moment on each clock at which a holder sent or received it. A presumed message (B1) may have
arrived at any moment from `earliest` to that. -/
structure Sighting where
  message : Message
  moment : Clock → Moment
  earliest : Clock → Moment
  /-- False if it may never have arrived. -/
  sure : Bool

def Message.seenAt (message : Message) (moment : Clock → Moment) : Sighting := ⟨message, moment, moment, true⟩

def Message.asSent (message : Message) : Sighting := message.seenAt message.stamp.on

def longAgo : Int := -2 ^ 63

/-- B1. It may have reached the holder `grace` before it reached the log, and a signed clock may be as far behind.
An outage may have held it up for any time. -/
def Message.presumed (message : Message) (due : Stamp) (sure : Bool) (grace : Int) (resumed : Option Int) : Sighting :=
  let sealed := message.stamp.recorded
  let earliest : Stamp :=
    if resumed.any (sealed ≤ · + grace) then ⟨-1, longAgo, longAgo⟩
    else ⟨if grace = 0 then message.stamp.position else -1, sealed - grace, sealed - 2 * grace⟩
  ⟨message, due.on, earliest.on, sure⟩

def insertSighting (clock : Clock) (new : Sighting) : List Sighting → List Sighting
  | [] => [new]
  | first :: rest =>
    if first.moment clock < new.moment clock then first :: insertSighting clock new rest else new :: first :: rest

namespace Log
variable (log : Log) (holder : String)

def accepted (revision : Nat) : Option Stamp :=
  (log.acceptances.find? fun a => a.author = holder ∧ a.revision = revision).map (·.stamp)

def acknowledged (message : Message) : Option Stamp :=
  (log.receipts.find? fun r => r.author = holder ∧ r.message = message.id).map (·.stamp)

/-- When a message is due because its kind is declared `delivered`, and whether the holder had by then signed
that revision. -/
def delivered (message : Message) : Option (Stamp × Bool) := do
  let (_, registry) ← log.governance.revisions[message.revision]?
  let delay ← registry.delivered.lookup message.kind
  let bound := (log.accepted holder message.revision).any (·.position < message.stamp.position)
  guard (holder ∈ message.to ∧ holder ≠ message.author)
  let due := message.stamp.recorded + delay
  return (⟨message.stamp.position, due, due + log.governance.grace⟩, bound)

def sighting (message : Message) : Direction → Option Sighting
  | .sent => if message.author = holder then some message.asSent else none
  | .received =>
    match log.acknowledged holder message, log.delivered holder message with
    | some receipt, some (due, true) =>
      if receipt.signed ≤ due.signed then some (message.seenAt fun clock => min (receipt.on clock) (due.on clock))
      else some (message.presumed due true log.governance.grace log.resumed)
    | none, some (due, bound) => some (message.presumed due bound log.governance.grace log.resumed)
    | some receipt, _ => some (message.seenAt receipt.on)
    | none, none => none

/-- B1. The messages of one kind that the holder received or sent, in order on one clock. -/
def history (clock : Clock) (direction : Direction) (kind : String) : List Sighting :=
  let sightings := log.messages.filterMap (log.sighting holder · direction)
  (sightings.filter (·.message.kind = kind)).foldr (insertSighting clock) []

/-- B4. Up to when a message of a kind that an outage lost may have been seen. -/
def lostUntil (kind : String) : Option Int :=
  let delays := log.governance.revisions.filterMap (·.2.delivered.lookup kind)
  log.resumed.map (· + log.governance.grace + delays.max?.getD 0)

def citedBy (message : Message) : List Message :=
  message.cites.filterMap fun id => log.messages.find? (·.id = id)

/-- Whether the holder has signed anything with a clock later than `time`. -/
def movedOn (time : Int) : Bool :=
  log.messages.any (fun m => m.author = holder ∧ time < m.stamp.signed) ||
  log.receipts.any (fun r => r.author = holder ∧ time < r.stamp.signed)

/-- The holder sent the message, received it, or cites it. -/
def concerns (message : Message) : Bool :=
  message.author = holder || (log.sighting holder message .received).isSome ||
    log.messages.any fun own => own.author = holder ∧ message.id ∈ own.cites

/-- The log with all that others signed taken out, but for the messages that concern the holder. -/
def view : Log :=
  let messages := log.messages.filter (log.concerns holder)
  { log with
    messages
    acceptances := log.acceptances.filter (·.author = holder)
    receipts := log.receipts.filter (·.author = holder)
    fields := log.fields.filter fun (key, _) => messages.any (·.id = key.1) }

end Log

/-- `whole` shows each field that `shown` does, with the same value. It fills in the others in any way,
or not at all. -/
def Fields.FilledBy (shown whole : Fields) : Prop :=
  ∀ key value, shown.lookup key = some value → whole.lookup key = some value

/-- Delete the fields that `keep` does not pick. -/
def Fields.withhold (fields : Fields) (keep : String × Field → Bool) : Fields := fields.filter (keep ·.1)

end Audita
