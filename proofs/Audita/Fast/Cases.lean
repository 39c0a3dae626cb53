import Audita.Duties
import Audita.Fast.Tables

/-! # A holder's cases, with no search of its own word for each message -/
namespace Audita.Fast

/-- The code of `Holder.cases`, with given functions in place of its searches. -/
def casesBy (h : Holder) (eventOf : Direction → String → Message → Option Event) (inSpan : String → Bool) :
    { cases // h.own.eventOf = eventOf → (∀ id, id ∈ h.span.messages ↔ inSpan id) → h.cases = cases } :=
  ⟨_, fun finds spans => by delta Holder.cases Holder.judged; simp -zeta only [finds, spans]; rfl⟩

def cases (h : Holder) : List Case :=
  let sent := memo h.own.word.governance.kinds fun kind => groupBy (·.message.id) (h.own.events .sent kind)
  let span := groupBy id h.span.messages
  let eventOf (direction : Direction) (kind : String) (message : Message) := match direction with
    | .sent => { h.own with events := fun _ _ => (sent.at kind).at message.id }.eventOf direction kind message
    | .received => h.own.eventOf direction kind message
  casesBy h eventOf fun id => !(span.at id).isEmpty

@[csimp] theorem cases_eq : @Holder.cases = @cases := by
  funext h
  refine (casesBy h _ _).2 (funext fun direction => funext fun kind => funext fun message => ?_) fun id => by simp [at_groupBy]
  cases direction <;> simp only [at_memo]
  dsimp only [History.eventOf]
  rw [find?_groupBy]
  exact fun _ same => congrArg Message.id (of_decide_eq_true same).2

end Audita.Fast
