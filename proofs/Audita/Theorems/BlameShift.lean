import Audita.BlameShift
import Audita.Lemmas.Model

/-! # If a coalition raises a victim's involvement above the reference, a blame-shift set exists -/
namespace Audita
open Model

variable {m : Model} {omissions : List Nat}

/-- Undoing nothing gives what happened. -/
theorem Model.undo_nil (happened : ∀ i ∈ m.positions, (m.owner i).isSome → m.actual i ∨ i ∈ omissions) :
    m.undo omissions [] = m := by
  have same : (m.variables.mapIdx fun _ v => v) = m.variables := List.ext_getElem (by simp) (by simp)
  simp only [undo, List.not_mem_nil, if_false, same]
  congr
  refine List.ext_getElem (by simp) fun i _ inside => ?_
  have := happened i (mem_positions.2 inside)
  simp only [owner, List.getElem?_eq_getElem inside, Option.bind_some] at this
  rw [List.getElem_mapIdx]
  generalize m.variables[i] = v at this ⊢
  rcases v with ⟨_, _ | _⟩ <;> simp_all

/-- A set that C8 accepts exists exactly if the victim is more involved than with all the coalition's breaches undone.
The slice's candidates must be messages that were sent, or omissions. -/
theorem blame_shift_set_exists (happened : ∀ i ∈ m.positions, (m.owner i).isSome → m.actual i ∨ i ∈ omissions)
    (victim : String) (switches : List Nat) :
    (m.undo omissions switches).involvement .byVariable victim < m.involvement .byVariable victim ↔
      ∃ listed, m.ShiftsBlame omissions victim switches listed := by
  have nothing := congrArg (·.involvement .byVariable victim) (undo_nil happened)
  constructor
  · intro raised
    obtain ⟨listed, sub, down, least⟩ := exists_minimal (fun undone =>
      (m.undo omissions undone).involvement .byVariable victim ≤
        (m.undo omissions switches).involvement .byVariable victim)
      switches Rat.le_refl
    refine ⟨listed, ?_, fun _ mem => sub.subset mem, down, fun fewer mem other => ?_⟩
    · rintro rfl
      exact Rat.not_le.2 raised (nothing ▸ down)
    · exact Rat.not_le.1 fun le => other (least fewer (mem_subsets.1 mem) le)
  · intro ⟨listed, nonempty, _, _, least⟩
    exact nothing ▸ least [] (mem_subsets.2 (List.nil_sublist _)) nonempty.symm

namespace Examples

/-- An attacker's harmful command (1) cites the victim's harmless message (0). A faulty sensor (2) also does
the harm. -/
def framing : Model :=
  ⟨[⟨.const true, "victim"⟩, ⟨.var 0, "attacker"⟩, ⟨.const true, "sensor"⟩, ⟨.any [.var 1, .var 2], none⟩], 3⟩

theorem framing_shifts_blame : ∃ listed, framing.ShiftsBlame [] "victim" [1] listed :=
  (blame_shift_set_exists (by decide +kernel) ..).1 (by decide +kernel)

end Examples
end Audita
