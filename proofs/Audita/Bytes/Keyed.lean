import Audita.Bytes.Registry

/-! # What an advisory standard may do with keyed digests (spec/certificates.md, C9)

A sum or an order of them means nothing, so it may only match them.
-/
namespace Audita

def isKeyedList (keyed : List String) : Json → Bool
  | .list [.text "field", _, .text name] => name ∈ keyed
  | _ => false

/-- The variable of a binder over a list, and whether that list is keyed. -/
def listBinder (keyed : List String) (binder : Json) : Option (String × Bool) := do
  let (Json.text "list", Json.text var) := (← binder.member? "from", ← binder.member? "var") | none
  return (var, isKeyedList keyed (← binder.member? "of"))

/-- Every use of a keyed list, or of an item of one, must be counted among those that are allowed. -/
def onlyMatches (keyed : List String) (standard : Json) : Bool :=
  let parts := (["kinds", "duties", "harms"].filterMap standard.member?).flatMap (·.parts)
  let binders := parts.filterMap (listBinder keyed)
  let isItem : Json → Bool
    | .list [.text "var", .text var] => (var, true) ∈ binders
    | _ => false
  let allowed : Json → Nat
    | .list [.text "exists", binder] | .list [.text "count", binder] => if (listBinder keyed binder).any (·.2) then 1 else 0
    | .list [.text "in", item, list] => if isItem item && isKeyedList keyed list then 2 else 0
    | .list [.text "==", one, other] => if isItem one && isItem other then 2 else 0
    | _ => 0
  let all (member : String) := ((standard.get member Json.asObject).toOption.getD []).map (·.2)
  let givesNone (members : List String) (part : Json) := (members.filterMap part.member?).all fun given => keyed.all (given.member? · |>.isNone)
  parts.countP (fun part => isItem part || isKeyedList keyed part) = (parts.map allowed).sum &&
    binders.all (fun (var, isKeyed) => isKeyed || (var, true) ∉ binders) &&
    (all "duties").all (givesNone ["fields", "instead"]) && (all "tables").all (givesNone ["columns"])

def readStandard (keyed : List String) (standard : Json) : Parse Rules := do
  let rules ← readRegistry standard
  require (onlyMatches keyed standard) "C9: the standard does more with keyed digests than match them"
  return rules

end Audita
