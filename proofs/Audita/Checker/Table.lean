import Std.Data.TreeMap

/-! The checker's two containers. Proofs see each as a function, through the lemmas here. -/
namespace Audita.Checker

class Key (κ : Type) where
  code : κ → Nat
  injective : ∀ a b, code a = code b → a = b

instance : Key Nat := ⟨id, fun _ _ same => same⟩

/-- A function that has one value almost everywhere. An update leaves the old table usable. -/
structure Table (κ α : Type) where
  entries : Std.TreeMap Nat α
  elsewhere : α

namespace Table
variable {κ α : Type}

def const (value : α) : Table κ α := ⟨∅, value⟩

variable [Key κ]

@[inline] def get (table : Table κ α) (key : κ) : α := table.entries.getD (Key.code key) table.elsewhere

@[inline] def set (table : Table κ α) (key : κ) (value : α) : Table κ α :=
  { table with entries := table.entries.insert (Key.code key) value }

def add (table : Table κ Bool) (keys : List κ) : Table κ Bool := keys.foldl (·.set · true) table
def ofList (keys : List κ) : Table κ Bool := (const false).add keys

/-- The values that are paired with each key. -/
def collect (pairs : List (κ × α)) : Table κ (List α) :=
  pairs.foldr (fun pair table => table.set pair.1 (pair.2 :: table.get pair.1)) (const [])

@[simp] theorem get_const (value : α) (key : κ) : (const value).get key = value := by simp [const, get]

variable [DecidableEq κ]

@[simp] theorem get_set (table : Table κ α) (key other : κ) (value : α) :
    (table.set key value).get other = if other = key then value else table.get other := by
  have : Key.code key = Key.code other ↔ other = key := ⟨fun h => Key.injective _ _ h.symm, fun h => h ▸ rfl⟩
  simp only [get, set, Std.TreeMap.getD_insert, Nat.compare_eq_eq, this]

@[simp] theorem get_add (table : Table κ Bool) (keys : List κ) (key : κ) :
    (table.add keys).get key = true ↔ table.get key = true ∨ key ∈ keys := by
  induction keys generalizing table with
  | nil => simp [add]
  | cons first rest ih => exact (ih _).trans (by rw [get_set]; grind)

@[simp] theorem get_ofList (keys : List κ) (key : κ) : (ofList keys).get key = true ↔ key ∈ keys := by simp [ofList]

@[simp] theorem mem_collect (pairs : List (κ × α)) (key : κ) (value : α) :
    value ∈ (collect pairs).get key ↔ (key, value) ∈ pairs := by
  induction pairs with
  | nil => simp [collect]
  | cons first rest ih => simp only [collect, List.foldr_cons, get_set] at ih ⊢; grind

end Table

/-- A row of bits that grows as needed, for fast evaluation. -/
structure Bits where
  row : Array Bool

namespace Bits

@[inline] def get (bits : Bits) (place : Nat) : Bool := bits.row.getD place false

def set (bits : Bits) (place : Nat) (value : Bool) : Bits :=
  let row := if place < bits.row.size then bits.row else bits.row ++ Array.replicate (place + 1) false
  ⟨row.setIfInBounds place value⟩

def ofList (places : List Nat) : Bits := places.foldr (fun place bits => bits.set place true) ⟨#[]⟩

theorem get_set (bits : Bits) (place other : Nat) (value : Bool) :
    (bits.set place value).get other = if other = place then value else bits.get other := by
  simp only [get, set, Array.getD_eq_getD_getElem?]
  grind

@[simp] theorem get_ofList (places : List Nat) (place : Nat) : (ofList places).get place = true ↔ place ∈ places := by
  induction places with
  | nil => simp [ofList, get]
  | cons first rest ih => simp only [ofList, List.foldr_cons, get_set] at ih ⊢; grind

end Bits
end Audita.Checker
