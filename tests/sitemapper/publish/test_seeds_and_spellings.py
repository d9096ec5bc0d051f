"""Pages that are named by hand: as a seed, in an old sitemap, or in another Persian spelling."""

from urllib.parse import quote

import pytest

from crawler.errors import SiteError
from tests.support.site import Answer
from tests.support.theme import prose, themed


def urlset(url):
    xml = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>{url}</loc></url></urlset>'
    return Answer(xml)  # As text/html, like a script that forgot its header.


def test_a_seed_is_a_page_or_a_sitemap_by_its_content(site, mapper):
    for path in ("/", "/campaign", "/mapped"):
        site.page(path)
    site.routes["/map"] = urlset(site.url("/mapped"))
    assert mapper.crawl(seed=[site.url("/campaign"), site.url("/map")]).listed() == {"/", "/campaign", "/mapped"}


def test_an_adopted_sitemap_that_is_gone_stops_no_run_after_the_state_is_lost(site, mapper):
    site.page("/")
    site.page("/orphan")
    site.routes["/old.xml"] = urlset(site.url("/orphan"))
    mapper.crawl(adopt=[site.url("/old.xml")])
    del site.routes["/old.xml"]
    mapper.state.unlink()
    for _ in range(2):
        assert mapper.crawl(adopt=[site.url("/old.xml")]).listed() == {"/", "/orphan"}
    with pytest.raises(SiteError):
        mapper.crawl(adopt=[site.url("/mistyped.xml")])


@pytest.mark.parametrize(
    ("right", "typed"), [("یک-کتاب", "يك-كتاب"), ("می\u200cروم", "میروم"), ("سال-۱۴۰۳", "سال-1403")]
)
def test_the_spelling_of_the_title_is_listed_and_explain_points_to_it(site, mapper, right, typed):
    page, right, typed = Answer(themed(right, prose("book"))), "/" + quote(right), "/" + quote(typed)
    site.routes |= {right: page, typed: page}
    site.page("/", [right])
    assert mapper.crawl().explain(typed).message.endswith(site.url(right))
    site.page("/", [typed, right])
    assert mapper.crawl().listed() == {"/", right}
