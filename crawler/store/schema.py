"""The crawl's tables, as today's format has them."""

# One number for the whole file, sitemapper's tables included. A change needs a step in migrations.py.
FORMAT_VERSION = 2
APPLICATION_ID = 0x534D4150  # "SMAP"

TABLES = """
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- Every URL of the site that something refers to. `key` is its identity, `path` the spelling to request.
CREATE TABLE urls (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, path TEXT NOT NULL, failing_since INTEGER);

-- What a URL held when it last answered 200. Links are packed ids.
CREATE TABLE pages (
    id INTEGER PRIMARY KEY, etag TEXT, last_modified TEXT, links BLOB NOT NULL, nofollow_links BLOB NOT NULL,
    canonical TEXT, noindex_from INTEGER, body_digest INTEGER, fingerprint INTEGER NOT NULL, gist INTEGER,
    phrases_digest INTEGER, is_dull INTEGER NOT NULL, sounds_missing INTEGER NOT NULL,
    changed_at INTEGER NOT NULL, header_date INTEGER, details BLOB NOT NULL
);

-- The latest crawl. A row without an outcome is the frontier. `verdict` overrules `outcome` once all is known.
CREATE TABLE visits (
    id INTEGER PRIMARY KEY, depth INTEGER NOT NULL, parent INTEGER, hops INTEGER NOT NULL DEFAULT 0,
    rank INTEGER NOT NULL DEFAULT 0, outcome TEXT, status INTEGER, detail TEXT, target INTEGER,
    leads_on INTEGER NOT NULL DEFAULT 0, vouches INTEGER NOT NULL DEFAULT 0, in_grace INTEGER NOT NULL DEFAULT 0,
    charged TEXT, verdict TEXT, verdict_detail TEXT
);
CREATE INDEX frontier ON visits (rank, depth) WHERE outcome IS NULL;
CREATE TABLE spellings (id INTEGER PRIMARY KEY, path TEXT NOT NULL);
CREATE TABLE families (name TEXT PRIMARY KEY, barren INTEGER NOT NULL, fruitful INTEGER NOT NULL) WITHOUT ROWID;

-- URLs known from elsewhere, which are never taken for a trap.
CREATE TABLE seeds (id INTEGER PRIMARY KEY, kind INTEGER NOT NULL);

CREATE VIEW results AS
SELECT id, key, path, depth, parent, status, target, in_grace,
       coalesce(verdict, outcome, 'not_reached') AS reason, iif(verdict IS NULL, detail, verdict_detail) AS detail
FROM visits JOIN urls USING (id);
"""

# All that SQL outside this package may read. crawler/result.py describes the columns.
RESULTS_VIEW = """
CREATE VIEW url_results AS
SELECT id, key, path, reason, status, parent, target, in_grace AS is_failing,
       iif(depth < 1000000000, depth, NULL) AS depth,
       iif(reason IN ('redirect', 'canonical', 'duplicate'), detail, NULL) AS target_url,
       iif(reason = 'trap', detail, NULL) AS pattern,
       iif(reason IN ('redirect', 'canonical', 'duplicate', 'trap'), NULL, detail) AS detail,
       reason IN ('ok', 'noindex') AND detail NOT NULL AS is_read_in_part,
       reason = 'trap' AS is_junk,
       links, nofollow_links, details, gist AS text_digest, fingerprint, changed_at, header_date
FROM results LEFT JOIN pages USING (id);
"""
