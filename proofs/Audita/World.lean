import Audita.Registry

/-!
# What an expression means, where nothing is in doubt

A party's true history is a list of acts, each at one time. An expression has one value in it. Nothing here knows of
signatures, logs or evidence.
-/
namespace Audita

/-- A message, as it really is. -/
structure Letter where
  id : String
  kind : String
  author : String
  to : List String := []
  cites : List String := []
  /-- What it lists as only seen, each with whether it did depend on that. -/
  saw : List (String × Bool) := []
  /-- The kind and id of each message that it followed by a link. -/
  followed : List (String × String) := []
  /-- The time that its author wrote on it. -/
  time : Int := 0
  fields : List (Field × Value) := []
  deriving DecidableEq

def Letter.named (letter : Letter) : List String := letter.cites ++ letter.saw.map (·.1)

/-- The ids of the messages of a kind that it followed by a link. -/
def Letter.follows (letter : Letter) (kind : String) : List String := (letter.followed.filter (·.1 = kind)).map (·.2)

/-- The ids on which it depended, as far as they may be of this kind. -/
def Letter.restsOn (letter : Letter) (kind : String) : List String :=
  letter.cites ++ letter.follows kind ++ (letter.saw.filter (·.2)).map (·.1)

/-- A time on the party's own clock. Its `turn` orders what happened at one time. -/
structure Instant where
  time : Int
  turn : Int
  deriving DecidableEq

instance : LT Instant := ⟨fun a b => a.time < b.time ∨ (a.time = b.time ∧ a.turn < b.turn)⟩
instance : DecidableLT Instant := fun _ _ => inferInstanceAs (Decidable (_ ∨ _))

/-- The party sent a message, or one reached it. -/
structure Act where
  direction : Direction
  letter : Letter
  instant : Instant
  deriving DecidableEq

/-- What a variable stands for. -/
inductive Thing where
  | value (value : Value)
  | row (cells : List (Field × Value))
  | letter (letter : Letter)
  | act (act : Act)

/-- What a well-typed expression never reads. -/
def Value.nothing : Value := .bool false

def Letter.read (letter : Letter) : Part → Value
  | .field field => (letter.fields.lookup field).getD .nothing
  | .author => .text letter.author
  | .to => .texts letter.to
  | .time => .number (seconds letter.time)
  | _ => .nothing

namespace Thing

def message : Thing → Option Letter
  | letter message => message
  | act done => done.letter
  | _ => none

def read : Thing → Part → Value
  | value known, .value => known
  | row cells, .field column => (cells.lookup column).getD .nothing
  | act done, .seen => .number (seconds done.instant.time)
  | thing, part => thing.message.elim .nothing (·.read part)

def precedes : Thing → Thing → Bool
  | act one, act other => one.instant < other.instant
  | _, _ => false

def relate (one other : Thing) : Relation → Bool
  | .before => one.precedes other
  | .same => one.message.any fun a => other.message.any (a.id = ·.id)
  | .cites => one.message.any fun a => other.message.any fun b => b.id ∈ a.restsOn b.kind

end Thing

/-- `values` has the body's value for each selected item, in order. -/
def Fold.apply (values : List Value) (default : Value) : Fold → Value
  | .exists => .bool !values.isEmpty
  | .sum => .number (values.map (·.amount)).sum
  | .max => .number ((values.map (·.amount)).max?.getD default.amount)
  | .last => values.getLast?.getD default

/-- A party at one moment. -/
structure Situation where
  holder : String
  /-- What it has sent and received so far, in order. -/
  past : List Act
  now : Int
  /-- What the message at hand rests on, by kind. -/
  cited : String → List Letter := fun _ => []
  env : String → Thing := fun _ => .row []

namespace Situation

def bind (s : Situation) (var : String) (thing : Thing) : Situation :=
  { s with env := fun name => if name = var then thing else s.env name }

def items (s : Situation) : Source → List Thing
  | .table rows => rows.map .row
  | .cited kind => ((s.cited kind).filter (·.kind = kind)).map .letter
  | .history direction kind within after =>
    List.map .act <| s.past.filter fun act => act.direction = direction ∧ act.letter.kind = kind ∧
      within.all (s.now - · ≤ act.instant.time) ∧ after.all fun var => (s.env var).precedes (.act act)

def value (s : Situation) : Term → Value
  | .const value => value
  | .read var part => (s.env var).read part
  | .relate relation one other => .bool ((s.env one).relate (s.env other) relation)
  | .holder => .text s.holder
  | .now => .number (seconds s.now)
  | .unary op a => op.apply (s.value a)
  | .binary op a b => op.apply (s.value a) (s.value b)
  | .and a b => .bool ((s.value a).truth && (s.value b).truth)
  | .or a b => .bool ((s.value a).truth || (s.value b).truth)
  | .ite condition a b => if (s.value condition).truth then s.value a else s.value b
  | .fold how var source test body default =>
    let selected := (s.items source).filter fun item => ((s.bind var item).value test).truth
    how.apply (selected.map fun item => (s.bind var item).value body) (s.value default)
  | .foldList how var list test body default =>
    let selected := ((s.value list).items.map .value).filter fun item => ((s.bind var item).value test).truth
    how.apply (selected.map fun item => (s.bind var item).value body) (s.value default)

def holds (s : Situation) (condition : Term) : Bool := (s.value condition).truth

end Situation

/-- A party's true history. -/
structure Conduct where
  holder : String
  acts : List Act
  /-- Every message that anybody signed. -/
  letters : List Letter

def Conduct.named (c : Conduct) (id : String) : Option Letter := c.letters.find? (·.id = id)

/-- What holds of any party, however it behaves. -/
structure Conduct.Possible (c : Conduct) : Prop where
  ordered : c.acts.Pairwise (·.instant < ·.instant)
  /-- A message is sent once, or arrives once. -/
  once : ∀ a ∈ c.acts, ∀ b ∈ c.acts, a.letter.id = b.letter.id → a = b
  /-- A party has seen what it cites, and has sent what an arriving message cites. -/
  causal : ∀ a ∈ c.acts, ∀ b ∈ c.acts, a.direction = .sent ∨ b.direction = .sent →
    a.letter.id ∈ b.letter.named → a.instant < b.instant
  authored : ∀ act ∈ c.acts, act.direction = .sent → act.letter.author = c.holder
  /-- Ids are hashes, and do not collide. -/
  signed : ∀ act ∈ c.acts, c.named act.letter.id = some act.letter
  hashes : ∀ letter ∈ c.letters, letter.id ≠ "" ∧ requiredId ∉ letter.id :: letter.named

def Conduct.cited (c : Conduct) (letter : Letter) (kind : String) : List Letter := (letter.restsOn kind).filterMap c.named

/-- The party just before an instant. -/
def Conduct.before (c : Conduct) (instant : Instant) : Situation :=
  { holder := c.holder, past := c.acts.filter (·.instant < instant), now := instant.time }

/-- The party as it sent a message, which `var` stands for. -/
def Conduct.doing (c : Conduct) (act : Act) (var : String) : Situation :=
  { c.before act.instant with cited := c.cited act.letter }.bind var (.act act)

end Audita
