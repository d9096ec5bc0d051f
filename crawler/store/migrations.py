"""Bringing the crawl's tables from an older format to today's. The caller holds the transaction.

Format 2 is today's, so its step takes the new tables from schema.py. Whoever adds format 3 copies them here first.
"""

import json
import re
from collections.abc import Callable

from crawler.store.database import Database
from crawler.store.schema import RESULTS_VIEW, TABLES

_FORMAT_1_TABLES = ("meta", "urls", "spellings", "seeds", "pages", "visits")

# Format 1 kept no HTML, so the validators go and each page is fetched in full once. Its fingerprint stays, and with it
# its date. A depth of 10^9 or more meant "not linked", and `detail` held a target or a pattern for some reasons.
_COPY_FORMAT_1 = """
INSERT INTO meta SELECT * FROM old_meta;
INSERT INTO urls SELECT * FROM old_urls;
INSERT INTO spellings SELECT * FROM old_spellings;
INSERT INTO seeds SELECT * FROM old_seeds;
INSERT INTO pages (
        id, links, nofollow_links, canonical, noindex_from, body_digest, sounds_missing, header_date, details)
    SELECT id, links, nofollow_links, canonical, noindex_from, body_digest, sounds_missing, header_date, details
    FROM old_pages;
INSERT INTO versions (id, fingerprint, changed_at, is_format_1) SELECT id, fingerprint, changed_at, 1 FROM old_pages;
INSERT INTO visits (
        id, links_away, is_linked, parent, hops, rank, outcome, status, target, is_followed, is_failing, standing,
        is_read_in_part, detail, target_url, pattern)
    SELECT id, depth % 1000000000, depth < 1000000000, parent, hops, rank, outcome, status, target, leads_on, in_grace,
        iif(vouches, 'page', NULL), coalesce(outcome IN ('ok', 'noindex') AND detail NOT NULL, 0),
        iif(outcome IN ('redirect', 'trap'), NULL, detail), iif(outcome = 'redirect', detail, NULL),
        iif(outcome = 'trap', detail, NULL)
    FROM old_visits;
INSERT INTO checks (id, checked_at, is_page)
    SELECT id, (SELECT value FROM old_meta WHERE name = 'last begun'), 1 FROM old_visits
    WHERE outcome = 'ok' AND verdict IS NULL;
INSERT INTO verdicts (id, reason, target, detail, target_url, pattern)
    SELECT id, verdict, target, iif(verdict IN ('canonical', 'duplicate', 'trap'), NULL, verdict_detail),
        iif(verdict IN ('canonical', 'duplicate'), verdict_detail, NULL), iif(verdict = 'trap', verdict_detail, NULL)
    FROM old_visits WHERE verdict NOT NULL;
"""
_FORMAT_1_FACTS = (
    *("scope", "plan", "reading", "robots.txt", "session parameters", "missing page", "last begun", "is open"),
)


def upgrade(db: Database, found: int) -> None:
    """`found` is the file's format, or 0 for a new file."""
    db.execute("DROP VIEW IF EXISTS url_results")
    if found:
        for step in _STEPS[found - 1 :]:
            step(db)
    else:
        db.run_script(TABLES)
    db.run_script(RESULTS_VIEW)


def _to_format_2(db: Database) -> None:
    db.run_script("DROP VIEW results;\nDROP INDEX frontier;\nDROP TABLE families;\n")
    for table in _FORMAT_1_TABLES:
        db.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    db.run_script(TABLES + _COPY_FORMAT_1)
    for table in _FORMAT_1_TABLES:
        db.execute(f"DROP TABLE old_{table}")
    _gather_crawl_record(db)


def _gather_crawl_record(db: Database) -> None:
    """Format 1 kept each fact about the latest crawl under a name of its own."""
    old = {name: json.loads(value) for name, value in db.execute("SELECT name, value FROM meta")}
    db.executemany("DELETE FROM meta WHERE name = ?", zip(_FORMAT_1_FACTS))
    if not old.get("scope"):
        return
    start_path, *filters = old["plan"]
    _, follow_nofollow, render, user_agent, _ = old["reading"]
    is_our_agent = re.fullmatch(r"sitemapper/[\d.]+ \(sitemap generator\)", user_agent)
    record = {
        "scope": old["scope"],
        "start_path": start_path,
        "robots_txt": old.get("robots.txt") or "",
        "filters": dict(zip(("include", "exclude", "exclude_regex", "max_depth", "not_trap"), filters, strict=True)),
        "reading": {
            "follow_nofollow": follow_nofollow,
            "render": render,
            "user_agent": None if is_our_agent else user_agent,
        },
        "session_params": old["session parameters"],
        "begun_at": old["last begun"],
        "is_open": old["is open"],
    }
    db.execute("REPLACE INTO meta VALUES ('crawl', ?)", (json.dumps(record),))


_STEPS: list[Callable[[Database], None]] = [_to_format_2]
