"""Fetching sitemaps and lists for the readers, which are synchronous."""

import asyncio
import threading
from concurrent.futures import Future, wait
from contextlib import ExitStack
from typing import TYPE_CHECKING, BinaryIO, cast

from msgspec.structs import replace

from crawler.errors import SiteError
from crawler.reasons import WORTH_RETRYING, Reason
from crawler.settings import CrawlSettings
from crawler.threads import interruptible
from crawler.urls.spelling import printable, readable, resolve, split_origin
from sitemapper.errors import AbsentError, UnavailableError
from sitemapper.files import ScratchFile
from sitemapper.formats.read.discovery import Download

if TYPE_CHECKING:
    from crawler.engine.crawl import Crawl
    from crawler.fetch.fetcher import Fetcher

MAX_DOWNLOAD_BYTES = 100_000_000


def crawl_download(crawl: "Crawl", *, is_anonymous: bool = False) -> Download:
    """For a thread beside a running crawl: its pace and credentials hold, and the public address is the local one."""
    loop, scope = asyncio.get_running_loop(), crawl.scope

    def download(address: str) -> BinaryIO:
        url = _resolved(address)
        if scope.origin != scope.public_origin and scope.path_of(url) is not None:
            url = scope.origin + split_origin(url)[1]
        fetching = asyncio.run_coroutine_threadsafe(_download(crawl.fetcher, url, is_anonymous=is_anonymous), loop)
        try:
            for _ in interruptible(iter(fetching.done, True)):
                wait([fetching], timeout=0.1)
            return fetching.result()
        finally:
            fetching.cancel()

    return download


def direct_download(source: str, settings: CrawlSettings) -> Download:
    """Each download has a thread and an event loop of its own, so that it works whether or not the caller has one.

    Credentials go to the configured site or, without one, to the site of `source`.
    """
    if not settings.url and resolve(source):
        settings = replace(settings, url=source)
    elif settings.folder:  # What is asked for here is on the live site, not in the folder.
        settings = replace(settings, url=settings.public_url or "")

    async def fetch(url: str) -> BinaryIO:
        from crawler.fetch.fetcher import Fetcher  # Reading a local file needs no aiohttp.

        fetcher = Fetcher(settings)
        try:
            return await _download(fetcher, url)
        finally:
            await fetcher.close()

    def download(address: str) -> BinaryIO:
        result: Future[BinaryIO] = Future()

        def run() -> None:
            try:
                result.set_result(asyncio.run(fetch(_resolved(address))))
            except Exception as error:
                result.set_exception(error)

        threading.Thread(target=run, daemon=True).start()  # Ctrl-C need not wait for it.
        return result.result()

    return download


def _resolved(address: str) -> str:
    if url := resolve(address):
        return url
    raise SiteError(f"{printable(address[:200])} is not an http(s) URL.")


async def _download(fetcher: "Fetcher", url: str, *, is_anonymous: bool = False) -> BinaryIO:
    with ExitStack() as on_failure:
        file = cast("BinaryIO", on_failure.enter_context(ScratchFile()))
        reply = await fetcher.file(url, file, MAX_DOWNLOAD_BYTES, is_anonymous=is_anonymous)
        if reply.reason:
            is_passing = reply.reason in WORTH_RETRYING and reply.status != 500  # That is a script that is broken.
            kind = AbsentError if reply.reason is Reason.NOT_FOUND else UnavailableError if is_passing else SiteError
            raise kind(f"Cannot fetch {readable(url)}: {reply.trouble()}")
        if reply.is_cut_short:
            raise SiteError(f"{readable(url)} is over the limit of 100 MB. Split it into files under an index.")
        file.seek(0)
        on_failure.pop_all()
        return file
