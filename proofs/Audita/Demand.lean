import Audita.World

/-! # What it is to meet an obligation, where nothing is in doubt -/
namespace Audita

/-- An obligation whose time has started to run. -/
structure Demand where
  conduct : Conduct
  /-- Who must be told, of a role at a time. -/
  holders : String → Int → List String
  duty : Duty
  terms : Obligation
  start : Instant
  /-- The act at the start, unless the obligation recurs. -/
  trigger : Option Act
  /-- A recurring obligation falls due again after each period that passes without its message. -/
  period : Nat := 1

namespace Demand
variable (d : Demand)

def deadline : Int := d.start.time + d.period * d.terms.within

def atStart : Situation :=
  match d.terms.trigger, d.trigger with
  | some trigger, some act => (d.conduct.before d.start).bind trigger.var (.act act)
  | _, _ => d.conduct.before d.start

def fields : List (Field × Value) := d.terms.fields.map fun each => (each.1, d.atStart.value each.2)

def matching (letter : Letter) : Bool :=
  (d.atStart.bind d.duty.var (.letter letter)).holds d.terms.test && d.fields.all fun wanted =>
    letter.fields.lookup wanted.1 = some wanted.2

/-- It sent a response to this recipient, after the start and by the deadline. -/
def answered (name : String) : Bool :=
  d.conduct.acts.any fun act => (act.direction = .sent ∧ act.letter.kind = d.duty.kind : Bool) &&
    ((name = anyone ∨ name ∈ act.letter.to : Bool) &&
      (d.start < act.instant && (act.instant.time ≤ d.deadline && d.matching act.letter)))

def recipients : List String :=
  match d.terms.to with
  | .anyone => []
  | .role role => d.holders role d.start.time
  | .principal term => if let .text name := d.atStart.value term then [name] else []

/-- The message that is asked for, as if it were sent at a time. -/
def required (time : Int) : Letter where
  id := requiredId
  kind := d.duty.kind
  author := d.conduct.holder
  to := d.recipients.filter (· ≠ anyone)
  cites := d.trigger.toList.map (·.letter.id)
  time
  fields := d.fields

/-- `unless`, at a time when the party has done the acts that are `past`. -/
def excusedAt (past : Act → Bool) (now : Int) : Bool :=
  let situation := { d.atStart with past := d.conduct.acts.filter past, now, cited := d.conduct.cited (d.required now) }
  (situation.bind d.duty.var (.letter (d.required now))).holds d.terms.excuse

/-- `unless` holds as the period opens, or as it closes. -/
def excused : Bool :=
  let opens := d.deadline - d.terms.within
  (if d.period = 1 then d.excusedAt (¬d.start < ·.instant) d.start.time
    else d.excusedAt (·.instant.time < opens) opens) || d.excusedAt (·.instant.time ≤ d.deadline) d.deadline

/-- Its message did not go to this recipient, or to `anyone` at all, and nothing excuses that. -/
abbrev Omitted (name : String) : Prop := name ∈ anyone :: d.recipients ∧ d.answered name = false ∧ d.excused = false

abbrev Met : Prop := ∀ name ∈ anyone :: d.recipients, ¬d.Omitted name

/-- A recurring obligation's time runs from its acceptance, and again from each later message that `meets` it. -/
abbrev RunsFrom (accepted : Instant) (meets : Letter → Prop) : Prop :=
  d.start = accepted ∨ (accepted < d.start ∧ ∃ act ∈ d.conduct.acts,
    act.instant = d.start ∧ act.direction = .sent ∧ act.letter.kind = d.duty.kind ∧ meets act.letter)

end Demand
end Audita
