import io
import sys
from datetime import UTC, date, datetime

import pytest

from crawler.errors import InputError, SiteError
from sitemapper.formats.entry import SITEMAP_NS
from sitemapper.formats.read import records
from sitemapper.formats.read.reader import MAX_WARNINGS, read_entries, read_file
from sitemapper.formats.write.xml import index_xml
from tests.support.files import gzipped

A, B = "https://shop.test/é", "https://shop.test/b?x=1&copy=2"
B_XML = B.replace("&", "&amp;")
NOON = datetime(2024, 5, 6, 12, tzinfo=UTC)


def urlset(*locs):
    return f'<urlset xmlns="{SITEMAP_NS}">\n' + "".join(f"<url><loc>{loc}</loc></url>\n" for loc in locs) + "</urlset>"


def index(*locs):
    return index_xml((loc, None) for loc in locs).decode()


def parse(content):
    """The entries, and whether any may have been lost."""
    lost = []
    stream = io.BytesIO(content if isinstance(content, bytes) else content.encode())
    return list(read_file(stream, "map", on_unreadable=lost.append)), bool(lost)


def locs_in(content):
    entries, lost = parse(content)
    return [entry.loc for entry in entries], lost


def read(source, download=None):
    lost = []
    return [entry.loc for entry in read_entries(str(source), download, on_unreadable=lost.append)], lost


XML = urlset(A, B_XML)
CLEAN = {
    "gzip": gzipped(XML.encode()),
    "gzip-twice": gzipped(gzipped(XML.encode())),
    "old-namespace": XML.replace(SITEMAP_NS, "http://www.google.com/schemas/sitemap/0.84"),
    "no-namespace": XML.replace(f' xmlns="{SITEMAP_NS}"', ""),
    "prefixed": XML.replace("<", "<s:").replace("<s:/", "</s:").replace("xmlns", "xmlns:s"),
    "padded": '\ufeff\n <?xml version="1.0"?><?xml-stylesheet href="a"?>' + XML.replace("<loc>", "<loc>\n "),
    "commented-out": "<!-- <html> -->" + XML.replace("<url>", "<!-- <url><loc>x</loc></url> --><url>"),
    "utf-16": ('<?xml version="1.0" encoding="UTF-16"?>' + XML).encode("utf-16"),
    "falsely-utf-16": '<?xml version="1.0" encoding="utf-16"?>' + XML,
    "latin-1": ('<?xml version="1.0" encoding="ISO-8859-1"?>' + XML).encode("latin-1"),
    "raw-ampersand": urlset(A, B),
    "cdata": urlset(A, f"<![CDATA[{B}]]>"),
    "control-characters": urlset(f"{A}\x08&#1;", B_XML),
    "undeclared-prefix": XML.replace("</loc>", "</loc><image:image><image:loc>x</image:loc></image:image>"),
    "text": f'\ufeffOur pages\r\n{A} \r\n\r\n"{B}"',
    "text-cr-utf-16": f"{A}\r{B}\r".encode("utf-16"),
    "rss": f'<!DOCTYPE rss SYSTEM "rss.dtd"><rss><channel><link>x</link><item><title>&nbsp;</title><link>{A}</link>'
    f"</item><item><guid>{B_XML}</guid></item></channel></rss>",
    "atom": f'<feed xml:base="https://shop.test/"><entry><link rel="edit" href="x"/><link href="{A}"/></entry>'
    '<entry><link href="b?x=1&copy=2"/></entry></feed>',
}


@pytest.mark.parametrize("form", CLEAN)
def test_every_form_gives_the_same_urls(form, caplog):
    assert locs_in(CLEAN[form]) == ([A, B], False)
    assert not caplog.text or form == "text"


@pytest.mark.parametrize("written", [B, B_XML, f"<![CDATA[{B}]]>"])
def test_repairs_hold_across_blocks(written):
    assert locs_in(urlset(*[written] * 9_000)) == ([B] * 9_000, False)


@pytest.mark.parametrize(
    "content",
    [
        urlset(B_XML, A)[:-28],
        urlset("https://shop.test/a<b", B_XML),
        urlset("", B_XML),
        urlset(A, B_XML).encode("latin-1"),
        urlset(f"{A}&#xD800;", B_XML),
        f"{A}\n{B}\n".encode("latin-1"),
        f"/relative\n{B}\n",
        gzipped(f"{B}\n{A}".encode(), compresslevel=0)[:-12],
    ],
    ids=["cut", "raw-bracket", "no-loc", "xml-bytes", "surrogate", "text-bytes", "relative", "cut-gzip"],
)
def test_damage_costs_only_what_it_touches(content, caplog):
    assert locs_in(content) == ([B], True)
    assert "map" in caplog.text


@pytest.mark.parametrize(
    ("tag", "text", "expected"),
    [
        ("lastmod", "2024-05-06T15:30+03:30", NOON),
        ("lastmod", "2024-05-06 12:00:00 UTC", NOON),
        ("lastmod", "Mon, 06 May 2024 12:00:00 -0000", NOON),
        ("lastmod", "2024-05-06T12:00:00", date(2024, 5, 6)),
        ("lastmod", "۲۰۲۴/۵/۶", date(2024, 5, 6)),
        ("lastmod", "05/06/2024", None),
        ("lastmod", "1403-02-12", date(2024, 5, 1)),
        ("changefreq", "Daily", "daily"),
        ("changefreq", "often", None),
        ("priority", "0,8", 0.8),
        ("priority", "8", None),
    ],
)
def test_values(tag, text, expected, caplog):
    (entry,), lost = parse(urlset(A).replace("</loc>", f"</loc><{tag}>{text}</{tag}>"))
    assert (getattr(entry, tag), lost) == (expected, False)
    assert (f"line 2: ignored {tag} '{text}'" in caplog.text) == (expected is None)


def test_warnings_are_bounded(caplog):
    assert locs_in(urlset(*[""] * 100)) == ([], True)
    assert len(caplog.messages) == MAX_WARNINGS + 1
    assert caplog.messages[-1].startswith("90 more")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<!DOCTYPE html><p>Hello", "HTML page"),
        (b"url,lastmod\r\nhttps://shop.test/a,2024-03-05\r\n", "a table, not a sitemap"),
        (b"<svg/>", "<svg>"),
        (b"hello", "hello"),
        (b"\x0c\n", "not a sitemap"),
        (b"\x1f\x8bjunk", "gzip"),
        (b'<!DOCTYPE urlset [<!ENTITY e "x">]>' + urlset("&e;").encode(), "entities"),
    ],
)
def test_what_is_no_sitemap_is_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        parse(content)


def test_size_limits(monkeypatch):
    with pytest.raises(InputError, match="100 MB"):
        parse(gzipped(b"<urlset>") + gzipped(b" " * 2**20) * 100)
    monkeypatch.setattr(records, "MAX_RECORD_BYTES", 2**17)
    assert locs_in(urlset(A, "<a/>" * 2**17, B)) == ([A], True)


def test_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"absent\.xml"):
        read(tmp_path / "absent.xml")


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN["gzip"])))
    assert read("-") == ([A, B], [])


def test_a_local_index_reads_only_what_is_beside_it(tmp_path):
    (tmp_path / "maps/fa").mkdir(parents=True)
    (tmp_path / "outside.xml").write_text(urlset("https://shop.test/outside"))
    (tmp_path / "maps/a b.xml").write_text(urlset(A), "utf-8")
    (tmp_path / "maps/fa/sitemap.xml").write_text(urlset(B))
    children = [f"https://shop.test/{path}" for path in ("x/a%20b.xml", "fa/sitemap.xml", "..%2Foutside.xml")]
    children += ["https://shop.test/y/a%20b.xml", "https://shop.test/%00" + "n" * 300]
    (tmp_path / "maps/sitemap.xml").write_text(index(*children))
    assert read(tmp_path / "maps/sitemap.xml") == ([A, B], children[2:])


def test_a_remote_index_survives_loops_dead_children_and_local_names(site, download, tmp_path):
    local = tmp_path / "local.xml"
    local.write_text(urlset(B))
    site.text("/index.xml", index(site.url("/index.xml"), site.url("/dead.xml"), local.as_uri(), "pages.xml"))
    site.text("/pages.xml", urlset(A))
    assert read(site.url("/index.xml"), download) == ([A], [site.url("/dead.xml"), local.as_uri()])
    assert site.hits["/index.xml"] == 1


def test_five_indexes_deep(site, download):
    for depth in range(6):
        site.text(f"/{depth}.xml", index(site.url(f"/{depth + 1}.xml")))
    site.text("/6.xml", urlset(A))
    assert read(site.url("/1.xml"), download) == ([A], [])
    assert read(site.url("/0.xml"), download) == ([], [site.url("/6.xml")])


@pytest.mark.parametrize("start", ["", "/", "/robots.txt", "/about"])
def test_a_site_is_read_through_robots_txt(site, other_site, download, start):
    site.page("/about")
    site.text("/robots.txt", f"\ufeffsitemap: {site.url('/a')}\r\nSitemap: {other_site.url('/b')} # CDN")
    site.text("/a", urlset(A))
    other_site.text("/b", B)
    assert read(site.url(start), download) == ([A, B], [])


@pytest.mark.parametrize(("start", "found"), [("/", "/wp-sitemap.xml"), ("/docs/", "/docs/sitemap.xml")])
def test_the_usual_addresses_are_tried(site, download, start, found):
    site.page("/")
    site.otherwise = site.routes["/"]
    site.text(found, XML)
    assert read(site.url(start), download) == ([A, B], [])


def test_no_sitemap(site, download):
    with pytest.raises(SiteError, match=r"no sitemap.*404"):
        read(site.url("/"), download)
    site.page("/gone.xml")
    with pytest.raises(InputError, match="HTML page"):
        read(site.url("/gone.xml"), download)
