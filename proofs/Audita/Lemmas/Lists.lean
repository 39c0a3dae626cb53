import Audita.Word

/-! Sorting, and other facts about lists. -/
namespace Audita
variable {α β : Type}

theorem pairwise_cases {R : α → α → Prop} {items : List α} (h : items.Pairwise R) {a b : α} (x : a ∈ items)
    (y : b ∈ items) :
    a = b ∨ R a b ∨ R b a := by
  induction h <;> grind

theorem sortBy_perm (key : α → List Int) (items : List α) : (sortBy key items).Perm items := by
  have insert (item : α) (sorted : List α) : (insertBy key item sorted).Perm (item :: sorted) := by
    induction sorted with
    | nil => exact .rfl
    | cons next _ ih =>
      rw [insertBy]
      split
      · exact (ih.cons next).trans (.swap ..)
      · exact .rfl
  induction items with
  | nil => exact .rfl
  | cons item _ ih => exact (insert item _).trans (ih.cons item)

theorem sortBy_sorted (key : α → List Int) (items : List α) : (sortBy key items).Pairwise (key · ≤ key ·) := by
  have mem (item : α) (sorted : List α) : ∀ x ∈ insertBy key item sorted, x = item ∨ x ∈ sorted := by
    induction sorted <;> grind [insertBy]
  induction items with
  | nil => exact .nil
  | cons item rest ih =>
    rw [sortBy, List.foldr_cons, ← sortBy]
    generalize sortBy key rest = sorted at ih
    induction ih with
    | nil => simp [insertBy]
    | @cons next rest least sorted ih =>
      rw [insertBy]
      split
      next lt => exact .cons (fun x is => (mem _ _ x is).elim (· ▸ List.le_of_lt lt) (least x)) ih
      next le => exact .cons (List.forall_mem_cons.2 ⟨le, fun x is => List.le_trans le (least x is)⟩) (.cons least sorted)

section
variable [DecidableEq β] (key : α → β)

theorem firstBy_subset (items : List α) : firstBy key items ⊆ items := by
  induction items with
  | nil => exact fun _ => id
  | cons _ _ ih => exact List.cons_subset_cons _ fun _ mem => ih (List.mem_filter.1 mem).1

theorem firstBy_distinct (items : List α) : (firstBy key items).Pairwise (key · ≠ key ·) := by
  induction items with
  | nil => exact .nil
  | cons _ _ ih => exact .cons (fun _ mem => (of_decide_eq_true (List.mem_filter.1 mem).2).symm) (ih.filter _)

theorem firstBy_keeps {front back : List α} {item : α} (mem : item ∈ front) :
    ∃ first ∈ front, first ∈ firstBy key (front ++ back) ∧ key first = key item := by
  induction front with
  | nil => cases mem
  | cons head _ ih =>
    by_cases same : key head = key item
    · exact ⟨head, .head _, .head _, same⟩
    · obtain ⟨first, mem, kept, is⟩ := ih ((List.mem_cons.1 mem).resolve_left fun eq => same (eq ▸ rfl))
      exact ⟨first, .tail _ mem, .tail _ (List.mem_filter.2 ⟨kept, decide_eq_true (is ▸ Ne.symm same)⟩), is⟩

theorem firstBy_first {R : α → α → Prop} {items : List α} (sorted : items.Pairwise R) {item : α} (mem : item ∈ items) :
    ∃ first ∈ firstBy key items, key first = key item ∧ (first = item ∨ R first item) := by
  obtain ⟨front, back, rfl⟩ := List.append_of_mem mem
  obtain ⟨first, among, kept, same⟩ :=
    firstBy_keeps key (front := front ++ [item]) (back := back) (item := item) (by simp)
  refine ⟨first, by simpa using kept, same, (List.mem_append.1 among).symm.imp List.mem_singleton.1 fun earlier => ?_⟩
  exact (List.pairwise_append.1 sorted).2.2 first earlier item (.head _)

end

/-- The greatest value of an item that passes a test, or `least`. -/
def greatestOf (items : List α) (test : α → Prop) [DecidablePred test] (value : α → Int) (least : Int) : Int :=
  items.foldr (fun item rest => if test item then max (value item) rest else rest) least

theorem greatestOf_spec (items : List α) (test : α → Prop) [DecidablePred test] (value : α → Int) (least : Int) :
    least ≤ greatestOf items test value least ∧
      (∀ item ∈ items, test item → value item ≤ greatestOf items test value least) ∧
      (greatestOf items test value least = least ∨ ∃ item ∈ items, test item ∧
          greatestOf items test value least = value item) := by
  induction items with
  | nil => simp [greatestOf]
  | cons item rest ih =>
    rw [greatestOf, List.foldr_cons, ← greatestOf]
    generalize greatestOf rest test value least = most at ih
    simp only [List.mem_cons, exists_eq_or_imp]
    grind

theorem pairwise_zipIdx {R : α → α → Prop} {items : List α} (h : items.Pairwise R) (k : Nat) :
    (items.zipIdx k).Pairwise fun a b => R a.1 b.1 ∧ a.2 < b.2 := by
  induction h generalizing k with
  | nil => exact .nil
  | cons first _ ih =>
    exact .cons (fun _ mem => ⟨first _ (List.fst_mem_of_mem_zipIdx mem), List.le_snd_of_mem_zipIdx mem⟩) (ih _)

/-- Either the last item has a property, or it first fails between two neighbours. -/
theorem first_without (P : α → Prop) (items : List α) : (∀ last ∈ items.getLast?, P last) ∨
    ∃ pair ∈ withPrevious items, (∀ a ∈ pair.1, a ∈ items ∧ P a) ∧ pair.2 ∈ items ∧ ¬P pair.2 := by
  suffices ∀ (rest : List α) (previous : Option α), rest ⊆ items → (∀ a ∈ previous, a ∈ items ∧ P a) →
    (∀ a ∈ rest, P a) ∨
      ∃ pair ∈ (previous :: rest.map some).zip rest, (∀ a ∈ pair.1, a ∈ items ∧ P a) ∧ pair.2 ∈ items ∧ ¬P pair.2 from
    (this items none (fun _ => id) nofun).imp_left fun all _ is => all _ (List.mem_of_getLast? is)
  intro rest
  induction rest with
  | nil => exact fun _ _ _ => .inl nofun
  | cons next rest ih =>
    intro previous among before
    by_cases has : P next
    · exact (ih (some next) (List.cons_subset.1 among).2 fun _ is => Option.some.inj is ▸ ⟨among (.head _), has⟩).imp
        (List.forall_mem_cons.2 ⟨has, ·⟩) (·.imp fun _ => .imp_left (.tail _))
    · exact .inr ⟨(previous, next), .head _, before, among (.head _), has⟩

end Audita
