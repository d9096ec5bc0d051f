"""Chromium kept to loopback, and pages that need it."""

import json
import shutil
import tempfile
import time
from contextlib import asynccontextmanager
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

from crawler.fetch.fetcher import Fetcher
from crawler.render.browser import Browser
from crawler.render.jobs import BrowserSetup, RenderJob
from crawler.render.renderer import send_for_page
from crawler.settings import CrawlSettings
from tests.support.site import Answer, document, words

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
needs_browser = pytest.mark.skipif(
    not CHROMIUM or not find_spec("playwright"), reason="needs Chromium on PATH and the `render` extra"
)


@cache
def _folder():
    return tempfile.TemporaryDirectory()


@cache
def loopback_browser():
    """A program named `chromium` for which `localhost` is the only host name that exists."""
    program = Path(_folder().name, "chromium")
    rules = "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
    # The address bar's pop-ups are half the cost of a tab. Only the last --disable-features counts, so they join it.
    program.write_text(f"""#!/bin/sh
for switch; do case $switch in --disable-features=*) off=${{switch#*=}},;; esac; done
off=${{off}}WebUIOmniboxPopup,WebUIOmniboxAimPopup
exec "{CHROMIUM}" "--host-resolver-rules={rules}" "$@" "--disable-features=$off"
""")
    program.chmod(0o755)
    return str(program)


def setup_for(site, **changes):
    usual = {
        "origin": site.origin,
        "executable": loopback_browser(),
        "user_agent": "sitemapper-test",
        "robots_txt": "",
        "proxy": None,
        "has_ca_bundle": False,
        "insecure": False,
        "timeout_s": 30,
        "pages": 2,
    }
    return BrowserSetup(**usual | changes)


@asynccontextmanager
async def started(setup, backend=Browser, **settings):
    """A running backend, whose requests to the site are made by a fetcher with these crawl settings."""
    fetcher = Fetcher(CrawlSettings(url=setup.origin, proxy=setup.proxy, insecure=setup.insecure, **settings))
    running = backend(setup, partial(send_for_page, fetcher, setup.origin))
    try:
        await running.start()
        yield running
    finally:
        await running.close()
        await fetcher.close()


def job_for(site, script="", *, path="/", body="", set_cookies=()):
    """A page with some text, whose `script` may call `show(text)`."""
    show = "const show = (text) => document.querySelector('main').append(`[${text}]`);"
    html = document(words(path), body=f"{body}<script>{show}{script}</script>")
    return RenderJob(site.url(path), "text/html; charset=utf-8", html.encode(), set_cookies)


def shows(url, options="{}"):
    """A script that shows what `url` answers."""
    return f"fetch('{url}', {options}).then((answer) => answer.text()).then(show);"


def serve_app(site, views):
    """One empty shell at every path of `views`, which fetches that view's HTML or runs its `script`."""
    script = """fetch('/api' + location.pathname).then((answer) => answer.json())
        .then((view) => { root.innerHTML = view.html; eval(view.script); })"""
    shell = f'<!doctype html><title>App</title><div id="root"></div><script>{script}</script>'
    for path, view in views.items():
        links = "".join(f'<a href="{link}">link</a>' for link in view.get("links", ()))
        content = {
            "html": f"<main><p>{view.get('text') or words(path)}</p>{links}</main>",
            "script": view.get("script"),
        }
        site.routes[path] = Answer(shell, headers={"ETag": '"shell"'})
        site.routes["/api" + path] = Answer(json.dumps(content), content_type="application/json")


def browser_processes(pid=None):
    """Chromium's processes and Playwright's driver, under a process or this one."""
    found = []
    for process in psutil.Process(pid).children(recursive=True):
        try:
            if any(name in " ".join(process.cmdline()) for name in ("chrom", "run-driver")):
                found.append(process)
        except psutil.Error:
            continue
    return found


def survivors(processes, limit_s=20):
    """Those of `processes` that have not ended within the limit."""

    def lives(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.Error:
            return False

    deadline = time.monotonic() + limit_s
    while (processes := list(filter(lives, processes))) and time.monotonic() < deadline:
        time.sleep(0.05)
    return processes
