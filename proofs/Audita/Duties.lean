import Audita.Evaluate
import Audita.Verdict

/-!
# Breaches

B2 to B8 of spec/duties.md. `Log.cases` lists every occasion on which a duty applied to a principal.
-/
namespace Audita

/-- The part of a log that is judged: a start, an end, and the ids of the messages in the window. -/
structure Span where
  start : Int
  stop : Int
  window : List String

/-- Breaks a tie in time after every position in a log. -/
def lastPosition : Int := 2 ^ 63

/-- B5. A required number that no decimal can spell is unknown. -/
def Value.sendable (value : Value) : Option Value :=
  let fits (n : Rat) : Bool := 10 ^ 40 % n.den = 0 ∧ n.abs < 10 ^ 40
  match value with
  | .number n => if fits n then value else none
  | .numbers items => if items.all fits then value else none
  | _ => value

/-- The place of one of the holder's messages, which is bound to `var`. -/
def Reader.placeOf (r : Reader) (var : String) (message : Message) : Place :=
  Place.bind { now := (message.stamp.on r.clock).exactly, cited := r.log.citedBy message } var
    (r.item (.message message.asSent))

/-- B3. Whether a message meets a prohibition's condition. -/
def Reader.forbids (r : Reader) (duty : Duty) (when : Term) (message : Message) : Truth :=
  r.holds (r.placeOf duty.var message) when

/-- B4. What the two clocks agree on. If that is true, it must be true in the wary readings too. -/
def Truth.settled (on : Clock → Bool → Truth) : Truth :=
  (Truth.agreed (on .recorder false) (on .signed false)).and (Truth.or ((on .recorder true).and (on .signed true)) none)

/-- An obligation whose time has started to run. -/
structure Occasion where
  duty : Duty
  terms : Obligation
  /-- The trigger, or the message that last met a recurring obligation, if one has. -/
  sighting : Option Sighting
  begins : Clock → Moment

/-- Who a message is owed to. `none` is nobody in particular. -/
abbrev Recipient := Option String

def Governance.recipients (governance : Governance) : List Recipient := none :: governance.principals.map (·.name)

namespace Occasion
variable (o : Occasion) (r : Reader) (period : Nat)

def deadline (clock : Clock) : Int := (o.begins clock).time + period * o.terms.within

def cited : List Message := if o.terms.trigger.isSome then (o.sighting.map (·.message)).toList else []

/-- When the time began to run. -/
def start : Bounds := (o.sighting.map (·.bounds r.clock r.wary)).getD (o.begins r.clock).exactly

/-- The trigger's place. -/
def place : Place :=
  match o.terms.trigger, o.sighting with
  | some trigger, some sighting => Place.bind { now := o.start r } trigger.var (r.item (.message sighting))
  | _, _ => { now := o.start r }

def required (term : Term) : Option Value := (r.eval (o.place r) term).bind (·.sendable)

/-- The message has the required fields and meets `where`. -/
def fits (sighting : Sighting) : Truth :=
  let item := r.item (.message sighting)
  let same := Truth.all o.terms.fields fun (field, term) =>
    (item (.field field)).bind fun given => (o.required r term).map (given = ·)
  same.and (r.holds ((o.place r).bind o.duty.var item) o.terms.test)

def arises : Truth :=
  match o.terms.trigger, o.sighting with
  | some trigger, _ => r.holds (o.place r) trigger.test
  | none, some sighting => o.fits r sighting
  | none, none => some true

/-- B5. The principals that `to` names. -/
def addressees : Option (List String) :=
  let active := r.log.governance.principals.filter (·.active (o.begins r.clock))
  match o.terms.to with
  | .anyone => some []
  | .role role => some ((active.filter fun p => role ∈ p.roles ∧ p.name ≠ r.holder).map (·.name))
  | .principal term => (r.eval (o.place r) term).map fun name => (active.map (·.name)).filter (.text · = name)

/-- B5. The later of `grace` before the trigger and, for a received trigger, its sealing. -/
def knownBy (grace : Int) : Moment :=
  let early : Moment := ⟨(o.begins .recorder).time - grace, lastPosition⟩
  match o.terms.trigger, o.sighting with
  | some { direction := .received, .. }, some sighting => max early (sighting.message.stamp.on .recorder)
  | _, _ => early

/-- B5. It came to hold the role so late that the holder may have responded without knowing of it. -/
def newcomer (governance : Governance) (earliest : Moment) (name : String) : Bool :=
  let moments := earliest :: if o.terms.to matches .role _ then [o.knownBy governance.grace] else []
  o.terms.trigger.isSome && !governance.principals.any fun p => p.name = name ∧ moments.all p.active

/-- B5. Whether it must be told. That is unknown for a newcomer, and if `to` names a stranger, to whom nothing can be
sent. -/
def mustTell (recipient : Recipient) : Truth :=
  (o.addressees r).bind fun names =>
    match recipient with
    | some name =>
      if name ∈ names ∧ o.newcomer r.log.governance (o.start r).earliest name then none else some (name ∈ names)
    | none => if names ≠ [] then some false else if o.terms.to matches .principal _ then none else some true

/-- B6. A moment is after the start. A trigger with no receipt may have arrived at once, so only positions count. -/
def precedes (start : Bounds) (moment : Moment) : Bool :=
  if start.earliest = start.latest ∧ o.cited.any (·.stamp.position = start.latest.position) then
    start.latest.position < moment.position
  else start.earliest < moment

/-- The holder's messages of the required kind that went to a recipient after the start and by the deadline. -/
def sentInTime (recipient : Recipient) : List Sighting :=
  (r.log.history r.holder r.clock .sent o.duty.kind).filter fun s =>
    o.precedes (o.start r) (s.moment r.clock) ∧ (s.moment r.clock).time ≤ o.deadline period r.clock ∧
      recipient.all (· ∈ s.message.to)

/-- B6. It had to be told, and no response went to it. -/
def unmet (recipient : Recipient) : Truth :=
  (o.mustTell r recipient).and (Truth.all (o.sentInTime r period recipient) fun s => (o.fits r s).not)

/-- B6. The required message, as `unless` sees it at some moment. -/
def draft (now : Bounds) : Item
  | .field field => (o.terms.fields.lookup field).bind (o.required r)
  | .author => some (.text r.holder)
  | .to => (o.addressees r).map .texts
  | .time => now.seconds
  | .id => some (.text "")
  | .cites => some (.texts (o.cited.map (·.id)))
  | _ => none

/-- B6. `unless` holds at one end of the period. -/
def excused : Truth :=
  let begins := o.begins r.clock
  let deadline := o.deadline period r.clock
  let ends : List Moment :=
    [max ⟨begins.time, begins.position + 1⟩ ⟨deadline - o.terms.within, 0⟩, ⟨deadline, lastPosition⟩]
  let doubt := begins.time - (o.start r).earliest.time
  Truth.any (ends.map fun e => Bounds.mk (if doubt = 0 then e else ⟨e.time - doubt, -2⟩) e) fun now =>
    r.holds (Place.bind { o.place r with now, cited := o.cited } o.duty.var (o.draft r now)) o.terms.excuse

/-- B6, on one clock. -/
def owedOn (span : Span) (recipient : Recipient) : Truth :=
  Truth.and (some (o.deadline period r.clock < span.stop)) <|
    (o.arises r).and ((o.excused r period).not.and (o.unmet r period recipient))

/-- B8. It certainly never arose, or was met by the end of this period. -/
def over : Bool :=
  o.arises r = some false ∨ Truth.any r.log.governance.recipients (o.unmet r period) = some false

variable (log : Log) (holder : Principal) (superseded : Option Moment) (span : Span)

/-- B7. The holder may have been kept from recording its response. -/
def inDoubt : Bool :=
  let deadline := o.deadline period .recorder
  let limit := deadline + log.governance.grace
  let lags := o.sighting.isNone &&
    (log.history holder.name .recorder .sent o.duty.kind).any (deadline < ·.message.stamp.recorded)
  let opens := if o.terms.trigger.isSome then (o.sighting.map (·.earliest .recorder |>.time)).getD 0
    else deadline - o.terms.within
  let unbound := o.sighting.any fun s => (log.accepted holder.name s.message.revision).any fun accepted =>
    (s.moment .recorder).position = s.message.stamp.position ∧ s.earliest .recorder < accepted.on .recorder
  superseded.any (·.time ≤ limit) || unbound || log.resumed.any (opens ≤ · + log.governance.grace) ||
  (holder.keys.drop 1).any (fun (change, _) => opens ≤ change.time ∧ change.time ≤ limit) ||
  (!log.movedOn holder.name (o.deadline period .signed) && (lags || log.lastTime ≤ limit))

/-- B4, B6 and B7. Whether the message is owed to a recipient. -/
def owed (recipient : Recipient) : Truth :=
  (Truth.settled fun clock wary => o.owedOn ⟨log, holder.name, clock, wary⟩ period span recipient).and
    (if o.inDoubt period log holder superseded then none else some true)

/-- B8. A period does not fall due if the obligation was over before it. -/
def breached : Truth :=
  if 1 < period ∧ o.over ⟨log, holder.name, .recorder, false⟩ (period - 1) then some false
  else Truth.any log.governance.recipients (o.owed period log holder superseded span)

/-- B8. The periods that begin before the span ends, the revision is superseded, or the key is revoked. -/
def periods : List Nat :=
  let recurs (period : Nat) : Bool :=
    let deadline := o.deadline period .recorder
    o.terms.trigger.isNone ∧ deadline < span.stop ∧ superseded.all (deadline < ·.time) ∧
      holder.active ⟨deadline, lastPosition⟩
  let most := ((span.stop - (o.begins .recorder).time) / o.terms.within).toNat
  1 :: ((List.range' 1 most).takeWhile recurs).map (· + 1)

end Occasion

namespace Log
variable (log : Log) (holder : Principal) (span : Span)

/-- B5 and B8. Each start of an obligation's time that the span takes. -/
def occasions (duty : Duty) (terms : Obligation) (accepted : Stamp) (superseded : Option Moment) : List Occasion :=
  let earliest := span.start - terms.within
  let (direction, kind) := (terms.trigger.map fun t => (t.direction, t.kind)).getD (.sent, duty.kind)
  let starts := (log.history holder.name .recorder direction kind).filter fun s =>
    let seen := s.moment .recorder
    earliest ≤ seen.time ∧ seen.time ≤ span.stop ∧
      accepted.position < seen.position ∧ superseded.all (seen.position < ·.position)
  let outset : List Occasion :=
    if terms.trigger.isSome then []
    else [⟨duty, terms, none, fun clock => ⟨max earliest (accepted.on clock).time, accepted.position⟩⟩]
  let triggered : List Occasion := starts.map fun s => ⟨duty, terms, some s, s.moment⟩
  if superseded.any (·.time < span.start) then []
  else (outset ++ triggered).filter fun o => holder.active (o.begins .recorder)

/-- The cases of one duty, in a revision that the holder accepted. -/
def casesOf (revision : Nat) (accepted : Stamp) (duty : Duty) : List Case :=
  match duty.rule with
  | .prohibition when =>
    let judged := log.messages.filter fun m =>
      m.author = holder.name ∧ m.id ∈ span.window ∧ m.kind = duty.kind ∧ m.revision = revision
    judged.map fun message =>
      ⟨⟨revision, duty.name, message.id, none, duty.guards⟩,
        Truth.settled fun clock wary => Reader.forbids ⟨log, holder.name, clock, wary⟩ duty when message⟩
  | .obligation terms =>
    let superseded := log.governance.revisions[revision + 1]?.map (·.1)
    (log.occasions holder span duty terms accepted superseded).flatMap fun o =>
      (o.periods holder superseded span).map fun period : Nat =>
        ⟨⟨revision, duty.name, o.sighting.map (·.message.id), period, duty.guards⟩,
          o.breached period log holder superseded span⟩

/-- B2. A principal holds the duties of its roles, in each revision that it accepted. -/
def cases : List Case :=
  log.governance.revisions.zipIdx.flatMap fun ((_, registry), revision) =>
    (log.accepted holder.name revision).toList.flatMap fun accepted =>
      (registry.duties.filter (·.role ∈ holder.roles)).flatMap (log.casesOf holder span revision accepted)

/-- None of the principal's breaches is true or unknown. -/
abbrev Kept : Prop := ∀ case ∈ log.cases holder span, case.breached = some false

end Log

/-- D4. No duty of any revision reads `slice`. The checker refuses a registry in which one does. -/
abbrev Governance.Grounded (governance : Governance) : Prop :=
  ∀ revision ∈ governance.revisions, ∀ duty ∈ revision.2.duties, ∀ term ∈ duty.rule.terms, term.grounded

/-- D7. Every obligation gives some time to meet it. -/
abbrev Governance.Timed (governance : Governance) : Prop :=
  ∀ revision ∈ governance.revisions, ∀ duty ∈ revision.2.duties, duty.rule.timed

end Audita
