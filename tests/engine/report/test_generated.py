"""Reports on the specification's vectors, and on generated incidents beside an exhaustive search for their causes."""

import json
import os
import random
import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audita_cert import NotProvable
from audita_cert.common.files import certificate_text
from audita_cert.report.drawing.folding import COLUMNS, ROWS, fold
from audita_cert.report.drawing.graph import BREACH, CULPABLE, Box
from audita_cert.report.page import make_report
from audita_cert.report.text import Names, columns, fitted, marked
from audita_check import read_trust
from tests.engine.report import pages
from tests.properties.causes import searched
from tests.properties.trial import trial
from tests.support import ROOT

INCIDENTS = int(os.environ.get("AUDITA_CASES", "40"))
CHANGE = re.compile(r'"([^"]+)" (not )?sent the "(\w+)" message(?: "([^"]+)")?')


def reported(certificate, trust):
    return pages.check(*make_report(certificate_text(certificate).encode(), trust))


def test_every_valid_vector_has_a_report():
    folder, kinds = ROOT / "spec/vectors", set()
    for vector in json.loads((folder / "manifest.json").read_bytes())["vectors"]:
        if vector["expect"] == "valid":
            trust = vector["trust"] and read_trust((folder / vector["trust"]).read_bytes())
            html, verdict = make_report((folder / vector["certificate"]).read_bytes(), trust)
            pages.check(html, verdict)
            kinds.add(verdict["kind"])
    assert len(kinds) == 7


def stated_causes(page):
    """Each "had ..." that names all its acts, and whether it holds anything."""
    for element in page.all("had"):
        changes, _, held = pages.text(element).partition(", the harm would not")[0].partition(", and had ")
        if acts := CHANGE.findall(changes):
            yield sorted((who, kind, sent and (name or kind)) for who, sent, kind, name in acts), bool(held)


def in_words(completion, cause):
    unsent = completion.incident.unsent
    acts = (message for message, at in completion.index.items() if at in cause)
    return sorted((each.author, each.kind, "" if each in unsent else each.name) for each in acts)


def test_each_counterfactual_on_a_generated_incident_is_a_cause_by_exhaustive_search():
    compared = 0
    for case in map(trial, range(INCIDENTS)):
        page, completions = reported(case.certificate, case.trust), searched(case)
        if not completions or "struck" in case.certificate:  # Such a cause is of another model.
            continue
        causes = [
            (in_words(each, cause), held > 0) for each, found in completions.items() for cause, held in found.items()
        ]
        for stated in stated_causes(page):
            assert stated in causes, case.incident.plot
            compared += 1
        for party, result in case.findings.items():
            if result["finding"] == "breach-only" and "would still have occurred" in page.reason(party):
                for (each, found), stakes in zip(completions.items(), case.auditor.analysis.stakes, strict=True):
                    breaches = stakes[party].breaches if party in stakes else set()
                    assert each.explained and not any(cause <= breaches for cause in found), case.incident.plot
    assert compared >= INCIDENTS // 2


def test_withheld_fields_exonerations_and_blame_shifts_of_generated_incidents():
    made = set()
    for seed in range(INCIDENTS // 2):
        case, draw = trial(seed), random.Random(seed)
        reported(case.audited(case.path, withhold=[draw.choice(case.message_ids)])[0], case.trust)
        involved = [name for name, each in case.findings.items() if each["involvement"][0] != "0"]
        party = draw.choice(involved or sorted(case.findings))
        for issue, *more in ((case.auditor.exoneration,), (case.auditor.blame_shift, None)):
            with suppress(NotProvable):
                reported(certificate := issue(party, *more).certificate, case.trust)
                made.add(certificate["kind"])
    assert made == {"exoneration", "blame-shift"}


@pytest.mark.parametrize("seed", range(30))
def test_any_graph_folds_onto_a_page_and_loses_no_box_and_invents_no_fault(seed):
    draw = random.Random(seed)
    faults = draw.choices(["", BREACH, CULPABLE], [20, 2, 1], k=draw.choice([3, 12, 60, 1000]))
    boxes = [Box("sent", [], "", draw.choice("abcdef"), fault=fault) for fault in faults] + [Box("harm", [], "")]
    reach = draw.choice([1, 3, 100])
    arrows = [(box, draw.choice(boxes[at + 1 : at + 1 + reach]), "leads") for at, box in enumerate(boxes[:-1])]
    folded = fold(boxes, arrows)
    row_of = {box: number for number, row in enumerate(folded.rows) for box in row}
    assert len(folded.rows) <= ROWS and max(map(len, folded.rows)) <= COLUMNS
    assert sum(box.count for box in row_of) == len(boxes) and folded.rows[-1] == boxes[-1:]
    assert all(row_of[source] < row_of[target] for source, target, _ in folded.arrows)
    assert {source for source, _, _ in folded.arrows} == set(row_of) - {boxes[-1]}, "all still lead to the harm"
    assert sum(box.count for box in row_of if box.culpable) <= faults.count(CULPABLE)


AWKWARD = st.text(st.sampled_from('"\\<>& .\n\u202e\u0301\u0430\u6f22aIl1') | st.characters(), max_size=60)


@given(AWKWARD, AWKWARD)
def test_any_text_stays_inside_its_quotation_and_its_room(one, other):
    page = pages.Page(f"<p>{marked(f'{fitted(one, 18)} is not {fitted(other)}.')}</p>")
    assert page.own_words() == "is not ." and len(page.all("said")) == 2
    assert columns(page.all("said")[0].text) <= 20


@given(st.sets(AWKWARD, max_size=6), st.sampled_from(["", "x" * 16, "x" * 40]))
def test_no_two_parties_are_shown_alike(endings, start):
    parties = {start + ending for ending in endings} | {"Ian", "lan"}
    names = Names(parties, [])
    for show in (names.party, names.label):
        assert len({show(name).replace("I", "l") for name in parties}) == len(parties)
