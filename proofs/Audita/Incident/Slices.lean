import Audita.Incident.Variables

/-! # The harm rule as an equation, and the slices of an incident (spec/slice.md, S8, S9 and S11) -/
namespace Audita

/-- Where a part of the harm rule is read. -/
structure Site where
  scope : Scope
  items : List (String × Selected) := []
  /-- Whether its truth works against the harm. -/
  against : Bool := false

def Site.flipped (site : Site) (flip := true) : Site := { site with against := site.against ^^ flip }

def Site.bind (site : Site) (var : String) (item : Item) (selected : Selected) : Site :=
  { site with scope := site.scope.bind var item, items := (var, selected) :: site.items }

def Site.number (site : Site) (term : Term) : Option Rat := (site.scope.eval term).known.map (·.amount)

/-- An exact 0 times anything is 0. -/
def times (a b : Option Rat) : Option Rat := if a = some 0 ∨ b = some 0 then some 0 else do return (← a) * (← b)

/-- One side of a comparison. A weight may be unknown, and the weight of the term `true` is a constant. -/
abbrev Terms := List (Option Rat × Expr)

namespace Build

def ungated (site : Site) (condition : Ungated) : Build Expr := do
  let question := Question.holds condition.place (condition.mentions.map (site.items.lookup ·))
  return (← settle question (site.scope.holds condition.term)).elim .unknown .const

/-- A number or a list is not known. A completion cannot go on, and an unsplit model has this in its place. -/
def inexact {α : Type} (instead : α) : Build α := do if (← read).split then failure else return instead

/-- What a binder visits, in order, unless its list is unknown. -/
def visited (site : Site) : Domain → Build (Option (List (Item × Selected)))
  | .table rows => return rows.zipIdx.map fun (row, number) => (Item.row row, Selected.row number)
  | .list items => return (site.scope.eval items).known.map (·.items.map fun value => (.value value, .value value))
  | .slice kind => do
    let f ← facts
    let unsent := f.unsents.toList.zipIdx.filter fun (each, _) => each.message.kind = kind ∧ each.owed ≠ []
    return some <| ((f.candidates.filter (·.kind = kind)).map fun each => (.cited each, .node (.message each.id))) ++
      unsent.map fun (each, number) => (.cited each.message, .node (.unsent number))

/-- S8. Whether a binder selects an item. `test` reads its `where`. -/
def selects (site : Site) (test : Site → Build Expr) (item : Item) (selected : Selected) : Build Expr := do
  let f ← facts
  let sent := item.message.getD {}
  if selected matches .node (.message _) then
    if (← get).producer sent.id = some false ∧ (!site.against ∨ f.safeguard sent = some false) then return .const false
  let holds ← test site
  if holds.constant = some false then return holds
  match selected with
  | .node (.unsent number) => return .allOf [← unsent number, holds]
  | .node _ =>
    let present ← isVariable sent site.against
    if present = some false then return .const false
    return .allOf [(Expr.var (← message sent (f.candidates.length + 1))).provided present, holds]
  | _ => return holds

/-- A state is one variable for each equation that its places give it. -/
def state (name : String) (against : Bool) (equation : Build Expr) : Build Expr := do
  if let some position := (← get).states.lookup (name, against) then return .var position
  let equation ← equation
  let draft ← get
  let other := (draft.states.lookup (name, !against)).filter fun position => draft.variables[position]?.any (·.equation = equation)
  let position ← other.elim (add (.state name) equation none) pure
  modify fun draft => { draft with states := ((name, against), position) :: draft.states }
  return .var position

/-- The gate of a comparison. While a term of unknown weight counts, it is unknown (V10). -/
def compare (strictly : Bool) (terms : Terms) : Build Expr := do
  let terms := terms.filter fun (weight, term) => weight ≠ some 0 ∧ term.constant ≠ some false
  let (constants, known) := (terms.filterMap fun (weight, term) => weight.map (·, term)).partition (·.2.constant.isSome)
  let gate := Expr.comparison strictly (constants.map (·.1)).sum known
  let unweighed := Expr.anyOf ((terms.filter (·.1.isNone)).map (·.2))
  if unweighed.constant = some false then return gate
  inexact (.anyOf [.allOf [unweighed, .unknown], .allOf [unweighed.negated, gate]])

mutual
def condition (site : Site) : Condition → Build Expr
  | .ungated plain => ungated site plain
  | .state name when => state name site.against (condition site when)
  | .not operand => Expr.negated <$> condition site.flipped operand
  | .junction all plain gated => do
    let plain ← ungated site plain
    if plain.constant = some (!all) then return plain
    let inputs := plain :: (← conditions site gated)
    return if all then .allOf inputs else .anyOf inputs
  | .exists var domain test => do
    let some items ← visited site domain | inexact .unknown
    .anyOf <$> items.mapM fun (item, selected) => selects (site.bind var item selected) (condition · test) item selected
  | .less strictly lesser greater => do
    let against ← amount site (some (-1)) lesser
    compare strictly ((← amount site (some 1) greater) ++ against)

def conditions (site : Site) : List Condition → Build (List Expr)
  | [] => return []
  | first :: rest => return (← condition site first) :: (← conditions site rest)

/-- The terms of a number, times the `factor` by which it counts for its comparison. -/
def amount (site : Site) (factor : Option Rat) : Amount → Build Terms
  | .ungated number => return [(times factor (site.number number), .const true)]
  | .add a b => return (← amount site factor a) ++ (← amount site factor b)
  | .scale by_ a => amount site (times factor (site.number by_)) a
  | .sum var domain test weight => do
    let some items ← visited site domain | return [(none, .const true)]
    items.mapM fun (item, selected) => do
      let site := site.bind var item selected
      let counts (against : Bool) := selects (site.flipped against) (condition · test) item selected
      let lacking := (← facts).lackingSafeguards
      let isMany := item.message.any fun each => each.id = "" ∨ each ∈ lacking
      match times factor ((site.number weight).filter (· = 0 ∨ !isMany)) with
      | some weight => return (some weight, ← if weight = 0 then pure (.const false) else counts (weight < 0))
      | none => return (none, .anyOf [← counts false, ← counts true])
end

/-- S9. The producers, then all that the harm rule reads, and last the harm. -/
def slice : Build Unit := do
  let f ← facts
  unless (← read).split do discard (add .open (.const false) none)
  findProducers
  for each in f.line do
    if (← get).producer each.id ≠ some false then discard (message each (f.candidates.length + 1))
  -- S12. The links of an earlier revision may have given the report choices of other kinds.
  let report := { f.report with linked := (f.report.linked ++ (f.linksOf f.report).choices.map (·.kind)).eraseDups }
  let harm ← if f.isUnmodelled then inexact .unknown else
    condition { scope := (Scope.bare (f.links true)).bind f.harm.var (.cited report) } f.harm.when
  discard (add .harm harm none)

end Build

/-- The procedure that builds an incident's slice. It gives `none` where a completion cannot be built. -/
def Brief.builder (brief : Brief) : Builder Question (Option Draft) := ((·.2) <$> (Build.slice.run brief).run {}).run

/-- The slices that `explore` lists, unless they are more than `most`. -/
def Builder.exploreUpTo {Question Slice : Type} [DecidableEq Question] (truth : Question → Truth) (most : Nat) :
    Builder Question Slice → Option (List Slice)
  | .done slice => if most = 0 then none else [slice]
  | .ask question next =>
    match truth question with
    | some answer => (next answer).exploreUpTo truth most
    | none => if most < 2 then none else do
      let yes ← (next true).exploreUpTo (fun q => if q = question then some true else truth q) (most - 1)
      return yes ++ (← (next false).exploreUpTo (fun q => if q = question then some false else truth q) (most - yes.length))

/-- V1. The completions, unless the verdict is unsplit. -/
def Facts.completions (f : Facts) (depended : String → String → Truth) : Option (List Draft) :=
  ((Brief.builder ⟨f, true, depended⟩).exploreUpTo (fun _ => none) 256).bind (·.mapM id)

/-- V10. -/
def Facts.unsplit (f : Facts) (depended : String → String → Truth) : Option Draft :=
  (Brief.builder ⟨f, false, depended⟩).run fun _ => false

namespace Draft
variable (draft : Draft) (f : Facts)

def model : Model := ⟨draft.variables.toList, draft.variables.size - 1⟩

def slice : Slice where
  model := draft.model
  producers := draft.nodes.toList.zipIdx.filterMap fun
    | (.message id, position) => if draft.producer id = some true then some (position, id) else none
    | _ => none
  omissions := draft.nodes.toList.zipIdx.filterMap fun
    | (.unsent number, position) => (f.unsents[number]?.filter (·.trigger.isNone)).map (position, ·.omission)
    | _ => none

/-- S11. The same slice with some citations struck out, each a citing id and a cited one. -/
def strike (citations : List (String × String)) : Draft :=
  let ties (id : String) : List String :=
    let cited := if id = f.report.id then draft.reported
      else if f.isFollowed (f.message id) then (draft.recipes.getD id {}).supports.map (·.id) else []
    cited.filter fun other => (id, other) ∉ citations ∧ draft.producer other ≠ some false
  let reached := Std.HashSet.ofList (f.reach ties [f.report.id])
  -- Otherwise a culprit could cite a motion that never was, or an old stop.
  let goes (id : String) : Bool := draft.producer id ≠ some false ∧ !reached.contains id ∧
    let message := f.message id
    !message.recorded ∨ ((f.record.kindOf message).safeguard ∧ f.safeguard message = some false)
  { draft with
    variables := draft.variables.zipWith (bs := draft.nodes) fun
      | each, .message id =>
        let recipe := draft.recipes.getD id {}
        let supports := recipe.supports.filter fun other => (id, other.id) ∉ citations ∧ !goes other.id
        if goes id then ⟨.const false, none⟩ else { each with equation := { recipe with supports }.equation }
      | each, _ => each }

end Draft
end Audita
