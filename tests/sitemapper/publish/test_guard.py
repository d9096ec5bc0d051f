"""What the guard refuses, what it only says, and what a refusal leaves in the folder."""

import logging
import shutil
from collections import Counter

import pytest

from crawler.urls.scope import Scope
from sitemapper import PublishError
from sitemapper.jobs.building import run_build
from sitemapper.publish.guard import excessive_loss, less_junk
from sitemapper.publish.publisher import Publisher
from sitemapper.settings import Settings
from sitemapper.state.draft import Departure
from sitemapper.state.ledger import Ledger
from sitemapper.state.open import holding
from sitemapper.state.schema import RecentSitemap
from tests.support.site import Answer

NOINDEX = '<meta name="robots" content="noindex">'


@pytest.fixture
def build(mapper, tmp_path):
    def run(numbers, **settings):
        (source := tmp_path / "list.txt").write_text("".join(f"https://shop.test/{n}\n" for n in numbers))
        return run_build(str(source), Settings(out=str(mapper.folder), state=str(mapper.state), **settings))

    return run


def trouble(caplog):
    """What even --quiet prints."""
    return " ".join(record.getMessage() for record in caplog.records if record.levelno >= logging.ERROR)


@pytest.mark.parametrize(
    ("sizes", "lost", "junk", "listed", "expected"),
    [
        pytest.param([100], {0: 21}, {}, 79, (21, 100), id="too much in one night"),
        pytest.param([100, 85], {0: 15}, {}, 70, (30, 100), id="night by night"),
        pytest.param([100, 100, 100], {0: 15}, {}, 100, None, id="pages come and go"),
        pytest.param([100, 70], {}, {}, 70, None, id="nothing goes tonight"),
        pytest.param([4, 2], {0: 1}, {}, 1, None, id="a tiny site shrinks"),
        pytest.param([21, 221], {0: 20}, {}, 201, (20, 21), id="junk hides the loss"),
        pytest.param([300], {}, {0: 200}, 100, None, id="only junk goes"),
        pytest.param([300], {0: 30}, {0: 200}, 70, (30, 100), id="pages go with the junk"),
        pytest.param([300, 300], {0: 5}, {0: 200}, 95, None, id="junk is no loss against last week either"),
    ],
)
def test_excessive_loss(sizes, lost, junk, listed, expected):
    sitemaps = less_junk([RecentSitemap(number, size, 0) for number, size in enumerate(sizes)], Counter(junk))
    loss = excessive_loss(sitemaps, Counter(lost), listed, 20)
    assert (loss and (loss.urls, loss.sitemap.listed)) == expected


@pytest.mark.parametrize(("days", "is_refused"), [(1, True), (6, True), (8, False)])
def test_losses_add_up_over_a_week(build, clock, days, is_refused):
    build(range(100))
    clock.advance(days=1)
    build(range(85))
    clock.advance(days=days)
    if is_refused:
        with pytest.raises(PublishError, match=r"(?s)30 of the 100 URLs that were listed on.*15 not in the list"):
            build(range(70))
    else:
        assert build(range(70)).removed == 15


@pytest.mark.parametrize("consent", [{"force": True}, {"max_loss": 60}], ids=str)
def test_a_loss_that_was_meant_is_not_held_against_later_runs(build, consent):
    build(range(100))
    build(range(50), **consent)
    assert build(range(49)).removed == 1


def test_a_site_whose_pages_are_all_replaced_in_a_week_passes(build, clock):
    for night in range(10):
        clock.advance(days=1)
        assert build(range(15 * night, 15 * night + 100)).listed == 100


def test_sudden_growth_is_said_and_does_not_disarm_the_guard(build, caplog):
    build(range(20))
    build(range(110))
    assert not trouble(caplog)
    build(range(400))
    assert "grows from 110 to 400" in trouble(caplog)
    with pytest.raises(PublishError, match="20 of the 20 URLs"):
        build(range(20, 400))


def test_junk_goes_without_the_guard_and_is_not_asked_for_again(build, mapper):
    build(range(100))
    settings, scope = Settings(out=str(mapper.folder)), Scope("https://shop.test", "https://shop.test")
    with holding(mapper.state, mapper.folder) as db:
        ledger = Ledger(db)
        draft = ledger.begin_draft()
        draft.add(ledger.published(f"/{number}") for number in range(30))
        draft.note_departures(lambda _: Departure("view", is_loss=False))
        publisher = Publisher(ledger, draft, settings, scope, adoption=None)
        publisher.publish(publisher.review(on_change=None), on_accept=lambda: None)
        assert (ledger.removal("/99").reason, len(list(ledger.known_urls()))) == ("view", 30)
    assert build(range(29)).removed == 1
    with pytest.raises(PublishError, match="10 of the 29"):
        build(range(19))


def test_the_start_page_does_not_leave_in_silence(site, mapper, caplog):
    paths = site.pages(5)
    mapper.crawl()
    site.page("/", paths[1:], head=NOINDEX)
    assert mapper.crawl().summary.removal_reasons == {site.url(): "noindex"}
    assert "start page leaves" in trouble(caplog)
    assert "noindex" in trouble(caplog)


@pytest.mark.parametrize("deploy", ["wipes", "deletes a chunk", "rolls back"])
def test_a_refusal_puts_the_last_sitemap_back(site, mapper, tmp_path, caplog, deploy):
    site.pages(3)
    shutil.copytree(mapper.crawl(format="rss").folder, tmp_path / "release")
    paths = site.pages(12, body='<img src="/i.png">')
    before = mapper.crawl(format="rss").files()
    if deploy == "deletes a chunk":
        (mapper.folder / "sitemap-00001.xml.gz").unlink()
    else:
        shutil.rmtree(mapper.folder)
    if deploy == "rolls back":
        shutil.copytree(tmp_path / "release", mapper.folder)
    site.routes |= dict.fromkeys(paths[1:], Answer(status=404))
    with pytest.raises(PublishError, match="12 of the 13"):
        mapper.crawl(format="rss")
    assert mapper.files() == before
    assert "put back" in trouble(caplog)


@pytest.mark.parametrize("is_dry_run", [True, False], ids=["dry run", "another folder"])
def test_a_refusal_writes_nothing_elsewhere(build, mapper, tmp_path, is_dry_run):
    build(range(20))
    shutil.rmtree(mapper.folder)
    if not is_dry_run:
        mapper.folder = tmp_path / "elsewhere"
    with pytest.raises(PublishError, match="19 of the 20"):
        build([0], dry_run=is_dry_run)
    assert not mapper.folder.exists()


def test_an_older_sitemap_of_ours_does_not_outrank_the_state(site, mapper, tmp_path):
    site.page("/", ["/a"])
    site.page("/a")
    shutil.copytree(mapper.crawl().folder, tmp_path / "release")
    site.page("/a", text="Edited")
    site.page("/archive")
    (seeds := tmp_path / "seeds.txt").write_text("/archive")
    before = mapper.crawl(seed=seeds).files()
    shutil.copytree(tmp_path / "release", mapper.folder, dirs_exist_ok=True)
    assert mapper.crawl().files() == before


def test_dates_left_by_a_clock_that_ran_ahead_are_repaired(site, mapper, clock):
    site.pages(3)
    mapper.crawl(format="atom")
    clock.advance(days=400)
    site.page("/page-0", text="Edited")
    site.page("/page-1", text="Edited too")
    wrong_day = mapper.crawl(format="atom").lastmods()["/page-0"][:10]
    clock.advance(days=-399)
    site.routes["/page-1"] = Answer(status=500)
    before = mapper.crawl(format="atom", retries=0).files()
    today = clock.moment().date().isoformat()
    assert {path: when[:10] for path, when in mapper.lastmods().items() if when} == {"/page-0": today, "/page-1": today}
    assert [name for name, data in before.items() if wrong_day.encode() in data] == []
    clock.advance(days=1)
    assert mapper.crawl(format="atom", retries=0).files() == before


def test_a_clock_that_fell_back_publishes_nothing(site, mapper, clock):
    site.pages(2)
    mapper.crawl()
    site.page("/page-0", text="Edited")
    before = mapper.crawl().files()
    clock.advance(days=-3000)
    with pytest.raises(PublishError, match="clock"):
        mapper.crawl()
    clock.advance(days=3000)
    assert mapper.crawl().files() == before


def test_a_clock_that_fell_back_costs_no_edit_and_no_grace(site, mapper, clock):
    site.pages(2)
    mapper.crawl().crawl()
    site.page("/page-0", text="Edited")
    site.routes["/page-1"] = Answer(status=500)
    clock.advance(days=-3000)
    with pytest.raises(PublishError, match="clock"):
        mapper.crawl(retries=0)
    clock.advance(days=3000)
    dates = mapper.crawl(retries=0).lastmods()
    assert dates["/page-0"].startswith(f"{clock.moment():%Y}")
    assert "/page-1" in dates


@pytest.mark.parametrize("is_inherited", [True, False])
def test_copies_with_a_canonical_are_no_loss_only_in_an_inherited_sitemap(site, mapper, tmp_path, is_inherited):
    copies = [f"/tea?colour={number}" for number in range(12)]
    site.page("/", ["/tea", *copies])
    for path in ["/tea", *copies]:
        site.page(path)
    (old := tmp_path / "old.txt").write_text("\n".join(map(site.url, ["/", "/tea", *copies])))
    if not is_inherited:
        mapper.crawl()
    for path in copies:
        site.page(path, head='<link rel="canonical" href="/tea">')
    if is_inherited:
        assert mapper.crawl(adopt=str(old)).listed() == {"/", "/tea"}
    else:
        with pytest.raises(PublishError, match="12 canonical"):
            mapper.crawl()


@pytest.mark.parametrize("past", ["were copies", "were pages", "unknown"])
def test_pages_that_we_take_for_copies_are_a_loss(site, mapper, tmp_path, past):
    copies = [
        f"/tea/{word}" for word in ["ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen", "jay", "koi", "owl", "pig"]
    ]
    site.page("/", ["/tea", *copies])
    site.page("/tea")
    for path in copies:
        site.page(path)
    if past == "were pages":
        mapper.crawl()
    site.routes.update(dict.fromkeys(copies, site.routes["/tea"]))
    if past == "were copies":
        assert len(mapper.crawl(always_list=["/tea/*"]).listed()) == 14
    (old := tmp_path / "old.txt").write_text("\n".join(map(site.url, ["/", "/tea", *copies])))
    for _ in range(2):
        with pytest.raises(PublishError, match="12 duplicate"):
            mapper.crawl(adopt=str(old) if past == "unknown" else None)


def test_a_sign_in_wall_is_refused_without_a_memory_of_the_pages(site, mapper):
    paths = site.pages(49)
    before = mapper.crawl().files()
    mapper.state.unlink()
    site.routes |= dict.fromkeys(paths[5:], Answer('<title>Sign in</title><form><input type="password" name="word">'))
    with pytest.raises(PublishError, match="44 duplicate"):
        mapper.crawl()
    assert mapper.files() == before


def test_a_refusal_that_script_shells_cause_names_render(site, mapper):
    paths = site.pages(20)
    mapper.crawl()
    site.routes |= dict.fromkeys(paths, Answer('<title>App</title><div id="root"></div><script src="/a.js"></script>'))
    with pytest.raises(PublishError, match="add --render"):
        mapper.crawl()
