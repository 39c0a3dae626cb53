import Audita.Log
import Audita.Truth

/-!
# The value of an expression

D3 and D8. The evaluator is handed the whole log. That a duty reads only a part of it is proved, not arranged.
An ill-typed expression, which the checker refuses, is unknown.
-/
namespace Audita

def seconds (nanoseconds : Int) : Value := .number (nanoseconds / 1000000000)

def Bounds.seconds (bounds : Bounds) : Option Value :=
  if bounds.earliest.time < bounds.latest.time then none else some (Audita.seconds bounds.latest.time)

def Value.truth : Value → Truth
  | .bool value => some value
  | _ => none

def Unary.apply : Unary → Value → Option Value
  | .not, .bool a => some (.bool !a)
  | .lower, .text a => some (.text (String.ofList (a.toList.map Char.toLower)))
  | .seconds, .moment a => a.seconds
  | _, _ => none

def Binary.apply : Binary → Value → Value → Option Value
  | .eq, a, b => some (.bool (a = b))
  | .lt, .number a, .number b => some (.bool (a < b))
  | .lt, .moment a, .moment b => (a.precedes b).map .bool
  | .le, .number a, .number b => some (.bool (a ≤ b))
  | .add, .number a, .number b => some (.number (a + b))
  | .sub, .number a, .number b => some (.number (a - b))
  | .mul, .number a, .number b => some (.number (a * b))
  | .starts, .text a, .text b => some (.bool (b.toList.isPrefixOf a.toList))
  | .ends, .text a, .text b => some (.bool (b.toList.isSuffixOf a.toList))
  | .contains, .text a, .text b =>
    some (.bool ((List.range (a.length + 1)).any fun skip => b.toList.isPrefixOf (a.toList.drop skip)))
  | .mem, .number a, .numbers items | .mem, .text a, .texts items => some (.bool (a ∈ items))
  | .cons, .number a, .numbers items => some (.numbers (a :: items))
  | .cons, .text a, .texts items => some (.texts (a :: items))
  | _, _, _ => none

def Value.items : Value → Option (List Value)
  | .numbers items => some (items.map .number)
  | .texts items => some (items.map .text)
  | _ => none

/-- `if`: the branch that a known condition takes. -/
def choose {α : Type} (condition : Truth) (yes no : Option α) : Option α :=
  condition.bind fun known => if known then yes else no

/-- The numbers of the selected items, if it is known which those are. -/
def amounts {α : Type} (items : List α) (test : α → Truth) (body : α → Option Value) : Option (List Rat) :=
  items.foldr (init := some []) fun item rest =>
    choose (test item) ((body item).bind fun | .number n => rest.map (n :: ·) | _ => none) rest

/-- `count` is the sum of 1. -/
def Fold.apply {α : Type} (items : List α) (test : α → Truth) (body : α → Option Value) (default : Option Value) :
    Fold → Option Value
  | .exists => (Truth.any items test).map .bool
  | .sum => (amounts items test body).map (.number ·.sum)
  | .max => (amounts items test body).bind fun numbers => (numbers.max?.map .number).or default
  | .last => items.foldl (fun earlier item => choose (test item) (body item) earlier) default

/-- What a variable stands for: the value of each of its parts. -/
abbrev Item := Part → Option Value

def Item.ofValue (value : Value) : Item
  | .value => some value
  | _ => none

/-- Where an expression is read: the moment, what the message at hand cites, and the variables in scope. -/
structure Place where
  now : Bounds
  cited : List Message := []
  env : String → Item := fun _ _ => none

def Place.bind (place : Place) (var : String) (item : Item) : Place :=
  { place with env := fun name => if name = var then item else place.env name }

/-- What a binder ranges over. `inside` is whether a message was seen in the time that the binder looks at. -/
inductive Element where
  | message (sighting : Sighting) (inside : Truth := some true)
  | row (cells : List (Field × Value))
  /-- Whatever an outage lost, which was seen by this time. -/
  | lost (time : Int)

def Element.selected (test : Truth) : Element → Truth
  | .message _ inside => inside.and test
  | .row _ => test
  | .lost _ => none

/-- One is listed before the other, and may have come after it. -/
def Element.overtakes (bounds : Sighting → Bounds) : Element → Element → Bool
  | .message a _, .message b _ => (bounds a).latest < (bounds b).latest ∧ ¬(bounds a).latest < (bounds b).earliest
  | .lost time, .message b _ => (bounds b).earliest.time ≤ time
  | _, _ => false

/-- B4. Whether a fold takes an element. For `last` that is unknown if one that may be selected may have overtaken it. -/
def Fold.takes (how : Fold) (bounds : Sighting → Bounds) (elements : List Element) (test : Element → Truth)
    (e : Element) : Truth :=
  let rivals := elements.filter fun x => how matches .last ∧ x.overtakes bounds e
  (e.selected (test e)).and (Truth.or (Truth.all rivals fun x => (x.selected (test x)).not) none)

/-- One holder's reading of the whole log, on one clock. Unless it is wary, a presumed message arrives when due. -/
structure Reader where
  log : Log
  holder : String
  clock : Clock
  wary : Bool

def Sighting.bounds (clock : Clock) (wary : Bool) (s : Sighting) : Bounds :=
  ⟨if wary then s.earliest clock else s.moment clock, s.moment clock⟩

/-- The moment that lies a time before, and before all else at that time. -/
def Bounds.less (bounds : Bounds) (time : Int) : Bounds :=
  ⟨⟨bounds.earliest.time - time, -2⟩, ⟨bounds.latest.time - time, -2⟩⟩

namespace Reader
variable (r : Reader)

def item : Element → Item
  | .row cells, .field column => cells.lookup column
  | .message s _, .field field => r.log.fields.lookup (s.message.id, field)
  | .message s _, .author => some (.text s.message.author)
  | .message s _, .to => some (.texts s.message.to)
  | .message s _, .time => some (seconds (s.message.stamp.on r.clock).time)
  | .message s _, .moment => some (.moment (s.bounds r.clock r.wary))
  | .message s _, .id => some (.text s.message.id)
  | .message s _, .cites => some (.texts s.message.cites)
  | _, _ => none

def elements (place : Place) : Source → Option (List Element)
  | .table rows => some (rows.map .row)
  | .cited kind => some ((place.cited.filter (·.kind = kind)).map (.message ·.asSent))
  | .slice kind => some ((r.log.messages.filter (·.kind = kind)).map (.message ·.asSent))
  | .history direction kind within after =>
    let since (start : Option Bounds) :=
      let starts := start.toList ++ (within.map place.now.less).toList
      let lost := (r.log.lostUntil kind).filter fun time => r.wary ∧ starts.all (·.earliest.time ≤ time)
      lost.toList.map Element.lost ++ (r.log.history r.holder r.clock direction kind).map fun s =>
        let seen := s.bounds r.clock r.wary
        let arrived : Truth := if s.sure then some true else if r.wary then none else some false
        Element.message s (arrived.and (Truth.and (seen.precedes place.now) (Truth.all starts (·.precedes seen))))
    match after with
    | none => some (since none)
    | some var => (place.env var .moment).bind fun
      | .moment start => some (since start)
      | _ => none

def eval (r : Reader) (place : Place) : Term → Option Value
  | .const value => some value
  | .read var part => place.env var part
  | .holder => some (.text r.holder)
  | .now => place.now.seconds
  | .unary op a => (r.eval place a).bind op.apply
  | .binary op a b => (r.eval place a).bind fun a => (r.eval place b).bind (op.apply a)
  | .and a b => (Truth.and ((r.eval place a).bind (·.truth)) ((r.eval place b).bind (·.truth))).map .bool
  | .or a b => (Truth.or ((r.eval place a).bind (·.truth)) ((r.eval place b).bind (·.truth))).map .bool
  | .ite c a b => choose ((r.eval place c).bind (·.truth)) (r.eval place a) (r.eval place b)
  | .fold how var source test body default => (r.elements place source).bind fun elements =>
    how.apply elements
      (how.takes (·.bounds r.clock r.wary) elements fun e => (r.eval (place.bind var (r.item e)) test).bind (·.truth))
      (fun e => r.eval (place.bind var (r.item e)) body) (r.eval place default)
  | .foldList how var list test body default => ((r.eval place list).bind (·.items)).bind fun values =>
    how.apply values (fun v => (r.eval (place.bind var (.ofValue v)) test).bind (·.truth))
      (fun v => r.eval (place.bind var (.ofValue v)) body) (r.eval place default)

def holds (place : Place) (condition : Term) : Truth := (r.eval place condition).bind (·.truth)

end Reader
end Audita
