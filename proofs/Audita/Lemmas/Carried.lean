import Audita.Lemmas.Governance

/-! Each statement and message of the verified evidence goes back to bytes that the certificate carries. -/
namespace Audita
open Json

theorem mem_of_ofList {α : Type} {items : List (String × α)} {key : String} {value : α}
    (h : (Std.HashMap.ofList items)[key]? = some value) : (key, value) ∈ items := by
  suffices ∀ table : Std.HashMap String α, (table.insertMany items)[key]? = some value → table[key]? = some value ∨ (key, value) ∈ items by
    simpa using this ∅ (Std.HashMap.ofList_eq_insertMany_empty ▸ h)
  clear h
  induction items with
  | nil => simp +contextual
  | cons first rest ih =>
    intro table found
    obtain earlier | later := ih _ (Std.HashMap.insertMany_cons (k := first.1) (v := first.2) ▸ found)
    · rw [Std.HashMap.getElem?_insert] at earlier
      split at earlier
      next same => cases earlier; cases eq_of_beq same; exact .inr (.head _)
      next => exact .inl earlier
    · exact .inr (.tail _ later)

structure Carried.Gives (c : Carried) (principals : List Principal) (statements : List Said) (messages : List Message) : Prop where
  said : ∀ said ∈ statements, ∃ entry read registry detail, c.Reads entry read registry detail ∧
    said = { read with key := said.key, revision := said.revision, void := said.void, earliest := said.earliest } ∧
    (∀ key ∈ said.key, c.Vouched key entry) ∧
    (said.void = false → said.revision = registry.bind fun id => c.revisions.findIdx? (· = id)) ∧
    (said.earliest = none ∨ ∃ principal ∈ principals, principal.name = said.author ∧ principal.ownKeys = [])
  messages : ∀ message ∈ messages, ∃ entry read registry header commitment, c.Reads entry read registry (.message header commitment) ∧
    message = { header with revision := message.revision, time := message.time, fields := message.fields, linked := message.linked } ∧
    (∀ time ∈ message.time, ∃ said ∈ statements, said.id = message.id ∧ said.asSigned = time) ∧
    ∀ each ∈ message.fields, ∃ opening ∈ c.openings, digest (Json.object (closed opening)).canonical = commitment ∧ ∃ salt value,
      opening.lookup each.1.name = some (.list [salt, value]) ∧ (each.1.read value).toOption = some each.2

theorem readExcerpt_log {trust checkpoint items first last json tallies} :
    (readExcerpt trust checkpoint items first last json tallies).Gives fun excerpt =>
      Log.takeAll { trust, origin := checkpoint.origin } (items.filterMap (·.2.2)) = .ok excerpt.log := by
  refine fun excerpt is => (?_ : Parse.Gives _ fun excerpt : Excerpt => _ = Except.ok excerpt.log) excerpt (under_eq_ok.1 is)
  iterate 6 refine .bind fun _ _ => ?_
  refine .bind fun log taken => .bind fun _ _ => .bind fun _ _ => .ite ?_ ?_
  · exact .bind fun _ _ => .pure taken
  · exact .bind fun _ _ => .bind fun _ _ => .bind fun _ _ => .bind fun _ _ => .pure taken

theorem readRecord_carried {trust : Trust} {certificate : Json} {report : Nat} : (readRecord trust certificate report).Gives fun record =>
    ∃ c, readCarried trust certificate = .ok c ∧ c.Gives record.evidence.governance.principals record.evidence.said record.evidence.messages := by
  refine fun record is => (?_ : Parse.Gives _ fun record : Record => ∃ c, readCarried trust certificate = .ok c ∧
    c.Gives record.evidence.governance.principals record.evidence.said record.evidence.messages) record (under_eq_ok.1 is)
  refine .bind fun json evidence => .bind fun _ _ => .bind fun note noted => .bind fun checkpoint trusted => .bind fun _ _ => ?_
  split
  case h_2 => exact fun _ is => absurd is throw_ne_ok
  refine .bind fun _ _ => .bind fun items listed => .bind fun excerpt read => ?_
  iterate 7 refine .bind fun _ _ => ?_
  refine .bind fun openings opened => .bind fun messages made => .bind fun _ _ => .pure ?_
  have taken := readExcerpt_log _ read
  let c : Carried := ⟨checkpoint.origin, items.filterMap (·.2.2), excerpt.log.revisions.map (·.1), openings.filterMap (·.2.asObject.toOption)⟩
  have bears : c.Bears excerpt.log := Carried.Bears.takeAll (c := c) ⟨rfl, List.forall_mem_nil _, List.forall_mem_nil _⟩ _ taken
  refine ⟨c, ?_, List.forall_mem_map.2 fun said mem => ?_, fun message mem => ?_⟩
  · simp only [readCarried, bind_eq_ok, pure_eq_ok]
    exact ⟨_, evidence, _, noted, _, trusted, _, listed, _, taken, _, opened, rfl⟩
  · obtain ⟨entry, read, registry, detail, reads, same, key, revision⟩ := bears.said said (List.mem_reverse.1 mem)
    have revision (sound : said.void = false) : said.revision = registry.bind fun id => c.revisions.findIdx? (· = id) := by
      simpa [c, List.findIdx?_map, Function.comp_def] using revision sound []
    refine ⟨entry, read, registry, detail, reads, ?_⟩
    split
    next custodial =>
      obtain ⟨member, enrolled, keyless⟩ := List.any_eq_true.1 custodial
      exact ⟨congrArg (fun z : Said => { z with earliest := said.earliest }) same, key, revision,
        .inr ⟨_, List.mem_map_of_mem enrolled, of_decide_eq_true keyless⟩⟩
    next => exact ⟨congrArg (fun z : Said => { z with earliest := none }) same, key, revision, .inl rfl⟩
  · obtain ⟨⟨header, commitment⟩, among, is⟩ := mem_of_mapM made message mem
    obtain ⟨fields, opens, is⟩ := bind_eq_ok.1 is
    cases pure_eq_ok.1 is
    obtain ⟨entry, read, registry, signed, reads, same⟩ := bears.messages _ (List.mem_reverse.1 among)
    refine ⟨entry, read, registry, signed, commitment, reads, ?_, fun time found => ?_, fun each shown => ?_⟩
    · dsimp only at same ⊢
      rw [same]
    · obtain ⟨said, mem, same⟩ := List.mem_map.1 (mem_of_ofList found)
      exact ⟨said, mem, Prod.mk.inj same⟩
    cases found : (Std.HashMap.ofList openings)[toString header.position]? <;> rw [found] at opens
    · cases opens; cases shown
    obtain ⟨_, opened, rfl⟩ := map_eq_ok.1 opens
    obtain ⟨opening, object, commits, all⟩ := openFields_shows opened
    exact ⟨opening, List.mem_filterMap.2 ⟨_, mem_of_ofList found, congrArg Except.toOption object⟩, commits, all each shown⟩

theorem Accepted.carried {bytes : ByteArray} {trust : Trust} (accepted : Accepted bytes trust) {a : Analysis}
    (complete : accepted.heard = .complete a) :
    ∃ c, readCarried trust accepted.json = .ok c ∧ c.Gives a.evidence.governance.principals a.evidence.said a.evidence.messages := by
  obtain ⟨sealed, read, is⟩ := accepted.verified
  obtain ⟨c, carries, gives⟩ := readRecord_carried _ read
  have gives : c.Gives accepted.record.evidence.governance.principals accepted.record.evidence.said accepted.record.evidence.messages := by
    obtain is | ⟨-, _, is⟩ := is <;> rw [is] <;> exact gives
  obtain ⟨kinds, marked⟩ := Record.heard_evidence (complete ▸ accepted.hears)
  rw [marked]
  refine ⟨c, carries, gives.said, List.forall_mem_map.2 fun message mem => ?_⟩
  obtain ⟨entry, read, registry, header, commitment, reads, same, rest⟩ := gives.messages message mem
  exact ⟨entry, read, registry, header, commitment, reads, congrArg (fun z : Message => { z with linked := kinds message }) same, rest⟩

theorem lookup_closed (opening : List (String × Json)) (name : String) {salt value : Json}
    (h : opening.lookup name = some (.list [salt, value])) :
    (closed opening).lookup name = some (.text (digest (Json.list [salt, .text name, value]).canonical)) ∧
      .list [salt, .text name, value] ∈ hashed opening := by
  obtain ⟨front, back, rfl, others⟩ := List.lookup_eq_some_iff.1 h
  refine ⟨List.lookup_eq_some_iff.2 ⟨closed front, closed back, by simp [closed], List.forall_mem_map.2 fun each mem => ?_⟩,
    .tail _ (List.mem_filterMap.2 ⟨(name, .list [salt, value]), by simp, rfl⟩)⟩
  have := others each mem
  split <;> exact this

theorem lookup_of_closed {opening : List (String × Json)} {name : String} (h : ((closed opening).lookup name).isSome) :
    (opening.lookup name).isSome := by
  obtain ⟨_, mem, same⟩ := List.lookup_isSome_iff.1 h
  obtain ⟨each, listed, rfl⟩ := List.mem_map.1 mem
  exact List.lookup_isSome_iff.2 ⟨each, listed, by split at same <;> exact same⟩

/-- R9. Two openings with one commitment give a field the same value, unless SHA-256 collides on what they hash. -/
theorem opens_alike {shown own : List (String × Json)} {name : String} {salt value : Json}
    (apart : ∀ a ∈ hashed shown, ∀ b ∈ hashed own, digest a.canonical = digest b.canonical → a = b)
    (commits : digest (Json.object (closed shown)).canonical = digest (Json.object (closed own)).canonical)
    (found : shown.lookup name = some (.list [salt, value])) (whole : ∀ opened ∈ own.lookup name, ∃ s v, opened = .list [s, v]) :
    own.lookup name = some (.list [salt, value]) := by
  have same := Json.object.inj (apart _ (.head _) _ (.head _) commits)
  obtain ⟨one, first⟩ := lookup_closed _ _ found
  obtain ⟨opened, is⟩ := Option.isSome_iff_exists.1 (lookup_of_closed (same ▸ Option.isSome_of_eq_some one))
  obtain ⟨s, v, rfl⟩ := whole opened is
  obtain ⟨other, second⟩ := lookup_closed _ _ is
  cases apart _ first _ second (Json.text.inj (Option.some.inj (one.symm.trans (same ▸ other))))
  exact is

end Audita
