/-!
# Models, causes and grades

These are the definitions of spec/model.md. Each can be run, by trying every set, so they also serve as an oracle for
small models. A set of variables is a list of their positions.
-/
namespace Audita

/-- A gate is true when the weights of its true inputs add up to `need`. -/
inductive Expr where
  | var (position : Nat)
  | not (operand : Expr)
  | gate (need : Nat) (inputs : List (Nat × Expr))

mutual
def Expr.holds (values : Nat → Bool) : Expr → Bool
  | .var position => values position
  | .not operand => !operand.holds values
  | .gate need inputs => need ≤ Expr.weight values inputs

def Expr.weight (values : Nat → Bool) : List (Nat × Expr) → Nat
  | [] => 0
  | (weight, input) :: rest => (if input.holds values then weight else 0) + Expr.weight values rest
end

mutual
/-- The variables that an expression names. -/
def Expr.reads : Expr → List Nat
  | .var position => [position]
  | .not operand => operand.reads
  | .gate _ inputs => Expr.readsAll inputs

def Expr.readsAll : List (Nat × Expr) → List Nat
  | [] => []
  | (_, input) :: rest => input.reads ++ Expr.readsAll rest
end

def Expr.any (inputs : List Expr) : Expr := .gate 1 (inputs.map (1, ·))
def Expr.all (inputs : List Expr) : Expr := .gate inputs.length (inputs.map (1, ·))
def Expr.const (value : Bool) : Expr := if value then .all [] else .any []

/-- Only a variable with an owner is a candidate cause. Any variable may be held. -/
structure Variable where
  equation : Expr
  owner : Option String

structure Model where
  variables : List Variable
  outcome : Nat

/-- An intervention forces some variables to given values, and leaves the rest to their equations. -/
abbrev Intervention := Nat → Option Bool

/-- Every set of the given items, once. -/
def subsets {α : Type} : List α → List (List α)
  | [] => [[]]
  | item :: rest => subsets rest ++ (subsets rest).map (item :: ·)

/-- What a cause costs: one for each of its variables, or one for each of their owners (V4). -/
inductive Counting where
  | byVariable
  | byParty

namespace Model
variable (m : Model)

def size : Nat := m.variables.length
def equation (i : Nat) : Expr := (m.variables[i]?.map (·.equation)).getD (.const false)
def owner (i : Nat) : Option String := m.variables[i]?.bind (·.owner)
def positions : List Nat := List.range m.size

/-- Each equation reads only variables before it, so the model has no cycle. -/
abbrev Ordered : Prop := ∀ i ∈ m.positions, ∀ j ∈ (m.equation i).reads, j < i

/-- The values of the first `n` variables, worked out in order. -/
def values (m : Model) (forced : Intervention) : (n : Nat) → List Bool
  | 0 => []
  | n + 1 =>
    let earlier := m.values forced n
    earlier ++ [(forced n).getD ((m.equation n).holds (earlier.getD · false))]

def value (forced : Intervention) (i : Nat) : Bool := (m.values forced (i + 1)).getD i false

/-- What happened: the value with no intervention. -/
def actual (i : Nat) : Bool := m.value (fun _ => none) i

/-- Flip the variables of `X`, and hold those of `W` at their actual values. -/
def intervene (X W : List Nat) : Intervention := fun i =>
  if i ∈ X then some (!m.actual i) else if i ∈ W then some (m.actual i) else none

/-- Flipping the candidates `X`, while holding the other variables `W`, makes the outcome false. -/
abbrev Defeats (X W : List Nat) : Prop :=
  (∀ x ∈ X, (m.owner x).isSome) ∧ (∀ w ∈ W, w ∉ X) ∧ m.value (m.intervene X W) m.outcome = false

/-- `X` defeats the outcome with the witnesses `W`, and no proper subset of `X` does with any. -/
abbrev Cause (X W : List Nat) : Prop :=
  m.Defeats X W ∧ ∀ Y ∈ subsets X, ∀ V ∈ subsets m.positions, m.Defeats Y V → ∀ x ∈ X, x ∈ Y

def cost (counting : Counting) (X W : List Nat) : Nat :=
  match counting with
  | .byVariable => X.length + W.length
  | .byParty => (X.map m.owner).eraseDups.length + W.length

/-- The largest 1/cost over the causes that have a variable of `group`, or 0 if there is none. -/
def grade (counting : Counting) (group : List Nat) : Rat :=
  let shares : List Rat := (subsets m.positions).flatMap fun X => (subsets m.positions).map fun W =>
    if (∃ x ∈ X, x ∈ group) ∧ m.Cause X W then 1 / (m.cost counting X W : Rat) else 0
  shares.foldr max 0

def owned (principal : String) : List Nat := m.positions.filter (m.owner · = some principal)

/-- The best grade among a principal's variables. It is 0 if the outcome is false. -/
def involvement (counting : Counting) (principal : String) : Rat := m.grade counting (m.owned principal)

end Model
end Audita
