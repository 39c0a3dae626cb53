import Audita.Lemmas.Lists
import Audita.Lemmas.Obligation
import Audita.Safe

/-! Whatever is taken out of a careful party's word leaves a hole. -/
namespace Audita

theorem Said.next_cases (said : Said) :
    (said.sort = .heartbeat ∧ said.nextNumber = said.number) ∨
        (said.sort ≠ .heartbeat ∧ said.nextNumber = said.number + 1) := by
  by_cases h : said.sort = .heartbeat <;> simp [Said.nextNumber, h]

theorem Said.next_bounds (said : Said) : said.number ≤ said.nextNumber ∧ said.nextNumber ≤ said.number + 1 := by
  obtain ⟨-, _⟩ | ⟨-, _⟩ := said.next_cases <;> omega

theorem Said.Records.sort {said : Said} {act : Act} (h : said.Records act) : said.sort = .message ∨
    said.sort = .receipt := by
  cases way : act.direction
  · exact .inr (h.2.2.2 way).1
  · exact .inl (h.2.2.1 way).1

theorem Evidence.message_mem {evidence : Evidence} {id : String} {m : Message} (h : evidence.message id = some m) :
    m ∈ evidence.messages ∧ m.id = id :=
  ⟨List.mem_of_find?_eq_some h, by simpa using List.find?_some h⟩

theorem Evidence.statement {evidence : Evidence} {principal : Principal} {s : Statement}
    (mem : s ∈ (evidence.word principal).statements) :
    s.toSaid ∈ evidence.said ∧ s.author = principal.name ∧ s.message = evidence.message s.id ∧
      s.acknowledged = s.acknowledges.bind evidence.message ∧ 0 ≤ s.place ∧ s.place < 4 * evidence.said.length := by
  obtain ⟨each, listed, rfl⟩ := List.mem_map.1 mem
  have said := List.mem_filter.1 ((sortBy_perm ..).mem_iff.1 (List.fst_mem_of_mem_zipIdx listed))
  have index := List.snd_lt_of_mem_zipIdx listed
  rw [(sortBy_perm ..).length_eq] at index
  have := List.length_filter_le (fun said : Said => said.author = principal.name) evidence.said
  exact ⟨said.1, of_decide_eq_true said.2, rfl, rfl, by simp only [Evidence.resolve]; omega⟩

theorem Evidence.Verified.sorted {evidence : Evidence} (h : evidence.Verified) (principal : Principal) :
    let said := evidence.said.filter (·.author = principal.name)
    (evidence.word principal).statements.Pairwise fun s t => s.place + 4 ≤ t.place ∧
      ownOrder said s.toSaid ≤ ownOrder said t.toSaid ∧ (s.void = false → t.void = false → s.id ≠ t.id) := by
  intro said
  have distinct : (sortBy (ownOrder said) said).Pairwise fun a b => a.void = false → b.void = false → a.id ≠ b.id :=
    (sortBy_perm ..).symm.pairwise (h.1.filter _) fun differ x y => (differ y x).symm
  exact List.pairwise_map.2 ((pairwise_zipIdx ((sortBy_sorted ..).and distinct) 0).imp fun both =>
    ⟨by have := both.2; simp only [Evidence.resolve]; omega, both.1⟩)

theorem Evidence.Verified.place {evidence : Evidence} (h : evidence.Verified) {principal : Principal} {s : Statement}
    (mem : s ∈ (evidence.word principal).statements) : 0 ≤ s.place ∧ s.place + 2 ≤ lastPlace := by
  have := (Evidence.statement mem).2.2.2.2
  have := h.2.1
  simp only [lastPlace]
  omega

namespace Party
variable {p : Party} {evidence : Evidence} {s t : Statement} {a b : Act}

/-- The party signed it, whatever stamp it bears. -/
def Signed (p : Party) (said : Said) : Prop := ∃ own : Said, { said with stamp := own.stamp, key := own.key } ∈ p.journal

/-- The part of its word that the evidence shows. -/
abbrev shown (p : Party) (evidence : Evidence) : List Statement := (evidence.word p.principal).linked

/-- Where its statement with this number stands: at its own place if it is shown, and otherwise in the gap. -/
def placeOf (p : Party) (evidence : Evidence) (number : Int) : Int :=
  greatestOf (p.shown evidence) (·.number ≤ number) (fun s =>
    if s.nextNumber ≤ number then s.place + 2 else s.place) firstPlace

def place (p : Party) (evidence : Evidence) (act : Act) : Int := p.placeOf evidence act.instant.turn

theorem placeOf_spec (n : Int) :
    firstPlace ≤ p.placeOf evidence n ∧
    (∀ s ∈ p.shown evidence, s.number ≤ n →
      (if s.nextNumber ≤ n then s.place + 2 else s.place) ≤ p.placeOf evidence n) ∧
    (p.placeOf evidence n = firstPlace ∨ ∃ s ∈ p.shown evidence, s.number ≤ n ∧
      p.placeOf evidence n = if s.nextNumber ≤ n then s.place + 2 else s.place) :=
  greatestOf_spec ..

namespace Careful
variable (h : p.Careful evidence)
include h

theorem not_custodial : (evidence.word p.principal).custodial = false := by
  simpa [Word.custodial, Evidence.word] using h.key.1

theorem form {said : Said} (signed : p.Signed said) : said.journal.isSome ∧ said.seq.isSome ∧ 0 ≤ said.number ∧
    said.earliest = none ∧ longAgo ≤ said.clock ∧ said.clock ≤ never :=
  have ⟨_, mem⟩ := signed
  (h.journal.2 _ mem :)

theorem signed_of_owns (mem : s ∈ (evidence.word p.principal).statements) (owns : (evidence.word p.principal).owns s) :
    p.Signed s.toSaid ∧ s.void = false := by
  simp only [Word.owns, h.not_custodial, Bool.false_or, Bool.and_eq_true, Bool.not_eq_true'] at owns
  obtain ⟨own, mem, same⟩ := h.key.2 _ (Evidence.statement mem).1 (Evidence.statement mem).2.1 owns.1 owns.2
  exact ⟨⟨own, same.symm ▸ mem⟩, owns.1⟩

theorem mem_shown : s ∈ p.shown evidence ↔ s ∈ (evidence.word p.principal).statements ∧
    (evidence.word p.principal).owns s := by
  simp only [shown, Word.linked, List.mem_filter, Bool.and_eq_true]
  exact ⟨.imp_right (·.1), fun ⟨mem, owns⟩ => ⟨mem, owns, (h.form (h.signed_of_owns mem owns).1).2.1⟩⟩

theorem signed (mem : s ∈ p.shown evidence) : p.Signed s.toSaid :=
  (h.signed_of_owns (h.mem_shown.1 mem).1 (h.mem_shown.1 mem).2).1

theorem sound (mem : s ∈ p.shown evidence) : s.void = false :=
  (h.signed_of_owns (h.mem_shown.1 mem).1 (h.mem_shown.1 mem).2).2

theorem place_bounds (mem : s ∈ p.shown evidence) : 0 ≤ s.place ∧ s.place + 2 ≤ lastPlace :=
  h.verified.place (h.mem_shown.1 mem).1

theorem compare {x y : Said} (one : p.Signed x) (other : p.Signed y) :
    { x with stamp := y.stamp, key := y.key } = y ∨ x.LinksTo y ∨ y.LinksTo x := by
  obtain ⟨_, one⟩ := one
  obtain ⟨_, other⟩ := other
  exact (pairwise_cases h.journal.1 one other).imp_left fun same =>
    congrArg (fun z : Said => { z with stamp := y.stamp, key := y.key }) same

theorem one_journal {x y : Said} (one : p.Signed x) (other : p.Signed y) : x.journal = y.journal := by
  obtain same | links | links := h.compare one other
  · exact (congrArg Said.journal same :)
  · exact links.1
  · exact links.1.symm

theorem sorted : (p.shown evidence).Pairwise fun s t => s.place + 4 ≤ t.place ∧ s.nextNumber ≤ t.number ∧
    s.id ≠ t.id := by
  let said := evidence.said.filter (·.author = p.principal.name)
  have all := h.verified.sorted p.principal
  refine List.Pairwise.imp_of_mem (fun {s t} x y ⟨apart, order, differ⟩ => ?_) (all.filter _)
  have differ := differ (h.sound x) (h.sound y)
  refine ⟨apart, ?_, differ⟩
  obtain same | links | links := h.compare (h.signed x) (h.signed y)
  · exact absurd (congrArg Said.id same) differ
  · exact links.2.2.1
  · have journal : s.journal ≠ none := Option.isSome_iff_ne_none.1 (h.form (h.signed x)).1
    have order : ¬ownOrder said t.toSaid < ownOrder said s.toSaid := order
    simp only [ownOrder, links.1, journal, if_false, List.cons_lt_cons_iff, List.lt_irrefl, true_and, and_false,
      or_false] at order
    have := links.2.1; have := links.2.2.1
    obtain ⟨x, _⟩ | ⟨x, _⟩ := s.next_cases <;> obtain ⟨y, _⟩ | ⟨y, _⟩ := t.next_cases <;>
      simp only [x, y, if_true, if_false] at order <;> omega

theorem placeOf_compare (mem : s ∈ p.shown evidence) (n : Int) :
    (s.nextNumber ≤ n → s.place + 2 ≤ p.placeOf evidence n) ∧ (n < s.number → p.placeOf evidence n + 2 ≤ s.place) ∧
      (s.number ≤ n → n < s.nextNumber → p.placeOf evidence n = s.place) := by
  obtain ⟨-, above, attained⟩ := placeOf_spec (p := p) (evidence := evidence) n
  have above := above s mem
  have := s.next_bounds; have := (h.place_bounds mem).1
  obtain first | ⟨t, also, early, is⟩ := attained
  · simp only [firstPlace] at first; omega
  · have := t.next_bounds
    obtain rfl | ⟨_, _, -⟩ | ⟨_, _, -⟩ := pairwise_cases h.sorted mem also <;> omega

theorem placeOf_bounds (n : Int) : anywhere.Holds (p.placeOf evidence n) := by
  obtain ⟨low, -, first | ⟨t, mem, -, is⟩⟩ := placeOf_spec (p := p) (evidence := evidence) n
  · exact first ▸ by decide
  · have := (h.place_bounds mem).2
    exact ⟨low, by simp only [anywhere]; omega⟩

omit h in
theorem placeOf_mono {m n : Int} (le : m ≤ n) : p.placeOf evidence m ≤ p.placeOf evidence n := by
  obtain ⟨low, above, -⟩ := placeOf_spec (p := p) (evidence := evidence) n
  obtain ⟨-, -, first | ⟨t, mem, early, is⟩⟩ := placeOf_spec (p := p) (evidence := evidence) m
  · omega
  · have := above t mem; omega

theorem act_form (done : a ∈ p.acts) : 0 ≤ a.instant.turn ∧ longAgo ≤ a.instant.time ∧ a.instant.time ≤ never := by
  obtain ⟨z, mem, records⟩ := h.signs.1 a done
  have := h.journal.2 z mem
  exact records.1 ▸ ⟨this.2.2.1, this.2.2.2.2⟩

/-- How an act stands to any statement that the party signed. -/
theorem act_compare (done : a ∈ p.acts) {said : Said} (signed : p.Signed said) :
    (said.nextNumber ≤ a.instant.turn ∧ said.clock ≤ a.instant.time) ∨
    (a.instant.turn < said.number ∧ a.instant.time ≤ said.clock ∧
      ∃ named ∈ said.latest.lookup a.letter.kind, a.instant.turn ≤ named.seq ∧ a.instant.time ≤ named.clock) ∨
    said.Records a := by
  obtain ⟨z, mem, records⟩ := h.signs.1 a done
  have acts : z.sort ≠ .heartbeat := by obtain is | is := records.sort <;> simp [is]
  have next := z.next_cases.resolve_left (acts ·.1) |>.2
  obtain same | links | links := h.compare (x := z) ⟨z, mem⟩ signed
  · exact .inr (.inr (same ▸ records))
  · rw [records.1, ← records.2.1]
    exact .inr (.inl ⟨by have := links.2.2.1; simp only [Said.instant]; omega, links.2.1, links.2.2.2 acts⟩)
  · rw [records.1]
    exact .inl ⟨links.2.2.1, links.2.1⟩

omit h in
theorem _root_.Audita.Said.Records.numbers {said : Said} (records : said.Records a) :
    a.instant.time = said.clock ∧ a.instant.turn = said.number ∧ said.nextNumber = said.number + 1 :=
  ⟨records.1 ▸ rfl, records.1 ▸ rfl,
    (said.next_cases.resolve_left fun beat => by obtain is | is := records.sort <;> simp [is] at beat).2⟩

theorem same_instant (x : a ∈ p.acts) (y : b ∈ p.acts) (same : a.instant = b.instant) : a = b :=
  (pairwise_cases h.possible.ordered x y).resolve_right (by simp [same, Instant.irrefl])

/-- How an act's place stands to that of a statement that is shown. -/
theorem position (done : a ∈ p.acts) (mem : s ∈ p.shown evidence) :
    (s.place + 2 ≤ p.place evidence a ∧ s.nextNumber ≤ a.instant.turn ∧ s.clock ≤ a.instant.time) ∨
    (p.place evidence a + 2 ≤ s.place ∧ a.instant.turn < s.number ∧ a.instant.time ≤ s.clock) ∨
    (p.place evidence a = s.place ∧ s.Records a) := by
  obtain ⟨after, before, here⟩ := h.placeOf_compare mem a.instant.turn
  obtain ⟨turn, time⟩ | ⟨turn, time, -⟩ | records := h.act_compare done (h.signed mem)
  · exact .inl ⟨after turn, turn, time⟩
  · exact .inr (.inl ⟨before turn, turn, time⟩)
  · have := records.numbers
    exact .inr (.inr ⟨here (by omega) (by omega), records⟩)

theorem ordered (x : a ∈ p.acts) (y : b ∈ p.acts) (lt : p.place evidence a < p.place evidence b) :
    a.instant < b.instant := by
  have turn : a.instant.turn < b.instant.turn := Int.not_le.1 fun le => Int.not_le.2 lt (placeOf_mono le)
  obtain ⟨z, mem, records⟩ := h.signs.1 b y
  have := records.numbers
  rw [Instant.lt_def]
  obtain ⟨_, -⟩ | ⟨-, _, -⟩ | also := h.act_compare x (said := z) ⟨z, mem⟩
  · omega
  · omega
  · have := also.numbers; omega

/-- An act that no shown statement records lies in a gap for its kind, or after the word's end. -/
theorem hidden (done : a ∈ p.acts) (missing : ∀ s ∈ p.shown evidence, ¬s.Records a) (trusting : Bool) :
    ∃ hole ∈ ⟨(p.shown evidence).getLast?, none, none⟩ :: (evidence.word p.principal).gaps a.letter.kind trusting,
      (∀ s ∈ hole.after, s ∈ p.shown evidence ∧ s.nextNumber ≤ a.instant.turn) ∧
      (∀ s ∈ hole.before, s ∈ p.shown evidence ∧ a.instant.turn < s.number) ∧
          ∀ time ∈ hole.ended, a.instant.time ≤ time := by
  rw [Word.gaps, h.not_custodial, if_neg Bool.false_ne_true]
  obtain last | ⟨⟨after, before⟩, pair, earlier, mem, later⟩ :=
    first_without (fun s : Statement => s.nextNumber ≤ a.instant.turn) (p.shown evidence)
  · exact ⟨_, .head _, fun s is => ⟨List.mem_of_getLast? is, last s is⟩, by simp, by simp⟩
  dsimp only at earlier mem later
  obtain ⟨turn, -, named, latest, seq, clock⟩ :=
    ((h.act_compare done (h.signed mem)).resolve_left (later ·.1)).resolve_right (missing _ mem)
  have holds {items : List Earlier} (among : named ∈ items) :
      ∃ ended, holeFor after before items = some ⟨after, before, ended⟩ ∧ ∀ time ∈ ended, a.instant.time ≤ time := by
    have among := List.mem_map_of_mem (f := (·.clock)) among
    obtain ⟨most, is⟩ := Option.isSome_iff_exists.1 (List.isSome_max?_of_mem among)
    have := (List.max?_eq_some_iff.1 is).2 _ among
    refine ⟨_, by rw [holeFor, is]; rfl, fun time is => ?_⟩
    split at is <;> cases is
    omega
  have listed : named ∈ [a.letter.kind, "@hole", "@governance"].filterMap (before.latest.lookup ·) :=
    List.mem_filterMap.2 ⟨_, .head _, latest⟩
  have gap : after.any (before.follows ·.toSaid) = false ∧ ∃ ended,
      gapBetween after before a.letter.kind = some ⟨after, before, ended⟩ ∧ ∀ time ∈ ended, a.instant.time ≤ time := by
    cases after with
    | none => exact ⟨rfl, holds listed⟩
    | some last =>
      obtain ⟨also, early⟩ := earlier last rfl
      refine ⟨decide_eq_false fun follows => ?_, ?_⟩
      · have : before.number = last.nextNumber := by simp [Said.number, follows.2.2.1]
        omega
      · simp only [gapBetween, h.one_journal (h.signed also) (h.signed mem), ne_eq, not_true_eq_false, if_false]
        rw [if_neg (by omega)]
        exact holds (List.mem_filter.2 ⟨listed, decide_eq_true (by omega)⟩)
  have found {ended} (is : ⟨after, before, ended⟩ ∈ (evidence.word p.principal).pieces a.letter.kind trusting)
      (ends : ∀ time ∈ ended, a.instant.time ≤ time) :=
    Exists.intro (p := fun hole : Hole => hole ∈ ⟨(p.shown evidence).getLast?, none, none⟩ :: _ ∧
      (∀ s ∈ hole.after, s ∈ p.shown evidence ∧ s.nextNumber ≤ a.instant.turn) ∧
      (∀ s ∈ hole.before, s ∈ p.shown evidence ∧ a.instant.turn < s.number) ∧
        ∀ time ∈ hole.ended, a.instant.time ≤ time)
      _ ⟨.tail _ is, earlier, fun _ is => Option.some.inj is ▸ ⟨mem, turn⟩, ends⟩
  obtain ⟨follows, ended, is, ends⟩ := gap
  by_cases lost : before ∈ afterLostAcceptance (evidence.word p.principal).linked
  · exact found (ended := none) (List.mem_filterMap.2 ⟨_, pair, if_pos lost⟩) (by simp)
  · refine found (List.mem_filterMap.2 ⟨_, pair, ?_⟩) ends
    simp only [lost, (h.form (h.signed mem)).1, follows, is, if_true, if_false, Bool.false_eq_true]

end Careful
end Party
end Audita
