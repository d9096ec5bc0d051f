"""One crawl from start to verdicts, new or resumed."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

from msgspec.structs import replace

from crawler.engine.budget import less_second_loads
from crawler.engine.dating import Dating
from crawler.engine.discovery import open_site
from crawler.engine.loop import LAST_REQUESTS_S, CrawlLoop, Progress, Watchers
from crawler.engine.notices import warn_of_verdicts
from crawler.engine.plan import new_record, plan_run, prepare
from crawler.engine.site import Site
from crawler.result import CrawlResult
from crawler.settings import CrawlSettings
from crawler.store.database import Database
from crawler.store.pages import StoredPage
from crawler.store.record import CrawlRecord, load_record, save_record
from crawler.store.tables import Tables
from crawler.store.urls import Seed
from crawler.threads import in_thread

__all__ = ["Crawl", "Progress", "Seed", "Watchers", "open_crawl"]


@asynccontextmanager
async def open_crawl(
    settings: CrawlSettings, db: Database, *, restart: bool = False, with_anchor_texts: bool = False
) -> AsyncIterator["Crawl"]:
    """A crawl that is ready for its seeds and for `run`."""
    async with open_site(settings, db, with_anchor_texts=with_anchor_texts) as site:
        last, record = load_record(db), new_record(site)
        plan = plan_run(last, record, restart=restart, has_time_limit=bool(settings.max_time))
        record = replace(record, is_resumed=plan.resumes, upgraded_from=last and last.upgraded_from)
        save_record(db, record)
        tables = await in_thread(prepare, db, site, plan, last)
        yield Crawl(site, tables, record, was_out_of_time=bool(last and last.stopped_by == "max_time"))


class Crawl:
    def __init__(self, site: Site, tables: Tables, record: CrawlRecord, *, was_out_of_time: bool) -> None:
        self._was_out_of_time = was_out_of_time
        self.scope, self.robots, self.fetcher = site.scope, site.robots, site.fetcher
        self._site, self._tables, self._record = site, tables, record

    def add_seed(self, path: str, kind: Seed) -> int:
        """Returns the URL's id."""
        return self._tables.urls.add_seed(path, kind)

    def add_seeds(self, urls: Iterable[str], kind: Seed) -> tuple[int, int]:
        """Returns how many are on the site, and how many are not and were passed over."""
        ours = foreign = 0
        for path in map(self.scope.locate, urls):
            if path:
                self.add_seed(path, kind)
            ours, foreign = ours + bool(path), foreign + (not path)
        return ours, foreign

    def add_known(self, entries: Iterable[tuple[str, str]], kind: Seed) -> None:
        """Like `add_seeds`, but quick for URLs that the state already has. Each entry is a key and a URL."""
        self.add_seeds(self._tables.urls.seed_by_key(entries, kind), kind)

    def is_error_page(self, path: str, page: StoredPage) -> bool:
        """As far as can be said before the judge has seen the whole site."""
        missing = self._site.missing_page
        if page.text_digest is None or page.text_digest != missing.text_digest:
            return False
        return (missing.sounds_missing or not missing.is_redirected) and not self._site.rules.always_list.match(path)

    async def run(self, watchers: Watchers | None = None) -> CrawlResult:
        site, db, tables = self._site, self._tables.db, self._tables
        budget_size, max_pages = self._budget()
        loop = CrawlLoop(site, tables, watchers or Watchers(), budget_size)
        stopped_by = await loop.run(max_pages)
        warn_of_verdicts(tables.judging)
        time_left_s = LAST_REQUESTS_S if stopped_by == "max_time" else None
        most_loads = site.settings.max_pages and site.settings.max_pages - loop.fetched
        await Dating(site, tables, most_loads=most_loads, time_left_s=time_left_s).judge_changes()
        record = replace(self._record, requests=site.fetcher.requests, stopped_by=stopped_by, has_ended=True)
        record = replace(record, scope=site.scope, session_params=site.session_params, session_pages=site.session_pages)
        if stopped_by or record.is_resumed:
            unasked, oldest_check = await in_thread(tables.checks.unasked)
            record = replace(record, unasked=unasked, oldest_check=oldest_check)
        save_record(db, record)
        db.commit()
        return CrawlResult(db, record)

    def _budget(self) -> tuple[int | None, int | None]:
        """How many URLs the run expects to ask, and how many it may. With no earlier answers it has no choice."""
        settings, checks = self._site.settings, self._tables.checks
        if not (settings.max_pages or settings.max_time) or not (known := checks.count_answers()):
            return None, settings.max_pages
        max_pages = settings.max_pages and less_second_loads(settings.max_pages, known)
        # The last run shows how many pages fit into --max-time.
        in_time = checks.count_last_asked() if settings.max_time and self._was_out_of_time else None
        return min(filter(None, (max_pages, in_time)), default=known), max_pages
