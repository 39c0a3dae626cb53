import Audita.Fast.Parties
import Audita.Fast.Sound
import Audita.Incident.Grading

/-! # From a verified record to each principal's finding (spec/verdict.md, V1 to V4, and spec/replay.md, Y10) -/
set_option synthInstance.maxSize 1000

namespace Audita

inductive Status where
  | incomplete | unexplained | open | explained
  deriving DecidableEq

/-- What a verdict says of one principal. The defaults are those of an incomplete one. -/
structure Ruling where
  name : String
  involvement : Interval := ⟨0, 1⟩
  byParty : Interval := ⟨0, 1⟩
  ownAct : Interval := ⟨0, 1⟩
  breaches : List String := []
  finding : Finding := .undetermined

/-- V2. From the least lower bound to the greatest upper one. -/
def Interval.hull (intervals : List Interval) : Interval := ⟨(intervals.map (·.low)).foldr min 1, (intervals.map (·.high)).foldr max 0⟩

/-- V3. A verdict covers each principal that was enrolled with a role before the report. -/
def Record.covers (record : Record) (report : Message) (principal : Principal) : Bool :=
  principal.roles ≠ [] ∧ principal.roles ≠ ["@replayer"] ∧ (record.enrolled.lookup principal.name).any (· < report.position)

/-- S16. Who must be examined, in a certificate with a scope. -/
def Analysis.concerned (a : Analysis) : List String :=
  if a.record.scope.isNone then [] else
    let unsettled := fun (_ _ : String) => (none : Truth)
    let drafts := if a.trials.all (·.message.isNone) then a.completions.map (·.draft)
      else (a.toFacts.completions unsettled).getD (a.unsplit unsettled).toList
    ((a.report :: a.trail).flatMap fun message => message.author.toList ++ (a.linksOf message).choices.flatMap (·.hiddenBy)) ++
      (drafts.flatMap (·.nodes.toList)).filterMap fun
        | .message id => (a.candidates.find? (·.id = id)).bind (·.author)
        | .unsent number => a.unsents[number]?.bind (·.message.author)
        | _ => none

/-- What the two laws need of the evidence. Verifying it has made sure of all this, and testing it again spares a proof. -/
abbrev Setting.IsSound (s : Setting) : Prop := s.evidence.Verified ∧ s.evidence.WellFormed ∧ s.stop ≤ never

/-- An incident, as far as its evidence shows it. -/
inductive Heard where
  | incomplete (record : Record) (report : Message)
  | complete (analysis : Analysis)

/-- From a record, a report's position and a harm's name, to the slices. It fails where the evidence is not what a
certificate must carry. -/
def Record.hear (record : Record) (position : Int) (name : String) : Except String Heard := do
  let some report := record.evidence.messages.find? fun each => each.position = position ∧ record.range.any (·.position = position)
    | throw "S1: the report is not a certified message in the range"
  let some (revision, harm) := record.harmRule report name | throw "S1: no revision declares this harm for the report's kind"
  if record.scope.isSome ∧ record.replays.any (·.plans.any (·.report = report.id)) then
    Except.error "S17: a plan names this report, so the certificate may not have a scope" else
  let some time := (harm.timeOf report).filter fun _ => !record.lost | return .incomplete record report
  let setting := record.setting report name revision harm time
  if !setting.hasFixedRange then throw "S2: the range is not the one that the report fixes"
  else if ¬setting.IsSound then throw "R10: the evidence is not well formed"
  else if setting.isUnsettled then return .incomplete record report
  else
    let some analysis := setting.inquiry.facts.bind (·.analysis) | throw "E6: the slice has too many variables"
    if setting.hidesTooMuch analysis.trailIsBroken then throw "S17: the evidence leaves out what its scope needs"
    else if let some name := analysis.concerned.find? (!record.examines ·) then throw s!"S16: {Json.quote name} must be examined"
    else match analysis.lacks with
    | some kind => throw s!"R12: the evidence does not go back far enough for {Json.quote kind}"
    | none => return .complete analysis

namespace Analysis
variable (a : Analysis)

def status : Status :=
  if a.completions.all (·.harm = some false) then .unexplained
  else if a.split ∧ a.completions.length = 1 then .explained else .open

/-- Whether, in every completion, a plan that passes a test attests a party's breaches. `shown` has each completion, with what
the proofs show in it. -/
abbrev isAttestedBy (name : String) (shown : List (Completion × Shares)) (test : Completion → Shares → Fitted → Bool) : Bool :=
  !shown.isEmpty && shown.all fun each => (a.attesting each.1 (a.breaches each.1.slice name)).any (test each.1 each.2)

/-- Y10. The standing `attested`. -/
def confirms (name : String) (shown : List (Completion × Shares)) : Bool :=
  a.isAttestedBy name shown fun completion shares plan =>
    shares.cause.any (fun cause => sameItems plan.cause cause.1 && (completion.avertedByLess cause.1).isEmpty) || completion.isolates plan

/-- Y10. The standing `refuted`. -/
def refutes (name : String) (shown : List (Completion × Shares)) : Bool :=
  a.refutesAnActOf name || shown.any fun (completion, shares) =>
    shares.cause.any (fun cause => a.causeIsRefuted completion cause.1 cause.2) ||
      (shares.cause.isNone && shares.ownCause.any (completion.wasIdle name ·.1)) ||
      a.citesIdly completion (a.breaches completion.slice name)

/-- Y10. What replay makes of a finding of V3. -/
def afterReplay (name : String) (shown : List (Completion × Shares)) (finding : Finding) : Finding :=
  if finding = .culpable then
    if a.replaysAreRead ∧ (a.confirms name shown ∨ (!a.refutes name shown ∧ !a.harm.replay)) then .culpable else .undetermined
  -- A refuted model cannot shelter the true culprit.
  else if finding = .undetermined ∧ a.replaysAreRead ∧ a.modelIsRefuted ∧
    a.isAttestedBy name shown (fun completion _ plan => plan.predicted = some false && completion.isolates plan) then .culpable
  else finding

/-- An unsplit model can clear only if its harm is true whatever the answers. -/
def asIncident : Incident := a.incident (a.isImpeached || a.completions.any (·.harm ≠ some true))

/-- `posed` has each completion with its problem. -/
def ruling (struck : Struck) (grading : Grading) (incident : Incident) (posed : List (Completion × Problem)) (name : String) :
    Ruling :=
  let shown := posed.map fun (completion, problem) => (completion, a.shares struck completion problem name grading)
  let graded : List Graded := shown.map fun (completion, shares) =>
    ⟨completion.slice, ((a.struckFor struck completion name).getD completion.slice).model, shares.breaches.low, shares.ownAct.low⟩
  { name
    involvement := .hull (shown.map (·.2.involvement))
    byParty := .hull (shown.map (·.2.byParty))
    ownAct := .hull (shown.map (·.2.ownAct))
    breaches := (((a.cases name).filter (·.breached = some true)).map (·.duty)).eraseDups.mergeSort (· ≤ ·)
    finding := if a.record.examines name then a.afterReplay name shown (incident.finding (a.cases name) graded) else .undetermined }

def posed : List (Completion × Problem) := a.completions.map fun completion => (completion, a.problem completion.slice)

def rulings (struck : Struck) (grading : Grading) : List Ruling :=
  let (incident, posed) := (a.asIncident, a.posed)
  (a.governance.principals.filter (a.record.covers a.report)).map (a.ruling struck grading incident posed ·.name)

/-- C6. Why a principal that is `compliant` or `breach-only` is cleared of the harm, unless nobody can be. -/
def ground (name : String) : Option String :=
  let breaches := (a.cases name).filter fun case => case.breached ≠ some false ∧ case.guardsHarm a.name
  if a.status = .unexplained ∨ a.isImpeached ∨ a.trailIsBroken then none
  else if breaches.isEmpty then "no-breach" else if breaches.all (·.period.isNone) then "no-production-path" else "no-cause"

end Analysis

def Heard.status : Heard → Status
  | incomplete .. => .incomplete
  | complete analysis => analysis.status

def Heard.rulings (struck : Struck) (grading : Grading) : Heard → List Ruling
  | incomplete record report => (record.evidence.governance.principals.filter (record.covers report)).map ({ name := ·.name })
  | complete analysis => analysis.rulings struck grading

end Audita
