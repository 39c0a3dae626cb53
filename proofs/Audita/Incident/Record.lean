import Audita.Evidence
import Audita.Incident.Rules

/-! # All that a certificate's evidence shows, once its hashes and signatures are verified

The meaning of a certificate starts here. Nothing in this folder reads a byte of one.
-/
namespace Audita

structure Revision where
  position : Int
  rules : Rules

/-- What a plan and a result have in common (Y1). -/
structure Replayed where
  id : String
  stamp : Stamp
  author : String
  key : Option String
  prev : Option String

/-- A reference (Y2) is its canonical text. -/
structure Plan extends Replayed where
  report : String
  harm : String
  cause : List String
  restored : List String
  held : List String
  message : Option String
  /-- Any spelling of its world and its pins. -/
  world : String
  runs : Nat
  /-- Alpha and delta, unless its world is pinned. -/
  test : Option (Rat × Rat)

/-- How many runs of one arm ended in each way. -/
structure Arm where
  harm : Nat
  harmless : Nat
  noOutput : Nat

structure Result extends Replayed where
  plan : String
  factual : Arm
  flipped : Arm
  differs : Bool

/-- The chain `@replay`, up to the checkpoint. Each list is in log order. -/
structure Replays where
  plans : List Plan
  results : List Result
  cut : Option Cut
  /-- The keys of each replayer's word. -/
  ownKeys : List (String × List String)

structure Record where
  /-- No message in it is marked as `linked` yet, since the report's links depend on the harm. -/
  evidence : Evidence
  revisions : List Revision
  /-- The position at which each principal was enrolled. -/
  enrolled : List (String × Int)
  /-- The entries of the range that are not lost. -/
  range : List Stamp
  /-- The number of entries under the checkpoint. -/
  size : Int
  /-- R11. -/
  lost : Bool
  /-- R18. The range ends exactly `grace` after the report. -/
  endsShort : Bool
  /-- S15. The principals that are examined, unless all are. -/
  scope : Option (List String)
  /-- The position of the opening tally, or -1, and the size beyond which what is lacking is a flood (S17). -/
  opened : Int
  flood : Int
  /-- C9. The lists in which a custodian put keyed digests for numbers. -/
  keyed : List String
  /-- `none` if the certificate needs a sequel and has none (Y4). -/
  replays : Option Replays

def Record.rules (record : Record) (revision : Nat) : Rules := record.revisions[revision]?.elim {} (·.rules)

def Record.examines (record : Record) (name : String) : Bool := record.scope.all (name ∈ ·)

/-- The kind of a message, as its own revision declares it. -/
def Record.kindOf (record : Record) (message : Message) : Kind := (record.rules message.revision).kind message.kind

/-- The number of the revision that is in force at a position. -/
def Record.inForce (record : Record) (position : Int) : Nat := record.revisions.countP (·.position ≤ position) - 1

/-- C9. The same record, under a registry that nobody sealed. -/
def Record.under (record : Record) (standard : Rules) : Record :=
  { record with
    revisions := record.revisions.map ({ · with rules := standard })
    evidence.governance.revisions := record.revisions.map fun sealed =>
      { standard.registry with kinds := standard.registry.kinds ++ sealed.rules.registry.kinds } }

/-- When the recorder sealed it. One that is in no entry comes before all others. -/
def Message.recordedAt (message : Message) : Int := message.stamp.elim longAgo (·.time)

/-- The time that its author signed. -/
def Message.signed (message : Message) : Bounds := message.time.getD ⟨longAgo, never⟩

end Audita
