import Audita.Incident.Grading
import Audita.Lemmas.Model

/-! V4. The grade by party is no less than the grade by variable, and is the same if nobody owns two variables. -/
namespace Audita

theorem length_eraseDups_le {α : Type} [DecidableEq α] (items : List α) : items.eraseDups.length ≤ items.length :=
  length_le_of_subset (nodup_eraseDups _) fun _ => List.mem_eraseDups.1

theorem nodup_of_length_le {α : Type} [DecidableEq α] : ∀ {items : List α}, items.length ≤ items.eraseDups.length → items.Nodup
  | [], _ => .nil
  | first :: rest, h => by
    have bound (others : List α) (sub : first :: rest ⊆ others) : rest.length + 1 ≤ others.length :=
      Nat.le_trans h (length_le_of_subset (nodup_eraseDups _) fun _ mem => sub (List.mem_eraseDups.1 mem))
    refine List.nodup_cons.2 ⟨fun again => Nat.not_succ_le_self _ (bound rest (by simpa)), nodup_of_length_le ?_⟩
    exact Nat.le_of_succ_le_succ (bound (first :: rest.eraseDups) (List.cons_subset_cons _ fun _ => List.mem_eraseDups.2))

namespace Model
variable {m : Model} {group : List Nat}

theorem grade_le_byParty : m.grade .byVariable group ≤ m.grade .byParty group :=
  grade_le grade_nonneg fun X _ cause _ mem among => by
    refine Rat.le_trans (one_div_le_one_div (cost_pos mem) (Nat.add_le_add_right ?_ _)) (cause.le_grade mem among)
    exact Nat.le_trans (length_le_of_subset (nodup_eraseDups _) fun _ => List.mem_eraseDups.1) (Nat.le_of_eq (X.length_map m.owner))

theorem owner_injective (idle : m.hasBusyOwner = false) {i j : Nat} (lt : i < j) (owned : (m.owner i).isSome) :
    m.owner i ≠ m.owner j := fun same => by
  have nodup : (m.variables.filterMap (·.owner)).Nodup := nodup_of_length_le <| by
    simpa [hasBusyOwner, owners, List.length_filterMap_eq_countP, List.countP_eq_length_filter] using idle
  have inside : j < m.variables.length := lt_size_of_owner (same ▸ owned)
  have differ := List.pairwise_iff_getElem.1 (List.pairwise_filterMap.1 nodup) i j (by omega) inside lt
  obtain ⟨name, is⟩ := Option.isSome_iff_exists.1 owned
  have also := same ▸ is
  simp only [owner, List.getElem?_eq_getElem inside, List.getElem?_eq_getElem (Nat.lt_trans lt inside), Option.bind_some] at is also
  exact differ name is name also rfl

theorem byParty_le_grade (idle : m.hasBusyOwner = false) : m.grade .byParty group ≤ m.grade .byVariable group := by
  obtain is | ⟨X, W, sub, -, cause, ⟨x, mem, among⟩, is⟩ := grade_attained m .byParty group <;> rw [is]
  · exact grade_nonneg
  refine Rat.le_trans (one_div_le_one_div (cost_pos mem) (Nat.add_le_add_right ?_ _)) (cause.le_grade (counting := .byVariable) mem among)
  have distinct : (X.map m.owner).Nodup := List.pairwise_map.2 <|
    (List.pairwise_lt_range.sublist sub).imp_of_mem fun mem _ lt => owner_injective idle lt (cause.1.1 _ mem)
  exact X.length_map m.owner ▸ length_le_of_subset distinct fun _ => List.mem_eraseDups.2

end Model
end Audita
