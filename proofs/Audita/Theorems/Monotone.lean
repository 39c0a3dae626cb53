import Audita.Lemmas.Monotone

/-! # In a monotone model, causes are the minimal transversals of the satisfied prime implicants -/
namespace Audita
open Model

section
variable {m : Model} {harmful : Nat → Bool} (monotone : m.Monotone harmful)
include monotone

/-- In a monotone model, no cause needs a witness. -/
theorem witnesses_are_empty {X W : List Nat} (cause : m.Cause X W) : m.Cause X [] := monotone.cause_alone cause

/-- So a positive grade is one over the size of a cause. -/
theorem grade_is_one_over_size {group : List Nat} (positive : 0 < m.grade .byVariable group) :
    ∃ X, m.Cause X [] ∧ (∃ x ∈ X, x ∈ group) ∧ m.grade .byVariable group = 1 / (X.length : Rat) := by
  obtain zero | ⟨X, W, _, _, cause, ⟨x, hx, hg⟩, eq⟩ := grade_attained m .byVariable group
  · simp [zero] at positive
  · have alone := monotone.cause_alone cause
    refine ⟨X, alone, ⟨x, hx, hg⟩, Rat.le_antisymm ?_ (alone.le_grade (counting := .byVariable) hx hg)⟩
    exact eq ▸ one_div_le_one_div (List.length_pos_of_mem hx) (Nat.le_add_right ..)

/-- The causes are exactly the minimal sets that have a variable of every satisfied prime implicant. -/
theorem causes_are_minimal_transversals (X : List Nat) : (∃ W, m.Cause X W) ↔ Minimal (m.Transversal harmful) X := by
  constructor
  · intro ⟨W, cause⟩
    have contribute := monotone.contributes_of_cause cause
    obtain ⟨defeats, least⟩ := monotone.cause_iff_minimal.1 (monotone.cause_alone cause)
    exact ⟨(monotone.defeats_iff_transversal contribute).1 defeats, fun Y sub hits =>
      least Y sub ((monotone.defeats_iff_transversal fun y hy => contribute y (sub hy)).2 hits)⟩
  · intro ⟨hits, least⟩
    have contribute : ∀ x ∈ X, m.Contributes harmful x := fun x hx =>
      of_decide_eq_true (List.mem_filter.1 (least _ List.filter_sublist.subset hits.filter hx)).2
    exact ⟨[], monotone.cause_iff_minimal.2 ⟨(monotone.defeats_iff_transversal contribute).2 hits, fun Y sub defeats =>
      least Y sub ((monotone.defeats_iff_transversal fun y hy => contribute y (sub hy)).1 defeats)⟩⟩

/-- NESS: a variable has a positive grade exactly if it is a necessary element of a sufficient set. -/
theorem positive_grade_iff_ness (counting : Counting) (x : Nat) :
    0 < m.grade counting [x] ↔ ∃ S, Minimal (m.Sufficient harmful) S ∧ x ∈ S := by
  simp only [grade_pos_iff, List.mem_singleton, exists_eq_right]
  constructor
  · intro ⟨X, W, cause, hx⟩
    obtain ⟨hits, least⟩ := (causes_are_minimal_transversals monotone X).1 ⟨W, cause⟩
    false_or_by_contra
    have : m.Transversal harmful (X.filter (· ≠ x)) := fun S prime => by have := hits S prime; grind
    simpa using least _ List.filter_sublist.subset this hx
  · intro ⟨S, prime, hx⟩
    have hits : m.Transversal harmful (x :: m.positions.filter (· ∉ S)) := fun T other => by
      by_cases sub : ∀ t ∈ T, t ∈ S
      · exact ⟨x, .head _, prime.2 T (fun _ => sub _) other.1 hx⟩
      · obtain ⟨t, ht, outside⟩ : ∃ t ∈ T, t ∉ S := by simpa using sub
        exact ⟨t, by simp [outside, lt_size_of_owner (other.1.1 t ht).1], ht⟩
    obtain ⟨X, sub, least⟩ := Minimal.exists hits
    obtain ⟨W, cause⟩ := (causes_are_minimal_transversals monotone X).2 least
    obtain ⟨y, hy, hS⟩ := least.1 S prime
    obtain rfl : y = x := by simpa [hS] using sub hy
    exact ⟨X, W, cause, hy⟩

end

namespace Examples

/-- The harm needs both a command (0) and an omitted halt (1), or else a second command (2). -/
def unhalted : Model where
  variables := [⟨.const true, "planner"⟩, ⟨.const false, "supervisor"⟩, ⟨.const true, "other"⟩,
    ⟨.any [.all [.var 0, .not (.var 1)], .var 2], none⟩]
  outcome := 3

theorem unhalted_is_monotone : unhalted.Monotone (· != 1) := .of_signs rfl (by decide +kernel)

theorem unhalted_has_a_transversal : Minimal (unhalted.Transversal (· != 1)) [1, 2] :=
  (causes_are_minimal_transversals unhalted_is_monotone _).1 ⟨[], by decide +kernel⟩

/-- Suzy (0) and Billy (1) both throw. Hers hits, so his does not (2). -/
def throwers : Model where
  variables := [⟨.const true, "suzy"⟩, ⟨.const true, "billy"⟩, ⟨.all [.var 1, .not (.var 0)], none⟩,
    ⟨.any [.var 0, .var 2], none⟩]
  outcome := 3

/-- Without monotonicity, a cause can need a witness. -/
theorem throwers_need_a_witness : throwers.Cause [0] [2] ∧ ¬throwers.Cause [0] [] ∧
    throwers.involvement .byVariable "suzy" = 1 / 2 ∧ throwers.involvement .byVariable "billy" = 0 := by decide +kernel

end Examples
end Audita
