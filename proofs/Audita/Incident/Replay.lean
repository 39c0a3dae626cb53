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
  /-- Y9. What each arm flips that the harm outlasted, and the arms among those in which the model has it go. -/
  outlasted : List (List Nat)
  belied : List Bool

/-- Y9. An arm in which a result shows the harm gone, in the variables of a slice. -/
structure Averted where
  flipped : List Nat
  held : List Nat

/-- One completion, or the one model of an unsplit verdict. -/
structure Completion where
  draft : Draft
  slice : Slice
  harm : Truth
  fitted : List Fitted
  averted : List Averted

/-- The reference of each variable of a slice that has one, with its position. -/
abbrev References := List (Option String × Nat)

/-- The variables that these name. A reference that names none is passed over. -/
def References.named (references : References) (listed : List String) : List Nat :=
  listed.flatMap fun reference => (references.filter (·.1 = some reference)).map (·.2)

/-- The same, if each names a variable. -/
def References.every (references : References) (listed : List String) : Option (List Nat) :=
  if listed.all (references.named [·] ≠ []) then references.named listed else none

/-- Y7. Less is asked of a plan for another report, or a reporter could be rid of it by citing less. -/
def Trial.fit (trial : Trial) (m : Model) (references : References) (split : Bool) : Option Fitted := do
  let named (listed : List String) := if trial.isOwn then references.every listed else some (references.named listed)
  let (cause, restored, held) := (← named trial.cause, ← named trial.restored, ← named trial.held)
  let mayBeFlipped (i : Nat) : Bool := ((m.owner i).isSome ∨ (!trial.isOwn ∧ !split)) ∧ i ∉ held
  guard (trial.message.isNone ∧ cause ≠ [] ∧ trial.restored ≠ [] ∧ trial.restored.all (· ∈ trial.cause) ∧ cause.all mayBeFlipped)
  let flipped (second : Bool) := references.named (trial.flips second)
  let hasHarm (second : Bool) := m.value (m.intervene (flipped second) held) m.outcome
  let stayed := trial.armsWhere (stayed := true)
  return ⟨trial, cause, restored, held, if split then some (hasHarm false && !hasHarm true) else none, stayed.map flipped,
    if split then stayed.filter (!hasHarm ·) else []⟩

/-- Y9. This can only take a finding away, so the plan need not fit. -/
def Trial.averted (trial : Trial) (references : References) : List Averted :=
  let flipped := (trial.armsWhere (stayed := false)).filterMap (references.every <| trial.flips ·)
  (flipped.filter (· ≠ [])).map (⟨·, references.named trial.held⟩)

def Facts.completion (f : Facts) (trials : List Trial) (split : Bool) (draft : Draft) : Completion :=
  let slice := draft.slice f
  let harm := if split then some (slice.model.actual slice.model.outcome) else slice.model.harmIsTrue
  let trials := if harm = some false then [] else trials
  let references := if trials.isEmpty then [] else (draft.nodes.toList.map f.reference).zipIdx
  ⟨draft, slice, harm, trials.filterMap (·.fit slice.model references split), trials.flatMap (·.averted references)⟩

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

/-- Y9. The arms in which a smaller part of a set was seen to avert the harm. -/
def Completion.avertedByLess (completion : Completion) (set : List Nat) : List Averted :=
  completion.averted.filter fun arm => arm.flipped.all (· ∈ set) && !sameItems arm.flipped set

/-- Y10. Whether the harm went without some of the cause of a party's own act, while the party's part of it could not change. -/
def Completion.wasIdle (completion : Completion) (name : String) (cause : List Nat) : Bool :=
  (completion.avertedByLess cause).any fun arm =>
    (completion.slice.model.followers arm.flipped).all fun i => i ∈ cause ∧ completion.slice.model.owner i = name → i ∈ arm.held

/-- Y13. The arms that had the harm, of the own plans in one pinned world: what each flips, and what it holds. -/
def Completion.harmful (completion : Completion) (world : String) : List (List Nat × List Nat) :=
  let plans := completion.fitted.filter fun plan =>
    plan.trial.isOwn ∧ plan.trial.test.isNone ∧ plan.trial.world = world ∧ plan.trial.underOwnKeys
  plans.flatMap fun plan => (plan.trial.results.filter (plan.trial.isBorneOut · |>.isSome)).flatMap fun result =>
    ([(plan.rest, result.factual), (plan.cause, result.flipped)].filter (·.2.harm = 1)).map (·.1, plan.held)

/-- Y13. Whether runs show that no part of the plan's rest defeats the harm, whatever is held. -/
def Completion.isolates (completion : Completion) (plan : Fitted) : Bool :=
  let arms := completion.harmful plan.trial.world
  -- Each set needs an arm of its own, so there is no need to list more sets than there are arms.
  let everySet (items : List Nat) (test : List Nat → Bool) := 2 ^ items.length ≤ arms.length + 1 && (subsets items).all test
  plan.rest.isEmpty || plan.trial.test.isNone && everySet plan.rest fun part => part.isEmpty ||
    everySet (completion.slice.model.followers part) fun held => arms.any fun arm => sameItems arm.1 part && sameItems arm.2 held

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

/-- Y9. The standing plans that attest a group of variables. -/
def attesting (completion : Completion) (group : List Nat) : List Fitted :=
  (a.standing completion).filter fun plan => plan.restored.any (· ∈ group) && plan.restored.all (· ∈ group) &&
    !completion.averted.any (·.flipped.all (· ∈ plan.rest))

/-- Y9. A plan was refuted, or showed the opposite of what every completion says. -/
def modelIsRefuted : Bool :=
  a.trials.any fun trial => a.isRefuted trial ||
    (a.completions.all fun completion => (a.standing completion).any fun plan => plan.trial.id = trial.id ∧ plan.predicted = some false) ||
    [false, true].any fun second => a.completions.all fun completion => (completion.find trial).any (second ∈ ·.belied)

def causeIsRefuted (completion : Completion) (flip hold : List Nat) : Bool :=
  !(completion.avertedByLess flip).isEmpty || completion.fitted.any fun plan =>
    sameItems plan.held hold && ((a.isRefuted plan.trial && sameItems plan.cause flip) || plan.outlasted.any (sameItems · flip))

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
