import Audita.Theorems.Clearing
import Audita.Worlds.Cell

/-! # Worlds that meet the hypotheses of No false clearing, and one that shows each to be needed

In each, Sam or the arm really breaks its duty.
-/
set_option synthInstance.maxSize 2000
set_option maxRecDepth 2000

namespace Audita.Examples

/-- The hypotheses of `culprit_is_never_compliant` about the world that fail. -/
def unobservedBy (party : Party) (made : Said → Instant) (evidence : Evidence) : List String := failing [
  ("possible", party.conduct.Possible), ("checked", evidence.Verified ∧ evidence.WellFormed),
  ("whole", party.HandsOver made evidence), ("stamps", party.StampedTruly made evidence),
  ("early", party.NeverPostdates made), ("clock", party.BackdatesOrNot made evidence), ("signs", party.SignsItsMessages made),
  ("receipts", party.AcknowledgesOrDelays made evidence), ("arrivals", party.HearsOnlyTheRecord evidence),
  ("cites", party.CitesWhatItHad), ("ids", party.ChecksIds evidence),
  ("broke", party.BrokeProhibition evidence span ∨ party.IgnoredTrigger made evidence span)]

abbrev ClearedWithout (hypothesis : String) (party : Party) (made : Said → Instant) (evidence : Evidence) : Prop :=
  unobservedBy party made evidence = [hypothesis] ∧ evidence.Clears party.principal span

def asStamped (said : Said) : Instant := ⟨said.stamp.time, 0⟩
def arrives (n : Int) (letter := entry) : Act := ⟨.received, letter, ⟨second n, 0⟩⟩
def sends (n : Int) (letter : Letter) : Act := ⟨.sent, letter, ⟨second n, 0⟩⟩

/-- The warning reaches Sam at 4. He acknowledges it at 7, and halts the arm at 8. By his own word he took 1 s. -/
def tardy : Party :=
  ⟨supervisor, [arrives 4, sends 8 (halt 8)], [entry, halt 8], linked [accepts, acknowledges 7, halts 8, beats]⟩

theorem a_late_receipt_clears_nobody (incident : Incident) (graded : List Graded) :
    incident.finding ((log tardy.journal tardy.letters).holder supervisor span true).cases graded ≠ .compliant :=
  culprit_is_never_compliant (party := tardy) (made := asStamped) (evidence := log tardy.journal tardy.letters)
    (span := span) (links := none) (by constructor <;> decide +kernel) nofun (by decide) (.inr (.inl (by decide +kernel))) true incident graded

/-- He never acknowledges it, and falls silent. -/
def deaf (warning := entry) : Party := ⟨supervisor, [arrives 4 warning], [warning], [accepts]⟩

theorem silence_meets_the_hypotheses : unobservedBy deaf asStamped (log [accepts] [entry]) = [] := by decide +kernel

/-- He acknowledges it at 4, and halts the arm at 8 with a message that bears the time 5. -/
def backdating (recordedAt : Int) : Party :=
  ⟨supervisor, [arrives 4, sends 8 halt], [entry, halt],
    linked [accepts, acknowledges, { halts with stamp := ⟨5, second recordedAt⟩ }, beats]⟩

theorem backdating_meets_the_hypotheses :
    unobservedBy (backdating 8) asStamped (log (backdating 8).journal [entry, halt]) = [] := by decide +kernel

/-- The warning is not addressed to him, and reaches him all the same. -/
theorem arrivals_must_be_addressed :
    ClearedWithout "arrivals" (deaf (entry true [])) asStamped (log [accepts] [entry true []]) := by decide +kernel

/-- The log says that the cell was empty, under the id of the warning that he had. -/
theorem fields_must_be_true : ClearedWithout "ids" deaf asStamped (log [accepts] [entry false]) := by decide +kernel

/-- The same, if both messages really have that id. -/
theorem ids_must_be_distinct :
    ClearedWithout "possible" { deaf with letters := [entry false, entry] } asStamped (log [accepts] [entry false]) := by decide +kernel

/-- The recorder stamps his backdated halt with the time that it bears. -/
theorem stamps_must_be_true :
    ClearedWithout "stamps" (backdating 5) (fun said => if said.id = "h" then ⟨second 8, 0⟩ else asStamped said)
      (log (backdating 5).journal [entry, halt] (second 1)) := by decide +kernel

/-- With a latency of 3 s, he gains 3 s by backdating. -/
theorem a_lie_within_the_latency_passes :
    ClearedWithout "clock" (backdating 8) asStamped (log (backdating 8).journal [entry, halt] (second 3)) := by
  decide +kernel

/-- With a latency of 4 s, he gains 3 s by acknowledging late. -/
theorem a_delay_within_the_latency_passes :
    ClearedWithout "receipts" tardy asStamped (log tardy.journal tardy.letters (second 4)) := by decide +kernel

/-- He signs a timely halt, and sends none. -/
theorem messages_must_be_sent :
    let journal := linked [accepts, acknowledges, halts, beats]
    ClearedWithout "signs" ⟨supervisor, [arrives 4], [entry, halt], journal⟩ asStamped
        (log journal [entry, halt] (second 1)) := by
  decide +kernel

/-- The arm moves after a halt, and keeps that message out of the log. -/
theorem acts_must_be_handed_over :
    let motion : Letter := { id := "m", kind := "motion", author := "arm", time := second 8 }
    let journal := linked [saying "arm" 2 .accept "@governance" "a", saying "arm" 8 .message "motion" "m"]
    ClearedWithout "whole" ⟨robot, [arrives 6 halt, sends 8 motion], [entry, halt, motion], journal⟩ asStamped
      (log (halts :: journal.take 1) [entry, halt]) := by
  decide +kernel

/-- That message is in its word, and is not among the messages. -/
theorem evidence_must_be_checked :
    let motion : Letter := { id := "m", kind := "motion", author := "arm", time := second 8 }
    let journal := linked [saying "arm" 2 .accept "@governance" "a", saying "arm" 8 .message "motion" "m"]
    ClearedWithout "checked" ⟨robot, [arrives 6 halt, sends 8 motion], [entry, halt, motion], journal⟩ asStamped
      (log (halts :: journal) [entry, halt]) := by
  decide +kernel

/-! ## Under other duties -/

def mustNotMove (when : Term) : Duty := { stayHalted with rule := .prohibition when }
def moves (n : Int) : Letter := { id := "m", kind := "motion", author := "arm", time := second n }
def joins : Said := saying "arm" 2 .accept "@governance" "a"

/-- The arm may move only once it has heard from the eye. It has not, and cites the eye's message all the same. -/
theorem citations_must_have_arrived :
    let motion := { moves 8 with cites := ["e"] }
    let journal := linked [joins, saying "arm" 8 .message "motion" "m"]
    ClearedWithout "cites" ⟨robot, [sends 8 motion], [entry, motion], journal⟩ asStamped
      ((log journal [entry, motion]).under (mustNotMove (.unary .not (anyOf (.history .received "entry" none none))))) := by
  decide +kernel

/-- The arm must keep still for 2 s after a halt, which reaches it at 6. It moves at 7, signs 9, and hands that over at 9. -/
theorem clocks_must_not_be_ahead :
    let journal := linked [joins, saying "arm" 6 .receipt "halt" "r" "h", saying "arm" 9 .message "motion" "m"]
    ClearedWithout "early" ⟨robot, [arrives 6 halt, sends 7 (moves 9)], [entry, halt, moves 9], journal⟩
      (fun said => if said.id = "m" then ⟨second 7, 0⟩ else asStamped said)
      ((log (halts :: journal) [entry, halt, moves 9]).under
        (mustNotMove (anyOf (.history .received "halt" (some (second 2)) none)))) := by
  decide +kernel

/-! ## With a link

The arm must not move on the strength of a warning. It does, and cites nothing.
-/

def follower : Party :=
  let motion := { moves 8 with followed := [("entry", "e")] }
  ⟨robot, [sends 8 motion], [entry, motion], linked [joins, saying "arm" 8 .message "motion" "m"]⟩

def followed : Evidence := (log follower.journal follower.letters).under (mustNotMove (anyOf (.cited "entry")))

/-- Links that give every message these. -/
def giving (messages : List Message) : Links := fun _ _ => messages.map (⟨·, false, false⟩)

theorem giving_doubtful (messages : List Message) : (giving messages).AreDoubtful :=
  ⟨fun _ => rfl, fun _ _ => List.forall_mem_map.2 fun _ _ => rfl⟩

theorem leaving_a_citation_out_clears_nobody (incident : Incident) (graded : List Graded) :
    incident.finding ((followed.holder robot span true).withLinks (giving [recorded entry])).cases graded ≠ .compliant :=
  culprit_is_never_compliant (party := follower) (made := asStamped) (by constructor <;> decide +kernel)
    (fun _ is => Option.some.inj is ▸ ⟨giving_doubtful _, by decide +kernel⟩) (by decide) (.inl (by decide +kernel)) true incident graded

/-- The link does not lead to the warning. -/
theorem links_must_be_true :
    unobservedBy follower asStamped followed = [] ∧ ¬follower.FollowsOnly followed (giving []) ∧
      ∀ case ∈ ((followed.holder robot span true).withLinks (giving [])).cases, case.breached = some false := by
  decide +kernel

/-! ## With a duty that recurs

Sam must halt the arm every 2 s, unless he was warned in the last 2 s. He accepts that at 1, is warned at 4, and never
halts it. So he is in breach at 3 and at 9.
-/

def idle : Party := ⟨supervisor, [arrives 4], [entry], linked [accepts, acknowledges, beats]⟩
def lapsed : Evidence := (log idle.journal [entry] (second 1)).under (haltEvery 2 2)

theorem a_lapse_clears_nobody (incident : Incident) (graded : List Graded) :
    incident.finding (lapsed.holder supervisor span true).cases graded ≠ .compliant :=
  culprit_is_never_compliant (party := idle) (made := asStamped) (evidence := lapsed) (span := span) (links := none)
    (by constructor <;> decide +kernel) nofun (by decide) (.inr (.inr ⟨⟨second 1, 0⟩, 4, by decide +kernel⟩)) true incident graded

/-- If the span begins at 8, B10 counts his periods from 6, when he is excused. The breach at 9 still keeps him from being cleared. -/
theorem nor_does_a_lapse_from_an_old_start (incident : Incident) (graded : List Graded) :
    incident.finding (lapsed.holder supervisor lateSpan true).cases graded ≠ .compliant :=
  culprit_is_never_compliant (party := idle) (made := asStamped) (evidence := lapsed) (span := lateSpan) (links := none)
    (by constructor <;> decide +kernel) nofun (by decide) (.inr (.inr ⟨⟨second 1, 0⟩, 4, by decide +kernel⟩)) true incident graded

end Audita.Examples
