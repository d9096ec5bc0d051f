"""Night after night: cheap requests, truthful dates, stable files, and nothing lost to an accident."""

import shutil
import time
from datetime import UTC, datetime, timedelta

import pytest

from sitemapper import InputError, PublishError, SiteError
from tests.support.site import Answer, document, words

OLD = {"Last-Modified": "Tue, 02 Jan 2024 03:04:05 GMT"}
TAGGED = {"ETag": '"1"'}
NOINDEX = '<meta name="robots" content="noindex">'


def changes(mapper):
    return mapper.summary.added, mapper.summary.changed, mapper.summary.removed


def test_an_unchanged_site_costs_304s_and_touches_nothing(site, mapper):
    site.pages(20, headers=TAGGED, body='<img src="/i.png">')
    before = mapper.crawl().files()
    stamps = [path.stat().st_mtime_ns for path in (mapper.folder, *sorted(mapper.folder.iterdir()))]
    assert mapper.crawl().files() == before
    assert site.statuses[304] == 20
    assert [path.stat().st_mtime_ns for path in (mapper.folder, *sorted(mapper.folder.iterdir()))] == stamps
    mapper.crawl(restart=True)
    assert (site.statuses[304], changes(mapper)) == (0, (0, 0, 0))


def test_an_etag_that_apache_marks_is_offered_without_the_mark_too(site, mapper):
    def apache(request):
        if '"1"' in (request.headers["If-None-Match"] or ""):
            return Answer(status=304)
        return Answer(document("a"), headers={"etag": '"1-gzip"', **OLD})

    site.page("/", ["/a"])
    site.routes["/a"] = apache
    assert [mapper.crawl().site.statuses[304] for _ in range(3)] == [0, 1, 1]


def test_new_rules_apply_to_pages_that_answer_304(site, mapper):
    site.page("/", ["/hub"])
    site.page("/hub", ["/a", "/b", "/c?x=1", "/d"], headers=TAGGED, body='<img src="/i.png">')
    for path in ("/a", "/b", "/c?x=1", "/c", "/deep"):
        site.page(path, headers=TAGGED)
    site.page("/d", ["/deep"], headers=TAGGED)
    mapper.crawl()
    site.text("/robots.txt", "User-agent: *\nDisallow: /a")
    assert mapper.crawl(exclude="/b", no_images=True).listed() == {"/", "/hub", "/c?x=1", "/d", "/deep"}
    assert mapper.texts("/hub", "{*}image/{*}loc") == []
    assert mapper.crawl(strip_param="x").listed() == {"/", "/hub", "/b", "/c", "/d", "/deep"}
    assert mapper.crawl(strip_param="x", max_depth=1, force=True).listed() == {"/", "/hub"}


def test_a_noindex_header_comes_and_goes_though_the_etag_stays(site, mapper):
    def page(request):
        body, status = ("", 304) if request.headers["If-None-Match"] else (document("a"), 200)
        return Answer(body, status, headers={"etag": '"1"', **extra})

    site.pages(3)
    site.routes["/page-0"] = page
    for extra in ({}, {"X-Robots-Tag": "noindex"}, {}):
        assert ("/page-0" in mapper.crawl().listed()) is not bool(extra)


def test_only_an_edit_moves_a_date(site, mapper):
    site.pages(3, headers=OLD)
    mapper.crawl()
    site.pages(3, headers={"Last-Modified": "Mon, 03 Mar 2025 00:00:00 GMT"}, body="<script>build2</script>")
    site.page("/page-1", text="Edited", headers={"Last-Modified": "Tue, 04 Mar 2025 00:00:00 GMT"})
    site.page("/page-2", text="Edited in silence", headers=OLD)
    dates = mapper.crawl().lastmods()
    assert (dates["/page-0"], dates["/page-1"]) == ("2024-01-02T03:04:05Z", "2025-03-04T00:00:00Z")
    assert datetime.now(UTC) - datetime.fromisoformat(dates["/page-2"]) < timedelta(minutes=5)
    assert changes(mapper) == (0, 2, 0)


def test_chunks_are_stable_room_is_reused_and_the_index_dates_them(site, mapper):
    paths = site.pages(29)
    before = mapper.crawl(max_urls_per_file=10).files()
    site.routes["/page-0"] = Answer(status=410)
    site.page("/zebra")
    site.page("/", [*paths, "/zebra"])
    assert mapper.crawl(max_urls_per_file=10).summary.written == ["sitemap-00001.xml.gz", "sitemap.xml"]
    lines = zip(before["sitemap.xml"].splitlines(), mapper.files()["sitemap.xml"].splitlines(), strict=True)
    assert [b"00001" in old for old, new in lines if old != new] == [True]
    assert [len(chunk) for chunk in mapper.crawl(max_urls_per_file=7, no_gzip=True).chunks().values()] == [
        7,
        7,
        7,
        7,
        2,
    ]
    assert set(mapper.files()) == {"sitemap.xml", *mapper.chunks()}


@pytest.mark.parametrize("failure", [Answer(status=500), Answer(status=403), None], ids=["500", "403", "hang-up"])
def test_a_failing_page_keeps_its_place_and_links_for_seven_days(site, mapper, clock, failure):
    site.pages(4)
    site.page("/page-0", ["/leaf"], body='<img src="/i.png">')
    site.page("/leaf")
    before = mapper.crawl().files()
    site.routes["/page-0"] = failure
    assert mapper.crawl(retries=0, drop_unlinked=True).files() == before
    assert mapper.summary.failing == 1
    clock.advance(days=7, seconds=-60)
    assert mapper.crawl(retries=0, drop_unlinked=True).files() == before
    clock.advance(seconds=120)
    assert not {"/page-0", "/leaf"} & mapper.crawl(retries=0, drop_unlinked=True).listed()


def test_a_bad_night_for_a_page_lists_none_of_its_copies(site, mapper):
    site.page("/", ["/a", "/a-copy", "/a-print"])
    site.page("/a")
    site.routes["/a-copy"] = site.routes["/a"]
    site.page("/a-print", head='<link rel="canonical" href="/a">')
    before = mapper.crawl().files()
    site.routes["/a"] = Answer(status=500)
    assert mapper.crawl(retries=0).files() == before


@pytest.mark.parametrize(("days", "returns"), [(29, True), (31, False)])
def test_a_removed_page_is_tried_for_thirty_days(site, mapper, clock, days, returns):
    paths = site.pages(3, headers=OLD)
    mapper.crawl()
    site.page("/", paths[2:])
    site.routes["/page-0"] = Answer(status=404)
    assert "/page-0" not in mapper.crawl().listed()
    clock.advance(days=days)
    mapper.crawl()
    site.page("/page-0")
    assert mapper.crawl().lastmods().get("/page-0") == ("2024-01-02T03:04:05Z" if returns else None)


def test_explain_remembers_when_and_why_a_page_was_removed(site, mapper, clock):
    site.pages(3)
    mapper.crawl()
    site.page("/page-0", head=NOINDEX)
    mapper.crawl()
    day = clock.moment().date()
    clock.advance(days=3)
    site.routes["/page-0"] = Answer(status=404)
    assert mapper.crawl().explain("/page-0").message.endswith(f"removed from the sitemap on {day} (noindex).")


def test_the_guard_names_the_reasons_and_a_refusal_leaves_no_trace(site, mapper):
    paths = site.pages(30, headers=OLD)
    before = mapper.crawl().files()
    site.routes |= dict.fromkeys(paths[1:15], Answer(status=404))
    for path in paths[15:20]:
        site.page(path, head=NOINDEX)
    site.page(paths[-1], text="Defaced")
    with pytest.raises(PublishError, match=r"(?s)19 of the 31.*14 not_found.*5 noindex.*--force"):
        mapper.crawl()
    site.pages(30, headers=OLD)
    assert mapper.crawl().files() == before


def test_a_dry_run_reports_and_changes_nothing(site, mapper):
    site.pages(3)
    assert mapper.crawl(dry_run=True).summary.listed == 4
    assert not mapper.folder.exists()
    before = mapper.crawl().files()
    site.pages(4)
    assert (changes(mapper.crawl(dry_run=True)), mapper.files()) == ((1, 1, 0), before)
    assert changes(mapper.crawl()) == (1, 1, 0)


def test_max_time_goes_on_where_it_stopped_and_so_does_max_pages(site, mapper):
    paths = site.pages(60)
    site.routes |= dict.fromkeys(paths[1:], lambda r: time.sleep(0.05) or Answer(document(words(r.path))))
    assert not mapper.crawl(max_time=0.2, concurrency=2).summary.complete
    done = mapper.listed() - {"/"}
    assert mapper.crawl().listed() == set(paths)
    assert done
    assert not done & set(site.hits)
    first = set(mapper.crawl(max_pages=5).site.hits)
    assert len(set(mapper.crawl(max_pages=5).site.hits) - first) == 4
    assert mapper.listed() == set(paths)


def damage(state):
    data = bytearray(state.read_bytes())
    data[8192:] = b"\xff" * (len(data) - 8192)
    state.write_bytes(data)


@pytest.mark.parametrize(
    "accident",
    [
        lambda state: state.unlink(),
        lambda state: state.write_text("junk" * 99),
        lambda state: state.write_text(""),
        damage,
    ],
    ids=["lost", "overwritten", "emptied", "damaged"],
)
def test_without_its_state_a_crawl_keeps_dates_chunks_and_the_guard(site, mapper, caplog, accident):
    site.pages(12, headers=OLD)
    mapper.crawl(max_urls_per_file=10)
    paths = site.pages(25, body='<img src="/i.png">')
    site.page("/", paths[2:])
    before = mapper.crawl(max_urls_per_file=10).files()
    accident(mapper.state)
    site.routes["/page-1"] = Answer(status=500)
    assert mapper.crawl(max_urls_per_file=10, retries=0).files() == before
    assert "taken from the files" in caplog.text
    accident(mapper.state)
    site.routes |= dict.fromkeys(paths[1:], Answer(status=404))
    with pytest.raises(PublishError, match="--force"):
        mapper.crawl()


def test_a_state_from_an_old_backup_yields_to_the_files(site, mapper, clock, tmp_path):
    site.pages(3)
    shutil.copy(mapper.crawl().state, tmp_path / "backup")
    site.page("/page-0", text="Edited")
    before = mapper.crawl().files()
    shutil.copy(tmp_path / "backup", mapper.state)
    clock.advance(days=1)
    assert mapper.crawl().files() == before


def test_lost_files_come_back_the_same(site, mapper):
    site.pages(3)
    before = mapper.crawl(format="rss").files()
    shutil.rmtree(mapper.folder)
    assert mapper.crawl(format="rss").files() == before


@pytest.mark.parametrize(
    ("change", "cause"),
    [("PRAGMA user_version = 4", "newer Sitemapper"), ("PRAGMA application_id = 7", "another program")],
)
def test_a_state_that_is_not_ours_to_read_is_refused_and_kept(site, mapper, change, cause):
    site.pages(1)
    mapper.crawl().sql(change)
    before = mapper.state.read_bytes()
    with pytest.raises(InputError, match=cause):
        mapper.crawl()
    assert mapper.state.read_bytes() == before


def test_the_state_does_not_grow_from_run_to_run(site, mapper):
    def night(number):
        body = "".join(f'<a rel="nofollow" href="/like?n={number}-{n}"></a>' for n in range(200))
        site.page("/", [f"/gone-{number}", "/hub"], body=body)
        site.page("/hub", ["/leaf"], headers=TAGGED)
        site.page("/leaf")
        assert mapper.crawl().listed() == {"/", "/hub", "/leaf"}
        return mapper.sql("SELECT count(*) FROM urls")

    assert night(0) == night(1) == night(2)


def test_a_move_to_https_keeps_the_dates_and_another_site_meets_the_guard(site, mapper):
    site.pages(3, headers=OLD)
    mapper.crawl(public_url="http://shop.test")
    site.pages(3)
    dates = mapper.crawl(public_url="https://www.shop.test").lastmods()
    assert dates["https://www.shop.test/page-0"] == "2024-01-02T03:04:05Z"
    with pytest.raises(PublishError, match="4 off_site"):
        mapper.crawl(public_url="https://other.test")


def test_an_outage_changes_nothing(site, mapper):
    site.pages(3)
    before = mapper.crawl().files()
    site.routes["/"] = Answer(status=503)
    with pytest.raises(SiteError, match="503"):
        mapper.crawl(retries=0)
    assert mapper.files() == before


def test_a_collapse_cannot_pass_the_guard_in_instalments(site, mapper):
    paths = site.pages(60)
    mapper.crawl()
    site.routes |= dict.fromkeys(paths[1:], lambda _: time.sleep(0.03) or Answer(status=404))
    with pytest.raises(PublishError, match="not_found"):
        for _ in range(10):
            mapper.crawl(max_time=0.01, concurrency=1)
    assert len(mapper.listed()) > 48


def test_a_capped_dry_run_is_not_resumed(site, mapper):
    site.pages(40)
    mapper.crawl(dry_run=True, max_time=0.01, concurrency=1)
    site.page("/page-0", ["/new"])
    site.page("/new")
    assert "/new" in mapper.crawl().listed()


def test_session_ids_on_images_change_no_file(site, mapper):
    site.routes["/"] = lambda _: Answer(document("home", body=f'<img src="/i.php?n=1&PHPSESSID={time.time_ns()}">'))
    assert mapper.crawl().texts("/", "{*}image/{*}loc") == ["/i.php?n=1"]
    assert mapper.crawl().summary.written == []


@pytest.mark.parametrize(
    ("etags", "changed"), [(('"65a1-4"', '"67c2-4"'), 0), (('"d41d8cd9"', '"0cc175b9"'), 1)], ids=["time", "content"]
)
def test_a_document_of_the_same_size(site, mapper, etags, changed):
    site.page("/", ["/a.pdf"])
    for etag in etags:
        site.routes["/a.pdf"] = Answer("%PDF", content_type="application/pdf", headers={"ETag": etag})
        mapper.crawl()
    assert mapper.summary.changed == changed
