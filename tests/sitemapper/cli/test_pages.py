"""`pages`, and `explain` after a crawl that was not published."""

import csv
import io
import json
import os

import pytest

import sitemapper
from crawler.reasons import Reason
from sitemapper import InputError, PublishError
from sitemapper.jobs.inspecting import list_pages
from sitemapper.settings import Settings
from tests.support.site import Answer

NOINDEX = '<meta name="robots" content="noindex">'


def rows(mapper, *reasons, **settings):
    with list_pages(Settings(state=str(mapper.state), **settings), reasons) as found:
        found = list(found)
    assert len({row.url for row in found}) == len(found)
    return {row.url.removeprefix(mapper.origin): row for row in found}


def changes(mapper):
    return {path: (row.listed, row.change, row.reason) for path, row in rows(mapper).items() if row.change}


def test_the_summary_names_a_command_that_gives_a_spreadsheet(site, command):
    site.page("/", ["/a", "/hidden", "/old"])
    site.page("/a", head="<title>=1+1 چای</title>")
    site.page("/hidden", head=NOINDEX)
    site.routes["/old"] = Answer(status=301, headers={"Location": "/a"})
    assert f"sitemapper pages {site.url()} --out www " in command.run("crawl", site.url(), "-o", "www").stdout
    site.forget()
    text = command.run("pages", site.url(), "--out", "www", env=os.environ | {"PYTHONIOENCODING": "ascii"}).stdout
    assert text.startswith(
        "\ufeffurl,listed,reason,detail,status,title,depth,lastmod,change,linked_from,address,kind,rule\n"
    )
    table = {row[0]: row[1:] for row in csv.reader(io.StringIO(text))}
    assert table[site.url("/a")][:9] == ["true", "ok", "", "200", "'=1+1 چای", "1", "", "added", site.url()]
    assert table[site.url("/a")][9:] == [site.url("/a"), "/a$", "not_derived"]
    assert table[site.url("/old")][:4] == ["false", "redirect", site.url("/a"), "301"]
    lines = command.run("pages", "--json", "--reason", "NoIndex,redirect").stdout.splitlines()
    assert [json.loads(line)["url"] for line in lines] == [site.url("/hidden"), site.url("/old")]
    assert "Did you mean noindex" in command.run("pages", "--reason", "no-index", exit=2).stderr
    assert not site.seen


def test_a_dry_run_shows_the_changes_that_the_real_run_then_makes(site, mapper):
    paths = site.pages(6)
    mapper.crawl()
    site.page("/page-0", ["/new"], text="Edited")
    site.page("/new")
    site.routes |= {"/page-1": Answer(status=410), "/page-3": Answer(status=500)}
    expected = {
        "/new": (True, "added", "ok"),
        "/page-0": (True, "changed", "ok"),
        "/page-1": (False, "removed", "not_found"),
        "/page-2": (False, "removed", "excluded"),
    }
    settings = {"exclude": "/page-2", "retries": 0}
    assert changes(mapper.crawl(dry_run=True, **settings)) == expected
    new, gone = mapper.explain("/new"), mapper.explain("/page-1")
    assert (new.listed, new.would_be_listed, gone.listed, gone.would_be_listed) == (False, True, True, False)
    assert changes(mapper.crawl(**settings)) == expected
    assert (
        {path for path, row in rows(mapper).items() if row.listed}
        == mapper.listed()
        == {*paths, "/new"} - {"/page-1", "/page-2"}
    )
    assert rows(mapper)["/page-0"].lastmod == mapper.lastmods()["/page-0"] is not None
    assert mapper.explain("/new").file == "sitemap-00001.xml.gz"
    assert changes(mapper.crawl(**settings)) == {}


def test_what_the_guard_refused_to_remove_can_be_seen(site, mapper):
    paths = site.pages(12)
    mapper.crawl()
    site.routes |= dict.fromkeys(paths[1:], Answer(status=404))
    with pytest.raises(PublishError):
        mapper.crawl()
    assert changes(mapper) == dict.fromkeys(paths[1:], (False, "removed", "not_found"))


def test_a_removed_url_that_the_crawl_never_met_has_its_row(site, mapper):
    site.pages(3)
    mapper.crawl()
    site.page("/", ["/page-0", "/page-1"])
    mapper.crawl(drop_unlinked=True)
    assert {path: row.change for path, row in rows(mapper, Reason.UNLINKED).items()} == {"/page-2": "removed"}


def test_another_site_is_not_on_record(site, mapper):
    site.pages(1)
    with pytest.raises(InputError, match="No crawl of that site"):
        rows(mapper.crawl(), url="https://other.test")


def test_a_built_sitemap_has_pages_too(command):
    for paths in ("abc", "abd"):
        command.run("build", "-", stdin="".join(f"https://shop.test/{path}\n" for path in paths))
    found = map(json.loads, command.run("pages", "--json").stdout.splitlines())
    assert {row["url"][-1]: (row["listed"], row["change"]) for row in found} == {
        "a": (True, None),
        "b": (True, None),
        "c": (False, "removed"),
        "d": (True, "added"),
    }


def test_the_last_crawl_answers_unless_a_folder_is_named(site, other_site, mapper, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    site.page("/")
    mapper.crawl(state=None, out=None)  # A trial, into ./sitemap.
    assert not sitemapper.explain("/page-0").listed
    assert "several crawls" not in caplog.text

    site.pages(1)
    mapper.crawl(state=None, out="www")
    assert sitemapper.explain("/page-0").listed
    assert len(list(sitemapper.pages(site.url()))) == 2
    assert caplog.text.count(f"several crawls, that of {site.origin} in") == 2

    other_site.page("/")
    mapper.crawl(other_site.url(), state=None, out="other")
    caplog.clear()
    assert not sitemapper.explain("/page-0", out="sitemap").listed
    assert sitemapper.explain(other_site.url()).listed
    assert "several crawls" not in caplog.text
    assert [row.url for row in sitemapper.pages()] == [site.url(), site.url("/page-0")]  # The site of ./sitemap.
    monkeypatch.chdir(tmp_path / "www")
    assert sitemapper.explain("/").url == other_site.url()
    (tmp_path / "site.toml").write_text(f'url = "{site.url()}"')
    assert sitemapper.explain("/", config=tmp_path / "site.toml").url == site.url()
    with pytest.raises(sitemapper.InputError, match="on record for wwww"):
        sitemapper.kinds(out="wwww")
