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
    ∃ start, p.conduct.Marks (p.place evidence) (tenure.watchedFrom time) start ∧ ¬start < s.instant ∧
      (tenure.watchedFrom time).latest.time = start.time := by
  simp only [Tenure.watchedFrom, began]
  split
  next => exact ⟨s.instant, h.marks_acceptance mem sort .., Instant.irrefl _, rfl⟩
  next later =>
    simp only [Statement.event] at later ⊢
    have most : max (Moment.mk time (firstPlace - 1)) ⟨s.clock, s.place⟩ = ⟨time, firstPlace - 1⟩ :=
      if_neg (by simp only [Moment.lt_def]; omega)
    rw [most]
    refine ⟨⟨time, -1⟩, h.possible.marks rfl rfl rfl ⟨Int.le_refl _, Int.le_refl _⟩ fun f a x => ?_,
      by simp only [Instant.lt_def, Said.instant]; omega, rfl⟩
    have around := h.around mem sort x.done
    have turn := (h.act_form x.done).1
    have bounds : firstPlace ≤ p.place evidence a ∧ p.place evidence a ≤ lastPlace := h.placeOf_bounds _
    have first := x.earliest; have last := x.latest; have places := x.places
    simp only [Event.IsEarlier, Moment.lt_def, Instant.lt_def, Bounds.Holds] at first last places ⊢
    omega

theorem knew {peer : Principal} {role : String} {start due : Event} {time : Int} (ends : start.latest.time = time)
    (mem : peer ∈ evidence.governance.peers p.principal.name role) (active : peer.active time)
    (knew : (p.own evidence timing).history.knewOf peer.name role start due) :
    peer.name ∈ p.known evidence.governance role time := by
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
  obtain ⟨late, arises, -⟩ := Occasion.of_breached breached
  obtain ⟨s, shown, sort, revision, began⟩ := h.tenure mem
  have within : 0 < terms.within :=
    have ⟨registry, sealed, mem⟩ := Governance.mem_duties held
    h.verified.2.2.2 registry sealed duty mem terms rule
  have obliged : (s.instant, duty, terms) ∈ p.obligations evidence.governance :=
    have ⟨_, own⟩ := h.signed shown
    List.mem_flatMap.2 ⟨_, List.mem_filter.2 ⟨own, decide_eq_true sort⟩, List.mem_flatMap.2
      ⟨_, Option.mem_toList.2 revision, List.mem_filterMap.2 ⟨duty, held, by rw [rule]; rfl⟩⟩⟩
  -- The demand that the occasion stands for was not met, and fell due in time.
  have unmet (instant : Instant) (trigger : Option Act) (marks : p.conduct.Marks (p.place evidence) start instant)
      (ends : start.latest.time = instant.time) (recurs : terms.trigger = none → trigger = none)
      (triggered : ∀ t ∈ terms.trigger, ∃ a, trigger = some a ∧ p.conduct.Covers (p.place evidence) start a ∧
        a.instant = instant) :
      let d : Demand := ⟨p.conduct, p.known evidence.governance, duty, terms, instant, trigger, period⟩
      o.Means (p.place evidence) d ∧ d.deadline < stop ∧ ¬d.Met := by
    intro d
    have due : d.deadline < stop := by
      simp only [Occasion.deadline, Occasion.allowed] at late
      simp only [d, Demand.deadline]
      omega
    have means : o.Means (p.place evidence) d :=
      ⟨h.fits, rfl, rfl, rfl, rfl, marks, recurs, triggered, within, counted, by omega, nofun⟩
    exact ⟨means, due, means.not_met rfl (fun _ _ mem active => h.knew ends mem active) breached⟩
  obtain ⟨recurs, time, rfl⟩ | listed := starts
  · obtain ⟨instant, marks, since, ends⟩ := h.marks_watched shown sort began time
    obtain ⟨-, due, not⟩ := unmet instant none marks ends (fun _ => rfl) (by simp [recurs])
    exact not (keeps.recurring _ obliged recurs instant since period counted due)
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
    obtain ⟨-, due, not⟩ := unmet _ none marks ends (fun _ => rfl) (by simp [is])
    exact not (keeps.recurring _ obliged is _ (Instant.asymm since) period counted due)
  | some t =>
    obtain ⟨means, due, not⟩ := unmet _ (some a) marks ends (by simp [is]) fun _ _ => ⟨a, rfl, covers, rfl⟩
    cases first (by simp [is])
    simp only [is, Truth.and_eq_true] at arises
    simp only [Obligation.startedBy, is, Option.elim_some] at way kind
    exact not (keeps.triggers _ obliged t is a covers.done ⟨way, kind, since⟩ (means.reads.holds _ _ arises.2.1) due)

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
