"""The judge's working tables. They last for a run, and keep what grows with the site out of memory."""

from collections.abc import Iterable, Iterator, Sequence

from crawler.store.database import Database, id_list

_COUNTS_IN_MEMORY = 20_000
_TABLES = """
CREATE TEMP TABLE IF NOT EXISTS counts (name TEXT PRIMARY KEY, count INTEGER) WITHOUT ROWID;
CREATE TEMP TABLE IF NOT EXISTS compared (
    id INTEGER PRIMARY KEY, content INTEGER, title INTEGER, place TEXT, folder TEXT, has_fields INTEGER
);
CREATE INDEX IF NOT EXISTS temp.by_content ON compared (content);
CREATE INDEX IF NOT EXISTS temp.by_place ON compared (title, place, content);
CREATE INDEX IF NOT EXISTS temp.by_folder ON compared (title, folder, content);
CREATE INDEX IF NOT EXISTS temp.with_fields ON compared (place) WHERE has_fields;
CREATE TEMP TABLE IF NOT EXISTS firsts (digest INTEGER PRIMARY KEY, rank INTEGER, content INTEGER);
CREATE TEMP TABLE IF NOT EXISTS variations (
    base INTEGER, name TEXT, rank INTEGER, id INTEGER, PRIMARY KEY (base, name, rank, id)
) WITHOUT ROWID;
CREATE TEMP TABLE IF NOT EXISTS queue (
    id INTEGER PRIMARY KEY, is_linked INTEGER, held_by TEXT, turn INTEGER, rank INTEGER, accounts BLOB
);
CREATE INDEX IF NOT EXISTS temp.in_turn ON queue (is_linked, held_by, turn, rank);
CREATE TEMP TABLE IF NOT EXISTS link_words (words TEXT, target TEXT, PRIMARY KEY (words, target)) WITHOUT ROWID
"""


def begin_scratch(db: Database) -> None:
    db.run_script(_TABLES)
    for table in ("counts", "compared", "firsts", "variations", "queue", "link_words"):
        db.execute(f"DELETE FROM temp.{table}")


class Counts:
    """A number for each name, 0 at first. None is ever forgotten: beyond a few, they move to the database."""

    def __init__(self, db: Database, title: str) -> None:
        self._db, self._prefix, self._has_moved = db, title + " ", False
        self._recent: dict[str, int] = {}

    def __getitem__(self, name: str) -> int:
        if (count := self._recent.get(name)) is None and self._has_moved:
            count = self._db.value("SELECT count FROM counts WHERE name = ?", self._prefix + name)
        return count or 0

    def __setitem__(self, name: str, count: int) -> None:
        self._recent[name] = count
        if len(self._recent) > _COUNTS_IN_MEMORY:
            rows = ((self._prefix + name, count) for name, count in self._recent.items())
            self._db.executemany("REPLACE INTO counts VALUES (?, ?)", rows)
            self._recent, self._has_moved = {}, True


class Compared:
    """The pages that are compared with others. Copies have one `content`, and the plainest has the least `rank`."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, url_id: int, content: int, title: int, place: str, folder: str, *, has_fields: bool) -> None:
        row = url_id, content, title, place, folder, int(has_fields)
        self._db.execute("REPLACE INTO compared VALUES (?, ?, ?, ?, ?, ?)", row)

    def content(self, url_id: int) -> int:
        return int(self._db.value("SELECT content FROM compared WHERE id = ?", url_id))

    def copies(self, content: int) -> Sequence[int]:
        return self._db.ids("SELECT id FROM compared WHERE content = ?", content)

    def namesakes(self, title: int, content: int, place: str, folders: Iterable[str]) -> Iterator[int]:
        """Those with this title and another content, at this place or in one of the folders."""
        for column, value in [("place", place), *(("folder", folder) for folder in folders)]:
            for other in "<>":  # Two ranges, so that the index skips the copies.
                query = f"SELECT id FROM compared WHERE title = ? AND {column} = ? AND content {other} ?"
                yield from self._db.column(query, (title, value, content))

    def has_fields_at(self, place: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM compared WHERE has_fields AND place = ?", place))

    def add_showing(self, digests: Iterable[int], rank: int, content: int) -> None:
        self._db.execute(
            """INSERT INTO firsts SELECT value, ?, ? FROM json_each(?) WHERE true ON CONFLICT (digest)
               DO UPDATE SET rank = excluded.rank, content = excluded.content WHERE excluded.rank <= rank""",
            (rank, content, id_list(digests)),
        )

    def first_shown_by(self, digests: Iterable[int], content: int) -> set[int]:
        """Those of the digests whose plainest page has this content."""
        query = "SELECT digest FROM json_each(?) CROSS JOIN firsts ON digest = value WHERE content = ?"
        return set(self._db.column(query, (id_list(digests), content)))

    def add_variation(self, base: int, name: str, rank: int, url_id: int) -> None:
        self._db.execute("REPLACE INTO variations VALUES (?, ?, ?, ?)", (base, name, rank, url_id))

    def variations(self, base: int, name: str, limit: int) -> list[int]:
        """The plainest pages that add only this parameter to the base."""
        query = "SELECT id FROM variations WHERE base = ? AND name = ? ORDER BY rank LIMIT ?"
        return list(self._db.column(query, (base, name, limit)))


class Queue:
    """The URLs that wait for a try. One is held by an account that has no tries left, or else is due."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, rows: Iterable[tuple[int, int, int, int, bytes]]) -> None:
        """Each is an id, whether a listed page links it, its turn, its rank, and its accounts, packed."""
        self._db.executemany("REPLACE INTO queue VALUES (?, ?, '', ?, ?, ?)", rows)

    def due(self, *, are_linked: bool) -> list[tuple[int, bytes]]:
        """The ids and accounts of the next few. Each must then be held or removed."""
        query = "SELECT id, accounts FROM queue WHERE is_linked = ? AND held_by = '' ORDER BY turn, rank LIMIT 2000"
        return self._db.execute(query, (int(are_linked),)).fetchall()

    def hold(self, rows: Iterable[tuple[str, int]]) -> None:
        self._db.executemany("UPDATE queue SET held_by = ? WHERE id = ?", rows)

    def remove(self, ids: Iterable[int]) -> None:
        self._db.executemany("DELETE FROM queue WHERE id = ?", zip(ids))

    def release(self, account: str, count: int, *, are_linked: bool) -> int:
        held = "SELECT id FROM queue WHERE is_linked = ? AND held_by = ? ORDER BY turn, rank LIMIT ?"
        release = f"UPDATE queue SET held_by = '' WHERE id IN ({held})"
        return self._db.execute(release, (int(are_linked), account, count)).rowcount

    def held(self) -> Iterator[tuple[int, str]]:
        return self._db.execute("SELECT id, held_by FROM queue WHERE held_by != ''")

    def add_link_words(self, links: Iterable[tuple[str, str]]) -> None:
        self._db.executemany("INSERT OR IGNORE INTO link_words VALUES (?, ?)", links)

    def named_alone(self) -> Iterator[str]:
        """The keys to which some link's words lead, and to no other."""
        return self._db.column("SELECT DISTINCT min(target) FROM link_words GROUP BY words HAVING count(*) = 1")
