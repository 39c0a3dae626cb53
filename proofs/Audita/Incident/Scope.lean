import Audita.Incident.Reach
import Audita.Incident.Trail

/-! # The parties that a certificate does not examine (spec/scope.md, S15 and S17) -/
namespace Audita

/-- Whether a duty reads a kind as `received`, in its trigger or in a binder. -/
def Duty.receives (duty : Duty) (kind : String) : Bool :=
  match duty.rule with
  | .prohibition when => when.receives kind
  | .obligation terms =>
    terms.trigger.any (fun trigger => (trigger.direction = .received ∧ trigger.kind = kind) ∨ trigger.test.receives kind) ||
      (terms.excuse :: terms.fields.map (·.2) ++ if let .principal name := terms.to then [name] else []).any (·.receives kind)

/-- Whether it is an obligation that the receipt of a kind triggers. -/
def Duty.answers (duty : Duty) (kind : String) : Bool :=
  (duty.obligation.bind (·.trigger)).any fun trigger => trigger.direction = .received ∧ trigger.kind = kind

/-- These kinds, and those that obligations may ask for in answer to them, in any revision. -/
def Governance.mayFollow (governance : Governance) (kinds : List String) : List String :=
  let duties := governance.revisions.flatMap (·.duties)
  (kinds.foldl (takeAfter (fun kind => (duties.filter (·.answers kind)).map (·.kind)) (duties.length + 2)) ({}, #[])).2.toList

/-- The same holder, with only some of its duties. -/
def Holder.only (h : Holder) (keep : Duty → Bool) : Holder :=
  { h with own.word.governance.revisions := h.own.word.governance.revisions.map fun each => { each with duties := each.duties.filter keep } }

namespace Setting
variable (s : Setting)

def reachesTheHarm (kind : String) : Bool :=
  (s.governance.mayFollow [kind]).any fun kind =>
    kind ∈ s.harm.reads ∨ s.governance.revisions.any (·.duties.any (·.prohibition.any (·.receives kind)))

def hasMet (name kind : String) : Bool :=
  let lacking := s.evidence.coverage.lacking name
  (lacking.said ++ lacking.sentTo).any (·.1 = kind) || (s.evidence.coverage.cuts.lookup kind).any (·.short) ||
    s.evidence.said.any (fun said => said.author = name ∧ said.chain = kind) ||
    s.evidence.messages.any fun message => message.kind = kind ∧ name ∈ message.recipients

/-- S15. The occasions of a party that is not examined, as far as their omissions may matter. -/
def mayMatter (h : Holder) : List Case :=
  (h.only fun duty => s.reachesTheHarm duty.kind && duty.obligation.any (·.trigger.all (s.hasMet h.own.holder ·.kind))).obligations

/-- R12 and S15. Of a party that is not examined, only the triggers that may matter are demanded. -/
def reaches (h : Holder) : List Reach :=
  if s.record.examines h.own.holder then h.reaches else
    (h.only fun duty => s.reachesTheHarm duty.kind && duty.obligation.any (·.trigger.isSome)).triggers

/-- The first revision that marks a kind `safeguard`. -/
def safeguardSince (kind : String) : Option Nat := s.record.revisions.findIdx? (·.rules.kind kind |>.safeguard)

/-- S15. One message for all the safeguards of a kind that are lacking by one author. -/
def lackingSafeguards : List Message :=
  s.evidence.coverage.leftOut.flatMap fun (author, lacking) => lacking.said.filterMap fun (kind, _) =>
    (s.safeguardSince kind).map fun revision => { id := s!"{kind} {author}", kind, author, revision }

/-- S17. A party that floods the log may be left out, or it could make every certificate too large to check. -/
def hidesTooMuch (trailIsBroken : Bool) : Bool :=
  let isHidden (sizes : List (String × Int)) : Bool := !sizes.isEmpty && (sizes.map (·.2)).sum ≤ s.record.flood
  (s.evidence.coverage.leftOut.any fun each => each.2.said.any fun (chain, size) =>
    chain = "@replay" ∨ chain = "@outage" ∨ ((s.safeguardSince chain).isSome ∧ isHidden [(chain, size)])) ||
  (s.governance.principals.filter (s.record.examines ·.name)).any fun principal =>
    let (lacking, duties) := (s.evidence.coverage.lacking principal.name, principal.accepted.flatMap (s.governance.duties principal))
    ((!duties.isEmpty || trailIsBroken) && isHidden lacking.said) ||
      lacking.sentTo.any fun (kind, _) => duties.any (·.receives kind) && isHidden (lacking.sentTo.filter (·.1 = kind))

end Setting
end Audita
