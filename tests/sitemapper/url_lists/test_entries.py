import io
import json
import tracemalloc
from datetime import UTC, date, datetime
from urllib.request import ProxyHandler, build_opener

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from crawler.errors import InputError
from crawler.urls.params import ParamFilter
from crawler.urls.spelling import escape, resolve
from sitemapper.formats.entry import Entry, Video
from sitemapper.url_lists.entries import LeftOut, read_list
from tests.support.files import gzipped

SITE = "https://shop.test"
A, B = SITE + "/a", SITE + "/b,c"
FULL = [Entry(A, date(2005, 1, 31), "monthly", 0.8), Entry(B)]
URLSET = f"<urlset><url><loc>{A}?utm_source=x</loc><lastmod>2005-01-31</lastmod></url></urlset>"
download = build_opener(ProxyHandler({})).open


@pytest.fixture
def read(tmp_path):
    def read(content, name="list", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        items = read_list(str(tmp_path / name), download, **options)
        return [Entry(item) if isinstance(item, str) else item for item in items]

    return read


@pytest.mark.parametrize("name", ["list.txt", "list.csv"])
@pytest.mark.parametrize(
    "content",
    [
        f"{A}\n{B}",
        f"\ufeff# Pages, all of them\r\n\r\n {A} # first\r\n{B}#top\r\n",
        f"{A}\r{B}\r",
        f"{A}\n{B}\n".encode("utf-16"),
        gzipped(f"{A}\n{B}\n".encode()),
        f"Our pages, all of them\nURL\n{A}\n{B}\n",
        f'"{A}"\n""\n"{B}"\n',
        f"{A};\n{B};\n",
        json.dumps([A, B], indent=1),
        f'# Pages\n{{"url": "{A}"}}\n# and\n{{"url": "{B}"}}',
        "HTTPS://Shop.test:443/x/../a?utm_source=x\nhttps://me:secret@shop.test/b,c",
    ],
)
def test_plain_lists(read, content, name):
    assert read(content, name) == [Entry(A), Entry(B)]


@pytest.mark.parametrize("path", ["/a,b", "/map/12,1", "/@35.7,51.4", "/a;b", "/a?next=1,https://shop.test/"])
def test_a_separator_inside_a_url_splits_nothing(read, path):
    assert read(SITE + path) == [Entry(SITE + path)]


@pytest.mark.parametrize(
    "content",
    [
        f'url,lastmod,changefreq,priority\n{A},2005-01-31,monthly,0.8\n"{B}",,,\n',
        f"\ufeffPages;;;\r\n\r\nURL;LastMod;ChangeFreq;Priority\r\n{A};31.01.2005;Monthly;0,8\r\n;;;\r\n{B}\r\n",
        f"sep=|\nPriority|Address|Last modified|Change frequency\n.8|{A}|2005/01/31|monthly\n# old\n|{B}|N/A|\n",
        f"#\tSeite\tlastmod\tchangefreq\tpriority\n1\t{A}\t31 Jan 2005\tmonthly\t۰٫۸\n2\t{B}\n".encode("utf-16"),
        f',page,date,loc,lastmod,changefreq,priority\n0,Tea,1999-01-01,{A},۱۳۸۳/۱۱/۱۲,monthly,0.8\n1,,,"{B}"\n',
        f'{A}, 1/31/2005, monthly, 0.8\n"{B}"\n',
        f"{A};0,8;monthly;2005-01-31 10:00\n{B};;;\n",
        f'{{"URL": "{A}", "lastmod": "2005-01-31", "changefreq": "monthly", "priority": 0.8}}\n\n{{"loc": "{B}"}}',
        json.dumps(msgspec.to_builtins(FULL), indent=2),
    ],
)
def test_tables_and_json(read, content):
    assert read(content) == FULL


def test_images_titles_and_unknown_columns(read, caplog):
    content = f'image 1,url,title,Image 2,Clicks\n"/1.jpg, {SITE}/w_1,h_2/2.jpg",{A},"Tea\nand ""cake""",/3 b.jpg,7\n'
    images = (f"{SITE}/1.jpg", f"{SITE}/w_1,h_2/2.jpg", f"{SITE}/3%20b.jpg")
    assert read(content) == [Entry(A, images=images, title='Tea and "cake"')]
    assert "ignored the columns 'Clicks'" in caplog.text


def test_json_carries_every_part_of_an_entry(read):
    video = Video(thumbnail_loc=B, title="Tea", description="How to", content_loc=B)
    entry = Entry(A, datetime(2005, 1, 1, tzinfo=UTC), None, 0.0, (B,), (video,), alternates=(("fa", B),))
    assert read(msgspec.json.encode(entry)) == [entry]


def test_own_parameters_are_stripped(read):
    assert read(f"{A}?ref=1&x=ü", params=ParamFilter(strip=["ref"])) == [Entry(f"{A}?x=%C3%BC")]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([*"a/.%*'(:@&=+~?#\\é", "%2e", "%2E", "%d8", ";jsessionid=1"])).map("".join))
def test_the_fast_path_changes_no_result(read, path):
    url = f"{SITE}/{path}"
    assert read(f"{A}\n{A}\n{A}\n{url}")[-1].loc == escape(ParamFilter().clean(resolve(url)))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"shop.test/a\n{A}", r"line 1: 'shop.test/a' is not an absolute"),
        (f"{A}\n\n/b\nftp://shop.test/c", r"line 3: '/b'.*\n.*line 4: 'ftp"),
        (f"{A}\nhttp://shop.test/b", r"line 2: http://shop.test/b is not on https://shop.test"),
        (f"{A}\n{A}{'a' * 2047}", r"line 2: .* characters"),
        (f"{A} {B}", r"line 1: more follows"),
        (f'url,title\n"{A},{A}2",Tea', r"line 2: more follows"),
        (f"{A}\n{SITE}/سلام".encode("cp1252", "replace"), r"line 2: .* UTF-8"),
        (f'[\n"{A}",\n{{"url": oops}}]', r"line 3: not valid JSON"),
        (f'[\n"{A}",\n{{\n"url": "/b"}}]', r"line 3: '/b'"),
        (f"Deprecated: lang in map.php\n{URLSET}", r"before the XML: 'Deprecated: lang in map.php'"),
        (f"<br />\n<b>Notice</b>: lang<br />\n{URLSET}", r"before the XML: 'Notice: lang'"),
        (f"{A} 2005-01-01", r"line 1: more follows"),
        (f"{A}\n{A}é".encode("cp1252"), r"line 2: .* UTF-8"),
        (f"Title\nurl,lastmod\n{A},01/02/2005", r"line 3: .*'01/02/2005' is ambiguous.*2005-02-01 or 2005-01-02"),
        (f"url,lastmod\noops,2005-01-01\n{A},2005-02-30", r"line 2: 'oops'.*\n.*line 3: lastmod '2005-02-30'"),
        (f'url,title,priority\n{A},"a\nb",1\n{A},,1.5\n{A},,high', r"line 4: priority 1.5.*\n.*line 5: priority 'h"),
        (f"url,changefreq\n{A},often", r"line 2: changefreq 'often'"),
        (f"url,priority\n{A},0,8", r"line 2: '8' is in no known column"),
        (f"{A},2005-01-01\n{A},soon", r"line 2: 'soon' is in no known column"),
        ("url,lastmod\n,2005-01-01", r"line 2: there is no URL"),
        (f"url,images\n{A},3", r"line 2: the image '3'"),
        (f'url,title\n{A},"open\n{A},x\n', r"line 2: not valid CSV"),
        (f'{{"url": "{A}"\n{{"url": "{A}"}}\n{{"url": []}}', r"line 1: not valid JSON.*\n.*line 3: loc is a list"),
        (f'{{"url": "{A}", "videos": [1]}}', r"line 1: .*videos"),
        (f'["{A}",', r"cut short"),
        (f"<urlset><url><loc>{A}</loc></url><url><loc>/b</loc></url></urlset>", r"entry 2: '/b'"),
        (URLSET[:-20], r"could not be read in full"),
        (f"<sitemapindex><sitemap><loc>{SITE}/gone.xml</loc></sitemap></sitemapindex>", r"gone.xml could not be read"),
        (gzipped(A.encode())[:-9], r"gzip data is damaged"),
        (b"PK\x03\x04", r"as CSV"),
        ("x\n" * 1000, r"line 20: [^\n]*\n  Reading stopped"),
        (f"{A}\n" + "x" * 2**21, r"line 2: longer than the limit"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_bad_rows_are_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*gone\.txt"):
        list(read_list(str(tmp_path / "gone.txt"), download))


def test_impossible_dates_are_dropped_with_one_warning_of_each_kind(read, caplog):
    assert read(f"url,lastmod\n{A},2999-01-01\n{A},2998-01-01T00:00:00Z\n{A},1970-01-01") == [Entry(A)] * 3
    future, placeholder = caplog.messages
    assert "in the future (2 in all, the first 2999-01-01 at line 2)" in future
    assert "before 1981" in placeholder


def test_an_index_is_followed_on_disk(read, tmp_path):
    (tmp_path / "pages.xml.gz").write_bytes(gzipped(URLSET.encode()))
    index = f"<sitemapindex><sitemap><loc>{SITE}/pages.xml.gz</loc></sitemap></sitemapindex>"
    assert read(index) == [Entry(A, date(2005, 1, 31))]


@pytest.mark.parametrize("content", [gzipped(URLSET.encode()), f"{A},2005-01-31".encode()], ids=["xml", "csv"])
def test_standard_input(monkeypatch, content):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert list(read_list("-", download)) == [Entry(A, date(2005, 1, 31))]


@pytest.mark.parametrize("join", ["\r\n".join, json.dumps], ids=["text", "json"])
def test_a_long_list_is_never_held(tmp_path, join):
    (tmp_path / "list").write_text(join([f"{A}/{'x' * 1000}/{n}" for n in range(15_000)]))
    tracemalloc.start()
    try:
        count = sum(
            getattr(entry, "loc", entry).endswith(f"x/{n}")
            for n, entry in enumerate(read_list(str(tmp_path / "list"), download))
        )
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count == 15_000
    assert peak < 8 * 2**20


def test_rows_that_a_crawler_marks_unfit_are_skipped_and_counted(tmp_path, caplog):
    (export := tmp_path / "internal_all.csv").write_text(
        """Address,Content Type,Status Code,Indexability
        http://a.test/page,text/html; charset=UTF-8,200,Indexable
        http://a.test/guide.pdf,application/pdf,200,Indexable
        https://a.test/old,text/html,301,Non-Indexable
        http://a.test/gone,text/html,404,Non-Indexable
        http://a.test/hidden,text/html,200,Non-Indexable
        http://a.test/a.css,text/css,200,Indexable"""
    )
    left_out = LeftOut()
    entries = read_list(str(export), None, left_out=left_out)
    assert [entry.loc for entry in entries] == ["http://a.test/page", "http://a.test/guide.pdf"]
    assert left_out.counts == {"redirect": 1, "not_found": 1, "not_indexable": 1, "not_a_page": 1}
    assert (left_out.examples["redirect"], caplog.messages) == ("https://a.test/old", [])


def test_a_shops_own_status_column_skips_nothing(read, caplog):
    assert len(read("url,status,content type\nhttp://a.test/tea,draft,article\nhttp://a.test/pot,1,page\n")) == 2
    assert "ignored the columns 'status'" in caplog.text


def test_videos_that_cannot_be_listed_are_counted(tmp_path):
    video = '{"title": "T", "description": "D", "thumbnail_loc": "", "content_loc": "/a.mp4"}'
    (file := tmp_path / "pages.jsonl").write_text(f'{{"url": "http://a.test/tea", "videos": [{video}]}}')
    left_out = LeftOut()
    assert [entry.videos for entry in read_list(str(file), None, left_out=left_out)] == [()]
    assert left_out.videos == 1


@pytest.mark.parametrize(
    ("yes", "no"),
    [("true", "false"), ("WAHR", "FALSCH"), ("VRAI", "FAUX"), ("ИСТИНА", "ЛОЖЬ"), ("DOĞRU", "YANLIŞ"), (1, 0)],
)
def test_our_own_pages_csv_as_a_spreadsheet_saves_it(read, yes, no):
    assert read(f"url;listed;reason\r\n{A};{yes};ok\r\n{B};{no};noindex\r\n") == [Entry(A)]


@pytest.mark.parametrize("cell", ["ΨΕΥΔΕΣ".encode(), "ЛОЖЬ".encode("cp1251"), b"????"])
def test_a_mark_in_an_unknown_language_is_not_taken_for_yes(read, cell):
    with pytest.raises(InputError, match=r"line 2: .* true or false"):
        read(f"url;listed\n{A};".encode() + cell)


@pytest.mark.parametrize(
    "days", [["05.03.2024", "25.03.2024", "06.03.2024 10:00"], ["3/5/2024", "3/25/2024", "3/6/2024 10:00 AM"]]
)
def test_one_date_tells_the_order_of_its_column(read, days):
    entries = read("url;lastmod\n" + "".join(f"{A}{n};{day}\n" for n, day in enumerate(days)))
    assert entries == [Entry(f"{A}{n}", date(2024, 3, day)) for n, day in enumerate([5, 25, 6])]


@pytest.mark.parametrize(
    ("days", "message"),
    [
        (["25/03/2024", "05/03/2024", "03/25/2024"], "line 4: .*another order than in line 2"),
        (["25/03/2024", "03/25/2024", "05/03/2024"], "line 4: .*ambiguous"),
        (["03/03/2024", "2024-03-25", "05/03/2024"], "line 4: .*ambiguous"),
    ],
)
def test_a_column_that_does_not_tell_one_order(read, days, message):
    with pytest.raises(InputError, match=message):
        read("url,lastmod\n" + "".join(f"{A},{day}\n" for day in days))


def test_odd_lines_among_many_clean_ones_are_cleaned_or_named_by_their_line(read):
    lines = [f"{SITE}/page-{n}.html" for n in range(20_000)]
    odd = {f"{SITE}/x/../a": A, f"{A}?utm_source=x": A, f"{A} b": f"{A}%20b", f"{SITE}/./a": A, SITE: f"{SITE}/"}
    found = read("\r\n".join(["Pages", "URL", *lines, *odd, *lines]))
    assert [entry.loc for entry in found] == [*lines, *odd.values(), *lines]
    with pytest.raises(InputError, match=r"(?s)line 20002: .*line 40003: .* is not on"):
        read("\n".join(["URL", *lines, A + "a" * 2048, *lines, f"{SITE}.example/a"]))
