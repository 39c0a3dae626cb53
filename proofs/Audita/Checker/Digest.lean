/-! SHA-256 (FIPS 180-4) in base64, by which a claim names its model. Nothing here is proved. -/
namespace Audita.Checker.Digest

def primes : Array Nat := (Array.range' 2 310).filter fun n => (List.range' 2 (n - 2)).all (n % · != 0)

/-- The first 32 bits after the point in the root of a prime. -/
def fraction (degree prime : Nat) : UInt32 :=
  .ofNat <| (List.range 40).foldr (init := 0) fun bit root =>
    if (root + 2 ^ bit) ^ degree ≤ prime * 2 ^ (32 * degree) then root + 2 ^ bit else root

def roundConstants : Array UInt32 := primes.map (fraction 3)

def rotate (word places : UInt32) : UInt32 := word >>> places ||| word <<< (32 - places)

def compress (hash : Array UInt32) (block : ByteArray) : Array UInt32 := Id.run do
  let mut w : Array UInt32 := (Array.range 16).map fun i =>
    block.foldl (fun word byte => word <<< 8 ||| byte.toUInt32) 0 (4 * i) (4 * i + 4)
  for i in [16:64] do
    let (x, y) := (w[i - 15]!, w[i - 2]!)
    w := w.push (w[i - 16]! + (rotate x 7 ^^^ rotate x 18 ^^^ x >>> 3) + w[i - 7]! +
      (rotate y 17 ^^^ rotate y 19 ^^^ y >>> 10))
  let mut s := hash
  for i in [0:64] do
    let (a, b, c, e, f, g) := (s[0]!, s[1]!, s[2]!, s[4]!, s[5]!, s[6]!)
    let first := s[7]! + (rotate e 6 ^^^ rotate e 11 ^^^ rotate e 25) + ((e &&& f) ^^^ (~~~e &&& g)) +
      roundConstants[i]! + w[i]!
    let second := (rotate a 2 ^^^ rotate a 13 ^^^ rotate a 22) + ((a &&& b) ^^^ (a &&& c) ^^^ (b &&& c))
    s := #[first + second, a, b, c, s[3]! + first, e, f, g]
  return hash.zipWith (· + ·) s

def sha256 (bytes : ByteArray) : Nat :=
  let length := (Array.range 8).map fun i => UInt8.ofNat (8 * bytes.size / 256 ^ (7 - i))
  let padded := bytes ++ ⟨#[0x80] ++ Array.replicate ((119 - bytes.size % 64) % 64) 0 ++ length⟩
  let hash := (List.range (padded.size / 64)).foldl
    (fun hash i => compress hash (padded.extract (64 * i) (64 * i + 64)))
    ((primes.take 8).map (fraction 2))
  hash.foldl (fun number word => number * 2 ^ 32 + word.toNat) 0

end Digest

def digest (text : String) : String :=
  let letters := "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/".toList
  let bits := 4 * Digest.sha256 text.toUTF8
  String.ofList ((List.range 43).map fun i => letters[bits / 64 ^ (42 - i) % 64]!) ++ "="

end Audita.Checker
