import Audita.Lemmas.Model
import Audita.Monotone

/-! Comparing interventions in a monotone model, and a test for monotonicity that reads only the equations' signs. -/
namespace Audita

theorem Minimal.exists {P : List Nat → Prop} {X : List Nat} (h : P X) : ∃ Y, Y ⊆ X ∧ Minimal P Y := by
  obtain ⟨Z, sub, ⟨Y, hY, inside⟩, least⟩ := exists_minimal (fun Z => ∃ Y, P Y ∧ Y ⊆ Z) X ⟨X, h, fun _ => id⟩
  refine ⟨Y, inside.trans sub.subset, hY, fun V smaller hV y hy => ?_⟩
  have same := least (Z.filter (· ∈ V)) List.filter_sublist ⟨V, hV, fun v hv => by simp [hv, inside (smaller hv)]⟩
  simpa using List.filter_eq_self.1 same y (inside hy)

mutual
/-- Each variable, when it turns harmful, can only move the expression towards `value`. -/
def Expr.pushes (harmful : Nat → Bool) (value : Bool) : Expr → Bool
  | .var i => harmful i == value
  | .not e => e.pushes harmful !value
  | .gate _ inputs => Expr.allPush harmful value inputs

def Expr.allPush (harmful : Nat → Bool) (value : Bool) : List (Nat × Expr) → Bool
  | [] => true
  | (_, e) :: rest => e.pushes harmful value && Expr.allPush harmful value rest
end

mutual
theorem Expr.holds_of_pushes {harmful u v : Nat → Bool} (le : ∀ j, u j = harmful j → v j = harmful j) (value : Bool) :
    ∀ e : Expr, e.pushes harmful value → e.holds u = value → e.holds v = value
  | .var i => by simp only [Expr.pushes, Expr.holds]; grind
  | .not e => by have := Expr.holds_of_pushes le (!value) e; simpa [Expr.pushes, Expr.holds]
  | .gate _ inputs => by have := Expr.weight_of_allPush le value inputs; simp only [Expr.pushes, Expr.holds]; grind

theorem Expr.weight_of_allPush {harmful u v : Nat → Bool} (le : ∀ j, u j = harmful j → v j = harmful j) (value : Bool) :
    ∀ inputs, Expr.allPush harmful value inputs →
      if value then Expr.weight u inputs ≤ Expr.weight v inputs else Expr.weight v inputs ≤ Expr.weight u inputs
  | [] => by simp [Expr.weight]
  | (_, e) :: rest => by
    have := Expr.holds_of_pushes le value e
    have := Expr.weight_of_allPush le value rest
    simp only [Expr.allPush, Expr.weight]
    cases value <;> grind
end

namespace Model
variable {m : Model} {harmful : Nat → Bool} {X W : List Nat}

theorem Monotone.of_signs (outcome : harmful m.outcome = true)
    (signs : ∀ i ∈ m.positions, (m.equation i).pushes harmful (harmful i)) : m.Monotone harmful := by
  refine ⟨outcome, fun i u v le => ?_⟩
  by_cases inside : i < m.size
  · exact Expr.holds_of_pushes le _ _ (signs i (mem_positions.2 inside))
  · simp [equation_of_size_le (Nat.le_of_not_lt inside)]

theorem value_forced {f : Intervention} {i : Nat} {b : Bool} (h : f i = some b) : m.value f i = b := by
  rw [value_eq, h, Option.getD_some]

namespace Monotone
variable (monotone : m.Monotone harmful)
include monotone

/-- To compare two interventions everywhere, compare them where they differ. -/
theorem compare {f g : Intervention} (h : ∀ i, f i ≠ g i → m.value f i = harmful i → m.value g i = harmful i)
    (i : Nat) : m.value f i = harmful i → m.value g i = harmful i := by
  induction i using Nat.strongRecOn with | _ i ih
  by_cases same : f i = g i
  · rw [value_eq f, value_eq g, same]
    cases g i
    · exact monotone.equations i _ _ fun j => by by_cases lt : j < i <;> simp [lt]; exact ih j lt
    · exact id
  · exact h i same

/-- Flipping candidates that contributed makes nothing more harmful. -/
theorem le_actual (contribute : ∀ x ∈ X, m.Contributes harmful x) (i : Nat) :
    m.value (m.intervene X []) i = harmful i → m.actual i = harmful i :=
  monotone.compare (fun i differs _ => (contribute i (by simpa [intervene] using differs)).2) i

/-- The witnesses, and the flips that only add to the harm, can be dropped. -/
theorem defeats_alone (h : m.Defeats X W) : m.Defeats (X.filter (m.Contributes harmful ·)) [] := by
  have contribute : ∀ x ∈ X.filter (m.Contributes harmful ·), m.Contributes harmful x := by grind
  refine ⟨fun x hx => (contribute x hx).1, by simp, ?_⟩
  have := monotone.compare (f := m.intervene (X.filter (m.Contributes harmful ·)) []) (g := m.intervene X W)
    (fun i differs harms => ?_) m.outcome
  · simpa [monotone.outcome, h.2.2] using this
  · have actual := monotone.le_actual contribute i harms
    have owned := h.1 i
    rw [← actual]
    apply value_forced
    simp only [intervene] at differs ⊢
    grind

theorem contributes_of_cause (h : m.Cause X W) : ∀ x ∈ X, m.Contributes harmful x := fun _ hx =>
  of_decide_eq_true (List.mem_filter.1
    ((cause_iff.1 h).2 _ _ List.filter_sublist.subset (monotone.defeats_alone h.1) hx)).2

theorem cause_alone (h : m.Cause X W) : m.Cause X [] := by
  have := monotone.defeats_alone h.1
  rw [List.filter_eq_self.2 fun x hx => decide_eq_true (monotone.contributes_of_cause h x hx)] at this
  exact ⟨this, h.2⟩

theorem cause_iff_minimal : m.Cause X [] ↔ Minimal (m.Defeats · []) X :=
  cause_iff.trans <| and_congr_right fun _ => ⟨fun least Y => least Y [], fun least _ _ sub defeats =>
    (least _ (List.filter_sublist.subset.trans sub) (monotone.defeats_alone defeats)).trans List.filter_sublist.subset⟩

theorem defeats_iff_transversal (contribute : ∀ x ∈ X, m.Contributes harmful x) :
    m.Defeats X [] ↔ m.Transversal harmful X := by
  constructor
  · intro defeats S ⟨⟨_, enough⟩, _⟩
    false_or_by_contra
    have := monotone.compare (f := m.keepOnly harmful S) (g := m.intervene X []) (fun i differs harms => ?_) m.outcome
    · simp [monotone.outcome, enough, defeats.2.2] at this
    · rw [value_forced (b := !harmful i) (by simp only [keepOnly, intervene] at differs ⊢; grind)] at harms
      simp at harms
  · intro hits
    refine ⟨fun x hx => (contribute x hx).1, by simp, Bool.eq_false_iff.2 fun harm => ?_⟩
    let rest := m.positions.filter fun i => m.Contributes harmful i ∧ i ∉ X
    have mem (i) : i ∈ rest ↔ m.Contributes harmful i ∧ i ∉ X := by
      simpa [rest] using fun owned _ _ => lt_size_of_owner owned
    have enough := monotone.compare (f := m.intervene X []) (g := m.keepOnly harmful rest)
      (fun i differs harms => ?_) m.outcome
    · obtain ⟨S, sub, prime⟩ := Minimal.exists (P := m.Sufficient harmful) (X := rest)
        ⟨fun i hi => ((mem i).1 hi).1, by simpa [monotone.outcome, harm] using enough⟩
      obtain ⟨x, hx, hS⟩ := hits S prime
      exact ((mem x).1 (sub hS)).2 hx
    · have := monotone.le_actual contribute i harms
      simp only [keepOnly, intervene, mem] at differs
      grind

end Monotone

theorem Transversal.filter (h : m.Transversal harmful X) : m.Transversal harmful (X.filter (m.Contributes harmful ·)) :=
  fun S prime => have ⟨x, hx, hS⟩ := h S prime; ⟨x, List.mem_filter.2 ⟨hx, decide_eq_true (prime.1.1 x hS)⟩, hS⟩

end Model
end Audita
