/-!
# Three truth values

`none` is a truth, or any other value, that the evidence leaves unknown (D8).
-/
namespace Audita

abbrev Truth := Option Bool

namespace Truth

def not (a : Truth) : Truth := a.map (!·)

def and : Truth → Truth → Truth
  | some false, _ | _, some false => some false
  | some true, some true => some true
  | _, _ => none

def or (a b : Truth) : Truth := (a.not.and b.not).not
def all {α : Type} (items : List α) (test : α → Truth) : Truth := items.foldr (and <| test ·) (some true)
def any {α : Type} (items : List α) (test : α → Truth) : Truth := items.foldr (or <| test ·) (some false)

/-- B4. A result counts only where the two clocks give the same. -/
def agreed (a b : Truth) : Truth := if a = b then a else none

end Truth

/-- `a ⊑ b`: if `a` is known, then `b` is known and is the same. -/
def Refines {α : Type} (a b : Option α) : Prop := ∀ value, a = some value → b = some value

@[inherit_doc] scoped infix:50 " ⊑ " => Refines

end Audita
