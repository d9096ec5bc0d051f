"""Rendering a page in a tab of a running browser, and keeping tabs clean from one page to the next."""

import asyncio
import time
from importlib.resources import files
from typing import Self, TypeVar

import msgspec
from playwright.async_api import Browser, CDPSession, Error, Page, ViewportSize

from crawler.fetch.reply import MAX_PAGE_BYTES
from crawler.render.chromium import first_line
from crawler.render.jobs import BrowserSetup, Rendered, RenderJob
from crawler.render.relay import Relay
from crawler.render.settling import PageState, Stillness
from crawler.render.traffic import PageTraffic
from crawler.urls.spelling import identity, resolve, split_origin

_PROBE = files(__package__).joinpath("probe.js").read_text(encoding="utf-8")
_VIEWPORT = ViewportSize(width=1280, height=4096)  # Tall, for what loads as it comes into view.
_PAGES_A_TAB = 100  # A tab's memory only grows, but a new one costs more than a page does.
_GLANCE_EVERY_S = 0.1
_READING_LIMIT_S = 3.0  # Past the time-out, for a page that still answers.
_CLEANING_LIMIT_S = 5.0
_OPENING_LIMIT_S = 30.0

T = TypeVar("T")


class Tabs:
    """The tabs of one browser. Once it is `broken`, it takes a new browser to render anything."""

    def __init__(self, browser: Browser, setup: BrowserSetup, relay: Relay) -> None:
        self._browser = browser
        self._setup = setup
        self._relay = relay
        self._idle: list[_Tab] = []
        self._unresponsive = False

    @property
    def broken(self) -> bool:
        return self._unresponsive or not self._browser.is_connected()

    async def render(self, job: RenderJob) -> Rendered:
        try:
            tab = await self._take()
        except (Error, TimeoutError):
            self._unresponsive = True
            return Rendered(failure="the browser stopped working")
        try:
            rendered = await tab.render(job, self._relay, self._setup.timeout_s)
        except asyncio.CancelledError:
            await self._discard(tab)
            raise
        if await tab.clean(self._setup.origin):
            self._idle.append(tab)
        else:
            await self._discard(tab)
        return rendered

    async def _take(self) -> "_Tab":
        while self._idle:
            tab = self._idle.pop()
            if tab.is_sound:
                return tab
            await self._discard(tab)
        async with asyncio.timeout(_OPENING_LIMIT_S):
            return await _Tab.open(self._browser, self._setup)

    async def _discard(self, tab: "_Tab") -> None:
        try:
            await asyncio.wait_for(tab.close(), _CLEANING_LIMIT_S)
        except (Error, TimeoutError):
            self._unresponsive = True


class _Tab:
    """A page with a browser context to itself, so that it shares no cookies or storage with the others.

    It speaks the DevTools protocol, because Playwright's routes do not see the later hops of a redirect, and its
    `evaluate` counts as a click, which lets pop-ups through.
    """

    def __init__(self, page: Page, devtools: CDPSession, main_frame: str) -> None:
        self.is_sound = True
        self._page = page
        self._devtools = devtools
        self._main_frame = main_frame
        self._pages_left = _PAGES_A_TAB
        self._deadline: asyncio.Timeout | None = None
        self._crashed = False
        page.on("crash", self._on_crash)
        page.on("close", self._on_crash)

    @classmethod
    async def open(cls, browser: Browser, setup: BrowserSetup) -> Self:
        context = await browser.new_context(
            user_agent=setup.user_agent,
            viewport=_VIEWPORT,
            ignore_https_errors=setup.insecure,
            service_workers="block",
            accept_downloads=False,
            reduced_motion="reduce",
        )
        await context.add_init_script(_PROBE)
        page = await context.new_page()
        devtools = await context.new_cdp_session(page)
        await devtools.send("Network.enable", {"maxTotalBufferSize": 0, "maxResourceBufferSize": 0})
        await devtools.send("Fetch.enable")
        frames = await devtools.send("Page.getFrameTree")
        return cls(page, devtools, frames["frameTree"]["frame"]["id"])

    async def render(self, job: RenderJob, relay: Relay, timeout_s: float) -> Rendered:
        self._pages_left -= 1
        traffic = PageTraffic(job, self._main_frame, relay, self._devtools)
        try:
            async with asyncio.timeout(timeout_s + _READING_LIMIT_S) as self._deadline:
                await self._devtools.send("Page.navigate", {"url": job.url})
                return await self._read_when_settled(job, traffic, self._deadline)
        except TimeoutError:
            failure = "the browser's tab crashed" if self._crashed else f"its scripts ran for over {timeout_s:g} s"
        except Error as error:
            failure = f"the browser failed ({first_line(error)})"
        except msgspec.ValidationError:
            failure = "the browser could not read it as a page"
        finally:
            traffic.stop()
            self._deadline = None
        self.is_sound = False
        if traffic.moved_to:
            return Rendered(moved_to=resolve(traffic.moved_to))
        return Rendered(failure=failure)

    async def clean(self, origin: str) -> bool:
        """Leaves the page and forgets it. False if the tab is not fit for another."""
        if not self.is_sound or not self._pages_left:
            return False
        try:
            async with asyncio.timeout(_CLEANING_LIMIT_S):
                await self._page.goto("about:blank")
                await self._devtools.send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "all"})
                await self._devtools.send("Network.clearBrowserCookies")
        except (Error, TimeoutError):
            return False
        return True

    async def close(self) -> None:
        await self._page.context.close()

    async def _read_when_settled(self, job: RenderJob, traffic: PageTraffic, deadline: asyncio.Timeout) -> Rendered:
        stillness = Stillness()
        loop = asyncio.get_running_loop()
        overdue = None
        while True:
            began = loop.time()
            await asyncio.sleep(_GLANCE_EVERY_S)
            page = await self._evaluate("__sitemapper.glance()", PageState)
            if traffic.moved_to:
                return Rendered(moved_to=resolve(traffic.moved_to))
            now = time.monotonic()
            traffic.drop_long_polls(page, now)
            if stillness.has_settled(page, now, loading=traffic.was_loading(page, now)):
                break
            ends_at = deadline.when() or 0.0
            if traffic.is_queued:
                deadline.reschedule(ends_at + loop.time() - began)
            elif loop.time() >= ends_at - _READING_LIMIT_S:
                overdue = traffic.overdue(page)
                break
        if failed := traffic.failure(page) or overdue:
            return failed
        html = await self._evaluate(f"__sitemapper.html({MAX_PAGE_BYTES})", str)
        return Rendered(html.encode(errors="replace")[:MAX_PAGE_BYTES], _move(job.url, page.url))

    async def _evaluate(self, expression: str, kind: type[T]) -> T:
        answer = await self._devtools.send("Runtime.evaluate", {"expression": expression, "returnByValue": True})
        return msgspec.convert(answer["result"].get("value"), kind)

    def _on_crash(self, _: Page) -> None:
        self.is_sound, self._crashed = False, True
        if self._deadline and not self._deadline.expired():
            self._deadline.reschedule(0)  # A crashed tab answers nothing, not even with an error.


def _move(start: str, end: str) -> str | None:
    """Where the History API took a page, unless that is only another spelling of where it was."""
    target = resolve(end)
    return target if target and identity(split_origin(target)[1]) != identity(split_origin(start)[1]) else None
