import pytest

from crawler.urls.robots import Agent, Robots


@pytest.mark.parametrize(
    ("rules", "path", "allowed"),
    [
        pytest.param("Allow: /*?page=\nDisallow: /checkout/", "/checkout/?page=2", False, id="?-counts-once"),
        pytest.param("Disallow: /*?*\nAllow: /blog", "/blog?x=1", True, id="?-counts-once-in-disallow"),
        pytest.param("Disallow: /*?", "/Why%3F", True, id="escaped-?-is-no-query"),
        pytest.param("Disallow: /*?", "/why?", False, id="empty-query"),
        pytest.param("Disallow: /a\nAllow: /a", "/a", True, id="tie"),
        pytest.param("Allow: /page\nDisallow: /*.htm", "/page.htm", False, id="longest"),
        pytest.param("Allow: /$\nDisallow: /", "/", True, id="end"),
        pytest.param("Allow: /$\nDisallow: /", "/a", False, id="not-the-end"),
        pytest.param("Disallow: /*.php$", "/a.php.php", False, id="end-after-an-earlier-match"),
        pytest.param("Disallow: /a$", "/a$b", True, id="dollar-in-the-path"),
        pytest.param("Disallow: /a$b", "/a%24b", False, id="dollar-in-the-rule"),
        pytest.param("Disallow: /a%2A", "/a*", False, id="literal-star"),
        pytest.param("Disallow: /%62az", "/baz", False, id="escaped-letter"),
        pytest.param("Disallow: /a%2Fb", "/a/b", True, id="escaped-slash"),
        pytest.param("Disallow: /a b", "/a%20b", False, id="space"),
        pytest.param("Allow: /*abcd\nDisallow: /س", "/%D8%B3abcd", False, id="letters-count-as-escaped"),
        pytest.param("Disallow: /\nAllow: /a/index.html", "/a/", True, id="index-page"),
        pytest.param("Disallow: private", "/private", True, id="no-slash"),
        pytest.param("Disallow: /", "/robots.txt", True, id="itself"),
        pytest.param("Dissalow /a # old", "/a", False, id="misspelt-with-no-colon"),
        pytest.param("Disallow:\nUser-agent: bad\nDisallow: /", "/a", True, id="empty-rule-ends-the-names"),
        pytest.param("Crawl-delay: 1\n\nUser-agent: bad\nDisallow: /", "/a", False, id="other-lines-do-not"),
        pytest.param("Disallow: /" + "*a" * 50 + "b", "/" + "a" * 2000, True, id="many-stars"),
    ],
)
def test_rules_match_as_googles_do(rules, path, allowed):
    assert Robots(f"User-agent: *\n{rules}").allows(path) is allowed


@pytest.mark.parametrize(
    ("agent", "closed"),
    [
        (Agent.SITEMAPPER, "/all"),
        (Agent.GOOGLEBOT, "/google"),
        (Agent.GOOGLEBOT_IMAGE, "/images"),
        (Agent.GOOGLEBOT_VIDEO, "/google"),
        (Agent.GOOGLEBOT_NEWS, None),
    ],
)
def test_an_agent_obeys_the_nearest_name_alone(agent, closed):
    groups = {"*": "/all", "Googlebot/2.1": "/google", "googlebot-image": "/images", "Googlebot-News": ""}
    robots = Robots("".join(f"User-agent: {name}\nDisallow: {path}\n" for name, path in groups.items()))
    barred = [path for path in ("/all", "/google", "/images") if not robots.allows(path, agent)]
    assert barred == ([closed] if closed else [])
    assert not Robots("User-agent: *\nDisallow: /").allows("/a", agent)


def test_the_rule_that_is_named_is_the_agents_own():
    robots = Robots("User-agent: *\nDisallow: /a\nUser-agent: Googlebot\nDisallow: /a/b")
    assert [robots.rule_against("/a/b", agent) for agent in ("sitemapper", "googlebot")] == [
        "Disallow: /a",
        "Disallow: /a/b",
    ]


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("User-agent: *\nCrawl-delay: .5", 0.5),
        ("User-agent: *\nUser-agent: bingbot\nDisallow: /a\nCrawl-delay: 3", 3),
        ("User-agent: *\nCrawl-delay: 1\n\nUser-agent: slurp\nCrawl-delay: 60", 1),
        ("User-agent: *\nCrawl-delay: 9\n\nUser-agent: sitemapper\nAllow: /", 0),
        *[(f"User-agent: *\nCrawl-delay: {value}", 0) for value in ("-1", "nan", "soon", "", "9" * 400)],
    ],
)
def test_crawl_delay(text, seconds):
    assert Robots(text).crawl_delay_s == seconds


def test_sitemaps_belong_to_no_group():
    text = "\ufeffSitemap: https://a.test/1.xml\r\nUser-agent: x\nSITEMAP : https://a.test/2.xml # new\r\nSitemap:\r\n"
    assert Robots(text * 2).sitemaps == ("https://a.test/1.xml", "https://a.test/2.xml")
