"""Draft duties over a log that was written under other ones. The result is advice to an author, and no verdict."""

from collections.abc import Iterator

from audita_cert.common.standards import check_standard
from audita_check.certificates.check import adopt
from audita_check.errors import InputError, Rejected
from audita_check.record.evidence import Evidence
from audita_check.registry.declarations import Registry, read_registry
from audita_check.registry.expressions import Field
from audita_dsl import Compilation, Diagnostic, DutyError
from audita_dsl.diagnostics import suggest
from audita_dsl.evaluation.occasions import Tally, tally


def try_draft(draft: Compilation, evidence: Evidence, where: str) -> tuple[Tally, list[Diagnostic]]:
    """Put the draft in the place of every revision, and judge the whole log. The diagnostics are warnings."""
    if evidence.lost:
        help = "a duty cannot be judged on part of a log: `audita verify` shows what is missing"
        raise InputError(f"the record lacks entry {evidence.lost[0]}", help, where)
    registry = read_registry(draft.require().core)
    misfits = list(dict.fromkeys(_misfits(draft, registry, evidence)))
    if any(misfit.severity == "error" for misfit in misfits):
        raise DutyError(misfits)
    check_standard(draft.core, evidence.governance)
    adopt(evidence, draft.core)
    try:
        return tally(evidence), misfits
    except Rejected as fault:
        help = "narrow what a duty reads with `within` or with `==` on a field, or lengthen a recurring period"
        raise InputError(f"the draft is too costly on this log: {fault.reason}", help, draft.source.name) from None


def _misfits(draft: Compilation, registry: Registry, evidence: Evidence) -> Iterator[Diagnostic]:
    logged = [revision.registry for revision in evidence.governance.revisions]
    for role in sorted({duty.role for duty in registry.duties} - evidence.governance.roles.keys()):
        message, help = f"nobody in the log has the role `{role}`", suggest(role, evidence.governance.roles, "drop it")
        yield Diagnostic("warning", message, help, draft.source, draft.spans["role", role])
    known = sorted({name for old in logged for name in old.kinds})
    for name, kind in registry.kinds.items():
        span, olds = draft.spans["kind", name], [old.kinds[name].fields for old in logged if name in old.kinds]
        if not olds:
            message = f"the log has no kind `{name}`, so the draft sees no such message"
            yield Diagnostic("warning", message, suggest(name, known, "expect none"), draft.source, span)
        for field in kind.fields.values() if olds else ():
            others = [old.get(field.name) for old in olds if old.get(field.name) != field]
            if not others or (others[0] is None and (name, field.name) not in registry.reads):
                continue
            if other := others[0]:
                message = f"`{name}.{field.name}` is {_typed(field)} in the draft and {_typed(other)} in the log"
                help = "declare it as the log does: a constant in a duty may still use any unit that converts"
            else:
                message = f"the draft reads `{name}.{field.name}`, a field that the log lacks"
                help = suggest(field.name, olds[-1], "record it first")
            if len(others) < len(olds):
                message += ", in some of its revisions: there the field is unknown"
            yield Diagnostic("warning" if len(others) < len(olds) else "error", message, help, draft.source, span)


def _typed(field: Field) -> str:
    return f"{field.type} in {field.unit}" if field.unit else field.type
