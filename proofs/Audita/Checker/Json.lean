/-! Strict JSON (spec/encoding.md). Nothing here is proved. -/
namespace Audita.Checker

inductive Json where
  | null
  | bool (value : Bool)
  | int (value : Int)
  | text (value : String)
  | list (items : List Json)
  | object (members : List (String × Json))
  deriving Inhabited

abbrev Parse := Except String

def require (condition : Bool) (fault : String) : Parse Unit := if condition then pure () else throw fault

namespace Json

/-- Reads from some bytes, at an offset. -/
abbrev Reader := ReaderT ByteArray (EStateM String Nat)

/-- The next byte, or 0 at the end. No JSON has a 0 in it. -/
@[inline] def peek : Reader Char := do return Char.ofUInt8 ((← read)[(← get)]?.getD 0)
@[inline] def advance : Reader Unit := modify (· + 1)
@[inline] def next : Reader Char := peek <* advance

def skipSpace : Reader Unit := do
  while (← peek).isWhitespace do advance

def expect (word : String) : Reader Unit := do
  for c in word.toList do
    unless (← next) == c do throw "E1: this is not JSON"

def readInteger : Reader Int := do
  let negative := (← peek) == '-'
  if negative then advance
  let first ← peek
  let mut value := 0
  let mut digits := 0
  while (← peek).isDigit && digits ≤ 17 do
    value := 10 * value + ((← next).toNat - '0'.toNat)
    digits := digits + 1
  if digits == 0 || first == '0' && (negative || digits > 1) || value ≥ 2 ^ 53 then
    throw "E3: a value is not an integer within 2^53"
  return if negative then -value else value

def readHex : Reader Nat := (List.range 4).foldlM (init := 0) fun value _ => do
  let some digit := "0123456789abcdef".toList.idxOf? (← next).toLower | throw "E1: a bad escape"
  return 16 * value + digit

def escapes : List (Char × Char) :=
  [('"', '"'), ('\\', '\\'), ('b', '\x08'), ('f', '\x0c'), ('n', '\n'), ('r', '\r'), ('t', '\t')]

def readEscape : Reader Char := do
  let c ← next
  if let some meant := (('/', '/') :: escapes).lookup c then return meant
  unless c == 'u' do throw "E1: a bad escape"
  let high ← readHex
  if high < 0xd800 || 0xe000 ≤ high then return .ofNat high
  expect "\\u"
  let low ← readHex
  unless high < 0xdc00 && 0xdc00 ≤ low && low < 0xe000 do throw "E1: half a surrogate pair"
  return .ofNat (0x10000 + (high - 0xd800) * 0x400 + (low - 0xdc00))

def readText : Reader String := do
  expect "\""
  let mut bytes := ByteArray.empty
  while (← peek) != '"' do
    let c ← next
    if c < ' ' then throw "E1: text has a control character, or no end"
    if c == '\\' then bytes := bytes ++ (← readEscape).toString.toUTF8 else bytes := bytes.push c.toUInt8
  advance
  (String.fromUTF8? bytes).elim (throw "E1: text is not UTF-8") pure

@[specialize] def readItems {α : Type} (close : Char) (item : Reader α) : Reader (List α) := do
  advance
  skipSpace
  let mut items := #[]
  while (← peek) != close do
    unless items.isEmpty do expect ","
    items := items.push (← skipSpace *> item <* skipSpace)
  advance
  return items.toList

/-- Keys sort by their UTF-16 code units. -/
def units (key : String) : List Nat := key.toList.flatMap fun c =>
  if c.toNat < 0x10000 then [c.toNat] else [0xd800 + (c.toNat - 0x10000) / 0x400, 0xdc00 + c.toNat % 0x400]

/-- The members of each object are put in order. -/
def readValue (depth : Nat) : Reader Json := do
  match ← peek, depth with
  | '[', 0 | '{', 0 => throw "E6: the JSON nests too deep"
  | '[', depth + 1 => .list <$> readItems ']' (readValue depth)
  | '{', depth + 1 =>
    let members ← readItems '}' do return (← readText <* skipSpace <* expect ":" <* skipSpace, ← readValue depth)
    let sorted := ((members.map fun member => (units member.1, member)).mergeSort (·.1 ≤ ·.1)).map (·.2)
    if (sorted.zip sorted.tail).any fun (a, b) => a.1 == b.1 then throw "E2: an object has the same key twice"
    return .object sorted
  | '"', _ => .text <$> readText
  | 't', _ => expect "true" *> pure (.bool true)
  | 'f', _ => expect "false" *> pure (.bool false)
  | 'n', _ => expect "null" *> pure .null
  | _, _ => .int <$> readInteger

def parse (bytes : ByteArray) (depth : Nat) : Parse Json :=
  let start := if bytes.extract 0 3 == "\uFEFF".toUTF8 then 3 else 0
  match (skipSpace *> readValue depth <* skipSpace) bytes start with
  | .ok value stop => if stop == bytes.size then pure value else throw "E1: there is more after the JSON"
  | .error fault _ => throw fault

def quote (text : String) : String :=
  let escape (out : String) (c : Char) : String :=
    if let some (letter, _) := escapes.find? (·.2 == c) then (out.push '\\').push letter
    else if c < ' ' then ((out ++ "\\u00").push (c.toNat / 16).digitChar).push (c.toNat % 16).digitChar
    else out.push c
  (text.foldl escape "\"").push '"'

/-- The RFC 8785 form of a value that `parse` returned. -/
partial def canonical : Json → String
  | .null => "null"
  | .bool value => toString value
  | .int value => toString value
  | .text value => quote value
  | .list items => "[" ++ ",".intercalate (items.map canonical) ++ "]"
  | .object members =>
    "{" ++ ",".intercalate (members.map fun (key, value) => quote key ++ ":" ++ canonical value) ++ "}"

/-! ## Values of a required shape -/

def asBool : Json → Parse Bool
  | .bool value => pure value
  | _ => throw "a value must be true or false"

def asInt : Json → Parse Int
  | .int value => pure value
  | _ => throw "a value must be an integer"

def asNat : Json → Parse Nat
  | .int (.ofNat value) => pure value
  | _ => throw "a value must be a whole number"

def asText : Json → Parse String
  | .text value => pure value
  | _ => throw "a value must be text"

def asList {α : Type} (read : Json → Parse α) : Json → Parse (List α)
  | .list items => items.mapM read
  | _ => throw "a value must be a list"

def asObject : Json → Parse (List (String × Json))
  | .object members => pure members
  | _ => throw "a value must be an object"

def member? (json : Json) (key : String) : Option Json := json.asObject.toOption.bind (·.lookup key)
def member (json : Json) (key : String) : Parse Json := (json.member? key).elim (throw s!"an object lacks {key}") pure

def only (json : Json) (keys : List String) : Parse Unit := do
  require ((← json.asObject).all (keys.contains ·.1)) "an object has an unknown member"

end Json
end Audita.Checker
