import Audita.Lemmas.Clearing
import Audita.Lemmas.Verdict

/-! # No false clearing: a party that broke a duty is not `compliant`

`Clearing.lean` has the hypotheses. `Worlds/Clearing.lean` meets them, and breaks each of those about the world in turn.
Obligations that recur are not covered.
-/
namespace Audita
variable {party : Party} {made : Said → Instant} {evidence : Evidence} {span : Span}

/-- B3. The party's true history fits everybody's word, whenever it acknowledges and however far it backdates. -/
theorem true_history_fits_everybodys_word (observed : party.Observed made evidence) (upTo : Int) (settled : Bool) :
    ∃ place, party.conduct.Fits place (evidence.history party.principal (.everybodysWord settled) upTo).events :=
  ⟨_, observed.fits⟩

/-- **No false clearing.** A party that broke a prohibition or ignored a trigger in the span is not `compliant`,
whatever the slices and their grades are. -/
theorem culprit_is_never_compliant (observed : party.Observed made evidence) (soon : span.stop ≤ never)
    (broke : party.BrokeProhibition evidence span ∨ party.IgnoredTrigger made evidence span) (settled : Bool)
    (incident : Incident) (graded : List Graded) :
    incident.finding (evidence.holder party.principal span settled).cases graded ≠ .compliant := by
  intro compliant
  have kept case mem := Case.everybodysWord_of_kept (Incident.of_compliant compliant case mem)
  obtain forbidden | ignored := broke
  · obtain ⟨case, mem, open_⟩ := observed.prohibition (settled := settled) forbidden
    exact open_ (kept case (List.mem_append_left _ (List.mem_append_left _ mem)))
  · obtain ⟨case, mem, open_⟩ := observed.obligation (settled := settled) soon ignored
    exact open_ (kept case (List.mem_append_right _ mem))

end Audita
