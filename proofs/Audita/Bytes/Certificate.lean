import Audita.Bytes.Excerpt
import Audita.Bytes.Keyed
import Audita.Checker.Read
import Audita.Incident.Shift

/-! # Checking a certificate about an incident (spec/certificates.md, C3 to C9) -/
namespace Audita
open Json

def Interval.spelled (interval : Interval) : Json := .texts [toString interval.low, toString interval.high]

def Finding.spelled : Finding → String
  | .culpable => "culpable" | .breachOnly => "breach-only" | .compliant => "compliant" | .undetermined => "undetermined"

def Status.spelled : Status → String
  | .incomplete => "incomplete" | .unexplained => "unexplained" | .open => "open" | .explained => "explained"

/-- C5. The members of a claim. -/
def spelledVerdict (status : Status) (struck : Struck) (rulings : List Ruling) : List (String × Json) :=
  let spelled (ruling : Ruling) : Json := .of <|
    [("involvement", ruling.involvement.spelled), ("by_party", ruling.byParty.spelled), ("breaches", .texts ruling.breaches),
      ("finding", .text ruling.finding.spelled)] ++ if (struck.lookup ruling.name).isSome then [("own_act", ruling.ownAct.spelled)] else []
  [("status", .text status.spelled), ("principals", .of (rulings.map fun ruling => (ruling.name, spelled ruling)))]

/-- V11. Nobody is convicted by what another chose to cite. -/
def readStruck (heard : Heard) (json : Json) : Parse Struck := under "V11" do
  let struck ← json.asMap asText <| asList fun
    | .list [citing, cited] => return (← citing.asText, ← cited.asText)
    | _ => throw "a citation is two ids"
  for (name, citations) in struck do
    require ((heard.rulings [] (.unsplit [])).any (·.name = name)) "it names a principal that the verdict does not cover"
    require (citations ≠ [] ∧ (citations.zip citations.tail).all fun (a, b) => [a.1, a.2] < [b.1, b.2])
      "each list needs a citation, and must be in rising order"
    let .complete a := heard | throw "an incomplete verdict has no citation to strike out"
    require (citations.all fun (citing, cited) => (a.evidence.message citing).any fun message => message.author = some name ∧ cited ∈ a.ties message)
      "a citation is not one that this principal made"
  return struck

def Problem.prove (problem : Problem) (counting : Counting) (json : Json) : Parse (Checked counting) := do
  need (problem.check counting (← Checker.readProof json)) "P: a proof of grades is invalid"

/-- C4. One object for each problem, which has `by_party` too where that is `due`. -/
def readProofs (problems : List Problem) (proofs : List Json) (due : Problem → Bool := fun _ => false) :
    Parse (List (Checked .byVariable) × List (Checked .byParty)) := under "C4" do
  require (proofs.length = problems.length) "there must be one proof for each problem"
  let checked ← (problems.zip proofs).mapM fun (problem, json) => do
    json.only ("grades" :: if due problem then ["by_party"] else [])
    let byParty ← if due problem then some <$> json.member "by_party" else pure none
    return (← json.get "grades" (problem.prove .byVariable), ← byParty.mapM (problem.prove .byParty))
  return (checked.map (·.1), checked.filterMap (·.2))

/-- V10. -/
def readCertainCause (json : Json) : Parse CertainCause := under "V10" do
  json.only ["flip", "hold", "struck"]
  let cause : CertainCause := ⟨← json.get "flip" (asList asNat), ← json.get "hold" (asList asNat), ← json.get "struck" (orNull asText)⟩
  require (Checker.rising cause.flip && Checker.rising cause.hold) "a set of variables must be in rising order"
  return cause

def Analysis.readGrading (a : Analysis) (struck : Struck) (proofs : List Json) : Parse Grading :=
  if a.split then do
    let problems := a.problems
    let (grades, byParty) ← readProofs problems (proofs.take problems.length) (·.model.hasBusyOwner)
    return .split grades byParty (← readProofs (a.ownActProblems struck) (proofs.drop problems.length)).1
  else do
    let causes ← proofs.mapM readCertainCause
    require (a.hasCertainCauses struck causes) "V10: a cause is not certain"
    return .unsplit causes

def Heard.readGrading (struck : Struck) (proofs : List Json) : Heard → Parse Grading
  | .incomplete .. => readProofs [] proofs *> pure (.unsplit [])
  | .complete analysis => analysis.readGrading struck proofs

/-- C6. -/
def exoneration (heard : Heard) (rulings : List Ruling) (name : String) : Parse Json := do
  let cleared := rulings.filter fun ruling => ruling.name = name ∧ ruling.finding ∈ [Finding.compliant, .breachOnly]
  let .complete analysis := heard | throw "C6: an incomplete verdict clears nobody"
  require (!cleared.isEmpty) "C6: the principal is neither compliant nor breach-only"
  let ground ← need (analysis.ground name) "C6: the verdict does not show how the harm came about"
  return .of (("principal", .text name) :: ("ground", .text ground) :: spelledVerdict heard.status [] cleared)

/-- C7 and C8. -/
def blameShift (heard : Heard) (victim : String) (coalition : List String) (listed : List Nat) (proofs : List Json) : Parse Json := do
  let .complete a := heard | throw "C7: the verdict is not explained"
  let (.explained, [{ slice, .. }]) := (a.status, a.completions) | throw "C7: the verdict is not explained"
  require ((a.rulings [] (.unsplit [])).any fun ruling => ruling.name = victim ∧ ruling.finding = .compliant)
    "C7: the victim is not a compliant principal"
  require (coalition ≠ [] ∧ (coalition.zip coalition.tail).all fun (a, b) => a < b) "C7: a coalition is distinct names in order"
  require (coalition.all fun name => name ≠ victim ∧ a.switches slice name ≠ []) "C7: a member of the coalition owns no switch"
  let switches := coalition.flatMap (a.switches slice)
  require (listed ≠ [] ∧ Checker.rising listed ∧ listed.all (· ∈ switches)) "C8: these are not some of the switches, in rising order"
  let world := slice.world victim
  let (checked, _) ← readProofs (firstBy id (((switches :: listed :: fewerSwitches listed).map world).filter (·.hasHarm))) proofs
  let involvement (undone : List Nat) := (world undone).bounds checked ((world undone).model.owned victim)
  let reference := involvement switches
  require ((involvement listed).high ≤ reference.low) "C8: undoing these does not bring the victim down to the reference"
  require ((fewerSwitches listed).all fun fewer => reference.high < (involvement fewer).low) "C8: undoing fewer of these may do as well"
  return .of [("victim", .text victim), ("coalition", .texts coalition), ("involvement", (involvement []).spelled),
    ("reference", reference.spelled), ("reference_has_harm", .bool (world switches).hasHarm),
    ("shifted_by", .texts (coalition.filter fun name => listed.any (slice.model.owner · = name))), ("minimal", .bool (isFullyChecked listed))]

/-- C1. The members that each kind has, beside those of every kind. -/
def membersOf : String → Option (List String)
  | "attribution" => ["struck"]
  | "advisory" => ["struck", "standard"]
  | "exoneration" => ["principal"]
  | "blame-shift" => ["victim", "coalition", "switches"]
  | _ => none

/-- Verifies the evidence, and builds the slices of the incident that the certificate names. -/
def hearCertificate (trust : Trust) (kind : String) (json : Json) : Parse Heard := do
  let (report, harm) := (← json.get "report" asNat, ← json.get "harm" asText)
  let record ← readRecord trust json report
  let record ← if kind = "advisory" then record.under <$> json.get "standard" (readStandard record.keyed) else pure record
  record.hear report harm

/-- The claim that the rules give. -/
def derivedClaim (heard : Heard) (kind : String) (json : Json) : Parse Json := do
  let proofs ← json.get "proofs" (asList pure)
  if kind = "blame-shift" then
    blameShift heard (← json.get "victim" asText) (← json.get "coalition" (asList asText)) (← json.get "switches" (asList asNat)) proofs
  else
    let struck := (← json.get? "struck" (readStruck heard)).getD []
    let rulings := heard.rulings struck (← heard.readGrading struck proofs)
    if kind = "exoneration" then exoneration heard rulings (← json.get "principal" asText)
    else return .of (spelledVerdict heard.status struck rulings)

/-- C3. The certificate's claim, if it is valid. -/
def checkIncident (trust : Trust) (kind : String) (json : Json) : Parse Json := under "C1" do
  json.only (["format", "kind", "evidence", "report", "harm", "claim", "proofs", "sequel", "short", "scope"] ++ (membersOf kind).getD [])
  let claim ← json.member "claim"
  let derived ← derivedClaim (← hearCertificate trust kind json) kind json
  require (claim.canonical = derived.canonical) s!"C3: the claim is not what the rules give, which is {derived.canonical}"
  return derived

end Audita
