import Audita.Lemmas.Safe
import Audita.Lemmas.Verdict

/-! # Safe: a party that keeps its duties has no breach

`Safe.lean` has the hypotheses. They say nothing of the other parties' statements, the roster, the stamps, the order of
the log, what is dropped or withheld, the span, or the model. `Worlds/Safe.lean` meets them, and breaks each in turn.
-/
namespace Audita
variable {party : Party} {evidence : Evidence} {span : Span}

/-- B2. A careful party's true history fits its own word, whatever has been taken out of that. -/
theorem true_history_fits_own_word (careful : party.Careful evidence) (upTo : Int) :
    ∃ place, party.conduct.Fits place (evidence.history party.principal .ownWord upTo).events :=
  ⟨_, careful.fits⟩

/-- **Safe.** A careful party that kept its duties up to the end of a span has no true breach in it. -/
theorem dutiful_party_has_no_breach (careful : party.Careful evidence)
    (dutiful : party.KeepsDuties evidence.governance span.stop) (soon : span.stop ≤ never) (settled : Bool) :
    ∀ case ∈ (evidence.holder party.principal span settled).cases, case.breached ≠ some true :=
  fun case mem breached => careful.no_breach dutiful soon _ case mem (Case.ownWord_of_breached breached)

/-- So it is neither `culpable` nor `breach-only`, whatever the slices are, if the bounds on their grades hold. -/
theorem dutiful_party_is_never_convicted (careful : party.Careful evidence)
    (dutiful : party.KeepsDuties evidence.governance span.stop) (soon : span.stop ≤ never) (settled : Bool)
    (incident : Incident) (graded : List Graded) :
    let cases := (evidence.holder party.principal span settled).cases
    (∀ each ∈ graded, each.Proved incident.harm cases) →
        incident.finding cases graded ∈ [.compliant, .undetermined] := by
  intro cases proved
  have none := dutiful_party_has_no_breach careful dutiful soon settled
  match is : incident.finding cases graded with
  | .compliant | .undetermined => simp
  | .culpable => exact have ⟨case, mem, breached⟩ := Incident.of_culpable is proved; absurd breached (none case mem)
  | .breachOnly => exact have ⟨case, mem, breached⟩ := Incident.of_breachOnly is; absurd breached (none case mem)

end Audita
