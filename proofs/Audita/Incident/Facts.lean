import Audita.Incident.Responses
import Audita.Verdict

/-! # All that is known of an incident before any question is answered -/
namespace Audita

/-- One principal's two histories, and each occasion on which a duty applied to it, if it is examined. -/
structure Judged where
  principal : Principal
  holder : Holder
  cases : List Case

structure Facts extends Inquiry where
  judged : List Judged
  /-- What the report descends from, and the part of that from which the model is built (S3). -/
  trail : List Message
  line : List Message
  /-- Each message that may be a safeguard, with whether it is (S5). -/
  safeguards : Std.HashMap String Truth
  /-- The messages that may be variables, in log order. -/
  candidates : List Message
  /-- The omissions, and then the assumed messages. Some were owed to nobody before the harm. -/
  unsents : Array Unsent

def Inquiry.judge (q : Inquiry) (span : Span) : List Judged :=
  q.parties.map fun party =>
    ⟨party.principal, q.holder span party, if q.record.examines party.principal.name then (q.holder span party).cases else []⟩

def Inquiry.facts (q : Inquiry) : Option Facts :=
  let (trail, line) := (q.descent, q.ancestors)
  let judged := q.judge (q.span trail)
  let safeguards := (q.evidence.messages.map fun message => (message, q.isSafeguard message)).filter (·.2 ≠ some false) ++
    q.lackingSafeguards.map (·, none)
  let unexamined := (judged.filter (!q.record.examines ·.principal.name)).map (q.mayMatter ·.holder)
  (q.unsents (judged.map (·.holder)) ((judged.map (·.cases) ++ unexamined).flatMap q.omitted)).map
    (⟨q, judged, trail, line, .ofList (safeguards.map fun each => (each.1.id, each.2)),
      inLogOrder (firstBy (·.id) (line ++ safeguards.map (·.1))), ·⟩)

namespace Facts
variable (f : Facts)

def author (message : Message) : Option Judged := f.judged.find? (·.principal.name = message.author)
def cases (name : String) : List Case := (f.judged.find? (·.principal.name = name)).elim [] (·.cases)
def safeguard (message : Message) : Truth := f.safeguards.getD message.id (some false)

def trailIsBroken : Bool := (f.report :: f.trail).any f.breaksTrail

/-- S3. Whether an old message that is left out may have done the harm in another's place. -/
def mayBePreempted : Bool :=
  let kinds (test : Kind → Bool) := f.record.revisions.flatMap fun revision => (revision.rules.kinds.filter (test ·.2)).map (·.1)
  let opposing := f.harm.negated.filter (· ∈ kinds (!·.safeguard))
  !opposing.isEmpty && (opposing ++ kinds (·.standing)).any (f.evidence.coverage.cuts.lookup · |>.isSome) &&
    (f.report :: f.line.filter f.isFollowed).any (·.named.any (f.evidence.message · |>.isNone))

/-- S3, S12 and S15. Whether what really happened may have no place in the model. -/
def isUnmodelled : Bool := (f.report :: f.line).any f.losesTie || f.mayLackAnAct (f.report :: f.trail) || f.mayBePreempted

/-- R12. A kind that the evidence does not hold as far back as a duty or a followed link reads it. -/
def lacks : Option String :=
  if f.evidence.coverage.cuts.all fun (chain, cut) => cut.short ∨ chain.front = '@' then none else
    (((f.judged.flatMap (f.reaches ·.holder)).find? (!f.holds ·)).map (·.kind)) <|>
      ((f.report :: f.line.filter f.isFollowed).flatMap (f.linksOf · |>.unread)).head?

/-- V3. Whether an unsent message may have mattered, though it is no variable. -/
def isNearTheHarm (unsent : Unsent) : Bool :=
  let time := unsent.times
  (f.time < f.latest ∧ f.time ≤ time.latest ∧ time.earliest < f.latest) ∨
    if f.trailIsBroken then unsent.owed.any (·.1 ≠ anyone) else f.trail.any fun message =>
      (f.author message).any fun author =>
        unsent.owedTo author.principal.name ≠ some false && author.holder.mightHaveStopped unsent message

def incident (impeached : Bool) : Incident where
  harm := f.name
  upstream := (f.report :: f.trail).map (·.id)
  authors := f.trail.filterMap (·.author)
  trailIsBroken := f.trailIsBroken
  nearTheHarm := (f.unsents.toList.filter f.isNearTheHarm).map (·.omission)
  impeached

end Facts
end Audita
