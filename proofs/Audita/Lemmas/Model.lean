import Audita.Model

/-! Working forms of the definitions in `Audita.Model`, over arbitrary lists in place of enumerated sets. -/
namespace Audita

theorem mem_subsets {α : Type} {X items : List α} : X ∈ subsets items ↔ X.Sublist items := by
  induction items generalizing X with
  | nil => simp [subsets]
  | cons item rest ih =>
    simp only [subsets, List.mem_append, List.mem_map, ih, List.sublist_cons_iff]
    grind

/-- Among the sublists with some property, one has no proper sublist with it. -/
theorem exists_minimal {α : Type} (P : List α → Prop) (X : List α) (h : P X) :
    ∃ Y, Y.Sublist X ∧ P Y ∧ ∀ Z, Z.Sublist Y → P Z → Z = Y := by
  by_cases smaller : ∃ Z, Z.Sublist X ∧ P Z ∧ Z ≠ X
  · obtain ⟨Z, sub, hZ, ne⟩ := smaller
    have : Z.length < X.length := Nat.lt_of_not_le fun le => ne (sub.eq_of_length_le le)
    obtain ⟨Y, hY, rest⟩ := exists_minimal P Z hZ
    exact ⟨Y, hY.trans sub, rest⟩
  · exact ⟨X, .refl X, h, by grind⟩
termination_by X.length

theorem le_foldr_max {a : Rat} {items : List Rat} (h : a ∈ 0 :: items) : a ≤ items.foldr max 0 := by
  induction items with
  | nil => simp_all
  | cons b rest ih => simp only [List.foldr_cons]; grind

theorem foldr_max_mem (items : List Rat) : items.foldr max 0 ∈ 0 :: items := by
  induction items with
  | nil => simp
  | cons b rest ih => simp only [List.foldr_cons]; grind

theorem one_div_pos {a : Nat} (h : 0 < a) : 0 < 1 / (a : Rat) := by
  rw [Rat.div_def, Rat.one_mul]
  exact Rat.inv_pos.2 (Rat.natCast_pos.2 h)

theorem one_div_le_one_div {a b : Nat} (pos : 0 < a) (h : a ≤ b) : 1 / (b : Rat) ≤ 1 / (a : Rat) := by
  have ha : (0 : Rat) < a := Rat.natCast_pos.2 pos
  have hb : (0 : Rat) < b := Rat.natCast_pos.2 (by omega)
  have := Rat.mul_le_mul_of_nonneg_right (Rat.natCast_le_natCast.2 h)
    (Rat.le_of_lt (Rat.mul_pos (one_div_pos pos) (one_div_pos (a := b) (by omega))))
  have left : (a : Rat) * (1 / a * (1 / b)) = 1 / b := by grind
  have right : (b : Rat) * (1 / a * (1 / b)) = 1 / a := by grind
  rwa [left, right] at this

/-- A list with no repeats is no longer than any list that has all its items. -/
theorem length_le_of_subset {α : Type} [DecidableEq α] {X Y : List α} (nodup : X.Nodup) (sub : X ⊆ Y) :
    X.length ≤ Y.length := by
  induction X generalizing Y with
  | nil => simp
  | cons x rest ih =>
    have mem : x ∈ Y := sub (by simp)
    have := ih (Y := Y.erase x) (List.nodup_cons.1 nodup).2 fun y hy =>
      (List.mem_erase_of_ne (by grind)).2 (sub (by simp [hy]))
    have := List.length_pos_of_mem mem
    grind

theorem nodup_eraseDups {α : Type} [BEq α] [LawfulBEq α] : ∀ X : List α, X.eraseDups.Nodup
  | [] => by simp
  | x :: rest => by
    have : (rest.filter (fun y => !y == x)).length < rest.length + 1 := Nat.lt_succ_of_le (List.length_filter_le ..)
    rw [List.eraseDups_cons, List.nodup_cons]
    exact ⟨by simp, nodup_eraseDups _⟩
termination_by X => X.length

mutual
theorem Expr.holds_congr {u v : Nat → Bool} : ∀ e : Expr, (∀ j ∈ e.reads, u j = v j) → e.holds u = e.holds v
  | .var _, h => h _ (by simp [Expr.reads])
  | .not e, h => by simp only [Expr.holds, Expr.holds_congr e h]
  | .gate _ inputs, h => by simp only [Expr.holds, Expr.weight_congr inputs h]

theorem Expr.weight_congr {u v : Nat → Bool} :
    ∀ inputs, (∀ j ∈ Expr.readsAll inputs, u j = v j) → Expr.weight u inputs = Expr.weight v inputs
  | [], _ => rfl
  | (_, e) :: rest, h => by
    simp only [Expr.readsAll, List.mem_append] at h
    simp only [Expr.weight, Expr.holds_congr e fun j hj => h j (.inl hj),
      Expr.weight_congr rest fun j hj => h j (.inr hj)]
end

theorem Expr.weight_ones (v : Nat → Bool) (inputs : List Expr) :
    Expr.weight v (inputs.map (1, ·)) = inputs.countP (·.holds v) := by
  induction inputs with
  | nil => rfl
  | cons e rest ih => simp only [List.map_cons, Expr.weight, ih, List.countP_cons]; omega

@[simp] theorem Expr.holds_all (v : Nat → Bool) (inputs : List Expr) :
    (Expr.all inputs).holds v = inputs.all (·.holds v) := by
  rw [Bool.eq_iff_iff, List.all_eq_true, ← List.countP_eq_length]
  simp only [Expr.all, Expr.holds, Expr.weight_ones, decide_eq_true_eq]
  exact ⟨Nat.le_antisymm List.countP_le_length, Nat.le_of_eq ∘ .symm⟩

@[simp] theorem Expr.holds_any (v : Nat → Bool) (inputs : List Expr) :
    (Expr.any inputs).holds v = inputs.any (·.holds v) := by
  rw [Bool.eq_iff_iff]
  simp [Expr.any, Expr.holds, Expr.weight_ones]

@[simp] theorem Expr.holds_const (v : Nat → Bool) (b : Bool) : (Expr.const b).holds v = b := by
  cases b <;> simp [Expr.const]

namespace Model
variable {m : Model} {X Y W V group : List Nat} {counting : Counting}

@[simp] theorem mem_positions {i : Nat} : i ∈ m.positions ↔ i < m.size := List.mem_range

theorem lt_size_of_owner {i : Nat} (h : (m.owner i).isSome) : i < m.size := by
  false_or_by_contra
  simp_all [owner, size]

theorem equation_of_size_le {i : Nat} (h : m.size ≤ i) : m.equation i = .const false := by
  simp [equation, List.getElem?_eq_none h]

@[simp] theorem mem_owned {i : Nat} {p : String} : i ∈ m.owned p ↔ m.owner i = some p := by
  have := lt_size_of_owner (m := m) (i := i)
  simp only [owned, List.mem_filter, mem_positions]
  grind

theorem Ordered.lt (ordered : m.Ordered) {i j : Nat} (h : j ∈ (m.equation i).reads) : j < i := by
  by_cases inside : i < m.size
  · exact ordered i (mem_positions.2 inside) j h
  · rw [equation_of_size_le (by omega)] at h
    cases h

@[simp] theorem length_values (f : Intervention) (n : Nat) : (m.values f n).length = n := by
  induction n <;> simp_all [values]

theorem getD_values (f : Intervention) (n j : Nat) : (m.values f n).getD j false = (j < n && m.value f j) := by
  induction n with
  | zero => simp [values]
  | succ n ih =>
    have := length_values (m := m) f n
    by_cases h : j = n
    · simp [h, value]
    · simp only [values]; grind

/-- Each variable has its forced value, or that of its equation. A later variable would be read as false. -/
theorem value_eq (f : Intervention) (i : Nat) :
    m.value f i = (f i).getD ((m.equation i).holds fun j => j < i && m.value f j) := by
  simp only [← getD_values]
  simp [value, values]

theorem Ordered.value_eq (ordered : m.Ordered) (f : Intervention) (i : Nat) :
    m.value f i = (f i).getD ((m.equation i).holds (m.value f)) := by
  rw [Model.value_eq, Expr.holds_congr (v := m.value f)]
  intro j hj
  simp [ordered.lt hj]

/-- The equations have one solution. -/
theorem value_unique {f : Intervention} {v : Nat → Bool}
    (h : ∀ i, v i = (f i).getD ((m.equation i).holds fun j => j < i && v j)) (i : Nat) : m.value f i = v i := by
  induction i using Nat.strongRecOn with | _ i ih
  rw [value_eq, h i, Expr.holds_congr]
  intro j _
  by_cases lt : j < i <;> simp [lt, ih]

theorem actual_eq (i : Nat) : m.actual i = (m.equation i).holds fun j => j < i && m.actual j := value_eq _ i

/-- Holding variables changes nothing while none is flipped. -/
theorem value_hold (W : List Nat) (i : Nat) : m.value (m.intervene [] W) i = m.actual i :=
  value_unique (fun i => by rw [← actual_eq]; by_cases h : i ∈ W <;> simp [intervene, h]) i

/-- Only the members of the sets matter, and of the witnesses only those that exist. -/
theorem Defeats.congr (h : m.Defeats X W) (hX : ∀ i, i ∈ Y ↔ i ∈ X) (hW : ∀ i < m.size, i ∈ V ↔ i ∈ W) :
    m.Defeats Y V := by
  obtain ⟨owned, apart, gone⟩ := h
  have inside := fun x hx => lt_size_of_owner (owned x hx)
  refine ⟨by grind, by grind, ?_⟩
  rw [← gone]
  apply value_unique
  intro i
  rw [value_eq]
  by_cases lt : i < m.size
  · simp [intervene, hX, hW i lt]
  · have absent : m.actual i = false := by rw [actual_eq, equation_of_size_le (by omega), Expr.holds_const]
    simp only [intervene, hX, absent, equation_of_size_le (Nat.le_of_not_lt lt), Expr.holds_const]
    grind

/-- The same set, in order and with no repeats. -/
def tidy (m : Model) (X : List Nat) : List Nat := m.positions.filter (· ∈ X)

@[simp] theorem mem_tidy {i : Nat} : i ∈ m.tidy X ↔ i < m.size ∧ i ∈ X := by simp [tidy]
theorem tidy_mem_subsets : m.tidy X ∈ subsets m.positions := mem_subsets.2 List.filter_sublist
theorem nodup_tidy : (m.tidy X).Nodup := List.nodup_range.sublist List.filter_sublist

theorem length_tidy_le : (m.tidy X).length ≤ X.length :=
  length_le_of_subset nodup_tidy fun _ h => (mem_tidy.1 h).2

theorem Defeats.mem_tidy (h : m.Defeats X W) (i : Nat) : i ∈ m.tidy X ↔ i ∈ X := by
  simpa using fun hi => lt_size_of_owner (h.1 i hi)

theorem cause_iff : m.Cause X W ↔ m.Defeats X W ∧ ∀ Y V, Y ⊆ X → m.Defeats Y V → X ⊆ Y := by
  refine and_congr_right fun _ => ⟨fun least Y V sub defeats x hx => ?_, fun least Y hY V _ defeats => ?_⟩
  · have := least (X.filter (· ∈ Y)) (mem_subsets.2 List.filter_sublist) (m.tidy V) tidy_mem_subsets
      (defeats.congr (by grind) (by simp +contextual)) x hx
    grind
  · exact fun _ hx => least Y V (mem_subsets.1 hY).subset defeats hx

theorem Cause.tidy (h : m.Cause X W) : m.Cause (m.tidy X) (m.tidy W) := by
  have same := h.1.mem_tidy
  obtain ⟨defeats, least⟩ := cause_iff.1 h
  refine cause_iff.2 ⟨defeats.congr same (by simp +contextual), fun Y V sub hY x hx => ?_⟩
  exact least Y V (fun y hy => (same y).1 (sub hy)) hY ((same x).1 hx)

/-- Every set that defeats the outcome holds a cause. -/
theorem Defeats.exists_cause (h : m.Defeats X W) : ∃ Y V, Y ⊆ X ∧ m.Cause Y V := by
  obtain ⟨Y, sub, ⟨V, defeats⟩, least⟩ := exists_minimal (fun Y => ∃ V, m.Defeats Y V) X ⟨W, h⟩
  exact ⟨Y, V, sub.subset, defeats, fun Z hZ U _ hU x hx => least Z (mem_subsets.1 hZ) ⟨U, hU⟩ ▸ hx⟩

theorem cost_pos {x : Nat} (h : x ∈ X) : 0 < m.cost counting X W := by
  have := List.length_pos_of_mem h
  have := List.length_pos_of_mem (List.mem_eraseDups.2 (List.mem_map_of_mem (f := m.owner) h))
  cases counting <;> simp only [cost] <;> omega

theorem cost_tidy_le : m.cost counting (m.tidy X) (m.tidy W) ≤ m.cost counting X W := by
  cases counting <;> refine Nat.add_le_add ?_ length_tidy_le
  · exact length_tidy_le
  · refine length_le_of_subset (nodup_eraseDups _) fun o => ?_
    simp only [List.mem_eraseDups, List.mem_map, mem_tidy]
    grind

theorem grade_nonneg : 0 ≤ m.grade counting group := le_foldr_max (by simp)

/-- A cause gives each of its variables at least its share. -/
theorem Cause.le_grade (h : m.Cause X W) {x : Nat} (hx : x ∈ X) (hg : x ∈ group) :
    1 / (m.cost counting X W : Rat) ≤ m.grade counting group := by
  have mem := (h.1.mem_tidy x).2 hx
  refine Rat.le_trans (one_div_le_one_div (cost_pos mem) cost_tidy_le) (le_foldr_max (.tail _ ?_))
  exact List.mem_flatMap.2 ⟨_, tidy_mem_subsets, List.mem_map.2 ⟨_, tidy_mem_subsets, if_pos ⟨⟨x, mem, hg⟩, h.tidy⟩⟩⟩

/-- A grade is 0, or the share of some cause. Its sets are in order, with no repeats. -/
theorem grade_attained (m : Model) (counting : Counting) (group : List Nat) :
    m.grade counting group = 0 ∨ ∃ X W, X.Sublist m.positions ∧ W.Sublist m.positions ∧ m.Cause X W ∧
      (∃ x ∈ X, x ∈ group) ∧ m.grade counting group = 1 / (m.cost counting X W : Rat) := by
  have mem : m.grade counting group ∈ _ := foldr_max_mem _
  simp only [List.mem_cons, List.mem_flatMap, List.mem_map] at mem
  obtain zero | ⟨X, hX, W, hW, eq⟩ := mem
  · exact .inl zero
  · split at eq
    next h => exact .inr ⟨X, W, mem_subsets.1 hX, mem_subsets.1 hW, h.2, h.1, eq.symm⟩
    next => exact .inl eq.symm

theorem grade_le {bound : Rat} (nonneg : 0 ≤ bound)
    (h : ∀ X W, m.Cause X W → ∀ x ∈ X, x ∈ group → 1 / (m.cost counting X W : Rat) ≤ bound) :
    m.grade counting group ≤ bound := by
  obtain eq | ⟨X, W, _, _, cause, ⟨x, hx, hg⟩, eq⟩ := grade_attained m counting group <;> rw [eq]
  · exact nonneg
  · exact h X W cause x hx hg

theorem grade_le_one : m.grade counting group ≤ 1 :=
  grade_le (by decide) fun _ _ _ _ hx _ =>
    Rat.le_trans (one_div_le_one_div Nat.one_pos (cost_pos hx)) (by decide +kernel)

theorem grade_pos_iff : 0 < m.grade counting group ↔ ∃ X W, m.Cause X W ∧ ∃ x ∈ X, x ∈ group := by
  constructor
  · obtain eq | ⟨X, W, _, _, cause, meets, _⟩ := grade_attained m counting group
    · simp [eq]
    · exact fun _ => ⟨X, W, cause, meets⟩
  · intro ⟨X, W, cause, x, hx, hg⟩
    exact Std.lt_of_lt_of_le (one_div_pos (cost_pos hx)) (cause.le_grade hx hg)

theorem grade_eq_zero_iff : m.grade counting group = 0 ↔ ∀ X W, m.Cause X W → ∀ x ∈ X, x ∉ group := by
  have nonneg := grade_nonneg (m := m) (counting := counting) (group := group)
  have : m.grade counting group = 0 ↔ ¬0 < m.grade counting group := by grind
  simp only [this, grade_pos_iff, not_exists, not_and]

theorem grade_mono {larger : List Nat} (h : group ⊆ larger) : m.grade counting group ≤ m.grade counting larger :=
  grade_le grade_nonneg fun _ _ cause _ hx hg => cause.le_grade hx (h hg)

/-- V2. Where the harm is false, every grade is 0. -/
theorem grade_eq_zero_of_no_harm (h : m.actual m.outcome = false) : m.grade counting group = 0 :=
  grade_eq_zero_iff.2 fun _ _ cause _ hx _ =>
    nomatch (cause_iff.1 cause).2 [] [] (by simp) ⟨by simp, by simp, (value_hold ..).trans h⟩ hx

end Model
end Audita
