import Audita.Truth

/-! Each three-valued connective allows what the two-valued one gives. -/
namespace Audita.Truth
variable {α : Type} {a b : Truth} {x y : Bool} {items : List α} {f : α → Truth}

@[simp] theorem allows_none : Allows none x := nofun
@[simp] theorem allows_some : Allows (some y) x ↔ x = y := by simp [Allows]

theorem allows_iff : a.Allows x ↔ (a = some true → x = true) ∧ (a = some false → x = false) := by
  rcases a with _ | _ | _ <;> simp

@[simp] theorem not_eq : a.not = some x ↔ a = some (!x) := by
  rcases a with _ | _ | _ <;> cases x <;> decide

@[simp] theorem and_eq_true : a.and b = some true ↔ a = some true ∧ b = some true := by
  rcases a with _ | _ | _ <;> rcases b with _ | _ | _ <;> decide

@[simp] theorem and_eq_false : a.and b = some false ↔ a = some false ∨ b = some false := by
  rcases a with _ | _ | _ <;> rcases b with _ | _ | _ <;> decide

@[simp] theorem or_eq_true : a.or b = some true ↔ a = some true ∨ b = some true := by simp [or]
@[simp] theorem or_eq_false : a.or b = some false ↔ a = some false ∧ b = some false := by simp [or]
@[simp] theorem trueIf_eq_true : trueIf x = some true ↔ x = true := by cases x <;> decide
@[simp] theorem trueIf_ne_false : trueIf x ≠ some false := by cases x <;> decide
@[simp] theorem settle_eq_true : settle x y = some true ↔ x = true := by cases x <;> cases y <;> decide
@[simp] theorem settle_eq_false : settle x y = some false ↔ x = false ∧ y = true := by cases x <;> cases y <;> decide

theorem all_eq_true : all items f = some true ↔ ∀ x ∈ items, f x = some true := by
  induction items <;> simp_all [all]

theorem all_eq_false : all items f = some false ↔ ∃ x ∈ items, f x = some false := by
  induction items <;> simp_all [all]

theorem any_eq_true : any items f = some true ↔ ∃ x ∈ items, f x = some true := by
  induction items <;> simp_all [any]

theorem any_eq_false : any items f = some false ↔ ∀ x ∈ items, f x = some false := by
  induction items <;> simp_all [any]

theorem Allows.not (h : a.Allows x) : a.not.Allows (!x) := by
  rcases a with _ | _ | _ <;> simp_all [Truth.not]

theorem Allows.and (left : a.Allows x) (right : b.Allows y) : (a.and b).Allows (x && y) := by
  rcases a with _ | _ | _ <;> rcases b with _ | _ | _ <;> simp_all [Truth.and]

theorem Allows.or (left : a.Allows x) (right : b.Allows y) : (a.or b).Allows (x || y) := by
  simpa [Truth.or] using (left.not.and right.not).not

theorem Allows.all {g : α → Bool} (h : ∀ x ∈ items, (f x).Allows (g x)) : (all items f).Allows (items.all g) := by
  induction items with
  | nil => simp [Truth.all]
  | cons x _ ih => exact (h x (.head _)).and (ih fun y mem => h y (.tail _ mem))

theorem allows_settle {yes no : Bool} (h : yes → x = true) (h' : no → x = false) : (settle yes no).Allows x :=
  allows_iff.2 ⟨fun e => h (settle_eq_true.1 e), fun e => h' (settle_eq_false.1 e).2⟩

end Audita.Truth
