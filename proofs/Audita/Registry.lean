/-!
# The core duty language

The syntax of spec/registry.md. An operator with any number of operands is written as nested pairs, and a state as its
condition. Times and durations are in nanoseconds, except in a `Value`, where they are in seconds.
-/
namespace Audita

/-- A time, and a position in the log that breaks ties. -/
structure Moment where
  time : Int
  position : Int
  deriving DecidableEq

instance : LT Moment := ⟨fun a b => a.time < b.time ∨ (a.time = b.time ∧ a.position < b.position)⟩
instance : DecidableLT Moment := fun _ _ => inferInstanceAs (Decidable (_ ∨ _))
instance : Min Moment := ⟨fun a b => if b < a then b else a⟩
instance : Max Moment := ⟨fun a b => if a < b then b else a⟩

/-- B4. A moment of which only the bounds may be known. -/
structure Bounds where
  earliest : Moment
  latest : Moment
  deriving DecidableEq

def Moment.exactly (moment : Moment) : Bounds := ⟨moment, moment⟩

def Bounds.precedes (a b : Bounds) : Option Bool :=
  if a.latest < b.earliest then some true else if a.earliest < b.latest ∧ a ≠ b then none else some false

inductive Value where
  | bool (value : Bool)
  | number (value : Rat)
  | text (value : String)
  | numbers (items : List Rat)
  | texts (items : List String)
  | moment (value : Bounds)
  deriving DecidableEq

/-- D8. A field of another type or unit is another field. -/
structure Field where
  name : String
  type : String
  unit : String
  deriving DecidableEq

/-- What can be read of a variable. `value` is an item of a list, and `field` is also a column of a row. -/
inductive Part where
  | value | field (field : Field) | author | to | time | moment | id | cites

inductive Unary where
  | not | lower | seconds

inductive Binary where
  | eq | lt | le | add | sub | mul | starts | ends | contains | mem | cons

inductive Fold where
  | exists | sum | max | last

inductive Direction where
  | received | sent

inductive Source where
  | history (direction : Direction) (kind : String) (within : Option Int) (after : Option String)
  | cited (kind : String)
  | table (rows : List (List (Field × Value)))
  /-- Messages of any author, received or not. Harm rules may read them, and duties may not (D4). -/
  | slice (kind : String)

/-- D3. A fold binds `var` in `test` and `body`. Only `max` and `last` use `default`. -/
inductive Term where
  | const (value : Value)
  | read (var : String) (part : Part)
  | holder
  | now
  | unary (op : Unary) (a : Term)
  | binary (op : Binary) (a b : Term)
  | and (a b : Term)
  | or (a b : Term)
  | ite (condition a b : Term)
  | fold (how : Fold) (var : String) (source : Source) (test body default : Term)
  | foldList (how : Fold) (var : String) (list test body default : Term)

namespace Term

def seen (x : String) : Term := unary .seconds (read x .moment)
def same (x y : String) : Term := binary .eq (read x .id) (read y .id)
def cites (x y : String) : Term := binary .mem (read y .id) (read x .cites)
def before (x y : String) : Term := binary .lt (read x .moment) (read y .moment)

/-- D4. It has no binder over `slice`. -/
def grounded : Term → Bool
  | const _ | read _ _ | holder | now => true
  | unary _ a => a.grounded
  | binary _ a b | and a b | or a b => a.grounded && b.grounded
  | ite c a b => c.grounded && a.grounded && b.grounded
  | fold _ _ source t b d => !(source matches .slice _) && t.grounded && b.grounded && d.grounded
  | foldList _ _ l t b d => l.grounded && t.grounded && b.grounded && d.grounded

end Term

structure Trigger where
  var : String
  direction : Direction
  kind : String
  test : Term

inductive Addressee where
  | anyone | role (role : String) | principal (name : Term)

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
  guards : Option (List String)
  var : String
  kind : String
  rule : Rule

/-- Every expression that decides whether the rule was kept. -/
def Rule.terms : Rule → List Term
  | .prohibition when => [when]
  | .obligation o => o.test :: o.excuse :: o.fields.map (·.2) ++ (o.trigger.map (·.test)).toList ++
    match o.to with
    | .principal name => [name]
    | _ => []

def Rule.timed : Rule → Bool
  | .prohibition _ => true
  | .obligation o => 0 < o.within

structure Registry where
  /-- The kinds that count as received within some time, acknowledged or not. -/
  delivered : List (String × Int)
  duties : List Duty

end Audita
