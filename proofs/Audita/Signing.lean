import Audita.Accepted
import Audita.Safe

/-! # The two cryptographic hypotheses, of the bytes that the checker verifies

Forgeries and collisions exist, so neither can be denied outright. Each hypothesis says that this certificate carries none.
-/
namespace Audita
open Json

/-- R2. The id of a statement, from its text. -/
def idOf (statement : String) : String := digest s!"DSSEv1 18 audita-statement/1 {statement.utf8ByteSize} {statement}"

/-- R9. An opening, with each field that it shows replaced by the digest of that field's salt, name and value. -/
def closed (opening : List (String × Json)) : List (String × Json) :=
  opening.map fun
    | (name, .list [salt, value]) => (name, .text (digest (Json.list [salt, .text name, value]).canonical))
    | withheld => withheld

/-- R9. All that is hashed to check an opening. -/
def hashed (opening : List (String × Json)) : List Json :=
  .object (closed opening) :: opening.filterMap fun
    | (name, .list [salt, value]) => some (.list [salt, .text name, value])
    | _ => none

/-- What a certificate carries, as it is spelled there. -/
structure Carried where
  origin : String
  entries : List Entry
  /-- The id of each revision of the registry. -/
  revisions : List String
  openings : List (List (String × Json))

def readCarried (trust : Trust) (certificate : Json) : Parse Carried := do
  let json ← certificate.member "evidence"
  let checkpoint ← trust.checkpoint (← json.get "checkpoint" asText)
  let entries := (← json.get "entries" (asList readItem)).filterMap (·.2.2)
  let log ← Log.takeAll { trust, origin := checkpoint.origin } entries
  return ⟨checkpoint.origin, entries, log.revisions.map (·.1), (← json.get "fields" asObject).filterMap (·.2.asObject.toOption)⟩

/-- Ed25519 accepts the entry's signature of its statement, under this key. -/
def Entry.IsSignedWith (entry : Entry) (key : String) : Prop :=
  ∃ bytes signature, fromBase64 key = .ok bytes ∧ fromBase64 entry.signature = .ok signature ∧
    Ed25519.verifies bytes entry.signed.toUTF8 signature

/-- A message as the party had it: the text of its statement, and the opening of its fields. -/
structure Original where
  statement : String
  opening : List (String × Json)

/-- The bytes behind a party's true history. -/
structure Papers where
  /-- The text of each statement that it signed. -/
  signed : List String
  originals : List Original

namespace Carried
variable (c : Carried) (papers : Papers)

/-- The entry's text is a principal's statement that says this, under the revision with the id `registry`. -/
def Reads (entry : Entry) (said : Said) (registry : Option String) (detail : Detail) : Prop :=
  entry ∈ c.entries ∧ entry.read c.origin (idOf entry.statement) = .ok (.principal said registry detail)

/-- **No forgery.** A signature in the certificate that verifies under one of these keys is of a text that the party signed. -/
def HasNoForgery (keys : List String) : Prop :=
  ∀ entry ∈ c.entries, ∀ key ∈ keys, entry.IsSignedWith key → entry.statement ∈ papers.signed

/-- **No collision.** Nothing in the certificate has the SHA-256 of something else that the party had. -/
structure HasNoCollision : Prop where
  statements : ∀ entry ∈ c.entries, ∀ own ∈ papers.signed ++ papers.originals.map (·.statement),
    idOf entry.statement = idOf own → entry.statement = own
  fields : ∀ shown ∈ c.openings.flatMap hashed, ∀ own ∈ papers.originals.flatMap (hashed ·.opening),
    digest shown.canonical = digest own.canonical → shown = own

/-! ## What ties the bytes to the true history

These two say only that the journal and the letters are what their texts spell.
-/

/-- What the party signed is in its journal, and names as `prev` only something else that it signed. -/
def SpellsJournal (journal : List Said) : Prop :=
  ∀ entry said registry detail, c.Reads entry said registry detail → entry.statement ∈ papers.signed →
    (∀ id ∈ said.prev, id ∈ papers.signed.map idOf) ∧
      ∃ own ∈ journal, own = { said with
        stamp := own.stamp, key := own.key, earliest := none, revision := registry.bind fun id => c.revisions.findIdx? (· = id) }

/-- The letter is what the original spells, as to its header and these fields. -/
def Spells (original : Original) (letter : Letter) (fields : List Field) : Prop :=
  ∀ entry said registry detail, c.Reads entry said registry detail → entry.statement = original.statement →
    said.clock = letter.time ∧ ∀ header commitment, detail = .message header commitment →
      (header.kind, header.author, header.to, header.cites, header.saw) =
        (letter.kind, some letter.author, some letter.to, some letter.cites, letter.saw.map (·.1)) ∧
      ∀ field ∈ fields, commitment = digest (Json.object (closed original.opening)).canonical ∧
        ∀ opened ∈ original.opening.lookup field.name, ∃ salt value, opened = .list [salt, value] ∧
          letter.fields.lookup field = (field.read value).toOption

/-- The party checked each message against its id. For one that it never had, any original with that id will do. -/
def SpellsLetters (conduct : Conduct) (evidence : Evidence) : Prop :=
  ∀ message ∈ evidence.messages, ∃ letter ∈ conduct.named message.id, ∃ original ∈ papers.originals,
    message.id = idOf original.statement ∧ c.Spells original letter (message.fields.map (·.1)) ∧
      ∀ link ∈ letter.followed, link.1 ∈ message.linked

end Carried
end Audita
