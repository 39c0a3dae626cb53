import Lean

/-!
Audits a built project, given its root modules. Every Lean file under the current folder must be reached from a root,
and no declaration in one may rest on an axiom but the standard three. `sorry` and `native_decide` are axioms.
Outside the tests' oracle, the code that runs must be the code that the kernel sees.
-/
open Lean System

def standardAxioms : List Name := [``propext, ``Classical.choice, ``Quot.sound]

def sourceFiles : IO (Array (Name × FilePath)) := do
  let files ← FilePath.walkDir "." fun folder => pure (folder.fileName != some ".lake")
  return files.filterMap fun file =>
    let name := (file.withExtension "").components.tail.foldl Name.mkStr .anonymous
    if file.extension == some "lean" && name != `Audit then some (name, file) else none

/-- The declarations of the given modules. -/
def declarations (env : Environment) (modules : Array Name) : Array Name :=
  (env.header.moduleNames.zip env.header.moduleData).flatMap fun (name, data) =>
    if modules.contains name then data.constNames else #[]

/-- Each axiom that these declarations rest on, with the first of them that does. -/
def axiomsOf (env : Environment) (names : Array Name) : Array (Name × Name) := Id.run do
  let mut found := #[]
  let mut seen : NameHashSet := {}
  for start in names do
    let mut waiting := #[start]
    while let some name := waiting.back? do
      waiting := waiting.pop
      unless seen.contains name do
        seen := seen.insert name
        if let some info := env.find? name then
          if info matches .axiomInfo _ then found := found.push (name, start)
          waiting := waiting ++ info.getUsedConstantsAsSet.toArray
  return found

/-- An `example` leaves no declaration behind, so its axioms could not be audited. -/
def hasExample (source : String) : Bool :=
  (source.splitOn "\n").any fun line => ["example ", "example:"].any (line.trimAsciiStart.startsWith ·)

/-- The first word by which a file could run other code than its theorems are about. -/
def unchecked (source : String) : Option String :=
  (source.splitOn "\n").findSome? fun line =>
    let start := line.trimAsciiStart.copy
    (["partial def", "unsafe def", "while "].find? fun word => start.startsWith word && (word != "while " || start.endsWith " do")) <|>
      ["implemented_by", "[extern"].find? fun word => (line.splitOn word).length > 1

def main (roots : List String) : IO UInt32 := do
  initSearchPath (← findSysroot)
  let files ← sourceFiles
  let mut faults : Array String := #[]
  let mut reached : Array Name := #[]
  let mut count := 0
  for root in roots do
    let env ← importModules #[{ module := root.toName }] {}
    let modules := (files.map (·.1)).filter fun name => env.header.moduleNames.contains name && !reached.contains name
    let names := declarations env modules
    -- Compiled code has stand-ins for its proofs. The kernel lets no theorem use such unsafe declarations.
    let names := names.filter fun name => (env.find? name).any (!·.isUnsafe)
    for (name, user) in axiomsOf env names do
      unless standardAxioms.contains name do faults := faults.push s!"{user} rests on the axiom {name}"
    reached := reached ++ modules
    count := count + names.size
  for (name, file) in files do
    unless reached.contains name do faults := faults.push s!"{file} is left out of the build: import it from a root"
    if hasExample (← IO.FS.readFile file) then faults := faults.push s!"{file} has an `example`: make it a theorem"
    if let some word := unchecked (← IO.FS.readFile file) then
      unless (`Audita.Oracle).isPrefixOf name do faults := faults.push s!"{file} has `{word.trimAscii}`: make it a total definition"
  for fault in faults do IO.eprintln s!"error: {fault}"
  unless faults.isEmpty do return 1
  IO.println s!"{files.size} files and {count} declarations rest on no axiom but {standardAxioms}"
  return 0
