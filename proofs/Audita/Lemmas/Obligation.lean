import Audita.Demand
import Audita.Duties
import Audita.Lemmas.Evaluate

/-! What a history of events says of a duty is so in each true history that fits it. -/
namespace Audita
variable {c : Conduct} {place : Act → Int} {events : Direction → String → List Event} {e f : Event} {a b : Act}
  {wanted : String}

theorem Event.of_precedes (h : e.precedes f = some true) : e.IsEarlier f ∨ e.LedTo f := by
  unfold Event.precedes at h
  (repeat' split at h) <;> first | exact .inl ‹_› | exact .inr (of_decide_eq_true (Truth.settle_eq_true.1 h)) | cases h

theorem Event.of_not_precedes (h : e.precedes f = some false) : e = f ∨ f.IsEarlier e ∨ f.LedTo e := by
  unfold Event.precedes at h
  (repeat' split at h) <;> first
    | exact .inl ‹_› | exact .inr (.inl ‹_›) | exact .inr (.inr (of_decide_eq_true (Truth.settle_eq_false.1 h).2)) | cases h

/-- A moment at which nothing was sent or received. -/
abbrev Event.Blank (e : Event) : Prop := e.many = false ∧ (e.message.id = "" ∨ e.message.id = requiredId)

theorem Conduct.Covers.apart (x : c.Covers place f a) (possible : c.Possible) (blank : e.Blank) : f ≠ e ∧
    ¬e.LedTo f := by
  have ids := possible.ids _ _ (possible.signed a x.done)
  simp only [List.mem_cons, not_or] at ids
  refine ⟨fun same => ?_, fun led => ids.2.2.2 (blank.2.resolve_left led.2.1 ▸ x.shows.cited led.2.2)⟩
  subst same
  have := x.named (.inr blank.1)
  have := blank.2
  grind

theorem Conduct.Possible.divides (possible : c.Possible) {past : Act → Bool} {time : Int} (blank : e.Blank)
    (holds : e.times.Holds time) (before : ∀ f a, c.Covers place f a → f.sure → f.IsEarlier e → past a)
    (after : ∀ f a, c.Covers place f a → e.IsEarlier f → past a = false)
    (cited : ∀ a ∈ c.acts, a.letter.id ∈ e.message.named → past a) : c.Divides place e past time := by
  refine ⟨holds, fun f a x sure yes => ?_, fun f a x no => ?_⟩
  · obtain earlier | led := Event.of_precedes yes
    · exact before f a x sure earlier
    · exact cited a x.done (x.named (.inl sure) ▸ led.2.2)
  · have apart := x.apart possible blank
    exact after f a x (((Event.of_not_precedes no).resolve_left apart.1).resolve_right apart.2)

/-- An event stands for an instant. -/
structure Conduct.Marks (c : Conduct) (place : Act → Int) (e : Event) (i : Instant) : Prop where
  divides : c.Divides place e (·.instant < i) i.time
  follows : ∀ f a, c.Covers place f a → (e.precedes f).Allows (i < a.instant)
  after : ∀ f a, c.Covers place f a → e.IsEarlier f → i < a.instant
  upTo : ∀ f a, c.Covers place f a → f.sure →
    f.latest < ⟨e.earliest.time, e.earliest.place + 1⟩ ∨ f.places.latest ≤ e.places.earliest → ¬i < a.instant

theorem Conduct.Fits.marks (fits : c.Fits place events) (x : c.Covers place e a) : c.Marks place e a.instant := by
  refine ⟨fits.divides x, fun _ _ => fits.precedes x, fun _ _ => fits.earlier x, fun f b y sure h => ?_⟩
  by_cases same : a = b
  · exact same ▸ Instant.irrefl _
  have alone := fun eq => (y.alone sure a x.done eq).resolve_left same
  have := fits.ordered b y.done a x.done
  have := x.earliest; have := y.latest; have := x.places; have := y.places
  simp only [Moment.lt_def, Instant.lt_def, Bounds.Holds] at *
  omega

theorem Conduct.Possible.marks (possible : c.Possible) {i : Instant} (many : e.many = false) (id : e.message.id = "")
    (cites : e.message.cites = none) (holds : e.times.Holds i.time)
    (order : ∀ f a, c.Covers place f a → (f.IsEarlier e → a.instant < i) ∧ (e.IsEarlier f → i < a.instant) ∧
      (f.latest < ⟨e.earliest.time, e.earliest.place + 1⟩ ∨ f.places.latest ≤ e.places.earliest → ¬i < a.instant)) :
    c.Marks place e i := by
  have blank : e.Blank := ⟨many, .inl id⟩
  have named : e.message.named = [] := by simp [Message.named, cites]
  refine ⟨possible.divides blank holds (fun f a x _ h => decide_eq_true ((order f a x).1 h))
    (fun f a x h => decide_eq_false (Instant.asymm ((order f a x).2.1 h))) (by simp [named]),
    fun f a x => Truth.allows_iff.2 ⟨fun yes => ?_, fun no => ?_⟩, fun f a x => (order f a x).2.1,
    fun f a x _ => (order f a x).2.2⟩
  · exact decide_eq_true ((order f a x).2.1 ((Event.of_precedes yes).resolve_right (x.apart possible blank).2))
  · obtain same | earlier | led := Event.of_not_precedes no
    · exact absurd same.symm (x.apart possible blank).1
    · exact decide_eq_false (Instant.asymm ((order f a x).1 earlier))
    · simpa [named] using led.2.2

theorem Conduct.Fits.any (fits : c.Fits place events) {test : Event → Truth} {p : Act → Bool}
    (sound : ∀ e a, c.Covers place e a → (test e).Allows (p a)) (direction : Direction) (kind : String) :
    (Truth.any (events direction kind) fun e => (Truth.trueIf e.sure).and (test e)).Allows
      (c.acts.any fun a => (a.direction = direction ∧ a.letter.kind = kind : Bool) && p a) := by
  refine Truth.allows_iff.2 ⟨fun yes => ?_, fun no => List.any_eq_false.2 fun a done both => ?_⟩
  · obtain ⟨e, mem, yes⟩ := Truth.any_eq_true.1 yes
    simp only [Truth.and_eq_true, Truth.trueIf_eq_true] at yes
    obtain ⟨a, way, sort, x⟩ := fits.happened _ _ e mem yes.1
    exact List.any_eq_true.2 ⟨a, x.done, by simp [way, sort, sound e a x _ yes.2]⟩
  · simp only [Bool.and_eq_true, decide_eq_true_eq] at both
    obtain ⟨⟨rfl, rfl⟩, holds⟩ := both
    obtain ⟨e, mem, x⟩ := fits.shown a done
    have no := (Truth.and_eq_false.1 (Truth.any_eq_false.1 no e mem)).resolve_left Truth.trueIf_ne_false
    simp [sound e a x _ no] at holds

/-- An expression at one of the holder's acts. -/
theorem History.reads_doing {history : History} (fits : c.Fits place history.events)
    (holder : history.holder = c.holder)
    (signed : c.Signed history.word.message) (x : c.Covers place e a) (var : String)
    (follows : ∀ links ∈ history.links, c.Follows links := by nofun) :
    c.Reads place "" ((history.scope e (history.cited e.message)).bind var (.held e)) (c.doing a var) := by
  refine Conduct.Reads.bind ⟨holder, fits, ⟨_, rfl, fits.divides x⟩, fits.possible.cites (fun shown is => ?_) ?_,
    fun _ => .row _, follows⟩
    (.held x) var
  rotate_left
  · intro shown is picks given
    obtain ⟨_, cites, rfl⟩ := Option.map_eq_some_iff.1 is
    obtain ⟨links, linked, rfl⟩ := Option.map_eq_some_iff.1 given
    exact fits.possible.picks_followed (follows links linked) (List.mem_of_find?_eq_some (fits.possible.signed a x.done))
      (x.shows.identified (Option.isSome_of_mem cites))
  obtain ⟨ids, cites, rfl⟩ := Option.map_eq_some_iff.1 is
  obtain ⟨rfl, saw, links⟩ := x.shows.cites ids cites
  have found (id : String) : ((history.word.message id).getD { id }).id = id ∧
      c.Has ((history.word.message id).getD { id }) := by
    cases is : history.word.message id with
    | none => exact ⟨rfl, nofun⟩
    | some m =>
      obtain ⟨rfl, letter, named, shows⟩ := signed id m is
      exact ⟨rfl, fun _ => ⟨letter, named, shows⟩⟩
  have ids (items : List String) : (items.map fun id => (history.word.message id).getD { id }).map (·.id) = items := by
    simp [Function.comp_def, (found _).1]
  exact ⟨ids _, (ids _).trans saw, links, List.forall_mem_map.2 fun _ _ => (found _).2,
    List.forall_mem_map.2 fun _ _ => (found _).2⟩

theorem Principal.enrolled_allows (peer : Principal) {times : Bounds} {time : Int} (h : times.Holds time) :
    (peer.enrolled times).Allows (peer.active time) := by
  unfold Principal.enrolled
  dsimp only
  split
  next => simp
  next kept =>
    have kept : ∀ change ∈ peer.keys.reverse, times.earliest < change.1 → change.1 ≤ time → change.2 ≠ [] :=
      fun change mem after before empty => kept (List.any_eq_true.2 ⟨change,
        List.mem_filter.2 ⟨List.mem_reverse.1 mem, decide_eq_true ⟨after, by omega⟩⟩, decide_eq_true empty⟩)
    refine Truth.allows_iff.2 ⟨fun yes => ?_, fun no => ?_⟩
    · have yes := Truth.settle_eq_true.1 yes
      simp only [Principal.active, List.getLast?_filter] at yes ⊢
      generalize peer.keys.reverse = changes at kept yes
      induction changes with
      | nil => exact yes
      | cons change rest ih =>
        have here := kept change (.head _)
        have ih := ih fun each mem => kept each (.tail _ mem)
        by_cases early : change.1 ≤ times.earliest
        · simpa [early, Int.le_trans early h.1] using yes
        · by_cases by_then : change.1 ≤ time
          · simpa [by_then] using here (by omega) by_then
          · simp only [List.find?_cons, early, by_then, decide_false] at yes ⊢
            exact ih yes
    · obtain ⟨inactive, none⟩ := Truth.settle_eq_false.1 no
      rw [← inactive, Principal.active, Principal.active]
      congr 2
      refine List.filter_congr fun change mem => ?_
      have := List.filter_eq_nil_iff.1 (List.isEmpty_iff.1 none) change mem
      simp only [decide_eq_true_eq, decide_eq_decide] at this ⊢
      omega

/-- Counted from an earlier time, some period ends in the stretch of one period up to a later one. -/
theorem exists_period {start time within : Int} (long : 0 < within) (later : start + within ≤ time) :
    ∃ period : Nat, 1 ≤ period ∧ start + period * within ≤ time ∧ time < start + period * within + within := by
  have whole : 1 ≤ (time - start) / within := (Int.le_ediv_iff_mul_le long).2 (by omega)
  have low := Int.ediv_mul_le (time - start) (Int.ne_of_gt long)
  have high := Int.lt_ediv_add_one_mul_self (time - start) long
  rw [Int.add_mul] at high
  refine ⟨((time - start) / within).toNat, by omega, ?_⟩
  rw [Int.toNat_of_nonneg (by omega)]
  omega

namespace Occasion

/-- The occasion asks for what this demand asks for. -/
structure Asks (o : Occasion) (place : Act → Int) (d : Demand) : Prop where
  fits : d.conduct.Fits place o.history.events
  holder : o.history.holder = d.conduct.holder
  duty : d.duty = o.duty
  terms : d.terms = o.terms
  divides : d.conduct.Divides place o.now (·.instant < d.start) d.start.time
  recurs : o.terms.trigger = none → d.trigger = none
  triggered : ∀ t ∈ o.terms.trigger, ∃ a, d.trigger = some a ∧ d.conduct.Covers place o.start a ∧ a.instant = d.start
  within : 0 < o.terms.within
  links : ∀ links ∈ o.history.links, d.conduct.Follows links

/-- It has the same start and deadline too. So it is this demand, as the evidence shows it. -/
structure Means (o : Occasion) (place : Act → Int) (d : Demand) : Prop extends o.Asks place d where
  period : d.period = o.period
  marks : d.conduct.Marks place o.start d.start
  counted : 1 ≤ o.period
  soon : d.deadline ≤ never

theorem extension_nonneg (o : Occasion) : 0 ≤ o.history.extension o.start o.allowed := by
  unfold History.extension
  split
  · exact Int.le_refl _
  · exact Int.le_max_left ..

theorem counts_allows (o : Occasion) {time : Int} (holds : o.start.times.Holds time) (peer : Principal) :
    (o.counts peer).Allows (peer.active time) := fun _ is => peer.enrolled_allows holds _ (Option.filter_eq_some_iff.1 is).1

theorem now_unmoved {o : Occasion} {i : Instant} (marks : c.Marks place o.start i) (unmoved : ¬o.isMoved) :
    c.Divides place o.now (·.instant < i) i.time := by
  rw [now, if_neg unmoved]
  exact marks.divides

/-- B10. A moved start's `now` stands for any instant from the acceptance to the one to which it was moved. -/
theorem now_moved {o : Occasion} {since : Int} {accepted edge i : Instant} (possible : c.Possible) (moved : o.isMoved)
    (watched : o.start = o.tenure.watchedFrom since)
    (blank : o.tenure.began.many = false ∧ o.tenure.began.message.id = "" ∧ o.tenure.began.message.cites = none)
    (first : c.Marks place o.tenure.began accepted) (last : c.Marks place o.start edge) (between : ¬i < accepted ∧ ¬edge < i) :
    c.Divides place o.now (·.instant < i) i.time := by
  have same : o.start.many = o.tenure.began.many ∧ o.start.message = o.tenure.began.message ∧
      o.start.places.earliest = o.tenure.began.places.earliest := by
    simp only [watched, Tenure.watchedFrom]
    split <;> exact ⟨rfl, rfl, rfl⟩
  have early := first.divides.time.1; have late := last.divides.time.2
  simp only [Instant.lt_def, Event.times] at between early late
  rw [now, if_pos moved]
  refine possible.divides ⟨same.1.trans blank.1, .inl (same.2.1 ▸ blank.2.1)⟩ (by simp only [Event.times, Bounds.Holds]; omega)
    (fun f a x sure earlier => ?_) (fun f a x later => ?_) (by simp [Message.named, same.2.1, blank.2.2])
  · have earlier : f.IsEarlier o.tenure.began := earlier.imp_right (same.2.2 ▸ ·)
    have before := of_decide_eq_true <| first.divides.before f a x sure <| by
      rw [Event.precedes, if_neg (x.apart possible ⟨blank.1, .inl blank.2.1⟩).1, if_pos earlier]
    simp only [Instant.lt_def, decide_eq_true_eq] at before ⊢
    omega
  · have after := last.after f a x later
    simp only [Instant.lt_def, decide_eq_false_iff_not] at after ⊢
    omega

namespace Asks
variable {o : Occasion} {d : Demand} (h : o.Asks place d)
include h

theorem sooner : 0 ≤ o.sooner := by
  have := h.within
  unfold Occasion.sooner
  split <;> omega

theorem reads : d.conduct.Reads place o.duty.kind o.scope d.atStart := by
  have bare : d.conduct.Reads place o.duty.kind (o.history.scope o.now) (d.conduct.before d.start) :=
    ⟨h.holder, h.fits, ⟨_, rfl, h.divides⟩, fun _ => .nil, fun _ => .row _, h.links⟩
  rw [scope, Demand.atStart, h.terms]
  cases is : o.terms.trigger with
  | none => exact bare
  | some t =>
    obtain ⟨a, trigger, x, -⟩ := h.triggered t is
    rw [trigger]
    exact bare.bind (.held x) _

theorem field {term : Term} {value : Value} (known : (o.scope.eval term).known.filter (·.sendable) = some value) :
    d.atStart.value term = value :=
  (h.reads.eval term).known (Option.filter_eq_some_iff.1 known).1

theorem matching (x : d.conduct.Covers place e a) : (o.matching e).Allows (d.matching a.letter) := by
  rw [Occasion.matching, Demand.matching, fields, Demand.fields, h.duty, h.terms]
  refine ((h.reads.bind (.cited x.shows (.inl (h.fits.possible.signed a x.done))) _).holds _).and ?_
  rw [List.all_map, Truth.all, List.foldr_map]
  refine Truth.Allows.all fun each _ => ?_
  dsimp only [Function.comp]
  cases given : e.message.fields.lookup each.1 with
  | none => simp
  | some value =>
    cases known : (o.scope.eval each.2).known.filter (·.sendable) with
    | none => simp
    | some wanted => simp [x.shows.fields _ _ given, h.field known]

/-- Whether a response came in the time allowed after the instant that the start stands for. -/
theorem answered_after {edge : Instant} (marks : d.conduct.Marks place o.start edge) (soon : edge.time + o.allowed ≤ never) (name : String) :
    (o.answered name).Allows (d.conduct.acts.any fun act => (act.direction = .sent ∧ act.letter.kind = d.duty.kind : Bool) &&
      ((name = anyone ∨ name ∈ act.letter.to : Bool) &&
        (edge < act.instant && (act.instant.time ≤ edge.time + o.allowed && d.matching act.letter)))) := by
  rw [Occasion.answered, h.duty]
  split
  next => simp
  refine h.fits.any (fun e a x => .and ?_ (.and ?_ (.and ?_ (h.matching x)))) _ _
  · have := x.shows.to
    unfold goesTo
    split
    next => simp [*]
    next => cases is : e.message.to <;> simp_all
  · unfold followsStart
    split
    · simp
    · exact marks.follows e a x
  · have := h.sooner; have := o.extension_nonneg
    have start := marks.divides.time; have here := x.times
    simp only [Event.times, Bounds.Holds] at start here
    refine Truth.allows_settle (fun yes => ?_) fun no => ?_
    · have yes := of_decide_eq_true yes
      simp only [due, Occasion.deadline] at yes
      exact decide_eq_true (by omega)
    · have no := of_decide_eq_true (Bool.and_eq_true_iff.1 no).1
      simp only [due, Occasion.deadline] at no
      exact decide_eq_false (by omega)

theorem required (to : ∀ to ∈ o.addressees, to = d.recipients.filter (· ≠ anyone)) {times : Bounds} {time : Int}
    (holds : times.Holds time) : (o.required times).Shows (d.required time) := by
  refine ⟨.inr rfl, .inr (congrArg (·.kind) h.duty.symm), fun _ is => Option.some.inj is ▸ h.holder, to,
    fun ids is => ⟨?_, rfl, nofun⟩, fun _ => rfl, fun _ is => Option.some.inj is ▸ holds, fun field value is => ?_⟩
  · simp only [Occasion.required, Demand.required] at is ⊢
    cases trigger : o.terms.trigger with
    | none => simpa [trigger, h.recurs trigger, eq_comm] using is
    | some t =>
      obtain ⟨a, act, x, -⟩ := h.triggered t trigger
      have := x.shows.id
      simp only [trigger, Option.isNone_some, Bool.false_eq_true, if_false] at is
      split at is <;> simp_all
  · have known : (o.fields.lookup field).join = some value := by
      obtain ⟨front, back, split, -⟩ := List.lookup_eq_some_iff.1 is
      have mem : (field, value) ∈ (o.required times).fields := by simp [split]
      obtain ⟨each, -, is⟩ := List.mem_filterMap.1 mem
      obtain ⟨_, is, same⟩ := Option.map_eq_some_iff.1 is
      cases same
      exact is
    simp only [Demand.required, Demand.fields, fields, h.terms] at known ⊢
    generalize o.terms.fields = wanted at known
    induction wanted with
    | nil => cases known
    | cons each _ ih =>
      simp only [List.map_cons, List.lookup_cons] at known ⊢
      cases same : field == each.1 <;> simp only [same] at known ⊢
      · exact ih known
      · exact congrArg some (h.field known)

theorem excusedAt (to : ∀ to ∈ o.addressees, to = d.recipients.filter (· ≠ anyone)) {moment : Event} {past : Act → Bool}
    {time : Int} (many : moment.many = false) (holds : moment.times.Holds time)
    (before : ∀ f a, d.conduct.Covers place f a → f.sure → f.IsEarlier moment → past a)
    (after : ∀ f a, d.conduct.Covers place f a → moment.IsEarlier f → past a = false)
    (start : ∀ a : Act, d.trigger = some a → a.instant = d.start → past a) :
    (o.excusedAt moment).Allows (d.excusedAt past time) := by
  have shows := h.required to holds
  have possible := h.fits.possible
  rw [Occasion.excusedAt, Demand.excusedAt, h.duty, h.terms]
  let now : Event := { moment with message := o.required moment.times, direction := .sent }
  refine (Conduct.Reads.bind (wanted := o.duty.kind) (place := place) (c := d.conduct)
    (s := { o.scope with now, cited := o.cited })
    (σ := { d.atStart with past := d.conduct.acts.filter past, now := time, cited := d.conduct.cited (d.required time) })
    ⟨h.reads.holder, h.reads.fits, ⟨past, rfl, possible.divides ⟨many, .inr rfl⟩ holds before after
      fun b done mem => ?_⟩,
      possible.cites (fun shown is => ?_) fun shown is => by
        simp only [Occasion.cited] at is
        (repeat' split at is) <;> cases is <;> nofun,
      h.reads.env, h.reads.links⟩
    (.cited shows (.inr ⟨rfl, congrArg (·.kind) h.duty, rfl⟩)) _).holds _
  · have mem := shows.cited mem
    cases trigger : o.terms.trigger with
    | none => simp [Letter.named, Demand.required, h.recurs trigger] at mem
    | some t =>
      obtain ⟨a, act, x, instant⟩ := h.triggered t trigger
      cases possible.once b done a x.done (by simpa [Letter.named, Demand.required, act] using mem)
      exact start _ act instant
  · simp only [cited] at is
    cases trigger : o.terms.trigger with
    | none =>
      obtain rfl : {} = shown := by simpa [trigger] using is
      simp [Demand.required, h.recurs trigger]
    | some t =>
      obtain ⟨a, act, x, -⟩ := h.triggered t trigger
      obtain ⟨named, rfl⟩ : o.start.message.id ≠ "" ∧ { cited := [o.start.message] } = shown :=
        by simpa [trigger] using is
      have id := x.shows.id.resolve_left named
      have has : d.conduct.Has o.start.message := fun _ => ⟨_, id ▸ possible.signed a x.done, x.shows⟩
      simp [Demand.required, act, id, has]

/-- B10. What `unless` is throughout two periods, it is at each time in them. -/
theorem throughout (to : ∀ to ∈ o.addressees, to = d.recipients.filter (· ≠ anyone)) (moved : o.isMoved) {past : Act → Bool}
    {edge time stop : Int} (start : o.start.times.Holds edge) (soon : edge + o.allowed ≤ never) (due : edge + o.allowed < stop)
    (inside : edge + o.allowed - 2 * o.terms.within ≤ time ∧ time ≤ edge + o.allowed)
    (divides : ∀ a : Act, (a.instant.time < time → past a) ∧ (time < a.instant.time → past a = false)) :
    (o.excused stop).Allows (d.excusedAt past time) := by
  have longer := o.extension_nonneg
  simp only [Event.times, Bounds.Holds] at start
  have facts {f a} (x : d.conduct.Covers place f a) := And.intro x.earliest <| And.intro x.latest <| And.intro x.places (h.fits.bounded a x.done)
  have late : edge + o.allowed ≤ (o.throughout stop).latest.time := by
    simp only [Occasion.throughout]
    split
    · omega
    · simp only [Occasion.due, Occasion.deadline]; omega
  have rest : (o.throughout stop).earliest = ⟨o.start.earliest.time + o.allowed - 2 * o.terms.within, firstPlace - 1⟩ ∧
    (o.throughout stop).latest.place = lastPlace + 1 ∧ (o.throughout stop).places = anywhere := ⟨rfl, rfl, rfl⟩
  rw [Occasion.excused, if_pos moved]
  refine h.excusedAt to rfl ?_ (fun f a x _ earlier => (divides a).1 ?_) (fun f a x earlier => (divides a).2 ?_) fun a is => ?_
  · simp only [Event.times, Bounds.Holds, rest.1]; omega
  iterate 2
    have facts := facts x
    simp only [Event.IsEarlier, Moment.lt_def, Bounds.Holds, anywhere, rest] at earlier facts
    omega
  simp only [isMoved, Bool.and_eq_true, Option.isNone_iff_eq_none] at moved
  cases (h.recurs moved.1.1).symm.trans is

/-- So it is known at both ends of any period that lies in those two. -/
theorem excused_any (to : ∀ to ∈ o.addressees, to = d.recipients.filter (· ≠ anyone)) (moved : o.isMoved) {edge stop : Int}
    (start : o.start.times.Holds edge) (soon : edge + o.allowed ≤ never) (due : edge + o.allowed < stop)
    (inside : edge + o.allowed - o.terms.within ≤ d.deadline ∧ d.deadline ≤ edge + o.allowed) : (o.excused stop).Allows d.excused := by
  have within := h.within
  have both {x y : Bool} {truth : Truth} (one : truth.Allows x) (other : truth.Allows y) : truth.Allows (x || y) :=
    fun known is => by simp [one known is, other known is]
  rw [Demand.excused, h.terms]
  refine both ?_ (h.throughout to moved start soon due (by omega) fun a => by simp; omega)
  split
  next first =>
    have : d.deadline = d.start.time + o.terms.within := by simp [Demand.deadline, first, h.terms]
    exact h.throughout to moved start soon due (by omega) fun a => by simp [Instant.lt_def]; omega
  next => exact h.throughout to moved start soon due (by omega) fun a => by simp; omega

theorem named {term : Term} {name : String} (known : (o.scope.eval term).known = some (.text name))
    (to : o.terms.to = .principal term) : d.recipients = [name] := by
  simp [Demand.recipients, h.terms, to, (h.reads.eval term).known known]

/-- Unless it is owed to a role, the recipients that are certain are the true ones. -/
theorem recipients (plain : o.terms.to.isRole = false) {name : String} (mem : (name, some true) ∈ o.recipients) :
    o.recipients = [(name, some true)] ∧ (d.recipients = [name] ∨ (name = anyone ∧ d.recipients = [])) := by
  unfold Occasion.recipients at mem ⊢
  cases to : o.terms.to with
  | role => simp [to, Addressee.isRole] at plain
  | anyone => simp_all [Demand.recipients, h.terms]
  | principal term =>
    simp only [to] at mem ⊢
    split at mem
    next text known =>
      have := h.named known to
      split at mem <;> simp_all
    next => simp at mem

theorem addressees (plain : o.terms.to.isRole = false) :
    ∀ to ∈ o.addressees, to = d.recipients.filter (· ≠ anyone) := by
  intro to is
  unfold Occasion.addressees at is
  split at is
  next certain =>
    cases is
    have nonempty : o.recipients ≠ [] := by
      unfold Occasion.recipients
      dsimp only
      (repeat' split) <;> simp_all [Addressee.isRole]
    obtain ⟨⟨name, truth⟩, mem⟩ := List.exists_mem_of_ne_nil _ nonempty
    obtain rfl : truth = some true := of_decide_eq_true (List.all_eq_true.1 (Bool.and_eq_true_iff.1 certain).2 _ mem)
    obtain ⟨only, true | ⟨rfl, true⟩⟩ := h.recipients plain mem <;> simp [only, true]
  next => cases is

end Asks

namespace Means
variable {o : Occasion} {d : Demand} (h : o.Means place d)
include h

theorem deadline : d.deadline = d.start.time + o.allowed ∧ o.terms.within ≤ o.allowed ∧
    (o.period ≠ 1 → 2 * o.terms.within ≤ o.allowed) := by
  have grows {n : Int} (le : n ≤ o.period) := Int.mul_le_mul_of_nonneg_right le (Int.le_of_lt h.within)
  have := h.counted
  exact ⟨by rw [Demand.deadline, h.period, h.terms, allowed], by simpa [allowed] using grows (n := 1) (by omega),
    fun _ => grows (by omega)⟩

theorem answered (name : String) : (o.answered name).Allows (d.answered name) := by
  rw [Demand.answered, h.deadline.1]
  exact h.answered_after h.marks (h.deadline.1 ▸ h.soon) name

theorem excused (to : ∀ to ∈ o.addressees, to = d.recipients.filter (· ≠ anyone)) {stop : Int} (fell : d.deadline < stop) :
    (o.excused stop).Allows d.excused := by
  obtain ⟨deadline, one, two⟩ := h.deadline
  have soon := h.soon; have within := h.within; have longer := o.extension_nonneg
  have start := h.marks.divides.time
  simp only [Event.times, Bounds.Holds] at start
  have facts {f a} (x : d.conduct.Covers place f a) :=
    And.intro (h.marks.after f a x) <| And.intro x.earliest <| And.intro x.latest <|
      And.intro x.places (h.fits.bounded a x.done)
  by_cases moved : o.isMoved
  · exact h.excused_any to moved h.marks.divides.time (by omega) (by omega) (by omega)
  have exact : o.sooner = 0 := if_neg (moved ·.1)
  rw [Occasion.excused, if_neg moved, Demand.excused, h.period, h.terms]
  refine .or ?_ ?_
  · by_cases first : o.period = 1
    · simp only [opens, first, if_true]
      refine h.excusedAt to rfl start (fun f a x sure earlier => decide_eq_true (h.marks.upTo f a x sure ?_))
        (fun f a x earlier => decide_eq_false (not_not_intro (h.marks.after f a x ?_)))
        fun a _ same => decide_eq_true (same ▸ Instant.irrefl _)
      all_goals simp only [Event.IsEarlier, Moment.lt_def] at earlier ⊢; omega
    · have two := two first
      simp only [opens, first, if_false]
      refine h.excusedAt to rfl ?_ (fun f a x sure earlier => decide_eq_true ?_) (fun f a x earlier =>
        decide_eq_false ?_)
        fun a _ same => decide_eq_true (by rw [same]; omega)
      · simp only [Event.times, Bounds.Holds, Occasion.deadline]; omega
      · have upTo := fun le => h.marks.upTo f a x sure (.inr le)
        have facts := (facts x).2
        simp only [Event.IsEarlier, Moment.lt_def, Instant.lt_def, Bounds.Holds, anywhere, due,
          Occasion.deadline] at earlier facts upTo
        omega
      · have facts := (facts x).2
        simp only [Event.IsEarlier, Moment.lt_def, Bounds.Holds, anywhere, due, Occasion.deadline] at earlier facts
        omega
  · refine h.excusedAt to rfl ?_ (fun f a x sure earlier => decide_eq_true ?_) (fun f a x earlier => decide_eq_false ?_)
      fun a _ same => decide_eq_true (by rw [same]; omega)
    · simp only [Event.times, Bounds.Holds, due, Occasion.deadline]; omega
    · have upTo := fun le => h.marks.upTo f a x sure (.inr le)
      have facts := (facts x).2
      simp only [Event.IsEarlier, Moment.lt_def, Instant.lt_def, Bounds.Holds, anywhere, due,
        Occasion.deadline] at earlier facts upTo
      omega
    · have facts := (facts x).2
      simp only [Event.IsEarlier, Moment.lt_def, Bounds.Holds, anywhere, due, Occasion.deadline] at earlier facts
      omega

end Means

theorem of_breached {o : Occasion} {stop : Int} (h : o.breached stop = some true) :
    o.deadline.latest < stop ∧ o.arises = some true ∧ o.excused stop = some false ∧
      ∃ name, (name, some true) ∈ o.recipients ∧ o.answered name = some false ∧ o.mayNotKnow name = false := by
  obtain ⟨each, mem, yes⟩ := Truth.any_eq_true.1 h
  unfold owed at mem
  split at mem
  · cases mem
  simp only [unmet, List.map_map, List.mem_map, Function.comp] at mem
  obtain ⟨⟨name, truth⟩, mem, rfl⟩ := mem
  simp only [Truth.and_eq_true, Truth.settle_eq_true, Truth.not_eq, Truth.trueIf_eq_true, Bool.not_true,
    Bool.not_eq_true', decide_eq_true_eq] at yes
  obtain ⟨⟨late, arises, -, excused⟩, ⟨rfl, answered⟩, knew⟩ := yes
  exact ⟨late, arises, excused, name, mem, answered, knew⟩

/-- An omission that is true in the own word is of a message that was really not sent, if the party had to tell whomever it knew of. -/
theorem Asks.not_sent {o : Occasion} {d : Demand} {stop : Int} (h : o.Asks place d) (own : o.history.wide = false)
    (knew : ∀ role, ∀ peer ∈ o.history.word.governance.peers o.history.holder role, o.counts peer = some true →
      o.history.knewOf peer.name role o.start o.due → peer.name ∈ d.holders role d.start.time)
    (breached : o.breached stop = some true) :
    (∀ to ∈ o.addressees, to = d.recipients.filter (· ≠ anyone)) ∧ ∃ name ∈ anyone :: d.recipients, o.answered name = some false := by
  obtain ⟨-, -, -, name, mem, answered, known⟩ := of_breached breached
  cases plain : o.terms.to.isRole with
  | false =>
    refine ⟨h.addressees plain, name, ?_, answered⟩
    obtain true | ⟨rfl, -⟩ := (h.recipients plain mem).2 <;> simp [*]
  | true =>
    refine ⟨by simp [Occasion.addressees, own, plain], ?_⟩
    by_cases silent : o.answered anyone = some false
    · exact ⟨anyone, .head _, silent⟩
    have named : name ≠ anyone := fun same => silent (same ▸ answered)
    cases to : o.terms.to <;> simp only [to, Addressee.isRole, Bool.false_eq_true] at plain
    next role =>
      have known : o.history.knewOf name role o.start o.due := by simpa [mayNotKnow, to, own, named, silent] using known
      have held : (name, some true) ∈ (o.history.word.governance.peers o.history.holder role).map
          fun peer => (peer.name, o.counts peer) := by
        simp only [Occasion.recipients, to] at mem
        split at mem
        · exact (List.mem_filter.1 mem).1
        · exact (List.mem_filter.1 ((List.mem_cons.1 mem).resolve_left (by simp [named]))).1
      obtain ⟨peer, holds, same⟩ := List.mem_map.1 held
      obtain ⟨rfl, enrolled⟩ := Prod.mk.inj same
      refine ⟨peer.name, .tail _ ?_, answered⟩
      simp only [Demand.recipients, h.terms, to]
      exact knew role peer holds enrolled known

end Occasion
end Audita
