import Audita.Bytes.Spelling
import Audita.Checker.Grades
import Std.Data.HashMap
import Std.Data.TreeSet

/-! Reads models, proofs and claims from files, and hands them to the verified checker. Nothing here is proved. -/
namespace Audita.Checker
open Json

/-! ## Proofs (P1, P9) -/

def readLit (json : Json) : Parse Lit := do
  let number ← json.asInt
  require (number != 0) "P10: there is no atom 0"
  return ⟨number.natAbs, 0 < number⟩

def readWeighted {α : Type} (read : Json → Parse α) (items weights : Json) : Parse (List (Nat × α)) := do
  let (items, weights) := (← items.asList read, ← weights.asList asNat)
  if weights.isEmpty then return items.map (1, ·)
  require (weights.length == items.length && weights.all (0 < ·)) "P9: each item needs one positive weight"
  return weights.zip items

def readFact (need lits weights : Json) : Parse Fact := return ⟨← readWeighted readLit lits weights, ← need.asNat⟩

def readStep : Json → Parse Step
  | .list [.text "gate", need, lits, weights] => .gate <$> readFact need lits weights
  | .list [.text "without", flips] => .without <$> flips.asList asNat
  | .list [.text "only", flips, holds] => return .only (← flips.asList asNat) (← holds.asList asNat)
  | .list [.text "clause", lits, hints] => return .clause (← lits.asList readLit) (← hints.asList asInt)
  | .list [.text "sum", need, lits, weights, .int (.ofNat (scale + 1)), facts, times] =>
    return .sum (← readFact need lits weights) (scale + 1) (← readWeighted asInt facts times)
  | .list [.text "core", .int fact] => return .core fact
  | .list [.text "open", case, .int hint] => return .enter (← readLit case) hint
  | .list [.text "shift", facts, times] => .shift <$> readWeighted asInt facts times
  | .list [.text "close"] => return .close
  | .list [.text "split", hints] => .split <$> hints.asList asInt
  | _ => throw "P9: a step has an unknown name or the wrong parts"

def readProof (json : Json) : Parse Proof := under "P1" do
  json.only ["version", "alone", "causes", "steps"]
  require ((← json.member "version") matches .int 1) "P1: the proof is not of version 1"
  let readCause (cause : Json) : Parse (List Nat × List Nat) := do
    cause.only ["flip", "hold"]
    return (← (← cause.member "flip").asList asNat, ← (← cause.member "hold").asList asNat)
  return ⟨← (← json.member "alone").asList asNat, ← (← json.member "causes").asList readCause,
    ← (← json.member "steps").asList (under "P9" <| readStep ·)⟩

/-- A fraction in its one spelling. -/
def readGrade (json : Json) : Parse Rat := do
  let text ← json.asText
  let grade : Rat := match (text.splitOn "/").map String.toNat? with
    | [some above, some below] => mkRat (.ofNat above) below
    | _ => text.toNat?.getD 0
  require (toString grade == text) "M11: a grade is not a fraction in lowest terms"
  return grade

def readBounds : Json → Parse Bounds
  | .list [low, high] => return ⟨← readGrade low, ← readGrade high⟩
  | _ => throw "M11: bounds must be two grades"

/-- Says why a check failed. The answer itself is `accepted`, which the verified checker gave. -/
def conclude (accepted : Bool) (m : Model) (counting : Counting) (proof : Proof) : Parse Unit :=
  if accepted then pure ()
  else if !m.actual m.outcome then throw "M7: the outcome is false"
  else if (checkProof m counting proof).isSome then throw "the proof is valid, but shows other bounds"
  else throw "P: the proof is invalid"

/-! ## Model files (M1 to M6) -/

abbrev Names := Std.HashMap String Nat

def readExpr (names : Names) (json : Json) (depth : Nat := 100) : Parse Expr :=
  match json, depth with
  | .text name, _ => names[name]?.elim (throw "M4: a name is that of no variable") (pure <| .var ·)
  | .bool value, _ => return .const value
  | .list [.text "not", operand], depth + 1 => .not <$> readExpr names operand depth
  | .list (.text "and" :: operands), depth + 1 => .all <$> operands.mapM (readExpr names · depth)
  | .list (.text "or" :: operands), depth + 1 => .any <$> operands.mapM (readExpr names · depth)
  | .list (.text "atleast" :: need :: operands), depth + 1 =>
    return .gate (← under "M3" need.asNat) ((← operands.mapM (readExpr names · depth)).map (1, ·))
  | _, _ => throw "M3: this is not an expression"

/-- M5. Again and again, take the first variable whose inputs have all been taken. A cycle is never taken. -/
def order (reads : Array (List Nat)) : Array Nat := Id.run do
  let readers : Table Nat (List Nat) := .collect (reads.toList.zipIdx.flatMap fun (inputs, i) => inputs.map (·, i))
  let mut waiting := reads.map (·.length)
  let mut ready := Std.TreeSet.ofList ((List.range reads.size).filter (waiting[·]! == 0))
  let mut taken := #[]
  for _ in reads do
    let some first := ready.min? | break
    ready := ready.erase first
    taken := taken.push first
    for reader in readers.get first do
      waiting := waiting.modify reader (· - 1)
      if waiting[reader]! == 0 then ready := ready.insert reader
  return taken

def readName (json : Json) : Parse String := do
  let name ← json.asText
  require (name != "" && name.length ≤ 200) "M2: a name or an owner is empty, or longer than 200 characters"
  return name

def readModel (json : Json) : Parse Model := under "M1" do
  json.only ["format", "variables", "outcome"]
  require (json.member? "format" matches none | some (.text "audita-model/1")) "M1: the model has another format"
  let listed ← (← json.member "variables").asList fun item => under "M2" do
    item.only ["name", "equation", "owner"]
    return (← readName (← item.member "name"), ← item.member "equation", ← (item.member? "owner").mapM readName)
  require (listed.length ≤ 200000) "M1: the model has too many variables"
  let positions : Names := .ofList (listed.map (·.1)).zipIdx
  require (positions.size == listed.length) "M2: two variables have one name"
  let listed := listed.toArray
  let ordered := (order (← listed.mapM (Expr.reads <$> readExpr positions ·.2.1))).toList.map (listed[·]!)
  require (ordered.length == listed.size) "M5: the model has a cycle"
  let places : Names := .ofList (ordered.map (·.1)).zipIdx
  let variables ← ordered.mapM fun (_, equation, owner) => return Variable.mk (← readExpr places equation) owner
  match ← readExpr places (← json.member "outcome") with
  | .var position => return ⟨variables, position⟩
  | outcome => return ⟨variables ++ [⟨outcome, none⟩], variables.length⟩

/-- M10 and M11. -/
def checkCertificate (json : Json) : Parse Unit := under "M11" do
  let (source, proof, claim) ← under "M10" do
    json.only ["format", "kind", "claim", "model", "proof"]
    return (← json.member "model", ← json.member "proof", ← json.member "claim")
  let (m, proof) := (← readModel source, ← readProof proof)
  claim.only ["model", "grades", "bounds", "tight"]
  require ((← (← claim.member "model").asText) == digest source.canonical) "M11: the claim is about another model"
  let tight ← (← (← claim.member "grades").asObject).mapM fun (owner, grade) =>
    return (owner, ← readBounds (.list [grade, grade]))
  let loose ← (← (← claim.member "bounds").asObject).mapM fun (owner, bounds) => return (owner, ← readBounds bounds)
  require ((← (← claim.member "tight").asBool) == loose.isEmpty &&
    loose.all fun (_, bounds) => bounds.low != bounds.high)
    "M11: the claim does not say which grades are tight"
  conclude (checkOwners m proof (tight ++ loose)) m .byVariable proof

/-! ## Exported proofs -/

def readDigits (json : Json) : Parse Nat := do (← json.asText).toNat?.elim (throw "a weight must be digits") pure

def readEquation (json : Json) (depth : Nat := 1000) : Parse Expr :=
  match json, depth with
  | .list [.text "not", operand], depth + 1 => .not <$> readEquation operand depth
  | .list [.text "gate", need, inputs], depth + 1 => do
    let readInput : Json → Parse (Nat × Expr)
      | .list [weight, input] => return (← readDigits weight, ← readEquation input depth)
      | _ => throw "an input must be a weight and an equation"
    return .gate (← readDigits need) (← inputs.asList readInput)
  | position, _ => .var <$> position.asNat

def checkExported (json : Json) : Parse Unit := do
  json.only ["format", "variables", "outcome", "by_party", "groups", "bounds", "proof"]
  let variables ← (← json.member "variables").asList fun item => do
    let owner ← item.member "owner"
    return Variable.mk (← readEquation (← item.member "equation"))
      (← if owner matches .null then pure none else some <$> owner.asText)
  require (variables.zipIdx.all fun (each, i) => each.equation.reads.all (· < i)) "an equation reads a later variable"
  let counting : Counting := if ← (← json.member "by_party").asBool then .byParty else .byVariable
  let (groups, bounds) :=
    (← (← json.member "groups").asList (asList asNat), ← (← json.member "bounds").asList readBounds)
  require (groups.length == bounds.length) "each group needs its bounds"
  let (m, proof) := (Model.mk variables (← (← json.member "outcome").asNat), ← readProof (← json.member "proof"))
  conclude (checkGroups m counting proof (groups.zip bounds)) m counting proof

end Audita.Checker
