import Audita.Checker.Theory

/-! Checks a proof of grades from both sides, with no search (spec/proofs.md). -/
namespace Audita.Checker

/-- P1. Each cause is its flipped variables and its witnesses. -/
structure Proof where
  alone : List Nat
  causes : List (List Nat × List Nat)
  steps : List Step

structure Bounds where
  low : Rat
  high : Rat
  deriving DecidableEq

def Cost.share : Cost → Rat
  | some cost => 1 / (cost : Rat)
  | none => 0

/-- P1. -/
def rising (positions : List Nat) : Bool := (positions.zip positions.tail).all fun pair => pair.1 < pair.2

/-- P20. -/
def Circuit.showsDefeat (c : Circuit) (X W : List Nat) : Bool :=
  rising X && rising W && W.all (!X.contains ·) && (chosen X W).all c.selectors.get && c.defeats (chosen X W)

/-- P21. -/
def Circuit.showsMinimal (c : Circuit) (cores : List (List Lit)) (X : List Nat) : Bool :=
  X.all fun x => !c.mayDefeat cores ((X.filter (· != x)).map flip)

/-- What an accepted proof shows of each variable. -/
structure Findings where
  /-- P22. The costs of the causes shown that have it. -/
  shown : Table Nat (List Cost)
  /-- P23. No cause that has it costs less. -/
  floor : Nat → Cost

def Findings.bounds (found : Findings) (group : List Nat) : Bounds :=
  ⟨(Cost.least (group.flatMap found.shown.get)).share, (Cost.least (group.map found.floor)).share⟩

def findings (m : Model) (counting : Counting) (proof : Proof) (c : Circuit) (ledger : Ledger) : Findings :=
  let alone : Table Nat Bool := .ofList proof.alone
  let causes : List (List Nat × List Nat) := proof.alone.map (fun x => ([x], [])) ++ proof.causes
  { shown := .collect <| causes.flatMap fun cause =>
      let cost := m.cost counting cause.1 cause.2
      cause.1.map (·, some cost)
    floor := fun x =>
      if alone.get x then some 1 else if c.isFlip (flip x) then (ledger.floor (.of (flip x))).max (some 1) else none }

def checkProof (m : Model) (counting : Counting) (proof : Proof) : Option Findings := do
  let whole ← Circuit.whole m
  guard (rising proof.alone ∧ ∀ x ∈ proof.alone, whole.showsDefeat [x] [])
  let c ← whole.narrow m (.ofList (proof.alone.map flip)) 3
  let first ← Theory.start c (c.parties m counting)
  let last ← proof.steps.foldlM (Theory.apply c) first
  guard last.ledger.cases.isEmpty
  guard (∀ cause ∈ proof.causes, c.showsDefeat cause.1 cause.2 ∧ c.showsMinimal last.cores cause.1)
  return findings m counting proof c last.ledger

/-- Whether the proof is valid, and gives each group of variables exactly the bounds claimed for it. -/
def checkGroups (m : Model) (counting : Counting) (proof : Proof) (claims : List (List Nat × Bounds)) : Bool :=
  (checkProof m counting proof).any fun found => claims.all fun claim => found.bounds claim.1 == claim.2

/-- M9 and M11. The same, for each owner's variables. The claims must name every owner, and nobody else. -/
def checkOwners (m : Model) (proof : Proof) (claims : List (String × Bounds)) : Bool :=
  let owners := (m.variables.map (·.owner)).zipIdx
  let groups := claims.map fun claim => ((owners.filter (·.1 == some claim.1)).map (·.2), claim.2)
  owners.all (·.1.all fun owner => claims.any (·.1 == owner)) && groups.all (!·.1.isEmpty) &&
    checkGroups m .byVariable proof groups

end Audita.Checker
