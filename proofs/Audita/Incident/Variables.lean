import Audita.Incident.Equations
import Audita.Incident.Facts

/-! # The variables of a slice that stand for messages (spec/slice.md, S4 to S7, and spec/verdict.md, V1 and V10)

One procedure builds both sorts of model. For a completion it asks each open question, and goes on with the answer. For an
unsplit model it asks none, and goes on with an unknown truth.
-/
namespace Audita

/-- What a variable stands for. -/
inductive Node where
  | message (id : String) | unsent (number : Nat) | state (name : String) | harm | open
  deriving DecidableEq, Hashable

/-- An item of a binder in a harm rule. -/
inductive Selected where
  | node (node : Node) | row (number : Nat) | value (value : Value)
  deriving DecidableEq

/-- V1. -/
inductive Question where
  | exists (message : String)
  | cameBefore (message : String)
  | hadEffect (message : String)
  | restsOn (message other : String)
  | cameInTime (message : String)
  | owed (unsent : Nat) (recipient : String)
  | wouldHaveStopped (unsent : Nat) (producer : String)
  | holds (place : List Nat) (items : List (Option Selected))
  deriving DecidableEq

def Builder.bind {Question α β : Type} (builder : Builder Question α) (next : α → Builder Question β) : Builder Question β :=
  match builder with
  | .done value => next value
  | .ask question go => .ask question fun answer => (go answer).bind next

instance {Question : Type} : Monad (Builder Question) where
  pure := .done
  bind := Builder.bind

/-- A slice, while it is built and afterwards. -/
structure Draft where
  variables : Array Variable := #[]
  nodes : Array Node := #[]
  positions : Std.HashMap Node Nat := {}
  /-- Whether each message is a producer. -/
  producers : Std.HashMap String Truth := {}
  /-- The ancestors on which the report rests. -/
  reported : List String := []
  recipes : Std.HashMap String Recipe := {}
  /-- The variable of each state, in a place that works against the harm or for it. -/
  states : List ((String × Bool) × Nat) := []

def Draft.producer (draft : Draft) (id : String) : Truth := draft.producers.getD id (some false)

structure Brief where
  facts : Facts
  /-- Whether open questions are asked. -/
  split : Bool
  /-- Y12. What replays say of whether a message depended on one that it saw. -/
  depended : String → String → Truth

/-- It fails where a completion needs a number that is not known, or where the model is too large. -/
abbrev Build := ReaderT Brief (StateT Draft (OptionT (Builder Question)))

namespace Build

def facts : Build Facts := return (← read).facts

def settle (question : Question) (truth : Truth) : Build Truth := do
  if truth.isNone ∧ (← read).split then (Builder.ask question (.done ∘ some) : Builder Question Truth) else return truth

/-- `and`, which goes no further than a false operand. -/
def both (first second : Build Truth) : Build Truth := do
  let first ← first
  if first = some false then return first else return first.and (← second)

/-- `or`, which goes no further than a true operand. -/
def any {α : Type} (items : List α) (test : α → Build Truth) : Build Truth :=
  items.foldlM (init := some false) fun found item => if found = some true then pure found else found.or <$> test item

def add (node : Node) (equation : Expr) (owner : Option String) : Build Nat := do
  let position := (← get).variables.size
  guard (position < mostVariables)
  modify fun draft => { draft with
    variables := draft.variables.push ⟨equation, owner⟩, nodes := draft.nodes.push node
    positions := draft.positions.insert node position }
  return position

/-- S12. Whether a message follows `other` by one choice. `among` are that choice's messages, from the latest. -/
def follows (message other : String) (forSure : Bool) : (among : List String) → Build Truth
  | [] => return false
  | next :: earlier => do
    let yes : Truth ← if earlier.isEmpty ∧ forSure then pure (some true) else settle (.restsOn message next) none
    if next = other then return yes else both (pure yes.not) (follows message other forSure earlier)

/-- S12 and S13. Whether a message acted on one to which it is tied. -/
def actedOn (message : Message) (other : String) : Build Truth := do
  if other ∈ message.citations then return true
  let f ← facts
  let choices := if f.isFollowed message then (f.linksOf message).choices.filter (·.messages.any (·.id = other)) else []
  if choices.any (·.isSettled) then return true
  if other ∈ message.saw then return ← settle (.restsOn message.id other) ((← read).depended message.id other)
  match choices with
  | [] => return false
  | [choice] =>
    -- A yes for one that has a question of its own may be owed to another choice, and so rules out nothing here.
    let among := (choice.messages.map (·.id)).filter fun id =>
      id ∉ message.saw ∧ (f.linksOf message).choices.countP (fun each => !each.isSettled && each.messages.any (·.id = id)) < 2
    follows message.id other (choice.forSure && among.length = choice.messages.length) among.reverse
  | _ => settle (.restsOn message.id other) none

/-- S4. If the harm has a time of its own, nothing that came after that led to it. -/
def restsOn (message : Message) (other : String) : Build Truth := do
  let f ← facts
  let mayBeLate := f.harm.time.isSome && (f.line.find? fun each => each.id = other ∧ each.recorded).any fun ancestor =>
    if message.id ≠ f.report.id then f.time < (f.made ancestor).earliest
    else f.time < min ancestor.signed.latest (f.made ancestor).latest ∧ (f.linksOf message).messages.all (·.id ≠ other)
  both (actedOn message other) (settle (.cameBefore other) (.trueIf !mayBeLate))

/-- For each ancestor, the producers that descend from it and the report, with whether each certainly does. -/
abbrev Descendants := Std.HashMap String (List (Message × Truth))

/-- Passes a producer or the report, and all that descends from it, up to the ancestors on which it rests. -/
def passUp (below : Descendants) (message : Message) (certain : Truth) : Build Descendants := do
  let f ← facts
  if !f.isFollowed message then return below
  ((f.modelTies message).filter fun id => f.line.any (·.id = id)).foldlM (init := below) fun below other => do
    let tie := certain.and (← restsOn message other)
    if tie = some false then return below
    if message.id = f.report.id then modify fun draft => { draft with reported := other :: draft.reported }
    let all := below.getD other [] ++ ((message, some true) :: below.getD message.id []).map fun each => (each.1, Truth.and each.2 tie)
    let (sure, unsure) := all.partition (·.2 = some true)
    return below.insert other (firstBy (·.1.id) (sure ++ unsure))

/-- S4. -/
def findProducers : Build Unit := do
  let f ← facts
  discard <| f.line.reverse.foldlM (init := ← passUp {} f.report (some true)) fun below message => do
    let descendants := below.getD message.id []
    let hadEffect := (f.record.kindOf message).effect.elim (some true) fun effect =>
      Truth.any (descendants.filter (·.1.kind = effect.kind)) fun each => each.2.and (effect.holds message each.1)
    let producer ← both (pure (Truth.any descendants (·.2))) <|
      both (settle (.exists message.id) (.trueIf message.recorded)) (settle (.hadEffect message.id) hadEffect)
    if producer = some false then return below
    modify fun draft => { draft with producers := draft.producers.insert message.id producer }
    passUp below message producer

def owedTo (number : Nat) (name : String) : Build Truth := do
  settle (.owed number name) ((← facts).unsents[number]?.elim (some false) (·.owedTo name))

/-- S6. The variable of an unsent message, or false if it was not owed before the harm. -/
def unsent (number : Nat) : Build Expr := do
  let mut above := Expr.const false
  for (number, each) in lineage (← facts).unsents number do
    let owed ← both ((each.trigger.filter fun _ => !each.isSequel).elim (pure (some true)) (owedTo · each.holder)) <|
      if each.owed.any (·.2 = some true) then pure (some true) else any each.owed (owedTo number ·.1)
    if owed = some false then return .const false
    let owner := if each.trigger.isNone ∧ owed = some true then some each.holder else none
    above ← .var <$> (← get).positions[Node.unsent number]?.elim (add (.unsent number) (above.provided owed) owner) pure
  return above

/-- S7. The unsent messages that would have stopped a producer. -/
def stops (producer : Message) : Build (List Expr) := do
  let f ← facts
  let some author := f.author producer | return []
  let name := author.principal.name
  -- Nothing stops a message that may be only a safeguard.
  let isProducer := ((← get).producer producer.id).or (f.safeguard producer = some false : Bool)
  (f.unsents.toList.zipIdx.filter (·.1.owedTo name ≠ some false)).mapM fun (each, number) => do
    let stopped ← both (settle (.wouldHaveStopped number producer.id) (author.holder.wouldHaveStopped author.cases each producer))
      (owedTo number name)
    if stopped = some false then return .const false else return (← unsent number).provided (stopped.and isProducer)

/-- Whether a message is a producer, or else a safeguard if one will do. -/
def isVariable (message : Message) (safeguards := true) : Build Truth := do
  let producer := (← get).producer message.id
  if producer = some true ∨ !safeguards then return producer
  return producer.or (← settle (.cameInTime message.id) ((← facts).safeguard message))

/-- S7 and S9. The variable of a producer or a safeguard. No chain of ties is longer than `depth`. -/
def message (sent : Message) : (depth : Nat) → Build Nat
  | 0 => failure
  | depth + 1 => do
    if let some position := (← get).positions[Node.message sent.id]? then return position
    let f ← facts
    let supports ← ((f.modelTies sent).map f.message).filterMapM fun other => do
      if (← get).producer other.id = some false ∧ f.safeguard other = some false then return none
      let rests ← both (restsOn sent other.id) (isVariable other)
      if rests = some false then return none
      return some ⟨other.id, other.kind, ← message other depth, rests = some true⟩
    let isProducer := (← get).producer sent.id ≠ some false
    let recipe : Recipe := ⟨(f.record.kindOf sent).needs, supports, ← if isProducer then stops sent else pure []⟩
    modify fun draft => { draft with recipes := draft.recipes.insert sent.id recipe }
    add (.message sent.id) recipe.equation (if isProducer then sent.author else none)

end Build
end Audita
