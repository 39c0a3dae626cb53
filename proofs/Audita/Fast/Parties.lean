import Audita.Incident.Trail

/-! # Every party's three histories, with no pass over the log for each -/
namespace Audita.Fast
variable (s : Setting) (principal : Principal)

/-- What is signed by each party, what is addressed to it, and the receipts that name it as the sender. -/
structure Traffic where
  said : Groups String Said
  addressed : Groups String Message
  receipts : Groups (Option String) Said

def traffic (evidence : Evidence) : Traffic :=
  ⟨groupBy (·.author) evidence.said, groupByEach (·.recipients) evidence.messages, groupBy (·.sender) evidence.said⟩

def Traffic.reader (traffic : Traffic) : Reader :=
  let name := principal.name
  ⟨{ s.evidence with said := traffic.said.at name }.word principal,
    if (traffic.receipts.at name).isEmpty then ⟨s.widened, (traffic.addressed.at name).filter (·.author ≠ name), []⟩
    else s.evidence.timing name s.stop s.widened, .ownWord⟩

theorem reader_eq : (traffic s.evidence).reader s principal = s.reader principal .ownWord := by
  simp only [Traffic.reader, Setting.reader, traffic, at_groupBy, at_groupByEach]
  congr 1
  · simp only [Evidence.word, List.filter_filter, Bool.and_self]
    rfl
  split
  case isFalse => rfl
  next none =>
    have none : ∀ said ∈ s.evidence.said, said.sender ≠ some principal.name := by simpa using none
    rw [Evidence.timing, List.filterMap_eq_nil_iff.2 fun said mem => by simp [none said mem]]
    simp [Bool.and_comm]

/-- The code of `Setting.readings`, with a given function in place of `Setting.reader`. -/
def readingsBy (reader : Reading → Reader) : { readings // s.reader principal = reader → s.readings principal = readings } :=
  ⟨_, fun same => by delta Setting.readings Setting.anchored; rw [same]⟩

/-- The code of `Setting.inquiry`, with a given function in place of `Setting.readings`. -/
def inquiryBy (readings : Principal → Readings) : { inquiry // s.readings = readings → s.inquiry = inquiry } :=
  ⟨_, fun same => by delta Setting.inquiry; rw [same]⟩

def inquiry : Inquiry :=
  let traffic := traffic s.evidence
  inquiryBy s fun principal =>
    let own := traffic.reader s principal
    readingsBy s principal ({ own with reading := · })

@[csimp] theorem inquiry_eq : @Setting.inquiry = @inquiry :=
  funext fun s => (inquiryBy s _).2 <| funext fun principal => (readingsBy s principal _).2 (by rw [reader_eq]; rfl)

end Audita.Fast
