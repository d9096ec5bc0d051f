"""Opening the state file, in today's format whatever it was written in."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path, PurePath
from urllib.parse import quote

from crawler.errors import InputError
from crawler.store import migrations
from crawler.store.database import Database
from crawler.store.schema import APPLICATION_ID, FORMAT_VERSION

# Creates or migrates the tables that another package keeps in the file, given the format found; 0 is a new file.
Upgrade = Callable[[Database, int], None]

OLDEST_SQLITE = (3, 33)
_CACHE_KIB = 24_000
# A journal in memory would hold a copy of every page that a transaction changes, so a scratch file has one on disk too.
_FOR_WRITING = """PRAGMA threads = 1;
PRAGMA journal_mode = {journal};
PRAGMA synchronous = NORMAL;
PRAGMA secure_delete = OFF"""


def connect(
    path: Path | None,
    *,
    read_only: bool = False,
    is_still: bool = False,
    is_brief: bool = False,
    upgrade_others: Upgrade | None = None,
) -> Database:
    """Opens or creates a state file; None is a scratch file that goes when it is closed.

    `is_still` promises a reader that nothing is writing, so it needs no file beside the state.
    `is_brief` spares a writer the search for damage, which reads the whole file.
    Raises sqlite3.DatabaseError for a damaged file.
    """
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise InputError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and Sitemapper needs 3.33 or later. "
            "Install it under a newer Python, such as one from `uv python install`."
        )
    query = "?mode=ro&immutable=1" if is_still else "?mode=rw" if read_only else ""
    address = "" if path is None else as_uri(path.absolute()) + query
    # Long steps run in a thread so that the event loop stays free; never two threads at once.
    db = sqlite3.connect(address, uri=True, factory=Database, check_same_thread=False)
    try:
        found = _format_of(db, path)
        db.execute("PRAGMA page_size = 8192")  # First, or a new file would get twice the cache.
        db.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        if not read_only:
            db.run_script(_FOR_WRITING.format(journal="WAL" if path else "TRUNCATE"))
            if found and not is_brief and (verdict := db.value("PRAGMA quick_check(1)")) != "ok":
                raise sqlite3.DatabaseError(verdict)
        elif found < FORMAT_VERSION:  # A reader holds no lock, so it must not migrate the file itself.
            with closing(db) as original:
                original.backup(db := sqlite3.connect("", factory=Database, check_same_thread=False))
        if found < FORMAT_VERSION:
            _upgrade(db, found, upgrade_others)
        if read_only:
            db.execute("PRAGMA query_only = ON")  # Unlike mode=ro, this lets SQLite tidy its log files away.
    except BaseException:
        db.close()
        raise
    return db


def as_uri(path: PurePath) -> str:
    """Unlike Path.as_uri, this keeps the server of a Windows share out of the URI's authority, which SQLite refuses."""
    text = path.as_posix()
    return "file:" + "//" * text.startswith("/") + quote(os.fsencode(text), safe="/:")


def _format_of(db: Database, path: Path | None) -> int:
    if not db.value("SELECT count(*) FROM sqlite_master"):
        return 0
    if db.value("PRAGMA application_id") != APPLICATION_ID:
        raise InputError(f"{path} is another program's database. Name another file with --state.")
    found: int = db.value("PRAGMA user_version")
    if found > FORMAT_VERSION:
        raise InputError(
            f"{path} has state format {found}, from a newer Sitemapper; this one reads format {FORMAT_VERSION}. "
            "Upgrade, or name another file with --state."
        )
    return found


def _upgrade(db: Database, found: int, upgrade_others: Upgrade | None) -> None:
    """In one transaction, so that a kill or a full disk in the middle leaves the old file whole."""
    db.execute("BEGIN IMMEDIATE")
    migrations.upgrade(db, found)
    if upgrade_others:
        upgrade_others(db, found)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    db.commit()
