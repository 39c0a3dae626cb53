/-!
# Three truth values

`none` is a truth that the evidence leaves open.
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

/-- True if it is certain, and otherwise open. -/
def trueIf (certain : Bool) : Truth := if certain then some true else none

/-- True if the first is so, or else false if the second is, or else open. -/
def settle (yes no : Bool) : Truth := if yes then some true else if no then some false else none

/-- If it is known, then it is `actual`. -/
def Allows (truth : Truth) (actual : Bool) : Prop := ∀ known, truth = some known → actual = known

end Truth
end Audita
