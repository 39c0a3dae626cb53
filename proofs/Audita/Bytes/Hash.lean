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

/-- A word of 32 bits is kept in the upper half of one of 64, so that sums wrap round in the same way. -/
@[inline] def sha2 (bits rounds : Nat) (σ₀ σ₁ S₀ S₁ : Distances) (bytes : ByteArray) : ByteArray := Id.run do
  let size := bits / 8
  let keep : UInt64 := (0 - 1 : UInt64) <<< UInt64.ofNat (64 - bits)
  let rotate (word places : UInt64) := (word >>> places ||| word <<< (UInt64.ofNat bits - places)) &&& keep
  let small (by_ : Distances) (word : UInt64) := rotate word by_.1 ^^^ rotate word by_.2.1 ^^^ (word >>> by_.2.2 &&& keep)
  let large (by_ : Distances) (word : UInt64) := rotate word by_.1 ^^^ rotate word by_.2.1 ^^^ rotate word by_.2.2
  let zeros := (16 * size - (bytes.size + 1 + 2 * size) % (16 * size)) % (16 * size)
  let padded := bytes.push 0x80 ++ ⟨.replicate zeros 0⟩ ++ bigEndian (2 * size) (8 * bytes.size)
  let mut hash := squareRoots.map (· &&& keep)
  for block in [:padded.size / (16 * size)] do
    let mut w : Array UInt64 := (Array.range' (16 * block) 16).map fun i =>
      padded.foldl (fun (word : UInt64) byte => word <<< 8 ||| byte.toUInt64) 0 (size * i) (size * (i + 1)) <<< UInt64.ofNat (64 - bits)
    for i in [16:rounds] do
      w := w.push (w[i - 16]! + small σ₀ w[i - 15]! + w[i - 7]! + small σ₁ w[i - 2]!)
    let mut s := hash
    for i in [:rounds] do
      let (a, b, c, e, f, g) := (s[0]!, s[1]!, s[2]!, s[4]!, s[5]!, s[6]!)
      let first := s[7]! + large S₁ e + ((e &&& f) ^^^ (~~~e &&& g)) + (cubeRoots[i]! &&& keep) + w[i]!
      let second := large S₀ a + ((a &&& b) ^^^ (a &&& c) ^^^ (b &&& c))
      s := #[first + second, a, b, c, s[3]! + first, e, f, g]
    hash := hash.zipWith (· + ·) s
  return hash.foldl (fun out word => out ++ bigEndian size (word >>> UInt64.ofNat (64 - bits)).toNat) .empty

end Hash

def sha256 (bytes : ByteArray) : ByteArray := Hash.sha2 32 64 (7, 18, 3) (17, 19, 10) (2, 13, 22) (6, 11, 25) bytes
def sha512 (bytes : ByteArray) : ByteArray := Hash.sha2 64 80 (1, 8, 7) (19, 61, 6) (28, 34, 39) (14, 18, 41) bytes

end Audita
