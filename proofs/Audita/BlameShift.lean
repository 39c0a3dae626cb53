import Audita.Model

/-! # Blame shift (C7 and C8) -/
namespace Audita.Model
variable (m : Model) (omissions : List Nat)

/-- C7. The world in which some breaches are undone: a producer is not sent, and an omission is supplied. -/
def undo (undone : List Nat) : Model :=
  let world : Model := { m with
    variables := m.variables.mapIdx fun i v => if i ∈ undone then ⟨.const (i ∈ omissions), none⟩ else v }
  { world with
    variables := world.variables.mapIdx fun i v =>
      if world.actual i ∨ i ∈ omissions then v else { v with owner := none } }

/-- C8. Undoing `listed` brings the victim down to its involvement with every switch undone, and no proper
subset does. -/
abbrev ShiftsBlame (victim : String) (switches listed : List Nat) : Prop :=
  let involvement (undone : List Nat) := (m.undo omissions undone).involvement .byVariable victim
  listed ≠ [] ∧ (∀ i ∈ listed, i ∈ switches) ∧ involvement listed ≤ involvement switches ∧
    ∀ fewer ∈ subsets listed, fewer ≠ listed → involvement switches < involvement fewer

end Audita.Model
