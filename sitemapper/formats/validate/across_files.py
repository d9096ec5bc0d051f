"""The faults that show only once every file has been seen. The URLs wait in a temporary database, not in memory."""

import sqlite3
from collections.abc import Iterator

from xxhash import xxh3_64_intdigest

from crawler.urls.spelling import identity, split_origin
from sitemapper.formats.validate.faults import Fault, FaultLog, Problem, quoted

_BATCH_ROWS = 5_000
_SCHEMA = """
    CREATE TABLE page (key INTEGER, file INTEGER, line INTEGER, is_news INTEGER, url TEXT);
    CREATE TABLE alternate (source INTEGER, target INTEGER, file INTEGER, line INTEGER, url TEXT);
"""
_INDEXES = """
    CREATE INDEX page_by_key ON page (key);
    CREATE INDEX alternate_by_pair ON alternate (source, target);
"""
# A news file repeats URLs of the page files by design, so across files only like is compared with like.
_REPEATS = """
    SELECT again.file, again.line, again.url, first.file, first.line
    FROM (
        SELECT rowid AS id, file, line, url,
            min(rowid) OVER (PARTITION BY key, file) AS first_in_file,
            min(rowid) OVER (PARTITION BY key, is_news) AS first_of_kind
        FROM page WHERE key IN (SELECT key FROM page GROUP BY key HAVING count(*) > 1)
    ) AS again
    JOIN page AS first ON first.rowid = CASE WHEN first_in_file < id THEN first_in_file ELSE first_of_kind END
    WHERE first.rowid < id ORDER BY id
"""
_ONE_WAY = """
    SELECT file, line, url FROM alternate AS link
    WHERE EXISTS (SELECT 1 FROM page WHERE key = link.target)
      AND NOT EXISTS (SELECT 1 FROM alternate WHERE source = link.target AND target = link.source)
"""


def url_key(url: str) -> int:
    """The same number for all spellings of a resolved URL."""
    origin, path = split_origin(url)
    return xxh3_64_intdigest((origin + identity(path)).encode()) >> 1


class AcrossFiles:
    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)
        self._files: list[str] = []
        self._pages: list[tuple[int, int, int | None, bool, str]] = []

    def close(self) -> None:
        self._database.close()

    def start_file(self, name: str) -> None:
        self._files.append(name)

    def add_page(self, url: str, line: int | None, *, is_news: bool) -> None:
        self._pages.append((url_key(url), len(self._files) - 1, line, is_news, url))
        if len(self._pages) == _BATCH_ROWS:
            self._flush()

    def add_alternate(self, page: str, url: str, line: int | None) -> None:
        row = url_key(page), url_key(url), len(self._files) - 1, line, url
        self._database.execute("INSERT INTO alternate VALUES (?, ?, ?, ?, ?)", row)

    def faults(self) -> Iterator[Fault]:
        self._flush()
        self._database.executescript(_INDEXES)
        logs = [FaultLog(name) for name in self._files]
        for file, line, url, first_file, first_line in self._database.execute(_REPEATS):
            message = f"{quoted(url)} is a duplicate of line {first_line}"
            if file == first_file:
                logs[file].add(line, Problem(message, "List each URL once."))
            else:  # Some sites keep their images or videos in files of their own.
                message += f" of {self._files[first_file]}"
                logs[file].add(line, Problem(message, "List each URL in one file.", "warning"))
        for file, line, url in self._database.execute(_ONE_WAY):
            remedy = "List each version in the other's entry: Google ignores a pair that is not reciprocal."
            logs[file].add(line, Problem(f"hreflang alternate {quoted(url)} does not link back", remedy, "warning"))
        for log in logs:
            yield from log

    def _flush(self) -> None:
        self._database.executemany("INSERT INTO page VALUES (?, ?, ?, ?, ?)", self._pages)
        self._pages.clear()
