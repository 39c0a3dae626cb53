import Audita.Lemmas.Accepted
import Audita.Lemmas.Recurring

/-! # From the bytes of a certificate to the world

`checkFile` is the function that `verified-check` runs. These theorems hold of every file and every trust file.
-/
namespace Audita
variable {bytes : ByteArray} {trust : Trust} {kind : String} {claim : Json}

/-- If a file is accepted, the claim that it states is the one that the definitions give for its verified evidence. -/
theorem accepted_claim_is_the_defined_one (valid : checkFile bytes (some trust) = .valid kind claim)
    (about : kind ∈ ["attribution", "advisory", "exoneration"]) :
    ∃ accepted : Accepted bytes trust, accepted.kind = kind ∧ accepted.Gives claim ∧
      ∃ stated, accepted.json.member "claim" = .ok stated ∧ stated.canonical = claim.canonical := by
  have others : kind ≠ "model" ∧ kind ≠ "grades" ∧ kind ≠ "blame-shift" := by
    simp only [List.mem_cons, List.not_mem_nil, or_false] at about
    obtain rfl | rfl | rfl := about <;> decide
  obtain ⟨json, parsed, checked⟩ := checkFile_incident valid others.1 others.2.1
  simp only [checkIncident, under_eq_ok, bind_eq_ok, pure_eq_ok, require_eq_ok, decide_eq_true_eq] at checked
  obtain ⟨_, -, stated, states, heard, hears, _, derived, _, same, rfl⟩ := checked
  obtain ⟨report, harm, record, verified, hears⟩ : ∃ (report : Nat) (harm : String) (record : Record),
      (∃ sealed, readRecord trust json report = .ok sealed ∧
        (record = sealed ∨ (kind = "advisory" ∧ ∃ standard, record = sealed.under standard))) ∧
        record.hear report harm = .ok heard := by
    simp only [hearCertificate, bind_eq_ok] at hears
    obtain ⟨report, -, harm, -, sealed, verified, hears⟩ := hears
    split at hears
    next advisory =>
      obtain ⟨_, revised, hears⟩ := bind_eq_ok.1 hears
      obtain ⟨standard, -, rfl⟩ := map_eq_ok.1 revised
      exact ⟨report, harm, _, ⟨sealed, verified, .inr ⟨advisory, standard, rfl⟩⟩, hears⟩
    next => exact ⟨report, harm, sealed, ⟨sealed, verified, .inl rfl⟩, hears⟩
  simp only [derivedClaim, others.2.2, if_false, bind_eq_ok] at derived
  obtain ⟨proofs, -, struck, -, grading, graded, gives⟩ := derived
  refine ⟨⟨json, kind, record, report, harm, heard, struck.getD [], proofs, grading, parsed, verified, hears, graded⟩, rfl, ?_,
    stated, states, same⟩
  unfold Accepted.Gives
  split at gives
  next is => rw [if_pos is]; exact (bind_eq_ok.1 gives).imp fun _ => (·.2)
  next is => rw [if_neg is]; exact (pure_eq_ok.1 gives).symm

variable (accepted : Accepted bytes trust) {a : Analysis} {ruling : Ruling} (ruled : ruling ∈ accepted.rulings)
include ruled

/-- An incomplete verdict convicts nobody and clears nobody. The other theorems are about one that is complete. -/
theorem incomplete_verdict_decides_nothing {record report} (incomplete : accepted.heard = .incomplete record report) :
    ruling.finding = .undetermined ∧ ruling.breaches = [] ∧ ruling.involvement = ⟨0, 1⟩ := by
  rw [Accepted.rulings, incomplete] at ruled
  obtain ⟨_, -, rfl⟩ := List.mem_map.1 ruled
  exact ⟨rfl, rfl, rfl⟩

variable (complete : accepted.heard = .complete a)
include complete

variable {party : Party} (enrolled : party.principal ∈ a.governance.principals) (named : ruling.name = party.principal.name)
include enrolled named

/-- **Safe.** No accepted certificate convicts a careful party that kept its duties, or lists a breach of its. -/
theorem accepted_certificate_spares_the_dutiful (possible : party.conduct.Possible) (journal : party.KeepsJournal)
    (signs : party.SignsItsActs) (cites : party.CitesWhatItHad) (key : party.AloneHoldsItsKey a.evidence)
    (ids : party.ChecksIds a.evidence) (dutiful : party.KeepsDuties a.governance a.stop) :
    ruling.finding ∈ [.compliant, .undetermined] ∧ ruling.breaches = [] := by
  have heard := accepted.isHeard complete
  have careful : party.Careful a.evidence := ⟨possible, heard.sound.1, journal, signs, cites, key, ids⟩
  have unbroken : ∀ case ∈ a.cases ruling.name, case.breached ≠ some true := by
    rw [named, heard.cases enrolled]
    exact fun case mem breached => careful.no_breach (span := a.period) dutiful heard.sound.2.2 _ case
      (List.mem_ite_nil_right.1 mem).2 (Case.ownWord_of_breached breached)
  have convicted := Analysis.breached_of_convicted (accepted.finding_eq complete ruled)
  constructor
  · cases is : ruling.finding <;> simp [is] at convicted ⊢ <;> exact convicted.elim fun case h => unbroken case h.1 h.2
  · rw [accepted.ruling_eq complete ruled]
    simp only [Analysis.ruling, List.filter_eq_nil_iff.2 fun case mem => mt of_decide_eq_true (unbroken case mem)]
    simp

variable {made : Said → Instant} (observed : party.Observed made a.evidence)
  (linked : ∀ links ∈ a.links false, party.FollowsOnly a.evidence links)
include observed linked

/-- **No false clearing.** No accepted certificate calls a party `compliant` that broke a duty in the period. -/
theorem accepted_certificate_clears_no_culprit (broke : party.BrokeDuty made a.evidence a.period) : ruling.finding ≠ .compliant := by
  have heard := accepted.isHeard complete
  intro compliant
  obtain ⟨examined, harmless⟩ := Analysis.of_cleared ((accepted.finding_eq complete ruled).trans compliant) (.inl rfl)
  rw [named, heard.keyed_cases enrolled (named ▸ examined) observed.whole.2.1] at harmless
  obtain ⟨case, mem, open_⟩ := observed.broken (settled := a.settled party.principal)
    (fun links is => observed.follows (Inquiry.links_doubtful is) (linked links is)) heard.sound.2.2 broke
  cases (harmless case mem (mt Case.everybodysWord_of_kept open_)).1

/-- Nor is a party `breach-only`, and so nor is it exonerated, if the report is or descends from a message of its that
broke a prohibition which guards this harm. -/
theorem accepted_certificate_clears_nobody_on_the_path {message : Message} {duty : Duty} (led : message ∈ a.report :: a.trail)
    (broke : party.SentAgainst a.evidence message.id duty) (guards : duty.guards.all (a.name ∈ ·)) :
    ¬(ruling.finding = .compliant ∨ ruling.finding = .breachOnly) := by
  intro cleared
  obtain ⟨examined, harmless⟩ := Analysis.of_cleared (accepted.finding_eq complete ruled) cleared
  rw [named, (accepted.isHeard complete).keyed_cases enrolled (named ▸ examined) observed.whole.2.1] at harmless
  have judged : message.id ∈ a.period.messages := List.mem_map_of_mem <| (List.mem_cons.1 led).elim
    (fun is => is ▸ List.mem_append_left _ (.head _)) (List.mem_append_right _)
  obtain ⟨case, mem, open_, about, guarding, prohibits⟩ := observed.against (settled := a.settled party.principal)
    (fun links is => observed.follows (Inquiry.links_doubtful is) (linked links is)) broke judged
  obtain ⟨-, _, harmless⟩ := harmless case (List.mem_append_left _ (List.mem_append_left _ mem)) (mt Case.everybodysWord_of_kept open_)
  have upstream : message.id ∈ a.asIncident.upstream := List.mem_map_of_mem led
  have guarded : case.guardsHarm a.asIncident.harm := by rw [Case.guardsHarm, guarding]; exact guards
  simp [Incident.mayBearOnHarm, about, prohibits, upstream, guarded] at harmless

end Audita
