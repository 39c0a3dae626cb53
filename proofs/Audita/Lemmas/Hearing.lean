import Audita.Incident.Findings
import Audita.Lemmas.Verdict

/-! What the running checker has made of a record, in terms of the plain definitions. -/
namespace Audita

/-- Remembering a history's events changes nothing. -/
theorem History.remembered_eq (history : History) : history.remembered = history := by
  unfold History.remembered
  dsimp only
  congr
  funext direction kind
  induction history.word.governance.kinds with
  | nil => rfl
  | cons first rest ih =>
    rw [List.map_cons, List.lookup_cons]
    cases same : kind == first
    · exact ih
    · cases eq_of_beq same
      cases direction <;> rfl

/-- Stopping at too many completions changes none of them. -/
theorem Builder.explore_of_exploreUpTo {Question Slice : Type} [DecidableEq Question] {builder : Builder Question Slice}
    {truth : Question → Truth} {most : Nat} {slices : List Slice} (h : builder.exploreUpTo truth most = some slices) :
    builder.explore truth = slices := by
  induction builder generalizing truth most slices with
  | done slice =>
    unfold exploreUpTo at h
    split at h <;> cases h
    rfl
  | ask question next ih =>
    unfold exploreUpTo at h
    unfold explore
    split at h
    next known => rw [known]; exact ih _ h
    next unknown =>
      split at h
      · cases h
      simp only [Option.bind_eq_bind, Option.bind_eq_some_iff, Option.pure_def, Option.some.injEq] at h
      obtain ⟨_, yes, _, no, rfl⟩ := h
      rw [unknown, ih _ yes, ih _ no]

theorem mem_of_mapM_id {α : Type} : ∀ {items : List (Option α)} {all : List α}, items.mapM id = some all →
    ∀ item ∈ items, ∃ each ∈ all, item = some each
  | first :: rest, _, h, item, mem => by
    simp only [List.mapM_cons, id, Option.bind_eq_bind, Option.bind_eq_some_iff, Option.pure_def, Option.some.injEq] at h
    obtain ⟨head, is, tail, others, rfl⟩ := h
    obtain rfl | mem := List.mem_cons.1 mem
    · exact ⟨head, .head _, is⟩
    · exact (mem_of_mapM_id others item mem).imp fun _ => .imp_left (.tail _)

theorem Inquiry.links_doubtful {q : Inquiry} {links : Links} (given : links ∈ q.links false) : links.AreDoubtful := by
  obtain ⟨-, rfl⟩ := Option.ite_none_left_eq_some.1 given |>.imp_right Option.some.inj
  refine ⟨fun _ => rfl, fun message kind pick mem => ?_⟩
  simp only [Linked.picks, anyMessages, List.mem_append, List.mem_map, List.mem_ite_nil_right, List.mem_singleton] at mem
  obtain ⟨_, -, rfl⟩ | ⟨-, rfl⟩ := mem <;> rfl

/-- The span in which an incident's duties are judged (S3). -/
def Facts.period (f : Facts) : Span := f.span f.trail

/-- What `Record.hear` has made sure of. -/
structure Analysis.IsHeard (a : Analysis) : Prop where
  sound : a.IsSound
  widened : a.widened = a.evidence.widened
  parties : a.parties = a.governance.principals.map a.readings
  judged : a.judged = a.judge a.period
  completions : a.split → ∃ drafts, a.toFacts.completions (a.depended a.trials) = some drafts ∧
    a.completions = drafts.map (a.completion a.trials true)
  unsplit : a.split = false → ∃ draft, a.unsplit (a.depended a.trials) = some draft ∧
    a.completions = [a.completion a.trials false draft]

variable {record : Record} {position : Int} {harm name : String} {a : Analysis}

theorem Record.of_hear (h : record.hear position harm = .ok (.complete a)) : ∃ report revision rule times,
    let s := record.setting report harm revision rule times
    s.IsSound ∧ s.inquiry.facts.bind (·.analysis) = some a := by
  unfold Record.hear at h
  dsimp only at h
  (repeat' split at h) <;> cases h
  exact ⟨_, _, _, _, Decidable.not_not.1 ‹_›, ‹_›⟩

theorem Setting.isHeard {s : Setting} (widened : s.widened = s.evidence.widened) (sound : s.IsSound)
    (found : s.inquiry.facts.bind (·.analysis) = some a) : a.toSetting = s ∧ a.IsHeard := by
  obtain ⟨f, facts, analysis⟩ := Option.bind_eq_some_iff.1 found
  obtain ⟨_, -, is⟩ := Option.map_eq_some_iff.1 facts
  unfold Facts.analysis at analysis
  dsimp only at analysis
  split at analysis
  next drafts listed =>
    cases analysis
    subst is
    exact ⟨rfl, sound, widened, rfl, rfl, fun _ => ⟨drafts, listed, rfl⟩, nofun⟩
  next =>
    obtain ⟨draft, built, rfl⟩ := Option.map_eq_some_iff.1 analysis
    subst is
    exact ⟨rfl, sound, widened, rfl, rfl, nofun, fun _ => ⟨draft, built, rfl⟩⟩

theorem Record.isHeard (h : record.hear position harm = .ok (.complete a)) : a.IsHeard :=
  have ⟨_, _, _, _, sound, found⟩ := Record.of_hear h
  (Setting.isHeard rfl sound found).2

/-- The evidence that is judged is the record's, with each message marked by the links that apply to it. -/
theorem Record.heard_evidence (h : record.hear position harm = .ok (.complete a)) : ∃ kinds : Message → List String,
    a.evidence = { record.evidence with messages := record.evidence.messages.map fun each => { each with linked := kinds each } } :=
  have ⟨_, _, _, _, sound, found⟩ := Record.of_hear h
  ⟨_, congrArg (·.evidence) (Setting.isHeard rfl sound found).1⟩

namespace Analysis.IsHeard
variable (h : a.IsHeard)
include h

/-- A principal's cases are those of the plain definitions, with what links give added to everybody's word. -/
theorem cases {principal : Principal} (enrolled : principal ∈ a.governance.principals) :
    let holder := a.evidence.holder principal a.period (a.settled principal)
    a.cases principal.name =
      if a.record.examines principal.name then { holder with wide.links := a.links principal.ownKeys.isEmpty }.cases else [] := by
  have found : a.governance.principals.find? (·.name = principal.name) = some principal := by
    obtain ⟨front, back, split⟩ := List.append_of_mem enrolled
    have distinct : a.governance.principals.Pairwise (·.name ≠ ·.name) := h.sound.2.1.2.1
    refine List.find?_eq_some_iff_append.2 ⟨by simp, front, back, split, fun other mem => ?_⟩
    simpa using (List.pairwise_append.1 (split ▸ distinct)).2.2 other mem principal (.head _)
  simp only [Facts.cases, h.judged, Inquiry.judge, h.parties, List.find?_map, Function.comp_def, Setting.readings, found,
    Option.map_some, Option.elim_some, Inquiry.holder, History.remembered_eq, Setting.reader, h.widened]
  rfl

theorem keyed_cases {principal : Principal} (enrolled : principal ∈ a.governance.principals) (examined : a.record.examines principal.name)
    (keyed : principal.ownKeys ≠ []) :
    a.cases principal.name = ((a.evidence.holder principal a.period (a.settled principal)).withLinks (a.links false)).cases := by
  rw [h.cases enrolled, if_pos examined, List.isEmpty_eq_false_iff.2 keyed]
  rfl

/-- However the open questions are truly answered, the slice that those answers give is one of the completions. -/
theorem has_slice (split : a.split) (answer : Question → Bool) :
    ∃ completion ∈ a.completions, (Brief.builder ⟨a.toFacts, true, a.depended a.trials⟩).run answer = some completion.draft ∧
      completion.slice.model = completion.draft.model := by
  obtain ⟨drafts, listed, is⟩ := h.completions split
  obtain ⟨built, explored, all⟩ := Option.bind_eq_some_iff.1 listed
  have sub := Builder.explore_subset (builder := Brief.builder ⟨a.toFacts, true, a.depended a.trials⟩)
    (less := fun _ => none) (more := (some <| answer ·)) nofun
  rw [Builder.explore_known, Builder.explore_of_exploreUpTo explored] at sub
  obtain ⟨draft, mem, ran⟩ := mem_of_mapM_id all _ (sub (.head _))
  exact ⟨_, is ▸ List.mem_map_of_mem mem, ran, rfl⟩

end Analysis.IsHeard

theorem Analysis.breached_of_mem {slice : Slice} {i : Nat} (mem : i ∈ a.breaches slice name) :
    ∃ case ∈ a.cases name, case.breached = some true :=
  have ⟨case, listed, is⟩ := List.any_eq_true.1 (List.mem_filter.1 mem).2
  ⟨case, listed, (of_decide_eq_true is).1⟩

theorem cheapest_nil (causes : List Cause) : cheapest causes [] = none := by
  rw [cheapest, List.filter_eq_nil_iff.2 (by simp)]
  simp

/-- A positive bound on the grade of a party's breaches shows that it has one. -/
theorem Analysis.breached_of_shares {struck completion problem grading}
    (positive : 0 < (a.shares struck completion problem name grading).breaches.low ∨
      0 < (a.shares struck completion problem name grading).ownAct.low) : ∃ case ∈ a.cases name, case.breached = some true := by
  false_or_by_contra
  next none =>
    have empty (slice : Slice) : a.breaches slice name = [] :=
      List.eq_nil_iff_forall_not_mem.2 fun _ mem => none (breached_of_mem mem)
    cases grading
    · cases is : a.struckFor struck completion name <;> simp [shares, empty, Problem.bounds, is, Rat.lt_irrefl] at positive
    · simp [shares, empty, cheapest_nil, Rat.lt_irrefl] at positive

/-- Replay clears nobody. It convicts only a party with a breach, and only where it refutes the model. -/
theorem Analysis.afterReplay_cases (shown : List (Completion × Shares)) (finding : Finding) :
    a.afterReplay name shown finding ∈ [finding, .undetermined] ∨
      (a.afterReplay name shown finding = .culpable ∧ a.modelIsRefuted ∧ ∃ case ∈ a.cases name, case.breached = some true) := by
  unfold afterReplay
  split
  next is => split <;> simp [is]
  split
  next found =>
    obtain ⟨some, all⟩ := Bool.and_eq_true_iff.1 found.2.2.2
    obtain ⟨each, mem⟩ := List.exists_mem_of_ne_nil shown (by simpa using some)
    obtain ⟨plan, attests, -⟩ := List.any_eq_true.1 (List.all_eq_true.1 all each mem)
    obtain ⟨i, -, breach⟩ := List.any_eq_true.1 (Bool.and_eq_true_iff.1 (Bool.and_eq_true_iff.1 (List.mem_filter.1 attests).2).1).1
    exact .inr ⟨rfl, found.2.2.1, breached_of_mem (of_decide_eq_true breach)⟩
  next => simp

theorem Incident.positive_of_culpable {incident : Incident} {cases graded} (h : incident.finding cases graded = .culpable) :
    graded ≠ [] ∧ ∀ each ∈ graded, 0 < each.breaches ∨ 0 < each.ownAct := by
  unfold Incident.finding at h
  (repeat' split at h) <;> first | assumption | cases h

theorem Incident.harmless_of_breachOnly {incident : Incident} {cases graded} (h : incident.finding cases graded = .breachOnly) :
    ∀ case ∈ cases, case.breached ≠ some false → !incident.mayBearOnHarm graded case := by
  unfold Incident.finding at h
  (repeat' split at h) <;> cases h
  next cleared => exact cleared.2.2.2

variable {struck : Struck} {grading : Grading} {incident : Incident} {posed : List (Completion × Problem)} {finding : Finding}

/-- A finding that decides anything is that of V3, or is one that a replay found. -/
theorem Analysis.of_finding (h : (a.ruling struck grading incident posed name).finding = finding) (decides : finding ≠ .undetermined) :
    a.record.examines name ∧
      ((finding = .culpable ∧ a.modelIsRefuted ∧ ∃ case ∈ a.cases name, case.breached = some true) ∨
        ∃ graded : Completion × Problem → Graded, incident.finding (a.cases name) (posed.map graded) = finding ∧ ∀ each,
          (graded each).breaches = (a.shares struck each.1 each.2 name grading).breaches.low ∧
            (graded each).ownAct = (a.shares struck each.1 each.2 name grading).ownAct.low) := by
  simp only [ruling, List.map_map] at h
  split at h
  case isFalse => exact absurd h.symm decides
  next examined =>
    refine ⟨examined, ?_⟩
    obtain same | found := h ▸ a.afterReplay_cases (name := name) _ _
    case inr => exact .inl found
    simp only [List.mem_cons, List.not_mem_nil, or_false, decides] at same
    exact .inr ⟨_, same.symm, fun _ => ⟨rfl, rfl⟩⟩

theorem Analysis.breached_of_convicted (h : (a.ruling struck grading incident posed name).finding = finding)
    (convicted : finding = .culpable ∨ finding = .breachOnly) : ∃ case ∈ a.cases name, case.breached = some true := by
  obtain ⟨-, found | ⟨graded, plain, bounds⟩⟩ := of_finding h (by rintro rfl; simp at convicted)
  · exact found.2.2
  obtain rfl | rfl := convicted
  · obtain ⟨some, positive⟩ := Incident.positive_of_culpable plain
    obtain ⟨_, mem⟩ := List.exists_mem_of_ne_nil _ some
    obtain ⟨each, -, rfl⟩ := List.mem_map.1 mem
    exact breached_of_shares ((bounds each).1 ▸ (bounds each).2 ▸ positive _ mem)
  · exact Incident.of_breachOnly plain

/-- A party is cleared only if each case that is not false is harmless, and is `compliant` only if there is none. -/
theorem Analysis.of_cleared (h : (a.ruling struck grading incident posed name).finding = finding)
    (cleared : finding = .compliant ∨ finding = .breachOnly) : a.record.examines name ∧
      ∀ case ∈ a.cases name, case.breached ≠ some false → finding = .breachOnly ∧ ∃ graded, !incident.mayBearOnHarm graded case := by
  obtain ⟨examined, ⟨rfl, -⟩ | ⟨graded, plain, -⟩⟩ := of_finding h (by rintro rfl; simp at cleared)
  · simp at cleared
  refine ⟨examined, fun case mem open_ => ?_⟩
  obtain rfl | rfl := cleared
  · exact absurd (Incident.of_compliant plain case mem) open_
  · exact ⟨rfl, _, Incident.harmless_of_breachOnly plain case mem open_⟩

end Audita
