import Audita.Log
import Audita.Model

/-! # Production paths -/
namespace Audita

/-- A chain of equations leads from the variable to the outcome. -/
inductive Model.Feeds (m : Model) : Nat → Prop where
  | outcome : m.Feeds m.outcome
  | step {i j : Nat} : m.Feeds i → j ∈ (m.equation i).reads → m.Feeds j

/-- S4. The producers among the window's messages, which are in log order. `effect` says whether a message had its
declared effect, given the producers after it. -/
def producers (report : Message) (effect : Message → List Message → Bool) (window : List Message) : List Message :=
  window.foldr (init := []) fun message later =>
    if (report :: later).any (message.id ∈ ·.cites) ∧ effect message later then message :: later else later

/-- A chain of citations leads from the report to the message, through messages of the window that had their effect. -/
inductive ProductionPath (report : Message) (effect : Message → List Message → Bool) (window : List Message) :
    Message → Prop where
  | report : ProductionPath report effect window report
  | cited {message citing : Message} {later : List Message} : ProductionPath report effect window citing →
    message.id ∈ citing.cites → message ∈ window → effect message later → ProductionPath report effect window message

end Audita
