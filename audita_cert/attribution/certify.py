"""Making certificates from a record. Each one is put through the checker's code before it is handed out."""

from collections import defaultdict
from collections.abc import Callable, Collection
from functools import cache, partial
from itertools import combinations
from typing import NamedTuple, Self

from audita_cert.attribution.disclosure import least
from audita_cert.attribution.evidence import Gatherer, Request
from audita_cert.attribution.limits import too_many_steps, too_much_work
from audita_cert.attribution.own_acts import strikes
from audita_cert.attribution.searching import Searcher
from audita_cert.attribution.unsplit import certain_causes
from audita_cert.common.files import StrPath
from audita_cert.common.progress import Progress, steps
from audita_cert.common.spelling import suggest
from audita_cert.record.read.record import Record, opened
from audita_check.budget import PastLimit
from audita_check.certificates.blame_shift import MAX_EXHAUSTIVE, Shift
from audita_check.certificates.check import analyse, derive
from audita_check.certificates.claim import claim_of
from audita_check.encoding import Json
from audita_check.errors import InputError, Rejected, quoted
from audita_check.grades.check import check_grades
from audita_check.grades.model import Grade
from audita_check.output.verdict_json import verdict_json
from audita_check.record.trust import Trust
from audita_check.verdict.analysis import Analysis, Group, Problem
from audita_check.verdict.findings import is_culpable
from audita_check.verdict.grading import ZERO, grade, own_act_problems

SHARES = 2, 4
"""The proofs to allow for in each completion: of the grades and of those by party, or else of two own acts too."""


class NotProvable(InputError):
    """The record can be read, and does not bear out the certificate that was asked for."""


class Issued(NamedTuple):
    certificate: Json
    verdict: Json


class Auditor:
    """One incident of one record."""

    def __init__(
        self,
        record: Record | StrPath,
        request: Request,
        timeout: float | None = None,
        progress: Progress | None = None,
        *,
        z3: bool = False,
    ) -> None:
        self.request, self.searcher = request, Searcher(timeout, progress, z3)
        with opened(record) as source:
            try:
                self.base, self.analysis = Gatherer(source, request).gather()
            except PastLimit as fault:
                raise too_many_steps(fault) from None

    @classmethod
    def of_evidence(
        cls,
        base: Json,
        trust: Trust,
        standard: Json | None = None,
        timeout: float | None = None,
        *,
        all_fields: bool = False,
    ) -> Self:
        """From what a `Gatherer` took out of a record, perhaps on another machine."""
        auditor = cls.__new__(cls)
        auditor.request, auditor.base = Request(all_fields=all_fields, standard=standard), base
        auditor.searcher = Searcher(timeout)
        kind = {"kind": "attribution"} if standard is None else {"kind": "advisory", "standard": standard}
        auditor.analysis = analyse(base | kind | {"claim": None, "proofs": None}, trust)
        return auditor

    def attribution(self) -> Issued:
        return self._within_limit(self._attribution)

    def _within_limit(self, issue: Callable[[], Issued]) -> Issued:
        """P2. Proofs that are too much for the checker together are made again, each with a share of its limit."""
        for share in (1, *(each * len(self.analysis.slices) for each in SHARES)):
            self.searcher.share = share
            try:
                return issue()
            except PastLimit as fault:
                if fault.rule != "P2":
                    raise too_many_steps(fault) from None
                error = too_much_work(fault, (slice.model for slice in self.analysis.slices), incident=True)
        raise error

    def _attribution(self) -> Issued:
        members = self._with_own_acts(self._proofs())
        if self.request.standard is not None:
            return self._issue("advisory", standard=self.request.standard, **members)
        return self._issue("attribution", **members)

    def exoneration(self, principal: str) -> Issued:
        _check_principals(self.analysis, [principal])
        try:
            return self._within_limit(lambda: self._issue("exoneration", principal=principal, proofs=self._proofs()))
        except Rejected as fault:
            if fault.rule != "C6":
                raise
            raise NotProvable(fault.reason, "`audita audit` gives its finding, with the reasons") from None

    def blame_shift(self, victim: str, coalition: Collection[str] | None) -> Issued:
        _check_principals(self.analysis, [victim, *(coalition or ())])
        others = [name for name in self.analysis.principals if name != victim]
        try:
            shift = Shift(self.analysis, victim, coalition or others)
        except Rejected as fault:
            raise NotProvable(fault.reason, "`audita audit` gives the findings, and what is missing") from None
        prove = cache(partial(self._grade, exact=True))

        def involvement(undone: Collection[int]) -> Grade:
            return prove(problem)[1] if (problem := shift.problem(undone)) else ZERO

        actual, reference = involvement(()), involvement(shift.switches)
        if reference.low != reference.high or actual.low != actual.high:
            raise NotProvable("the time ran out before the victim's involvement was known", "allow a longer --timeout")
        if actual.low <= reference.high:
            message = f"the involvement of {quoted(victim)} is {actual.low}, and without the others' breaches"
            raise NotProvable(
                f"{message} it would be {reference.low}", "no blame was shifted, so there is no certificate"
            )
        chosen = sorted(shift.switches)
        while True:
            fewer = _shrink(chosen, lambda undone: involvement(undone).high <= reference.low)
            if fewer == chosen:
                break
            chosen = fewer
        problems = dict.fromkeys(shift.problem(world) for world in shift.worlds(chosen))
        return self._issue(
            "blame-shift",
            victim=victim,
            coalition=sorted(set(shift.switches.values())),
            switches=chosen,
            proofs=[{"grades": prove(problem)[0]} for problem in problems if problem],
        )

    def _grade(self, problem: Problem, *, exact: bool = False) -> tuple[Json, Grade]:
        proof = self.searcher.prove(*problem, decisive=problem.groups, models=len(self.analysis.slices), exact=exact)
        return proof, check_grades(*problem, proof)[0]

    def _with_own_acts(self, proofs: list[Json]) -> dict[str, Json]:
        """V11. Where a breach is in no cause, see whether it is in one with its author's own citations struck out."""
        analysis, struck, further = self.analysis, {}, list[Json]()
        if not (options := strikes(analysis)):
            return {"proofs": proofs}
        graded, prove = grade(analysis, proofs, {}), cache(self._grade)
        for name, choices in options.items():
            for citations in () if is_culpable(graded[name]) else choices:
                if analysis.unsplit:
                    further += (causes := certain_causes(analysis, name, citations))
                    convicts = bool(causes)
                else:
                    problems = own_act_problems(analysis, {name: citations})
                    convicts = all(
                        each.breaches.low > 0
                        or ((name, each.slice) in problems and prove(problems[name, each.slice])[1].low > 0)
                        for each in graded[name]
                    )
                if convicts:
                    struck[name] = citations
                    break
        if not struck:
            return {"proofs": proofs}
        if not analysis.unsplit:
            further = [
                {"grades": prove(each)[0]} for each in dict.fromkeys(own_act_problems(analysis, struck).values())
            ]
        return {"proofs": proofs + further, "struck": {name: sorted(map(list, each)) for name, each in struck.items()}}

    def _proofs(self) -> list[Json]:
        if self.analysis.unsplit:
            return [cause for name in self.analysis.principals for cause in certain_causes(self.analysis, name)]
        problems, breaches = self.analysis.problems, defaultdict[Problem, set[Group]](set)
        for problem, stakes in zip(self.analysis.posed, self.analysis.stakes, strict=True):
            breaches[problem].update(stake.breaches for stake in stakes.values())
        prove = partial(self.searcher.prove, models=len(problems))
        proofs = [
            {"grades": prove(*problem, decisive=breaches[problem])} for problem in steps("Grading models", problems)
        ]
        for problem, proof in zip(problems, proofs, strict=True):
            if groups := problem.party_groups:
                proof["by_party"] = prove(problem.model, groups, by_party=True)
        return proofs

    def _issue(self, kind: str, **members: Json) -> Issued:
        certificate = {**self.base, "kind": kind, **members}
        result = derive(certificate, self.analysis)
        certificate["claim"] = claim_of(result)

        def suffices(analysis: Analysis) -> bool:
            nonlocal result
            if claim_of(again := derive(certificate, analysis)) != certificate["claim"]:
                return False
            result = again
            return True

        if not self.request.all_fields:
            certificate["evidence"] = least(certificate["evidence"], self.analysis, suffices)
        return Issued(certificate, verdict_json(result))


def _shrink(chosen: list[int], suffices: Callable[[Collection[int]], bool]) -> list[int]:
    """Drop switches one at a time. Where that drops none, a smaller set may still do, so try each."""
    kept = chosen
    for switch in chosen:
        if suffices(without := [other for other in kept if other != switch]):
            kept = without
    if kept != chosen or len(kept) > MAX_EXHAUSTIVE:
        return kept
    subsets = (subset for size in range(1, len(kept) - 1) for subset in combinations(kept, size))
    return list(next(filter(suffices, subsets), kept))


def _check_principals(analysis: Analysis, names: list[str]) -> None:
    for name in names:
        if name not in analysis.principals:
            help = suggest(name, analysis.principals, "principals")
            raise InputError(f"{quoted(name)} held no role at the time of the incident", help)


def audit(
    record: Record | StrPath,
    *,
    incident: str | None = None,
    harm: str | None = None,
    withhold: Collection[str] = (),
    withhold_fields: Collection[str] = (),
    timeout: float | None = None,
) -> Json:
    """An attribution certificate, as a JSON value.

    `incident` names the report, and `harm` the rule, where there are several. The fields of the messages in `withhold`
    stay out, as does each of `withhold_fields`, named as KIND.FIELD or MESSAGE.FIELD. The search stops at a fixed
    effort once every finding is settled, or after `timeout` seconds if given. It then gives the bounds proved so far.
    """
    request = Request(incident, harm, withhold, withhold_fields=withhold_fields)
    return Auditor(record, request, timeout).attribution().certificate


def exonerate(
    record: Record | StrPath,
    principal: str,
    *,
    incident: str | None = None,
    harm: str | None = None,
    withhold: Collection[str] = (),
    withhold_fields: Collection[str] = (),
    timeout: float | None = None,
) -> Json:
    """A certificate that clears one principal. Raises `NotProvable`, with the reason, if it cannot be cleared."""
    request = Request(incident, harm, withhold, withhold_fields=withhold_fields, examine=[principal])
    return Auditor(record, request, timeout).exoneration(principal).certificate


def blame_shift(
    record: Record | StrPath,
    victim: str,
    *,
    coalition: Collection[str] | None = None,
    incident: str | None = None,
    harm: str | None = None,
    withhold: Collection[str] = (),
    withhold_fields: Collection[str] = (),
    timeout: float | None = None,
) -> Json:
    """A certificate that others' breaches raised a compliant victim's involvement. Raises `NotProvable` if none did."""
    request = Request(incident, harm, withhold, withhold_fields=withhold_fields, examine=[victim])
    return Auditor(record, request, timeout).blame_shift(victim, coalition).certificate
