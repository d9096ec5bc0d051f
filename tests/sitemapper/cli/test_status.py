"""The history of runs, and `status`."""

import gzip
import shutil
from pathlib import Path

import pytest

import sitemapper
from crawler import clock
from sitemapper import PublishError, SiteError
from sitemapper.jobs.monitoring import site_statuses
from sitemapper.settings import Settings
from sitemapper.state.history import KEPT_RUNS, History, Run
from sitemapper.state.open import holding
from tests.support.command import wait_until
from tests.support.site import Answer


def status(runner):
    [site] = site_statuses(Settings(state=str(runner.state)))
    return site


def test_a_row_for_each_site_and_an_exit_code_for_a_monitor(site, command):
    site.pages(2)
    summary = command.run("crawl", site.url(), "--json").json
    command.run("build", "-", "-o", "built", stdin="https://shop.test/a")
    assert command.run("status", "-q").stdout == ""
    site.routes["/"] = Answer(status=404)
    command.run("crawl", site.url(), exit=3)
    _, crawled, built, *_ = (" ".join(line.split()) for line in command.run("status", exit=1).stdout.splitlines())
    assert crawled.startswith(site.url()) and crawled.endswith("not crawled 3 3 x")
    assert built.startswith("https://shop.test/") and built.endswith("ok 1 +1 ~0 -0 1")
    assert "HTTP 404" in command.stdout
    first = command.run("status", "--json", exit=1).json["sites"][0]
    assert [(run["exit"], run["listed"]) for run in first["runs"]] == [(3, None), (0, 3)]
    assert (summary["url"], summary["time"]) == (first["url"], first["runs"][1]["time"])


def test_a_dry_run_does_not_hide_a_failure_but_a_real_one_mends_it(site, mapper):
    site.routes["/"] = Answer(status=404)
    with pytest.raises(SiteError):
        mapper.crawl()
    site.pages(1)
    assert status(mapper.crawl(dry_run=True)).exit == 3
    assert [run.exit for run in status(mapper.crawl()).runs] == [0, 3]


def test_an_output_folder_that_cannot_be_used_is_on_record(site, mapper):
    site.pages(1)
    shutil.rmtree(mapper.crawl().folder)
    mapper.folder.write_text("in the way")
    with pytest.raises(PublishError):
        mapper.crawl()
    assert (status(mapper).exit, "a file is in the way" in status(mapper).error) == (4, True)


@pytest.mark.parametrize(("how", "code"), [("kill", 137), ("terminate", 130)])
def test_a_running_crawl_is_told_from_one_that_was_stopped(site, command, how, code):
    site.page("/", ["/slow"])
    site.routes["/slow"] = lambda _: site.stopping.wait(60) and None
    with command.started(*command.crawl_line()) as process:
        wait_until(lambda: "/slow" in site.hits)
        assert (status(command).is_running, status(command).exit) == (True, None)
        getattr(process, how)()
        process.wait(30)
    assert (status(command).is_running, status(command).exit) == (False, code)


def test_the_history_is_bounded(tmp_path):
    with holding(tmp_path / "state.db", None) as db:
        history = History(db)
        for number in range(KEPT_RUNS + 5):
            for is_dry in (False, True):
                history.add(Run(url="https://shop.test/", time=clock.moment(), listed=number), is_dry=is_dry)
        assert [run.listed for run in history.real_runs()] == list(range(KEPT_RUNS + 4, 4, -1))


def test_a_state_of_format_1_and_a_damaged_one_have_rows(tmp_path):
    shutil.copy(Path(__file__).parents[2] / "format_1" / "state.db", tmp_path / "old.db")
    (tmp_path / "damaged.db").write_text("not a database" * 100)
    damaged, old = site_statuses(Settings(state=str(tmp_path)))
    assert (damaged.exit, old.exit, old.url, old.runs) == (2, None, "http://shop.test/", [])
    assert old.listed > 0


def problems(mapper, **options):
    [site] = sitemapper.status(state=mapper.state, **options)
    return site.problems


def test_a_site_is_overdue_until_a_real_run_ends(site, mapper, clock):
    site.pages(1)
    mapper.crawl()
    clock.advance(days=2)
    assert (problems(mapper), problems(mapper, max_age="3d")) == ([], [])
    assert problems(mapper.crawl(dry_run=True), max_age="36h") == ["overdue"]
    assert problems(mapper.crawl(), max_age="36h") == []
    with pytest.raises(sitemapper.InputError, match="such as 36h"):
        problems(mapper, max_age="36")


def test_a_quiet_run_keeps_its_warnings_until_the_next_run(site, mapper, command):
    site.pages(12)
    mapper.crawl()
    good, site.routes["/page-1"] = site.routes["/page-1"], Answer(status=500)
    assert command.crawl("--retries", 0, "--quiet").stderr == ""
    assert "Warning: 1 of the listed pages failed" in command.run("status", "--state", command.state).stdout
    site.routes["/page-1"] = good
    assert status(mapper.crawl()).warnings == []


def test_the_check_compares_every_file_and_sends_no_credentials(site, mapper):
    def upload(*names):
        site.routes |= {f"/{name}": Answer(mapper.files()[name], content_type="text/xml") for name in names}

    chunk = "sitemap-00001.xml.gz"
    site.pages(2)
    assert problems(mapper.crawl(), check=True) == ["not_served"]
    upload("sitemap.xml", chunk)
    site.forget()
    assert problems(mapper, check=True, auth="ann:secret", cookie="a=b") == []
    assert not any("Authorization" in headers or "Cookie" in headers for _, headers in site.seen)

    site.pages(3)
    mapper.crawl()
    upload("sitemap.xml")
    assert f"{chunk} is not the file" in sitemapper.status(state=mapper.state, check=True)[0].check_error
    site.routes[f"/{chunk}"] = Answer(mapper.files()[chunk][:-20], content_type="application/gzip")
    assert problems(mapper, check=True) == ["not_served"]
    site.routes[f"/{chunk}"] = Answer(gzip.decompress(mapper.files()[chunk]), content_type="text/xml")
    assert problems(mapper, check=True) == []
