"""The checker's objects as the JSON that Audita/Oracle/Read.lean reads. Nothing here evaluates anything."""

from fractions import Fraction

from audita_check.grades.model import Not


def value(given):
    if isinstance(given, tuple):
        return [*map(value, given)]
    return str(given) if type(given) in (int, Fraction) else given


def stamp(stamped):
    return {"position": stamped.position, "recorded": stamped.times.recorded, "signed": stamped.times.signed}


def message(evidence, sent):
    header = {part: getattr(sent, part) for part in ("id", "author", "kind", "to", "cites")}
    fields = {field.name: value(shown) for field, shown in sent.fields.items()}
    return header | stamp(sent) | {"revision": evidence.governance.revisions.index(sent.revision), "fields": fields}


def log(evidence):
    revisions, principals = evidence.governance.revisions, evidence.governance.principals.values()
    return {
        "grace": evidence.governance.grace,
        "last": evidence.times[evidence.last],
        "resumed": evidence.resumed,
        "revisions": [stamp(each.sealed) | {"registry": each.registry.core} for each in revisions],
        "principals": [
            {"name": each.name, "roles": each.roles, "keys": [stamp(at) | {"valid": bool(k)} for at, k in each.keys]}
            for each in principals
        ],
        "acceptances": [
            stamp(each.accepted[revision.id]) | {"author": each.name, "revision": number}
            for each in principals
            for number, revision in enumerate(revisions)
            if revision.id in each.accepted
        ],
        "messages": [message(evidence, each) for each in evidence.messages.values()],
        "receipts": [stamp(at) | {"author": holder, "message": sent.id} for holder, sent, at in evidence.receipts],
    }


def case_name(evidence, case):
    return {
        "revision": evidence.governance.revisions.index((case.required or case.message).revision),
        "duty": case.duty.name,
        "message": case.message and case.message.id,
        "period": case.required and case.period,
        "guards": case.duty.guards,
    }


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
    incident = given.incident
    judged = [
        case_name(incident.evidence, case) | {"variable": index}
        for sent, index in given.index.items()
        for case in ([incident.unsent[sent].case] if sent in incident.unsent else incident.judged[sent])
    ]
    return model(given.model) | {"judged": judged}
