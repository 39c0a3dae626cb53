import Audita.Bytes.File
import Audita.Incident.Reasons

/-! # Adding reasons to an answer

This reads the file again, so that nothing in it can bear on whether the file is accepted.
-/
namespace Audita
open Json

/-- A valid certificate's claim, with `replay` and `reason` for each principal. -/
def explainClaim (bytes : ByteArray) (trust : Trust) (kind : String) (claim : Json) : Parse Json := do
  let (principals, json) := (← claim.get "principals" asObject, ← parse bytes)
  let heard ← hearCertificate trust kind json
  let struck := (← json.get? "struck" (readStruck heard)).getD []
  let explanations := heard.explain struck (← heard.readGrading struck (← json.get "proofs" (asList pure))) (principals.map (·.1))
  let explained ← (principals.zip explanations).mapM fun ((name, ruling), why) =>
    return (name, Json.of (("replay", why.standing.elim .null .text) :: ("reason", why.reason.elim .null .text) :: (← ruling.asObject)))
  return .of (("principals", .object explained) :: (← claim.asObject).filter (·.1 ≠ "principals"))

/-- Any answer but a claim about principals stays as it is. -/
def Answer.explained (bytes : ByteArray) : Option Trust → Answer → Answer
  | some trust, .valid kind claim => .valid kind ((explainClaim bytes trust kind claim).toOption.getD claim)
  | _, answer => answer

end Audita
