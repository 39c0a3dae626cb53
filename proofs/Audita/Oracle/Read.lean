import Audita.Verdict
import Lean.Data.Json

/-! Reads the tests' JSON. A registry is in the core format of spec/registry.md, and is taken to be well typed. -/
open Lean (Json FromJson fromJson?)

namespace Audita.Oracle

abbrev Parse := Except String

def get {α : Type} [FromJson α] (json : Json) (key : String) : Parse α := json.getObjValAs? α key
def members (json : Json) : Parse (List (String × Json)) := (·.toList) <$> json.getObj?

def each {α : Type} (json : Json) (key : String) (read : Json → Parse α) : Parse (List α) := do
  (← (get json key : Parse (List Json))).mapM read

def maybe {α : Type} (json : Json) (key : String) (read : Json → Parse α) : Parse (Option α) :=
  match json.getObjValD key with
  | .null => pure none
  | value => some <$> read value

/-- A decimal or a fraction (E5). -/
def number (json : Json) : Parse Rat := do
  let text ← json.getStr?
  let value := match text.splitOn "/", text.splitOn "." with
    | [above, below], _ => do return mkRat (← above.toInt?) (← below.toNat?)
    | _, [whole, part] => do return mkRat (← (whole ++ part).toInt?) (10 ^ part.length)
    | _, _ => text.toInt?.map (mkRat · 1)
  value.elim (throw s!"{text} is not a number") pure

def duration (json : Json) : Parse Int := do return ((← number json) * 1000000000).floor

def value (type : String) (json : Json) : Parse Value :=
  match type with
  | "bool" => .bool <$> json.getBool?
  | "text" => .text <$> json.getStr?
  | "texts" => .texts <$> fromJson? json
  | "numbers" => do .numbers <$> (← json.getArr?).toList.mapM number
  | _ => .number <$> number json

/-- The declaration of a field, among those of a kind or the columns of a table. -/
def field (declared : Json) (name : String) : Parse Field := do
  let spec ← declared.getObjVal? name
  return ⟨name, ← get spec "type", (← maybe spec "unit" (·.getStr?)).getD ""⟩

def cells (declared row : Json) : Parse (List (Field × Value)) := do
  (← members row).mapM fun (name, json) => do
    let column ← field declared name
    return (column, ← value column.type json)

def fieldsOf (registry : Json) (kind : String) : Parse Json := do get (← get (← get registry "kinds") kind) "fields"

def direction (name : String) : Direction := if name = "sent" then .sent else .received

def binaries : List (String × Binary) :=
  [("==", .eq), ("<", .lt), ("<=", .le), ("+", .add), ("-", .sub), ("*", .mul), ("starts", .starts), ("ends", .ends),
    ("contains", .contains), ("in", .mem)]

/-- `scope` has the declared fields of each variable. -/
partial def term (registry : Json) (scope : List (String × Json)) (json : Json) : Parse Term := do
  if let .bool value := json then return .const (.bool value)
  let sub := term registry scope
  let yes : Term := .const (.bool true)
  let fold (how : Fold) (binder : Json) (body : Json) (default : Term) : Parse Term := do
    let var : String ← get binder "var"
    let inner (declared : Json) := term registry ((var, declared) :: scope)
    let over (source : Source) (declared : Json) : Parse Term := do
      return .fold how var source (← inner declared (← get binder "where")) (← inner declared body) default
    match (← get binder "from" : String) with
    | "list" => return .foldList how var (← sub (← get binder "of")) (← sub (← get binder "where")) (← sub body) default
    | "table" =>
      let table ← get (← get registry "tables") (← get binder "of")
      over (.table (← each table "rows" (cells (← get table "columns")))) (← get table "columns")
    | source =>
      let kind ← get binder "of"
      let history :=
        .history (direction source) kind (← maybe binder "within" duration) (← maybe binder "after" (·.getStr?))
      over (if source = "cited" then .cited kind else history) (← fieldsOf registry kind)
  match (← json.getArr?).toList with
  | [.str "number", n] => return .const (.number (← number n))
  | [.str "text", .str text] => return .const (.text text)
  | .str "numbers" :: items => return (← items.mapM sub).foldr (.binary .cons) (.const (.numbers []))
  | .str "texts" :: items => return (← items.mapM sub).foldr (.binary .cons) (.const (.texts []))
  | [.str "var", .str x] => return .read x .value
  | [.str "field", .str x, .str name] => return .read x (.field (← field ((scope.lookup x).getD .null) name))
  | [.str "author", .str x] => return .read x .author
  | [.str "to", .str x] => return .read x .to
  | [.str "time", .str x] => return .read x .time
  | [.str "seen", .str x] => return .read x .seen
  | [.str "same", .str x, .str y] => return .relate .same x y
  | [.str "cites", .str x, .str y] => return .relate .cites x y
  | [.str "before", .str x, .str y] => return .relate .before x y
  | [.str "holder"] => return .holder
  | [.str "now"] => return .now
  | [.str "not", a] => return .unary .not (← sub a)
  | [.str "lower", a] => return .unary .lower (← sub a)
  | .str "and" :: items => return (← items.mapM sub).foldr .and yes
  | .str "or" :: items => return (← items.mapM sub).foldr .or (.const (.bool false))
  | [.str "if", c, a, b] => return .ite (← sub c) (← sub a) (← sub b)
  | [.str "exists", binder] => fold .exists binder true yes
  | [.str "count", binder] => fold .sum binder (.arr #["number", "1"]) yes
  | [.str "sum", binder, body] => fold .sum binder body yes
  | [.str "max", binder, body, default] => fold .max binder body (← sub default)
  | [.str "last", binder, body, default] => fold .last binder body (← sub default)
  | [.str op, a, b] =>
    let some op := binaries.lookup op | throw s!"there is no operator {op}"
    return .binary op (← sub a) (← sub b)
  | _ => throw s!"{json} is not an expression"

def duty (registry : Json) (name : String) (json : Json) : Parse Duty := do
  let var ← get json "var"
  let kind ← get json "kind"
  let declared ← fieldsOf registry kind
  let sent : Json ← get (← get registry "kinds") kind
  let terms := Json.mkObj ((← members json).filter (·.1 ∉ ["text", "guards", "within"]))
  let wording := (Json.arr #[terms, ← get registry "tables", ← get sent "by", declared]).compress
  let (role, guards) := (← get json "role", ← get json "guards")
  let common (rule : Rule) : Duty := { name, role, guards, var, kind, rule, wording }
  if (← get json "type") = "prohibition" then
    return common (.prohibition (← term registry [(var, declared)] (← get json "when")))
  let bound ← maybe json "trigger" fun t => do return (← get t "var", ← fieldsOf registry (← get t "kind"))
  let read := term registry ((var, declared) :: bound.toList)
  let to ← maybe json "to" fun
    | .arr #[.str "role", .str role] => pure (.role role)
    | to => do .principal <$> read (← to.getArrVal? 1)
  return common <| .obligation {
    trigger := ← maybe json "trigger" fun t => do
      return ⟨← get t "var", direction (← get t "from"), ← get t "kind", ← read (← get t "where")⟩
    fields := ← (← members (← get json "fields")).mapM fun (name, e) => do return (← field declared name, ← read e)
    test := ← read (← get json "where")
    to := to.getD .anyone
    within := ← duration (← get json "within")
    excuse := ← read (← get json "unless") }

def registry (json : Json) : Parse Registry := do
  let kinds ← members (← get json "kinds")
  let delivered ← kinds.filterMapM fun (name, kind) => maybe kind "delivered" fun delay => (name, ·) <$> duration delay
  return ⟨kinds.map (·.1), delivered, ← (← members (← get json "duties")).mapM fun (name, spec) => duty json name spec⟩

deriving instance FromJson for Stamp, Bounds, Earlier, Said.Sort, Said, Principal, Cut, Lacking, Coverage, Span

def message (registries : List Json) (json : Json) : Parse Message := do
  let (kind, revision) := (← get json "kind", ← get json "revision")
  let declared := (fieldsOf (registries.getD revision .null) kind).toOption.getD .null
  return ⟨← get json "id", kind, ← get json "author", ← get json "to", ← get json "cites", ← get json "saw",
    ← get json "linked", ← get json "time", ← cells declared (← get json "fields"), ← get json "stamp", revision⟩

def evidence (json : Json) : Parse Evidence := do
  let registries ← get json "revisions"
  return {
    governance :=
      ⟨← get json "grace", ← get json "latency", ← get json "imported", ← get json "principals",
        ← registries.mapM registry⟩
    coverage := ← get json "coverage"
    said := ← get json "said"
    messages := ← each json "messages" (message registries) }

/-- A position, `[operand]` for a negation, or `[need, [[weight, input], ...]]`. -/
partial def expr : Json → Parse Expr
  | .arr #[operand] => .not <$> expr operand
  | .arr #[need, .arr inputs] => do
    return .gate (← need.getNat?) (← inputs.toList.mapM fun pair => do
      return (← (← pair.getArrVal? 0).getNat?, ← expr (← pair.getArrVal? 1)))
  | position => .var <$> position.getNat?

def model (json : Json) : Parse Model := do
  return ⟨← each json "variables" fun v => do return ⟨← expr (← get v "equation"), ← get v "owner"⟩,
    ← get json "outcome"⟩

/-- Those of the cases that have this holder, duty, message and period. -/
def named (cases : List Case) (json : Json) : Parse (List Case) := do
  let name := (← get json "holder", ← get json "duty", ← get json "message", ← get json "period")
  return cases.filter fun case => (case.holder, case.duty, case.message, case.period) = name

def slice (cases : List Case) (json : Json) : Parse Slice := do
  let omissions ← each json "omissions" fun omission => do
    let position ← get omission "variable"
    return (← named cases omission).map (position, ·)
  return ⟨← model json, ← get json "producers", omissions.flatten⟩

/-- A number that stands for a slice, or `[question, yes, no]`. -/
partial def builder : Json → Parse (Builder Nat Nat)
  | .arr #[question, yes, no] => do
    let (yes, no) := (← builder yes, ← builder no)
    return .ask (← question.getNat?) fun answer => if answer then yes else no
  | leaf => .done <$> leaf.getNat?

end Audita.Oracle
