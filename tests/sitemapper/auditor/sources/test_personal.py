import random
import string

import pytest

from sitemapper.auditor.sources.traffic import is_personal

BROWSER, GOOGLEBOT = "Mozilla/5.0 Firefox/140.0", "Mozilla/5.0 (compatible; Googlebot/2.1)"
ORDER = "/order/0b7e41c2-93d5-4c1a-8f60-52aa17c9e3d4"


@pytest.mark.parametrize(
    "path",
    [
        ORDER,
        "/news?to=ann%40example.org",
        "/login?next=%2Fnews%3Fto%3Dann%2540example.org",
        "/confirm/ann@example.org",
        "/reset/MQ/c3k9xw-0f1e2d3c4b5a69788796a5b4c3d2e1f0/",
        "/verify?code=481516",
        "/run?secret=swordfish",
        "/s/x7Kq2PzR9d",
        "/in?t=eyJhbGciOiJIUzI1NiJ9.e30.abc",
    ],
)
def test_personal(path):
    assert is_personal(path)


@pytest.mark.parametrize(
    "path",
    [
        "/article.php?id=1234567",
        "/2026/01/02/10-ways-to-brew-tea-in-2026",
        "/book/9780141439518",
        "/api/AbstractHttp2ConnectionHandlerBuilder.html",
        "/shop/iphone15promax256gb",
        "/wiki/Donaudampfschifffahrtsgesellschaft",
        "/@ann/posts",
        "/package/react@18.2.0",
        "/help?key=shipping",
        "/blog/what-is-a-token",
        "/%DA%86%D8%A7%DB%8C-%D8%B3%D8%A8%D8%B2-1403",
    ],
)
def test_not_personal(path):
    assert not is_personal(path)


@pytest.mark.parametrize(
    "alphabet",
    ["0123456789abcdef", string.ascii_lowercase + string.digits, string.ascii_letters + string.digits + "-_"],
)
def test_nearly_every_random_token_is_seen(alphabet):
    chance = random.Random(1)
    assert sum(is_personal("/x/" + "".join(chance.choices(alphabet, k=32))) for _ in range(1000)) >= 990


@pytest.fixture
def audit(site, mapper, tmp_path):
    def audit(agents, links=(), **settings):
        site.page("/", links=links)
        for path in agents:
            site.page(path)
        line = '192.0.2.1 - - [02/Jan/2026:03:04:05 +0000] "GET {} HTTP/1.1" 200 5 "-" "{}"\n'
        (tmp_path / "log").write_text("".join(line.format(*pair) for pair in agents.items()))
        return mapper.audit(log=tmp_path / "log", **settings)

    return audit


def skipped(report):
    return sum(caveat.count for caveat in report.caveats if caveat.code == "not_repeated")


def test_what_visitors_did_is_counted_but_not_repeated_or_shown(site, mapper, audit, tmp_path):
    unsafe = {ORDER: BROWSER, "/news?to=ann%40example.org": BROWSER, "/post/3/delete": GOOGLEBOT, "/cron.php": "Wget/1"}
    report = audit({"/lost.php": BROWSER, **unsafe}, html=tmp_path / "report", lang="fa")
    assert (mapper.paths(report.orphans), skipped(report)) == (["/lost.php"], 4)
    assert unsafe.keys().isdisjoint(site.hits)
    assert not any(secret in (tmp_path / "report").read_text() for secret in ("52aa17c9e3d4", "example.org"))


def test_a_search_engine_shows_that_an_id_is_public(mapper, audit):
    report = audit({ORDER: GOOGLEBOT})
    assert (mapper.paths(report.orphans), skipped(report)) == ([ORDER], 0)


def test_the_owner_may_say_so_too(mapper, audit):
    assert mapper.paths(audit({ORDER: BROWSER}, always_list=["/order/*"]).orphans) == [ORDER]


def test_a_linked_page_is_not_counted_as_skipped(audit):
    assert skipped(audit({ORDER: BROWSER}, links=[ORDER])) == 0


def test_a_page_that_another_source_knows_keeps_its_visits(audit, tmp_path):
    (tmp_path / "urls.txt").write_text(ORDER)
    [orphan] = audit({ORDER: BROWSER}, urls=[tmp_path / "urls.txt"]).orphans
    assert (orphan.hits, orphan.visits) == (1, 1)
