"""From a fetched page to the page that its scripts make of it."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial

from msgspec.structs import replace

from crawler.fetch.fetcher import Fetcher, with_retries
from crawler.fetch.reply import MAX_PAGE_BYTES, Reply, Request, as_text
from crawler.reasons import Reason, reason_for_status
from crawler.render.jobs import BrowserSetup, Rendered, RenderJob, Resource
from crawler.settings import CrawlSettings
from crawler.urls.robots import Robots
from crawler.urls.spelling import resolve

MAX_RESOURCE_BYTES = 50_000_000
_MAX_TABS = 4
# These describe one connection, and the browser's is not ours.
_TRANSFER_HEADERS = frozenset(
    {"accept-encoding", "connection", "content-encoding", "content-length", "host", "transfer-encoding"}
)

Render = Callable[[Reply], Awaitable[Reply]]


@asynccontextmanager
async def open_renderer(
    settings: CrawlSettings, fetcher: Fetcher, origin: str, robots: Robots
) -> AsyncIterator[Render]:
    """Starts the browser or joins the cluster. It gives a function that runs an HTML page's scripts."""
    from crawler.render.browser import Browser
    from crawler.render.cluster import Cluster, check_is_private

    setup = BrowserSetup(
        origin=origin,
        executable=settings.browser,
        user_agent=settings.user_agent,
        robots_txt=robots.text,
        proxy=fetcher.access.proxy_for(origin),
        has_ca_bundle=bool(settings.ca_bundle),
        insecure=settings.insecure,
        timeout_s=settings.timeout,
        pages=min(settings.concurrency, _MAX_TABS),
    )
    if settings.cluster and (settings.has_credentials or "@" in (setup.proxy or "")):
        check_is_private(settings.cluster)
    send = partial(send_for_page, fetcher, origin)
    backend = Cluster(settings.cluster, setup, send) if settings.cluster else Browser(setup, send)

    async def attempt(page: Reply) -> Reply:
        content_type = page.media_type + (f"; charset={page.charset}" if page.charset else "")
        return _as_reply(page, await backend.render(RenderJob(page.url, content_type, page.body, page.set_cookies)))

    await backend.start()
    try:
        yield lambda page: with_retries(partial(attempt, page), min(settings.retries, 1))
    finally:
        await backend.close()


async def send_for_page(fetcher: Fetcher, origin: str, asked: Request, on_turn: Callable[[], object]) -> Resource | str:
    """With its first two arguments, a `Send`."""
    headers = {name: value for name, value in (asked.headers or {}).items() if name.lower() not in _TRANSFER_HEADERS}
    request = Request(asked.url, headers, asked.method, asked.body, MAX_RESOURCE_BYTES, is_from_browser=True)
    if asked.url.startswith(origin + "/"):
        reply = await fetcher.send(request, on_turn)
    else:
        on_turn()
        reply = await fetcher.send_elsewhere(request)
    if reply.status is None or reply.reason is Reason.UNREADABLE:
        return f"no answer in {reply.detail}" if reply.reason is Reason.TIMEOUT else reply.detail or "no answer"
    if reply.is_cut_short:
        return f"over {MAX_RESOURCE_BYTES // 1_000_000} MB"
    pairs = ((name.lower(), as_text(value)) for name, value in reply.headers.items())
    return Resource(reply.status, tuple(pair for pair in pairs if pair[0] not in _TRANSFER_HEADERS), reply.body)


def _as_reply(page: Reply, rendered: Rendered) -> Reply:
    if rendered.failure:
        reason = reason_for_status(rendered.refused_with) if rendered.refused_with else Reason.UNREADABLE
        return Reply(page.url, page.status, reason=reason, detail=rendered.failure)
    target = resolve(rendered.moved_to or page.url)
    # A script that only rewrites the query is keeping its own state, and has not left the page.
    if not rendered.html or (target and target.partition("?")[0] != page.url.partition("?")[0]):
        return Reply(page.url, 200, reason=Reason.REDIRECT if target else Reason.NOT_A_PAGE, location=target)
    is_cut_short = page.is_cut_short or len(rendered.html) >= MAX_PAGE_BYTES
    return replace(page, media_type="text/html", charset="utf-8", body=rendered.html, is_cut_short=is_cut_short)
