import Audita.Checker.Proof.Encoding
import Audita.Checker.Proof.Helpful

/-! P6. Each circuit that the checker builds encodes the model, and narrowing loses no cause that matters. -/
namespace Audita.Checker
variable {m : Model} {σ : Assignment} {X W : List Nat} {allowed : Nat → Bool} {c : Circuit}

/-- A cause with no idle witness. -/
structure Spare (m : Model) (X W : List Nat) : Prop where
  cause : m.Cause X W
  needed : ∀ w ∈ W, ¬m.Defeats X (W.filter (· != w))

theorem exists_spare (h : m.Cause X W) : ∃ V, V.Sublist W ∧ Spare m X V := by
  obtain ⟨V, sub, defeats, least⟩ := exists_minimal (m.Defeats X) W h.1
  refine ⟨V, sub, ⟨defeats, h.2⟩, fun w mem smaller => ?_⟩
  rw [← least _ List.filter_sublist smaller] at mem
  simp at mem

theorem Spare.inside (h : Spare m X W) : ∀ a ∈ chosen X W, IsSelector m.size a := by
  refine forall_chosen.2 ⟨fun x mem => isSelector_flip.2 (Model.lt_size_of_owner (h.cause.1.1 x mem)), fun w mem => ?_⟩
  rw [isSelector_hold]
  false_or_by_contra
  exact h.needed w mem (h.cause.1.congr (fun _ => .rfl) (by grind))

/-- Every selector of a spare cause is needed. -/
theorem Spare.all_needed (h : Spare m X W) {atom : Nat}
    (gone : m.value (m.intervene (X.filter (flip · != atom)) (W.filter (hold · != atom))) m.outcome = false) :
    atom ∉ chosen X W := by
  obtain ⟨⟨owned, apart, _⟩, least⟩ := Model.cause_iff.1 h.cause
  have defeats : m.Defeats (X.filter (flip · != atom)) (W.filter (hold · != atom)) :=
    ⟨fun x mem => owned x (List.mem_filter.1 mem).1,
      fun w mem both => apart w (List.mem_filter.1 mem).1 (List.mem_filter.1 both).1, gone⟩
  have all := least _ _ List.filter_sublist.subset defeats
  refine fun mem => forall_chosen (P := (· ≠ atom)).2 ⟨fun x mem => ?_, fun w mem same => ?_⟩ atom mem rfl
  · simpa using (List.mem_filter.1 (all mem)).2
  · refine h.needed w mem (defeats.congr (fun _ => ⟨@all _, (List.mem_filter.1 · |>.1)⟩) fun i _ => ?_)
    simp only [List.mem_filter, ← same, hold]; grind

namespace Circuit

/-- All that the later proofs know of a circuit. -/
structure Encodes (c : Circuit) (m : Model) : Prop where
  size : c.size = m.size
  wired : c.Wired
  readers : c.readers = readersOf c.gates
  defined : c.defined = .ofList (c.gates.map (·.atom))
  occurred : m.actual m.outcome
  selectors : ∀ atom, c.selectors.get atom → IsSelector c.size atom
  candidates : ∀ x, c.selectors.get (flip x) → (m.owner x).isSome
  defeat : ∀ {σ X W}, Selects σ c.size X W → (∀ a ∈ chosen X W, c.selectors.get a) → Solves σ c.gates →
    c.defeat.value σ = !m.value (m.intervene X W) m.outcome

/-- The circuit has each of these selectors, and calls it helpful. -/
def Covers (c : Circuit) (X W : List Nat) : Prop := ∀ a ∈ chosen X W, c.selectors.get a ∧ c.helpful.get (.of a)

theorem get_selectors_prune {size atom : Nat} {b : Builder} {defeat : Lit} :
    (prune size allowed b defeat).selectors.get atom ↔
    IsSelector size atom ∧ allowed atom ∧ matters (helpers defeat b.gates) atom := by
  simp only [prune, Table.get_ofList, List.mem_filter, List.mem_range'_1, Bool.and_eq_true]
  exact and_congr_left fun _ => by simp only [IsSelector]; omega

/-- What `build` returns, before it prunes. -/
theorem build_spec (built : build m allowed = some c) : ∃ b defeat, c = prune m.size allowed b defeat ∧ c.Wired ∧
    layered (2 * m.size + 1) b.gates b.atoms ∧ m.actual m.outcome ∧
    ∀ σ X W, Selects σ m.size X W → (∀ a ∈ chosen X W, allowed a) → Solves σ b.gates →
      defeat.value σ = !m.value (m.intervene X W) m.outcome := by
  obtain ⟨⟨actual, layers, wired⟩, same⟩ := Option.ite_none_right_eq_some.1 built
  cases same
  have none := selects_run (X := []) (W := []) layers
  rw [(encodeModel_sound none (by simp [chosen]) _ (Nat.le_refl _) ⟨none.one, solves_solve layers⟩ _).1,
    Bool.and_eq_true] at actual
  refine ⟨_, _, rfl, wired, layers, actual.2, fun σ X W selects within solves => ?_⟩
  rw [Lit.value_not, (encodeModel_sound selects within _ (Nat.le_refl _) ⟨selects.one, solves⟩ _).2,
    actual.1, Bool.true_and]

theorem build_allowed (built : build m allowed = some c) {atom : Nat} (h : c.selectors.get atom) : allowed atom := by
  obtain ⟨b, defeat, rfl, _⟩ := build_spec built
  exact (get_selectors_prune.1 h).2.1

theorem build_encodes (built : build m allowed = some c) (candidates : ∀ x, allowed (flip x) → (m.owner x).isSome) :
    c.Encodes m := by
  have within := @build_allowed _ _ _ built
  obtain ⟨b, defeat, rfl, wired, layers, occurred, sound⟩ := build_spec built
  refine ⟨rfl, wired, rfl, rfl, occurred, fun _ h => (get_selectors_prune.1 h).1,
    fun x h => candidates x (within h), ?_⟩
  intro σ X W (selects : Selects σ m.size X W) has solves
  refine (goal_pruned layers solves).trans
    (sound _ X W ⟨?_, fun atom h => ?_⟩ (fun a h => within (has a h)) (solves_solve layers))
  · rw [solve_input (layered_ne layers (by omega)), selects.one]
  · rw [solve_input (layered_ne layers h.2), selects.iff atom h]

/-- A selector that cannot help could be turned off, so no spare cause has one. -/
theorem build_covers (built : build m allowed = some c) (spare : Spare m X W) (within : ∀ a ∈ chosen X W, allowed a) :
    c.Covers X W := by
  obtain ⟨b, defeat, rfl, -, layers, -, sound⟩ := build_spec built
  intro atom mem
  suffices helpful : (helpers defeat b.gates).get (.of atom) from
    ⟨get_selectors_prune.2 ⟨spare.inside _ mem, within _ mem, by simp [matters, helpful]⟩, helpful⟩
  false_or_by_contra
  rename_i useless
  refine spare.all_needed ?_ mem
  have fewer (a : Nat) :
      a ∈ chosen (X.filter (flip · != atom)) (W.filter (hold · != atom)) ↔ a ∈ chosen X W ∧ a ≠ atom := by
    simp only [chosen, List.mem_append, List.mem_map, List.mem_filter]; grind
  rw [← Bool.not_eq_true',
    ← sound _ _ _ (selects_run layers) (fun a h => within a ((fewer a).1 h).1) (solves_solve layers)]
  refine goal_mono (σ := run Lit.value b.gates (chosen X W)) layers (solves_solve layers).filter
    (solves_solve layers).filter (fun lit helpful input => ?_) ?_
  · have before := run_input (read := Lit.value) (selectors := chosen X W) input
    have after := (run_input (read := Lit.value) input).trans (or_congr_right (fewer _))
    obtain ⟨a, _ | _⟩ := lit <;> simp only [Lit.value] at before after ⊢ <;> grind
  · rw [sound _ X W (selects_run layers) within (solves_solve layers), spare.cause.1.2.2]; rfl

theorem whole_sound (built : whole m = some c) : c.Encodes m ∧ ∀ X W, Spare m X W → c.Covers X W := by
  have allowed (x : Nat) : (flip x % 2 == 1 || (m.variables.toArray[flip x / 2 - 1]?.bind (·.owner)).isSome) =
      (m.owner x).isSome := by
    simp [flip, Model.owner]
  refine ⟨build_encodes built fun x h => allowed x ▸ h,
    fun X W spare => build_covers built spare (forall_chosen.2 ⟨?_, ?_⟩)⟩
  · exact fun x mem => (allowed x).trans (spare.cause.1.1 x mem)
  · simp [hold]

theorem Encodes.mem_selectorList (h : c.Encodes m) {atom : Nat} : atom ∈ c.selectorList ↔ c.selectors.get atom := by
  have := h.selectors atom
  simp only [selectorList, List.mem_filter, List.mem_range'_1]; grind

theorem narrow_sound {excluded : Table Nat Bool} {rounds : Nat} {narrowed : Circuit} (h : c.Encodes m)
    (step : narrow m excluded rounds c = some narrowed) : narrowed.Encodes m ∧
      (∀ a, narrowed.selectors.get a → c.selectors.get a ∧ (0 < rounds → excluded.get a = false)) ∧
      ∀ X W, Spare m X W → (∀ a ∈ chosen X W, excluded.get a = false) → c.Covers X W → narrowed.Covers X W := by
  induction rounds generalizing c with
  | zero => cases step; exact ⟨h, by simp, fun _ _ _ _ covers => covers⟩
  | succ rounds ih =>
    simp only [narrow] at step
    split at step
    next all =>
      cases step
      refine ⟨h, fun a has => ?_, fun _ _ _ _ covers => covers⟩
      have := List.all_eq_true.1 all a (h.mem_selectorList.2 has)
      grind
    next =>
      obtain ⟨next, built, step⟩ := Option.bind_eq_some_iff.1 step
      have ⟨encodes, fewer, keeps⟩ := ih (build_encodes built fun x useful => h.candidates x (by grind)) step
      refine ⟨encodes, fun a has => ?_, fun X W spare apart covers => keeps X W spare apart ?_⟩
      · have := build_allowed built (fewer a has).1
        grind
      · exact build_covers built spare fun a mem => by simp [covers a mem, apart a mem]

end Circuit
end Audita.Checker
