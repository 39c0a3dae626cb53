import Audita.Lemmas.Safe
import Audita.Lemmas.WideWord

/-! A duty that a party really broke is a case that is not false in everybody's word. -/
namespace Audita

theorem Case.everybodysWord_of_kept {case : Case} (h : case.breached = some false) : case.everybodysWord = some false :=
  of_decide_eq_true (Truth.settle_eq_false.1 h).2

theorem Truth.Allows.ne_false {truth : Truth} {x : Bool} (h : truth.Allows x) (so : x = true) : truth ≠ some false :=
  fun no => by simp [h _ no] at so

theorem Truth.Allows.ne_true {truth : Truth} {x : Bool} (h : truth.Allows x) (not : x = false) : truth ≠ some true :=
  fun yes => by simp [h _ yes] at not

namespace Occasion.Asks
variable {place : Act → Int} {o : Occasion} {d : Demand} {time : Int} (h : o.Asks place d) (start : o.start.times.Holds time)
  (holders : ∀ role, d.holders role d.start.time = o.history.word.governance.holders o.history.holder role time)
include h start holders

theorem every_addressee : ∀ to ∈ o.addressees, to = d.recipients.filter (· ≠ anyone) := by
  cases to : o.terms.to with
  | anyone | principal => exact h.addressees (by rw [to]; rfl)
  | role role =>
    intro names is
    obtain ⟨certain, rfl⟩ := Option.ite_some_none_eq_some.1 is
    have certain := List.all_eq_true.1 (Bool.and_eq_true_iff.1 certain).2
    have held (peers : List Principal)
        (all : ∀ each ∈ (peers.map fun peer => (peer.name, o.counts peer)).filter (·.2 ≠ some false),
          each.2 = some true) :
        ((peers.map fun peer => (peer.name, o.counts peer)).filter (·.2 ≠ some false)).map (·.1) =
          (peers.filter (·.active time)).map (·.name) := by
      rw [List.filter_map, List.map_map]
      refine congrArg _ (List.filter_congr fun peer mem => ?_)
      have allows := o.counts_allows start peer
      by_cases no : o.counts peer = some false
      · simp [no, allows _ no]
      · simp [no, allows _ (all _ (List.mem_filter.2 ⟨List.mem_map_of_mem mem, decide_eq_true no⟩))]
    simp only [Occasion.recipients, Demand.recipients, h.terms, to, holders, Governance.holders] at certain ⊢
    split at certain
    next some => rw [if_pos some, held _ fun each mem => of_decide_eq_true (certain each mem)]
    next none =>
      rw [if_neg none, List.map_cons, held _ fun each mem => of_decide_eq_true (certain each (.tail _ mem))]
      simp

/-- Some recipient that may count is this one, unless this is `anyone`. -/
theorem recipient {name : String} (mem : name ∈ anyone :: d.recipients)
    (counts : name = anyone ∨ (o.history.word.governance.principals.find? (·.name = name)).any
      (·.active time)) :
    ∃ each ∈ o.recipients, each.2 ≠ some false ∧ (name = anyone ∨ each.1 = name) := by
  have allows (peer : Principal) := (o.counts_allows start peer).ne_false
  unfold Occasion.recipients
  cases to : o.terms.to with
  | anyone => exact ⟨_, .head _, by simp, .inl (by simpa [Demand.recipients, h.terms, to] using mem)⟩
  | role role =>
    dsimp only
    obtain rfl | holds := List.mem_cons.1 mem
    · split
      next some =>
        obtain ⟨each, listed, yes⟩ := List.any_eq_true.1 some
        exact ⟨each, listed, by simp [of_decide_eq_true yes], .inl rfl⟩
      next => exact ⟨_, .head _, by simp, .inl rfl⟩
    · simp only [Demand.recipients, h.terms, to, holders] at holds
      obtain ⟨peer, active, same⟩ := List.mem_map.1 holds
      have open_ := allows peer (List.mem_filter.1 active).2
      have listed : (peer.name, o.counts peer) ∈
        ((o.history.word.governance.peers o.history.holder role).map
          fun peer => (peer.name, o.counts peer)).filter (·.2 ≠ some false) :=
        List.mem_filter.2 ⟨List.mem_map_of_mem (List.mem_filter.1 active).1, decide_eq_true open_⟩
      exact ⟨(peer.name, o.counts peer), by split; exact listed; exact .tail _ listed, open_, .inr same⟩
  | principal term =>
    dsimp only
    by_cases any : name = anyone
    · (repeat' split) <;> exact ⟨_, .head _, by first | assumption | simp, .inl any⟩
    obtain ⟨peer, found, active⟩ := (Option.any_eq_true ..).1 (counts.resolve_left any)
    split
    next text known =>
      obtain rfl : name = text := by simpa [h.named known to, any] using mem
      rw [found, Option.elim_some, if_neg (allows peer active)]
      exact ⟨_, .head _, allows peer active, .inr rfl⟩
    next =>
      exact ⟨_, .tail _ (List.mem_map_of_mem (List.mem_of_find?_eq_some found)), by simp,
        .inr (by simpa using List.find?_some found)⟩

/-- Where a message was really not sent in the time that is allowed, some recipient may count and may have had no response. -/
theorem unanswered {name : String} {edge : Instant} (marks : d.conduct.Marks place o.start edge) (soon : edge.time + o.allowed ≤ never)
    (inside : ¬edge < d.start ∧ edge.time + o.allowed ≤ d.deadline) (mem : name ∈ anyone :: d.recipients) (silent : d.answered name = false)
    (counts : name = anyone ∨ (o.history.word.governance.principals.find? (·.name = name)).any (·.active time)) :
    ∃ each ∈ o.unmet, each.2 ≠ some false := by
  obtain ⟨each, mem, open_, same⟩ := h.recipient start holders mem counts
  refine ⟨_, List.mem_map_of_mem mem, fun no => ?_⟩
  simp only [Truth.and_eq_false, Truth.not_eq, Truth.trueIf_ne_false, open_, Bool.not_false, false_or, or_false] at no
  obtain ⟨act, done, response⟩ := List.any_eq_true.1 (h.answered_after marks soon _ _ no)
  refine List.any_eq_false.1 silent act done ?_
  simp only [Bool.and_eq_true, decide_eq_true_eq, Instant.lt_def] at response inside ⊢
  exact ⟨response.1, same.elim .inl (· ▸ response.2.1), by omega, by omega, response.2.2.2.2⟩

omit holders in
/-- An omission is not false while its message may be unsent and unexcused. -/
theorem not_kept {stop : Int} (held : o.stillHeld ≠ some false) (arises : o.arises ≠ some false) (due : time + o.allowed < stop)
    (unsent : ∃ each ∈ o.unmet, each.2 ≠ some false) (unexcused : o.excused stop ≠ some true) : o.breached stop ≠ some false := by
  obtain ⟨each, mem, open_⟩ := unsent
  intro no
  rw [breached, owed, if_neg arises] at no
  have no := Truth.any_eq_false.1 no _ (List.mem_map_of_mem mem)
  simp only [Truth.and_eq_false, Truth.not_eq, Truth.settle_eq_false, arises, held, open_, Bool.not_false, unexcused, or_false,
    decide_eq_true_eq] at no
  have := h.sooner; have early := start.1
  simp only [Occasion.deadline, Event.times] at no early
  omega

end Occasion.Asks

namespace Party.Observed
variable {p : Party} {made : Said → Instant} {evidence : Evidence} {settled : Bool} {s : Statement} {span : Span}
  {links : Option Links} (h : p.Observed made evidence)
include h

theorem follows {links : Links} (doubtful : links.AreDoubtful) (only : p.FollowsOnly evidence links) : p.conduct.Follows links := by
  refine ⟨doubtful.doubtful, fun letter signed message id kind => ?_⟩
  by_cases none : letter.follows kind = []
  · exact ⟨[], List.nil_sublist _, none.symm, nofun⟩
  obtain ⟨link, mem⟩ := List.exists_mem_of_ne_nil _ (mt List.map_eq_nil_iff.2 none)
  obtain rfl := of_decide_eq_true (List.mem_filter.1 mem).2
  obtain ⟨picks, sub, same⟩ := List.sublist_map_iff.1 (only letter signed link (List.mem_filter.1 mem).1)
  refine ⟨picks, doubtful.byId message ▸ id ▸ sub.trans List.filter_sublist, ?_, fun pick mem => ?_⟩
  · clear sub
    generalize letter.follows link.1 = ids at same
    induction picks generalizing ids with
    | nil => simpa using same.symm
    | cons pick _ ih =>
      obtain ⟨first, rest, rfl, found, same⟩ := List.map_eq_cons_iff.1 same
      rw [List.map_cons, ih rest same, (Evidence.message_mem found).2]
  · obtain ⟨_, -, found⟩ := List.mem_map.1 (show some pick.item ∈ (letter.follows link.1).map evidence.message from
      same ▸ List.mem_map_of_mem mem)
    obtain ⟨rfl, followed, named, -, shows⟩ := h.ids.message h.possible found
    exact ⟨by simpa using (List.mem_filter.1 (sub.subset mem)).2, followed, named, shows⟩

theorem against {sent : String} {duty : Duty} (follows : ∀ given ∈ links, p.conduct.Follows given)
    (broke : p.SentAgainst evidence sent duty) (judged : sent ∈ span.messages) :
    ∃ case ∈ ((evidence.holder p.principal span settled).withLinks links).judged, case.everybodysWord ≠ some false ∧
      case.message = some sent ∧ case.guards = duty.guards ∧ case.period = none := by
  obtain ⟨said, own, sort, rfl, a, done, id, revision, names, held, kind, when, rule, forbidden⟩ := broke
  obtain ⟨s, mem, rfl⟩ := h.statement own
  obtain ⟨b, also, -, same, chain, m, among, message, under, named, covers⟩ :=
    h.sent (upTo := span.stop) (settled := settled) mem sort
  cases h.possible.once a done b also (id.trans same)
  cases Option.some.inj (under.symm.trans names)
  have sort' := (h.ids.of_act h.possible done among named).1.1
  obtain ⟨e, listed, rfl, covered⟩ : ∃ e ∈ (p.wide evidence span.stop settled).events .sent m.kind, e.message = m ∧
      p.Covered made evidence e a := by
    refine ⟨_, List.mem_append_left _ (List.mem_append_left _ (List.mem_filterMap.2
      ⟨s, List.mem_filter.2 ⟨mem, decide_eq_true ⟨sort, chain.trans sort'.symm, h.reads mem⟩⟩,
        Option.map_eq_some_iff.2 ⟨m, message, rfl⟩⟩)), ?_, ?_⟩
    · exact Reader.event_message _ s m
    · exact (covers _).2
  have formed := h.formed.2.2.2 _ among
  refine ⟨_, List.mem_flatMap.2 ⟨e, List.mem_filter.2 ⟨List.mem_flatMap.2 ⟨_, formed.2, listed⟩,
    decide_eq_true ⟨formed.1, (named.trans id).symm ▸ judged⟩⟩,
      List.mem_map_of_mem (a := (duty, when)) (List.mem_filter.2
      ⟨List.mem_filterMap.2 ⟨duty, held, by rw [Option.mem_def.1 rule]; rfl⟩, decide_eq_true (kind.trans sort'.symm)⟩)⟩,
        ?_, congrArg some (named.trans id), rfl, rfl⟩
  exact ((History.reads_doing (history := { (p.wide evidence span.stop settled).history with links }) h.fits rfl
    (h.ids.signed h.possible) covered
    duty.var follows).holds when).ne_false forbidden

theorem prohibition (follows : ∀ given ∈ links, p.conduct.Follows given) (broke : p.BrokeProhibition evidence span) :
    ∃ case ∈ ((evidence.holder p.principal span settled).withLinks links).judged, case.everybodysWord ≠ some false :=
  have ⟨said, own, sort, judged, a, done, id, revision, names, _, held, rest⟩ := broke
  (h.against follows ⟨said, own, sort, rfl, a, done, id, revision, names, held, rest⟩ judged).imp fun _ => .imp_right (·.1)

theorem marks (mem : s ∈ p.statements evidence) (upTo : Int) (revision : Nat) :
    p.conduct.Marks (fun act => p.placeAt made evidence act.instant)
      ((p.wide evidence upTo settled).acceptance s revision)
      (made s.toSaid) := by
  obtain ⟨first, last, place, sure, early, late, wider, event⟩ := h.event (upTo := upTo) (settled := settled) mem
  simp only [Reader.acceptance, wide_word, h.not_custodial, Bool.false_eq_true, if_false, event]
  refine h.possible.marks rfl rfl rfl ⟨early, late⟩ fun f a x => ?_
  have position := h.position mem a.instant
  have from_ := x.earliest; have to := x.latest; have places := x.places
  simp only [Event.IsEarlier, Moment.lt_def, Instant.lt_def, Instant.eq_iff, Bounds.Holds] at position from_ to places ⊢
  omega

/-- The tenure of an accepted revision began by then, and ends only as a later revision is accepted. -/
theorem tenure (mem : s ∈ p.statements evidence) (sort : s.sort = .accept) {revision : Nat}
    (names : s.revision = some revision)
    (upTo : Int) : ∃ tenure ∈ (p.wide evidence upTo settled).tenures, tenure.revision = revision ∧
      (∃ t ∈ p.statements evidence, (t.sort = .accept ∧ t.revision = some revision ∧ ¬made s.toSaid < made t.toSaid) ∧
        tenure.began = (p.wide evidence upTo settled).acceptance t revision) ∧
      ∀ ended ∈ tenure.ended, ∃ t ∈ p.statements evidence, ∃ next > revision,
        t.sort = .accept ∧ t.revision = some next ∧ ended = (p.wide evidence upTo settled).acceptance t next := by
  let r := p.wide evidence upTo settled
  let accepted := (r.word.statements.filter fun said => said.sort = .accept ∧ r.reads said).filterMap fun said =>
    said.revision.map fun revision => (revision, r.acceptance said revision)
  let firsts := sortBy (fun each => [(each.1 : Int)]) (firstBy (·.1) accepted)
  obtain ⟨front, back, split⟩ := List.append_of_mem mem
  obtain ⟨first, kept, same, t, early, before, began⟩ : ∃ first ∈ firstBy (·.1) accepted, first.1 = revision ∧
      ∃ t ∈ p.statements evidence, (t.sort = .accept ∧ t.revision = some revision ∧ ¬made s.toSaid < made t.toSaid) ∧
        first.2 = r.acceptance t first.1 := by
    have halves : r.word.statements = (front ++ [s]) ++ back := by simpa [r] using split
    simp only [accepted]
    rw [halves, List.filter_append, List.filterMap_append]
    refine Exists.elim (firstBy_keeps (·.1) (item := (revision, r.acceptance s revision)) (List.mem_filterMap.2
      ⟨s, List.mem_filter.2 ⟨by simp, decide_eq_true ⟨sort, h.reads mem⟩⟩, by rw [names]; rfl⟩))
      fun first ⟨among, kept, same⟩ => ⟨first, kept, same, ?_⟩
    obtain ⟨t, chosen, is⟩ := List.mem_filterMap.1 among
    obtain ⟨_, number, rfl⟩ := Option.map_eq_some_iff.1 is
    obtain earlier | itself := List.mem_append.1 (List.mem_filter.1 chosen).1
    · exact ⟨t, split ▸ List.mem_append_left _ earlier,
        ⟨(of_decide_eq_true (List.mem_filter.1 chosen).2).1, number.trans (congrArg some same),
          Instant.asymm ((List.pairwise_append.1 (split ▸ h.sorted)).2.2 t earlier s (.head _)).2⟩, rfl⟩
    · cases List.mem_singleton.1 itself
      exact ⟨s, mem, ⟨sort, names, Instant.irrefl _⟩, rfl⟩
  obtain ⟨index, within, is⟩ := List.getElem_of_mem (l := firsts) ((sortBy_perm ..).mem_iff.2 kept)
  refine ⟨⟨firsts[index].1, firsts[index].2, firsts[index + 1]?.map (·.2)⟩, List.mem_mapIdx.2 ⟨index, within, rfl⟩,
    is ▸ same, ⟨t, early, before, by rw [is, ← same]; exact began⟩, fun ended ends => ?_⟩
  obtain ⟨next, found, rfl⟩ := Option.map_eq_some_iff.1 ends
  obtain ⟨also, follows⟩ := List.getElem?_eq_some_iff.1 found
  have rising : firsts.Pairwise fun a b => [(a.1 : Int)] ≤ [(b.1 : Int)] ∧ a.1 ≠ b.1 :=
    (sortBy_sorted ..).and ((sortBy_perm ..).symm.pairwise (firstBy_distinct ..) Ne.symm)
  have later := List.pairwise_iff_getElem.1 rising index (index + 1) within also (by omega)
  rw [is, follows, same, ← List.not_lt] at later
  obtain ⟨u, chosen, gives⟩ := List.mem_filterMap.1
    (firstBy_subset _ _ ((sortBy_perm ..).mem_iff.1 (List.mem_of_getElem? found)))
  obtain ⟨number, accepts, rfl⟩ := Option.map_eq_some_iff.1 gives
  simp only [List.cons_lt_cons_iff, List.lt_irrefl, and_false, or_false] at later
  exact ⟨u, (List.mem_filter.1 chosen).1, number,
    by omega, (of_decide_eq_true (List.mem_filter.1 chosen).2).1, accepts, rfl⟩

theorem obligation (follows : ∀ given ∈ links, p.conduct.Follows given) (soon : span.stop ≤ never) (broke : p.IgnoredTrigger made evidence span) :
    ∃ case ∈ ((evidence.holder p.principal span settled).withLinks links).obligations, case.everybodysWord ≠ some false := by
  obtain ⟨accept, own, sort, revision, names, a, done, since, holding, duty, held, terms, rule, trigger, triggered, way,
    kind,
    test, inSpan, due, name, owed, omitted, counts⟩ := broke
  have triggered : terms.trigger = some trigger := triggered
  obtain ⟨s, mem, rfl⟩ := h.statement own
  obtain ⟨tenure, listed, rfl, ⟨t, first, ⟨-, -, earlier⟩, began⟩, ends⟩ :=
    h.tenure (settled := settled) mem sort names span.stop
  obtain ⟨e, event, one, covers⟩ := h.shown (upTo := span.stop) (settled := settled) done
  let o : Occasion := ⟨{ (p.wide evidence span.stop settled).history with links }, duty, terms, tenure, e, 1⟩
  have within : 0 < terms.within :=
    have ⟨registry, sealed, mem⟩ := Governance.mem_duties held
    h.verified.2.2.2 registry sealed duty mem terms rule
  have fits := h.fits (upTo := span.stop) (settled := settled)
  have means : o.Means _ ⟨p.conduct, evidence.governance.holders p.principal.name, duty, terms, a.instant, a, 1⟩ :=
    ⟨⟨fits, rfl, rfl, rfl, Occasion.now_unmoved (fits.marks covers) (by simp [Occasion.isMoved, o, triggered]),
      by simp [o, triggered], fun _ _ => ⟨a, rfl, covers, rfl⟩, within, follows⟩,
      rfl, fits.marks covers, Nat.le_refl _, Int.le_trans (Int.le_of_lt due) soon⟩
  have after : tenure.began.precedes e ≠ some false := began ▸ ((h.marks first ..).follows _ _ covers).ne_false
    (decide_eq_true (by simp only [Instant.lt_def] at since earlier ⊢; omega))
  have before (ended) (is : tenure.ended = some ended) : e.precedes ended ≠ some false ∧
      a.instant.time ≤ ended.latest.time := by
    obtain ⟨u, said, next, larger, accepts, number, rfl⟩ := ends ended is
    have later := holding _ (h.own said) accepts next number larger
    have divides := (h.marks (settled := settled) said span.stop next).divides
    exact ⟨fun no => by simpa [later] using divides.after _ _ covers no,
      Int.le_trans (by rw [Instant.lt_def] at later; omega) divides.time.2⟩
  have arises : o.arises ≠ some false := by
    have holds := (means.reads.holds trigger.test).ne_false test
    have ended : tenure.ended.elim (some true) e.precedes ≠ some false := by
      cases is : tenure.ended
      · simp
      · exact (before _ is).1
    simp only [Occasion.arises, show o.terms.trigger = some trigger from triggered, ne_eq, Truth.and_eq_false, not_or]
    exact ⟨Truth.trueIf_ne_false, holds, after, ended⟩
  have times := covers.times
  simp only [Demand.deadline, Event.times, Bounds.Holds, Int.natCast_one, Int.one_mul] at inSpan times
  have late : a.instant.time + terms.within < span.stop := by simpa [Demand.deadline] using due
  have occasion : (some e.message, e) ∈ ((evidence.holder p.principal span settled).withLinks links).occasions tenure duty terms := by
    refine List.mem_ite_nil_left.2 ⟨fun over =>
      ?_, List.mem_append_right _ (List.mem_map.2 ⟨e, List.mem_filter.2 ⟨?_, ?_⟩, ?_⟩)⟩
    · obtain ⟨ended, is, old⟩ := (Option.any_eq_true ..).1 over
      have old : ended.latest.time < span.start - terms.within := of_decide_eq_true old
      have := (before ended is).2
      omega
    · simp only [Obligation.startedBy, triggered, Option.elim_some, ← way, ← kind]
      exact event
    · refine decide_eq_true ⟨decide_eq_true (show span.start - _ ≤ _ ∧ _ ≤ span.stop by omega),
        decide_eq_true ⟨after, ?_⟩⟩
      cases is : tenure.ended
      · rfl
      · exact decide_eq_true (before _ is).1
    · simp [one, triggered]
  refine ⟨((evidence.holder p.principal span settled).withLinks links).omission o
    (((evidence.holder p.principal span settled).withLinks links).ownOccasion o e.message) e.message,
    List.mem_flatMap.2 ⟨tenure, listed,
      List.mem_flatMap.2 ⟨duty, held, List.mem_flatMap.2 ⟨terms, Option.mem_toList.2 rule,
      List.mem_flatMap.2 ⟨_, occasion, ?_⟩⟩⟩⟩, means.not_kept covers.times (by simp [Occasion.stillHeld, o, triggered]) arises due
        (means.unanswered covers.times (fun _ => rfl) means.marks means.soon ⟨Instant.irrefl _, Int.le_refl _⟩ owed omitted.2.1 counts)
        ((means.excused (means.every_addressee covers.times fun _ => rfl) due).ne_true omitted.2.2)⟩
  rw [Holder.periods]
  exact List.mem_ite_nil_left.2 ⟨fun both => arises both.1, .head _⟩

end Party.Observed
end Audita
