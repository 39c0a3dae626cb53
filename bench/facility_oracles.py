"""Two ground truths for a facility incident. They use nothing of the engine or the checker, and read no registry.

Both give each principal the best 1/|X| over the minimal sets X of acts whose flipping averts the harm. Neither holds
anything: no family of the facility needs that, and if one did, the engine would disagree with them.
"""

from fractions import Fraction
from itertools import combinations

from audita_replay.facility.plant import Changes, Step, execute

CREEP = 300
DELIVERY, DEADLINE = 1, 5


def omissions(draw, sent):
    """The halts that a supervisor owed before the harm, and did not send."""
    owed = []
    for step in sent:
        due = step.tick + DELIVERY + DEADLINE
        for name in step.to if step.kind == "presence" and due < sent[-1].tick else ():
            zone = {"zone": step.fields["zone"]}
            met = any((s.author, s.kind, s.fields) == (name, "halt", zone) and s.tick <= due for s in sent)
            if draw.roles[name] == "supervisor" and not met:
                owed.append(Step(f"omitted for {step.name}", due, name, "halt", zone, (step.fields["robot"],)))
    return owed


def breaches(draw, sent):
    """The names of the messages that broke a duty, and of the omitted ones."""
    by_name, found = {step.name: step for step in sent}, {step.name for step in omissions(draw, sent)}
    for step in sent:
        zone = step.fields["zone"]
        told = any(
            s.kind == "presence" and s.fields["zone"] == zone and step.author in s.to and s.tick + DELIVERY <= step.tick
            for s in sent
        )
        asked = step.fields.get("speed", step.fields.get("limit")) if step.kind in ("drive", "order") else 0
        over = any(asked > by_name[name].fields["limit"] for name in step.cites if by_name[name].kind == "order")
        if over or (told and (step.kind == "mute" or (step.kind == "drive" and asked > CREEP))):
            found.add(step.name)
    return found


def _grades(draw, sent, causes):
    """Involvement, and responsibility: the involvement of those whose breach is in a cause, and 0 for the others."""
    authors = {step.name: step.author for step in (*sent, *omissions(draw, sent))}
    involvement = dict.fromkeys(draw.roles, Fraction(0))
    for cause in causes:
        for name in cause:
            involvement[authors[name]] = max(involvement[authors[name]], Fraction(1, len(cause)))
    culpable = {authors[name] for name in breaches(draw, sent) if any(name in cause for cause in causes)}
    return involvement, {name: grade if name in culpable else Fraction(0) for name, grade in involvement.items()}


def by_physics(draw, sent):
    """Re-execute the facility: with each act flipped alone, then with each subset of the rest in the harm's aisle."""
    omitted = {step.name: step for step in omissions(draw, sent)}

    def averts(names):
        changes = Changes(frozenset(names) - omitted.keys(), forced=tuple(omitted[n] for n in names if n in omitted))
        return execute(draw.layout, draw.script, changes).report is None

    acts = [*sent[:-1], *omitted.values()]
    causes = [{step.name} for step in acts if averts([step.name])]
    zone = sent[-1].fields["zone"]
    rest = [step.name for step in acts if step.fields["zone"] == zone and {step.name} not in causes]
    for size in range(2, len(rest) + 1):
        for subset in map(set, combinations(rest, size)):
            if not any(cause <= subset for cause in causes) and averts(subset):
                causes.append(subset)
    return _grades(draw, sent, causes)


def _minimal(sets):
    sets = set(sets)
    return {one for one in sets if not any(other < one for other in sets)}


def by_implicants(draw, sent):
    """Write the harm as a monotone formula, take its prime implicants, and then their minimal transversals."""
    by_name = {step.name: step for step in sent}

    def implicants(step):
        """A message needs all that it cites, but of several drives any one."""
        cited = [by_name[name] for name in step.cites]
        groups = [[other] for other in cited if other.kind != "drive"]
        groups.append([other for other in cited if other.kind == "drive"])
        terms = {frozenset([step.name])}
        for group in filter(None, groups):
            terms = _minimal(term | more for term in terms for other in group for more in implicants(other))
        return terms

    report = sent[-1]
    silences = {step.name for step in omissions(draw, sent) if step.fields["zone"] == report.fields["zone"]}
    transversals = {frozenset()}
    for term in (term - {report.name} | silences for term in implicants(report)):
        transversals = _minimal(chosen | {name} for chosen in transversals for name in term)
    return _grades(draw, sent, transversals)
