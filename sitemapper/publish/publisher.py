"""From a draft to the files, and from the files to the record. A crash at any step leaves both usable."""

import logging
import sqlite3
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import chain, islice
from pathlib import Path

from crawler.store.database import Database
from crawler.urls.scope import Scope
from crawler.urls.spelling import escape, readable, resolve, split_origin
from sitemapper.errors import PublishError
from sitemapper.publish import contents, guard
from sitemapper.publish.chunks import assign_chunks
from sitemapper.publish.folder import INDEX, Folder
from sitemapper.publish.layout import Layout, stage_indexes
from sitemapper.publish.recovery import reconcile
from sitemapper.publish.shaping import Shaper
from sitemapper.publish.summary import Summary
from sitemapper.settings import Settings
from sitemapper.state.ledger import Change, Ledger

log = logging.getLogger(__name__)

OnChange = Callable[[Change, str], None]
_KINDS: tuple[Change, ...] = ("added", "changed", "removed")
_EXAMPLES = 3


class Publisher:
    """`prepare` before the work starts, `begin`, fill the ledger's draft, `review`, `publish`."""

    def __init__(self, db: Database, settings: Settings, on_change: OnChange | None = None) -> None:
        self.ledger = Ledger(db)
        self._db, self._settings, self._on_change = db, settings, on_change

    def _folder(self) -> Folder:
        def was_written(name: str, digest: str) -> bool:
            return self.ledger.written_at(name, digest) is not None

        return Folder(Path(self._settings.out), force=self._settings.force, was_written=was_written)

    def prepare(self) -> None:
        folder = self._folder()
        folder.check_index_is_ours()  # Better now than after hours of crawling.
        reconcile(self.ledger, folder)

    def begin(self) -> Shaper:
        self.now = datetime.now(UTC).replace(microsecond=0)
        self.ledger.begin_draft()
        self._shaper = Shaper(self._settings, self.now)
        return self._shaper

    def review(self, scope: Scope, why_dropped: Callable[[str], str], *, is_resumed: bool = False) -> Summary:
        """What the draft would change, unless the guard refuses it. `why_dropped` explains a key that it lacks."""
        ledger, settings = self.ledger, self._settings
        if self._shaper.trimmed:
            log.warning("%d entries are too large for --max-bytes-per-file, and were cut down.", self._shaper.trimmed)
        counts = {kind: ledger.count_changes(kind) for kind in _KINDS}
        # A crawl that takes several nights must not get a collapse past the guard in instalments.
        earlier = (self._db.recall("dropped by this crawl") or 0) if is_resumed else 0
        if not settings.force:
            self._ask_guard(counts["removed"], earlier, scope, why_dropped)
        self._db.remember("dropped by this crawl", 0 if settings.force else earlier + counts["removed"])
        self._served_at = served_at(settings, scope)
        summary = Summary(
            listed=counts["added"] if ledger.is_empty else ledger.count("draft"),
            added=counts["added"],
            changed=counts["changed"],
            removed=counts["removed"],
            change_examples={kind: list(islice(ledger.changes(kind), _EXAMPLES)) for kind in _KINDS if counts[kind]},
            out=settings.out,
            sitemap_urls=[self._served_at + INDEX],
            dry_run=settings.dry_run,
        )
        if self._on_change:
            for kind in _KINDS:
                for loc in ledger.changes(kind):
                    self._on_change(kind, loc)
        return summary

    def _ask_guard(self, dropped: int, earlier: int, scope: Scope, why_dropped: Callable[[str], str]) -> None:
        published = self.ledger.count("published") + earlier
        if guard.is_too_great(dropped + earlier, published, self._settings.max_loss):
            reasons = +Counter({"dropped by earlier parts of this crawl": earlier})
            examples: dict[str, str] = {}
            for key in self.ledger.changes("removed", "key"):
                reasons[reason := why_dropped(key)] += 1
                if reason not in examples:
                    examples[reason] = readable(scope.public_origin + key if key.startswith("/") else key)
            raise PublishError(guard.refusal(reasons, examples, published))

    def publish(self, scope: Scope, summary: Summary, tidy_up: Callable[[], None]) -> bool:
        """Replaces the files and notes them in `summary`. Returns whether the state has saved that."""
        db, ledger, folder, settings = self._db, self.ledger, self._folder(), self._settings
        layout = Layout(self._served_at, settings.max_urls_per_file, settings.max_bytes_per_file, not settings.no_gzip)
        if db.recall("first published") is None:
            db.remember("first published", int(self.now.timestamp()))
        try:
            indexes = self._stage(folder, layout)
            summary.sitemap_urls = [layout.served_at + name for name in indexes]
            # The state learns of the files before they appear, so that it knows them for ours after any crash.
            for name, digest in folder.digests.items():
                ledger.claim_file(name, digest, self._changed_at(folder, name))
            db.remember("index being published", folder.digests[INDEX])
            db.remember("publication", {"origin": scope.public_origin, "indexes": summary.sitemap_urls})
            if folder.changed:
                db.remember("search console is told", False)
            db.commit()
            stuck = folder.commit(ledger.claimed_names())
        finally:
            folder.discard()
        summary.files = [INDEX, *(name for name in folder.digests if name != INDEX)]
        summary.written = folder.changed
        try:
            ledger.accept_draft()
            ledger.forget_other_files(folder.digests, stuck)
            tidy_up()
            db.commit()
        except sqlite3.OperationalError as error:
            db.rollback()
            log.error("The sitemap is published, but the state was not saved (%s). Check the free space.", error)
            return False
        return True

    def _stage(self, folder: Folder, layout: Layout) -> list[str]:
        db, formats = self._db, dict.fromkeys(self._settings.format)
        pages = contents.page_chunks(db, layout, assign_chunks(db, layout, is_first=self.ledger.is_empty))
        for name, blocks in chain(pages, contents.news_chunks(db, layout)):
            folder.stage(name, blocks)
        chunks = [(name, self._changed_at(folder, name)) for name in folder.digests]
        for kind in sorted(formats):
            files = contents.text_files(db, layout) if kind == "txt" else [contents.feed_file(db, layout, kind)]
            for name, blocks in files:
                folder.stage(name, blocks)
        return stage_indexes(folder, layout, chunks, list(folder.digests)[len(chunks) :])

    def _changed_at(self, folder: Folder, name: str) -> datetime:
        return self.ledger.written_at(name, folder.digests[name]) or folder.changed_at(name, self.now)


def served_at(settings: Settings, scope: Scope) -> str:
    home = scope.loc(scope.folder)
    given = settings.served_at and resolve(settings.served_at)
    if not given:
        return home
    folder = escape(given.partition("?")[0]).removesuffix(INDEX).rstrip("/") + "/"
    if split_origin(folder)[0] == scope.public_origin and not home.startswith(folder):
        log.warning(
            "A sitemap in %s covers only that folder, unless robots.txt or Search Console names it.", readable(folder)
        )
    return folder
