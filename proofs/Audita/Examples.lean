import Audita.Duties

/-! # A small deployment, on which the theorems about duties are tried

A supervisor must halt the robots within a second of learning that a cell is occupied. A robot must not move
once halted.
-/
namespace Audita.Examples

def occupied : Field := ⟨"occupied", "bool", ""⟩

def haltOnEntry : Duty where
  name := "halt_on_entry"
  role := "supervisor"
  guards := none
  var := "h"
  kind := "halt"
  rule := .obligation
    { trigger := some ⟨"e", .received, "entry", .read "e" (.field occupied)⟩
      fields := [], test := .const (.bool true), to := .role "robot", within := 1000000000,
      excuse := .const (.bool false) }

def stayHalted (source : Source) : Duty :=
  let yes := Term.const (.bool true)
  ⟨"stay_halted", "robot", none, "m", "motion", .prohibition (.fold .exists "h" source yes yes yes)⟩

def supervisor : Principal := ⟨"sam", ["supervisor"], [(⟨0, 0⟩, true)]⟩
def robot : Principal := ⟨"arm", ["robot"], [(⟨0, 0⟩, true)]⟩
def scanner : Principal := ⟨"scanner", ["sensor"], [(⟨0, 0⟩, true)]⟩

/-- Entry `n` is made at second `n`, on both clocks. -/
def second (n : Int) : Stamp := ⟨n, n * 1000000000, n * 1000000000⟩

def cell (source : Source := .history .received "halt" none none) (delivered : List (String × Int) := []) :
    Governance :=
  ⟨0, [supervisor, robot, scanner], [(⟨0, 0⟩, ⟨delivered, [haltOnEntry, stayHalted source]⟩)]⟩

def entry : Message := ⟨"entry", second 3, "scanner", "entry", ["sam"], [], 0⟩
def motion : Message := ⟨"motion", second 8, "arm", "motion", [], [], 0⟩

/-- Sam learns that the cell is occupied and sends no halt. The arm moves. -/
def startup : Log where
  governance := cell
  acceptances := [⟨"sam", 0, second 1⟩, ⟨"arm", 0, second 2⟩]
  messages := [entry, motion]
  receipts := [⟨"sam", "entry", second 4⟩]
  fields := [(("entry", occupied), .bool true)]
  lastTime := 10000000000

def span : Span := ⟨0, 10000000000, ["entry", "motion"]⟩

/-- The arm moved (1) for want of the halt (0), if `owed`. -/
def struck (owed : Bool) : Slice :=
  let moved : CaseName := ⟨0, "stay_halted", "motion", none, none⟩
  if owed then
    ⟨⟨[⟨.const false, "sam"⟩, ⟨.not (.var 0), "arm"⟩], 1⟩,
      [(0, ⟨0, "halt_on_entry", "entry", some 1, none⟩), (1, moved)]⟩
  else ⟨⟨[⟨.const true, "arm"⟩], 0⟩, [(0, moved)]⟩

end Audita.Examples
