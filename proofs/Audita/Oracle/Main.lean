import Audita.BlameShift
import Audita.Oracle.Read

/-! Runs the definitions for the tests that compare them with the Python: a line of JSON in, and a line out. -/
open Lean (Json toJson)

namespace Audita.Oracle

def writeNumber (n : Rat) : Json := toString n

def writeBound : Bound → Json
  | .bottom => "-inf"
  | .finite n => writeNumber n
  | .top => "inf"

def writeShown : Shown → Json
  | .exactly (.bool value) => value
  | .exactly (.text value) => value
  | .exactly (.number value) => writeNumber value
  | .exactly (.texts items) => toJson items
  | .exactly (.numbers items) => toJson (items.map writeNumber)
  | .between range => Json.mkObj [("low", writeBound range.low), ("high", writeBound range.high)]
  | .unknown => .null

def writeFinding : Finding → Json
  | .culpable => "culpable"
  | .breachOnly => "breach-only"
  | .compliant => "compliant"
  | .undetermined => "undetermined"

def writeEvent (e : Event) : Json :=
  toJson [toJson e.message.id, e.message.kind, toJson e.message.author, e.message.recorded, toJson (e.direction == .sent),
    e.sure, e.many,
    toJson [e.earliest.time, e.earliest.place, e.latest.time, e.latest.place, e.places.earliest, e.places.latest]]

def writeCase (case : Case) : Json :=
  toJson [toJson case.holder, case.duty, toJson case.message, toJson case.period, toJson case.breached,
    Json.mkObj (case.owed.map fun (name, truth) => (name, toJson truth)), case.undisputed]

/-- The same history, with the events of each kind worked out once. -/
def remembered (history : History) : History :=
  let table := history.word.governance.kinds.map fun kind => (kind, history.events .sent kind, history.events .received kind)
  { history with
    events := fun direction kind => match table.lookup kind with
      | some (sent, received) => if direction = .sent then sent else received
      | none => history.events direction kind }

/-- The evidence, and each principal's two histories in it. -/
def holders (request : Json) : Parse (Evidence × List Holder) := do
  let evidence ← evidence request
  let (span, unsettled) : Span × List String := (← get request "span", ← get request "unsettled")
  return (evidence, evidence.governance.principals.map fun each =>
    let h := evidence.holder each span (each.name ∉ unsettled)
    { h with own := remembered h.own, wide := remembered h.wide })

def histories (request : Json) : Parse Json := do
  return toJson <| (← holders request).2.map fun h => [h.own, h.wide].map fun history =>
    let events := history.word.governance.kinds.flatMap fun kind => history.events .sent kind ++ history.events .received kind
    Json.mkObj [("events", toJson (events.map writeEvent)), ("tenures", toJson <| history.tenures.map fun t =>
      [toJson t.revision, writeEvent t.began, toJson (t.ended.map writeEvent)])]

def cases (request : Json) : Parse Json := do return toJson (((← holders request).2.flatMap (·.cases)).map writeCase)

/-- The value of each probe in its author's two histories, at a message that is bound to `m`. -/
def values (request : Json) : Parse Json := do
  let (evidence, holders) ← holders request
  let registries : List Json ← get request "revisions"
  toJson <$> each request "probes" fun probe => do
    let some judged := evidence.message (← get probe "message") | throw "there is no such message"
    let some h := holders.find? (judged.author = some ·.own.holder) | throw "there is no such author"
    let registry := registries.getD judged.revision .null
    let term ← term registry [("m", ← fieldsOf registry judged.kind)] (← get probe "term")
    return [h.own, h.wide].filterMap fun history => (history.eventOf .sent judged.kind judged).map fun event =>
      writeShown (((history.scope event (history.cited judged)).bind "m" (.held event)).eval term)

def completions (request : Json) : Parse Json := do
  let truths : List Truth ← get request "truths"
  return toJson ((← builder (← get request "builder")).completions (truths.getD · none))

/-- Each listed principal's finding, from the evidence, the slices, and the proved bounds on its breaches. -/
def findings (request : Json) : Parse Json := do
  let (evidence, holders) ← holders request
  let some report := evidence.message (← get request "report") | throw "there is no such report"
  let everyCase := holders.flatMap (·.cases)
  let incident := { evidence.incident report (← get request "harm") with
    nearTheHarm := (← each request "near_the_harm" (named everyCase)).flatten
    incomplete := ← get request "incomplete", impeached := ← get request "impeached" }
  let slices ← each request "slices" (slice everyCase)
  toJson <$> each request "judged" fun principal => do
    let name : String ← get principal "name"
    let cases := everyCase.filter (·.holder = name)
    let bounds ← each principal "bounds" fun b => do return (← number (← get b "breaches"), ← number (← get b "own_act"))
    let graded := slices.zipWith (ys := bounds) fun slice (breaches, ownAct) => ⟨slice, slice.model, breaches, ownAct⟩
    return Json.mkObj [("finding", writeFinding (incident.finding cases graded)),
      ("breaches", toJson (slices.map (·.breaches incident.harm cases)))]

def intervals (request : Json) : Parse Json := do
  let (models, name) := (← each request "models" model, ← get request "name")
  return toJson <| [Counting.byVariable, .byParty].map fun counting =>
    [(interval models counting name).low, (interval models counting name).high].map writeNumber

def grades (request : Json) : Parse Json := do
  let model ← model request
  let counting := if (← get request "by_party" : Bool) then Counting.byParty else .byVariable
  return toJson ((← (get request "groups" : Parse (List _))).map (writeNumber ∘ model.grade counting))

/-- Every set of the switches that C8 accepts. -/
def shifts (request : Json) : Parse Json := do
  let (model, omissions, victim) := (← model request, ← get request "omissions", ← get request "victim")
  let switches ← get request "switches"
  return toJson ((subsets switches).filter (model.ShiftsBlame omissions victim switches ·))

def answer (line : String) : Parse Json := do
  let request ← Json.parse line
  match (← get request "ask" : String) with
  | "histories" => histories request
  | "cases" => cases request
  | "values" => values request
  | "completions" => completions request
  | "findings" => findings request
  | "intervals" => intervals request
  | "grades" => grades request
  | "shifts" => shifts request
  | other => throw s!"{other} is not a question"

end Audita.Oracle

def main : IO Unit := do
  let (input, output) := (← IO.getStdin, ← IO.getStdout)
  repeat
    let line ← input.getLine
    if line.isEmpty then break
    output.putStrLn (← IO.ofExcept (Audita.Oracle.answer line)).compress
    output.flush
