import Audita.Incident.Links
import Std.Data.HashSet

/-! # What the report descends from, and what is judged (spec/slice.md, S3, S5 and S9) -/
namespace Audita

/-- Takes an id, after those of `before` it that are not yet taken. No path is longer than `depth`. -/
def takeAfter (before : String → List String) : (depth : Nat) → Std.HashSet String × Array String → String →
    Std.HashSet String × Array String
  | 0, taken, _ => taken
  | depth + 1, (seen, order), id =>
    if seen.contains id then (seen, order) else
      let (seen, order) := (before id).foldl (takeAfter before depth) (seen.insert id, order)
      (seen, order.push id)

/-- An incident, with every party's word and every message's links. -/
structure Inquiry extends Setting where
  parties : List Readings
  linkTable : Std.HashMap String (Thunk Linked)
  /-- Each message's ties in the model. -/
  tieTable : Std.HashMap String (Thunk (List String))

/-- These ids and all that they reach, each after what it reaches directly. -/
def Setting.reach (s : Setting) (before : String → List String) (ids : List String) : List String :=
  (ids.foldl (takeAfter before (s.evidence.messages.length + 2)) ({}, #[])).2.toList

/-- S12. The place of each message in an order that times which overlap cannot upset. -/
def Setting.ranks (s : Setting) : Std.HashMap String Nat :=
  let known := (s.evidence.messages.filter (·.id ≠ s.report.id)).map fun message =>
    (min message.recordedAt (s.evidence.mentioned message.id), message.id)
  .ofList (s.reach (fun id => (s.message id).named) ((known.mergeSort (·.1 ≤ ·.1)).map (·.2) ++ [s.report.id])).zipIdx

/-- S12. The ties of each message that the model has. No two messages may be tied to each other. -/
def Setting.modelTies (s : Setting) (links : Std.HashMap String (Thunk Linked)) : Std.HashMap String (Thunk (List String)) :=
  let linked (message : Message) := if s.isFollowed message then links[message.id]?.elim [] (·.get.ids) else []
  let leadsTo (id : String) := s.reach (fun id => (s.message id).named ++ linked (s.message id)) [id]
  let (ranks, fromReport) := (Thunk.mk fun _ => s.ranks, Thunk.mk fun _ => leadsTo s.report.id)
  .ofList <| s.evidence.messages.map fun message => (message.id, .mk fun _ =>
    let kept := (linked message).filter fun id =>
      ranks.get.getD id 0 < ranks.get.getD message.id 0 ∨ (id ∈ fromReport.get ∧ message.id ∉ leadsTo id)
    (message.citations ++ kept ++ message.saw).eraseDups)

def Setting.inquiry (s : Setting) : Inquiry :=
  let parties := s.governance.principals.map s.readings
  let links := s.linked parties
  ⟨s, parties, links, s.modelTies links⟩

namespace Inquiry
variable (q : Inquiry)

def linksOf (message : Message) : Linked := q.linkTable[message.id]?.elim {} (·.get)

/-- What links give, unless none applies to any message. A party with a key could have cited, so for it none is sure. -/
def links (mayBeSure : Bool) : Option Links :=
  if q.evidence.messages.all (·.linked.isEmpty) then none else some fun message => (q.linksOf message).picks mayBeSure

def ties (message : Message) : List String :=
  (message.citations ++ (q.linksOf message).ids ++ message.saw).eraseDups

/-- Those of its ties that the model has. -/
def modelTies (message : Message) : List String := q.tieTable[message.id]?.elim [] (·.get)

/-- All that the report descends from. -/
def descent : List Message := ((q.reach (q.ties <| q.message ·) [q.report.id]).filter (· ≠ q.report.id)).map q.message

/-- In the order of S9. -/
def ancestors : List Message :=
  let mayBeAncestor (message : Message) : Bool := message.id ≠ q.report.id ∧ message.kind ≠ "" ∧
    (q.harm.time.isNone ∨ !message.recorded ∨ (q.made message).earliest ≤ q.lastMoment)
  let next (id : String) :=
    if q.isFollowed (q.message id) then (q.modelTies (q.message id)).filter (mayBeAncestor <| q.message ·) else []
  let found := (q.reach next [q.report.id]).filter (· ≠ q.report.id)
  let isFound := Std.HashSet.ofList found
  (q.reach (fun id => (q.modelTies (q.message id)).filter isFound.contains) ((inLogOrder (found.map q.message)).map (·.id))).map
    q.message

/-- S12. Whether the model lacks a tie that a message may really have had, since it would close a circle. -/
def losesTie (message : Message) : Bool :=
  q.isFollowed message && (q.linksOf message).messages.any fun other =>
    other.id ∉ q.modelTies message ∧ other.id ≠ q.report.id ∧ message.id ∉ q.reach (q.message · |>.named) [other.id]

def breaksTrail (message : Message) : Bool :=
  !message.recorded || (q.linksOf message).choices.any (·.hole) || !(q.linksOf message).unread.isEmpty

/-- Whether an auditor may have broken the trail at this message, by leaving an old one out. -/
def mayBeLeftOut (message : Message) : Bool :=
  let cuts := q.evidence.coverage.cuts
  if message.recorded then
    q.isFollowed message && (q.linksOf message).choices.any fun choice => choice.hole && (cuts.lookup choice.kind).any (·.short)
  else cuts.any fun (chain, _) => chain = message.kind ∨ (message.kind = "" ∧ chain.front ≠ '@')

def span (descent : List Message) : Span where
  start := q.start
  stop := q.stop
  messages := (q.report :: q.evidence.messages.filter q.inPeriod ++ descent).map (·.id)
  anyAge := (q.report :: descent).any q.mayBeLeftOut || q.mayLackAnAct (q.report :: descent)
  harm := q.time

def holder (span : Span) (party : Readings) : Holder :=
  ⟨party.own, { party.wide with links := q.links party.principal.ownKeys.isEmpty }, span⟩

/-- S5. Whether a message is a safeguard, if it is no producer. -/
def isSafeguard (message : Message) : Truth :=
  if !(q.record.kindOf message).safeguard ∨ message.id = q.report.id ∨ message.recordedAt < q.start then some false
  else if q.wordIsLacking message then none
  else if q.inPeriod message then
    let event := (q.parties.find? (·.principal.name = message.author)).bind (·.wide.eventOf .sent message.kind message)
    .settle ((q.made message).latest ≤ q.time ∧ event.any (·.sure)) (q.lastMoment < (q.made message).earliest)
  else some false

end Inquiry
end Audita
