import Audita.Checker.Proof.Findings

/-! # What the checker of grade proofs accepts is true

These hold for every model, of any size, and for every proof, honest or not.
-/
namespace Audita
open Checker
variable {m : Model} {proof : Proof}

/-- If a proof is accepted, each group's grade is within the bounds claimed, counting by variable or by party. -/
theorem accepted_bounds_hold {counting : Counting} {claims : List (List Nat × Bounds)}
    (accepted : checkGroups m counting proof claims) {group : List Nat} {low high : Rat}
    (claimed : (group, ⟨low, high⟩) ∈ claims) : low ≤ m.grade counting group ∧ m.grade counting group ≤ high := by
  obtain ⟨found, valid, agree⟩ := (Option.any_eq_true ..).1 accepted
  have same : found.bounds group = ⟨low, high⟩ := eq_of_beq (List.all_eq_true.1 agree _ claimed)
  simpa only [same] using bounds_sound valid group

/-- If a `model` certificate is accepted, each owner's involvement is within the bounds that it states. -/
theorem accepted_involvement_is_bounded {claims : List (String × Bounds)} (accepted : checkOwners m proof claims)
    {owner : String} {low high : Rat} (claimed : (owner, ⟨low, high⟩) ∈ claims) :
    low ≤ m.involvement .byVariable owner ∧ m.involvement .byVariable owner ≤ high := by
  have bounds := accepted_bounds_hold (Bool.and_eq_true_iff.1 accepted).2 (List.mem_map.2 ⟨_, claimed, rfl⟩)
  refine ⟨Rat.le_trans bounds.1 (Model.grade_mono fun i => ?_),
      Rat.le_trans (Model.grade_mono fun i => ?_) bounds.2⟩ <;>
    simp [List.mem_zipIdx_iff_getElem?, Model.owner, Option.bind_eq_some_iff]

/-- If a `model` certificate is accepted, each grade that it states is the true grade. -/
theorem accepted_grade_is_true {claims : List (String × Bounds)} (accepted : checkOwners m proof claims)
    {owner : String} {grade : Rat} (claimed : (owner, ⟨grade, grade⟩) ∈ claims) :
    m.involvement .byVariable owner = grade :=
  have bounds := accepted_involvement_is_bounded accepted claimed
  Rat.le_antisymm bounds.2 bounds.1

/-- An accepted certificate leaves out no owner. -/
theorem accepted_claim_names_every_owner {claims : List (String × Bounds)} (accepted : checkOwners m proof claims)
    {i : Nat} {owner : String} (owns : m.owner i = some owner) : ∃ bounds, (owner, bounds) ∈ claims := by
  obtain ⟨each, mem, owns⟩ := Option.bind_eq_some_iff.1 owns
  have named := List.all_eq_true.1 (Bool.and_eq_true_iff.1 (Bool.and_eq_true_iff.1 accepted).1).1 (some owner, i)
    (by simp [List.mem_zipIdx_iff_getElem?, mem, owns])
  simpa using named

/-- Each cause that an accepted proof lists is a cause, with those witnesses. -/
theorem accepted_causes_are_causes {counting : Counting} (accepted : (checkProof m counting proof).isSome) :
    (∀ x ∈ proof.alone, m.Cause [x] []) ∧ ∀ cause ∈ proof.causes, m.Cause cause.1 cause.2 :=
  have ⟨_, _, h, _⟩ := checked (Option.eq_some_of_isSome accepted)
  ⟨fun x mem => (h.alone x mem).1, fun _ mem => h.cause mem⟩

namespace Examples.Certified

/-- Suzy and Billy both throw. Her rock hits first, and the bottle shatters. -/
def throwers : Model where
  variables := [⟨.const true, "suzy"⟩, ⟨.const true, "billy"⟩, ⟨.var 0, none⟩, ⟨.all [.var 1, .not (.var 2)], none⟩,
    ⟨.any [.var 2, .var 3], none⟩]
  outcome := 4

def lits (numbers : List Int) : List Lit := numbers.map fun number => ⟨number.natAbs, 0 < number⟩

/-- Suzy's throw is a cause if Billy's miss is held. No cause needs Billy's throw, as a rival without it shows. -/
def throwersProof : Proof where
  alone := []
  causes := [([0], [3])]
  steps := [.clause (lits [-14]) [1, 12], .without [4], .clause (lits [-16]) [15, 17], .clause (lits [12]) [1, 11],
    .clause (lits [17, 16]) [24, 21], .clause (lits [17]) [23, 25], .clause (lits [-4]) [26, 22],
    .enter .yes 0, .clause (lits [2]) [24, 2], .clause (lits [13, 4]) [24, 7], .clause (lits [-13, 9]) [15, 10],
    .clause (lits [4, 9]) [29, 30], .shift [(1, 28), (1, 31)], .close, .split [27]]

theorem throwers_accepted : checkOwners throwers throwersProof [("suzy", ⟨1 / 2, 1 / 2⟩), ("billy", ⟨0, 0⟩)] := by
  decide +kernel

theorem suzy_has_one_half : throwers.involvement .byVariable "suzy" = 1 / 2 :=
  accepted_grade_is_true throwers_accepted (.head _)

/-- Both throws together save the bottle, but they are not minimal, so they cannot be used against Billy. -/
theorem framing_billy_is_rejected :
    (checkProof throwers .byVariable { throwersProof with causes := [([0, 1], [])] }).isNone := by
  decide +kernel

/-- Any of three orders would do the harm, and one party gave two of them. -/
def threeOrders : Model :=
  ⟨[⟨.const true, "ada"⟩, ⟨.const true, "ada"⟩, ⟨.const true, "bo"⟩, ⟨.any [.var 0, .var 1, .var 2], none⟩], 3⟩

def threeOrdersProof : Proof where
  alone := []
  causes := [([0, 1, 2], [])]
  steps := [.enter .yes 0, .shift [(2, 1), (1, 2), (1, 4), (1, 10)], .close]

theorem parties_accepted : checkGroups threeOrders .byParty threeOrdersProof [([2], ⟨1 / 2, 1 / 2⟩)] := by
  decide +kernel

end Examples.Certified
end Audita
