"""Bringing the crawl's tables from an older format to today's. The caller holds the transaction."""

import json
from collections.abc import Callable

from crawler.store.database import Database
from crawler.store.schema import RESULTS_VIEW, TABLES


def upgrade(db: Database, found: int) -> None:
    """`found` is the file's format, or 0 for a new file."""
    if found:
        for step in _STEPS[found - 1 :]:
            step(db)
    else:
        db.run_script(TABLES)
    db.run_script("DROP VIEW IF EXISTS url_results;\n" + RESULTS_VIEW)


def _to_format_2(db: Database) -> None:
    _gather_crawl_record(db)


def _gather_crawl_record(db: Database) -> None:
    """Format 1 kept each fact about the latest crawl under a name of its own."""
    old = {name: json.loads(value) for name, value in db.execute("SELECT name, value FROM meta")}
    if not old.get("scope"):
        return
    start_path, include, exclude, exclude_regex, max_depth, not_trap = old["plan"]
    record = {
        "scope": old["scope"],
        "start_path": start_path,
        "robots_txt": old.get("robots.txt") or "",
        "filters": {
            "include": include,
            "exclude": exclude,
            "exclude_regex": exclude_regex,
            "max_depth": max_depth,
            "not_trap": not_trap,
        },
        "session_params": old["session parameters"],
    }
    db.execute("REPLACE INTO meta VALUES ('crawl', ?)", (json.dumps(record),))


_STEPS: list[Callable[[Database], None]] = [_to_format_2]
