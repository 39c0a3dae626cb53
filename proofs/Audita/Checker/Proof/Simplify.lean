import Audita.Checker.Proof.Gates

/-! P4. Simplifying a gate does not change when it holds. -/
namespace Audita.Checker
variable {σ : Assignment} {v : Lit → Bool} {fact : Fact}

/-- The sum of the multiples of the true atoms. -/
def linear (σ : Assignment) : List (Nat × Int) → Int
  | [] => 0
  | each :: rest => (if σ each.1 then each.2 else 0) + linear σ rest

theorem get_totals_cons (each : Nat × Int) (rest : List (Nat × Int)) (atom : Nat) :
    (totals (each :: rest)).get atom = (if atom = each.1 then each.2 else 0) + (totals rest).get atom := by
  simp only [totals, List.foldr_cons, Table.get_set]; grind

theorem linear_without (σ : Assignment) (atom : Nat) (multiples : List (Nat × Int)) : linear σ multiples =
    (if σ atom then (totals multiples).get atom else 0) + linear (fun a => a != atom && σ a) multiples := by
  induction multiples with
  | nil => simp [linear, totals]
  | cons each rest ih => simp only [linear, get_totals_cons]; grind

theorem linear_gather (multiples : List (Nat × Int)) (left : Table Nat Int) (τ : Assignment)
    (h : ∀ a, (if σ a then left.get a else 0) = if τ a then (totals multiples).get a else 0) :
    linear σ (gather left multiples) = linear τ multiples := by
  induction multiples generalizing left τ with
  | nil => rfl
  | cons each rest ih =>
    simp only [get_totals_cons] at h
    rw [gather, linear, linear, linear_without τ each.1 rest, ih _ (fun a => a != each.1 && τ a)]
    · have := h each.1; grind
    · intro a; have := h a; rw [Table.get_set]; grind

theorem weight_signed (one : σ 1) (terms : Terms) : (weight (Lit.value σ) terms : Int) =
    weight (Lit.value (· == 1)) terms + linear (fun a => a != 1 && σ a) (signed terms) := by
  induction terms with
  | nil => rfl
  | cons term rest ih =>
    simp only [signed, List.map_cons, weight, linear, Int.natCast_add] at ih ⊢
    rw [ih]
    obtain ⟨w, a, _ | _⟩ := term <;> by_cases h : a = 1 <;> cases h' : σ a <;> simp_all [Lit.value] <;> omega

theorem linear_merge (one : σ 1 = false) (terms : Terms) :
    linear σ (signed (merge terms)) = linear σ (signed terms) := by
  have back (multiples : List (Nat × Int)) : linear σ (signed ((multiples.filter (·.2 != 0)).map fun each =>
      (each.2.natAbs, ⟨each.1, 0 < each.2⟩))) = linear σ multiples := by
    induction multiples with
    | nil => rfl
    | cons each rest ih =>
      rw [List.filter_cons]
      split <;> simp only [signed, List.map_cons, linear] at ih ⊢ <;> rw [ih] <;> grind
  rw [merge, back, linear_gather _ _ σ fun _ => rfl]
  induction terms with
  | nil => rfl
  | cons term rest ih =>
    rw [List.filter_cons]
    split <;> simp only [signed, List.map_cons, linear] at ih ⊢ <;> rw [ih] <;> simp_all

namespace Fact

theorem holds_merge (one : σ 1) : fact.merge.holds (Lit.value σ) = fact.holds (Lit.value σ) := by
  have before := weight_signed one fact.terms
  have after := weight_signed one (Checker.merge fact.terms)
  rw [linear_merge rfl] at after
  rw [Bool.eq_iff_iff]
  simp only [holds_iff, merge]
  omega

theorem holds_saturate : fact.saturate.holds v = fact.holds v := by
  have (terms : Terms) : min fact.need (weight v (terms.map fun term => (min term.1 fact.need, term.2))) =
      min fact.need (weight v terms) := by
    induction terms with
    | nil => rfl
    | cons term rest ih => simp only [List.map_cons, weight]; split <;> omega
  have := this fact.terms
  rw [Bool.eq_iff_iff]
  simp only [holds_iff, saturate]
  omega

theorem weight_divide (v : Lit → Bool) (terms : Terms) {unit : Nat} (h : unit ∣ terms.foldr (·.1.gcd ·) 0) :
    weight v terms = unit * weight v (terms.map fun term => (term.1 / unit, term.2)) := by
  induction terms with
  | nil => rfl
  | cons term rest ih =>
    have ⟨first, others⟩ := Nat.dvd_gcd_iff.1 h
    simp only [List.map_cons, weight, Nat.mul_add, ← ih others]
    split <;> simp [Nat.mul_div_cancel' first]

theorem holds_divide (pos : 0 < total fact.terms) : fact.divide.holds v = fact.holds v := by
  have unit := Nat.pos_of_mul_pos_right (Nat.lt_of_lt_of_eq pos (weight_divide _ fact.terms (Nat.dvd_refl _)))
  rw [Bool.eq_iff_iff]
  simp only [holds_iff, divide]
  rw [weight_divide v fact.terms (Nat.dvd_refl _), Nat.div_le_iff_le_mul_add_pred unit]
  omega

theorem holds_reduce (one : σ 1) : fact.reduce.elim (·.value σ) (·.holds (Lit.value σ)) = fact.holds (Lit.value σ) := by
  have := weight_le_total (v := Lit.value σ) (terms := fact.terms)
  simp only [reduce]
  split
  · simp_all [holds]
  split
  · simp [holds, one]; omega
  split
  next term single => simp only [single, holds, total, weight, Sum.elim_inl] at *; grind
  split
  next every =>
    rw [Sum.elim_inr, holds_all, Bool.eq_iff_iff, List.all_eq_true]
    refine ⟨fun all => holds_mono (u := fun _ => true) (fun l mem _ => all l mem) (holds_iff.2 ?_),
      fun h lit among => ?_⟩
    · exact Nat.le_of_not_lt ‹_›
    · obtain ⟨term, mem, rfl⟩ := List.mem_map.1 among
      false_or_by_contra
      have := weight_add_le_total (v := Lit.value σ) mem ‹_›
      have := every term mem
      have := holds_iff.1 h
      omega
  · exact holds_divide (by omega)

theorem holds_simplify (one : σ 1) :
    fact.simplify.elim (·.value σ) (·.holds (Lit.value σ)) = fact.holds (Lit.value σ) := by
  rw [simplify, holds_reduce one, holds_saturate, holds_merge one]

end Fact

namespace Builder
variable {b : Builder}

/-- Atom 1 is true, and each gate so far has its value. -/
def Solved (b : Builder) (σ : Assignment) : Prop := σ 1 ∧ Solves σ b.gates

theorem Solved.define (h : (b.define fact).1.Solved σ) :
    b.Solved σ ∧ (b.define fact).2.value σ = fact.holds (Lit.value σ) := by
  simp only [Solved, Solves, gates, Builder.define, List.mem_reverse, List.forall_mem_cons, Lit.value_of] at h ⊢
  exact ⟨⟨h.1, h.2.2⟩, h.2.1⟩

theorem Solved.add (h : (b.add fact).1.Solved σ) : b.Solved σ ∧ (b.add fact).2.value σ = fact.holds (Lit.value σ) := by
  rw [← Fact.holds_simplify h.1]
  unfold Builder.add at h ⊢
  cases simpler : fact.simplify <;> rw [simpler] at h
  · exact ⟨h, rfl⟩
  · exact h.define

end Builder
end Audita.Checker
