import Audita.Barrier
import Audita.Examples

/-! # The completeness barrier -/
namespace Audita

section
variable {Input Output Seed Record : Type} {work : Work Input Output Seed Record}

/-- Where honest errors exist, no standard that reads only the record is both sound and complete. -/
theorem completeness_barrier (fallible : work.HasHonestErrors) {standard : work.Standard}
    (blind : work.ReadsOnlyRecord standard) : ¬(work.Sound standard ∧ work.Complete standard) := by
  obtain ⟨input, seed, wrong⟩ := fallible
  exact fun ⟨sound, complete⟩ =>
    sound input seed ((blind (.sabotage input _ wrong) (.honest input seed) rfl).1 (complete ..))

/-- Honest errors are the only obstacle, provided that the record keeps right answers apart from wrong ones. -/
theorem barrier_is_tight
    (faithful : ∀ i o i' o', work.record i o = work.record i' o' → work.correct i o → work.correct i' o') :
    (∃ standard, work.ReadsOnlyRecord standard ∧ work.Sound standard ∧ work.Complete standard) ↔
      ¬work.HasHonestErrors := by
  refine ⟨fun ⟨_, blind, both⟩ fallible => completeness_barrier fallible blind both, fun infallible => ?_⟩
  refine ⟨fun run => ∃ i o, work.recordOf run = work.record i o ∧ ¬work.correct i o, ?_, ?_, ?_⟩
  · intro a b same
    simp only [same]
  · exact fun input seed ⟨i, o, same, wrong⟩ =>
      infallible ⟨input, seed, fun right => wrong (faithful _ _ i o same right)⟩
  · exact fun input output wrong => ⟨input, output, rfl, wrong⟩

/-- If an honest agent could give any right answer, a sound and complete test of the record marks the work itself. -/
theorem complete_standard_marks_answers (test : Record → Prop)
    (realizable : ∀ input output, work.correct input output → ∃ seed, work.honest input seed = output)
    (sound : work.Sound (test ∘ work.recordOf)) (complete : work.Complete (test ∘ work.recordOf))
    (input : Input) (output : Output) : test (work.record input output) ↔ ¬work.correct input output := by
  refine ⟨fun flagged right => ?_, complete input output⟩
  obtain ⟨seed, rfl⟩ := realizable input output right
  exact sound input seed flagged

end

/-- So under any registry that always clears an honest but fallible agent, some saboteur is cleared too. -/
theorem some_saboteur_is_compliant {Input Output Seed : Type} {work : Work Input Output Seed Evidence}
    {holder : Principal} {span : Span} (fallible : work.HasHonestErrors)
    (fair : ∀ input seed, (work.record input (work.honest input seed)).Clears holder span) :
    ∃ input output, ¬work.correct input output ∧ (work.record input output).Clears holder span := by
  false_or_by_contra
  next none =>
    exact completeness_barrier fallible (standard := fun run => ¬(work.recordOf run).Clears holder span)
      (fun _ _ same => by simp only [same])
      ⟨fun input seed => not_not_intro (fair input seed),
        fun input output wrong kept => none ⟨input, output, wrong, kept⟩⟩

namespace Examples

/-- An agent doubles numbers. It is off by its `slip`. -/
def doubling (slip : Bool → Nat) : Work Nat Nat Bool (Nat × Nat) := ⟨fun n a => a = 2 * n, (2 * · + slip ·), Prod.mk⟩

theorem a_slipping_agent_errs : (doubling Bool.toNat).HasHonestErrors := ⟨0, true, nofun⟩

/-- "Reads only the record" is needed: a standard that could see intent would be sound and complete. -/
theorem seeing_intent_would_do :
    ∃ standard, (doubling Bool.toNat).Sound standard ∧ (doubling Bool.toNat).Complete standard :=
  ⟨fun | .honest .. => False | .sabotage .. => True, fun _ _ => id, fun _ _ _ => trivial⟩

theorem a_perfect_agent_can_be_audited : let work := doubling fun _ => 0
    ∃ standard, work.ReadsOnlyRecord standard ∧ work.Sound standard ∧ work.Complete standard :=
  (barrier_is_tight (by simp +contextual [doubling])).2 (by simp [Work.HasHonestErrors, doubling])

theorem checking_the_sum_marks_answers (n a : Nat) : a ≠ 2 * n ↔ ¬(doubling fun _ => 0).correct n a :=
  complete_standard_marks_answers (work := doubling fun _ => 0) (fun (n, a) => a ≠ 2 * n)
    (fun _ _ right => ⟨true, right.symm⟩)
    (fun _ _ wrong => wrong rfl) (fun _ _ wrong => wrong) n a

/-- The arm says whether its path is occupied. It is, but the arm's sight may fail. -/
def looking : Work Unit Bool Bool Evidence :=
  ⟨fun _ said => said = true, fun _ sees => sees, fun _ said => startup said⟩

theorem a_lying_arm_is_compliant :
    ∃ input output, ¬looking.correct input output ∧ (looking.record input output).Clears robot span :=
  some_saboteur_is_compliant ⟨(), false, nofun⟩ fun ⟨⟩ => by decide +kernel

end Examples
end Audita
