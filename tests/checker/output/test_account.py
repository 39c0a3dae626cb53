"""Each sort of condition, told in the values that decided it."""

import pytest

from audita_cert.authoring.sources import open_log
from audita_cert.authoring.staging import stage, time_at
from audita_check.output.account.telling import Accounts
from audita_check.registry.declarations import read_registry
from audita_dsl import compile_source
from audita_dsl.evaluation.occasions import tally
from tests.checker.site import Site
from tests.support import EXAMPLES

REGISTRY = """
registry shop
roles clerk, boss, monitor
unit usd
table banned { item: text }
  row "rum"
message permit by boss { item: text, most: usd, fine: bool, note: text }
message buy by clerk { item: text, cost: usd, note: text, to: list of text }
message ping by clerk
message alarm by monitor
duty rule "The rule." { %s }
harm loss "A loss." { reported by a: alarm window 60 s when exists b: buy }
"""
BUY = "At 10:01:43Z, clerk sent the buy message"


def account(folder, rule):
    site = Site(folder, REGISTRY % rule, {"clerk": "clerk", "boss": "boss", "monitor": "monitor"})
    site.send(100, "boss", "permit", to="clerk", item="tea", most=5, fine=False, note="private")
    site.receive(100, "clerk", "permit")
    for time, name, cost in ((101, "first", 4), (103, "buy", 7)):
        site.at(time)
        fields = {"item": "rum", "cost": cost, "note": "private, and drop table", "to": ["a@in", "b@out"]}
        site.sent[name] = site["clerk"].send("buy", fields, name=name)
    site.send(104, "monitor", "alarm", cites="buy")
    occasions = site.seal(120).verdict()["principals"]["clerk"]["occasions"]
    return [each["account"] for each in occasions if each["account"]][-1].replace('"', "").replace("2026-03-02T", "")


@pytest.mark.parametrize(
    ("condition", "told"),
    [
        ("b.cost >= 7 usd", f"{BUY} with cost 7 usd, at or above the limit of 7 usd."),
        ("not b.cost >= 8 usd", f"{BUY} with cost 7 usd, below the minimum of 8 usd."),
        ("b.cost > 6 usd and b.cost < 8 usd", f"{BUY} with cost 7 usd, above 6 usd and below 8 usd."),
        ('if b.cost < 9 usd then b.item == "rum" else false', f"{BUY} (item rum) with cost 7 usd, below 9 usd."),
        ("sqrt(b.cost * b.cost) > 6 usd", f"{BUY} (cost 7 usd). The rule's formula is met by these values."),
        ("14 usd / b.cost < 3", f"{BUY} (cost 7 usd). The rule's formula is met by these values."),
        ('b.note contains "drop table"', f"{BUY}. The note that it gave contains drop table."),
        ('b.item in ["gin", "rum"]', f"{BUY} (item rum). The item that it gave is among those that the rule lists."),
        ("exists r: banned where r.item == b.item", f"{BUY} (item rum). The table banned has a row with item rum."),
        ('exists a in b.to where not a ends with "@in"', f"{BUY} (to b@out). b@out does not end with @in."),
        (
            "b.cost + sum(x.cost for x: buy sent) > 10 usd",
            f"{BUY} (cost 7 usd). The cost that it gave plus the total cost of the buy messages that it had sent "
            "is 11 usd, above 10 usd.",
        ),
        (
            "not exists p: permit received within 1 s",
            f"{BUY}. It had received no permit message in the 1 s before.",
        ),
        (
            "not exists p: permit received where p.item == b.item",
            f"{BUY}. It had received no permit message with item rum.",
        ),
        (
            "not exists p: permit received where p.most >= b.cost",
            "At 10:01:40Z, clerk received the permit message from boss (most 5 usd). At 10:01:43Z, it sent the buy "
            "message with cost 7 usd, above the limit of 5 usd.",
        ),
        (
            "exists x: buy sent where not exists p: permit received after x",
            "it sent the buy message. It had received no permit message after the buy message.",
        ),
        (
            "latest p: permit received satisfies not p.fine",
            "At 10:01:40Z, clerk received the permit message from boss (not fine). At 10:01:43Z, it sent the buy",
        ),
        ("exists p: permit received where now - p.seen > 2 s", "The time since the permit message is 3 s, above 2 s."),
    ],
)
def test_a_prohibition(tmp_path, condition, told):
    said = account(tmp_path, f"clerk must not send b: buy when {condition}")
    assert told in said and "private" not in said


def test_a_recurring_obligation(tmp_path):
    said = account(tmp_path, "clerk must send ping every 50 s")
    assert said.startswith("clerk had to send the ping message at least every 50 s, and did not send the one due by")


def scenario_accounts(path, folder):
    compilation = compile_source(path.read_text(encoding="utf-8"))
    for scenario in compilation.scenarios:
        stage(scenario, read_registry(compilation.core), record := folder / f"{path.stem}-{scenario.name}")
        judged = tally(open_log(record, None, whole=True), end=time_at(scenario.end))
        accounts = Accounts(judged.holders)
        yield from ((duty, accounts.of(case)) for duty in judged.cases for case in judged.breaches(duty))


def test_every_breach_in_the_catalogues_scenarios_has_an_account(tmp_path):
    """A fault in the telling is swallowed, so that it cannot deny a verdict. Here it shows."""
    told = [each for path in (EXAMPLES / "catalogue").glob("*.duty") for each in scenario_accounts(path, tmp_path)]
    assert len({duty for duty, _ in told}) >= 16 and [duty for duty, account in told if account is None] == []
