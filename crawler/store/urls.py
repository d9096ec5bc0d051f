"""The site's URLs and their ids, and the seeds: those known from elsewhere than a link."""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from itertools import islice

from crawler.reasons import CUT_SHORT
from crawler.store.database import Database, as_json
from crawler.urls.spelling import identity

UNUSED = "id NOT IN (SELECT id FROM visits) AND id NOT IN (SELECT id FROM seeds)"
_REMEMBERED_PATHS = 60_000


class Seed(IntEnum):
    IF_LINKED = 1  # Fetched only if a link leads to it.
    KNOWN = 2  # Fetched in any case, unless a link shows it to be too deep.
    WANTED = 3  # Fetched at any depth.


class Urls:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._ids: dict[str, int] = {}
        self.last_id: int = db.value("SELECT max(id) FROM urls") or 0

    def ids(self, paths: Sequence[str]) -> list[int]:
        """New URLs are added."""
        if len(self._ids) > _REMEMBERED_PATHS:
            self._ids.clear()
        known = self._ids.get
        return [known(path) or self._add(path) for path in paths]

    def id_of_key(self, key: str) -> int:
        """0 if it is unknown."""
        return self._ids.get(key) or self._db.value("SELECT id FROM urls WHERE key = ?", key) or 0

    def _add(self, path: str) -> int:
        key = identity(path)
        if row := self._db.execute("SELECT id, path FROM urls WHERE key = ?", (key,)).fetchone():
            url_id: int = row[0]
            if row[1] != path:
                self._db.execute("REPLACE INTO spellings VALUES (?, ?)", (url_id, path))
        else:
            url_id = self.last_id = self.last_id + 1
            self._db.execute("INSERT INTO urls (id, key, path) VALUES (?, ?, ?)", (url_id, key, path))
        self._ids[path] = url_id
        return url_id

    def respell(self, url_id: int, path: str) -> None:
        self._db.execute("UPDATE urls SET path = ? WHERE id = ?", (path, url_id))

    def respell_not_found(self) -> list[int]:
        """A site may know /a%2fb and not /a%2Fb. Gives what was not found its other spelling, if it has one."""
        rows = self._db.execute(
            "SELECT id, spellings.path FROM spellings JOIN visits USING (id) WHERE outcome = 'not_found'"
        ).fetchall()
        self._db.executemany("UPDATE urls SET path = ?2 WHERE id = ?1", rows)
        self.forget_spellings()
        return [url_id for url_id, _ in rows]

    def forget_spellings(self) -> None:
        self._db.execute("DELETE FROM spellings")

    def set_failing_since(self, url_id: int, when: int | None) -> None:
        self._db.execute("UPDATE urls SET failing_since = ? WHERE id = ?", (when, url_id))

    def add_seed(self, path: str, kind: Seed) -> int:
        [url_id] = self.ids([path])
        self._db.execute(
            "INSERT INTO seeds VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET kind = max(kind, excluded.kind)",
            (url_id, kind.value),
        )
        return url_id

    def seed_by_key(self, entries: Iterable[tuple[str, str]], kind: Seed) -> Iterator[str]:
        """Yields the URLs that must be looked at one by one: new ones, and those whose parameters may be stripped."""
        known = "FROM json_each(?) AS entry LEFT JOIN urls ON urls.key = entry.value AND NOT instr(urls.key, '?')"
        entries = iter(entries)
        while batch := list(islice(entries, 2_000)):
            keys = as_json([key for key, _ in batch])
            self._db.execute(
                f"INSERT OR IGNORE INTO seeds SELECT urls.id, {kind.value} {known} WHERE urls.id NOT NULL", (keys,)
            )
            for index in list(self._db.column(f"SELECT entry.key {known} WHERE urls.id IS NULL", (keys,))):
                yield batch[index][1]

    def seeds_to_fetch(self) -> Iterator[int]:
        """While the end of some page is unread, no seed can be called unlinked."""
        is_cut = self._db.value("SELECT 1 FROM visits WHERE outcome = 'too_large' OR detail = ?", CUT_SHORT)
        return self._db.column("SELECT id FROM seeds WHERE kind >= ?", (int(Seed.IF_LINKED if is_cut else Seed.KNOWN),))

    def forget_seeds(self) -> None:
        self._db.execute("DELETE FROM seeds")

    def has_unused(self) -> bool:
        return bool(self._db.value(f"SELECT 1 FROM urls WHERE {UNUSED}"))

    def forget_unused(self, linked_ids: Iterable[int]) -> None:
        linked = bytearray(self.last_id + 1)
        for url_id in linked_ids:
            linked[url_id] = 1
        self._db.create_function("is_linked_to", 1, linked.__getitem__)
        self._db.execute(f"DELETE FROM urls WHERE {UNUSED} AND NOT is_linked_to(id)")
