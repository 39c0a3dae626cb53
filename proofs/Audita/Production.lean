import Audita.Model

/-! # Paths to the outcome -/
namespace Audita

/-- A chain of equations leads from the variable to the outcome. -/
inductive Model.Feeds (m : Model) : Nat → Prop where
  | outcome : m.Feeds m.outcome
  | step {i j : Nat} : m.Feeds i → j ∈ (m.equation i).reads → m.Feeds j

end Audita
