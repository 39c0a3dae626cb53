import Audita.Model

/-!
# Monotone models, implicants and contraction

`harmful` gives each variable the value with which it works towards the harm: true for a command, and false for a halt.
So a slice with omissions and safeguards can be monotone. With `fun _ => true` this is the usual notion.
-/
namespace Audita

/-- The set has the property, and no proper subset has. -/
def Minimal (property : List Nat → Prop) (X : List Nat) : Prop := property X ∧ ∀ Y, Y ⊆ X → property Y → X ⊆ Y

namespace Model
variable (m : Model) (harmful : Nat → Bool)

/-- Making inputs more harmful never makes an equation less so. -/
structure Monotone : Prop where
  outcome : harmful m.outcome = true
  equations : ∀ i (u v : Nat → Bool), (∀ j, u j = harmful j → v j = harmful j) →
    (m.equation i).holds u = harmful i → (m.equation i).holds v = harmful i

/-- A candidate that did work towards the harm. -/
abbrev Contributes (i : Nat) : Prop := (m.owner i).isSome ∧ m.actual i = harmful i

/-- Leave the candidates of `S` to their equations, and make every other candidate harmless. -/
def keepOnly (S : List Nat) : Intervention := fun i => if (m.owner i).isSome ∧ i ∉ S then some (!harmful i) else none

/-- A satisfied implicant: candidates that all contributed, and that are enough for the harm. -/
abbrev Sufficient (S : List Nat) : Prop :=
  (∀ i ∈ S, m.Contributes harmful i) ∧ m.value (m.keepOnly harmful S) m.outcome = true

/-- It has a variable of each satisfied prime implicant. -/
def Transversal (X : List Nat) : Prop := ∀ S, Minimal (m.Sufficient harmful) S → ∃ x ∈ X, x ∈ S

/-- Messages of one author, all sent, that every equation reads only through their conjunction. -/
structure Conjunctive (group : List Nat) (last : Nat) (author : String) : Prop where
  last_mem : last ∈ group
  members : ∀ i ∈ group, i ≤ last ∧ i ≠ m.outcome ∧ m.owner i = some author ∧ m.actual i = true ∧ harmful i = true
  together : ∀ i (u v : Nat → Bool), (∀ j, j ∉ group → u j = v j) → group.all u = group.all v →
    (m.equation i).holds u = (m.equation i).holds v

/-- Merge the group into its last message. The others become the constant true, so that no position moves. -/
def contract (group : List Nat) (last : Nat) : Model :=
  { m with
    variables := m.variables.mapIdx fun i v =>
      if i = last then ⟨.all (group.map m.equation), v.owner⟩ else if i ∈ group then ⟨.const true, none⟩ else v }

/-- The variable of the contraction that stands for `i`. -/
def merged (group : List Nat) (last i : Nat) : Nat := if i ∈ group then last else i

end Model
end Audita
