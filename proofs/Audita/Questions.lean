import Audita.Duties

/-! # What a slice asks of the evidence (V1) -/
namespace Audita

/-- The same log, with other fields. -/
abbrev Log.withFields (log : Log) (fields : Fields) : Log := { log with fields }

/-- An expression of a harm rule or an effect, with its variables bound to messages or rows. -/
structure Query where
  bindings : List (String × Element)
  term : Term

def Query.on (query : Query) (r : Reader) : Option Value :=
  r.eval (query.bindings.foldr (fun (var, e) place => place.bind var (r.item e)) { now := Moment.exactly ⟨0, 0⟩ })
    query.term

/-- Its value, if the two clocks give the same. -/
def Query.value (query : Query) (log : Log) : Option Value :=
  (query.on ⟨log, "", .recorder, false⟩).bind fun recorded =>
    (query.on ⟨log, "", .signed, false⟩).filter (· = recorded)

inductive Question where
  /-- S4 and S8. -/
  | holds (query : Query)
  /-- S5. No field settles it. -/
  | inTime
  /-- S6. -/
  | owed (o : Occasion) (period : Nat) (holder : Principal) (superseded : Option Moment) (span : Span) (to : Recipient)
  | or (a b : Question)

def Question.truth (log : Log) : Question → Truth
  | .holds query => (query.value log).bind (·.truth)
  | .inTime => none
  | .owed o period holder superseded span to => o.owed period log holder superseded span to
  | .or a b => (a.truth log).or (b.truth log)

/-- The completions of a log, for a builder that numbers its questions and the values that it needs. -/
def Log.completions (log : Log) (builder : Builder Nat Value) (questions : Nat → Question) (needs : Nat → Query) :
    Option (List Slice) :=
  builder.completions (fun n => (questions n).truth log) fun n => (needs n).value log

end Audita
