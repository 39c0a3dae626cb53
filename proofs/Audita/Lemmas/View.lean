import Audita.Lemmas.History
import Audita.Lemmas.Truth

/-! Each step of a duty gives the same result on the holder's view as on the whole log. -/
namespace Audita
variable {α β : Type}

theorem find?_filter_of_imp {items : List α} {keep test : α → Bool} (h : ∀ x ∈ items, test x → keep x) :
    (items.filter keep).find? test = items.find? test := by
  induction items <;> grind

theorem any_filter_of_imp {items : List α} {keep test : α → Bool} (h : ∀ x, test x → keep x) :
    (items.filter keep).any test = items.any test := by
  induction items <;> grind

theorem filterMap_congr {items : List α} {f g : α → Option β} (h : ∀ x ∈ items, f x = g x) :
    items.filterMap f = items.filterMap g := by
  induction items <;> grind

theorem flatMap_congr {items : List α} {f g : α → List β} (h : ∀ x ∈ items, f x = g x) :
    items.flatMap f = items.flatMap g := by
  induction items <;> simp_all

theorem Fold.apply_congr {items : List α} {test test' : α → Truth} {body body' : α → Option Value}
    (h : ∀ x ∈ items, test x = test' x ∧ body x = body' x) (default : Option Value) (how : Fold) :
    how.apply items test body default = how.apply items test' body' default := by
  have selected : amounts items test body = amounts items test' body' := by
    induction items <;> simp_all [amounts]
  cases how <;> simp only [apply, selected, Truth.any_congr fun x hx => (h x hx).1]
  clear selected
  induction items generalizing default <;> simp_all

theorem Fold.takes_congr {elements : List Element} {test test' : Element → Truth} (h : ∀ x ∈ elements, test x = test' x)
    (how : Fold) (bounds : Sighting → Bounds) {e : Element} (mem : e ∈ elements) :
    how.takes bounds elements test e = how.takes bounds elements test' e := by
  simp only [takes, h e mem]
  rw [Truth.all_congr fun x hx => by rw [h x (List.mem_filter.1 hx).1]]

namespace Log
variable (log : Log) (holder : String)

@[simp] theorem view_governance : (log.view holder).governance = log.governance := rfl
@[simp] theorem view_lastTime : (log.view holder).lastTime = log.lastTime := rfl
@[simp] theorem view_resumed : (log.view holder).resumed = log.resumed := rfl
@[simp] theorem view_lostUntil : (log.view holder).lostUntil = log.lostUntil := rfl

@[simp] theorem view_accepted (revision : Nat) :
    (log.view holder).accepted holder revision = log.accepted holder revision :=
  congrArg _ (find?_filter_of_imp (by simp +contextual))

@[simp] theorem view_acknowledged (m : Message) : (log.view holder).acknowledged holder m = log.acknowledged holder m :=
  congrArg _ (find?_filter_of_imp (by simp +contextual))

@[simp] theorem view_sighting (m : Message) (direction : Direction) :
    (log.view holder).sighting holder m direction = log.sighting holder m direction := by
  simp only [sighting, delivered, view_acknowledged, view_accepted, view_governance, view_resumed]

@[simp] theorem view_history (clock : Clock) (direction : Direction) (kind : String) :
    (log.view holder).history holder clock direction kind = log.history holder clock direction kind := by
  simp only [history, view_sighting]
  congr 2
  refine List.filterMap_filter.trans (filterMap_congr fun m _ => ?_)
  cases seen : log.sighting holder m direction with
  | none => simp
  | some s => simp [(concerns_of_sighting seen).2]

@[simp] theorem view_movedOn (time : Int) : (log.view holder).movedOn holder time = log.movedOn holder time := by
  simp only [movedOn, view]
  rw [any_filter_of_imp (by simp +contextual [concerns]), any_filter_of_imp (by simp +contextual)]

variable {log holder} {own : Message}

theorem concerns_cited (mem : own ∈ log.messages) (author : own.author = holder) {m : Message} (h : m.id ∈ own.cites) :
    log.concerns holder m := by
  simp only [concerns, Bool.or_eq_true, List.any_eq_true, decide_eq_true_eq]
  exact .inr ⟨own, mem, author, h⟩

theorem view_citedBy (mem : own ∈ log.messages) (author : own.author = holder) :
    (log.view holder).citedBy own = log.citedBy own :=
  filterMap_congr fun _ cited => find?_filter_of_imp fun _ _ same => concerns_cited mem author (by simp_all)

theorem mem_citedBy {m : Message} (h : m ∈ log.citedBy own) : m ∈ log.messages := by
  obtain ⟨_, _, found⟩ := List.mem_filterMap.1 h
  exact List.mem_of_find?_eq_some found

end Log

namespace Reader
variable {r : Reader}

abbrev view (r : Reader) : Reader := ⟨r.log.view r.holder, r.holder, r.clock, r.wary⟩

theorem view_item {s : Sighting} {inside : Truth} (h : s.message ∈ r.view.log.messages) :
    r.view.item (.message s inside) = r.item (.message s inside) := by
  funext part
  cases part <;> try rfl
  exact (lookup_filter r.log.fields (fun key => r.view.log.messages.any (·.id = key.1)) _).trans
    (if_pos (List.any_eq_true.2 ⟨_, h, by simp⟩))

theorem view_elements {place : Place} (cited : place.cited ⊆ r.view.log.messages) {source : Source}
    (grounded : ∀ kind, source ≠ .slice kind) :
    r.view.elements place source = r.elements place source ∧
      ∀ elements, r.elements place source = some elements → ∀ e ∈ elements, r.view.item e = r.item e := by
  cases source with
  | slice kind => exact absurd rfl (grounded kind)
  | table rows =>
    refine ⟨rfl, fun _ eq => ?_⟩
    cases eq
    exact List.forall_mem_map.2 fun _ _ => funext fun part => by cases part <;> rfl
  | cited kind =>
    refine ⟨rfl, fun _ eq => ?_⟩
    cases eq
    exact List.forall_mem_map.2 fun _ mem => view_item (cited (List.mem_filter.1 mem).1)
  | history direction kind within after =>
    refine ⟨by simp only [elements, Log.view_history, Log.view_lostUntil], fun _ eq => ?_⟩
    have held (lost : List Int) (inside : Sighting → Truth) : ∀ e ∈ lost.map Element.lost ++
        (r.log.history r.holder r.clock direction kind).map fun s => Element.message s (inside s),
          r.view.item e = r.item e :=
      List.forall_mem_append.2 ⟨List.forall_mem_map.2 fun _ _ => funext fun part => by cases part <;> rfl,
        List.forall_mem_map.2 fun _ mem => view_item (Log.mem_history mem)⟩
    cases after with
    | none => cases eq; exact held _ _
    | some var =>
      obtain ⟨value, _, eq⟩ := Option.bind_eq_some_iff.1 eq
      cases value <;> cases eq
      exact held _ _

theorem view_eval {term : Term} (grounded : term.grounded) {place : Place} (cited : place.cited ⊆ r.view.log.messages) :
    r.view.eval place term = r.eval place term := by
  induction term generalizing place <;> simp only [Term.grounded, Bool.and_eq_true] at grounded
  case const | read | holder | now => rfl
  case unary a => simp only [eval, a grounded cited]
  case binary a b | and a b | or a b => simp only [eval, a grounded.1 cited, b grounded.2 cited]
  case ite c a b => simp only [eval, c grounded.1.1 cited, a grounded.1.2 cited, b grounded.2 cited]
  case foldList list test body default =>
    obtain ⟨⟨⟨hl, ht⟩, hb⟩, hd⟩ := grounded
    simp only [eval, list hl cited, default hd cited, test ht (place := place.bind _ _) cited,
      body hb (place := place.bind _ _) cited]
  case fold source _ _ _ test body default =>
    obtain ⟨⟨⟨hs, ht⟩, hb⟩, hd⟩ := grounded
    obtain ⟨same, items⟩ := view_elements (source := source) cited (by rintro _ rfl; simp at hs)
    simp only [eval, same, default hd cited, test ht (place := place.bind _ _) cited,
      body hb (place := place.bind _ _) cited]
    refine Option.bind_congr fun elements eq => Fold.apply_congr (fun e he => ⟨?_, by rw [items elements eq e he]⟩) ..
    exact Fold.takes_congr (fun x hx => by rw [items elements eq x hx]) _ _ he

theorem view_holds {term : Term} (grounded : term.grounded) {place : Place}
    (cited : place.cited ⊆ r.view.log.messages) :
    r.view.holds place term = r.holds place term := by
  simp only [holds, view_eval grounded cited]

theorem view_forbids {when : Term} (grounded : when.grounded) (duty : Duty) {own : Message} (mem : own ∈ r.log.messages)
    (author : own.author = r.holder) : r.view.forbids duty when own = r.forbids duty when own := by
  have concerned : own.asSent.message ∈ r.view.log.messages :=
    List.mem_filter.2 ⟨mem, by simp [Log.concerns, Message.asSent, Message.seenAt, author]⟩
  simp only [forbids, placeOf, view_item concerned, Log.view_citedBy mem author]
  exact view_holds grounded fun m (hm : m ∈ r.log.citedBy own) => Log.mem_citedBy (Log.view_citedBy mem author ▸ hm)

end Reader

namespace Occasion

/-- The obligation reads no slice, and what started it concerns the holder. -/
structure Own (o : Occasion) (log : Log) (holder : String) : Prop where
  grounded : ∀ term ∈ (Rule.obligation o.terms).terms, term.grounded
  sighting : ∀ s, o.sighting = some s → s.message ∈ (log.view holder).messages

section
variable {o : Occasion} {r : Reader} (own : o.Own r.log r.holder) (period : Nat)

theorem place_cited (messages : List Message) : (o.place r).cited ⊆ messages := by
  unfold place
  split <;> exact List.nil_subset _

include own

omit own in
theorem view_start : o.start r.view = o.start r := rfl

theorem view_place : o.place r.view = o.place r := by
  unfold place
  split
  next seen => rw [Reader.view_item (own.sighting _ seen), view_start]
  next => rfl

theorem view_required {pair : Field × Term} (mem : pair ∈ o.terms.fields) :
    o.required r.view pair.2 = o.required r pair.2 := by
  have grounded := own.grounded pair.2 (by simp only [Rule.terms]; grind)
  simp only [required, view_place own, Reader.view_eval grounded (place_cited _)]

theorem view_fits {s : Sighting} (mem : s.message ∈ r.view.log.messages) : o.fits r.view s = o.fits r s := by
  simp only [fits, view_place own, Reader.view_item mem]
  rw [Reader.view_holds (own.grounded _ (by simp [Rule.terms])) (place := (o.place r).bind _ _) (place_cited _)]
  exact congrArg (Truth.and · _) (Truth.all_congr fun pair h => by simp only [view_required own h])

theorem view_arises : o.arises r.view = o.arises r := by
  unfold arises
  split
  next eq => rw [view_place own, Reader.view_holds (own.grounded _ (by simp [Rule.terms, eq])) (place_cited _)]
  next seen => exact view_fits own (own.sighting _ seen)
  next => rfl

theorem view_addressees : o.addressees r.view = o.addressees r := by
  unfold addressees
  split <;> try rfl
  next eq =>
    rw [view_place own, Reader.view_eval (own.grounded _ (by simp [Rule.terms, eq])) (place_cited _)]
    rfl

theorem view_unmet : o.unmet r.view period = o.unmet r period := by
  funext recipient
  simp only [unmet, mustTell, sentInTime, view_addressees own, view_start, Log.view_history]
  exact congrArg _ (Truth.all_congr fun s h => by rw [view_fits own (Log.mem_history (List.mem_filter.1 h).1)])

theorem view_draft (now : Bounds) : o.draft r.view now = o.draft r now := by
  funext part
  cases part <;> simp only [draft, view_addressees own]
  next field =>
    refine Option.bind_congr fun term found => view_required own (pair := (field, term)) ?_
    obtain ⟨_, _, eq, _⟩ := List.lookup_eq_some_iff.1 found
    simp [eq]

theorem view_excused : o.excused r.view period = o.excused r period := by
  simp only [excused, view_start, view_place own, view_draft own]
  refine Truth.any_congr fun _ _ =>
    Reader.view_holds (own.grounded _ (by simp [Rule.terms])) fun m (h : m ∈ o.cited) => ?_
  simp only [cited, List.mem_ite_nil_right, Option.mem_toList, Option.map_eq_some_iff] at h
  obtain ⟨_, s, seen, rfl⟩ := h
  exact own.sighting s seen

theorem view_owedOn : o.owedOn r.view period = o.owedOn r period := by
  funext span recipient
  simp only [owedOn, view_arises own, view_excused own, view_unmet own]

theorem view_over : o.over r.view period = o.over r period := by
  unfold over
  rw [view_arises own, view_unmet own]
  rfl

end

theorem view_breached {o : Occasion} {log : Log} {holder : Principal} (own : o.Own log holder.name) (period : Nat)
    (superseded : Option Moment) (span : Span) :
    o.breached period (log.view holder.name) holder superseded span = o.breached period log holder superseded span := by
  have on := fun clock wary => view_owedOn (r := ⟨log, holder.name, clock, wary⟩) own period
  have doubt : o.inDoubt period (log.view holder.name) holder superseded = o.inDoubt period log holder superseded := by
    unfold inDoubt
    simp only [Log.view_movedOn, Log.view_history, Log.view_accepted]
    rfl
  unfold breached owed
  simp only [on, doubt, view_over (r := ⟨log, holder.name, .recorder, false⟩) own, Log.view_governance]

end Occasion

theorem Log.view_cases {log : Log} (grounded : log.governance.Grounded) (holder : Principal) (span : Span) :
    (log.view holder.name).cases holder span = log.cases holder span := by
  simp only [cases, view_accepted, view_governance]
  refine flatMap_congr fun ⟨revision, _⟩ mem => flatMap_congr fun _ _ => flatMap_congr fun duty held => ?_
  have terms := grounded revision (List.fst_mem_of_mem_zipIdx mem) duty (List.mem_filter.1 held).1
  unfold casesOf
  split
  next when eq =>
    have judged (test : Message → Prop) [DecidablePred test] :
        (log.view holder.name).messages.filter (fun m => m.author = holder.name ∧ test m) =
          log.messages.filter (fun m => m.author = holder.name ∧ test m) :=
      List.filter_filter.trans (List.filter_congr fun m _ => by simp +contextual [concerns])
    simp only [judged]
    refine List.map_congr_left fun m hm => ?_
    simp only [List.mem_filter, decide_eq_true_eq] at hm
    have on := fun clock wary => Reader.view_forbids (r := ⟨log, holder.name, clock, wary⟩)
      (terms when (by simp [eq, Rule.terms])) duty hm.1 hm.2.1
    simp only [on]
  next obligation eq =>
    have same : (log.view holder.name).occasions holder = log.occasions holder := by
      unfold occasions
      simp only [view_history]
    simp only [same, view_governance]
    refine flatMap_congr fun o arose => ?_
    obtain ⟨rfl, sighting⟩ := mem_occasions arose
    simp only [Occasion.view_breached ⟨eq ▸ terms, sighting⟩]

end Audita
