import Audita.Lemmas.Obligation

/-! # What the evaluator calls true or false is so in every history that fits

`World.lean` and `Demand.lean` give the meaning, and `Fit.lean` says when a true history fits a history of
events. Events may have intervals for times, be doubtful, or be holes. The two laws give true histories that fit.
-/
namespace Audita
variable {c : Conduct} {place : Act → Int} {history : History} {event : Event} {act : Act}

/-- B1. Where the order of two events is known, the acts that they stand for came in that order. -/
theorem known_order_is_true {other : Event} {also : Act} (fits : c.Fits place history.events)
    (one : c.Covers place event act) (two : c.Covers place other also) :
    (event.precedes other).Allows (act.instant < also.instant) :=
  fits.precedes one two

/-- D8. Read any expression at one of the holder's acts. If the evaluator gives a value, that is the true value, and if
it gives a range, the true value lies in it. So a prohibition that is true or false in a history is really so. -/
theorem evaluator_allows_true_value (fits : c.Fits place history.events) (holder : history.holder = c.holder)
    (signed : c.Signed history.word.message) (follows : ∀ links ∈ history.links, c.Follows links)
    (covers : c.Covers place event act)
    (var : String) (term : Term) :
    (((history.scope event (history.cited event.message)).bind var (.held event)).eval term).Allows
      ((c.doing act var).value term) :=
  (history.reads_doing fits holder signed covers var follows).eval term

/-- B7. Where it is known whether a trigger was answered in time, that is the truth. -/
theorem known_answer_is_true {o : Occasion} {trigger : Trigger} (fits : c.Fits place o.history.events)
    (holder : o.history.holder = c.holder) (follows : ∀ links ∈ o.history.links, c.Follows links)
    (triggered : o.terms.trigger = some trigger)
    (covers : c.Covers place o.start act) (first : o.period = 1) (within : 0 < o.terms.within)
    (soon : act.instant.time + o.terms.within ≤ never) (holders : String → Int → List String) (name : String) :
    (o.answered name).Allows (Demand.answered ⟨c, holders, o.duty, o.terms, act.instant, act, 1⟩ name) :=
  Occasion.Means.answered (d := ⟨c, holders, o.duty, o.terms, act.instant, act, 1⟩)
    ⟨⟨fits, holder, rfl, rfl, Occasion.now_unmoved (fits.marks covers) (by simp [Occasion.isMoved, triggered]),
      by simp [triggered], fun _ _ => ⟨act, rfl, covers, rfl⟩, within, follows⟩,
      first.symm, fits.marks covers, by omega, by simpa [Demand.deadline] using soon⟩ name

end Audita
