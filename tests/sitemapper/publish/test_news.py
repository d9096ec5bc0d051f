"""Which pages are news, under what name and headline, and how the owner learns why."""

import calendar

import pytest

from tests.support.site import Answer, words

NOW = calendar.timegm((2026, 3, 9, 21, 0, 0))  # Half past midnight in Tehran.
FRESH = "2026-03-09T20:00:00Z"


def article(site, path, when=FRESH, *, title="Tea is up", lang="en"):
    stamp = f'<meta property="article:published_time" content="{when}">' if when else ""
    site.routes[path] = Answer(f'<html lang="{lang}"><title>{title}</title>{stamp}<p>{words(path)}</p>')


def news(mapper, tag):
    return {path: url.findtext(f".//{{*}}{tag}") for path, url in mapper.entries(news=True).items()}


@pytest.fixture(autouse=True)
def evening(clock):
    clock.set_to(NOW)


def test_rules_name_each_edition_and_explain_says_why_a_page_is_no_news(site, mapper):
    why = {
        "/a": 'news of Daily, under the headline "Tea is up"',
        "/fa/a": "news of روزنامه",
        "/ads/report": "news of Daily",
        "/ads/rates": "the rule for /ads/* says news = false",
        "/old": "over two days ago",
        "/soon": "in the future",
        "/about": "no time of publication",
        "/mute": "<html lang>",
        "/closed": "Googlebot-News",
    }
    site.page("/", why)
    site.text("/robots.txt", "User-agent: Googlebot-News\nDisallow: /closed")
    for path in why:
        when = {"/old": "2026-03-01", "/soon": "2026-03-09T23:00:00Z", "/about": None}.get(path, FRESH)
        article(site, path, when, lang="" if path == "/mute" else "en")
    rules = [{"match": "/ads/report", "news": True}, {"match": "/ads/*", "news": False}]
    mapper.crawl(news_name="Daily", rule=[*rules, {"match": "/fa/*", "news_name": "روزنامه"}])
    assert news(mapper, "name") == {"/a": "Daily", "/fa/a": "روزنامه", "/ads/report": "Daily"}
    assert (mapper.summary.news, mapper.listed()) == (3, {"/", *why})
    assert [path for path, words in why.items() if words not in mapper.explain(path).news] == []


def test_a_rule_alone_names_a_publication(site, mapper):
    site.page("/", ["/blog/a", "/b"])
    article(site, "/blog/a")
    article(site, "/b")
    assert news(mapper.crawl(rule=[{"match": "/blog/*", "news_name": "Blog"}]), "name") == {"/blog/a": "Blog"}
    assert "--news-name" in mapper.explain("/b").news


@pytest.mark.parametrize("title", ["Tea | The Long Daily", "The Long Daily » Tea", "Tea - The Long Daily"])
def test_the_publications_name_is_no_part_of_a_headline(site, mapper, title):
    article(site, "/", title=title)
    assert news(mapper.crawl(news_name="The Long Daily"), "title") == {"/": "Tea"}


def test_a_time_with_no_zone_gives_its_day_though_that_has_not_begun_in_utc(site, mapper):
    article(site, "/", "2026-03-10 00:10:00")
    assert news(mapper.crawl(news_name="Daily"), "publication_date") == {"/": "2026-03-10"}
    assert mapper.errors() == []
