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

/-- The three distances by which one of the functions σ and Σ moves a word. -/
abbrev Distances := UInt64 × UInt64 × UInt64

/-- Eight words: a hash, the working variables, or half of the last sixteen words of the schedule. -/
structure Words where
  (a b c d e f g h : UInt64)

@[inline] def Words.of (word : Nat → UInt64) : Words := ⟨word 0, word 1, word 2, word 3, word 4, word 5, word 6, word 7⟩

/-- Drops the first word, and adds one at the end. -/
@[inline] def Words.push (s : Words) (word : UInt64) : Words := ⟨s.b, s.c, s.d, s.e, s.f, s.g, s.h, word⟩

def Words.add (s t : Words) : Words := ⟨s.a + t.a, s.b + t.b, s.c + t.c, s.d + t.d, s.e + t.e, s.f + t.f, s.g + t.g, s.h + t.h⟩

/-- The rounds from the `i`th on. `w` and then `x` hold the next sixteen words of the schedule. -/
@[specialize] def rounds (σ₀ σ₁ S₀ S₁ : UInt64 → UInt64) (keep : UInt64) (s w x : Words) (i : Nat) : (remaining : Nat) → Words
  | 0 => s
  | remaining + 1 =>
    let first := s.h + S₁ s.e + ((s.e &&& s.f) ^^^ (~~~s.e &&& s.g)) + (cubeRoots[i]! &&& keep) + w.a
    let second := S₀ s.a + ((s.a &&& s.b) ^^^ (s.a &&& s.c) ^^^ (s.b &&& s.c))
    let (moved, next) := (x.a, w.a + σ₀ w.b + x.b + σ₁ x.g)
    rounds σ₀ σ₁ S₀ S₁ keep ⟨first + second, s.a, s.b, s.c, s.d + first, s.e, s.f, s.g⟩ (w.push moved) (x.push next) (i + 1) remaining

/-- A word has `size` bytes. One of 32 bits is kept in the upper half of one of 64, so that sums wrap round in the same way. -/
@[inline] def sha2 (size count : Nat) (σ₀ σ₁ S₀ S₁ : Distances) (bytes : ByteArray) : ByteArray :=
  let bits := UInt64.ofNat (8 * size)
  let keep : UInt64 := (0 - 1 : UInt64) <<< (64 - bits)
  let rotate (word places : UInt64) := (word >>> places ||| word <<< (bits - places)) &&& keep
  let small (by_ : Distances) (word : UInt64) := rotate word by_.1 ^^^ rotate word by_.2.1 ^^^ (word >>> by_.2.2 &&& keep)
  let large (by_ : Distances) (word : UInt64) := rotate word by_.1 ^^^ rotate word by_.2.1 ^^^ rotate word by_.2.2
  let zeros := (16 * size - (bytes.size + 1 + 2 * size) % (16 * size)) % (16 * size)
  let padded := bytes.push 0x80 ++ ⟨.replicate zeros 0⟩ ++ bigEndian (2 * size) (8 * bytes.size)
  let words (half : Nat) : Words := .of fun i =>
    padded.foldl (fun (word : UInt64) byte => word <<< 8 ||| byte.toUInt64) 0 (size * (8 * half + i)) (size * (8 * half + i + 1)) <<< (64 - bits)
  let hash := (List.range (padded.size / (16 * size))).foldl (init := Words.of (squareRoots[·]! &&& keep)) fun hash block =>
    hash.add (rounds (small σ₀) (small σ₁) (large S₀) (large S₁) keep hash (words (2 * block)) (words (2 * block + 1)) 0 count)
  [hash.a, hash.b, hash.c, hash.d, hash.e, hash.f, hash.g, hash.h].foldl (init := .empty) fun out word =>
    size.fold (init := out) fun i _ out => out.push (word >>> (56 - 8 * UInt64.ofNat i)).toUInt8

end Hash

def sha256 (bytes : ByteArray) : ByteArray := Hash.sha2 4 64 (7, 18, 3) (17, 19, 10) (2, 13, 22) (6, 11, 25) bytes
def sha512 (bytes : ByteArray) : ByteArray := Hash.sha2 8 80 (1, 8, 7) (19, 61, 6) (28, 34, 39) (14, 18, 41) bytes

end Audita
