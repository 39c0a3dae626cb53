import Audita.Fast.Cases
import Audita.Fast.Histories
import Audita.Incident.Record

/-! # The report, the harm rule and the range (spec/slice.md, S1, S2 and S10) -/
namespace Audita

/-- The same history, with the events of each kind worked out at most once. -/
def History.remembered (history : History) : History :=
  let table := history.word.governance.kinds.map fun kind =>
    (kind, Thunk.mk fun _ => history.events .sent kind, Thunk.mk fun _ => history.events .received kind)
  { history with
    events := fun direction kind => match table.lookup kind, direction with
      | some (sent, _), .sent => sent.get
      | some (_, received), .received => received.get
      | none, _ => history.events direction kind }

/-- Where an expression reads no history. -/
def Scope.bare (links : Option Links := none) : Scope :=
  { holder := "", events := fun _ _ => [], now := .between {} longAgo never, links }

/-- The fields of one variable that an expression names. -/
def Term.fieldsOf (var : String) : Term → List Field
  | .read name (.field field) => if name = var then [field] else []
  | .unary _ a => a.fieldsOf var
  | .binary _ a b | .and a b | .or a b => a.fieldsOf var ++ b.fieldsOf var
  | .ite a b c | .fold _ _ _ a b c => a.fieldsOf var ++ b.fieldsOf var ++ c.fieldsOf var
  | .foldList _ _ list a b c => list.fieldsOf var ++ a.fieldsOf var ++ b.fieldsOf var ++ c.fieldsOf var
  | _ => []

/-- S1. The harm's time and its last moment, unless they are unknown. -/
def Harm.timeOf (harm : Harm) (report : Message) : Option Bounds :=
  -- A field is no truer than its source's clock.
  let vague := report.signed.latest - report.signed.earliest
  let given : Option Bounds := harm.time.elim report.signed fun term =>
    match ((Scope.bare.bind harm.var (.cited report)).eval term).range with
    | ⟨.finite low, .finite high⟩ =>
      let time := (low * 1000000000).floor
      if low = high then some ⟨time - vague, time + vague⟩
      -- Any other range comes of a missing field, and whoever withheld that would choose the time.
      else if high - low ≤ seconds vague ∧ (term.fieldsOf harm.var).all (report.fields.lookup · |>.isSome)
      then some ⟨time, time + vague⟩ else none
    | _ => none
  let held (time : Int) := max 0 (min time report.recordedAt)
  given.map fun times => ⟨held times.earliest, held times.latest⟩

/-- S1. The first revision that declares the harm, of those since the earliest act that the report names. -/
def Record.harmRule (record : Record) (report : Message) (name : String) : Option (Nat × Harm) :=
  let earliest := ((report.named.filterMap record.evidence.message).map (·.position)).foldr min report.position
  ((List.range (record.inForce report.position + 1)).drop (record.inForce earliest)).findSome? fun revision =>
    (((record.rules revision).harms.lookup name).filter (·.kind = report.kind)).map (revision, ·)

/-- S12. Those of some links that apply to a message. -/
def Evidence.applying (evidence : Evidence) (message : Message) (links : List Link) : List Link :=
  links.filter fun link => (message.citations.filterMap evidence.message).all (·.kind ≠ link.kind)

/-- One incident: a report, the rule for its harm, and the harm's time. -/
structure Setting where
  record : Record
  /-- The record's evidence, with each message marked by the links that apply to it. -/
  evidence : Evidence
  report : Message
  name : String
  harm : Harm
  /-- The revision of the harm rule. -/
  revision : Nat
  time : Int
  lastMoment : Int
  /-- When each statement was made, on everybody's word. -/
  widened : List (Said × Bounds)

def Record.setting (record : Record) (report : Message) (name : String) (revision : Nat) (harm : Harm) (times : Bounds) : Setting :=
  let mark (message : Message) : Message :=
    let kind := (record.rules (if message.id = report.id then revision else message.revision)).kind message.kind
    { message with linked := ((record.evidence.applying message kind.links).map (·.kind)).eraseDups }
  let evidence := { record.evidence with messages := record.evidence.messages.map mark }
  ⟨record, evidence, mark report, name, harm, revision, times.earliest, times.latest, evidence.widened⟩

namespace Setting
variable (s : Setting)

def governance : Governance := s.evidence.governance

/-- The start of the window, and of the period. -/
def start : Int := max 0 (s.time - s.harm.window)

/-- The end of the period. -/
def stop : Int := s.report.recordedAt

/-- When a certified message was made, on everybody's word (B3). -/
def widely (message : Message) : Bounds := Timing.made ⟨s.widened, [], []⟩ message

/-- The same, where no bystander can move it by the clock in a receipt. -/
def made (message : Message) : Bounds :=
  let wide := s.widely message
  ⟨max wide.earliest (min wide.latest message.signed.earliest), wide.latest⟩

/-- S1. The harm's latest time. -/
def latest : Int := min s.stop (max s.lastMoment (s.time + (s.widely s.report).latest - s.report.signed.earliest))

/-- S2. -/
def hasFixedRange : Bool :=
  let (range, ends) := (s.record.range, s.stop + s.governance.grace)
  range.head?.any (fun first => first.time < s.start ∨ first.position = 0) && range.tail.all (s.start ≤ ·.time) &&
    range.getLast?.any fun last =>
      if s.record.endsShort then last.time = ends
      else range.dropLast.all (·.time ≤ ends) ∧ (ends < last.time ∨ last.position + 1 = s.record.size)

/-- S10. Whether nothing of a party's may still be on its way to the recorder. -/
def settled (principal : Principal) : Bool :=
  s.record.range.getLast?.any (s.stop + s.governance.grace ≤ ·.time) ||
    (s.evidence.word principal).linked.getLast?.any (s.stop ≤ ·.clock)

/-- S10. -/
def isUnsettled : Bool :=
  s.governance.principals.any fun principal => !s.settled principal && principal.accepted.any fun revision =>
    (s.record.rules revision).kinds.any fun (_, kind) => kind.safeguard && kind.senders.any (· ∈ principal.roles)

def reader (principal : Principal) (reading : Reading) : Reader :=
  ⟨s.evidence.word principal, s.evidence.timing principal.name s.stop s.widened, reading⟩

/-- S15. Whether something that would tell when a message was made may be left out. -/
def wordIsLacking (message : Message) : Bool := message.author.any (s.evidence.coverage.lacking · |>.word)

/-- S15. Whether one of these names an unrecorded message. Whatever a receipt calls that, it may be any that is left out. -/
def mayLackAnAct (messages : List Message) : Bool :=
  s.evidence.coverage.leftOut.any (!·.2.said.isEmpty) && messages.any fun message =>
    (s.evidence.coverage.first ≤ message.position ∨ s.record.opened < message.position) ∧
      message.named.any (s.evidence.message · |>.isNone)

/-- S3. -/
def inPeriod (message : Message) : Bool :=
  message.id ≠ s.report.id ∧ s.start ≤ message.recordedAt ∧
    (message.position < s.report.position ∨ (s.widely message).earliest < s.stop)

/-- S3. Whether what an ancestor is tied to is an ancestor too. -/
def isFollowed (message : Message) : Bool :=
  message.recorded && (s.start ≤ message.recordedAt || (s.record.kindOf message).standing)

/-- R6. A certified message, or an unrecorded one as its first receipt gives it. -/
def message (id : String) : Message :=
  match s.evidence.message id with
  | some certified => certified
  | none => (s.evidence.receipts id).head?.elim { id } fun receipt =>
    { id, kind := receipt.chain, revision := receipt.revision.getD 0
      author := receipt.sender.filter fun name => (s.record.enrolled.lookup name).any (· < receipt.stamp.position) }

/-- R12. Whether the evidence holds a kind back to a time, or says that it does not (R18). -/
def reachesBack (kind : String) (time : Int) : Bool :=
  (s.evidence.coverage.cuts.lookup kind).all fun cut => cut.short || cut.time < time - s.governance.lag kind

end Setting
end Audita
