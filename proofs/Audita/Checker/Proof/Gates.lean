import Audita.Checker.Gates

/-! What facts and gates mean under an assignment. -/
namespace Audita.Checker
variable {σ τ : Assignment} {u v : Lit → Bool} {terms : Terms} {gates : List Gate} {g : Gate} {low high : Nat}

namespace Lit
@[simp] theorem not_not (lit : Lit) : lit.not.not = lit := by simp [not]
@[simp] theorem atom_not (lit : Lit) : lit.not.atom = lit.atom := rfl
@[simp] theorem value_of (atom : Nat) : (of atom).value σ = σ atom := by simp [value]
@[simp] theorem value_not (lit : Lit) : lit.not.value σ = !lit.value σ := by
  simp only [value, not]; cases σ lit.atom <;> cases lit.positive <;> rfl
@[simp] theorem value_yes : yes.value σ = σ 1 := value_of 1
@[simp] theorem value_no : no.value σ = !σ 1 := by simp [no]
theorem value_congr {lit : Lit} (h : σ lit.atom = τ lit.atom) : lit.value σ = lit.value τ := by simp [value, h]
theorem sign (lit : Lit) : lit = of lit.atom ∨ lit = (of lit.atom).not := by
  obtain ⟨atom, _ | _⟩ := lit <;> simp [not]
end Lit

theorem weight_mono (h : ∀ term ∈ terms, u term.2 → v term.2) : weight u terms ≤ weight v terms := by
  induction terms with
  | nil => exact Nat.le_refl _
  | cons term rest ih =>
    have := ih fun t ht => h t (.tail _ ht)
    have := h term (.head _)
    simp only [weight]; grind

theorem weight_map (f : Lit → Lit) : weight v (terms.map fun t => (t.1, f t.2)) = weight (fun l => v (f l)) terms := by
  induction terms <;> simp_all [weight]

theorem weight_add_weight_not : weight v terms + weight (fun l => !v l) terms = total terms := by
  induction terms with
  | nil => rfl
  | cons term rest ih => simp only [total, weight] at ih ⊢; grind

theorem le_weight {term : Nat × Lit} (mem : term ∈ terms) (h : v term.2) : term.1 ≤ weight v terms := by
  induction terms with
  | nil => cases mem
  | cons first rest ih => simp only [weight]; grind

theorem exists_of_weight_pos (h : 0 < weight v terms) : ∃ term ∈ terms, v term.2 := by
  induction terms with
  | nil => cases h
  | cons first rest ih => simp only [weight] at h; grind

theorem weight_le_total : weight v terms ≤ total terms := weight_mono fun _ _ _ => rfl

theorem weight_add_le_total {term : Nat × Lit} (mem : term ∈ terms) (h : ¬v term.2) :
    weight v terms + term.1 ≤ total terms :=
  weight_add_weight_not (v := v) ▸ Nat.add_le_add_left (le_weight mem (by simpa using h)) _

theorem weight_ones (lits : List Lit) : weight v (lits.map (1, ·)) = lits.countP v := by
  induction lits with
  | nil => rfl
  | cons lit rest ih => simp only [List.map_cons, weight, ih, List.countP_cons]; omega

namespace Fact
variable {fact : Fact}

theorem holds_iff : fact.holds v ↔ fact.need ≤ weight v fact.terms := by simp [holds]
theorem mem_lits {term : Nat × Lit} (h : term ∈ fact.terms) : term.2 ∈ fact.lits := List.mem_map_of_mem h

theorem holds_mono (h : ∀ lit ∈ fact.lits, u lit → v lit) (holds : fact.holds u) : fact.holds v :=
  holds_iff.2 (Nat.le_trans (holds_iff.1 holds) (weight_mono fun _ mem => h _ (mem_lits mem)))

theorem holds_congr (h : ∀ lit ∈ fact.lits, u lit = v lit) : fact.holds u = fact.holds v :=
  Bool.eq_iff_iff.2 ⟨holds_mono fun l mem => by simp [h l mem], holds_mono fun l mem => by simp [h l mem]⟩

@[simp] theorem holds_any (lits : List Lit) : (any lits).holds v = lits.any v := by
  rw [Bool.eq_iff_iff]; simp [holds_iff, any, weight_ones]

@[simp] theorem holds_all (lits : List Lit) : (all lits).holds v = lits.all v := by
  rw [Bool.eq_iff_iff, List.all_eq_true, ← List.countP_eq_length]
  simp only [holds_iff, all, weight_ones]
  exact ⟨Nat.le_antisymm List.countP_le_length, Nat.le_of_eq ∘ .symm⟩

@[simp] theorem holds_opposite : fact.opposite.holds (Lit.value σ) = !fact.holds (Lit.value σ) := by
  have := weight_add_weight_not (v := Lit.value σ) (terms := fact.terms)
  simp only [holds, opposite, weight_map, Lit.value_not]
  grind

theorem Proper.opposite (h : fact.Proper) : fact.opposite.Proper := by
  have : total fact.opposite.terms = total fact.terms := weight_map _
  refine ⟨?_, this ▸ ?_, ?_⟩ <;> simp only [Fact.opposite] <;> grind

/-- A fact is met if it holds and asks for something, so that one of its literals is true. -/
def Met (fact : Fact) (σ : Assignment) : Prop := 0 < fact.need ∧ fact.holds (Lit.value σ)

theorem Met.exists (h : fact.Met σ) : ∃ lit ∈ fact.lits, lit.value σ :=
  have ⟨_, mem, value⟩ := exists_of_weight_pos (Nat.lt_of_lt_of_le h.1 (holds_iff.1 h.2))
  ⟨_, mem_lits mem, value⟩

@[simp] theorem met_any {lits : List Lit} : (any lits).Met σ ↔ ∃ lit ∈ lits, lit.value σ := by
  rw [Met, holds_any]; simp [any]

end Fact

/-- Each gate's atom has the value of its fact. -/
def Solves (σ : Assignment) (gates : List Gate) : Prop := ∀ g ∈ gates, σ g.atom = g.holds (Lit.value σ)

@[simp] theorem solves_cons : Solves σ (g :: gates) ↔ σ g.atom = g.holds (Lit.value σ) ∧ Solves σ gates := by
  simp [Solves]

theorem layered_cons : layered low (g :: gates) high ↔
    (low < g.atom ∧ g.Proper ∧ ∀ lit ∈ g.lits, lit.atom < g.atom) ∧ layered g.atom gates high := by
  simp only [layered, Bool.and_eq_true, decide_eq_true_eq]

theorem layered_le (h : layered low gates high) : low ≤ high := by
  induction gates generalizing low with
  | nil => simpa [layered] using h
  | cons g rest ih => have h := layered_cons.1 h; have := ih h.2; omega

/-- What `layered` says of one gate. -/
structure Gate.Between (g : Gate) (low high : Nat) : Prop where
  above : low < g.atom
  below : g.atom ≤ high
  proper : g.Proper
  reads : ∀ lit ∈ g.lits, lit.atom < g.atom

theorem layered_mem (h : layered low gates high) (mem : g ∈ gates) : g.Between low high := by
  induction gates generalizing low with
  | nil => cases mem
  | cons first rest ih =>
    obtain ⟨⟨above, proper, reads⟩, h⟩ := layered_cons.1 h
    obtain rfl | mem := List.mem_cons.1 mem
    · exact ⟨above, layered_le h, proper, reads⟩
    · have := ih h mem
      exact { this with above := Nat.lt_trans above this.above }

theorem layered_unique {other : Gate} (h : layered low gates high) (mem : g ∈ gates) (mem' : other ∈ gates)
    (same : g.atom = other.atom) : g = other := by
  induction gates generalizing low with
  | nil => cases mem
  | cons first rest ih =>
    have h := (layered_cons.1 h).2
    have := fun g mem => (layered_mem (g := g) h mem).above
    have := ih h
    grind

theorem layered_ne (h : layered low gates high) {atom : Nat} (le : atom ≤ low) : ∀ g ∈ gates, g.atom ≠ atom :=
  fun _ mem => Nat.ne_of_gt (Nat.lt_of_le_of_lt le (layered_mem h mem).above)

/-- `evaluate`, on any assignment. -/
def solve (read : Assignment → Lit → Bool) : List Gate → Assignment → Assignment
  | [], σ => σ
  | g :: rest, σ => solve read rest fun atom => if atom = g.atom then g.holds (read σ) else σ atom

variable {read : Assignment → Lit → Bool}

theorem get_evaluate (bits : Bits) : (evaluate read gates bits).get = solve read gates bits.get := by
  induction gates generalizing bits with
  | nil => rfl
  | cons g rest ih => rw [evaluate, ih, solve]; congr 1; funext atom; exact Bits.get_set ..

theorem solve_input {atom : Nat} (h : ∀ g ∈ gates, g.atom ≠ atom) : solve read gates σ atom = σ atom := by
  induction gates generalizing σ with
  | nil => rfl
  | cons g rest ih => rw [solve, ih fun g mem => h g (.tail _ mem), if_neg (h g (.head _)).symm]

theorem solve_gate (isLocal : ∀ σ τ lit, σ lit.atom = τ lit.atom → read σ lit = read τ lit)
    (h : layered low gates high) (mem : g ∈ gates) :
    solve read gates σ g.atom = g.holds (read (solve read gates σ)) := by
  induction gates generalizing σ low with
  | nil => cases mem
  | cons first rest ih =>
    obtain ⟨⟨_, _, reads⟩, h⟩ := layered_cons.1 h
    obtain rfl | mem := List.mem_cons.1 mem
    · rw [solve, solve_input (layered_ne h (Nat.le_refl _)), if_pos rfl]
      refine Fact.holds_congr fun lit mem => isLocal _ _ _ ?_
      rw [solve_input (layered_ne h (Nat.le_of_lt (reads lit mem))), if_neg (Nat.ne_of_lt (reads lit mem))]
    · exact ih h mem

theorem solves_solve (h : layered low gates high) : Solves (solve Lit.value gates σ) gates :=
  fun _ mem => solve_gate (fun _ _ _ => Lit.value_congr) h mem

/--
There are values for the atoms up to `atoms` that make `P` true, whatever the later atoms are. So later atoms may be
defined freely.
-/
def Settled (atoms : Nat) (P : Assignment → Prop) : Prop :=
  ∃ τ : Assignment, ∀ σ, (∀ atom ≤ atoms, σ atom = τ atom) → P σ

namespace Settled
variable {P Q : Assignment → Prop}

theorem «exists» (h : Settled low P) : ∃ σ, P σ := h.elim fun τ h => ⟨τ, h τ fun _ _ => rfl⟩
theorem mono (h : Settled low P) (imp : ∀ σ, P σ → Q σ) : Settled low Q := h.imp fun _ h σ same => imp σ (h σ same)

theorem extend (h : Settled low P) (layers : layered low gates high) : Settled high fun σ => P σ ∧ Solves σ gates := by
  obtain ⟨τ, h⟩ := h
  refine ⟨solve Lit.value gates τ, fun σ same => ⟨h σ fun atom le => ?_, fun g mem => ?_⟩⟩
  · rw [same atom (Nat.le_trans le (layered_le layers)), solve_input (layered_ne layers le)]
  · have ⟨_, below, _, reads⟩ := layered_mem layers mem
    rw [same _ below, solves_solve layers g mem]
    exact Fact.holds_congr fun lit mem => Lit.value_congr (same _ (by have := reads lit mem; omega)).symm

end Settled
end Audita.Checker
