import Audita.Checker.Grades
import Audita.Checker.Proof.Steps

/-! P20 to P23. What an accepted proof shows of each variable is true. -/
namespace Audita.Checker
variable {m : Model} {counting : Counting} {proof : Proof} {found : Findings} {c : Circuit} {X W : List Nat}

theorem Circuit.Encodes.showsDefeat (h : c.Encodes m) (shows : c.showsDefeat X W) :
    m.Defeats X W ∧ ∀ a ∈ chosen X W, c.selectors.get a := by
  simp only [Circuit.showsDefeat, Bool.and_eq_true, List.all_eq_true, Circuit.defeats, get_evaluate] at shows
  obtain ⟨⟨⟨_, apart⟩, has⟩, defeat⟩ := shows
  have := h.defeats (selects_run h.layers) has (solves_solve h.layers) defeat
  rw [List.filter_eq_self.2 fun w mem => by simpa using apart w mem] at this
  exact ⟨this, has⟩

/-- Witnesses alone change nothing, so a flip that defeats on its own is a cause. -/
theorem cause_of_alone {x : Nat} (occurred : m.actual m.outcome) (h : m.Defeats [x] []) : m.Cause [x] [] := by
  refine Model.cause_iff.2 ⟨h, fun Y V sub defeats => ?_⟩
  cases Y with
  | nil => cases occurred.symm.trans ((Model.value_hold ..).symm.trans defeats.2.2)
  | cons y _ => obtain rfl := List.mem_singleton.1 (sub (.head _)); simp

/-- What a successful check has established, once its steps are forgotten. -/
structure Checked (m : Model) (counting : Counting) (proof : Proof) (c : Circuit) (t : Theory) : Prop where
  encodes : c.Encodes m
  alone : ∀ x ∈ proof.alone, m.Cause [x] [] ∧ ¬c.selectors.get (flip x)
  causes : ∀ cause ∈ proof.causes, c.showsDefeat cause.1 cause.2 ∧ c.showsMinimal t.cores cause.1
  sound : ∀ X W, m.Cause X W → (∀ x ∈ X, x ∉ proof.alone) →
    ∃ V σ, V.Sublist W ∧ t.Sound c m X V (m.cost counting X V) σ

theorem guard_eq_some {p : Prop} [Decidable p] {u : Unit} : (guard p : Option Unit) = some u ↔ p := by
  by_cases p <;> simp [guard, failure, *]

theorem checked (h : checkProof m counting proof = some found) :
    ∃ c t, Checked m counting proof c t ∧ found = findings m counting proof c t.ledger := by
  simp only [checkProof, bind, pure, Option.bind_eq_some_iff, guard_eq_some, Option.some.injEq] at h
  obtain ⟨whole, built, _, ⟨_, alone⟩, c, narrowed, first, started, last, applied, _, _, _, causes, rfl⟩ := h
  have ⟨wide, covers⟩ := Circuit.whole_sound built
  have ⟨encodes, fewer, keeps⟩ := Circuit.narrow_sound wide narrowed
  refine ⟨c, last, ⟨encodes, fun x mem => ⟨?_, fun has => ?_⟩, causes, fun X W cause apart => ?_⟩, rfl⟩
  · exact cause_of_alone wide.occurred (wide.showsDefeat (alone x mem)).1
  · cases ((fewer _ has).2 (by decide)).symm.trans ((Table.get_ofList ..).2 (List.mem_map_of_mem mem))
  · obtain ⟨V, sub, spare⟩ := exists_spare cause
    have covers := keeps X V spare ?_ (covers X V spare)
    · have start := Theory.start_sound encodes spare.cause (fun a mem => (covers a mem).1) started
      exact ⟨V, (Theory.steps_sound encodes start applied).exists.imp fun _ sound => ⟨sub, sound⟩⟩
    · simp only [forall_chosen, Bool.eq_false_iff, ne_eq, Table.get_ofList, List.mem_map, flip, hold]
      grind

namespace Checked
variable {t : Theory} (h : Checked m counting proof c t)
include h

/-- P21. A cause within a listed set, that lacked one of its flips, would have passed that flip's hopeful trial. -/
theorem cause (mem : (X, W) ∈ proof.causes) : m.Cause X W := by
  have ⟨defeats, has⟩ := h.encodes.showsDefeat (h.causes _ mem).1
  refine Model.cause_iff.2 ⟨defeats, fun Y V sub smaller x among => ?_⟩
  obtain ⟨Z, U, inner, cause⟩ := smaller.exists_cause
  obtain ⟨_, σ, _, sound⟩ := h.sound Z U cause fun z mem alone =>
    (h.alone z alone).2 (has _ (flip_mem_chosen.2 (sub (inner mem))))
  false_or_by_contra
  rename_i lacks
  have hopeful {lit : Lit} (has : c.has lit.atom) (free : c.isHold lit.atom = false) :=
    sound.stands.hopeful (flips := (X.filter (· != x)).map flip) (lit := lit)
      (fun z mem => List.mem_map_of_mem (List.mem_filter.2 ⟨sub (inner mem), by have := inner mem; grind⟩))
      has (by simp [free])
  refine absurd (List.all_eq_true.1 (h.causes _ mem).2 x among) ?_
  simp only [Bool.not_eq_true', Bool.not_eq_false, Circuit.mayDefeat, get_evaluate, Bool.and_eq_true, List.all_eq_true,
    List.any_eq_true]
  have ⟨has, free, _⟩ := h.encodes.wired.2.1
  refine ⟨hopeful has free sound.stands.defeat, fun core mem => ?_⟩
  have ⟨lit, mem, has, free, value⟩ := sound.cores core mem
  exact ⟨lit, mem, hopeful has free value⟩

/-- P22. -/
theorem shown {x cost : Nat} (mem : some cost ∈ (findings m counting proof c t.ledger).shown.get x) :
    ∃ X W, m.Cause X W ∧ x ∈ X ∧ m.cost counting X W = cost := by
  obtain ⟨⟨X, W⟩, listed, mem⟩ := List.mem_flatMap.1 ((Table.mem_collect ..).1 mem)
  obtain ⟨_, among, ⟨⟩⟩ := List.mem_map.1 mem
  refine ⟨X, W, ?_, among, rfl⟩
  obtain alone | listed := List.mem_append.1 listed
  · obtain ⟨y, lone, ⟨⟩⟩ := List.mem_map.1 alone
    exact (h.alone y lone).1
  · exact h.cause listed

/-- P23. -/
theorem floor {x : Nat} (cause : m.Cause X W) (mem : x ∈ X) :
    ((findings m counting proof c t.ledger).floor x).AtMost (m.cost counting X W) := by
  simp only [findings, Table.get_ofList]
  split
  · exact Model.cost_pos mem
  rename_i other
  obtain ⟨V, σ, sub, sound⟩ := h.sound X W cause fun y among alone => by
    have := (Model.cause_iff.1 cause).2 [y] [] (by simpa using among) (h.alone y alone).1.1 mem
    exact other (List.mem_singleton.1 this ▸ alone)
  have has := sound.stands.has _ (flip_mem_chosen.2 mem)
  have on := (sound.stands.selects.iff _ (h.encodes.selectors _ has)).2 (flip_mem_chosen.2 mem)
  rw [if_pos (show c.isFlip (flip x) from Bool.and_eq_true_iff.2 ⟨by simp [flip], has⟩)]
  refine .max ?_ (Model.cost_pos mem)
  have floor := sound.ledger.floor (lit := .of (flip x)) (by simpa using on)
  have : m.cost counting X V ≤ m.cost counting X W := by cases counting <;> exact Nat.add_le_add_left sub.length_le _
  revert floor
  cases t.ledger.floor (.of (flip x))
  · exact id
  · exact (Nat.le_trans · this)

end Checked

theorem Cost.share_nonneg (cost : Cost) : 0 ≤ cost.share := by
  obtain _ | _ | n := cost
  · exact Rat.le_refl
  · decide +kernel
  · exact Rat.le_of_lt (one_div_pos (Nat.succ_pos n))

theorem floor_pos {ledger : Ledger} {x cost : Nat}
    (h : (findings m counting proof c ledger).floor x = some cost) : 0 < cost := by
  simp only [findings] at h
  generalize ledger.floor (.of (flip x)) = floor at h
  cases floor <;> simp only [Cost.max] at h <;> grind

theorem bounds_sound (accepted : checkProof m counting proof = some found) (group : List Nat) :
    (found.bounds group).low ≤ m.grade counting group ∧ m.grade counting group ≤ (found.bounds group).high := by
  obtain ⟨c, t, h, rfl⟩ := checked accepted
  simp only [Findings.bounds]
  refine ⟨?_, Model.grade_le (Cost.share_nonneg _) fun X W cause x mem among => ?_⟩
  · cases least : Cost.least _ with
    | none => exact Model.grade_nonneg
    | some cost =>
      obtain ⟨x, among, shown⟩ := List.mem_flatMap.1 (Cost.least_mem least)
      obtain ⟨X, W, cause, mem, rfl⟩ := h.shown shown
      exact cause.le_grade mem among
  · have le := Cost.least_atMost.2 ⟨_, List.mem_map_of_mem among, h.floor cause mem⟩
    cases least : Cost.least _ <;> rw [least] at le
    · cases le
    · obtain ⟨_, _, floor⟩ := List.mem_map.1 (Cost.least_mem least)
      exact one_div_le_one_div (floor_pos floor) le

end Audita.Checker
