"""Crawls and audits in the test's own process, which is quicker than the command."""

import asyncio
import sqlite3
import threading
from contextlib import closing

import pytest

import sitemapper
from sitemapper.jobs.explaining import explain
from sitemapper.settings import Settings
from tests.support.command import Output


class Mapper(Output):
    def __init__(self, site, workspace, run=asyncio.run):
        super().__init__(workspace / "out", site.origin)
        self.site, self.state, self._run = site, workspace / "state.db", run

    def crawl(self, start="/", **settings):
        self.site.forget()
        url = self.site.url(start) if start.startswith("/") else start
        self.summary = self._run(sitemapper.generate(url, **{"out": self.folder, "state": self.state, **settings}))
        return self

    def interrupted(self, *, at, **settings):
        """A crawl that is cancelled while it waits for the answer of the path `at`."""

        async def run():
            loop, task = asyncio.get_running_loop(), asyncio.current_task()
            self.site.routes[at] = lambda _: loop.call_soon_threadsafe(task.cancel) and has_ended.wait() and None
            await sitemapper.generate(self.site.url(), out=self.folder, state=self.state, **settings)

        route, has_ended = self.site.routes[at], threading.Event()
        with pytest.raises(asyncio.CancelledError):
            self._run(run())
        has_ended.set()
        self.site.routes[at] = route

    def audit(self, start="/", **settings):
        self.site.forget()
        return self._run(sitemapper.audit(self.site.url(start), state=self.state, **settings))

    def explain(self, path):
        return explain(path, Settings(state=str(self.state)))

    def reason(self, path):
        return self.explain(path).reason

    def paths(self, findings):
        return sorted(finding.url.removeprefix(self.origin) for finding in findings)

    def texts(self, path, tag):
        return [node.text.removeprefix(self.origin) for node in self.entries()[path].iterfind(tag)]

    def sql(self, statement):
        with closing(sqlite3.connect(self.state)) as db, db:
            return db.execute(statement).fetchall()
