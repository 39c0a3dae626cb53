import Audita.Checker.Circuit
import Audita.Checker.Proof.Gates

/-! P6. The goal depends only on the helpful literals, and it only gains when they become true. -/
namespace Audita.Checker
variable {σ τ : Assignment} {goal lit : Lit} {gates : List Gate} {g : Gate} {low high : Nat}

theorem get_helpers_cons : (helpers goal (g :: gates)).get lit ↔ (helpers goal gates).get lit ∨
    ∃ input ∈ g.lits, (helpers goal gates).get (.of g.atom) ∧ lit = input ∨
      (helpers goal gates).get (Lit.of g.atom).not ∧ lit = input.not := by
  rw [helpers, List.foldr_cons, ← helpers, Table.get_add]
  grind

theorem helpers_goal : (helpers goal gates).get goal := by
  induction gates with
  | nil => simp [helpers]
  | cons _ _ ih => exact get_helpers_cons.2 (.inl ih)

theorem helpers_closed (layers : layered low gates high) (mem : g ∈ gates) (input : lit ∈ g.lits) :
    ((helpers goal gates).get (.of g.atom) → (helpers goal gates).get lit) ∧
      ((helpers goal gates).get (Lit.of g.atom).not → (helpers goal gates).get lit.not) := by
  induction gates generalizing low with
  | nil => cases mem
  | cons first rest ih =>
    obtain ⟨⟨_, _, reads⟩, layers⟩ := layered_cons.1 layers
    have later : first.atom ≤ g.atom := by
      obtain rfl | mem := List.mem_cons.1 mem
      · exact Nat.le_refl _
      · exact Nat.le_of_lt (layered_mem layers mem).above
    have old (own : Lit) (same : own.atom = g.atom) (h : (helpers goal (first :: rest)).get own) :
        (helpers goal rest).get own := by
      obtain h | ⟨input, mem, ⟨_, rfl⟩ | ⟨_, rfl⟩⟩ := get_helpers_cons.1 h
      · exact h
      all_goals exact absurd (Nat.lt_of_lt_of_le (reads _ mem) later) (Nat.not_lt.2 (Nat.le_of_eq same.symm))
    obtain rfl | mem := List.mem_cons.1 mem
    · exact ⟨fun h => get_helpers_cons.2 (.inr ⟨lit, input, .inl ⟨old _ rfl h, rfl⟩⟩),
        fun h => get_helpers_cons.2 (.inr ⟨lit, input, .inr ⟨old _ rfl h, rfl⟩⟩)⟩
    · exact ⟨fun h => get_helpers_cons.2 (.inl ((ih layers mem).1 (old _ rfl h))),
        fun h => get_helpers_cons.2 (.inl ((ih layers mem).2 (old _ rfl h)))⟩

/-- If no helpful input is lost, then the goal is not lost. -/
theorem goal_mono (layers : layered low gates high)
    (before : Solves σ (gates.filter (matters (helpers goal gates) ·.atom)))
    (after : Solves τ (gates.filter (matters (helpers goal gates) ·.atom)))
    (inputs : ∀ lit, (helpers goal gates).get lit → (∀ g ∈ gates, g.atom ≠ lit.atom) → lit.value σ → lit.value τ) :
    goal.value σ → goal.value τ := by
  suffices ∀ n lit, lit.atom = n → (helpers goal gates).get lit → lit.value σ → lit.value τ from
    this _ _ rfl helpers_goal
  intro n
  induction n using Nat.strongRecOn with | _ n ih
  rintro lit rfl helpful
  by_cases gate : ∃ g ∈ gates, g.atom = lit.atom
  · obtain ⟨g, mem, same⟩ := gate
    have reads := same ▸ (layered_mem layers mem).reads
    have sign := same ▸ lit.sign
    have live : g ∈ gates.filter (matters (helpers goal gates) ·.atom) :=
      List.mem_filter.2 ⟨mem, by obtain eq | eq := sign <;> simp only [matters, ← eq, helpful] <;> simp⟩
    obtain eq | eq := sign <;> rw [eq] at helpful ⊢
    · rw [Lit.value_of, Lit.value_of, before g live, after g live]
      exact Fact.holds_mono fun input h => ih _ (reads _ h) _ rfl ((helpers_closed layers mem h).1 helpful)
    · rw [Lit.value_not, Lit.value_not, Lit.value_of, Lit.value_of, before g live, after g live]
      suffices g.holds (Lit.value τ) → g.holds (Lit.value σ) by grind
      refine Fact.holds_mono fun input h => ?_
      have := ih _ (reads _ h) input.not rfl ((helpers_closed layers mem h).2 helpful)
      rw [Lit.value_not, Lit.value_not] at this
      grind
  · exact inputs lit helpful fun g mem same => gate ⟨g, mem, same⟩

theorem Solves.filter {keep : Gate → Bool} (h : Solves σ gates) : Solves σ (gates.filter keep) :=
  fun g mem => h g (List.mem_filter.1 mem).1

/-- The gates that do not matter may be left out. -/
theorem goal_pruned (layers : layered low gates high)
    (h : Solves σ (gates.filter (matters (helpers goal gates) ·.atom))) :
    goal.value σ = goal.value (solve Lit.value gates σ) := by
  have same (lit : Lit) (input : ∀ g ∈ gates, g.atom ≠ lit.atom) : lit.value (solve Lit.value gates σ) = lit.value σ :=
    Lit.value_congr (solve_input input)
  exact Bool.eq_iff_iff.2 ⟨goal_mono layers h (solves_solve layers).filter fun lit _ input => by simp [same lit input],
    goal_mono layers (solves_solve layers).filter h fun lit _ input => by simp [same lit input]⟩

end Audita.Checker
