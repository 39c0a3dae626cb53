import Audita.Bytes.Spelling
import Audita.Incident.Record

/-! # Entries and statements (spec/record.md, R1 and R2, and spec/replay.md, Y1 and Y2) -/
namespace Audita
open Json

structure Entry where
  text : String
  inFormat2 : Bool
  stamp : Stamp
  governance : Option Int
  chain : String
  link : Option Int
  heads : String
  signature : String
  statement : String

/-- R1. -/
def readEntry (text : String) : Parse Entry := under "R1" do
  require (text.length ≤ 2 ^ 20) "an entry is too long"
  let format :: position :: time :: governance :: chain :: link :: heads :: signature :: rest@(_ :: _) := text.splitOn " "
    | throw "an entry must have nine parts"
  require (format ∈ ["audita-entry/1", "audita-entry/2"]) "an entry is in an unknown format"
  let earlier (part : String) : Parse (Option Int) := if part = "-" then pure none else (some <| Int.ofNat ·) <$> natural part
  return ⟨text, format = "audita-entry/2", ⟨← natural position, ← natural time⟩, ← earlier governance, chain, ← earlier link,
    heads, signature, " ".intercalate rest⟩

def Entry.isOutage (entry : Entry) : Bool :=
  entry.signature = "-" ∧ entry.chain = "@outage" ∧ entry.statement = "{\"type\":\"outage\"}"

inductive Body where
  | genesis (grace latency : Int) (imported : Option (List (String × String)))
  | registry (registry : Json)
  | enrol (principal : String) (roles : List String) (key : Option String)
  | rotate (principal key : String)
  | revoke (principal : String)

/-- What a principal's statement has beside what `Said` holds. -/
inductive Detail where
  | accept (enrolment : String)
  | message (message : Message) (commitment : String)
  | handover (key : String)
  | plan (plan : Replayed → Plan)
  | result (result : Replayed → Result)
  | nothing

inductive Parsed where
  | operator (seq : Int) (prev : Option String) (body : Body)
  /-- Who signed it, and under which revision, is still to be found. -/
  | principal (said : Said) (registry : Option String) (detail : Detail)

def Json.asTime (json : Json) : Parse Int := do
  let time ← natural (← json.asText)
  require (time < 9 * 10 ^ 18) "a time is too late"
  return time

def Json.asNumber (json : Json) : Parse Int := Int.ofNat <$> json.asNat

def Json.asTexts (json : Json) : Parse (List (String × String)) := json.asMap asText asText

/-- Y2. One with a period that no variable has is well formed, and names nothing. -/
def readReference (json : Json) : Parse String := do
  match json with
  | .list [.text "message", id] => discard id.asId
  | .list [.text "state", name] => discard name.asName
  | .list [.text "omission", duty, holder, trigger, .int (.ofNat _)]
  | .list [.text "assumed", duty, holder, trigger, .int (.ofNat _)] => duty.asName *> holder.asLabel *> discard (trigger.orNull asId)
  | _ => throw "this is not a reference"
  return json.canonical

def readPlan (json : Json) : Parse (Replayed → Plan) := do
  let chance (json : Json) : Parse Rat := do
    let value ← json.asDecimal
    require (0 < value ∧ value < 1 ∧ 10 ^ 6 % value.den = 0) "alpha and delta lie between 0 and 1, with at most six places"
    return value
  let test ← json.get "test" <| orNull fun
    | .list [alpha, delta] => return (← chance alpha, ← chance delta)
    | _ => throw "a test is alpha and delta"
  let (cause, held) := (← json.get "cause" (asSet readReference), ← json.get "held" (asSet readReference))
  let restored ← json.get? "restored" (asSet readReference)
  let (report, harm, message) := (← json.get "report" asId, ← json.get "harm" asName, ← json.get? "message" asId)
  let runs ← json.get "runs" asNat
  require (1 ≤ runs ∧ runs ≤ 1000000) "a plan has from 1 to 1,000,000 runs"
  json.get "reads" (asSet asName) *> json.get "world" asLabel *> discard (json.get "pins" asTexts)
  let world := (Json.list [← json.member "world", ← json.member "pins"]).canonical
  return (⟨·, report, harm, cause, restored.getD cause, held, message, world, runs, test⟩)

def readResult (json : Json) : Parse (Replayed → Result) := do
  let arm (json : Json) : Parse Arm := do
    let [harm, harmless, noOutput] ← json.asList asNat | throw "an arm has three counts"
    return ⟨harm, harmless, noOutput⟩
  let [_, _] ← json.get "matched" (asList asNat) | throw "`matched` has two counts"
  discard (json.get "trace" asId)
  let (plan, factual, flipped) := (← json.get "plan" asId, ← json.get "factual" arm, ← json.get "flipped" arm)
  let differs ← json.get "differs" (orNull asNat)
  return (⟨·, plan, factual, flipped, differs.isSome⟩)

/-- Whether it is in format 2. -/
def readFormat (json : Json) : Parse Bool := do
  let format ← json.get? "format" asInt
  require (format.all (· = 2)) "a statement is in an unknown format"
  return format.isSome

def readOperators (json : Json) (type : String) : Parse Body := do
  let only (members : List String) := json.only (["type", "log", "clock", "seq", "prev"] ++ members)
  let principal := json.get "principal" asLabel
  match type with
  | "genesis" =>
    let current ← readFormat json
    only (["grace", "imported"] ++ if current then ["format", "latency"] else [])
    return .genesis (← json.get "grace" asTime) (← if current then json.get "latency" asTime else pure 250000000)
      (← json.get "imported" (orNull asTexts))
  | "registry" => only ["registry"] *> .registry <$> json.member "registry"
  | "enrol" =>
    only ["principal", "roles", "key", "organisation"] *> discard (json.get? "organisation" asLabel)
    let roles ← json.get "roles" fun
      | .list [.text "@replayer"] => pure ["@replayer"]
      | roles => roles.asSet asName
    return .enrol (← principal) roles (← json.get "key" (orNull asId))
  | "rotate" => only ["principal", "key"]; return .rotate (← principal) (← json.get "key" asId)
  | _ => only ["principal"] *> .revoke <$> principal

/-- The members that format 2 adds to each statement of a principal. -/
def readJournal (json : Json) (said : Said) : Parse Said := do
  let chain (key : Json) := if key matches .text "@governance" | .text "@hole" | .text "@deaf" then key.asText else key.asName
  return { said with
    journal := some (← json.get "journal" asLabel)
    latest := ← json.get "latest" <| asMap chain fun
      | .list [seq, clock] => return ⟨← seq.asNumber, ← clock.asTime⟩
      | _ => throw "an item of `latest` is a number and a time"
    attempts := ← json.get "attempts" (asSet asNumber)
    waited := ← json.get "waited" asTime
    earliest := (← json.get "earliest" (orNull asTime)).map (min · said.clock) }

def readPrincipals (json : Json) (type id : String) (stamp : Stamp) (clock : Int) : Parse Parsed := do
  let current ← readFormat json
  let numbered := current || type ≠ "accept"
  let only (members added : List String) := json.only <| ["type", "log", "clock", "author"] ++ members ++
    (if numbered then ["seq", "prev"] else []) ++
    if current then ["format", "journal", "latest", "attempts", "waited", "earliest"] ++ added else []
  let said : Said := {
    id, stamp, clock, author := ← json.get "author" asLabel, sort := .accept, chain := "@governance"
    key := none, revision := none, journal := none
    seq := ← if numbered then some <$> json.get "seq" asNumber else pure none
    prev := ← if numbered then json.get "prev" (orNull asId) else pure none }
  let said ← if current then readJournal json said else pure said
  let registry ← if type = "handover" then pure none else some <$> json.get "registry" asId
  let replayed (members : List String) : Parse Said := do
    only ("registry" :: "kind" :: members) [] *> require ((← json.get "kind" asText) = "@replay") "its kind must be `@replay`"
    return { said with sort := .message, chain := "@replay" }
  match type, current with
  | "accept", _ =>
    only ["enrolment", "registry"] ["holders"]
    let holders ← if current then json.get "holders" (asMap asName (asSet asLabel)) else pure []
    return .principal { said with holders } registry (.accept (← json.get "enrolment" asId))
  | "receipt", _ =>
    only ["registry", "message", "kind"] ["sender"]
    let sender ← if current then some <$> json.get "sender" asLabel else pure none
    return .principal
      { said with sort := .receipt, chain := ← json.get "kind" asName, acknowledges := some (← json.get "message" asId), sender }
      registry .nothing
  | "message", _ =>
    only ["registry", "kind", "name", "to", "cites", "inferred", "pins", "fields"] ["saw"]
    json.get "name" (orNull asLabel) *> discard (json.get "inferred" asBool)
    let (kind, cites, saw) := (← json.get "kind" asName, ← json.get "cites" (asSet asId), ← json.get? "saw" (asSet asId))
    require (saw.all fun saw => saw ≠ [] ∧ saw.all (· ∉ cites)) "`saw` lists other messages, or is left out"
    let restart := ((← json.get "pins" asTexts).lookup "@attempt").filter fun _ => !current
    let message : Message :=
      { id, kind, author := said.author, to := some (← json.get "to" (asSet asLabel)), cites, saw := saw.getD [], stamp }
    return .principal { said with sort := .message, chain := kind, restart } registry (.message message (← json.get "fields" asId))
  | "handover", true =>
    only ["key"] []
    return .principal { said with sort := .handover } none (.handover (← json.get "key" asId))
  | "heartbeat", true =>
    only ["registry", "closed"] [] *> discard (json.get "closed" asBool)
    return .principal { said with sort := .heartbeat, chain := "@heartbeat" } registry .nothing
  | "plan", false =>
    let said ← replayed ["report", "harm", "cause", "held", "restored", "message", "world", "pins", "reads", "runs", "test"]
    return .principal said registry (.plan (← readPlan json))
  | "result", false =>
    return .principal (← replayed ["plan", "factual", "flipped", "matched", "differs", "trace"]) registry (.result (← readResult json))
  | _, _ => throw "a statement is of an unknown type"

/-- R2. What is signed: the statement's DSSE encoding. -/
def Entry.signed (entry : Entry) : String := s!"DSSEv1 18 audita-statement/1 {entry.statement.utf8ByteSize} {entry.statement}"

/-- R2. A statement that this refuses is suspect (R10). -/
def Entry.read (entry : Entry) (origin id : String) : Parse Parsed := do
  let json ← parse entry.statement.toUTF8
  require (json.canonical = entry.statement) "a statement is not canonical"
  require ((← json.get "log" asLabel) = origin) "a statement names another log"
  let (type, clock) := (← json.get "type" asText, ← json.get "clock" asTime)
  if type ∈ ["genesis", "registry", "enrol", "rotate", "revoke"] then
    return .operator (← json.get "seq" asNumber) (← json.get "prev" (orNull asId)) (← readOperators json type)
  else readPrincipals json type id entry.stamp clock

end Audita
