import Audita.Clearing
import Audita.Fast.Words

/-! # Testing the shape of the evidence, with no comparison of each statement with every other -/
namespace Audita.Fast

instance (priority := high) distinctIds (said : List Said) : Decidable (said.Pairwise fun a b => a.void = false → b.void = false → a.id ≠ b.id) :=
  if distinct : areDistinctBy (·.id) (said.filter (!·.void))
  then isTrue (by simpa using List.pairwise_filter.1 (pairwise_of_areDistinctBy distinct)) else List.instDecidablePairwise said

instance (priority := high) distinctStamps (said : List Said) : Decidable (said.Pairwise (·.stamp ≠ ·.stamp)) :=
  if distinct : areDistinctBy (·.stamp.position) said
  then isTrue ((pairwise_of_areDistinctBy distinct).imp fun differ same => differ (congrArg Stamp.position same)) else List.instDecidablePairwise said

set_option synthInstance.maxSize 1000 in
def isVerified (evidence : Evidence) (message : String → Option Message) (same : message = evidence.message) : Decidable evidence.Verified := by
  unfold Evidence.Verified
  rw [← same]
  infer_instance

instance (priority := high) (evidence : Evidence) : Decidable evidence.Verified := isVerified evidence _ (messageIn_eq evidence)

end Audita.Fast
