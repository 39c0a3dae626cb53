"""The index of messages that were acknowledged late or never."""

import json
import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from audita_cert import Agent, Journal, Operator, PrivateKey, Recorder
from audita_cert.record.storage import waiting
from audita_cert.record.storage.open import open_storage
from audita_dsl import compile_registry

REGISTRY = "registry post\nroles clerk\nmessage letter by clerk\nmessage parcel by clerk"
NAMES, KINDS, SHORT = ["a", "b", "c"], ["letter", "parcel"], 8


@pytest.fixture
def post(tmp_path, monkeypatch):
    """A record, and each delivery as (reader, kind, the message's position, the receipt's)."""
    monkeypatch.setattr(waiting, "RECENT_ENTRIES", SHORT)
    chance, key, clerks, deliveries, unread = random.Random(1), PrivateKey(), {}, [], []
    with Recorder.create(tmp_path / "r", "test.invalid/post", PrivateKey(), key) as log:
        operator = Operator(log, key)
        revision = operator.revise(compile_registry(REGISTRY))
        for name in NAMES:
            operator.enroll(name, "clerk", (own := PrivateKey()).public)
            clerks[name] = Agent(log, name, own, journal=Journal())
            clerks[name].accept(revision)
        for _ in range(8):
            with log.batch():
                for _ in range(10):
                    if unread and chance.random() < 0.55:
                        message, delivery = unread.pop(chance.choice([0, -1]))
                        delivery[3] = log.append(*clerks[delivery[0]].sign_receipt(message))[-1].position
                        continue
                    (author, *readers), kind = chance.sample(NAMES, 3), chance.choice(KINDS)
                    signed = clerks[author].sign_message(kind, {}, to=[author, *readers])
                    position = log.append(*signed.submissions)[-1].position
                    deliveries += [[reader, kind, position, waiting.NO_RECEIPT] for reader in readers]
                    unread += [(signed.message, delivery) for delivery in deliveries[-2:]]
        log.seal()
    return tmp_path / "r", deliveries


def edit(path, sql):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(sql)


@pytest.mark.parametrize("damage", [None, "DROP TABLE waiting", "DELETE FROM waiting"])
def test_every_long_wait_is_found_with_the_index_or_without(post, damage):
    path, deliveries = post
    assert {min(receipt - message, 100) // (SHORT + 1) for _, _, message, receipt in deliveries} >= {0, 1, 11}
    if damage:
        edit(path, damage)
    with open_storage(path) as store:
        assert store.waits_covered() == (0 if damage else store.size())
        for stop in range(1, store.size() - SHORT, 3):
            for reader, kind in zip(NAMES, KINDS, strict=False):
                waits = {m: r for *whose, m, r in deliveries if whose == [reader, kind] and m < stop <= r}
                long = {message for message, receipt in waits.items() if receipt - message > SHORT}
                found = set(waiting.waiting_at(store, stop, kind, [reader], 1000))
                assert found == (waits.keys() if damage else long)
                assert set(waiting.waiting_at(store, stop, kind, [reader], 2)) == set(sorted(found)[-2:])


def test_verify_finds_a_wait_that_was_taken_out_of_the_index_and_merge_restores_it(post, audita):
    path, deliveries = post
    assert audita("verify", path).status == 0
    reader, _, message, _ = next(each for each in deliveries if each[3] == waiting.NO_RECEIPT)
    edit(path, f"DELETE FROM waiting WHERE reader = '{reader}' AND message = {message}")
    result = audita("verify", path, "--json")
    assert (result.status, [fault["position"] for fault in json.loads(result.out)["faults"]]) == (1, [message])
    shutil.copy(path, path.with_name("copy"))
    assert audita("merge", path, path.with_name("copy")).status == 0
    assert audita("verify", path).status == 0
    with open_storage(path) as store:
        assert store.waits_covered() == store.size()
