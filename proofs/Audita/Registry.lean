/-!
# The core duty language

The syntax of spec/registry.md that a duty may use. An operator with any number of operands is written as nested pairs,
and `count` as the sum of 1. Times and durations are in nanoseconds, except in a `Value`, where they are in seconds.
-/
namespace Audita

inductive Value where
  | bool (value : Bool)
  | number (value : Rat)
  | text (value : String)
  | numbers (items : List Rat)
  | texts (items : List String)
  deriving DecidableEq

/-- A field of another type or unit is another field. -/
structure Field where
  name : String
  type : String
  unit : String
  deriving DecidableEq

/-- What can be read of a variable. `value` is an item of a list, and `field` is also a column of a row. -/
inductive Part where
  | value | field (field : Field) | author | to | time | seen

inductive Relation where
  | same | cites | before

inductive Unary where
  | not | lower

inductive Binary where
  | eq | lt | le | add | sub | mul | starts | ends | contains | mem | cons

inductive Fold where
  | exists | sum | max | last

inductive Direction where
  | received | sent
  deriving DecidableEq

inductive Source where
  | history (direction : Direction) (kind : String) (within : Option Int) (after : Option String)
  | cited (kind : String)
  | table (rows : List (List (Field × Value)))

/-- A fold binds `var` in `test` and `body`. Only `max` and `last` use `default`. -/
inductive Term where
  | const (value : Value)
  | read (var : String) (part : Part)
  | relate (relation : Relation) (one other : String)
  | holder
  | now
  | unary (op : Unary) (a : Term)
  | binary (op : Binary) (a b : Term)
  | and (a b : Term)
  | or (a b : Term)
  | ite (condition a b : Term)
  | fold (how : Fold) (var : String) (source : Source) (test body default : Term)
  | foldList (how : Fold) (var : String) (list test body default : Term)

structure Trigger where
  var : String
  direction : Direction
  kind : String
  test : Term

inductive Addressee where
  | anyone | role (role : String) | principal (name : Term)

def Addressee.isRole : Addressee → Bool
  | .role _ => true
  | _ => false

/-- With no trigger, an obligation recurs. `test` is its `where`, and `excuse` its `unless`. -/
structure Obligation where
  trigger : Option Trigger
  fields : List (Field × Term)
  test : Term
  to : Addressee
  within : Int
  excuse : Term

inductive Rule where
  | prohibition (when : Term)
  | obligation (terms : Obligation)

/-- `var` and `kind` are the message that must or must not be sent. -/
structure Duty where
  name : String
  role : String
  /-- The harms that it guards, or `none` for all. -/
  guards : Option (List String)
  var : String
  kind : String
  rule : Rule
  /-- Any spelling of all that a revision must leave alone to keep the duty, but for its `within` (B7). -/
  wording : String := ""

def Duty.prohibition (duty : Duty) : Option Term := if let .prohibition when := duty.rule then when else none
def Duty.obligation (duty : Duty) : Option Obligation := if let .obligation terms := duty.rule then terms else none

/-- The recipient of a required message that is owed to nobody in particular. -/
def anyone : String := ""

/-- The id of a message that is asked for and was never sent. No hash is spelled like this. -/
def requiredId : String := "@required"

structure Registry where
  kinds : List String
  /-- The kinds that a custodian takes to arrive within some time. -/
  delivered : List (String × Int)
  duties : List Duty

/-! ## The operators, on known values

The checker refuses an ill-typed registry, so what these make of an operand of another type never matters.
-/

def Value.truth : Value → Bool
  | .bool value => value
  | _ => false

def Value.amount : Value → Rat
  | .number value => value
  | _ => 0

def Value.items : Value → List Value
  | .numbers items => items.map .number
  | .texts items => items.map .text
  | _ => []

def seconds (nanoseconds : Int) : Rat := nanoseconds / 1000000000

def Unary.apply : Unary → Value → Value
  | .lower, .text a => .text (String.ofList (a.toList.map Char.toLower))
  | _, a => .bool !a.truth

def Binary.apply : Binary → Value → Value → Value
  | .eq, a, b => .bool (a = b)
  | .lt, a, b => .bool (a.amount < b.amount)
  | .le, a, b => .bool (a.amount ≤ b.amount)
  | .add, a, b => .number (a.amount + b.amount)
  | .sub, a, b => .number (a.amount - b.amount)
  | .mul, a, b => .number (a.amount * b.amount)
  | .mem, a, list => .bool (a ∈ list.items)
  | .starts, .text a, .text b => .bool (b.toList.isPrefixOf a.toList)
  | .ends, .text a, .text b => .bool (b.toList.isSuffixOf a.toList)
  | .contains, .text a, .text b =>
    .bool ((List.range (a.length + 1)).any fun skip => b.toList.isPrefixOf (a.toList.drop skip))
  | .cons, .number a, .numbers items => .numbers (a :: items)
  | .cons, .text a, .texts items => .texts (a :: items)
  | _, _, _ => .bool false

end Audita
