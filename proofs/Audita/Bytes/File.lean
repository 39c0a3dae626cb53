import Audita.Bytes.Certificate

/-! # From the bytes of a file to an answer (spec/certificates.md, C1 and C2) -/
namespace Audita
open Json

inductive Answer where
  | valid (kind : String) (claim : Json)
  | invalid (fault : String)
  /-- It says nothing about the certificate. -/
  | cannotRun (why : String)

def Answer.of (kind : String) : Parse Json → Answer
  | .ok claim => .valid kind claim
  | .error fault => .invalid fault

def Json.textOf (json : Json) (key : String) : String := (json.get key asText).toOption.getD ""

/-- The version of a certificate's format, or 0 if it names none. -/
def Json.version (json : Json) : Nat := (((json.textOf "format").dropPrefix? "audita-certificate/").bind (wholeNumber ·.copy 9)).getD 0

def checkJson (json : Json) (version : Nat) (kind : String) (trust : Option Trust) : Answer :=
  if version = 0 then .invalid "C1: the format is unknown"
  else if 2 < version then .cannotRun "the certificate is in a later format: get a later checker"
  else if kind = "model" then .of kind (Checker.checkCertificate json *> json.member "claim")
  else if kind = "equivocation" ∨ kind = "conformance" then .cannotRun s!"this checker does not read the kind {kind}: use audita-check"
  else if (membersOf kind).isNone then .invalid "C1: the kind is unknown"
  else if version = 1 then .cannotRun "the rules of format 1 are gone: make a new certificate with `audita reissue`"
  else trust.elim (.cannotRun "the certificate rests on a record: give your trust file with --trust") fun trust =>
    .of kind (checkIncident trust kind json)

def isExport (json : Json) : Bool := json.member? "format" matches some (.text "audita-grades/1")

def checkFile (bytes : ByteArray) (trust : Option Trust) : Answer :=
  if 512 * 2 ^ 20 < bytes.size then .cannotRun "the file is larger than 512 MiB" else
    let exported (json : Json) := Answer.of "grades" (under "P1" (Checker.checkExported json *> pure (.object [])))
    match parse bytes with
    | .ok json => if isExport json then exported json else checkJson json json.version (json.textOf "kind") trust
    -- An export spends three levels on each level of an equation, so it may nest deeper than a certificate.
    | .error fault => ((parse bytes 1000).toOption.filter isExport).elim (.invalid fault) exported

end Audita
