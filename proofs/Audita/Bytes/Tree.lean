import Audita.Bytes.Hash
import Audita.Bytes.Json

/-! # The log's tree (spec/trust.md, T6) -/
namespace Audita

def leafHash (entry : String) : ByteArray := sha256 (ByteArray.empty.push 0 ++ entry.toUTF8)

/-- The hash of the `size` leaves from `start`. It takes the next hash of the proof for a subtree with no carried leaf. -/
def subtree (leaves : List (Nat × ByteArray)) (start size : Nat) : (height : Nat) → StateT (List ByteArray) Parse ByteArray
  | 0 => throw "T6: the tree is too high"
  | height + 1 => do
    match leaves, size with
    | [], _ =>
      let hash :: rest ← get | throw "T6: the proof lacks a hash"
      set rest
      return hash
    | [(_, hash)], 1 => return hash
    | _, _ =>
      let half := 2 ^ (size - 1).log2
      let (left, right) := leaves.partition (·.1 < start + half)
      let left ← subtree left start half height
      return sha256 (ByteArray.empty.push 1 ++ left ++ (← subtree right (start + half) (size - half) height))

/-- The leaves have distinct positions. -/
def checkInclusion (leaves : List (Nat × ByteArray)) (proof : List ByteArray) (size : Nat) (root : ByteArray) : Parse Unit := do
  require (leaves.all (·.1 < size)) "T6: an entry is past the end of the log"
  let (found, spare) ← (subtree leaves 0 size 65).run proof
  require spare.isEmpty "T6: a hash of the proof is left over"
  require (found = root) "T6: the entries are not those of the checkpoint"

end Audita
