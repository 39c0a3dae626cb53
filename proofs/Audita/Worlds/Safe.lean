import Audita.Theorems.Safe
import Audita.Worlds.Cell

/-! # A world that meets the hypotheses of Safe, and one that shows each to be needed -/
set_option synthInstance.maxSize 2000

namespace Audita.Examples

/-- The hypotheses of `dutiful_party_has_no_breach` that fail, but for keeping duties that recur. -/
def unsafeBy (party : Party) (evidence : Evidence) : List String := failing [
  ("possible", party.conduct.Possible), ("verified", evidence.Verified), ("journal", party.KeepsJournal),
  ("signs", party.SignsItsActs), ("cites", party.CitesWhatItHad), ("key", party.AloneHoldsItsKey evidence),
  ("ids", party.ChecksIds evidence), ("prohibitions", party.KeepsProhibitions evidence.governance),
  ("triggers", party.MeetsTriggers evidence.governance span.stop)]

abbrev FramedWithout (hypothesis : String) (party : Party) (evidence : Evidence) : Prop :=
  unsafeBy party evidence = [hypothesis] ∧ some true ∈ breaches party evidence

def learns (seen := true) : Act := ⟨.received, entry seen, ⟨second 4, 1⟩⟩

def dutiful : Party :=
  ⟨supervisor, [learns, ⟨.sent, halt, ⟨second 5, 2⟩⟩], [entry, halt], linked [accepts, acknowledges, halts, beats]⟩

/-- Sam's word, had he sent no halt. -/
def noHalt : List Said := linked [accepts, acknowledges, beats]

/-- The recorder drops his halt. -/
def dropped : Evidence := log (dutiful.journal.filter (·.id ≠ "h")) [entry]

theorem dutiful_is_careful : dutiful.Careful dropped ∧ dutiful.KeepsDuties dropped.governance span.stop := by
  have triggered : ∀ held ∈ dutiful.obligations dropped.governance, held.2.2.trigger.isSome := by decide +kernel
  refine ⟨by constructor <;> decide +kernel, by decide +kernel, by decide +kernel, fun held mem recurs => ?_⟩
  simpa [recurs] using triggered held mem

/-- The theorem applies, with a hole in the history. The breach is open, and the whole log clears him. -/
theorem a_dropped_halt_frames_nobody :
    (∀ case ∈ (dropped.holder supervisor span true).cases, case.breached ≠ some true) ∧
      breaches dutiful dropped = [none] ∧
      breaches dutiful (log dutiful.journal [entry, halt] (second 1)) = [some false] :=
  ⟨dutiful_party_has_no_breach dutiful_is_careful.1 dutiful_is_careful.2 (by decide) true, by decide +kernel⟩

/-- If he really sends none, he is convicted. -/
theorem duties_must_be_kept :
    FramedWithout "triggers" ⟨supervisor, [learns], [entry], noHalt⟩ (log noHalt [entry]) := by
  decide +kernel

/-- Somebody signs a heartbeat for him, which says that nothing followed his receipt. -/
theorem the_key_must_be_its_own : FramedWithout "key" dutiful (log noHalt [entry]) := by decide +kernel

/-- He signs that heartbeat himself, from a backup of his journal. -/
theorem the_journal_must_be_kept :
    FramedWithout "journal" { dutiful with journal := dutiful.journal.take 3 ++ noHalt.drop 2 }
        (log noHalt [entry]) := by
  decide +kernel

/-- He halts the arm, and signs nothing for it. -/
theorem acts_must_be_signed : FramedWithout "signs" { dutiful with journal := noHalt } (log noHalt [entry]) := by
  decide +kernel

/-- The eye records that the cell is occupied, and tells him under the same id that it is empty. -/
theorem ids_must_be_checked :
    FramedWithout "ids" ⟨supervisor, [learns false], [entry false], noHalt⟩ (log noHalt [entry]) := by decide +kernel

/-- The same, if both messages really have that id. -/
theorem ids_must_not_collide :
    FramedWithout "possible" ⟨supervisor, [learns false], [entry, entry false], noHalt⟩ (log noHalt [entry]) := by
  decide +kernel

/-- His halt is in his word, and is not among the messages. -/
theorem evidence_must_be_verified : FramedWithout "verified" dutiful (log dutiful.journal [entry]) := by decide +kernel

/-- The arm moves, and cites a halt that never reached it. -/
theorem citations_must_be_true :
    let motion : Letter := { id := "m", kind := "motion", author := "arm", cites := ["h"], time := second 8 }
    let journal := linked [saying "arm" 2 .accept "@governance" "a", saying "arm" 8 .message "motion" "m"]
    FramedWithout "cites" ⟨robot, [⟨.sent, motion, ⟨second 8, 1⟩⟩], [halt, motion], journal⟩
      { log journal [halt, motion] with said := halts :: journal } := by
  decide +kernel

/-- Sam accepts at 1 that he must halt the arm every 4 s. He never does, and the warning at 4 excuses both periods. -/
def excused : Party := ⟨supervisor, [learns], [entry], noHalt⟩
def recurring : Evidence := (log noHalt [entry]).under (haltEvery 4 1)

theorem excused_is_dutiful : excused.KeepsDuties recurring.governance span.stop := by
  refine ⟨by decide +kernel, by decide +kernel, fun held mem _ start period one runs due => ?_⟩
  have all : ∀ held ∈ excused.obligations recurring.governance, held.1.time = second 1 ∧ held.2.2.within = second 4 ∧
      ∀ period ∈ ([1, 2] : List Nat),
        Demand.Met ⟨excused.conduct, excused.known recurring.governance (period * held.2.2.within), held.2.1, held.2.2, held.1, none, period⟩ := by
    decide +kernel
  obtain ⟨accepted, within, met⟩ := all held mem
  obtain rfl : start = held.1 := runs.resolve_right fun ⟨_, _, done, _, sent, _⟩ => by cases List.mem_singleton.1 done; cases sent
  simp only [Demand.deadline, accepted, within, span, second] at due
  exact met period (by simp; omega)

/-- If the span begins at 8, B10 counts from 4, and he is excused neither then nor at 8. That is no breach all the same. -/
theorem a_moved_start_frames_nobody :
    let cases := (recurring.holder supervisor lateSpan true).cases
    (∀ case ∈ cases, case.breached ≠ some true) ∧ none ∈ cases.map (·.breached) :=
  ⟨dutiful_party_has_no_breach (party := excused) (span := lateSpan) (by constructor <;> decide +kernel)
    excused_is_dutiful (by decide) true, by decide +kernel⟩

end Audita.Examples
