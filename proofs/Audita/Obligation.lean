import Audita.History

/-! # One period of one obligation, read in one history (spec/duties.md, B6 to B8) -/
namespace Audita

/-- B8. Whether it is enrolled and not revoked. -/
def Principal.active (peer : Principal) (time : Int) : Bool := (peer.keys.filter (·.1 ≤ time)).getLast?.any (·.2 ≠ [])

/-- Whether it was active at a time that is known to lie in an interval. -/
def Principal.enrolled (peer : Principal) (times : Bounds) : Truth :=
  let changes := peer.keys.filter fun change => times.earliest < change.1 ∧ change.1 ≤ times.latest
  if changes.any (·.2 = []) then none else .settle (peer.active times.earliest) changes.isEmpty

/-- Those who were enrolled with a role, but for one. -/
def Governance.peers (governance : Governance) (holder role : String) : List Principal :=
  governance.principals.filter fun peer => role ∈ peer.roles ∧ peer.name ≠ holder

/-- No field can hold a number such as 1/3, so a demand for one is left open, not held against anyone. -/
def Value.sendable (value : Value) : Bool :=
  (value :: value.items).all fun each => 10 ^ 40 % each.amount.den = 0 ∧ each.amount.abs < 10 ^ 40

structure Occasion where
  history : History
  duty : Duty
  terms : Obligation
  tenure : Tenure
  /-- The trigger. If the duty recurs: the last message that met it, or the moment from which it is watched. -/
  start : Event
  period : Nat

namespace Occasion
variable (o : Occasion)

/-- B10. Whether the start is the tenure's beginning, moved up to the span. It then stands for an older start. -/
def isMoved : Bool :=
  o.terms.trigger.isNone && o.start.direction = .received && o.tenure.began.earliest.time < o.start.earliest.time

/-- B10. A true deadline may be almost a period sooner than a moved one. The first is then before the span. -/
def sooner : Int := if o.isMoved ∧ o.period ≠ 1 then o.terms.within else 0

def allowed : Int := o.period * o.terms.within
def deadline : Bounds := ⟨o.start.earliest.time + o.allowed - o.sooner, min (o.start.latest.time + o.allowed) never⟩

/-- When `where`, `fields` and `to` are read. The start that a moved one stands for may be as old as the tenure. -/
def now : Event := if o.isMoved then { o.start with earliest := o.tenure.began.earliest } else o.start

def scope : Scope :=
  o.terms.trigger.elim (o.history.scope o.now) fun trigger => (o.history.scope o.now).bind trigger.var (.held o.start)

/-- What each field of a response must hold, if that is known. -/
def fields : List (Field × Option Value) :=
  o.terms.fields.map fun each => (each.1, (o.scope.eval each.2).known.filter (·.sendable))

def matching (event : Event) : Truth :=
  Truth.and ((o.scope.bind o.duty.var (.cited event.message)).holds o.terms.test) <| Truth.all o.fields fun wanted =>
    (event.message.fields.lookup wanted.1).bind fun given => wanted.2.map (given = ·)

/-- The trigger happened, meets the condition, and came while the holder held this revision. -/
def arises : Truth :=
  Truth.and (.trueIf o.start.sure) <| match o.terms.trigger with
    | none => if o.start.direction = .sent then (o.tenure.began.precedes o.start).and (o.matching o.start) else some true
    | some trigger => (o.scope.holds trigger.test).and <|
      (o.tenure.began.precedes o.start).and (o.tenure.ended.elim (some true) o.start.precedes)

/-- The deadline, which comes after all else at its time. -/
def due : Event where
  message := o.start.message
  earliest := ⟨o.deadline.earliest, lastPlace + 1⟩
  latest := ⟨min (o.deadline.latest + o.history.extension o.start o.allowed) never, lastPlace + 1⟩
  places := ⟨o.start.places.earliest + 1, lastPlace⟩

/-- Whether a revision asks for the same message on the same terms, and allows no more time. -/
def keptBy (revision : Nat) : Bool :=
  o.history.word.governance.revisions[revision]?.any fun registry => registry.duties.any fun duty =>
    duty.name = o.duty.name ∧ duty.wording = o.duty.wording ∧ duty.obligation.any (·.within ≤ o.terms.within)

/-- A recurring duty ends with its revision. One that has arisen stands while each new revision keeps it. -/
def stillHeld : Truth :=
  let held := o.tenure.ended.elim (some true) fun ended => (ended.precedes o.due).not
  if o.terms.trigger.isNone then held else .trueIf <| held = some true || o.history.tenures.all fun later =>
    o.tenure.began.precedes later.began = some false ∨ later.began.precedes o.due = some false ∨ o.keptBy later.revision

/-- A holder may have answered a message before it came to sign the receipt, so that leaves the matter open. -/
def mayHaveCrossed (event : Event) : Bool :=
  o.terms.trigger.isSome && o.start.direction = .received && o.start.message.stamp.any fun stamp =>
    let sent := min stamp.time (o.start.message.time.elim 0 (·.latest))
    Moment.mk sent firstPlace < o.start.earliest ∧
      Moment.mk sent stamp.position < ⟨event.latest.time, event.message.position⟩

def followsStart (event : Event) : Truth :=
  if o.start.precedes event = some false ∧ o.mayHaveCrossed event then none else o.start.precedes event

def inTime (event : Event) : Truth :=
  let mayHaveWaited := o.terms.trigger.isSome && !event.many && o.history.mayHaveWaitedUntil event.latest.time
  .settle (event.latest.time ≤ o.due.earliest.time) (o.due.latest.time < event.earliest.time && !mayHaveWaited)

def goesTo (name : String) (event : Event) : Truth :=
  if name = anyone then some true else event.message.to.map (name ∈ ·)

/-- Whether a response went to a recipient in time. -/
def answered (name : String) : Truth :=
  if never ≤ o.start.latest.time then none  -- The trigger may have arrived after any response.
  else Truth.any (o.history.events .sent o.duty.kind) fun event => (Truth.trueIf event.sure).and <|
    (goesTo name event).and <| (o.followsStart event).and <| (o.inTime event).and (o.matching event)

/-- B8 and B10. Whether a principal counts. One that was active at a moved start may have come after the true one. -/
def counts (peer : Principal) : Truth :=
  (peer.enrolled o.start.times).filter fun active =>
    !active || !o.isMoved || peer.enrolled ⟨o.tenure.began.earliest.time, o.start.latest.time⟩ = some true

/-- Who must be told, and whether that is certain. -/
def recipients : List (String × Truth) :=
  let principals := o.history.word.governance.principals
  match o.terms.to with
  | .anyone => [(anyone, some true)]
  | .principal term =>
    match (o.scope.eval term).known with
    | some (.text name) =>
      let enrolled := (principals.find? (·.name = name)).elim (some false) o.counts
      if enrolled = some false then [(anyone, none)] else [(name, enrolled)]  -- No message reaches a stranger.
    | _ => (anyone, none) :: principals.map (·.name, none)
  | .role role =>
    let peers := o.history.word.governance.peers o.history.holder role
    let held := (peers.map fun peer => (peer.name, o.counts peer)).filter (·.2 ≠ some false)
    if held.any (·.2 = some true) then held else (anyone, some true) :: held

/-- The operator enrols whom it likes. To leave out a holder of a role is a breach only if one knew of it. -/
def mayNotKnow (name : String) : Bool :=
  match o.terms.to with
  | .role role =>
    !o.history.wide && name ≠ anyone && o.answered anyone ≠ some false && !o.history.knewOf name role o.start o.due
  | _ => false

def unmet : List (String × Truth) :=
  o.recipients.map fun each => (each.1, (each.2.and (o.answered each.1).not).and (.trueIf !o.mayNotKnow each.1))

/-- Who holds a role is the operator's word, so the own word cannot say to whom the message would have gone. -/
def addressees : Option (List String) :=
  if (o.history.wide || !o.terms.to.isRole) && o.recipients.all (·.2 = some true)
  then some ((o.recipients.map (·.1)).filter (· ≠ anyone)) else none

/-- The message that is asked for, as if it were sent at a time. -/
def required (time : Bounds) : Message where
  id := requiredId
  kind := o.duty.kind
  author := o.history.holder
  to := o.addressees
  cites := if o.terms.trigger.isNone then some [] else if o.start.message.id = "" then none else [o.start.message.id]
  time
  fields := o.fields.filterMap fun each => (o.fields.lookup each.1).join.map (each.1, ·)
  revision := o.tenure.revision

/-- Just after the trigger, or when the period before this one closed. -/
def opens : Event :=
  let start := o.start
  if o.period = 1 then
    { message := start.message
      earliest := ⟨start.earliest.time, start.earliest.place + 1⟩, latest := ⟨start.latest.time, start.latest.place + 1⟩
      places := ⟨start.places.earliest + 1, start.places.latest + 1⟩ }
  else
    { o.due with
      earliest := ⟨o.deadline.earliest - o.terms.within, firstPlace - 1⟩
      latest := ⟨o.deadline.latest - o.terms.within, firstPlace - 1⟩ }

def cited : Option Citations :=
  if o.terms.trigger.isNone then some {}
  else if o.start.message.id = "" then none else some { cited := [o.start.message] }

/-- `unless`, of the required message as if it were sent at a moment. -/
def excusedAt (moment : Event) : Truth :=
  let now := { moment with message := o.required moment.times, direction := .sent }
  ({ o.scope with now, cited := o.cited }.bind o.duty.var (.cited now.message)).holds o.terms.excuse

/-- B10. The true period that ends within this one may open a whole period before it. If it ends after `stop`, it needs no excuse. -/
def throughout (stop : Int) : Event where
  message := o.start.message
  earliest := ⟨o.start.earliest.time + o.allowed - 2 * o.terms.within, firstPlace - 1⟩
  latest := ⟨if o.deadline.earliest < stop ∧ stop ≤ o.deadline.latest then stop else o.due.latest.time, lastPlace + 1⟩

def excused (stop : Int) : Truth :=
  if o.isMoved then o.excusedAt (o.throughout stop) else (o.excusedAt o.opens).or (o.excusedAt o.due)

/-- Whether responses certainly went to everyone in time. -/
def met : Bool := o.arises ≠ some false ∧ o.unmet.all (·.2 = some false)

/-- For each recipient: the obligation arose, fell due before `stop`, is not excused, and no response went in time. -/
def owed (stop : Int) : List (String × Truth) :=
  if o.arises = some false then [] else
    let fallenDue := Truth.settle (o.deadline.latest < stop) (stop ≤ o.deadline.earliest)
    let binding := fallenDue.and <| o.arises.and <| o.stillHeld.and (o.excused stop).not
    o.unmet.map fun each => (each.1, binding.and each.2)

def breached (stop : Int) : Truth := Truth.any (o.owed stop) (·.2)

end Occasion
end Audita
