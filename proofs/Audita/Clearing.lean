import Audita.Safe

/-! # A party that may cheat, and a recorder that does not

These are the hypotheses of the law **No false clearing**. The party acknowledges when it likes or never, backdates its
statements, and falls silent when it likes. `made` says when it really made each statement of its journal, and all
true times are on the recorder's clock. Here the journal's statements bear their stamps.
-/
namespace Audita

deriving instance DecidableEq for Principal

/-- What else the checker makes sure of (R1 to R5). -/
abbrev Evidence.WellFormed (evidence : Evidence) : Prop :=
  evidence.said.Pairwise (·.stamp ≠ ·.stamp) ∧ evidence.governance.principals.Pairwise (·.name ≠ ·.name) ∧
    (∀ said ∈ evidence.said, ∀ earliest ∈ said.earliest, earliest ≤ said.clock) ∧
    ∀ message ∈ evidence.messages, message.recorded ∧ message.kind ∈ evidence.governance.kinds

/-- The active holders of a role, but for one. -/
def Governance.holders (governance : Governance) (holder role : String) (time : Int) : List String :=
  ((governance.peers holder role).filter (·.active time)).map (·.name)

/-- The same two histories, with what links give (S12) added to everybody's word. -/
def Holder.withLinks (holder : Holder) (links : Option Links) : Holder := { holder with wide.links := links }

/-- What the checker makes sure of, for a party with a key: links are found by id, and give nothing for sure. -/
structure Links.AreDoubtful (links : Links) : Prop where
  byId : ∀ message, links message = links { id := message.id }
  doubtful : ∀ message kind, ∀ pick ∈ links message kind, pick.sure = false

namespace Party
variable (p : Party) (made : Said → Instant) (evidence : Evidence)

/-- All that it signed is in the evidence, under its own key, and its clocks keep the true order. -/
abbrev HandsOver : Prop :=
  p.principal ∈ evidence.governance.principals ∧ p.principal.ownKeys ≠ [] ∧
    (evidence.word p.principal).statements.map (·.toSaid) = p.journal ∧ p.journal.Pairwise (made · < made ·) ∧
    ∀ said ∈ p.journal, said.void = false ∧ said.key.any (· ∈ p.principal.ownKeys)

/-- No statement is stamped before it was made, and nor is a receipt for it or a citation of it. -/
abbrev StampedTruly : Prop :=
  ∀ said ∈ p.journal, (made said).time ≤ said.stamp.time ∧ (made said).time ≤ evidence.mentioned said.id

/-- It signs no time that has not yet come. -/
abbrev NeverPostdates : Prop := ∀ said ∈ p.journal, said.clock ≤ (made said).time

/-- A time that it signs is no earlier than the true one, or is earlier by more than the latency. -/
abbrev BackdatesOrNot : Prop :=
  ∀ said ∈ p.journal, longAgo ≤ said.clock ∧
    ((made said).time ≤ said.clock ∨ said.clock + evidence.governance.latency < (made said).time)

/-- It signs the messages that it sends, and no others. -/
abbrev SignsItsMessages : Prop :=
  let sends (said : Said) (act : Act) :=
    said.id = act.letter.id ∧ said.chain = act.letter.kind ∧ made said = act.instant
  (∀ act ∈ p.acts, act.direction = .sent → ∃ said ∈ p.journal, said.sort = .message ∧ sends said act) ∧
    ∀ said ∈ p.journal, said.sort = .message → ∃ act ∈ p.acts, act.direction = .sent ∧ sends said act

/-- If it signs a receipt, that is as the message arrives, or later by more than the latency. -/
abbrev AcknowledgesOrDelays : Prop :=
  ∀ said ∈ p.journal, said.sort = .receipt → ∃ act ∈ p.acts,
    act.direction = .received ∧ said.acknowledges = some act.letter.id ∧ said.chain = act.letter.kind ∧
      (made said = act.instant ∨
        (act.instant < made said ∧ act.instant.time + evidence.governance.latency < (made said).time))

/-- Whatever reaches it is another's message to it, which is recorded and bears no later time than its arrival. -/
abbrev HearsOnlyTheRecord : Prop :=
  ∀ act ∈ p.acts, act.direction = .received →
    p.principal.name ∈ act.letter.to ∧ act.letter.author ≠ p.principal.name ∧ (evidence.message act.letter.id).isSome ∧
      longAgo ≤ act.instant.time ∧ act.instant.time ≤ never ∧
      ∀ said ∈ evidence.said, said.id = act.letter.id → said.clock ≤ act.instant.time

/-- Beside what it cites or saw, a message acted only on recorded ones among those that its links may give. That is so
whatever the links are, if everybody cites what they act on. -/
abbrev FollowsOnly (links : Links) : Prop :=
  ∀ letter ∈ p.letters, ∀ link ∈ letter.followed, ((letter.follows link.1).map evidence.message).Sublist
    (((links { id := letter.id } link.1).filter (!·.many)).map (some ·.item))

/-- All that **No false clearing** assumes, apart from that. -/
structure Observed : Prop where
  possible : p.conduct.Possible
  verified : evidence.Verified
  formed : evidence.WellFormed
  whole : p.HandsOver made evidence
  stamps : p.StampedTruly made evidence
  early : p.NeverPostdates made
  clock : p.BackdatesOrNot made evidence
  signs : p.SignsItsMessages made
  receipts : p.AcknowledgesOrDelays made evidence
  arrivals : p.HearsOnlyTheRecord evidence
  cites : p.CitesWhatItHad
  ids : p.ChecksIds evidence

/-! ## Breaking a duty -/

/-- One of the span's messages was forbidden by the revision under which it sent it. -/
abbrev BrokeProhibition (span : Span) : Prop :=
  ∃ said ∈ p.journal, said.sort = .message ∧ said.id ∈ span.messages ∧ ∃ act ∈ p.acts, act.letter.id = said.id ∧
    ∃ revision ∈ said.revision, ∃ duty ∈ evidence.governance.duties p.principal revision, duty.kind = act.letter.kind ∧
      ∃ when ∈ duty.prohibition, (p.conduct.doing act duty.var).holds when

/-- The same, of one message and one duty. -/
abbrev SentAgainst (id : String) (duty : Duty) : Prop :=
  ∃ said ∈ p.journal, said.sort = .message ∧ said.id = id ∧ ∃ act ∈ p.acts, act.letter.id = said.id ∧
    ∃ revision ∈ said.revision, duty ∈ evidence.governance.duties p.principal revision ∧ duty.kind = act.letter.kind ∧
      ∃ when ∈ duty.prohibition, (p.conduct.doing act duty.var).holds when

/-- Its message did not go to anybody, or not to some recipient that was active at a time, and nothing excuses that. -/
abbrev _root_.Audita.Demand.Unmet (demand : Demand) (governance : Governance) (time : Int) : Prop :=
  ∃ name ∈ anyone :: demand.recipients, demand.Omitted name ∧
    (name = anyone ∨ (governance.principals.find? (·.name = name)).any (·.active time))

/-- A trigger came while it held a revision, and the message that fell due in the span was omitted. -/
abbrev IgnoredTrigger (span : Span) : Prop :=
  ∃ accept ∈ p.journal, accept.sort = .accept ∧
    ∃ revision ∈ accept.revision, ∃ act ∈ p.acts, made accept < act.instant ∧
    (∀ later ∈ p.journal, later.sort = .accept → ∀ next ∈ later.revision, revision < next → act.instant < made later) ∧
    ∃ duty ∈ evidence.governance.duties p.principal revision, ∃ terms ∈ duty.obligation, ∃ trigger ∈ terms.trigger,
      let demand : Demand := ⟨p.conduct, evidence.governance.holders p.principal.name, duty, terms, act.instant, act, 1⟩
      act.direction = trigger.direction ∧ act.letter.kind = trigger.kind ∧ demand.atStart.holds trigger.test ∧
        span.start ≤ demand.deadline ∧ demand.deadline < span.stop ∧ demand.Unmet evidence.governance act.instant.time

/-- It held a recurring obligation from `start` until past a deadline in the span, and that period's message was omitted.
It is owed to those who held the role at the start, or one period before the span if that is later. -/
abbrev LetLapse (span : Span) (start : Instant) (period : Nat) : Prop :=
  ∃ accept ∈ p.journal, accept.sort = .accept ∧ ∃ revision ∈ accept.revision,
    ∃ duty ∈ evidence.governance.duties p.principal revision, ∃ terms ∈ duty.obligation, terms.trigger.isNone ∧
      let owed := max start.time (span.start - terms.within)
      let demand : Demand := ⟨p.conduct, fun role _ => evidence.governance.holders p.principal.name role owed, duty, terms, start, none, period⟩
      (∀ other ∈ p.journal, other.sort = .accept → ∀ next ∈ other.revision,
        (next = revision → ¬made other < made accept) ∧ (revision < next → demand.deadline < (made other).time)) ∧
      demand.RunsFrom (made accept) (demand.matching ·) ∧ 1 ≤ period ∧ span.start ≤ demand.deadline ∧ demand.deadline < span.stop ∧
        demand.Unmet evidence.governance owed

/-- Every duty is a prohibition, an obligation with a trigger, or one that recurs. -/
def BrokeDuty (span : Span) : Prop :=
  p.BrokeProhibition evidence span ∨ p.IgnoredTrigger made evidence span ∨ ∃ start period, p.LetLapse made evidence span start period

end Party
end Audita
