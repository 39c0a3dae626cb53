import Audita.Checker.Table

/-! Literals, linear facts, and gates (spec/proofs.md). -/
namespace Audita.Checker

structure Lit where
  atom : Nat
  positive : Bool
  deriving DecidableEq

instance : Key Lit where
  code lit := 2 * lit.atom + lit.positive.toNat
  injective := by rintro ⟨a, _ | _⟩ ⟨b, _ | _⟩ <;> simp <;> omega

abbrev Assignment := Nat → Bool

namespace Lit
abbrev of (atom : Nat) : Lit := ⟨atom, true⟩
def not (lit : Lit) : Lit := ⟨lit.atom, !lit.positive⟩

/-- Atom 1 is always true. -/
def yes : Lit := of 1
def no : Lit := yes.not

@[inline] def value (σ : Assignment) (lit : Lit) : Bool := σ lit.atom == lit.positive
end Lit

abbrev Terms := List (Nat × Lit)

/-- The sum of the weights of the true literals. -/
@[specialize] def weight (value : Lit → Bool) : Terms → Nat
  | [] => 0
  | term :: rest => (if value term.2 then term.1 else 0) + weight value rest

def total (terms : Terms) : Nat := weight (fun _ => true) terms

/-- The weights of the true literals add up to at least `need`. -/
structure Fact where
  terms : Terms
  need : Nat

namespace Fact
@[inline] def holds (value : Lit → Bool) (fact : Fact) : Bool := fact.need ≤ weight value fact.terms
def lits (fact : Fact) : List Lit := fact.terms.map (·.2)
def any (lits : List Lit) : Fact := ⟨lits.map (1, ·), 1⟩
def all (lits : List Lit) : Fact := ⟨lits.map (1, ·), lits.length⟩

/-- The fact that holds exactly when this one does not. -/
def opposite (fact : Fact) : Fact := ⟨fact.terms.map fun term => (term.1, term.2.not), total fact.terms + 1 - fact.need⟩

/-- P9. -/
abbrev Proper (fact : Fact) : Prop := 0 < fact.need ∧ fact.need ≤ total fact.terms ∧ ∀ term ∈ fact.terms, 0 < term.1
end Fact

/-- An atom that is true exactly when a fact holds. -/
structure Gate extends Fact where
  atom : Nat

/-- The gates' atoms rise from above `low` to at most `high`, and each gate is proper and reads only lower atoms. -/
def layered (low : Nat) (gates : List Gate) (high : Nat) : Bool :=
  match gates with
  | [] => low ≤ high
  | g :: rest => decide (low < g.atom ∧ g.Proper ∧ ∀ lit ∈ g.lits, lit.atom < g.atom) && layered g.atom rest high

/-! ## P4: a gate's simplest form -/

/-- Each term as a multiple of its atom, up to a constant. -/
def signed (terms : Terms) : List (Nat × Int) :=
  terms.map fun term => (term.2.atom, if term.2.positive then term.1 else -term.1)

def totals (multiples : List (Nat × Int)) : Table Nat Int :=
  multiples.foldr (fun each table => table.set each.1 (each.2 + table.get each.1)) (.const 0)

/-- Each atom takes its whole total where it first stands, and 0 after that. -/
def gather (left : Table Nat Int) : List (Nat × Int) → List (Nat × Int)
  | [] => []
  | each :: rest => (each.1, left.get each.1) :: gather (left.set each.1 0) rest

/-- The same terms up to a constant, with no constant literal and no atom twice. -/
def merge (terms : Terms) : Terms :=
  let multiples := signed (terms.filter (·.2.atom != 1))
  ((gather (totals multiples) multiples).filter (·.2 != 0)).map fun each => (each.2.natAbs, ⟨each.1, 0 < each.2⟩)

/-- No weight is above the need. -/
def Fact.saturate (fact : Fact) : Fact := ⟨fact.terms.map fun term => (min term.1 fact.need, term.2), fact.need⟩

/-- The weights have no common factor. -/
def Fact.divide (fact : Fact) : Fact :=
  let unit := fact.terms.foldr (·.1.gcd ·) 0
  ⟨fact.terms.map fun term => (term.1 / unit, term.2), (fact.need + unit - 1) / unit⟩

def Fact.merge (fact : Fact) : Fact :=
  let terms := Checker.merge fact.terms
  ⟨terms, fact.need + weight (Lit.value (· == 1)) terms - weight (Lit.value (· == 1)) fact.terms⟩

def Fact.reduce (fact : Fact) : Lit ⊕ Fact :=
  let sum := total fact.terms
  if fact.need = 0 then .inl .yes
  else if sum < fact.need then .inl .no
  else if let [term] := fact.terms then .inl term.2
  else if ∀ term ∈ fact.terms, sum < fact.need + term.1 then .inr (.all fact.lits)
  else .inr fact.divide

/-- A gate in its simplest form, or the literal that it comes down to. -/
def Fact.simplify (fact : Fact) : Lit ⊕ Fact := fact.merge.saturate.reduce

/-- Gives each new gate the next atom. -/
structure Builder where
  atoms : Nat
  newestFirst : List Gate := []

namespace Builder
def gates (b : Builder) : List Gate := b.newestFirst.reverse
def define (b : Builder) (fact : Fact) : Builder × Lit :=
  (⟨b.atoms + 1, ⟨fact, b.atoms + 1⟩ :: b.newestFirst⟩, .of (b.atoms + 1))

/-- A literal that is true exactly when the fact holds. -/
def add (b : Builder) (fact : Fact) : Builder × Lit :=
  match fact.simplify with
  | .inl lit => (b, lit)
  | .inr simpler => b.define simpler
end Builder

/-- Work out each gate in turn, where `read` gives the value of a literal. -/
@[specialize] def evaluate (read : Assignment → Lit → Bool) : List Gate → Bits → Bits
  | [], bits => bits
  | g :: rest, bits => evaluate read rest (bits.set g.atom (g.holds (read bits.get)))

end Audita.Checker
