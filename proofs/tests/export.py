"""The checker's objects as the JSON that Audita/Oracle/ reads and writes. Nothing here evaluates anything."""

from fractions import Fraction

from audita_check.duties.ranges import Range
from audita_check.grades.model import Not


def value(given):
    if isinstance(given, tuple):
        return [*map(value, given)]
    if isinstance(given, Range):
        return {"low": str(given.low), "high": str(given.high)}
    return str(given) if type(given) in (int, Fraction) else given


def _stamp(stamped):
    return {"position": stamped.position, "time": stamped.times.recorded}


def _message(sent, revisions):
    signed = sent.times.signed
    time = {"earliest": signed if sent.earliest is None else sent.earliest, "latest": signed}
    header = {"id": sent.id, "kind": sent.kind, "author": sent.author, "to": sent.to, "cites": sent.cites, "time": time}
    return {part: None if part in sent.unknown else shown for part, shown in header.items()} | {
        "saw": sent.saw,
        "linked": sent.linked,
        "fields": {field.name: value(shown) for field, shown in sent.fields.items()},
        "stamp": _stamp(sent) if sent.recorded else None,
        "revision": revisions.index(sent.revision),
    }


def _said(author, said, revisions):
    same = "chain id clock void seq prev journal attempts waited earliest restart acknowledges sender"
    return {member: getattr(said, member) for member in same.split()} | {
        "author": author,
        "sort": said.type,
        "stamp": _stamp(said.stamp),
        "key": said.key and said.key.hex(),
        "revision": said.revision and revisions.index(said.revision),
        "latest": [(chain, earlier._asdict()) for chain, earlier in said.latest.items()],
        "holders": list(said.holders.items()),
    }


def _principal(principal, revisions):
    return {
        "name": principal.name,
        "roles": principal.roles,
        "keys": [(stamp.times.recorded, [key.hex() for key in keys]) for stamp, keys in principal.keys],
        "ownKeys": [key.hex() for key in principal.own_keys],
        "accepted": [number for number, revision in enumerate(revisions) if revision.id in principal.accepted],
    }


def audit(evidence, span, unsettled):
    """The evidence, what is judged in it, and the principals whose statements may still be on their way."""
    governance, revisions = evidence.governance, evidence.governance.revisions
    said = [_said(author, each, revisions) for author, statements in evidence.said.items() for each in statements]
    outage = max((evidence.times[position] for position in evidence.outages), default=None)
    judged = [each.id for each in span.messages]
    whole = {"first": evidence.first, "cuts": [], "leftOut": []}
    return {
        "grace": governance.grace,
        "latency": governance.latency,
        "imported": governance.imported is not None,
        "principals": [_principal(each, revisions) for each in governance.principals.values()],
        "revisions": [each.registry.core for each in revisions],
        "coverage": whole | {"lastTime": evidence.times[evidence.last], "lastOutage": outage},
        "said": sorted(said, key=lambda each: each["stamp"]["position"]),
        "messages": [_message(each, revisions) for each in evidence.messages.values()],
        "span": {"start": span.start, "stop": span.end, "messages": judged, "anyAge": span.any_age},
        "unsettled": sorted(unsettled),
    }


def event(given):
    message, bounds = given.message, [*given.earliest, *given.latest, *given.places]
    shown = [message.id, message.kind, message.author or None, message.recorded]
    return [*shown, given.sent, given.sure, given.many, bounds]


def case_name(case):
    message, period = case.message and case.message.id, case.required and case.period
    return {"holder": case.holder, "duty": case.duty.name, "message": message, "period": period}


def case(given):
    return [*case_name(given).values(), given.breached, given.owed, given.undisputed]


def expr(given):
    if isinstance(given, int):
        return given
    if isinstance(given, Not):
        return [expr(given.operand)]
    return [given.need, [[weight, expr(operand)] for weight, operand in given.inputs]]


def model(given):
    variables = [{"equation": expr(each.equation), "owner": each.owner} for each in given.variables]
    return {"variables": variables, "outcome": given.outcome}


def slice(given):
    omissions = []
    for message, index in given.index.items():
        if (unsent := given.incident.unsent.get(message)) and not unsent.trigger:
            omissions.append(case_name(unsent.case) | {"variable": index})
    producers = [(index, message.id) for message, index in given.index.items() if given.producers.get(message)]
    return model(given.model) | {"producers": producers, "omissions": omissions}
