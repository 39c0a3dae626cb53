import Audita.Lemmas.Model
import Audita.Production

/-! # A variable that does not feed the outcome has grade 0 -/
namespace Audita
open Model

/-- In any model, a variable from which no chain of equations leads to the outcome has grade 0, even if it is
a candidate. -/
theorem unread_has_grade_zero {m : Model} {group : List Nat} (cut : ∀ x ∈ group, ¬m.Feeds x) (counting : Counting) :
    m.grade counting group = 0 := by
  refine grade_eq_zero_iff.2 fun X W cause x hx hg => ?_
  obtain ⟨⟨owned, apart, gone⟩, least⟩ := cause_iff.1 cause
  have same (i : Nat) : m.Feeds i → m.value (m.intervene (X.filter (· ≠ x)) W) i = m.value (m.intervene X W) i := by
    induction i using Nat.strongRecOn with | _ i ih
    intro feeds
    have other : i ≠ x := fun eq => cut x hg (eq ▸ feeds)
    rw [value_eq, value_eq (m.intervene X W)]
    congr 1
    · simp [intervene, other]
    · refine Expr.holds_congr _ fun j read => ?_
      by_cases lt : j < i
      · rw [ih j lt (feeds.step read)]
      · simp [lt]
  have defeats : m.Defeats (X.filter (· ≠ x)) W := ⟨by grind, by grind, (same _ .outcome).trans gone⟩
  simpa using least _ W List.filter_sublist.subset defeats hx

namespace Examples

/-- Two commands (0, 1), of which the robot (2) acted on the first. -/
def inertTwin : Model := ⟨[⟨.const true, "planner-a"⟩, ⟨.const true, "planner-b"⟩, ⟨.var 0, "robot"⟩], 2⟩

theorem inert_twin_has_grade_zero : inertTwin.grade .byVariable [1] = 0 ∧ inertTwin.grade .byVariable [0] = 1 := by
  have feeds (i : Nat) (h : inertTwin.Feeds i) : i = 2 ∨ i = 0 := by
    induction h with
    | outcome => exact .inl rfl
    | step _ read ih => obtain rfl | rfl := ih <;> cases read <;> first | exact .inr rfl | contradiction
  exact ⟨unread_has_grade_zero (fun x hx h => by have := feeds x h; simp_all) _, by decide +kernel⟩

end Examples
end Audita
