import Audita.Bytes.File

/-! # What it is for a file to be accepted with a verdict -/
namespace Audita

abbrev Interval.Holds (interval : Interval) (grade : Rat) : Prop := interval.low ≤ grade ∧ grade ≤ interval.high

/-- Each step from the bytes of an attribution, an advisory certificate or an exoneration to its rulings. -/
structure Accepted (bytes : ByteArray) (trust : Trust) where
  json : Json
  kind : String
  record : Record
  report : Nat
  harm : String
  heard : Heard
  struck : Struck
  proofs : List Json
  grading : Grading
  parsed : Json.parse bytes = .ok json
  verified : ∃ sealed, readRecord trust json report = .ok sealed ∧
    (record = sealed ∨ (kind = "advisory" ∧ ∃ standard, record = sealed.under standard))
  hears : record.hear report harm = .ok heard
  graded : heard.readGrading struck proofs = .ok grading

namespace Accepted
variable {bytes : ByteArray} {trust : Trust} (accepted : Accepted bytes trust)

def rulings : List Ruling := accepted.heard.rulings accepted.struck accepted.grading

/-- The claim spells the status and these rulings, or in an exoneration one of them. -/
def Gives (claim : Json) : Prop :=
  if accepted.kind = "exoneration" then ∃ name, exoneration accepted.heard accepted.rulings name = .ok claim
  else claim = .of (spelledVerdict accepted.heard.status accepted.struck accepted.rulings)

end Accepted
end Audita
