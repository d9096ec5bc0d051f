"""Reviewing a site by its kinds and doubts."""

import asyncio
import shlex

import pytest

import sitemapper
from tests.support.site import words

PRODUCTS = [f"/shop/{letter}-tea" for letter in "abcdefghijklmn"]
COPY = PRODUCTS[0] + "?print=1"


@pytest.fixture(autouse=True)
def shop(site):
    site.page("/", PRODUCTS)
    for path in PRODUCTS:
        for spelling in (path, path + "?print=1"):
            site.page(spelling, [path + "?print=1"], text=words(path))


def doubts(mapper):
    return mapper.paths(sitemapper.pages(state=mapper.state, doubts=True))


def listing(site, folder, *paths):
    (file := folder / "list.txt").write_text("\n".join(map(site.url, paths)))
    return file


def test_the_summary_gives_a_flag_that_lists_its_kind(command):
    [line] = [line for line in command.crawl("--dry-run").stdout.splitlines() if "--always-list" in line]
    assert shlex.split(line) == ["14", "--always-list", "/shop/*?print=*"]
    command.crawl(*shlex.split(line)[1:])
    rows = [(row.kind, row.reason, row.count) for row in sitemapper.kinds(state=command.state)]
    assert rows == [("/shop/*", "ok", 14), ("/shop/*?print=*", "ok", 14), ("/$", "ok", 1)]


def test_a_built_sitemap_has_kinds(command):
    command.run("build", "-", "--state", command.state, stdin="\n".join(f"https://shop.test{it}" for it in PRODUCTS))
    lines = command.run("pages", "--state", command.state, "--kinds").stdout.splitlines()
    assert lines == ["\ufeffkind,reason,count,example", "/shop/*,ok,14,https://shop.test/shop/a-tea"]


@pytest.mark.parametrize(("real", "typed"), [("/about/", "/about"), ("/2024", "/2024/")])
def test_explain_points_to_the_page_that_differs_by_a_closing_slash(site, mapper, real, typed):
    site.page("/", [real])
    site.page(real)
    mapper.crawl()
    assert mapper.explain(typed).message.endswith(f"another spelling: {site.url(real)}")
    assert "another spelling" not in mapper.explain(typed + "x").message


def test_the_guard_suggests_redirects_before_force(site, command):
    command.crawl()
    site.routes.clear()
    site.page("/")
    refused = command.crawl(exit=4)
    assert refused.stderr.index("redirect the old ones") < refused.stderr.index("--force")


def test_a_seed_and_the_menu_make_doubts(site, mapper, tmp_path):
    assert mapper.crawl().summary.doubts == 0
    assert mapper.crawl(seed=listing(site, tmp_path, COPY, "/gone")).summary.doubts == 1
    assert doubts(mapper) == [COPY]

    for path in [*PRODUCTS, COPY]:
        site.page(path, [COPY], text=words(path.partition("?")[0]))
    assert (mapper.crawl().summary.doubts, doubts(mapper)) == (1, [COPY])


@pytest.mark.parametrize("drop_unlinked", [False, True])
def test_a_dry_adoption_is_compared_with_the_old_sitemap(site, mapper, tmp_path, caplog, drop_unlinked):
    def changes():
        rows = sitemapper.pages(state=mapper.state)
        return {row.url.removeprefix(site.origin): row.change for row in rows if row.change}

    settings = {"adopt": listing(site, tmp_path, *PRODUCTS, COPY, "/gone"), "drop_unlinked": drop_unlinked}
    mapper.crawl(dry_run=True, **settings)
    assert changes() == {"/": "added", COPY: "removed", "/gone": "removed"}
    assert "--doubts` before you publish" in caplog.text

    mapper.crawl(dry_run=True)
    assert (set(changes().values()), doubts(mapper)) == ({"added"}, [])

    mapper.crawl(**settings).crawl(dry_run=True)
    assert (changes(), doubts(mapper)) == ({}, [COPY])


def test_a_sitemap_that_is_not_there_is_not_suggested(site, mapper, caplog):
    site.text("/robots.txt", f"Sitemap: {site.origin}/old.xml")
    mapper.crawl()
    assert "--adopt" not in caplog.text


def test_a_second_site_in_one_folder_is_told_to_take_its_own(other_site, mapper, tmp_path):
    before = mapper.crawl().files()
    other_site.pages(2)
    with pytest.raises(sitemapper.PublishError, match="Each site needs an --out of its own") as refusal:
        mapper.crawl(other_site.url(), state=tmp_path / "other.db")
    assert "--force" not in str(refusal.value)
    assert mapper.files() == before


def test_a_site_that_has_moved_can_follow_that_advice(site, other_site, mapper, tmp_path):
    mapper.crawl()
    other_site.routes, site.routes = site.routes, {}
    for path in ["/", *PRODUCTS]:
        site.redirect(path, other_site.url(path))
    new = {"state": tmp_path / "other.db"}
    with pytest.raises(sitemapper.PublishError, match="--adopt"):
        mapper.crawl(other_site.url(), **new)
    assert mapper.crawl(other_site.url(), adopt=mapper.folder / "sitemap.xml", **new).summary.moved == 15


def test_the_library_reads_a_config_file_and_keywords_override_it(site, mapper, tmp_path):
    (config := tmp_path / "site.toml").write_text(f'url = "{site.url()}"\nout = "www"\nstate = "a.db"\nmax_depth = 0')
    assert asyncio.run(sitemapper.generate(config=config, max_depth=None)).listed == 1
    assert asyncio.run(sitemapper.generate(config=config, max_depth=1)).listed == 15
    assert sitemapper.explain(PRODUCTS[0], config=config).listed
    assert (tmp_path / "www" / "sitemap.xml").exists()
