import Audita.Bytes.Expression

/-! # Reading a core registry (spec/registry.md, D1, D2, D4 and D7) -/
namespace Audita
open Json

def readFields (json : Json) : Parse (List Field) := do
  (← json.asMap asName pure).mapM fun (name, field) => do
    field.only ["type", "unit"]
    let type ← field.get "type" asText
    require (type ∈ ["bool", "text", "number", "time", "texts", "numbers"]) "a field has an unknown type"
    return ⟨name, type, (← field.get? "unit" asText).getD ""⟩

def readTable (json : Json) : Parse (List Field × List (List (Field × Value))) := do
  json.only ["columns", "rows"]
  let columns ← json.get "columns" readFields
  return (columns, ← json.get "rows" <| asList fun row => do
    row.only (columns.map (·.name))
    columns.mapM fun column => return (column, ← row.get column.name column.read))

/-- A member that is true or is left out. -/
def Json.flag (json : Json) (key : String) : Parse Bool := do
  let value ← json.get? key asBool
  require (value ≠ some false) s!"`{key}` must be true or be left out"
  return value.isSome

def oneOf (names : List String) (json : Json) : Parse String := (·.1) <$> declared (names.map (·, ())) json

def readPairing (place : Place) (fields : List Field) (json : Json) : Parse Pairing := do
  let (source, var) := (← json.get "source" asName, ← json.get "var" asName)
  let (kind, others) ← json.get "kind" (declared place.kinds)
  let place ← (← place.bind source (.message fields)).bind var (.message others)
  return ⟨source, var, kind, ← json.get "where" (place.term .bool)⟩

/-- Every value inside this one, and itself. -/
def Json.parts (json : Json) : (depth : Nat := 100) → List Json
  | 0 => [json]
  | depth + 1 => json :: match json with
    | .list items => items.flatMap (·.parts depth)
    | .object members => members.flatMap (·.2.parts depth)
    | _ => []

/-- What the binders inside it take from one source. -/
def Json.binds (json : Json) (source : String) : List String :=
  json.parts.filterMap fun binder => do
    guard ((binder.get "from" asText).toOption = some source)
    (binder.get "of" asText).toOption

/-- S3. Each kind that an expression reads in `slice`, with whether that is under an odd number of negations. `states` has
the same for each state. -/
def Json.signs (states : List (String × List (String × Bool))) (json : Json) : (depth : Nat := 100) → List (String × Bool)
  | 0 => []
  | depth + 1 =>
    let plain (part : Json) := part.signs states depth
    let negated (signs : List (String × Bool)) := signs.map fun (kind, odd) => (kind, !odd)
    List.eraseDups <| match json with
      | .list [.text "not", operand] => negated (plain operand)
      | .list [.text "<", less, other] | .list [.text "<=", less, other] | .list [.text "-", other, less] =>
        negated (plain less) ++ plain other
      | .list [.text "==", one, other] => let both := plain one ++ plain other; both ++ negated both
      | .list [.text "state", .text name] => (states.lookup name).getD []
      | .list parts => parts.flatMap plain
      | binder => (binder.member? "where").elim [] plain ++ match binder.member? "from", binder.member? "of" with
        | some (.text "slice"), some (.text kind) => [(kind, false)]
        | _, _ => []

/-- S12. A spelling of a part of a registry, and of the tables that it reads. -/
def withTables (registry part : Json) : String :=
  (Json.list (part :: (part.binds "table").filterMap fun name => (registry.member? "tables").bind (·.member? name))).canonical

def readKind (registry : Json) (place : Place) (roles : List String) (json : Json) : Parse Kind := do
  json.only ["by", "fields", "safeguard", "needs", "effect", "delivered", "standing", "links"]
  let fields ← json.get "fields" readFields
  let links ← json.get? "links" <| asList fun link => do
    link.only ["source", "var", "kind", "where", "within", "every"]
    let (within, every) := (← link.get "within" (orNull asDuration), ← link.get "every" asBool)
    require (!every || within.isSome) "D7: a link with `every` needs `within`"
    return Link.mk (← readPairing place fields link) within every
  require (links.all (!·.isEmpty)) "`links` must list a link or be left out"
  return {
    fields, links := links.getD [], wording := (json.member? "links").elim "" (withTables registry)
    senders := ← json.get "by" (asList (oneOf roles))
    safeguard := ← json.get "safeguard" asBool
    standing := ← json.flag "standing"
    needs := ← json.get "needs" (asMap (oneOf (place.kinds.map (·.1))) asNat)
    effect := ← json.get "effect" <| orNull fun effect =>
      effect.only ["source", "var", "kind", "where"] *> readPairing place fields effect }

/-- An expression for each of some fields. -/
def readRequired (place : Place) (fields : List Field) (json : Json) : Parse (List (Field × Term)) := do
  (← json.asObject).mapM fun (name, value) => do
    let (_, field) ← declared (fields.map fun field => (field.name, field)) (.text name)
    return (field, ← place.term field.ty value)

def readObligation (place : Place) (roles : List String) (var : String) (fields : List Field) (json : Json) :
    Parse Obligation := do
  let histories := ["received", "sent"]
  let trigger ← json.get "trigger" <| orNull fun trigger => do
    trigger.only ["var", "from", "kind", "where"]
    let (var, source) := (← trigger.get "var" asName, ← trigger.get "from" asText)
    require (source ∈ histories) "D4: a trigger must be received or sent"
    let (kind, fields) ← trigger.get "kind" (declared place.kinds)
    let place ← { place with sources := histories }.bind var (.event fields)
    return (Trigger.mk var (if source = "sent" then .sent else .received) kind (← trigger.get "where" (place.term .bool)), place)
  let place := trigger.elim place (·.2)
  let both ← place.bind var (.message fields)
  let within ← json.get "within" asDuration
  require (0 < within) "D7: an obligation must allow some time"
  return {
    within, trigger := trigger.map (·.1)
    fields := ← json.get "fields" (readRequired place fields)
    test := ← json.get "where" ({ both with sources := [] }.term .bool)
    to := ← match ← json.member "to" with
      | .null => pure .anyone
      | .list [.text "role", role] => .role <$> oneOf roles role
      | .list [.text "principal", name] => .principal <$> place.term .text name
      | _ => throw "a message is owed to a role, to a principal or to anyone"
    excuse := ← json.get "unless" ({ both with sources := "cited" :: histories }.term .bool) }

def readDuty (registry : Json) (place : Place) (roles harms : List String) (kinds : List (String × Kind)) (name : String)
    (json : Json) : Parse Duty := do
  let common := ["type", "text", "role", "guards", "var", "kind"]
  let (role, var, (kind, sent)) := (← json.get "role" (oneOf roles), ← json.get "var" asName, ← json.get "kind" (declared kinds))
  discard (json.get "text" asText)
  require (role ∈ sent.senders) "D7: a duty's role may not send its kind"
  let place := { place with inDuty := true }
  let rule : Rule ← match ← json.get "type" asText with
    | "prohibition" =>
      json.only ("when" :: "instead" :: common)
      let place ← { place with sources := ["received", "sent", "cited"] }.bind var (.event sent.fields)
      discard (json.get "instead" (orNull (readRequired place sent.fields)))
      .prohibition <$> json.get "when" (place.term .bool)
    | "obligation" =>
      json.only (["trigger", "fields", "where", "to", "within", "unless"] ++ common)
      .obligation <$> readObligation place roles var sent.fields json
    | _ => throw "D7: a duty is a prohibition or an obligation"
  let spelled ← registry.get "kinds" (·.member kind)
  let terms := Json.object ((← json.asObject).filter (·.1 ∉ ["text", "guards", "within"]))
  return {
    name, role, var, kind, rule, guards := ← json.get "guards" (orNull (asList (oneOf harms)))
    wording := (Json.list [terms, ← registry.member "tables", ← spelled.member "by", ← spelled.member "fields"]).canonical }

def readHarm (registry : Json) (place : Place) (json : Json) : Parse Harm := do
  json.only ["text", "var", "kind", "window", "at", "states", "when", "replay"]
  discard (json.get "text" asText)
  let (var, (kind, fields)) := (← json.get "var" asName, ← json.get "kind" (declared place.kinds))
  let place ← place.bind var (.message fields)
  let condition (place : Place) (json : Json) : Parse Condition := do
    let place := { place with sources := ["slice"], path := [place.states.length] }
    (← json.get "when" (readTyped place)).asCondition place
  let withStates ← (← json.get "states" (asList pure)).foldlM (init := place) fun place state => do
    state.only ["name", "when"]
    let name ← state.get "name" asName
    require (place.states.lookup name).isNone "D2: a state is declared twice"
    return { place with states := (name, ← condition place state) :: place.states }
  let signs ← (← json.get "states" (asList pure)).foldlM (init := []) fun signs state =>
    return (← state.get "name" asName, (← state.member "when").signs signs) :: signs
  let negated := (((← json.member "when").signs signs).filter (·.2)).map (·.1)
  return ⟨var, kind, ← json.get "window" asDuration, ← json.get "at" (orNull (place.term .number)),
    ← condition withStates json, ← json.flag "replay", json.binds "slice", negated, withTables registry json⟩

def readRegistry (json : Json) : Parse Rules := under "D1" do
  json.only ["format", "name", "roles", "kinds", "tables", "duties", "harms"]
  require ((← json.get "format" asText) = "audita-registry/1") "the registry has another format"
  discard (json.get "name" asName)
  let roles ← json.get "roles" (asList asName)
  let place : Place :=
    { kinds := ← json.get "kinds" (asMap asName (·.get "fields" readFields)), tables := ← json.get "tables" (asMap asName readTable) }
  let kinds ← json.get "kinds" (asMap asName (readKind json place roles))
  let delivered ← json.get "kinds" (asMap asName (·.get "delivered" (orNull asDuration)))
  let harms ← json.get "harms" (asMap asName (readHarm json place))
  let duties ← ((← json.get "duties" (asMap asName pure)).mergeSort (·.1 ≤ ·.1)).mapM fun (name, duty) =>
    readDuty json place roles (harms.map (·.1)) kinds name duty
  return ⟨⟨kinds.map (·.1), delivered.filterMap fun (kind, delay) => delay.map (kind, ·), duties⟩, kinds, harms⟩

end Audita
