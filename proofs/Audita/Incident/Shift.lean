import Audita.BlameShift
import Audita.Incident.Findings

/-! # The worlds of a blame-shift certificate (spec/certificates.md, C7 and C8) -/
namespace Audita

/-- The sets of so many of some items, in lexicographic order. -/
def combinations {α : Type} : Nat → List α → List (List α)
  | 0, _ => [[]]
  | _, [] => []
  | size + 1, first :: rest => (combinations size rest).map (first :: ·) ++ combinations (size + 1) rest

/-- Whether every proper subset of the listed switches is checked. -/
def isFullyChecked (listed : List Nat) : Bool := listed.length ≤ 8

/-- The subsets of the listed switches that must leave the victim more involved than in the reference. -/
def fewerSwitches (listed : List Nat) : List (List Nat) :=
  (if isFullyChecked listed then List.range listed.length else [0, listed.length - 1]).flatMap (combinations · listed)

/-- A party's omissions, and its producers that breached a prohibition. -/
def Analysis.switches (a : Analysis) (slice : Slice) (name : String) : List Nat :=
  (slice.model.owned name).filter fun i => slice.omissions.any (·.1 = i) ||
    (a.cases name).any fun case => case.period.isNone ∧ case.breached = some true ∧ case.message.any fun id => (i, id) ∈ slice.producers

/-- The victim's variables, in the world in which some switches are undone. -/
def Slice.world (slice : Slice) (victim : String) (undone : List Nat) : Problem :=
  let m := slice.model.undo (slice.omissions.map (·.1)) undone
  ⟨m, [m.owned victim]⟩

def Problem.hasHarm (problem : Problem) : Bool := problem.model.actual problem.model.outcome

end Audita
