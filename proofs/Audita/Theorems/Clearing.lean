import Audita.Lemmas.Recurring
import Audita.Lemmas.Verdict

/-! # No false clearing: a party that broke a duty is not `compliant`

`Clearing.lean` has the hypotheses. `Worlds/Clearing.lean` meets them, and breaks each of those about the world in turn.
-/
namespace Audita
variable {party : Party} {made : Said → Instant} {evidence : Evidence} {span : Span}

/-- B3. The party's true history fits everybody's word, whenever it acknowledges and however far it backdates. -/
theorem true_history_fits_everybodys_word (observed : party.Observed made evidence) (upTo : Int) (settled : Bool) :
    ∃ place, party.conduct.Fits place (evidence.history party.principal (.everybodysWord settled) upTo).events :=
  ⟨_, observed.fits⟩

/-- **No false clearing.** A party that broke a duty in the span is not `compliant`, whatever the slices and their grades are. -/
theorem culprit_is_never_compliant {links : Option Links} (observed : party.Observed made evidence)
    (linked : ∀ given ∈ links, given.AreDoubtful ∧ party.FollowsOnly evidence given) (soon : span.stop ≤ never)
    (broke : party.BrokeDuty made evidence span) (settled : Bool) (incident : Incident) (graded : List Graded) :
    incident.finding ((evidence.holder party.principal span settled).withLinks links).cases graded ≠ .compliant := fun compliant =>
  have ⟨case, mem, open_⟩ := observed.broken (fun given is => observed.follows (linked given is).1 (linked given is).2) soon broke
  open_ (Case.everybodysWord_of_kept (Incident.of_compliant compliant case mem))

end Audita
