"""What Sitemapper 1.0 left, in tests/format_1, carries over whole."""

import asyncio
import itertools
import os
import resource
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import sitemapper
from sitemapper import PublishError
from sitemapper.jobs.announcing import submit
from sitemapper.settings import Settings
from sitemapper.state.open import holding
from tests.format_1 import shop
from tests.support.site import Answer, words

FIXTURE = Path(shop.__file__).parent
AS_MADE = {"max_urls_per_file": 8, "format": "txt", "retries": 0}
UNSENT = [shop.ORIGIN + path for path in ("/edited", "/new", "/sold-out")]
INDEXNOW = {"indexnow_key": shop.KEY, "indexnow_endpoint": shop.ORIGIN + "/indexnow"}


@pytest.fixture
def served(take_over):
    return take_over(FIXTURE, shop.later_nights)


@pytest.fixture
def crawl(served, site, mapper):
    return lambda **settings: mapper.crawl(shop.ORIGIN, proxy=site.origin, **AS_MADE, **settings)


def dump(state):
    with closing(sqlite3.connect(state)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0], list(db.iterdump())


def test_no_date_moves_and_no_file_is_rewritten(crawl, mapper, caplog):
    before = mapper.files()
    for _ in range(3):  # The rest of the unfinished crawl, then whole ones.
        summary = crawl().summary
        assert (summary.listed, summary.added, summary.changed, summary.removed) == (19, 0, 0, 0)
        assert (summary.written, summary.failing, mapper.files()) == ([], 1, before)
    assert "taken from the files" not in caplog.text


def test_the_unfinished_crawl_goes_on(crawl, site):
    crawl()
    assert shop.ORIGIN + shop.PRODUCTS[4] in site.hits
    assert shop.ORIGIN + shop.PRODUCTS[3] not in site.hits


@pytest.mark.parametrize("path", ["/photo", "/products/0", "/products/7", "/campaign"])
def test_an_edit_after_the_first_whole_crawl_is_seen(crawl, served, mapper, clock, path):
    crawl()
    before = crawl().lastmods()
    page = served.routes[path]
    served.routes[path] = Answer(page.body.replace(words(path), words(path) + " Now in a tin."), headers=page.headers)
    moved = {path: when[:10] for path, when in crawl().lastmods().items() if when != before[path]}
    assert moved == {path: clock.moment().date().isoformat()}


def test_html_that_a_hook_stores_before_the_first_crawl_can_be_compared_later(crawl, served):
    before = crawl(changed=["/products/7"]).lastmods()
    start, page = served.routes["/"], served.routes["/products/7"]
    served.routes["/"] = Answer(start.body + f"<!-- {words('build', 200)} -->")
    served.routes["/products/7"] = Answer(page.body.replace("</nav>", '<a href="/tea">Tea</a></nav>'))
    crawl()
    assert crawl().lastmods()["/products/7"] == before["/products/7"]


def test_a_removed_page_returns_with_its_date(crawl, served):
    served.routes["/sold-out"] = shop.page("/sold-out")
    crawl()
    assert crawl().lastmods()["/sold-out"] == "2024-01-02T03:04:05Z"


def test_a_failing_page_keeps_only_the_rest_of_its_seven_days(crawl, clock):
    clock.advance(days=5.5)
    assert "/failing" in crawl().listed()
    clock.advance(days=1)
    assert "/failing" not in crawl().listed()


def test_unsent_changes_are_sent_once(crawl, served):
    crawl(**INDEXNOW)
    crawl(**INDEXNOW)
    assert served.announced == UNSENT


def test_submit_needs_no_crawl_first(served, site, mapper):
    settings = Settings(out=str(mapper.folder), state=str(mapper.state), proxy=site.origin, **INDEXNOW)
    assert asyncio.run(submit(settings, everything=False)) == (["Sent 3 URLs to IndexNow."], [])
    assert served.announced == UNSENT


def test_the_guard_holds(crawl, served):
    served.routes = {"/": served.routes["/"]}
    with pytest.raises(PublishError, match="not_found"):
        crawl(restart=True)


def test_a_wiped_folder_is_put_back_although_the_site_is_down(crawl, served, mapper):
    before = mapper.files()
    shutil.rmtree(mapper.folder)
    served.routes["/"] = Answer(status=503)
    with pytest.raises(sitemapper.SiteError):
        crawl()
    assert mapper.files() == before


def test_the_state_becomes_private(crawl, mapper):
    mapper.state.chmod(0o644)
    assert crawl().state.stat().st_mode & 0o777 == 0o600


def test_commands_that_only_read_leave_it_in_format_1(served, site, mapper):
    dated = mapper.explain("/dated")
    assert (dated.listed, dated.lastmod, dated.chunk) == (True, "2023-05-06", 1)
    assert mapper.reason("/sold-out") == "not_found"
    served.routes["/failing"] = shop.page("/failing")
    report = asyncio.run(sitemapper.audit(shop.ORIGIN, state=mapper.state, proxy=site.origin, retries=0))
    assert mapper.paths(report.orphans) == ["/campaign"]
    assert mapper.state.read_bytes() == (FIXTURE / "state.db").read_bytes()


def migrates_within(size, state, on_excess):
    """In a process that may write only the first `size` bytes of any file."""
    if not (child := os.fork()):
        code = 1
        try:
            signal.signal(signal.SIGXFSZ, on_excess)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
            with holding(state, None):
                code = 0
        except PublishError as error:
            code = 4 if "free space" in str(error) else 1
        finally:
            os._exit(code)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, 4 if on_excess is signal.SIG_IGN else -signal.SIGXFSZ)
    return code == 0


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("on_excess", [signal.SIG_DFL, signal.SIG_IGN], ids=["killed", "full disk"])
def test_a_migration_that_is_cut_off_leaves_the_old_file_whole(served, mapper, tmp_path, on_excess):
    old = dump(mapper.state)
    with holding(mapper.state, None):
        pass
    new, outcomes = dump(mapper.state), []
    for size in itertools.count(4_000, 20_000):
        state = shutil.copyfile(FIXTURE / "state.db", tmp_path / f"{size}.db")
        if migrates_within(size, state, on_excess):
            break
        outcomes.append(dump(state))
        assert outcomes[-1] in (old, new)
        with holding(state, None):
            pass
        assert dump(state) == new
    assert (old[0], new[0]) == (1, 3)
    assert outcomes.count(old) >= 5
