import Audita.Lemmas.Model
import Audita.Lemmas.Truth
import Audita.Verdict

/-! Listing completions, and reading intervals and findings off them. -/
namespace Audita

namespace Builder
variable {Question Value : Type} [DecidableEq Question] {builder : Builder Question Value}
  {truth truth' : Question → Truth} {value value' : Question → Option Value} {slices : List Slice}

theorem explore_ne_nil : builder.explore truth value ≠ [] := by
  induction builder generalizing truth with
  | done => nofun
  | ask _ _ ih | need _ _ ih => unfold explore; split <;> simp [ih]

/-- Knowing more leaves some of the same completions, in the same order. -/
theorem explore_sublist (truths : ∀ q, truth q ⊑ truth' q) (values : ∀ q, value q ⊑ value' q)
    (complete : none ∉ builder.explore truth value) :
    (builder.explore truth' value').Sublist (builder.explore truth value) := by
  induction builder generalizing truth truth' with
  | done => exact .refl _
  | need question next ih =>
    cases known : value question with
    | none => simp [explore, known] at complete
    | some v =>
      simp only [explore, known, values question v known] at complete ⊢
      exact ih v truths complete
  | ask question next ih =>
    cases known : truth question with
    | some answer =>
      simp only [explore, known, truths question answer known] at complete ⊢
      exact ih answer truths complete
    | none =>
      simp only [explore, known, List.mem_append, not_or] at complete ⊢
      rcases now : truth' question with _ | _ | _
      · exact (ih true (by grind [Refines]) complete.1).append (ih false (by grind [Refines]) complete.2)
      · exact (ih false (by grind [Refines]) complete.2).trans (List.sublist_append_right ..)
      · exact (ih true (by grind [Refines]) complete.1).trans (List.sublist_append_left ..)

theorem explore_known (answer : Question → Bool) (known : Question → Value) :
    builder.explore (some <| answer ·) (some <| known ·) = [some (builder.run answer known)] := by
  induction builder with
  | done => rfl
  | ask _ _ ih | need _ _ ih => exact ih _

theorem completions_known (answer : Question → Bool) (known : Question → Value) :
    builder.completions (some <| answer ·) (some <| known ·) = some [builder.run answer known] := by
  simp [completions, explore_known]

theorem completions_ne_nil (h : builder.completions truth value = some slices) : slices ≠ [] := by
  have := explore_ne_nil (builder := builder) (truth := truth) (value := value)
  simp only [completions, Option.ite_none_right_eq_some, Option.some.injEq] at h
  obtain ⟨⟨all, _⟩, rfl⟩ := h
  rcases found : builder.explore truth value with _ | ⟨_ | _, _⟩ <;> simp_all

theorem completions_subset (truths : ∀ q, truth q ⊑ truth' q) (values : ∀ q, value q ⊑ value' q)
    (h : builder.completions truth value = some slices) :
    ∃ fewer, builder.completions truth' value' = some fewer ∧ fewer ⊆ slices := by
  simp only [completions, Option.ite_none_right_eq_some, Option.some.injEq, List.all_eq_true] at h ⊢
  obtain ⟨⟨all, few⟩, rfl⟩ := h
  have sub := explore_sublist (builder := builder) truths values fun mem => nomatch all _ mem
  exact ⟨_, ⟨⟨fun s mem => all s (sub.subset mem), Nat.le_trans sub.length_le few⟩, rfl⟩, (sub.filterMap id).subset⟩

end Builder

theorem foldr_min_le {a : Rat} {items : List Rat} (h : a ∈ 1 :: items) : items.foldr min 1 ≤ a := by
  induction items with
  | nil => simp_all
  | cons b rest ih => simp only [List.foldr_cons]; grind

theorem foldr_min_mem (items : List Rat) : items.foldr min 1 ∈ 1 :: items := by
  induction items with
  | nil => simp
  | cons b rest ih => simp only [List.foldr_cons]; grind

variable {counting : Counting} {harm principal : String} {slices fewer : List Slice}

theorem interval_within_unit (completions : Option (List Slice)) :
    0 ≤ (interval completions counting principal).low ∧ (interval completions counting principal).high ≤ 1 := by
  cases completions with
  | none => exact ⟨Rat.le_refl, Rat.le_refl⟩
  | some slices =>
    exact ⟨List.forall_mem_cons.2 ⟨by decide, List.forall_mem_map.2 fun _ _ => Model.grade_nonneg⟩ _ (foldr_min_mem _),
      (List.forall_mem_cons (p := (· ≤ (1 : Rat)))).2 ⟨by decide, List.forall_mem_map.2 fun _ _ => Model.grade_le_one⟩ _
        (foldr_max_mem _)⟩

theorem interval_mono (sub : fewer ⊆ slices) :
    (interval slices counting principal).low ≤ (interval fewer counting principal).low ∧
    (interval fewer counting principal).high ≤ (interval slices counting principal).high :=
  ⟨foldr_min_le (List.cons_subset_cons _ (List.map_subset _ sub) (foldr_min_mem _)),
    le_foldr_max (List.cons_subset_cons _ (List.map_subset _ sub) (foldr_max_mem _))⟩

theorem Slice.mem_stake {slice : Slice} {cases : List Case} {i : Nat} : i ∈ slice.stake harm principal cases ↔
    slice.model.owner i = some principal ∧
      ∃ case ∈ cases, (i, case.name) ∈ slice.judged ∧ case.name.guards.all (harm ∈ ·) := by
  simp only [stake, List.mem_filter, Model.mem_owned, List.any_eq_true, decide_eq_true_eq]

theorem finding_eq_culpable {completions : Option (List Slice)} {cases : List Case} {further : Bool} :
    finding completions harm principal cases further = .culpable ↔
      ∃ slices, completions = some slices ∧
        ∀ s ∈ slices, 0 < s.model.grade .byVariable (s.breaches harm principal cases) := by
  cases completions with
  | none => simp [finding]
  | some slices =>
    simp only [finding, Option.some.injEq, exists_eq_left']
    repeat' split
    all_goals first | exact iff_of_true rfl ‹_› | exact iff_of_false nofun ‹_›

end Audita
