import Audita.Lemmas.History
import Audita.Lemmas.Truth
import Audita.Questions

/-! Filling in unknown fields changes no known result: of an expression, and then of each step of a duty. -/
namespace Audita
variable {α : Type}

theorem Refines.choose {c c' : Truth} {a a' b b' : Option α} (hc : c ⊑ c') (ha : a ⊑ a') (hb : b ⊑ b') :
    choose c a b ⊑ choose c' a' b' :=
  hc.bind fun known => by cases known <;> simpa

theorem Refines.fold {items : List α} {test test' : α → Truth} {body body' : α → Option Value} {d d' : Option Value}
    (ht : ∀ x, test x ⊑ test' x) (hb : ∀ x, body x ⊑ body' x) (hd : d ⊑ d') (how : Fold) :
    how.apply items test body d ⊑ how.apply items test' body' d' := by
  have selected : amounts items test body ⊑ amounts items test' body' := by
    induction items with
    | nil => exact .refl _
    | cons x _ ih => exact (ht x).choose ((hb x).bind fun v => by cases v <;> first | exact ih.map | simp) ih
  cases how
  · exact (Refines.any ht).map
  · exact selected.map
  · exact selected.bind fun numbers => by cases numbers.max? <;> simp [hd]
  · clear selected
    induction items generalizing d d' with
    | nil => exact hd
    | cons x _ ih => exact ih ((ht x).choose (hb x) hd)

theorem Refines.takes {test test' : Element → Truth} (h : ∀ e, test e ⊑ test' e) (how : Fold)
    (bounds : Sighting → Bounds) (elements : List Element) (e : Element) :
    how.takes bounds elements test e ⊑ how.takes bounds elements test' e :=
  have selects : ∀ x : Element, x.selected (test x) ⊑ x.selected (test' x)
    | .message .. => (Refines.refl _).and (h _)
    | .row _ => h _
    | .lost _ => .refl _
  (selects e).and (.or (.all fun x => (selects x).not) (.refl _))

theorem Refines.settled {on on' : Clock → Bool → Truth} (h : ∀ clock wary, on clock wary ⊑ on' clock wary) :
    Truth.settled on ⊑ Truth.settled on' :=
  .and (.agreed (h _ _) (h _ _)) (.or (.and (h _ _) (h _ _)) (.refl _))

/-- The same place, with its variables better known. -/
structure Place.Refines (p q : Place) : Prop where
  now : p.now = q.now
  cited : p.cited = q.cited
  env : ∀ var part, p.env var part ⊑ q.env var part

theorem Place.Refines.refl (p : Place) : p.Refines p := ⟨rfl, rfl, by simp⟩

theorem Place.Refines.bind {p q : Place} (h : p.Refines q) (var : String) {a b : Item}
    (item : ∀ part, a part ⊑ b part) :
    (p.bind var a).Refines (q.bind var b) :=
  ⟨h.now, h.cited, fun name part => by by_cases same : name = var <;> simp [Place.bind, same, item, h.env]⟩

abbrev Reader.withFields (r : Reader) (fields : Fields) : Reader :=
  ⟨r.log.withFields fields, r.holder, r.clock, r.wary⟩

variable {r : Reader} {whole : Fields} (fills : r.log.fields.FilledBy whole)
include fills

namespace Reader

theorem item_refines (e : Element) (part : Part) : r.item e part ⊑ (r.withFields whole).item e part := by
  cases e <;> cases part <;> first | exact .refl _ | exact fills _

omit fills in
theorem elements_refines {p q : Place} (h : p.Refines q) (source : Source) :
    r.elements p source ⊑ (r.withFields whole).elements q source := by
  rcases source with ⟨_, _, _, _ | var⟩ | _ | _ | _ <;> simp only [elements, h.now, h.cited]
  case history.some => exact (h.env var .moment).bind_left
  all_goals exact .refl _

theorem eval_refines (term : Term) {p q : Place} (h : p.Refines q) :
    r.eval p term ⊑ (r.withFields whole).eval q term := by
  induction term generalizing p q with
  | const | holder => exact .refl _
  | now => simp [eval, h.now]
  | read => exact h.env _ _
  | unary _ _ a => exact (a h).bind_left
  | binary _ _ _ a b => exact (a h).bind fun _ => (b h).bind_left
  | and _ _ a b => exact ((a h).bind_left.and (b h).bind_left).map
  | or _ _ a b => exact ((a h).bind_left.or (b h).bind_left).map
  | ite _ _ _ c a b => exact (c h).bind_left.choose (a h) (b h)
  | fold how var source _ _ _ test body default =>
    have inner := fun e => h.bind var (item_refines fills e)
    exact (elements_refines h source).bind fun _ =>
      .fold (Refines.takes (fun e => (test (inner e)).bind_left) _ _ _) (fun e => body (inner e)) (default h) how
  | foldList how var _ _ _ _ list test body default =>
    have inner := fun v => h.bind var (a := .ofValue v) fun _ => .refl _
    exact (list h).bind_left.bind fun _ =>
      .fold (fun v => (test (inner v)).bind_left) (fun v => body (inner v)) (default h) how

theorem holds_refines (term : Term) {p q : Place} (h : p.Refines q) :
    r.holds p term ⊑ (r.withFields whole).holds q term :=
  (eval_refines fills term h).bind_left

theorem forbids_refines (duty : Duty) (when : Term) (message : Message) :
    r.forbids duty when message ⊑ (r.withFields whole).forbids duty when message :=
  holds_refines fills _ ((Place.Refines.refl _).bind _ (item_refines fills _))

end Reader

namespace Occasion
variable (o : Occasion) (period : Nat)

theorem place_refines : (o.place r).Refines (o.place (r.withFields whole)) := by
  unfold place
  split
  · exact (Place.Refines.refl _).bind _ (Reader.item_refines fills _)
  · exact .refl _

theorem required_refines (term : Term) : o.required r term ⊑ o.required (r.withFields whole) term :=
  (Reader.eval_refines fills term (o.place_refines fills)).bind_left

theorem fits_refines (s : Sighting) : o.fits r s ⊑ o.fits (r.withFields whole) s :=
  .and (.all fun _ => (Reader.item_refines fills _ _).bind fun _ => (o.required_refines fills _).map)
    (Reader.holds_refines fills _ ((o.place_refines fills).bind _ (Reader.item_refines fills _)))

theorem arises_refines : o.arises r ⊑ o.arises (r.withFields whole) := by
  unfold arises
  split
  · exact Reader.holds_refines fills _ (o.place_refines fills)
  · exact o.fits_refines fills _
  · exact .refl _

theorem addressees_refines : o.addressees r ⊑ o.addressees (r.withFields whole) := by
  unfold addressees
  split
  · exact .refl _
  · exact .refl _
  · exact (Reader.eval_refines fills _ (o.place_refines fills)).map

theorem unmet_refines (recipient : Recipient) :
    o.unmet r period recipient ⊑ o.unmet (r.withFields whole) period recipient :=
  .and (o.addressees_refines fills).bind_left (.all fun s => (o.fits_refines fills s).not)

theorem draft_refines (now : Bounds) (part : Part) : o.draft r now part ⊑ o.draft (r.withFields whole) now part := by
  cases part
  case field => exact (Refines.refl _).bind (o.required_refines fills)
  case to => exact (o.addressees_refines fills).map
  all_goals exact .refl _

theorem excused_refines : o.excused r period ⊑ o.excused (r.withFields whole) period :=
  .any fun now => Reader.holds_refines fills _ <|
    Place.Refines.bind (by exact ⟨rfl, rfl, (o.place_refines fills).env⟩) _ (o.draft_refines fills now)

theorem owedOn_refines (span : Span) (recipient : Recipient) :
    o.owedOn r period span recipient ⊑ o.owedOn (r.withFields whole) period span recipient :=
  (Refines.refl _).and <| (o.arises_refines fills).and <|
    (o.excused_refines fills period).not.and (o.unmet_refines fills period recipient)

omit fills

/-- What is unmet at a deadline was unmet at each earlier one. -/
theorem unmet_earlier {recipient : Recipient} (positive : 0 ≤ o.terms.within)
    (h : o.unmet r period recipient = some true) : o.unmet r (period - 1) recipient = some true := by
  have sooner : o.deadline (period - 1) r.clock ≤ o.deadline period r.clock :=
    Int.add_le_add_left (Int.mul_le_mul_of_nonneg_right (by omega) positive) _
  simp only [unmet, Truth.and_eq_true, Truth.all_eq_true, sentInTime, List.mem_filter, decide_eq_true_eq] at h ⊢
  exact ⟨h.1, fun s ⟨mem, after, before, to⟩ => h.2 s ⟨mem, after, by omega, to⟩⟩

variable {log : Log} (holder : Principal) (superseded : Option Moment) (span : Span)

theorem owed_refines (fills : log.fields.FilledBy whole) (recipient : Recipient) :
    o.owed period log holder superseded span recipient ⊑
      o.owed period (log.withFields whole) holder superseded span recipient :=
  .and (.settled fun clock wary => o.owedOn_refines (r := ⟨log, holder.name, clock, wary⟩) fills period span recipient)
    (.refl _)

/-- If a message is certainly owed, the obligation was not over a period earlier. -/
theorem not_over (positive : 0 ≤ o.terms.within)
    (h : Truth.any log.governance.recipients (o.owed period log holder superseded span) = some true) :
    o.over ⟨log, holder.name, .recorder, false⟩ (period - 1) = false := by
  obtain ⟨recipient, mem, owes⟩ := Truth.any_eq_true.1 h
  simp only [owed, Truth.settled, owedOn, Truth.and_eq_true, Truth.agreed_eq_true] at owes
  obtain ⟨_, arises, _, unmet⟩ := owes.1.1.1
  simp [over, arises, Truth.any_eq_true.2 ⟨recipient, mem, o.unmet_earlier period positive unmet⟩]

theorem breached_refines (fills : log.fields.FilledBy whole) (positive : 0 ≤ o.terms.within) :
    o.breached period log holder superseded span ⊑ o.breached period (log.withFields whole) holder superseded span := by
  have owed := Refines.any (items := log.governance.recipients) (o.owed_refines period holder superseded span fills)
  have due := o.not_over (log := log.withFields whole) period holder superseded span positive
  have stays : o.over ⟨log, holder.name, .recorder, false⟩ (period - 1) →
      o.over ⟨log.withFields whole, holder.name, .recorder, false⟩ (period - 1) := by
    simp only [over, decide_eq_true_eq]
    exact Or.imp (o.arises_refines (r := ⟨log, _, _, _⟩) fills _)
      (Refines.any (o.unmet_refines (r := ⟨log, _, _, _⟩) fills _) _)
  intro known
  have := owed known
  cases known <;> simp only [breached] <;> grind

end Occasion

omit fills

/-- Two lists of the same length, whose items are related in turn. -/
inductive Paired {α : Type} (R : α → α → Prop) : List α → List α → Prop where
  | nil : Paired R [] []
  | cons {a b : α} {as bs : List α} : R a b → Paired R as bs → Paired R (a :: as) (b :: bs)

namespace Paired
variable {β : Type} {R : α → α → Prop} {as bs cs ds : List α}

theorem append (first : Paired R as bs) (second : Paired R cs ds) : Paired R (as ++ cs) (bs ++ ds) := by
  induction first with
  | nil => exact second
  | cons h _ ih => exact cons h ih

theorem flatMap {items : List β} {f g : β → List α} (h : ∀ x ∈ items, Paired R (f x) (g x)) :
    Paired R (items.flatMap f) (items.flatMap g) := by
  induction items with
  | nil => exact nil
  | cons x _ ih => exact (h x (.head _)).append (ih fun y hy => h y (.tail _ hy))

theorem map {items : List β} {f g : β → α} (h : ∀ x, R (f x) (g x)) : Paired R (items.map f) (items.map g) := by
  induction items with
  | nil => exact nil
  | cons x _ ih => exact cons (h x) ih

theorem left (h : Paired R as bs) : ∀ a ∈ as, ∃ b ∈ bs, R a b := by induction h <;> grind
theorem right (h : Paired R as bs) : ∀ b ∈ bs, ∃ a ∈ as, R a b := by induction h <;> grind

end Paired

theorem Log.cases_refine {log : Log} (fills : log.fields.FilledBy whole) (timed : log.governance.Timed)
    (holder : Principal) (span : Span) :
    Paired (fun a b => a.name = b.name ∧ a.breached ⊑ b.breached)
      (log.cases holder span) ((log.withFields whole).cases holder span) := by
  refine .flatMap fun ⟨revision, _⟩ mem => .flatMap fun _ _ => .flatMap fun duty held => ?_
  have positive := timed revision (List.fst_mem_of_mem_zipIdx mem) duty (List.mem_filter.1 held).1
  unfold casesOf
  split
  next when _ =>
    exact .map fun message => ⟨rfl, .settled fun clock wary =>
      Reader.forbids_refines (r := ⟨log, holder.name, clock, wary⟩) fills duty when message⟩
  next terms eq =>
    refine .flatMap fun o arose => .map fun _ => ⟨rfl, o.breached_refines _ _ _ _ fills ?_⟩
    rw [(Log.mem_occasions arose).1]
    exact Int.le_of_lt (by simpa [eq, Rule.timed] using positive)

end Audita
