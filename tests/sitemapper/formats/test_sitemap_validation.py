import re
from datetime import UTC, datetime
from pathlib import Path

import pytest
from lxml import etree

from crawler.errors import InputError
from sitemapper.formats.entry import ATOM_NS, MEDIA_NS, SITEMAP_NS
from sitemapper.formats.validate.faults import MAX_FAULTS_OF_A_KIND
from sitemapper.formats.validate.validator import validate
from sitemapper.formats.write.xml import URLSET_HEAD, URLSET_TAIL, index_xml, w3c
from tests.support.files import gzipped

SCHEMA = Path(__file__).parents[4] / "shared/schemas/all.xsd"
A, B = "https://shop.test/a", "https://shop.test/b"
NOW = w3c(datetime.now(UTC))
IMAGE = f"<image:image><image:loc>{A}.png</image:loc></image:image>"
NEWS = (
    "<news:news><news:publication><news:name>Tea</news:name><news:language>en</news:language></news:publication>"
    f"<news:publication_date>{NOW}</news:publication_date><news:title>Hot</news:title></news:news>"
)
VIDEO = (
    f"<video:video><video:thumbnail_loc>{A}.jpg</video:thumbnail_loc><video:title>Clip</video:title>"
    f"<video:description>How</video:description><video:content_loc>{A}.mp4</video:content_loc>"
    "<video:duration>90</video:duration><video:rating>4.5</video:rating><video:view_count>7</video:view_count>"
    "<video:tag>a</video:tag><video:family_friendly>yes</video:family_friendly>"
    '<video:restriction relationship="deny">GB US</video:restriction><video:uploader>Us</video:uploader>'
    '<video:platform relationship="allow">web tv</video:platform><video:live>no</video:live></video:video>'
)


def url(loc, *parts):
    return f"<url><loc>{loc}</loc>{''.join(parts)}</url>\n"


def link(code, href):
    return f'<xhtml:link rel="alternate" hreflang="{code}" href="{href}"/>'


def urlset(*urls):
    return URLSET_HEAD.decode() + "".join(urls) + URLSET_TAIL.decode()


def index(*locs):
    return index_xml((loc, None) for loc in locs).decode()


CORE = "<lastmod>2024-05-06</lastmod><changefreq>daily</changefreq><priority>0.5</priority>"
FULL = urlset(url(A, CORE, IMAGE, VIDEO, NEWS, link("en-GB", A)))
RSS = (
    f'<rss version="2.0" xmlns:media="{MEDIA_NS}"><channel><title>Tea</title><link>{B}</link><description/>'
    f"<item><title>A</title><link>{A}</link><pubDate>Mon, 06 May 2024 12:00:00 GMT</pubDate>"
    f'<media:content medium="video" url="{A}.mp4"><media:title>Clip</media:title>'
    f'<media:description>How</media:description><media:thumbnail url="{A}.jpg"/></media:content></item></channel></rss>'
)
ATOM = (
    f'<feed xmlns="{ATOM_NS}"><id>{B}</id><title>Tea</title><updated>{NOW}</updated><author><name>Us</name></author>'
    f'<entry><id>{A}</id><title>A</title><link href="{A}"/><updated>2024-05-06T12:00:00Z</updated></entry></feed>'
)


@pytest.fixture
def check(tmp_path):
    def faults(content, name="sitemap.xml"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(validate(str(tmp_path / name), None))

    return faults


@pytest.mark.parametrize(
    "content",
    [FULL, gzipped(FULL.encode()), f"\ufeff{A}\r\n{B}\r\n", RSS, ATOM],
    ids=["xml", "gzip", "text", "rss", "atom"],
)
def test_sound_files(check, content):
    assert check(content) == []


@pytest.mark.parametrize(
    ("old", "new", "severity", "words"),
    [
        (f"<loc>{A}", "<loc>/relative/path", "error", "/relative/path"),
        (f"<loc>{A}", f"<loc>{A}?a&b", "error", "&amp;"),
        (f"{A}.png", f"{A}|é", "error", "unescaped '|'"),
        (f"{A}.png", "https://me:secret@shop.test/", "error", "password"),
        ("2024-05-06", "2024-05-06T12:00:00", "error", "<lastmod>"),
        ("2024-05-06", "2024-05-06T12:00+01:00", "warning", "schema"),
        ("2024-05-06", "2024-05", "warning", "schema"),
        ("2024-05-06", "2024-13", "error", "<lastmod>"),
        (f"{A}.png", f"{A}é", "warning", "unescaped 'é'"),
        ("2024-05-06", "2024-02-30", "error", "<lastmod>"),
        ("2024-05-06", "2999-01-01", "warning", "future"),
        ("2024-05-06", "1403-02-12", "warning", "Gregorian"),
        ("2024-05-06", "1946-12-19", "warning", "before 1970"),
        ("daily", "Daily", "error", "<changefreq>"),
        (">0.5", ">1.5", "error", "<priority>"),
        (CORE + IMAGE, IMAGE + CORE, "warning", "<lastmod> comes after <image:image>"),
        (IMAGE, IMAGE * 1001, "error", "more than 1,000"),
        (IMAGE, "<title>x</title>", "error", "does not belong"),
        (IMAGE, '<m:mobile xmlns:m="urn:m"/>', "warning", "not checked"),
        (IMAGE, "oops", "error", "stray text"),
        ("</image:loc>", "</image:loc><image:caption>x</image:caption>", "warning", "removed"),
        ("sitemap-image/1.1", "sitemap-image/1.0", "error", "sitemap-image/1.1"),
        (f"<video:content_loc>{A}.mp4</video:content_loc>", "", "error", "player_loc"),
        (f"{A}.mp4", A, "error", "own URL"),
        (">Clip", ">", "error", "<video:title> is empty"),
        (">90", ">0", "error", "<video:duration>"),
        (NEWS, NEWS * 2, "error", "more than 1 <news:news>"),
        (NOW, "2024-05-06", "warning", "two days"),
        (">en<", ">en-US<", "error", "<news:language>"),
        ("en-GB", "en-UK", "error", "en-UK"),
        (f'href="{A}', f'href="{B}', "warning", "page itself"),
        (link("en-GB", A), link("en", A) + link("en", B), "error", "two URLs"),
        (SITEMAP_NS, "http://www.google.com/schemas/sitemap/0.84", "error", "namespace"),
        ("UTF-8", "ISO-8859-1", "error", "encoding"),
        ("<?xml", "\n<?xml", "error", "before <?xml"),
        ("</urlset>", "", "error", "not well-formed"),
        ("</urlset>", url("HTTPS://shop.test/%61") + "</urlset>", "warning", "duplicate of line 3"),
        ("</urlset>", url("http://shop.test/b") + "</urlset>", "error", "one scheme"),
        ("</urlset>", url(B + "x" * 2029) + "</urlset>", "error", "2,048 characters"),
        ("</urlset>", "<sitemap/></urlset>", "error", "<sitemap> does not belong"),
    ],
    ids=lambda value: "now" if value == NOW else value[:20],
)
def test_one_mistake_gives_one_fault(check, old, new, severity, words):
    (fault,) = check(FULL.replace(old, new))
    assert fault.severity == severity
    assert words in fault.message + fault.remedy
    assert "secret" not in fault.message
    assert fault.line


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "empty"),
        (urlset(), "no <url>"),
        ("<html><p>Oops", "HTML"),
        (gzipped(FULL.encode())[:-4], "gzip"),
        (f"{A}\nOur pages", "Our pages"),
        (f"{A}?a&amp;b", "entity"),
        (f"{A}\n".encode("utf-16"), "utf-16"),
        (RSS.replace("Mon, 06 May 2024", "2024-05-06"), "RFC 822"),
        (RSS.replace("<description/>", ""), "<channel> has no <description>"),
        (RSS.replace("media:thumbnail", "media:other"), "<media:thumbnail>"),
        (ATOM.replace("T12:00:00Z", ""), "RFC 3339"),
        (ATOM.replace("author", "contributor"), "<author>"),
        (urlset(*(url(f"{A}{n}", NEWS) for n in range(1001))), "1,001 news"),
        ("".join(f"{A}{n}\n" for n in range(50_001)), "50,001 entries"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_faults_of_whole_files_lists_and_feeds(check, content, words):
    (fault,) = check(content)
    assert fault.severity == "error"
    assert words in fault.message


def test_size_counts_before_compression(check):
    padding = gzipped(b"\n" * 2**20) * 50
    assert "52,428,800" in check(gzipped(FULL.encode()) + padding)[0].message


def test_an_empty_news_file_is_only_a_warning(check):
    assert [fault.severity for fault in check(urlset(), "sitemap-news.xml")] == ["warning"]


def test_repeats_are_capped_and_lines_count_on(check):
    faults = check(urlset("\n" * 70_000, *(url(f"/page{n}") for n in range(25))))
    assert [fault.line for fault in faults] == [*range(70_003, 70_003 + MAX_FAULTS_OF_A_KIND), None]
    assert faults[-1].message.startswith("15 more")


def test_the_command_counts_every_error_and_sets_the_remedy_apart(command):
    (command.workspace / "s.xml").write_text(urlset(*(url(f"/page{n}") for n in range(25))))
    lines = command.run("validate", "s.xml", exit=1).stdout.splitlines()
    assert lines[0].endswith("is not an absolute http(s) URL. Write the full URL, with scheme and host.")
    assert lines[-1] == "Not valid: 25 errors, 0 warnings."


def test_image_tags_in_any_order_are_no_error(check):
    tags = "<image:title>Pot</image:title><image:caption>A pot</image:caption>"
    assert {fault.severity for fault in check(FULL.replace("</image:loc>", "</image:loc>" + tags))} == {"warning"}


def test_faults_between_files(check, tmp_path):
    children = {
        "one.xml": urlset(url(A, link("en", A), link("de", B), link("fr", "https://elsewhere.test/"))),
        "news.xml": urlset(url(A, NEWS)),
        "two.xml": urlset(url(B), url(A)),
        "inner.xml": index("https://shop.test/one.xml"),
    }
    for name, content in children.items():
        (tmp_path / name).write_text(content)
    faults = check(index(*(f"https://shop.test/{name}" for name in [*children, "absent.xml"])))
    expected = [
        ("inner.xml", None, "nested"),
        ("inner.xml", 3, "already"),
        ("sitemap.xml", 7, "absent.xml"),
        ("one.xml", 3, "link back"),
        ("two.xml", 4, "duplicate"),
    ]
    assert [(Path(fault.file).name, fault.line) for fault in faults] == [row[:2] for row in expected]
    assert all(words in fault.message for fault, (*_, words) in zip(faults, expected, strict=True))


def test_scope_and_cross_submission(site, other_site, download):
    site.text("/maps/s.xml", urlset(url(site.url("/maps/in")), url(site.url("/out"))))
    (fault,) = validate(site.url("/maps/s.xml"), download)
    assert (fault.line, fault.severity, "scope" in fault.message) == (4, "error", True)
    other_site.text("/s.xml", urlset(url(site.url("/page"))))
    site.text("/robots.txt", f"Sitemap: {other_site.url('/s.xml')}")
    assert len(list(validate(other_site.url("/s.xml"), download))) == 1
    assert list(validate(site.url("/"), download)) == []


def test_a_missing_file_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="absent"):
        list(validate(str(tmp_path / "absent.xml"), None))


def mutations():
    """FULL with each element in turn dropped, doubled, moved last, emptied, filled or given an attribute."""
    changes = [
        lambda element: element.getparent().remove(element),
        lambda element: element.addnext(etree.fromstring(etree.tostring(element))),
        lambda element: element.getparent().append(element),
        lambda element: element.clear(),
        lambda element: element.set("odd", "1"),
        lambda element: element.append(etree.Element("odd")),
        *(lambda element, text=text: setattr(element, "text", text) for text in ("-1", "x" * 3000, "%[", " no ")),
    ]
    for position in range(1, len(re.findall(r"<\w", FULL))):
        for change in changes:
            root = etree.fromstring(FULL.encode())
            change(list(root.iter())[position])
            yield root


@pytest.mark.skipif(not SCHEMA.exists(), reason="the schemas are not beside the repository")
def test_whatever_the_schemas_refuse_is_an_error_unless_it_is_the_order(check):
    schema = etree.XMLSchema(etree.parse(SCHEMA))
    refused = [root for root in mutations() if not schema.validate(root)]
    assert len(refused) > 150
    for root in refused:
        schema.validate(root)
        faults = check(etree.tostring(root))
        assert any(fault.severity == "error" or "comes after" in fault.message for fault in faults), schema.error_log


def test_each_repeat_names_the_first_listing_in_its_file_or_else_of_its_kind(check, tmp_path):
    children = {
        "1.xml": [url(A), url(A, NEWS)],
        "2.xml": [url(B), url(A), url(A)],
        "3.xml": [url(A, NEWS), url(B, NEWS)],
    }
    for name, urls in children.items():
        (tmp_path / name).write_text(urlset(*urls))
    faults = check(index(*(f"https://shop.test/{name}" for name in children)))
    assert [(Path(fault.file).name, fault.line, fault.message.partition(" of ")[2]) for fault in faults] == [
        ("1.xml", 4, "line 3"),
        ("2.xml", 4, f"line 3 of {tmp_path / '1.xml'}"),
        ("2.xml", 5, "line 4"),
        ("3.xml", 3, f"line 4 of {tmp_path / '1.xml'}"),
    ]
