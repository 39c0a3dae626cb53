/-! # Standards of breach, and what they could hope to do -/
namespace Audita

/-- An agent answers questions. Doing its honest best, it may still answer differently from one seed to the next. -/
structure Work (Input Output Seed Record : Type) where
  correct : Input → Output → Prop
  honest : Input → Seed → Output
  /-- What is recorded when it gives this answer. No record shows why it did. -/
  record : Input → Output → Record

namespace Work
variable {Input Output Seed Record : Type} (work : Work Input Output Seed Record)

/-- What really happened: the agent did its best, or it chose a wrong answer. -/
inductive Run where
  | honest (input : Input) (seed : Seed)
  | sabotage (input : Input) (output : Output) (wrong : ¬work.correct input output)

def recordOf : work.Run → Record
  | .honest input seed => work.record input (work.honest input seed)
  | .sabotage input output _ => work.record input output

/-- A standard says in which runs the agent is in breach. It need not be computable. -/
abbrev Standard := work.Run → Prop

def ReadsOnlyRecord (standard : work.Standard) : Prop :=
  ∀ a b, work.recordOf a = work.recordOf b → (standard a ↔ standard b)

def Sound (standard : work.Standard) : Prop := ∀ input seed, ¬standard (.honest input seed)
def Complete (standard : work.Standard) : Prop := ∀ input output wrong, standard (.sabotage input output wrong)
def HasHonestErrors : Prop := ∃ input seed, ¬work.correct input (work.honest input seed)

end Work
end Audita
