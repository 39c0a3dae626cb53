import Audita.Incident.Plans
import Audita.Incident.Unsplit

/-! # What the plans show of the slices (spec/replay.md, Y2, Y7 and Y9) -/
namespace Audita

/-- Y2. -/
def Facts.unsentReference (f : Facts) (number : Nat) : String :=
  (lineage f.unsents number).foldl (init := "") fun above (_, unsent) =>
    let started := (unsent.omission.message.filter (· ≠ "")).elim .null .text
    Json.canonical <| .list <| if unsent.trigger.isSome
      then [.text "assumed", .text unsent.duty, .text unsent.holder, .text (digest above), .int (if unsent.isSequel then 0 else 1)]
      else [.text "omission", .text unsent.duty, .text unsent.holder, started, .int (unsent.omission.period.getD 1)]

def Facts.reference (f : Facts) : Node → Option String
  | .message id => messageReference id
  | .unsent number => f.unsentReference number
  | .state name => (Json.texts ["state", name]).canonical
  | _ => none

/-- A plan, in the variables of a slice that it fits. -/
structure Fitted where
  trial : Trial
  cause : List Nat
  restored : List Nat
  held : List Nat
  /-- Whether the model has the harm in the first arm and not in the second. An unsplit one does not say. -/
  predicted : Truth

/-- One completion, or the one model of an unsplit verdict. -/
structure Completion where
  draft : Draft
  slice : Slice
  harm : Truth
  fitted : List Fitted

/-- Y7. -/
def Trial.fit (trial : Trial) (m : Model) (references : List (Option String × Nat)) (split : Bool) : Option Fitted := do
  let named (listed : List String) : Option (List Nat) := listed.flatMapM fun reference =>
    Option.guard (· ≠ []) ((references.filter (·.1 = some reference)).map (·.2))
  let (cause, restored, held) := (← named trial.cause, ← named trial.restored, ← named trial.held)
  guard (trial.message.isNone ∧ restored ≠ [] ∧ restored.all (· ∈ cause) ∧ cause.all fun i => (m.owner i).isSome ∧ i ∉ held)
  let hasHarm (flipped : List Nat) := m.value (m.intervene flipped held) m.outcome
  return ⟨trial, cause, restored, held, if split then some (hasHarm (cause.filter (· ∉ restored)) && !hasHarm cause) else none⟩

def Facts.completion (f : Facts) (trials : List Trial) (split : Bool) (draft : Draft) : Completion :=
  let slice := draft.slice f
  let harm := if split then some (slice.model.actual slice.model.outcome) else slice.model.harmIsTrue
  ⟨draft, slice, harm, if harm = some false ∨ trials.isEmpty then [] else
    trials.filterMap (·.fit slice.model (draft.nodes.toList.map f.reference).zipIdx split)⟩

/-- An incident with its slices: all that does not depend on a proof of grades. -/
structure Analysis extends Facts where
  split : Bool
  completions : List Completion
  trials : List Trial

def Facts.analysis (f : Facts) : Option Analysis :=
  let trials := f.trials
  let depended := f.depended trials
  match f.completions depended with
  | some drafts => some ⟨f, true, drafts.map (f.completion trials true), trials⟩
  | none => (f.unsplit depended).map fun draft => ⟨f, false, [f.completion trials false draft], trials⟩

/-- Y9. What it flips and does not restore. -/
def Fitted.rest (plan : Fitted) : List Nat := plan.cause.filter (· ∉ plan.restored)

/-- Y13. The variables but the harm that read one of a set, or another such. -/
def Model.followers (m : Model) (set : List Nat) : List Nat :=
  m.variables.zipIdx.foldl (init := []) fun found (each, i) =>
    if i ∉ set ∧ i ≠ m.outcome ∧ each.equation.reads.any fun j => j ∈ set ∨ j ∈ found then i :: found else found

def Completion.find (completion : Completion) (trial : Trial) : Option Fitted := completion.fitted.find? (·.trial.id = trial.id)

namespace Analysis
variable (a : Analysis)

/-- Y3 and Y7. Whether it is a plan of the incident with the outcome `refuted`. -/
def isRefuted (trial : Trial) : Bool :=
  let fits := a.completions.filterMap (·.find trial)
  trial.refuted && trial.message.isNone &&
    if a.split then fits.any (·.predicted = some true) else trial.isOwn || !fits.isEmpty

/-- Y9. The plans that stand, among those that fit a completion. -/
def standing (completion : Completion) : List Fitted :=
  completion.fitted.filter fun each => each.trial.confirmed && each.trial.isUnchallenged a.trials

/-- Y9. The arms of the pinned plans that fit a completion: each with its plan, what it flips, and whether it had the harm. -/
def arms (completion : Completion) : List (Fitted × List Nat × Bool) :=
  (completion.fitted.filter fun plan => plan.trial.test.isNone ∧ (plan.trial.isOwn ∨ a.isRefuted plan.trial)).flatMap fun plan =>
    (plan.trial.results.filter (plan.trial.isBorneOut · |>.isSome)).flatMap fun result =>
      [(plan, plan.rest, result.factual.harm == 1), (plan, plan.cause, result.flipped.harm == 1)]

/-- Y9. The sets that were seen to avert the harm. -/
def averting (completion : Completion) : List (List Nat) :=
  ((a.standing completion).map (·.cause) ++ ((a.arms completion).filter (!·.2.2)).map (·.2.1)).filter (· ≠ [])

/-- Y9. The standing plans that attest a group of variables. -/
def attesting (completion : Completion) (group : List Nat) : List Fitted :=
  (a.standing completion).filter fun plan => plan.restored.any (· ∈ group) && plan.restored.all (· ∈ group) &&
    !(a.averting completion).any (·.all (· ∈ plan.rest))

/-- Y13. Whether runs show that no part of the plan's rest defeats the harm, whatever is held. -/
def isIsolated (completion : Completion) (plan : Fitted) : Bool :=
  let arms := (a.arms completion).filter fun (other, _, harm) => harm ∧ other.trial.world = plan.trial.world ∧ other.trial.underOwnKeys
  -- Each set needs an arm of its own, so there is no need to list more sets than there are arms.
  let everySet (items : List Nat) (test : List Nat → Bool) := 2 ^ items.length ≤ arms.length + 1 && (subsets items).all test
  plan.rest.isEmpty || plan.trial.test.isNone && everySet plan.rest fun part => part.isEmpty ||
    everySet (completion.slice.model.followers part) fun held =>
      arms.any fun (other, flipped, _) => sameItems flipped part && sameItems other.held held

def modelIsRefuted : Bool :=
  a.trials.any fun trial => a.isRefuted trial || a.completions.all fun completion =>
    (a.standing completion).any fun plan => plan.trial.id = trial.id ∧ plan.predicted = some false

def causeIsRefuted (completion : Completion) (flip hold : List Nat) : Bool :=
  (completion.fitted.any fun plan => a.isRefuted plan.trial && sameItems plan.cause flip && sameItems plan.held hold) ||
    (a.averting completion).any fun part => part.all (· ∈ flip) && !sameItems part flip

/-- Y10. Whether a refuted plan flips a message that a party wrote, or an omission of its own. -/
def refutesAnActOf (name : String) : Bool :=
  let omissions := a.unsents.toList.zipIdx.filter fun each => each.1.trigger.isNone ∧ each.1.holder = name
  (a.trials.filter a.isRefuted).any fun trial =>
    (a.evidence.messages.any fun message => message.author = name ∧ messageReference message.id ∈ trial.cause) ||
      omissions.any (a.unsentReference ·.2 ∈ trial.cause)

/-- Y12. Whether a variable cites one of these, and a plan shows it done without that one. -/
def citesIdly (completion : Completion) (group : List Nat) : Bool :=
  (a.trials.filter (·.showsDoneWithout)).any fun trial => trial.message.any fun id =>
    (completion.draft.recipes.getD id {}).supports.any fun cited =>
      cited.position ∈ group ∧ cited.id ∈ (a.message id).citations ∧ messageReference cited.id ∈ trial.cause

/-- Whether replays keep the model from clearing anybody (V3). -/
def isImpeached : Bool := !a.replaysAreRead || a.modelIsRefuted

end Analysis
end Audita
