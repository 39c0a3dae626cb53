import Audita.Incident.Findings

/-! # Why a finding is what it is (spec/verdict.md, V12, and spec/replay.md, Y10)

None of this is part of a claim, and no theorem is about it.
-/
namespace Audita

structure Explanation where
  /-- Y10. The standing of a finding that is `culpable`, or was before replay. -/
  standing : Option String := none
  /-- V12. Why it is `undetermined`. -/
  reason : Option String := none

namespace Analysis
variable (a : Analysis) (name : String) (shown : List (Completion × Shares))

/-- Y10. For a finding of `culpable` by V3. -/
def explainCulprit : Explanation :=
  if !a.replaysAreRead then ⟨"unread", "replays unread"⟩
  else if a.confirms name shown then ⟨"attested", none⟩
  else if a.refutes name shown then ⟨"refuted", "refuted by replay"⟩
  else if a.harm.replay then ⟨"unconfirmed", "awaiting replay"⟩
  else ⟨"not replayed", none⟩

/-- V12. For a finding of `undetermined` by V3. `bears` says whether a case bears on the harm. -/
def reason (bears : Case → Bool) : String :=
  let breaches := (a.cases name).filter (·.breached = some true)
  if breaches.isEmpty then "a doubt"
  else if a.status = .unexplained then "unexplained harm"
  else if !a.replaysAreRead then "replays unread"
  else if a.modelIsRefuted then "refuted by replay"
  else if a.completions.any (·.harm ≠ some true) then "open question"
  else if !breaches.any bears then "a doubt"
  else if a.split ∧ shown.any fun each => each.2.breaches.low ≠ each.2.breaches.high then "search cut short"
  else if shown.any fun each => a.breaches each.1.slice name ≠ [] ∧ 0 < each.2.breaches.high then "open question"
  else "breach on the path"

def explain (struck : Struck) (grading : Grading) (incident : Incident) (posed : List (Completion × Problem)) : Explanation :=
  let shown := posed.map fun (completion, problem) => (completion, a.shares struck completion problem name grading)
  let graded : List Graded := shown.map fun (completion, shares) => ⟨completion.slice, completion.slice.model, shares.breaches.low, shares.ownAct.low⟩
  if !a.record.examines name then { reason := "not examined" } else
    match incident.finding (a.cases name) graded with
    | .culpable => a.explainCulprit name shown
    | .undetermined =>
      if a.afterReplay name shown .undetermined = .culpable then { standing := "attested" }
      else { reason := a.reason name shown (incident.mayBearOnHarm graded) }
    | _ => {}

end Analysis

def Heard.explain (struck : Struck) (grading : Grading) (names : List String) : Heard → List Explanation
  | incomplete .. => names.map fun _ => { reason := "incomplete evidence" }
  | complete a =>
    let (incident, posed) := (a.asIncident, a.posed)
    names.map (a.explain · struck grading incident posed)

end Audita
