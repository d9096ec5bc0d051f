"""Each page's content from edit to edit: its HTML, its fingerprint, and the evidence for its last change.

When a page's content differs, its old version becomes its baseline. That stays until a crawl is published with the
page in it, so a refused run, a dry run or a night of noindex leaves no trace.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from crawler import clock
from crawler.clock import DAY_S
from crawler.store.database import Database, as_json

RECENT_S = 14 * DAY_S  # For so long an edit is remembered, in case the page switches back and forth.
_SITE_CHANGE_S = 90 * DAY_S  # A budget may take so long to reach every page.
_CHANGED = "SELECT id FROM baselines CROSS JOIN url_results USING (id) WHERE reason = 'ok'"
_CONTENTS = """SELECT versions.content_digest, baselines.content_digest
               FROM versions LEFT JOIN baselines USING (id) WHERE id = ?"""
_KEEP_BASELINE = """INSERT OR IGNORE INTO baselines SELECT id, fingerprint, changed_at, content_digest, charset, packed
                    FROM versions LEFT JOIN bodies USING (id) WHERE id = ?"""


class Body(NamedTuple):
    path: str
    charset: str | None
    packed: bytes


class ChangedPage(NamedTuple):
    id: int
    path: str
    baseline_fingerprint: int
    content_digest: int
    old: Body | None  # None for a document.
    new: Body | None
    held_since: int | None


class Versions:
    def __init__(self, db: Database) -> None:
        self._db = db

    def sample_page(self) -> bytes | None:
        """The dictionary of every packed body, so it never changes."""
        sample: bytes | None = self._db.value("SELECT body FROM sample_page")
        return sample

    def keep_sample_page(self, body: bytes) -> None:
        self._db.execute("INSERT INTO sample_page SELECT ? WHERE NOT EXISTS (SELECT 1 FROM sample_page)", (body,))

    def save(self, url_id: int, content: int, charset: str | None, packed: bytes | None) -> None:
        """Keeps this version of a page. Whether it is an edit is judged when the crawl ends."""
        db, first = self._db, "INSERT OR IGNORE INTO versions VALUES (?1, ?2, ?3, ?2, NULL)"
        if not db.execute(first, (url_id, content, clock.now())).rowcount:
            stored, published = db.execute(_CONTENTS, (url_id,)).fetchone()
            if content == stored:
                return
            if stored is None or content == published:  # There is nothing to compare it with, or no need to.
                self.rule_unedited(url_id)
                db.execute("DELETE FROM baselines WHERE id = ?", (url_id,))
            else:
                db.execute(_KEEP_BASELINE, (url_id,))
            db.execute("UPDATE versions SET content_digest = ? WHERE id = ?", (content, url_id))
            db.execute("DELETE FROM outlines WHERE id = ?", (url_id,))
        if packed:
            db.execute("REPLACE INTO bodies VALUES (?, ?, ?)", (url_id, charset, packed))

    def body(self, url_id: int) -> Body | None:
        row = self._db.execute("SELECT path, charset, packed FROM bodies JOIN urls USING (id) WHERE id = ?", (url_id,))
        return next(map(Body._make, row), None)

    def published_body(self, key: str) -> Body | None:
        """Before any change that is yet to be published, such as an error page in its place."""
        query = "SELECT path, charset, packed FROM urls JOIN {} USING (id) WHERE key = ? AND packed NOT NULL"
        rows = (row for table in ("baselines", "bodies") for row in self._db.execute(query.format(table), (key,)))
        return next(map(Body._make, rows), None)

    def forget_contents(self) -> None:
        """The next version of each page is no edit, as when pages are rendered from now on."""
        self._db.execute("UPDATE versions SET content_digest = NULL")

    def changed_ids(self) -> Sequence[int]:
        """Of the pages to be listed, in the order of their keys, so that neighbours are of one kind."""
        return self._db.ids(f"{_CHANGED} ORDER BY key")

    def changed_page(self, url_id: int) -> ChangedPage:
        path, fingerprint, content, charset, packed, held_since = self._db.execute(
            """SELECT path, baselines.fingerprint, versions.content_digest, charset, packed, since
               FROM baselines JOIN versions USING (id) JOIN urls USING (id) LEFT JOIN held USING (id) WHERE id = ?""",
            (url_id,),
        ).fetchone()
        old = Body(path, charset, packed) if packed else None
        return ChangedPage(url_id, path, fingerprint, content, old, self.body(url_id), held_since)

    def neighbours(self, url_id: int, count: int) -> list[int]:
        """Listed pages on either side of this one, in the order of their keys."""
        near = """SELECT id FROM (SELECT id FROM urls WHERE key {} (SELECT key FROM urls WHERE id = ?1)
                                  ORDER BY key {} LIMIT 50 * ?2)
                  CROSS JOIN url_results USING (id) WHERE reason = 'ok' LIMIT ?2"""
        sides = (near.format("<", "DESC"), near.format(">", "ASC"))
        return [other for side in sides for other in self._db.column(side, (url_id, count))]

    def is_unasked(self, url_id: int) -> bool:
        """Whether its stored version is from before this run."""
        asked = "SELECT 1 FROM visits WHERE id = ? AND outcome = 'ok' AND answered_in IS NULL"
        return not self._db.value(asked, url_id)

    def site_changes(self) -> set[int]:
        return set(self._db.column("SELECT digest FROM site_changes"))

    def remember_site_changes(self, digests: Iterable[int], now: int) -> None:
        self._db.executemany("REPLACE INTO site_changes VALUES (?, ?)", ((each, now) for each in digests))

    def hold(self, url_id: int, now: int) -> None:
        """Leaves its change to a later run, so that its baseline stays."""
        since = self._db.value("SELECT since FROM held WHERE id = ?", url_id)
        self.rule_unedited(url_id)
        self._db.execute("INSERT INTO held VALUES (?, ?)", (url_id, since or now))

    def count_recent_edits(self, url_id: int, signature: int, now: int) -> int:
        recent = "SELECT count(*) FROM edits WHERE id = ? AND signature = ? AND is_published AND seen_at > ?"
        return int(self._db.value(recent, url_id, signature, now - RECENT_S))

    def see_edit_again(self, url_id: int, signature: int, now: int) -> None:
        self._db.execute("UPDATE edits SET seen_at = ? WHERE id = ? AND signature = ?", (now, url_id, signature))

    def rule_edited(self, url_id: int, fingerprint: int, signature: int, quote: str, now: int) -> None:
        self._db.execute("DELETE FROM held WHERE id = ?", (url_id,))
        self._db.execute("DELETE FROM edits WHERE id = ? AND NOT is_published", (url_id,))
        self._db.execute("REPLACE INTO edits VALUES (?, ?, ?, ?, ?, 0)", (url_id, fingerprint, signature, now, quote))
        self._db.execute(
            "UPDATE versions SET fingerprint = ?2, changed_at = ?3 WHERE id = ?1 AND fingerprint != ?2",
            (url_id, fingerprint, now),
        )

    def rule_unedited(self, url_id: int) -> None:
        self._db.execute("DELETE FROM held WHERE id = ?", (url_id,))
        self._db.execute("DELETE FROM edits WHERE id = ? AND NOT is_published", (url_id,))
        self._db.execute(
            """UPDATE versions SET fingerprint = was.fingerprint, changed_at = was.changed_at FROM baselines AS was
               WHERE was.id = versions.id AND versions.id = ?""",
            (url_id,),
        )

    def note_ignored(self, url_id: int, ignored: Iterable[tuple[str, str]]) -> None:
        """Each is a reason and a few words of the change that it applies to."""
        self._db.execute("UPDATE versions SET ignored = nullif(?, '[]') WHERE id = ?", (as_json(list(ignored)), url_id))

    def accept(self, now: int, only: Iterable[int] | None = None) -> None:
        """The crawl is published, so the listed pages' next changes are judged against what they hold now."""
        db = self._db
        done = f"""{_CHANGED} EXCEPT SELECT id FROM held
                   UNION SELECT id FROM baselines WHERE id NOT IN (SELECT id FROM seeds)"""
        if only is not None:
            done = f"SELECT id FROM ({done}) WHERE id IN ({', '.join(map(str, only))})"
        db.execute(f"UPDATE edits SET is_published = 1 WHERE id IN ({done})")
        db.execute(f"DELETE FROM baselines WHERE id IN ({done})")
        db.execute("DELETE FROM site_changes WHERE abs(seen_at - ?) > ?", (now, _SITE_CHANGE_S))
        db.execute(
            """DELETE FROM edits
               WHERE seen_at < ? AND fingerprint != (SELECT fingerprint FROM versions WHERE id = edits.id)""",
            (now - RECENT_S,),
        )

    def forget_unused(self) -> None:
        """A page that is gone keeps its version while it is a seed, so that it gets its date back if it returns."""
        gone = "SELECT id FROM versions WHERE id NOT IN (SELECT id FROM pages) AND id NOT IN (SELECT id FROM seeds)"
        if self._db.value(gone):
            for table in ("bodies", "outlines", "baselines", "held", "edits", "versions"):
                self._db.execute(f"DELETE FROM {table} WHERE id IN ({gone})")
