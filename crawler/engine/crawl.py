"""One crawl from start to verdicts, new or resumed."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress

import msgspec

from crawler import clock
from crawler.engine import probes
from crawler.engine.judge import judge
from crawler.engine.loop import CrawlLoop, Watchers
from crawler.engine.recorder import Recorder
from crawler.engine.site import Site
from crawler.engine.traps import Traps
from crawler.page.content import DIGEST_VERSION
from crawler.reasons import FAILURES, Reason
from crawler.result import CrawlResult
from crawler.settings import CrawlSettings
from crawler.store.database import Database
from crawler.store.frontier import Frontier, Seed
from crawler.store.lifecycle import close_crawl, has_changed
from crawler.store.record import CrawlRecord, Limit, save_record
from crawler.threads import in_thread
from crawler.urls.robots import Robots
from crawler.urls.rules import filters_of
from crawler.urls.scope import Scope

log = logging.getLogger(__name__)

_RESUME_WITHIN_S = 14 * 24 * 3600
_LAST_PROBES_S = 5.0


@asynccontextmanager
async def open_site(settings: CrawlSettings, *, with_anchor_texts: bool = False) -> AsyncIterator[Site]:
    site = Site(settings, with_anchor_texts=with_anchor_texts)
    try:
        async with site.beginning():
            await site.locate()
        yield site
    finally:
        await site.close()


@asynccontextmanager
async def open_crawl(
    settings: CrawlSettings, db: Database, *, restart: bool = False, with_anchor_texts: bool = False
) -> AsyncIterator["Crawl"]:
    """A crawl that is ready for its seeds and for `run`."""
    async with open_site(settings, with_anchor_texts=with_anchor_texts) as site:
        crawl = Crawl(site, db)
        await crawl.begin(restart=restart)
        yield crawl


class Crawl:
    """`begin`, `add_seeds`, `run`, then read the database's `results`. `close_crawl` keeps it from being resumed."""

    frontier: Frontier
    session_params: list[str]
    is_resumed: bool
    _missing: probes.MissingPage

    def __init__(self, site: Site, db: Database) -> None:
        self.site, self.db = site, db
        self.stopped_by: Limit | None = None
        self.fetcher = site.fetcher

    @property
    def scope(self) -> Scope:
        return self.site.scope

    @property
    def robots(self) -> Robots:
        return self.site.robots

    def add_seed(self, path: str, kind: Seed) -> int:
        """Returns the URL's id."""
        return self.frontier.add_seed(path, kind)

    def add_known(self, entries: Iterable[tuple[str, str]], kind: Seed) -> None:
        """Like `add_seeds`, but quick for URLs that the state already has. Each entry is a key and a URL."""
        self.add_seeds(self.frontier.seed_by_key(entries, kind), kind)

    def _save_record(self) -> CrawlRecord:
        site = self.site
        record = CrawlRecord(
            scope=site.scope,
            start_path=site.start_path,
            robots_txt=site.robots.text,
            filters=filters_of(site.settings),
            session_params=tuple(self.session_params),
            is_resumed=self.is_resumed,
            requests=site.fetcher.requests,
            stopped_by=self.stopped_by,
        )
        save_record(self.db, record)
        return record

    async def begin(self, *, restart: bool = False) -> None:
        site, db, settings = self.site, self.db, self.site.settings
        async with site.beginning():
            learned = await probes.session_parameters(site)
            self.session_params = (db.recall("session parameters") or []) if learned is None else learned
            site.strip_too(self.session_params)
            # One bad answer to the probe must not list every soft 404.
            self._missing = await probes.missing_page(site) or probes.MissingPage(*db.recall("missing page") or ())
        db.remember("session parameters", self.session_params)
        db.remember("missing page", self._missing)

        # Stored links and digests hold only under the settings that made them.
        reading = [site.scope, settings.follow_nofollow, settings.render, settings.user_agent, DIGEST_VERSION]
        if has_changed(db, "reading", reading) or restart:
            db.execute("UPDATE pages SET etag = NULL, last_modified = NULL")
            close_crawl(db)
        plan = [settings.include, settings.exclude, settings.exclude_regex, settings.max_depth, settings.not_trap]
        if has_changed(db, "plan", [site.start_path, *plan]):
            close_crawl(db)
        # With --max-time, long gaps between the parts of one crawl are meant.
        if not settings.max_time and clock.now() - (db.recall("last begun") or 0) > _RESUME_WITHIN_S:
            close_crawl(db)
        db.remember("last begun", clock.now())
        self.is_resumed = bool(db.recall("is open"))
        if self.is_resumed:
            log.info("Resuming the last crawl. --restart begins again.")
            db.execute("UPDATE visits SET verdict = NULL WHERE verdict NOT NULL")
        else:
            for table in ("visits", "families", "spellings"):
                db.execute(f"DELETE FROM {table}")
            db.remember("fetched", 0)
        db.execute("DELETE FROM seeds")
        db.remember("scope", msgspec.to_builtins(site.scope))
        db.remember("is open", True)
        self._save_record()
        self.frontier = await in_thread(Frontier, db, site.start_path)
        if has_changed(db, "robots.txt", site.robots.text) and self.is_resumed:
            await in_thread(self._apply_new_robots_rules)
        # Failures could use up every night of a crawl that is short of time.
        failed = self.frontier.with_outcome(*FAILURES) if self.is_resumed and not settings.max_time else ()
        db.remember("fetched", db.recall("fetched") - self.frontier.requeue([self.frontier.start, *failed]))

    def _apply_new_robots_rules(self) -> None:
        rows = self.db.execute("SELECT id, path, outcome FROM visits JOIN urls USING (id) WHERE outcome != 'nofollow'")
        allows = self.site.robots.allows
        self.frontier.requeue([url_id for url_id, path, outcome in rows if allows(path) == (outcome == Reason.ROBOTS)])

    def add_seeds(self, urls: Iterable[str], kind: Seed) -> tuple[int, int]:
        """Returns how many are on the site, and how many are not and were passed over."""
        ours = foreign = 0
        for path in map(self.site.scope.locate, urls):
            if path:
                self.frontier.add_seed(path, kind)
            ours, foreign = ours + bool(path), foreign + (not path)
        return ours, foreign

    async def run(self, watchers: Watchers | None = None) -> CrawlResult:
        site, db, frontier = self.site, self.db, self.frontier
        deadline = time.monotonic() + (site.settings.max_time or float("inf"))
        traps = Traps(db, frontier, site.rules)
        recorder = Recorder(db, frontier, traps, site.settings, self._missing.gist)
        self.stopped_by = await CrawlLoop(site, db, frontier, traps, recorder, watchers or Watchers()).run(deadline)
        probes.mark_landing_page(db, self._missing.landing, frontier.start)
        with suppress(TimeoutError):
            async with asyncio.timeout(_LAST_PROBES_S if self.stopped_by == "max_time" else None):
                await probes.find_section_soft_404s(site, db, frontier.start)
        record = self._save_record()
        await in_thread(self._settle, traps)
        return CrawlResult(db, record)

    def _settle(self, traps: Traps) -> None:
        if self.stopped_by:
            self.frontier.release_seeds()  # So that they are on record as not reached.
        if objection := self.site.rules.objection(self.site.start_path):
            update = "UPDATE visits SET verdict = ?, verdict_detail = ? WHERE id = ?"
            self.db.execute(update, (*objection, self.frontier.start))
        traps.condemn()
        judge(self.db)
        self.db.commit()
