import Audita.Examples
import Audita.Lemmas.Verdict
import Audita.Lemmas.View

/-! # Groundedness: nobody else can put a principal in breach -/
namespace Audita

/-- Two logs that give a principal the same view give it the same breaches, whatever else anyone signed. The view is its
own statements, the messages that it received or cites, the operator's statements, and the time at which the
range ends. -/
theorem breaches_depend_only_on_own_view {log other : Log} {holder : Principal} (grounded : log.governance.Grounded)
    (same : log.view holder.name = other.view holder.name) (span : Span) :
    log.cases holder span = other.cases holder span := by
  have governance : log.governance = other.governance := congrArg (·.governance) same
  rw [← Log.view_cases grounded, same, Log.view_cases (governance ▸ grounded)]

/-- Where no kind is declared `delivered`, a message is in that view only by the principal's own signature. -/
theorem view_is_own_doing {log : Log} {holder : String} {message : Message}
    (undeclared : ∀ revision ∈ log.governance.revisions, revision.2.delivered = [])
    (h : message ∈ (log.view holder).messages) :
    message.author = holder ∨ (∃ r ∈ log.receipts, r.author = holder ∧ r.message = message.id) ∨
      ∃ own ∈ log.messages, own.author = holder ∧ message.id ∈ own.cites := by
  have never : log.delivered holder message = none := by
    cases found : log.governance.revisions[message.revision]? with
    | none => simp [Log.delivered, found]
    | some revision => simp [Log.delivered, found, undeclared revision (List.mem_of_getElem? found)]
  have concerns := (List.mem_filter.1 h).2
  cases receipt : log.acknowledged holder message with
  | none => simp [Log.concerns, Log.sighting, never, receipt] at concerns; grind
  | some _ =>
    obtain ⟨r, found, _⟩ := Option.map_eq_some_iff.1 receipt
    exact .inr (.inl ⟨r, List.mem_of_find?_eq_some found, by simpa using List.find?_some found⟩)

/-- A principal that kept its duties, on what it saw, is not culpable in any log that gives it that view: whatever the
others signed, whatever model is built from that, and however involved it is there. -/
theorem compliant_is_never_culpable {log attacked : Log} {holder : Principal} {span : Span}
    (grounded : log.governance.Grounded) (kept : log.Kept holder span)
    (same : log.view holder.name = attacked.view holder.name)
    {Question Value : Type} [DecidableEq Question] (builder : Builder Question Value) (truth : Question → Truth)
    (value : Question → Option Value) (harm : String) (further : Bool) :
    finding (builder.completions truth value) harm holder.name (attacked.cases holder span) further ≠ .culpable := by
  rw [← breaches_depend_only_on_own_view grounded same, Ne, finding_eq_culpable]
  intro ⟨slices, found, all⟩
  obtain ⟨slice, mem⟩ := List.exists_mem_of_ne_nil _ (Builder.completions_ne_nil found)
  obtain ⟨_, _, _, _, _, breach⟩ := Model.grade_pos_iff.1 (all slice mem)
  obtain ⟨_, case, listed, _⟩ := Slice.mem_stake.1 breach
  obtain ⟨own, breached⟩ := List.mem_filter.1 listed
  simp [kept case own] at breached

namespace Examples

/-- Sam records a halt, and sees to it that the arm never gets it. -/
def framed (governance : Governance := cell) : Log :=
  { startup with governance, messages := [entry, ⟨"halt", second 5, "sam", "halt", ["arm"], [], 0⟩, motion] }

theorem arm_is_not_framed :
    finding (Builder.completions (Question := Unit) (Value := Unit) (.done (struck false))
        (fun _ => none) fun _ => none)
      "struck" "arm" (framed.cases robot span) false ≠ .culpable :=
  compliant_is_never_culpable (log := startup) (attacked := framed) (holder := robot) (span := span)
    (by decide +kernel) (by decide +kernel) rfl _ _ _ _ _

theorem the_halt_is_outside_the_arms_view : ∀ m ∈ (framed.view "arm").messages, m.author = "arm" := fun _ h =>
  (view_is_own_doing (log := framed) (by decide +kernel) h).resolve_right (by simp [framed, startup, motion, entry])

/-- The arm is fully involved, and a duty did apply to it. The same evaluator does find Sam's omission. -/
theorem arm_is_involved : (struck false).model.involvement .byVariable "arm" = 1 ∧
    (framed.cases robot span).map (·.breached) = [some false] ∧
    finding (some [struck true]) "struck" "sam" (startup.cases supervisor span) false = .culpable := by decide +kernel

/-- D4 is needed: a duty that could read `slice` would let Sam put the arm in breach. -/
theorem reading_the_slice_would_frame :
    ((framed (cell (.slice "halt"))).cases robot span).map (·.breached) = [some true] := by
  decide +kernel

/-- The view is wider than receipts: one who accepts a `delivered` kind can be in breach over a message that it
never got. -/
theorem delivered_kinds_bind_without_receipt :
    ((framed (cell (delivered := [("halt", 0)]))).cases robot span).map (·.breached) = [some true] := by decide +kernel

end Examples
end Audita
