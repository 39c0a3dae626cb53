import Audita.Registry
import Audita.Truth

/-! # Values that are known in part (spec/registry.md, D8) -/
namespace Audita

inductive Bound where
  | bottom | finite (value : Rat) | top
  deriving DecidableEq

namespace Bound

def le : Bound → Bound → Bool
  | bottom, _ | _, top => true
  | finite a, finite b => a ≤ b
  | _, _ => false

instance : LE Bound := ⟨(le · ·)⟩
instance : DecidableLE Bound := fun _ _ => inferInstanceAs (Decidable (_ = true))
instance : Min Bound := ⟨fun a b => if a ≤ b then a else b⟩
instance : Max Bound := ⟨fun a b => if a ≤ b then b else a⟩

def neg : Bound → Bound
  | bottom => top
  | finite a => finite (-a)
  | top => bottom

/-- Both are lower bounds or both upper, so the infinities never cancel. -/
def plus : Bound → Bound → Bound
  | finite a, finite b => finite (a + b)
  | finite _, infinite | infinite, _ => infinite

def times : Bound → Bound → Bound
  | finite a, finite b => finite (a * b)
  | a, b =>
    if a = finite 0 ∨ b = finite 0 then finite 0 else if (a ≤ finite 0 ↔ b ≤ finite 0) then top else bottom

end Bound

structure Range where
  low : Bound
  high : Bound
  deriving DecidableEq

namespace Range

def point (n : Rat) : Range := ⟨.finite n, .finite n⟩
def everything : Range := ⟨.bottom, .top⟩

def add (a b : Range) : Range := ⟨a.low.plus b.low, a.high.plus b.high⟩
def neg (a : Range) : Range := ⟨a.high.neg, a.low.neg⟩
def hull (a b : Range) : Range := ⟨min a.low b.low, max a.high b.high⟩
def greater (a b : Range) : Range := ⟨max a.low b.low, max a.high b.high⟩

def scale (a : Range) (factor : Bound) : Range :=
  ⟨min (a.low.times factor) (a.high.times factor), max (a.low.times factor) (a.high.times factor)⟩

def mul (a b : Range) : Range := (a.scale b.low).hull (a.scale b.high)

/-- The sum of at most one such number, or of any number of them if `many`. -/
def perhaps (a : Range) (many : Bool) : Range :=
  ⟨if .finite 0 ≤ a.low then .finite 0 else if many then .bottom else a.low,
    if a.high ≤ .finite 0 then .finite 0 else if many then .top else a.high⟩

def less (a b : Range) : Truth := .settle (¬b.low ≤ a.high) (b.high ≤ a.low)

end Range

/-- What the evidence shows of a value. -/
inductive Shown where
  | exactly (value : Value)
  | between (range : Range)
  | unknown
  deriving DecidableEq

namespace Shown

def ofTruth : Truth → Shown
  | some known => exactly (.bool known)
  | none => unknown

def ofOption : Option Value → Shown
  | some known => exactly known
  | none => unknown

def ofRange : Range → Shown
  | ⟨.finite low, .finite high⟩ => if low = high then exactly (.number low) else between ⟨.finite low, .finite high⟩
  | ⟨.bottom, .top⟩ => unknown
  | range => between range

def known : Shown → Option Value
  | exactly value => some value
  | _ => none

def truth (shown : Shown) : Truth := shown.known.map (·.truth)

def range : Shown → Range
  | exactly (.number n) => .point n
  | between range => range
  | _ => .everything

/-- What is so whichever of the two it is. -/
def either (a b : Shown) : Shown := if a = b then a else ofRange (a.range.hull b.range)

def unary (op : Unary) (a : Shown) : Shown := ofOption (a.known.map op.apply)

def onRanges (a b : Range) : Binary → Shown
  -- Two ranges with the same bounds may still hide different numbers.
  | .eq => if a.less b = some true ∨ b.less a = some true then exactly (.bool false) else unknown
  | .lt => ofTruth (a.less b)
  | .le => ofTruth (b.less a).not
  | .add => ofRange (a.add b)
  | .sub => ofRange (a.add b.neg)
  | .mul => ofRange (a.mul b)
  | _ => unknown

def binary (op : Binary) : Shown → Shown → Shown
  | exactly a, exactly b => exactly (op.apply a b)
  | a, b => onRanges a.range b.range op

/-- A number of more than 4,096 bits is unknown, or a short registry could square one until it filled the memory. -/
def capped (shown : Shown) : Shown :=
  let huge : Bound → Bool
    | .finite n => 4096 ≤ n.num.natAbs.log2 || 4096 ≤ n.den.log2
    | _ => false
  if huge shown.range.low || huge shown.range.high then unknown else shown

end Shown
end Audita
