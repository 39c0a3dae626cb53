import Audita.Examples
import Audita.Safe

/-! # What happens in the cell

The eye tells Sam at second 3 that the cell is occupied. Sam halts the arm at 5, or does not.
-/
set_option synthInstance.maxSize 1000

namespace Audita.Examples

def entry (seen := true) (to := ["sam"]) : Letter :=
  { id := "e", kind := "entry", author := "eye", to, time := second 3, fields := [(occupied, .bool seen)] }

def halt (n : Int := 5) : Letter := { id := "h", kind := "halt", author := "sam", to := ["arm"], time := second n }

/-- A message as the log shows it. -/
def recorded (letter : Letter) : Message :=
  { id := letter.id, kind := letter.kind, author := letter.author, to := letter.to, cites := letter.cites
    linked := letter.followed.map (·.1), time := some ⟨letter.time, letter.time⟩, fields := letter.fields
    stamp := some ⟨letter.time / second 1, letter.time⟩ }

def alerts : Said := saying "eye" 3 .message "entry" "e"
def accepts : Said := saying "sam" 1 .accept "@governance" "a"
def acknowledges (n : Int := 4) : Said := saying "sam" n .receipt "entry" "r" "e"
def halts (n : Int := 5) : Said := saying "sam" n .message "halt" "h"
def beats : Said := saying "sam" 9 .heartbeat "@heartbeat" "b"

def log (said : List Said) (letters : List Letter) (latency : Int := 0) : Evidence :=
  ⟨cell latency, { lastTime := second 10 }, alerts :: said, letters.map recorded⟩

/-- The same log, had the cell had only this duty. -/
def _root_.Audita.Evidence.under (evidence : Evidence) (duty : Duty) : Evidence :=
  { evidence with governance.revisions := [⟨["entry", "halt", "motion"], [], [duty]⟩] }

def anyOf (source : Source) : Term := .fold .exists "x" source (.const (.bool true)) (.const (.bool true)) (.const (.bool true))

/-- Sam must halt the arm every so many seconds, unless he was warned in the last so many. -/
def haltEvery (seconds warned : Int) : Duty :=
  { haltOnEntry with
    rule := .obligation
      { trigger := none, fields := [], test := .const (.bool true), to := .anyone, within := second seconds
        excuse := anyOf (.history .received "entry" (some (second warned)) none) } }

/-- A span that begins so late that B10 moves the start of a recurring duty. -/
def lateSpan : Span := { span with start := second 8 }

/-- The value of each of a party's cases. -/
def breaches (party : Party) (evidence : Evidence) : List Truth :=
  (evidence.holder party.principal span true).cases.map (·.breached)

instance (c : Conduct) : Decidable c.Possible :=
  have parts := fun h : c.Possible =>
    And.intro h.1 <| And.intro h.2 <| And.intro h.3 <| And.intro h.4 <| And.intro h.5 h.6
  decidable_of_iff' _ ⟨parts, fun ⟨a, b, c, d, e, f⟩ => ⟨a, b, c, d, e, f⟩⟩

/-- The names of those that do not hold. -/
def failing (hypotheses : List (String × Bool)) : List String := (hypotheses.filter (!·.2)).map (·.1)

end Audita.Examples
