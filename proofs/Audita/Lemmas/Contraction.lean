import Audita.Lemmas.Monotone

/-! A model and its contraction have the same causes, once each message of the group is renamed to the last. -/
namespace Audita.Model

variable {m : Model} {harmful : Nat → Bool} {group X : List Nat} {last : Nat} {author : String}

theorem Ordered.holds_masked (ordered : m.Ordered) {i k : Nat} (le : i ≤ k) (v : Nat → Bool) :
    (m.equation i).holds (fun j => j < k && v j) = (m.equation i).holds v :=
  Expr.holds_congr _ fun _ hj => by simp [Nat.lt_of_lt_of_le (ordered.lt hj) le]

theorem contract_owner (i : Nat) :
    (m.contract group last).owner i = if i ≠ last ∧ i ∈ group then none else m.owner i := by
  simp only [owner, contract, List.getElem?_mapIdx]
  cases m.variables[i]? <;> grind

namespace Conjunctive
variable (joint : m.Conjunctive harmful group last author)
include joint

theorem contract_equation (i : Nat) : (m.contract group last).equation i =
    if i = last then .all (group.map m.equation) else if i ∈ group then .const true else m.equation i := by
  have inside (h : i ∈ group) : i < m.variables.length := lt_size_of_owner (by simp [joint.members i h])
  have := joint.last_mem
  simp only [equation, contract, List.getElem?_mapIdx]
  cases found : m.variables[i]? <;> grind

theorem owner_merged (i : Nat) : (m.contract group last).owner (merged group last i) = m.owner i := by
  have := joint.members i
  have := joint.members last joint.last_mem
  grind [contract_owner, merged]

theorem monotone (monotone : m.Monotone harmful) : (m.contract group last).Monotone harmful := by
  refine ⟨monotone.outcome, fun i u v le => ?_⟩
  rw [joint.contract_equation]
  split
  next eq =>
    have := fun j => monotone.equations j u v le
    have := joint.members
    simp only [eq, (joint.members last joint.last_mem).2.2.2.2, Expr.holds_all, List.all_map, List.all_eq_true]
    grind
  next => split; simp; exact monotone.equations i u v le

/-- Removing any message of the group is like removing the merged one. -/
theorem value (ordered : m.Ordered) {f g : Intervention} (outside : ∀ i, i ∉ group → g i = f i)
    (removes : ∀ i ∈ group, f i ≠ some true) (others : ∀ i ∈ group, i ≠ last → g i = none)
    (hlast : g last = if ∃ i ∈ group, f i = some false then some false else none) (i : Nat) :
    (m.contract group last).value g i =
      if i = last then group.all (m.value f) else if i ∈ group then true else m.value f i := by
  have mem := joint.last_mem
  let v (i : Nat) := if i = last then group.all (m.value f) else if i ∈ group then true else m.value f i
  have same {j k : Nat} (le : j ≤ k) :
      (m.equation j).holds (fun j => j < k && v j) = (m.equation j).holds (m.value f) := by
    refine (ordered.holds_masked le v).trans (joint.together j _ _ (by grind) (Bool.eq_iff_iff.2 ⟨fun all => ?_, ?_⟩))
    · simpa [v] using List.all_eq_true.1 all last mem
    · exact fun all => List.all_eq_true.2 fun j hj => by simp [v, all, hj]
  refine value_unique (v := v) (fun i => ?_) i
  rw [joint.contract_equation]
  by_cases isLast : i = last
  · have each (j) (hj : j ∈ group) := same (joint.members j hj).1 ▸ ordered.value_eq f j
    rw [isLast, if_pos rfl, hlast, Expr.holds_all, show v last = _ from if_pos rfl, Bool.eq_iff_iff]
    generalize (fun j => decide (j < last) && v j) = w at each
    split
    next h => obtain ⟨j, hj, removed⟩ := h; simpa using ⟨j, hj, value_forced removed⟩
    next h =>
      have free (j) (hj : j ∈ group) : f j = none := by rcases eq : f j with _ | _ | _ <;> grind
      simp +contextual [each, free]
  · by_cases member : i ∈ group
    · simp [v, isLast, member, others i]
    · rw [if_neg isLast, if_neg member, same (Nat.le_refl i), outside i member, ← ordered.value_eq]
      simp [v, isLast, member]

theorem actual (ordered : m.Ordered) (i : Nat) : (m.contract group last).actual i = m.actual i := by
  have sent (j) (hj : j ∈ group) : m.value (fun _ => none) j = true := (joint.members j hj).2.2.2.1
  have := joint.last_mem
  simp only [Model.actual,
    joint.value ordered (f := fun _ => none) (g := fun _ => none) (by simp) (by simp) (by simp) (by simp)]
  grind

theorem defeats (ordered : m.Ordered) :
    (m.contract group last).Defeats (X.map (merged group last)) [] ↔ m.Defeats X [] := by
  have mem := joint.last_mem
  have members := joint.members
  have renamed (i : Nat) : i ∈ X.map (merged group last) ↔ (i ∉ group ∧ i ∈ X) ∨ (i = last ∧ ∃ x ∈ group, x ∈ X) := by
    simp only [List.mem_map, merged]
    grind
  have sent (i) (h : i ∈ group) : m.actual i = true := (members i h).2.2.2.1
  have removed : (∃ i ∈ group, m.intervene X [] i = some false) ↔ ∃ x ∈ group, x ∈ X :=
    exists_congr fun i => and_congr_right fun h => by simp [intervene, sent i h]
  have outside : m.outcome ∉ group := fun h => (members _ h).2.1 rfl
  have outcome : (m.contract group last).value ((m.contract group last).intervene (X.map (merged group last)) [])
      m.outcome = m.value (m.intervene X []) m.outcome := by
    rw [joint.value ordered (f := m.intervene X []), if_neg (ne_of_mem_of_not_mem mem outside).symm, if_neg outside]
    · intro i h
      simp only [intervene, joint.actual ordered, renamed]
      simp [h, (ne_of_mem_of_not_mem mem h).symm]
    · exact fun i h => by simp [intervene, sent i h]
    · intro i h other
      simp only [intervene, renamed]
      simp [h, other]
    · simp only [removed]
      simp only [intervene, joint.actual ordered, renamed]
      simp [mem, sent]
  simp only [Defeats, List.forall_mem_map, joint.owner_merged, List.not_mem_nil, false_imp_iff, ← outcome]
  rfl

/-- A candidate of the contraction keeps its name. -/
theorem map_merged (owned : ∀ x ∈ X, ((m.contract group last).owner x).isSome) : X.map (merged group last) = X := by
  have := joint.last_mem
  exact (List.map_congr_left fun x hx => by have := owned x hx; grind [contract_owner, merged]).trans X.map_id

theorem cause_merged (ordered : m.Ordered) (h : Minimal (m.Defeats · []) X) :
    Minimal ((m.contract group last).Defeats · []) (X.map (merged group last)) := by
  refine ⟨(joint.defeats ordered).2 h.1, fun Y sub defeats => List.forall_mem_map.2 fun x hx => ?_⟩
  have kept : m.Defeats (X.filter (merged group last · ∈ Y)) [] :=
    (joint.defeats ordered).1 (defeats.congr (fun i => by have := @sub i; grind) (by simp))
  simpa using (List.mem_filter.1 (h.2 _ List.filter_sublist.subset kept hx)).2

theorem cause_unmerged (ordered : m.Ordered) (h : Minimal ((m.contract group last).Defeats · []) X) :
    Minimal (m.Defeats · []) X := by
  have same {Y} (sub : Y ⊆ X) : (m.contract group last).Defeats Y [] ↔ m.Defeats Y [] := by
    rw [← joint.defeats ordered, joint.map_merged fun y hy => h.1.1 y (sub hy)]
  exact ⟨(same fun _ => id).1 h.1, fun Y sub defeats => h.2 Y sub ((same sub).2 defeats)⟩

theorem cost (counting : Counting) :
    (m.contract group last).cost counting (X.map (merged group last)) [] = m.cost counting X [] := by
  cases counting <;> simp [Model.cost, Function.comp_def, joint.owner_merged]

end Conjunctive

theorem share_le_alone {counting : Counting} {W : List Nat} {x : Nat} (hx : x ∈ X) :
    1 / (m.cost counting X W : Rat) ≤ 1 / (m.cost counting X [] : Rat) :=
  one_div_le_one_div (cost_pos hx) (by cases counting <;> simp [cost])

end Audita.Model
