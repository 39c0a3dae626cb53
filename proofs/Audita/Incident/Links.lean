import Audita.Incident.Setting
import Std.Data.HashMap

/-! # What a message follows by its kind's links (spec/slice.md, S12) -/
namespace Audita

/-- Some messages, of which one message rests on at most one. -/
structure Choice where
  kind : String
  /-- The certified ones, in log order. -/
  messages : List Message
  /-- It rests on one of them for sure. -/
  forSure : Bool
  /-- It may rest on something that the evidence does not hold. -/
  hole : Bool
  /-- Who may have sent that, as far as is known. -/
  hiddenBy : List String

def Choice.isSettled (choice : Choice) : Bool := choice.forSure && choice.messages.length = 1

/-- All that a message's links give it. -/
structure Linked where
  choices : List Choice := []
  /-- The kinds that the evidence does not hold as far back as the links read (R12). -/
  unread : List String := []

def Pairing.holds (pairing : Pairing) (source other : Message) : Truth :=
  ((Scope.bare.bind pairing.source (.cited source)).bind pairing.var (.cited other)).holds pairing.test

def inLogOrder (messages : List Message) : List Message :=
  messages.mergeSort fun a b => a.position < b.position ∨ (a.position = b.position ∧ a.id ≤ b.id)

/-- The three ways in which one principal's word is read. -/
structure Readings where
  principal : Principal
  own : History
  wide : History
  /-- The own word, where a clock that the recorder does not bear out is an interval. -/
  anchored : History

namespace Setting
variable (s : Setting)

/-- A party could otherwise choose what its message follows, by the time that it signs or by when it acknowledges. -/
def anchored (principal : Principal) : History :=
  let reader := s.reader principal .ownWord
  if reader.word.custodial then reader.history else
    let existed : Std.HashMap Int Int :=
      .ofList ((s.evidence.outerBounds (reader.word.statements.map (·.toSaid))).map fun (said, bounds) =>
        (said.stamp.position, bounds.latest))
    let times (said : Statement) : Bounds :=
      let latest := existed.getD said.stamp.position never
      if (latest - said.clock).natAbs ≤ s.governance.latency then said.asSigned else ⟨min said.clock latest, latest⟩
    let history := { reader with word.times := times }.history
    let arrival (event : Event) : Event :=
      let made := (s.made event.message).earliest
      if event.direction = .received ∧ event.message.recorded ∧ s.governance.latency < event.latest.time - made
      then event.since made else event
    { history with events := fun direction kind => (history.events direction kind).map arrival }

def readings (principal : Principal) : Readings :=
  ⟨principal, (s.reader principal .ownWord).history.remembered,
    (s.reader principal (.everybodysWord (s.settled principal))).history.remembered, (s.anchored principal).remembered⟩

variable (parties : List Readings)

/-- The events that a link chooses from, for the messages of an author. `word` is the author's, if it is read. -/
def linkable (author : Option String) (word : Option History) (kind : String) : List Event :=
  let own := word.elim [] fun history => history.events .sent kind ++ history.events .received kind
  let hasKey := word.isSome && parties.any fun party => party.principal.name = author ∧ party.principal.ownKeys ≠ []
  let certified := (s.evidence.messages.filter (·.kind = kind)).map fun message =>
    (own.find? fun event => event.sure ∧ event.message.id = message.id).getD <|
      let made := s.made message
      { Event.between message made.earliest made.latest with sure := !(hasKey && author.any (· ∈ message.recipients)) }
  let others := parties.filter fun party => (word.isNone ∨ party.principal.name ≠ author) ∧
    s.record.revisions.any fun revision => (revision.rules.kind kind).senders.any (· ∈ party.principal.roles)
  let hidden := (others.flatMap (·.wide.events .sent kind)).filter (·.many)
  certified ++ own.filter (!·.message.recorded) ++
    hidden.map fun hole => { Event.between hole.message hole.earliest.time hole.latest.time with sure := false, many := true }

/-- Reads some links of a message, just after some time of `at` if that is given, and otherwise as the message was sent. -/
def follow (message : Message) (links : List Link) («at» : Option Bounds) : Linked :=
  if links.isEmpty then {} else
  let word := ((parties.find? (·.principal.name = message.author)).map (·.anchored)).filter fun _ => «at».isNone
  let now : Event := match «at» with
    | some time => { message, earliest := ⟨time.earliest, lastPlace + 1⟩, latest := ⟨time.latest, lastPlace + 1⟩, direction := .sent }
    | none => (word.bind (·.eventOf .sent message.kind message)).getD
      { Event.between message (s.made message).earliest (s.made message).latest with direction := .sent }
  -- What it cites and the evidence does not hold may be of the link's kind.
  let applies := message.citations.all fun id => (s.evidence.message id).isSome
  (s.evidence.applying message links).foldl (init := {}) fun found link =>
    let events := (s.linkable parties message.author word link.kind).filter (·.message.id ≠ message.id)
    let picks := (events.map (·.pick)) |> Pick.select ({ Scope.bare with now }.inView link.within none)
      |> Pick.select (link.holds message ·.message)
    let choice (picks : List (Pick Event)) : Choice :=
      let (certified, hidden) := (picks.map (·.item.message)).partition (·.recorded)
      ⟨link.kind, certified, picks.any (·.sure) && hidden.isEmpty && applies, !hidden.isEmpty, hidden.filterMap (·.author)⟩
    let last := picks.filter fun pick => !picks.any fun later => later.sure && pick.item.precedes later.item = some true
    let since := link.within.elim longAgo (now.earliest.time - ·)
    let since := if link.every then since else ((last.filter (·.sure)).map (·.item.earliest.time)).foldr max since
    { choices := found.choices ++ if link.every then picks.map (choice [·]) else if last.isEmpty then [] else [choice last]
      unread := found.unread ++ if s.reachesBack link.kind since then [] else [link.kind] }

/-- A revision's rule for the harm, and its links for the report. -/
def terms (revision : Nat) : Option String × String :=
  (((s.record.rules revision).harms.lookup s.name).map (·.wording), ((s.record.rules revision).kind s.report.kind).wording)

def cameUnderOtherTerms (message : Message) : Bool :=
  s.record.inForce message.position < s.revision ∧ s.terms (s.record.inForce message.position) ≠ s.terms s.revision

/-- The operator could otherwise revise where the report leads, between an act and its report. -/
def followReport : Linked :=
  let under (revision : Nat) : Linked :=
    let rules := s.record.rules revision
    let harm := (rules.harms.lookup s.name).filter fun harm => harm.time.isSome ∧ harm.kind = s.report.kind
    -- Otherwise whoever withholds a field would choose the time.
    let isWithheld := (rules.kind s.report.kind).fields.any fun field =>
      field ∈ (s.record.kindOf s.report).fields ∧ (s.report.fields.lookup field).isNone
    s.follow parties s.report (rules.kind s.report.kind).links <| harm.bind fun harm =>
      harm.timeOf s.report <|> if isWithheld then some ⟨longAgo, s.stop⟩ else none
  let own := under s.revision
  let earlier := (firstBy s.terms ((List.range s.revision).filter (s.terms · ≠ s.terms s.revision))).map under
  let added := (earlier.flatMap (·.choices)).filter (·.messages.any s.cameUnderOtherTerms)
  if added.isEmpty ∧ !own.choices.any (·.messages.any s.cameUnderOtherTerms) then own
  else { own with choices := (own.choices ++ added).map ({ · with forSure := false, hole := true }) }

/-- What the links give each certified message. Each is worked out when it is first needed. -/
def linked : Std.HashMap String (Thunk Linked) :=
  .ofList <| s.evidence.messages.map fun message => (message.id, .mk fun _ =>
    if message.id = s.report.id then s.followReport parties else s.follow parties message (s.record.kindOf message).links none)

end Setting

/-- S3. As ties: choice by choice, and within each from the latest in the log. -/
def Linked.ids (linked : Linked) : List String := (linked.choices.flatMap (·.messages.reverse.map (·.id))).eraseDups

def Linked.messages (linked : Linked) : List Message := inLogOrder (firstBy (·.id) (linked.choices.flatMap (·.messages)))

/-- As the items of `cited`. None is sure unless it `mayBeSure`. -/
def Linked.picks (linked : Linked) (mayBeSure : Bool) (kind : String) : List (Pick Message) :=
  let choices := linked.choices.filter (·.kind = kind)
  let sure (message : Message) := mayBeSure && choices.any fun choice => choice.isSettled && choice.messages.any (·.id = message.id)
  ({ choices : Linked }.messages.map fun message => ⟨message, sure message, false⟩) ++
    if choices.any (·.hole) ∨ kind ∈ linked.unread then anyMessages else []

end Audita
