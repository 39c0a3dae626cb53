import Audita.Fast.Tables
import Audita.Timing

/-! # Words and their wider times, with no search of the log for each statement -/
namespace Audita.Fast

/-- `Evidence.message`, among only the messages that have the id. -/
def messageIn (evidence : Evidence) (byId : Groups String Message) (id : String) : Option Message :=
  { evidence with messages := byId.at id }.message id

theorem messageIn_eq (evidence : Evidence) : messageIn evidence (groupBy (·.id) evidence.messages) = evidence.message :=
  funext fun _ => find?_groupBy fun _ => of_decide_eq_true

/-- The code of `Evidence.word`, with a given function in place of its search. The proof derives it, so it is no copy. -/
def wordBy (evidence : Evidence) (principal : Principal) (message : String → Option Message) :
    { word // evidence.message = message → evidence.word principal = word } :=
  ⟨_, fun same => by delta Evidence.word Evidence.resolve; rw [same]⟩

def word (evidence : Evidence) (principal : Principal) : Word :=
  if evidence.said.countP (·.author = principal.name) < fewSearches then evidence.word principal
  else wordBy evidence principal (messageIn evidence (groupBy (·.id) evidence.messages))

@[csimp] theorem word_eq : @Evidence.word = @word := by
  funext evidence principal
  rw [word, ← (wordBy _ _ _).2 (messageIn_eq evidence).symm, ite_self]

/-- The receipts for each id, and the messages that name it. -/
structure Mentions where
  receipts : Groups (Option String) Said
  naming : Groups String Message

def mentions (evidence : Evidence) : Mentions :=
  ⟨groupBy (·.acknowledges) evidence.said, groupByEach (·.named) evidence.messages⟩

/-- The part of the evidence that mentions one id. -/
def Mentions.of (mentions : Mentions) (evidence : Evidence) (id : String) : Evidence :=
  { evidence with said := mentions.receipts.at id, messages := mentions.naming.at id }

theorem naming_eq (evidence : Evidence) (id : String) :
    ((mentions evidence).of evidence id).messages = evidence.messages.filter (id ∈ ·.named) := at_groupByEach

theorem receipts_eq (evidence : Evidence) (id : String) : ((mentions evidence).of evidence id).receipts id = evidence.receipts id :=
  filter_groupBy fun _ passes => (of_decide_eq_true passes).1

def outerBoundsBy (evidence : Evidence) (statements : List Said) (mentioned acknowledged : String → Int) :
    { bounds // evidence.mentioned = mentioned → evidence.acknowledged = acknowledged → evidence.outerBounds statements = bounds } :=
  ⟨_, fun one other => by delta Evidence.outerBounds; rw [one, other]⟩

def outerBounds (evidence : Evidence) (statements : List Said) : List (Said × Bounds) :=
  if statements.length < fewSearches then evidence.outerBounds statements else
    let mentions := mentions evidence
    outerBoundsBy evidence statements (fun id => (mentions.of evidence id).mentioned id) fun id => (mentions.of evidence id).acknowledged id

@[csimp] theorem outerBounds_eq : @Evidence.outerBounds = @outerBounds := by
  funext evidence statements
  rw [outerBounds]
  dsimp only
  rw [← (outerBoundsBy _ _ _ _).2, ite_self] <;> funext id
  · simp [Evidence.mentioned, receipts_eq, naming_eq]
  · simp [Evidence.acknowledged, receipts_eq]

/-- The same code, compiled again now that what it calls is fast. -/
def widenedAgain (evidence : Evidence) : { widened // evidence.widened = widened } :=
  ⟨_, by delta Evidence.widened Evidence.widen; rfl⟩

def widened (evidence : Evidence) : List (Said × Bounds) := widenedAgain evidence

@[csimp] theorem widened_eq : @Evidence.widened = @widened := funext fun evidence => (widenedAgain evidence).2

end Audita.Fast
