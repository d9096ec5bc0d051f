"""The history of runs, and `status`."""

import shutil
from pathlib import Path

import pytest

from crawler import clock
from sitemapper import PublishError, SiteError
from sitemapper.jobs.status import site_statuses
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
    assert (damaged.has_failed, old.has_failed, old.url, old.runs) == (True, False, "http://shop.test/", [])
    assert old.listed > 0
