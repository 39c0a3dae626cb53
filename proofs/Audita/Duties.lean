import Audita.Obligation

/-! # Whether each principal kept its duties (spec/duties.md, B5, B6, B9 and B10)

Each duty is read twice, by one evaluator.
-/
namespace Audita

/-- Convict a party only on its own word. Clear it only on everybody's. -/
def judgment (ownWord everybodysWord : Truth) : Truth := .settle (ownWord = some true) (everybodysWord = some false)

/-- The part of a log that is judged. A deadline at or after `stop` is pending. -/
structure Span where
  start : Int
  stop : Int
  /-- The ids of the messages to judge. Some may be unrecorded. -/
  messages : List String
  /-- S3. Whether any older message that the evidence lacks may belong among them. -/
  anyAge : Bool := false
  /-- The harm's time, from which B10 limits the periods of an obligation that recurs. -/
  harm : Option Int := none

/-- One duty, on one occasion. -/
structure Case where
  holder : String
  duty : String
  guards : Option (List String)
  /-- The id of what a prohibition judges, or of what started an obligation's time running. It is empty for a hole. -/
  message : Option String
  /-- For an obligation, which of its periods this is, from 1. -/
  period : Option Nat := none
  /-- Whether the duty was broken, in each reading. -/
  ownWord : Truth
  everybodysWord : Truth
  /-- For an obligation, whether its message was omitted, by recipient. -/
  owed : List (String × Truth) := []
  /-- Whether everybody's word gives an omission the same deadline, fields and recipients as the holder's own. -/
  undisputed : Bool := true
  /-- If it is owed to a role: the holders that have been revoked, and do not count. -/
  revoked : List String := []
  /-- S6. For an obligation, the message that it requires, with the deadline as its time. -/
  required : Message := {}
  /-- B10. The first deadline from a moved start stands for one before the span, which may be sooner by this much. -/
  sooner : Int := 0
  /-- For an obligation, what started its time running, in everybody's word. -/
  start : Option Event := none
  deriving DecidableEq

def Case.breached (case : Case) : Truth := judgment case.ownWord case.everybodysWord

/-- Whether a prohibition's condition holds of an event. It is broken by signing, so an attempt counts. -/
def History.forbids (history : History) (duty : Duty) (when : Term) (event : Event) : Truth :=
  ((history.scope event (history.cited event.message)).bind duty.var (.held event)).holds when

/-- B9. The message as it would have been sent, had its author not waited for the recorder since it asked a gate. -/
def History.withoutWaiting (history : History) (event : Event) : Option Event := do
  let word := history.word
  let answers := event.message.citations.map word.message
  let decisions := (answers.filterMap id).filter (·.kind = "decision")
  guard (!word.custodial ∧ (none ∈ answers ∨ decisions ≠ []))
  let said ← history.owned.find? (·.id = event.message.id)
  let proposals := word.statements.filter fun each =>
    each.sort = .message ∧ each.chain = "proposal" ∧ !each.void ∧ each.place < said.place
  let last ← proposals.getLast?
  let answered := (proposals.find? fun each => decisions.any (each.id ∈ ·.citations)).getD last
  -- An answer that is not recorded may be to any proposal.
  let (first, last) := if none ∈ answers then (proposals.headD last, last) else (answered, answered)
  let wait (proposal : Statement) := max 0 (min (said.waited - proposal.waited) (said.clock - proposal.clock))
  guard (0 < wait first)
  let times : Bounds := ⟨said.clock - wait first, said.clock - wait last⟩
  return { event with
    message := { event.message with time := times }
    earliest := ⟨times.earliest, first.place + 1⟩, latest := ⟨times.latest, said.place - 1⟩
    places := ⟨first.place + 1, said.place - 1⟩ }

/-- A slow answer from a gate must not convict the party that waited for it. -/
def History.convicts (history : History) (duty : Duty) (when : Term) (event : Event) : Truth :=
  (history.forbids duty when event).filter fun broken =>
    !broken || (history.withoutWaiting event).all (history.forbids duty when · = some true)

def Tenure.mayHold (tenure : Tenure) (event : Event) : Bool :=
  tenure.began.precedes event ≠ some false ∧ tenure.ended.all (event.precedes · ≠ some false)

/-- A recurring duty's time runs from its acceptance, or from `time` if that is later. -/
def Tenure.watchedFrom (tenure : Tenure) (time : Int) : Event :=
  let began := tenure.began
  let earliest := Moment.mk time (firstPlace - 1)
  if time ≤ began.earliest.time then began
  else { began with earliest, latest := max earliest began.latest, places := ⟨began.places.earliest, lastPlace⟩ }

def Event.overlaps (event : Event) (start stop : Int) : Bool := start ≤ event.latest.time ∧ event.earliest.time ≤ stop

/-- The part of a hole that lies in a stretch of time. -/
def Event.clip (event : Event) (start stop : Int) : Event :=
  { event with earliest := max event.earliest ⟨start, firstPlace⟩, latest := min event.latest ⟨stop, lastPlace⟩ }

/-- What starts an obligation's time running: its trigger, or if it recurs, its own message. -/
def Obligation.startedBy (terms : Obligation) (duty : Duty) : Direction × String :=
  terms.trigger.elim (.sent, duty.kind) fun trigger => (trigger.direction, trigger.kind)

/-- A principal's two histories, and the span in which it is judged. -/
structure Holder where
  own : History
  wide : History
  span : Span

namespace Holder
variable (h : Holder)

def duties (revision : Nat) : List Duty := h.own.word.governance.duties h.own.word.principal revision

def prohibitions (revision : Nat) : List (Duty × Term) :=
  (h.duties revision).filterMap fun duty => duty.prohibition.map (duty, ·)

def case (duty : Duty) (message : Option String) (ownWord everybodysWord : Truth) : Case :=
  { holder := h.own.holder, duty := duty.name, guards := duty.guards, message, ownWord, everybodysWord }

/-- The prohibitions on the messages that are recorded in the holder's name. -/
def judged : List Case :=
  let sent := h.own.word.governance.kinds.flatMap (h.wide.events .sent)
  (sent.filter fun event => event.message.recorded ∧ event.message.id ∈ h.span.messages).flatMap fun event =>
    ((h.prohibitions event.message.revision).filter (·.1.kind = event.message.kind)).map fun (duty, when) =>
      h.case duty event.message.id ((h.own.eventOf .sent duty.kind event.message).bind (h.own.convicts duty when))
        (h.wide.forbids duty when event)

/-- What a hole may hide, and what others say that the holder sent, can be open and never a breach. -/
def unseen : List Case :=
  h.wide.tenures.flatMap fun tenure => (h.prohibitions tenure.revision).flatMap fun (duty, when) =>
    let events := (h.wide.events .sent duty.kind).filter fun event => !event.message.recorded ∧ tenure.mayHold event
    let old (event : Event) : Bool := h.span.anyAge ∧ event.many ∧ event.earliest.time < h.span.start
    let mayBreak (event : Event) : Bool :=
      if event.message.id ∈ h.span.messages then h.wide.forbids duty when event ≠ some false
      -- What follows a word's end is in the span only if it can have been made before the report.
      else event.overlaps h.span.start (if never ≤ event.latest.time then h.span.stop - 1 else h.span.stop) ∧
        h.wide.forbids duty when (event.clip h.span.start h.span.stop) ≠ some false
    -- What a certificate says that it lacks was recorded before the window (R18).
    let lacking (event : Event) : Bool :=
      event.many ∧ event.places = anywhere ∧ h.wide.word.short true .sent duty.kind = event.times
    -- S3. An old message that is carried may be behind what is left out, just as one that is not carried may.
    let unjudged := (h.wide.events .sent duty.kind).filter fun event => h.span.anyAge ∧ tenure.mayHold event ∧
      event.message.stamp.any (·.time < h.span.start) ∧ event.message.id ∉ h.span.messages
    let last := (sortBy ([·.message.position]) unjudged).getLast?.toList
    (last ++ events.filter old ++ (events.eraseP lacking).filter mayBreak).map fun event => h.case duty event.message.id none none

/-- The same occasion in the holder's own word, if that has it. `message` is what started the time running. -/
def ownOccasion (wide : Occasion) (message : Option Message) : Option Occasion :=
  (h.own.tenures.find? (·.revision = wide.tenure.revision)).bind fun tenure =>
    let source := wide.terms.startedBy wide.duty
    (message.elim (some (tenure.watchedFrom (h.span.start - wide.terms.within))) (h.own.eventOf source.1 source.2)).map
      fun start => { wide with history := h.own, tenure, start }

def omission (wide : Occasion) (own : Option Occasion) (message : Option Message) : Case :=
  let byOwn := own.elim [] (·.owed h.span.stop)
  let byAll := wide.owed h.span.stop
  let owed := ((byOwn ++ byAll).map (·.1)).eraseDups.map fun name =>
    (name, judgment ((byOwn.lookup name).getD false) ((byAll.lookup name).getD false))
  let ownWord := own.bind (·.breached h.span.stop)
  let revoked := h.own.word.governance.principals.filter fun peer =>
    (if let .role role := wide.terms.to then peer.roles.contains role else false) && peer.keys.any (·.2 = []) &&
      (owed.lookup peer.name).isNone
  let shown := (own.filter fun _ => ownWord = some true).getD wide
  { h.case wide.duty (message.map (·.id)) ownWord (wide.breached h.span.stop) with
    period := wide.period, owed, revoked := revoked.map (·.name)
    required := shown.required shown.deadline, start := wide.start
    sooner := if shown.isMoved ∧ shown.period = 1 then shown.terms.within else 0
    undisputed := (ownWord = some true → own.all fun own => own.deadline = wide.deadline ∧ own.fields = wide.fields) ∧
      owed.all (·.2 ≠ none) }

/-- A recurring obligation falls due again after each period that passes without its message. -/
def periods (h : Holder) (message : Option Message) (wide : Occasion) : (remaining : Nat) → List Case
  | 0 => []
  | remaining + 1 =>
    let own := h.ownOccasion wide message
    if wide.arises = some false ∧ own.all (·.arises ≠ some true) then [] else
      let isLast := wide.terms.trigger.isSome ∨ wide.met ∨ h.span.stop ≤ wide.deadline.earliest ∨
        wide.tenure.ended.any (·.latest.time ≤ wide.deadline.earliest)
      -- A report may be recorded months after its harm. The periods from here on are one case, which is open.
      let isFar := wide.terms.trigger.isNone ∧ !wide.met ∧ wide.deadline.earliest < h.span.stop ∧
        h.span.harm.any (· + 1000 * wide.terms.within < wide.deadline.earliest)
      h.omission wide own message ::
        if isFar then [{ h.case wide.duty (message.map (·.id)) none none with period := some (wide.period + 1) }]
        else if isLast then [] else h.periods message { wide with period := wide.period + 1 } remaining

/-- Each occasion of an obligation that may have arisen by the span's end, and may fall due after its start. -/
def occasions (tenure : Tenure) (duty : Duty) (terms : Obligation) : List (Option Message × Event) :=
  let since := h.span.start - terms.within
  let source := terms.startedBy duty
  let events := (h.wide.events source.1 source.2).filter fun e => e.overlaps since h.span.stop ∧ tenure.mayHold e
  if tenure.ended.any (·.latest.time < since) then [] else
    (if terms.trigger.isNone then [(none, tenure.watchedFrom since)] else []) ++
      events.map fun event => (some event.message,
        if event.many then event.clip since h.span.stop
        -- A message of no known age would start periods without end.
        else if terms.trigger.isNone ∧ event.earliest.time < since then event.clip since never else event)

def obligations : List Case :=
  h.wide.tenures.flatMap fun tenure => (h.duties tenure.revision).flatMap fun duty =>
    duty.obligation.toList.flatMap fun terms => (h.occasions tenure duty terms).flatMap fun each =>
      -- A period lasts at least a nanosecond, so this many reach the end of the span.
      h.periods each.1 ⟨h.wide, duty, terms, tenure, each.2, 1⟩ ((h.span.stop - each.2.earliest.time).toNat + 1)

/-- Every occasion on which a duty applied in the span, or may have. -/
def cases : List Case := h.judged ++ h.unseen ++ h.obligations

end Holder

def Evidence.holder (evidence : Evidence) (principal : Principal) (span : Span) (settled : Bool) : Holder :=
  ⟨evidence.history principal .ownWord span.stop, evidence.history principal (.everybodysWord settled) span.stop, span⟩

/-- Everybody's word shows that it kept each duty in the span. -/
abbrev Evidence.Clears (evidence : Evidence) (principal : Principal) (span : Span) : Prop :=
  ∀ case ∈ (evidence.holder principal span true).cases, case.breached = some false

end Audita
