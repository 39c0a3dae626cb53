import Audita.Bytes.Spelling
import Audita.Incident.Rules

/-! # Reading an expression, with its type (spec/registry.md, D2 to D5) -/
namespace Audita
open Json

inductive Ty where
  | bool | number | text | numbers | texts
  deriving DecidableEq

def Field.ty (field : Field) : Ty :=
  match field.type with
  | "bool" => .bool | "text" => .text | "numbers" => .numbers | "texts" => .texts | _ => .number

/-- D6. -/
def Field.read (field : Field) (json : Json) : Parse Value := under "D6" <|
  match field.ty with
  | .bool => .bool <$> json.asBool
  | .text => .text <$> json.asText
  | .number => .number <$> json.asDecimal
  | .texts => .texts <$> json.asList asText
  | .numbers => .numbers <$> json.asList asDecimal

/-- D1. In nanoseconds. -/
def Json.asDuration (json : Json) : Parse Int := do
  let nanoseconds := (← json.asDecimal) * 1000000000
  require (0 ≤ nanoseconds ∧ nanoseconds.den = 1) "D1: a duration must be a whole number of nanoseconds, and not negative"
  return nanoseconds.num

def declared {α : Type} (items : List (String × α)) (json : Json) : Parse (String × α) := do
  let name ← json.asName
  need (items.find? (·.1 = name)) s!"D2: {quote name} is not declared"

/-- What a variable stands for. An `event` is a message that the holder sent or received. -/
inductive Binding where
  | event (fields : List Field) | message (fields : List Field) | row (columns : List Field) | item (type : Ty)

/-- D4. What an expression may read where it stands. -/
structure Place where
  kinds : List (String × List Field)
  tables : List (String × List Field × List (List (Field × Value)))
  sources : List String := []
  inDuty : Bool := false
  states : List (String × Condition) := []
  variables : List (String × Binding) := []
  /-- The way to it, from the top of its harm. -/
  path : List Nat := []

def Place.bind (place : Place) (var : String) (binding : Binding) : Parse Place := do
  require (place.variables.lookup var).isNone s!"D2: {quote var} is bound twice"
  return { place with variables := (var, binding) :: place.variables }

def Place.step (place : Place) (step : Nat) : Place := { place with path := step :: place.path }

def Place.message (place : Place) (json : Json) : Parse String := do
  let (var, .event _) ← declared place.variables json
    | let (var, .message _) ← declared place.variables json | throw "D3: this variable is not a message"
      return var
  return var

def Place.event (place : Place) (json : Json) : Parse String := do
  let (var, .event _) ← declared place.variables json | throw "D3: this variable is not one of the holder's own events"
  return var

inductive Typed where
  | ungated (type : Ty) (term : Term)
  | condition (gated : Condition)
  | amount (gated : Amount)

namespace Typed

def type : Typed → Ty
  | ungated type _ => type
  | condition _ => .bool
  | amount _ => .number

def expect (typed : Typed) (type : Ty) : Parse Typed := do
  require (typed.type = type) "D3: an operand has the wrong type"
  return typed

def plain : Typed → Option Term
  | ungated _ term => term
  | _ => none

def term (typed : Typed) (type : Ty) : Parse Term := do
  need (← typed.expect type).plain "D5: this operand may not read the slice or a state"

def asCondition (typed : Typed) (place : Place) : Parse Condition := do
  let condition gated := typed | let term ← typed.term .bool; return .ungated ⟨term, place.path, term.mentions⟩
  return gated

def asAmount (typed : Typed) : Parse Amount := do
  let amount gated := typed | .ungated <$> typed.term .number
  return gated

end Typed

def truthTerm (value : Bool) : Term := .const (.bool value)
def numberTerm (value : Rat) : Term := .const (.number value)

/-- An operator with two operands. -/
def readBinary (place : Place) (name : String) (a b : Typed) : Parse Typed := do
  let plain (op : Binary) (left right result : Ty) := return .ungated result (.binary op (← a.term left) (← b.term right))
  if a.type = .number ∧ (a.plain.isNone ∨ b.plain.isNone) ∧ name ∈ ["<", "<=", "==", "+", "-", "*"] then
    let (x, y) := (← a.asAmount, ← b.asAmount)
    match name, x, y with
    | "==", _, _ => return .condition (.junction true ⟨truthTerm true, place.path, []⟩ [.less false x y, .less false y x])
    | "+", _, _ => return .amount (.add x y)
    | "-", _, _ => return .amount (.add x (.scale (numberTerm (-1)) y))
    | "*", .ungated factor, gated | "*", gated, .ungated factor => return .amount (.scale factor gated)
    | "*", _, _ => throw "D5: both factors of a product read the slice or a state"
    | _, _, _ => return .condition (.less (name = "<") x y)
  match name with
  | "==" => plain .eq a.type a.type .bool
  | "<" => plain .lt .number .number .bool
  | "<=" => plain .le .number .number .bool
  | "+" => plain .add .number .number .number
  | "-" => plain .sub .number .number .number
  | "*" => plain .mul .number .number .number
  | "starts" => plain .starts .text .text .bool
  | "ends" => plain .ends .text .text .bool
  | "contains" => plain .contains .text .text .bool
  | "in" => if a.type = .text then plain .mem .text .texts .bool else plain .mem .number .numbers .bool
  | _ => throw "D3: this is not an expression"

def readJunction (place : Place) (all : Bool) (operands : List Typed) : Parse Typed := do
  let operands ← operands.mapM (·.expect .bool)
  let term := (operands.filterMap (·.plain)).foldr (if all then .and else .or) (truthTerm all)
  let gated := operands.filterMap fun operand => if let .condition gated := operand then some gated else none
  return if gated.isEmpty then .ungated .bool term else .condition (.junction all ⟨term, place.path, term.mentions⟩ gated)

structure Binder where
  var : String
  /-- The place of its condition and of the amount. -/
  inner : Place
  test : Typed
  /-- How a harm rule reads it, and how anything else does. -/
  domain : Option Domain
  fold : Option (Fold → Term → Term → Term → Term)

def readBinder (read : Place → Json → Parse Typed) (place : Place) (json : Json) : Parse Binder := do
  json.only ["var", "from", "of", "where", "within", "after"]
  let (var, source, of) := (← json.get "var" asName, ← json.get "from" asText, ← json.member "of")
  require (source ∈ "table" :: "list" :: place.sources) s!"D4: {quote source} may not be read here"
  require (source ∈ ["received", "sent"] ∨ ((json.member? "within").isNone ∧ (json.member? "after").isNone))
    "D4: only a history has `within` and `after`"
  let over (source : Source) := some (Term.fold · var source)
  let (binding, domain, fold) : Binding × Option Domain × _ ← match source with
    | "table" =>
      let (_, columns, rows) ← declared place.tables of
      pure (.row columns, some (.table rows), over (.table rows))
    | "list" =>
      let list ← read (place.step 0) of
      let items ← list.term (if list.type = .texts then .texts else .numbers)
      pure (.item (if list.type = .texts then .text else .number), some (.list items), some (Term.foldList · var items))
    | _ =>
      let (kind, fields) ← declared place.kinds of
      if source = "slice" then pure (.message fields, some (.slice kind), none)
      else if source = "cited" then pure (.message fields, none, over (.cited kind))
      else pure (.event fields, none, over (.history (if source = "sent" then .sent else .received) kind
        (← json.get? "within" asDuration) (← json.get? "after" place.event)))
  let inner ← (place.step 1).bind var binding
  return ⟨var, inner, ← (← json.get "where" (read inner)).expect .bool, domain, fold⟩

def Binder.over (binder : Binder) (how : Fold) (type : Ty) (body default : Term) : Parse Typed := do
  if let (some fold, some test) := (binder.fold, binder.test.plain) then return .ungated type (fold how test body default)
  let test ← binder.test.asCondition binder.inner
  match how, binder.domain with
  | .exists, some domain => return .condition (.exists binder.var domain test)
  | .sum, some domain => return .amount (.sum binder.var domain test body)
  | _, _ => throw "D5: `max` and `last` may not read the slice or a state"

/-- One level of an expression. `read` reads its operands. -/
def readOperator (read : Place → Json → Parse Typed) (place : Place) (name : String) (parts : List Json) : Parse Typed := do
  let operands := parts.zipIdx.mapM fun (part, i) => read (place.step i) part
  let listOf (type list : Ty) (empty : Value) : Parse Typed :=
    return .ungated list ((← (← operands).mapM (·.term type)).foldr (.binary .cons) (.const empty))
  match name, parts with
  | "number", [.text digits] =>
    return .ungated .number (numberTerm (← need (decimal digits <|> fraction digits) "E5: this is not a decimal or a fraction"))
  | "text", [.text words] => return .ungated .text (.const (.text words))
  | "numbers", _ => listOf .number .numbers (.numbers [])
  | "texts", _ => listOf .text .texts (.texts [])
  | "var", [var] =>
    let (var, .item type) ← declared place.variables var | throw "D3: this variable is not an item of a list"
    return .ungated type (.read var .value)
  | "field", [var, name] =>
    let (var, binding) ← declared place.variables var
    let fields ← match binding with
      | .event fields | .message fields | .row fields => pure fields
      | .item _ => throw "D3: an item of a list has no fields"
    let (_, field) ← declared (fields.map fun field => (field.name, field)) name
    return .ungated field.ty (.read var (.field field))
  | "author", [var] => return .ungated .text (.read (← place.message var) .author)
  | "to", [var] => return .ungated .texts (.read (← place.message var) .to)
  | "time", [var] => return .ungated .number (.read (← place.message var) .time)
  | "seen", [var] => return .ungated .number (.read (← place.event var) .seen)
  | "same", [x, y] => return .ungated .bool (.relate .same (← place.message x) (← place.message y))
  | "cites", [x, y] => return .ungated .bool (.relate .cites (← place.message x) (← place.message y))
  | "before", [x, y] => return .ungated .bool (.relate .before (← place.event x) (← place.event y))
  | "holder", [] | "now", [] =>
    require place.inDuty "D4: only a duty reads `holder` and `now`"
    return if name = "now" then .ungated .number .now else .ungated .text .holder
  | "state", [state] =>
    let (name, when) ← declared place.states state
    return .condition (.state name when)
  | "and", _ | "or", _ => readJunction place (name = "and") (← operands)
  | "exists", [binder] => (← readBinder read place binder).over .exists .bool (truthTerm true) (truthTerm true)
  | "count", [binder] => (← readBinder read place binder).over .sum .number (numberTerm 1) (numberTerm 0)
  | "sum", [binder, body] =>
    let binder ← readBinder read place binder
    binder.over .sum .number (← (← read binder.inner body).term .number) (numberTerm 0)
  | "max", [binder, body, default] | "last", [binder, body, default] =>
    let binder ← readBinder read place binder
    let body ← read binder.inner body
    let (how, type) := if name = "max" then (.max, .number) else (.last, body.type)
    binder.over how type (← body.term type) (← (← read place default).term type)
  | _, _ =>
    match name, ← operands with
    | "not", [.condition gated] => return .condition (.not gated)
    | "not", [a] => return .ungated .bool (.unary .not (← a.term .bool))
    | "lower", [a] => return .ungated .text (.unary .lower (← a.term .text))
    | "if", [condition, a, b] => return .ungated a.type (.ite (← condition.term .bool) (← a.term a.type) (← b.term a.type))
    | _, [a, b] => readBinary place name a b
    | _, _ => throw "D3: this is not an expression"

/-- JSON nests no deeper than 100 (E6). -/
def readTyped (place : Place) (json : Json) : (depth : Nat := 100) → Parse Typed
  | 0 => throw "E6: the JSON nests too deep"
  | depth + 1 => under "D3" <| match json with
    | .bool value => return .ungated .bool (truthTerm value)
    | .list (.text name :: parts) => readOperator (readTyped · · depth) place name parts
    | _ => throw "this is not an expression"

def Place.term (place : Place) (type : Ty) (json : Json) : Parse Term := do (← readTyped place json).term type

end Audita
