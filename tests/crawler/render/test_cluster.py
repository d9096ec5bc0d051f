import asyncio
import re
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import pytest
import trustme
import uvloop

from crawler.errors import InputError, SiteError
from crawler.render.cluster import Cluster, TimeLimits, check_is_private
from tests.support import browser
from tests.support.browser import browser_processes, job_for, needs_browser, setup_for, shows, survivors
from tests.support.cluster import LocalDask, cluster, free_port, needs_dask  # noqa: F401
from tests.support.site import Answer

pytestmark = [needs_browser, needs_dask]


IMPATIENT = TimeLimits(connect_s=1, no_workers_s=0.2)


def started(address, setup, limits=None, **settings):
    return browser.started(setup, partial(Cluster, address, limits=limits or TimeLimits()), **settings)


def refusal(address, setup, limits=IMPATIENT):
    with pytest.raises(InputError) as raised:
        asyncio.run(Cluster(address, setup, None, limits).start())
    return str(raised.value)


def test_missing_extra_names_its_command(site, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert " -m pip install distributed`" in refusal("tcp://127.0.0.1:1", setup_for(site))


@pytest.mark.parametrize("form", ["tcp://127.0.0.1:{}", "http://127.0.0.1:{}", "tls://127.0.0.1:{}", "127.0.0.1:x{}"])
def test_unreachable_scheduler(site, form):
    address = form.format(free_port())
    assert f"No Dask scheduler could be reached at {address}" in refusal(address, setup_for(site), TimeLimits(0.2))


def test_cluster_that_cannot_render(site, tmp_path):
    (tmp_path / "bare").mkdir()
    (tmp_path / "bare/crawler.py").write_text("raise ModuleNotFoundError('No module named crawler')")
    with LocalDask(tmp_path, workers=0, settings={"PYTHONPATH": str(tmp_path / "bare")}) as dask:
        assert f"`dask worker {dask.address}`" in refusal(dask.address, setup_for(site))
        dask.add_workers(1, {"PYTHONPATH": ""})
        assert "apt install chromium" in refusal(dask.address, setup_for(site, executable="/no/such/browser"))
        assert "on the scheduler and every worker" in refusal(dask.address, setup_for(site))
        dask.workers[0].kill()
        dask.add_workers(1)
        assert "No module named crawler" in refusal(dask.address, setup_for(site))


def test_lost_worker_costs_no_page_and_lost_cluster_ends_the_crawl(site, cluster, caplog):  # noqa: F811
    site.otherwise = lambda request: Answer(f"{request.path} {request.headers['X-Key']}")
    site.routes["/3"] = lambda request: cluster.workers[0].kill() or site.otherwise(request)
    setup = setup_for(site, robots_txt="User-agent: *\nDisallow: /private")
    jobs = [job_for(site, "fetch('/private');" + shows(f"/{n}"), set_cookies=("id=hunter2",)) for n in range(6)]

    async def scenario():
        async with started(cluster.address, setup, header=("X-Key: hunter2",)) as renderer:
            processes = [browser_processes(worker.pid) for worker in cluster.workers]
            assert all(processes)
            for number, rendered in enumerate(await asyncio.gather(*map(renderer.render, jobs))):
                assert f"[/{number} hunter2]".encode() in rendered.html
        assert not survivors(processes[0] + processes[1], limit_s=5)

        async with started(cluster.address, setup, IMPATIENT) as renderer:
            cluster.workers[1].kill()
            with pytest.raises(SiteError, match="has no workers"):
                await renderer.render(jobs[0])
            cluster.scheduler.kill()
            with pytest.raises(SiteError, match="was lost"):
                await renderer.render(jobs[0])

    uvloop.run(scenario())
    assert caplog.text.count("robots.txt disallows") == 1
    assert "hunter2" not in cluster.log + caplog.text


def test_tls_and_a_browser_that_its_crawl_has_left(site, tmp_path):
    import dask.config

    authority, ca_file, cert_file = trustme.CA(), str(tmp_path / "ca.pem"), str(tmp_path / "node.pem")
    authority.cert_pem.write_to_path(ca_file)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(cert_file)
    settings = {
        "DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "True",
        "DASK_DISTRIBUTED__COMM__TLS__CA_FILE": ca_file,
        **{f"DASK_DISTRIBUTED__COMM__TLS__{role}__CERT": cert_file for role in ("SCHEDULER", "WORKER", "CLIENT")},
    }

    async def scenario(secured):
        async with started(secured.address, setup_for(site), TimeLimits(idle_s=0.5)) as renderer:
            assert b"[first]" in (await renderer.render(job_for(site, "show('first')"))).html
            processes = browser_processes(secured.workers[0].pid)
            assert processes
            assert not await asyncio.to_thread(survivors, processes)
            assert b"[again]" in (await renderer.render(job_for(site, "show('again')"))).html

    with LocalDask(tmp_path, workers=1, scheme="tls", settings=settings) as secured:
        assert "certificates" in refusal(secured.address, setup_for(site))
        with dask.config.set(dask.config.merge(dask.config.config, dask.config.collect_env(settings))):
            asyncio.run(scenario(secured))


@pytest.mark.parametrize("address", ["tls://10.0.0.1:8786", "tcp://127.0.0.1:8786", "localhost:8786", "tcp://[::1]:1"])
def test_a_private_way_to_the_scheduler(address):
    assert check_is_private(address) is None


@pytest.mark.parametrize("address", ["tcp://10.0.0.1:8786", "dask.test:8786", "ws://127.0.0.1.test", "tcp://[", ""])
def test_an_open_way_to_the_scheduler(address):
    with pytest.raises(InputError, match="not encrypted"):
        check_is_private(address)


def test_with_credentials_an_open_scheduler_is_refused_before_connecting(site, mapper):
    site.pages(1)
    with pytest.raises(InputError, match="not encrypted"):
        mapper.crawl(render=True, cluster="tcp://[", cookie=["a=b"])  # No address, so nothing can be contacted.


def test_only_the_sites_urls_are_fetched_for_a_worker(site, other_site, tmp_path):
    async def ask(url, dask_worker):
        from crawler.fetch.reply import Request
        from crawler.render import cluster_worker

        [lease] = cluster_worker._leases.values()
        lease.worker = dask_worker
        return await lease._send(Request(url), lambda: None)

    async def scenario(dask):
        async with started(dask.address, setup_for(site)) as renderer:
            return [(await renderer._client.run(ask, each.url())).popitem()[1] for each in (site, other_site)]

    site.text("/", "tea")
    with LocalDask(tmp_path, workers=1) as dask:
        ours, theirs = asyncio.run(scenario(dask))
    assert (ours.body, theirs, other_site.seen) == (b"tea", "it is not on the site", [])


def test_the_manuals_commands_listen_on_no_other_interface(tmp_path):
    manual = (Path(__file__).parents[3] / "docs/rendering.md").read_text()
    port = str(free_port())
    text = re.sub(r"10\.0\.0\.\d", "127.0.0.1", manual).replace("8786", port)
    scheduler, worker = (line.split() for line in re.findall(r"^dask .*", text, re.MULTILINE))
    with (log := tmp_path / "log").open("w") as output:
        commands = [sys.executable, "-m", *scheduler, "--port", port], [sys.executable, "-m", *worker]
        processes = [psutil.Popen(command, stderr=output, cwd=tmp_path) for command in commands]
    try:
        deadline = time.monotonic() + 60
        while "Registered to" not in log.read_text():
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)
        family = [*processes, *processes[1].children()]
        sockets = [each for process in family for each in process.net_connections() if each.status == "LISTEN"]
        assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
    finally:
        for process in [*processes, *processes[1].children()]:
            with suppress(psutil.NoSuchProcess):  # A nanny's children end with it.
                process.kill()
        psutil.wait_procs(processes)
