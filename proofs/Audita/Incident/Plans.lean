import Audita.Bytes.Spelling
import Audita.Incident.Facts

/-! # What each sealed plan shows by itself (spec/replay.md, Y3 to Y6, Y8 and Y12) -/
namespace Audita

def sameItems {α : Type} [DecidableEq α] (these those : List α) : Bool := these.all (· ∈ those) && those.all (· ∈ these)

/-- Y2. -/
def messageReference (id : String) : String := (Json.texts ["message", id]).canonical

namespace Plan

def isPartial (plan : Plan) : Bool := !sameItems plan.restored plan.cause

def repeats (plan other : Plan) : Bool :=
  sameItems plan.cause other.cause && sameItems plan.restored other.restored && sameItems plan.held other.held &&
    plan.message = other.message

/-- Y6. Whether a gap between two rates is at least twice the margin of Hoeffding's inequality. -/
def isWide (runs : Nat) (alpha gap : Rat) : Bool :=
  let x : Rat := runs * gap * gap / 2
  let (series, _) := (List.range 64).foldl (init := ((0 : Rat), (1 : Rat))) fun (sum, term) k => (sum + term, term * x / (k + 1 : Nat))
  0 < gap && 4 / alpha ≤ series

/-- Y5 and Y6. True if a result confirms it, and false if it refutes it. -/
def isBorneOut (plan : Plan) (result : Result) : Truth :=
  let (first, second) := (result.factual, result.flipped)
  if [first, second].any fun arm => arm.harm + arm.harmless + arm.noOutput ≠ plan.runs then none else
    match plan.test with
    | none =>
      if plan.runs = 1 ∧ first.noOutput = 0 ∧ second.noOutput = 0 ∧ !result.differs ∧ (plan.isPartial ∨ first.harm = 1)
      then some (first.harm = 1 ∧ second.harm = 0) else none
    | some (alpha, delta) =>
      let rate (count : Nat) : Rat := count / plan.runs
      .settle (isWide plan.runs alpha (rate first.harm - rate (second.harm + second.noOutput) - delta))
        (isWide plan.runs alpha (min delta (1 / 2) - (rate (first.harm + first.noOutput) - rate second.harm)) &&
          (0 < second.harm || plan.isPartial))

/-- Y9. What a result shows of the harm in one arm: true if it stayed, and false if it went. -/
def showsHarm (plan : Plan) (result : Result) (second : Bool) : Truth :=
  let mostly (count : Arm → Nat) (arm : Arm) : Bool := arm.harm + arm.harmless + arm.noOutput = plan.runs ∧ 9 * plan.runs ≤ 10 * count arm
  let (isHarmful, isHarmless, confirms) := (mostly (·.harm), mostly (·.harmless), plan.isBorneOut result == some true)
  if result.differs ∨ (!plan.isPartial ∧ result.factual.harm = 0) then none
  else if second then
    .settle (isHarmful result.flipped && !confirms) (confirms || isHarmless result.flipped && (plan.isPartial || !isHarmless result.factual))
  else .settle (isHarmful result.factual) (isHarmless result.factual && !confirms)

end Plan

/-- A plan that names the harm, and what came of it. -/
structure Trial extends Plan where
  results : List Result
  /-- Y3. It comes after this report, and names it. -/
  isOwn : Bool
  refuted : Bool
  /-- Y1. It and its results are signed with keys of their authors' words. -/
  underOwnKeys : Bool
  /-- Y8. -/
  mayConfirm : Bool

def Trial.confirmed (trial : Trial) : Bool :=
  trial.isOwn && !trial.refuted && trial.mayConfirm && trial.results.head?.any (trial.isBorneOut · = some true)

/-- Y9. No own plan that repeats it lacks a result, and none that repeats it was refuted. -/
def Trial.isUnchallenged (trial : Trial) (trials : List Trial) : Bool :=
  trials.all fun other => trial.repeats other.toPlan → !other.refuted ∧ (other.isOwn → !other.results.isEmpty)

/-- Y9. The references that its first arm flips, or its second. -/
def Trial.flips (trial : Trial) (second : Bool) : List String := if second then trial.cause else trial.cause.filter (· ∉ trial.restored)

/-- Y9. The arms in which a result shows that the harm stayed, or that it went. Each is given by whether it is the second. -/
def Trial.armsWhere (trial : Trial) (stayed : Bool) : List Bool :=
  [false, true].filter fun second => trial.message.isNone && trial.results.any (trial.showsHarm · second = some stayed)

/-- Y12. Whether it shows that its message was made without its `cause`. -/
def Trial.showsDoneWithout (trial : Trial) : Bool :=
  !trial.isPartial && trial.refuted && trial.results.all (trial.runs < 2 * ·.flipped.harm)

namespace Facts
variable (f : Facts)

def trials : List Trial :=
  f.record.replays.elim [] fun replays =>
    let plans := replays.plans.filter (·.harm = f.name)
    let isOwn (plan : Plan) : Bool := plan.report = f.report.id ∧ f.report.position < plan.stamp.position
    let tested := plans.filter fun plan => isOwn plan ∧ plan.test.isSome
    let underOwnKey (signed : Replayed) := signed.key.any fun key => (replays.ownKeys.lookup signed.author).any (key ∈ ·)
    plans.map fun plan =>
      let results := replays.results.filter fun result => result.plan = plan.id ∧ plan.stamp.position < result.stamp.position
      let spent := ((tested.filter (·.stamp.position ≤ plan.stamp.position)).filterMap (·.test)).map (·.1)
      let isFair : Bool := if plan.test.isSome then spent.sum ≤ 1 / 20 else tested.all (·.world ≠ plan.world)
      let ownKeys := underOwnKey plan.toReplayed && results.all (underOwnKey ·.toReplayed)
      ⟨plan, results, isOwn plan, results.any (plan.isBorneOut · = some false), ownKeys, isFair && ownKeys⟩

/-- Y4. Whether the evidence shows every replay since the acts that one could name. -/
def replaysAreRead : Bool :=
  f.record.replays.any fun replays =>
    let since := ((f.line.filter (·.recorded)).map (·.recordedAt)).foldr min f.start
    let signed := (replays.plans.map (·.toReplayed) ++ replays.results.map (·.toReplayed)).mergeSort
      (·.stamp.position ≤ ·.stamp.position)
    replays.cut.all (·.time < since) && signed.all fun each => each.stamp.time < since ||
      each.prev = ((signed.filter fun other => other.author = each.author ∧ other.stamp.position < each.stamp.position).getLast?).map (·.id)

/-- Y12. Whether a message depended on one that it saw. -/
def depended (trials : List Trial) (message seen : String) : Truth :=
  let about := trials.filter (·.message = some message)
  let restsOn (id : String) := about.any fun trial =>
    trial.confirmed && !trial.isPartial && trial.cause = [messageReference id] && trial.isUnchallenged trials
  .settle (restsOn seen) <| about.any fun trial => trial.isOwn && trial.mayConfirm && trial.showsDoneWithout &&
    (f.message message).saw.all fun id => (messageReference id ∈ trial.cause) ≠ restsOn id

end Facts
end Audita
