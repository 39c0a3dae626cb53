import Audita.Lemmas.Accepted
import Audita.Lemmas.Counting
import Audita.Lemmas.Settled

/-! What the proofs show of a principal in one completion holds its grades there. -/
namespace Audita

theorem cheapest_mem {causes : List Cause} {group : List Nat} {cause : Cause} (h : cheapest causes group = some cause) :
    cause ∈ causes ∧ ∃ i ∈ cause.1, i ∈ group := by
  simpa using List.mem_of_head? h

namespace Analysis
variable {a : Analysis} {struck : Struck} {name : String} {problem : Problem}

theorem byParty_holds {completion : Completion} {grades byParty ownActs} :
    (a.shares struck completion (a.problem completion.slice) name (.split grades byParty ownActs)).byParty.Holds
      (completion.slice.model.involvement .byParty name) := by
  have each := Problem.bounds_hold (a.problem completion.slice) grades (completion.slice.model.owned name)
  have together := Problem.bounds_hold (a.problem completion.slice) byParty (completion.slice.model.owned name)
  have low := Rat.le_trans each.1 Model.grade_le_byParty
  simp only [shares]
  split
  next => exact ⟨by simp only [Rat.max_def]; split; exact together.1; exact low, together.2⟩
  next idle => exact ⟨low, Rat.le_trans (Model.byParty_le_grade (Bool.eq_false_iff.2 idle)) each.2⟩

variable {draft : Draft} {causes : List CertainCause} {m : Model}
  (only : a.completions = [a.completion a.trials false draft]) (certain : a.hasCertainCauses struck causes)
include only certain

/-- The draft in which the causes that name a principal, or nobody, are read. -/
abbrev draftFor (a : Analysis) (struck : Struck) (draft : Draft) (whose : Option String) : Option Draft :=
  whose.elim draft fun name => (struck.lookup name).map (draft.strike a.toFacts)

theorem cheapest_certain {whose : Option String} {group : List Nat} {cause : Cause}
    (best : cheapest ((causes.filter (·.struck = whose)).map fun cause => (cause.flip, cause.hold)) group = some cause) :
    ∃ read, a.draftFor struck draft whose = some read ∧ (read.slice a.toFacts).hasCertainCause ⟨cause.1, cause.2, whose⟩ := by
  obtain ⟨listed, mem, rfl⟩ := List.mem_map.1 (cheapest_mem best).1
  obtain rfl := of_decide_eq_true (List.mem_filter.1 mem).2
  simp only [hasCertainCauses, only, List.all_cons, List.all_nil, Bool.and_true, List.all_eq_true, Option.any_eq_true] at certain
  obtain ⟨slice, is, holds⟩ := certain listed (List.mem_filter.1 mem).1
  cases whose : listed.struck <;> rw [whose] at is
  · cases is
    exact ⟨draft, rfl, holds⟩
  · obtain ⟨citations, named, rfl⟩ := Option.map_eq_some_iff.1 is
    exact ⟨_, by simp [draftFor, named]; rfl, holds⟩

/-- The cheapest certain cause with a variable of `group` bounds the grade of any group that then has that variable. -/
theorem least_le {whose : Option String} {read : Draft} {counting : Counting} {group larger : List Nat}
    (is : a.draftFor struck draft whose = some read) (settles : a.Settles read m)
    (kept : ∀ i ∈ group, m.owner i = read.model.owner i → i ∈ larger) :
    ((cheapest ((causes.filter (·.struck = whose)).map fun cause => (cause.flip, cause.hold)) group).elim 0
      fun cause => 1 / (cause.cost : Rat)) ≤ m.grade counting larger := by
  cases best : cheapest _ group with
  | none => exact Model.grade_nonneg
  | some cause =>
    obtain ⟨_, same, holds⟩ := cheapest_certain only certain best
    cases is.symm.trans same
    obtain ⟨-, i, flipped, among⟩ := cheapest_mem best
    obtain ⟨real, owners⟩ := settles.cause holds
    have low := real.le_grade (counting := .byVariable) flipped (kept i among (owners i flipped))
    cases counting
    · exact low
    · exact Rat.le_trans low Model.grade_le_byParty

theorem unsplit_involvement (settles : a.Settles draft m) (counting : Counting) :
    (a.shares struck (a.completion a.trials false draft) problem name (.unsplit causes)).involvement.Holds
      (m.involvement counting name) := by
  refine ⟨least_le only certain (whose := none) rfl settles fun i mem same =>
    Model.mem_owned.2 (same.trans (Model.mem_owned.1 mem)), ?_⟩
  simp only [shares]
  split
  case isFalse => exact Model.grade_le_one
  next nothing =>
    refine Std.le_of_eq ?_
    obtain gone | ⟨none, unowed, -⟩ := nothing
    · exact Model.grade_eq_zero_of_no_harm (settles.harm _ gone)
    refine Model.grade_eq_zero_iff.2 fun _ _ _ i _ mem => ?_
    obtain owned | ⟨number, node, holder⟩ := settles.gains i name (Model.mem_owned.1 mem)
    · exact List.eq_nil_iff_forall_not_mem.1 none i (Model.mem_owned.2 owned)
    · exact absurd ((Array.any_eq_true' (as := draft.nodes)).2 ⟨_, node, holder⟩) (Bool.not_eq_true _ ▸ (Bool.not_eq_true' _).mp unowed)

theorem unsplit_ownAct {citations} (named : struck.lookup name = some citations)
    (settles : a.Settles (draft.strike a.toFacts citations) m) :
    (a.shares struck (a.completion a.trials false draft) problem name (.unsplit causes)).ownAct.Holds
      (m.grade .byVariable (a.breaches (draft.slice a.toFacts) name)) := by
  refine ⟨least_le only certain (whose := name) (by simp [draftFor, named]) settles fun _ mem _ => mem, ?_⟩
  simp only [shares]
  split
  case isFalse => exact Model.grade_le_one
  next nothing =>
    have none : a.breaches (draft.slice a.toFacts) name = [] := nothing.resolve_right (by simp [named])
    exact Std.le_of_eq (Model.grade_eq_zero_iff.2 (by simp [none]))

theorem unsplit_unstruck (unnamed : struck.lookup name = none) :
    (a.shares struck (a.completion a.trials false draft) problem name (.unsplit causes)).ownAct.low = 0 := by
  simp only [shares]
  cases best : cheapest _ _ with
  | none => rfl
  | some cause => simpa [draftFor, unnamed] using cheapest_certain only certain best

end Analysis

namespace Accepted
variable {bytes : ByteArray} {trust : Trust} (accepted : Accepted bytes trust) {a : Analysis} {ruling : Ruling}
  (complete : accepted.heard = .complete a)
include complete

theorem causes_eq (unsplit : a.split = false) :
    ∃ causes, accepted.grading = .unsplit causes ∧ a.hasCertainCauses accepted.struck causes := by
  have graded := accepted.graded
  simp only [complete, Heard.readGrading, Analysis.readGrading, unsplit, Bool.false_eq_true, if_false, bind_eq_ok, pure_eq_ok,
    require_eq_ok] at graded
  obtain ⟨causes, -, _, certain, is⟩ := graded
  exact ⟨causes, is.symm, certain⟩

/-- A ruling's intervals hold whatever those of any one completion do. -/
theorem within (ruled : ruling ∈ accepted.rulings) {completion : Completion} (mem : completion ∈ a.completions) :
    let shares := a.shares accepted.struck completion (a.problem completion.slice) ruling.name accepted.grading
    (∀ grade, shares.involvement.Holds grade → ruling.involvement.Holds grade) ∧
      (∀ grade, shares.byParty.Holds grade → ruling.byParty.Holds grade) ∧
      ∀ grade, shares.ownAct.Holds grade → ruling.ownAct.Holds grade := by
  have is := accepted.ruling_eq complete ruled
  rw [congrArg (·.involvement) is, congrArg (·.byParty) is, congrArg (·.ownAct) is]
  refine ⟨fun _ => ?_, fun _ => ?_, fun _ => ?_⟩ <;>
    exact Interval.hull_holds (List.mem_map_of_mem (List.mem_map_of_mem (List.mem_map_of_mem mem)))

end Accepted
end Audita
