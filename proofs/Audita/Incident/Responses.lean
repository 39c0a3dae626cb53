import Audita.Incident.Unsent

/-! # All the responses that the omissions would have set off (spec/slice.md, S6 and S14) -/
namespace Audita

/-- E6. -/
def mostVariables : Nat := 200000

/-- The unsent messages so far, and the assumed ones that are left out. -/
structure Supposed where
  found : Array Unsent
  leftOut : Array Unsent := #[]
  /-- How many echoes are assumed from each omission. -/
  echoes : Std.HashMap Nat Nat := {}
  recipients : Nat := 0

def Supposed.add (omission : Nat) (so : Supposed) (response : Unsent) : Supposed :=
  let isEcho : Bool := response.duty ∈ response.after
  if (isEcho ∧ 100 ≤ so.echoes.getD omission 0) ∨ 20000 ≤ so.recipients then { so with leftOut := so.leftOut.push response } else
    { so with
      found := so.found.push response, echoes := so.echoes.insert omission (so.echoes.getD omission 0 + isEcho.toNat)
      recipients := so.recipients + max 1 response.owed.length }

/-- An unsent message with its number, after those that would have obliged it, from the omission down. -/
def lineage (unsents : Array Unsent) (number : Nat) (depth : Nat := number + 1) : List (Nat × Unsent) :=
  match depth, unsents[number]? with
  | depth + 1, some unsent => unsent.trigger.elim [] (lineage unsents · depth) ++ [(number, unsent)]
  | _, _ => []

namespace Inquiry
variable (q : Inquiry)

/-- Adds the responses to each unsent message from the `next` on, breadth first. Each gets an id of its own. -/
def suppose (holders : List Holder) (so : Supposed) (next : Nat) : (remaining : Nat) → Option Supposed
  | 0 => none
  | remaining + 1 =>
    match so.found[next]? with
    | none => so
    | some cause =>
      let cause := { cause with message.id := s!"{requiredId} {next}" }
      let obliged := cause.owed.filterMap fun (name, _) => holders.find? (·.own.holder = name)
      let omission := (lineage so.found next).head?.elim next (·.1)
      let so := (obliged.flatMap (q.responses cause next)).foldl (.add omission) { so with found := so.found.set! next cause }
      suppose holders so (next + 1) remaining

/-- S14. What may follow from one omission, through the messages that are left out. -/
def sequels (number : Nat) (leftOut : List Unsent) : List Unsent :=
  let duties := (q.governance.revisions.flatMap (·.duties)).filter (·.obligation.isSome)
  let kinds := q.governance.mayFollow (leftOut.map (·.message.kind)).eraseDups
  leftOut.head?.elim [] fun first => (kinds.mergeSort (· ≤ ·)).map fun kind => {
    message := { kind, revision := first.message.revision }
    duty := (duties.find? (·.kind = kind)).elim "" (·.name), omission := first.omission, trigger := number
    owed := ((q.governance.principals.map (·.name)).mergeSort (· ≤ ·)).map (·, none)
    times := ⟨soonest (leftOut.map (·.times.earliest)), q.latest⟩, isSequel := true }

/-- The omissions, then the assumed messages, and then the sequels. -/
def unsents (holders : List Holder) (omitted : List Unsent) : Option (Array Unsent) :=
  (q.suppose holders { found := omitted.toArray } 0 mostVariables).map fun so =>
    let behind := so.leftOut.toList.map fun each => ((each.trigger.bind (lineage so.found · |>.head?)).map (·.1), each)
    so.found ++ (List.range omitted.length).flatMap fun number => q.sequels number ((behind.filter (·.1 = some number)).map (·.2))

end Inquiry
end Audita
