import Audita.Lemmas.Model
import Audita.Lemmas.Truth
import Audita.Verdict

/-! Listing completions, and reading intervals and findings off them. -/
namespace Audita

/-- Knowing more leaves some of the same completions. -/
theorem Builder.explore_subset {Question Slice : Type} [DecidableEq Question] {builder : Builder Question Slice}
    {less more : Question → Truth} (agrees : ∀ q, ∀ known ∈ less q, more q = some known) :
    builder.explore more ⊆ builder.explore less := by
  induction builder generalizing less more with
  | done => exact fun _ => id
  | ask question next ih =>
    simp only [Option.mem_def] at agrees ih
    cases known : less question with
    | some answer => simpa only [explore, known, agrees question answer known] using ih answer agrees
    | none =>
      simp only [explore, known]
      rcases now : more question with _ | _ | _
      · exact List.append_subset.2 ⟨List.subset_append_of_subset_left _ (ih true (by grind)),
          List.subset_append_of_subset_right _ (ih false (by grind))⟩
      · exact List.subset_append_of_subset_right _ (ih false (by grind))
      · exact List.subset_append_of_subset_left _ (ih true (by grind))

theorem Builder.explore_known {Question Slice : Type} [DecidableEq Question] (builder : Builder Question Slice)
    (answer : Question → Bool) : builder.explore (some <| answer ·) = [builder.run answer] := by
  induction builder with
  | done => rfl
  | ask _ _ ih => exact ih _

theorem foldr_min_le {a : Rat} {items : List Rat} (h : a ∈ 1 :: items) : items.foldr min 1 ≤ a := by
  induction items with
  | nil => simp_all
  | cons b rest ih => simp only [List.foldr_cons]; grind

theorem foldr_min_mem (items : List Rat) : items.foldr min 1 ∈ 1 :: items := by
  induction items with
  | nil => simp
  | cons b rest ih => simp only [List.foldr_cons]; grind

theorem interval_mono {fewer models : List Model} (sub : fewer ⊆ models) (counting : Counting) (principal : String) :
    (interval models counting principal).low ≤ (interval fewer counting principal).low ∧
    (interval fewer counting principal).high ≤ (interval models counting principal).high :=
  ⟨foldr_min_le (List.cons_subset_cons _ (List.map_subset _ sub) (foldr_min_mem _)),
    le_foldr_max (List.cons_subset_cons _ (List.map_subset _ sub) (foldr_max_mem _))⟩

variable {incident : Incident} {cases : List Case} {graded : List Graded}

theorem Incident.of_culpable (h : incident.finding cases graded = .culpable)
    (proved : ∀ each ∈ graded, each.Proved incident.harm cases) : ∃ case ∈ cases, case.breached = some true := by
  have ⟨any, positive⟩ : graded ≠ [] ∧ ∀ each ∈ graded, 0 < each.breaches ∨ 0 < each.ownAct := by
    unfold Incident.finding at h
    (repeat' split at h) <;> first | assumption | cases h
  obtain ⟨each, mem⟩ := List.exists_mem_of_ne_nil _ any
  obtain ⟨model, graded⟩ : ∃ model : Model, 0 < model.grade .byVariable (each.slice.breaches incident.harm cases) := by
    obtain ⟨one, other⟩ := proved each mem
    obtain lt | lt := positive each mem
    · exact ⟨_, Std.lt_of_lt_of_le lt one⟩
    · exact ⟨_, Std.lt_of_lt_of_le lt other⟩
  obtain ⟨_, _, -, _, -, breach⟩ := Model.grade_pos_iff.1 graded
  obtain ⟨case, listed, is⟩ := List.any_eq_true.1 (List.mem_filter.1 breach).2
  exact ⟨case, listed, (of_decide_eq_true is).1⟩

theorem Incident.of_breachOnly (h : incident.finding cases graded = .breachOnly) :
    ∃ case ∈ cases, case.breached = some true := by
  unfold Incident.finding at h
  (repeat' split at h) <;> first | exact (‹_ ∧ _›).1 | cases h

theorem Incident.of_compliant (h : incident.finding cases graded = .compliant) :
    ∀ case ∈ cases, case.breached = some false := by
  unfold Incident.finding at h
  (repeat' split at h) <;> first | assumption | cases h

end Audita
