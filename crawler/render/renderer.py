"""From a fetched page to the page that its scripts make of it."""

from pathlib import Path

from crawler.fetch.fetcher import Fetcher
from crawler.fetch.reply import Reply, as_text
from crawler.fetch.retries import with_retries
from crawler.reasons import Reason, reason_for_status
from crawler.render.jobs import Backend, BrowserSetup, Rendered, RenderJob
from crawler.settings import CrawlSettings
from crawler.urls.robots import Robots
from crawler.urls.spelling import resolve

_MAX_TABS = 4


class Renderer:
    """Without a backend, pages pass through as they were fetched."""

    def __init__(self, fetcher: Fetcher, backend: Backend | None = None, retries: int = 0) -> None:
        self._fetcher = fetcher
        self._backend = backend
        self._retries = retries

    async def render(self, page: Reply) -> Reply:
        """The page as its scripts leave it. An answer that is no HTML page comes back unchanged."""
        if not (backend := self._backend) or not page.is_html:
            return page
        content_type = as_text(page.header("Content-Type") or "")
        job = RenderJob(page.url, content_type, page.body, page.set_cookies, self._fetcher.least_interval_s)

        async def attempt() -> Reply:
            rendered = await backend.render(job)
            self._fetcher.client.requests += rendered.requests
            return _as_reply(page, rendered)

        return await with_retries(attempt, self._retries)

    async def close(self) -> None:
        if self._backend:
            await self._backend.close()


async def open_renderer(settings: CrawlSettings, fetcher: Fetcher, origin: str, robots: Robots) -> Renderer:
    """Starts the browser or joins the cluster, if the settings ask for one. The caller closes the renderer."""
    if not settings.render:
        return Renderer(fetcher)
    from crawler.render.browser import Browser
    from crawler.render.cluster import Cluster

    access = fetcher.client.access
    setup = BrowserSetup(
        origin=origin,
        executable=settings.browser,
        user_agent=settings.user_agent,
        site_headers=tuple(access.headers_for(origin).items()),
        robots_txt=robots.text,
        proxy=access.proxy_for(origin),
        ca_pem=Path(settings.ca_bundle).read_text(encoding="latin-1") if settings.ca_bundle else None,
        insecure=settings.insecure,
        timeout_s=settings.timeout,
        pages=min(settings.concurrency, _MAX_TABS),
    )
    backend: Backend = Cluster(settings.cluster, setup) if settings.cluster else Browser(setup)
    await backend.start()
    return Renderer(fetcher, backend, min(settings.retries, 1))


def _as_reply(page: Reply, rendered: Rendered) -> Reply:
    if rendered.failure:
        reason = reason_for_status(rendered.refused_with) if rendered.refused_with else Reason.UNREADABLE
        return Reply(page.url, page.status, reason=reason, detail=rendered.failure)
    target = resolve(rendered.moved_to or page.url)
    # A script that only rewrites the query is keeping its own state, and has not left the page.
    if not rendered.html or (target and target.partition("?")[0] != page.url.partition("?")[0]):
        return Reply(page.url, 200, reason=Reason.REDIRECT if target else Reason.NOT_A_PAGE, location=target)
    return Reply(page.url, 200, page.headers, media_type="text/html", charset="utf-8", body=rendered.html)
