import Audita.Checker.Circuit
import Audita.Checker.Kernel

/-! What is true of every cause with no idle witness, and the steps by which a proof adds to that (spec/proofs.md). -/
namespace Audita.Checker

/-- P9. Facts are named by their numbers. -/
inductive Step where
  | gate (fact : Fact)
  | without (flips : List Nat)
  | only (flips holds : List Nat)
  | clause (lits : List Lit) (hints : List Int)
  | sum (claim : Fact) (scale : Nat) (parts : List (Nat × Int))
  | core (fact : Int)
  | enter (case : Lit) (hint : Int)
  | shift (parts : List (Nat × Int))
  | close
  | split (hints : List Int)

structure Theory where
  atoms : Nat
  facts : Facts
  cores : List (List Lit)
  ledger : Ledger

namespace Circuit
variable (c : Circuit)

/-- P10. A cause needs each of its flips. So if one has a single way to the outcome, each gate on that way changes. -/
def paths (needed : Table Nat Bool) : List Gate → List Fact
  | [] => []
  | g :: rest =>
    let own lit := lit.positive && needed.get lit.atom && c.readers.get lit.atom == [.of g.atom]
    (g.lits.filter own).map (fun lit => .any [lit.not, .of g.atom]) ++
      paths (if g.lits.all own then needed.set g.atom true else needed) rest

/-- The flips that count as one, in the order of their first variables. -/
def parties (m : Model) : Counting → List (List Nat)
  | .byVariable => c.flips.map ([·])
  | .byParty =>
    let owned := c.flips.map fun atom => (m.owner (atom / 2 - 1), atom)
    (owned.map (·.1)).eraseDups.map fun owner => (owned.filter (·.1 == owner)).map (·.2)

end Circuit

/-- For each party, an atom that says that one of its flips is on. -/
def partyAtoms (b : Builder) : List (List Nat) → Builder × List Nat
  | [] => (b, [])
  | own :: rest =>
    let first := if let [atom] := own then (b, Lit.of atom) else b.define (.any (own.map .of))
    let others := partyAtoms first.1 rest
    (others.1, first.2.atom :: others.2)

namespace Theory

def learn (t : Theory) (facts : List Fact) : Theory := { t with facts := t.facts ++ facts }

/-- P8. Take in new gates. -/
def extend (t : Theory) (b : Builder) : Option Theory :=
  if layered t.atoms b.gates b.atoms then some (learn { t with atoms := b.atoms } (b.gates.flatMap (·.explain)))
  else none

/-- P10. The facts that a proof starts from. -/
def start (c : Circuit) (parties : List (List Nat)) : Option Theory :=
  let named := partyAtoms { atoms := c.atoms } parties
  let facts := .any [.yes] :: .any [c.defeat] :: (c.gates.flatMap (·.explain) ++ c.paths (.ofList c.flips) c.gates)
  extend ⟨c.atoms, facts.toArray, [], .counting (named.2 ++ c.holds)⟩ named.1

/-- P11. A cause that has a dropped flip cannot defeat without it, under any witnesses. -/
def rival (t : Theory) (c : Circuit) (inputs : Nat → Lit) (freeze : Bool) (dropped : List Nat) : Option Theory :=
  let copy := c.copy t.atoms inputs freeze
  (t.extend copy.1).map (·.learn (dropped.map fun atom => .any [(Lit.of atom).not, copy.2.not]))

abbrev Knows (t : Theory) (lits : List Lit) : Prop := ∀ lit ∈ lits, lit.atom ≤ t.atoms

def apply (c : Circuit) (t : Theory) : Step → Option Theory
  | .gate fact => t.extend (Builder.define { atoms := t.atoms } fact).1
  | .without flips =>
    let dropped : Table Nat Bool := .ofList flips
    if flips.all c.isFlip then t.rival c (fun atom => if dropped.get atom then .no else .of atom) true flips else none
  | .only flips holds =>
    let kept : Table Nat Bool := .ofList flips
    let held : Table Nat Bool := .ofList (1 :: holds)
    let inputs atom := if held.get atom then .yes else if kept.get atom then .of atom else .no
    if flips.all c.isFlip ∧ holds.all c.isHold then t.rival c inputs false (c.flips.filter (!kept.get ·)) else none
  | .clause lits hints => if t.Knows lits ∧ t.facts.refutes (.ofList lits) hints then t.learn [.any lits] else none
  | .sum claim scale parts => (t.facts.findAll parts).bind fun parts =>
    if t.Knows claim.lits ∧ claim.Proper ∧ claim.follows scale parts then t.learn [claim] else none
  | .core number => (t.facts.find number).bind fun fact =>
    if ∀ lit ∈ fact.lits, lit.positive ∧ (c.isFlip lit.atom ∨ c.defined.get lit.atom) then
      some { t with cores := fact.lits :: t.cores }
    else none
  | .enter case hint => (t.facts.find hint).bind fun hint =>
    if t.Knows [case] then (t.ledger.enter case hint).map ({ t with ledger := · }) else none
  | .shift parts => ((t.facts.findAll parts).bind t.ledger.shift).map ({ t with ledger := · })
  | .close => t.ledger.close.map ({ t with ledger := · })
  | .split hints => (t.facts.findAll (hints.map (1, ·))).map fun hints =>
    { t with ledger := hints.foldl (·.split ·.2) t.ledger }

end Theory
end Audita.Checker
