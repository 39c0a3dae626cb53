import Audita.Checker.Circuit
import Audita.Checker.Proof.Simplify
import Audita.Lemmas.Model

/-! P5. The gates work out the model under the intervention that the selectors choose. -/
namespace Audita.Checker
variable {m : Model} {σ : Assignment} {X W : List Nat} {allowed : Nat → Bool}

@[simp] theorem flip_mem_chosen {i : Nat} : flip i ∈ chosen X W ↔ i ∈ X := by
  simp only [chosen, List.mem_append, List.mem_map, flip, hold]; grind

@[simp] theorem hold_mem_chosen {i : Nat} : hold i ∈ chosen X W ↔ i ∈ W := by
  simp only [chosen, List.mem_append, List.mem_map, flip, hold]; grind

theorem forall_chosen {P : Nat → Prop} : (∀ a ∈ chosen X W, P a) ↔ (∀ x ∈ X, P (flip x)) ∧ ∀ w ∈ W, P (hold w) := by
  simp only [chosen, List.forall_mem_append, List.forall_mem_map]

/-- The atom flips or holds one of `size` variables. -/
abbrev IsSelector (size atom : Nat) : Prop := 2 ≤ atom ∧ atom ≤ 2 * size + 1

theorem isSelector_flip {size i : Nat} : IsSelector size (flip i) ↔ i < size := by simp only [IsSelector, flip]; omega
theorem isSelector_hold {size i : Nat} : IsSelector size (hold i) ↔ i < size := by simp only [IsSelector, hold]; omega

theorem IsSelector.cases {size atom : Nat} (h : IsSelector size atom) : ∃ i < size, atom = flip i ∨ atom = hold i :=
  ⟨atom / 2 - 1, by simp only [flip, hold]; omega⟩

/-- The true selectors are those that flip `X` and hold `W`. -/
structure Selects (σ : Assignment) (size : Nat) (X W : List Nat) : Prop where
  one : σ 1
  iff : ∀ atom, IsSelector size atom → (σ atom ↔ atom ∈ chosen X W)

@[simp] theorem Lit.value_against (actual : Bool) (lit : Lit) :
    (lit.against actual).value σ = (lit.value σ ^^ actual) := by
  cases actual <;> simp [against]

mutual
theorem encode_sound (earlier : Table Nat Signal) (b : Builder) : ∀ e : Expr, (encode earlier b e).1.Solved σ →
    b.Solved σ ∧ (encode earlier b e).2.actual = e.holds (fun j => (earlier.get j).actual) ∧
      (encode earlier b e).2.lit.value σ = e.holds fun j => (earlier.get j).lit.value σ
  | .var _, h => ⟨h, rfl, rfl⟩
  | .not e, h => by simpa [encode, Expr.holds] using encode_sound earlier b e h
  | .gate need inputs, h => by
    have ⟨inner, changed⟩ := Builder.Solved.add h
    have ⟨solved, actual, value⟩ := encodeInputs_sound earlier b inputs inner
    simp only [encode, Expr.holds, Lit.value_against, changed, ← actual, ← value, solved, true_and]
    cases decide (need ≤ (encodeInputs earlier b inputs).2.1) <;> simp <;> rfl

theorem encodeInputs_sound (earlier : Table Nat Signal) (b : Builder) : ∀ inputs,
    (encodeInputs earlier b inputs).1.Solved σ →
    b.Solved σ ∧ (encodeInputs earlier b inputs).2.1 = Expr.weight (fun j => (earlier.get j).actual) inputs ∧
      weight (Lit.value σ) (encodeInputs earlier b inputs).2.2 =
        Expr.weight (fun j => (earlier.get j).lit.value σ) inputs
  | [], h => ⟨h, rfl, rfl⟩
  | (_, e) :: rest, h => by
    have others := encodeInputs_sound earlier (encode earlier b e).1 rest h
    have first := encode_sound earlier b e others.1
    simp only [encodeInputs, Expr.weight, weight, first, others, and_self]
end

theorem encodeVariable_sound {state : Builder × Table Nat Signal} {i : Nat} {e : Expr}
    (flipOff : σ (flip i) → allowed (flip i)) (holdOff : σ (hold i) → allowed (hold i))
    (h : (encodeVariable allowed state i e).1.Solved σ) :
    state.1.Solved σ ∧ ∃ lit : Lit, let actual := e.holds fun j => (state.2.get j).actual
      (encodeVariable allowed state i e).2 = state.2.set i ⟨actual, lit⟩ ∧ lit.value σ =
        if σ (flip i) then !actual else if σ (hold i) then actual
        else e.holds fun j => (state.2.get j).lit.value σ := by
  have optional (on : Bool) (before : Builder × Lit) (fact : Fact)
      (h : (if on then before.1.add fact else before).1.Solved σ) : before.1.Solved σ ∧
        (if on then before.1.add fact else before).2.value σ =
          if on then fact.holds (Lit.value σ) else before.2.value σ := by
    cases on
    · exact ⟨h, rfl⟩
    · exact h.add
  have ⟨h, flipped⟩ := optional _ _ _ h
  have ⟨h, held⟩ := optional _ (_, _) _ h
  have ⟨h, actual, value⟩ := encode_sound _ _ _ h
  rw [← actual, ← value]
  refine ⟨h, _, rfl, ?_⟩
  simp only [Lit.value_against, flipped, Fact.holds_any, List.any_cons, held]
  simp only [Fact.holds_all, List.all_cons, List.all_nil, List.any_nil, Lit.value_against, Lit.value_not, Lit.value_of]
  revert flipOff holdOff
  generalize (encode state.2 state.1 e).2.actual = a, (encode state.2 state.1 e).2.lit.value σ = v,
    σ (flip i) = f, σ (hold i) = k, allowed (flip i) = mayFlip, allowed (hold i) = mayHold
  revert a v f k mayFlip mayHold
  decide

theorem encodeModel_succ (n : Nat) :
    encodeModel m allowed (n + 1) = encodeVariable allowed (encodeModel m allowed n) n (m.equation n) := by
  simp [encodeModel, List.range_succ, Model.equation]

theorem encodeModel_sound (selects : Selects σ m.size X W) (within : ∀ a ∈ chosen X W, allowed a)
    (n : Nat) (le : n ≤ m.size)
    (h : (encodeModel m allowed n).1.Solved σ) (j : Nat) :
    ((encodeModel m allowed n).2.get j).actual = (j < n && m.actual j) ∧
      ((encodeModel m allowed n).2.get j).lit.value σ = (j < n && m.value (m.intervene X W) j) := by
  induction n generalizing j with
  | zero => simp [encodeModel, selects.one]
  | succ n ih =>
    have flipped := selects.iff _ (isSelector_flip.2 le)
    have held := selects.iff _ (isSelector_hold.2 le)
    rw [encodeModel_succ] at h ⊢
    obtain ⟨h, lit, table, value⟩ := encodeVariable_sound (within _ ∘ flipped.1) (within _ ∘ held.1) h
    have ih := ih (by omega) h
    simp only [ih, ← Model.actual_eq, flipped, held, flip_mem_chosen, hold_mem_chosen] at table value
    rw [table, Table.get_set]
    split
    next same =>
      subst same
      rw [value, Model.value_eq _ j]
      by_cases x : j ∈ X <;> by_cases w : j ∈ W <;> simp [Model.intervene, x, w]
    next other => simp only [ih, show j < n + 1 ↔ j < n by omega, and_self]

/-- The assignment with just these selectors on, and each gate worked out. -/
def run (read : Assignment → Lit → Bool) (gates : List Gate) (selectors : List Nat) : Assignment :=
  solve read gates (Bits.ofList (1 :: selectors)).get

theorem run_input {read : Assignment → Lit → Bool} {gates : List Gate} {selectors : List Nat} {atom : Nat}
    (h : ∀ g ∈ gates, g.atom ≠ atom) : run read gates selectors atom ↔ atom = 1 ∨ atom ∈ selectors := by
  rw [run, solve_input h, Bits.get_ofList, List.mem_cons]

theorem selects_run {gates : List Gate} {size atoms : Nat} (layers : layered (2 * size + 1) gates atoms) :
    Selects (run Lit.value gates (chosen X W)) size X W :=
  ⟨(run_input (layered_ne layers (by omega))).2 (.inl rfl), fun _ h => by rw [run_input (layered_ne layers h.2)]; grind⟩

end Audita.Checker
