import Audita.Incident.Setting

/-! # How far back the evidence must go (spec/record.md, R12) -/
namespace Audita

/-- A kind that is read back to a time. -/
structure Reach where
  direction : Direction
  kind : String
  time : Int

/-- What each binder in an expression reads, wherever it stands. -/
def Scope.reaches (s : Scope) : Term → List Reach
  | .unary _ a => s.reaches a
  | .binary _ a b | .and a b | .or a b => s.reaches a ++ s.reaches b
  | .ite condition a b => s.reaches condition ++ s.reaches a ++ s.reaches b
  | .fold _ var source test body default =>
    let own := match source with
      | .history direction kind within after =>
        let since := match after.map s.env with
          | some (.held event) => event.earliest.time
          | _ => longAgo
        [⟨direction, kind, max since (within.elim longAgo (s.now.earliest.time - ·))⟩]
      | _ => []
    own ++ s.reaches default ++
      (s.items source).flatMap fun pick => (s.bind var pick.item).reaches test ++ (s.bind var pick.item).reaches body
  | .foldList _ _ list test body default => s.reaches list ++ s.reaches test ++ s.reaches body ++ s.reaches default
  | _ => []

def Occasion.reaches (o : Occasion) : List Reach :=
  let message := o.start.message
  -- The holder may have answered before it signed the receipt (B7).
  let sent := if o.start.direction = .received ∧ message.recorded then min message.signed.latest message.recordedAt else never
  let required := o.terms.fields.map (·.2) ++ if let .principal name := o.terms.to then [name] else []
  o.terms.trigger.elim [] (o.scope.reaches ·.test) ++ if o.arises = some false then [] else
    ⟨.sent, o.duty.kind, min sent o.start.earliest.time⟩ :: required.flatMap o.scope.reaches ++
      (if o.isMoved then { o.scope with now := o.throughout never } else o.scope).reaches o.terms.excuse

/-- What starts the time running for each obligation that the holder may have had in the span. -/
def Holder.triggers (h : Holder) : List Reach :=
  h.wide.tenures.flatMap fun tenure => (h.duties tenure.revision).filterMap fun duty => duty.obligation.bind fun terms =>
    let since := h.span.start - terms.within
    if tenure.ended.any (·.latest.time < since) ∨ h.span.stop < tenure.began.earliest.time then none
    else some ⟨(terms.startedBy duty).1, (terms.startedBy duty).2, max since tenure.began.earliest.time⟩

def Holder.reaches (h : Holder) : List Reach :=
  h.triggers ++ h.wide.tenures.flatMap fun tenure => (h.duties tenure.revision).flatMap fun duty =>
    match duty.rule with
    | .prohibition when =>
      (h.wide.events .sent duty.kind).flatMap fun event =>
        let read (event : Event) := ((h.wide.scope event (h.wide.cited event.message)).bind duty.var (.held event)).reaches when
        if event.message.recorded then
          if event.message.id ∈ h.span.messages ∧ event.message.revision = tenure.revision then read event else []
        else if tenure.mayHold event ∧ event.overlaps h.span.start (h.span.stop - 1) then read (event.clip h.span.start h.span.stop)
        else []
    | .obligation terms =>
      (h.occasions tenure duty terms).flatMap fun each => Occasion.reaches ⟨h.wide, duty, terms, tenure, each.2, 1⟩

/-- A message that nobody acknowledged may arrive at any later time, so what is read as received goes back further. -/
def Setting.holds (s : Setting) (reach : Reach) : Bool :=
  s.reachesBack reach.kind reach.time && (reach.direction = .sent ||
    (s.evidence.coverage.cuts.lookup reach.kind).all fun cut => cut.short || !s.evidence.coverage.isRecent cut)

end Audita
