import Audita.Bytes.Hash

/-! # Ed25519 signatures (RFC 8032, and spec/trust.md, T1) -/
namespace Audita.Ed25519

def prime : Nat := 2 ^ 255 - 19
def order : Nat := 2 ^ 252 + 27742317777372353535851937790883648493

def power (base exponent : Nat) : Nat :=
  (List.range 255).foldr (init := 1) fun bit result => result * result * (if exponent.testBit bit then base else 1) % prime

def inverse (a : Nat) : Nat := power a (prime - 2)

/-- A number that is a - b modulo the prime, if b is no more than twice that. -/
def minus (a b : Nat) : Nat := a + 2 * prime - b

/-- The curve is -x² + y² = 1 + d x² y². -/
def d : Nat := minus 0 121665 * inverse 121666 % prime
def rootOfMinusOne : Nat := power 2 ((prime - 1) / 4)

/-- The point (x / z, y / z), where t z = x y. -/
structure Point where
  (x y z t : Nat)

def Point.zero : Point := ⟨0, 1, 1, 0⟩
def Point.neg (p : Point) : Point := { p with x := minus 0 p.x, t := minus 0 p.t }

/-- RFC 8032, section 5.1.4. It holds for any two points. -/
def Point.add (p q : Point) : Point :=
  let (a, b) := (minus p.y p.x * minus q.y q.x % prime, (p.y + p.x) * (q.y + q.x) % prime)
  let (c, z) := (2 * d * p.t * q.t % prime, 2 * p.z * q.z % prime)
  let (e, f, g, h) := (minus b a, minus z c, z + c, b + a)
  ⟨e * f % prime, g * h % prime, f * g % prime, e * h % prime⟩

def Point.double (p : Point) : Point :=
  let (a, b, sum) := (p.x * p.x % prime, p.y * p.y % prime, p.x + p.y)
  let (h, g) := (a + b, minus a b)
  let (e, f) := (minus h (sum * sum % prime), 2 * p.z * p.z + g)
  ⟨e * f % prime, g * h % prime, f * g % prime, e * h % prime⟩

/-- [m]P + [n]Q. -/
def combine (m : Nat) (p : Point) (n : Nat) (q : Point) : Point :=
  let both := p.add q
  (List.range 253).foldr (init := .zero) fun bit sum =>
    let twice := sum.double
    match m.testBit bit, n.testBit bit with
    | true, true => twice.add both
    | true, false => twice.add p
    | false, true => twice.add q
    | false, false => twice

def littleEndian (bytes : ByteArray) : Nat := bytes.data.foldr (fun byte number => 256 * number + byte.toNat) 0

/-- Section 5.1.3. The top bit says whether x is odd. -/
def decode (number : Nat) : Option Point := do
  let y := number % 2 ^ 255
  let square := minus (y * y) 1 * inverse (d * y * y + 1) % prime
  let root := power square ((prime + 3) / 8)
  let x ← [root, root * rootOfMinusOne % prime].find? fun x => x * x % prime = square
  let x := if x % 2 = number / 2 ^ 255 then x else minus 0 x % prime
  return ⟨x, y, 1, x * y % prime⟩

def Point.encode (p : Point) : Nat :=
  let scale := inverse p.z
  p.y * scale % prime + 2 ^ 255 * (p.x * scale % prime % 2)

def base : Point := (decode (4 * inverse 5 % prime)).getD .zero

/-- T1. Anybody can sign under a key of small order. -/
def isKey (key : ByteArray) : Bool :=
  key.size = 32 && littleEndian key % 2 ^ 255 < prime &&
    (decode (littleEndian key)).all fun point => (combine 8 point 0 .zero).encode ≠ Point.zero.encode

def verifies (key message signature : ByteArray) : Bool :=
  let (r, s) := (signature.extract 0 32, littleEndian (signature.extract 32 64))
  signature.size = 64 && s < order && (decode (littleEndian key)).any fun point =>
    let k := littleEndian (sha512 (r ++ key ++ message)) % order
    (combine s base k point.neg).encode = littleEndian r

end Audita.Ed25519
