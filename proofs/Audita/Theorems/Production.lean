import Audita.Lemmas.Model
import Audita.Production

/-! # A message with no production path has grade 0 -/
namespace Audita
open Model

/-- In any model, a variable from which no chain of equations leads to the outcome has grade 0, even if it is
a candidate. -/
theorem unread_has_grade_zero {m : Model} {group : List Nat} (cut : ∀ x ∈ group, ¬m.Feeds x) (counting : Counting) :
    m.grade counting group = 0 := by
  refine grade_eq_zero_iff.2 fun X W cause x hx hg => ?_
  obtain ⟨⟨owned, apart, gone⟩, least⟩ := cause_iff.1 cause
  have same (i : Nat) : m.Feeds i → m.value (m.intervene (X.filter (· ≠ x)) W) i = m.value (m.intervene X W) i := by
    induction i using Nat.strongRecOn with | _ i ih
    intro feeds
    have other : i ≠ x := fun eq => cut x hg (eq ▸ feeds)
    rw [value_eq, value_eq (m.intervene X W)]
    congr 1
    · simp [intervene, other]
    · refine Expr.holds_congr _ fun j read => ?_
      by_cases lt : j < i
      · rw [ih j lt (feeds.step read)]
      · simp [lt]
  have defeats : m.Defeats (X.filter (· ≠ x)) W := ⟨by grind, by grind, (same _ .outcome).trans gone⟩
  simpa using least _ W List.filter_sublist.subset defeats hx

variable {report message : Message} {effect : Message → List Message → Bool} {window : List Message}

/-- Going back from the report finds only messages that have a production path. -/
theorem producer_has_path (h : message ∈ producers report effect window) :
    ProductionPath report effect window message := by
  suffices ∀ part, part ⊆ window → ∀ m ∈ producers report effect part, ProductionPath report effect window m from
    this window (fun _ => id) message h
  intro part inside
  induction part with
  | nil => nofun
  | cons first rest ih =>
    have later := ih (List.cons_subset.1 inside).2
    rw [producers, List.foldr_cons]
    split
    next found =>
      obtain ⟨citing, mem, cites⟩ := List.any_eq_true.1 found.1
      have path := List.forall_mem_cons.2 ⟨.report, later⟩ citing mem
      exact List.forall_mem_cons.2 ⟨path.cited (of_decide_eq_true cites) (inside (.head _)) found.2, later⟩
    next => exact later

/-- A message with no production path has grade 0 whatever it says, and whatever the harm rule makes of it. `variables`
are those that stand for it, if any do. The slice must give owners to producers alone among messages, as
S4 and S5 do. -/
theorem no_production_path_has_grade_zero {m : Model} {variables : List Nat}
    (owners : ∀ i ∈ variables, (m.owner i).isSome → message ∈ producers report effect window)
    (cut : ¬ProductionPath report effect window message) (counting : Counting) : m.grade counting variables = 0 :=
  grade_eq_zero_iff.2 fun _ _ cause x hx hg => cut (producer_has_path (owners x hg (cause.1.1 x hx)))

namespace Examples

/-- Two commands (0, 1), of which the robot (2) acted on the first. -/
def inertTwin : Model := ⟨[⟨.const true, "planner-a"⟩, ⟨.const true, "planner-b"⟩, ⟨.var 0, "robot"⟩], 2⟩

theorem inert_twin_has_grade_zero : inertTwin.grade .byVariable [1] = 0 ∧ inertTwin.grade .byVariable [0] = 1 := by
  have feeds (i : Nat) (h : inertTwin.Feeds i) : i = 2 ∨ i = 0 := by
    induction h with
    | outcome => exact .inl rfl
    | step _ read ih => obtain rfl | rfl := ih <;> cases read <;> first | exact .inr rfl | contradiction
  exact ⟨unread_has_grade_zero (fun x hx h => by have := feeds x h; simp_all) _, by decide +kernel⟩

def drive (id : String) : Message := ⟨id, ⟨0, 0, 0⟩, "planner", "drive", [], [], 0⟩
def contact : Message := ⟨"contact", ⟨2, 0, 0⟩, "sensor", "contact", [], ["used"], 0⟩

/-- The report cites one command (0). The harm rule reads another (1), which nothing cites. -/
theorem uncited_command_has_grade_zero :
    Model.grade ⟨[⟨.const true, "planner"⟩, ⟨.const true, none⟩, ⟨.all [.var 0, .var 1], none⟩], 2⟩
      .byVariable [1] = 0 := by
  have only (m) (h : ProductionPath contact (fun _ _ => true) [drive "used", drive "idle"] m) :
      m = contact ∨ m = drive "used" := by
    induction h with
    | report => exact .inl rfl
    | cited _ cites mem _ ih => obtain rfl | rfl := ih <;> grind [contact, drive]
  exact no_production_path_has_grade_zero (message := drive "idle") (by simp [owner])
    (fun h => by simpa [drive, contact] using only _ h) _

end Examples
end Audita
