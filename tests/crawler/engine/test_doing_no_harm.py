"""What a crawl must not request, publish or lose, with no flag to tell it so."""

import gzip
import io
import secrets
import zipfile
from urllib.parse import parse_qs, urlsplit

import pytest

from crawler.reasons import CUT_SHORT
from sitemapper import SiteError
from tests.support.browser import loopback_browser, needs_browser
from tests.support.site import Answer, document, words

COOKIE = {"cookie": ["member=yes"]}
TO_SIGN_IN = Answer(status=302, headers={"Location": "/sign-in"})
SIGN_IN_FORM = Answer(document("Who are you?", ["/forgot"], body='<form><input name="p" type="password"></form>'))


def page(path, *links):
    return Answer(document(words(path), links))


def serve(site, path, for_member, for_stranger):
    site.routes[path] = lambda request: (
        for_member if "member=yes" in request.headers.get("Cookie", "") else for_stranger
    )


def asked_as_member(site):
    return {path for path, headers in site.seen if "member=yes" in headers.get("Cookie", "")} - {"/robots.txt"}


def listed(mapper):
    return set(mapper.entries())


def test_behind_a_gate_no_link_or_redirect_acts(site, mapper):
    serve(site, "/", page("/", "/tea", "/logout", "/leave", "/tea/3/delete"), Answer(status=401))
    site.page("/tea")
    site.redirect("/leave", "/users/sign_out", 302)

    mapper.crawl(**COOKIE)

    assert listed(mapper) == {"/", "/tea"}
    for path in ("/logout", "/users/sign_out", "/tea/3/delete"):
        assert (site.hits[path], mapper.reason(path)) == (0, "action")


def test_an_action_is_only_one_with_credentials_and_unless_always_listed(site, mapper):
    site.page("/", ["/rfc/7/delete"])
    site.page("/rfc/7/delete")
    assert "/rfc/7/delete" in listed(mapper.crawl(header=["Accept-Language: de"]))
    assert "/rfc/7/delete" in listed(mapper.crawl(always_list=["/rfc/"], **COOKIE))


@pytest.mark.parametrize("refusal", [TO_SIGN_IN, SIGN_IN_FORM, Answer(status=403), Answer(status=404)])
def test_a_public_site_is_listed_as_a_stranger_gets_it(site, mapper, refusal):
    serve(site, "/", page("/", "/tea", "/new-draft", "/shared-link", "/logout?nonce=hush"), page("/", "/tea"))
    serve(site, "/new-draft", page("/new-draft"), refusal)
    site.page("/tea")
    site.page("/shared-link")

    mapper.crawl(**COOKIE)

    assert listed(mapper) == {"/", "/tea"}
    assert (mapper.reason("/new-draft"), mapper.reason("/shared-link")) == ("forbidden", "unlinked")
    assert "hush" not in repr(mapper.sql("SELECT path FROM urls"))
    assert asked_as_member(site) == {"/"}


def test_a_members_page_is_listed_for_as_long_as_it_is_named(site, mapper):
    serve(site, "/", page("/", "/tea", "/club"), page("/", "/tea"))
    serve(site, "/club", page("/club"), TO_SIGN_IN)
    site.page("/tea")
    assert listed(mapper.crawl(always_list=["/club"], **COOKIE)) == {"/", "/tea", "/club"}
    assert listed(mapper.crawl(force=True, **COOKIE)) == {"/", "/tea"}


@pytest.mark.parametrize(
    "gate", [TO_SIGN_IN, SIGN_IN_FORM, page("soon"), Answer(status=503, headers={"Retry-After": "3600"})]
)
def test_a_site_behind_any_gate_is_crawled_signed_in(site, mapper, gate):
    serve(site, "/", page("/", "/tea"), gate)
    serve(site, "/tea", page("/tea"), gate)
    site.page("/sign-in", ["/tea"])
    assert listed(mapper.crawl(retries=0, **COOKIE)) == {"/", "/tea"}


def test_a_failure_for_the_stranger_is_not_taken_for_a_gate(site, mapper):
    serve(site, "/", page("/", "/account"), Answer(status=500))
    with pytest.raises(SiteError, match="Cannot tell which pages are public"):
        mapper.crawl(retries=0, **COOKIE)


def test_a_stranger_still_sends_the_headers_that_choose_the_site(site, mapper):
    site.pages(2)
    mapper.crawl(header=["Accept-Language: de", "X-Key: secret"])
    [headers] = [headers for path, headers in site.seen if path == "/page-1"]
    assert (headers["Accept-Language"], headers["X-Key"]) == ("de", None)


@pytest.mark.parametrize("by_redirect", [False, True])
def test_a_session_id_below_the_start_page_is_never_listed(site, mapper, by_redirect):
    def shop(request):
        url = urlsplit(request.path)
        query = parse_qs(url.query)
        if url.path not in ("/shop", "/item"):
            return Answer(status=404)
        visit = query.get("visit", [secrets.token_hex(8)])[0]
        if by_redirect and "visit" not in query:
            target = f"{request.path}{'&' if query else '?'}visit={visit}"
            return Answer(status=302, headers={"Location": target})
        return page((url.path, query.get("n")), *(f"/item?n={n}&visit={visit}" for n in range(2)))

    site.page("/", ["/shop"])
    site.otherwise = shop
    for _ in range(2):
        assert listed(mapper.crawl()) == {"/", "/shop", "/item?n=0", "/item?n=1"}


def test_random_links_to_pages_with_random_names_are_kept(site, mapper):
    papers = [f"/paper?h={n:032x}" for n in range(3)]
    turns = iter(papers * 9)
    site.page("/", ["/lucky"])
    site.routes["/lucky"] = lambda _: page("/lucky", next(turns))
    for path in papers:
        site.page(path, papers)
    assert listed(mapper.crawl()) == {"/", "/lucky", *papers}


def test_what_the_unread_end_of_a_page_links_is_not_unlinked(site, mapper):
    site.page("/", ["/long"])
    site.page("/long", ["/tea"])
    site.page("/tea")
    mapper.crawl(drop_unlinked=True)

    site.page("/long", body=f'<!--{"x" * 15_000_000}--><a href="/tea">Tea</a>')

    assert "/tea" in listed(mapper.crawl(drop_unlinked=True))


def zipped(first_member):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(first_member, "application/vnd.oasis.opendocument.text")
    return file.getvalue()


def test_a_document_that_is_served_as_a_download_is_listed(site, mapper):
    documents = {"/a": b"%PDF-1.7" + bytes(99_999), "/b": zipped("mimetype"), "/c": zipped("[Content_Types].xml")}
    others = {"/d.pdf": zipped("notes.txt"), "/e": document("Saved, not shown"), "/f": b""}
    for path, body in (documents | others).items():
        site.routes[path] = Answer(body, content_type="application/octet-stream")
    site.routes["/g"] = Answer(gzip.compress(b"%PDF-1.7"), 200, "binary/octet-stream", {"Content-Encoding": "gzip"})
    site.page("/", [*documents, *others, "/g"])

    assert listed(mapper.crawl()) == {"/", *documents, "/g"}
    assert {mapper.reason(path) for path in others} == {"not_a_page"}


def test_the_limit_on_robots_txt_is_named(site, mapper, caplog):
    site.pages(1)
    site.text("/robots.txt", "# A comment\n" * 50_000)
    mapper.crawl()
    assert caplog.text.count("robots.txt is over 500 KiB") == 1


@needs_browser
def test_only_a_members_page_loads_its_data_as_a_member(site, mapper):
    site.page("/", ["/club"], body="<script>fetch('/news')</script>")
    site.page("/club", body="<script>fetch('/menu'); fetch('/seen', {method: 'PUT'})</script>")

    mapper.crawl(render=True, browser=loopback_browser(), always_list=["/club"], **COOKIE)

    assert site.hits["/seen"] == 1
    assert asked_as_member(site) == {"/", "/news", "/club", "/menu"}
    assert [bool(headers["Cookie"]) for path, headers in site.seen if path == "/news"] == [True, False]


@needs_browser
def test_rendering_counts_no_visit_and_names_its_limits(site, other_site, mapper, caplog, monkeypatch):
    # The real limits take a browser most of a minute to reach.
    monkeypatch.setattr("crawler.render.traffic.MAX_REQUESTS", 5)
    for module in ("tab", "renderer"):
        monkeypatch.setattr(f"crawler.render.{module}.MAX_PAGE_BYTES", 10_000)
    count_visit = f"fetch('{other_site.url('/g/collect')}', {{method: 'POST'}})"
    site.page("/", ["/long", "/busy"], body=f"<script>{count_visit}</script>")
    site.page("/long", body="<script>document.body.append('x '.repeat(9999))</script>")
    site.page("/busy", body="<script>for (let n = 0; n < 9; n++) fetch('/data/' + n)</script>")

    mapper.crawl(render=True, browser=loopback_browser())

    assert other_site.seen == []
    assert f"/long: {CUT_SHORT}" in caplog.text
    assert "/busy makes over 5 requests" in caplog.text
