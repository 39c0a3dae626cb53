import Audita.Lemmas.Word

/-! What is so of the events in either history. -/
namespace Audita
variable {evidence : Evidence} {e : Event} {m : Message} {a : Act}

theorem Message.Is.shows {m : Message} {l : Letter} (h : m.Is l) (id : m.id = l.id) : m.Shows l := by
  obtain ⟨kind, author, to, cites, saw, links, time, fields⟩ := h
  refine ⟨.inr id, .inr kind, by simp [author], by simp [to], ?_, fun _ => id, time, fun field value is => fields (field, value) ?_⟩
  · exact fun ids is => ⟨by simpa [cites, eq_comm] using is, saw, links⟩
  · obtain ⟨_, _, split, -⟩ := List.lookup_eq_some_iff.1 is
    simp [split]

theorem Reader.hole_event {r : Reader} {direction kind} (mem : e ∈ r.holes direction kind) :
    e.sure = false ∧ e.message.recorded = false := by
  simp only [Reader.holes, List.mem_append, List.mem_map, List.mem_ite_nil_right, List.mem_singleton] at mem
  obtain (⟨_, -, rfl⟩ | ⟨-, rfl⟩) | ⟨_, -, rfl⟩ := mem <;> exact ⟨rfl, rfl⟩

theorem Reader.claimed_event {r : Reader} {kind} (mem : e ∈ r.claimed kind) : e.sure = false := by
  obtain ⟨_, -, rfl⟩ := List.mem_map.1 (List.mem_ite_nil_right.1 mem).2
  rfl

theorem Reader.event_message (r : Reader) (s : Statement) (m : Message) : (r.event s m).message = m := by
  unfold Reader.event
  split <;> rfl

theorem Evidence.Verified.distinct (h : evidence.Verified) (principal : Principal) (timing : Timing) (reading : Reading)
    (direction : Direction) (kind : String) :
    (Reader.events ⟨evidence.word principal, timing, reading⟩ direction kind).Pairwise
      fun a b => a.sure → b.sure → a.message.id ≠ b.message.id := by
  have add {events doubtful : List Event} (distinct : events.Pairwise fun a b => a.sure → b.sure →
    a.message.id ≠ b.message.id)
      (unsure : ∀ e ∈ doubtful, e.sure = false) :
      (events ++ doubtful).Pairwise fun a b => a.sure → b.sure → a.message.id ≠ b.message.id :=
    List.pairwise_append.2 ⟨distinct, List.pairwise_of_forall_mem_list fun _ mem _ _ => by simp [unsure _ mem],
      fun _ _ _ mem => by simp [unsure _ mem]⟩
  cases direction with
  | received => exact add ((firstBy_distinct ..).imp fun differ _ _ => differ) fun _ mem => (Reader.hole_event mem).1
  | sent =>
    refine add (add ?_ fun _ => Reader.claimed_event) fun _ mem => (Reader.hole_event mem).1
    refine List.pairwise_filterMap.2 (List.pairwise_filter.2 ((h.sorted principal).imp_of_mem ?_))
    intro s t x y differ sends too e is f also _ _
    have id {s : Statement} {m : Message} (mem : s ∈ (evidence.word principal).statements) (is : s.message = some m) :
        m.id = s.id :=
      (Evidence.message_mem ((Evidence.statement mem).2.2.1 ▸ is)).2
    obtain ⟨m, one, rfl⟩ := Option.map_eq_some_iff.1 is
    obtain ⟨n, other, rfl⟩ := Option.map_eq_some_iff.1 also
    simp only [decide_eq_true_eq, Reader.reads, Bool.and_eq_true, Bool.not_eq_true'] at sends too
    simpa only [Reader.event_message, id x one, id y other] using differ.2.2 sends.2.2.1 too.2.2.1

namespace Party.ChecksIds
variable {p : Party} (ids : p.ChecksIds evidence) (possible : p.conduct.Possible)
include ids possible

theorem message {id : String} (is : evidence.message id = some m) :
    m.id = id ∧ ∃ letter, p.conduct.named id = some letter ∧ m.Is letter ∧ m.Shows letter := by
  obtain ⟨mem, rfl⟩ := Evidence.message_mem is
  obtain ⟨letter, named, is⟩ := ids m mem
  exact ⟨rfl, letter, named, is, is.shows (possible.ids _ _ named).1.symm⟩

theorem of_act (done : a ∈ p.acts) (mem : m ∈ evidence.messages) (id : m.id = a.letter.id) : m.Is a.letter ∧
    m.Shows a.letter := by
  obtain ⟨letter, named, is⟩ := ids m mem
  cases (id ▸ named : p.conduct.named a.letter.id = some letter).symm.trans (possible.signed a done)
  exact ⟨is, is.shows id⟩

theorem signed : p.conduct.Signed (evidence.word p.principal).message := fun _ _ is =>
  (ids.message possible is).imp_right (·.imp fun _ => .imp_right (·.2))

/-- An arrival that is shown only by a citation did come before the citing message. -/
theorem only_cited (had : p.CitesWhatItHad) {timing reading kind}
    (listed : e ∈ Reader.onlyCited ⟨evidence.word p.principal, timing, reading⟩ kind) :
    ∃ s ∈ (evidence.word p.principal).statements, s.sort = .message ∧
      Reader.reads ⟨evidence.word p.principal, timing, reading⟩ s ∧
      ∃ m, e = Reader.justBefore ⟨evidence.word p.principal, timing, reading⟩ s m ∧
        ∀ b ∈ p.acts, b.direction = .sent → s.id = b.letter.id → ∃ a ∈ p.acts,
          a.direction = .received ∧ a.letter.kind = kind ∧ m.id = a.letter.id ∧ m.Shows a.letter ∧
              a.instant < b.instant := by
  obtain ⟨s, chosen, among⟩ := List.mem_flatMap.1 listed
  obtain ⟨said, test⟩ := List.mem_filter.1 chosen
  obtain ⟨m, cited, event⟩ := List.mem_map.1 among
  refine ⟨s, said, (of_decide_eq_true test).1, (of_decide_eq_true test).2, m, event.symm, fun b sent way id => ?_⟩
  obtain ⟨recorded, sorted⟩ := List.mem_filter.1 cited
  obtain ⟨sort, other, -⟩ := of_decide_eq_true sorted
  obtain ⟨name, names, found⟩ := List.mem_filterMap.1 recorded
  have cites : name ∈ b.letter.named := by
    rw [(Evidence.statement said).2.2.1] at names
    cases is : evidence.message s.id <;> rw [is] at names
    · cases names
    · exact (ids.of_act possible sent (Evidence.message_mem is).1 ((Evidence.message_mem is).2.trans id)).2.cited names
  obtain ⟨same, letter, named, is, shows⟩ := ids.message possible found
  obtain ⟨a, done, arrived, rfl⟩ := had b sent way _ cites letter named fun same =>
    other (is.2.1.trans (congrArg some same))
  have id := (possible.ids _ _ named).1
  exact ⟨a, done, arrived, is.1.symm.trans sort, same.trans id.symm, shows,
    possible.causal a done b sent (.inr way) (id ▸ cites)⟩

end Party.ChecksIds
end Audita
