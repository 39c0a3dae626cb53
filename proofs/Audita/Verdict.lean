import Audita.Model
import Audita.Truth

/-!
# Completions, intervals and findings

These are the definitions of spec/verdict.md. How a slice is built (spec/slice.md) is left open: the theorems hold of
every `Builder`.
-/
namespace Audita

/-- One duty of a principal, on one occasion. -/
structure CaseName where
  revision : Nat
  duty : String
  /-- What a prohibition judges, or what started an obligation's time running. -/
  message : Option String
  /-- For an obligation, which of its periods this is, from 1. For a prohibition, `none`. -/
  period : Option Nat
  /-- The harms that the duty guards, or `none` for all. -/
  guards : Option (List String)
  deriving DecidableEq

structure Case where
  name : CaseName
  breached : Truth
  deriving DecidableEq

structure Slice where
  model : Model
  /-- Pairs each producer with the cases that judge it, and each omission with the case that required it. -/
  judged : List (Nat × CaseName)

/-- A procedure that builds a slice. It learns of fields only by asking for a truth, or for a value that it needs. -/
inductive Builder (Question Value : Type) where
  | done (slice : Slice)
  | ask (question : Question) (next : Bool → Builder Question Value)
  | need (question : Question) (next : Value → Builder Question Value)

namespace Builder
variable {Question Value : Type} [DecidableEq Question]

/-- The slice that it builds when every question has an answer. -/
def run (answer : Question → Bool) (value : Question → Value) : Builder Question Value → Slice
  | done slice => slice
  | ask question next => (next (answer question)).run answer value
  | need question next => (next (value question)).run answer value

/-- V1. One slice for each way to answer the open questions, yes before no. `none` where a needed value is unknown. -/
def explore (truth : Question → Truth) (value : Question → Option Value) : Builder Question Value → List (Option Slice)
  | done slice => [some slice]
  | ask question next =>
    match truth question with
    | some answer => (next answer).explore truth value
    | none =>
      (next true).explore (fun q => if q = question then some true else truth q) value ++
      (next false).explore (fun q => if q = question then some false else truth q) value
  | need question next =>
    match value question with
    | some known => (next known).explore truth value
    | none => [none]

/-- V1. The completions, or `none` if the verdict is incomplete. -/
def completions (builder : Builder Question Value) (truth : Question → Truth) (value : Question → Option Value) :
    Option (List Slice) :=
  let found := builder.explore truth value
  if found.all (·.isSome) ∧ found.length ≤ 256 then some (found.filterMap id) else none

end Builder

structure Interval where
  low : Rat
  high : Rat
  deriving DecidableEq

/-- V2. From the least involvement to the greatest. Completions with no harm are kept. -/
def interval (completions : Option (List Slice)) (counting : Counting) (principal : String) : Interval :=
  match completions with
  | none => ⟨0, 1⟩
  | some slices =>
    let grades := slices.map (·.model.involvement counting principal)
    ⟨grades.foldr min 1, grades.foldr max 0⟩

namespace Slice
variable (slice : Slice) (harm principal : String) (cases : List Case)

/-- The principal's variables that are judged by one of these cases, under a duty that guards the harm. -/
def stake : List Nat :=
  (slice.model.owned principal).filter fun i =>
    cases.any fun case => (i, case.name) ∈ slice.judged ∧ case.name.guards.all (harm ∈ ·)

/-- V3. An omission that is a variable is a breach in this completion, whether or not it is in all. -/
def breaches : List Nat :=
  slice.stake harm principal <| cases.filter fun case =>
    case.breached = some true ∨ (case.breached = none ∧ case.name.period.isSome)

def suspected : List Nat := slice.stake harm principal (cases.filter (·.breached ≠ some false))

end Slice

inductive Finding where
  | culpable
  | breachOnly
  | compliant
  | undetermined
  deriving DecidableEq

/-- V3. `cases` are the principal's, and `further` says whether it has a further breach (B9). -/
def finding (completions : Option (List Slice)) (harm principal : String) (cases : List Case) (further : Bool) :
    Finding :=
  match completions with
  | none => .undetermined
  | some slices =>
    if ∀ s ∈ slices, 0 < s.model.grade .byVariable (s.breaches harm principal cases) then .culpable
    else if further then .undetermined
    else if ∀ case ∈ cases, case.breached = some false then .compliant
    else if (∃ case ∈ cases, case.breached = some true) ∧ ∀ s ∈ slices,
        s.model.actual s.model.outcome ∧ s.model.grade .byVariable (s.suspected harm principal cases) = 0
      then .breachOnly
    else .undetermined

end Audita
