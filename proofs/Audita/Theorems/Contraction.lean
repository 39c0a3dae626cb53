import Audita.Lemmas.Contraction

/-! # Contracting one author's conjunctive messages changes no grade in a monotone model -/
namespace Audita
open Model

section
variable {m : Model} {harmful : Nat → Bool} {group : List Nat} {last : Nat} {author : String}
  (ordered : m.Ordered) (monotone : m.Monotone harmful) (joint : m.Conjunctive harmful group last author)
include ordered monotone joint

/-- Any variables keep their grade, where the merged message stands for each of the group. -/
theorem contraction_keeps_grade (counting : Counting) {before after : List Nat}
    (renamed : ∀ i, i ∈ before ↔ merged group last i ∈ after) :
    (m.contract group last).grade counting after = m.grade counting before := by
  have contracted := joint.monotone monotone
  refine Rat.le_antisymm (grade_le grade_nonneg ?_) (grade_le grade_nonneg ?_) <;> intro X W cause x hx hg
  all_goals refine Rat.le_trans (share_le_alone hx) ?_
  · have least := joint.cause_unmerged ordered (contracted.cause_iff_minimal.1 (contracted.cause_alone cause))
    have fixed := joint.map_merged cause.1.1
    obtain ⟨y, hy, rfl⟩ := List.mem_map.1 (fixed.symm ▸ hx)
    rw [← fixed, joint.cost]
    exact (monotone.cause_iff_minimal.2 least).le_grade hy ((renamed y).2 hg)
  · have least := joint.cause_merged ordered (monotone.cause_iff_minimal.1 (monotone.cause_alone cause))
    rw [← joint.cost]
    exact (contracted.cause_iff_minimal.2 least).le_grade (List.mem_map_of_mem hx) ((renamed x).1 hg)

/-- Nobody's involvement depends on whether an author sent one message or several that work only together. -/
theorem contraction_keeps_involvement (counting : Counting) (principal : String) :
    (m.contract group last).involvement counting principal = m.involvement counting principal :=
  contraction_keeps_grade ordered monotone joint counting (by simp [joint.owner_merged])

end

namespace Examples

/-- A planner sends a command in two parts (1, 2). Another's command (0) would have done the harm too. -/
def chunked : Model where
  variables := [⟨.const true, "other"⟩, ⟨.const true, "planner"⟩, ⟨.const true, "planner"⟩,
    ⟨.any [.all [.var 1, .var 2], .var 0], none⟩]
  outcome := 3

theorem chunked_is_conjunctive : chunked.Conjunctive (fun _ => true) [1, 2] 2 "planner" where
  last_mem := by decide
  members := by decide +kernel
  together i u v outside both := by
    have := outside 0 (by decide)
    rcases i with _ | _ | _ | _ | _ <;> simp_all [chunked, equation, Expr.holds]

theorem chunked_keeps_its_grade : (chunked.contract [1, 2] 2).involvement .byVariable "planner" = 1 / 2 :=
  (contraction_keeps_involvement (by decide +kernel) (.of_signs rfl (by decide +kernel))
    chunked_is_conjunctive ..).trans
    (by decide +kernel)

/-- One command, sent twice, of which either copy is enough. -/
def repeated : Model := ⟨[⟨.const true, "planner"⟩, ⟨.const true, "planner"⟩, ⟨.any [.var 0, .var 1], none⟩], 2⟩

/-- The messages must be conjunctive: repeating a command does lower a grade. Counting by party (V4) undoes that. -/
theorem repeating_lowers_a_grade :
    repeated.involvement .byVariable "planner" = 1 / 2 ∧ repeated.involvement .byParty "planner" = 1 := by
  decide +kernel

end Examples
end Audita
