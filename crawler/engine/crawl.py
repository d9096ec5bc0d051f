"""One crawl from start to verdicts, new or resumed."""

import logging
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

import msgspec

from crawler.engine import probes
from crawler.engine.judge import judge
from crawler.engine.loop import CrawlLoop, Watchers
from crawler.engine.recorder import Recorder
from crawler.engine.site import Site
from crawler.engine.traps import Traps
from crawler.page.content import DIGEST_VERSION
from crawler.reasons import Reason
from crawler.settings import CrawlSettings
from crawler.store.database import Database
from crawler.store.frontier import Frontier, Seed
from crawler.store.memory import close_crawl, has_changed
from crawler.threads import in_thread

log = logging.getLogger(__name__)


@asynccontextmanager
async def open_site(settings: CrawlSettings, *, with_anchor_texts: bool = False) -> AsyncIterator[Site]:
    site = Site(settings, with_anchor_texts=with_anchor_texts)
    try:
        await site.locate()
        yield site
    finally:
        await site.close()


class Crawl:
    """`begin`, `add_seeds`, `run`, then read the database's `results`. `close_crawl` keeps it from being resumed."""

    frontier: Frontier

    def __init__(self, site: Site, db: Database) -> None:
        self.site, self.db = site, db
        self.stopped_by: str | None = None

    async def begin(self, *, restart: bool = False) -> None:
        site, db, settings = self.site, self.db, self.site.settings
        learned = await probes.session_parameters(site, [] if restart else db.recall("session parameters") or [])
        site.strip_too(learned)
        db.remember("session parameters", learned)

        # Stored links and digests hold only under the settings that made them.
        reading = [site.scope, settings.follow_nofollow, settings.render, settings.user_agent, DIGEST_VERSION]
        if has_changed(db, "reading", reading) or restart:
            db.execute("UPDATE pages SET etag = NULL, last_modified = NULL")
            close_crawl(db)
        plan = [settings.include, settings.exclude, settings.exclude_regex, settings.max_depth, settings.not_trap]
        if has_changed(db, "plan", [site.start_path, *plan]):
            close_crawl(db)
        if is_resuming := db.recall("is open"):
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
        if has_changed(db, "robots.txt", site.robots.text) and is_resuming:
            await in_thread(self._apply_new_robots_rules)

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
        missing = await probes.missing_page(site)
        recorder = Recorder(db, frontier, traps, site.settings, missing.gist)
        self.stopped_by = await CrawlLoop(site, db, frontier, traps, recorder, watchers or Watchers()).run(deadline)
        probes.mark_landing_page(db, missing.landing, frontier.start)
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
