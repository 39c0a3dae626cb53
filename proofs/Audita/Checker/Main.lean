import Audita.Checker.Read

/-! The `verified-check` command. -/

def usage := "usage: verified-check FILE...

Check model certificates, or the .json files that `audita-check --export` writes, and print a line for each.

exit status: 0 all are valid, 1 one is invalid, 2 the check could not run"

def main (paths : List String) : IO UInt32 := do
  if paths.isEmpty || paths.any (·.startsWith "-") then
    IO.eprintln usage
    return if paths == ["--help"] then 0 else 2
  let mut status := 0
  for path in paths do
    let name := Audita.Checker.Json.quote path
    match (← (IO.FS.readBinFile path).toBaseIO).map Audita.Checker.checkFile with
    | .ok (.ok ()) => IO.println s!"valid {name}"
    | .ok (.error fault) => IO.println s!"INVALID {name}: {fault}"; status := max status 1
    | .error _ => IO.eprintln s!"error: {name}: cannot read the file\n help: check the path"; status := 2
  return status
