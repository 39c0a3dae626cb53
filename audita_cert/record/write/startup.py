"""What a recorder checks in a stored record before it adds to it, since anyone may have edited that."""

import itertools

from audita_cert.record.storage.base import MERGE, Storage
from audita_cert.record.storage.indexes import last_number
from audita_cert.record.storage.sealed_log import SealedLog, authentic, latest_checkpoint
from audita_cert.record.storage.tree import SealedTree, stored_tree
from audita_check.encoding import Json
from audita_check.errors import InputError, quoted
from audita_check.record.entries import Entry, read_entry, read_statement, statement_id
from audita_check.record.merkle import leaf_hash
from audita_check.record.trust import Checkpoint, Trust


class Unusable(InputError):
    def __init__(self, store: Storage, cause: str) -> None:
        super().__init__(f"the recorder cannot add to this record: {cause}", MERGE, store.where)


def check_unsealed(store: Storage, origin: str, trust: Trust, size: int) -> None:
    """Whoever stored the file could have added to its tail, and the next seal would vouch for that."""
    latest = latest_checkpoint(store, origin, trust)
    if (sealed := latest[1].size if latest else 0) == size:
        return
    log = SealedLog(store, "", Checkpoint(origin, size, extending_tree(store, origin, trust, size).root, {}))
    before = log.governance(sealed - 1) if sealed else []
    expected = sealed
    for entry in authentic(origin, trust, itertools.chain(before, log.span(sealed, size))):
        if entry.position < sealed:
            continue
        if entry.position != expected:
            break
        if "author" in (statement := read_statement(entry.statement)) and _is_repeat(store, statement, entry):
            raise Unusable(store, f"its unsealed entries repeat a statement of {quoted(statement['author'])}")
        expected += 1
    if expected != size:
        raise Unusable(store, f"the unsealed entry {expected} is not one that it would have taken")


def _is_repeat(store: Storage, statement: Json, entry: Entry) -> bool:
    """The indexes keep the first position of each statement."""
    id, author = statement_id(entry.statement), statement["author"]
    if "format" in statement:
        return store.numbered(author, last_number(statement), id) != entry.position
    if statement["type"] == "message":
        return store.with_id(id) != [entry.position]
    return statement["type"] == "receipt" and store.receipt(author, statement["message"]) not in (None, entry.position)


def extending_tree(store: Storage, origin: str, trust: Trust, size: int) -> SealedTree:
    """The stored tree, if it extends the latest checkpoint. To sign any other would be to equivocate."""
    tree = stored_tree(store.hash, size)
    if latest := latest_checkpoint(store, origin, trust):
        _, checkpoint = latest
        if checkpoint.size > tree.size or tree.consistency(checkpoint.size)[0] != checkpoint.root:
            raise Unusable(store, "it does not extend its own latest checkpoint")
    return tree


def stored_entry(store: Storage, position: int, tree: SealedTree) -> Entry:
    text = store.entry(position)
    if text is None or leaf_hash(text.encode()) != tree.leaf(position):
        raise Unusable(store, f"entry {position} is lost or altered")
    entry = read_entry(text)
    if entry.position != position or (entry.governance or 0) >= max(position, 1):
        raise Unusable(store, f"entry {position} is out of place")
    return entry
