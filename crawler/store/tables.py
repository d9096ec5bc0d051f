"""The owners of the crawl's tables, together."""

from crawler.store.checks import Checks
from crawler.store.database import Database
from crawler.store.frontier import Frontier
from crawler.store.judging import Judging
from crawler.store.pages import Pages
from crawler.store.scratch import Compared, Counts, Queue, begin_scratch
from crawler.store.urls import Urls
from crawler.store.versions import Versions


class Tables:
    def __init__(self, db: Database, start_path: str) -> None:
        """This reads the whole of an unfinished crawl, so it may take a while."""
        self._db = db
        self.urls, self.pages, self.versions, self.checks = Urls(db), Pages(db), Versions(db), Checks(db)
        self.frontier = Frontier(db, self.urls, start_path)
        self.judging, self.compared, self.queue = Judging(db), Compared(db), Queue(db)

    def begin_judging(self) -> None:
        """Empties `compared`, `queue` and all counts."""
        begin_scratch(self._db)

    def counts(self, title: str) -> Counts:
        return Counts(self._db, title)
