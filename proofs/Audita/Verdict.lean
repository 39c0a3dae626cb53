import Audita.Duties
import Audita.Model

/-!
# Completions, intervals and findings (spec/verdict.md, V1 to V3)

How a slice is built (spec/slice.md) is left open: a slice is an input, and the theorems hold of every one.
-/
namespace Audita

/-- A procedure that builds a slice. It learns of what may be in doubt only by asking. -/
inductive Builder (Question Slice : Type) where
  | done (slice : Slice)
  | ask (question : Question) (next : Bool → Builder Question Slice)

namespace Builder
variable {Question Slice : Type} [DecidableEq Question]

/-- The slice that it builds when every question has an answer. -/
def run (answer : Question → Bool) : Builder Question Slice → Slice
  | done slice => slice
  | ask question next => (next (answer question)).run answer

/-- One slice for each way to answer the open questions, yes before no. -/
def explore (truth : Question → Truth) : Builder Question Slice → List Slice
  | done slice => [slice]
  | ask question next =>
    match truth question with
    | some answer => (next answer).explore truth
    | none =>
      (next true).explore (fun q => if q = question then some true else truth q) ++
      (next false).explore (fun q => if q = question then some false else truth q)

/-- The completions, or `none` if they are too many to split on. -/
def completions (builder : Builder Question Slice) (truth : Question → Truth) : Option (List Slice) :=
  Option.guard (·.length ≤ 256) (builder.explore truth)

end Builder

structure Interval where
  low : Rat
  high : Rat
  deriving DecidableEq

/-- From the least involvement to the greatest. Completions with no harm are kept. -/
def interval (completions : List Model) (counting : Counting) (principal : String) : Interval :=
  let grades := completions.map (·.involvement counting principal)
  ⟨grades.foldr min 1, grades.foldr max 0⟩

structure Slice where
  model : Model
  /-- The variable of each message that is certainly a producer, with the message's id. -/
  producers : List (Nat × String)
  /-- The variable of each omission, with the case that required the message. -/
  omissions : List (Nat × Case)

def Case.guardsHarm (case : Case) (harm : String) : Bool := case.guards.all (harm ∈ ·)

/-- The variables that are certain breaches among these cases, under a duty that guards the harm. -/
def Slice.breaches (slice : Slice) (harm : String) (cases : List Case) : List Nat :=
  slice.model.positions.filter fun i => cases.any fun case =>
    case.breached = some true ∧ case.guardsHarm harm ∧ slice.model.owner i = case.holder ∧
      if case.period.isSome then (i, case) ∈ slice.omissions else case.message.any fun id => (i, id) ∈ slice.producers

/-- One completion, with what a certificate proves in it of one principal's breaches. -/
structure Graded where
  slice : Slice
  /-- The same variables, with the citations of its own struck out that the certificate names. -/
  struck : Model
  /-- Lower bounds on the grade of its breaches, in the slice's model and in `struck`. -/
  breaches : Rat
  ownAct : Rat

/-- Both bounds hold, as `accepted_bounds_hold` gives for a proof that is accepted. -/
abbrev Graded.Proved (graded : Graded) (harm : String) (cases : List Case) : Prop :=
  graded.breaches ≤ graded.slice.model.grade .byVariable (graded.slice.breaches harm cases) ∧
    graded.ownAct ≤ graded.struck.grade .byVariable (graded.slice.breaches harm cases)

/-- The ids of a report and of all that it descends from by citations, at any age. No chain is longer than the log. -/
def Evidence.upstream (evidence : Evidence) (report : Message) : List String :=
  evidence.messages.foldl (init := [report.id]) fun found _ =>
    (found ++ (found.filterMap evidence.message).flatMap (·.named)).eraseDups

/-- What a finding needs to know of an incident, besides a principal's cases and grades. -/
structure Incident where
  harm : String
  /-- The report, and all that it descends from. -/
  upstream : List String
  /-- The authors of what it descends from. -/
  authors : List String
  /-- The report descends from a message that is not in the evidence, and so perhaps from anything. -/
  trailIsBroken : Bool
  /-- The omissions that are no variable and may have mattered: had the harm been later than its reporter says, or by
  stopping a message that the report descends from. -/
  nearTheHarm : List Case := []
  /-- An entry or the harm's time is missing, or a safeguard may still be on its way to the recorder. -/
  incomplete : Bool := false
  /-- A replay refuted the model, or the evidence does not show every replay. -/
  impeached : Bool := false

def Evidence.incident (evidence : Evidence) (report : Message) (harm : String) : Incident :=
  let upstream := evidence.upstream report
  let author (id : String) := (evidence.message id).elim ((evidence.receipts id).head?.bind (·.sender)) (·.author)
  { harm, upstream, authors := upstream.tail.filterMap author, trailIsBroken := upstream.any fun id => (evidence.message id).isNone }

/-- Whether a breach, or what may be one, has any path to the harm. A grade of 0 does not clear it: its author chose
what to cite. The model times an omission by its holder's own word, so a disputed one may have mattered sooner. -/
def Incident.mayBearOnHarm (incident : Incident) (graded : List Graded) (case : Case) : Bool :=
  case.guardsHarm incident.harm ∧
    if case.period.isNone then incident.trailIsBroken ∨ case.message.any (· ∈ incident.upstream)
    else (case.breached = some true ∧ !case.undisputed) ∨ case ∈ incident.nearTheHarm ∨
      case.revoked.any (· ∈ incident.authors) ∨ graded.any (·.slice.omissions.any (·.2 = case))

inductive Finding where
  | culpable
  | breachOnly
  | compliant
  | undetermined
  deriving DecidableEq

/-- `cases` are the principal's, and `graded` has each completion. -/
def Incident.finding (incident : Incident) (cases : List Case) (graded : List Graded) : Finding :=
  if incident.incomplete then .undetermined
  else if graded ≠ [] ∧ ∀ each ∈ graded, 0 < each.breaches ∨ 0 < each.ownAct then .culpable
  else if ∀ case ∈ cases, case.breached = some false then .compliant  -- This needs no model.
  else if (∃ case ∈ cases, case.breached = some true) ∧
      -- A model that does not explain the harm, or may have been shown wrong, cannot say what was no cause of it.
      !incident.impeached ∧ (∀ each ∈ graded, each.slice.model.actual each.slice.model.outcome) ∧
      ∀ case ∈ cases, case.breached ≠ some false → !incident.mayBearOnHarm graded case then .breachOnly
  else .undetermined

end Audita
