"""One crawl from start to verdicts, new or resumed."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress

import msgspec

from crawler.engine import probes
from crawler.engine.judge import judge
from crawler.engine.loop import CrawlLoop, Watchers
from crawler.engine.recorder import Recorder
from crawler.engine.site import Site
from crawler.engine.traps import Traps
from crawler.page.content import DIGEST_VERSION
from crawler.reasons import FAILURES, Reason
from crawler.settings import CrawlSettings
from crawler.store.database import Database
from crawler.store.frontier import Frontier, Seed
from crawler.store.memory import close_crawl, has_changed
from crawler.threads import in_thread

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


class Crawl:
    """`begin`, `add_seeds`, `run`, then read the database's `results`. `close_crawl` keeps it from being resumed."""

    frontier: Frontier
    session_params: list[str]
    is_resumed: bool
    _missing: probes.MissingPage

    def __init__(self, site: Site, db: Database) -> None:
        self.site, self.db = site, db
        self.stopped_by: str | None = None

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
        if not settings.max_time and time.time() - (db.recall("last begun") or 0) > _RESUME_WITHIN_S:
            close_crawl(db)
        db.remember("last begun", int(time.time()))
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

    async def run(self, watchers: Watchers | None = None) -> None:
        site, db, frontier = self.site, self.db, self.frontier
        deadline = time.monotonic() + (site.settings.max_time or float("inf"))
        traps = Traps(db, frontier, site.rules)
        recorder = Recorder(db, frontier, traps, site.settings, self._missing.gist)
        self.stopped_by = await CrawlLoop(site, db, frontier, traps, recorder, watchers or Watchers()).run(deadline)
        probes.mark_landing_page(db, self._missing.landing, frontier.start)
        with suppress(TimeoutError):
            async with asyncio.timeout(_LAST_PROBES_S if self.stopped_by == "max_time" else None):
                await probes.find_section_soft_404s(site, db, frontier.start)
        await in_thread(self._settle, traps)

    def _settle(self, traps: Traps) -> None:
        if self.stopped_by:
            self.frontier.release_seeds()  # So that they are on record as not reached.
        if objection := self.site.rules.objection(self.site.start_path):
            update = "UPDATE visits SET verdict = ?, verdict_detail = ? WHERE id = ?"
            self.db.execute(update, (*objection, self.frontier.start))
        traps.condemn()
        judge(self.db)
        self.db.commit()
