import Audita.Lemmas.Ranges

/-! A fold over what a binder may select allows the fold over what it does select. -/
namespace Audita
variable {α β γ δ : Type}

/-- The picks share out the things, in order: one to each sure pick, and at most one to any other but a hole. -/
inductive Accounts (R : α → β → Prop) : List (Pick α) → List β → Prop where
  | nil : Accounts R [] []
  | cons {pick picks things} (group : List β) : (∀ thing ∈ group, R pick.item thing) → (pick.sure → group.length = 1) →
      (pick.many = false → group.length ≤ 1) → Accounts R picks things → Accounts R (pick :: picks) (group ++ things)

namespace Accounts
variable {R : α → β → Prop} {picks : List (Pick α)} {things : List β}

theorem one {pick : Pick α} {thing : β} (related : R pick.item thing) (h : Accounts R picks things) :
    Accounts R (pick :: picks) (thing :: things) :=
  cons [thing] (by simpa) (by simp) (by simp) h

theorem skip {pick : Pick α} (doubtful : pick.sure = false) (h : Accounts R picks things) :
    Accounts R (pick :: picks) things :=
  cons [] nofun (by simp [doubtful]) (by simp) h

theorem append {more : List (Pick α)} {others : List β} (h : Accounts R picks things) (rest : Accounts R more others) :
    Accounts R (picks ++ more) (things ++ others) := by
  induction h with
  | nil => exact rest
  | cons group related sure few _ ih => exact List.append_assoc .. ▸ cons group related sure few ih

theorem certain (f : γ → α) (g : γ → β) (h : ∀ x, R (f x) (g x)) (items : List γ) :
    Accounts R (items.map ({ item := f · })) (items.map g) := by
  induction items with
  | nil => exact nil
  | cons x _ ih => exact ih.one (h x)

theorem map {S : γ → δ → Prop} (h : Accounts R picks things) (f : α → γ) (g : β → δ)
    (keeps : ∀ a b, R a b → S (f a) (g b)) :
    Accounts S (picks.map (·.map f)) (things.map g) := by
  induction h with
  | nil => exact nil
  | cons group related sure few _ ih =>
    rw [List.map_append]
    exact cons _ (List.forall_mem_map.2 fun b mem => keeps _ _ (related b mem)) (by simpa [Pick.map] using sure)
      (by simpa [Pick.map] using few) ih

/-- What the test makes of a doubtful pick matters only where it rules the pick out. -/
theorem select (h : Accounts R picks things) (test : α → Truth) (keep : β → Bool)
    (sound : ∀ pick ∈ picks, ∀ thing, R pick.item thing →
      (test pick.item = some false → keep thing = false) ∧ (pick.sure → test pick.item = some true → keep thing)) :
    Accounts (fun a b => R a b ∧ keep b) (Pick.select test picks) (things.filter keep) := by
  induction h with
  | nil => exact nil
  | @cons pick _ _ group related sure few _ ih =>
    have rest := ih fun each mem => sound each (.tail _ mem)
    have here thing (mem : thing ∈ group) := sound pick (.head _) thing (related thing mem)
    rw [List.filter_append, Pick.select, List.filterMap_cons]
    by_cases out : test pick.item = some false
    · rw [if_pos out, List.filter_eq_nil_iff.2 fun thing mem => by simp [(here thing mem).1 out]]
      exact rest
    · rw [if_neg out]
      refine cons _ (fun thing mem => (List.mem_filter.1 mem).imp_left (related thing)) (fun both => ?_)
        (fun one => Nat.le_trans (List.length_filter_le ..) (few one)) rest
      simp only [Bool.and_eq_true, decide_eq_true_eq] at both
      rw [List.filter_eq_self.2 fun thing mem => (here thing mem).2 both.1 both.2, sure both.1]

theorem filter (h : Accounts R picks things) {test : α → Truth} {keep : β → Bool}
    (sound : ∀ a b, R a b → (test a).Allows (keep b)) :
    Accounts (fun a b => R a b ∧ keep b) (Pick.select test picks) (things.filter keep) :=
  h.select test keep fun _ _ _ related => ⟨sound _ _ related _, fun _ => sound _ _ related _⟩

theorem picked (h : Accounts R picks things) {thing : β} (mem : thing ∈ things) :
    ∃ pick ∈ picks, R pick.item thing := by
  induction h with
  | nil => cases mem
  | cons _ related _ _ _ ih => grind

theorem found (h : Accounts R picks things) {pick : Pick α} (mem : pick ∈ picks) (sure : pick.sure) :
    ∃ thing ∈ things, R pick.item thing := by
  induction h with
  | nil => cases mem
  | cons group related one _ _ ih =>
    obtain rfl | later := List.mem_cons.1 mem
    · obtain ⟨thing, rfl⟩ := List.length_eq_one_iff.1 (one sure)
      exact ⟨thing, .head _, related _ (.head _)⟩
    · exact (ih later).imp fun _ => .imp_left (List.mem_append_right _)

theorem trailing (h : Accounts R picks things) {last : β} (is : things.getLast? = some last) :
    ∃ pick ∈ Pick.trailing picks, R pick.item last := by
  induction h with
  | nil => cases is
  | @cons pick picks things group related _ _ rest ih =>
    rw [Pick.trailing]
    by_cases empty : things = []
    · subst empty
      have none : picks.any (·.sure) = false :=
        List.any_eq_false.2 fun _ mem sure => by simpa using rest.found mem sure
      exact ⟨pick, by simp [none], related _ (List.mem_of_getLast? (by simpa using is))⟩
    · obtain ⟨later, mem, related⟩ := ih (by grind [List.getLast?_eq_none_iff])
      exact ⟨later, by split <;> simp [mem], related⟩

theorem total (h : Accounts R picks things) {body : α → Shown} {value : β → Value}
    (sound : ∀ a b, R a b → (body a).Allows (value b)) :
    (Pick.total picks body).Holds (things.map (value · |>.amount)).sum := by
  induction h with
  | nil => simp [Pick.total]
  | @cons pick _ _ group related sure few _ ih =>
    rw [List.map_append, List.sum_append]
    refine Range.Holds.add ?_ ih
    split
    next certain =>
      obtain ⟨thing, rfl⟩ := List.length_eq_one_iff.1 (sure certain)
      simpa [Rat.add_zero] using (sound _ _ (related thing (.head _))).range
    next =>
      exact Range.holds_perhaps (List.forall_mem_map.2 fun b mem => (sound _ _ (related b mem)).range)
        (by simpa using few)

/-- Where the picks have no order of their own. -/
theorem of_relation (nodup : things.Nodup) (picked : ∀ thing ∈ things, ∃ pick ∈ picks, R pick.item thing)
    (found : ∀ pick ∈ picks, pick.sure → ∃ thing ∈ things, R pick.item thing)
    (few : ∀ pick ∈ picks, pick.sure ∨ pick.many = false → ∀ a b, R pick.item a → R pick.item b → a = b)
    (apart : picks.Pairwise fun p q => p.sure → q.sure → ∀ thing, R p.item thing → ¬R q.item thing) :
    ∃ order, order.Perm things ∧ Accounts R picks order := by
  classical
  induction picks generalizing things with
  | nil => exact ⟨[], .of_eq (List.eq_nil_iff_forall_not_mem.2 fun thing mem => by simpa using picked thing mem).symm, nil⟩
  | cons pick picks ih =>
    let mine (thing : β) : Bool := R pick.item thing ∧ ∀ other ∈ picks, other.sure → ¬R other.item thing
    rw [List.pairwise_cons] at apart
    obtain ⟨order, perm, rest⟩ := ih (things := things.filter (!mine ·)) (nodup.filter _)
      (fun thing mem => by have := picked thing; grind)
      (fun other mem sure => by have := found other (.tail _ mem) sure; grind)
      (fun other mem => few other (.tail _ mem)) apart.2
    have short (single : pick.sure ∨ pick.many = false) : (things.filter mine).length ≤ 1 := by
      have same : ∀ a ∈ things.filter mine, ∀ b ∈ things.filter mine, a = b := fun a _ b _ =>
        few pick (.head _) single a b (by grind) (by grind)
      match things.filter mine, nodup.filter mine, same with
      | [], _, _ | [_], _, _ => simp
      | a :: b :: _, nodup, same => have := same a (by simp) b (by simp); simp_all
    refine ⟨things.filter mine ++ order, (perm.append_left _).trans (List.filter_append_perm ..),
      cons _ (by grind) (fun sure => Nat.le_antisymm (short (.inl sure)) ?_) (short <| .inr ·) rest⟩
    obtain ⟨thing, mem, related⟩ := found pick (.head _) sure
    exact List.length_pos_of_mem (List.mem_filter.2
      ⟨mem, decide_eq_true ⟨related, fun other mem also => apart.1 other mem sure also thing related⟩⟩)

end Accounts

theorem Pick.trailing_subset (picks : List (Pick α)) : Pick.trailing picks ⊆ picks := by
  induction picks with
  | nil => exact fun _ => id
  | cons _ _ ih => unfold Pick.trailing; split <;> grind

theorem Pick.allows_whichever {picks : List (Pick α)} {body : α → Shown} {default : Shown} {value : Value}
    (h : (∃ pick ∈ picks, (body pick.item).Allows value) ∨
      ((∀ pick ∈ picks, pick.sure = false) ∧ default.Allows value)) :
    (Pick.whichever picks body default).Allows value := by
  have some : ∃ shown ∈ picks.map (body ·.item) ++ if picks.any (·.sure) then [] else [default],
      shown.Allows value := by
    obtain ⟨pick, mem, allows⟩ | ⟨none, allows⟩ := h
    · exact ⟨_, List.mem_append_left _ (List.mem_map_of_mem mem), allows⟩
    · exact ⟨default, by simpa using .inr none, allows⟩
  unfold Pick.whichever
  split
  next => trivial
  next first rest listed =>
    rw [listed] at some
    clear listed
    induction rest with
    | nil => simpa using some
    | cons next _ ih => exact Shown.allows_either (by grind)

theorem sum_perm {one other : List Rat} (h : one.Perm other) : one.sum = other.sum := by
  induction h <;> grind

theorem Fold.over_allows {R : α → β → Prop} {picks latest : List (Pick α)} {order things : List β} {body : α → Shown}
    {value : β → Value} {default : Shown} {otherwise : Value} (h : Accounts R picks order) (perm : order.Perm things)
    (sound : ∀ a b, R a b → (body a).Allows (value b)) (fallback : default.Allows otherwise) (among : latest ⊆ picks)
    (last : ∀ thing, things.getLast? = some thing → ∃ pick ∈ latest, R pick.item thing) (how : Fold) :
    (how.over picks latest body default).Allows (how.apply (things.map value) otherwise) := by
  have found {pick} (mem : pick ∈ picks) (sure : pick.sure) : ∃ thing ∈ things, R pick.item thing :=
    (h.found mem sure).imp fun _ => .imp_left perm.mem_iff.1
  have unsure (empty : things = []) (pick) (mem : pick ∈ picks) : pick.sure = false :=
    Bool.eq_false_iff.2 fun sure => by simpa [empty] using found mem sure
  cases how with
  | «exists» =>
    refine Shown.allows_ofTruth (Truth.allows_settle (fun any => ?_) fun none => ?_)
    · obtain ⟨pick, mem, sure⟩ := List.any_eq_true.1 any
      obtain ⟨_, mem, _⟩ := found mem sure
      simpa using List.ne_nil_of_mem mem
    · cases List.isEmpty_iff.1 none
      cases h
      simp [perm.symm.eq_nil]
  | sum =>
    refine Shown.allows_ofRange ?_
    rw [List.map_map, ← sum_perm (perm.map _)]
    exact h.total sound
  | last =>
    refine Pick.allows_whichever ?_
    simp only [Fold.apply, List.getLast?_map]
    cases is : things.getLast? with
    | none => exact .inr ⟨fun pick mem => unsure (List.getLast?_eq_none_iff.1 is) pick (among mem), fallback⟩
    | some thing => exact .inl ((last thing is).imp fun _ => .imp_right (sound _ _))
  | max =>
    refine Shown.allows_ofRange ?_
    generalize is : (((things.map value).map (·.amount)).max?.getD otherwise.amount) = most
    have both : (Pick.whichever picks body default).range.Holds most ∧
        ∀ thing ∈ things, (value thing).amount ≤ most := by
      cases greatest : ((things.map value).map (·.amount)).max? with
      | none =>
        have empty : things = [] := by simpa using greatest
        rw [greatest] at is
        exact ⟨is ▸ (Pick.allows_whichever (.inr ⟨unsure empty, fallback⟩)).range, by simp [empty]⟩
      | some top =>
        rw [greatest] at is
        subst is
        have : Std.LawfulOrderMax Rat := { max_eq_or := by grind, max_le_iff := by grind }
        obtain ⟨mem, above⟩ := List.max?_eq_some_iff.1 greatest
        simp only [List.map_map, List.mem_map, Function.comp] at mem
        obtain ⟨thing, mem, rfl⟩ := mem
        exact ⟨(Pick.allows_whichever (.inl ((h.picked (perm.mem_iff.2 mem)).imp fun _ =>
          .imp_right (sound _ _)))).range,
          fun _ mem => above _ (List.mem_map_of_mem (List.mem_map_of_mem mem))⟩
    refine List.foldrRecOn (motive := (Range.Holds · most)) _ _ both.1 fun _ holds pick mem => ?_
    obtain ⟨thing, mem, related⟩ := found (List.mem_filter.1 mem).1 (List.mem_filter.1 mem).2
    exact (sound _ _ related).range.greater holds (both.2 thing mem)

end Audita
