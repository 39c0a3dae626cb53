import Audita.Bytes.Registry
import Audita.Bytes.Statement
import Audita.Bytes.Trust

/-! # Who may sign what, entry by entry (spec/record.md, R3 to R5 and R10, and spec/word.md, R14) -/
namespace Audita

/-- Who signs in a principal's name. -/
inductive Signer where
  | custodian | key (key : String) | nobody
  deriving DecidableEq

structure Member extends Principal where
  enrolment : String
  position : Int
  current : Signer
  /-- Who signed just before that. -/
  previous : Signer := .nobody

def Member.passTo (member : Member) (signer : Signer) (time : Int) : Member :=
  let keys := match signer with
    | .custodian => ["@custodian"]
    | .key key => [key]
    | .nobody => []
  { member with current := signer, previous := member.current, keys := member.keys ++ [(time, keys)] }

/-- R14. The first key that a party is given is a key of its word. -/
def Member.give (member : Member) (key : String) (time : Int) : Member :=
  { member.passTo (.key key) time with ownKeys := if member.ownKeys.isEmpty then [key] else member.ownKeys }

/-- What the entries so far have established. The lists of statements have the latest first. -/
structure Log where
  trust : Trust
  origin : String
  genesis : Option Governance := none
  /-- The number and the `prev` of the operator's next statement. -/
  next : Int × Option String := (0, none)
  revisions : List (String × Revision) := []
  members : List Member := []
  keys : Std.HashSet String := {}
  certified : Std.HashSet String := {}
  said : List Said := []
  /-- Each message, with the commitment to its fields. -/
  messages : List (Message × String) := []
  plans : List Plan := []
  results : List Result := []
  lastOutage : Option Int := none
  keyed : List String := []

namespace Log
variable (log : Log)

def update (member : Member) : Log :=
  { log with members := log.members.map fun each => if each.name = member.name then member else each }

/-- R3. -/
def signs (entry : Entry) (signer : Signer) : Bool :=
  let keys : List ByteArray := match signer with
    | .custodian => (log.trust.keys.filter fun (key : TrustedKey) => key.role = "operator" ∧ key.name = log.origin).map (·.key)
    | .key key => (fromBase64 key).toOption.toList
    | .nobody => []
  (fromBase64 entry.signature).toOption.any fun signature => keys.any (Ed25519.verifies · entry.signed.toUTF8 signature)

/-- R4. A key that is new, and that nobody has after this. -/
def takeKey (key : String) : Parse Log := do
  require (Ed25519.isKey (← fromBase64 key)) "T1: a principal's key is weak"
  require (!log.keys.contains key && log.trust.keys.all (base64 ·.key ≠ key)) "R4: a principal's key is not new"
  return { log with keys := log.keys.insert key }

/-- R4. A statement that the operator did sign. A fault in one makes the certificate invalid. -/
def govern (entry : Entry) (id : String) (seq : Int) (prev : Option String) (body : Body) : Parse Log := under "R4" do
  require (entry.chain = "@governance") "a statement of the operator's is in another chain"
  require ((seq, prev) = log.next) "the operator's statements do not form one sequence"
  require ((body matches .genesis ..) = (entry.stamp.position = 0 : Bool) ∧ (seq = 0) = (entry.stamp.position = 0))
    "the log must begin with its one genesis"
  let log := { log with next := (seq + 1, some id), certified := log.certified.insert id }
  let enrolled (name : String) := need (log.members.find? (·.name = name)) "a principal is not enrolled"
  let time := entry.stamp.time
  match body with
  | .genesis grace latency imported =>
    return { log with genesis := some ⟨grace, latency, imported.isSome, [], []⟩, keyed := (imported.bind (·.lookup "keyed")).elim [] words }
  | .registry registry => return { log with revisions := log.revisions ++ [(id, ⟨entry.stamp.position, ← readRegistry registry⟩)] }
  | .enrol name roles key =>
    require (log.members.all (·.name ≠ name)) "a principal is enrolled twice"
    require (roles ≠ ["@replayer"] ∨ key.isSome) "Y1: a replayer has no key of its own"
    let member : Member := ⟨⟨name, roles, [], [], []⟩, id, entry.stamp.position, .nobody, .nobody⟩
    let log ← key.elim (pure log) log.takeKey
    return { log with members := log.members ++ [key.elim (member.passTo .custodian time) (member.give · time)] }
  | .rotate name key =>
    let member ← enrolled name
    if member.current = .key key then return log else return (← log.takeKey key).update (member.give key time)
  | .revoke name => return log.update ((← enrolled name).passTo .nobody time)

/-- R3 and R14. Who must have signed a statement in a principal's name. -/
def _root_.Audita.Member.signer (member : Member) (detail : Detail) : Signer :=
  match detail with
  | .handover key =>
    let last := member.ownKeys.getLast?.elim .nobody .key
    if member.current ≠ .key key then member.current
    else if last = member.current ∨ last = member.previous then last else .nobody
  | _ => member.current

/-- R5 and Y1. A principal's statement that is well signed. One that this refuses is void (R10). -/
def admit (entry : Entry) (member : Member) (said : Said) (detail : Detail) : Parse Log := do
  require (said.clock ≤ entry.stamp.time + log.genesis.elim 0 (·.grace)) "its clock is too far ahead"
  require (entry.chain = said.chain ∧ (said.journal.isSome → entry.inFormat2)) "it is in the wrong chain or format"
  require (said.chain = "@governance" ∨ (said.chain = "@replay" ↔ member.roles = ["@replayer"]))
    "a replayer signs plans and results, and nobody else does"
  let accepted := member.accepted.getLast?
  require (said.chain = "@governance" ∨ (said.revision.isSome ∧ said.revision = accepted)) "it does not name the accepted revision"
  let replayed : Replayed := ⟨said.id, said.stamp, said.author, said.key, said.prev⟩
  let log := { log with certified := log.certified.insert said.id }
  let spoken := { log with said := said :: log.said }
  match detail with
  | .accept enrolment =>
    let revision ← need said.revision "it accepts no sealed revision"
    require (enrolment = member.enrolment ∧ accepted.all (· ≤ revision)) "it names another enrolment, or an earlier revision"
    return spoken.update { member with accepted := (member.accepted ++ [revision]).eraseDups }
  | .handover key =>
    -- It joins the word if the word's last key signed this, or if the party had none.
    let ownKeys := if said.key = member.ownKeys.getLast? ∧ said.key ≠ key then member.ownKeys ++ [key] else member.ownKeys
    if member.current = .key key then return spoken.update { member with ownKeys }
    else return (← spoken.takeKey key).update { member.passTo (.key key) entry.stamp.time with ownKeys }
  | .message message commitment =>
    let revision := said.revision.getD 0
    require (log.revisions[revision]?.any fun each => (each.2.rules.kind message.kind).senders.any (· ∈ member.roles))
      "its author may not send its kind"
    return { spoken with messages := ({ message with revision }, commitment) :: log.messages }
  | .plan plan => return { log with plans := plan replayed :: log.plans }
  | .result result => return { log with results := result replayed :: log.results }
  | .nothing => return spoken

/-- R2 and R3. Each entry of a run that has no governance in it, with its statement if that is well formed and well signed.
A statement holds the id of the one before it, so its signature vouches for that one too. -/
def verify (run : List Entry) : List (Entry × Option (String × Parsed)) :=
  Prod.snd <| run.foldr (init := ((∅ : Std.HashSet (String × Option String × Int × Option String)), [])) fun entry (vouched, later) =>
    let id := digest entry.signed
    match entry.read log.origin id with
    | .error _ => (vouched, (entry, none) :: later)
    | .ok parsed@(.operator ..) => (vouched, (entry, if log.signs entry .custodian then some (id, parsed) else none) :: later)
    | .ok parsed@(.principal said _ detail) =>
      let isLinked : Bool := said.journal.isSome ∧ (said.sort = .message ∨ said.sort = .receipt)
      if (isLinked && vouched.contains (said.author, said.journal, said.number, id)) ||
        (log.members.find? (·.name = said.author)).any (log.signs entry <| ·.signer detail)
      then (if isLinked then vouched.insert (said.author, said.journal, said.number - 1, said.prev) else vouched, (entry, id, parsed) :: later)
      else (vouched, (entry, none) :: later)

/-- R10. A mark or a suspect entry leaves the log as it was, but for the time of an outage. -/
def take (entry : Entry) (signed : Option (String × Parsed)) : Parse Log := do
  let some (id, parsed) := signed.filter (!log.certified.contains ·.1)
    | return if entry.isOutage then { log with lastOutage := entry.stamp.time } else log
  match parsed with
  | .operator seq prev body => log.govern entry id seq prev body
  | .principal said registry detail =>
    let some member := log.members.find? (·.name = said.author) | return log
    let said := { said with
      key := if let .key key := member.signer detail then some key else none
      revision := registry.bind fun id => log.revisions.findIdx? (·.1 = id) }
    match log.admit entry member said detail with
    | .ok log => return log
    | .error _ => return if said.chain = "@replay" then log else { log with said := { said with void := true } :: log.said }

/-- Keys change only in the chain `@governance`, so between two of its entries they are the same throughout. -/
def takeAll (entries : List Entry) : Parse Log :=
  (entries.splitBy fun a b => a.chain ≠ "@governance" ∧ b.chain ≠ "@governance").foldlM (init := log) fun log run =>
    (log.verify run).foldlM (fun log each => log.take each.1 each.2) log

end Log
end Audita
