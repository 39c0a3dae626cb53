import Audita.Checker.Grades
import Audita.Fast.Breaches
import Audita.Incident.Replay

/-! # What a certificate must prove of grades, and what its proofs show (spec/certificates.md, C4) -/
namespace Audita

structure Problem where
  model : Model
  groups : List (List Nat)
  deriving DecidableEq

/-- A proof that the verified checker of grades has accepted. -/
structure Checked (counting : Counting) where
  problem : Problem
  proof : Checker.Proof
  found : Checker.Findings
  accepted : Checker.checkProof problem.model counting proof = some found

def Problem.check (problem : Problem) (counting : Counting) (proof : Checker.Proof) : Option (Checked counting) :=
  match accepted : Checker.checkProof problem.model counting proof with
  | some found => some ⟨problem, proof, found, accepted⟩
  | none => none

/-- The bounds on a group's grade that the problem's proof gives. -/
def Problem.bounds {counting : Counting} (problem : Problem) (proofs : List (Checked counting)) (group : List Nat) : Interval :=
  if group = [] ∨ problem.model.actual problem.model.outcome = false then ⟨0, 0⟩ else
    (proofs.find? (·.problem = problem)).elim ⟨0, 1⟩ fun proof => ⟨(proof.found.bounds group).low, (proof.found.bounds group).high⟩

/-- What is flipped, and what is held. -/
abbrev Cause := List Nat × List Nat

def Cause.cost (cause : Cause) : Nat := cause.1.length + cause.2.length

/-- The first of the cheapest of these causes that have a variable of a group. -/
def cheapest (causes : List Cause) (group : List Nat) : Option Cause :=
  ((causes.filter (·.1.any (· ∈ group))).mergeSort (·.cost ≤ ·.cost)).head?

def Problem.causes (problem : Problem) (proofs : List (Checked .byVariable)) : List Cause :=
  (proofs.find? (·.problem = problem)).elim [] fun checked => checked.proof.alone.map ([·], []) ++ checked.proof.causes

def Model.owners (m : Model) : List String := (m.variables.filterMap (·.owner)).eraseDups.mergeSort (· ≤ ·)

/-- Whether a proof by party is due. Otherwise the two grades are the same. -/
def Model.hasBusyOwner (m : Model) : Bool := m.owners.length < (m.variables.filter (·.owner.isSome)).length

/-- V11. For some principals, the citations of their own that are struck out. -/
abbrev Struck := List (String × List (String × String))

/-- A certificate's proofs, once they are accepted. -/
inductive Grading where
  | split (grades : List (Checked .byVariable)) (byParty : List (Checked .byParty)) (ownActs : List (Checked .byVariable))
  | unsplit (causes : List CertainCause)

/-- What the proofs show of one principal in one completion. -/
structure Shares where
  involvement : Interval
  byParty : Interval
  breaches : Interval
  ownAct : Interval
  /-- The cause that they give for its breaches, with no citation struck out. -/
  cause : Option Cause
  /-- The one that they give for its own act (V11). -/
  ownCause : Option Cause

namespace Analysis
variable (a : Analysis)

def breaches (slice : Slice) (name : String) : List Nat := slice.breaches a.name (a.cases name)

/-- Those of its variables that are or may be breaches. -/
def suspected (slice : Slice) (name : String) : List Nat :=
  slice.breaches a.name <| ((a.cases name).filter (·.breached ≠ some false)).map fun case =>
    if case.period.isNone then { case with ownWord := true } else case

def problem (slice : Slice) : Problem :=
  let groups := slice.model.owners.flatMap fun name =>
    let owned := slice.model.owned name
    let omitted (i : Nat) := slice.omissions.any fun (j, case) => i = j ∧ case.guardsHarm a.name
    [owned, a.breaches slice name, owned.filter fun i => i ∈ a.suspected slice name ∨ omitted i]
  ⟨slice.model, (groups.filter (· ≠ [])).eraseDups⟩

/-- S11. A completion with one principal's citations struck out, if it has any that are. -/
def struckFor (struck : Struck) (completion : Completion) (name : String) : Option Slice :=
  (struck.lookup name).map fun citations => (completion.draft.strike a.toFacts citations).slice a.toFacts

def ownActProblem (slice : Slice) (name : String) : Problem := ⟨slice.model, [a.breaches slice name]⟩

def problems : List Problem := firstBy id ((a.completions.filter (·.harm = some true)).map (a.problem ·.slice))

def ownActProblems (struck : Struck) : List Problem :=
  firstBy id <| (struck.mergeSort (·.1 ≤ ·.1)).flatMap fun (name, _) =>
    ((a.completions.filterMap (a.struckFor struck · name)).map (a.ownActProblem · name)).filter fun problem =>
      problem.groups ≠ [[]] ∧ problem.model.actual problem.model.outcome

/-- V10. Whether each cause is certain in the model that it names. -/
def hasCertainCauses (struck : Struck) (causes : List CertainCause) : Bool :=
  a.completions.all fun completion => causes.all fun cause =>
    (cause.struck.elim (some completion.slice) (a.struckFor struck completion)).any (·.hasCertainCause cause)

def shares (struck : Struck) (completion : Completion) (problem : Problem) (name : String) : Grading → Shares
  | .split grades byParty ownActs =>
    let (m, breaches) := (problem.model, a.breaches completion.slice name)
    let involvement := problem.bounds grades (m.owned name)
    let together := problem.bounds byParty (m.owned name)
    let alone := (a.struckFor struck completion name).map fun slice => (a.ownActProblem slice name, a.breaches slice name)
    { involvement, breaches := problem.bounds grades breaches
      byParty := if m.hasBusyOwner then ⟨max involvement.low together.low, together.high⟩ else involvement
      ownAct := alone.elim ⟨0, 0⟩ fun (problem, breaches) => problem.bounds ownActs breaches
      cause := cheapest (problem.causes grades) breaches
      ownCause := alone.bind fun (problem, breaches) => cheapest (problem.causes ownActs) breaches }
  | .unsplit causes =>
    let best (whose : Option String) := cheapest ((causes.filter (·.struck = whose)).map fun cause => (cause.flip, cause.hold))
    let least (whose : Option String) (group : List Nat) : Rat := (best whose group).elim 0 fun cause => 1 / (cause.cost : Rat)
    let (owned, breaches) := (completion.slice.model.owned name, a.breaches completion.slice name)
    let owes := completion.draft.nodes.any fun
      | .unsent number => a.unsents[number]?.any (·.holder = name)
      | _ => false
    let most : Rat := if completion.harm = some false ∨ (owned = [] ∧ !owes ∧ !a.isUnmodelled) then 0 else 1
    -- To strike a citation out can make the harm true, so `most` does not bound its own act.
    let ownAct : Interval := ⟨least name breaches, if breaches = [] ∨ (struck.lookup name).isNone then 0 else 1⟩
    ⟨⟨least none owned, most⟩, ⟨least none owned, most⟩, ⟨least none breaches, most⟩, ownAct,
      best none breaches, best name breaches⟩

end Analysis
end Audita
