import Audita.Duties

/-! Where the sightings of a history, and the occasions of an obligation, come from. -/
namespace Audita
variable {log : Log} {holder : String} {s : Sighting} {message : Message} {direction : Direction}

theorem mem_insertSighting {clock : Clock} {new : Sighting} {rest : List Sighting} :
    s ∈ insertSighting clock new rest ↔ s = new ∨ s ∈ rest := by
  induction rest <;> grind [insertSighting]

theorem mem_foldr_insertSighting {clock : Clock} {items : List Sighting} :
    s ∈ items.foldr (insertSighting clock) [] ↔ s ∈ items := by
  induction items <;> simp_all [mem_insertSighting]

namespace Log

theorem concerns_of_sighting (h : log.sighting holder message direction = some s) :
    s.message = message ∧ log.concerns holder message := by
  cases direction
  · refine ⟨?_, by simp [concerns, h]⟩
    simp only [sighting] at h
    split at h <;> (try split at h) <;> cases h <;> rfl
  · simp only [sighting, Option.ite_none_right_eq_some, Option.some.injEq] at h
    simp [concerns, h.1, ← h.2, Message.asSent, Message.seenAt]

theorem mem_history {clock : Clock} {kind : String} (h : s ∈ log.history holder clock direction kind) :
    s.message ∈ (log.view holder).messages := by
  simp only [history, mem_foldr_insertSighting, List.mem_filter, List.mem_filterMap] at h
  obtain ⟨⟨message, mem, seen⟩, _⟩ := h
  obtain ⟨rfl, concerns⟩ := concerns_of_sighting seen
  exact List.mem_filter.2 ⟨mem, concerns⟩

theorem mem_occasions {holder : Principal} {span : Span} {duty : Duty} {terms : Obligation} {accepted : Stamp}
    {superseded : Option Moment} {o : Occasion} (h : o ∈ log.occasions holder span duty terms accepted superseded) :
    o.terms = terms ∧ ∀ s, o.sighting = some s → s.message ∈ (log.view holder.name).messages := by
  simp only [occasions, List.mem_ite_nil_left, List.mem_filter, List.mem_append, List.mem_map, List.mem_singleton] at h
  obtain ⟨_, ⟨_, rfl⟩ | ⟨s, ⟨mem, _⟩, rfl⟩, _⟩ := h
  · simp
  · simpa using mem_history mem

end Log
end Audita
