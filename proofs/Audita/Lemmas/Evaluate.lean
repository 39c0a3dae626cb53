import Audita.Lemmas.Picks

/-! The three-valued evaluator allows the true value. -/
namespace Audita

theorem Instant.lt_def {a b : Instant} : a < b ↔ a.time < b.time ∨ (a.time = b.time ∧ a.turn < b.turn) := .rfl
theorem Moment.lt_def {a b : Moment} : a < b ↔ a.time < b.time ∨ (a.time = b.time ∧ a.place < b.place) := .rfl
theorem Instant.irrefl (a : Instant) : ¬a < a := by simp [Instant.lt_def]
theorem Instant.asymm {a b : Instant} (h : a < b) : ¬b < a := by rw [Instant.lt_def] at *; omega

variable {c : Conduct} {place : Act → Int} {events : Direction → String → List Event} {e f : Event} {a b : Act}

theorem Conduct.Possible.ids (possible : c.Possible) (id : String) (letter : Letter) (h : c.named id = some letter) :
    letter.id = id ∧ id ≠ "" ∧ requiredId ∉ id :: letter.named := by
  obtain rfl : letter.id = id := by simpa using List.find?_some h
  exact ⟨rfl, possible.hashes letter (List.mem_of_find?_eq_some h)⟩

theorem Conduct.Covers.times (h : c.Covers place e a) : e.times.Holds a.instant.time := by
  have := h.earliest; have := h.latest
  simp only [Moment.lt_def, Event.times, Bounds.Holds] at *
  omega

theorem Message.Shows.cited {m : Message} {l : Letter} (h : m.Shows l) {id : String} (mem : id ∈ m.named) :
    id ∈ l.named := by
  cases is : m.cites with
  | none => simp [Message.named, is] at mem
  | some ids =>
    obtain ⟨rfl, saw, -⟩ := h.cites ids is
    simpa only [Message.named, is, saw, Option.elim_some, Letter.named] using mem

theorem Message.Shows.doesCite {m n : Message} {k l : Letter} (one : m.Shows k) (other : n.Shows l) :
    (m.doesCite n).Allows (l.id ∈ k.restsOn l.kind) := by
  unfold Message.doesCite
  cases is : m.cites with
  | none => simp
  | some ids =>
    obtain ⟨rfl, saw, links⟩ := one.cites ids is
    have id := other.id
    have kind := other.kind
    simp only [Option.bind_some, Message.named, is, Option.elim_some, saw]
    split
    next => simp
    next known =>
      have known : (k.cites = [] ∧ k.saw = []) ∨ n.id = l.id := by
        simp only [ne_eq, List.append_eq_nil_iff, List.map_eq_nil_iff] at known
        grind
      have unlinked (no : ∀ kind ∈ m.linked, n.kind ≠ "" ∧ n.kind ≠ kind) : k.followed.filter (·.1 = l.kind) = [] :=
        List.filter_eq_nil_iff.2 fun link mem => by have := no _ (links link mem); grind
      refine Truth.allows_iff.2 ⟨fun yes => ?_, fun no => ?_⟩
      · have yes := of_decide_eq_true (Truth.settle_eq_true.1 yes)
        have same : n.id = l.id := known.resolve_left fun empty => by simp [empty.1] at yes
        simp [Letter.restsOn, ← same, yes]
      · obtain ⟨uncited, rest⟩ := Truth.settle_eq_false.1 no
        obtain ⟨unseen, rest⟩ := of_decide_eq_true rest
        have uncited := of_decide_eq_false uncited
        refine decide_eq_false ?_
        rw [Letter.restsOn, Letter.follows, unlinked rest]
        obtain ⟨cites, saw⟩ | same := known
        · simp [cites, saw]
        · rw [same] at uncited unseen
          simp only [List.map_nil, List.append_nil, List.mem_append, not_or]
          exact ⟨uncited, fun mem => unseen ((List.filter_sublist.map _).subset mem)⟩

namespace Conduct.Fits
variable (fits : c.Fits place events)
include fits

theorem earlier (x : c.Covers place e a) (y : c.Covers place f b) (h : e.IsEarlier f) : a.instant < b.instant := by
  have := fits.ordered a x.done b y.done
  have := x.latest; have := y.earliest; have := x.places; have := y.places
  simp only [Event.IsEarlier, Moment.lt_def, Instant.lt_def, Bounds.Holds] at *
  omega

theorem led (x : c.Covers place e a) (y : c.Covers place f b) (h : e.LedTo f) : a.instant < b.instant :=
  fits.possible.causal a x.done b y.done (x.direction ▸ y.direction ▸ h.1)
    (x.shows.id.resolve_left h.2.1 ▸ y.shows.cited h.2.2)

theorem single (x : c.Covers place e a) (y : c.Covers place e b) (h : e.sure ∨ e.many = false) : a = b :=
  fits.possible.once a x.done b y.done ((x.named h).symm.trans (y.named h))

/-- B1. -/
theorem precedes (x : c.Covers place e a) (y : c.Covers place f b) : (e.precedes f).Allows (a.instant < b.instant) := by
  unfold Event.precedes
  split
  next same =>
    subst same
    split
    next => simp
    next one => simp [fits.single x y (.inr (by simpa using one)), Instant.irrefl]
  split
  next h => simpa using fits.earlier x y h
  split
  next h => simpa using Instant.asymm (fits.earlier y x h)
  exact Truth.allows_settle (fun h => decide_eq_true (fits.led x y (of_decide_eq_true h)))
    fun h => decide_eq_false (Instant.asymm (fits.led y x (of_decide_eq_true h)))

theorem accounts (direction : Direction) (kind : String) :
    ∃ order, order.Perm (c.acts.filter fun act => act.direction = direction ∧ act.letter.kind = kind) ∧
      Accounts (c.Covers place) ((events direction kind).map (·.pick)) order := by
  refine Accounts.of_relation (List.Pairwise.filter _ (fits.possible.ordered.imp ?_)) ?_ ?_ ?_ ?_
  · exact fun lt same => Instant.irrefl _ (same ▸ lt)
  · intro act mem
    obtain ⟨done, rfl, rfl⟩ : act ∈ c.acts ∧ act.direction = direction ∧ act.letter.kind = kind := by simpa using mem
    obtain ⟨event, mem, covers⟩ := fits.shown act done
    exact ⟨_, List.mem_map_of_mem mem, covers⟩
  · refine List.forall_mem_map.2 fun event mem sure => ?_
    obtain ⟨act, way, sort, covers⟩ := fits.happened _ _ event mem sure
    exact ⟨act, by simp [covers.done, way, sort], covers⟩
  · exact List.forall_mem_map.2 fun _ _ h _ _ x y => fits.single x y h
  · exact List.pairwise_map.2 ((fits.distinct direction kind).imp fun differ one other _ x y =>
      differ one other ((x.named (.inl one)).trans (y.named (.inl other)).symm))

end Conduct.Fits

/-- It was signed, or it is the message of kind `wanted` that an obligation asks for. -/
def Conduct.Real (c : Conduct) (wanted : String) (letter : Letter) : Prop :=
  c.named letter.id = some letter ∨ (letter.id = requiredId ∧ letter.kind = wanted ∧ letter.followed = [])

theorem Conduct.Real.kind_eq {wanted : String} {k l : Letter} (possible : c.Possible) (one : c.Real wanted k)
    (other : c.Real wanted l) (same : k.id = l.id) : k.kind = l.kind := by
  have := possible.ids k.id k; have := possible.ids l.id l
  unfold Conduct.Real at *
  grind

inductive Conduct.Stands (c : Conduct) (place : Act → Int) (wanted : String) : Item → Thing → Prop where
  | value (value) : Stands c place wanted (.value value) (.value value)
  | row (cells) : Stands c place wanted (.row cells) (.row cells)
  | cited {message letter} : message.Shows letter → c.Real wanted letter →
      Stands c place wanted (.cited message) (.letter letter)
  | held {event act} : c.Covers place event act → Stands c place wanted (.held event) (.act act)

theorem Message.Shows.read {m : Message} {l : Letter} (h : m.Shows l) (part : Part) :
    (m.read part).Allows (l.read part) := by
  cases part with
  | field field => exact Shown.allows_ofOption fun value known => by simp [Letter.read, h.fields field value known]
  | author => exact Shown.allows_ofOption (by have := h.author; cases is : m.author <;> simp_all [Letter.read])
  | to => exact Shown.allows_ofOption (by have := h.to; cases is : m.to <;> simp_all [Letter.read])
  | time =>
    simp only [Message.read]
    cases is : m.time with
    | none => trivial
    | some time => exact (h.time time is).seconds
  | _ => trivial

variable {wanted : String}

theorem Conduct.Follows.restsOn {links : Links} (h : c.Follows links) {m n : Message} {k l : Letter} (one : m.Shows k)
    (real : c.Real wanted k) (other : n.Shows l) : (m.restsOn links n).Allows (l.id ∈ k.restsOn l.kind) := by
  have cited := Message.Shows.doesCite (m := { m with linked := [] }) (k := { k with followed := [] })
    ⟨one.id, one.kind, one.author, one.to, fun ids is => ⟨(one.cites ids is).1, (one.cites ids is).2.1, nofun⟩, one.identified,
      one.time, one.fields⟩ other
  have split : l.id ∈ k.restsOn l.kind ↔ l.id ∈ Letter.restsOn { k with followed := [] } l.kind ∨ l.id ∈ k.follows l.kind := by
    simp only [Letter.restsOn, Letter.follows, List.mem_append, List.filter_nil, List.map_nil, List.not_mem_nil]
    grind
  refine Truth.allows_iff.2 ⟨fun yes => decide_eq_true (split.2 (.inl ?_)), fun no => decide_eq_false fun rests => ?_⟩
  · refine of_decide_eq_true (cited _ ((Truth.or_eq_true.1 yes).resolve_right fun linked => ?_))
    obtain ⟨kind, -, linked⟩ := Truth.any_eq_true.1 linked
    obtain ⟨pick, mem, sure⟩ := Truth.any_eq_true.1 linked
    split at sure <;> simp [h.doubtful _ _ _ mem] at sure
  obtain ⟨uncited, unlinked⟩ := Truth.or_eq_false.1 no
  have followed := (split.1 rests).resolve_left (of_decide_eq_false (cited _ uncited))
  obtain ⟨ids, shown, -⟩ := Option.bind_eq_some_iff.1 uncited
  obtain ⟨link, listed, -⟩ := List.mem_map.1 followed
  have signed := real.resolve_right fun required => by simp [required.2.2] at listed
  obtain ⟨picks, sub, same, single⟩ := h.given k (List.mem_of_find?_eq_some signed) m (one.identified (Option.isSome_of_mem shown)) l.kind
  obtain ⟨pick, mem, id⟩ := List.mem_map.1 (same ▸ followed)
  have applies := (one.cites ids shown).2.2 link (List.mem_filter.1 listed).1
  rw [of_decide_eq_true (List.mem_filter.1 listed).2] at applies
  have differs := Truth.any_eq_false.1 (Truth.any_eq_false.1 unlinked _ applies) pick (sub.subset mem)
  have := other.id; have := other.kind
  simp only [(single pick mem).1, Bool.false_eq_true, false_and, if_false, Truth.and_eq_false, Truth.trueIf_ne_false, false_or,
    Message.same] at differs
  grind

namespace Conduct.Stands
variable {i j : Item} {s t : Thing}

theorem read (h : c.Stands place wanted i s) (part : Part) : (i.read part).Allows (s.read part) := by
  cases h with
  | value => cases part <;> first | trivial | rfl
  | row cells =>
    cases part with
    | field => exact Shown.allows_ofOption fun value known => by simp [Thing.read, known]
    | _ => trivial
  | cited shows =>
    have := shows.read part
    cases part <;> exact this
  | held covers =>
    have := covers.shows.read part
    cases part with
    | seen => exact covers.times.seconds
    | _ => exact this

theorem precedes (fits : c.Fits place events) (x : c.Stands place wanted i s) (y : c.Stands place wanted j t) :
    (i.precedes j).Allows (s.precedes t) := by
  cases x <;> cases y <;> first | exact Truth.allows_none | exact fits.precedes ‹_› ‹_›

theorem message (possible : c.Possible) (h : c.Stands place wanted i s) :
    i.message = none ∨ ∃ m l, i.message = some m ∧ s.message = some l ∧ m.Shows l ∧ c.Real wanted l := by
  cases h with
  | value | row => exact .inl rfl
  | cited shows real => exact .inr ⟨_, _, rfl, rfl, shows, real⟩
  | held covers => exact .inr ⟨_, _, rfl, rfl, covers.shows, .inl (possible.signed _ covers.done)⟩

theorem relate (fits : c.Fits place events) (x : c.Stands place wanted i s) (y : c.Stands place wanted j t)
    (relation : Relation) : (i.relate j relation).Allows (s.relate t relation) := by
  cases relation with
  | before => exact x.precedes fits y
  | same =>
    obtain none | ⟨m, k, hm, hk, one, real⟩ := x.message fits.possible
    · simp [Item.relate, none]
    obtain none | ⟨n, l, hn, hl, other, real'⟩ := y.message fits.possible
    · simp [Item.relate, none]
    have := real.kind_eq fits.possible real'
    have := one.id; have := other.id; have := one.kind; have := other.kind
    simp only [Item.relate, Thing.relate, hm, hk, hn, hl, Option.bind_some, Option.any_some, Message.same]
    (repeat' split) <;> simp <;> grind
  | cites =>
    obtain none | ⟨m, k, hm, hk, one, -⟩ := x.message fits.possible
    · simp [Item.relate, none]
    obtain none | ⟨n, l, hn, hl, other, -⟩ := y.message fits.possible
    · simp [Item.relate, none]
    simp only [Item.relate, Thing.relate, hm, hk, hn, hl, Option.bind_some, Option.any_some]
    exact one.doesCite other

theorem linked {scope : Scope} (fits : c.Fits place events) (follows : ∀ links ∈ scope.links, c.Follows links)
    (x : c.Stands place wanted i s) (y : c.Stands place wanted j t) (relation : Relation) :
    (scope.relate relation i j).Allows (s.relate t relation) := by
  unfold Scope.relate
  split
  case h_2 => exact x.relate fits y _
  next links given =>
    obtain none | ⟨m, k, hm, hk, one, real⟩ := x.message fits.possible
    · simp [none]
    obtain none | ⟨n, l, hn, hl, other, -⟩ := y.message fits.possible
    · simp [none]
    simp only [Thing.relate, hm, hk, hn, hl, Option.bind_some, Option.any_some]
    exact (follows links given).restsOn one real other

end Conduct.Stands

/-- The acts that are `past` are those before the event `now`, which stands for the time `time`. -/
structure Conduct.Divides (c : Conduct) (place : Act → Int) (now : Event) (past : Act → Bool) (time : Int) : Prop where
  time : now.times.Holds time
  before : ∀ e a, c.Covers place e a → e.sure → e.precedes now = some true → past a
  after : ∀ e a, c.Covers place e a → e.precedes now = some false → past a = false

theorem Conduct.Fits.divides (fits : c.Fits place events) (h : c.Covers place e a) :
    c.Divides place e (·.instant < a.instant) a.instant.time :=
  ⟨h.times, fun _ _ x _ => fits.precedes x h _, fun _ _ x => fits.precedes x h _⟩

abbrev Conduct.Picks (c : Conduct) (wanted : String) := Accounts fun (m : Message) l => m.Shows l ∧ c.Real wanted l

def Conduct.Cites (c : Conduct) (wanted : String) (shown : Option Citations) (letters : String → List Letter) : Prop :=
  ∀ kind, c.Picks wanted (shown.elim anyMessages (·.picks kind)) (letters kind)

/-- If it has a time it is recorded, and so exists and is shown truly. -/
def Conduct.Has (c : Conduct) (message : Message) : Prop :=
  message.time.isSome → ∃ letter, c.named message.id = some letter ∧ message.Shows letter

namespace Conduct.Possible
variable (possible : c.Possible)
include possible

theorem real {id letter} (is : c.named id = some letter) : c.Real wanted letter :=
    .inl ((possible.ids id letter is).1 ▸ is)

theorem picks_any (ids : List String) : c.Picks wanted anyMessages (ids.filterMap c.named) :=
  List.append_nil (ids.filterMap c.named) ▸ Accounts.cons (ids.filterMap c.named)
    (fun _ mem => ⟨by constructor <;> simp, possible.real (List.mem_filterMap.1 mem).choose_spec.2⟩) nofun nofun .nil

theorem picks_listed {shown : List Message} {ids : List (String × Bool)} {sure : Bool} (has : ∀ m ∈ shown, c.Has m)
    (same : shown.map (·.id) = ids.map (·.1)) (used : sure → ∀ each ∈ ids, each.2) :
    c.Picks wanted (shown.map (·.pick sure)) (((ids.filter (·.2)).map (·.1)).filterMap c.named) := by
  induction ids generalizing shown with
  | nil => cases List.map_eq_nil_iff.1 same; exact .nil
  | cons each ids ih =>
    obtain ⟨m, shown, rfl, id, same⟩ := List.map_eq_cons_iff.1 same
    have rest := ih (fun m mem => has m (.tail _ mem)) same fun sure each mem => used sure each (.tail _ mem)
    rw [List.map_cons, List.filter_cons, Message.pick]
    cases heeded : each.2 with
    | false =>
      have : sure = false := Bool.eq_false_iff.2 fun sure => by simp [used sure each (.head _)] at heeded
      exact rest.skip (by split <;> simp [this])
    | true =>
      rw [if_pos rfl, List.map_cons, List.filterMap_cons, ← show m.id = each.1 from id]
      by_cases timed : m.time.isSome
      · obtain ⟨letter, is, shows⟩ := has m (.head _) timed
        rw [if_pos timed, is]
        exact rest.one ⟨shows, possible.real is⟩
      · rw [if_neg timed]
        cases is : c.named m.id with
        | none => exact rest.skip rfl
        | some letter => exact rest.one ⟨by constructor <;> simp [(possible.ids _ _ is).1], possible.real is⟩

theorem picks_followed {links : Links} (h : c.Follows links) {letter : Letter} (signed : letter ∈ c.letters) {message : Message}
    (id : message.id = letter.id) (kind : String) : c.Picks wanted (links message kind) ((letter.follows kind).filterMap c.named) := by
  obtain ⟨picks, sub, same, shows⟩ := h.given letter signed message id kind
  have doubtful := h.doubtful message kind
  rw [← same]
  clear same
  generalize links message kind = all at sub doubtful
  induction sub with
  | slnil => exact .nil
  | cons pick _ ih => exact (ih shows fun _ mem => doubtful _ (.tail _ mem)).skip (doubtful pick (.head _))
  | cons_cons pick _ ih =>
    obtain ⟨-, followed, named, truly⟩ := shows pick (.head _)
    rw [List.map_cons, List.filterMap_cons, Option.mem_def.1 named]
    exact (ih (fun _ mem => shows _ (.tail _ mem)) fun _ mem => doubtful _ (.tail _ mem)).one ⟨truly, possible.real named⟩

theorem cites {shown : Option Citations} {letter : Letter} (h : ∀ each ∈ shown,
    each.cited.map (·.id) = letter.cites ∧ each.seen.map (·.id) = letter.saw.map (·.1) ∧
      (∀ link ∈ letter.followed, link.1 ∈ each.linked) ∧ (∀ m ∈ each.cited, c.Has m) ∧ ∀ m ∈ each.seen, c.Has m)
    (given : ∀ each ∈ shown, ∀ picks ∈ each.given, ∀ kind, c.Picks wanted (picks kind) ((letter.follows kind).filterMap c.named)) :
    c.Cites wanted shown (c.cited letter) := by
  intro kind
  cases shown with
  | none => exact possible.picks_any _
  | some shown =>
    obtain ⟨cited, seen, linked, has, has'⟩ := h shown rfl
    simp only [Option.elim_some, Citations.picks, Conduct.cited, Letter.restsOn, List.filterMap_append]
    refine .append (.append ?_ ?_) (possible.picks_listed has' seen nofun)
    · have := possible.picks_listed (wanted := wanted) (ids := letter.cites.map (·, true)) (sure := true) has
        (by simp [cited, Function.comp_def]) (by simp)
      rwa [List.filter_eq_self.2 (by simp), List.map_map, show (Prod.fst ∘ fun x : String => (x, true)) = id from rfl,
        List.map_id] at this
    · split
      next =>
        cases is : shown.given
        · exact possible.picks_any _
        · exact given shown rfl _ is kind
      next no =>
        rw [Letter.follows, show letter.followed.filter (·.1 = kind) = [] from
          List.filter_eq_nil_iff.2 fun link mem same => no (of_decide_eq_true same ▸ linked link mem)]
        exact .nil

end Conduct.Possible

structure Conduct.Reads (c : Conduct) (place : Act → Int) (wanted : String) (s : Scope) (σ : Situation) : Prop where
  holder : s.holder = σ.holder
  fits : c.Fits place s.events
  now : ∃ past, σ.past = c.acts.filter past ∧ c.Divides place s.now past σ.now
  cited : c.Cites wanted s.cited σ.cited
  env : ∀ var, c.Stands place wanted (s.env var) (σ.env var)
  links : ∀ links ∈ s.links, c.Follows links

namespace Conduct.Reads
variable {s : Scope} {σ : Situation} (h : c.Reads place wanted s σ)
include h

theorem bind {item : Item} {thing : Thing} (stands : c.Stands place wanted item thing) (var : String) :
    c.Reads place wanted (s.bind var item) (σ.bind var thing) :=
  ⟨h.holder, h.fits, h.now, h.cited, fun name => by
    simp only [Scope.bind, Situation.bind]
    split
    · exact stands
    · exact h.env name, h.links⟩

theorem cited_items (kind : String) :
    Accounts (c.Stands place wanted) (s.items (.cited kind)) (σ.items (.cited kind)) := by
  refine (Accounts.filter (h.cited kind) fun m l related => ?_).map _ _ fun m l related => ?_
  · have := related.1.kind
    split <;> simp; grind
  · exact .cited { related.1.1 with kind := .inr (of_decide_eq_true related.2).symm } related.1.2

theorem history_items (direction : Direction) (kind : String) (within : Option Int) (after : Option String) :
    ∃ order, order.Perm (σ.items (.history direction kind within after)) ∧
      Accounts (c.Stands place wanted) (s.items (.history direction kind within after)) order := by
  obtain ⟨order, perm, accounts⟩ := h.fits.accounts direction kind
  obtain ⟨past, is, divides⟩ := h.now
  let bounds (act : Act) : Bool :=
    within.all (σ.now - · ≤ act.instant.time) && after.all fun var => (σ.env var).precedes (.act act)
  refine ⟨(order.filter fun act => past act && bounds act).map .act, ((perm.filter _).map _).trans (.of_eq ?_),
    (accounts.select _ _ (List.forall_mem_map.2 fun e _ act covers => ?_)).map _ _ fun _ _ related => .held related.1⟩
  · simp only [Situation.items, is, List.filter_filter, bounds]
    congr 2
    funext act
    grind
  · have limits : (Truth.and (within.elim (some true) (e.atMostBefore s.now))
        (after.elim (some true) fun var => (s.env var).precedes (.held e))).Allows (bounds act) := by
      refine .and ?_ ?_
      · cases within with
        | none => simp
        | some duration =>
          have here : e.times.Holds _ := covers.times
          have now := divides.time
          simp only [Event.times, Bounds.Holds] at here now
          refine Truth.allows_settle ?_ ?_ <;> simp <;> omega
      · cases after with
        | none => simp
        | some var => exact (h.env var).precedes h.fits (.held covers)
    refine ⟨fun no => ?_, fun sure yes => ?_⟩
    · rcases Truth.and_eq_false.1 no with no | no
      · simp [divides.after _ _ covers no]
      · simp [limits _ no]
    · have yes := Truth.and_eq_true.1 yes
      simp [divides.before _ _ covers sure yes.1, limits _ yes.2]

/-- The last act that is selected is not one that a sure pick certainly follows. -/
theorem last_not_outrun {R : Item → Thing → Prop} {picks : List (Pick Item)} {order : List Thing} {keep : Thing → Bool}
    {direction kind within after} (accounts : Accounts R picks order) (stands : ∀ a b, R a b → c.Stands place wanted a b)
    (perm : order.Perm ((σ.items (.history direction kind within after)).filter keep)) (last : Thing)
    (is : ((σ.items (.history direction kind within after)).filter keep).getLast? = some last) :
    ∃ pick ∈ Pick.notOutrun picks, R pick.item last := by
  obtain ⟨past, acts, -⟩ := h.now
  have sorted : ((σ.items (.history direction kind within after)).filter keep).Pairwise fun a b =>
      b.precedes a = false :=
    .filter _ (List.pairwise_map.2 (.filter _ (acts ▸ .filter _
      (h.fits.possible.ordered.imp fun lt => decide_eq_false (Instant.asymm lt)))))
  obtain ⟨pick, mem, related⟩ := accounts.picked (perm.mem_iff.2 (List.mem_of_getLast? is))
  refine ⟨pick, List.mem_filter.2 ⟨mem, ?_⟩, related⟩
  simp only [Bool.not_eq_true', List.any_eq_false, Bool.and_eq_true, decide_eq_true_eq, not_and]
  intro later mem sure follows
  obtain ⟨thing, mem, also⟩ := accounts.found mem sure
  have before := (stands _ _ related).precedes h.fits (stands _ _ also) _ follows
  obtain ⟨front, split⟩ := List.getLast?_eq_some_iff.1 is
  rw [split] at sorted perm
  rcases List.mem_append.1 (perm.mem_iff.1 mem) with mem | mem
  · simp [(List.pairwise_append.1 sorted).2.2 thing mem last (.head _)] at before
  · cases List.mem_singleton.1 mem
    cases last <;> simp [Thing.precedes, Instant.irrefl] at before

theorem eval (term : Term) : (s.eval term).Allows (σ.value term) := by
  induction term generalizing s σ with
  | const => exact rfl
  | read var part => exact (h.env var).read part
  | relate relation one other => exact Shown.allows_ofTruth ((h.env one).linked h.fits h.links (h.env other) relation)
  | holder => exact congrArg Value.text h.holder.symm
  | now => exact h.now.choose_spec.2.time.seconds
  | unary op _ a => exact (a h).unary op
  | binary op _ _ a b =>
    simp only [Scope.eval, Shown.capped]
    split
    · trivial
    · exact (a h).binary (b h) op
  | and _ _ a b => exact Shown.allows_ofTruth ((a h).truth.and (b h).truth)
  | or _ _ a b => exact Shown.allows_ofTruth ((a h).truth.or (b h).truth)
  | ite condition _ _ test a b =>
    simp only [Scope.eval, Situation.value]
    cases is : (s.eval condition).truth with
    | none => trivial
    | some known =>
      rw [(test h).truth known is]
      cases known
      · exact b h
      · exact a h
  | fold how var source _ _ _ test body default =>
    have selected {picks things} (all : Accounts (c.Stands place wanted) picks things) :=
      all.filter fun _ _ stands => (test (h.bind stands var)).truth
    cases source with
    | history direction kind within after =>
      obtain ⟨order, perm, all⟩ := h.history_items direction kind within after
      exact Fold.over_allows (selected all) (perm.filter _) (fun _ _ related => body (h.bind related.1 var)) (default h)
        List.filter_sublist.subset (h.last_not_outrun (selected all) (fun _ _ => (·.1)) (perm.filter _)) how
    | cited kind =>
      have all := selected (h.cited_items kind)
      exact Fold.over_allows all .rfl (fun _ _ related => body (h.bind related.1 var)) (default h)
        (Pick.trailing_subset _) (fun _ => all.trailing) how
    | table rows =>
      have all := selected (Accounts.certain Item.row Thing.row .row rows)
      exact Fold.over_allows all .rfl (fun _ _ related => body (h.bind related.1 var)) (default h)
        (Pick.trailing_subset _) (fun _ => all.trailing) how
  | foldList how var list _ _ _ items test body default =>
    simp only [Scope.eval, Situation.value]
    cases is : (s.eval list).known with
    | none => trivial
    | some known =>
      rw [(items h).known is]
      have all := (Accounts.certain (R := c.Stands place wanted) Item.value Thing.value .value known.items).filter
        fun _ _ stands => (test (h.bind stands var)).truth
      exact Fold.over_allows all .rfl (fun _ _ related => body (h.bind related.1 var)) (default h)
        (Pick.trailing_subset _) (fun _ => all.trailing) how

theorem holds (condition : Term) : (s.holds condition).Allows (σ.holds condition) := (h.eval condition).truth

end Conduct.Reads
end Audita
