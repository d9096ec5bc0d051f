"""What the fetcher makes of answers that servers really give."""

import asyncio
import gzip
import io
import os
import resource
import subprocess
import sys
import zlib

import brotli
import pytest

from crawler import InputError
from crawler.fetch.compression import decompressor_for, zstd
from crawler.fetch.fetcher import Fetcher
from crawler.settings import CrawlSettings
from tests.support.site import Answer, document, words

PAGE = document(words("page", 2000)).encode()
OPEN_ENDED = PAGE.removesuffix(b"</body></html>")
CODINGS = {
    "gzip": gzip.compress,
    "x-gzip": gzip.compress,
    "GZIP": gzip.compress,
    "deflate": zlib.compress,
    "Deflate": lambda data: zlib.compress(data, wbits=-15),
    "br": brotli.compress,
    "zstd": zstd.compress,
}
HTML = "Content-Type: text/html"


def with_fetcher(site, step, **settings):
    async def scenario():
        fetcher = Fetcher(CrawlSettings(url=site.url(), **{"retries": 0, **settings}))
        try:
            return await step(fetcher)
        finally:
            await fetcher.close()

    return asyncio.run(scenario())


def serve(site, body, *headers):
    """With no Content-Length among `headers`, the connection's end is the body's."""
    head = "".join(f"{line}\r\n" for line in ("HTTP/1.1 200 OK", "Connection: close", *headers, ""))
    site.routes["/"] = lambda request: request.wfile.write(head.encode() + body) and None


def get(site, **settings):
    return with_fetcher(site, lambda fetcher: fetcher.follow(site.url(), lambda _: True), **settings)


@pytest.mark.parametrize("coding", CODINGS)
def test_a_compressed_body_is_read_and_a_cut_one_is_retried(site, coding):
    data = CODINGS[coding](OPEN_ENDED)
    serve(site, data, HTML, f"Content-Encoding: {coding}")
    reply = get(site)
    assert (reply.body, reply.is_whole) == (OPEN_ENDED, True)

    serve(site, data[: len(data) // 2], HTML, f"Content-Encoding: {coding}")
    site.forget()
    reply = get(site, retries=coding == "gzip")
    assert (reply.reason, reply.detail) == ("connection_error", "its compressed body was cut off")
    assert len(site.seen) == 1 + (coding == "gzip")


@pytest.mark.parametrize("coding", ["gzip", "br", "zstd"])
def test_a_download_is_unpacked_only_up_to_its_limit(site, coding):
    serve(site, CODINGS[coding](b"a" * 3_000_000), f"Content-Encoding: {coding}")
    into = io.BytesIO()
    reply = with_fetcher(site, lambda fetcher: fetcher.file(site.url(), into, 1000))
    assert (into.getvalue(), reply.is_cut_short, reply.is_whole) == (b"a" * 1000, True, False)


@pytest.mark.parametrize(
    ("coding", "body"),
    [
        pytest.param("gzip", gzip.compress(PAGE[:99]) + gzip.compress(PAGE[99:]), id="two-streams"),
        pytest.param("gzip", gzip.compress(PAGE) + b"<!-- cached -->", id="text-after-the-end"),
        pytest.param("gzip", gzip.compress(PAGE)[:-8], id="no-checksum"),
        pytest.param("br", brotli.compress(PAGE) + b"\n", id="a-byte-after-brotli"),
        pytest.param("gzip, gzip", gzip.compress(gzip.compress(PAGE)), id="gzipped-twice"),
        pytest.param("gzip, gzip", gzip.compress(PAGE), id="said-twice-but-done-once"),
        pytest.param("br,gzip, identity", gzip.compress(brotli.compress(PAGE)), id="two-codings"),
        pytest.param("UTF-8", PAGE, id="no-coding-at-all"),
    ],
)
def test_what_browsers_forgive(site, coding, body):
    serve(site, body, HTML, f"Content-Encoding: {coding}")
    assert get(site).body == PAGE


@pytest.mark.parametrize("size", [1, 700, 100_000])
@pytest.mark.parametrize("codings", ["br", "gzip, gzip", "br, gzip"])
def test_a_body_may_come_in_pieces_of_any_size(codings, size):
    body = PAGE
    for coding in codings.split(", "):
        body = CODINGS[coding](body) + b"<!-- cached -->"
    layers = decompressor_for(codings)
    assert b"".join(layers.feed(body[at : at + size], 10**6) for at in range(0, len(body), size)) == PAGE
    assert layers.is_finished


def test_a_line_break_after_the_end_is_no_second_stream_cut_off(site):
    serve(site, gzip.compress(OPEN_ENDED) + b"\n", HTML, "Content-Encoding: gzip")
    reply = get(site)
    assert (reply.body, reply.is_whole) == (OPEN_ENDED, True)


@pytest.mark.parametrize(("coding", "times"), [("identity", 1), ("gzip", 2)])
def test_bytes_that_are_still_compressed_are_no_page(site, coding, times):
    serve(site, gzip.compress(gzip.compress(PAGE) if times == 2 else PAGE), HTML, f"Content-Encoding: {coding}")
    reply = get(site)
    assert not reply.is_page
    assert "compressed in a way" in reply.trouble()


@pytest.mark.parametrize(
    ("body", "headers", "is_whole"),
    [
        pytest.param(OPEN_ENDED, [], False, id="ended-by-the-connection"),
        pytest.param(PAGE + b"\n<!-- 0.2 s -->", [], True, id="but-with-its-last-tag"),
        pytest.param(OPEN_ENDED, [f"Content-Length: {len(OPEN_ENDED)}"], True, id="length"),
        pytest.param(b"3\r\n<p>\r\n0\r\n\r\n", ["Transfer-Encoding: chunked"], True, id="chunks"),
    ],
)
def test_whether_a_body_is_surely_whole(site, body, headers, is_whole):
    serve(site, body, HTML, *headers)
    reply = get(site)
    assert (reply.is_page, reply.is_whole) == (True, is_whole)


@pytest.mark.parametrize(
    ("content_type", "body", "media_type", "charset"),
    [
        ("text/html charset=utf-8", PAGE, "text/html", "utf-8"),
        ('Text/HTML;Charset="windows-1256"', PAGE, "text/html", "windows-1256"),
        ("text/html, text/html", PAGE, "text/html", None),
        ("; charset=utf-8", PAGE, "text/html", "utf-8"),
        ("text/plain", PAGE, "text/plain", None),
        (None, PAGE, "text/html", None),
        (None, b"\xef\xbb\xbf\n<P>short", "text/html", None),
        (None, b"%PDF-1.7" + bytes(5000), "application/pdf", None),
        (None, b'<?xml version="1.0"?><rss>', "", None),
        (None, b'{"html": "<html>"}', "", None),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_media_types(site, content_type, body, media_type, charset):
    serve(site, body, *[f"Content-Type: {content_type}"] if content_type else [])
    reply = get(site)
    assert (reply.media_type, reply.charset) == (media_type, charset)
    assert not reply.is_html or reply.body == body


@pytest.mark.parametrize(
    ("headers", "cause"),
    [(["Content-Length: 3", "Content-Length: 3"], "Content-Length"), (["Set-Cookie : id=hush"], "Set-Cookie")],
)
def test_an_answer_that_aiohttp_refuses_is_explained(site, headers, cause):
    serve(site, b"<p>", HTML, *headers)
    trouble = get(site).trouble()
    assert cause in trouble.partition("not valid HTTP")[2]
    assert "site is up" not in trouble
    assert "hush" not in trouble


def test_a_chain_of_redirects_keeps_cookies_as_a_browser_does(site):
    site.redirect("/", "/a/1", headers={"Set-Cookie": 'kept="x y"; Secure'})
    site.redirect("/a/1", "/a/2", headers={"Set-Cookie": "narrow=1; Path=/a"})
    site.redirect("/a/2", "/a/3", headers={"Set-Cookie": "brief=1; Path=/"})
    site.redirect("/a/3", "/b", headers={"Set-Cookie": "brief=; Path=/; Max-Age=0"})
    site.routes["/b"] = Answer(PAGE)
    assert get(site, cookie=("mine=1",)).is_page
    sent = {path: sorted(headers["Cookie"].split("; ")) for path, headers in site.seen}
    assert sent["/a/3"] == ["brief=1", 'kept="x y"', "mine=1", "narrow=1"]
    assert sent["/b"] == ['kept="x y"', "mine=1"]


@pytest.mark.parametrize("limit", [12, 22], ids=["for the loop", "for a parser"])
def test_the_command_names_too_few_file_descriptors(site, tmp_path, limit):
    site.pages(20)
    crawl = [sys.executable, "-m", "sitemapper", "crawl", site.url(), "--out", tmp_path / "out"]
    run = subprocess.run(["sh", "-c", f'ulimit -n {limit}; exec "$@"', "-", *crawl], capture_output=True, text=True)
    assert "ulimit -n" in run.stderr
    assert "Traceback" not in run.stderr


def test_too_few_file_descriptors_are_not_blamed_on_the_site(site):
    async def get_with_none_left(fetcher):
        limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        os.close(lowest_free := os.open(os.devnull, os.O_RDONLY))
        resource.setrlimit(resource.RLIMIT_NOFILE, (lowest_free, limits[1]))
        try:
            await fetcher.probe(site.url())
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)

    with pytest.raises(InputError, match="ulimit -n"):
        with_fetcher(site, get_with_none_left)
