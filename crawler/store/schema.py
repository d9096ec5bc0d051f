"""The crawl's tables, as today's format has them."""

# One number for the whole file, sitemapper's tables included. A change needs a step in migrations.py.
FORMAT_VERSION = 3
APPLICATION_ID = 0x534D4150  # "SMAP"

# Each table has one owner, named before it. Other modules of this package may read it; only the owner writes.
TABLES = """
-- Facts about the latest crawl as a whole, in JSON: `crawl` (record.py), `judged` (judging.py), and `fetched`, the
-- URLs that count against --max-pages.
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- urls.py: every URL of the site that something refers to. `key` is its identity, `path` the spelling to request.
CREATE TABLE urls (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, path TEXT NOT NULL, failing_since INTEGER);
CREATE TABLE spellings (id INTEGER PRIMARY KEY, path TEXT NOT NULL);
CREATE TABLE seeds (id INTEGER PRIMARY KEY, kind INTEGER NOT NULL);

-- pages.py: what a URL held when it last answered 200. Links are packed ids. `shared_images` is images.py's.
CREATE TABLE pages (
    id INTEGER PRIMARY KEY, etag TEXT, last_modified TEXT, read_at INTEGER, header_date INTEGER, answer_digest INTEGER,
    links BLOB NOT NULL, nofollow_links BLOB NOT NULL, canonical TEXT, noindex_from INTEGER, body_digest INTEGER,
    title_digest INTEGER, text_digest INTEGER, text_chars INTEGER, sounds_missing INTEGER NOT NULL,
    asks_for_password INTEGER NOT NULL DEFAULT 0, details BLOB NOT NULL
);
CREATE INDEX namesakes ON pages (title_digest);
CREATE TABLE shared_images (address TEXT PRIMARY KEY, owner INTEGER) WITHOUT ROWID;

-- versions.py: a page's content from edit to edit. A baseline is its last published version, while that differs.
CREATE TABLE versions (
    id INTEGER PRIMARY KEY, fingerprint INTEGER NOT NULL, changed_at INTEGER NOT NULL, content_digest INTEGER,
    ignored TEXT
);
CREATE TABLE bodies (id INTEGER PRIMARY KEY, charset TEXT, packed BLOB NOT NULL);
CREATE TABLE baselines (
    id INTEGER PRIMARY KEY, fingerprint INTEGER NOT NULL, changed_at INTEGER NOT NULL, content_digest INTEGER,
    charset TEXT, packed BLOB
);
CREATE TABLE edits (
    id INTEGER, fingerprint INTEGER, signature INTEGER NOT NULL, seen_at INTEGER NOT NULL, quote TEXT NOT NULL,
    is_published INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (id, fingerprint)
) WITHOUT ROWID;
CREATE TABLE sample_page (body BLOB NOT NULL);
-- The pages whose change is in doubt until another night, and the blocks that came to or left the whole site.
CREATE TABLE held (id INTEGER PRIMARY KEY, since INTEGER NOT NULL);
CREATE TABLE site_changes (digest INTEGER PRIMARY KEY, seen_at INTEGER NOT NULL);

-- frontier.py: the latest crawl. A row without an outcome is still to be fetched, and one that is 'waiting' only if a
-- round chooses it. `links_away` counts from the start page or, if `is_linked` is not set, from a seed. `answered_in`
-- is 'earlier_run' or 'earlier_crawl' if this run has not asked the URL.
CREATE TABLE visits (
    id INTEGER PRIMARY KEY, links_away INTEGER NOT NULL, is_linked INTEGER NOT NULL, parent INTEGER,
    hops INTEGER NOT NULL DEFAULT 0, rank INTEGER NOT NULL DEFAULT 0, outcome TEXT, rule TEXT, status INTEGER,
    detail TEXT, target INTEGER, target_url TEXT, pattern TEXT, is_followed INTEGER NOT NULL DEFAULT 0,
    is_failing INTEGER NOT NULL DEFAULT 0, is_read_in_part INTEGER NOT NULL DEFAULT 0, answered_in TEXT
);
CREATE INDEX frontier ON visits (rank, links_away) WHERE outcome IS NULL;

-- checks.py: each URL's last published answer, which can stand in for a request. `checked_in` counts published runs.
CREATE TABLE checks (
    id INTEGER PRIMARY KEY, checked_in INTEGER, checked_at INTEGER, heat REAL NOT NULL DEFAULT 0,
    is_page INTEGER NOT NULL DEFAULT 0, outcome TEXT, status INTEGER, detail TEXT, target_url TEXT,
    is_read_in_part INTEGER, is_followed INTEGER
);

-- judging.py: the judge's verdicts, which overrule the outcomes 'ok', 'waiting' and 'redirect', and stand until the
-- site changes; the outlines of the pages that it compares; what made-up addresses got; and the unlisted URLs that
-- were the only way to a page.
CREATE TABLE verdicts (
    id INTEGER PRIMARY KEY, reason TEXT NOT NULL, rule TEXT NOT NULL, detail TEXT, target INTEGER, target_url TEXT,
    pattern TEXT
);
CREATE TABLE outlines (id INTEGER PRIMARY KEY, outline BLOB NOT NULL);
CREATE TABLE probes (family TEXT PRIMARY KEY, has_page INTEGER NOT NULL, answer BLOB NOT NULL);
CREATE TABLE only_ways (id INTEGER PRIMARY KEY);
"""

# All that SQL outside this package may read. crawler/result.py describes the columns.
RESULTS_VIEW = """
CREATE VIEW url_results AS
SELECT visits.id AS id, key, path, status, parent, is_failing, is_read_in_part,
       iif(is_linked, links_away, NULL) AS depth,
       coalesce(verdicts.reason, nullif(outcome, 'waiting'), 'not_reached') AS reason,
       coalesce(verdicts.rule, visits.rule, iif(outcome = 'ok', 'not_derived', '')) AS rule,
       coalesce(visits.detail, verdicts.detail) AS detail, coalesce(verdicts.target, visits.target) AS target,
       coalesce(verdicts.target_url, visits.target_url) AS target_url,
       coalesce(verdicts.pattern, visits.pattern) AS pattern,
       links, nofollow_links, details, text_digest, fingerprint, changed_at, header_date
FROM visits JOIN urls USING (id) LEFT JOIN pages USING (id) LEFT JOIN versions USING (id)
LEFT JOIN verdicts ON verdicts.id = visits.id AND outcome IN ('ok', 'waiting', 'redirect');
"""
