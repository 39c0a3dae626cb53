import Audita.Lemmas.Verdict

/-! # An interval holds the true grade, and doubt only widens it

A slice is built by any procedure that learns of what is in doubt only by asking. `Theorems/Evaluator.lean` says when a
truth that the evidence gives allows the true answer.
-/
namespace Audita
variable {Question : Type} [DecidableEq Question] (builder : Builder Question Model) (counting : Counting)
    (principal : String)

/-- V1 and V2. To leave more questions open, as by withholding a field, can only widen a principal's interval. -/
theorem doubt_only_widens {less more : Question → Truth} (agrees : ∀ q, ∀ known ∈ less q, more q = some known) :
    (interval (builder.explore less) counting principal).low ≤
      (interval (builder.explore more) counting principal).low ∧
    (interval (builder.explore more) counting principal).high ≤
      (interval (builder.explore less) counting principal).high :=
  interval_mono (builder.explore_subset agrees) ..

/-- The interval holds the grade in the slice that is built with the true answers. -/
theorem interval_holds_true_grade {truth : Question → Truth} {answer : Question → Bool}
    (sound : ∀ q, (truth q).Allows (answer q)) :
    let shown := interval (builder.explore truth) counting principal
    let grade := (builder.run answer).involvement counting principal
    shown.low ≤ grade ∧ grade ≤ shown.high := by
  have sub := builder.explore_subset (more := (some <| answer ·)) fun q known is => congrArg some (sound q known is)
  rw [builder.explore_known] at sub
  have mem := List.mem_map_of_mem (f := (·.involvement counting principal)) (sub (.head _))
  exact ⟨foldr_min_le (.tail _ mem), le_foldr_max (.tail _ mem)⟩

namespace Examples

/-- Ann's command is the harm, if it had its effect. -/
def perhapsEffective : Builder Unit Model := .ask () fun effect => .done ⟨[⟨.const effect, "ann"⟩], 0⟩

theorem a_withheld_field_widens :
    interval (perhapsEffective.explore fun _ => some true) .byVariable "ann" = ⟨1, 1⟩ ∧
    interval (perhapsEffective.explore fun _ => none) .byVariable "ann" = ⟨0, 1⟩ := by decide +kernel

end Examples
end Audita
