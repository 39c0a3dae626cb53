/-! # SHA-256 and SHA-512 (FIPS 180-4)

They are one algorithm, on words of 32 bits or of 64.
-/
namespace Audita

def bigEndian (length number : Nat) : ByteArray := ⟨(Array.range length).map fun i => .ofNat (number >>> (8 * (length - 1 - i)))⟩

namespace Hash

def primes : Array Nat := (Array.range' 2 408).filter fun n => (List.range' 2 (n - 2)).all (n % · != 0)

/-- The first 64 bits after the point in the root of a prime. -/
def fraction (degree prime : Nat) : UInt64 :=
  .ofNat <| (List.range 70).foldr (init := 0) fun bit root =>
    if (root + 2 ^ bit) ^ degree ≤ prime * 2 ^ (64 * degree) then root + 2 ^ bit else root

def squareRoots : Array UInt64 := (primes.take 8).map (fraction 2)
def cubeRoots : Array UInt64 := primes.map (fraction 3)

/-- A word has `size` bytes. One of 32 bits is kept in the upper half of one of 64, so that sums wrap round in the same way. -/
@[inline] def keep (size word : UInt64) : UInt64 := word &&& (0 - 1 : UInt64) <<< (64 - 8 * size)

@[inline] def rotate (size word places : UInt64) : UInt64 := keep size (word >>> places ||| word <<< (8 * size - places))

/-- The functions σ and Σ, by the three distances that they move a word. -/
@[inline] def small (size a b c word : UInt64) : UInt64 := rotate size word a ^^^ rotate size word b ^^^ keep size (word >>> c)
@[inline, inherit_doc small] def large (size a b c word : UInt64) : UInt64 := rotate size word a ^^^ rotate size word b ^^^ rotate size word c

/-- Eight words: a hash, the working variables, or half of the last sixteen words of the schedule. -/
structure Words where
  (a b c d e f g h : UInt64)

@[inline] def Words.of (word : Nat → UInt64) : Words := ⟨word 0, word 1, word 2, word 3, word 4, word 5, word 6, word 7⟩

/-- Drops the first word, and adds one at the end. -/
@[inline] def Words.push (s : Words) (word : UInt64) : Words := ⟨s.b, s.c, s.d, s.e, s.f, s.g, s.h, word⟩

def Words.add (s t : Words) : Words := ⟨s.a + t.a, s.b + t.b, s.c + t.c, s.d + t.d, s.e + t.e, s.f + t.f, s.g + t.g, s.h + t.h⟩

/-- The rounds from the `i`th on. `w` and then `x` hold the next sixteen words of the schedule. -/
def rounds (size : UInt64) (s w x : Words) (i : Nat) : (remaining : Nat) → Words
  | 0 => s
  | remaining + 1 =>
    let σ₀ := if size = 4 then small 4 7 18 3 w.b else small 8 1 8 7 w.b
    let σ₁ := if size = 4 then small 4 17 19 10 x.g else small 8 19 61 6 x.g
    let S₀ := if size = 4 then large 4 2 13 22 s.a else large 8 28 34 39 s.a
    let S₁ := if size = 4 then large 4 6 11 25 s.e else large 8 14 18 41 s.e
    let first := s.h + S₁ + ((s.e &&& s.f) ^^^ (~~~s.e &&& s.g)) + keep size cubeRoots[i]! + w.a
    let second := S₀ + ((s.a &&& s.b) ^^^ (s.a &&& s.c) ^^^ (s.b &&& s.c))
    rounds size ⟨first + second, s.a, s.b, s.c, s.d + first, s.e, s.f, s.g⟩ (w.push x.a) (x.push (w.a + σ₀ + x.b + σ₁)) (i + 1) remaining

/-- The word of `size` bytes with a given number. -/
def wordAt (size : Nat) (bytes : ByteArray) (number : Nat) : UInt64 :=
  bytes.foldl (fun (word : UInt64) byte => word <<< 8 ||| byte.toUInt64) 0 (size * number) (size * (number + 1)) <<< .ofNat (64 - 8 * size)

def sha2 (size count : Nat) (bytes : ByteArray) : ByteArray :=
  let zeros := (16 * size - (bytes.size + 1 + 2 * size) % (16 * size)) % (16 * size)
  let padded := bytes.push 0x80 ++ ⟨.replicate zeros 0⟩ ++ bigEndian (2 * size) (8 * bytes.size)
  let words (half : Nat) : Words := .of fun i => wordAt size padded (8 * half + i)
  let hash := (padded.size / (16 * size)).fold (init := Words.of (keep (.ofNat size) squareRoots[·]!)) fun block _ hash =>
    hash.add (rounds (.ofNat size) hash (words (2 * block)) (words (2 * block + 1)) 0 count)
  [hash.a, hash.b, hash.c, hash.d, hash.e, hash.f, hash.g, hash.h].foldl (init := .empty) fun out word =>
    size.fold (init := out) fun i _ out => out.push (word >>> (56 - 8 * UInt64.ofNat i)).toUInt8

end Hash

def sha256 (bytes : ByteArray) : ByteArray := Hash.sha2 4 64 bytes
def sha512 (bytes : ByteArray) : ByteArray := Hash.sha2 8 80 bytes

end Audita
