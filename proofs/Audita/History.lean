import Audita.Evaluate
import Audita.Timing

/-! # The two histories in which a duty is read (spec/duties.md, B2 to B5)

The own word holds what the party signed: what is true there convicts. Everybody's word widens it by all that the
recorder and the other parties say: what is false there clears.
-/
namespace Audita

inductive Reading where
  | ownWord
  /-- The evidence is `settled` if it goes on for long enough to hold what was on its way to the recorder. -/
  | everybodysWord (settled : Bool)
  deriving DecidableEq

def Reading.wide (reading : Reading) : Bool := reading ≠ .ownWord

/-- A party holds a revision's duties from when it accepts it until it accepts another. -/
structure Tenure where
  revision : Nat
  began : Event
  ended : Option Event

structure History where
  word : Word
  wide : Bool
  events : Direction → String → List Event
  tenures : List Tenure
  /-- A link is nobody's word, so only everybody's word says what one gives. -/
  links : Option Links

def Event.doubtful (event : Event) : Event := { event with sure := false }

/-- One reading of one word. -/
structure Reader where
  word : Word
  timing : Timing
  reading : Reading

namespace Reader
variable (r : Reader)

def holder : String := r.word.principal.name

/-- Whether a statement is in this history at all. -/
def reads (said : Statement) : Bool := !said.void && (r.reading.wide || r.word.owns said)

def when (said : Statement) : Bounds :=
  if r.reading.wide then r.timing.find (·.stamp = said.stamp) else r.word.times said

/-- B3. A link proves an order. Past a break in the links only the wider times do, and not the party's own clock. -/
def outOfStep (said : Statement) : Bool :=
  let nextBreak := (withPrevious (r.word.statements.filter (·.sort ≠ .heartbeat))).find? fun (previous, later) =>
    said.place < later.place ∧ previous.any (!later.follows ·.toSaid)
  said.sort ≠ .heartbeat && nextBreak.any fun (_, later) => (r.when later).earliest < (r.when said).latest

def lastPlaceOf (said : Statement) : Int := if r.reading.wide && r.outOfStep said then lastPlace else said.place

def event (said : Statement) (message : Message) : Event :=
  let times := r.when said
  -- The order in which a custodian wrote things down shows nothing.
  if r.word.custodial then .between message times.earliest times.latest else
    { message, earliest := ⟨times.earliest, said.place⟩, latest := ⟨times.latest, said.place⟩
      places := ⟨said.place, r.lastPlaceOf said⟩, sure := r.word.owns said }

/-- A custodian accepts before it writes down anything of that time. -/
def acceptance (said : Statement) (revision : Nat) : Event :=
  let event := r.event said { author := r.holder, revision }
  let start := Moment.mk said.clock (firstPlace - 1)
  if r.word.custodial then { event with earliest := start, latest := start } else event

/-- B5. In the order of the revisions. By its own clock a party could end a tenure before it began. -/
def tenures : List Tenure :=
  let accepted := (r.word.statements.filter fun said => said.sort = .accept ∧ r.reads said).filterMap fun said =>
    said.revision.map fun revision => (revision, r.acceptance said revision)
  let firsts := sortBy (fun each => [each.1]) (firstBy (·.1) accepted)
  firsts.mapIdx fun index each => ⟨each.1, each.2, firsts[index + 1]?.map (·.2)⟩

def gaps (kind : String) : List Hole := r.word.gaps kind r.reading.wide

def extent (hole : Hole) : Bounds :=
  let earliest := hole.after.elim longAgo fun after =>
    -- A custodian's heartbeat speaks for all that happened at its time.
    (r.when after).earliest + if after.sort = .heartbeat ∧ r.word.custodial then 1 else 0
  -- When a gap ended is the party's own word, so it is as doubtful as the time of the statement that says so.
  let lateness := hole.before.elim 0 fun before =>
    if r.reading.wide ∧ hole.ended.isSome ∧ !r.word.custodial then max 0 ((r.when before).latest - before.clock) else 0
  ⟨earliest, max earliest (hole.ended.getD (hole.before.elim never (r.when · |>.latest))) + lateness⟩

def places (hole : Hole) : Bounds :=
  if r.word.custodial then anywhere
  else ⟨hole.after.elim firstPlace (·.place + 2), hole.before.elim lastPlace (r.lastPlaceOf · - 2)⟩

def sends (kind : String) : List Statement :=
  r.word.statements.filter fun said => said.sort = .message ∧ said.chain = kind ∧ r.reads said

/-- R17. A hole may have called the last message before it an attempt, and any whose send was then still waiting. -/
def mayBeAttempts (kind : String) : List Statement :=
  let starts := ((r.gaps kind).filterMap (·.after)).filter fun after => after.journal.isSome ∧ !r.word.custodial
  starts.foldl (init := []) fun found after =>
    let earlier := ((r.sends kind).filter (·.place ≤ after.place)).reverse
    let free (said : Statement) := said.clock - said.waited
    found ++ earlier.takeWhile fun said =>
      said ∉ found ∧ earlier.head?.any (free · - free said ≤ r.word.governance.latency)

def signed (kind : String) : List Event :=
  let unconfirmed := r.mayBeAttempts kind
  (r.sends kind).filterMap fun said => said.message.map fun message =>
    { r.event said message with
      direction := .sent, sure := (r.event said message).sure && !r.word.isAttempt said && said ∉ unconfirmed }

/-- What others say that it sent. -/
def claimed (kind : String) : List Event :=
  if r.reading.wide then
    (r.timing.claimed.filter (·.1.kind = kind)).map fun (message, existed) =>
      { Event.between message longAgo existed with direction := .sent, sure := false }
  else []

/-- Whether a custodian inferred a receipt. In format 1 it signed such a one directly before the citing message. -/
def isInferred (receipt : Statement) (message : Message) : Bool :=
  if receipt.journal.isSome then receipt.earliest.any (· ≤ (r.timing.made message).earliest) else
    let atOnce := (r.word.statements.filter (receipt.place ≤ ·.place)).takeWhile (·.clock = receipt.clock)
    (atOnce.findSome? (·.message)).any (message.id ∈ ·.citations)

/-- It may have arrived at any time from this one, and at any earlier place. -/
def _root_.Audita.Event.since (event : Event) (time : Int) : Event :=
  { event with earliest := ⟨min time event.earliest.time, firstPlace⟩, places := ⟨firstPlace, event.places.latest⟩ }

/-- When a message was made, for its arrival. A receipt that is left out may put that at any earlier time (S15). -/
def sent (message : Message) : Bounds :=
  let isUnbounded := message.author.any fun author => (r.word.coverage.lacking author).odd &&
    r.word.governance.principals.any fun each => each.name = author ∧ each.ownKeys ≠ []
  ⟨if isUnbounded then longAgo else (r.timing.made message).earliest, (r.timing.made message).latest⟩

/-- B2. If a hole may hide an earlier receipt for the same message, this is the earliest time of that one. -/
def perhapsAgain (receipt : Statement) (message : Message) : Option Int :=
  let made := (r.sent message).earliest - max 0 (receipt.stamp.time - receipt.clock)
  let hole := ((r.gaps receipt.chain).filter (·.before.all (·.place ≤ receipt.place))).getLast?
  if receipt.journal.isSome ∧ hole.any (fun hole => made ≤ (r.extent hole).latest) then made else none

/-- B4. If the holder may have been out of reach in a stretch of time, this is when it was back. -/
def backInReach (earliest latest : Int) : Option Int :=
  let away := ((r.gaps "@deaf").filter (·.before.any (·.journal.isSome))).map r.extent
  ((away.filter fun hole => hole.earliest ≤ latest ∧ earliest ≤ hole.latest).map (·.latest)).max?

def acknowledged (receipt : Statement) (message : Message) : Event :=
  let event := r.event receipt message
  let sent := r.sent message
  if r.word.custodial then
    -- An inferred arrival came between the sending and the citing, and no later than agreed.
    let agreed := (r.word.governance.delivery message).elim never fun delay =>
      if (r.backInReach sent.earliest (sent.latest + delay)).isSome then never else sent.latest + delay
    if r.isInferred receipt message then
      .between message (min sent.earliest event.earliest.time) (min event.latest.time agreed)
    else event
  else
    let event := (r.perhapsAgain receipt message).elim event event.since
    -- A party chooses when to sign a receipt. Unless that was prompt, the message may have been there sooner.
    if r.reading.wide ∧ r.holder ∈ message.recipients ∧ r.word.governance.latency < event.latest.time - sent.earliest
    then event.since sent.earliest else event

def receipt (said : Statement) (kind : String) : Option Event :=
  match said.acknowledged.filter (·.kind = kind) with
  | none => some (r.event said { id := said.acknowledges.getD "", kind }).doubtful
  | some message => if message.author = r.holder then none else some (r.acknowledged said message)

def receipts (kind : String) : List Event :=
  (r.word.statements.filter fun said =>
    said.sort = .receipt ∧ said.chain = kind ∧ r.reads said ∧ said.revision.isSome).filterMap (r.receipt · kind)

/-- To cite a message is to say that it had arrived, though not when. -/
def justBefore (said : Statement) (message : Message) : Event :=
  let citing := r.event said message
  { message, earliest := ⟨longAgo, firstPlace⟩, latest := ⟨citing.latest.time, citing.latest.place - 1⟩
    places := ⟨firstPlace, citing.places.latest - 1⟩, sure := citing.sure }

def onlyCited (kind : String) : List Event :=
  (r.word.statements.filter fun said => said.sort = .message ∧ r.reads said).flatMap fun said =>
    let named := (said.message.elim [] (·.named)).filterMap r.word.message
    (named.filter fun m => m.kind = kind ∧ m.author ≠ some r.holder ∧ r.word.coverage.wouldShowReceipt r.holder m).map
      (r.justBefore said)

/-- B3 and B4. A message that is addressed to the holder, and has no receipt. -/
def unacknowledged (message : Message) : Option Event :=
  let sent := r.sent message
  let delay := (r.word.governance.delivery message).filter fun _ => r.word.coverage.wouldShowReceipt r.holder message
  if r.word.custodial ∧ message.revision ∈ r.word.principal.accepted ∧ delay.isSome then
    delay.map fun delay => match r.backInReach sent.earliest (sent.latest + delay) with
      | none => .between message sent.earliest (sent.latest + delay)
      | some back =>
        (Event.between message sent.earliest (if r.reading.wide then never else max sent.latest back + delay)).doubtful
  -- That a custodian saw no arrival does not show that there was none.
  else if r.reading.wide ∨ r.word.custodial then some (Event.between message sent.earliest never).doubtful
  -- A sender can record a message and keep it back, so this can excuse the party and never convict it.
  else delay.map fun delay =>
    let skew := r.word.governance.grace
    (Event.between message (sent.earliest - skew) (sent.latest + delay + skew)).doubtful

/-- Each message arrives once, in the first of these ways that shows it. -/
def received (kind : String) : List Event :=
  let unheard := (r.timing.addressed.filter (·.kind = kind)).filterMap r.unacknowledged
  firstBy (·.message.id) (r.receipts kind ++ (r.onlyCited kind ++ unheard))

/-- On everybody's word, a party whose word just ends, as a wrecked robot's does, has said no more. That does not hold
of a custodian that went deaf, nor while a statement may be on its way, nor where another key signs for the party. -/
def endsInHole : Bool := r.reading ≠ .everybodysWord true || r.word.custodial || r.word.lostItsKey

def hidden (direction : Direction) (kind : String) (times places : Bounds) : Event :=
  { message := { kind, author := if direction = .sent then r.holder else none }
    earliest := ⟨times.earliest, places.earliest⟩, latest := ⟨times.latest, places.latest⟩
    places, direction, sure := false, many := true }

/-- S15. Whether anything may lie in what a certificate with a scope leaves out. -/
def isLeftOut (direction : Direction) (kind : String) : Bool :=
  let lacking := r.word.coverage.lacking r.holder
  (direction = .received && (!lacking.said.isEmpty || kind ∈ lacking.unseen)) ||
    (r.reading.wide || r.word.custodial) && (lacking.word || direction = .received && (lacking.sentTo.lookup kind).isSome)

def holes (direction : Direction) (kind : String) : List Event :=
  let tail : Hole := ⟨r.word.linked.getLast?, none, none⟩
  let afterEnd := if r.word.isOldImport then ⟨r.word.coverage.lastTime + 1, never⟩ else r.extent tail
  -- Or a party could hide an act by signing it wrongly.
  let void := r.word.statements.filter fun said =>
    r.reading.wide ∧ said.void ∧ said.chain = kind ∧ said.sort = if direction = .sent then .message else .receipt
  (r.gaps kind).map (fun hole => r.hidden direction kind (r.extent hole) (r.places hole)) ++
    (if r.endsInHole then [r.hidden direction kind afterEnd (r.places tail)] else []) ++
    (void.map r.when ++ (r.word.short r.reading.wide direction kind).toList ++
      if r.isLeftOut direction kind then [Bounds.mk longAgo never] else []).map (r.hidden direction kind · anywhere)

def events : Direction → String → List Event
  | .sent, kind => r.signed kind ++ r.claimed kind ++ r.holes .sent kind
  | .received, kind => r.received kind ++ r.holes .received kind

def history : History := ⟨r.word, r.reading.wide, r.events, r.tenures, none⟩

end Reader

def Evidence.history (evidence : Evidence) (holder : Principal) (reading : Reading) (upTo : Int) : History :=
  Reader.history ⟨evidence.word holder, evidence.timing holder.name upTo, reading⟩

namespace History
variable (history : History)

def holder : String := history.word.principal.name

/-- What the holder's word shows of a recorded message. -/
def eventOf (direction : Direction) (kind : String) (message : Message) : Option Event :=
  (history.events direction kind).find? fun event => message.recorded ∧ event.message = message

/-- What one of the holder's messages cites. Of one that is not recorded, that shows only the id. -/
def cited (message : Message) : Option Citations :=
  let find (id : String) := (history.word.message id).getD { id }
  message.cites.map fun ids => ⟨ids.map find, message.saw.map find, message.linked, history.links.map (· message)⟩

def scope (now : Event) (cited : Option Citations := some {}) : Scope :=
  { holder := history.holder, events := history.events, now, cited, links := history.links }

def owned : List Statement := history.word.statements.filter history.word.owns

/-- B8. Each statement at which the party's list of who holds a role is made afresh, or may have been. -/
def fresh : List Statement :=
  let named (said : Statement) := (said.latest.lookup "@governance").map (·.seq)
  (withPrevious history.owned).filterMap fun (previous, said) =>
    let expected := previous.bind fun last => if last.chain = "@governance" then last.seq else named last
    if (said.sort = .accept ∧ said.journal.isSome) ∨ (named said).any (some · ≠ expected) then said else none

/-- Whether it lists a principal in a role, or is a message to it or a receipt for one of its messages. -/
def _root_.Audita.Statement.mentions (said : Statement) (name role : String) : Bool :=
  (said.holders.lookup role).any (name ∈ ·) || said.message.any (name ∈ ·.recipients) ||
    said.acknowledged.any (·.author = some name)

/-- B8. Whether it knew of a holder of a role at the start, and went on knowing until the message was due. -/
def knewOf (name role : String) (start due : Event) : Bool :=
  let upTo (event : Event) (said : Statement) : Bool := ¬event.latest < ⟨said.clock, said.place⟩
  let earlier := history.fresh.filter (upTo start)
  let later := history.fresh.filter (!upTo start ·)
  history.word.isOldImport ||
    ((history.owned.any fun said => upTo start said && said.mentions name role && earlier.all (·.place ≤ said.place)) &&
      (later.filter (upTo due)).all (·.mentions name role))

/-- B7. A format-1 client blocked on the recorder at every statement, and could not sign for how long. -/
def mayHaveWaitedUntil (time : Int) : Bool :=
  !history.wide && !history.word.custodial &&
    history.word.statements.any fun said => said.journal = none ∧ time ≤ said.clock

/-- The clock at each of its statements, with how long it had waited for the recorder by then. -/
def waits : List (Int × Int) :=
  List.reverse <| (withPrevious history.owned).foldl (init := [])
    fun earlier (previous, said) =>
      let step := previous.elim 0 fun last => min (max 0 (said.waited - last.waited)) (said.clock - last.clock)
      (said.clock, earlier.head?.elim 0 (·.2) + step) :: earlier

/-- By how much a period is longer, since it stands still while the holder waits for the recorder. That is the party's
own word: it may save it from a conviction, and cannot clear it. -/
def extension (start : Event) (allowed : Int) : Int :=
  if history.wide then 0 else
    let waits := history.waits
    let soFar := (waits.filter (·.1 ≤ start.latest.time)).getLast?.elim 0 (·.2)
    let beyond := waits.find? fun (clock, waited) => start.latest.time - soFar + allowed < clock - waited
    max 0 ((beyond.or waits.getLast?).elim 0 (·.2) - soFar)

end History
end Audita
