import Audita.Events

/-!
# The value of an expression (spec/registry.md, D3 and D8)

One evaluator reads a history in which times are intervals, a message may or may not be there, and holes may hide
anything. `World.lean` says what an expression means where nothing is in doubt.
-/
namespace Audita

/-- What a variable stands for. Only a `held` message has a time at which the holder saw it. -/
inductive Item where
  | value (value : Value)
  | row (cells : List (Field × Value))
  | cited (message : Message)
  | held (event : Event)

/-- `time` and `to` are what the author signed. They are data, and no reading widens them. -/
def Message.read (message : Message) : Part → Shown
  | .field field => .ofOption (message.fields.lookup field)
  | .author => .ofOption (message.author.map .text)
  | .to => .ofOption (message.to.map .texts)
  | .time => message.time.elim .unknown (·.seconds)
  | _ => .unknown

namespace Item

def message : Item → Option Message
  | cited message => message
  | held event => event.message
  | _ => none

def read : Item → Part → Shown
  | value known, .value => .exactly known
  | row cells, .field column => .ofOption (cells.lookup column)
  | held event, .seen => event.times.seconds
  | item, part => item.message.elim .unknown (·.read part)

def precedes : Item → Item → Truth
  | held one, held other => one.precedes other
  | _, _ => none

def relate (one other : Item) : Relation → Truth
  | .before => one.precedes other
  | .same => one.message.bind fun a => other.message.bind a.same
  | .cites => one.message.bind fun a => other.message.bind a.doesCite

end Item

/-- An item that a binder selects, or may. If `many`, it may stand for several. -/
structure Pick (α : Type) where
  item : α
  sure : Bool := true
  many : Bool := false

namespace Pick
variable {α β : Type}

def map (f : α → β) (pick : Pick α) : Pick β := { pick with item := f pick.item }

/-- Those that may pass a test. One stays sure only if it certainly does. -/
def select (test : α → Truth) (picks : List (Pick α)) : List (Pick α) :=
  picks.filterMap fun pick =>
    if test pick.item = some false then none else some { pick with sure := pick.sure && test pick.item = some true }

/-- In a list that has an order of its own, each that no sure one follows. -/
def trailing : List (Pick α) → List (Pick α)
  | [] => []
  | pick :: rest => if rest.any (·.sure) then trailing rest else pick :: trailing rest

/-- In a history, each that no sure one certainly follows. -/
def notOutrun (picks : List (Pick Item)) : List (Pick Item) :=
  picks.filter fun pick => !picks.any fun later => later.sure && pick.item.precedes later.item = some true

/-- What is so whichever of these it is, and of the default if there may be none. -/
def whichever (picks : List (Pick α)) (body : α → Shown) (default : Shown) : Shown :=
  match picks.map (body ·.item) ++ if picks.any (·.sure) then [] else [default] with
  | [] => .unknown
  | first :: rest => rest.foldr .either first

/-- One that may be absent may add nothing, and a hole may add its amount without end. -/
def total (picks : List (Pick α)) (body : α → Shown) : Range :=
  picks.foldr (init := .point 0) fun pick rest =>
    (if pick.sure then (body pick.item).range else (body pick.item).range.perhaps pick.many).add rest

/-- It is one of them, and no less than any that is sure. -/
def greatest (picks : List (Pick α)) (body : α → Shown) (default : Shown) : Range :=
  (picks.filter (·.sure)).foldr (fun pick rest => (body pick.item).range.greater rest)
    (whichever picks body default).range

end Pick

/-- `latest` are the picks that may have come last. -/
def Fold.over {α : Type} (picks latest : List (Pick α)) (body : α → Shown) (default : Shown) : Fold → Shown
  | .exists => .ofTruth (.settle (picks.any (·.sure)) picks.isEmpty)
  | .sum => .ofRange (Pick.total picks body)
  | .max => .ofRange (Pick.greatest picks body default)
  | .last => Pick.whichever latest body default

/-- S12. What the links of a message give it, of a kind. -/
abbrev Links := Message → String → List (Pick Message)

/-- Whether one message cites another, or follows it by a link. A hole in a choice hides no certified message. -/
def Message.restsOn (links : Links) (one other : Message) : Truth :=
  Truth.or ({ one with linked := [] }.doesCite other) <| Truth.any one.linked fun kind =>
    Truth.any (links one kind) fun pick =>
      if pick.many ∧ other.recorded then some false else (Truth.trueIf pick.sure).and ({ pick.item with kind }.same other)

/-- The messages that one cites and those that it only saw, and the kinds for which a link applies to it. -/
structure Citations where
  cited : List Message := []
  seen : List Message := []
  linked : List String := []
  /-- What those links give, unless that is unknown. -/
  given : Option (String → List (Pick Message)) := none

/-- All that an expression can see. -/
structure Scope where
  holder : String
  events : Direction → String → List Event
  /-- The event at which it is read. -/
  now : Event
  /-- What the message at hand cites, or `none` if that is unknown. -/
  cited : Option Citations := some {}
  env : String → Item := fun _ => .row []
  /-- Without these, a link may give anything. -/
  links : Option Links := none

def Event.pick (event : Event) : Pick Event := ⟨event, event.sure, event.many⟩

/-- An unrecorded message may not exist, and only its id is known. -/
def Message.pick (message : Message) (sure : Bool) : Pick Message :=
  if message.time.isSome then ⟨message, sure, false⟩ else ⟨{ id := message.id }, false, false⟩

def anyMessages : List (Pick Message) := [⟨{}, false, true⟩]

/-- B9. -/
def Citations.picks (shown : Citations) (kind : String) : List (Pick Message) :=
  shown.cited.map (·.pick true) ++ (if kind ∈ shown.linked then shown.given.elim anyMessages (· kind) else []) ++
    shown.seen.map (·.pick false)

namespace Scope

def bind (s : Scope) (var : String) (item : Item) : Scope :=
  { s with env := fun name => if name = var then item else s.env name }

/-- Whether the holder had seen an event before now, and within a binder's bounds. -/
def inView (s : Scope) (within : Option Int) (after : Option String) (event : Event) : Truth :=
  (event.precedes s.now).and <| Truth.and (within.elim (some true) (event.atMostBefore s.now))
    (after.elim (some true) fun var => (s.env var).precedes (.held event))

/-- All that a binder chooses from. -/
def items (s : Scope) : Source → List (Pick Item)
  | .table rows => rows.map ({ item := .row · })
  | .cited kind =>
    (Pick.select (fun m => if m.kind = "" then none else some (m.kind = kind))
      (s.cited.elim anyMessages (·.picks kind))).map (·.map fun m => .cited { m with kind })
  | .history direction kind within after =>
    (Pick.select (s.inView within after) ((s.events direction kind).map (·.pick))).map (·.map .held)

def relate (s : Scope) (relation : Relation) (one other : Item) : Truth :=
  match s.links, relation with
  | some links, .cites => one.message.bind fun a => other.message.bind (a.restsOn links)
  | _, _ => one.relate other relation

def eval (s : Scope) : Term → Shown
  | .const value => .exactly value
  | .read var part => (s.env var).read part
  | .relate relation one other => .ofTruth (s.relate relation (s.env one) (s.env other))
  | .holder => .exactly (.text s.holder)
  | .now => s.now.times.seconds
  | .unary op a => .unary op (s.eval a)
  | .binary op a b => (Shown.binary op (s.eval a) (s.eval b)).capped
  | .and a b => .ofTruth ((s.eval a).truth.and (s.eval b).truth)
  | .or a b => .ofTruth ((s.eval a).truth.or (s.eval b).truth)
  | .ite condition a b => (s.eval condition).truth.elim .unknown fun known => if known then s.eval a else s.eval b
  | .fold how var source test body default =>
    let picks := Pick.select (fun item => ((s.bind var item).eval test).truth) (s.items source)
    let latest := if source matches .history .. then Pick.notOutrun picks else Pick.trailing picks
    how.over picks latest (fun item => (s.bind var item).eval body) (s.eval default)
  | .foldList how var list test body default => (s.eval list).known.elim .unknown fun known =>
    let picks := Pick.select (fun item => ((s.bind var item).eval test).truth) (known.items.map ({ item := .value · }))
    how.over picks (Pick.trailing picks) (fun item => (s.bind var item).eval body) (s.eval default)

def holds (s : Scope) (condition : Term) : Truth := (s.eval condition).truth

end Scope
end Audita
