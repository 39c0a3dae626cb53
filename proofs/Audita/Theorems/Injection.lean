import Audita.Evidence

/-! # Unverifiable injections change no verdict -/
namespace Audita
open Verifier

variable {Entry Key : Type} {v : Verifier Entry Key}

theorem Verifier.entitled_of_signer {certified genuine : List Entry} (sub : certified ⊆ genuine)
    {author : Option String}
    {key : Key} (h : key ∈ v.signers certified author) : v.Entitled genuine key author := by
  cases author with
  | none => exact h
  | some principal =>
    cases found : certified.findSome? (v.grants principal) with
    | none => simp [signers, found] at h
    | some keys =>
      obtain ⟨entry, mem, grants⟩ := List.exists_of_findSome?_eq_some found
      exact ⟨entry, sub mem, by simpa [signers, found, grants] using h⟩

/-- Put any unverifiable entries anywhere among the genuine ones, forged enrolments too. The certified entries, from
which the verdict is drawn, stay the same, and the suspect ones grow by exactly what was injected. -/
theorem injections_change_nothing (entries : List Entry) (injected : Entry → Bool)
    (forged : ∀ entry ∈ entries, injected entry → v.Unverifiable (entries.filter (!injected ·)) entry) :
    (v.sort entries).certified = (v.sort (entries.filter (!injected ·))).certified ∧
    (v.sort entries).suspect.Perm ((v.sort (entries.filter (!injected ·))).suspect ++ entries.filter injected) := by
  suffices ∀ rest, rest ⊆ entries → ∀ (a b : Evidence Entry) (extra : List Entry), a.certified = b.certified →
      b.certified ⊆ entries.filter (!injected ·) → a.suspect.Perm (b.suspect ++ extra) →
      (rest.foldl v.read a).certified = ((rest.filter (!injected ·)).foldl v.read b).certified ∧
      (rest.foldl v.read a).suspect.Perm
        (((rest.filter (!injected ·)).foldl v.read b).suspect ++ (extra ++ rest.filter injected)) from
    this entries (fun _ => id) {} {} [] rfl (List.nil_subset _) .nil
  intro rest inside
  induction rest with
  | nil => simp +contextual
  | cons entry rest ih =>
    obtain ⟨mem, inside⟩ := List.cons_subset.1 inside
    intro a b extra same genuine suspects
    by_cases h : injected entry
    · have refused : v.read a entry = { a with suspect := entry :: a.suspect } := if_neg fun ⟨sealed, signed, _⟩ => by
        obtain ⟨key, holds, verifies⟩ := List.any_eq_true.1 signed
        obtain unsealed | unsigned := forged entry mem h
        · simp [sealed] at unsealed
        · simp [unsigned key (entitled_of_signer genuine (same ▸ holds))] at verifies
      have := ih inside { a with suspect := entry :: a.suspect } b (extra ++ [entry]) same genuine
        (List.append_assoc .. ▸ (suspects.cons entry).trans (List.perm_append_singleton ..).symm)
      simpa [h, refused] using this
    · have := ih inside (v.read a entry) (v.read b entry) extra
      simp only [List.filter_cons, h, Bool.not_false, if_true, Bool.false_eq_true, if_false, List.foldl_cons]
      apply this <;> simp only [Verifier.read, same] <;> split <;> simp_all

namespace Examples

/-- An entry whose signature is just the number of the key that made it. -/
structure Signed where
  key : Nat
  author : Option String
  assigns : Option (String × List Nat) := none
  deriving DecidableEq

def toy : Verifier Signed Nat := ⟨[0], fun _ => true, (· = ·.key), (·.author), (·.assigns), fun _ _ => true⟩

/-- Mallory is enrolled with key 2. She gives Alice that key in the operator's name, and then signs as Alice. -/
def attacked : List Signed :=
  [⟨0, none, some ("alice", [1])⟩, ⟨0, none, some ("mallory", [2])⟩, ⟨2, none, some ("alice", [2])⟩,
    ⟨2, "alice", none⟩, ⟨1, "alice", none⟩]

theorem forgeries_stay_out :
    (toy.sort attacked).certified =
      [⟨1, "alice", none⟩, ⟨0, none, some ("mallory", [2])⟩, ⟨0, none, some ("alice", [1])⟩] := by
  refine (injections_change_nothing attacked (·.key = 2) fun entry mem injected => .inr ?_).1.trans (by decide +kernel)
  simp only [attacked, List.mem_cons, List.not_mem_nil, or_false] at mem
  obtain rfl | rfl | rfl | rfl | rfl := mem <;> simp_all [Entitled, toy, attacked, grants]

end Examples
end Audita
