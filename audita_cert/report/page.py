"""From a certificate's bytes to the page. Nothing reaches a template before the checker has accepted it."""

import hashlib
import re
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from audita_cert.report import findings, rules, summary, timeline
from audita_cert.report.drawing import chart, layout
from audita_cert.report.facts import Facts
from audita_cert.report.plain import plain
from audita_cert.report.text import counted, marked
from audita_check import __version__
from audita_check.certificates.results import IncidentResult
from audita_check.encoding import Json, digest
from audita_check.errors import Rejected, quoted
from audita_check.output.keys import trust_fingerprint
from audita_check.output.text import evidence, replays
from audita_check.output.text.findings import organisations
from audita_check.output.wording import listed, range_in_words
from audita_check.reading import Reading, read
from audita_check.record.trust import Trust

START = b"<!doctype html>\n<!-- audita-report/"
"""How every report begins. The version of its layout follows."""
_URGENCY = {"refuted": 0, "confirmed": 2}


class Report(NamedTuple):
    html: str
    verdict: Json


def make_report(data: bytes, trust: Trust | None) -> Report:
    """Raises `Rejected` for an invalid certificate. The same bytes and keys always give the same page."""
    reading = read(data, [trust] if trust else [])
    if not reading.verified:
        raise Rejected(reading.verdict["rule"], reading.verdict["reason"])
    return Report(draw(reading), reading.verdict)


def draw(reading: Reading) -> str:
    verified, verdict, trust, data = reading.verified, reading.verdict, reading.trust, reading.certificate
    assert verified
    result = verified.result
    if isinstance(result, IncidentResult):
        template, parts = "incident.html", _incident(Facts(result, verdict))
    else:
        template, parts = "plain.html", plain(verdict, verified.evidence)
    style = _compact(files(__package__).joinpath("templates/style.css").read_text(encoding="utf-8"))
    html = (
        templates()
        .get_template(template)
        .render(
            parts,
            verdict=verdict,
            trust=trust,
            sha256=hashlib.sha256(data).hexdigest(),
            version=__version__,
            style=Markup(style),
            style_digest=digest(style),
        )
    )
    return _compact(html)


def _compact(source: str) -> str:
    """Without the empty lines that a template's tags leave. No quotation holds a line end."""
    return re.sub("\n\n+", "\n", source).lstrip()


def _incident(facts: Facts) -> dict[str, Any]:
    events, authors = timeline.events(facts), {message.author for message in facts.evidence.messages.values()}
    return {
        "summary": summary.summary(facts),
        "findings": findings.findings(facts),
        "undone": findings.switches(facts, True),
        "held": findings.switches(facts, False),
        "graph": layout.draw(facts) if facts.incident else None,
        "timeline": timeline.timeline(facts, events),
        "chart": None if facts.untimed else chart.chart(facts, events),
        "rules": rules.rules(facts),
        "plans": sorted(facts.verdict["plans"], key=lambda plan: _URGENCY.get(plan["outcome"], 1)),
        "names": facts.names,
        "register": facts.names.register(set(facts.unexamined) - authors),
        "unexamined": facts.unexamined,
        "organisations": organisations(facts.verdict) if "organisations" in facts.verdict else [],
        "period": facts.period,
    }


def _labelled(caution: str) -> tuple[str, str]:
    """The capitals that a caution starts with, and the rest."""
    label = re.match(r"[A-Z, -]*[.:]|", caution)
    assert label
    return label[0], caution[label.end() :]


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        keep_trailing_newline=True,
    )
    environment.filters |= {"marked": marked, "quoted": quoted, "counted": counted, "listed": listed}
    environment.filters |= {
        "fingerprint": trust_fingerprint,
        "labelled": _labelled,
        "number": "{:,}".format,
        "told": lambda items, tell: [*map(tell, items)],
    }
    environment.globals |= {"evidence_text": evidence, "replay_text": replays, "range_in_words": range_in_words}
    environment.globals |= {"sizes": {"graph": layout, "chart": chart}}
    return environment
