import Audita.Bytes.Explain

/-! The `verified-check` command. It reads the files and prints the answers, and decides nothing. -/
namespace Audita

def usage := "usage: verified-check CERT... [--trust FILE] [--json] [--explain]

Check attribution, exoneration, blame-shift, advisory and model certificates, or the .json files that
`audita-check --export` writes. Each is checked by itself.

  --trust FILE  your trust file, which a certificate that rests on a record needs
  --json        print one line of JSON for each file
  --explain     also say why a finding is undetermined, and what replay made of it. This takes twice as long

exit status: 0 all are valid, 1 one is invalid, 2 the check could not run"

structure Options where
  paths : List String := []
  trust : Option String := none
  json : Bool := false
  explain : Bool := false

def Options.read (options : Options) : List String → Option Options
  | [] => if options.paths.isEmpty then none else options
  | "--json" :: rest => read { options with json := true } rest
  | "--explain" :: rest => read { options with explain := true } rest
  | "--trust" :: path :: rest => if options.trust.isSome then none else read { options with trust := path } rest
  | path :: rest => if path.startsWith "-" then none else read { options with paths := options.paths ++ [path] } rest

/-- Users' text, with nothing in it that a terminal would obey or that would reorder the line. -/
def printable (text : String) : String :=
  text.foldl (init := "") fun out c =>
    if isControl c || (isSpace c && c ≠ ' ') || [(0x61c, 0x61c), (0x200b, 0x200f), (0x202a, 0x202e), (0x2066, 0x2069)].any
      fun (low, high) => low ≤ c.toNat && c.toNat ≤ high
    then out ++ "\\u" ++ String.ofList ([4096, 256, 16, 1].map fun unit => (c.toNat / unit % 16).digitChar) else out.push c

def Answer.asJson : Answer → Json
  | .valid kind claim =>
    .of (("valid", .bool true) :: ("kind", .text kind) :: ("advisory", .bool (kind = "advisory")) :: claim.asObject.toOption.getD [])
  | .invalid fault =>
    .of [("valid", .bool false), ("rule", .text (fault.takeWhile (· ≠ ':')).copy), ("reason", .text ((fault.dropWhile (· ≠ ':')).drop 2).copy)]
  | .cannotRun why => .of [("valid", .null), ("reason", .text why)]

def Answer.lines (name : String) : Answer → List String
  | .valid kind claim =>
    let principals := (claim.get "principals" Json.asObject).toOption.getD []
    (s!"valid {name}" ++ if kind = "advisory" then ": ADVISORY, under a registry that is not sealed" else "") ::
      principals.map fun (principal, ruling) =>
        let why := (ruling.get "reason" Json.asText).toOption <|> (ruling.get "replay" Json.asText).toOption
        s!"  {Json.quote principal}: {ruling.textOf "finding"}" ++ why.elim "" (s!" ({·})")
  | .invalid fault => [s!"INVALID {name}: {fault}"]
  | .cannotRun _ => []

def Answer.status : Answer → UInt32
  | .valid .. => 0
  | .invalid _ => 1
  | .cannotRun _ => 2

def readFile (path : String) : IO (Parse ByteArray) :=
  return (← (IO.FS.readBinFile path).toBaseIO).mapError fun _ => "cannot read the file: check the path"

def complain (path why : String) : IO Unit := IO.eprintln (printable s!"error: {Json.quote path}: {why}")

end Audita

open Audita in
def run (arguments : List String) : IO UInt32 := do
  if arguments = ["--help"] then IO.println usage; return 0
  let some options := Options.read {} arguments | IO.eprintln usage; return 2
  let mut trust := none
  if let some path := options.trust then
    match (← readFile path) >>= readTrust with
    | .ok keys => trust := some keys
    | .error fault => complain path s!"this trust file cannot be used: {fault}"; return 2
  let mut status := 0
  for path in options.paths do
    let answer := match ← readFile path with
      | .ok bytes => if options.explain then (checkFile bytes trust).explained bytes trust else checkFile bytes trust
      | .error why => .cannotRun why
    if let .cannotRun why := answer then complain path why
    for line in if options.json then [answer.asJson.canonical] else answer.lines (Json.quote path) do IO.println (printable line)
    status := max status answer.status
  return status

/-- If the answer cannot be written, the status must not be 1, which would say that a certificate is invalid. -/
def main (arguments : List String) : IO UInt32 := do
  try run arguments <* (← IO.getStdout).flush catch fault => IO.eprintln s!"error: cannot write the answer: {fault}" *> pure 2
