import Audita.Ranges

/-! # What a duty reads (spec/duties.md, B1)

A message that its holder sent or received, with what is known of when.
-/
namespace Audita

/-- Times before and after any in a log. -/
def longAgo : Int := -2 ^ 64
@[inherit_doc longAgo] def never : Int := 2 ^ 64

/-- Places before and after any in a word. -/
def firstPlace : Int := -2 ^ 32
@[inherit_doc firstPlace] def lastPlace : Int := 2 ^ 32

/-- A time, and a place among the holder's own statements that breaks ties. -/
structure Moment where
  time : Int
  place : Int
  deriving DecidableEq

instance : LT Moment := ⟨fun a b => a.time < b.time ∨ (a.time = b.time ∧ a.place < b.place)⟩
instance : DecidableLT Moment := fun _ _ => inferInstanceAs (Decidable (_ ∨ _))
instance : Min Moment := ⟨fun a b => if b < a then b else a⟩
instance : Max Moment := ⟨fun a b => if a < b then b else a⟩

/-- Bounds on a time, or on a place. -/
structure Bounds where
  earliest : Int
  latest : Int
  deriving DecidableEq

def anywhere : Bounds := ⟨firstPlace, lastPlace⟩

def Bounds.seconds (times : Bounds) : Shown :=
  if times.earliest = times.latest then .exactly (.number (Audita.seconds times.latest)) else .ofRange
    ⟨if times.earliest ≤ longAgo then .bottom else .finite (Audita.seconds times.earliest),
      if never ≤ times.latest then .top else .finite (Audita.seconds times.latest)⟩

/-- Where and when the recorder sealed something. -/
structure Stamp where
  position : Int
  time : Int
  deriving DecidableEq

/-- What the evidence shows of a message. An empty `id` or `kind` is unknown, as is `none` and any field not listed. -/
structure Message where
  id : String := ""
  kind : String := ""
  author : Option String := none
  to : Option (List String) := none
  cites : Option (List String) := none
  /-- What it only saw (S13), and the kinds for which a link applies to it (S12). -/
  saw : List String := []
  linked : List String := []
  /-- The time that its author signed. A custodian may sign an interval. -/
  time : Option Bounds := none
  fields : List (Field × Value) := []
  /-- `none` if it is in no entry. -/
  stamp : Option Stamp := none
  revision : Nat := 0
  deriving DecidableEq

namespace Message

def recorded (message : Message) : Bool := message.stamp.isSome
def position (message : Message) : Int := message.stamp.elim (-1) (·.position)
def recipients (message : Message) : List String := message.to.getD []
def citations (message : Message) : List String := message.cites.getD []
def named (message : Message) : List String := message.cites.elim [] (· ++ message.saw)

/-- What a hole hides has no id. It may be a message that the evidence shows in another way. -/
def same (one other : Message) : Truth :=
  if one.id ≠ "" ∧ other.id ≠ "" then some (one.id = other.id)
  else if one.kind ≠ "" ∧ other.kind ≠ "" ∧ one.kind ≠ other.kind then some false else none

def doesCite (one other : Message) : Truth :=
  one.cites.bind fun ids => if one.named ≠ [] ∧ other.id = "" then none else
    Truth.settle (other.id ∈ ids) (other.id ∉ one.saw ∧ ∀ kind ∈ one.linked, other.kind ≠ "" ∧ other.kind ≠ kind)

end Message

structure Event where
  message : Message
  earliest : Moment
  latest : Moment
  /-- Where it stands among the holder's own statements, which is known even where times are not. -/
  places : Bounds := anywhere
  direction : Direction := .received
  /-- False if it may never have happened. -/
  sure : Bool := true
  /-- A hole stands for any number of messages. -/
  many : Bool := false
  deriving DecidableEq

namespace Event

/-- At some time in an interval, in no known order with whatever else happened then. -/
def between (message : Message) (earliest latest : Int) : Event :=
  { message, earliest := ⟨earliest, firstPlace⟩, latest := ⟨latest, lastPlace⟩ }

def times (event : Event) : Bounds := ⟨event.earliest.time, event.latest.time⟩

abbrev IsEarlier (one other : Event) : Prop := one.latest < other.earliest ∨ one.places.latest < other.places.earliest

/-- A holder has seen what it cites, and has sent what an arriving message cites. Two arrivals may have crossed. -/
abbrev LedTo (one other : Event) : Prop :=
  (one.direction = .sent ∨ other.direction = .sent) ∧ one.message.id ≠ "" ∧ one.message.id ∈ other.message.named

/-- Whether the holder saw one before the other. -/
def precedes (one other : Event) : Truth :=
  if one = other then (if one.many then none else some false)
  else if one.IsEarlier other then some true
  else if other.IsEarlier one then some false
  else .settle (one.LedTo other) (other.LedTo one)

/-- Whether it was no longer ago than a duration, bounds included. -/
def atMostBefore (event now : Event) (duration : Int) : Truth :=
  .settle (now.latest.time - duration ≤ event.earliest.time) (event.latest.time < now.earliest.time - duration)

end Event
end Audita
