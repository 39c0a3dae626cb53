"""What a PostgreSQL database stored before it had a vault: encrypting it, and sweeping out the old copies.

A deleted row stays in its table's file, and ANALYZE copies values into the catalog. Rewriting those files removes
them. Nothing that a client can do clears the write-ahead log, whose old segments are reused and not wiped.
"""

import time
from contextlib import suppress

from audita_cert.record.storage.base import PAGE_ROWS, Storage
from audita_cert.record.storage.database import LOCK_SECONDS
from audita_cert.record.storage.private_fields import PRIVATE_TABLES
from audita_cert.record.storage.vault import ENCRYPTED
from audita_check.errors import InputError

PLAIN_BELOW = "plain-below"
"""In `about`: the size of the log when it got its vault, if that was not at its start."""
BEYOND_REACH = (
    "the server's write-ahead log, and any archive of it",
    "replicas of the database, and every backup from while it was unencrypted",
)
ATTEMPTS, PAUSE_SECONDS = 3, 0.3
WAIT_SECONDS = 2
"""For a lock. Every recorder queues behind a rewrite that is waiting for one."""


def was_plain(database: Storage, position: int) -> bool:
    """Whether this database may ever have held an entry's fields unencrypted."""
    return not database.about("vault") or position < int(database.about(PLAIN_BELOW) or 0)


def encrypt_earlier(database: Storage) -> list[str]:
    """Encrypt what is still plain, and then sweep. Each page is a transaction, so it may be stopped and run again."""
    if not was_plain(database, 0):
        return []
    for table in PRIVATE_TABLES:
        first = 0
        while not _is_clean(database, table):
            with database.transaction():
                if not (page := _plain_rows(database, table, first, PAGE_ROWS)):
                    break
                database.put_private(table, page)
            first = page[-1][0] + 1
    return sweep(database)


def sweep(database: Storage) -> list[str]:
    """Remove deleted plaintext from the tables and the statistics. Return the places where that could not be shown."""
    remains = []
    database.run(f"SET lock_timeout = '{WAIT_SECONDS}s'")
    try:
        for table in PRIVATE_TABLES:
            if not _sweep_table(database, table):
                remains.append(f"the files of the table {table}")
        if not _sweep_statistics(database):
            remains.append("the planner's statistics (pg_stats, and the files of pg_statistic)")
    finally:
        database.run(f"SET lock_timeout = '{LOCK_SECONDS}s'")
    return remains


def _sweep_table(database: Storage, table: str) -> bool:
    if _is_clean(database, table):
        return True
    # Asked first: a row that was encrypted after the rewrite began would leave its old version behind.
    all_encrypted = bool(database.about("vault")) and not _plain_rows(database, table, 0, 1)
    if (rewritten := _rewrite(database, table)) and all_encrypted:
        _mark_clean(database, table)
    return rewritten


def _sweep_statistics(database: Storage) -> bool:
    if _is_clean(database, "pg_statistic"):
        return True
    try:
        for table, column in PRIVATE_TABLES.items():
            # The first gathers no more of them. The second changes nothing, but drops those that there are.
            database.run(f"ALTER TABLE {table} ALTER {column} SET STATISTICS 0, ALTER {column} TYPE TEXT")
    except InputError:  # Only the owner may, and only when the table is free.
        return False
    if rewritten := _rewrite(database, "pg_statistic"):
        _mark_clean(database, "pg_statistic")
    return rewritten


def _rewrite(database: Storage, table: str) -> bool:
    """Whether a table and its TOAST table are now in new files, without any row that was deleted before this call.

    VACUUM reports no error if it skips a table for want of rights, or keeps rows that an open transaction might still
    see. But it gives the table a new file, and sets `relfrozenxid` no later than the oldest such transaction.
    """
    state = (
        "SELECT pg_relation_filenode(oid), age(relfrozenxid) <= age(CAST(? AS xid))"
        " FROM pg_class WHERE oid = to_regclass(?)"
    )
    with suppress(InputError):
        [(now,)] = database.run("SELECT CAST(CAST(pg_current_xact_id() AS xid) AS TEXT)")
        [(old_file, _)] = database.run(state, now, table)
        for _ in range(ATTEMPTS):
            database.run(f"VACUUM FULL {table}")
            [(file, nothing_older)] = database.run(state, now, table)
            if file == old_file:
                return False
            if nothing_older:
                return True
            time.sleep(PAUSE_SECONDS)
    return False


def _plain_rows(database: Storage, table: str, first: int, most: int) -> list[tuple[int, str]]:
    column = PRIVATE_TABLES[table]
    sql = f"SELECT position, {column} FROM {table} WHERE position >= ? AND NOT starts_with({column}, ?)"
    return database.run(f"{sql} ORDER BY position LIMIT {most}", first, ENCRYPTED)


def _is_clean(database: Storage, table: str) -> bool:
    """Whether it holds no plaintext, and can get none."""
    return bool(database.about(f"clean {table}"))


def _mark_clean(database: Storage, table: str) -> None:
    with database.transaction():
        database.set_about(f"clean {table}", "yes")
