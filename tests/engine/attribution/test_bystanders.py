"""Whatever sort of rule asks for a field, a certificate keeps it closed in a message on which nothing rests."""

import json

import pytest

from audita_cert import audit
from audita_cert.attribution.certify import Auditor
from audita_cert.attribution.evidence import Request
from tests.checker.site import Site

REGISTRY = """registry bank
roles clerk, customer
message order by customer {{ account: text, amount: number }}
message pay by clerk {{ account: text, amount: number }} {link}
message complaint by customer {{ }}
duty small {{ clerk must not send p: pay when p.amount > 1000 }}
{duty}
harm loss {{ reported by c: complaint window 1 min when exists p: pay {harm} }}"""
ORDERED = "duty ordered { clerk must not send p: pay when not exists o: order received where o.account == p.account }"
PROMPT = (
    "duty prompt { when clerk receives o: order where o.amount > 5 must send pay { account: o.account } within 9 s }"
)
BLOCKED = 'duty blocked { clerk must not send p: pay when p.account == "blocked" and p.amount > 5 }'


def bank(folder, *, link="", duty="", harm=""):
    """Bob and Cat each pay a large order, Bob after a bystander's small one. Ann pays too much, and does the harm."""
    staff = {"eve": "customer", "ann": "clerk", "bob": "clerk", "cat": "clerk"}
    site = Site(folder, REGISTRY.format(link=link, duty=duty, harm=harm), staff)
    for time, (clerk, account, amount) in enumerate([("bob", "BYSTANDER", 1), ("bob", "b", 9), ("cat", "c", 9)], 10):
        site.send(time, "eve", "order", f"order-{account[0]}", to=clerk, account=account, amount=amount)
        site.receive(time, clerk, f"order-{account[0]}")
    site.send(15, "bob", "pay", "pay-b", account="b", amount=9)
    site.send(16, "cat", "pay", "pay-c", account="c", amount=9)
    return site


def harmed(site, cites=(), **options):
    """The verdict, which must be what every field would give, and whether the bystander's account is open."""
    site.send(30, "ann", "pay", cites=cites, account="b", amount=5000)
    site.send(31, "eve", "complaint", cites="pay")
    site.seal(32).seal(60)
    certificate = audit(site.path, **options)
    whole = Auditor(site.path, Request(all_fields=True, **options)).attribution().certificate
    verdict = site.check(certificate)
    assert certificate["claim"] == whole["claim"] and verdict["missing"] == site.check(whole)["missing"]
    assert "BYSTANDER" in json.dumps(whole) and verdict["principals"]["ann"]["finding"] == "culpable"
    return verdict, "BYSTANDER" in json.dumps(certificate)


def missing(verdict):
    return [each["what"] for each in verdict["missing"]]


def test_one_partys_open_case_opens_nothing_of_anothers(tmp_path):
    verdict, is_open = harmed(bank(tmp_path, duty=ORDERED), withhold_fields=["pay-c.account"])
    assert (verdict["principals"]["cat"]["finding"], is_open) == ("undetermined", False)
    assert missing(verdict) == ['the fields "account" of "pay-c"']


def test_nor_does_a_message_that_is_in_no_entry(tmp_path):
    site = bank(tmp_path, duty=ORDERED).unrecorded("cat", "pay", "unseen")
    site.receive(20, "eve", "unseen")
    verdict, is_open = harmed(site)
    assert (verdict["principals"]["cat"]["finding"], is_open, missing(verdict)) == ("undetermined", False, [])


def test_an_open_case_names_what_it_lacks_of_an_earlier_message(tmp_path):
    verdict, is_open = harmed(bank(tmp_path, duty=ORDERED), withhold_fields=["order-c.account"])
    assert (missing(verdict), is_open) == (['the fields "account" of "order-c"'], False)


def test_an_obligation_opens_neither_what_did_not_set_it_off_nor_what_did_not_meet_it(tmp_path):
    site = bank(tmp_path, duty=PROMPT)
    site.send(17, "bob", "pay", "other", account="BYSTANDER", amount=1)
    verdict, is_open = harmed(site)
    assert (verdict["principals"]["bob"]["finding"], is_open, missing(verdict)) == ("compliant", False, [])


@pytest.mark.parametrize("message", ["order-c", "pay-c"])
def test_an_open_obligation_names_what_it_lacks(tmp_path, message):
    verdict, is_open = harmed(bank(tmp_path, duty=PROMPT), withhold_fields=[f"{message}.account"])
    assert (missing(verdict), is_open) == ([f'the fields "account" of "{message}"'], False)


@pytest.mark.parametrize("search", ["latest o: order", "every o: order within 19.5 s"])
def test_a_link_opens_nothing_from_before_what_it_follows(tmp_path, search):
    verdict, is_open = harmed(bank(tmp_path, link=f"follows {search} where o.account == account"))
    assert [(tie["rests_on"]["name"], tie["certain"]) for tie in verdict["doubts"]["linked"]] == [("order-b", True)]
    assert (is_open, missing(verdict)) == (False, [])


def test_an_open_link_names_what_it_lacks(tmp_path):
    site = bank(tmp_path, link="follows latest o: order where o.account == account")
    verdict, is_open = harmed(site, withhold_fields=["order-c.account"])
    assert (missing(verdict), is_open) == (['the fields "account" of "order-c"'], False)


def test_the_harm_rule_opens_nothing_outside_the_model(tmp_path):
    site = bank(tmp_path, duty=BLOCKED, harm='where p.account == "b"')
    site.send(17, "bob", "pay", "other", account="BYSTANDER", amount=1)
    verdict, is_open = harmed(site)
    assert (is_open, missing(verdict)) == (False, [])


def test_an_open_case_names_each_of_several_earlier_messages_that_may_be_the_latest(tmp_path):
    latest = "latest o: order received where o.account == p.account satisfies o.amount < 0"
    site = bank(tmp_path, duty=f"duty due {{ clerk must not send p: pay when {latest} }}")
    for time in (17, 18):
        site.send(time, "eve", "order", f"more-{time}", to="cat", account="c", amount=1)
        site.receive(time, "cat", f"more-{time}")
    site.send(19, "cat", "pay", "again", account="c", amount=1)
    verdict, is_open = harmed(site, withhold_fields=["again.account", "more-17.amount", "more-18.amount"])
    named = [f'the fields "amount" of "more-{time}"' for time in (17, 18)]
    assert (missing(verdict), is_open) == ([*named, 'the fields "account" of "again"'], False)


GUARDED = """registry bank
roles clerk, customer, guard
message order by customer { account: text, amount: number }
message pay by clerk { account: text, amount: number }
message alarm by customer { }
message hold by guard { }
message complaint by customer { }
duty small { clerk must not send p: pay when p.amount > 1000 }
duty warn { when guard receives a: alarm must send hold to clerk within 2 s }
duty held {
  clerk must not send p: pay
  when (exists o: order received where o.account == p.account) and (exists h: hold received)
}
harm loss { reported by c: complaint window 1 min when exists p: pay }"""


def test_supposing_that_a_message_had_come_opens_nothing_of_a_party_off_the_trail(tmp_path):
    site = Site(tmp_path, GUARDED, {"eve": "customer", "gus": "guard"} | dict.fromkeys(["ann", "bob", "cat"], "clerk"))
    for time, (clerk, account) in enumerate([("bob", "BYSTANDER"), ("cat", "c")], 10):
        site.send(time, "eve", "order", f"order-{clerk}", to=clerk, account=account, amount=1)
        site.receive(time, clerk, f"order-{clerk}")
    site.send(15, "bob", "pay", "pay-b", account="b", amount=1)
    site.send(20, "eve", "alarm", to="gus")
    site.send(25, "cat", "pay", "pay-c", account="c", amount=1)
    verdict, is_open = harmed(site, cites="pay-c")
    assert (verdict["status"], is_open, missing(verdict)) == ("open", False, [])
