import asyncio
import subprocess
import sys
from contextlib import aclosing
from datetime import UTC, date, datetime

import psutil
import pytest

import crawler


def test_pages_are_yielded(site):
    site.page("/", ["/a", "/gone"], head="<title>خانه</title>", body='<img src="/i.png">')
    site.page("/a", head='<meta name="robots" content="noindex"><link rel="canonical" href="/">')

    async def collect():
        return [page async for page in crawler.crawl(site.url())]

    home = site.url()
    assert asyncio.run(collect()) == [
        crawler.Page(url=home, title="خانه", depth=0, noindex=False, canonical=None, images=(site.url("/i.png"),)),
        crawler.Page(url=site.url("/a"), title="", depth=1, noindex=True, canonical=home, images=()),
    ]


@pytest.mark.parametrize(
    ("stated", "modified"),
    [("2024-01-02", date(2024, 1, 2)), ("2024-01-02T06:34:00+03:30", datetime(2024, 1, 2, 3, 4, tzinfo=UTC))],
)
def test_a_page_has_its_own_date_and_its_alternates(site, stated, modified):
    head = f'<meta property="article:modified_time" content="{stated}"><link rel="alternate" hreflang="fa" href="/fa">'
    site.page("/", head=head)

    async def collect():
        return [page async for page in crawler.crawl(site.url(), public_url="https://shop.test")]

    [page] = asyncio.run(collect())
    assert (page.modified, page.alternates) == (modified, (("fa", "https://shop.test/fa"),))


def test_the_crawl_waits_for_its_caller_and_ends_with_it(site):
    site.pages(500)
    before = set(psutil.Process().children())

    async def take_one():
        async with aclosing(crawler.crawl(site.url())) as pages:
            await anext(pages)
            await asyncio.sleep(0.3)
        return asyncio.all_tasks()

    assert len(asyncio.run(take_one())) == 1
    assert len(site.seen) < 60
    assert set(psutil.Process().children()) <= before


@pytest.mark.parametrize(
    ("settings", "error", "cause"),
    [({}, crawler.SiteError, "404"), ({"max_dept": 1}, crawler.InputError, "Did you mean max_depth")],
)
def test_errors_reach_the_caller(site, settings, error, cause):
    async def first():
        return await anext(crawler.crawl(site.url(), **settings))

    with pytest.raises(error, match=cause):
        asyncio.run(first())


def test_a_script_needs_no_main_guard_and_nothing_is_printed(site, tmp_path):
    site.page("/", head='<link rel="canonical" href="file:///warned-of">')
    script = tmp_path / "script.py"
    script.write_text(
        f"import asyncio, sitemapper\nprint('once')\nprint(asyncio.run(sitemapper.generate({site.url()!r})).listed)"
    )
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("once\n1\n", "")
