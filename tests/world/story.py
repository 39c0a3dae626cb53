"""Cuts a plot that breaks a law down to what matters, and tells it."""

from dataclasses import replace

from tests.world.incident import Incident
from tests.world.laws import breaks, claims
from tests.world.plot import FAULTS, REPORTER


def simpler(plot):
    for part in ("faults", "lapses", "cues"):
        items = getattr(plot, part)
        for n in range(len(items)):
            yield replace(plot, **{part: items[:n] + items[n + 1 :]})
    needed = {REPORTER, *(each.who for each in (*plot.cues, *plot.lapses, *plot.faults))}
    for who in [who for who in plot.cast if who not in needed]:
        cues = tuple(replace(cue, to=tuple(each for each in cue.to if each != who)) for cue in plot.cues)
        yield replace(plot, cast={name: role for name, role in plot.cast.items() if name != who}, cues=cues)


def shrunk(plot, law, who):
    """A plot from which nothing more can be taken, and that still breaks this law for this party."""
    for other in simpler(plot):
        if any((each.law, each.who) == (law, who) for each in breaks(other)):
            return shrunk(other, law, who)
    return plot


def told(plot):
    with Incident(plot) as incident:
        lines = [f"BREAKS {c.law}: {c.truth}" for c in claims(incident) if not c.holds]
        lines += [f"Registry: {plot.registry.strip()}", *(f"Lapse: {each}" for each in plot.lapses)]
        lines += [f"Fault: {each}: {FAULTS[each.kind]}" for each in plot.faults]
        lines += [f"Imported {plot.imported}"] if plot.imported else []
        lines += _happenings(incident)
        if incident.reported:
            verdict = incident.hearing.verdict
            lines.append(f"Verdict on {incident.world.report}: {verdict['status']} {verdict['incomplete'] or ''}")
            for who, found in incident.hearing.principals.items():
                lines.append(f"  {who}: {found['finding']} {found['breaches'] or ''} {found['reason'] or ''}")
    return "\n".join([*lines, repr(plot)])


def _happenings(incident):
    rows = []
    for who, history in incident.histories.items():
        rows += [(term.at, f"{who} accepts a revision") for term in history.terms[1:]]
        rows += [(each.at, f"{who} gets {each.message}") for each in history.events if not each.sent]
    for each in incident.world.messages:
        notes = [
            "" if any(event.message is each for event in incident.histories[each.author].events) else "forged",
            f"to {', '.join(each.to)}" if each.to else "",
            f"cites {list(each.written)}" if each.written else "",
            f"saw {list(each.saw)}" if each.saw else "",
            f"acting on {list(each.because)}" if each.because != each.written else "",
            f"signed as of {each.time / 1000:.3f}" if each.time != each.at else "",
            "" if each.passed_on else "not passed on",
            "" if incident.in_the_log(each) else "not recorded",
        ]
        rows.append((each.at, f"{each.author} sends {each} {each.fields} {'; '.join(filter(None, notes))}"))
    return [f"{at / 1000:9.3f}  {text}" for at, text in sorted(rows, key=lambda row: row[0])]
