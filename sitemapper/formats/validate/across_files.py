"""The faults that show only once every file has been seen. The URLs wait in a scratch database."""

import sqlite3
from collections.abc import Iterator

from xxhash import xxh3_64_intdigest

from crawler.urls.spelling import identity, split_origin
from sitemapper.formats.validate.faults import Fault, FaultLog, quoted

_TABLES = """
    CREATE TABLE pages (key INTEGER, file INTEGER, line INTEGER, is_news INTEGER, url TEXT);
    CREATE TABLE alternates (source INTEGER, target INTEGER, file INTEGER, line INTEGER, url TEXT);
"""
# A news file repeats URLs of the page files by design, so across files only like is compared with like.
_DUPLICATES = """
    SELECT again.url, again.file, again.line, original.file, original.line FROM (
        SELECT rowid AS id, *,
            min(rowid) OVER (PARTITION BY key, file) AS first_in_file,
            min(rowid) OVER (PARTITION BY key, is_news) AS first_of_kind
        FROM pages WHERE key IN (SELECT key FROM pages GROUP BY key HAVING count(*) > 1)
    ) AS again JOIN pages AS original ON original.rowid = iif(first_in_file < id, first_in_file, first_of_kind)
    WHERE original.rowid < id ORDER BY id
"""
_ONE_WAY_LINKS = """
    SELECT url, file, line FROM alternates
    WHERE (source, target) IN (SELECT source, target FROM alternates EXCEPT SELECT target, source FROM alternates)
    AND target IN (SELECT key FROM pages) ORDER BY rowid
"""


def url_key(url: str) -> int:
    """The same number for all spellings of a resolved URL. It has 63 bits, as SQLite's integers are signed."""
    origin, path = split_origin(url)
    return xxh3_64_intdigest((origin + identity(path)).encode()) >> 1


class AcrossFiles:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._execute = db.executescript(_TABLES).execute
        self._logs: list[FaultLog] = []

    def start_file(self, name: str) -> None:
        self._logs.append(FaultLog(name))

    def add_page(self, url: str, line: int | None, *, is_news: bool) -> None:
        row = url_key(url), len(self._logs) - 1, line, int(is_news), url
        self._execute("INSERT INTO pages VALUES (?, ?, ?, ?, ?)", row)

    def add_alternate(self, page_key: int, key: int, url: str, line: int | None) -> None:
        self._execute("INSERT INTO alternates VALUES (?, ?, ?, ?, ?)", (page_key, key, len(self._logs) - 1, line, url))

    def faults(self) -> Iterator[Fault]:
        logs = self._logs
        for url, file, line, first_file, first_line in self._execute(_DUPLICATES):
            message = f"{quoted(url)} is a duplicate of line {first_line}"
            if file == first_file:
                logs[file].add(line, message, "List each URL once.", "warning")
            else:  # Some sites keep their images or videos in files of their own.
                logs[file].add(line, f"{message} of {logs[first_file].file}", "List each URL in one file.", "warning")
        for url, file, line in self._execute(_ONE_WAY_LINKS):
            remedy = "List each version in the other's entry: Google ignores a pair that is not reciprocal."
            logs[file].add(line, f"hreflang alternate {quoted(url)} does not link back", remedy, "warning")
        for log in logs:
            yield from log
