"""A message of no known age does not stop an audit."""

from audita_cert import Sent
from audita_check.encoding import digest
from tests.checker.site import WAREHOUSE, Site, summary

REPORTING = """
message alive by supervisor
duty report_in { supervisor must send alive every 10 s }
"""


def test_a_receipt_for_an_unrecorded_message_does_not_make_a_recurring_duty_endless(tmp_path):
    """That message may have been made at any earlier time. Its periods are counted only from the span on."""
    site = Site(tmp_path, WAREHOUSE + REPORTING).moving()
    site.agents["planner-a"].acknowledge(Sent(digest("never sent"), "alive", "supervisor"))
    assert summary(site.person().contact().verdict(), "amr-7")[0] == "compliant"
