import Audita.Events

/-! # A log, once it is verified (spec/record.md)

These definitions start where signatures, hashes and governance have been checked. A revision is named by its number,
and a key by any text.
-/
namespace Audita

structure Principal where
  name : String
  roles : List String
  /-- From each time on the recorder's clock, the keys that sign for it: none once it is revoked. -/
  keys : List (Int × List String)
  /-- The keys of its word. There are none if a custodian speaks for it. -/
  ownKeys : List String
  /-- The revisions that were accepted in its name. -/
  accepted : List Nat

structure Governance where
  grace : Int
  latency : Int
  imported : Bool := false
  principals : List Principal
  revisions : List Registry

inductive Said.Sort where
  | accept | handover | message | receipt | heartbeat
  deriving DecidableEq

/-- An earlier statement of the same journal. -/
structure Earlier where
  seq : Int
  clock : Int
  deriving DecidableEq

/-- One statement in a party's name. -/
structure Said where
  author : String
  sort : Said.Sort
  chain : String
  id : String
  stamp : Stamp
  clock : Int
  /-- `none` for the custodian's key. -/
  key : Option String
  revision : Option Nat
  /-- It is well signed and breaks a rule. It shows only that its author said something then. -/
  void : Bool := false
  seq : Option Int
  prev : Option String
  /-- `none` in format 1, which has none of the next four either. -/
  journal : Option String
  latest : List (String × Earlier) := []
  attempts : List Int := []
  waited : Int := 0
  earliest : Option Int := none
  /-- A format-1 message's `@attempt`. -/
  restart : Option String := none
  /-- For a receipt: the message's id, and in format 2 its author. -/
  acknowledges : Option String := none
  sender : Option String := none
  /-- For an acceptance: whom its author knew to hold each role. -/
  holders : List (String × List String) := []
  deriving DecidableEq

def Said.number (said : Said) : Int := said.seq.getD 0

/-- R15. A heartbeat takes no number. -/
def Said.nextNumber (said : Said) : Int := said.number + if said.sort = .heartbeat then 0 else 1

/-- R15. Whether no numbered statement lies between the two. -/
def Said.follows (said before : Said) : Bool :=
  before.seq.isSome ∧ said.journal = before.journal ∧ said.seq = some before.nextNumber ∧
    said.prev = if before.sort = .heartbeat then before.prev else some before.id

def Said.asSigned (said : Said) : Bounds := ⟨said.earliest.getD said.clock, said.clock⟩

/-- R12. The evidence holds all of a chain that is after this position, or later than this time. -/
structure Cut where
  position : Int
  time : Int
  /-- R18. The certificate says that it lacks what came before. -/
  short : Bool := false

/-- R20. What a certificate with a scope leaves out of one party's traffic, by the recorder's tallies. -/
structure Lacking where
  /-- The size of what it said in each chain, and of what it was sent of each kind. None is 0. -/
  said : List (String × Int) := []
  sentTo : List (String × Int) := []
  odd : Bool := false
  /-- S15. The kinds of which it may have had a message that is left out, since it names one that is not certified. -/
  unseen : List String := []

/-- S15. -/
def Lacking.word (lacking : Lacking) : Bool := !lacking.said.isEmpty || lacking.odd

/-- How much of the log is carried. -/
structure Coverage where
  /-- The position at which the range starts, and the time at which it ends. -/
  first : Int := 0
  lastTime : Int
  lastOutage : Option Int := none
  cuts : List (String × Cut) := []
  leftOut : List (String × Lacking) := []

def Coverage.lacking (coverage : Coverage) (name : String) : Lacking := (coverage.leftOut.lookup name).getD {}

/-- Whether an older message of that chain may be on its way still. -/
def Coverage.isRecent (coverage : Coverage) (cut : Cut) : Bool := coverage.first - 500 ≤ cut.position

/-- Whether the evidence would carry a party's receipt for a message, if there were one (R12, S15). -/
def Coverage.wouldShowReceipt (coverage : Coverage) (name : String) (message : Message) : Bool :=
  (coverage.cuts.lookup message.kind).all (·.position < message.position) && (coverage.lacking name).said.isEmpty

structure Evidence where
  governance : Governance
  coverage : Coverage
  /-- In log order. -/
  said : List Said
  messages : List Message

def Evidence.message (evidence : Evidence) (id : String) : Option Message := evidence.messages.find? (·.id = id)

def Governance.kinds (governance : Governance) : List String := (governance.revisions.flatMap (·.kinds)).eraseDups

def Governance.delivery (governance : Governance) (message : Message) : Option Int :=
  governance.revisions[message.revision]?.bind (·.delivered.lookup message.kind)

/-- R12. By how much an event of a kind can be later than the recording of its message. -/
def Governance.lag (governance : Governance) (kind : String) : Int :=
  governance.grace + (governance.revisions.filterMap (·.delivered.lookup kind)).foldr max 0

/-- A principal holds the duties of its roles, in the revisions that were accepted in its name. -/
def Governance.duties (governance : Governance) (holder : Principal) (revision : Nat) : List Duty :=
  if revision ∈ holder.accepted then
    (governance.revisions[revision]?.elim [] (·.duties)).filter (·.role ∈ holder.roles)
  else []

end Audita
