import Audita.Lemmas.Clearing

/-! B10. A recurring obligation that a party really let lapse is a case that is not false in everybody's word. -/
namespace Audita

/-- The periods go on until the one that is not false, or until an open case stands for it. -/
theorem Holder.periods_reach {h : Holder} {message : Option Message} {wide : Occasion} {last remaining : Nat}
    (recurs : wide.terms.trigger = none) (arises : wide.arises ≠ some false) (from_ : wide.period ≤ last)
    (enough : last < wide.period + remaining)
    (goesOn : ∀ period, wide.period ≤ period → period < last → let o := { wide with period }
      o.met = false ∧ o.deadline.earliest < h.span.stop ∧ ∀ ended ∈ wide.tenure.ended, o.deadline.earliest < ended.latest.time)
    (open_ : { wide with period := last }.breached h.span.stop ≠ some false) :
    ∃ case ∈ h.periods message wide remaining, case.everybodysWord ≠ some false := by
  induction remaining generalizing wide with
  | zero => omega
  | succ remaining ih =>
    rw [Holder.periods]
    simp only [arises, false_and, if_false]
    by_cases now : wide.period = last
    · exact ⟨_, .head _, by subst now; exact open_⟩
    split
    next => exact ⟨_, .tail _ (.head _), nofun⟩
    obtain ⟨unmet, due, held⟩ : wide.met = false ∧ wide.deadline.earliest < h.span.stop ∧
      ∀ ended ∈ wide.tenure.ended, wide.deadline.earliest < ended.latest.time := goesOn wide.period (Nat.le_refl _) (by omega)
    rw [if_neg (by simpa [recurs, unmet, due, Option.any_eq_false] using held)]
    exact (ih (wide := { wide with period := wide.period + 1 }) recurs arises (by dsimp only; omega) (by dsimp only; omega)
      (fun period le => goesOn period (Nat.le_of_succ_le le)) open_).imp fun _ => .imp_left (.tail _)

theorem Conduct.Covers.clip {c : Conduct} {place : Act → Int} {e : Event} {a : Act} {start stop : Int} (x : c.Covers place e a)
    (times : start ≤ a.instant.time ∧ a.instant.time ≤ stop) (bounded : firstPlace ≤ place a ∧ place a < lastPlace) :
    c.Covers place (e.clip start stop) a := by
  refine ⟨x.done, x.shows, x.direction, x.named, ?_, ?_, x.places,
    fun sure other done same => (x.alone sure other done same).imp_right (.imp_left fun before => ?_)⟩ <;>
    simp only [Event.clip, Max.max, Min.min] <;> split
  any_goals first | exact x.earliest | exact x.latest | exact before
  all_goals simp only [Moment.lt_def]; omega

theorem exists_before (acts : List Act) (time : Int) : ∃ edge : Instant, edge.time = time ∧ ∀ act ∈ acts, edge.turn < act.instant.turn := by
  induction acts with
  | nil => exact ⟨⟨time, 0⟩, rfl, List.forall_mem_nil _⟩
  | cons act _ ih =>
    obtain ⟨edge, -, all⟩ := ih
    exact ⟨⟨time, min edge.turn (act.instant.turn - 1)⟩, rfl,
      List.forall_mem_cons.2 ⟨by dsimp only; omega, fun other mem => by have := all other mem; dsimp only; omega⟩⟩

namespace Party.Observed
variable {p : Party} {made : Said → Instant} {evidence : Evidence} {settled : Bool} {t : Statement} {span : Span}
  {links : Option Links} (h : p.Observed made evidence)
include h

/-- The event from which a tenure is watched stands for its acceptance, or for the very beginning of `since`. -/
theorem watched (mem : t ∈ p.statements evidence) {tenure : Tenure} {upTo since : Int} {start : Instant}
    (began : tenure.began = (p.wide evidence upTo settled).acceptance t tenure.revision) (recent : since ≤ start.time)
    (is : start = made t.toSaid ∨ ((made t.toSaid).time < since ∧ start.time = since ∧
      ∀ act ∈ p.acts, act.instant.time = since → start < act.instant)) :
    p.conduct.Marks (fun act => p.placeAt made evidence act.instant) (tenure.watchedFrom since) start ∧
      (tenure.watchedFrom since).places.earliest ≤ p.placeAt made evidence start ∧
        (tenure.watchedFrom since).direction = .received ∧
          ((made t.toSaid).time < since → tenure.began.earliest.time < (tenure.watchedFrom since).earliest.time) := by
  have marks := h.marks (settled := settled) mem upTo tenure.revision
  obtain ⟨first, last, place, sure, early, late, wider, event⟩ := h.event (upTo := upTo) (settled := settled) mem
  simp only [Reader.acceptance, wide_word, h.not_custodial, Bool.false_eq_true, if_false, event] at began marks
  have low := (h.verified.place mem).1
  have placed : t.place ≤ p.placeAt made evidence start := by
    have position := h.position mem start
    simp only [Instant.lt_def, Instant.eq_iff] at position is
    omega
  simp only [Tenure.watchedFrom, began]
  split
  next => exact ⟨is.resolve_right (by omega) ▸ marks, placed, rfl, by omega⟩
  refine ⟨h.possible.marks rfl rfl rfl ?_ fun f a x => ?_, placed, rfl, fun _ => by dsimp only; omega⟩
  · simp only [Event.times, Bounds.Holds, Max.max, Instant.eq_iff] at is ⊢
    split <;> simp only [Moment.lt_def, firstPlace] at * <;> omega
  have position := h.position mem a.instant
  have bounded := h.bounded a.instant
  have is := is.imp_right (And.imp_right (And.imp_right fun all => all a x.done))
  have before (h : a.instant.time < since ∨ p.placeAt made evidence a.instant < t.place) : a.instant < start := by
    simp only [Instant.lt_def, Instant.eq_iff] at position is ⊢
    omega
  have upTo (h : p.placeAt made evidence a.instant ≤ t.place) : ¬start < a.instant := by
    clear before
    simp only [Instant.lt_def, Instant.eq_iff] at position is ⊢
    omega
  have after (h : since ≤ a.instant.time ∧ (last < a.instant.time ∨ t.place < p.placeAt made evidence a.instant)) : start < a.instant := by
    clear before upTo
    simp only [Instant.lt_def, Instant.eq_iff] at position is ⊢
    omega
  clear position is
  have from_ := x.earliest; have to := x.latest; have places := x.places
  refine ⟨fun order => before ?_, fun order => after ?_, fun order => order.elim (fun _ => Instant.asymm (before (.inl ?_))) fun _ => upTo ?_⟩ <;>
    clear before after upTo
  case' refine_2 => simp only [Event.IsEarlier, Max.max] at order; split at order
  all_goals simp only [Event.IsEarlier, Moment.lt_def, Bounds.Holds, firstPlace] at *; omega

theorem recurring (follows : ∀ given ∈ links, p.conduct.Follows given) (soon : span.stop ≤ never) {began : Instant} {last : Nat}
    (broke : p.LetLapse made evidence span began last) :
    ∃ case ∈ ((evidence.holder p.principal span settled).withLinks links).obligations, case.everybodysWord ≠ some false := by
  obtain ⟨accept, own, sort, revision, names, duty, held, terms, rule, recurs, holding, runs, one, inSpan, lapses, name, owed, omitted, counts⟩ := broke
  have recurs := Option.isNone_iff_eq_none.1 recurs
  obtain ⟨s, mem, rfl⟩ := h.statement own
  obtain ⟨tenure, listed, rfl, ⟨t, first, ⟨accepts, number, earlier⟩, accepted⟩, ends⟩ := h.tenure (settled := settled) mem sort names span.stop
  have same : made s.toSaid = made t.toSaid := by
    have later := (holding _ (h.own first) accepts _ number).1 rfl
    simp only [Instant.lt_def, Instant.eq_iff] at earlier later ⊢
    omega
  rw [same] at runs
  have within : 0 < terms.within :=
    have ⟨registry, sealed, mem⟩ := Governance.mem_duties held
    h.verified.2.2.2 registry sealed duty mem terms rule
  let holder := (evidence.holder p.principal span settled).withLinks links
  let o (e : Event) (n : Nat) : Occasion := ⟨holder.wide, duty, terms, tenure, e, n⟩
  let d : Demand := ⟨p.conduct,
    fun role _ => evidence.governance.holders p.principal.name role (max began.time (span.start - terms.within)), duty, terms, began, none, last⟩
  have since : ¬began < made t.toSaid := runs.elim (fun same => same ▸ Instant.irrefl _) (Instant.asymm ·.1)
  have inSpan : span.start ≤ began.time + last * terms.within := inSpan
  have lapses : began.time + last * terms.within < span.stop := lapses
  -- The start and the period that B10 reads. They are the true ones, or else that period ends within the true one.
  obtain ⟨start, period, counted, timed, follows_, ends_by, runs⟩ : ∃ (start : Instant) (period : Nat), 1 ≤ period ∧
      start.time = max began.time (span.start - terms.within) ∧ ¬start < began ∧
      start.time + period * terms.within ≤ began.time + last * terms.within ∧
      ((start = began ∧ period = last ∧ d.RunsFrom (made t.toSaid) (d.matching ·)) ∨
        ((made t.toSaid).time < span.start - terms.within ∧ began.time < start.time ∧ (∀ act ∈ p.acts, start.turn < act.instant.turn) ∧
          began.time + last * terms.within < start.time + period * terms.within + terms.within)) := by
    by_cases recent : span.start - terms.within ≤ began.time
    · exact ⟨began, last, one, by omega, Instant.irrefl _, Int.le_refl _, .inl ⟨rfl, rfl, runs⟩⟩
    obtain ⟨edge, timed, early⟩ := exists_before p.acts (span.start - terms.within)
    obtain ⟨period, counted, inside⟩ := exists_period (start := edge.time) (time := began.time + last * terms.within) within (by omega)
    simp only [Instant.lt_def] at since ⊢
    exact ⟨edge, period, counted, by omega, by omega, inside.1, .inr ⟨by omega, by omega, early, inside.2⟩⟩
  have sooner {n : Nat} (le : n ≤ period) : start.time + n * terms.within ≤ start.time + period * terms.within :=
    Int.add_le_add_left (Int.mul_le_mul_of_nonneg_right (by omega) (Int.le_of_lt within)) _
  have long : (period : Int) ≤ period * terms.within := by
    simpa using Int.mul_le_mul_of_nonneg_left (a := 1) (b := terms.within) (c := period) within (by omega)
  have due : start.time + period * terms.within < span.stop := by omega
  have recent : span.start - terms.within ≤ start.time := by omega
  have fits := h.fits (upTo := span.stop) (settled := settled)
  have asks {e} (divides : p.conduct.Divides (fun act => p.placeAt made evidence act.instant) (o e 1).now (·.instant < began) began.time)
      (n : Nat) : (o e n).Asks _ d := ⟨fits, rfl, rfl, rfl, divides, fun _ => rfl, by simp [o, recurs], within, follows⟩
  -- A later acceptance came after the last deadline, and so after the start.
  have outlasts (ended) (is : tenure.ended = some ended) : start.time + period * terms.within < ended.latest.time ∧
      p.placeAt made evidence start < ended.places.latest ∧ ended.message.id = "" ∧
        ∀ e a, p.Covered made evidence e a → a.instant = start → e.precedes ended ≠ some false := by
    obtain ⟨u, said, next, larger, accepts, number, rfl⟩ := ends ended is
    have later : began.time + last * terms.within < _ := (holding _ (h.own said) accepts next number).2 larger
    have after : start < made u.toSaid := .inl (by omega)
    have divides := (h.marks (settled := settled) said span.stop next).divides
    obtain ⟨_, _, _, _, -, late, wider, event⟩ := h.event (upTo := span.stop) (settled := settled) said
    have position := h.position said start
    refine and_assoc.1 (and_assoc.1 ⟨?_, fun e a covers is no => by simpa [is, after] using divides.after _ _ covers no⟩)
    simp only [Reader.acceptance, wide_word, h.not_custodial, Bool.false_eq_true, if_false, event, and_true]
    simp only [Instant.lt_def, Instant.eq_iff] at position
    omega
  -- What must be so of the event from which the checker counts.
  let Starts (message : Option Message) (e : Event) : Prop := (message, e) ∈ holder.occasions tenure duty terms ∧
    p.conduct.Marks (fun act => p.placeAt made evidence act.instant) e start ∧ e.places.earliest ≤ p.placeAt made evidence start ∧
    (o e 1).arises ≠ some false ∧ (began.time < start.time → (o e 1).isMoved) ∧
    p.conduct.Divides (fun act => p.placeAt made evidence act.instant) (o e 1).now (·.instant < began) began.time
  obtain ⟨message, e, occasion, marks, placed, arises, moved, divides⟩ : ∃ message e, Starts message e := by
    have lasts : ¬tenure.ended.any (·.latest.time < holder.span.start - terms.within) := fun over => by
      obtain ⟨ended, is, old⟩ := (Option.any_eq_true ..).1 over
      have old : ended.latest.time < span.start - terms.within := of_decide_eq_true old
      have := (outlasts ended is).1
      omega
    have watched (is : start = made t.toSaid ∨ ((made t.toSaid).time < span.start - terms.within ∧ start.time = span.start - terms.within ∧
        ∀ act ∈ p.acts, act.instant.time = span.start - terms.within → start < act.instant)) : ∃ message e, Starts message e := by
      obtain ⟨marks, placed, way, older⟩ := h.watched first accepted recent is
      have moved (old : (made t.toSaid).time < span.start - terms.within) : (o (tenure.watchedFrom (span.start - terms.within)) 1).isMoved := by
        simpa [Occasion.isMoved, o, recurs, way] using older old
      refine ⟨none, _, List.mem_ite_nil_left.2 ⟨lasts, List.mem_append_left _ (by simp [recurs]; rfl)⟩, marks, placed,
        by simp [Occasion.arises, o, recurs, way], fun old => moved (runs.elim (fun same => absurd old (same.1 ▸ Int.lt_irrefl _)) (·.1)), ?_⟩
      by_cases is : (o (tenure.watchedFrom (span.start - terms.within)) 1).isMoved
      · obtain ⟨_, _, _, _, -, -, -, event⟩ := h.event (upTo := span.stop) (settled := settled) first
        exact Occasion.now_moved h.possible is rfl (by simp [o, accepted, Reader.acceptance, h.not_custodial, event])
          (show p.conduct.Marks _ tenure.began _ from accepted ▸ h.marks first ..) marks ⟨since, follows_⟩
      · obtain ⟨rfl, -⟩ := runs.resolve_right (is <| moved ·.1)
        exact Occasion.now_unmoved marks is
    obtain ⟨rfl, rfl, itself | ⟨later, a, done, instant, way, kind, matching⟩⟩ | ⟨old, older, early, -⟩ := runs
    · exact watched (.inl itself)
    case inr => exact watched (.inr ⟨old, by omega, fun act done same => .inr ⟨by omega, early act done⟩⟩)
    clear watched
    obtain rfl : a.instant = start := instant
    obtain ⟨e, event, single, covers⟩ := h.shown (upTo := span.stop) (settled := settled) done
    have after {e} (covers : p.Covered made evidence e a) : tenure.began.precedes e ≠ some false :=
      accepted ▸ ((h.marks first ..).follows _ _ covers).ne_false (decide_eq_true later)
    have times := covers.times
    simp only [Event.times, Bounds.Holds] at times
    have clipped : p.Covered made evidence
        (if e.earliest.time < span.start - terms.within then e.clip (span.start - terms.within) never else e) a := by
      split
      · exact covers.clip ⟨recent, by omega⟩ (h.bounded _)
      · exact covers
    have divides := Occasion.now_unmoved (o := o _ 1) (fits.marks clipped) fun moved =>
      nomatch way.symm.trans (clipped.direction.symm.trans (of_decide_eq_true (Bool.and_eq_true_iff.1 (Bool.and_eq_true_iff.1 moved).1).2))
    refine ⟨e.message, _, List.mem_ite_nil_left.2 ⟨lasts, List.mem_append_right _ (List.mem_map.2 ⟨e, List.mem_filter.2 ⟨?_, ?_⟩, ?_⟩)⟩,
      fits.marks clipped, clipped.places.1, ?_, (absurd · (Int.lt_irrefl _)), divides⟩
    · simp only [Obligation.startedBy, recurs, Option.elim_none]
      exact way ▸ (show a.letter.kind = duty.kind from kind) ▸ event
    · refine decide_eq_true ⟨decide_eq_true (show span.start - _ ≤ _ ∧ _ ≤ span.stop by omega), decide_eq_true ⟨after covers, ?_⟩⟩
      cases is : tenure.ended
      · rfl
      · exact decide_eq_true ((outlasts _ is).2.2.2 e a covers rfl)
    · simp only [single, recurs, Bool.false_eq_true, if_false, Option.isNone_none, true_and]
      rfl
    · have meets := ((asks divides 1).matching clipped).ne_false matching
      simp only [Occasion.arises, o, recurs, clipped.direction, way, if_true, ne_eq, Truth.and_eq_false, not_or]
      exact ⟨Truth.trueIf_ne_false, after clipped, meets⟩
  have early : e.earliest.time ≤ start.time := marks.divides.time.1
  have ahead (n : Nat) : (o e n).deadline.earliest ≤ start.time + n * terms.within := by
    have := (asks divides n).sooner
    show e.earliest.time + n * terms.within - (o e n).sooner ≤ _
    omega
  have stillHeld : (o e period).stillHeld ≠ some false := by
    simp only [Occasion.stillHeld, o, recurs, Option.isNone_none, if_true]
    cases is : tenure.ended with
    | none => simp
    | some ended =>
      obtain ⟨late, behind, blank, -⟩ := outlasts ended is
      intro no
      have earlier := (Event.of_precedes (Truth.not_eq.1 no)).resolve_right (·.2.1 blank)
      have ahead := ahead period
      simp only [Event.IsEarlier, Moment.lt_def, Occasion.due, o] at earlier ahead
      omega
  have holders (role : String) : d.holders role d.start.time = evidence.governance.holders p.principal.name role start.time :=
    congrArg (evidence.governance.holders p.principal.name role) timed.symm
  have unsent {n : Nat} (le : n ≤ period) : ∃ each ∈ (o e n).unmet, each.2 ≠ some false :=
    (asks divides n).unanswered marks.divides.time holders marks (Int.le_trans (sooner le) (by omega))
      ⟨follows_, Int.le_trans (sooner le) ends_by⟩ owed omitted.2.1 (timed ▸ counts)
  have final := asks divides period
  have unexcused : (o e period).excused span.stop ≠ some true := by
    have to := final.every_addressee marks.divides.time holders
    have soon : start.time + period * terms.within ≤ never := by omega
    obtain ⟨rfl, rfl, -⟩ | ⟨-, older, -, inside⟩ := runs
    · exact (Occasion.Means.excused ⟨final, rfl, marks, counted, soon⟩ to due).ne_true omitted.2.2
    -- The true period opens within the one that is read.
    have later : last ≠ 1 := by rintro rfl; omega
    have opens := (Bool.or_eq_false_iff.1 omitted.2.2).1
    simp only [later, if_false] at opens
    exact (final.throughout to (moved older) (time := began.time + last * terms.within - terms.within) marks.divides.time soon due
      (by simp only [Occasion.allowed, o]; omega)
      fun a => ⟨decide_eq_true, fun later => decide_eq_false (Int.lt_asymm later)⟩).ne_true opens
  obtain ⟨case, among, open_⟩ := Holder.periods_reach (h := holder) (message := message) (wide := o e 1) (last := period)
    (remaining := (span.stop - e.earliest.time).toNat + 1) recurs arises counted (by dsimp only [o]; omega)
    (fun n _ lt => by
      have ahead := Int.le_trans (ahead n) (sooner (Nat.le_of_lt lt))
      obtain ⟨each, listed, open_⟩ := unsent (Nat.le_of_lt lt)
      exact ⟨decide_eq_false fun met => open_ (of_decide_eq_true (List.all_eq_true.1 met.2 each listed)),
        Int.lt_of_le_of_lt ahead due, fun ended is => Int.lt_of_le_of_lt ahead (outlasts ended is).1⟩)
    (final.not_kept marks.divides.time stillHeld arises due (unsent (Nat.le_refl _)) unexcused)
  exact ⟨case, List.mem_flatMap.2 ⟨tenure, listed, List.mem_flatMap.2 ⟨duty, held, List.mem_flatMap.2
    ⟨terms, Option.mem_toList.2 rule, List.mem_flatMap.2 ⟨_, occasion, among⟩⟩⟩⟩, open_⟩

theorem broken (follows : ∀ given ∈ links, p.conduct.Follows given) (soon : span.stop ≤ never) (broke : p.BrokeDuty made evidence span) :
    ∃ case ∈ ((evidence.holder p.principal span settled).withLinks links).cases, case.everybodysWord ≠ some false := by
  obtain forbidden | ignored | ⟨_, _, lapsed⟩ := broke
  · exact (h.prohibition follows forbidden).imp fun _ => .imp_left fun mem => List.mem_append_left _ (List.mem_append_left _ mem)
  · exact (h.obligation follows soon ignored).imp fun _ => .imp_left (List.mem_append_right _)
  · exact (h.recurring follows soon lapsed).imp fun _ => .imp_left (List.mem_append_right _)

end Party.Observed
end Audita
