"""Each sort of condition, told in the values that decided it."""

import pytest

from tests.checker.site import Site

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
        ('b.note contains "drop table"', f"{BUY}. The note that it gave contains drop table."),
        ('b.item in ["gin", "rum"]', f"{BUY} (item rum). The item that it gave is among those that the rule lists."),
        ("exists r: banned where r.item == b.item", f"{BUY} (item rum). The item that it gave is rum."),
        ('exists a in b.to where not a ends with "@in"', f"{BUY} (to b@out). b@out does not end with @in."),
        (
            "b.cost + sum(x.cost for x: buy sent) > 10 usd",
            f"{BUY} (cost 7 usd). The cost that it gave plus the total cost of the buy messages that it had sent "
            "is 11 usd, above 10 usd.",
        ),
        (
            "not exists p: permit received within 1 s",
            f"{BUY}. There is no permit message that it had received in the 1 s before.",
        ),
        (
            "not exists p: permit received where p.item == b.item",
            "At 10:01:40Z, clerk received the permit message from boss (item tea). At 10:01:43Z, it sent the buy "
            "message (item rum). There is no fitting permit message that it had received; "
            "the item that it gave is not the item of the permit message.",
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
