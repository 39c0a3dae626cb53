import Audita.Model

/-! # How an equation is spelled (spec/slice.md, S7 and S9) -/
namespace Audita
namespace Expr

def constant : Expr → Option Bool
  | .gate need [] => some (need = 0)
  | _ => none

def negated : Expr → Expr
  | .not operand => operand
  | operand => operand.constant.elim (.not operand) (.const !·)

/-- A gate, with its constant inputs folded into the threshold. -/
def folded (need : Int) (inputs : List (Nat × Expr)) : Expr :=
  let total (inputs : List (Nat × Expr)) : Int := ((inputs.map (·.1)).sum : Nat)
  let need := need - total (inputs.filter (·.2.constant = some true))
  let inputs := inputs.filter (·.2.constant.isNone)
  if need ≤ 0 then .const true else if total inputs < need then .const false else
    match inputs with
    | [(_, input)] => input
    | _ => .gate need.toNat inputs

def atLeast (need : Nat) (inputs : List Expr) : Expr := folded need (inputs.map (1, ·))
def allOf (inputs : List Expr) : Expr := atLeast inputs.length inputs
def anyOf (inputs : List Expr) : Expr := atLeast 1 inputs

/-- Whether a constant and the weights of the true terms add up to at least 0, or `strictly` to more. -/
def comparison (strictly : Bool) (constant : Rat) (terms : List (Rat × Expr)) : Expr :=
  let scale : Nat := (terms.map (·.1.den)).foldl Nat.lcm 1
  let least := -(constant + ((terms.map (·.1)).filter (· < 0)).sum) * scale
  folded (if strictly then least.floor + 1 else least.ceil) <| terms.map fun (weight, term) =>
    ((weight * scale).num.natAbs, if weight < 0 then term.negated else term)

/-- V10. In an unsplit model, each reading of variable 0 is unknown by itself. -/
def unknown : Expr := .var 0

/-- `input`, as far as something is so. -/
def provided (input : Expr) : Option Bool → Expr
  | some so => if so then input else .const false
  | none => allOf [unknown, input]

end Expr

/-- A variable on which a message rests. It is not `certain` only in an unsplit model. -/
structure Support where
  id : String
  kind : String
  position : Nat
  certain : Bool

/-- What the equation of a producer or a safeguard is made from. -/
structure Recipe where
  needs : List (String × Nat) := []
  supports : List Support := []
  /-- What would have stopped it. -/
  stops : List Expr := []

def Recipe.equation (recipe : Recipe) : Expr :=
  let enough (kind : String) : Expr :=
    let supports := recipe.supports.filter (·.kind = kind)
    let read (join : List Expr → Expr) := supports.map fun each =>
      if each.certain then .var each.position else join [.var each.position, .unknown]
    let needed := Expr.atLeast (min supports.length ((recipe.needs.lookup kind).getD supports.length)) (read .allOf)
    if supports.all (·.certain) then needed else .anyOf [needed, .allOf (read .anyOf)]
  .allOf ((recipe.supports.map (·.kind)).eraseDups.map enough ++ recipe.stops.map (·.negated))

mutual
def Expr.same : Expr → Expr → Bool
  | .var a, .var b => a = b
  | .not a, .not b => a.same b
  | .gate m these, .gate n those => m = n && Expr.sameAll these those
  | _, _ => false

def Expr.sameAll : List (Nat × Expr) → List (Nat × Expr) → Bool
  | [], [] => true
  | (v, a) :: these, (w, b) :: those => v = w && a.same b && Expr.sameAll these those
  | _, _ => false
end

mutual
theorem Expr.same_iff : ∀ a b : Expr, a.same b ↔ a = b
  | .var _, b => by cases b <;> simp [Expr.same]
  | .not a, b => by cases b <;> simp [Expr.same, Expr.same_iff a]
  | .gate _ these, b => by cases b <;> simp [Expr.same, Expr.sameAll_iff these]

theorem Expr.sameAll_iff : ∀ these those : List (Nat × Expr), Expr.sameAll these those ↔ these = those
  | [], those => by cases those <;> simp [Expr.sameAll]
  | (_, a) :: these, those => by
    rcases those with _ | ⟨⟨_, _⟩, _⟩ <;> simp [Expr.sameAll, Expr.same_iff a, Expr.sameAll_iff these]
end

instance : DecidableEq Expr := fun a b => decidable_of_iff _ (a.same_iff b)

deriving instance DecidableEq for Variable, Model

end Audita
