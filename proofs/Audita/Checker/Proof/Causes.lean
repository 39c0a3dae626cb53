import Audita.Checker.Theory
import Audita.Checker.Proof.Narrowing

/-! What is true of the assignment that stands for a cause: it is minimal, and its private paths change (P10). -/
namespace Audita.Checker.Circuit
variable {m : Model} {σ : Assignment} {X W : List Nat} {c : Circuit} {g : Gate} {lit : Lit} {atom : Nat}

namespace Encodes
variable (h : c.Encodes m)
include h

theorem layers : layered (2 * c.size + 1) c.gates c.atoms := h.wired.1

theorem mem_readers (mem : g ∈ c.gates) (input : lit ∈ g.lits) : ⟨g.atom, lit.positive⟩ ∈ c.readers.get lit.atom := by
  rw [h.readers, readersOf, Table.mem_collect]
  exact List.mem_flatMap.2 ⟨g, mem, List.mem_map.2 ⟨lit, input, rfl⟩⟩

theorem isFlip (flipping : c.isFlip atom) : IsSelector c.size atom ∧ c.isHold atom = false := by
  have := h.selectors atom
  simp only [Circuit.isFlip, isHold] at flipping ⊢; grind

theorem isHold (holding : c.isHold atom) : IsSelector c.size atom := h.selectors _ (Bool.and_eq_true_iff.1 holding).2

theorem gate_not_hold (mem : g ∈ c.gates) : c.isHold g.atom = false :=
  Bool.eq_false_iff.2 fun holding => Nat.not_le.2 (layered_mem h.layers mem).above (h.isHold holding).2

theorem hold_negative (mem : g ∈ c.gates) (input : lit ∈ g.lits) (holding : c.isHold lit.atom) :
    lit.positive = false := by
  simpa [(h.wired.2.2 g mem lit input).2 holding, Lit.not] using h.mem_readers mem input

theorem mem_flips : atom ∈ c.flips ↔ c.isFlip atom := by simp [flips, Circuit.isFlip, h.mem_selectorList, and_comm]

/-- A witness that is flipped too is not held. -/
theorem defeats (selects : Selects σ c.size X W) (has : ∀ a ∈ chosen X W, c.selectors.get a) (solves : Solves σ c.gates)
    (defeat : c.defeat.value σ) : m.Defeats X (W.filter (· ∉ X)) := by
  refine ⟨fun x mem => h.candidates x (has _ (flip_mem_chosen.2 mem)), by simp, ?_⟩
  have : m.intervene X (W.filter (· ∉ X)) = m.intervene X W := funext fun i => by
    by_cases i ∈ X <;> simp [Model.intervene, *]
  rw [this]
  simpa [h.defeat selects has solves] using defeat

end Encodes

/-- The assignment stands for the cause `X` with the witnesses `W`, all of whose selectors the circuit has. -/
structure Stands (c : Circuit) (m : Model) (X W : List Nat) (σ : Assignment) : Prop where
  encodes : c.Encodes m
  cause : m.Cause X W
  has : ∀ a ∈ chosen X W, c.selectors.get a
  selects : Selects σ c.size X W
  solves : Solves σ c.gates

namespace Stands
variable (h : c.Stands m X W σ)
include h

theorem defeat : c.defeat.value σ := by rw [h.encodes.defeat h.selects h.has h.solves, h.cause.1.2.2]; rfl

/-- With no new flip, and any witnesses, a defeat needs every flip of the cause. -/
theorem minimal {τ : Assignment} (one : τ 1) (solves : Solves τ c.gates)
    (fewer : ∀ a, IsSelector c.size a → τ a → σ a ∨ c.isHold a) (defeat : c.defeat.value τ)
    (flipping : c.isFlip atom) (on : σ atom) : τ atom := by
  let Y := (List.range c.size).filter (τ <| flip ·)
  let V := (List.range c.size).filter (τ <| hold ·)
  have selects : Selects τ c.size Y V := ⟨one, fun a selector => by
    obtain ⟨i, lt, rfl | rfl⟩ := selector.cases <;> simp [Y, V, lt]⟩
  have old : ∀ a ∈ chosen Y V, a ∈ chosen X W ∨ c.isHold a := fun a mem => by
    have inside : IsSelector c.size a :=
      forall_chosen.2 ⟨fun i mem => isSelector_flip.2 (by grind), fun i mem => isSelector_hold.2 (by grind)⟩ a mem
    exact (fewer a inside ((selects.iff a inside).2 mem)).imp_left (h.selects.iff a inside).1
  have defeats := h.encodes.defeats selects (fun a mem => (old a mem).elim (h.has a) (Bool.and_eq_true_iff.1 · |>.2))
    solves defeat
  have all := (Model.cause_iff.1 h.cause).2 Y _
    (fun y mem => by simpa [isHold, show flip y % 2 = 0 by simp [flip]] using old _ (flip_mem_chosen.2 mem)) defeats
  have inside := (h.encodes.isFlip flipping).1
  obtain ⟨i, _, rfl | rfl⟩ := inside.cases
  · exact (List.mem_filter.1 (all (flip_mem_chosen.1 ((h.selects.iff _ inside).1 on)))).2
  · simp [isFlip, hold] at flipping

end Stands

/-! ## Private paths -/

/-- If the atom is true, then forcing it false undoes the defeat. -/
def Critical (c : Circuit) (σ : Assignment) (atom : Nat) : Prop :=
  σ atom → ∀ τ : Assignment, τ atom = false → (∀ a, a < atom ∨ a ≤ 2 * c.size + 1 → a ≠ atom → τ a = σ a) →
    (∀ g ∈ c.gates, g.atom ≠ atom → τ g.atom = g.holds (Lit.value τ)) → ¬c.defeat.value τ

theorem Stands.critical_flip (h : c.Stands m X W σ) (flipping : c.isFlip atom) : c.Critical σ atom := by
  intro on τ off same solves defeat
  have inside := (h.encodes.isFlip flipping).1
  have := h.minimal ((same 1 (by omega) (by omega)).trans h.selects.one)
    (fun g mem => solves g mem (layered_ne h.encodes.layers inside.2 g mem))
    (fun a selector on => .inl (same a (.inr selector.2) (by grind) ▸ on)) defeat flipping on
  grind

/-- The sole reader of a critical true atom is true, and is critical too. -/
theorem Stands.critical_reader (h : c.Stands m X W σ) (mem : g ∈ c.gates) (input : .of atom ∈ g.lits)
    (sole : c.readers.get atom = [.of g.atom]) (critical : c.Critical σ atom) (on : σ atom) :
    σ g.atom ∧ c.Critical σ g.atom := by
  have ⟨above, _, _, reads⟩ := layered_mem h.encodes.layers mem
  have lt : atom < g.atom := reads _ input
  have only {other : Gate} {lit : Lit} (mem : other ∈ c.gates) (input : lit ∈ other.lits) (same : lit.atom = atom) :
      other.atom = g.atom ∧ lit.positive := by
    simpa [same, sole] using h.encodes.mem_readers mem input
  let cut (τ : Assignment) : Assignment := fun a => if a = atom then false else τ a
  have undone (τ : Assignment) (same : ∀ a < g.atom, τ a = σ a) (own : τ g.atom = g.holds (Lit.value (cut σ)))
      (solves : ∀ other ∈ c.gates, other.atom ≠ g.atom → τ other.atom = other.holds (Lit.value τ)) :
      ¬c.defeat.value τ := by
    have unread : c.defeat.atom ≠ atom := fun same => by simpa [same, sole] using h.encodes.wired.2.1.2.2
    rw [Lit.value_congr (τ := cut τ) (if_neg unread).symm]
    refine critical on _ (if_pos rfl) (fun a _ ne => (if_neg ne).trans (same a (by omega))) fun other among ne => ?_
    refine (if_neg ne).trans ?_
    by_cases eq : other.atom = g.atom
    · cases layered_unique h.encodes.layers among mem eq
      exact own.trans (Fact.holds_congr fun lit input => Lit.value_congr (by simp only [cut, same _ (reads _ input)]))
    · exact (solves other among eq).trans
        (Fact.holds_congr fun lit input => Lit.value_congr (if_neg fun same => eq (only among input same).1).symm)
  have changes : σ g.atom ≠ g.holds (Lit.value (cut σ)) := fun same =>
    undone σ (fun _ _ => rfl) same (fun other mem _ => h.solves other mem) h.defeat
  have falls : g.holds (Lit.value (cut σ)) → σ g.atom := h.solves g mem ▸ Fact.holds_mono fun lit input => by
    by_cases same : lit.atom = atom
    · simp [Lit.value, same, on, (only mem input same).2]
    · simp [Lit.value, cut, same]
  have ⟨on, off⟩ : σ g.atom ∧ g.holds (Lit.value (cut σ)) = false := by
    revert changes falls; cases σ g.atom <;> simp
  exact ⟨on, fun _ τ forced same => undone τ (fun a lt => same a (.inl lt) (by omega)) (forced.trans off.symm)⟩

theorem Stands.paths (h : c.Stands m X W σ) (gates : List Gate) (sub : gates ⊆ c.gates) (needed : Table Nat Bool)
    (critical : ∀ atom, needed.get atom → c.Critical σ atom) : ∀ fact ∈ c.paths needed gates, fact.Met σ := by
  induction gates generalizing needed with
  | nil => simp [Circuit.paths]
  | cons g rest ih =>
    have ⟨mem, sub⟩ := List.cons_subset.1 sub
    have step (lit : Lit) (input : lit ∈ g.lits)
        (own : lit.positive && needed.get lit.atom && c.readers.get lit.atom == [.of g.atom]) (on : lit.value σ) :
        σ g.atom ∧ c.Critical σ g.atom := by
      obtain ⟨a, sign⟩ := lit
      simp only [Bool.and_eq_true, beq_iff_eq] at own
      obtain ⟨⟨rfl, need⟩, sole⟩ := own
      exact h.critical_reader mem input sole (critical a need) ((Lit.value_of a).symm.trans on)
    simp only [Circuit.paths, List.forall_mem_append, List.forall_mem_map]
    refine ⟨fun lit own => ?_, ih sub _ fun a need => ?_⟩
    · have := step lit (List.mem_filter.1 own).1 (List.mem_filter.1 own).2
      cases on : lit.value σ
      · simp [on]
      · simp [(this on).1]
    · split at need
      next all =>
        rw [Table.get_set] at need
        split at need
        next same =>
          subst same
          intro on
          have ⟨lit, input, value⟩ := Fact.Met.exists ⟨(layered_mem h.encodes.layers mem).proper.1, h.solves g mem ▸ on⟩
          exact (step lit input (List.all_eq_true.1 all lit input) value).2 on
        next => exact critical a need
      next => exact critical a need

/-! ## Hopeful trials -/

/-- A hopeful trial, of all the flips of a cause or more, makes true whatever the cause does. -/
theorem Stands.hopeful (h : c.Stands m X W σ) {flips : List Nat} (sub : ∀ x ∈ X, flip x ∈ flips) (has : c.has lit.atom)
    (negative : c.isHold lit.atom → lit.positive = false) (on : lit.value σ) :
    hopeful (run hopeful c.gates flips) lit := by
  generalize eq : lit.atom = a
  induction a using Nat.strongRecOn generalizing lit with | _ a ih
  obtain ⟨a, _ | _⟩ := lit
  · rfl
  subst eq
  have layers := h.encodes.layers
  rw [Lit.value_of] at on
  change run Circuit.hopeful c.gates flips a = true
  simp only [Circuit.has, Bool.or_eq_true, beq_iff_eq, h.encodes.defined, Table.get_ofList, List.mem_map] at has
  obtain (rfl | selector) | ⟨g, mem, rfl⟩ := has
  · exact (run_input (layered_ne layers (by omega))).2 (.inl rfl)
  · have inside := h.encodes.selectors a selector
    refine (run_input (layered_ne layers inside.2)).2 (.inr ?_)
    obtain ⟨i, _, rfl | rfl⟩ := inside.cases
    · exact sub i (flip_mem_chosen.1 ((h.selects.iff _ inside).1 on))
    · cases negative (Bool.and_eq_true_iff.2 ⟨by simp [hold], selector⟩)
  · rw [run, solve_gate (fun _ _ _ same => by simp only [Circuit.hopeful, same]) layers mem]
    refine Fact.holds_mono (fun lit input value => ?_) (h.solves g mem ▸ on)
    exact ih _ ((layered_mem layers mem).reads _ input) (h.encodes.wired.2.2 g mem lit input).1
      (h.encodes.hold_negative mem input) value rfl

end Audita.Checker.Circuit
