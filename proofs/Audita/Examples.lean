import Audita.Duties

/-! # A small deployment, on which the theorems about duties are tried

A supervisor must halt the robots within two seconds of learning that a cell is occupied. A robot must not move
once halted.
-/
namespace Audita.Examples

def second (n : Int) : Int := n * 1000000000

def occupied : Field := ⟨"occupied", "bool", ""⟩

def haltOnEntry : Duty where
  name := "halt_on_entry"
  role := "supervisor"
  guards := none
  var := "h"
  kind := "halt"
  rule := .obligation
    { trigger := some ⟨"e", .received, "entry", .read "e" (.field occupied)⟩
      fields := [], test := .const (.bool true), to := .role "robot", within := second 2
      excuse := .const (.bool false) }

def stayHalted : Duty :=
  let yes := Term.const (.bool true)
  { name := "stay_halted", role := "robot", guards := none, var := "m", kind := "motion"
    rule := .prohibition (.fold .exists "h" (.history .received "halt" none none) yes yes yes) }

def enrolled (name role : String) : Principal := ⟨name, [role], [(0, [name])], [name], [0]⟩
def supervisor : Principal := enrolled "sam" "supervisor"
def robot : Principal := enrolled "arm" "robot"

def cell (latency : Int := 0) : Governance where
  grace := 0
  latency
  principals := [supervisor, robot, enrolled "eye" "sensor"]
  revisions := [⟨["entry", "halt", "motion"], [], [haltOnEntry, stayHalted]⟩]

/-- A statement that is signed and recorded at second `n`, and is entry `n` of the log. It has no links yet. -/
def saying (author : String) (n : Int) (sort : Said.Sort) (chain id : String) (acknowledges : Option String := none) :
    Said :=
  { author, sort, chain, id, stamp := ⟨n, second n⟩, clock := second n, key := author, revision := some 0, seq := some 0
    prev := none, journal := author, acknowledges }

/-- The same statements, numbered and linked as the client does it. -/
def linked (statements : List Said) : List Said :=
  List.reverse <| statements.foldl (init := []) fun earlier said =>
    let numbered := earlier.filter (·.sort ≠ .heartbeat)
    { said with
      seq := some numbered.length, prev := numbered.head?.map (·.id)
      latest := numbered.map fun each => (each.chain, ⟨each.number, each.clock⟩) } :: earlier

/-- The arm moves, and says whether its path is occupied. -/
def startup (said : Bool) : Evidence where
  governance := cell
  coverage := { lastTime := second 10 }
  said := linked [saying "arm" 2 .accept "@governance" "a", saying "arm" 8 .message "motion" "m"]
  messages := [{
    id := "m", kind := "motion", author := "arm", to := some [], cites := some [], fields := [(occupied, .bool said)]
    time := some ⟨second 8, second 8⟩, stamp := some ⟨8, second 8⟩ }]

def span : Span := { start := 0, stop := second 10, messages := ["m"] }

end Audita.Examples
