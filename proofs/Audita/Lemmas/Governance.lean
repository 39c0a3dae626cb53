import Audita.Lemmas.Reading

/-! R2 to R5. Whatever a log holds was read from an entry, and whatever it holds under a key goes back to a signature. -/
namespace Audita

/-- The entry is signed with a key, or its id is the `prev` of another such. -/
inductive Carried.Vouched (c : Carried) (key : String) : Entry → Prop where
  | signed {entry} : entry.IsSignedWith key → Vouched c key entry
  | named {entry later said registry detail} : Vouched c key later → c.Reads later said registry detail →
    said.prev = some (idOf entry.statement) → Vouched c key entry

/-- What `Log.verify` has made sure of, where these are the members. -/
def Carried.Verifies (c : Carried) (members : List Member) (entry : Entry) (signed : Option (String × Parsed)) : Prop :=
  ∀ id said registry detail, signed = some (id, .principal said registry detail) → c.Reads entry said registry detail ∧
    ∀ member ∈ members.find? (·.name = said.author), ∀ key, member.signer detail = .key key → c.Vouched key entry

variable {c : Carried} {log : Log} {entry : Entry}

theorem Carried.Reads.fits {said registry detail} (h : c.Reads entry said registry detail) :
    said.id = idOf entry.statement ∧ said.void = false ∧ detail.Fits said registry := Entry.read_fits _ h.2

theorem Log.isSignedWith {key : String} (h : log.signs entry (.key key)) : entry.IsSignedWith key := by
  unfold Log.signs at h
  cases one : fromBase64 key <;> cases two : fromBase64 entry.signature <;> simp [one, two, Except.toOption] at h
  exact ⟨_, _, one, two, h⟩

theorem Log.verify_sound {run : List Entry} (origin : log.origin = c.origin) (carried : run ⊆ c.entries) :
    (log.verify run).map (·.1) = run ∧ ∀ each ∈ log.verify run, c.Verifies log.members each.1 each.2 := by
  unfold Log.verify
  generalize is : List.foldr _ _ run = found
  suffices (∀ author journal number id, found.1.contains (author, journal, number, some id) →
      ∀ member ∈ log.members.find? (·.name = author), ∀ key, member.current = .key key →
        ∀ entry : Entry, idOf entry.statement = id → c.Vouched key entry) ∧ _ from this.2
  induction run generalizing found with
  | nil => subst is; simp
  | cons entry rest ih =>
    rw [List.foldr_cons] at is
    generalize earlier : List.foldr _ _ rest = before at is
    obtain ⟨vouches, listed, sound⟩ := ih (List.cons_subset.1 carried).2 before earlier
    clear earlier ih
    obtain ⟨vouched, later⟩ := before
    have add {signed} (h : c.Verifies log.members entry signed) := And.intro (congrArg (entry :: ·) listed)
      (List.forall_mem_cons (a := (entry, signed)) |>.2 ⟨h, sound⟩)
    dsimp only at is
    split at is
    · exact is ▸ ⟨vouches, add (by rintro _ _ _ _ ⟨⟩)⟩
    · exact is ▸ ⟨vouches, add (by intro _ _ _ _ same; split at same <;> cases same)⟩
    next said registry detail read =>
    split at is
    case isFalse => exact is ▸ ⟨vouches, add (by rintro _ _ _ _ ⟨⟩)⟩
    next passes =>
    have reads : c.Reads entry said registry detail := ⟨carried (.head _), origin ▸ read⟩
    have current (linked : said.journal.isSome ∧ (said.sort = .message ∨ said.sort = .receipt)) (member : Member) :
        member.signer detail = member.current := by
      cases detail <;> first | rfl | simp [reads.fits.2.2.2.1] at linked
    have authentic : ∀ member ∈ log.members.find? (·.name = said.author), ∀ key, member.signer detail = .key key →
        c.Vouched key entry := by
      intro member found key signer
      simp only [Bool.or_eq_true, Bool.and_eq_true, decide_eq_true_eq, Option.mem_def.1 found, Option.any_some, signer] at passes
      obtain ⟨linked, named⟩ | signed := passes
      · exact vouches _ _ _ _ named member found key (current linked member ▸ signer) entry rfl
      · exact .signed (Log.isSignedWith signed)
    subst is
    refine ⟨fun author journal number id has => ?_, add (by rintro _ _ _ _ ⟨⟩; exact ⟨reads, authentic⟩)⟩
    dsimp only at has
    split at has
    case isFalse => exact vouches _ _ _ _ has
    next linked =>
    obtain same | has := (Bool.or_eq_true ..).mp (Std.HashSet.contains_insert.symm.trans has)
    case inr => exact vouches _ _ _ _ has
    simp only [beq_iff_eq, Prod.mk.injEq] at same
    intro member found key signer other named
    exact .named (authentic member (same.1 ▸ found) key (current (of_decide_eq_true linked) member ▸ signer)) reads (named ▸ same.2.2.2)

/-- The statement is what an entry reads as, and its key vouches for that entry. -/
def Carried.Shows (c : Carried) (revisions : List (String × Revision)) (said : Said) : Prop :=
  ∃ entry read registry detail, c.Reads entry read registry detail ∧
    said = { read with key := said.key, revision := said.revision, void := said.void } ∧ (∀ key ∈ said.key, c.Vouched key entry) ∧
    (said.void = false → ∀ later, said.revision = registry.bind fun id => (revisions ++ later).findIdx? (·.1 = id))

structure Carried.Bears (c : Carried) (log : Log) : Prop where
  origin : log.origin = c.origin
  said : ∀ said ∈ log.said, c.Shows log.revisions said
  messages : ∀ each ∈ log.messages, ∃ entry read registry header, c.Reads entry read registry (.message header each.2) ∧
    each.1 = { header with revision := each.1.revision }

theorem Log.takeKey_keeps {key : String} : (log.takeKey key).Gives fun next => next = { log with keys := next.keys } :=
  .bind fun _ _ => .bind fun _ _ => .bind fun _ _ => .pure rfl

theorem Carried.Bears.govern (h : c.Bears log) {id seq prev body} :
    (log.govern entry id seq prev body).Gives fun next => c.Bears next ∧ entry.chain = "@governance" := by
  refine fun next is => (?_ : Parse.Gives _ fun next => c.Bears next ∧ entry.chain = "@governance") next (under_eq_ok.1 is)
  refine .bind fun _ chain => .bind fun _ _ => .bind fun _ _ => ?_
  have chain := of_decide_eq_true (require_eq_ok.1 chain)
  cases body with
  | genesis => exact .pure ⟨⟨h.1, h.2, h.3⟩, chain⟩
  | registry =>
    refine .bind fun _ _ => .pure ⟨⟨h.1, fun said mem => ?_, h.3⟩, chain⟩
    obtain ⟨entry, read, registry, detail, reads, same, key, revision⟩ := h.said said mem
    exact ⟨entry, read, registry, detail, reads, same, key, fun sound later => List.append_assoc .. ▸ revision sound _⟩
  | enrol name roles key =>
    refine .bind fun _ _ => .bind fun _ _ => .bind fun next is => .pure ⟨?_, chain⟩
    cases key
    · cases is; exact ⟨h.1, h.2, h.3⟩
    · rw [Log.takeKey_keeps _ is]; exact ⟨h.1, h.2, h.3⟩
  | rotate =>
    refine .bind fun _ _ => .ite (.pure ⟨⟨h.1, h.2, h.3⟩, chain⟩) (.bind fun next is => .pure ⟨?_, chain⟩)
    rw [Log.takeKey_keeps _ is]; exact ⟨h.1, h.2, h.3⟩
  | revoke => exact .bind fun _ _ => .pure ⟨⟨h.1, h.2, h.3⟩, chain⟩

theorem Carried.Bears.admit (h : c.Bears log) {member : Member} {read : Said} {registry detail key}
    (reads : c.Reads entry read registry detail) (vouched : ∀ each ∈ key, c.Vouched each entry) :
    (log.admit entry member { read with key, revision := registry.bind fun id => log.revisions.findIdx? (·.1 = id) } detail).Gives
      fun next => c.Bears next ∧ (entry.chain ≠ "@governance" → next.members = log.members) := by
  refine .bind fun _ _ => .bind fun _ chain => .bind fun _ _ => .bind fun _ names => ?_
  have chain : entry.chain = read.chain := (of_decide_eq_true (require_eq_ok.1 chain)).1
  have names := (of_decide_eq_true (require_eq_ok.1 names)).imp_right (·.1)
  have fits := reads.fits.2.2
  have spoken (known : registry = none ∨ (registry.bind fun id => log.revisions.findIdx? (·.1 = id)).isSome) :
      ∀ said ∈ { read with key, revision := registry.bind fun id => log.revisions.findIdx? (·.1 = id) } :: log.said,
        c.Shows log.revisions said := by
    refine List.forall_mem_cons.2 ⟨⟨entry, read, registry, detail, reads, rfl, vouched, fun _ later => ?_⟩, h.said⟩
    cases registry with
    | none => rfl
    | some id =>
      obtain ⟨_, found⟩ := Option.isSome_iff_exists.1 (known.resolve_left nofun)
      simp only [Option.bind_some, List.findIdx?_append] at found ⊢
      rw [found]; rfl
  cases detail with
  | accept =>
    exact .bind fun _ known => .bind fun _ _ => .pure
      ⟨⟨h.1, spoken (.inr (Option.isSome_of_eq_some (need_eq_ok.1 known))), h.3⟩, (absurd (chain.trans fits.1) ·)⟩
  | handover =>
    refine .ite (.pure ⟨⟨h.1, spoken (.inl fits.2.2), h.3⟩, (absurd (chain.trans fits.1) ·)⟩)
      (.bind fun next is => .pure ⟨?_, (absurd (chain.trans fits.1) ·)⟩)
    rw [Log.takeKey_keeps _ is]; exact ⟨h.1, spoken (.inl fits.2.2), h.3⟩
  | message header commitment =>
    exact .bind fun _ _ => .pure ⟨⟨h.1, spoken (.inr (names.resolve_left fits.1)),
      List.forall_mem_cons.2 ⟨⟨entry, read, registry, header, reads, rfl⟩, h.3⟩⟩, fun _ => rfl⟩
  | plan | result => exact .pure ⟨⟨h.1, h.2, h.3⟩, fun _ => rfl⟩
  | nothing => exact .pure ⟨⟨h.1, spoken (.inr (names.resolve_left fits)), h.3⟩, fun _ => rfl⟩

theorem Carried.Bears.take (h : c.Bears log) {signed} (verified : c.Verifies log.members entry signed) :
    (log.take entry signed).Gives fun next => c.Bears next ∧ (entry.chain ≠ "@governance" → next.members = log.members) := by
  unfold Log.take
  split
  case h_2 => exact .pure (by split <;> exact ⟨⟨h.1, h.2, h.3⟩, fun _ => rfl⟩)
  next id parsed is =>
  cases parsed with
  | operator => exact fun next is => (h.govern next is).imp_right fun chain => (absurd chain ·)
  | principal read registry detail =>
    obtain ⟨reads, vouched⟩ := verified _ _ _ _ (Option.filter_eq_some_iff.1 is).1
    dsimp only
    split
    case h_2 => exact .pure ⟨h, fun _ => rfl⟩
    next member found =>
    have vouched : ∀ key ∈ (if let .key key := member.signer detail then some key else none), c.Vouched key entry := by
      intro key is
      split at is <;> cases is
      exact vouched member found _ ‹_›
    split
    next next is => exact .pure (h.admit reads vouched next is)
    refine .pure ?_
    split
    · exact ⟨h, fun _ => rfl⟩
    · exact ⟨⟨h.1, List.forall_mem_cons.2 ⟨⟨entry, read, registry, detail, reads, rfl, vouched, nofun⟩, h.2⟩, h.3⟩, fun _ => rfl⟩

theorem List.splitBy_runs {α : Type} (P : α → Prop) [DecidablePred P] (items : List α) :
    ∀ run ∈ items.splitBy fun a b => P a ∧ P b, run ⊆ items ∧ run.Pairwise fun a _ => P a := by
  have loop (rest : List α) (last : α) (run : List α) (done : List (List α)) (among : last :: (run ++ rest) ⊆ items)
      (all : ∀ a ∈ run, P a) (good : ∀ run ∈ done, run ⊆ items ∧ run.Pairwise fun a _ => P a) :
      ∀ each ∈ List.splitBy.loop (fun a b => P a ∧ P b) rest last run done, each ⊆ items ∧ each.Pairwise fun a _ => P a := by
    have close {last run rest} (among : last :: (run ++ rest) ⊆ items) (all : ∀ a ∈ run, P a) :
        (last :: run).reverse ⊆ items ∧ (last :: run).reverse.Pairwise fun a _ => P a :=
      ⟨by simp_all, List.pairwise_reverse.2 (.cons all (List.pairwise_of_forall_mem_list fun _ _ => all))⟩
    induction rest generalizing last run done with
    | nil => exact fun each mem => (List.mem_cons.1 (List.mem_reverse.1 mem)).elim (· ▸ close among all) (good each)
    | cons next rest ih =>
      rw [List.splitBy.loop]
      split
      next both => exact ih _ _ _ (by simp_all) (List.forall_mem_cons.2 ⟨(of_decide_eq_true both).1, all⟩) good
      next => exact ih _ _ _ (by simp_all) nofun (List.forall_mem_cons.2 ⟨close among all, good⟩)
  cases items with
  | nil => exact nofun
  | cons first rest => exact loop rest first [] [] (fun _ => id) nofun nofun

/-- Only the last entry of a run can change who signs, so the signatures that were verified before the run are the right ones. -/
theorem Carried.Bears.takeAll (h : c.Bears log) : (log.takeAll c.entries).Gives c.Bears := by
  refine .foldlM h fun log run mem h => ?_
  obtain ⟨carried, plain⟩ := List.splitBy_runs (·.chain ≠ "@governance") c.entries run mem
  obtain ⟨listed, verified⟩ := log.verify_sound h.origin carried
  rw [← listed, List.pairwise_map] at plain
  clear listed
  generalize log.verify run = checked at verified plain
  induction checked generalizing log with
  | nil => exact .pure h
  | cons first rest ih =>
    refine .bind fun next is => ?_
    obtain ⟨bears, same⟩ := h.take (verified first (.head _)) next is
    exact ih next bears (fun each mem => same (List.rel_of_pairwise_cons plain mem) ▸ verified each (.tail _ mem)) plain.of_cons

end Audita
