/-!
# Certified and suspect entries

R3, R10 and R13 of spec/record.md. Parsing, hashing and signatures are parameters: nothing is proved about them.
-/
namespace Audita

structure Verifier (Entry Key : Type) where
  /-- The operator's keys, from the reader's trust file. -/
  operator : List Key
  /-- The checkpoint's tree includes the entry. -/
  sealed : Entry → Bool
  verifies : Key → Entry → Bool
  /-- The principal in whose name it is signed, or `none` for the operator. -/
  author : Entry → Option String
  /-- If it enrols, rotates or revokes: the principal, and its keys from then on. -/
  assigns : Entry → Option (String × List Key)
  /-- Every other rule (R4 to R6), given the entries that are certified so far. -/
  follows : List Entry → Entry → Bool

/-- Both lists have the latest entry first. -/
structure Evidence (Entry : Type) where
  certified : List Entry := []
  suspect : List Entry := []

namespace Verifier
variable {Entry Key : Type} (v : Verifier Entry Key)

/-- The keys that an entry in the operator's name gives to a principal. -/
def grants (principal : String) (entry : Entry) : Option (List Key) :=
  (v.assigns entry).bind fun (name, keys) => if v.author entry = none ∧ name = principal then some keys else none

/-- R3. The keys that may sign in a name, after these entries. -/
def signers (certified : List Entry) : Option String → List Key
  | none => v.operator
  | some principal => (certified.findSome? (v.grants principal)).getD []

def read (evidence : Evidence Entry) (entry : Entry) : Evidence Entry :=
  if v.sealed entry ∧ (v.signers evidence.certified (v.author entry)).any (v.verifies · entry) ∧
      v.follows evidence.certified entry
  then { evidence with certified := entry :: evidence.certified }
  else { evidence with suspect := entry :: evidence.suspect }

def sort (entries : List Entry) : Evidence Entry := entries.foldl v.read {}

/-- The key is the operator's, or one that some genuine entry gives to this principal. -/
def Entitled (genuine : List Entry) (key : Key) : Option String → Prop
  | none => key ∈ v.operator
  | some principal => ∃ entry ∈ genuine, key ∈ (v.grants principal entry).getD []

/-- It is not in the tree, or no key that its named signer ever held has signed it. Any other key may have. -/
def Unverifiable (genuine : List Entry) (entry : Entry) : Prop :=
  v.sealed entry = false ∨ ∀ key, v.Entitled genuine key (v.author entry) → v.verifies key entry = false

end Verifier
end Audita
