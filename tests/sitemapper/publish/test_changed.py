"""`crawl --changed`, as a publish hook runs it."""

import asyncio
import threading

import pytest
from msgspec.structs import replace

import sitemapper
from crawler.errors import InputError
from sitemapper.errors import BusyError, PublishError
from sitemapper.jobs import updating
from sitemapper.state.open import holding_state
from tests.support.site import Answer, words
from tests.support.theme import links, prose, themed


def counts(mapper):
    return mapper.summary.added, mapper.summary.changed, mapper.summary.removed


def generate(mapper, **settings):
    return sitemapper.generate(mapper.site.url(), out=mapper.folder, state=mapper.state, **settings)


def test_only_the_named_pages_and_their_new_links_are_asked(site, mapper):
    paths = site.pages(20)
    dates = mapper.crawl().lastmods()
    site.page("/new", ["/new/more", "/page-9"])
    site.page("/new/more")
    site.page("/page-1", text=words("edited"))
    site.page("/page-2", text=words("edited, and not named"))
    site.redirect("/page-3", "/renamed")
    site.page("/renamed")
    del site.routes["/page-4"]

    mapper.crawl(changed=[site.url("/new"), "/page-1", "/page-3", "/page-4"])

    listed = {*paths, "/new", "/new/more", "/renamed"} - {"/page-3", "/page-4"}
    assert (mapper.listed(), counts(mapper), mapper.errors()) == (listed, (3, 1, 2), [])
    assert {path for path in site.hits if path.startswith("/page")} == {"/page-1", "/page-3", "/page-4"}
    assert [path for path, date in mapper.lastmods().items() if date != dates.get(path)] == ["/page-1"]
    assert (mapper.reason("/page-4"), mapper.reason("/page-9")) == ("not_found", "ok")
    assert (mapper.crawl().listed(), mapper.summary.change_examples) == (listed, {"changed": [site.url("/page-2")]})


def test_a_new_url_is_judged_against_the_pages_that_stand(site, mapper):
    pages = {f"/{name}": themed(name, prose(name)) for name in words("names", 12).split()}
    first = min(pages)
    pages["/"] = themed("Home", links(pages))
    site.serve(pages.get)
    listed = mapper.crawl().listed()
    pages |= {f"{first}?print=1": pages[first], f"{first}-again": pages[first], "/new": themed("New", prose("new"))}
    mapper.crawl(changed=[f"{first}?print=1", f"{first}-again", "/new", first])
    assert (mapper.listed(), mapper.summary.left_out) == (listed | {"/new"}, {"duplicate": 2})


def test_only_the_chunks_that_change_are_written_and_a_damaged_one_is_mended(site, mapper):
    paths = site.pages(8)
    mapper.crawl(max_urls_per_file=3)
    (mapper.folder / "sitemap-00003.xml.gz").write_bytes(b"")
    site.page("/page-0", text=words("edited"))
    mapper.crawl(changed=["/page-0"], max_urls_per_file=3)
    assert sorted(mapper.summary.written) == ["sitemap-00001.xml.gz", "sitemap-00003.xml.gz", "sitemap.xml"]
    assert mapper.listed() == set(paths)
    assert mapper.crawl(changed=["/page-0"], max_urls_per_file=2).listed() == set(paths)
    assert max(map(len, mapper.chunks().values())) == 2


def test_a_translation_that_comes_and_goes_changes_its_original(site, mapper):
    tags = "".join(f'<link rel="alternate" hreflang="{code}" href="/{code}">' for code in ("en", "fa"))
    site.page("/", ["/fa"])
    site.page("/fa", head=tags)
    mapper.crawl()
    site.page("/en", head=tags)
    assert len(mapper.crawl(changed=["/en"]).entries()["/fa"].findall("{*}link")) == 2
    del site.routes["/en"]
    assert mapper.crawl(changed=["/en"]).entries()["/fa"].findall("{*}link") == []


def test_transform_gets_only_the_new_entries(site, mapper):
    def transform(entry):
        return replace(entry, priority=(entry.priority or 0) + 0.25)

    site.pages(1)
    mapper.crawl(transform=transform)
    site.page("/new")
    mapper.crawl(changed=["/new"], transform=transform)
    assert {entry.findtext("{*}priority") for entry in mapper.entries().values()} == {"0.25"}


def test_a_page_that_transform_moves_onto_another_is_listed_once(site, mapper):
    def transform(entry):
        return replace(entry, loc=entry.loc.replace("/page-1", "/new").replace("/page-0", "/zero"))

    site.pages(2)
    mapper.crawl(transform=transform, max_urls_per_file=1)
    site.page("/new")
    mapper.crawl(changed=["/new"], transform=transform, max_urls_per_file=1)
    assert (mapper.listed(), counts(mapper), mapper.errors()) == ({"/", "/zero", "/new"}, (1, 0, 1), [])


def test_a_budget_does_not_bring_back_the_answer_from_before(site, mapper):
    paths = site.pages(12)
    later = site.routes.pop("/page-11")
    mapper.crawl()
    site.routes["/page-11"] = later
    mapper.crawl(changed=["/page-11"])
    assert mapper.crawl(max_pages=2).listed() == set(paths)


def test_it_publishes_nothing_else_of_a_refused_crawl(site, mapper):
    paths = site.pages(20)
    mapper.crawl()
    for path in paths[5:]:
        del site.routes[path]
    with pytest.raises(PublishError):
        mapper.crawl()
    site.page("/new")
    assert mapper.crawl(changed=["/new"]).listed() == {*paths, "/new"}


def test_endless_new_links_are_left_for_a_whole_crawl(site, mapper, caplog):
    site.pages(1)
    mapper.crawl()
    site.serve(lambda path: path[1].isdigit() and themed(words(path, 2), links([f"{path}0", f"{path}1"])))
    assert mapper.crawl(changed=["/1"]).summary.added == 101
    assert "left for the next whole crawl" in caplog.text


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"changed": ["https://elsewhere.test/a"]}, "is not on"),
        ({"changed": [""]}, "not a web address"),
        ({"changed": ["/"], "follow_nofollow": True}, "another way than the last crawl"),
    ],
)
def test_bad_input_changes_nothing(site, mapper, settings, message):
    site.pages(1)
    files = mapper.crawl().files()
    with pytest.raises(InputError, match=message):
        mapper.crawl(**settings)
    assert mapper.files() == files


def test_it_needs_a_published_crawl(site, mapper):
    site.pages(1)
    for _ in ("no state", "a dry run"):
        with pytest.raises(InputError, match="earlier crawl"):
            mapper.crawl(changed=["/page-0"])
        mapper.crawl(dry_run=True)
    assert not mapper.files()


def test_a_dry_run_leaves_nothing_for_later(site, mapper):
    paths = site.pages(1)
    mapper.crawl()
    site.page("/new")
    assert counts(mapper.crawl(changed=["/new"], dry_run=True)) == (1, 0, 0)
    assert mapper.crawl().listed() == set(paths)


def test_a_page_that_fails_is_asked_again_by_the_next_run(site, mapper):
    site.pages(1)
    mapper.crawl()
    site.routes["/new"] = Answer(status=500)
    mapper.crawl(changed=["/new"], retries=0)
    site.page("/new")
    assert "/new" in mapper.crawl(changed=["/page-0"]).listed()


def test_a_burst_of_hooks_and_the_nightly_run_take_turns(site, mapper):
    async def burst():
        await asyncio.gather(*(generate(mapper, changed=[path]) for path in new), generate(mapper))

    paths, new = site.pages(2), [f"/new-{letter}" for letter in "abcde"]
    mapper.crawl()
    for path in new:
        site.page(path)
    asyncio.run(burst())
    assert mapper.listed() == {*paths, *new}


def test_a_hook_that_gives_up_is_served_when_the_running_crawl_ends(site, mapper, monkeypatch):
    async def hook_during_crawl():
        crawl = asyncio.create_task(generate(mapper))
        await asyncio.to_thread(has_begun.wait, 30)
        with pytest.raises(BusyError, match="URLs are saved"):
            await generate(mapper, changed=["/new"])
        may_end.set()
        return await crawl

    paths, has_begun, may_end = site.pages(2), threading.Event(), threading.Event()
    mapper.crawl()
    page = site.routes["/page-1"]
    site.routes["/page-1"] = lambda _: has_begun.set() or (may_end.wait(30) and page)
    site.page("/new")
    monkeypatch.setattr(updating, "PATIENCE_S", 0)
    assert asyncio.run(hook_during_crawl()).added == 1
    assert mapper.listed() == {*paths, "/new"}


def test_or_by_the_next_hook(site, mapper, monkeypatch):
    site.pages(2)
    mapper.crawl()
    site.page("/new")
    monkeypatch.setattr(updating, "PATIENCE_S", 0)
    with holding_state(mapper.state), pytest.raises(BusyError):
        mapper.crawl(changed=["/new"])
    assert "/new" in mapper.crawl(changed=["/page-0"]).listed()


def test_an_interrupted_crawl_resumes_after_it(site, mapper):
    paths = site.pages(30)
    mapper.crawl().interrupted(at="/page-3", concurrency=1)
    site.page("/new", ["/"])
    assert mapper.crawl(changed=["/new"]).listed() == {*paths, "/new"}
    assert len(site.seen) < 10
    assert (mapper.crawl().listed(), counts(mapper)) == ({*paths, "/new"}, (0, 0, 0))


def test_a_deleted_page_that_answers_200_leaves(site, mapper):
    pages = {f"/{name}": themed(name, prose(name)) for name in words("names", 12).split()}
    first = min(pages)
    pages["/"] = themed("Home", links(pages))
    site.serve(lambda path: pages.get(path) or themed("Oh dear", "<p>We have looked everywhere.</p>"))
    mapper.crawl()
    del pages[first]
    assert (mapper.crawl(changed=[first]).listed(), mapper.reason(first)) == (set(pages), "soft_404")


@pytest.mark.parametrize("typed", ["/چای", " /%DA%86%D8%A7%DB%8C\r\n", "/چای?utm_source=app#top"])
def test_an_address_is_taken_as_people_type_it(site, mapper, typed):
    site.pages(1)
    mapper.crawl()
    site.page("/%DA%86%D8%A7%DB%8C")
    assert "/%DA%86%D8%A7%DB%8C" in mapper.crawl(changed=[typed]).listed()


def test_a_hook_that_names_only_the_new_address_of_a_page_finds_the_move(site, mapper):
    post = Answer(themed("A post", prose("post")))
    site.page("/", ["/a"])
    site.routes["/a"] = post
    mapper.crawl()
    site.routes["/a-better-name"] = post
    site.redirect("/a", "/a-better-name")
    assert (mapper.crawl(changed=["/a-better-name"]).listed(), mapper.summary.moved) == ({"/", "/a-better-name"}, 1)
