import Audita.Lemmas.Model
import Audita.Lemmas.Truth
import Audita.Settled

/-! V10. What is known in an unsplit model is so however it is settled, and a certain cause is then a cause. -/
namespace Audita

section
variable {truths : Nat → Truth} {values : Nat → Bool} (open_ : truths 0 = none) (allows : ∀ i, (truths i).Allows (values i))
include open_ allows
-- The linter does not see that the second of these passes both on to the first.
set_option linter.unusedSectionVars false

mutual
theorem Expr.Settled.truth : ∀ {a b : Expr}, a.Settled b → (a.truth truths).Allows (b.holds values)
  | _, _, .answer _ => by simp [Expr.unknown, Expr.truth, open_]
  | _, _, .var i => allows i
  | _, _, .not h => h.truth.not
  | _, _, .gate _ h => by
    have between := h.weights
    simp only [Expr.truth, Expr.holds]
    refine Truth.allows_settle ?_ ?_ <;> simp <;> omega

theorem Expr.AllSettled.weights : ∀ {these those}, Expr.AllSettled these those →
    (Expr.weights truths these).1 ≤ Expr.weight values those ∧ Expr.weight values those ≤ (Expr.weights truths these).2
  | _, _, .nil => ⟨Nat.le_refl _, Nat.le_refl _⟩
  | _, _, .cons _ first rest => by
    have first := Truth.allows_iff.1 first.truth
    have rest := rest.weights
    simp only [Expr.weights, Expr.weight]
    grind
end
end

namespace Facts.Settles
variable {f : Facts} {draft : Draft} {m : Model} (h : f.Settles draft m)
include h

/-- If `adjust` allows for what an intervention does to each variable, the truths allow the values under it. -/
theorem truths {adjust : Nat → Truth → Truth} {forced : Intervention}
    (sound : ∀ i (truth : Truth) value, truth.Allows value → (adjust i truth).Allows ((forced i).getD value)) (i : Nat) :
    ((draft.model.truths adjust).getD i none).Allows (m.value forced i) := by
  let Sound (found : Array Truth) := found.getD 0 none = none ∧ ∀ i, (found.getD i none).Allows (m.value forced i)
  suffices ∀ (rest : List Variable) (found : Array Truth), Sound found → draft.model.variables.drop found.size = rest →
      Sound (rest.foldl (init := found) fun earlier each =>
        earlier.push (if earlier.isEmpty then none else adjust earlier.size (each.equation.truth (earlier.getD · none)))) from
    (this _ #[] ⟨rfl, by simp⟩ rfl).2 i
  intro rest
  induction rest with
  | nil => exact fun _ sound _ => sound
  | cons each rest ih =>
    intro found ⟨open_, allows⟩ is
    refine ih _ ⟨?_, fun i => ?_⟩ (by rw [Array.size_push, ← List.drop_drop, is]; rfl)
    · rw [Array.getD_eq_getD_getElem?, Array.getElem?_push]
      split
      next empty => simp [Array.eq_empty_of_size_eq_zero empty.symm]
      next => simpa using open_
    by_cases next : i = found.size
    case neg => simpa [Array.getElem?_push, next] using allows i
    have equation : draft.model.equation found.size = each.equation := by
      simp [Model.equation, show draft.model.variables[found.size]? = some each by rw [← List.head?_drop, is]; rfl]
    simp only [next, Array.getD_eq_getD_getElem?, Array.getElem?_push_size, Option.getD_some]
    split
    · simp
    rw [Model.value_eq]
    refine sound _ _ _ ((equation ▸ h.equations found.size).truth (by simpa using open_) fun j => ?_)
    by_cases earlier : j < found.size
    · simpa [earlier] using allows j
    · simp [earlier]

theorem actual (i : Nat) : (draft.model.truths.getD i none).Allows (m.actual i) := h.truths (fun _ _ _ allows => allows) i

theorem harm : draft.model.harmIsTrue.Allows (m.actual m.outcome) := h.outcome ▸ h.actual _

theorem cause {cause : CertainCause} (certain : (draft.slice f).hasCertainCause cause) :
    m.Cause cause.flip cause.hold ∧ ∀ i ∈ cause.flip, m.owner i = draft.model.owner i := by
  simp only [Slice.hasCertainCause, Bool.and_eq_true, List.all_eq_true, decide_eq_true_eq, Bool.or_eq_true] at certain
  obtain ⟨⟨⟨⟨flippable, harm⟩, -⟩, defeats⟩, needed⟩ := certain
  have owners (i) (mem : i ∈ cause.flip) : m.owner i = draft.model.owner i := by
    obtain ⟨owned, -, sure⟩ := flippable i mem
    obtain ⟨name, is⟩ := Option.isSome_iff_exists.1 owned
    exact (h.keeps i (by simpa using sure) name is).trans is.symm
  refine ⟨Model.cause_iff.2 ⟨⟨fun i mem => owners i mem ▸ (flippable i mem).1, fun i held mem => (flippable i mem).2.1 held, ?_⟩,
    fun Y V sub smaller spared mem => ?_⟩, owners⟩
  · refine h.outcome ▸ h.truths (fun i truth value allows => ?_) _ _ defeats.symm
    unfold Model.intervene
    (repeat' split) <;> first | exact (h.actual i).not | exact h.actual i | exact allows
  false_or_by_contra
  next lacks =>
    suffices m.value (m.intervene Y V) m.outcome = true by simp [smaller.2.2] at this
    obtain alone | needed := needed
    · obtain ⟨only, is⟩ := List.length_eq_one_iff.1 alone
      obtain rfl : Y = [] := List.eq_nil_iff_forall_not_mem.2 fun y among => by
        rw [is] at sub mem
        exact lacks (List.mem_singleton.1 mem ▸ List.mem_singleton.1 (sub among) ▸ among)
      exact (Model.value_hold ..).trans (h.harm _ harm)
    refine h.outcome ▸ h.truths (fun i truth value allows => ?_) _ _ (needed spared mem).symm
    split
    next => simp
    next known =>
      have unflipped : i ∉ Y := fun among => known (.inl ⟨sub among, fun same => lacks (same ▸ among)⟩)
      have same : truth = draft.model.truths.getD i none := Decidable.not_not.1 fun differs => known (.inr differs)
      simp only [Model.intervene, unflipped, if_false]
      split
      · exact same ▸ h.actual i
      · exact allows

end Facts.Settles

mutual
theorem Expr.Settled.refl : ∀ a : Expr, a.Settled a
  | .var i => .var i
  | .not a => .not (.refl a)
  | .gate need inputs => .gate need (.refl inputs)

theorem Expr.AllSettled.refl : ∀ inputs, Expr.AllSettled inputs inputs
  | [] => .nil
  | (weight, a) :: rest => .cons weight (.refl a) (.refl rest)
end

end Audita
