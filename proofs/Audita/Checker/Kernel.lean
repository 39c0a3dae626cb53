import Audita.Checker.Gates

/-! Steps that derive linear facts, and lower bounds on a cost (spec/proofs.md). They know nothing of causes. -/
namespace Audita.Checker

/-- P8. The facts that say: `escape` is true, or else `fact` holds. -/
def Fact.orElse (fact : Fact) (escape : Lit) : List Fact :=
  if fact.need = total fact.terms then fact.lits.map fun lit => .any [escape, lit]
  else if fact.need = 1 then [.any (escape :: fact.lits)]
  else [⟨(fact.need, escape) :: fact.terms, fact.need⟩]

/-- P8. The facts that tie an atom to its gate, in both directions. -/
def Gate.explain (g : Gate) : List Fact := g.orElse (Lit.of g.atom).not ++ g.opposite.orElse (.of g.atom)

/-- A constant plus a multiple of each atom. `floor` is the least value that it can take. -/
structure Form where
  multiples : Table Nat Int := .const 0
  floor : Int := 0

/-- Take off a multiple of a literal. A negated atom has the value 1 - atom. -/
def Form.lower (form : Form) (times : Nat) (lit : Lit) : Form :=
  let old := form.multiples.get lit.atom
  let new := if lit.positive then old - times else old + times
  ⟨form.multiples.set lit.atom new, form.floor - (if lit.positive then 0 else times) + min new 0 - min old 0⟩

/-- Take off `times` the margin by which the fact holds, given that the `untrue` literals are false. -/
def Form.subtract (form : Form) (untrue : Lit → Bool) (times : Nat) (fact : Fact) : Form :=
  fact.terms.foldl (fun form term => if untrue term.2 then form else form.lower (times * term.1) term.2)
    { form with floor := form.floor + (times * fact.need : Nat) }

def Form.subtractAll (form : Form) (untrue : Lit → Bool) (parts : List (Nat × Fact)) : Form :=
  parts.foldl (fun form part => form.subtract untrue part.1 part.2) form

abbrev Facts := Array Fact

def Facts.find (facts : Facts) (number : Int) : Option Fact := if number < 0 then none else facts[number.toNat]?

def Facts.findAll (facts : Facts) (parts : List (Nat × Int)) : Option (List (Nat × Fact)) :=
  parts.foldr (fun part rest => (facts.find part.2).bind fun fact => rest.map ((part.1, fact) :: ·)) (some [])

/-- P13. With the `untrue` literals false, each hint in turn forces a literal, until one cannot be met. -/
def Facts.refutes (facts : Facts) (untrue : Table Lit Bool) : List Int → Bool
  | [] => false
  | hint :: rest =>
    match (facts.find hint).map fun fact => fact.lits.filter (!untrue.get ·) with
    | some [] => true
    | some [lit] => facts.refutes (untrue.set lit.not true) rest
    | _ => false

/-- P14. If the claim were false, these multiples of facts would add up to 0 > 0. -/
def Fact.follows (claim : Fact) (scale : Nat) (parts : List (Nat × Fact)) : Bool :=
  let untrue : Table Lit Bool := .ofList ((claim.terms.filter (claim.need ≤ ·.1)).map (·.2))
  0 < (Form.subtractAll {} untrue.get ((scale, claim.opposite) :: parts)).floor

/-- A cost, where `none` is infinite. -/
abbrev Cost := Option Nat

def Cost.min : Cost → Cost → Cost
  | some a, some b => some (Min.min a b)
  | none, cost | cost, none => cost

def Cost.max : Cost → Cost → Cost
  | some a, some b => some (Max.max a b)
  | _, _ => none

def Cost.least (costs : List Cost) : Cost := costs.foldr .min none

/-- Lower bounds on the cost. It is at least `base`, and at least the form of each open case that is true. -/
structure Ledger where
  base : Form
  cases : List (Lit × Form) := []
  floors : Table Lit Cost := .const (some 0)

namespace Ledger
variable (ledger : Ledger)

/-- The cost is the number of these atoms that are true. -/
def counting (counted : List Nat) : Ledger :=
  { base.multiples := counted.foldr (fun atom t => t.set atom 1) (.const 0) }

/-- The least cost if the literal is true. -/
def floor (lit : Lit) : Cost := (ledger.floors.get lit).max (ledger.floors.get .yes)

def raise (lit : Lit) (cost : Cost) : Ledger :=
  { ledger with floors := ledger.floors.set lit ((ledger.floor lit).max cost) }

/-- P17. A case implies the case around it, so it inherits that form, in which its own atom is now 1. -/
def enter (case : Lit) (hint : Fact) : Option Ledger :=
  let around := ledger.cases.headD (.yes, ledger.base)
  let times := if case.positive then (around.2.multiples.get case.atom).toNat else 0
  if ∀ lit ∈ hint.lits, lit = case.not ∨ lit = around.1 then
    some { ledger with cases := (case, around.2.subtract (· == case.not) times (.any [case])) :: ledger.cases }
  else none

/-- P18. A true fact has a margin of 0 or more, so taking it off leaves a lower bound. -/
def shift (parts : List (Nat × Fact)) : Option Ledger :=
  match ledger.cases with
  | [] => none
  | (case, form) :: outer => some { ledger with cases := (case, form.subtractAll (· == case.not) parts) :: outer }

/-- P18. Record the bound, and go back to the case around. -/
def close : Option Ledger :=
  match ledger.cases with
  | [] => none
  | (case, form) :: outer => some (raise { ledger with cases := outer } case (some form.floor.toNat))

/-- P19. If the first literal of a fact is false then another is true, and one of their bounds applies. -/
def split (hint : Fact) : Ledger := ledger.raise (hint.lits.headD .no).not (.least (hint.lits.tail.map ledger.floor))

end Ledger
end Audita.Checker
