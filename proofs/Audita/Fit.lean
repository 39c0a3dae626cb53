import Audita.Evaluate
import Audita.World

/-! # When a true history fits a history of events

This is what D8 means by "every history that fits the evidence".
-/
namespace Audita

def Range.Holds (range : Range) (n : Rat) : Prop := range.low ≤ .finite n ∧ .finite n ≤ range.high

/-- The value is one that the evidence leaves possible. -/
def Shown.Allows : Shown → Value → Prop
  | .exactly known, value => value = known
  | .between range, value => ∃ n, value = .number n ∧ range.Holds n
  | .unknown, _ => True

abbrev Bounds.Holds (bounds : Bounds) (n : Int) : Prop := bounds.earliest ≤ n ∧ n ≤ bounds.latest

/-- Whatever is shown of a message is true of it. -/
structure Message.Shows (message : Message) (letter : Letter) : Prop where
  id : message.id = "" ∨ message.id = letter.id
  kind : message.kind = "" ∨ message.kind = letter.kind
  author : ∀ author ∈ message.author, author = letter.author
  to : ∀ to ∈ message.to, to = letter.to
  cites : ∀ cites ∈ message.cites,
    cites = letter.cites ∧ message.saw = letter.saw.map (·.1) ∧ ∀ link ∈ letter.followed, link.1 ∈ message.linked
  /-- What it cites is shown only with its id. -/
  identified : message.cites.isSome → message.id = letter.id
  time : ∀ time ∈ message.time, time.Holds letter.time
  fields : ∀ field value, message.fields.lookup field = some value → letter.fields.lookup field = some value

/-- Each recorded message was really signed, and is shown truly. -/
def Conduct.Signed (c : Conduct) (recorded : String → Option Message) : Prop :=
  ∀ id, ∀ message ∈ recorded id, message.id = id ∧ ∃ letter ∈ c.named id, message.Shows letter

/-- S12. The links allow for what each message really followed: they give those messages in order, and are sure of none. -/
structure Conduct.Follows (c : Conduct) (links : Links) : Prop where
  doubtful : ∀ message kind, ∀ pick ∈ links message kind, pick.sure = false
  given : ∀ letter ∈ c.letters, ∀ message : Message, message.id = letter.id → ∀ kind, ∃ picks : List (Pick Message),
    picks.Sublist (links message kind) ∧ picks.map (·.item.id) = letter.follows kind ∧
      ∀ pick ∈ picks, pick.many = false ∧ ∃ followed ∈ c.named pick.item.id, pick.item.Shows followed

/-- An event may stand for an act. `place` says where each act came among the holder's statements (B1). -/
structure Conduct.Covers (c : Conduct) (place : Act → Int) (event : Event) (act : Act) : Prop where
  done : act ∈ c.acts
  shows : event.message.Shows act.letter
  direction : event.direction = act.direction
  /-- Only a hole has no id. -/
  named : event.sure ∨ event.many = false → event.message.id = act.letter.id
  earliest : ¬⟨act.instant.time, place act⟩ < event.earliest
  latest : ¬event.latest < ⟨act.instant.time, place act⟩
  places : event.places.Holds (place act)
  /-- No other act shares the last place of a sure event with it. -/
  alone : event.sure → ∀ other ∈ c.acts, place other = place act →
    other = act ∨ (place act < event.latest.place ∧ place act < event.places.latest)

/-- Each act has an event, and each sure event has an act of its own. So a doubtful event stands for one act or none,
and a hole for any number. -/
structure Conduct.Fits (c : Conduct) (place : Act → Int) (events : Direction → String → List Event) : Prop where
  possible : c.Possible
  ordered : ∀ a ∈ c.acts, ∀ b ∈ c.acts, place a < place b → a.instant < b.instant
  bounded : ∀ act ∈ c.acts, anywhere.Holds (place act)
  shown : ∀ act ∈ c.acts, ∃ event ∈ events act.direction act.letter.kind, c.Covers place event act
  happened : ∀ direction kind, ∀ event ∈ events direction kind, event.sure →
    ∃ act, act.direction = direction ∧ act.letter.kind = kind ∧ c.Covers place event act
  distinct : ∀ direction kind, (events direction kind).Pairwise fun a b => a.sure → b.sure → a.message.id ≠ b.message.id

end Audita
