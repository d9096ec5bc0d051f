"""Rendering on this machine: one browser with a small pool of tabs, replaced when they break."""

import asyncio
from contextlib import AsyncExitStack
from importlib.util import find_spec
from typing import TYPE_CHECKING

from crawler.errors import InputError, SiteError
from crawler.extras import install_command
from crawler.render.jobs import BrowserSetup, Rendered, RenderJob, Send, Warn, warn_once_a_topic
from crawler.render.relay import Relay

if TYPE_CHECKING:
    from crawler.render.tab import Tabs


class Browser:
    """`warn` takes its warnings where they should not go to this process's log."""

    def __init__(self, setup: BrowserSetup, send: Send, warn: Warn | None = None) -> None:
        self._setup = setup
        self._warn = warn or warn_once_a_topic()
        self._relay = Relay(setup, send, self._warn)
        self._places = asyncio.Semaphore(setup.pages)
        self._resources = AsyncExitStack()
        self._launching: asyncio.Task[Tabs] | None = None

    async def start(self) -> None:
        if not find_spec("playwright"):
            raise InputError(f"--render needs Playwright. Install it with `{install_command('playwright')}`.")
        try:
            await self._tabs()
        except BaseException:
            await self.close()
            raise

    async def render(self, job: RenderJob) -> Rendered:
        """One attempt. Whatever goes wrong with a page is a `failure`; SiteError means that no page can be rendered."""
        async with self._places:
            try:
                tabs = await self._tabs()
            except InputError as error:
                raise SiteError(f"Rendering cannot go on. {error}") from None
            return await tabs.render(job)

    async def close(self) -> None:
        if self._launching:
            await asyncio.gather(self._launching, return_exceptions=True)
            self._launching = None
        await self._resources.aclose()

    async def _tabs(self) -> "Tabs":
        if not self._launching or (self._launching.done() and self._launching.result().broken):
            self._launching = asyncio.create_task(self._launch())
        # A launch that is cut short leaves processes that nothing knows of.
        return await asyncio.shield(self._launching)

    async def _launch(self) -> "Tabs":
        from playwright.async_api import async_playwright

        from crawler.render.chromium import launch
        from crawler.render.tab import Tabs

        await self._resources.aclose()
        # Playwright's driver ends its browser when it stops, or when its pipe to this process breaks.
        playwright = await self._resources.enter_async_context(async_playwright())
        return Tabs(await launch(playwright.chromium, self._setup, self._warn), self._setup, self._relay)
