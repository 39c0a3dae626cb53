"""Forging messages in a compliant party's name, and deleting fields, on a signed record and on an unsigned log."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from audita_cert import PrivateKey, Record, Recorder
from audita_cert.common.values import format_time, make_opening
from audita_cert.importers.events import read_events
from audita_cert.importers.writer import import_events
from audita_cert.record.signing.statements import sign
from audita_cert.record.storage.sealed_log import statement_of
from audita_cert.record.storage.sqlite import Store
from audita_cert.replays.simulate import START
from audita_check.encoding import parse
from audita_check.record.entries import HEARTBEATS, Entry, commitment
from audita_check.registry.declarations import read_registry
from audita_replay.facility.layout import TICK
from audita_replay.facility.plant import Step

ROUTES = ("appended to the file", "sealed with the forger's signature", "sealed with a copied signature")


def frames(draw, sent, compliant):
    """Each victim, with a forged message that would put it in breach once its receipt is forged too."""
    by_name = {step.name: step for step in sent}
    motion = by_name[sent[-1].cites[0]]
    drive = by_name[motion.cites[0]]
    told = Step("forged", 0, "scanner-A", "presence", {"zone": "A", "robot": "amr-A"})
    forgeries = {
        "amr-A": Step("forged", motion.tick + 1, "supervisor", "halt", {"zone": "A"}),
        "supervisor": told._replace(tick=motion.tick + 1),
        drive.author: told,
    }
    return [(name, step._replace(to=(name,))) for name, step in forgeries.items() if name in compliant]


def write_unsigned(draw, sent, forged, registry, out):
    """The same incident as a plain event file, in which the forger needs no key, imported as any such file is."""
    events = []
    for step in sorted([*sent, *([forged] if forged else [])], key=lambda step: step.tick):
        message = {"id": step.name, "from": step.author, "kind": step.kind, "fields": dict(step.fields)}
        events.append((step.tick, 1, message | {"to": list(step.to), "cites": list(step.cites)}))
        if step.tick < sent[-1].tick:
            events += [(step.tick + 1, 0, {"receipt": step.name, "by": name}) for name in step.to]
    lines = [{"principal": name, "role": role} for name, role in draw.roles.items()]
    lines += [
        event | {"time": format_time(START + tick * TICK)} for tick, _, event in sorted(events, key=lambda e: e[:2])
    ]
    import_events(read_events("\n".join(map(json.dumps, lines)), "log"), registry, out, source="log", sha256="")


def _forge(entries, forged, registry, copy_signature):
    """The message and its receipt, each with its time. They continue their supposed authors' sequences."""
    forger, made, last = PrivateKey(), [], None
    opening = make_opening(forged.kind, read_registry(registry).kinds[forged.kind], forged.fields)
    for author, time in ((forged.author, START + forged.tick * TICK), (forged.to[0], START + (forged.tick + 1) * TICK)):
        numbered = (entry for entry in entries if entry.chain != HEARTBEATS and entry.time <= time)
        own = [entry for entry in numbered if statement_of(entry).get("author") == author]
        before = statement_of(own[-1])
        statement = {key: before[key] for key in ("log", "author", "registry")} | {
            "clock": str(time),
            "kind": forged.kind,
        }
        statement |= {key: before[key] for key in ("format", "journal", "latest", "attempts", "waited", "earliest")}
        statement |= {"seq": before["seq"] + 1, "prev": sign(before, forger).id}
        if last:
            last = sign(statement | {"type": "receipt", "message": last.id, "sender": forged.author}, forger)
        else:
            header = {"name": forged.name, "to": list(forged.to), "cites": [], "inferred": False, "pins": {}}
            last = sign(statement | header | {"type": "message", "fields": commitment(opening)}, forger, opening)
        made.append((time, last._replace(signature=own[-1].signature) if copy_signature else last))
    return made


def write_forged(path, forged, registry, route, out):
    """By the first route an outsider edits the file. By the others the recorder colludes, and seals a new history."""
    with Record(path) as record:
        entries = [record.entry(position) for position in range(record.size)]
        openings = [record.sealed.store.opening(position) for position in range(record.size)]
        about = {key: record.sealed.store.about(key) for key in ("origin", "trust")}
    made = _forge(entries, forged, registry, route == ROUTES[2])
    if route == ROUTES[0]:
        Path(out).write_bytes(Path(path).read_bytes())
        with closing(Store(Path(out), writable=True)) as store, store.transaction():
            for position, (time, one) in enumerate(made, len(entries)):
                entry = entries[-1]._replace(position=position, time=time, chain=forged.kind)
                store.append(Entry(*entry[:6], one.signature, one.statement), parse(one.statement), one.opening)
        return
    Path(out).touch()
    with closing(Store(Path(out), writable=True, new=True)) as store, store.transaction():
        for item in about.items():
            store.set_about(*item)
    items = [
        (e.time, e.chain, e.signature, e.statement, o and parse(o)) for e, o in zip(entries, openings, strict=True)
    ]
    items += [(time, forged.kind, one.signature, one.statement, one.opening) for time, one in made]
    now = [0]
    with Recorder(out, PrivateKey.load(f"{path}.recorder.key"), clock=lambda: now[0]) as log, log.batch():
        for now[0], chain, signature, text, opening in sorted(items, key=lambda item: item[0]):
            entry = log._tip.next(chain, signature, text)
            log._tip.add(entry, statement_of(entry) or None, opening)
        log.seal()


def delete_fields(path, name):
    """As someone with the file would, leaving no note."""
    with Record(path) as record:
        position = record.find(name)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("DELETE FROM openings WHERE position = ?", (position,))
