import Audita.Accepted
import Audita.Checker.Proof.Findings
import Audita.Lemmas.Hearing

/-! Taking the checker's answer apart. -/
namespace Audita
variable {α β : Type}

@[simp] theorem bind_eq_ok {first : Parse α} {next : α → Parse β} {b : β} :
    first >>= next = .ok b ↔ ∃ a, first = .ok a ∧ next a = .ok b := by
  cases first <;> simp [bind, Except.bind]

@[simp] theorem pure_eq_ok {a b : α} : (pure a : Parse α) = .ok b ↔ a = b := by simp [pure, Except.pure]

@[simp] theorem map_eq_ok {first : Parse α} {f : α → β} {b : β} : f <$> first = .ok b ↔ ∃ a, first = .ok a ∧ f a = b := by
  cases first <;> simp [Functor.map, Except.map]

@[simp] theorem under_eq_ok {rule : String} {reading : Parse α} {a : α} : under rule reading = .ok a ↔ reading = .ok a := by
  cases reading <;> simp [under, Except.mapError]

theorem require_eq_ok {condition : Bool} {fault : String} {done : Unit} : require condition fault = .ok done ↔ condition := by
  cases condition <;> simp [require, throw, throwThe, MonadExceptOf.throw]

theorem Answer.of_eq_valid {kind other : String} {result : Parse Json} {claim : Json} (h : Answer.of other result = .valid kind claim) :
    other = kind ∧ result = .ok claim := by
  cases result <;> cases h
  exact ⟨rfl, rfl⟩

theorem checkFile_incident {bytes : ByteArray} {trust : Trust} {kind : String} {claim : Json}
    (h : checkFile bytes (some trust) = .valid kind claim) (notModel : kind ≠ "model") (notExport : kind ≠ "grades") :
    ∃ json, Json.parse bytes = .ok json ∧ checkIncident trust kind json = .ok claim := by
  unfold checkFile at h
  dsimp only at h
  split at h
  · cases h
  split at h
  next json parsed =>
    split at h
    · exact absurd (Answer.of_eq_valid h).1.symm notExport
    generalize json.textOf "kind" = stated, json.version = version at h
    unfold checkJson at h
    (repeat' split at h) <;> try cases h
    next model => exact absurd ((Answer.of_eq_valid h).1.symm.trans model) notModel
    next =>
      obtain ⟨rfl, checked⟩ := Answer.of_eq_valid h
      exact ⟨json, parsed, checked⟩
  next =>
    generalize Option.filter _ _ = deep at h
    cases deep
    · cases h
    · exact absurd (Answer.of_eq_valid h).1.symm notExport

/-- A problem's bounds hold the grade, whichever proofs were given. -/
theorem Problem.bounds_hold {counting : Counting} (problem : Problem) (proofs : List (Checked counting)) (group : List Nat) :
    (problem.bounds proofs group).low ≤ problem.model.grade counting group ∧
      problem.model.grade counting group ≤ (problem.bounds proofs group).high := by
  unfold Problem.bounds
  split
  next nothing =>
    have zero : problem.model.grade counting group = 0 :=
      nothing.elim (fun empty => Model.grade_eq_zero_iff.2 (by simp [empty])) Model.grade_eq_zero_of_no_harm
    rw [zero]
    exact ⟨Rat.le_refl, Rat.le_refl⟩
  cases found : proofs.find? (·.problem = problem) with
  | none => exact ⟨Model.grade_nonneg, Model.grade_le_one⟩
  | some proof =>
    obtain rfl : proof.problem = problem := by simpa using List.find?_some found
    exact Checker.bounds_sound proof.accepted group

theorem Interval.hull_holds {intervals : List Interval} {one : Interval} {grade : Rat} (mem : one ∈ intervals)
    (holds : one.low ≤ grade ∧ grade ≤ one.high) : (hull intervals).low ≤ grade ∧ grade ≤ (hull intervals).high :=
  ⟨Rat.le_trans (foldr_min_le (.tail _ (List.mem_map_of_mem mem))) holds.1,
    Rat.le_trans holds.2 (le_foldr_max (.tail _ (List.mem_map_of_mem mem)))⟩

namespace Accepted
variable {bytes : ByteArray} {trust : Trust} (accepted : Accepted bytes trust) {a : Analysis} {ruling : Ruling}
  (complete : accepted.heard = .complete a)
include complete

theorem isHeard : a.IsHeard := Record.isHeard (complete ▸ accepted.hears)

theorem ruling_eq (mem : ruling ∈ accepted.rulings) :
    ruling = a.ruling accepted.struck accepted.grading a.asIncident a.posed ruling.name := by
  rw [rulings, complete] at mem
  obtain ⟨_, -, rfl⟩ := List.mem_map.1 mem
  rfl

theorem finding_eq (mem : ruling ∈ accepted.rulings) :
    (a.ruling accepted.struck accepted.grading a.asIncident a.posed ruling.name).finding = ruling.finding :=
  congrArg (·.finding) (accepted.ruling_eq complete mem).symm

theorem grading_eq (split : a.split) : ∃ grades byParty ownActs, accepted.grading = .split grades byParty ownActs := by
  have graded := accepted.graded
  simp only [complete, Heard.readGrading, Analysis.readGrading, split, if_true, bind_eq_ok, pure_eq_ok] at graded
  obtain ⟨_, -, _, -, is⟩ := graded
  exact ⟨_, _, _, is.symm⟩

end Accepted
end Audita
