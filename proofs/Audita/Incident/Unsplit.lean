import Audita.Incident.Slices

/-! # A model in which every question stays open (spec/verdict.md, V10) -/
namespace Audita

mutual
/-- A gate is true if its true inputs reach its threshold, and false if they fall short even with the unknown ones. -/
def Expr.truth (values : Nat → Truth) : Expr → Truth
  | .var position => values position
  | .not operand => (operand.truth values).not
  | .gate need inputs =>
    let (least, most) := Expr.weights values inputs
    .settle (need ≤ least) (most < need)

/-- The least and the most that some inputs may add up to. -/
def Expr.weights (values : Nat → Truth) : List (Nat × Expr) → Nat × Nat
  | [] => (0, 0)
  | (weight, input) :: rest =>
    let (truth, (least, most)) := (input.truth values, Expr.weights values rest)
    ((if truth = some true then weight else 0) + least, (if truth = some false then 0 else weight) + most)
end

/-- The truth of each variable of an unsplit model. `adjust` gives one from that of its equation. -/
def Model.truths (m : Model) (adjust : Nat → Truth → Truth := fun _ truth => truth) : Array Truth :=
  m.variables.foldl (init := #[]) fun earlier each =>
    earlier.push (if earlier.isEmpty then none else adjust earlier.size (each.equation.truth (earlier.getD · none)))

def Model.harmIsTrue (m : Model) (adjust : Nat → Truth → Truth := fun _ truth => truth) : Truth :=
  (m.truths adjust).getD m.outcome none

structure CertainCause where
  flip : List Nat
  hold : List Nat
  /-- The principal whose citations are struck out for it. -/
  struck : Option String

/-- Whether it is a cause whatever the open questions' answers are. -/
def Slice.hasCertainCause (slice : Slice) (cause : CertainCause) : Bool :=
  let m := slice.model
  let truths := m.truths
  let actual (i : Nat) := truths.getD i none
  let mayBeFlipped (i : Nat) : Bool :=
    (m.owner i).isSome ∧ i ∉ cause.hold ∧ (slice.producers.any (·.1 = i) ∨ slice.omissions.any (·.1 = i))
  let defeats : Bool := some false =
    m.harmIsTrue fun i truth => if i ∈ cause.flip then (actual i).not else if i ∈ cause.hold then actual i else truth
  -- With any of the others flipped, and anything held.
  let isNeeded (spared : Nat) : Bool := some true =
    m.harmIsTrue fun i truth => if (i ∈ cause.flip ∧ i ≠ spared) ∨ truth ≠ actual i then none else truth
  cause.flip.all mayBeFlipped && actual m.outcome = some true && (cause.flip ++ cause.hold).all (actual · |>.isSome) && defeats &&
    (cause.flip.length = 1 || cause.flip.all isNeeded)

end Audita
