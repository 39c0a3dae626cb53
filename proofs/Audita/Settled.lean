import Audita.Incident.Grading

/-! # The models that an unsplit one stands for (spec/verdict.md, V10)

In an unsplit model each reading of variable 0 is an open question of its own. To *settle* the model is to answer them all.
-/
namespace Audita

mutual
/-- The second is the first, with any expression at all in place of each reading of variable 0. -/
inductive Expr.Settled : Expr → Expr → Prop where
  | answer (any : Expr) : Expr.Settled .unknown any
  | var (position : Nat) : Expr.Settled (.var position) (.var position)
  | not {a b : Expr} : Expr.Settled a b → Expr.Settled (.not a) (.not b)
  | gate (need : Nat) {these those} : Expr.AllSettled these those → Expr.Settled (.gate need these) (.gate need those)

inductive Expr.AllSettled : List (Nat × Expr) → List (Nat × Expr) → Prop where
  | nil : Expr.AllSettled [] []
  | cons (weight : Nat) {a b these those} :
    Expr.Settled a b → Expr.AllSettled these those → Expr.AllSettled ((weight, a) :: these) ((weight, b) :: those)
end

/-- `m` is a draft's unsplit slice, with its open questions answered in some way. -/
structure Facts.Settles (f : Facts) (draft : Draft) (m : Model) : Prop where
  outcome : m.outcome = draft.model.outcome
  equations : ∀ i, (draft.model.equation i).Settled (m.equation i)
  /-- What is certainly a producer or an omission keeps its owner. Any other variable may lose it. -/
  keeps : ∀ i ∈ (draft.slice f).producers.map (·.1) ++ (draft.slice f).omissions.map (·.1),
    ∀ name ∈ draft.model.owner i, m.owner i = some name
  /-- Only a message that may have been owed can gain an owner, which is the holder of its duty. -/
  gains : ∀ i, ∀ name ∈ m.owner i, draft.model.owner i = some name ∨
    ∃ number, Node.unsent number ∈ draft.nodes ∧ f.unsents[number]?.any (·.holder = name)

end Audita
