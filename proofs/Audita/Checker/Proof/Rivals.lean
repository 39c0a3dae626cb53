import Audita.Checker.Proof.Causes

/-! P11. A copy of the circuit is the circuit under another assignment, so a cause with a dropped flip fails in it. -/
namespace Audita.Checker.Circuit
variable {m : Model} {σ : Assignment} {X W : List Nat} {c : Circuit} {inputs : Nat → Lit} {freeze : Bool}
  {state : Builder × Table Nat (Option Lit)} {gates : List Gate} {g : Gate} {low high : Nat}

theorem value_image (copied : Table Nat (Option Lit)) (lit : Lit) :
    (image copied inputs lit).value σ = lit.value fun a => ((copied.get a).getD (inputs a)).value σ := by
  rw [image, Lit.value_against, Lit.value.eq_1 _ lit]
  cases lit.positive <;> simp

/-- The value of the literal that takes the place of `lit` in the copy of `g`. -/
def copiedInput (c : Circuit) (σ : Assignment) (new : Lit → Lit) (freeze : Bool) (g : Gate) (lit : Lit) : Bool :=
  if freeze && c.isHold lit.atom then σ g.atom else (new lit).value σ

theorem copyGate_sound (own : σ g.atom = g.holds (Lit.value σ)) (h : (c.copyGate inputs freeze state g).1.Solved σ) :
    state.1.Solved σ ∧ ∃ lit : Lit, (c.copyGate inputs freeze state g).2.get g.atom = some lit ∧
      lit.value σ = g.holds (c.copiedInput σ (image state.2 inputs) freeze g) := by
  simp only [copyGate, Table.get_set, if_true, Option.some.injEq, exists_eq_left'] at h ⊢
  split at h
  next shared =>
    have same : ∀ lit ∈ g.lits, image state.2 inputs lit = lit := List.forall_mem_map.2 shared
    rw [if_pos shared, Lit.value_of]
    refine ⟨h, Bool.eq_iff_iff.2 ⟨fun on => Fact.holds_mono (fun lit input value => ?_) (own ▸ on), fun holds => ?_⟩⟩
    · simp [copiedInput, same lit input, on, value]
    · cases off : σ g.atom
      · rw [← off, own]
        exact Fact.holds_mono (fun lit input => by simp [copiedInput, same lit input, off]) holds
      · rfl
  next differs =>
    rw [if_neg differs, h.add.2, Fact.holds, Fact.holds,
      weight_map fun lit => if freeze && c.isHold lit.atom then .of g.atom else image state.2 inputs lit]
    refine ⟨h.add.1, ?_⟩
    unfold copiedInput
    simp only [apply_ite (Lit.value σ), Lit.value_of]

theorem get_copied_of_le (layers : layered low gates high) {atom : Nat} (le : atom ≤ low) :
    (gates.foldl (c.copyGate inputs freeze) state).2.get atom = state.2.get atom :=
  List.foldlRecOn (motive := fun next : Builder × Table Nat (Option Lit) => next.2.get atom = state.2.get atom)
    gates _ rfl fun _ same g mem => by
    simp only [copyGate, Table.get_set, if_neg (layered_ne layers le g mem).symm, same]

theorem copyGates_sound (layers : layered low gates high) (solves : Solves σ gates)
    (h : (gates.foldl (c.copyGate inputs freeze) state).1.Solved σ) :
    state.1.Solved σ ∧ ∀ g ∈ gates, ∃ lit : Lit,
      (gates.foldl (c.copyGate inputs freeze) state).2.get g.atom = some lit ∧
      lit.value σ =
        g.holds (c.copiedInput σ (image (gates.foldl (c.copyGate inputs freeze) state).2 inputs) freeze g) := by
  induction gates generalizing low state with
  | nil => exact ⟨h, by simp⟩
  | cons g rest ih =>
    obtain ⟨⟨_, _, reads⟩, layers⟩ := layered_cons.1 layers
    have ⟨own, solves⟩ := solves_cons.1 solves
    have ⟨h, others⟩ := ih layers solves h
    have ⟨h, lit, entry, value⟩ := copyGate_sound own h
    refine ⟨h, List.forall_mem_cons.2 ⟨⟨lit, (get_copied_of_le layers (Nat.le_refl _)).trans entry, ?_⟩, others⟩⟩
    refine value.trans (Fact.holds_congr fun input mem => ?_)
    have lt := reads input mem
    simp only [copiedInput, image, List.foldl_cons, get_copied_of_le layers (Nat.le_of_lt lt)]
    simp only [copyGate, Table.get_set, if_neg (Nat.ne_of_lt lt)]

/-- The copy's literal is the circuit's own under some assignment. A frozen hold is on where its gate was false. -/
theorem Encodes.copy {atoms : Nat} (h : c.Encodes m) (solves : Solves σ c.gates)
    (solved : (c.copy atoms inputs freeze).1.Solved σ) :
    ∃ τ, Solves τ c.gates ∧ c.defeat.value τ = (c.copy atoms inputs freeze).2.value σ ∧
      ∀ a ≤ 2 * c.size + 1, c.isHold a = false → τ a = (inputs a).value σ := by
  have gates := (copyGates_sound h.layers solves solved).2
  have unset := @get_copied_of_le c inputs freeze ({ atoms }, .const none) _ _ _ h.layers
  simp only [Circuit.copy]
  generalize (c.gates.foldl (c.copyGate inputs freeze) ({ atoms }, .const none)).2 = copied at gates unset
  refine ⟨fun a => if freeze && c.isHold a then !σ ((c.readers.get a).headD .yes).atom
    else ((copied.get a).getD (inputs a)).value σ, fun g mem => ?_, ?_, fun a le free => by simp [free, unset le]⟩
  · obtain ⟨lit, entry, value⟩ := gates g mem
    simp only [h.gate_not_hold mem, Bool.and_false, Bool.false_eq_true, if_false, entry, Option.getD_some, value]
    refine Fact.holds_congr fun lit input => ?_
    unfold copiedInput
    split
    next frozen =>
      have holding := (Bool.and_eq_true_iff.1 frozen).2
      rw [Lit.value, if_pos frozen, (h.wired.2.2 g mem lit input).2 holding, h.hold_negative mem input holding]
      simp
    next free => exact (value_image ..).trans (Lit.value_congr (if_neg free).symm)
  · exact (Lit.value_congr (by simp [h.wired.2.1.2.1])).trans (value_image ..).symm

/-- If the copy turns on no new flip, and turns off one that the cause has, it does not defeat the outcome. -/
theorem Stands.rival {atoms dropped : Nat} (h : c.Stands m X W σ)
    (solves : Solves σ (c.copy atoms inputs freeze).1.gates)
    (one : inputs 1 = .yes) (fewer : ∀ a, IsSelector c.size a → (inputs a).value σ → σ a ∨ c.isHold a)
    (flipping : c.isFlip dropped) (off : inputs dropped = .no) :
    (Fact.any [(Lit.of dropped).not, (c.copy atoms inputs freeze).2.not]).Met σ := by
  obtain ⟨τ, solves, defeat, same⟩ := h.encodes.copy h.solves ⟨h.selects.one, solves⟩
  have ⟨inside, free⟩ := h.encodes.isFlip flipping
  have minimal := h.minimal (τ := τ) (atom := dropped) ?_ solves ?_
  · rw [defeat, same _ inside.2 free, off, Lit.value_no, h.selects.one] at minimal
    cases value : (c.copy atoms inputs freeze).2.value σ
    · simp [value]
    · simpa [value] using minimal value flipping
  · rw [same 1 (by omega) (Bool.eq_false_iff.2 fun holding => by have := h.encodes.isHold holding; omega), one]
    simpa using h.selects.one
  · intro a selector on
    cases holding : c.isHold a
    · exact holding ▸ fewer a selector (same a selector.2 holding ▸ on)
    · exact .inr rfl

end Audita.Checker.Circuit
