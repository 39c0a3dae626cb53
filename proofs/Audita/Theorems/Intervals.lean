import Audita.Lemmas.Shares

/-! # Each interval of an accepted certificate holds the true grade

These hold of every file that `checkFile` accepts with a complete verdict, whatever proofs it carries.
-/
namespace Audita
variable {bytes : ByteArray} {trust : Trust} (accepted : Accepted bytes trust) {a : Analysis} {ruling : Ruling}
  (ruled : ruling ∈ accepted.rulings) (complete : accepted.heard = .complete a)
include ruled complete

/-- Whatever the true answers to the open questions are, spec/slice.md builds a slice from them, and `involvement`,
`by_party` and `own_act` hold the principal's grades in that slice. -/
theorem accepted_intervals_hold_true_grades (split : a.split) (answer : Question → Bool) :
    ∃ draft, (Brief.builder ⟨a.toFacts, true, a.depended a.trials⟩).run answer = some draft ∧
      ruling.involvement.Holds (draft.model.involvement .byVariable ruling.name) ∧
      ruling.byParty.Holds (draft.model.involvement .byParty ruling.name) ∧
      ∀ citations ∈ accepted.struck.lookup ruling.name,
        let slice := (draft.strike a.toFacts citations).slice a.toFacts
        ruling.ownAct.Holds (slice.model.grade .byVariable (a.breaches slice ruling.name)) := by
  obtain ⟨completion, mem, built, model⟩ := (accepted.isHeard complete).has_slice split answer
  obtain ⟨grades, byParty, ownActs, graded⟩ := accepted.grading_eq complete split
  obtain ⟨one, two, three⟩ := accepted.within complete ruled mem
  rw [graded] at one two three
  refine ⟨_, built, one _ (model ▸ Problem.bounds_hold (a.problem completion.slice) grades _),
    two _ (model ▸ Analysis.byParty_holds), fun citations struck => three _ ?_⟩
  simp only [Analysis.shares, Analysis.struckFor, Option.mem_def.1 struck]
  exact Problem.bounds_hold (a.ownActProblem _ ruling.name) ownActs _

/-- V10. In an unsplit verdict, they hold its grades in every model that settles the unsplit one. -/
theorem accepted_unsplit_intervals_hold (unsplit : a.split = false) :
    ∃ draft, a.unsplit (a.depended a.trials) = some draft ∧
      (∀ m, a.Settles draft m → ruling.involvement.Holds (m.involvement .byVariable ruling.name) ∧
        ruling.byParty.Holds (m.involvement .byParty ruling.name)) ∧
      ∀ citations ∈ accepted.struck.lookup ruling.name, ∀ m, a.Settles (draft.strike a.toFacts citations) m →
        ruling.ownAct.Holds (m.grade .byVariable (a.breaches (draft.slice a.toFacts) ruling.name)) := by
  obtain ⟨draft, built, only⟩ := (accepted.isHeard complete).unsplit unsplit
  obtain ⟨causes, graded, certain⟩ := accepted.causes_eq complete unsplit
  obtain ⟨one, two, three⟩ := accepted.within complete ruled (only ▸ List.mem_singleton_self _)
  rw [graded] at one two three
  refine ⟨draft, built, fun m settles => ?_, fun citations struck m settles =>
    three _ (Analysis.unsplit_ownAct only certain struck settles)⟩
  have holds := Analysis.unsplit_involvement (name := ruling.name) (problem := a.problem (draft.slice a.toFacts)) only certain settles
  exact ⟨one _ (holds _), two _ (holds _)⟩

/-- Unless a replay refuted the model, a culprit's breaches are part of a cause in every completion: as they stand, or
with the citations of its own struck out that the certificate names. -/
theorem accepted_culprit_was_a_cause (split : a.split) (unrefuted : ¬a.modelIsRefuted) (culpable : ruling.finding = .culpable) :
    ∀ completion ∈ a.completions, ∃ slice, (slice = completion.slice ∨ slice ∈ a.struckFor accepted.struck completion ruling.name) ∧
      0 < slice.model.grade .byVariable (a.breaches slice ruling.name) := by
  intro completion mem
  obtain ⟨-, found | ⟨graded, plain, bounds⟩⟩ := Analysis.of_finding ((accepted.finding_eq complete ruled).trans culpable) nofun
  · exact absurd found.2.1 unrefuted
  obtain ⟨grades, _, ownActs, is⟩ := accepted.grading_eq complete split
  have positive := (Incident.positive_of_culpable plain).2 _ (List.mem_map_of_mem (List.mem_map_of_mem mem))
  rw [(bounds _).1, (bounds _).2, is] at positive
  obtain positive | positive := positive
  · exact ⟨_, .inl rfl, Std.lt_of_lt_of_le positive (Problem.bounds_hold (a.problem completion.slice) grades _).1⟩
  cases struck : a.struckFor accepted.struck completion ruling.name <;> simp only [Analysis.shares, struck] at positive
  · exact absurd positive Rat.lt_irrefl
  next slice =>
    exact ⟨slice, .inr rfl, Std.lt_of_lt_of_le positive (Problem.bounds_hold (a.ownActProblem slice ruling.name) ownActs _).1⟩

/-- The same of an unsplit verdict, in every model that settles it. -/
theorem accepted_unsplit_culprit_was_a_cause (unsplit : a.split = false) (unrefuted : ¬a.modelIsRefuted)
    (culpable : ruling.finding = .culpable) : ∃ draft, a.unsplit (a.depended a.trials) = some draft ∧
      ∃ read ∈ draft :: (accepted.struck.lookup ruling.name).toList.map (draft.strike a.toFacts), ∀ m, a.Settles read m →
        0 < m.grade .byVariable (a.breaches (draft.slice a.toFacts) ruling.name) := by
  obtain ⟨draft, built, only⟩ := (accepted.isHeard complete).unsplit unsplit
  obtain ⟨causes, graded, certain⟩ := accepted.causes_eq complete unsplit
  obtain ⟨-, found | ⟨shown, plain, bounds⟩⟩ := Analysis.of_finding ((accepted.finding_eq complete ruled).trans culpable) nofun
  · exact absurd found.2.1 unrefuted
  have positive := (Incident.positive_of_culpable plain).2 _ (List.mem_map_of_mem (List.mem_map_of_mem (only ▸ List.mem_singleton_self _)))
  rw [(bounds _).1, (bounds _).2, graded] at positive
  refine ⟨draft, built, ?_⟩
  obtain positive | positive := positive
  · exact ⟨draft, .head _, fun m settles =>
      Std.lt_of_lt_of_le positive (Analysis.least_le only certain (whose := none) rfl settles fun _ mem _ => mem)⟩
  cases struck : accepted.struck.lookup ruling.name with
  | none => exact absurd positive (Analysis.unsplit_unstruck only certain struck ▸ Rat.lt_irrefl)
  | some citations =>
    exact ⟨_, .tail _ (.head _), fun m settles => Std.lt_of_lt_of_le positive (Analysis.unsplit_ownAct only certain struck settles).1⟩

omit ruled complete in
/-- Every unsplit model can be settled, so those two are never empty claims. -/
theorem unsplit_model_can_be_settled (f : Facts) (draft : Draft) : f.Settles draft draft.model :=
  ⟨rfl, fun _ => .refl _, fun _ _ _ => id, fun _ _ => .inl⟩

end Audita
