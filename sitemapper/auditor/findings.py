"""The findings of an audit. They go into the scratch database, since there may be millions."""

from collections.abc import Collection, Iterable, Iterator
from typing import Generic, TypeVar

import msgspec

from crawler.reasons import FAILURES, Reason
from crawler.store.database import Database
from crawler.store.frontier import UNLINKED
from crawler.store.pages import unpack, unpack_details
from crawler.threads import interruptible
from crawler.urls.patterns import Patterns
from crawler.urls.scope import Scope
from sitemapper.auditor import graph
from sitemapper.auditor.candidates import Source, source_names
from sitemapper.auditor.report import Broken, Chain, Missing, Orphan, Remote, Stale

T = TypeVar("T")

DEEP_CLICKS = 5
MAX_LINKERS = 100
_STALE = (
    *(Reason.NOT_FOUND, Reason.HTTP_ERROR, Reason.SOFT_404, Reason.REDIRECT, Reason.REDIRECT_LOOP),
    *(Reason.NOINDEX, Reason.CANONICAL, Reason.DUPLICATE, Reason.ROBOTS),
)
# A page that asks for a login, or for patience, is not broken.
_BROKEN = {Reason.NOT_FOUND, Reason.HTTP_ERROR, Reason.SOFT_404, Reason.REDIRECT_LOOP} | (
    FAILURES - {Reason.FORBIDDEN, Reason.RATE_LIMITED, Reason.UNREADABLE}
)
_LISTABLE = "FROM results JOIN pages USING (id) WHERE reason = 'ok'"


class Findings(Collection[T], Generic[T]):
    """Read from disk each time that they are iterated."""

    def __init__(self, db: Database, kind: type[T], items: Iterable[T]) -> None:
        self._db, self._decode = db, msgspec.msgpack.Decoder(kind).decode
        db.execute("CREATE TABLE IF NOT EXISTS findings (packed BLOB)")
        self._after = db.value("SELECT count(*) FROM findings")
        packed = ((msgspec.msgpack.encode(item),) for item in interruptible(items))
        self._count = db.executemany("INSERT INTO findings VALUES (?)", packed).rowcount

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[T]:
        ours = "SELECT packed FROM findings WHERE rowid > ? LIMIT ?"
        for packed in self._db.column(ours, (self._after, self._count)):
            yield self._decode(packed)

    def __contains__(self, item: object) -> bool:
        return any(item == finding for finding in self)

    def __repr__(self) -> str:
        return f"<{self._count} findings>"


class Finder:
    def __init__(self, db: Database, scope: Scope) -> None:
        self._db, self._scope = db, scope
        self.reached = graph.reachable(db)
        db.create_function("is_reached", 1, self.reached.__getitem__)
        # A page behind the cut of a trap may well be linked.
        self._cut = Patterns(db.column("SELECT DISTINCT detail || '$' FROM results WHERE reason = 'trap' LIMIT 500"))

    def unreached(self, *, is_complete: bool, confirmed: bool) -> Iterator[Orphan]:
        for path, details, sources, hits in self._db.execute(
            """SELECT path, details, sources, hits FROM results JOIN pages USING (id) LEFT JOIN candidates USING (id)
               WHERE reason = 'ok' AND NOT is_reached(id) ORDER BY coalesce(hits, 0) DESC, key"""
        ):
            if confirmed == (is_complete and not self._cut.match(path)):
                yield Orphan(
                    self._scope.loc(path), unpack_details(details).title, source_names(sources or 0), hits or 0
                )

    def missing(self) -> Iterator[Missing]:
        for path, details, depth in self._db.execute(
            f"""SELECT path, details, depth {_LISTABLE} AND depth < ?2 AND id NOT IN (
                    SELECT iif(verdict = 'duplicate', target, id) FROM candidates JOIN visits USING (id)
                    WHERE sources & ?1) ORDER BY key""",
            (Source.SITEMAP.value, UNLINKED),
        ):
            yield Missing(self._scope.loc(path), unpack_details(details).title, depth)

    def stale(self) -> Iterator[Stale]:
        # Which of two identical addresses a site prefers is its own business; listing both is the fault.
        for path, value, status, detail in self._db.execute(
            """SELECT path, reason, status, detail FROM candidates JOIN results USING (id)
               WHERE sources & ?1 AND reason != 'ok'
                   AND (reason != 'duplicate' OR target IN (SELECT id FROM candidates WHERE sources & ?1))
               ORDER BY key""",
            (Source.SITEMAP.value,),
        ):
            if (reason := Reason(value)) in _STALE:
                points_away = reason in (Reason.REDIRECT, Reason.CANONICAL, Reason.DUPLICATE)
                target = self._absolute(detail) if points_away else None
                sentence = reason.sentence(None if points_away else detail)
                yield Stale(self._scope.loc(path), value, status, sentence, target)

    def _absolute(self, target: str) -> str:
        return self._scope.loc(target) if target.startswith("/") else target

    def broken(self) -> Iterator[Broken]:
        db = self._db
        db.execute("CREATE TABLE broken (id INTEGER PRIMARY KEY, end INTEGER, links INTEGER NOT NULL DEFAULT 0)")
        db.execute("CREATE TABLE linkers (id INTEGER, path TEXT, text TEXT, PRIMARY KEY (id, path)) WITHOUT ROWID")
        is_broken = bytearray(len(self.reached))
        for url_id in db.column("SELECT id FROM results WHERE reason != 'ok'"):
            end = graph.chain_from(db, url_id, ("redirect",))[-1]
            if (
                db.value("SELECT reason FROM results WHERE id = ? AND ifnull(status, 0) NOT BETWEEN 201 AND 299", end)
                in _BROKEN
            ):
                is_broken[url_id] = 1
                db.execute("INSERT INTO broken (id, end) VALUES (?, ?)", (url_id, end))
        if any(is_broken):
            self._find_linkers(is_broken)
        for url_id, path, status, reason, links in db.execute(
            """SELECT broken.id, urls.path, status, reason, links FROM broken JOIN urls USING (id)
               JOIN results ON results.id = end WHERE links ORDER BY links DESC, urls.key"""
        ):
            linkers = db.execute("SELECT path, text FROM linkers WHERE id = ?", (url_id,)).fetchall()
            pages, texts = [self._scope.loc(page) for page, _ in linkers], [text for _, text in linkers]
            yield Broken(self._scope.loc(path), status, reason, pages, texts, links)

    def _find_linkers(self, is_broken: bytearray) -> None:
        db = self._db
        pages = """SELECT path, links, nofollow_links, details FROM results JOIN pages USING (id)
                   WHERE reason NOT IN ('duplicate', 'soft_404') ORDER BY key"""
        for path, followed, unfollowed, details in interruptible(db.execute(pages)):
            links = unpack(followed + unfollowed)
            if not any(map(is_broken.__getitem__, links)):
                continue
            for url_id, text in dict(zip(links, unpack_details(details).anchor_texts, strict=True)).items():
                if is_broken[url_id]:
                    db.execute("UPDATE broken SET links = links + 1 WHERE id = ?", (url_id,))
                    if db.value("SELECT links FROM broken WHERE id = ?", url_id) <= MAX_LINKERS:
                        db.execute("INSERT INTO linkers VALUES (?, ?, ?)", (url_id, path, text))

    def redirect_chains(self, inbound: bytearray) -> Iterator[Chain]:
        db = self._db
        for url_id, path in db.execute("SELECT id, path FROM results WHERE reason = 'redirect' ORDER BY key"):
            if inbound[url_id]:
                steps = "SELECT detail FROM results WHERE id = ? AND reason = 'redirect'"
                targets = (db.value(steps, step) for step in graph.chain_from(db, url_id, ("redirect",)))
                if len(hops := [self._absolute(target) for target in targets if target]) > 1:
                    yield Chain(self._scope.loc(path), hops)

    def deep(self) -> Iterator[Remote]:
        return self._remote(f"depth >= {DEEP_CLICKS} ORDER BY depth DESC, key")

    def single_link(self, inbound: bytearray) -> Iterator[Remote]:
        self._db.create_function("inbound", 1, inbound.__getitem__)
        return self._remote("inbound(id) = 1 ORDER BY key")

    def _remote(self, condition: str) -> Iterator[Remote]:
        for path, details, depth, parent in self._db.execute(
            f"""SELECT path, details, depth, (SELECT path FROM urls WHERE id = parent) {_LISTABLE}
                AND depth BETWEEN 1 AND {UNLINKED - 1} AND {condition}"""
        ):
            yield Remote(self._scope.loc(path), unpack_details(details).title, depth, self._scope.loc(parent))
