import Audita.Checker.Proof.Kernel
import Audita.Checker.Proof.Rivals

/-! All that a theory says is true of each cause: at the start (P10), and after every step. -/
namespace Audita.Checker
variable {m : Model} {σ : Assignment} {X W : List Nat} {c : Circuit} {cost : Nat} {t next : Theory}

/-! ## The counted atoms -/

theorem partyAtoms_sound (b : Builder) (parties : List (List Nat)) (h : (partyAtoms b parties).1.Solved σ) :
    b.Solved σ ∧ (partyAtoms b parties).2.countP σ = parties.countP (·.any σ) := by
  induction parties generalizing b with
  | nil => exact ⟨h, rfl⟩
  | cons own rest ih =>
    simp only [partyAtoms, List.countP_cons] at h ⊢
    have ⟨first, others⟩ := ih _ h
    rw [others]
    split at first
    · exact ⟨first, by simp⟩
    · have ⟨solved, value⟩ := first.define
      have value : σ (b.define (.any (own.map .of))).2.atom = own.any σ := by
        simpa [Builder.define, Function.comp_def] using value
      exact ⟨solved, by rw [value]⟩

theorem countP_le_length_of_mem {α : Type} [DecidableEq α] {p : α → Bool} {items others : List α} (nodup : items.Nodup)
    (h : ∀ item ∈ items, p item → item ∈ others) : items.countP p ≤ others.length :=
  List.countP_eq_length_filter ▸ length_le_of_subset (nodup.filter _) fun item mem =>
    h item (List.mem_filter.1 mem).1 (List.mem_filter.1 mem).2

theorem Circuit.Stands.counted_le (h : c.Stands m X W σ) (counting : Counting) :
    (c.parties m counting).countP (·.any σ) + c.holds.countP σ ≤ m.cost counting X W := by
  have nodup : c.selectorList.Nodup := (List.nodup_range' ..).filter _
  have on (a : Nat) (mem : a ∈ c.selectorList) (on : σ a) : (∃ x ∈ X, flip x = a) ∨ ∃ w ∈ W, hold w = a := by
    simpa [chosen] using (h.selects.iff a (h.encodes.selectors a (h.encodes.mem_selectorList.1 mem))).1 on
  have flipped (a : Nat) (mem : a ∈ c.flips) (value : σ a) : ∃ x ∈ X, flip x = a := by
    have ⟨mem, even⟩ := List.mem_filter.1 mem
    exact (on a mem value).resolve_right (by rintro ⟨w, _, rfl⟩; simp [hold] at even)
  have holds : c.holds.countP σ ≤ W.length :=
    List.length_map hold ▸ countP_le_length_of_mem (nodup.filter _) fun a mem value => by
    have ⟨mem, odd⟩ := List.mem_filter.1 mem
    exact List.mem_map.2 ((on a mem value).resolve_left (by rintro ⟨x, _, rfl⟩; simp [flip] at odd))
  cases counting <;> refine Nat.add_le_add ?_ holds <;> simp only [Circuit.parties] <;> rw [List.countP_map]
  · exact List.length_map flip ▸ countP_le_length_of_mem (nodup.filter _) fun a mem value =>
      List.mem_map.2 (flipped a mem (by simpa using value))
  · refine countP_le_length_of_mem (nodup_eraseDups _) fun owner _ active => ?_
    obtain ⟨a, mem, rfl, value⟩ : ∃ a ∈ c.flips, m.owner (a / 2 - 1) = owner ∧ σ a := by simpa using active
    obtain ⟨x, among, rfl⟩ := flipped a mem value
    exact List.mem_eraseDups.2 (List.mem_map.2 ⟨x, among, by simp [flip]⟩)

/-! ## The invariant -/

namespace Theory

/-- The assignment stands for the cause, and the theory's facts, cores and bounds are true of it. -/
structure Sound (t : Theory) (c : Circuit) (m : Model) (X W : List Nat) (cost : Nat) (σ : Assignment) : Prop where
  stands : c.Stands m X W σ
  facts : t.facts.Met σ
  cores : ∀ core ∈ t.cores, ∃ lit ∈ core, c.has lit.atom ∧ c.isHold lit.atom = false ∧ lit.value σ
  ledger : t.ledger.Sound σ cost

theorem Sound.learn {facts : List Fact} (h : t.Sound c m X W cost σ) (met : ∀ fact ∈ facts, fact.Met σ) :
    (t.learn facts).Sound c m X W cost σ :=
  ⟨h.stands, fun _ mem => (List.mem_append.1 (Array.toList_appendList ▸ mem.val)).elim (h.facts _ ⟨·⟩) (met _),
    h.cores, h.ledger⟩

theorem extend_sound {b : Builder} {P : Assignment → Prop} (h : Settled t.atoms P) (step : t.extend b = some next)
    (sound : ∀ σ, P σ → Solves σ b.gates → t.Sound c m X W cost σ) :
    Settled next.atoms fun σ => next.Sound c m X W cost σ ∧ Solves σ b.gates := by
  obtain ⟨layers, step⟩ := Option.ite_none_right_eq_some.1 step
  cases step
  refine (h.extend layers).mono fun σ ⟨holds, solves⟩ => ⟨Sound.learn ?_ (explain_met layers solves), solves⟩
  exact { sound σ holds solves with }

theorem start_sound {counting : Counting} (encodes : c.Encodes m) (cause : m.Cause X W)
    (has : ∀ a ∈ chosen X W, c.selectors.get a) (step : start c (c.parties m counting) = some t) :
    Settled t.atoms (t.Sound c m X W (m.cost counting X W)) := by
  have selected : Settled (2 * c.size + 1) (Selects · c.size X W) :=
    ⟨fun a => a = 1 ∨ a ∈ chosen X W, fun σ same => ⟨by simp [same 1], fun a inside => by rw [same a inside.2]; grind⟩⟩
  refine (extend_sound (selected.extend encodes.layers) step fun σ ⟨selects, solves⟩ named => ?_).mono fun _ => And.left
  have stands : c.Stands m X W σ := ⟨encodes, cause, has, selects, solves⟩
  refine ⟨stands, ?_, by simp, Ledger.counting_sound selects.one ?_⟩
  · simp only [Facts.Met, List.mem_toArray, List.forall_mem_cons, List.forall_mem_append]
    exact ⟨by simpa using selects.one, by simpa using stands.defeat, explain_met encodes.layers solves,
      stands.paths _ (List.Subset.refl _) _ fun a mem =>
        stands.critical_flip (encodes.mem_flips.1 (by simpa using mem))⟩
  · rw [List.countP_append, (partyAtoms_sound _ _ ⟨selects.one, named⟩).2]
    exact stands.counted_le counting

theorem rival_sound {inputs : Nat → Lit} {freeze : Bool} {dropped : List Nat}
    (h : Settled t.atoms (t.Sound c m X W cost))
    (step : t.rival c inputs freeze dropped = some next) (one : inputs 1 = .yes)
    (fewer : ∀ a, IsSelector c.size a → inputs a = .no ∨ inputs a = .of a ∨ c.isHold a)
    (off : ∀ a ∈ dropped, c.isFlip a ∧ inputs a = .no) : Settled next.atoms (next.Sound c m X W cost) := by
  obtain ⟨extended, grown, rfl⟩ := Option.map_eq_some_iff.1 step
  refine (extend_sound h grown fun _ sound _ => sound).mono fun σ ⟨sound, solves⟩ => sound.learn ?_
  refine List.forall_mem_map.2 fun a mem =>
    sound.stands.rival solves one (fun a inside on => ?_) (off a mem).1 (off a mem).2
  obtain eq | eq | holding := fewer a inside
  · simp [eq, sound.stands.selects.one] at on
  · exact .inl (by simpa [eq] using on)
  · exact .inr holding

theorem apply_sound {step : Step} (encodes : c.Encodes m) (h : Settled t.atoms (t.Sound c m X W cost))
    (applied : t.apply c step = some next) : Settled next.atoms (next.Sound c m X W cost) := by
  cases step <;> simp only [apply, Option.ite_none_right_eq_some, Option.bind_eq_some_iff, Option.map_eq_some_iff,
    Option.some.injEq, List.all_eq_true] at applied
  case gate => exact (extend_sound h applied fun _ sound _ => sound).mono fun _ => And.left
  case without flips =>
    have : 1 ∉ flips := fun mem => absurd (encodes.isFlip (applied.1 1 mem)).1.1 (by decide)
    refine rival_sound h applied.2 (by simp [this, Lit.yes]) (fun a _ => ?_)
      fun a mem => ⟨applied.1 a mem, by simp [mem]⟩
    split <;> simp
  case only flips holds =>
    refine rival_sound h applied.2 (by simp) (fun a inside => ?_) fun a mem => ?_ <;> have := applied.1.2 a
    · simp only [Table.get_ofList]; grind
    · have ⟨flipping, dropped⟩ := List.mem_filter.1 mem
      have flipping := encodes.mem_flips.1 flipping
      have := encodes.isFlip flipping
      exact ⟨flipping, by rw [if_neg (by rw [Table.get_ofList]; grind), if_neg (by grind)]⟩
  case clause =>
    obtain ⟨⟨_, refutes⟩, rfl⟩ := applied
    exact h.mono fun σ sound => sound.learn (by simpa using sound.facts.refutes refutes)
  case sum =>
    obtain ⟨parts, found, ⟨_, proper, follows⟩, rfl⟩ := applied
    exact h.mono fun σ sound =>
      sound.learn (List.forall_mem_singleton.2 ⟨proper.1, Fact.holds_of_follows follows (sound.facts.findAll found)⟩)
  case core =>
    obtain ⟨fact, found, inCircuit, rfl⟩ := applied
    refine h.mono fun σ sound => { sound with cores := List.forall_mem_cons.2 ⟨?_, sound.cores⟩ }
    obtain ⟨lit, mem, value⟩ := (sound.facts.find found).exists
    obtain flipping | defined := (inCircuit lit mem).2
    · exact ⟨lit, mem, by simp [Circuit.has, (Bool.and_eq_true_iff.1 flipping).2], (encodes.isFlip flipping).2, value⟩
    · obtain ⟨g, among, same⟩ : ∃ g ∈ c.gates, g.atom = lit.atom := by simpa [encodes.defined] using defined
      exact ⟨lit, mem, by simp [Circuit.has, defined], same ▸ encodes.gate_not_hold among, value⟩
  case enter =>
    obtain ⟨hint, found, _, ledger, entered, rfl⟩ := applied
    exact h.mono fun σ sound => { sound with ledger := sound.ledger.enter (sound.facts.find found) entered }
  case shift =>
    obtain ⟨ledger, ⟨parts, found, shifted⟩, rfl⟩ := applied
    exact h.mono fun σ sound => { sound with ledger := sound.ledger.shift (sound.facts.findAll found) shifted }
  case close =>
    obtain ⟨ledger, closed, rfl⟩ := applied
    exact h.mono fun σ sound => { sound with ledger := sound.ledger.close closed }
  case split =>
    obtain ⟨hints, found, rfl⟩ := applied
    refine h.mono fun σ sound => { sound with ledger := ?_ }
    exact List.foldlRecOn (motive := (Ledger.Sound · σ cost)) hints _ sound.ledger fun _ ledger hint mem =>
      ledger.split (sound.facts.findAll found hint mem)

theorem steps_sound {steps : List Step} (encodes : c.Encodes m) (h : Settled t.atoms (t.Sound c m X W cost))
    (applied : steps.foldlM (apply c) t = some next) : Settled next.atoms (next.Sound c m X W cost) := by
  induction steps generalizing t with
  | nil => cases applied; exact h
  | cons step rest ih =>
    obtain ⟨_, first, others⟩ := Option.bind_eq_some_iff.1 applied
    exact ih (apply_sound encodes h first) others

end Theory
end Audita.Checker
