"""Planning a run and classifying an answer, as tables."""

from pathlib import PurePosixPath, PureWindowsPath

import pytest
from msgspec.structs import replace

from crawler.clock import DAY_S
from crawler.engine.answers import against_listing, classify_parsed, classify_reply
from crawler.engine.plan import Plan, plan_run
from crawler.fetch.reply import Reply
from crawler.reasons import Reason, Verdict
from crawler.store.opening import as_uri
from crawler.store.pages import StoredPage
from crawler.store.record import CrawlRecord, Reading
from crawler.urls.robots import Robots
from crawler.urls.rules import Filters, Rules
from crawler.urls.scope import Scope
from tests.support.theme import ORIGIN, parse, prose

SCOPE = Scope(ORIGIN, ORIGIN)
READING = Reading(follow_nofollow=False, render=False, user_agent=None)
NEW = CrawlRecord(scope=SCOPE, start_path="/", robots_txt="", filters=Filters(), reading=READING, begun_at=20 * DAY_S)
RULES = Rules(Filters(always_list=("/kept",)), SCOPE, Robots("User-agent: Googlebot\nDisallow: /closed"))
STORED = StoredPage(links=bytes(40), body_digest=1, title_digest=2, text_digest=3, text_chars=900)
RESUMED = Plan(resumes=True, retries_failures=True, retries_losses=True)


@pytest.mark.parametrize(
    ("last", "options", "plan"),
    [
        pytest.param(None, {}, Plan(reads_again=True), id="first"),
        pytest.param({"is_open": False}, {}, Plan(), id="published"),
        pytest.param({}, {}, RESUMED, id="cut off"),
        pytest.param({"robots_txt": "#"}, {}, RESUMED._replace(applies_new_robots=True), id="new robots.txt"),
        pytest.param({"has_ended": True}, {"has_time_limit": True}, Plan(resumes=True), id="out of time"),
        pytest.param({"begun_at": 0}, {}, Plan(), id="too long ago"),
        pytest.param({"begun_at": 0, "has_ended": True}, {"has_time_limit": True}, Plan(resumes=True), id="slow"),
        pytest.param({"filters": Filters(max_depth=2)}, {}, Plan(), id="other filters"),
        pytest.param({"start_path": "/a"}, {}, Plan(), id="other start"),
        pytest.param({}, {"restart": True}, Plan(reads_again=True), id="restart"),
        pytest.param({"scope": replace(SCOPE, strip_params=("x",))}, {}, Plan(reads_again=True), id="other scope"),
        pytest.param(
            {"reading": replace(READING, render=True)}, {}, Plan(reads_again=True, forgets_contents=True), id="render"
        ),
    ],
)
def test_planning(last, options, plan):
    record = None if last is None else replace(NEW, **last)
    assert plan_run(record, NEW, **{"restart": False, "has_time_limit": False, **options}) == plan


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ({"status": 404, "reason": Reason.NOT_FOUND, "detail": "HTTP 404"}, (Reason.NOT_FOUND, "HTTP 404", None)),
        ({"status": 200, "media_type": "text/csv"}, (Reason.NOT_A_PAGE, "text/csv", None)),
        ({"status": 301, "location": ORIGIN + "/b?utm_id=1"}, (Reason.REDIRECT, None, "/b")),
        ({"status": 301, "location": "https://other.test/"}, (Reason.REDIRECT, None, "https://other.test/")),
        ({"status": 301, "location": "https://www.shop.test/a"}, (Reason.REDIRECT, None, "https://www.shop.test/a")),
    ],
)
def test_answers_that_are_no_page(reply, expected):
    outcome = classify_reply("/a", Reply(ORIGIN + "/a", **reply), RULES)
    assert (outcome.reason, outcome.detail, outcome.target) == expected


@pytest.mark.parametrize(
    ("html", "before", "reason"),
    [
        (prose("a"), STORED, Reason.OK),
        ("", None, Reason.BLOCKED),
        ("<p>One moment</p><script>check()</script>", STORED, Reason.BLOCKED),
        ('<p>One moment</p><iframe src="/wall"></iframe>', STORED, Reason.BLOCKED),
        ("<p>One moment</p><script>check()</script>", None, Reason.OK),
        ('<p>Sold out</p><a href="/">Home</a><script>count()</script>', STORED, Reason.OK),
        ('<meta http-equiv="refresh" content="0;url=/b">', STORED, Reason.REDIRECT),
        ('<meta http-equiv="refresh" content="0;url=/a"><p>Live scores</p>', STORED, Reason.OK),
    ],
)
def test_answers_of_200(html, before, reason):
    reply = Reply(ORIGIN + "/a", 200, media_type="text/html")
    assert classify_parsed("/a", reply, parse("/a", html), before, RULES, is_rendered=False).reason is reason


@pytest.mark.parametrize(
    ("path", "page", "reason"),
    [
        ("/a", {}, Reason.OK),
        ("/a", {"noindex_from": 0}, Reason.NOINDEX),
        ("/a", {"noindex_from": 2_000}, Reason.OK),
        ("/closed", {}, Reason.ROBOTS),
        ("/kept", {"noindex_from": 0}, Reason.NOINDEX),
    ],
)
def test_what_the_site_says_against_a_page(path, page, reason):
    verdict = against_listing(path, replace(STORED, **page), RULES, 1_000, is_start=False, given=Verdict(Reason.OK))
    assert verdict.reason is reason


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PurePosixPath("/var/a b?.db"), "file:///var/a%20b%3F.db"),
        (PureWindowsPath(r"C:\state\a.db"), "file:C:/state/a.db"),
        (PureWindowsPath(r"\\server\share\a.db"), "file:////server/share/a.db"),
    ],
)
def test_the_states_address_has_no_authority(path, uri):
    assert as_uri(path) == uri
