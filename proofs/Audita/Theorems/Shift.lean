import Audita.Lemmas.Accepted

/-! # An accepted blame shift is one (spec/certificates.md, C7 and C8) -/
namespace Audita

/-- A blame shift whose claim is accepted is true of the incident's one slice. -/
structure Analysis.ShowsShift (a : Analysis) (victim : String) (coalition : List String) (listed : List Nat) (slice : Slice)
    (involvement reference : Interval) : Prop where
  /-- No question is open, so that slice is the true one. -/
  only : a.split ∧ a.completions.map (·.slice) = [slice]
  compliant : ∀ case ∈ a.cases victim, case.breached = some false
  grades :
    let grade (undone : List Nat) := (slice.model.undo (slice.omissions.map (·.1)) undone).involvement .byVariable victim
    let switches := coalition.flatMap (a.switches slice)
    involvement.Holds (grade []) ∧ reference.Holds (grade switches) ∧ grade switches < grade [] ∧ grade listed ≤ grade switches
  /-- The claim says `minimal` only in this case. -/
  minimal : isFullyChecked listed →
    slice.model.ShiftsBlame (slice.omissions.map (·.1)) victim (coalition.flatMap (a.switches slice)) listed

theorem mem_combinations {α : Type} {part items : List α} (sub : part.Sublist items) : part ∈ combinations part.length items := by
  induction sub with
  | slnil => exact .head _
  | @cons part _ _ _ ih =>
    cases part
    · simp [combinations]
    · exact List.mem_append_right _ ih
  | cons_cons _ _ ih => exact List.mem_append_left _ (List.mem_map_of_mem ih)

variable {bytes : ByteArray} {trust : Trust} {claim : Json}

/-- If a file is accepted as a blame shift, the victim kept its duties, the coalition's breaches raised its involvement, undoing
the listed ones brings it back down, and both stated intervals hold the true grades. -/
theorem accepted_blame_shift_is_true (valid : checkFile bytes (some trust) = .valid "blame-shift" claim) :
    ∃ json a victim coalition listed slice involvement reference, Json.parse bytes = .ok json ∧
      hearCertificate trust "blame-shift" json = .ok (.complete a) ∧ json.get "switches" (Json.asList Json.asNat) = .ok listed ∧
      a.ShowsShift victim coalition listed slice involvement reference ∧
      ∃ rest, claim = .of ([("victim", .text victim), ("coalition", .texts coalition), ("involvement", involvement.spelled),
        ("reference", reference.spelled)] ++ rest ++ [("minimal", .bool (isFullyChecked listed))]) := by
  obtain ⟨json, parsed, checked⟩ := checkFile_incident valid (by decide) (by decide)
  simp only [checkIncident, under_eq_ok, bind_eq_ok, pure_eq_ok, derivedClaim, if_true] at checked
  obtain ⟨_, -, _, -, heard, hears, _, ⟨proofs, -, victim, -, coalition, -, listed, lists, shift⟩, _, -, rfl⟩ := checked
  unfold blameShift at shift
  split at shift
  case h_2 => cases shift
  next a =>
  split at shift
  case h_2 => cases shift
  next slice _ _ _ both =>
  obtain ⟨explained, only⟩ := Prod.mk.inj both
  simp only [bind_eq_ok, pure_eq_ok, require_eq_ok, decide_eq_true_eq, List.all_eq_true, List.any_eq_true] at shift
  obtain ⟨_, ⟨_, ruled, rfl, compliant⟩, _, -, _, -, _, ⟨some, -, among⟩, ⟨checked, _⟩, -, _, down, _, needed, rfl⟩ := shift
  obtain ⟨principal, -, rfl⟩ := List.mem_map.1 ruled
  have holds (undone : List Nat) := Problem.bounds_hold (slice.world principal.name undone) checked
    ((slice.world principal.name undone).model.owned principal.name)
  have more {fewer} (mem : fewer ∈ fewerSwitches listed) :=
    Std.lt_of_le_of_lt (holds _).2 (Std.lt_of_lt_of_le (needed fewer mem) (holds fewer).1)
  have down := Rat.le_trans (holds listed).2 (Rat.le_trans down (holds _).1)
  have nothing : [] ∈ fewerSwitches listed :=
    List.mem_flatMap.2 ⟨0, by split <;> simp [List.length_pos_iff, some], mem_combinations listed.nil_sublist⟩
  refine ⟨json, a, _, coalition, listed, slice, _, _, parsed, hears, lists,
    ⟨⟨?_, by rw [only]; rfl⟩, fun case mem => ?_, ⟨holds [], holds _, more nothing, down⟩,
      fun few => ⟨some, among, down, fun fewer sub other => more ?_⟩⟩, [_, _], rfl⟩
  · unfold Analysis.status at explained
    (repeat' split at explained) <;> first | exact (‹_ ∧ _›).1 | cases explained
  · exact Decidable.not_not.1 fun open_ => nomatch ((Analysis.of_cleared compliant (.inl rfl)).2 case mem open_).1
  · have sub := mem_subsets.1 sub
    refine List.mem_flatMap.2 ⟨fewer.length, ?_, mem_combinations sub⟩
    exact if_pos few ▸ List.mem_range.2 (Nat.lt_of_not_le fun le => other (sub.eq_of_length_le le))

end Audita
