import Audita.Bytes.Ed25519
import Audita.Bytes.Spelling

/-! # Trust files and checkpoints (spec/trust.md, T2 to T5) -/
namespace Audita

structure TrustedKey where
  /-- `recorder`, `operator` or `witness`. -/
  role : String
  name : String
  id : ByteArray
  key : ByteArray

structure Trust where
  keys : List TrustedKey
  quorum : Nat

def isKeyName (name : String) : Bool := name ≠ "" && name.all fun c => !isSpace c && !isControl c && c ≠ '+'

/-- T2. -/
def readKey (role text : String) : Parse TrustedKey := do
  let name :: hex :: rest := text.splitOn "+" | throw "T2: a key must be NAME+ID+KEY"
  let typed ← fromBase64 ("+".intercalate rest)
  let (id, key) := ((sha256 (name.toUTF8.push 10 ++ typed)).extract 0 4, typed.extract 1 typed.size)
  require (isKeyName name) "T2: a key has no proper name"
  require (typed[0]? = some (if role = "witness" then 4 else 1)) "T2: a key is of the wrong type"
  require (hex.toList = id.toList.flatMap fun byte => [(byte.toNat / 16).digitChar, (byte.toNat % 16).digitChar])
    "T2: a key has the wrong id"
  require (Ed25519.isKey key) "T1: a key is weak"
  return ⟨role, name, id, key⟩

def fromUtf16 : List Nat → Option (List Char)
  | [] => some []
  | [unit] => if unit < 0xd800 || 0xe000 ≤ unit then some [.ofNat unit] else none
  | high :: low :: rest =>
    if high < 0xd800 || 0xe000 ≤ high then (.ofNat high :: ·) <$> fromUtf16 (low :: rest)
    else if high < 0xdc00 && 0xdc00 ≤ low && low < 0xe000 then
      (.ofNat (0x10000 + (high - 0xd800) * 0x400 + (low - 0xdc00)) :: ·) <$> fromUtf16 rest
    else none

/-- UTF-8, or UTF-16 with a byte order mark. -/
def savedText (bytes : ByteArray) : Option String :=
  let utf16 (high low : Nat) := do
    guard (bytes.size % 2 = 0)
    String.ofList <$> fromUtf16 ((List.range' 1 (bytes.size / 2 - 1)).map fun i =>
      256 * bytes[2 * i + high]!.toNat + bytes[2 * i + low]!.toNat)
  match (bytes.extract 0 3).toList with
  | 0xff :: 0xfe :: _ => utf16 1 0
  | 0xfe :: 0xff :: _ => utf16 0 1
  | [0xef, 0xbb, 0xbf] => String.fromUTF8? (bytes.extract 3 bytes.size)
  | _ => String.fromUTF8? bytes

/-- T4. -/
def readTrust (bytes : ByteArray) : Parse Trust := do
  let text ← need (savedText bytes) "T4: it is not text in UTF-8, or in UTF-16 with a byte order mark"
  let lines := (text.splitOn "\n").map words
  let ["format", "audita-trust/1"] :: lines := lines.filter (·.head?.any (!·.startsWith "#"))
    | throw "T4: its first line is not `format audita-trust/1`"
  let (quorums, keys) := lines.partition (·.head? = some "quorum")
  let keys ← keys.mapM fun line => do
    let [role, key] := line | throw "T4: a line does not have two words"
    require (role ∈ ["recorder", "operator", "witness"]) "T4: a line starts with an unknown word"
    readKey role key
  let witnesses := ((keys.filter (·.role = "witness")).map (·.name)).eraseDups
  let quorum ← match quorums with
    | [] => if witnesses.isEmpty then pure 0 else throw "T4: it has a witness and no quorum"
    | [[_, number]] => natural number
    | _ => throw "T4: it must give one quorum"
  require (quorum ≤ witnesses.length) "T4: the quorum is more than the witnesses"
  require (keys.any (·.role = "recorder") && keys.any (·.role = "operator")) "T4: it needs a recorder and an operator"
  require (areDistinct (keys.map (base64 ·.key))) "T4: it has one key twice"
  return ⟨keys, quorum⟩

/-- T3. The lines of a note's text, and the trusted keys that signed it. -/
def Trust.openNote (trust : Trust) (note : String) : Parse (List String × List TrustedKey) := do
  require (note.all fun c => ' ' ≤ c || c = '\n') "T3: a note has a control character"
  let "" :: lines := (note.splitOn "\n").reverse | throw "T3: a note does not end in a line feed"
  let (signatures, "" :: lines@(_ :: _)) := lines.span (· ≠ "") | throw "T3: a note has no empty line after its text"
  require (signatures.length ≤ 100) "T3: a note has more than 100 signatures"
  let text := String.join (lines.reverse.map (· ++ "\n"))
  let signers ← signatures.flatMapM fun line => do
    let ["—", name, spelled] := line.splitOn " " | throw "T3: this is not a signature line"
    let bytes ← fromBase64 spelled
    require (isKeyName name && 4 < bytes.size) "T3: this is not a signature line"
    let keys := trust.keys.filter fun key => key.name = name ∧ key.id = bytes.extract 0 4
    let time := (bytes.extract 4 12).foldl (256 * · + ·.toNat) 0
    let signs (key : TrustedKey) : Bool :=
      if key.role = "witness" then
        time < 2 ^ 63 && Ed25519.verifies key.key s!"cosignature/v1\ntime {time}\n{text}".toUTF8 (bytes.extract 12 bytes.size)
      else Ed25519.verifies key.key text.toUTF8 (bytes.extract 4 bytes.size)
    let signers := keys.filter signs
    require (keys.isEmpty || !signers.isEmpty) "T3: the signature of a trusted key does not verify"
    return signers
  return (lines.reverse, signers)

structure Checkpoint where
  origin : String
  size : Nat
  root : ByteArray

/-- T5. -/
def Trust.checkpoint (trust : Trust) (note : String) : Parse Checkpoint := under "T5" do
  let ([origin, size, root], signers) ← trust.openNote note | throw "a checkpoint must have three lines"
  require (signers.any fun key => key.role = "recorder" ∧ key.name = origin) "no trusted recorder of this log signed the checkpoint"
  require (trust.quorum ≤ ((signers.filter (·.role = "witness")).map (·.name)).eraseDups.length)
    "too few trusted witnesses cosigned the checkpoint"
  return ⟨origin, ← natural size, ← (Json.text root).asBytes 32⟩

end Audita
