"""A crawl as an async iterator, for programs that want the pages and no sitemap."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Unpack

from crawler.engine.crawl import Crawl, open_crawl
from crawler.engine.loop import Watchers
from crawler.keywords import CrawlKeywords, StrPath
from crawler.options import check
from crawler.page.dates import parse_date
from crawler.reasons import Reason
from crawler.settings import CrawlSettings
from crawler.store.opening import connect
from crawler.store.pages import StoredPage, unpack_details


@dataclass(frozen=True, slots=True, kw_only=True)
class Page:
    """A URL that answered 200 with HTML or a document."""

    url: str
    title: str
    depth: int  # Links from the start page, by the shortest way known so far.
    noindex: bool
    canonical: str | None  # If it names a URL other than its own.
    images: tuple[str, ...]
    modified: date | None = None  # As the page states it: a day, or a datetime with its zone.
    alternates: tuple[tuple[str, str], ...] = ()  # (hreflang code, URL)


async def crawl(url: StrPath, **settings: Unpack[CrawlKeywords]) -> AsyncGenerator[Page, None]:
    """Yields each page as it is read, and waits while the caller is busy. Keywords are the config file's keys."""
    checked = check(CrawlSettings, {**settings, "url": url})
    pages: asyncio.Queue[Page | None] = asyncio.Queue(maxsize=1)

    async def hand_out(crawling: Crawl, path: str, depth: int, page: StoredPage, outcome: Reason) -> None:
        if depth and crawling.is_error_page(path, page):
            return
        scope, details, canonical = crawling.scope, unpack_details(page.details), page.canonical
        found = Page(
            url=scope.loc(path),
            title=details.title,
            depth=depth,
            noindex=outcome is Reason.NOINDEX,
            canonical=canonical and scope.target_loc(canonical),
            images=tuple(map(scope.publicly, details.images)),
            modified=parse_date(details.modified) if details.modified else None,
            alternates=tuple((code, scope.publicly(url)) for code, url in details.alternates),
        )
        await pages.put(found)

    async def produce() -> None:
        try:
            with closing(connect(None)) as db:
                async with open_crawl(checked, db) as crawling:
                    await crawling.run(Watchers(page=partial(hand_out, crawling)))
        except Exception:
            await pages.put(None)
            raise
        await pages.put(None)

    producer = asyncio.create_task(produce())
    try:
        while page := await pages.get():
            yield page
        await producer
    finally:
        producer.cancel()
        await asyncio.gather(producer, return_exceptions=True)
