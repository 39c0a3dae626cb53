import Audita.Lemmas.Carried
import Audita.Theorems.Certificate

/-! # From signatures and hashes to what the laws assume of the evidence

`Signing.lean` has the two cryptographic hypotheses, which are about the Ed25519 and SHA-256 that the checker runs.
-/
namespace Audita
variable {bytes : ByteArray} {trust : Trust} (accepted : Accepted bytes trust) {a : Analysis} (complete : accepted.heard = .complete a)
include complete

/-- The next theorems speak of what the certificate carries, which can always be read. -/
theorem accepted_certificate_carries_entries : ∃ carried, readCarried trust accepted.json = .ok carried :=
  (accepted.carried complete).imp fun _ => (·.1)

variable {carried : Carried} (carries : readCarried trust accepted.json = .ok carried) {party : Party} {papers : Papers}
  (distinct : carried.HasNoCollision papers)
include carries distinct

/-- With no forgery and no collision, all that the evidence holds under a party's keys is in its journal. That takes in the
statements whose signatures the checker skips, because a later one names them by their hash. -/
theorem evidence_holds_only_what_was_signed (enrolled : party.principal ∈ a.governance.principals)
    (keyed : party.principal.ownKeys ≠ []) (unforged : carried.HasNoForgery papers party.principal.ownKeys)
    (journal : carried.SpellsJournal papers party.journal) : party.AloneHoldsItsKey a.evidence := by
  obtain ⟨_, same, gives⟩ := accepted.carried complete
  cases carries.symm.trans same
  refine ⟨keyed, fun said mem author sound own => ?_⟩
  obtain ⟨key, signs, own⟩ := (Option.any_eq_true ..).1 own
  obtain ⟨entry, read, registry, detail, reads, is, vouched, revision, earliest⟩ := gives.said said mem
  have signed {entry : Entry} (vouched : carried.Vouched key entry) (among : entry ∈ carried.entries) : entry.statement ∈ papers.signed := by
    induction vouched with
    | signed verifies => exact unforged _ among key (of_decide_eq_true own) verifies
    | named _ later prev ih =>
      obtain ⟨text, signed, id⟩ := List.mem_map.1 ((journal _ _ _ _ later (ih later.1)).1 _ prev)
      exact distinct.statements _ among text (List.mem_append_left _ signed) id.symm ▸ signed
  have earliest := earliest.resolve_right fun ⟨other, also, name, keyless⟩ =>
    keyed ((pairwise_cases (accepted.isHeard complete).sound.2.1.2.1 also enrolled).resolve_right (by simp [name, author]) ▸ keyless)
  obtain ⟨own, listed, spelled⟩ := (journal _ _ _ _ reads (signed (vouched key signs) reads.1)).2
  refine ⟨own, listed, .trans ?_ spelled.symm⟩
  rw [is, earliest, revision sound, sound, ← reads.fits.2.1]

/-- With no collision, each message of the evidence is the one that the party checked against that id, fields included. -/
theorem evidence_shows_the_messages_that_were_had (letters : carried.SpellsLetters papers party.conduct a.evidence) :
    party.ChecksIds a.evidence := by
  obtain ⟨_, same, gives⟩ := accepted.carried complete
  cases carries.symm.trans same
  intro message mem
  obtain ⟨letter, named, original, had, id, spells, links⟩ := letters message mem
  have text {entry read registry detail} (reads : carried.Reads entry read registry detail) (same : read.id = message.id) :=
    spells _ _ _ _ reads (distinct.statements _ reads.1 _ (List.mem_append_right _ (List.mem_map_of_mem had))
      (reads.fits.1.symm.trans (same.trans id)))
  obtain ⟨entry, read, registry, header, commitment, reads, is, times, fields⟩ := gives.messages message mem
  obtain ⟨parts, opens⟩ := (text reads (reads.fits.2.2.2.symm.trans (congrArg (·.id) is).symm)).2 _ _ rfl
  have parts := (congrArg (fun m : Message => (m.kind, m.author, m.to, m.cites, m.saw)) is).trans parts
  simp only [Prod.mk.injEq] at parts
  refine ⟨letter, named, parts.1, parts.2.1, parts.2.2.1, parts.2.2.2.1, parts.2.2.2.2, links, fun time shown => ?_, fun each shown => ?_⟩
  · obtain ⟨said, among, same, rfl⟩ := times time shown
    obtain ⟨_, _, _, _, reads, is, -⟩ := gives.said said among
    have clock : said.clock = letter.time := (congrArg (·.clock) is).trans (text reads ((congrArg (·.id) is).symm.trans same)).1
    have early := (accepted.isHeard complete).sound.2.1.2.2.1 said among
    refine clock ▸ ⟨?_, Int.le_refl _⟩
    cases since : said.earliest <;> simp only [Said.asSigned, since]
    · exact Int.le_refl _
    · exact early _ since
  · obtain ⟨opening, carried, commits, salt, value, found, read⟩ := fields each shown
    obtain ⟨committed, opened⟩ := opens each.1 (List.mem_map_of_mem shown)
    obtain ⟨_, _, ⟨⟩, is⟩ := opened _ <| opens_alike
      (fun _ one _ other => distinct.fields _ (List.mem_flatMap.2 ⟨_, carried, one⟩) _ (List.mem_flatMap.2 ⟨_, had, other⟩))
      (commits.trans committed) found fun _ is => (opened _ is).imp fun _ => .imp fun _ => (·.1)
    exact is.trans read

/-- **Safe**, from the bytes. Of the certificate, it assumes only that it carries no forgery and no collision. -/
theorem safe_without_forgery_or_collision {ruling : Ruling} (ruled : ruling ∈ accepted.rulings)
    (enrolled : party.principal ∈ a.governance.principals) (named : ruling.name = party.principal.name)
    (keyed : party.principal.ownKeys ≠ []) (unforged : carried.HasNoForgery papers party.principal.ownKeys)
    (spelled : carried.SpellsJournal papers party.journal ∧ carried.SpellsLetters papers party.conduct a.evidence)
    (possible : party.conduct.Possible) (journal : party.KeepsJournal) (signs : party.SignsItsActs) (cites : party.CitesWhatItHad)
    (dutiful : party.KeepsDuties a.governance a.stop) :
    ruling.finding ∈ [.compliant, .undetermined] ∧ ruling.breaches = [] :=
  accepted_certificate_spares_the_dutiful accepted ruled complete enrolled named possible journal signs cites
    (evidence_holds_only_what_was_signed accepted complete carries distinct enrolled keyed unforged spelled.1)
    (evidence_shows_the_messages_that_were_had accepted complete carries distinct spelled.2) dutiful

end Audita
