import json

import pytest

import sitemapper
from sitemapper.state.history import KEPT_CHANGES

PATHS = [f"/{name}" for name in "abcdefghijkl"]


def changes(mapper, since):
    rows = sitemapper.changes(state=mapper.state, since=since)
    return [(row.url.removeprefix(mapper.origin), row.change, row.detail) for row in rows]


@pytest.fixture
def crawled(site, mapper, clock):
    site.page("/", links=PATHS)
    for path in PATHS:
        site.page(path)
    mapper.crawl()
    clock.advance(days=10)
    return mapper


def test_changes_span_runs_and_say_what_happened(site, crawled, clock):
    site.page("/a", body="<p>The shop is now open on Sundays, from ten until four.</p>")
    crawled.crawl()
    clock.advance(days=1)
    del site.routes["/b"]
    crawled.crawl().crawl()
    site.page("/c", body="<p>This edit is only seen by a dry run, and is no change yet.</p>")
    crawled.crawl(dry_run=True)

    edit, removal = changes(crawled, "7d")
    assert edit[:2] == ("/a", "changed")
    assert "Sundays" in edit[2]
    assert changes(crawled, "12H") == [removal] == [("/b", "removed", "not_found")]
    assert changes(crawled, "2001-01-01")[:13] == [(path, "added", None) for path in ["/", *PATHS]]


def test_old_changes_are_forgotten_and_that_is_said(crawled, clock, caplog):
    clock.advance(days=85)
    crawled.crawl()
    assert changes(crawled, "30d") == []
    assert "may be missing" not in caplog.text
    assert changes(crawled, "200d") == []
    assert "may be missing" in caplog.text


def test_the_record_is_bounded(command, tmp_path):
    (tmp_path / "urls.txt").write_text("".join(f"https://shop.test/{n}\n" for n in range(KEPT_CHANGES + 50)))
    state = tmp_path / "built.db"
    command.run("build", tmp_path / "urls.txt", "--out", tmp_path / "built", "--state", state)
    done = command.run("changes", "--state", state, "--json")
    assert len(done.stdout.splitlines()) == KEPT_CHANGES
    assert list(json.loads(done.stdout.partition("\n")[0])) == ["time", "url", "change", "detail"]
    assert "may be missing" in done.stderr


@pytest.mark.parametrize("since", ["monday", "7", "1/2/2026", "", "2999-01-01", "0001-01-01", "-3d"])
def test_a_time_that_cannot_be_meant_is_refused(mapper, since):
    with pytest.raises(sitemapper.InputError, match="--since"):
        changes(mapper, since)
