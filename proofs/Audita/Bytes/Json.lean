/-! # Strict JSON (spec/encoding.md, E1 to E3) -/
namespace Audita

inductive Json where
  | null
  | bool (value : Bool)
  | int (value : Int)
  | text (value : String)
  | list (items : List Json)
  | object (members : List (String × Json))
  deriving Inhabited

/-- A value, or why a file is rejected. The reason starts with the number of a rule, once that is known. -/
abbrev Parse := Except String

@[macro_inline] def require (condition : Bool) (fault : String) : Parse Unit := if condition then pure () else throw fault

@[macro_inline] def need {α : Type} (value : Option α) (fault : String) : Parse α :=
  match value with
  | some value => pure value
  | none => throw fault

/-- Blames a fault on a rule, unless it names an inner one. -/
def under {α : Type} (rule : String) (reading : Parse α) : Parse α :=
  reading.mapError fun fault => if fault.front.isUpper then fault else s!"{rule}: {fault}"

namespace Json

/-- Reads from some bytes, at an offset. -/
abbrev Reader := ReaderT ByteArray (EStateM String Nat)

/-- The next byte, or 0 at the end. No JSON has a 0 in it. -/
@[inline] def peek : Reader Char := do return Char.ofUInt8 ((← read)[(← get)]?.getD 0)
@[inline] def advance : Reader Unit := modify (· + 1)
@[inline] def next : Reader Char := peek <* advance

/-- Enough turns for any loop that takes a byte at each. -/
@[inline] def turns : Reader Nat := do return (← read).size + 1

def skipSpace : Reader Unit := do
  for _ in [:← turns] do
    if (← peek).isWhitespace then advance else break

def expect (word : String) : Reader Unit := do
  for c in word.toList do
    unless (← next) == c do throw "E1: this is not JSON"

def readInteger : Reader Int := do
  let negative := (← peek) == '-'
  if negative then advance
  let first ← peek
  let mut value := 0
  let mut digits := 0
  for _ in [:18] do
    unless (← peek).isDigit do break
    value := 10 * value + ((← next).toNat - '0'.toNat)
    digits := digits + 1
  if digits == 0 && first != 'N' && first != 'I' || first == '0' && digits > 1 then throw "E1: this is not JSON"
  if digits == 0 || first == '0' && negative || value ≥ 2 ^ 53 || ['.', 'e', 'E'].contains (← peek) then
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
  for _ in [:← turns] do
    let c ← next
    if c == '"' then break
    if c < ' ' then throw "E1: text has a control character, or no end"
    if c == '\\' then bytes := bytes ++ (← readEscape).toString.toUTF8 else bytes := bytes.push c.toUInt8
  (String.fromUTF8? bytes).elim (throw "E1: text is not UTF-8") pure

@[specialize] def readItems {α : Type} (close : Char) (item : Reader α) : Reader (List α) := do
  advance
  skipSpace
  let mut items := #[]
  for _ in [:← turns] do
    if (← peek) == close then break
    unless items.isEmpty do expect ","
    items := items.push (← skipSpace *> item <* skipSpace)
  advance
  return items.toList

/-- Keys sort by their UTF-16 code units. -/
def units (key : String) : List Nat := key.toList.flatMap fun c =>
  if c.toNat < 0x10000 then [c.toNat] else [0xd800 + (c.toNat - 0x10000) / 0x400, 0xdc00 + c.toNat % 0x400]

def inOrder (members : List (String × Json)) : List (String × Json) :=
  ((members.map fun member => (units member.1, member)).mergeSort (·.1 ≤ ·.1)).map (·.2)

/-- An object, with its members in the order that `canonical` needs. -/
def of (members : List (String × Json)) : Json := .object (inOrder members)

/-- The members of each object are put in order. -/
def readValue (depth : Nat) : Reader Json := do
  match ← peek, depth with
  | '[', 0 | '{', 0 => throw "E6: the JSON nests too deep"
  | '[', depth + 1 => .list <$> readItems ']' (readValue depth)
  | '{', depth + 1 =>
    let members ← readItems '}' do return (← readText <* skipSpace <* expect ":" <* skipSpace, ← readValue depth)
    let sorted := inOrder members
    if (sorted.zip sorted.tail).any fun (a, b) => a.1 == b.1 then throw "E2: an object has the same key twice"
    return .object sorted
  | '"', _ => .text <$> readText
  | 't', _ => expect "true" *> pure (.bool true)
  | 'f', _ => expect "false" *> pure (.bool false)
  | 'n', _ => expect "null" *> pure .null
  | _, _ => .int <$> readInteger

def parse (bytes : ByteArray) (depth : Nat := 100) : Parse Json :=
  let start := if bytes.extract 0 3 == "\uFEFF".toUTF8 then 3 else 0
  match (skipSpace *> readValue depth <* skipSpace) bytes start with
  | .ok value stop => if stop == bytes.size then pure value else throw "E1: there is more after the JSON"
  | .error fault _ => throw fault

def quote (text : String) : String :=
  let escape (out : String) (c : Char) : String :=
    if ' ' ≤ c && c != '"' && c != '\\' then out.push c
    else if let some (letter, _) := escapes.find? (·.2 == c) then (out.push '\\').push letter
    else ((out ++ "\\u00").push (c.toNat / 16).digitChar).push (c.toNat % 16).digitChar
  (text.foldl escape "\"").push '"'

mutual
/-- The RFC 8785 form of a value whose members are in order. -/
def canonical : Json → String
  | .null => "null"
  | .bool value => toString value
  | .int value => toString value
  | .text value => quote value
  | .list items => "[" ++ ",".intercalate (canonicalItems items) ++ "]"
  | .object members => "{" ++ ",".intercalate (canonicalMembers members) ++ "}"

def canonicalItems : List Json → List String
  | [] => []
  | item :: rest => canonical item :: canonicalItems rest

def canonicalMembers : List (String × Json) → List String
  | [] => []
  | (key, value) :: rest => (quote key ++ ":" ++ canonical value) :: canonicalMembers rest
end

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

def orNull {α : Type} (read : Json → Parse α) : Json → Parse (Option α)
  | .null => pure none
  | value => some <$> read value

/-- A member that must be there. -/
def get {α : Type} (json : Json) (key : String) (read : Json → Parse α) : Parse α := json.member key >>= read

/-- A member that may be left out. -/
def get? {α : Type} (json : Json) (key : String) (read : Json → Parse α) : Parse (Option α) := (json.member? key).mapM read

/-- An object whose keys pass one test, and whose values are all of one shape. -/
def asMap {α : Type} (key : Json → Parse String) (read : Json → Parse α) (json : Json) : Parse (List (String × α)) := do
  (← json.asObject).mapM fun (name, value) => return (← key (.text name), ← read value)

def texts (items : List String) : Json := .list (items.map .text)

def only (json : Json) (keys : List String) : Parse Unit := do
  require ((← json.asObject).all (keys.contains ·.1)) "an object has an unknown member"

end Json
end Audita
