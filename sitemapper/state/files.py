"""The files that we have written, by name and by the digest of their content. This module owns the table `files`."""

from collections.abc import Collection, Mapping
from datetime import UTC, datetime

from crawler.store.database import Database


class WrittenFiles:
    def __init__(self, db: Database) -> None:
        self._db = db

    def changed_at(self, name: str, digest: str) -> datetime | None:
        """When the file got this content. None if we never wrote it."""
        when = self._db.value("SELECT changed_at FROM files WHERE name = ? AND digest = ?", name, digest)
        return None if when is None else datetime.fromtimestamp(when, UTC)

    def has(self, name: str, digest: str) -> bool:
        return self.changed_at(name, digest) is not None

    def latest_changes(self) -> dict[str, datetime]:
        rows = self._db.execute("SELECT name, max(changed_at) FROM files GROUP BY name")
        return {name: datetime.fromtimestamp(when, UTC) for name, when in rows}

    def claim(self, name: str, digest: str, changed_at: datetime) -> None:
        self._db.execute("REPLACE INTO files VALUES (?, ?, ?)", (name, digest, int(changed_at.timestamp())))

    def keep_only(self, digests: Mapping[str, str], undeletable: Collection[str]) -> None:
        claims = self._db.execute("SELECT name, digest FROM files").fetchall()
        stale = [(name, digest) for name, digest in claims if digests.get(name) != digest and name not in undeletable]
        self._db.executemany("DELETE FROM files WHERE name = ? AND digest = ?", stale)
