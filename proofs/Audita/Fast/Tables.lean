import Std.Data.HashMap

/-! # Tables that spare a search

Nothing in this folder is part of the meaning. Each file gives a faster way to run a definition, and proves the two equal.
A theorem marked `csimp` has the compiler use the faster one in every file that imports it.
-/
namespace Audita.Fast
variable {α κ : Type} [DecidableEq κ] [Hashable κ] {key : α → κ} {items : List α} {wanted : κ}

/-- The items that have each key, in their order. -/
structure Groups (κ α : Type) [DecidableEq κ] [Hashable κ] where
  table : Std.HashMap κ (List α)

def Groups.at (groups : Groups κ α) (wanted : κ) : List α := groups.table.getD wanted []

def Groups.add (groups : Groups κ α) (key : κ) (item : α) : Groups κ α := ⟨groups.table.insert key (item :: groups.at key)⟩

@[specialize] def groupBy (key : α → κ) (items : List α) : Groups κ α := items.foldr (fun item groups => groups.add (key item) item) ⟨∅⟩

theorem at_groupBy : (groupBy key items).at wanted = items.filter (key · = wanted) := by
  induction items with
  | nil => simp [groupBy, Groups.at]
  | cons item rest ih =>
    show ((groupBy key rest).add (key item) item).at wanted = _
    rw [List.filter_cons, ← ih]
    by_cases same : key item = wanted <;> simp [Groups.add, Groups.at, Std.HashMap.getD_insert, same]

/-- If only items with one key pass a test, it is enough to look among those. -/
theorem filter_groupBy {test : α → Bool} (only : ∀ item, test item → key item = wanted) :
    ((groupBy key items).at wanted).filter test = items.filter test := by
  rw [at_groupBy, List.filter_filter]
  exact List.filter_congr fun item _ => by simpa using only item

@[inherit_doc filter_groupBy] theorem find?_groupBy {test : α → Bool} (only : ∀ item, test item → key item = wanted) :
    ((groupBy key items).at wanted).find? test = items.find? test := by
  rw [← List.head?_filter, filter_groupBy only, List.head?_filter]

/-- The same, where an item has any number of keys. -/
@[specialize] def groupByEach (keys : α → List κ) (items : List α) : Groups κ α :=
  items.foldr (fun item groups => (keys item).eraseDups.foldl (·.add · item) groups) ⟨∅⟩

theorem at_addAll (item : α) : ∀ (keys : List κ) (groups : Groups κ α),
    (keys.eraseDups.foldl (·.add · item) groups).at wanted = if wanted ∈ keys then item :: groups.at wanted else groups.at wanted
  | [], _ => rfl
  | first :: rest, groups => by
    have := List.length_filter_le (fun other => !other == first) rest
    rw [List.eraseDups_cons, List.foldl_cons, at_addAll item]
    by_cases same : wanted = first <;> simp [Groups.add, Groups.at, Std.HashMap.getD_insert, same, @eq_comm _ first wanted]
termination_by keys => keys.length

theorem at_groupByEach {keys : α → List κ} : (groupByEach keys items).at wanted = items.filter (wanted ∈ keys ·) := by
  induction items with
  | nil => simp [groupByEach, Groups.at]
  | cons item rest ih => exact (at_addAll item _ (groupByEach keys rest)).trans (by simp [ih, List.filter_cons])

/-- Whether no two items have one key. -/
@[specialize] def areDistinctBy (key : α → κ) (items : List α) : Bool :=
  let groups := groupBy key items
  items.all fun item => (groups.at (key item)).length ≤ 1

theorem pairwise_of_areDistinctBy (distinct : areDistinctBy key items) : items.Pairwise (key · ≠ key ·) := by
  refine List.pairwise_of_forall_sublist fun {a b} sub same => ?_
  have few := List.all_eq_true.1 distinct b (sub.subset (by simp))
  have two := (sub.filter (key · = key b)).length_le
  simp [at_groupBy, same] at few two
  omega

/-- A function that is worked out at most once for each of some names. -/
structure Memo (α : Type) where
  function : String → α
  table : List (String × Thunk α)

def memo (names : List String) (function : String → α) : Memo α := ⟨function, names.map fun name => (name, .mk fun _ => function name)⟩

def Memo.at (memo : Memo α) (name : String) : α :=
  match memo.table.lookup name with
  | some known => known.get
  | none => memo.function name

theorem at_memo (names : List String) (function : String → α) : (memo names function).at = function := by
  funext name
  simp only [Memo.at, memo]
  induction names with
  | nil => rfl
  | cons first rest ih =>
    rw [List.map_cons, List.lookup_cons]
    cases same : name == first
    · exact ih
    · exact eq_of_beq same ▸ rfl

/-- A table costs about as much to make as this many searches. -/
def fewSearches : Nat := 32

end Audita.Fast
