import Audita.BlameShift
import Audita.Production
import Audita.Oracle.Read

/-! Runs the definitions for the tests that compare them with the Python: a line of JSON in, and a line out. -/
open Lean (Json toJson)

namespace Audita.Oracle

def writeNumber (n : Rat) : Json := toString n

def writeValue : Option Value → Json
  | some (.bool value) => value
  | some (.text value) => value
  | some (.number value) => writeNumber value
  | some (.texts items) => toJson items
  | some (.numbers items) => toJson (items.map writeNumber)
  | some (.moment _) | none => .null

def writeFinding : Finding → Json
  | .culpable => "culpable"
  | .breachOnly => "breach-only"
  | .compliant => "compliant"
  | .undetermined => "undetermined"

/-- Every principal's cases. -/
def cases (request : Json) : Parse Json := do
  let log ← log request
  unless log.governance.Grounded ∧ log.governance.Timed do throw "the registry breaks D4 or D7"
  let span : Span := ⟨← get request "start", ← get request "stop", ← get request "window"⟩
  return toJson <| log.governance.principals.flatMap fun holder => (log.cases holder span).map fun ⟨name, breached⟩ =>
    [toJson holder.name, toJson name.revision, name.duty, toJson name.message, toJson name.period, toJson breached]

/-- The value of each probe, on each clock and then warily, at the place of a message that is bound to `m`. -/
def values (request : Json) : Parse Json := do
  let log ← log request
  let registries ← each request "revisions" (·.getObjVal? "registry")
  toJson <$> each request "probes" fun probe => do
    let some judged := log.messages[(← get probe "message" : Nat)]? | throw "there is no such message"
    let registry := registries.getD judged.revision .null
    let term ← term registry [("m", ← fieldsOf registry judged.kind)] (← get probe "term")
    return [false, true].flatMap fun wary => [Clock.recorder, .signed].map fun clock =>
      let r : Reader := ⟨log, judged.author, clock, wary⟩
      writeValue (r.eval (r.placeOf "m" judged) term)

def completions (request : Json) : Parse Json := do
  let truths : List Truth ← get request "truths"
  let found := (← builder (← get request "builder")).completions (truths.getD · none) fun _ => none
  return toJson (found.map (·.map (·.model.outcome)))

def verdict (request : Json) : Parse Json := do
  let slices ← maybe request "slices" fun _ => each request "slices" slice
  toJson <$> each request "principals" fun principal => do
    let name ← get principal "name"
    let cases ← each principal "cases" fun case => do return ⟨← caseName case, ← get case "breached"⟩
    let bounds (counting : Counting) :=
      let found := interval slices counting name
      toJson [writeNumber found.low, writeNumber found.high]
    return Json.mkObj [("involvement", bounds .byVariable), ("by_party", bounds .byParty),
      ("finding", writeFinding (finding slices (← get request "harm") name cases (← get principal "further")))]

def grades (request : Json) : Parse Json := do
  let model ← model request
  let counting := if (← get request "by_party" : Bool) then Counting.byParty else .byVariable
  return toJson ((← (get request "groups" : Parse (List _))).map (writeNumber ∘ model.grade counting))

/-- Every set of the switches that C8 accepts. -/
def shifts (request : Json) : Parse Json := do
  let (model, omissions, victim) := (← model request, ← get request "omissions", ← get request "victim")
  let switches ← get request "switches"
  return toJson ((subsets switches).filter (model.ShiftsBlame omissions victim switches ·))

/-- The producers, given the messages whose effect failed. -/
def produced (request : Json) : Parse Json := do
  let failed : List String ← get request "failed"
  let found := producers (← message (← get request "report")) (fun m _ => m.id ∉ failed)
    (← each request "window" message)
  return toJson (found.map (·.id))

def answer (line : String) : Parse Json := do
  let request ← Json.parse line
  match (← get request "ask" : String) with
  | "cases" => cases request
  | "values" => values request
  | "completions" => completions request
  | "verdict" => verdict request
  | "grades" => grades request
  | "shifts" => shifts request
  | "producers" => produced request
  | other => throw s!"{other} is not a question"

end Audita.Oracle

def main : IO Unit := do
  let (input, output) := (← IO.getStdin, ← IO.getStdout)
  repeat
    let line ← input.getLine
    if line.isEmpty then break
    output.putStrLn (← IO.ofExcept (Audita.Oracle.answer line)).compress
    output.flush
