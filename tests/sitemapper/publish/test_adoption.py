"""Taking over another tool's sitemap."""

import pytest

from sitemapper import InputError, PublishError, SiteError
from sitemapper.jobs.building import run_build
from sitemapper.settings import Settings
from tests.support.site import Answer

NS = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'
DATES = {"/page-0": "2021-03-04", "/page-1": "2022-01-01T10:00:00+03:30", "/campaign": "2020-05-06"}


def urlset(origin, dates):
    entries = "".join(f"<url><loc>{origin}{path}</loc><lastmod>{day}</lastmod></url>" for path, day in dates.items())
    return f"<urlset {NS}>{entries}</urlset>"


def index(origin, *names):
    children = "".join(f"<sitemap><loc>{origin}/{name}</loc></sitemap>" for name in names)
    return f"<sitemapindex {NS}>{children}</sitemapindex>"


@pytest.fixture
def theirs(site, mapper):
    """Another tool's index in the output folder. One of its two files has one of our names."""
    site.pages(2)
    site.page("/campaign")
    mapper.folder.mkdir()
    (mapper.folder / "posts.xml").write_text(urlset(site.origin, DATES))
    (mapper.folder / "sitemap-00001.xml").write_text(urlset(site.origin, {"/gone": "2019-01-01"}))
    (mapper.folder / "sitemap.xml").write_text(index(site.origin, "posts.xml", "sitemap-00001.xml"))
    return mapper.folder / "sitemap.xml"


def test_urls_and_dates_stay_and_the_replaced_files_are_kept(mapper, theirs, tmp_path):
    before = mapper.files()
    with pytest.raises(PublishError, match=f"--adopt {theirs}"):
        mapper.crawl()
    summary = mapper.crawl(adopt=theirs, no_gzip=True).summary
    assert (summary.added, summary.changed, summary.removed) == (1, 0, 1)
    assert mapper.lastmods() == {"/": None, **DATES}
    assert mapper.files()["posts.xml"] == before.pop("posts.xml")
    assert {path.name: path.read_bytes() for path in tmp_path.glob("state.db.adopted-*/*")} == before


@pytest.mark.parametrize("loses_state", [False, True])
def test_it_may_stay_on_the_cron_line(site, mapper, theirs, tmp_path, loses_state):
    before = mapper.crawl(adopt=theirs).files()
    if loses_state:
        mapper.state.unlink()
    assert (mapper.crawl(adopt=theirs).summary.removed, mapper.files()) == (0, before)
    site.page("/page-0", text="Edited")
    assert mapper.crawl(adopt=theirs).lastmods()["/page-0"] > "2025"
    assert len(list(tmp_path.glob("state.db.adopted-*"))) == 1


def test_a_deploy_may_bring_the_old_files_back(site, mapper, theirs, tmp_path):
    old = theirs.read_bytes()
    mapper.crawl(adopt=theirs)
    site.page("/page-0", text="Edited")
    before = mapper.crawl(adopt=theirs).files()
    theirs.write_bytes(old)
    assert (mapper.crawl(adopt=theirs).summary.removed, mapper.files()) == (0, before)
    assert len(list(tmp_path.glob("state.db.adopted-*"))) == 1


def test_a_refusal_or_a_dry_run_adopts_nothing(site, mapper, theirs):
    (mapper.folder / "posts.xml").write_text(urlset(site.origin, {f"/old-{n}": "2020-01-01" for n in range(30)}))
    before = mapper.files()
    with pytest.raises(PublishError, match="31 of the 31"):
        mapper.crawl(adopt=theirs)
    assert mapper.crawl(adopt=theirs, dry_run=True, max_loss=100).summary.removed == 31
    with pytest.raises(PublishError, match="not written by Sitemapper"):
        mapper.crawl()
    assert mapper.files() == before
    assert mapper.crawl(force=True).summary.removed == 0


def test_it_gives_no_right_to_files_that_are_not_the_sitemaps(site, mapper, theirs):
    with pytest.raises(PublishError, match=r"sitemap\.xml was not written by Sitemapper"):
        mapper.crawl(adopt=mapper.folder / "posts.xml")
    assert "/page-0" not in site.hits


def test_a_first_crawl_names_the_sites_sitemap_and_a_later_one_can_adopt_it(site, mapper, caplog):
    site.pages(2)
    site.page("/page-1", headers={"Last-Modified": "Tue, 02 Jan 2024 03:04:05 GMT"})
    site.page("/campaign")
    site.text("/robots.txt", f"Sitemap: {site.origin}/wp-sitemap.xml")
    site.routes["/wp-sitemap.xml"] = Answer(urlset(site.origin, {**DATES, "/": "2999-01-01"}), content_type="text/xml")
    mapper.crawl()
    assert f"--adopt {site.origin}/wp-sitemap.xml" in caplog.text
    expected = {"/": None, **DATES, "/page-1": "2024-01-02T03:04:05Z"}
    assert mapper.crawl(adopt=site.url("/wp-sitemap.xml")).lastmods() == expected
    del site.routes["/wp-sitemap.xml"]
    assert mapper.crawl(adopt=site.url("/wp-sitemap.xml")).lastmods() == expected


@pytest.mark.parametrize("setting", ["adopt", "seed"])
def test_a_url_is_fetched_as_given_while_a_copy_is_crawled(site, other_site, mapper, setting):
    site.pages(2)
    site.page("/campaign")
    other_site.routes["/sitemap.xml"] = Answer(urlset(other_site.origin, DATES), content_type="text/xml")
    mapper.crawl(public_url=other_site.origin, **{setting: other_site.url("/sitemap.xml")})
    assert other_site.url("/campaign") in mapper.listed()
    assert (list(other_site.hits), "/sitemap.xml" in site.hits) == (["/sitemap.xml"], False)


def test_a_sitemap_that_cannot_be_read_in_full_needs_force(mapper, theirs):
    (mapper.folder / "sitemap-00001.xml").unlink()
    with pytest.raises(SiteError, match=r"sitemap-00001\.xml could not be read in full"):
        mapper.crawl(adopt=theirs)
    assert mapper.crawl(adopt=theirs, force=True).lastmods() == {"/": None, **DATES}


def test_the_sitemap_of_another_site_is_refused(other_site, mapper, theirs):
    theirs.write_text(urlset(other_site.origin, DATES))
    with pytest.raises(InputError, match="--public-url"):
        mapper.crawl(adopt=theirs)


def test_build_adopts_too(site, mapper, theirs, tmp_path):
    (source := tmp_path / "list.txt").write_text("\n".join(map(site.url, DATES)))
    summary = run_build(str(source), Settings(out=str(mapper.folder), state=str(mapper.state), adopt=(str(theirs),)))
    assert (summary.added, summary.removed, mapper.listed()) == (0, 1, set(DATES))


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_table_is_adopted_with_its_dates(site, mapper, tmp_path, is_remote):
    site.pages(1)
    site.page("/campaign")
    table = f"url;lastmod\r\n{site.origin}/page-0;04.03.2021\r\n/campaign;25.05.2020\r\nhttps://other.test/;\r\n"
    site.text("/old.csv", table)
    (tmp_path / "old.csv").write_text(table)
    mapper.crawl(adopt=site.url("/old.csv") if is_remote else tmp_path / "old.csv")
    assert mapper.lastmods() == {"/": None, "/page-0": "2021-03-04", "/campaign": "2020-05-25"}
    assert not [path for path in site.hits if ";" in path]


def test_a_later_adoption_that_only_adds_dates_rewrites_the_file(site, mapper, tmp_path):
    site.pages(2)
    mapper.crawl()
    (tmp_path / "old.xml").write_text(urlset(site.origin, {"/page-0": "2021-03-04"}))
    assert mapper.crawl(adopt=tmp_path / "old.xml").lastmods() == {"/": None, "/page-0": "2021-03-04", "/page-1": None}
