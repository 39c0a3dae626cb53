"""What a checker's answer must be, as spec/vectors/README.md has it."""

from audita_check import InputError, Rejected, check, read_trust


def outcome(certificate, trust):
    """What `audita-check --json` would print, or None if it could not run."""
    try:
        return check(certificate, None if trust is None else read_trust(trust))
    except Rejected as fault:
        return {"valid": False, "rule": fault.rule, "reason": fault.reason}
    except InputError:
        return None


def difference(wanted, given, path):
    """Where `given` falls short of `wanted`. An object may have further members."""
    if type(wanted) is type(given) is dict:
        parts = [(wanted[key], given.get(key, "absent"), f"{path}.{key}") for key in wanted]
    elif type(wanted) is type(given) is list and len(wanted) == len(given):
        parts = [(*pair, f"{path}.{place}") for place, pair in enumerate(zip(wanted, given, strict=True))]
    else:
        return "" if (type(wanted), wanted) == (type(given), given) else f"{path} is {given!r}, and not {wanted!r}"
    return "; ".join(filter(None, (difference(*part) for part in parts)))


def mismatch(vector, answer):
    """How the answer differs from what the manifest asks for. It is empty if it does not."""
    got = "cannot-run" if answer is None else "valid" if answer["valid"] else "invalid"
    if got != vector["expect"] or (got == "invalid" and answer["rule"] != vector["rejected_by"]):
        why = f" by {answer['rule']}: {answer['reason']}" if got == "invalid" else ""
        return f"expected {vector['expect']} {vector.get('rejected_by', '')}, and got {got}{why}"
    return difference(vector["verdict"], answer, "verdict") if got == "valid" else ""
