import Audita.Registry

/-! # What a registry says of kinds and harms (spec/registry.md) -/
namespace Audita

/-- An expression that is not gated (D5), in one place of a harm rule. -/
structure Ungated where
  term : Term
  /-- No other expression of the rule has this place. -/
  place : List Nat
  /-- The variables that it mentions. -/
  mentions : List String

/-- What a binder in a harm rule ranges over. -/
inductive Domain where
  | slice (kind : String)
  | table (rows : List (List (Field × Value)))
  | list (items : Term)

mutual
/-- A condition of a harm rule, which becomes an equation. -/
inductive Condition where
  | ungated (condition : Ungated)
  | state (name : String) (when : Condition)
  | not (operand : Condition)
  /-- An `and` if `all`, and otherwise an `or`. Its ungated operands are joined into one. -/
  | junction (all : Bool) (ungated : Ungated) (gated : List Condition)
  | exists (var : String) (domain : Domain) (test : Condition)
  | less (strictly : Bool) (lesser greater : Amount)

/-- A number in a harm rule, which becomes the terms of a gate. -/
inductive Amount where
  | ungated (number : Term)
  | add (a b : Amount)
  | scale (factor : Term) (a : Amount)
  | sum (var : String) (domain : Domain) (test : Condition) (weight : Term)
end

structure Harm where
  var : String
  kind : String
  window : Int
  time : Option Term
  when : Condition
  replay : Bool
  /-- The kinds that it or one of its states reads in `slice`. -/
  reads : List String
  /-- S3. Those that `when` reads under an odd number of negations. -/
  negated : List String
  /-- Any spelling of the rule, to tell whether a revision changes it (S12). -/
  wording : String

/-- A condition on two messages: `source`, and a `var` of some `kind`. -/
structure Pairing where
  source : String
  var : String
  kind : String
  test : Term

structure Link extends Pairing where
  within : Option Int
  every : Bool

/-- The defaults are those of a kind that is not declared (C9). -/
structure Kind where
  senders : List String := []
  fields : List Field := []
  safeguard : Bool := false
  standing : Bool := false
  needs : List (String × Nat) := []
  effect : Option Pairing := none
  links : List Link := []
  /-- Any spelling of its links. -/
  wording : String := ""

/-- A whole registry. -/
structure Rules where
  registry : Registry := ⟨[], [], []⟩
  kinds : List (String × Kind) := []
  harms : List (String × Harm) := []

def Rules.kind (rules : Rules) (name : String) : Kind := (rules.kinds.lookup name).getD {}

/-- The variables that an expression mentions, but for those that it binds. -/
def Term.mentions : Term → List String
  | .read var _ => [var]
  | .relate _ one other => [one, other]
  | .unary _ a => a.mentions
  | .binary _ a b | .and a b | .or a b => a.mentions ++ b.mentions
  | .ite condition a b => condition.mentions ++ a.mentions ++ b.mentions
  | .fold _ var _ test body default => (test.mentions ++ body.mentions).filter (· ≠ var) ++ default.mentions
  | .foldList _ var list test body default =>
    list.mentions ++ (test.mentions ++ body.mentions).filter (· ≠ var) ++ default.mentions
  | _ => []

/-- Whether a binder in it reads a kind as `received`. -/
def Term.receives (kind : String) : Term → Bool
  | .unary _ a => a.receives kind
  | .binary _ a b | .and a b | .or a b => a.receives kind || b.receives kind
  | .ite condition a b => condition.receives kind || a.receives kind || b.receives kind
  | .fold _ _ source test body default =>
    (if let .history .received of _ _ := source then of == kind else false) ||
      test.receives kind || body.receives kind || default.receives kind
  | .foldList _ _ list test body default =>
    list.receives kind || test.receives kind || body.receives kind || default.receives kind
  | _ => false

end Audita
