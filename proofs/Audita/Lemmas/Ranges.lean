import Audita.Fit
import Audita.Lemmas.Truth

/-! Arithmetic on ranges holds the result for any numbers in them. -/
namespace Audita

namespace Bound
variable {a b c : Bound} {x y : Rat}

theorem le_def : a ≤ b ↔ a.le b = true := .rfl
@[simp] theorem finite_le : finite x ≤ finite y ↔ x ≤ y := by simp [le_def, le]
@[simp] theorem bottom_le : bottom ≤ a := by simp [le_def, le]
@[simp] theorem le_top : a ≤ top := by cases a <;> simp [le_def, le]
@[simp] theorem le_bottom : a ≤ bottom ↔ a = bottom := by cases a <;> simp [le_def, le]
@[simp] theorem top_le : top ≤ a ↔ a = top := by cases a <;> simp [le_def, le]

theorem le_total (a b : Bound) : a ≤ b ∨ b ≤ a := by cases a <;> cases b <;> simp [Rat.le_total]

theorem le_trans : a ≤ b → b ≤ c → a ≤ c := by
  cases a <;> cases b <;> cases c <;> simp
  exact Rat.le_trans

theorem min_le : min a b ≤ c ↔ a ≤ c ∨ b ≤ c := by
  show (if a ≤ b then a else b) ≤ c ↔ _
  split
  next h => exact ⟨.inl, (·.elim id (le_trans h))⟩
  next h => exact ⟨.inr, (·.elim (le_trans ((le_total a b).resolve_left h)) id)⟩

theorem le_max : c ≤ max a b ↔ c ≤ a ∨ c ≤ b := by
  show c ≤ (if a ≤ b then b else a) ↔ _
  split
  next h => exact ⟨.inr, (·.elim (le_trans · h) id)⟩
  next h => exact ⟨.inl, (·.elim id (le_trans · ((le_total a b).resolve_left h)))⟩

theorem max_le (left : a ≤ c) (right : b ≤ c) : max a b ≤ c := by
  show (if a ≤ b then b else a) ≤ c
  split <;> assumption

theorem times_comm (a b : Bound) : a.times b = b.times a := by
  cases a <;> cases b <;> simp [times, Rat.mul_comm]

theorem times_mono (sign : finite 0 ≤ c) (h : a ≤ b) : a.times c ≤ b.times c := by
  cases c with
  | bottom => simp at sign
  | top => cases a <;> cases b <;> simp_all [times] <;> (repeat' split) <;> simp_all <;> grind
  | finite z =>
    cases a <;> cases b <;> simp_all [times, Rat.mul_le_mul_of_nonneg_right] <;> (repeat' split) <;> simp_all <;> grind

theorem times_anti (sign : c ≤ finite 0) (h : a ≤ b) : b.times c ≤ a.times c := by
  cases c with
  | top => simp at sign
  | bottom => cases a <;> cases b <;> simp_all [times] <;> (repeat' split) <;> simp_all <;> grind
  | finite z =>
    have flip {x y : Rat} (h : x ≤ y) : y * z ≤ x * z := by
      have := Rat.mul_le_mul_of_nonneg_right (c := -z) h (by simp at sign; grind)
      grind
    cases a <;> cases b <;> simp_all [times] <;> (repeat' split) <;> simp_all

end Bound

namespace Range
open Bound
variable {a b : Range} {x y : Rat}

@[simp] theorem holds_point : (point x).Holds y ↔ y = x := by simp only [Holds, point, finite_le]; grind
@[simp] theorem holds_everything : everything.Holds x := by simp [Holds, everything]

theorem Holds.add (left : a.Holds x) (right : b.Holds y) : (a.add b).Holds (x + y) := by
  obtain ⟨⟨al, ah⟩, ⟨bl, bh⟩⟩ := a, b
  constructor
  · have := left.1; have := right.1
    cases al <;> cases bl <;> simp_all [Range.add, plus]; grind
  · have := left.2; have := right.2
    cases ah <;> cases bh <;> simp_all [Range.add, plus]; grind

theorem Holds.neg (h : a.Holds x) : a.neg.Holds (-x) := by
  obtain ⟨low, high⟩ := a
  cases low <;> cases high <;> simp_all [Holds, Range.neg, Bound.neg]

theorem holds_hull (h : a.Holds x ∨ b.Holds x) : (a.hull b).Holds x :=
  ⟨min_le.2 (h.imp (·.1) (·.1)), le_max.2 (h.imp (·.2) (·.2))⟩

theorem Holds.greater (left : a.Holds x) (right : b.Holds y) (h : x ≤ y) : (a.greater b).Holds y :=
  ⟨max_le (le_trans left.1 (finite_le.2 h)) right.1, le_max.2 (.inr right.2)⟩

theorem Holds.scale (h : a.Holds x) (c : Bound) :
    (a.scale c).low ≤ (finite x).times c ∧ (finite x).times c ≤ (a.scale c).high := by
  rcases le_total (finite 0) c with sign | sign
  · exact ⟨min_le.2 (.inl (times_mono sign h.1)), le_max.2 (.inr (times_mono sign h.2))⟩
  · exact ⟨min_le.2 (.inr (times_anti sign h.2)), le_max.2 (.inl (times_anti sign h.1))⟩

theorem Holds.mul (left : a.Holds x) (right : b.Holds y) : (a.mul b).Holds (x * y) := by
  have ⟨low, high⟩ := right.scale (finite x)
  simp only [Range.scale, times_comm _ (finite x)] at low high
  exact ⟨min_le.2 ((min_le.1 low).imp (le_trans (left.scale _).1) (le_trans (left.scale _).1)),
    le_max.2 ((le_max.1 high).imp (le_trans · (left.scale _).2) (le_trans · (left.scale _).2))⟩

theorem holds_perhaps {many : Bool} {amounts : List Rat} (h : ∀ x ∈ amounts, a.Holds x)
    (few : many = false → amounts.length ≤ 1) : (a.perhaps many).Holds amounts.sum := by
  have positive (sign : finite 0 ≤ a.low) : 0 ≤ amounts.sum := by
    clear few
    induction amounts with
    | nil => simp
    | cons x _ ih => have := le_trans sign (h x (.head _)).1; simp_all; grind
  have negative (sign : a.high ≤ finite 0) : amounts.sum ≤ 0 := by
    clear few positive
    induction amounts with
    | nil => simp
    | cons x _ ih => have := le_trans (h x (.head _)).2 sign; simp_all; grind
  have single (one : many = false) : amounts.sum = 0 ∨ a.Holds amounts.sum := by
    match amounts, few one with
    | [], _ => exact .inl rfl
    | [x], _ => exact .inr (by simpa [Rat.add_zero] using h)
  constructor <;> simp only [perhaps] <;> split
  next sign => exact finite_le.2 (positive sign)
  next sign =>
    cases many
    · exact (single rfl).elim (· ▸ (le_total _ _).resolve_left sign) (·.1)
    · simp
  next sign => exact finite_le.2 (negative sign)
  next sign =>
    cases many
    · exact (single rfl).elim (· ▸ (le_total _ _).resolve_left sign) (·.2)
    · simp

theorem Holds.less (left : a.Holds x) (right : b.Holds y) : (a.less b).Allows (x < y) := by
  refine Truth.allows_settle (fun h => ?_) fun h => ?_
  · simp only [decide_eq_true_eq] at h ⊢
    exact Rat.not_le.1 fun le => h (le_trans right.1 (le_trans (finite_le.2 le) left.2))
  · simp only [decide_eq_true_eq, decide_eq_false_iff_not] at h ⊢
    exact Rat.not_lt.2 (finite_le.1 (le_trans right.2 (le_trans h left.1)))

end Range

namespace Shown
variable {a b : Shown} {u v : Value}

theorem allows_ofTruth {truth : Truth} {x : Bool} (h : truth.Allows x) : (ofTruth truth).Allows (.bool x) := by
  cases truth <;> simp_all [ofTruth, Allows]

theorem allows_ofOption {known : Option Value} (h : ∀ value, known = some value → v = value) :
    (ofOption known).Allows v := by
  cases known <;> simp_all [ofOption, Allows]

theorem allows_ofRange {range : Range} {n : Rat} (h : range.Holds n) : (ofRange range).Allows (.number n) := by
  unfold ofRange
  split
  · split
    · simp_all only [Allows, Range.Holds, Bound.finite_le, Value.number.injEq]; grind
    · exact ⟨n, rfl, h⟩
  · trivial
  · exact ⟨n, rfl, h⟩

theorem Allows.known (h : a.Allows u) (known : a.known = some v) : u = v := by
  cases a <;> simp_all [Shown.known, Allows]

theorem Allows.truth (h : a.Allows u) : a.truth.Allows u.truth := by
  cases a <;> simp_all [Shown.truth, Shown.known, Allows]

theorem Allows.number (h : a.Allows u) : a.range = .everything ∨ ∃ n, u = .number n ∧ a.range.Holds n := by
  rcases a with (_ | _ | _ | _ | _) | _ | _ <;> simp_all [Shown.range, Allows]

theorem Allows.range (h : a.Allows u) : a.range.Holds u.amount := by
  obtain all | ⟨n, rfl, holds⟩ := h.number
  · simp [all]
  · exact holds

theorem allows_either (h : a.Allows u ∨ b.Allows u) : (a.either b).Allows u := by
  unfold either
  split
  next same => simpa [same] using h
  have whole (all : a.range = .everything ∨ b.range = .everything) : (ofRange (a.range.hull b.range)).Allows u := by
    have low : min a.range.low b.range.low = .bottom :=
      Bound.le_bottom.1 (Bound.min_le.2
        (all.imp (by simp +contextual [Range.everything]) (by simp +contextual [Range.everything])))
    have high : max a.range.high b.range.high = .top :=
      Bound.top_le.1 (Bound.le_max.2 (all.imp (by simp +contextual [Range.everything])
        (by simp +contextual [Range.everything])))
    simp [Range.hull, low, high, ofRange, Allows]
  rcases h with h | h <;> obtain all | ⟨n, rfl, holds⟩ := h.number
  · exact whole (.inl all)
  · exact allows_ofRange (Range.holds_hull (.inl holds))
  · exact whole (.inr all)
  · exact allows_ofRange (Range.holds_hull (.inr holds))

theorem Allows.unary (h : a.Allows u) (op : Unary) : (unary op a).Allows (op.apply u) := by
  cases a <;> simp_all [Shown.unary, Shown.known, ofOption, Allows]

theorem allows_onRanges {a b : Range} (left : a.Holds u.amount) (right : b.Holds v.amount) (op : Binary) :
    (onRanges a b op).Allows (op.apply u v) := by
  cases op with
  | eq =>
    simp only [onRanges]
    split
    next apart =>
      have := apart.imp (left.less right true) (right.less left true)
      have : u ≠ v := fun same => by simp [same, Rat.lt_irrefl] at this
      simp [Allows, Binary.apply, this]
    next => trivial
  | lt => exact allows_ofTruth (left.less right)
  | le => exact allows_ofTruth (by simpa [← Rat.not_lt] using (right.less left).not)
  | add => exact allows_ofRange (left.add right)
  | sub => exact allows_ofRange (Rat.sub_eq_add_neg .. ▸ left.add right.neg)
  | mul => exact allows_ofRange (left.mul right)
  | _ => trivial

theorem Allows.binary (left : a.Allows u) (right : b.Allows v) (op : Binary) :
    (binary op a b).Allows (op.apply u v) := by
  unfold Shown.binary
  split
  · simp_all [Allows]
  · exact allows_onRanges left.range right.range op

end Shown

theorem seconds_mono {a b : Int} (h : a ≤ b) : seconds a ≤ seconds b := by
  have : (a : Rat) ≤ b := Rat.intCast_le_intCast.2 h
  unfold seconds
  grind

theorem Bounds.Holds.seconds {times : Bounds} {time : Int} (h : times.Holds time) :
    times.seconds.Allows (.number (Audita.seconds time)) := by
  unfold Bounds.seconds
  split
  · exact show _ = _ from congrArg _ (congrArg _ (by omega))
  · exact Shown.allows_ofRange ⟨by dsimp only; split <;> simp [seconds_mono h.1], by dsimp only; split <;> simp [seconds_mono h.2]⟩

end Audita
