import Audita.Lemmas.Timing

/-! The true history of a party that hands over its acts fits everybody's word, however it cheats. -/
namespace Audita

theorem Instant.eq_iff {a b : Instant} : a = b ↔ a.time = b.time ∧ a.turn = b.turn := by cases a; cases b; simp

namespace Party
variable {p : Party} {made : Said → Instant} {evidence : Evidence} {upTo : Int} {settled : Bool} {s : Statement}
    {a : Act}
  {e : Event} {m : Message}

def wide (p : Party) (evidence : Evidence) (upTo : Int) (settled : Bool) : Reader :=
  ⟨evidence.word p.principal, evidence.timing p.principal.name upTo, .everybodysWord settled⟩

@[simp] theorem wide_word : (p.wide evidence upTo settled).word = evidence.word p.principal := rfl
@[simp] theorem wide_wide : (p.wide evidence upTo settled).reading.wide = true := rfl

abbrev statements (p : Party) (evidence : Evidence) : List Statement := (evidence.word p.principal).statements

/-- Where an instant lies among its statements. -/
def placeAt (p : Party) (made : Said → Instant) (evidence : Evidence) (i : Instant) : Int :=
  greatestOf (p.statements evidence) (¬i < made ·.toSaid) (fun s =>
    if made s.toSaid < i then s.place + 2 else s.place) firstPlace

theorem placeAt_spec (i : Instant) :
    firstPlace ≤ p.placeAt made evidence i ∧
    (∀ s ∈ p.statements evidence, ¬i < made s.toSaid →
      (if made s.toSaid < i then s.place + 2 else s.place) ≤ p.placeAt made evidence i) ∧
    (p.placeAt made evidence i = firstPlace ∨ ∃ s ∈ p.statements evidence, ¬i < made s.toSaid ∧
      p.placeAt made evidence i = if made s.toSaid < i then s.place + 2 else s.place) :=
  greatestOf_spec ..

theorem placeAt_mono {i j : Instant} (lt : p.placeAt made evidence i < p.placeAt made evidence j) : i < j := by
  obtain ⟨low, above, -⟩ := placeAt_spec (p := p) (made := made) (evidence := evidence) i
  obtain ⟨-, -, first | ⟨t, mem, early, is⟩⟩ := placeAt_spec (p := p) (made := made) (evidence := evidence) j
  · omega
  · have above := above t mem
    split at is <;> split at above <;> simp only [Instant.lt_def] at * <;> omega

abbrev Covered (p : Party) (made : Said → Instant) (evidence : Evidence) :=
  p.conduct.Covers fun act => p.placeAt made evidence act.instant

namespace Observed
variable (h : p.Observed made evidence)
include h

theorem not_custodial : (evidence.word p.principal).custodial = false := by
  simpa [Word.custodial, Evidence.word] using h.whole.2.1

theorem own (mem : s ∈ p.statements evidence) : s.toSaid ∈ p.journal := h.whole.2.2.1 ▸ List.mem_map_of_mem mem

theorem statement {said : Said} (mem : said ∈ p.journal) : ∃ s ∈ p.statements evidence, s.toSaid = said :=
  List.mem_map.1 (h.whole.2.2.1 ▸ mem)

theorem reads (mem : s ∈ p.statements evidence) : (p.wide evidence upTo settled).reads s := by
  simp [Reader.reads, (h.whole.2.2.2.2 _ (h.own mem)).1]

theorem sorted : (p.statements evidence).Pairwise fun s t => s.place + 4 ≤ t.place ∧ made s.toSaid < made t.toSaid :=
  have order := h.whole.2.2.2.1
  ((h.verified.sorted p.principal).imp (·.1)).and (by rwa [← h.whole.2.2.1, List.pairwise_map] at order)

theorem position (mem : s ∈ p.statements evidence) (i : Instant) :
    (made s.toSaid < i ∧ s.place + 2 ≤ p.placeAt made evidence i) ∨
      (i < made s.toSaid ∧ p.placeAt made evidence i + 2 ≤ s.place) ∨
      (made s.toSaid = i ∧ p.placeAt made evidence i = s.place) := by
  obtain ⟨-, above, attained⟩ := placeAt_spec (p := p) (made := made) (evidence := evidence) i
  have above := above s mem
  have low := (h.verified.place mem).1
  rw [Instant.eq_iff]
  obtain first | ⟨t, also, early, is⟩ := attained
  · split at above <;> simp only [Instant.lt_def, firstPlace] at * <;> omega
  · obtain rfl | order | order := pairwise_cases h.sorted mem also <;> split at is <;> split at above <;>
      simp only [Instant.lt_def] at * <;> omega

theorem bounded (i : Instant) : firstPlace ≤ p.placeAt made evidence i ∧ p.placeAt made evidence i < lastPlace := by
  obtain ⟨low, -, first | ⟨t, mem, -, is⟩⟩ := placeAt_spec (p := p) (made := made) (evidence := evidence) i
  · rw [first]; decide
  · have := (Evidence.statement mem).2.2.2.2; have := h.verified.2.1
    simp only [lastPlace]
    omega

theorem when (mem : s ∈ p.statements evidence) :
    ((p.wide evidence upTo settled).when s).Holds (made s.toSaid).time := by
  have stamps := h.stamps _ (h.own mem)
  have clock := h.clock _ (h.own mem)
  have never_ahead := h.early _ (h.own mem)
  rw [Reader.when, wide_wide, if_pos rfl]
  obtain none | ⟨principal, enrolled, said, stamp, recorded, author, widened⟩ :=
    evidence.timing_find p.principal.name upTo (·.stamp = s.stamp)
  · have soon : evidence.mentioned s.id ≤ never := soonest_le_never _
    simp only [wide, none, Bounds.Holds]
    omega
  have stamp := of_decide_eq_true stamp
  obtain rfl : said = s.toSaid :=
    (pairwise_cases h.formed.1 recorded (Evidence.statement mem).1).resolve_right (by simp [stamp])
  have name := author.symm.trans (Evidence.statement mem).2.1
  obtain rfl : principal = p.principal :=
    (pairwise_cases h.formed.2.1 enrolled h.whole.1).resolve_right (by simp [name])
  obtain ⟨-, early, late⟩ := Evidence.mem_widen widened fun said => (made said).time
  have times : evidence.Times (fun said => (made said).time) p.journal :=
    ⟨h.whole.2.2.2.1.imp fun lt => by rw [Instant.lt_def] at lt; omega, h.stamps⟩
  refine ⟨Int.le_trans (early (h.formed.2.2.1 _ recorded)) ?_, late h.not_custodial (h.whole.2.2.1 ▸ times) ?_⟩
  · dsimp only; omega
  · show _ ≤ _ + evidence.governance.latency → _
    dsimp only; omega

theorem made_before (done : a ∈ p.acts) (way : a.direction = .received) (id : m.id = a.letter.id) :
    ((p.wide evidence upTo settled).sent m).earliest ≤ a.instant.time := by
  obtain ⟨-, -, -, old, -, dated⟩ := h.arrivals a done way
  simp only [Reader.sent]
  split
  · exact old
  obtain none | ⟨_, -, said, test, recorded, -, widened⟩ :=
    evidence.timing_find p.principal.name upTo fun said => said.id = m.id ∧ !said.void
  · exact Int.le_trans (Int.le_of_eq (congrArg Bounds.earliest none)) old
  · exact Int.le_trans ((Evidence.mem_widen widened fun _ => 0).2.1 (h.formed.2.2.1 _ recorded))
      (dated said recorded ((of_decide_eq_true test).1.trans id))

/-- The event of a statement. -/
theorem event (mem : s ∈ p.statements evidence) : ∃ first last place sure, first ≤ (made s.toSaid).time ∧
    (made s.toSaid).time ≤ last ∧ s.place ≤ place ∧ ∀ message, (p.wide evidence upTo settled).event s message =
      { message, earliest := ⟨first, s.place⟩, latest := ⟨last, s.place⟩, places := ⟨s.place, place⟩, sure } := by
  have times := h.when (upTo := upTo) (settled := settled) mem
  refine ⟨_, _, (p.wide evidence upTo settled).lastPlaceOf s, (evidence.word p.principal).owns s, times.1, times.2, ?_,
    fun _ => by simp [Reader.event, h.not_custodial]⟩
  have := (h.verified.place mem).2
  unfold Reader.lastPlaceOf
  split <;> omega

/-- An event that ends at a statement covers an act at that statement, or at any place before it if it may be there. -/
theorem covers (mem : s ∈ p.statements evidence) (done : a ∈ p.acts) (shows : e.message.Shows a.letter)
    (id : e.message.id = a.letter.id) (direction : e.direction = a.direction)
    (bounds : e.earliest.time ≤ a.instant.time ∧ (made s.toSaid).time ≤ e.latest.time ∧
      ((made s.toSaid = a.instant ∧ e.earliest.place ≤ s.place ∧ e.places.earliest ≤ s.place ∧
          s.place ≤ e.latest.place ∧ s.place ≤ e.places.latest) ∨
        (a.instant < made s.toSaid ∧ e.earliest.place = firstPlace ∧ e.places.earliest = firstPlace ∧
          s.place - 1 ≤ e.latest.place ∧ s.place - 1 ≤ e.places.latest))) : p.Covered made evidence e a := by
  have position := h.position mem a.instant
  have low := (h.bounded a.instant).1
  simp only [Instant.eq_iff, Instant.lt_def] at position bounds
  refine ⟨done, shows, direction, fun _ => id, ?_, ?_, ?_, fun _ b also same => ?_⟩
  iterate 3 simp only [Moment.lt_def, Bounds.Holds]; omega
  by_cases at_once : b.instant = a.instant
  · exact .inl ((pairwise_cases h.possible.ordered also done).resolve_right (by simp [at_once, Instant.irrefl]))
  · have other := h.position mem b.instant
    simp only [Instant.eq_iff, Instant.lt_def] at other at_once same
    exact .inr (by omega)

theorem sent (mem : s ∈ p.statements evidence) (sort : s.sort = .message) :
    ∃ a ∈ p.acts, a.direction = .sent ∧ s.id = a.letter.id ∧ s.chain = a.letter.kind ∧ ∃ m ∈ evidence.messages,
      s.message = some m ∧ s.revision = some m.revision ∧ m.id = a.letter.id ∧ ∀ sure,
        let e := { (p.wide evidence upTo settled).event s m with direction := .sent, sure }
        e.many = false ∧ p.Covered made evidence e a := by
  obtain ⟨a, done, way, id, chain, instant⟩ := h.signs.2 _ (h.own mem) sort
  obtain ⟨m, is, revision⟩ := h.verified.2.2.1 _ (Evidence.statement mem).1 (h.whole.2.2.2.2 _ (h.own mem)).1 sort
  obtain ⟨listed, same⟩ := Evidence.message_mem is
  obtain ⟨first, last, place, _, early, late, wider, event⟩ := h.event (upTo := upTo) (settled := settled) mem
  refine ⟨a, done, way, id, chain, m, listed, (Evidence.statement mem).2.2.1.trans is, revision, same.trans id,
    fun sure => ?_⟩
  simp only [event]
  exact ⟨trivial, h.covers mem done (h.ids.of_act h.possible done listed (same.trans id)).2 (same.trans id) way.symm
    ⟨instant ▸ early, late, .inl ⟨instant, Int.le_refl _, Int.le_refl _, Int.le_refl _, wider⟩⟩⟩

theorem receipt_event {kind : String} (listed : e ∈ (p.wide evidence upTo settled).receipts kind) :
    ∃ a, a.direction = .received ∧ a.letter.kind = kind ∧ e.many = false ∧ p.Covered made evidence e a := by
  obtain ⟨s, chosen, is⟩ := List.mem_filterMap.1 listed
  obtain ⟨mem, test⟩ := List.mem_filter.1 chosen
  obtain ⟨sort, chain, -⟩ := of_decide_eq_true test
  obtain ⟨a, done, way, acknowledges, same, delay⟩ := h.receipts _ (h.own mem) sort
  obtain ⟨addressed, other, recorded, -⟩ := h.arrivals a done way
  obtain ⟨m, found⟩ := Option.isSome_iff_exists.1 recorded
  obtain ⟨among, id⟩ := Evidence.message_mem found
  obtain ⟨truly, shows⟩ := h.ids.of_act h.possible done among id
  obtain ⟨first, last, place, sure, early, late, wider, event⟩ := h.event (upTo := upTo) (settled := settled) mem
  have sent := h.made_before (upTo := upTo) (settled := settled) done way id
  have low := (h.verified.place mem).1
  have author : m.author ≠ some (p.wide evidence upTo settled).holder := fun is =>
    other (Option.some.inj (truly.2.1.symm.trans is))
  have to : (p.wide evidence upTo settled).holder ∈ m.recipients :=
    by rw [Message.recipients, truly.2.2.1]; exact addressed
  have kinds : m.kind = kind := truly.1.trans (same.symm.trans chain)
  have latency : (evidence.word p.principal).governance = evidence.governance := rfl
  simp only [Reader.receipt, (Evidence.statement mem).2.2.2.1, acknowledges, Option.bind_some, found,
    Option.filter_some, kinds,
    decide_true, if_true, author, if_false, Reader.acknowledged, wide_word, h.not_custodial, wide_wide,
      Bool.false_eq_true, to,
    true_and, event, Option.some.injEq, latency] at is
  refine ⟨a, way, same.symm.trans chain, ?_⟩
  rw [← is]
  simp only [Instant.eq_iff, Instant.lt_def] at delay
  by_cases slow : evidence.governance.latency < last - ((p.wide evidence upTo settled).sent m).earliest <;>
    cases (p.wide evidence upTo settled).perhapsAgain s m <;>
    simp only [Option.elim_none, Option.elim_some, Event.since, slow, ↓reduceIte, true_and] <;>
    refine h.covers mem done shows id way.symm ?_ <;>
      simp only [Instant.eq_iff, Instant.lt_def, firstPlace, true_and] <;> omega

theorem cited_event {kind : String} (listed : e ∈ (p.wide evidence upTo settled).onlyCited kind) :
    ∃ a, a.direction = .received ∧ a.letter.kind = kind ∧ e.many = false ∧ p.Covered made evidence e a := by
  obtain ⟨s, mem, sort, -, m, rfl, cited⟩ := h.ids.only_cited h.possible h.cites listed
  obtain ⟨b, sent, way, named, -, instant⟩ := h.signs.2 _ (h.own mem) sort
  obtain ⟨a, done, arrived, kind, id, shows, before⟩ := cited b sent way named
  obtain ⟨first, last, place, sure, -, late, wider, event⟩ := h.event (upTo := upTo) (settled := settled) mem
  rw [← wide]
  simp only [Reader.justBefore, event]
  exact ⟨a, arrived, kind, trivial, h.covers mem done shows id arrived.symm
    ⟨(h.arrivals a done arrived).2.2.2.1, late,
      .inr ⟨instant ▸ before, rfl, rfl, Int.le_refl _, Int.sub_le_sub_right wider _⟩⟩⟩

theorem unacknowledged (m : Message) : (p.wide evidence upTo settled).unacknowledged m =
    some (Event.between m ((p.wide evidence upTo settled).sent m).earliest never).doubtful := by
  simp [Reader.unacknowledged, h.not_custodial]

theorem shown (done : a ∈ p.acts) :
    ∃ e ∈ (p.wide evidence upTo settled).events a.direction a.letter.kind, e.many = false ∧
        p.Covered made evidence e a := by
  cases way : a.direction with
  | sent =>
    obtain ⟨said, own, sort, id, chain, -⟩ := h.signs.1 a done way
    obtain ⟨s, mem, rfl⟩ := h.statement own
    obtain ⟨b, also, -, same, -, m, -, message, -, -, covers⟩ := h.sent (upTo := upTo) (settled := settled) mem sort
    cases h.possible.once a done b also (id.symm.trans same)
    exact ⟨_, List.mem_append_left _ (List.mem_append_left _ (List.mem_filterMap.2
      ⟨s, List.mem_filter.2 ⟨mem, decide_eq_true ⟨sort, chain, h.reads mem⟩⟩, by rw [message]; rfl⟩)), covers _⟩
  | received =>
    obtain ⟨addressed, other, recorded, -, soon, -⟩ := h.arrivals a done way
    obtain ⟨m, found⟩ := Option.isSome_iff_exists.1 recorded
    obtain ⟨among, id⟩ := Evidence.message_mem found
    have truly := (h.ids.of_act h.possible done among id).1
    let r := p.wide evidence upTo settled
    let unheard := (r.timing.addressed.filter (·.kind = a.letter.kind)).filterMap r.unacknowledged
    have listed : (Event.between m (r.sent m).earliest never).doubtful ∈ unheard :=
      List.mem_filterMap.2 ⟨m, List.mem_filter.2 ⟨List.mem_filter.2 ⟨among,
        by simp [Message.recipients, truly.2.2.1, truly.2.1, addressed, other]⟩, decide_eq_true truly.1⟩,
          h.unacknowledged m⟩
    obtain ⟨e, ways, kept, same⟩ := firstBy_keeps (fun e : Event => e.message.id) (back := [])
      (List.mem_append_right (r.receipts a.letter.kind) (List.mem_append_right (r.onlyCited a.letter.kind) listed))
    have same : e.message.id = a.letter.id := same.trans id
    rw [List.append_nil] at kept
    refine ⟨e, List.mem_append_left _ kept, ?_⟩
    have only (some : ∃ b : Act, b.direction = .received ∧ b.letter.kind = a.letter.kind ∧ e.many = false ∧
      p.Covered made evidence e b) :
        e.many = false ∧ p.Covered made evidence e a := by
      obtain ⟨b, -, -, one, covers⟩ := some
      cases h.possible.once b covers.done a done ((covers.named (.inr one)).symm.trans same)
      exact ⟨one, covers⟩
    obtain receipt | rest := List.mem_append.1 ways
    · exact only (h.receipt_event receipt)
    obtain cited | silent := List.mem_append.1 rest
    · exact only (h.cited_event cited)
    obtain ⟨n, sent, is⟩ := List.mem_filterMap.1 silent
    cases (h.unacknowledged n).symm.trans is
    have early := h.made_before (upTo := upTo) (settled := settled) (m := n) done way same
    have bounds := h.bounded a.instant
    refine ⟨rfl, done, (h.ids.of_act h.possible done (List.mem_filter.1 (List.mem_filter.1 sent).1).1 same).2, way.symm,
      fun _ => same, ?_, ?_, bounds.imp_right Int.le_of_lt, fun sure => Bool.noConfusion sure⟩
    all_goals simp only [Moment.lt_def, Event.doubtful, Event.between]; omega

theorem fits : p.conduct.Fits (fun act => p.placeAt made evidence act.instant)
    (p.wide evidence upTo settled).events where
  possible := h.possible
  ordered _ _ _ _ := placeAt_mono
  bounded _ _ := (h.bounded _).imp_right Int.le_of_lt
  shown _ done := (h.shown done).imp fun _ => .imp_right (·.2)
  distinct := h.verified.distinct _ _ _
  happened direction kind e listed sure := by
    cases direction with
    | sent =>
      have signed := (List.mem_append.1 ((List.mem_append.1 listed).resolve_right
        fun mem => by simp [(Reader.hole_event mem).1] at sure)).resolve_right fun mem =>
          by simp [Reader.claimed_event mem] at sure
      obtain ⟨s, sends, is⟩ := List.mem_filterMap.1 signed
      obtain ⟨mem, test⟩ := List.mem_filter.1 sends
      obtain ⟨sort, chain, -⟩ := of_decide_eq_true test
      obtain ⟨a, -, way, -, same, m, -, message, -, -, covers⟩ := h.sent (upTo := upTo) (settled := settled) mem sort
      rw [message] at is
      exact ⟨a, way, same.symm.trans chain, Option.some.inj is ▸ (covers _).2⟩
    | received =>
      have ways := firstBy_subset _ _ ((List.mem_append.1 listed).resolve_right fun mem =>
        by simp [(Reader.hole_event mem).1] at sure)
      obtain receipt | rest := List.mem_append.1 ways
      · exact (h.receipt_event receipt).imp fun _ => .imp_right (.imp_right (·.2))
      obtain cited | silent := List.mem_append.1 rest
      · exact (h.cited_event cited).imp fun _ => .imp_right (.imp_right (·.2))
      obtain ⟨n, -, is⟩ := List.mem_filterMap.1 silent
      cases (h.unacknowledged n).symm.trans is
      cases sure

end Observed
end Party
end Audita
