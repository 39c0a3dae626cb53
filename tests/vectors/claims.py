"""Certificates about a log. Every claim is worked out from spec/, and never read from the checker.

Only proofs come from the product, and only where a case gives none: a proof is a hint that any checker verifies.
"""

from decimal import Decimal

from audita_cert.solver import prove_grades
from audita_check import read_trust
from audita_check.certificates.blame_shift import Shift
from audita_check.certificates.check import analyse
from audita_check.verdict.grading import own_act_problems, read_struck
from tests.vectors.log import ns
from tests.vectors.signing import ORIGIN, public, trust_file, verifier

FORMAT = "audita-certificate/2"
FIRST_FORMAT = "audita-certificate/1"
RECORDER = f"recorder {verifier(ORIGIN, public('recorder'))}"
OPERATOR = f"operator {verifier(ORIGIN, public('operator'))}"
PLAIN = trust_file(RECORDER, OPERATOR)


def party(finding, involvement, breaches="", by_party=None, own_act=None):
    """An interval is a grade, or two joined by `..`."""
    grades = {"involvement": involvement, "by_party": by_party or involvement, "own_act": own_act}
    intervals = {key: [text.split("..")[0], text.split("..")[-1]] for key, text in grades.items() if text}
    return intervals | {"breaches": sorted(breaches.split()), "finding": finding}


def compliant(involvement="0", **options):
    return party("compliant", involvement, **options)


def culpable(breaches, involvement="1", **options):
    return party("culpable", involvement, breaches, **options)


def breach_only(breaches, involvement="0", **options):
    return party("breach-only", involvement, breaches, **options)


def undetermined(involvement, breaches="", **options):
    return party("undetermined", involvement, breaches, **options)


INCOMPLETE = {"status": "incomplete"}
SPEEDING = {"ann": culpable("slow")}
LAWFUL = {"ann": compliant("1")}


def claim(log, findings):
    """C5. A principal that is not named is compliant and not involved, or undetermined if the verdict is incomplete."""
    status = findings.get("status", "explained")
    usual = undetermined("0..1") if status == "incomplete" else compliant()
    names = [
        name
        for name, enrolment in log.enrolments.items()
        if enrolment.statement["roles"] not in ([], ["@replayer"]) and enrolment.position < log["crash"].position
    ]
    principals = dict.fromkeys(sorted(names), usual) | {name: findings[name] for name in findings if name != "status"}
    return {"status": status, "principals": principals}


def proof(alone=(), causes=(), steps=()):
    """P1. A cause is a list of flips, or a pair of flips and holds."""
    pairs = [cause if isinstance(cause, tuple) else (cause, []) for cause in causes]
    causes = [{"flip": flip, "hold": hold} for flip, hold in pairs]
    return {"version": 1, "alone": list(alone), "causes": causes, "steps": list(steps)}


def lone(*positions):
    """The proofs for one model in which each of these variables is a cause by itself, and no owner has two."""
    return [{"grades": proof(positions)}]


def certain(*flips, hold=(), struck=None):
    """V10. A certain cause."""
    return {"flip": list(flips), "hold": list(hold), "struck": struck}


def striking(log, name, *citations):
    """V11. The member `struck`. Each citation is the name of the citing message, a space, and that of the cited one."""
    return {"struck": {name: sorted([log[each].id for each in citation.split()] for citation in citations)}}


def _analysis(certificate):
    return analyse(certificate | {"claim": None, "proofs": None}, read_trust(PLAIN.encode()))


def _search(problem):
    proofs = {"grades": prove_grades(problem.model, problem.groups)}
    if problem.party_groups:
        proofs["by_party"] = prove_grades(problem.model, problem.party_groups, by_party=True)
    return proofs


def _proofs(certificate):
    analysis = _analysis(certificate)
    own_acts = dict.fromkeys(own_act_problems(analysis, read_struck(analysis, certificate.get("struck", {}))).values())
    return [*map(_search, analysis.problems), *({"grades": prove_grades(*problem)} for problem in own_acts)]


def _incident(log, kind, members, *, start=None, span=None, **excerpt):
    """`start` is where the window starts, if the harm's time is not the report's."""
    report = log["crash"]
    if start is None:
        harm_time = min(int(report.statement["clock"]), log.times[report.position])
        start = harm_time - int(Decimal(log.registry["harms"]["crash"]["window"]) * 10**9)
    else:
        start = ns(start)
    evidence = log.excerpt(*(span or log.bounds(report.position, start)), **excerpt)
    return {"format": FORMAT, "kind": kind, **members, "report": report.position, "harm": "crash", "evidence": evidence}


def attribution(log, findings, proofs=None, *, kind="attribution", members=None, **options):
    certificate = _incident(log, kind, {"claim": claim(log, findings), **(members or {})}, **options)
    return certificate | {"proofs": _proofs(certificate) if proofs is None else proofs}


def exoneration(log, name, finding, ground, status="explained", **options):
    said = {"status": status, "principal": name, "ground": ground, "principals": {name: finding}}
    return attribution(log, {}, kind="exoneration", members={"principal": name, "claim": said}, **options)


def blame_shift(log, victim, coalition, switches, involvement="1", reference="0", proofs=None, **claimed):
    members = {"victim": victim, "coalition": coalition.split(), "switches": switches}
    said = {"victim": victim, "coalition": sorted(coalition.split()), "shifted_by": sorted(coalition.split())}
    said |= {"involvement": [involvement] * 2, "reference": [reference] * 2, "reference_has_harm": False}
    certificate = _incident(log, "blame-shift", members | {"claim": said | {"minimal": True} | claimed})
    if proofs is None:
        shift = Shift(_analysis(certificate), victim, coalition.split())
        problems = dict.fromkeys(map(shift.problem, shift.worlds(switches)))
        proofs = [{"grades": prove_grades(each.model, each.groups)} for each in problems if each]
    return certificate | {"proofs": proofs}
