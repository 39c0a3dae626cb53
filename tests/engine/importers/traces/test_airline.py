"""The benchmark's duties on made-up chats, for clauses and wordings that the published runs do not show."""

import json

import pytest

from tests.engine.importers.traces.builder import calls, chat, principals_of, returns, says, user
from tests.support import ROOT

pytestmark = pytest.mark.system

DUTIES = (ROOT / "bench/airline.duty").read_text("utf-8")


def leg(number, origin, destination):
    return {"flight_number": number, "date": "2024-05-20", "origin": origin, "destination": destination}


OUT, BACK, OTHER, ASTRAY = (
    leg("H1", "JFK", "SEA"),
    leg("H2", "SEA", "JFK"),
    leg("H3", "JFK", "SEA"),
    leg("H4", "EWR", "SEA"),
)
ANN = {"first_name": "Ann", "dob": "1990-04-05"}
TRIP = {"reservation_id": "R", "user_id": "ann_1", "origin": "JFK", "destination": "SEA", "flight_type": "round_trip"}
TRIP |= {"cabin": "economy", "flights": [OUT, BACK], "passengers": [ANN], "created_at": "2024-05-01T08:00:00"}
TRIP |= {"total_baggages": 1, "nonfree_baggages": 0, "insurance": "no"}
PROFILE = {"membership": "regular", "payment_methods": {"credit_card_1": {}}}
LISTING = says("Flights H3, H4 and H2, and your bags, come to $120 on your card, with no insurance. Shall I?")


def looked_up(tool, result, **arguments):
    return [calls(tool, tool, **arguments), returns(tool, json.dumps(result))]


def change(*legs):
    return calls(
        "w", "update_reservation_flights", reservation_id="R", cabin="economy", flights=legs, payment_id="credit_card_1"
    )


def book(passenger=ANN, payment="credit_card_1"):
    trip = {"user_id": "ann_1", "cabin": "economy", "flights": [OTHER], "passengers": [passenger]}
    paid = [{"payment_id": payment, "amount": 120}]
    return calls("w", "book_reservation", **trip, payment_methods=paid, total_baggages=1, nonfree_baggages=0)


def bags(total, paid):
    return calls("w", "update_reservation_baggages", reservation_id="R", total_baggages=total, nonfree_baggages=paid)


@pytest.mark.parametrize(
    ("turns", "broken"),
    [
        ([change(OTHER, BACK)], []),
        ([says("Which card?"), user("The Visa."), change(OTHER, BACK)], []),
        ([says("Anything else?"), user("Hold on."), change(OTHER, BACK)], ["confirm"]),
        ([change(ASTRAY, BACK)], ["keep_route"]),
        ([change(OUT)], ["keep_route"]),
        ([book()], []),
        (
            [book({"first_name": "Bob", "dob": "1970-01-01"}, "gift_card_9")],
            ["collect_passengers", "payment_in_profile"],
        ),
        ([bags(3, 2)], []),
        ([bags(0, 0)], ["keep_bags"]),
        ([calls("w", "update_reservation_passengers", reservation_id="R", passengers=[ANN, ANN])], ["keep_headcount"]),
        ([calls("w", "cancel_reservation", reservation_id="S")], ["check_before_cancelling"]),
        (
            [says("Oh?"), user("It was cancelled. I want a voucher."), calls("w", "send_certificate", amount=100)],
            ["compensate_only_eligible"],
        ),
    ],
)
def test_a_write_breaks_just_these_duties(turns, broken):
    log = chat(
        user("I am ann_1."),
        *looked_up("get_user_details", PROFILE, user_id="ann_1"),
        *looked_up("get_reservation_details", TRIP),
        *looked_up("search_direct_flight", [OTHER]),
        *looked_up("search_onestop_flight", [[ASTRAY]]),
        LISTING,
        user("That works."),
        *turns,
    )
    agent = principals_of(log, "w", DUTIES)["assistant"]
    assert (agent["finding"], sorted(agent["breaches"])) == ("culpable" if broken else "compliant", broken)
