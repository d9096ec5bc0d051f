import io
import json
import zipfile

import pytest

from crawler.errors import InputError
from sitemapper.url_lists.addresses import MAX_ZIP_BYTES, read_listed_urls, read_urls
from sitemapper.url_lists.utility_files import is_utility_file
from tests.support.files import gzipped

SITE = "https://shop.test"
A, B = SITE + "/a", SITE + "/b,c"
PAGES = f'\ufeffDie häufigsten Seiten,Klicks,CTR\r\n{A},3,"1,5 %"\r\n"{B}",1,0 %\r\n'
URLSET = f"<urlset><url><loc>{A}</loc></url><url><loc>{B}</loc></url></urlset>"


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def report(**findings):
    empty = {"url": SITE + "/", "complete": True, "sources": {"log": 1}, "depths": [1, 2], "orphans": [], "missing": []}
    return json.dumps(empty | {kind: [{"url": url, "title": "]"}] for kind, url in findings.items()}, indent=1)


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "export").write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_urls(str(tmp_path / "export"), SITE, download=None))

    return read


@pytest.mark.parametrize(
    "content",
    [
        f"Old pages\n{A}\n\n# and\n/b,c\n",
        PAGES,
        f"صفحه‌های برتر\n\nکلیک;صفحه\n۳;{A}\n۱;{B}\n",
        '# Analytics\n\nPage path,Views\n/a,3\n"/b,c",1\n',
        f"URL\tLast crawled\n{A}\t01/02/2024\n{B}\t\n".encode("utf-16"),
        f'{{"url": "{A}", "lastmod": "?"}}\n{{"loc": "/b,c"}}\n',
        gzipped(URLSET.encode()),
        zipped({"Suchanfragen.csv": "Anfrage,Klicks\ntee,3\n", "Seiten.csv": PAGES, "Leer.csv": ""}),
        report(orphans=A, stale=SITE + "/gone", unconfirmed=B),
        f'\ufefffinding,url,target\nbroken,{SITE}/gone,\norphans,{A},\nstale,{SITE}/old,{A}\nmissing,"{B}",\n',
        f'url,anchor_text,finding\n{SITE}/gone,Sale,broken\n{A},,orphans\n"{B}",,missing\n',
    ],
    ids=lambda content: ascii(content[:20]),
)
def test_formats(read, caplog, content):
    assert read(content) == [A, B]
    assert not caplog.messages


def test_a_remote_sitemap():
    assert list(read_urls(SITE + "/map.xml", SITE, lambda url: io.BytesIO(URLSET.encode()))) == [A, B]


@pytest.mark.parametrize("content", [report(), report(broken=A), "\ufefffinding,url,title\r\n"])
def test_a_report_may_have_no_findings(read, content):
    assert read(content) == []


def test_rows_without_a_url_are_counted(read, caplog):
    assert read(f"{A}\nshop.test/b\nmailto:a@shop.test\n") == [A]
    assert "2 in all, the first at line 2" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no URL"),
        ("Query,Clicks\ntea,3\n", "no URL"),
        ('{"listed": 3}', "no URL"),
        (f"{A}é".encode("cp1252"), "line 1: .*UTF-8"),
        (f'url,title\n{A},"open\n{A},x\n', "line 2: not valid CSV"),
        (report(orphans=A)[:-30], "cut short"),
        (zipped({"xl/workbook.xml": ""}), "no CSV"),
        (zipped({"a.csv": PAGES})[:-30], "damaged"),
        (zipped({"a.csv": gzipped(PAGES.encode())}), "damaged"),
        (zipped({"a.csv": bytes(MAX_ZIP_BYTES + 1)}), "past the limit"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_refusals(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("content", "clicks"),
    [
        (f"Top pages,Clicks,Impressions,CTR,Position\n{A},1200,9000,13%,2\n", 1200),
        (f'Page;Klicks\n{A};"1.200"\n', 1200),
        (f"صفحه‌های برتر,کلیک‌ها\n{A},۱٬۲۰۰\n", 1200),
        (f"上位のページ,クリック数,表示回数,CTR,掲載順位\n{A},7,90,7.8%,2\n", 7),
        (f"Top pages,Now,Before,Now,Before,Now,Before,Now,Before\n{A},7,1,90,80,7%,1%,2,3\n", 7),
        (f'{{"page": "{A}", "clicks": 12.0}}', 12),
        (f"Page,Clicks\n{A},1.2K\n", None),
        (f"Page,Views\n{A},3\n", None),
    ],
)
def test_search_clicks(tmp_path, content, clicks):
    (tmp_path / "export").write_text(content, encoding="utf-8")
    assert list(read_listed_urls(str(tmp_path / "export"), SITE, download=None)) == [(A, clicks)]


def test_error_pages_and_ownership_files_are_not_seeded(read):
    assert read(report(orphans=SITE + "/404.html", unconfirmed=A)) == [A]
    assert read(f"{A}\n/google0123456789abcdef.html\n") == [A]


@pytest.mark.parametrize(
    ("path", "is_utility"),
    [
        *((path, True) for path in ["/404.html", "/404/", "/fa/404.html", "/docs/404.html", "/50x.html", "/500.html"]),
        *((path, True) for path in ["/errors/503.html", "/yandex_0123456789abcdef.html", "/pinterest-1a2b3.html"]),
        ("/a1b2c3d4e5f6g7h8i9j0k1l2m3n4o5.html", True),
        *((path, False) for path in ["/posts/404.html", "/500/", "/405.html", "/google.html", "/fixing-404.html"]),
        ("/abstractsingletonproxyfactory2.html", False),
    ],
)
def test_utility_files(path, is_utility):
    assert is_utility_file(path, "/docs/") == is_utility


@pytest.mark.parametrize("cell", ["word " * 30_000, "word " * 200_000, "Some, words.\n" * 70_000], ids=len)
def test_a_cell_may_hold_a_whole_article(read, cell):
    assert read(f'url,content\n{A},"{cell}"\n{A}2,short\n') == read(f"{A}\n{A}2\n")


@pytest.mark.parametrize("gap", [" ", "\n", ", ", ",", ";", " | ", "\xa0"], ids=ascii)
def test_two_urls_in_a_cell(read, gap):
    assert read(f'url,owner\n"{A}{gap}{B}",Sales\n') == [A, B]


def test_a_url_in_a_query_is_no_second_one(read):
    assert read(f"{A}?to=1,{A}\n/a b.pdf") == [f"{A}?to=1,{A}", f"{A}%20b.pdf"]


def test_a_remote_table():
    assert list(read_urls(SITE + "/export", SITE, lambda url: io.BytesIO(PAGES.encode()))) == [A, B]


@pytest.mark.parametrize(
    ("content", "clicks", "warning"),
    [
        (f"Pages;Clics\r\n{A};1\xa0200\r\n".encode("cp1252"), 1200, ""),
        (f"Page,Clicks\n{A},1.2K\n".encode(), None, "line 2: '1.2K' is not a whole number"),
        (f"Страница;Клики\n{A};7\n".encode("cp1251"), None, "UTF-8"),
    ],
)
def test_clicks_are_never_lost_in_silence(tmp_path, caplog, content, clicks, warning):
    (tmp_path / "export").write_bytes(content)
    assert list(read_listed_urls(str(tmp_path / "export"), SITE, download=None)) == [(A, clicks)]
    assert (warning in caplog.text, bool(caplog.messages)) == (True, bool(warning))
