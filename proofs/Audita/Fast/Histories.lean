import Audita.Fast.Words
import Audita.History

/-! # A history's events, with no pass over the word or the log for each -/
namespace Audita.Fast
variable (r : Reader)

/-- All that `Reader.events` would search for. -/
structure Searches where
  when : Statement → Bounds
  made : Message → Bounds
  isAttempt : Statement → Bool
  outOfStep : Statement → Bool
  gaps : String → List Hole

def Searches.plain : Searches := ⟨r.when, r.timing.made, r.word.isAttempt, r.outOfStep, r.gaps⟩

/-- The code of `Reader.events`, with given functions in place of its searches. -/
def eventsBy (searches : Searches) : { events // .plain r = searches → r.events = events } :=
  ⟨_, fun same => by
    delta Reader.events Reader.signed Reader.mayBeAttempts Reader.holes Reader.received Reader.receipts Reader.receipt Reader.acknowledged
      Reader.onlyCited Reader.justBefore Reader.unacknowledged Reader.isInferred Reader.perhapsAgain Reader.backInReach Reader.sent
      Reader.extent Reader.places Reader.event Reader.lastPlaceOf
    rw [show r.when = searches.when from same ▸ rfl, show r.timing.made = searches.made from same ▸ rfl,
      show r.word.isAttempt = searches.isAttempt from same ▸ rfl, show r.outOfStep = searches.outOfStep from same ▸ rfl,
      show r.gaps = searches.gaps from same ▸ rfl]⟩

/-- Each statement that does not follow the act before it. -/
def breaks : List (Option Statement × Statement) :=
  (withPrevious (r.word.statements.filter (·.sort ≠ .heartbeat))).filter fun each => each.1.any (!each.2.follows ·.toSaid)

def Searches.tabled : Searches :=
  let byPosition := Thunk.mk fun _ => groupBy (·.1.stamp.position) r.timing.widened
  let byId := Thunk.mk fun _ => groupBy (·.1.id) r.timing.widened
  let when (said : Statement) := { r with timing.widened := byPosition.get.at said.stamp.position }.when said
  let breaks := breaks r
  { when
    made := fun message => { r.timing with widened := byId.get.at message.id }.made message
    isAttempt := { r.word with statements := r.word.statements.filter (·.attempts ≠ []) }.isAttempt
    outOfStep := fun said =>
      said.sort ≠ .heartbeat && (breaks.find? (said.place < ·.2.place)).any fun each => (when each.2).earliest < (when said).latest
    gaps := (memo ("@deaf" :: r.word.governance.kinds) r.gaps).at }

theorem Searches.plain_eq : plain r = tabled r := by
  have when (said : Statement) :
      { r with timing.widened := (groupBy (fun each : Said × Bounds => each.1.stamp.position) r.timing.widened).at said.stamp.position }.when
        said = r.when said := by
    simp only [Reader.when, Timing.find]
    rw [find?_groupBy]
    exact fun _ same => congrArg Stamp.position (of_decide_eq_true same)
  simp only [plain, tabled, Thunk.get, when, at_memo, mk.injEq, true_and, and_true]
  refine ⟨funext fun message => ?_, funext fun said => ?_, funext fun said => ?_⟩
  · simp only [Timing.made, Timing.find]
    rw [find?_groupBy]
    exact fun _ same => (of_decide_eq_true same).1
  · simp only [Word.isAttempt, Word.linked, List.any_filter]
    congr 2
    funext later
    by_cases none : later.attempts = []
    · cases said.seq <;> simp [none]
    · simp [none, Word.owns, Word.custodial]
  · simp [Reader.outOfStep, breaks, Bool.and_comm]

def history : History :=
  if r.word.statements.length + r.timing.addressed.length < fewSearches then r.history
  else { r.history with events := eventsBy r (.tabled r) }

@[csimp] theorem history_eq : @Reader.history = @history := by
  funext r
  rw [history, ← (eventsBy r _).2 (Searches.plain_eq r)]
  exact (ite_self _).symm

end Audita.Fast
