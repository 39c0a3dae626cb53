"""The four laws, each with what it assumes. A law yields one `Claim` for each party of which it promises something."""

from dataclasses import dataclass, replace

from tests.world.incident import Incident
from tests.world.plot import AUDITOR, REPORTER
from tests.world.truth.conduct import breaches, breaches_by_more_than, in_common, kept_its_duties, plain_breaches

MARGIN = 501
"""More than twice the default latency."""
CLEARED = "compliant", "breach-only"

FALSE_WORD = "late receipts", "no receipts", "stopped clock", "false clock", "backdating", "silence", "extra report"
"""A party that does one of these does not sign what happened, when it happened."""
ADDITIONS = "extra citations", "false citations", "false receipts", "long prompt", "chatter"
EVASIONS = (
    "silence",
    "no heartbeats",
    "amnesia",
    "stopped clock",
    "false clock",
    "backdating",
    "late receipts",
    "no receipts",
)


@dataclass(frozen=True)
class Claim:
    law: str
    who: str
    holds: bool
    truth: str


def safe(incident):
    """A party that keeps its duties has no breach, whatever anyone else does.

    It must acknowledge on arrival, and sign true times.
    """
    for who, found in incident.hearing.principals.items():
        honest = not incident.faults(*FALSE_WORD, of=[who])
        if honest and kept_its_duties(incident.histories[who], incident.world.end):
            unaccused = not found["breaches"] and found["finding"] in ("compliant", "undetermined")
            yield Claim("safe", who, unaccused, f"{who} kept its duties")


def flagrant_breaches(incident, who):
    """Those before the report that are by more than twice the latency, where the acts in question were handed over."""
    history, report = incident.histories[who], incident.world.report
    if not all(incident.in_the_log(each.message) for each in history.events if each.message.passed_on):
        return []
    found = breaches_by_more_than(MARGIN, history, report.at)
    found = [each for each in found if each.at < report.at and (each.missing or incident.in_the_log(each.message))]
    if incident.plot.shipped and incident.faults("hidden citations", of=[who]):
        # A shipped duty must bind a party by what it acted on, though it leaves its own citation out.
        events = [_as_acted(each) if each.sent else each for each in history.events]
        found = [*found, *breaches_by_more_than(MARGIN, replace(history, events=events), report.at)]
        found = [each for each in found if each.at < report.at and (each.missing or each.message.passed_on)]
    return found


def _as_acted(event):
    return replace(event, message=replace(event.message, cites=event.message.because))


def no_false_clearing(incident):
    """A party that broke a duty in the period is never compliant, nor cleared at all if that led to the report.

    The recorder must record truly. For the second part everyone on the path must cite what it acts on, and have its
    acts recorded.
    """
    if incident.faults("drop"):
        return
    harm, hearing = incident.harm, incident.hearing
    traceable = all(incident.in_the_log(m) and set(m.because) <= set(m.cites) for m in (*harm.path, harm.report))
    for who, found in hearing.principals.items():
        broken = flagrant_breaches(incident, who)
        led = [each for each in broken if traceable and each.guards(harm.name) and harm.follows_from(each, MARGIN)]
        if led:
            cleared = found["finding"] in CLEARED or (found["finding"] != "culpable" and hearing.exonerates(who))
            yield Claim("no false clearing", who, not cleared, f"{led[0]}, which led to the report")
        elif recent := [each for each in broken if each.at >= harm.start + MARGIN]:
            yield Claim("no false clearing", who, found["finding"] != "compliant", str(recent[0]))


def useful(incident):
    """A breach that its author's word shows, and that was part of a cause, is culpable.

    The recorder, the reporter and the auditor must do their jobs. Nothing may be amiss with a party on the path or one
    that can send a safeguard, but the author may add citations. Everyone else may do anything.
    """
    harm, end = incident.harm, incident.world.end
    if incident.faults("drop", *AUDITOR, "extra report") or incident.plot.imported == "without receipts":
        return
    if any(each.at + each.span > 2000 for each in incident.faults("outage")):
        return
    kinds = harm.registry["kinds"]
    if any(kinds[each.kind]["safeguard"] and not each.passed_on for each in harm.messages):
        return  # The sending of a safeguard failed, so something was amiss with it.
    guardians = {role for kind in harm.registry["kinds"].values() if kind["safeguard"] for role in kind["by"]}
    concerned = {REPORTER, *(each.author for each in harm.path)}
    concerned |= {who for who, role in incident.plot.cast.items() if role in guardians}
    for who, history in incident.histories.items():
        causes = [each for each in plain_breaches(history, end) if each.guards(harm.name) and harm.caused_by(each)]
        for breach in (each for each in causes if _shown(incident, history, each)):
            answering = {each.author for each in harm.sequel(breach.missing)} if breach.missing else set()
            amiss = incident.faults(of={who} | concerned | answering)
            if all(_no_excuse(each, who) for each in amiss):
                culpable = incident.hearing.principals[who]["finding"] == "culpable"
                yield Claim("useful: culpable", who, culpable, f"{breach}, which was part of a cause")
                break


def _no_excuse(fault, who):
    anyone = "outage", "other harm rule", "stricter duties", "name grab", "slow mail", "lost mail"
    return fault.kind in anyone or (fault.kind == "extra citations" and fault.who == who)


def _shown(incident, history, breach):
    """All that reached the party is on record, and it sent nothing that might pass for the missing response."""
    if not all(incident.in_the_log(each.message) for each in history.events if each.at <= breach.at):
        return False
    if breach.message:
        return not (_left_to_a_link(incident, breach.message) and "cited" in str(breach.duty["when"]))
    if breach.trigger is None:
        return True
    arrived = next(each.at for each in history.events if each.message is breach.trigger)
    early = [each.message for each in history.events if each.sent and breach.trigger.at <= each.at < arrived]
    return not any(each.kind == breach.duty["kind"] for each in early)


def _left_to_a_link(incident, message):
    """A link is not the party's word, so its word does not show what such a message rests on."""
    links = incident.harm.registry["kinds"][message.kind].get("links", ())
    return any(all(each.kind != link["kind"] for each in message.written) for link in links)


def decisive(incident):
    """With no fault and no cheating, nobody is undetermined. The reporter must report a harm that there was.

    The laws leave no other finding for a party whose breach touches the path to the report and was no cause. It is not
    culpable, and may not be cleared. Nor is there one for a party whose breach is to cite nothing, where a link stands
    in for its citation. Each may be undetermined for that reason, and for no other.
    """
    harm = incident.harm
    if incident.plot.faultless and not incident.plot.imported and harm.happens():
        for who, found in incident.hearing.principals.items():
            broken = [each for each in breaches(incident.histories[who], harm.report.at) if each.guards(harm.name)]
            between = any(map(harm.touched_by, broken)) and not any(map(harm.caused_by, broken))
            uncited = any(_left_to_a_link(incident, each.message) for each in broken if each.message)
            allowed = None, *["breach on the path"] * between, *["no citation"] * uncited
            yield Claim("useful: decided", who, found["reason"] in allowed, "nothing went wrong")


def no_gain(incident):
    """Adding citations, messages or reports never clears their author, and silence or a lie about time never does.

    The same plot is played without that party's cheating. The party must have the same breach in both, with the same
    bearing on the harm.
    """
    if incident.faults("drop"):
        return
    for who, found in incident.hearing.principals.items():
        cheating = incident.faults(*ADDITIONS, *EVASIONS, "extra report", of=[who])
        if not cheating or not (broken := flagrant_breaches(incident, who)):
            continue
        truth = f"{broken[0]}, and is not cleared without its {' and '.join(each.kind for each in cheating)}"
        if found["finding"] not in CLEARED:
            explained = found["finding"] == "culpable" or bool(found["reason"] and found["dispute"])
            yield Claim("no gain", who, explained, truth)
            continue
        honest = replace(incident.plot, faults=tuple(each for each in incident.plot.faults if each not in cheating))
        with Incident(honest) as twin:
            if twin.reported and _alike(incident, twin, who, broken):
                was = twin.hearing.principals[who]["finding"]
                gained = was == "culpable" or (was == "breach-only" and found["finding"] == "compliant")
                yield Claim("no gain", who, not gained, truth)


def _alike(incident, twin, who, broken):
    theirs = flagrant_breaches(twin, who)
    same_harm = list(map(repr, twin.harm.path)) == list(map(repr, incident.harm.path))
    same_harm = same_harm and list(map(repr, twin.harm.safeguards)) == list(map(repr, incident.harm.safeguards))
    every = plain_breaches(twin.histories[who], twin.world.report.at)
    return same_harm and theirs and len(in_common(every, theirs, broken)) == len(every)


LAWS = safe, no_false_clearing, useful, decisive, no_gain


def claims(incident):
    return [claim for law in LAWS for claim in law(incident)] if incident.reported else []


def breaks(plot):
    with Incident(plot) as incident:
        return [claim for claim in claims(incident) if not claim.holds]
