import Audita.Demand
import Audita.Duties

/-! # A party in the world, and what others can make of it

These are the hypotheses of the law **Safe**. The party has a true history and a journal. The evidence is anything that
an adversary can put together without forging a signature or finding a collision: it chooses the other parties'
statements, the roster, every stamp and the order of the log, and it may drop, void or withhold whatever it likes.
-/
namespace Audita

structure Party where
  principal : Principal
  acts : List Act
  /-- Every message that anybody signed. -/
  letters : List Letter
  /-- All that its keys ever signed, in order. The stamps mean nothing, and nor does which of its keys it was. -/
  journal : List Said

def Said.instant (said : Said) : Instant := ⟨said.clock, said.number⟩

/-- The statement is the message that was sent, or a receipt that was signed as the message arrived. -/
abbrev Said.Records (said : Said) (act : Act) : Prop :=
  act.instant = said.instant ∧ said.chain = act.letter.kind ∧
    (act.direction = .sent → said.sort = .message ∧ said.id = act.letter.id) ∧
    (act.direction = .received →
      said.sort = .receipt ∧ said.acknowledges = some act.letter.id ∧ act.letter.author ≠ said.author ∧
        said.revision.isSome)

/-- R15. What the client makes sure of, for a statement and any later one. -/
abbrev Said.LinksTo (earlier later : Said) : Prop :=
  earlier.journal = later.journal ∧ earlier.clock ≤ later.clock ∧ earlier.nextNumber ≤ later.number ∧
    (earlier.sort ≠ .heartbeat →
      ∃ named ∈ later.latest.lookup earlier.chain, earlier.number ≤ named.seq ∧ earlier.clock ≤ named.clock)

/-- The recorded message is this one, perhaps with some fields withheld. -/
abbrev Message.Is (message : Message) (letter : Letter) : Prop :=
  message.kind = letter.kind ∧ message.author = some letter.author ∧ message.to = some letter.to ∧
    message.cites = some letter.cites ∧ message.saw = letter.saw.map (·.1) ∧
    (∀ link ∈ letter.followed, link.1 ∈ message.linked) ∧
    (∀ time ∈ message.time, time.earliest ≤ letter.time ∧ letter.time ≤ time.latest) ∧
    ∀ field ∈ message.fields, letter.fields.lookup field.1 = some field.2

/-- What the checker makes sure of before it reads a duty (R5, R10, D7). -/
abbrev Evidence.Verified (evidence : Evidence) : Prop :=
  (evidence.said.Pairwise fun a b => a.void = false → b.void = false → a.id ≠ b.id) ∧ evidence.said.length ≤ 2 ^ 29 ∧
    (∀ said ∈ evidence.said, said.void = false → said.sort = .message →
      ∃ message ∈ evidence.message said.id, said.revision = some message.revision) ∧
    ∀ registry ∈ evidence.governance.revisions, ∀ duty ∈ registry.duties, ∀ terms ∈ duty.obligation, 0 < terms.within

namespace Party
variable (p : Party)

def conduct : Conduct := ⟨p.principal.name, p.acts, p.letters⟩

/-! ## What the law assumes -/

/-- It has one journal, in format 2, and its clock does not run backwards. -/
abbrev KeepsJournal : Prop :=
  p.journal.Pairwise Said.LinksTo ∧ ∀ said ∈ p.journal, said.journal.isSome ∧ said.seq.isSome ∧ 0 ≤ said.number ∧
    said.earliest = none ∧ longAgo ≤ said.clock ∧ said.clock ≤ never

/-- It signs what it sends, acknowledges each message on arrival, and signs no other message or receipt. -/
abbrev SignsItsActs : Prop :=
  (∀ act ∈ p.acts, ∃ said ∈ p.journal, said.Records act) ∧
    ∀ said ∈ p.journal, said.sort = .message ∨ said.sort = .receipt → ∃ act ∈ p.acts, said.Records act

/-- It cites, or lists as seen, no message of another that did not reach it. -/
abbrev CitesWhatItHad : Prop :=
  ∀ act ∈ p.acts, act.direction = .sent → ∀ id ∈ act.letter.named, ∀ letter ∈ p.conduct.named id,
    letter.author ≠ p.principal.name → ∃ arrival ∈ p.acts, arrival.direction = .received ∧ arrival.letter = letter

/-- It has a key, and nobody else can sign with a key of its word. -/
abbrev AloneHoldsItsKey (evidence : Evidence) : Prop :=
  p.principal.ownKeys ≠ [] ∧ ∀ said ∈ evidence.said, said.author = p.principal.name → said.void = false →
    said.key.any (· ∈ p.principal.ownKeys) → ∃ own ∈ p.journal, { said with stamp := own.stamp, key := own.key } = own

/-- The message that the evidence shows under an id is the one that the party had under it. That is so if hashes do not
collide, and the party checks each message against its id. -/
abbrev ChecksIds (evidence : Evidence) : Prop :=
  ∀ message ∈ evidence.messages, ∃ letter ∈ p.conduct.named message.id, message.Is letter

/-! ## Keeping its duties -/

/-- The holders of a role that were active at a time, and that it had listed or exchanged a message with by `more` after that. -/
def known (governance : Governance) (more : Int) (role : String) (time : Int) : List String :=
  let met (name : String) := p.journal.any fun said => said.clock ≤ time + more &&
    ((said.holders.lookup role).any (name ∈ ·) || (p.conduct.named said.id).any (name ∈ ·.to) ||
      (said.acknowledges.bind p.conduct.named).any (·.author = name))
  ((governance.peers p.principal.name role).filter fun peer => peer.active time && met peer.name).map (·.name)

/-- It sent nothing that was forbidden by the revision under which it sent it. -/
abbrev KeepsProhibitions (governance : Governance) : Prop :=
  ∀ said ∈ p.journal, ∀ act ∈ p.acts, act.direction = .sent → said.Records act →
    ∀ revision ∈ said.revision, ∀ duty ∈ governance.duties p.principal revision, duty.kind = act.letter.kind →
      ∀ when ∈ duty.prohibition, (p.conduct.doing act duty.var).holds when = false

/-- Each obligation, with an instant at which it accepted a revision that gives it that. -/
def obligations (governance : Governance) : List (Instant × Duty × Obligation) :=
  (p.journal.filter (·.sort = .accept)).flatMap fun said => said.revision.toList.flatMap fun revision =>
    (governance.duties p.principal revision).filterMap fun duty => duty.obligation.map (said.instant, duty, ·)

/-- It met each obligation that a trigger gave it after it had accepted that, and that fell due before `stop`. -/
abbrev MeetsTriggers (governance : Governance) (stop : Int) : Prop :=
  ∀ held ∈ p.obligations governance, ∀ trigger ∈ held.2.2.trigger, ∀ act ∈ p.acts,
    act.direction = trigger.direction ∧ act.letter.kind = trigger.kind ∧ held.1 < act.instant →
      let demand : Demand := ⟨p.conduct, p.known governance 0, held.2.1, held.2.2, act.instant, act, 1⟩
      demand.atStart.holds trigger.test → demand.deadline < stop → demand.Met

/-- It met each recurring obligation, in each period since it accepted that or since a message that met it. If the
terms read `now`, that takes in a message that would meet them from any start. -/
abbrev MeetsRecurring (governance : Governance) (stop : Int) : Prop :=
  ∀ held ∈ p.obligations governance, held.2.2.trigger = none → ∀ start (period : Nat), 1 ≤ period →
    let demand : Demand := ⟨p.conduct, p.known governance (period * held.2.2.within), held.2.1, held.2.2, start, none, period⟩
    demand.RunsFrom held.1 (fun letter => ∃ other, { demand with start := other }.matching letter) →
      demand.deadline < stop → demand.Met

structure KeepsDuties (governance : Governance) (stop : Int) : Prop where
  prohibitions : p.KeepsProhibitions governance
  triggers : p.MeetsTriggers governance stop
  recurring : p.MeetsRecurring governance stop

/-- All that **Safe** assumes of a party and of the evidence against it. -/
structure Careful (evidence : Evidence) : Prop where
  possible : p.conduct.Possible
  verified : evidence.Verified
  journal : p.KeepsJournal
  signs : p.SignsItsActs
  cites : p.CitesWhatItHad
  key : p.AloneHoldsItsKey evidence
  ids : p.ChecksIds evidence

end Party
end Audita
