import Audita.Lemmas.Accepted
import Audita.Signing

/-! What is so of any statement that is read, and of any opening. -/
namespace Audita
open Json
variable {α β : Type}

@[simp] theorem seqRight_eq_ok {first : Parse α} {next : Parse β} {b : β} :
    first *> next = .ok b ↔ (∃ a, first = .ok a) ∧ next = .ok b := by
  cases first <;> cases next <;> simp [SeqRight.seqRight, Except.bind]

@[simp] theorem throw_ne_ok {fault : String} {a : α} : (throw fault : Parse α) ≠ .ok a := nofun

@[simp] theorem need_eq_ok {value : Option α} {fault : String} {a : α} : need value fault = .ok a ↔ value = some a := by
  cases value <;> simp [need]

/-- If it succeeds, its result has the property. -/
def Parse.Gives (reading : Parse α) (P : α → Prop) : Prop := ∀ a, reading = .ok a → P a

theorem Parse.Gives.bind {first : Parse α} {next : α → Parse β} {P : β → Prop} (h : ∀ a, first = .ok a → (next a).Gives P) :
    (first >>= next).Gives P := fun b is =>
  have ⟨a, one, two⟩ := bind_eq_ok.1 is
  h a one b two

theorem Parse.Gives.pure {a : α} {P : α → Prop} (h : P a) : (pure a : Parse α).Gives P := fun _ is => pure_eq_ok.1 is ▸ h

theorem Parse.Gives.ite {condition : Prop} [Decidable condition] {yes no : Parse α} {P : α → Prop}
    (one : yes.Gives P) (other : no.Gives P) : (if condition then yes else no).Gives P := by
  split <;> assumption

/-- What each step keeps, a loop keeps. -/
theorem Parse.Gives.foldlM {step : β → α → Parse β} {P : β → Prop} {items : List α} {start : β} (first : P start)
    (keeps : ∀ b, ∀ a ∈ items, P b → (step b a).Gives P) : (items.foldlM step start).Gives P := by
  induction items generalizing start with
  | nil => exact .pure first
  | cons a _ ih => exact .bind fun b is => ih (keeps _ a (.head _) first b is) fun b a mem => keeps b a (.tail _ mem)

theorem mem_of_mapM {f : α → Parse β} : ∀ {items : List α} {results : List β}, items.mapM f = .ok results →
    ∀ result ∈ results, ∃ item ∈ items, f item = .ok result
  | [], _, h, _, mem => by cases h; cases mem
  | first :: rest, _, h, result, mem => by
    simp only [List.mapM_cons, bind_eq_ok, pure_eq_ok] at h
    obtain ⟨_, head, _, tail, rfl⟩ := h
    obtain rfl | mem := List.mem_cons.1 mem
    · exact ⟨first, .head _, head⟩
    · exact (mem_of_mapM tail result mem).imp fun _ => .imp_left (.tail _)

theorem Json.asName_ne {json : Json} {key name : String} (h : json.get key asName = .ok name) : name ≠ "@governance" := by
  simp only [Json.get, asName, bind_eq_ok, pure_eq_ok, require_eq_ok, Bool.and_eq_true, decide_eq_true_eq] at h
  obtain ⟨_, -, _, -, _, ⟨⟨-, plain⟩, -⟩, rfl⟩ := h
  rintro rfl
  exact plain (by decide +kernel)

/-- How the parts of a principal's statement go together. -/
def Detail.Fits (said : Said) (registry : Option String) : Detail → Prop
  | .accept _ => said.chain = "@governance" ∧ said.sort = .accept
  | .handover _ => said.chain = "@governance" ∧ said.sort = .handover ∧ registry = none
  | .message header _ => said.chain ≠ "@governance" ∧ header.id = said.id
  | _ => said.chain ≠ "@governance"

theorem readJournal_keeps {json : Json} {said read : Said} (h : readJournal json said = .ok read) :
    read.id = said.id ∧ read.chain = said.chain ∧ read.sort = said.sort ∧ read.void = said.void := by
  simp only [readJournal, bind_eq_ok, pure_eq_ok] at h
  obtain ⟨_, -, _, -, _, -, _, -, _, -, rfl⟩ := h
  exact ⟨rfl, rfl, rfl, rfl⟩

def Parsed.Fits (id : String) : Parsed → Prop
  | .principal said registry detail => said.id = id ∧ said.void = false ∧ detail.Fits said registry
  | .operator .. => True

theorem readPrincipals_fits {json : Json} {type id : String} {stamp : Stamp} {clock : Int} :
    (readPrincipals json type id stamp clock).Gives (·.Fits id) := by
  unfold readPrincipals
  refine .bind fun current _ => .bind fun author _ => ?_
  -- Each `if` of the definition has made a function of all that follows it.
  extract_lets -underBinder +onlyGivenNames afterSeq
  suffices ∀ seq, (afterSeq seq).Gives (·.Fits id) from .ite (.bind fun _ _ => this _) (.bind fun _ _ => this _)
  intro seq
  dsimp -zeta only [afterSeq]
  extract_lets -underBinder +onlyGivenNames afterPrev
  suffices ∀ prev, (afterPrev prev).Gives (·.Fits id) from .ite (.bind fun _ _ => this _) (.bind fun _ _ => this _)
  intro prev
  dsimp -zeta only [afterPrev]
  extract_lets -underBinder +onlyGivenNames plain afterJournal
  suffices ∀ said : Said, said.id = id ∧ said.chain = "@governance" ∧ said.sort = .accept ∧ said.void = false →
      (afterJournal said).Gives (·.Fits id) from
    .ite (.bind fun _ is => this _ (readJournal_keeps is)) (.bind fun _ is => this _ (pure_eq_ok.1 is ▸ ⟨rfl, rfl, rfl, rfl⟩))
  intro said ⟨named, chain, sort, void⟩
  dsimp -zeta only [afterJournal]
  extract_lets -underBinder +onlyGivenNames afterRegistry
  suffices ∀ registry, (afterRegistry registry).Gives (·.Fits id) from .ite (.bind fun _ _ => this _) (.bind fun _ _ => this _)
  intro registry
  dsimp only [afterRegistry]
  clear afterRegistry afterJournal plain afterPrev afterSeq
  have replayed {first : Parse String} {second : String → Parse Unit} {read : Said}
      (h : (do second (← first); pure { said with sort := .message, chain := "@replay" }) = Except.ok read) :
      read.id = id ∧ read.void = false ∧ read.chain ≠ "@governance" := by
    simp only [bind_eq_ok, pure_eq_ok] at h
    obtain ⟨_, -, _, -, rfl⟩ := h
    exact ⟨named, void, by simp⟩
  split
  · refine .bind fun _ _ => .ite ?_ ?_ <;> exact .bind fun _ _ => .bind fun _ _ => .pure ⟨named, void, chain, sort⟩
  · refine .bind fun _ _ => .ite ?_ ?_ <;>
      exact .bind fun _ _ => .bind fun _ kind => .bind fun _ _ => .pure ⟨named, void, asName_ne kind⟩
  · refine .bind fun _ _ => .bind fun _ _ => .bind fun _ kind => ?_
    iterate 6 refine .bind fun _ _ => ?_
    exact .pure ⟨named, void, asName_ne kind, named.symm⟩
  · exact .bind fun _ _ => .bind fun _ _ => .pure ⟨named, void, chain, rfl, rfl⟩
  · exact .bind fun _ _ => .pure ⟨named, void, by simp [Detail.Fits]⟩
  · exact .bind fun _ is => .bind fun _ _ => .pure (replayed is)
  · exact .bind fun _ is => .bind fun _ _ => .pure (replayed is)
  · exact fun _ is => absurd is throw_ne_ok

theorem Entry.read_fits {entry : Entry} {origin id : String} : (entry.read origin id).Gives (·.Fits id) := by
  unfold Entry.read
  iterate 6 refine .bind fun _ _ => ?_
  exact .ite (.bind fun _ _ => .bind fun _ _ => .bind fun _ _ => .pure trivial) readPrincipals_fits

/-- R9. A field that is shown is read from the opening, which has the commitment as its digest. -/
theorem openFields_shows {kind : Kind} {commitment : String} {json : Json} {fields : List (Field × Value)}
    (h : openFields kind commitment json = .ok fields) : ∃ opening, json.asObject = .ok opening ∧
      digest (Json.object (closed opening)).canonical = commitment ∧ ∀ each ∈ fields, ∃ salt value,
        opening.lookup each.1.name = some (.list [salt, value]) ∧ (each.1.read value).toOption = some each.2 := by
  simp only [openFields, under_eq_ok, bind_eq_ok, pure_eq_ok, require_eq_ok, decide_eq_true_eq] at h
  obtain ⟨opening, is, digests, made, _, same, rfl⟩ := h
  refine ⟨opening, is, ?_, fun each mem => ?_⟩
  · suffices closed opening = digests from this ▸ same
    clear is same
    induction opening generalizing digests with
    | nil => exact pure_eq_ok.1 made
    | cons first rest ih =>
      simp only [List.mapM_cons, bind_eq_ok, pure_eq_ok] at made
      obtain ⟨_, head, _, tail, rfl⟩ := made
      rw [← ih _ tail, closed, List.map_cons]
      congr 1
      split at head <;> cases pure_eq_ok.1 (seqRight_eq_ok.1 head).2
      · rfl
      · split <;> simp_all
  · obtain ⟨field, -, read⟩ := List.mem_filterMap.1 mem
    obtain ⟨_, found, read⟩ := Option.bind_eq_some_iff.1 read
    split at read
    next salt value =>
      obtain ⟨_, is, same⟩ := Option.bind_eq_some_iff.1 read
      cases same
      exact ⟨salt, value, found, is⟩
    next => cases read

end Audita
