import Audita.Truth

/-! Each three-valued connective keeps a known result when its operands become better known. -/
namespace Audita
variable {α β : Type}

namespace Refines

@[simp] theorem refl (a : Option α) : a ⊑ a := fun _ => id
@[simp] theorem unknown (a : Option α) : none ⊑ a := nofun

theorem iff {a b : Option α} : a ⊑ b ↔ a = none ∨ a = b := by
  cases a <;> simp [Refines, eq_comm]

theorem bind {a b : Option α} {f g : α → Option β} (h : a ⊑ b) (next : ∀ x, f x ⊑ g x) : a.bind f ⊑ b.bind g := by
  obtain rfl | rfl := iff.1 h
  · simp
  · cases a <;> simp [next]

theorem bind_left {a b : Option α} (h : a ⊑ b) {f : α → Option β} : a.bind f ⊑ b.bind f := h.bind fun _ => refl _

theorem map {a b : Option α} (h : a ⊑ b) {f : α → β} : a.map f ⊑ b.map f := by
  obtain rfl | rfl := iff.1 h <;> simp

variable {a b c d : Truth}

theorem not (h : a ⊑ b) : a.not ⊑ b.not := h.map

theorem and (left : a ⊑ b) (right : c ⊑ d) : Truth.and a c ⊑ Truth.and b d := by
  rw [iff] at *
  obtain rfl | rfl := left <;> obtain rfl | rfl := right
  · exact .inl rfl
  · rcases b with _ | _ | _ <;> rcases c with _ | _ | _ <;> decide
  · rcases a with _ | _ | _ <;> rcases d with _ | _ | _ <;> decide
  · exact .inr rfl

theorem or (left : a ⊑ b) (right : c ⊑ d) : Truth.or a c ⊑ Truth.or b d := (left.not.and right.not).not

theorem agreed (left : a ⊑ b) (right : c ⊑ d) : Truth.agreed a c ⊑ Truth.agreed b d := by
  simp only [Refines, Truth.agreed] at *
  grind

theorem all {items : List α} {f g : α → Truth} (h : ∀ x, f x ⊑ g x) : Truth.all items f ⊑ Truth.all items g := by
  induction items with
  | nil => exact refl _
  | cons x _ ih => exact (h x).and ih

theorem any {items : List α} {f g : α → Truth} (h : ∀ x, f x ⊑ g x) : Truth.any items f ⊑ Truth.any items g := by
  induction items with
  | nil => exact refl _
  | cons x _ ih => exact (h x).or ih

end Refines

namespace Truth
variable {a b : Truth} {items : List α} {f g : α → Truth}

theorem and_eq_true : a.and b = some true ↔ a = some true ∧ b = some true := by
  rcases a with _ | _ | _ <;> rcases b with _ | _ | _ <;> decide

theorem or_eq_true : a.or b = some true ↔ a = some true ∨ b = some true := by
  rcases a with _ | _ | _ <;> rcases b with _ | _ | _ <;> decide

theorem agreed_eq_true : agreed a b = some true ↔ a = some true ∧ b = some true := by
  rcases a with _ | _ | _ <;> rcases b with _ | _ | _ <;> decide

theorem all_eq_true : all items f = some true ↔ ∀ x ∈ items, f x = some true := by
  induction items <;> simp_all [all, and_eq_true]

theorem any_eq_true : any items f = some true ↔ ∃ x ∈ items, f x = some true := by
  induction items <;> simp_all [any, or_eq_true]

theorem all_congr (h : ∀ x ∈ items, f x = g x) : all items f = all items g := by
  induction items <;> simp_all [all]

theorem any_congr (h : ∀ x ∈ items, f x = g x) : any items f = any items g := by
  induction items <;> simp_all [any]

end Truth

/-- Dropping some keys leaves the others their values. -/
theorem lookup_filter [BEq α] [LawfulBEq α] (pairs : List (α × β)) (keep : α → Bool) (key : α) :
    (pairs.filter (keep ·.1)).lookup key = if keep key then pairs.lookup key else none := by
  induction pairs <;> grind

end Audita
