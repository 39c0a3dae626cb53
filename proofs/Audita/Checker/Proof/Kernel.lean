import Audita.Checker.Kernel
import Audita.Checker.Proof.Gates
import Audita.Lemmas.Model

/-! The kernel's steps are sound: under any one assignment, they lead from true facts and bounds to true ones. -/
namespace Audita.Checker
variable {σ : Assignment} {fact : Fact} {facts : Facts} {cost : Nat}

theorem Fact.orElse_met {escape : Lit} (proper : fact.Proper) (h : escape.value σ ∨ fact.holds (Lit.value σ)) :
    ∀ each ∈ fact.orElse escape, each.Met σ := by
  unfold orElse
  split
  · simp only [lits, List.forall_mem_map, met_any]
    intro term mem
    have := weight_add_le_total (v := Lit.value σ) mem
    have := proper.2.2 term mem
    rw [holds_iff] at h
    grind
  split
  · have := fun h => Met.exists (σ := σ) ⟨proper.1, h⟩
    simp only [List.forall_mem_singleton, met_any]
    grind
  · simp only [List.forall_mem_singleton, Met, holds_iff, weight] at h ⊢
    have := proper.1
    grind

theorem explain_met {gates : List Gate} {low high : Nat} (layers : layered low gates high) (solves : Solves σ gates) :
    ∀ each ∈ gates.flatMap (·.explain), each.Met σ := by
  simp only [List.forall_mem_flatMap, Gate.explain, List.forall_mem_append]
  intro g mem
  have proper := (layered_mem layers mem).proper
  exact ⟨Fact.orElse_met proper (by simp [solves g mem]), Fact.orElse_met proper.opposite (by simp [solves g mem])⟩

/-! ## Forms -/

namespace Form
variable {form : Form} {bound : Int} {untrue : Lit → Bool}

/-- How far an atom lifts the form above its floor. -/
def excess (form : Form) (σ : Assignment) (atom : Nat) : Int :=
  (if σ atom then form.multiples.get atom else 0) - min (form.multiples.get atom) 0

/-- The value of the form, which is its floor plus the excess of all atoms, is at most `bound`. -/
def AtMost (form : Form) (σ : Assignment) (bound : Int) : Prop :=
  ∀ atoms : List Nat, atoms.Nodup → form.floor + (atoms.map (form.excess σ)).sum ≤ bound

theorem AtMost.floor_le (h : form.AtMost σ bound) : form.floor ≤ bound := by simpa using h [] .nil

theorem AtMost.mono {larger : Int} (h : form.AtMost σ bound) (le : bound ≤ larger) : form.AtMost σ larger :=
  fun atoms nodup => Int.le_trans (h atoms nodup) le

theorem AtMost.lower (h : form.AtMost σ bound) (times : Nat) (lit : Lit) :
    (form.lower times lit).AtMost σ (bound - (if lit.value σ then times else 0 : Nat)) := by
  intro atoms nodup
  have others : (atoms.map ((form.lower times lit).excess σ)).sum =
      (if lit.atom ∈ atoms then (form.lower times lit).excess σ lit.atom else 0) +
        ((atoms.filter (· != lit.atom)).map (form.excess σ)).sum := by
    have same (a : Nat) (ne : a ≠ lit.atom) : (form.lower times lit).excess σ a = form.excess σ a := by
      simp [excess, Form.lower, ne]
    induction atoms with
    | nil => rfl
    | cons a rest ih =>
      have ⟨fresh, nodup⟩ := List.nodup_cons.1 nodup
      rw [List.map_cons, List.sum_cons, ih nodup]
      by_cases eq : a = lit.atom
      · subst eq; simp [fresh]
      · simp [eq, Ne.symm eq, same a eq]; omega
  have old := h (lit.atom :: atoms.filter (· != lit.atom)) (List.nodup_cons.2 ⟨by simp, nodup.filter _⟩)
  rw [List.map_cons, List.sum_cons] at old
  rw [others]
  generalize ((atoms.filter (· != lit.atom)).map (form.excess σ)).sum = rest at old
  obtain ⟨a, _ | _⟩ := lit <;> cases value : σ a <;> simp [excess, Form.lower, Lit.value, value] at old ⊢ <;> omega

theorem AtMost.subtract (h : form.AtMost σ bound) (off : ∀ lit, untrue lit → lit.value σ = false) (times : Nat)
    (holds : fact.holds (Lit.value σ)) : (form.subtract untrue times fact).AtMost σ bound := by
  have fold (terms : Terms) (form : Form) (bound : Int) (h : form.AtMost σ bound) :
      (terms.foldl (fun form term => if untrue term.2 then form else form.lower (times * term.1) term.2) form).AtMost σ
        (bound - (times * weight (Lit.value σ) terms : Nat)) := by
    induction terms generalizing form bound with
    | nil => simpa [weight] using h
    | cons term rest ih =>
      rw [List.foldl_cons, weight, Nat.mul_add]
      split
      next skipped => exact (ih _ _ h).mono (by simp [off _ skipped])
      next => exact (ih _ _ (h.lower _ _)).mono (by split <;> omega)
  have := Nat.mul_le_mul_left times (Fact.holds_iff.1 holds)
  refine (fold _ _ (bound + (times * fact.need : Nat)) fun atoms nodup => ?_).mono (by omega)
  have := h atoms nodup
  change form.floor + _ + (atoms.map (form.excess σ)).sum ≤ _
  omega

theorem AtMost.subtractAll {parts : List (Nat × Fact)} (h : form.AtMost σ bound)
    (off : ∀ lit, untrue lit → lit.value σ = false) (holds : ∀ part ∈ parts, part.2.holds (Lit.value σ)) :
    (form.subtractAll untrue parts).AtMost σ bound :=
  List.foldlRecOn (motive := (AtMost · σ bound)) parts _ h fun _ h part mem => h.subtract off _ (holds part mem)

end Form

theorem Ledger.counting_atMost {counted : List Nat} (h : counted.countP σ ≤ cost) :
    (Ledger.counting counted).base.AtMost σ cost := by
  have get (a : Nat) : (Ledger.counting counted).base.multiples.get a = if a ∈ counted then 1 else 0 := by
    clear h
    induction counted with
    | nil => simp [counting]
    | cons first rest ih => simp only [counting, List.foldr_cons, Table.get_set] at ih ⊢; grind
  have sum (atoms : List Nat) :
      (atoms.map ((Ledger.counting counted).base.excess σ)).sum = (atoms.countP (· ∈ counted.filter σ) : Nat) := by
    induction atoms with
    | nil => rfl
    | cons a rest ih => rw [List.map_cons, List.sum_cons, ih, List.countP_cons, Form.excess, get]; grind
  intro atoms nodup
  have := length_le_of_subset (Y := counted.filter σ) (nodup.filter (· ∈ counted.filter σ)) fun a mem =>
    of_decide_eq_true (List.mem_filter.1 mem).2
  rw [sum, show (counting counted).base.floor = 0 from rfl]
  simp only [← List.countP_eq_length_filter] at this
  omega

/-! ## Clauses and sums -/

def Facts.Met (facts : Facts) (σ : Assignment) : Prop := ∀ fact ∈ facts, fact.Met σ

theorem Facts.Met.find {number : Int} (h : facts.Met σ) (found : facts.find number = some fact) : fact.Met σ := by
  unfold Facts.find at found
  split at found
  · cases found
  · exact h fact (Array.mem_of_getElem? found)

theorem Facts.Met.findAll {numbers : List (Nat × Int)} {parts : List (Nat × Fact)} (h : facts.Met σ)
    (found : facts.findAll numbers = some parts) : ∀ part ∈ parts, part.2.Met σ := by
  induction numbers generalizing parts with
  | nil => cases found; simp
  | cons number rest ih =>
    simp only [Facts.findAll, List.foldr_cons, Option.bind_eq_some_iff, Option.map_eq_some_iff] at found
    obtain ⟨fact, first, others, found, rfl⟩ := found
    exact List.forall_mem_cons.2 ⟨h.find first, ih found⟩

theorem Facts.Met.refutes {untrue : Table Lit Bool} {hints : List Int} (h : facts.Met σ)
    (refutes : facts.refutes untrue hints) : ∃ lit, untrue.get lit ∧ lit.value σ := by
  induction hints generalizing untrue with
  | nil => cases refutes
  | cons hint rest ih =>
    unfold Facts.refutes at refutes
    cases found : facts.find hint with
    | none => simp [found] at refutes
    | some fact =>
      obtain ⟨lit, mem, value⟩ := (h.find found).exists
      by_cases known : untrue.get lit
      · exact ⟨lit, known, value⟩
      have left : lit ∈ fact.lits.filter (!untrue.get ·) := by simp [mem, known]
      simp only [found, Option.map_some] at refutes
      split at refutes
      next eq => simp [Option.some.inj eq] at left
      next only eq =>
        obtain rfl : lit = only := by simpa [Option.some.inj eq] using left
        obtain ⟨other, known, true⟩ := ih refutes
        rw [Table.get_set, if_neg (by rintro rfl; simp [value] at true)] at known
        exact ⟨other, known, true⟩
      next => cases refutes

theorem Fact.holds_of_follows {scale : Nat} {parts : List (Nat × Fact)} (follows : fact.follows scale parts)
    (h : ∀ part ∈ parts, part.2.Met σ) : fact.holds (Lit.value σ) := by
  false_or_by_contra
  rename_i fails
  have empty : Form.AtMost {} σ 0 := fun atoms _ => by
    induction atoms <;> simp_all [Form.excess]
  refine Int.not_le.2 (of_decide_eq_true follows) (empty.subtractAll (fun lit listed => ?_) ?_).floor_le
  · obtain ⟨term, mem, rfl⟩ := List.mem_map.1 ((Table.get_ofList ..).1 listed)
    have ⟨mem, heavy⟩ := List.mem_filter.1 mem
    exact Bool.eq_false_iff.2 fun value =>
      fails (holds_iff.2 (Nat.le_trans (of_decide_eq_true heavy) (le_weight mem value)))
  · exact List.forall_mem_cons.2 ⟨by simpa using fails, fun part mem => (h part mem).2⟩

/-! ## The ledger -/

namespace Cost

def AtMost : Cost → Nat → Prop
  | some floor, cost => floor ≤ cost
  | none, _ => False

theorem AtMost.max {a b : Cost} (ha : a.AtMost cost) (hb : b.AtMost cost) : (a.max b).AtMost cost := by
  cases a <;> cases b <;> simp_all [Cost.max, AtMost] <;> omega

theorem min_atMost {a b : Cost} : (a.min b).AtMost cost ↔ a.AtMost cost ∨ b.AtMost cost := by
  cases a <;> cases b <;> simp [Cost.min, AtMost] <;> omega

theorem least_atMost {costs : List Cost} : (least costs).AtMost cost ↔ ∃ each ∈ costs, each.AtMost cost := by
  induction costs with
  | nil => simp [least, AtMost]
  | cons first rest ih => simp only [least] at ih; simp [least, min_atMost, ih]

theorem least_mem {costs : List Cost} (h : least costs = some cost) : some cost ∈ costs := by
  obtain ⟨_ | n, mem, le⟩ := least_atMost.1 (show (least costs).AtMost cost from h ▸ Nat.le_refl _)
  · cases le
  · have := least_atMost.2 ⟨_, mem, Nat.le_refl n⟩
    rw [h] at this
    exact Nat.le_antisymm le this ▸ mem

end Cost

namespace Ledger
variable {ledger next : Ledger}

/-- Each of the ledger's bounds is true of this assignment and this cost. -/
structure Sound (ledger : Ledger) (σ : Assignment) (cost : Nat) : Prop where
  one : σ 1
  base : ledger.base.AtMost σ cost
  cases : ∀ case ∈ ledger.cases, case.1.value σ → case.2.AtMost σ cost
  floors : ∀ lit, lit.value σ → (ledger.floors.get lit).AtMost cost

theorem counting_sound {counted : List Nat} (one : σ 1) (h : counted.countP σ ≤ cost) :
    (counting counted).Sound σ cost :=
  ⟨one, counting_atMost h, by simp [counting], by simp [counting, Cost.AtMost]⟩

theorem Sound.floor (h : ledger.Sound σ cost) {lit : Lit} (value : lit.value σ) : (ledger.floor lit).AtMost cost :=
  (h.floors _ value).max (h.floors _ (by simpa using h.one))

theorem Sound.raise (h : ledger.Sound σ cost) {lit : Lit} {floor : Cost} (le : lit.value σ → floor.AtMost cost) :
    (ledger.raise lit floor).Sound σ cost := by
  refine ⟨h.one, h.base, h.cases, fun other value => ?_⟩
  simp only [Ledger.raise, Table.get_set]
  split
  next same => subst same; exact (h.floor value).max (le value)
  next => exact h.floors _ value

theorem value_of_eq_not {case : Lit} (value : case.value σ) (lit : Lit) (same : lit == case.not) :
    lit.value σ = false := by
  simp [eq_of_beq same, value]

theorem Sound.enter {case : Lit} (h : ledger.Sound σ cost) (hint : fact.Met σ)
    (step : ledger.enter case fact = some next) :
    next.Sound σ cost := by
  obtain ⟨implies, step⟩ := Option.ite_none_right_eq_some.1 step
  cases step
  refine ⟨h.one, h.base, List.forall_mem_cons.2 ⟨fun (value : case.value σ) => ?_, h.cases⟩, h.floors⟩
  refine Form.AtMost.subtract ?_ (value_of_eq_not value) _ (by simpa using value)
  obtain ⟨lit, mem, true⟩ := hint.exists
  obtain rfl | rfl := implies lit mem
  · simp [value] at true
  · cases eq : ledger.cases with
    | nil => exact h.base
    | cons around _ => exact h.cases around (by simp [eq]) (by simpa [eq] using true)

theorem Sound.shift {parts : List (Nat × Fact)} (h : ledger.Sound σ cost) (met : ∀ part ∈ parts, part.2.Met σ)
    (step : ledger.shift parts = some next) : next.Sound σ cost := by
  unfold Ledger.shift at step
  split at step <;> cases step
  rename_i eq
  have ⟨inner, outer⟩ := List.forall_mem_cons.1 (eq ▸ h.cases)
  refine ⟨h.one, h.base, List.forall_mem_cons.2 ⟨fun value => ?_, outer⟩, h.floors⟩
  exact (inner value).subtractAll (value_of_eq_not value) fun part mem => (met part mem).2

theorem Sound.close (h : ledger.Sound σ cost) (step : ledger.close = some next) : next.Sound σ cost := by
  unfold Ledger.close at step
  split at step <;> cases step
  rename_i eq
  have ⟨inner, outer⟩ := List.forall_mem_cons.1 (eq ▸ h.cases)
  apply Sound.raise
  · exact ⟨h.one, h.base, outer, h.floors⟩
  · exact fun value => Int.toNat_le.2 (inner value).floor_le

theorem Sound.split (h : ledger.Sound σ cost) (hint : fact.Met σ) : (ledger.split fact).Sound σ cost := by
  refine h.raise fun first => ?_
  obtain ⟨lit, mem, value⟩ := hint.exists
  refine Cost.least_atMost.2 ⟨_, List.mem_map_of_mem ?_, h.floor value⟩
  cases eq : fact.lits <;> simp only [eq, List.headD_cons, Lit.value_not] at mem first <;> grind

end Ledger
end Audita.Checker
