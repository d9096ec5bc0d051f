"""Starting a browser, its ways to the site, its failures and its end."""

import asyncio
import gc
import os
import pickle
import signal
import ssl
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path

import pytest
import trustme

from crawler.errors import InputError
from crawler.render import tab
from crawler.render.browser import Browser
from tests.support.browser import (
    browser_processes,
    job_for,
    loopback_browser,
    needs_browser,
    setup_for,
    shows,
    started,
    survivors,
)
from tests.support.site import Answer, LocalSite

pytestmark = needs_browser


def render_once(setup, job=None, **settings):
    async def scenario():
        async with started(setup, **settings) as browser:
            return await browser.render(job)

    return asyncio.run(scenario())


def test_missing_extra_names_its_command(site, monkeypatch):
    monkeypatch.setitem(sys.modules, "playwright", None)
    with pytest.raises(InputError, match=f"`{sys.executable} -m pip install playwright`"):
        render_once(setup_for(site))


@pytest.mark.parametrize(
    ("executable", "cause"),
    [(None, "found neither"), ("/no/such/browser", "is not a program"), (sys.executable, "did not start")],
)
def test_missing_browser_names_its_command(site, monkeypatch, tmp_path, executable, cause):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    with pytest.raises(InputError, match=f"{cause}.*apt install chromium"):
        render_once(setup_for(site, executable=executable))
    assert not survivors(browser_processes())


def test_waiting_for_a_tab_or_a_turn_does_not_time_a_page_out(site, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(loopback_browser()).parent), prepend=os.pathsep)
    arrivals = []
    site.otherwise = lambda _: arrivals.append(time.monotonic()) or Answer("data")
    paced = job_for(site, "".join(shows(f"/{number}") for number in range(5)))

    async def scenario():
        async with started(setup_for(site, executable=None, pages=1, timeout_s=2), rate=1 / 0.6) as browser:
            return await asyncio.gather(browser.render(paced), browser.render(job_for(site, "show('next')")))

    first, second = asyncio.run(scenario())
    assert (first.html.count(b"[data]"), len(site.seen)) == (5, 5)
    assert b"[next]" in second.html
    assert min(later - earlier for earlier, later in pairwise(arrivals)) > 0.3


@pytest.mark.parametrize("trust", ["ca_bundle", "insecure", None])
def test_private_certificates(trust, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    settings = {"ca_bundle": str(tmp_path / "ca.pem")} if trust == "ca_bundle" else {}
    with LocalSite(tls) as site, LocalSite(tls) as api:
        site.otherwise = api.otherwise = Answer("data", headers={"Access-Control-Allow-Origin": "*"})
        setup = setup_for(site, has_ca_bundle=trust == "ca_bundle", insecure=trust == "insecure")
        rendered = render_once(setup, job_for(site, shows("/") + shows(api.url())), **settings)
    assert rendered.html.count(b"[data]") == (2 if trust else 0)
    assert trust or "certificate not trusted" in rendered.failure


def test_site_and_other_hosts_are_reached_through_the_proxy(site, other_site):
    def forward(request):
        if request.headers["Proxy-Authorization"] != "Basic bWU6cEBzcw==":
            return Answer(status=407, headers={"Proxy-Authenticate": 'Basic realm="proxy"'})
        return Answer("proxied", headers={"Access-Control-Allow-Origin": "*"})

    with LocalSite() as proxy:
        proxy.routes = dict.fromkeys([site.url(), other_site.url()], forward)
        setup = setup_for(site, proxy=proxy.origin.replace("//", "//me:p%40ss@"))
        rendered = render_once(setup, job_for(site, shows("/") + shows(other_site.url())))
    assert rendered.html.count(b"[proxied]") == 2
    assert not site.seen + other_site.seen


def test_hung_page_and_crashes_each_cost_one_attempt(site, monkeypatch):
    monkeypatch.setattr(tab, "_READING_LIMIT_S", 1)
    processes = []

    def kill(marker):
        def route(_):
            processes.extend(found := browser_processes())
            for process in [process for process in found if marker in " ".join(process.cmdline())]:
                process.kill()
            site.stopping.wait()

        return route

    site.routes = {"/tab": kill("--type=renderer"), "/browser": kill("--remote-debugging-pipe")}
    site.routes["/driver"] = kill("run-driver")
    site.routes["/stalled.css"] = lambda _: site.stopping.wait() and None

    async def scenario():
        async with started(setup_for(site, timeout_s=2)) as browser:
            stalled = await browser.render(job_for(site, body="<link rel=stylesheet href=/stalled.css>"))
            assert "/stalled.css did not load in time" in stalled.failure
            for script in "while (true);", "fetch('/tab')", "fetch('/browser')", "fetch('/driver')":
                assert (await browser.render(job_for(site, script))).failure, script
                assert b"[well]" in (await browser.render(job_for(site, "show('well')"))).html, script
            processes.extend(browser_processes())

    asyncio.run(scenario())
    gc.collect()  # Playwright logs its lost driver when it is collected, which should be within this test.
    assert not survivors(processes)


def test_cancelled_start_leaves_no_process(site):
    async def scenario():
        starting = asyncio.create_task(Browser(setup_for(site), send=None).start())
        while len(browser_processes()) < 2:
            await asyncio.wait([starting], timeout=0.01)
        starting.cancel()
        with pytest.raises(asyncio.CancelledError):
            await starting
        assert not survivors(browser_processes(), limit_s=2)

    asyncio.run(scenario())


PROGRAM = """
import asyncio, pickle, signal, sys
from tests.support.browser import started

async def main(setup, job):
    async with started(setup) as browser:
        await browser.render(job)

signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job inherits it as ignored.
try:
    asyncio.run(main(*pickle.load(sys.stdin.buffer)))
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_no_process_outlives_its_parent(site, sent, status):
    processes = []

    def interrupt(_):
        processes.extend(browser_processes(parent.pid))
        (os.killpg if sent == signal.SIGINT else os.kill)(parent.pid, sent)

    site.routes["/now"] = interrupt
    job = job_for(site, "fetch('/now'); setTimeout(() => { while (true); })")
    parent = subprocess.Popen(
        [sys.executable, "-c", PROGRAM],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        cwd=Path(__file__).parents[3],
    )
    _, stderr = parent.communicate(pickle.dumps((setup_for(site), job)), timeout=60)
    assert (parent.returncode, stderr) == (status, b"")
    assert processes
    assert not survivors(processes)
