import Audita.Bytes.Hash
import Audita.Bytes.Json
import Std.Data.HashSet

/-! # The one spelling of bytes, numbers and names (spec/encoding.md, E4 and E5) -/
namespace Audita

def alphabet : Array Char := "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/".toList.toArray

def base64 (bytes : ByteArray) : String := Id.run do
  let mut out := ""
  for group in [:(bytes.size + 2) / 3] do
    let byte (i : Nat) := (bytes[3 * group + i]?.getD 0).toNat
    let bits := byte 0 <<< 16 ||| byte 1 <<< 8 ||| byte 2
    for i in [:4] do
      out := out.push (if 3 * group + i ≤ bytes.size then alphabet[bits >>> (18 - 6 * i) % 64]! else '=')
  return out

/-- The place in the alphabet of each ASCII character that has one. -/
def digits : Array (Option Nat) := (Array.range 128).map (alphabet.idxOf? <| .ofNat ·)

/-- The bytes that `base64` spells in exactly this way. -/
def fromBase64 (text : String) : Parse ByteArray := do
  let (bytes, _, _) := (text.toList.filterMap (digits.getD ·.toNat none)).foldl (init := (ByteArray.empty, 0, 0))
    fun (bytes, bits, count) digit =>
      let bits := 64 * bits + digit
      if count < 2 then (bytes, bits, count + 6) else (bytes.push (.ofNat (bits >>> (count - 2))), bits % 2 ^ (count - 2), count - 2)
  require (base64 bytes = text) "E4: this is not base64 in its one spelling"
  return bytes

def digest (text : String) : String := base64 (sha256 text.toUTF8)

def isDigits (text : String) : Bool := text ≠ "" && text.all (·.isDigit)

/-- Digits with no leading zero. -/
def wholeNumber (text : String) (most : Nat := 40) : Option Nat :=
  if isDigits text && text.length ≤ most && (text = "0" || text.front ≠ '0') then text.toNat? else none

def natural (text : String) : Parse Nat := need ((wholeNumber text).filter (· < 2 ^ 63)) "E5: this is not a natural number"

def signed (magnitude : String → Option Rat) (text : String) : Option Rat :=
  if text.startsWith "-" then ((magnitude (text.drop 1).copy).filter (· ≠ 0)).map (-·) else magnitude text

def decimal : String → Option Rat := signed fun text =>
  match text.splitOn "." with
  | [whole] => (wholeNumber whole).map (mkRat · 1)
  | [whole, part] => do
    guard (isDigits part && part.length ≤ 40 && !part.endsWith "0")
    return mkRat ((← wholeNumber whole) * 10 ^ part.length + (← part.toNat?) : Nat) (10 ^ part.length)
  | _ => none

def fraction : String → Option Rat := signed fun text => do
  let [some above, some below] := (text.splitOn "/").map (wholeNumber ·) | none
  guard (below ≠ 0 ∧ above.gcd below = 1 ∧ 10 ^ 40 % below ≠ 0)
  return mkRat above below

def isControl (c : Char) : Bool := c < ' ' || ('\x7f' ≤ c && c ≤ '\x9f')

/-- Unicode's white space, and the four separators from U+001C. -/
def isSpace (c : Char) : Bool :=
  [(9, 13), (0x1c, 0x20), (0x85, 0x85), (0xa0, 0xa0), (0x1680, 0x1680), (0x2000, 0x200a), (0x2028, 0x2029), (0x202f, 0x202f),
    (0x205f, 0x205f), (0x3000, 0x3000)].any fun (low, high) => low ≤ c.toNat && c.toNat ≤ high

def words (text : String) : List String := ((text.map fun c => if isSpace c then ' ' else c).splitOn " ").filter (· ≠ "")

def areDistinct {α : Type} [BEq α] [Hashable α] (items : List α) : Bool := (Std.HashSet.ofList items).size = items.length

namespace Json

def asBytes (size : Nat) (json : Json) : Parse ByteArray := do
  let bytes ← fromBase64 (← json.asText)
  require (bytes.size = size) s!"a value must be {size} bytes"
  return bytes

/-- A digest or a key, as it is spelled. -/
def asId (json : Json) : Parse String := json.asBytes 32 *> json.asText

def asDecimal (json : Json) : Parse Rat := do need (decimal (← json.asText)) "E5: this is not a decimal"

/-- D2. -/
def asName (json : Json) : Parse String := do
  let name ← json.asText
  require (name ≠ "" && name.length ≤ 128 && name.front ≠ '@' && name.all fun c => !isControl c && c ≠ ' ' && c ≠ '\xa0')
    "D2: this is not a name"
  return name

/-- R2. What an origin, a journal or a principal is called. -/
def asLabel (json : Json) : Parse String := do
  let label ← json.asText
  require (label ≠ "" && label.length ≤ 200 && label.all (!isControl ·)) "a label needs 1 to 200 characters, and no control character"
  return label

/-- A list that repeats no item. -/
def asSet {α : Type} [BEq α] [Hashable α] (read : Json → Parse α) (json : Json) : Parse (List α) := do
  let items ← json.asList read
  require (areDistinct items) "a list repeats an item"
  return items

end Json
end Audita
