import Audita.Model
import Audita.Checker.Gates

/-! A model as a circuit that says whether an intervention defeats the outcome (spec/proofs.md). -/
namespace Audita.Checker

def flip (position : Nat) : Nat := 2 * position + 2
def hold (position : Nat) : Nat := 2 * position + 3

/-- The selectors that flip `X` and hold `W`. -/
def chosen (X W : List Nat) : List Nat := X.map flip ++ W.map hold

/-- The actual value of a part of the model, and a literal for its value under the intervention. -/
structure Signal where
  actual : Bool
  lit : Lit

/-- Turns a literal for a value into one for "this is not the actual value", and back. -/
def Lit.against (actual : Bool) (lit : Lit) : Lit := if actual then lit.not else lit

/-! ## P5: the gates -/

mutual
def encode (earlier : Table Nat Signal) (b : Builder) : Expr → Builder × Signal
  | .var position => (b, earlier.get position)
  | .not operand =>
    let inner := encode earlier b operand
    (inner.1, ⟨!inner.2.actual, inner.2.lit.not⟩)
  | .gate need inputs =>
    let inner := encodeInputs earlier b inputs
    let actual : Bool := need ≤ inner.2.1
    let fact : Fact := ⟨inner.2.2, need⟩
    let changed := inner.1.add (if actual then fact.opposite else fact)
    (changed.1, ⟨actual, changed.2.against actual⟩)

/-- The actual weight of the inputs, and their terms. -/
def encodeInputs (earlier : Table Nat Signal) (b : Builder) : List (Nat × Expr) → Builder × Nat × Terms
  | [] => (b, 0, [])
  | (weight, input) :: rest =>
    let first := encode earlier b input
    let others := encodeInputs earlier first.1 rest
    (others.1, (if first.2.actual then weight else 0) + others.2.1, (weight, first.2.lit) :: others.2.2)
end

/-- A variable changes if it is flipped, or if its equation changes and it is not held. -/
def encodeVariable (allowed : Nat → Bool) (state : Builder × Table Nat Signal) (i : Nat) (equation : Expr) :
    Builder × Table Nat Signal :=
  let inner := encode state.2 state.1 equation
  let actual := inner.2.actual
  let free := (inner.1, inner.2.lit.against actual)
  let held := if allowed (hold i) then free.1.add (.all [free.2, (Lit.of (hold i)).not]) else free
  let changed := if allowed (flip i) then held.1.add (.any [held.2, .of (flip i)]) else held
  (changed.1, state.2.set i ⟨actual, changed.2.against actual⟩)

def encodeModel (m : Model) (allowed : Nat → Bool) (count : Nat) : Builder × Table Nat Signal :=
  let equations := (m.variables.map (·.equation)).toArray
  (List.range count).foldl (fun state i => encodeVariable allowed state i (equations.getD i (.const false)))
    ({ atoms := 2 * m.size + 1 }, .const ⟨false, .no⟩)

/-- P6. The literals that help to make `goal` true. -/
def helpers (goal : Lit) (gates : List Gate) : Table Lit Bool :=
  gates.foldr (init := .ofList [goal]) fun g found =>
    found.add ((if found.get (.of g.atom) then g.lits else []) ++
      (if found.get (Lit.of g.atom).not then g.lits.map .not else []))

def matters (helpful : Table Lit Bool) (atom : Nat) : Bool := helpful.get (.of atom) || helpful.get (Lit.of atom).not

/-- The gates that read each atom, each with the sign that it gives that atom. -/
def readersOf (gates : List Gate) : Table Nat (List Lit) :=
  .collect (gates.flatMap fun g => g.lits.map fun lit => (lit.atom, ⟨g.atom, lit.positive⟩))

structure Circuit where
  /-- The number of variables. Atoms 2 to `2 * size + 1` flip and hold them. -/
  size : Nat
  atoms : Nat
  gates : List Gate
  /-- The gates' atoms. -/
  defined : Table Nat Bool
  defeat : Lit
  helpful : Table Lit Bool
  readers : Table Nat (List Lit)
  selectors : Table Nat Bool

namespace Circuit
variable (c : Circuit)

def isFlip (atom : Nat) : Bool := atom % 2 == 0 && c.selectors.get atom
def isHold (atom : Nat) : Bool := atom % 2 == 1 && c.selectors.get atom
def has (atom : Nat) : Bool := atom == 1 || c.selectors.get atom || c.defined.get atom
def selectorList : List Nat := (List.range' 2 (2 * c.size)).filter c.selectors.get
def flips : List Nat := c.selectorList.filter (· % 2 == 0)
def holds : List Nat := c.selectorList.filter (· % 2 == 1)

/--
What the proof needs of a circuit's wiring. The checker tests this on each circuit that it builds, which is simpler than
proving that it always holds. Were it ever false, a valid proof would be rejected, and no invalid one accepted.
-/
abbrev Wired : Prop :=
  layered (2 * c.size + 1) c.gates c.atoms ∧
    (c.has c.defeat.atom ∧ c.isHold c.defeat.atom = false ∧ c.readers.get c.defeat.atom = []) ∧
    ∀ g ∈ c.gates, ∀ lit ∈ g.lits, c.has lit.atom ∧ (c.isHold lit.atom → c.readers.get lit.atom = [(Lit.of g.atom).not])

/-- Only what the outcome reads is kept. -/
def prune (size : Nat) (allowed : Nat → Bool) (b : Builder) (defeat : Lit) : Circuit :=
  let helpful := helpers defeat b.gates
  let gates := b.gates.filter (matters helpful ·.atom)
  { size, gates, defeat, helpful, atoms := b.atoms, defined := .ofList (gates.map (·.atom)), readers := readersOf gates
    selectors := .ofList ((List.range' 2 (2 * size)).filter fun atom => allowed atom && matters helpful atom) }

/-- P5. The model, with only the selectors in `allowed`. It fails if the outcome did not occur. -/
def build (m : Model) (allowed : Nat → Bool) : Option Circuit :=
  let encoded := encodeModel m allowed m.size
  let outcome := encoded.2.get m.outcome
  let c := prune m.size allowed encoded.1 outcome.lit.not
  if outcome.actual ∧ layered (2 * m.size + 1) encoded.1.gates c.atoms ∧ c.Wired then some c else none

/-- Any variable may be held, and a candidate may be flipped. -/
def whole (m : Model) : Option Circuit :=
  let variables := m.variables.toArray
  build m fun atom => atom % 2 == 1 || (variables[atom / 2 - 1]?.bind (·.owner)).isSome

/-- P6. Leave out the excluded selectors, and those that can never help. -/
def narrow (m : Model) (excluded : Table Nat Bool) : (rounds : Nat) → Circuit → Option Circuit
  | 0, c => some c
  | rounds + 1, c =>
    let useful atom := c.selectors.get atom && c.helpful.get (.of atom) && !excluded.get atom
    if c.selectorList.all useful then some c else (build m useful).bind (narrow m excluded rounds)

/-- P7. Whether these selectors defeat the outcome. -/
def defeats (selectors : List Nat) : Bool := c.defeat.value (evaluate Lit.value c.gates (.ofList (1 :: selectors))).get

@[inline] def hopeful (σ : Assignment) (lit : Lit) : Bool := !lit.positive || σ lit.atom

/-- P7. A trial in which negated atoms count as true. If it fails, so does every cause among these flips. -/
def mayDefeat (cores : List (List Lit)) (flips : List Nat) : Bool :=
  let bits := evaluate hopeful c.gates (.ofList (1 :: flips))
  hopeful bits.get c.defeat && cores.all (·.any (hopeful bits.get))

/-! ## P11: a copy with some selectors replaced -/

/-- The literal that stands for `lit` in a copy, given those that stand for the atoms. -/
def image (copied : Table Nat (Option Lit)) (inputs : Nat → Lit) (lit : Lit) : Lit :=
  ((copied.get lit.atom).getD (inputs lit.atom)).against !lit.positive

/-- A gate whose inputs are all as they were is shared. If `freeze`, the gate itself stands for each hold it reads. -/
def copyGate (inputs : Nat → Lit) (freeze : Bool) (state : Builder × Table Nat (Option Lit)) (g : Gate) :
    Builder × Table Nat (Option Lit) :=
  let new := image state.2 inputs
  let copy := if ∀ term ∈ g.terms, new term.2 = term.2 then (state.1, .of g.atom) else
    state.1.add ⟨g.terms.map fun term =>
      (term.1, if freeze && c.isHold term.2.atom then .of g.atom else new term.2), g.need⟩
  (copy.1, state.2.set g.atom (some copy.2))

/-- The new gates of a copy, and its literal for defeat. -/
def copy (atoms : Nat) (inputs : Nat → Lit) (freeze : Bool) : Builder × Lit :=
  let copied := c.gates.foldl (c.copyGate inputs freeze) ({ atoms }, .const none)
  (copied.1, image copied.2 inputs c.defeat)

end Circuit
end Audita.Checker
