import Audita.Examples
import Audita.Lemmas.Filling
import Audita.Lemmas.Verdict
import Audita.Questions

/-! # Deleting evidence only widens the interval, which keeps the true grade

`log` is the record as it is shown, and `whole` is any way to fill in its unknown fields, the true one among them.
A whole entry that is lost makes the verdict incomplete (R11), and so gives [0, 1] and `undetermined` by definition.
-/
namespace Audita

/-- What is left after deleting any fields is filled by the original. -/
theorem withheld_is_filled_by_original (fields : Fields) (keep : String × Field → Bool) :
    (fields.withhold keep).FilledBy fields := fun key value => by
  simp +contextual [Fields.withhold, lookup_filter]

section
variable {log : Log} {whole : Fields} (fills : log.fields.FilledBy whole)
include fills

/-- D8. A known value of an expression is its value under every filling of the unknown fields. -/
theorem known_value_holds_under_every_filling (holder : String) (clock : Clock) (wary : Bool) (place : Place)
    (term : Term) :
    Reader.eval ⟨log, holder, clock, wary⟩ place term ⊑
      Reader.eval ⟨log.withFields whole, holder, clock, wary⟩ place term :=
  Reader.eval_refines (r := ⟨log, holder, clock, wary⟩) fills term (.refl place)

/-- A duty that was certainly breached, or certainly kept, on what is shown is so under every filling. -/
theorem known_breach_holds_under_every_filling (timed : log.governance.Timed) {holder : Principal} {span : Span}
    {name : CaseName} {known : Bool} (h : ⟨name, some known⟩ ∈ log.cases holder span) :
    ⟨name, some known⟩ ∈ (log.withFields whole).cases holder span := by
  obtain ⟨⟨_, _⟩, mem, rfl, refines⟩ := (Log.cases_refine fills timed holder span).left _ h
  exact refines _ rfl ▸ mem

/-- Deleting fields hides no breach: a true breach stays true, or becomes an open question. -/
theorem deletion_hides_no_breach (timed : log.governance.Timed) {holder : Principal} {span : Span} {name : CaseName}
    (h : ⟨name, some true⟩ ∈ (log.withFields whole).cases holder span) :
    ∃ case ∈ log.cases holder span, case.name = name ∧ case.breached ≠ some false := by
  obtain ⟨case, mem, same, refines⟩ := (Log.cases_refine fills timed holder span).right _ h
  exact ⟨case, mem, same, fun kept => nomatch refines _ kept⟩

theorem Query.value_refines (query : Query) : query.value log ⊑ query.value (log.withFields whole) := by
  have on (clock : Clock) :
      query.on ⟨log, "", clock, false⟩ ⊑ query.on ⟨log.withFields whole, "", clock, false⟩ := by
    refine Reader.eval_refines (r := ⟨log, "", clock, false⟩) fills _ ?_
    induction query.bindings with
    | nil => exact .refl _
    | cons _ _ ih => exact ih.bind _ (Reader.item_refines (r := ⟨log, "", clock, false⟩) fills _)
  exact (on _).bind fun _ => by simpa only [← Option.bind_guard] using (on _).bind_left

theorem Question.truth_refines (question : Question) : question.truth log ⊑ question.truth (log.withFields whole) := by
  induction question with
  | holds query => exact (query.value_refines fills).bind_left
  | inTime => exact .refl _
  | owed o period holder superseded span to => exact o.owed_refines period holder superseded span fills to
  | or _ _ a b => exact a.or b

variable (builder : Builder Nat Value) (questions : Nat → Question) (needs : Nat → Query)

/-- Unless the verdict is incomplete, its completions include all those of the whole record. -/
theorem deletion_keeps_completions {slices : List Slice} (h : log.completions builder questions needs = some slices) :
    ∃ fewer, (log.withFields whole).completions builder questions needs = some fewer ∧ fewer ⊆ slices :=
  Builder.completions_subset (fun _ => Question.truth_refines fills _) (fun _ => Query.value_refines fills _) h

/-- Deleting fields can only widen a principal's interval. -/
theorem deletion_only_widens (counting : Counting) (principal : String) :
    let shown := interval (log.completions builder questions needs) counting principal
    let original := interval ((log.withFields whole).completions builder questions needs) counting principal
    shown.low ≤ original.low ∧ original.high ≤ shown.high := by
  cases h : log.completions builder questions needs with
  | none => exact interval_within_unit _
  | some slices =>
    obtain ⟨fewer, eq, sub⟩ := deletion_keeps_completions fills builder questions needs h
    exact eq ▸ interval_mono sub

/-- The interval holds the true grade: that in the slice built with the true answers, which agree with the whole record
wherever it settles a question. -/
theorem interval_keeps_true_grade (answer : Nat → Bool) (value : Nat → Value)
    (answers : ∀ n, (questions n).truth (log.withFields whole) ⊑ some (answer n))
    (values : ∀ n, (needs n).value (log.withFields whole) ⊑ some (value n)) (counting : Counting) (principal : String) :
    let shown := interval (log.completions builder questions needs) counting principal
    let grade := (builder.run answer value).model.involvement counting principal
    shown.low ≤ grade ∧ grade ≤ shown.high := by
  cases h : log.completions builder questions needs with
  | none => exact ⟨Model.grade_nonneg, Model.grade_le_one⟩
  | some slices =>
    obtain ⟨fewer, found, sub⟩ := deletion_keeps_completions fills builder questions needs h
    obtain ⟨_, eq, one⟩ := Builder.completions_subset answers values found
    cases (Builder.completions_known answer value).symm.trans eq
    have mem := List.mem_map_of_mem (f := (·.model.involvement counting principal)) (sub (one (.head _)))
    exact ⟨foldr_min_le (.tail _ mem), le_foldr_max (.tail _ mem)⟩

/-- No deletion silently exonerates. If on the whole record a true breach is part of a cause, in even one completion,
then after any deletion its holder is `culpable` or `undetermined`. -/
theorem deletion_never_exonerates (timed : log.governance.Timed) {holder : Principal} {span : Span} {harm : String}
    {slices : List Slice} {slice : Slice}
    (found : (log.withFields whole).completions builder questions needs = some slices)
    (mem : slice ∈ slices)
    (guilty : 0 < slice.model.grade .byVariable
      (slice.stake harm holder.name (((log.withFields whole).cases holder span).filter (·.breached = some true))))
    (further : Bool) :
    finding (log.completions builder questions needs) harm holder.name (log.cases holder span) further ∈
      [.culpable, .undetermined] := by
  obtain ⟨X, W, cause, x, hx, breach⟩ := Model.grade_pos_iff.1 guilty
  obtain ⟨owner, ⟨name, _⟩, listed, judged⟩ := Slice.mem_stake.1 breach
  obtain ⟨listed, certain⟩ := List.mem_filter.1 listed
  cases of_decide_eq_true certain
  obtain ⟨case, own, rfl, open_⟩ := deletion_hides_no_breach fills timed listed
  have suspected : 0 < slice.model.grade .byVariable (slice.suspected harm holder.name (log.cases holder span)) :=
    Model.grade_pos_iff.2 ⟨X, W, cause, x, hx,
      Slice.mem_stake.2 ⟨owner, case, List.mem_filter.2 ⟨own, decide_eq_true open_⟩, judged⟩⟩
  cases h : log.completions builder questions needs with
  | none => simp [finding]
  | some shown =>
    obtain ⟨_, eq, sub⟩ := deletion_keeps_completions fills builder questions needs h
    cases found.symm.trans eq
    rw [finding, if_neg (c := log.Kept holder span) fun kept => open_ (kept case own),
      if_neg (c := _ ∧ _) fun harmless => Rat.ne_of_gt suspected (harmless.2 slice (sub mem)).2]
    split
    · simp
    · simp

/-- No deletion convicts: one who is culpable on what is shown is culpable on the whole record. The builder must make no
variable of an omission that the whole record rules out (S6). -/
theorem deletion_never_convicts (timed : log.governance.Timed) {holder : Principal} {span : Span} {harm : String}
    (omitted : ∀ slices ∈ (log.withFields whole).completions builder questions needs, ∀ slice ∈ slices,
      ∀ case ∈ (log.withFields whole).cases holder span, case.name.period.isSome →
        case.name ∈ slice.judged.map (·.2) → case.breached ≠ some false)
    {further : Bool} (further' : Bool)
    (h : finding (log.completions builder questions needs) harm holder.name (log.cases holder span) further =
      .culpable) :
    finding ((log.withFields whole).completions builder questions needs) harm holder.name
      ((log.withFields whole).cases holder span) further' = .culpable := by
  obtain ⟨slices, found, all⟩ := finding_eq_culpable.1 h
  obtain ⟨fewer, eq, sub⟩ := deletion_keeps_completions fills builder questions needs found
  refine finding_eq_culpable.2 ⟨fewer, eq, fun slice mem =>
    Std.lt_of_lt_of_le (all slice (sub mem)) (Model.grade_mono fun i breach => ?_)⟩
  obtain ⟨owner, case, listed, judged⟩ := Slice.mem_stake.1 breach
  obtain ⟨own, breached⟩ := List.mem_filter.1 listed
  obtain ⟨filled, listed, same, refines⟩ := (Log.cases_refine fills timed holder span).left case own
  refine Slice.mem_stake.2 ⟨owner, filled, List.mem_filter.2 ⟨listed, decide_eq_true ?_⟩, same ▸ judged⟩
  obtain certain | ⟨_, omission⟩ := of_decide_eq_true breached
  · exact .inl (refines _ certain)
  · have := omitted fewer eq slice mem filled listed (same ▸ omission) (List.mem_map.2 ⟨_, judged.1, same⟩)
    rcases _ : filled.breached with _ | _ | _ <;> simp_all

end

namespace Examples

/-- Sam shreds the entry that he failed to act on. -/
def shredded : Log := { startup with fields := startup.fields.withhold fun _ => false }

theorem shredded_is_filled : shredded.fields.FilledBy startup.fields :=
  withheld_is_filled_by_original startup.fields fun _ => false

theorem the_arm_kept_its_duty_whatever_was_shredded :
    ⟨⟨0, "stay_halted", "motion", none, none⟩, some false⟩ ∈ (shredded.withFields startup.fields).cases robot span :=
  known_breach_holds_under_every_filling shredded_is_filled (by decide +kernel) (by decide +kernel)

def wasOccupied : Query := ⟨[("e", .message entry.asSent)], .read "e" (.field occupied)⟩
def build : Builder Nat Value := .ask 0 fun owed => .done (struck owed)
def completionsOf (log : Log) : Option (List Slice) :=
  log.completions build (fun _ => .holds wasOccupied) fun _ => wasOccupied

theorem shredding_widens : interval (completionsOf startup) .byVariable "sam" = ⟨1, 1⟩ ∧
    interval (completionsOf shredded) .byVariable "sam" = ⟨0, 1⟩ := by decide +kernel

theorem shredding_keeps_the_grade : 1 ≤ (interval (completionsOf shredded) .byVariable "sam").high :=
  Rat.le_trans (by decide +kernel) (interval_keeps_true_grade (log := shredded) shredded_is_filled build _ _
    (fun _ => true) (fun _ => .bool true) (fun _ => Refines.iff.2 (.inr (by decide +kernel)))
    (fun _ => Refines.iff.2 (.inr (by decide +kernel))) .byVariable "sam").2

theorem shredding_does_not_clear_sam :
    finding (completionsOf shredded) "struck" "sam" (shredded.cases supervisor span) false ∈
      [.culpable, .undetermined] :=
  deletion_never_exonerates (log := shredded) (holder := supervisor) (slices := [struck true])
    shredded_is_filled _ _ _ (by decide +kernel) rfl (.head _) (by decide +kernel) _

/-- Sam is culpable, so he stays so whatever a field that was not shown turns out to hold. -/
theorem sam_stays_culpable : let whole := startup.fields ++ [(("motion", occupied), .bool false)]
    finding (completionsOf (startup.withFields whole)) "struck" "sam" ((startup.withFields whole).cases supervisor span)
      false = .culpable :=
  deletion_never_convicts (log := startup) (holder := supervisor) (further := false)
    (fun _ _ h => by rw [List.lookup_append, h, Option.some_or]) _ _ _ (by decide +kernel) (by decide +kernel) _
    (by decide +kernel)

end Examples
end Audita
