"""From a certificate's proofs to each principal's grades in each completion (spec/certificates.md, C4)."""

from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from audita_check.budget import Budget, proof_budget
from audita_check.encoding import Json, expect, expect_list, members
from audita_check.errors import Rejected, quoted
from audita_check.grades.check import check_grades, read_variables
from audita_check.grades.model import Grade, actual_values
from audita_check.record.statements import Message
from audita_check.slice.builder import Citation, Slice
from audita_check.slice.unsplit import is_certain_cause
from audita_check.verdict.analysis import Analysis, Group, Problem, Stake

ZERO = Grade(Fraction(0), Fraction(0))
UNKNOWN = Grade(Fraction(0), Fraction(1))

Struck = Mapping[str, frozenset[Citation]]
"""For some principals, citations of their own."""


class Graded(NamedTuple):
    """A stake with its proved grades."""

    slice: Slice
    own: Grade = ZERO
    breaches: Grade = ZERO
    suspected: Grade = ZERO
    by_party: Grade = ZERO
    own_act: Grade = ZERO
    """V11. The grade of its breaches with the citations struck out that the certificate names for it."""


def read_struck(analysis: Analysis, given: Json) -> Struck:
    """V11. Only an author's own citations can be struck out, so nobody is convicted by what another chose to cite."""
    struck = {}
    for name, pairs in sorted(expect(given, dict, "V11", "the struck citations").items()):
        citations = []
        for pair in expect(pairs, list, "V11", "the struck citations"):
            ids = expect_list(pair, str, "V11", "a struck citation")
            citing = analysis.evidence.messages.get(ids[0]) if len(ids) == 2 else None
            if citing is None or citing.author != name or ids[1] not in _tied(analysis, citing):
                raise Rejected("V11", f"a struck citation is not one that {quoted(name)} made")
            citations.append(Citation(*ids))
        if name not in analysis.principals or not citations or citations != sorted(set(citations)):
            raise Rejected("V11", "each principal's struck citations are one or more, in order, with none repeated")
        struck[name] = frozenset(citations)
    return struck


def _tied(analysis: Analysis, message: Message) -> list[str]:
    ties = analysis.slices[0].incident.trail.ties(message) if analysis.slices else []
    return [*message.cites, *(tie.message.id for tie in ties)]


def own_act_problems(analysis: Analysis, struck: Struck) -> dict[tuple[str, Slice], Problem]:
    """V11. For each of those principals, each completion in which it then has a breach, and there is a harm."""
    problems = {}
    for name, citations in struck.items():
        for slice, stakes in zip(analysis.slices, analysis.stakes, strict=True):
            if breaches := stakes.get(name, Stake()).breaches:
                model = slice.without(citations)
                breaches = frozenset(index for index in breaches if model.variables[index].owner is not None)
                if breaches and actual_values(model)[model.outcome]:
                    problems[name, slice] = Problem(model, (breaches,))
    return problems


def check_proofs(problems: list[Problem], proofs: Json) -> list[Json]:
    if len(expect(proofs, list, "C4", "the proofs")) != len(problems):
        raise Rejected("C4", f"the evidence gives {len(problems)} models, and there are proofs for {len(proofs)}")
    return list(proofs)


def grade(analysis: Analysis, proofs: Json, struck: Struck) -> dict[str, list[Graded]]:
    """C4. Check one proof for each distinct model, and give each principal its grades in each completion."""
    budget = proof_budget()
    if analysis.unsplit:
        return _grade_unsplit(analysis, proofs, struck, budget)
    own_acts = own_act_problems(analysis, struck)
    further = list(dict.fromkeys(own_acts.values()))
    proofs, count = check_proofs([*analysis.problems, *further], proofs), len(analysis.problems)
    plain: dict[Problem, dict[Group, Grade]] = {}
    by_party: dict[Problem, dict[Group, Grade]] = {}
    for problem, proof in zip(analysis.problems, proofs[:count], strict=True):
        parties = problem.party_groups
        members(proof, ["grades", *(["by_party"] if parties else [])], "C4", "the proof for a model")
        grades = check_grades(*problem, proof["grades"], budget=budget)
        plain[problem] = by_party[problem] = dict(zip(problem.groups, grades, strict=True))
        if parties:
            grades = check_grades(problem.model, parties, proof["by_party"], by_party=True, budget=budget)
            by_party[problem] = dict(zip(parties, grades, strict=True))
    as_own_act: dict[Problem | None, Grade] = {None: ZERO}
    for problem, proof in zip(further, proofs[count:], strict=True):
        members(proof, ["grades"], "C4", "the proof for a model")
        as_own_act[problem] = check_grades(*problem, proof["grades"], budget=budget)[0]
    graded: dict[str, list[Graded]] = {name: [] for name in analysis.principals}
    for slice, stakes, problem in zip(analysis.slices, analysis.stakes, analysis.posed, strict=True):
        grades_of, party_grades = plain.get(problem, {}), by_party.get(problem, {})
        for name, each in graded.items():
            stake = stakes.get(name, Stake())
            own, breaches, suspected = (grades_of.get(group, ZERO) for group in stake)
            party = party_grades.get(stake.own, ZERO)
            party = party._replace(low=max(party.low, own.low))  # No cause costs more by party.
            each.append(Graded(slice, own, breaches, suspected, party, as_own_act[own_acts.get((name, slice))]))
    return graded


def _grade_unsplit(analysis: Analysis, proofs: Json, struck: Struck, budget: Budget) -> dict[str, list[Graded]]:
    """V10. Each proof is one certain cause, which gives a lower bound. Whoever may have a variable may have grade 1."""
    slice, stakes = analysis.slices[0], analysis.stakes[0]
    flippable = {index for message, index in slice.index.items() if slice.producers.get(message, True)}
    best: dict[tuple[str | None, int], Grade] = {}
    for proof in expect(proofs, list, "C4", "the proofs"):
        members(proof, ["flip", "hold", "struck"], "V10", "a certain cause")
        flipped, held = (read_variables(proof[key], slice.model, "a certain cause") for key in ("flip", "hold"))
        if (by := proof["struck"]) is not None and expect(by, str, "V10", "a principal") not in struck:
            raise Rejected("V10", "a certain cause rests on struck citations that the certificate does not name")
        model = slice.model if by is None else slice.without(struck[by])
        owned = all(index in flippable and model.variables[index].owner is not None for index in flipped)
        if not owned or set(flipped) & set(held) or not is_certain_cause(model, flipped, held, budget):
            raise Rejected("V10", "a cause is not one whatever the answers to the open questions")
        found = Grade(Fraction(1, len(flipped) + len(held)), Fraction(1), flipped, held)
        for index in flipped:
            best[by, index] = max(best.get((by, index), found), found)

    def of(group: Group, by: str | None = None) -> Grade:
        return max((best.get((by, index), UNKNOWN) for index in group), default=ZERO)

    graded, maybe_omitted = (
        {},
        {unsent.case.holder for each, unsent in slice.incident.unsent.items() if each in slice.index},
    )
    for name in analysis.principals:
        stake = stakes.get(name, Stake())
        doubtful = UNKNOWN if name in maybe_omitted or slice.incident.trail.unmodelled else ZERO
        own, suspected = (max(of(group), doubtful) for group in (stake.own, stake.suspected))
        own_act = of(stake.breaches, name) if name in struck else ZERO
        graded[name] = [Graded(slice, own, of(stake.breaches), suspected, own, own_act)]
        if slice.explained is False:
            graded[name] = [Graded(slice, own_act=own_act)]
    return graded
