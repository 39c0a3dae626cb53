import Audita.Lemmas.OwnWord

/-! A case that is true in a careful party's own word is a duty that it really broke. -/
namespace Audita

theorem Case.ownWord_of_breached {case : Case} (h : case.breached = some true) : case.ownWord = some true :=
  of_decide_eq_true (Truth.settle_eq_true.1 h)

theorem Holder.mem_periods {h : Holder} {message : Option Message} {case : Case} {n : Nat} {wide : Occasion}
    (mem : case ∈ h.periods message wide n) (known : case.ownWord ≠ none) :
      ∃ period ≥ wide.period, (wide.terms.trigger.isSome → period = wide.period) ∧
      case = h.omission { wide with period } (h.ownOccasion { wide with period } message) message := by
  induction n generalizing wide with
  | zero => cases mem
  | succ n ih =>
    simp only [Holder.periods, List.mem_ite_nil_left, List.mem_cons] at mem
    obtain rfl | later := mem.2
    · exact ⟨wide.period, Nat.le_refl _, fun _ => rfl, rfl⟩
    split at later
    · cases List.mem_singleton.1 later
      exact absurd rfl known
    · obtain ⟨more, rest⟩ := List.mem_ite_nil_left.1 later
      obtain ⟨period, later, -, is⟩ := ih rest
      exact ⟨period, Nat.le_of_succ_le later, fun triggered => absurd (.inl triggered) more, is⟩

theorem Governance.mem_duties {governance : Governance} {holder : Principal} {revision : Nat} {duty : Duty}
    (mem : duty ∈ governance.duties holder revision) : ∃ registry ∈ governance.revisions, duty ∈ registry.duties := by
  have mem := (List.mem_filter.1 (List.mem_ite_nil_right.1 mem).2).1
  cases is : governance.revisions[revision]? <;> rw [is] at mem
  · cases mem
  · exact ⟨_, List.mem_of_getElem? is, mem⟩

/-- Of some instants, one is not before any other. -/
theorem exists_last (first : Instant) (rest : List Instant) : ∃ last ∈ first :: rest, ∀ other ∈ rest, ¬last < other := by
  induction rest with
  | nil => exact ⟨first, .head _, List.forall_mem_nil _⟩
  | cons next rest ih =>
    obtain ⟨last, mem, all⟩ := ih
    by_cases later : last < next
    · refine ⟨next, by simp, List.forall_mem_cons.2 ⟨Instant.irrefl _, fun other mem => ?_⟩⟩
      have := all other mem
      simp only [Instant.lt_def] at *
      omega
    · exact ⟨last, by simpa using (List.mem_cons.1 mem).imp_right .inr, List.forall_mem_cons.2 ⟨later, all⟩⟩

namespace Party.Careful
variable {p : Party} {evidence : Evidence} {timing : Timing} {s : Statement} {a : Act} {e : Event}
    (h : p.Careful evidence)
include h

theorem tenure {tenure : Tenure} (held : tenure ∈ (p.own evidence timing).tenures) :
    ∃ s ∈ p.shown evidence, s.sort = .accept ∧ s.revision = some tenure.revision ∧
      tenure.began = s.event { author := p.principal.name, revision := tenure.revision } := by
  obtain ⟨index, within, rfl⟩ := List.mem_mapIdx.1 held
  obtain ⟨s, mem, is⟩ := List.mem_filterMap.1
    (firstBy_subset _ _ ((sortBy_perm ..).mem_iff.1 (List.getElem_mem within)))
  obtain ⟨mem, test⟩ := List.mem_filter.1 mem
  obtain ⟨sort, reads⟩ := of_decide_eq_true test
  have mem := h.reads.1 ⟨mem, reads⟩
  obtain ⟨revision, names, is⟩ := Option.map_eq_some_iff.1 is
  refine ⟨s, mem, sort, ?_⟩
  simp only [← is]
  exact ⟨names, by simp only [Reader.acceptance, own_word, h.not_custodial, h.event mem]; rfl⟩

/-- What the places say of an act and an acceptance. -/
theorem around (mem : s ∈ p.shown evidence) (sort : s.sort = .accept) (done : a ∈ p.acts) :
    (s.place + 2 ≤ p.place evidence a ∧ s.number < a.instant.turn ∧ s.clock ≤ a.instant.time) ∨
    (p.place evidence a + 2 ≤ s.place ∧ a.instant.turn < s.number ∧ a.instant.time ≤ s.clock) := by
  have next : s.nextNumber = s.number + 1 := by simp [Said.nextNumber, sort]
  obtain _ | _ | ⟨-, records⟩ := h.position done mem
  · omega
  · omega
  · simpa [sort] using records.sort

theorem marks_acceptance (mem : s ∈ p.shown evidence) (sort : s.sort = .accept) (author : String) (revision : Nat) :
    p.conduct.Marks (p.place evidence) (s.event { author, revision }) s.instant := by
  refine h.possible.marks rfl rfl rfl ⟨Int.le_refl _, Int.le_refl _⟩ fun f a x => ?_
  have around := h.around mem sort x.done
  have first := x.earliest; have last := x.latest; have places := x.places
  simp only [Event.IsEarlier, Moment.lt_def, Instant.lt_def, Bounds.Holds, Statement.event,
    Said.instant] at first last places ⊢
  omega

theorem marks_watched (mem : s ∈ p.shown evidence) (sort : s.sort = .accept) {tenure : Tenure} {author : String}
    (began : tenure.began = s.event { author, revision := tenure.revision }) (time : Int) :
    ∃ start, p.conduct.Marks (p.place evidence) (tenure.watchedFrom time) start ∧ (tenure.watchedFrom time).latest.time = start.time ∧
      (tenure.watchedFrom time).direction = .received ∧
        if s.clock < (tenure.watchedFrom time).earliest.time then s.clock < start.time ∧ start.turn = -1 else start = s.instant := by
  simp only [Tenure.watchedFrom, began]
  split
  next => exact ⟨s.instant, h.marks_acceptance mem sort .., rfl, rfl, by simp [Statement.event]⟩
  next later =>
    simp only [Statement.event] at later ⊢
    have most : max (Moment.mk time (firstPlace - 1)) ⟨s.clock, s.place⟩ = ⟨time, firstPlace - 1⟩ :=
      if_neg (by simp only [Moment.lt_def]; omega)
    rw [most]
    refine ⟨⟨time, -1⟩, h.possible.marks rfl rfl rfl ⟨Int.le_refl _, Int.le_refl _⟩ fun f a x => ?_,
      rfl, trivial, by simp [Int.not_le.1 later]⟩
    have around := h.around mem sort x.done
    have turn := (h.act_form x.done).1
    have bounds : firstPlace ≤ p.place evidence a ∧ p.place evidence a ≤ lastPlace := h.placeOf_bounds _
    have first := x.earliest; have last := x.latest; have places := x.places
    simp only [Event.IsEarlier, Moment.lt_def, Instant.lt_def, Bounds.Holds] at first last places ⊢
    omega

theorem knew {peer : Principal} {role : String} {start due : Event} {time more : Int} (ends : start.latest.time ≤ time + more)
    (mem : peer ∈ evidence.governance.peers p.principal.name role) (active : peer.active time)
    (knew : (p.own evidence timing).history.knewOf peer.name role start due) :
    peer.name ∈ p.known evidence.governance more role time := by
  have old : (p.own evidence timing).history.word.isOldImport = false := by
    simp [Reader.history, Word.isOldImport, Word.imported, h.not_custodial]
  simp only [History.knewOf, old, Bool.false_or, Bool.and_eq_true, List.any_eq_true, decide_eq_true_eq] at knew
  obtain ⟨⟨s, owned, ⟨early, mentions⟩, -⟩, -⟩ := knew
  obtain ⟨listed, owns⟩ := List.mem_filter.1 owned
  obtain ⟨stamp, own⟩ := (h.signed_of_owns listed owns).1
  obtain ⟨-, -, message, acknowledged, -⟩ := Evidence.statement listed
  refine List.mem_map_of_mem (List.mem_filter.2 ⟨mem, Bool.and_eq_true_iff.2 ⟨active, List.any_eq_true.2 ⟨_, own, ?_⟩⟩⟩)
  simp only [Statement.mentions, message, acknowledged, Bool.or_eq_true, Bool.and_eq_true, Option.any_eq_true,
    decide_eq_true_eq, Moment.lt_def] at mentions early ⊢
  refine ⟨by omega, mentions.imp (.imp_right fun ⟨m, is, to⟩ => ?_) fun ⟨m, is, author⟩ => ?_⟩
  · obtain ⟨-, letter, named, is, -⟩ := h.ids.message h.possible is
    exact ⟨letter, named, by simpa [Message.recipients, is.2.2.1] using to⟩
  · obtain ⟨id, acknowledges, is⟩ := Option.bind_eq_some_iff.1 is
    obtain ⟨-, letter, named, is, -⟩ := h.ids.message h.possible is
    exact ⟨letter, by simp [acknowledges, named], Option.some.inj (is.2.1.symm.trans author)⟩

theorem not_forbidden (keeps : p.KeepsProhibitions evidence.governance) {duty : Duty} {when : Term} {message : Message}
    (held : duty ∈ evidence.governance.duties p.principal message.revision) (rule : duty.prohibition = some when)
    (found : (p.own evidence timing).history.eventOf .sent duty.kind message = some e) :
    (p.own evidence timing).history.forbids duty when e ≠ some true := by
  obtain ⟨recorded, rfl⟩ : message.recorded ∧ e.message = message := by simpa using List.find?_some found
  have mem : e ∈ (p.own evidence timing).events .sent duty.kind := List.mem_of_find?_eq_some found
  simp only [Reader.events, Reader.claimed, own_wide, Bool.false_eq_true, if_false, List.append_nil,
    List.mem_append] at mem
  obtain ⟨s, mem, a, records, way, kind, revision, covers, -⟩ :=
    h.signed_event (mem.resolve_right fun mem => by simp [(Reader.hole_event mem).2] at recorded)
  obtain ⟨_, own⟩ := h.signed mem
  intro yes
  have broke := (History.reads_doing (history := (p.own evidence timing).history) h.fits rfl
    (h.ids.signed h.possible) covers duty.var).holds
    when _ yes
  simp [keeps _ own a covers.done way records _ revision duty held kind.symm when rule] at broke

theorem not_omitted {stop : Int} (keeps : p.KeepsDuties evidence.governance stop) (soon : stop ≤ never)
    {tenure : Tenure}
    {duty : Duty} {terms : Obligation} {start : Event} {period : Nat} (mem : tenure ∈ (p.own evidence timing).tenures)
    (held : duty ∈ evidence.governance.duties p.principal tenure.revision) (rule : duty.obligation = some terms)
    (counted : 1 ≤ period) (first : terms.trigger.isSome → period = 1)
    (starts : (terms.trigger = none ∧ ∃ time, start = tenure.watchedFrom time) ∨
      start ∈ (p.own evidence timing).events (terms.startedBy duty).1 (terms.startedBy duty).2) :
    Occasion.breached ⟨(p.own evidence timing).history, duty, terms, tenure, start, period⟩ stop ≠ some true := by
  intro breached
  let o : Occasion := ⟨(p.own evidence timing).history, duty, terms, tenure, start, period⟩
  obtain ⟨late, arises, unexcused, -⟩ := Occasion.of_breached breached
  obtain ⟨s, shown, sort, revision, began⟩ := h.tenure mem
  have within : 0 < terms.within :=
    have ⟨registry, sealed, mem⟩ := Governance.mem_duties held
    h.verified.2.2.2 registry sealed duty mem terms rule
  have obliged : (s.instant, duty, terms) ∈ p.obligations evidence.governance :=
    have ⟨_, own⟩ := h.signed shown
    List.mem_flatMap.2 ⟨_, List.mem_filter.2 ⟨own, decide_eq_true sort⟩, List.mem_flatMap.2
      ⟨_, Option.mem_toList.2 revision, List.mem_filterMap.2 ⟨duty, held, by rw [rule]; rfl⟩⟩⟩
  have due {time : Int} (ends : start.latest.time = time) : time + period * terms.within < stop := by
    simp only [Occasion.deadline, Occasion.allowed] at late
    omega
  -- A start that was not moved stands for a demand.
  have stands (holders : String → Int → List String) (instant : Instant) (trigger : Option Act) (unmoved : ¬o.isMoved)
      (marks : p.conduct.Marks (p.place evidence) start instant)
      (ends : start.latest.time = instant.time) (recurs : terms.trigger = none → trigger = none)
      (triggered : ∀ t ∈ terms.trigger, ∃ a, trigger = some a ∧ p.conduct.Covers (p.place evidence) start a ∧ a.instant = instant) :
      let d : Demand := ⟨p.conduct, holders, duty, terms, instant, trigger, period⟩
      o.Means (p.place evidence) d ∧ d.deadline < stop :=
    ⟨⟨⟨h.fits, rfl, rfl, rfl, Occasion.now_unmoved marks unmoved, recurs, triggered, within, nofun⟩, rfl, marks, counted,
      Int.le_trans (Int.le_of_lt (due ends)) soon⟩, due ends⟩
  have allowed : terms.within ≤ period * terms.within := by
    simpa using Int.mul_le_mul_of_nonneg_right (a := 1) (b := period) (by omega) (Int.le_of_lt within)
  have unmet {d : Demand} {more : Int} (means : o.Means (p.place evidence) d) (holders : d.holders = p.known evidence.governance more)
      (ends : start.latest.time ≤ d.start.time + more) (due : d.deadline < stop) : ¬d.Met := fun met =>
    have ⟨to, name, mem, answered⟩ :=
      means.not_sent rfl (fun _ peer mem counts => holders ▸ h.knew ends mem (o.counts_allows means.marks.divides.time peer _ counts)) breached
    met name mem ⟨mem, means.answered name _ answered, means.excused to due _ unexcused⟩
  obtain ⟨recurs, time, rfl⟩ | listed := starts
  · obtain ⟨edge, marks, ends, way, is⟩ := h.marks_watched shown sort began time
    split at is
    case isFalse recent =>
      obtain ⟨means, due⟩ := stands (p.known evidence.governance (period * terms.within)) edge none
        (by simpa [Occasion.isMoved, o, recurs, way, began, Statement.event] using recent) marks ends (fun _ => rfl) (by simp [recurs])
      exact unmet means rfl (by dsimp only; omega) due (keeps.recurring _ obliged recurs edge period counted (.inl is) due)
    next later =>
    -- The start was moved. The true one is the last before it, and some period from that one ends within this period.
    have moved : o.isMoved := by simpa [Occasion.isMoved, o, recurs, way, began, Statement.event] using later
    let real (instant : Instant) (n : Nat) : Demand :=
      ⟨p.conduct, p.known evidence.governance (n * terms.within), duty, terms, instant, none, n⟩
    let meets (letter : Letter) : Prop := ∃ instant, (real instant 1).matching letter
    classical
    let starts := p.acts.filter fun a => a.direction = .sent ∧ a.letter.kind = duty.kind ∧ s.instant < a.instant ∧
      a.instant.time < edge.time ∧ meets a.letter
    obtain ⟨last, among, latest⟩ := exists_last s.instant (starts.map (·.instant))
    obtain ⟨old, since, runs⟩ : last.time < edge.time ∧ ¬last < s.instant ∧ (real last 1).RunsFrom s.instant meets := by
      obtain rfl | mem := List.mem_cons.1 among
      · exact ⟨is.1, Instant.irrefl _, .inl rfl⟩
      obtain ⟨a, listed, rfl⟩ := List.mem_map.1 mem
      obtain ⟨sent, kind, after, old, meets⟩ := of_decide_eq_true (List.mem_filter.1 listed).2
      exact ⟨old, Instant.asymm after, .inr ⟨after, a, (List.mem_filter.1 listed).1, rfl, sent, kind, meets⟩⟩
    obtain ⟨n, one, inside⟩ := exists_period (start := last.time) (time := edge.time + period * terms.within) within (by omega)
    have soon : edge.time + period * terms.within ≤ never := Int.le_trans (Int.le_of_lt (due ends)) soon
    have asks : o.Asks (p.place evidence) (real last n) :=
      ⟨h.fits, rfl, rfl, rfl, Occasion.now_moved h.possible moved rfl (by simp only [o, began]; exact ⟨rfl, rfl, rfl⟩)
        (show p.conduct.Marks _ tenure.began _ from began ▸ h.marks_acceptance shown sort ..) marks ⟨since, Instant.asymm (.inl old)⟩,
        fun _ => rfl, by simp [o, recurs], within, nofun⟩
    have active {peer : Principal} (counts : o.counts peer = some true) : peer.active last.time := by
      have always := (Option.filter_eq_some_iff.1 counts).2
      simp only [moved, Bool.not_true, Bool.false_or, decide_eq_true_eq] at always
      simp only [Instant.lt_def, Said.instant] at since
      exact peer.enrolled_allows ⟨by simp only [o, began, Statement.event]; omega, by simp only [o]; omega⟩ _ always
    obtain ⟨to, name, mem, silent⟩ :=
      asks.not_sent rfl (fun _ _ mem counts => h.knew (by simp only [o, real]; omega) mem (active counts)) breached
    refine keeps.recurring _ obliged recurs last n one runs (Int.lt_of_le_of_lt inside.1 (due ends)) name mem ⟨mem, ?_,
      asks.excused_any to moved marks.divides.time soon (due ends)
        ⟨by simp only [Demand.deadline, Occasion.allowed, o, real]; omega, inside.1⟩ _ unexcused⟩
    refine List.any_eq_false.2 fun a done response => ?_
    simp only [Bool.and_eq_true, decide_eq_true_eq] at response
    obtain ⟨way, addressed, after, timely, matching⟩ := response
    by_cases early : a.instant.time < edge.time
    · refine latest _ (List.mem_map_of_mem (List.mem_filter.2 ⟨done, decide_eq_true ⟨way.1, way.2, ?_, early, last, matching⟩⟩)) after
      simp only [Instant.lt_def] at after since ⊢
      omega
    · refine List.any_eq_false.1 (asks.answered_after marks soon name _ silent) a done ?_
      have turn := (h.act_form done).1
      simp only [Bool.and_eq_true, decide_eq_true_eq]
      exact ⟨way, addressed, by simp only [Instant.lt_def]; omega, Int.le_trans timely inside.1, matching⟩
  simp only [Occasion.arises, Truth.and_eq_true, Truth.trueIf_eq_true] at arises
  obtain ⟨a, way, kind, covers, pinned⟩ := h.sure_event listed arises.1
  have after : tenure.began.precedes start = some true := by
    have arises := arises.2
    cases is : terms.trigger with
    | none =>
      have sent : start.direction = .sent := by simpa [Obligation.startedBy, is] using covers.direction.trans way
      simp only [is, sent, if_true, Truth.and_eq_true] at arises
      exact arises.1
    | some t =>
      simp only [is, Truth.and_eq_true] at arises
      exact arises.2.1
  rw [began] at after
  have since := of_decide_eq_true ((h.marks_acceptance shown sort ..).follows _ _ covers _ after)
  have ends : start.latest.time = a.instant.time := pinned.resolve_right fun ⟨earliest, first⟩ => by
    have earlier := (Event.of_precedes after).resolve_right (·.2.1 rfl)
    have := (h.form (h.signed shown)).2.2.2.2.1; have := (h.place_bounds shown).1
    simp only [Event.IsEarlier, Moment.lt_def, Statement.event, earliest, first, firstPlace] at earlier
    omega
  have marks := (h.fits (timing := timing)).marks covers
  cases is : terms.trigger with
  | none =>
    simp only [Obligation.startedBy, is, Option.elim_none] at way kind
    obtain ⟨means, due⟩ := stands (p.known evidence.governance (period * terms.within)) _ none
      (by simp [Occasion.isMoved, o, covers.direction, way]) marks ends (fun _ => rfl) (by simp [is])
    simp only [is, covers.direction.trans way, if_true, Truth.and_eq_true] at arises
    exact unmet means rfl (by dsimp only; omega) due (keeps.recurring _ obliged is _ period counted
      (.inr ⟨since, a, covers.done, rfl, way, kind, _, means.matching covers _ arises.2.2⟩) due)
  | some t =>
    obtain ⟨means, due⟩ := stands (p.known evidence.governance 0) _ (some a) (by simp [Occasion.isMoved, o, is]) marks ends
      (by simp [is]) fun _ _ => ⟨a, rfl, covers, rfl⟩
    cases first (by simp [is])
    simp only [is, Truth.and_eq_true] at arises
    simp only [Obligation.startedBy, is, Option.elim_some] at way kind
    exact unmet means rfl (by dsimp only; omega) due (keeps.triggers _ obliged t is a covers.done ⟨way, kind, since⟩ (means.reads.holds _ _ arises.2.1) due)

/-- Whatever everybody's word is taken to be. -/
theorem no_breach {span : Span} (keeps : p.KeepsDuties evidence.governance span.stop) (soon : span.stop ≤ never)
    (wide : History) : ∀ case ∈ Holder.cases ⟨(p.own evidence timing).history, wide, span⟩,
        case.ownWord ≠ some true := by
  intro case listed yes
  obtain prohibited | obliged := List.mem_append.1 listed
  · obtain judged | unseen := List.mem_append.1 prohibited
    · obtain ⟨event, -, among⟩ := List.mem_flatMap.1 judged
      obtain ⟨each, applies, rfl⟩ := List.mem_map.1 among
      obtain ⟨duty, held, is⟩ := List.mem_filterMap.1 (List.mem_filter.1 applies).1
      obtain ⟨when, rule, rfl⟩ := Option.map_eq_some_iff.1 is
      obtain ⟨e, found, forbids⟩ := Option.bind_eq_some_iff.1 yes
      exact h.not_forbidden keeps.prohibitions held rule found (Option.filter_eq_some_iff.1 forbids).1
    · obtain ⟨_, -, inTenure⟩ := List.mem_flatMap.1 unseen
      obtain ⟨_, -, ofDuty⟩ := List.mem_flatMap.1 inTenure
      obtain ⟨_, -, rfl⟩ := List.mem_map.1 ofDuty
      cases yes
  obtain ⟨tenure, -, inTenure⟩ := List.mem_flatMap.1 obliged
  obtain ⟨duty, held, ofDuty⟩ := List.mem_flatMap.1 inTenure
  obtain ⟨terms, rule, ofTerms⟩ := List.mem_flatMap.1 ofDuty
  obtain ⟨⟨message, start⟩, occasion, ofStart⟩ := List.mem_flatMap.1 ofTerms
  obtain ⟨period, counted, first, rfl⟩ := Holder.mem_periods ofStart (by simp [yes])
  obtain ⟨o, own, breached⟩ := Option.bind_eq_some_iff.1 yes
  obtain ⟨mine, found, started⟩ := Option.bind_eq_some_iff.1 own
  obtain ⟨begins, is, rfl⟩ := Option.map_eq_some_iff.1 started
  have revision : mine.revision = tenure.revision := by simpa using List.find?_some found
  refine h.not_omitted keeps soon (List.mem_of_find?_eq_some found) (revision ▸ held)
    (Option.mem_toList.1 rule) counted first
    ?_ breached
  cases message with
  | some message => exact .inr (List.mem_of_find?_eq_some is)
  | none =>
    refine .inl ⟨?_, _, (Option.some.inj is).symm⟩
    obtain mem | mem := List.mem_append.1 (List.mem_ite_nil_left.1 occasion).2
    · exact Option.isNone_iff_eq_none.1 (List.mem_ite_nil_right.1 mem).1
    · obtain ⟨_, -, same⟩ := List.mem_map.1 mem
      cases same

end Party.Careful
end Audita
