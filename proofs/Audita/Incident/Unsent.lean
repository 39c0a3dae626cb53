import Audita.Incident.Scope

/-! # Messages that were owed and not sent, and what they would have done (spec/slice.md, S6 and S7) -/
namespace Audita

/-- An omitted message, or an assumed one. -/
structure Unsent where
  /-- Its author is the holder of the duty. -/
  message : Message
  duty : String
  /-- The omission that it is, or that it follows from. -/
  omission : Case
  /-- For an assumed message, the number of the one that would have obliged it. -/
  trigger : Option Nat
  /-- Those to whom it may have been owed before the harm: `anyone` first, and then by name. -/
  owed : List (String × Truth)
  /-- When it would have arrived. -/
  times : Bounds
  /-- The duties that ask for the messages which led to it. -/
  after : List String := []
  /-- S14. It stands for any number of messages, of which only the kind is known. -/
  isSequel : Bool := false

def Unsent.holder (unsent : Unsent) : String := unsent.message.author.getD ""
def Unsent.owedTo (unsent : Unsent) (name : String) : Truth := (unsent.owed.lookup name).getD false

/-- Its arrival, first at its time. -/
def Unsent.arrival (unsent : Unsent) : Event :=
  { message := unsent.message, sure := !unsent.isSequel, many := unsent.isSequel
    earliest := ⟨unsent.times.earliest, firstPlace - 1⟩, latest := ⟨unsent.times.latest, firstPlace - 1⟩ }

def History.supposing (history : History) (arrival : Event) : History :=
  { history with
    events := fun direction kind =>
      history.events direction kind ++ if direction = .received ∧ kind = arrival.message.kind then [arrival] else [] }

def Holder.supposing (h : Holder) (arrival : Event) : Holder := { h with own := h.own.supposing arrival, wide := h.wide.supposing arrival }

/-- To whom a response would have been owed. No actual message counts as one. -/
def Occasion.supposed (o : Occasion) (stop : Int) : List (String × Truth) :=
  let binding := (Truth.settle (o.deadline.latest < stop) (stop ≤ o.deadline.earliest)).and <|
    o.arises.and <| o.stillHeld.and (o.excused stop).not
  o.recipients.map fun each => (each.1, binding.and each.2)

/-- S9. The order of one holder's omissions. -/
def Case.before (a b : Case) : Bool :=
  let start (case : Case) : List Int := case.start.elim [] fun event =>
    if case.message.isNone then [0]
    else if event.message.recorded then [2, event.message.position] else [1, event.earliest.time, event.latest.time]
  if a.required.revision ≠ b.required.revision then a.required.revision < b.required.revision
  else if a.duty ≠ b.duty then a.duty < b.duty else start a ≤ start b

namespace Inquiry
variable (q : Inquiry)

/-- `required` has the deadline as its time, and `stop` is the end of the span. -/
def unsent (required : Message) (owed : List (String × Truth)) (certain : Bool) (stop : Int) (duty : String) (omission : Case)
    (trigger : Option Nat) : Unsent :=
  let deadline := required.signed
  let time : Bounds :=
    if deadline.latest < q.start then ⟨deadline.latest, deadline.latest⟩
    else if !certain ∧ stop < deadline.earliest then ⟨deadline.earliest, deadline.earliest⟩
    else ⟨max deadline.earliest q.start, if certain then deadline.latest else min deadline.latest stop⟩
  let time : Bounds := { time with earliest := if trigger.isNone then time.earliest - omission.sooner else deadline.earliest }
  let inTime := Truth.settle (time.latest < q.time) (q.time ≤ time.earliest)
  let before := ((owed.map fun each => (each.1, each.2.and inTime)).filter (·.2 ≠ some false)).mergeSort (·.1 ≤ ·.1)
  let to := if 1 < owed.length ∧ owed.any (·.2 = none) then none else some ((before.map (·.1)).filter (· ≠ anyone))
  { message := { required with time, to }, duty, omission, trigger, owed := before, times := time }

def omitted (cases : List Case) : List Unsent :=
  ((cases.filter fun case => case.start.isSome ∧ case.breached ≠ some false).mergeSort Case.before).map fun case =>
    q.unsent case.required case.owed (case.breached = some true) q.stop case.duty case none

/-- The responses that an unsent message would have obliged from one holder. Nobody is judged for them. -/
def responses (cause : Unsent) (number : Nat) (h : Holder) : List Unsent :=
  let (arrival, h) := (cause.arrival, h.supposing cause.arrival)
  (h.wide.tenures.filter (·.mayHold arrival)).flatMap fun tenure => (h.duties tenure.revision).filterMap fun duty => do
    let terms ← duty.obligation
    guard (duty.answers arrival.message.kind && q.reachesTheHarm duty.kind)
    guard (arrival.overlaps (q.start - terms.within) q.latest)
    let wide : Occasion := ⟨h.wide, duty, terms, tenure, arrival, 1⟩
    let own := (h.own.tenures.find? (·.revision = tenure.revision)).map fun tenure => { wide with history := h.own, tenure }
    let (byOwn, byAll) := (own.elim [] (·.supposed q.latest), wide.supposed q.latest)
    let owed := ((byOwn ++ byAll).map (·.1)).eraseDups.map fun name =>
      let byAll := (byAll.lookup name).getD false
      (name, if byOwn.lookup name = some (some true) then some true else byAll)
    guard (owed.any (·.2 ≠ some false))
    let shown := (own.filter fun _ => byOwn.any (·.2 = some true)).getD wide
    return { q.unsent (shown.required shown.deadline) owed (owed.any (·.2 = some true)) q.latest duty.name cause.omission number with
      after := cause.duty :: cause.after }

end Inquiry

/-- The prohibitions on one of the holder's recorded messages, had the holder also received an unsent one. -/
def Holder.hadItReceived (h : Holder) (unsent : Unsent) (message : Message) : List Case :=
  { h.supposing unsent.arrival with span.messages := [message.id] }.judged

/-- S7. `cases` are the holder's, and `producer` is a message in its name. -/
def Holder.wouldHaveStopped (h : Holder) (cases : List Case) (unsent : Unsent) (producer : Message) : Truth :=
  let breached := Truth.any (cases.filter fun (case : Case) => case.period.isNone ∧ case.message = some producer.id) (·.breached)
  if producer.recorded then breached.not.and (Truth.any (h.hadItReceived unsent producer) (·.breached)) else breached

/-- V3. Whether a prohibition that reads the unsent message's kind might then have been broken by this one. -/
def Holder.mightHaveStopped (h : Holder) (unsent : Unsent) (message : Message) : Bool :=
  let reading := ((h.prohibitions message.revision).filter (·.2.receives unsent.message.kind)).map (·.1.name)
  reading ≠ [] && (h.hadItReceived unsent message).any fun case => case.duty ∈ reading ∧ case.breached ≠ some false

end Audita
