"""Bringing the crawl's tables from an older format to today's. The caller holds the transaction."""

import json
import re

from crawler.store.database import Database
from crawler.store.schema import RESULTS_VIEW, TABLES

_COPY_BOTH = """
INSERT INTO meta SELECT * FROM old_meta;
INSERT INTO urls SELECT * FROM old_urls;
INSERT INTO spellings SELECT * FROM old_spellings;
INSERT INTO seeds SELECT * FROM old_seeds;
"""
# Format 1 kept no HTML, so the validators go and each page is fetched in full once. Its fingerprint stays, and with it
# its date. A depth of 10^9 or more meant "not linked", and `detail` held a target or a pattern for some reasons.
_COPY_FORMAT_1 = """
INSERT INTO pages (
        id, links, nofollow_links, canonical, noindex_from, body_digest, sounds_missing, header_date, details)
    SELECT id, links, nofollow_links, canonical, noindex_from, body_digest, sounds_missing, header_date, details
    FROM old_pages;
INSERT INTO versions (id, fingerprint, changed_at) SELECT id, fingerprint, changed_at FROM old_pages;
INSERT INTO visits (
        id, links_away, is_linked, parent, hops, outcome, status, target, is_followed, is_failing, is_read_in_part,
        detail, target_url, pattern)
    SELECT id, depth % 1000000000, depth < 1000000000, parent, hops, outcome, status, target, leads_on, in_grace,
        coalesce(outcome IN ('ok', 'noindex') AND detail NOT NULL, 0),
        iif(outcome IN ('redirect', 'trap'), NULL, detail), iif(outcome = 'redirect', detail, NULL),
        iif(outcome = 'trap', detail, NULL)
    FROM old_visits;
INSERT INTO checks (id, checked_at, is_page)
    SELECT id, (SELECT value FROM old_meta WHERE name = 'last begun'), 1 FROM old_visits
    WHERE outcome = 'ok' AND verdict IS NULL;
INSERT INTO verdicts (id, reason, rule, target, detail, target_url, pattern)
    SELECT id, verdict, verdict, target, iif(verdict IN ('canonical', 'duplicate', 'trap'), NULL, verdict_detail),
        iif(verdict IN ('canonical', 'duplicate'), verdict_detail, NULL), iif(verdict = 'trap', verdict_detail, NULL)
    FROM old_visits WHERE verdict NOT NULL;
"""
_PAGE = """id, header_date, links, nofollow_links, canonical, noindex_from, body_digest, title_digest, text_digest,
    text_chars, sounds_missing, details"""
_VISIT = """id, links_away, is_linked, parent, hops, outcome, status, detail, target, target_url, pattern, is_followed,
    is_failing, is_read_in_part, answered_in"""
_CHECK = "id, checked_in, checked_at, heat, is_page, outcome, status, detail, target_url, is_read_in_part, is_followed"
# Format 2 lacks some facts about a page, so its validators go too.
# A version that format 2 had not yet read still has format 1's fingerprint, and nothing to compare the page with.
_COPY_FORMAT_2 = f"""
INSERT INTO pages ({_PAGE}) SELECT {_PAGE} FROM old_pages;
INSERT INTO visits ({_VISIT}) SELECT {_VISIT} FROM old_visits;
INSERT INTO checks ({_CHECK}) SELECT {_CHECK} FROM old_checks;
INSERT INTO versions
    SELECT id, fingerprint, changed_at, iif(is_format_1, NULL, content_digest), ignored FROM old_versions;
INSERT INTO verdicts SELECT id, reason, reason, detail, target, target_url, pattern FROM old_verdicts;
INSERT INTO shared_images SELECT address, NULL FROM old_theme_images;
"""
# These are made anew. The others, with all the HTML, stay as they are.
_OLD_TABLES = {
    1: ("meta", "urls", "spellings", "seeds", "pages", "visits", "families"),
    2: (
        *("meta", "urls", "spellings", "seeds", "pages", "visits", "outlines", "theme_images", "versions", "checks"),
        *("shapes", "verdicts"),
    ),
}
_FORMAT_1_FACTS = (
    *("scope", "plan", "reading", "robots.txt", "session parameters", "missing page", "last begun", "is open"),
)


def upgrade(db: Database, found: int) -> None:
    """`found` is the file's format, or 0 for a new file."""
    db.execute("DROP VIEW IF EXISTS url_results")
    db.run_script("DROP VIEW IF EXISTS results;\nDROP INDEX IF EXISTS frontier")
    old_tables = _OLD_TABLES.get(found, ())
    for table in old_tables:
        db.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    db.run_script(TABLES.replace("CREATE TABLE", "CREATE TABLE IF NOT EXISTS"))
    if found:
        db.run_script(_COPY_BOTH + (_COPY_FORMAT_1 if found == 1 else _COPY_FORMAT_2))
        for table in old_tables:
            db.execute(f"DROP TABLE old_{table}")
        if found == 1:
            _gather_crawl_record(db)
        db.execute("UPDATE meta SET value = json_set(value, '$.upgraded_from', ?) WHERE name = 'crawl'", (found,))
    db.run_script(RESULTS_VIEW)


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
