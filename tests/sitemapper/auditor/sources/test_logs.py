import json
from collections import Counter
from datetime import date

import pytest

from crawler.errors import InputError
from sitemapper.auditor.sources import logs
from sitemapper.auditor.sources.logs import read_log
from sitemapper.auditor.sources.traffic import ClientKind, Traffic, client_of
from tests.support.files import gzipped

SITE = "https://shop.test"


def line(request="GET /a HTTP/1.1", status=200, front="192.0.2.7 - -", back=' "-" "Mozilla/5.0"'):
    return f'{front} [02/Jan/2026:03:04:05 +0100] "{request}" {status} 512{back}\n'


def hits(path):
    total = Counter()
    for url, traffic in read_log(path, SITE, {"shop.test", "www.shop.test"}):
        if traffic.is_worth_asking(url.removeprefix(SITE)):
            total[url.removeprefix(SITE)] += traffic.served + traffic.not_found
    return total


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "log").write_bytes(content if isinstance(content, bytes) else content.encode())
        return hits(tmp_path / "log")

    return read


@pytest.mark.parametrize(
    ("content", "path"),
    [
        (line(), "/a"),
        (line(back="").rstrip(), "/a"),
        (line("GET /a", 304), "/a"),
        (line(front="WWW.shop.test:443 2001:db8::1 - -"), "/a"),
        (line(front="_ 192.0.2.7 - -"), "/a"),
        (line(front="192.0.2.7, 192.0.2.8 - -"), "/a"),
        (line(front="192.0.2.7 - two words"), "/a"),
        (line(front="Jan  2 03:04:05 web nginx: 192.0.2.7 - -"), "/a"),
        (line("GET http://shop.test:80?b=1 HTTP/1.1"), "/?b=1"),
        (line("GET /a.PDF HTTP/2.0", 206), "/a.PDF"),
        (line("GET /view?file=a.png HTTP/1.1"), "/view?file=a.png"),
        (line(r"GET /\xd8\xb3?q=\"a\\ HTTP/1.1"), "/%D8%B3?q=%22a%5C"),
        (line("GET /س HTTP/1.1"), "/%D8%B3"),
        (line("GET /é HTTP/1.1").encode("latin-1"), "/%E9"),
        (line().replace("\n", "\r\n\r\n").encode("utf-16"), "/a"),
        (gzipped(line().encode()), "/a"),
        ('{"request": "GET /\\xD8\\xB3 HTTP/1.1", "uri": "/index.php", "status": "200"}', "/%D8%B3"),
        ('{"method": "GET", "uri": "/a", "args": "b=1", "status": 200, "host": "shop.test"}', "/a?b=1"),
        ('{"request": {"method": "GET", "host": "shop.test:443", "uri": "/a"}, "status": 200}', "/a"),
        ('{"method": "get", "uri": "/a", "status": 200.0}', "/a"),
        ('{"RequestMethod": "GET", "RequestPath": "/a", "DownstreamStatus": 304}', "/a"),
        ('{"ClientRequestMethod": "GET", "ClientRequestURI": "/a", "EdgeResponseStatus": 200}', "/a"),
    ],
)
def test_formats(read, caplog, content, path):
    assert read(content) == {path: 1}
    assert not caplog.messages


@pytest.mark.parametrize(
    "content",
    [
        line("POST /delete HTTP/1.1"),
        line("HEAD /b HTTP/1.1"),
        line("GET /b HTTP/1.1", 404),
        line("GET /b HTTP/1.1", 206),
        line("-", 408),
        line(r"GET /b\" 200 1", 400),
        line("GET /b HTTP/1.1", 404, back=' "] \\"GET /c HTTP/1.1\\" 200 1"'),
        line("GET /site.CSS?v=1 HTTP/1.1"),
        line("GET /.git/config HTTP/1.1"),
        line("GET /x/%2Eenv HTTP/1.1"),
        line("GET @other.test/ HTTP/1.1"),
        line("GET http://other.test/b HTTP/1.1"),
        line(f"GET /{'b' * 9000} HTTP/1.1"),
        line(front="other.test 192.0.2.7 - -"),
        json.dumps({"request_method": "GET", "request_uri": "/b", "status": 200, "host": "other.test"}),
        json.dumps({"request_method": "PUT", "request_uri": "/b", "status": 200}),
    ],
    ids=lambda content: content[-90:],
)
def test_what_is_passed_over(read, caplog, content):
    assert read(line() + content) == {"/a": 1}
    assert not caplog.messages


def test_junk_is_counted_in_one_warning(read, caplog):
    assert read(line() + "junk\n\n" + "x" * 2**22 + '\n{"level": "info"}\n{\n' + line()) == {"/a": 2}
    (warning,) = caplog.messages
    assert "4 in all, the first line 2 of" in warning


def test_a_row_with_no_real_status_is_counted(read, caplog):
    assert read(line() * 5_000 + '{"method": "GET", "uri": "/b", "status": "OK"}') == {"/a": 5_000}
    assert "1 in all, the first line 5001 of" in caplog.text


def test_a_log_of_other_hosts_is_pointed_out(read, caplog):
    assert read(line(front="other.test 192.0.2.7 - -")) == {}
    assert "another host, such as other.test" in caplog.text


def test_an_empty_log_is_fine_but_another_kind_of_file_is_not(read):
    assert read("\n") == {}
    with pytest.raises(InputError, match="no access log line"):
        read("url,clicks\n")


def test_rotated_files(tmp_path, caplog):
    (tmp_path / "access.log").write_text(line())
    (tmp_path / "access.log.1").write_bytes(gzipped(line().encode() * 2))
    (tmp_path / "error.log").write_text("something failed\n")
    assert hits(tmp_path / "access.log*") == hits(tmp_path) == {"/a": 3}
    assert "error.log" in caplog.text
    with pytest.raises(InputError, match="Found no file"):
        hits(tmp_path / "other*")


def test_logs_in_dated_folders(tmp_path):
    for name in ("[web]/today.log", "[web]/2026/02/09/access.log", "[web]/.old/access.log"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(line())
    (tmp_path / "[web]/current.log").symlink_to("today.log")
    assert hits(tmp_path / "[web]") == hits(tmp_path / "**/*.log") == {"/a": 2}


@pytest.mark.parametrize(("other_agent", "crawler_hits"), [("-", 0), ("Mozilla/5.0", 1)])
def test_a_dash_for_the_agent_is_a_script_only_if_the_log_has_agents(tmp_path, other_agent, crawler_hits):
    (tmp_path / "log").write_text(line(back=' "-" "-"') + line("GET /b", back=f' "-" "{other_agent}"'))
    assert dict(read_log(tmp_path / "log", SITE, {"shop.test"}))[SITE + "/a"].crawler_hits == crawler_hits


def test_no_hit_is_lost_between_blocks_or_flushes(read, monkeypatch):
    monkeypatch.setattr(logs, "HELD_BYTES", 10_000)
    assert read("".join(line(f"GET /{n % 500} HTTP/1.1") for n in range(10_000))) == {f"/{n}": 20 for n in range(500)}


BROWSER = "Mozilla/5.0 (X11; Linux x86_64)"
GOOGLEBOT = "Mozilla/5.0 (compatible; Googlebot/2.1)"
CADDY = json.dumps(
    {
        "ts": 1767323045.1,
        "request": {"method": "GET", "uri": "/%D8%B3%20a?b=1", "headers": {"User-Agent": [BROWSER]}},
        "status": 200,
    }
)
COMBINED = line("GET /%D8%B3%20a?b=1 HTTP/1.1")
BALANCER = f'app/lb/1 10.0.0.1:28 10.0.0.2:80 0.1 0.1 0.0 200 200 22 249 "GET {SITE}:443/%D8%B3%20a?b=1 HTTP/2.0"'
SAME_REQUEST = {
    "combined": COMBINED,
    "iis": "#Software: IIS\n#Fields: date cs-method cs-uri-stem sc-status\n2026-01-01 POST /x 200\n"
    "#Fields: date time cs-method cs-uri-stem cs-uri-query cs(User-Agent) sc-status\n"
    "2026-01-02 03:04:05 GET /س+a b=1 Mozilla/5.0+(X11) 200\n",
    "cloudfront": "#Version: 1.0\n#Fields: date cs-method cs(Host) cs-uri-stem sc-status cs(User-Agent) cs-uri-query "
    "x-host-header\n2026-01-02\tGET\td1.cdn.test\t/%25D8%25B3%2520a\t200\tMozilla/5.0%20(X11)\tb=1\tshop.test\n",
    "application balancer": f'h2 2026-01-02T03:04:05.1Z {BALANCER} "{BROWSER}" - -',
    "classic balancer": f'2026-01-02T03:04:05.1Z {BALANCER} "{BROWSER}" - -',
    "caddy": CADDY,
    "compose": f"\x1b[36mcaddy-1  |\x1b[0m {CADDY}",
    "compose, combined": f"web-1  | shop.test {COMBINED}",
    "kubernetes": f"2026-01-02T03:04:05.1Z stdout F {CADDY}",
    "docker's file": json.dumps({"log": CADDY + "\n", "stream": "stdout"}),
    "docker's file, combined": json.dumps({"log": COMBINED, "stream": "stdout"}),
    "docker's timestamps": f"2026-01-02T03:04:05.123456789Z {COMBINED}",
    "compose's timestamps, with a host": f"web-1  | 2026-01-02T03:04:05.1Z shop.test {COMBINED}",
    "kubernetes, combined": f"2026-01-02T03:04:05.1Z stdout F {COMBINED}",
    "ingress-nginx": json.dumps(
        {"time": "2026-01-02T03:04:05+00:00", "status": 200, "vhost": "shop.test", "method": "GET"}
        | {"path": "/%D8%B3%20a", "request_query": "b=1", "http_user_agent": BROWSER}
    ),
    "fastly": json.dumps(
        {"timestamp": "2026-01-02T03:04:05+0000", "host": "shop.test", "url": "/%D8%B3%20a?b=1"}
        | {"request_method": "GET", "response_status": 200, "request_user_agent": BROWSER}
    ),
    "a raw space": line("GET /%D8%B3 a?b=1 HTTP/1.1"),
    "syslog": f"Jan  2 03:04:05 web nginx[71]: {COMBINED}",
}


@pytest.mark.parametrize("kind", SAME_REQUEST)
def test_every_format_gives_the_url_the_visitor_and_the_day(tmp_path, caplog, kind):
    (tmp_path / "log").write_text(SAME_REQUEST[kind], encoding="utf-8")
    found = list(read_log(tmp_path / "log", SITE, {"shop.test"}))
    assert found == [(SITE + "/%D8%B3%20a?b=1", Traffic(served=1, visits=1, last_day=date(2026, 1, 2)))]
    assert not caplog.messages


@pytest.mark.parametrize(
    ("agent", "client"),
    [
        (BROWSER, ClientKind.PERSON),
        ("Mozilla/5.0 (Linux; Android 9; CUBOT X19)", ClientKind.PERSON),
        (GOOGLEBOT, ClientKind.SEARCH_ENGINE),
        ("Mozilla/5.0 (compatible; Sitemapper/1.0)", ClientKind.OTHER_CRAWLER),
        ("curl/8.5.0", ClientKind.OTHER_CRAWLER),
        ("-", ClientKind.OTHER_CRAWLER),
        ("", ClientKind.UNKNOWN),
    ],
)
def test_people_are_told_from_crawlers(agent, client):
    assert client_of(agent) is client


@pytest.mark.parametrize(
    ("content", "is_asked_for"),
    [
        (line("GET /old", 410), True),
        (line("GET /old", 404) * 3, True),
        (line("GET /old.php?id=2", 404, back=f' "-" "{GOOGLEBOT}"'), True),
        (line("GET /old.html", 404, back=f' "https://news.test/" "{BROWSER}"'), True),
        (line("GET /old", 404, back=' "-" "curl/8"') * 9, False),
        (line("GET /x.php", 404) * 9, False),
        (line("GET /wp-login.php", 404, back=f' "https://news.test/" "{BROWSER}"'), False),
        (line("GET /dump.sql", 404, back=f' "-" "{GOOGLEBOT}"'), False),
        (line("GET /a?q=%3Cscript%3E", 404) * 9, False),
    ],
)
def test_a_404_is_asked_for_again_only_if_it_was_a_page(read, content, is_asked_for):
    assert bool(read(content)) == is_asked_for
