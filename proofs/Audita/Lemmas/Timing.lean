import Audita.Clearing
import Audita.Lemmas.Reader

/-! B3. The wider interval of a statement holds the time at which it was really made. -/
namespace Audita
variable {evidence : Evidence}

/-- `time` is when each statement was made. -/
structure Evidence.Times (evidence : Evidence) (time : Said → Int) (statements : List Said) : Prop where
  ordered : statements.Pairwise (time · ≤ time ·)
  stamped : ∀ said ∈ statements, time said ≤ said.stamp.time ∧ time said ≤ evidence.mentioned said.id

theorem soonest_le_never (times : List Int) : soonest times ≤ never := by
  induction times with
  | nil => exact Int.le_refl _
  | cons _ _ ih => exact Int.le_trans (Int.min_le_right ..) ih

theorem Evidence.mem_outerBounds {statements : List Said} (time : Said → Int) :
    ∀ each ∈ evidence.outerBounds statements, each.1 ∈ statements ∧ each.2.earliest ≤ each.1.clock ∧
      (evidence.Times time statements → time each.1 ≤ each.2.latest) := by
  induction statements with
  | nil => simp [outerBounds]
  | cons said rest ih =>
    have tail (h : evidence.Times time (said :: rest)) : evidence.Times time rest :=
      ⟨h.ordered.of_cons, fun each mem => h.stamped each (.tail _ mem)⟩
    rw [outerBounds, List.foldr_cons, ← outerBounds]
    refine List.forall_mem_cons.2 ⟨⟨.head _, Int.min_le_left .., fun h => ?_⟩,
      fun each mem => ⟨.tail _ (ih each mem).1, (ih each mem).2.1, fun h => (ih each mem).2.2 (tail h)⟩⟩
    have stamped := h.stamped said (.head _)
    have soon : time said ≤ never := Int.le_trans stamped.2 (soonest_le_never _)
    refine Int.le_min.2 ⟨stamped.1, Int.le_min.2 ⟨stamped.2, Int.le_min.2 ⟨?_, soon⟩⟩⟩
    cases is : (evidence.outerBounds rest).head?.filter (·.1.follows said) with
    | none => exact soon
    | some next =>
      have later := ih next (List.mem_of_head? (Option.filter_eq_some_iff.1 is).1)
      exact Int.le_trans (List.rel_of_pairwise_cons h.ordered later.1) (later.2.2 (tail h))

theorem Evidence.mem_widen {word : Word} {each : Said × Bounds} (mem : each ∈ evidence.widen word) (time : Said → Int) :
    each.1 ∈ word.statements.map (·.toSaid) ∧
    ((∀ earliest ∈ each.1.earliest, earliest ≤ each.1.clock) → each.2.earliest ≤ each.1.clock) ∧
    (word.custodial = false → evidence.Times time (word.statements.map (·.toSaid)) →
      (time each.1 ≤ each.1.clock + word.governance.latency → time each.1 ≤ each.1.clock) →
          time each.1 ≤ each.2.latest) := by
  have signed (said : Said) (h : ∀ earliest ∈ said.earliest, earliest ≤ said.clock) :
      said.asSigned.earliest ≤ said.clock := by
    cases is : said.earliest <;> simp_all [Said.asSigned]
  have lower (times : List Int) (time : Int) : times.foldr min time ≤ time := by induction times <;> grind
  have upper (times : List Int) (time : Int) : time ≤ times.foldr max time := by induction times <;> grind
  unfold widen at mem
  split at mem
  next custodial =>
    obtain ⟨s, said, rfl⟩ := List.mem_map.1 mem
    exact ⟨List.mem_map_of_mem said, signed _, by simp [custodial]⟩
  obtain ⟨index, within, is⟩ := List.mem_mapIdx.1 mem
  obtain ⟨⟨said, outer⟩, listed, alone⟩ := List.mem_map.1 (List.getElem_mem within)
  obtain ⟨among, early, late⟩ := mem_outerBounds time _ listed
  rw [← alone] at is
  dsimp only at is among early late
  generalize prompt : (if max said.clock outer.latest - outer.earliest ≤
    word.governance.latency then said.asSigned else outer) = bounds at is
  have wider : each.1 = said ∧ each.2.earliest ≤ bounds.earliest ∧ bounds.latest ≤ each.2.latest := by
    rw [← is]
    split
    · exact ⟨rfl, Int.le_refl _, Int.le_refl _⟩
    · exact ⟨rfl, lower .., upper ..⟩
  rw [wider.1]
  refine ⟨among, fun h => Int.le_trans wider.2.1 ?_, fun _ times slack => Int.le_trans ?_ wider.2.2⟩ <;>
    rw [← prompt] <;> split
  · exact signed _ h
  · exact early
  · exact slack (by have := late times; omega)
  · exact late times

/-- Either no statement passes the test, or these are the bounds of one that does. -/
theorem Evidence.timing_find (holder : String) (upTo : Int) (test : Said → Bool) :
    (evidence.timing holder upTo).find test = ⟨longAgo, never⟩ ∨ ∃ principal ∈ evidence.governance.principals, ∃ said,
      test said ∧ said ∈ evidence.said ∧ said.author = principal.name ∧
        (said, (evidence.timing holder upTo).find test) ∈ evidence.widen (evidence.word principal) := by
  unfold Timing.find
  cases is : (evidence.timing holder upTo).widened.find? (test ·.1) with
  | none => exact .inl rfl
  | some each =>
    obtain ⟨principal, enrolled, mem⟩ := List.mem_flatMap.1 (List.mem_of_find?_eq_some is)
    obtain ⟨s, said, same⟩ := List.mem_map.1 (mem_widen mem fun _ => 0).1
    exact .inr ⟨principal, enrolled, each.1, (List.find?_some is :), same ▸ (statement said).1,
      same ▸ (statement said).2.1, mem⟩

end Audita
