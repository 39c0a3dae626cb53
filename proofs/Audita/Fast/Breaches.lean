import Audita.Fast.Tables
import Audita.Verdict

/-! # A party's breaches in a slice, with no search of the variables for each of its cases -/
namespace Audita.Fast

def breaches (slice : Slice) (harm : String) (cases : List Case) : List Nat :=
  let cases := groupBy (some ·.holder) (cases.filter fun case => case.breached = some true ∧ case.guardsHarm harm)
  let variables := slice.model.variables.toArray
  slice.model.positions.filter fun i =>
    let owners := cases.at (variables[i]?.bind (·.owner))
    !owners.isEmpty &&
      let ids := (slice.producers.filter (·.1 = i)).map (·.2)
      owners.any fun case => if case.period.isSome then (i, case) ∈ slice.omissions else case.message.any (· ∈ ids)

@[csimp] theorem breaches_eq : @Slice.breaches = @breaches := by
  funext slice harm cases
  refine List.filter_congr fun i _ => ?_
  have needless (items : List Case) (test : Case → Bool) : (!items.isEmpty && items.any test) = items.any test := by cases items <;> rfl
  simp only [needless]
  simp only [at_groupBy, List.any_filter]
  congr 1
  funext case
  by_cases owns : slice.model.variables[i]?.bind (·.owner) = some case.holder <;>
    simp [Model.owner, owns, @eq_comm _ (some case.holder), Bool.and_assoc]

end Audita.Fast
