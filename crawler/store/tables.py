"""The owners of the crawl's tables, together."""

from dataclasses import dataclass

from crawler.store.checks import Checks
from crawler.store.database import Database
from crawler.store.frontier import Frontier
from crawler.store.memory import StoredMemory
from crawler.store.pages import Pages
from crawler.store.urls import Urls
from crawler.store.verdicts import Verdicts
from crawler.store.versions import Versions


@dataclass(frozen=True, slots=True)
class Tables:
    urls: Urls
    pages: Pages
    versions: Versions
    frontier: Frontier
    memory: StoredMemory
    verdicts: Verdicts
    checks: Checks


def open_tables(db: Database, start_path: str) -> Tables:
    """This reads the whole of an unfinished crawl, so it may take a while."""
    urls, pages = Urls(db), Pages(db)
    frontier = Frontier(db, urls, start_path)
    memory = StoredMemory(db, urls, pages, frontier)
    return Tables(urls, pages, Versions(db), frontier, memory, Verdicts(db), Checks(db))
