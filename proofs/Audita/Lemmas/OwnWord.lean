import Audita.Lemmas.Reader

/-! A careful party's true history fits its own word, whatever the others say. -/
namespace Audita

namespace Party
variable {p : Party} {evidence : Evidence} {timing : Timing} {s : Statement} {a : Act} {e : Event} {m : Message}

def own (p : Party) (evidence : Evidence) (timing : Timing) : Reader := ⟨evidence.word p.principal, timing, .ownWord⟩

@[simp] theorem own_word : (p.own evidence timing).word = evidence.word p.principal := rfl
@[simp] theorem own_wide : (p.own evidence timing).reading.wide = false := rfl

/-- The event of a statement. -/
def _root_.Audita.Statement.event (s : Statement) (message : Message) : Event :=
  { message, earliest := ⟨s.clock, s.place⟩, latest := ⟨s.clock, s.place⟩, places := ⟨s.place, s.place⟩ }

/-- The event covers an act, and ends at its time unless it may be of any age. -/
def Pins (p : Party) (evidence : Evidence) (e : Event) (a : Act) : Prop :=
  p.conduct.Covers (p.place evidence) e a ∧
    (e.latest.time = a.instant.time ∨ (e.earliest = ⟨longAgo, firstPlace⟩ ∧ e.places.earliest = firstPlace))

namespace Careful
variable (h : p.Careful evidence)
include h

theorem message_of (done : a ∈ p.acts) (is : evidence.message a.letter.id = some m) :
    m.id = a.letter.id ∧ m.Is a.letter ∧ m.Shows a.letter :=
  have ⟨mem, id⟩ := Evidence.message_mem is
  ⟨id, h.ids.of_act h.possible done mem id⟩

theorem reads : s ∈ (evidence.word p.principal).statements ∧
    (p.own evidence timing).reads s ↔ s ∈ p.shown evidence := by
  have same : (p.own evidence timing).reads s = (evidence.word p.principal).owns s := by
    rw [Reader.reads, own_wide, own_word, Word.owns]
    cases s.void <;> rfl
  rw [h.mem_shown, same]

theorem when (mem : s ∈ p.shown evidence) : (p.own evidence timing).when s = ⟨s.clock, s.clock⟩ := by
  simp [Reader.when, Evidence.word, Said.asSigned, (h.form (h.signed mem)).2.2.2.1]

theorem event (mem : s ∈ p.shown evidence) (m : Message) : (p.own evidence timing).event s m = s.event m := by
  simp [Reader.event, h.when mem, h.not_custodial, Reader.lastPlaceOf, (h.mem_shown.1 mem).2, Statement.event]

theorem act (mem : s ∈ p.shown evidence) (sort : s.sort = .message ∨ s.sort = .receipt) : ∃ a ∈ p.acts, s.Records a :=
  have ⟨_, own⟩ := h.signed mem
  (h.signs.2 _ own sort :)

theorem pins (mem : s ∈ p.shown evidence) (done : a ∈ p.acts) (records : s.Records a) (shows : e.message.Shows a.letter)
    (id : e.message.id = a.letter.id) (direction : e.direction = a.direction) (latest : e.latest = ⟨s.clock, s.place⟩)
    (last : e.places.latest = s.place)
    (first : (e.earliest.time ≤ s.clock ∧ e.earliest.place ≤ s.place) ∧ e.places.earliest ≤ s.place) :
        p.Pins evidence e a := by
  have numbers := records.numbers
  have here : p.place evidence a = s.place := (h.placeOf_compare mem _).2.2 (by omega) (by omega)
  refine ⟨⟨done, shows, direction, fun _ =>
    id, ?_, ?_, by simp only [Bounds.Holds]; omega, fun _ b also same => .inl ?_⟩,
    .inl (by simp [latest, numbers.1])⟩
  · simp only [Moment.lt_def]; omega
  · simp only [Moment.lt_def, latest]; omega
  · obtain ⟨_, -⟩ | ⟨_, -⟩ | ⟨-, too⟩ := h.position also mem
    · omega
    · omega
    · exact h.same_instant also done (too.1.trans records.1.symm)

theorem mem_sends {kind : String} :
    s ∈ (p.own evidence timing).sends kind ↔ s ∈ p.shown evidence ∧ s.sort = .message ∧ s.chain = kind := by
  rw [← h.reads (timing := timing)]
  simp only [Reader.sends, List.mem_filter, own_word, decide_eq_true_eq]
  grind

theorem sent (mem : s ∈ p.shown evidence) (sort : s.sort = .message) :
    ∃ a ∈ p.acts, ∃ m, s.Records a ∧ a.direction = .sent ∧ s.message = some m ∧ s.revision = some m.revision ∧
      m.id = a.letter.id ∧ m.Shows a.letter := by
  obtain ⟨a, done, records⟩ := h.act mem (.inl sort)
  have way : a.direction = .sent := by
    cases way : a.direction
    · simpa [sort] using (records.2.2.2 way).1
    · rfl
  have statement := Evidence.statement (h.mem_shown.1 mem).1
  obtain ⟨m, is, revision⟩ := h.verified.2.2.1 _ statement.1 (h.sound mem) sort
  have both := h.message_of done ((records.2.2.1 way).2 ▸ is)
  exact ⟨a, done, m, records, way, statement.2.2.1.trans is, revision, both.1, both.2.2⟩

theorem signed_event {kind : String} (listed : e ∈ (p.own evidence timing).signed kind) :
    ∃ s ∈ p.shown evidence, ∃ a, s.Records a ∧ a.direction = .sent ∧ a.letter.kind = kind ∧
      s.revision = some e.message.revision ∧ p.Pins evidence e a := by
  obtain ⟨s, sends, is⟩ := List.mem_filterMap.1 listed
  obtain ⟨mem, sort, chain⟩ := h.mem_sends.1 sends
  obtain ⟨a, done, m, records, way, message, revision, id, shows⟩ := h.sent mem sort
  simp only [message, Option.map_some, h.event mem, Option.some.injEq] at is
  subst is
  exact ⟨s, mem, a, records, way, records.2.1 ▸ chain, revision,
    h.pins mem done records shows id way.symm rfl rfl (by simp [Statement.event])⟩

theorem receipt (mem : s ∈ p.shown evidence) (done : a ∈ p.acts) (records : s.Records a)
    (way : a.direction = .received) :
    ∃ e, (p.own evidence timing).receipt s a.letter.kind = some e ∧ e.message.id = a.letter.id ∧
        p.Pins evidence e a := by
  obtain ⟨-, acknowledges, other, -⟩ := records.2.2.2 way
  have statement := Evidence.statement (h.mem_shown.1 mem).1
  have low := (h.place_bounds mem).1
  simp only [Reader.receipt, statement.2.2.2.1, acknowledges, Option.bind_some, Option.getD_some]
  cases is : evidence.message a.letter.id with
  | none =>
    simp only [Option.filter_none, h.event mem]
    exact ⟨_, rfl, rfl, h.pins mem done records
      (by constructor <;> simp [Event.doubtful, Statement.event]) rfl way.symm rfl rfl
      (by simp [Event.doubtful, Statement.event])⟩
  | some m =>
    obtain ⟨id, is, shows⟩ := h.message_of done is
    have author : m.author ≠ some (p.own evidence timing).holder := by
      rw [is.2.1]
      exact fun same => other ((Option.some.inj same).trans statement.2.1.symm)
    simp only [Option.filter_some, is.1, decide_true, if_true, author, if_false, Reader.acknowledged, own_word,
      h.not_custodial, own_wide, Bool.false_eq_true, false_and, h.event mem]
    cases (p.own evidence timing).perhapsAgain s m
    · exact ⟨_, rfl, id, h.pins mem done records shows id way.symm rfl rfl (by simp [Statement.event])⟩
    · exact ⟨_, rfl, id, h.pins mem done records shows id way.symm rfl rfl
        (by simp only [Option.elim_some, Event.since, Statement.event, firstPlace]; omega)⟩

theorem receipt_event {kind : String} (listed : e ∈ (p.own evidence timing).receipts kind) :
    ∃ a, a.direction = .received ∧ a.letter.kind = kind ∧ e.message.id = a.letter.id ∧ p.Pins evidence e a := by
  obtain ⟨s, chosen, is⟩ := List.mem_filterMap.1 listed
  obtain ⟨said, test⟩ := List.mem_filter.1 chosen
  obtain ⟨sort, rfl, reads, -⟩ := of_decide_eq_true test
  have mem := h.reads.1 ⟨said, reads⟩
  obtain ⟨a, done, records⟩ := h.act mem (.inr sort)
  have way : a.direction = .received := by
    cases way : a.direction
    · rfl
    · simpa [sort] using (records.2.2.1 way).1
  obtain ⟨_, also, pins⟩ := h.receipt (timing := timing) mem done records way
  cases (records.2.1 ▸ is).symm.trans also
  exact ⟨a, way, records.2.1.symm, pins⟩

theorem cited_event {kind : String} (listed : e ∈ (p.own evidence timing).onlyCited kind) :
    ∃ a, a.direction = .received ∧ a.letter.kind = kind ∧ p.Pins evidence e a := by
  obtain ⟨s, said, sort, reads, m, rfl, cited⟩ := h.ids.only_cited h.possible h.cites listed
  have mem := h.reads.1 ⟨said, reads⟩
  obtain ⟨b, sent, _, records, way, -⟩ := h.sent mem sort
  obtain ⟨a, done, arrived, kind, id, shows, before⟩ := cited b sent way (records.2.2.1 way).2
  have numbers := records.numbers
  rw [Instant.lt_def] at before
  have early : p.place evidence a + 2 ≤ s.place ∧ a.instant.time ≤ s.clock := by
    obtain ⟨-, _, _⟩ | ⟨one, -, other⟩ | ⟨-, too⟩ := h.position done mem
    · omega
    · exact ⟨one, other⟩
    · have := too.numbers; omega
  have low : firstPlace ≤ p.place evidence a := (h.placeOf_bounds _).1
  have := (h.act_form done).2.1
  rw [← own]
  simp only [Reader.justBefore, h.event mem, Statement.event]
  refine ⟨a, arrived, kind, ⟨done, shows, arrived.symm, fun _ => id, ?_, ?_, ?_, fun _ _ _ _ => .inr ?_⟩,
    .inr ⟨rfl, rfl⟩⟩
  all_goals simp only [Moment.lt_def, Bounds.Holds]; omega

theorem sure_event {direction kind} (mem : e ∈ (p.own evidence timing).events direction kind) (sure : e.sure) :
    ∃ a, a.direction = direction ∧ a.letter.kind = kind ∧ p.Pins evidence e a := by
  cases direction with
  | sent =>
    simp only [Reader.events, Reader.claimed, own_wide, Bool.false_eq_true, if_false, List.append_nil,
      List.mem_append] at mem
    obtain ⟨_, -, a, -, way, kind, -, pins⟩ :=
      h.signed_event (mem.resolve_right fun mem => by simp [(Reader.hole_event mem).1] at sure)
    exact ⟨a, way, kind, pins⟩
  | received =>
    have mem := firstBy_subset _ _ ((List.mem_append.1 mem).resolve_right fun mem =>
      by simp [(Reader.hole_event mem).1] at sure)
    obtain mem | mem := List.mem_append.1 mem
    · exact (h.receipt_event mem).imp fun _ => .imp_right (.imp_right (·.2))
    obtain mem | mem := List.mem_append.1 mem
    · exact h.cited_event mem
    obtain ⟨m, -, is⟩ := List.mem_filterMap.1 mem
    simp only [Reader.unacknowledged, own_word, h.not_custodial, own_wide, Bool.false_eq_true, false_and, or_self,
      if_false] at is
    obtain ⟨_, -, rfl⟩ := Option.map_eq_some_iff.1 is
    cases sure

theorem in_hole (done : a ∈ p.acts) (missing : ∀ s ∈ p.shown evidence, ¬s.Records a) (author : a.direction = .sent →
    a.letter.author = p.principal.name) :
    ∃ e ∈ (p.own evidence timing).holes a.direction a.letter.kind, p.conduct.Covers (p.place evidence) e a := by
  obtain ⟨hole, among, after, before, ended⟩ := h.hidden done missing false
  let r := p.own evidence timing
  refine ⟨r.hidden a.direction a.letter.kind (r.extent hole) (r.places hole), List.mem_append_left _ ?_, ?_⟩
  · obtain rfl | mem := List.mem_cons.1 among
    · have ends : (p.own evidence timing).endsInHole := rfl
      simp [ends, Word.isOldImport, Word.imported, h.not_custodial, r]
    · exact List.mem_append_left _ (List.mem_map_of_mem mem)
  have bounds : firstPlace ≤ p.place evidence a ∧ p.place evidence a ≤ lastPlace := h.placeOf_bounds _
  have form := h.act_form done
  have first : (r.extent hole).earliest ≤ a.instant.time ∧ (r.places hole).earliest ≤ p.place evidence a := by
    simp only [r, Reader.extent, Reader.places, own_word, h.not_custodial, Bool.false_eq_true, and_false, if_false]
    cases is : hole.after with
    | none => exact ⟨form.2.1, bounds.1⟩
    | some s =>
      obtain ⟨mem, early⟩ := after s is
      have := s.next_bounds
      simp only [Option.elim_some, h.when mem]
      obtain _ | _ | ⟨-, records⟩ := h.position done mem
      · omega
      · omega
      · exact absurd records (missing s mem)
  have last : a.instant.time ≤ hole.before.elim never (r.when · |>.latest) ∧
      p.place evidence a ≤ (r.places hole).latest := by
    simp only [r, Reader.places, Reader.lastPlaceOf, own_word, own_wide, h.not_custodial, Bool.false_and,
      Bool.false_eq_true, if_false]
    cases is : hole.before with
    | none => exact ⟨form.2.2, bounds.2⟩
    | some s =>
      obtain ⟨mem, late⟩ := before s is
      have := s.next_bounds
      simp only [Option.elim_some, h.when mem]
      obtain _ | _ | ⟨-, records⟩ := h.position done mem
      · omega
      · omega
      · exact absurd records (missing s mem)
  have ends : a.instant.time ≤ (r.extent hole).latest := by
    have reaches : a.instant.time ≤ hole.ended.getD (hole.before.elim never (r.when · |>.latest)) := by
      cases is : hole.ended
      · exact last.1
      · exact ended _ is
    have prompt : hole.before.elim 0 (fun _ => (0 : Int)) = 0 := by cases hole.before <;> rfl
    simp only [r, Reader.extent, own_wide, Bool.false_eq_true, false_and, if_false, prompt] at reaches ⊢
    omega
  refine ⟨done, ?_, rfl, by simp [Reader.hidden], ?_, ?_, ⟨first.2, last.2⟩, fun sure => Bool.noConfusion sure⟩
  · refine ⟨.inl rfl, .inr rfl,
      fun name is => ?_, by simp [Reader.hidden], by simp [Reader.hidden], by simp [Reader.hidden],
      by simp [Reader.hidden], by simp [Reader.hidden]⟩
    simp only [Reader.hidden] at is
    split at is <;> cases is
    exact (author ‹_›).symm
  all_goals simp only [Reader.hidden, Moment.lt_def]; omega

theorem fits : p.conduct.Fits (p.place evidence) (p.own evidence timing).events where
  possible := h.possible
  ordered _ x _ y := h.ordered x y
  bounded _ _ := h.placeOf_bounds _
  happened _ _ _ mem sure := (h.sure_event mem sure).imp fun _ => .imp_right (.imp_right (·.1))
  shown a done := by
    by_cases missing : ∀ s ∈ p.shown evidence, ¬s.Records a
    · obtain ⟨e, mem, covers⟩ := h.in_hole (timing := timing) done missing (h.possible.authored a done)
      refine ⟨e, ?_, covers⟩
      generalize a.direction = direction at mem
      cases direction <;> exact List.mem_append_right _ mem
    obtain ⟨s, mem, records⟩ : ∃ s ∈ p.shown evidence, s.Records a := by
      false_or_by_contra
      next none => exact missing fun s mem records => none ⟨s, mem, records⟩
    cases way : a.direction with
    | sent =>
      have sort := (records.2.2.1 way).1
      obtain ⟨b, also, m, too, -, message, -, id, shows⟩ := h.sent mem sort
      cases h.same_instant done also (records.1.trans too.1.symm)
      refine ⟨_, List.mem_append_left _ (List.mem_append_left _ (List.mem_filterMap.2
        ⟨s, h.mem_sends.2 ⟨mem, sort, records.2.1⟩, by rw [message]; rfl⟩)), ?_⟩
      simp only [h.event mem]
      exact (h.pins mem done records shows id way.symm rfl rfl (by simp [Statement.event])).1
    | received =>
      obtain ⟨sort, -, -, revision⟩ := records.2.2.2 way
      obtain ⟨e, is, id, -⟩ := h.receipt (timing := timing) mem done records way
      have reads := (h.reads (timing := timing)).2 mem
      have listed : e ∈ (p.own evidence timing).receipts a.letter.kind :=
        List.mem_filterMap.2 ⟨s, List.mem_filter.2 ⟨reads.1, decide_eq_true ⟨sort, records.2.1, reads.2, revision⟩⟩, is⟩
      obtain ⟨first, among, kept, same⟩ := firstBy_keeps (fun e : Event => e.message.id) listed (back := _)
      refine ⟨first, List.mem_append_left _ kept, ?_⟩
      obtain ⟨b, -, -, also, pins⟩ := h.receipt_event among
      cases h.possible.once b pins.1.done a done (also.symm.trans (same.trans id))
      exact pins.1
  distinct := h.verified.distinct _ _ _

end Careful
end Party
end Audita
