"""The crawl's tables, as today's format has them."""

# One number for the whole file, sitemapper's tables included. A change needs a step in migrations.py.
FORMAT_VERSION = 2
APPLICATION_ID = 0x534D4150  # "SMAP"

# Each table has one owner, named before it. Other modules of this package may read it; only the owner writes.
TABLES = """
-- record.py: facts about the latest crawl as a whole, in JSON.
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- urls.py: every URL of the site that something refers to. `key` is its identity, `path` the spelling to request.
CREATE TABLE urls (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, path TEXT NOT NULL, failing_since INTEGER);
CREATE TABLE spellings (id INTEGER PRIMARY KEY, path TEXT NOT NULL);
CREATE TABLE seeds (id INTEGER PRIMARY KEY, kind INTEGER NOT NULL);

-- pages.py: what a URL held when it last answered 200. Links are packed ids.
CREATE TABLE pages (
    id INTEGER PRIMARY KEY, etag TEXT, last_modified TEXT, read_at INTEGER, answer_digest INTEGER,
    links BLOB NOT NULL, nofollow_links BLOB NOT NULL, canonical TEXT, noindex_from INTEGER, body_digest INTEGER,
    title_digest INTEGER, text_digest INTEGER, text_chars INTEGER, sounds_missing INTEGER NOT NULL,
    header_date INTEGER, details BLOB NOT NULL
);
CREATE TABLE outlines (id INTEGER PRIMARY KEY, outline BLOB NOT NULL);
CREATE TABLE theme_images (address TEXT PRIMARY KEY) WITHOUT ROWID;

-- versions.py: a page's content from edit to edit. A baseline is its last published version, while that differs.
CREATE TABLE versions (
    id INTEGER PRIMARY KEY, fingerprint INTEGER NOT NULL, changed_at INTEGER NOT NULL, content_digest INTEGER,
    is_format_1 INTEGER NOT NULL DEFAULT 0, ignored TEXT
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

-- frontier.py: the latest crawl. A row without an outcome is still to be fetched. `links_away` counts from the start
-- page or, if `is_linked` is not set, from a seed. `answered_in` is 'earlier_run' or 'earlier_crawl' if this run has
-- not asked the URL.
CREATE TABLE visits (
    id INTEGER PRIMARY KEY, links_away INTEGER NOT NULL, is_linked INTEGER NOT NULL, parent INTEGER,
    hops INTEGER NOT NULL DEFAULT 0, rank INTEGER NOT NULL DEFAULT 0, outcome TEXT, status INTEGER, detail TEXT,
    target INTEGER, target_url TEXT, pattern TEXT, is_followed INTEGER NOT NULL DEFAULT 0,
    is_failing INTEGER NOT NULL DEFAULT 0, is_read_in_part INTEGER NOT NULL DEFAULT 0,
    standing TEXT, original INTEGER, is_credited INTEGER NOT NULL DEFAULT 0, answered_in TEXT
);
CREATE INDEX frontier ON visits (rank, links_away) WHERE outcome IS NULL;
CREATE INDEX passed_over ON visits (pattern) WHERE pattern NOT NULL;

-- checks.py: each URL's last published visit, which can stand in for a request. `checked_in` counts published runs.
CREATE TABLE checks (
    id INTEGER PRIMARY KEY, checked_in INTEGER, checked_at INTEGER, heat REAL NOT NULL DEFAULT 0,
    is_page INTEGER NOT NULL DEFAULT 0, is_passed_over INTEGER NOT NULL DEFAULT 0, outcome TEXT, status INTEGER,
    detail TEXT, target_url TEXT, is_read_in_part INTEGER, target INTEGER, is_followed INTEGER, is_failing INTEGER,
    standing TEXT, original INTEGER
);

-- shapes.py: what each shape of URL has given.
CREATE TABLE shapes (
    pattern TEXT, reach TEXT, pages INTEGER NOT NULL, finds INTEGER NOT NULL, misses INTEGER NOT NULL,
    reason TEXT NOT NULL, passed_over INTEGER NOT NULL, PRIMARY KEY (pattern, reach)
) WITHOUT ROWID;

-- verdicts.py: the reasons that need the whole crawl. Each overrules a visit's outcome.
CREATE TABLE verdicts (
    id INTEGER PRIMARY KEY, reason TEXT NOT NULL, detail TEXT, target INTEGER, target_url TEXT, pattern TEXT,
    is_junk INTEGER NOT NULL DEFAULT 0
);
"""

# All that SQL outside this package may read. crawler/result.py describes the columns.
RESULTS_VIEW = """
CREATE VIEW url_results AS
SELECT id, key, path, coalesce(verdicts.reason, outcome, 'not_reached') AS reason, status, parent, is_failing,
       iif(is_linked, links_away, NULL) AS depth, is_read_in_part, coalesce(is_junk, 0) AS is_junk,
       coalesce(verdicts.target, visits.target) AS target,
       iif(verdicts.id IS NULL, visits.target_url, verdicts.target_url) AS target_url,
       iif(verdicts.id IS NULL, visits.pattern, verdicts.pattern) AS pattern,
       iif(verdicts.id IS NULL, visits.detail, verdicts.detail) AS detail,
       links, nofollow_links, details, text_digest, fingerprint, changed_at, header_date
FROM visits JOIN urls USING (id) LEFT JOIN verdicts USING (id) LEFT JOIN pages USING (id) LEFT JOIN versions USING (id);
"""
