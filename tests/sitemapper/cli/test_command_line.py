"""The command as people and cron meet it."""

import json
import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from tests.support.command import wait_until
from tests.support.site import Answer, document, words

KEY = "0123456789abcdef"


def test_the_summary_and_explain_with_no_flags(site, command):
    site.page("/", ["/سلام", "/hidden\x1b"])
    site.page("/%D8%B3%D9%84%D8%A7%D9%85", head='<meta name="robots" content="noindex">')
    command.run("crawl", site.origin.removeprefix("http://"))
    for part in ("Listed 1 URL", f"noindex    {site.origin}/سلام", "sitemap-00001.xml.gz", f"Sitemap: {site.origin}/"):
        assert part in command.stdout
    assert sorted(path.name for path in command.workspace.iterdir()) == ["sitemap", "user-state"]
    assert "Not listed (noindex)" in command.run("explain", "/سلام").stdout
    answer = command.run("explain", site.url("/?utm_source=x"), "--json").json
    assert (answer["url"], answer["listed"], answer["path"]) == (site.url(), True, [site.url()])
    command.run("explain", "https://other.test/", exit=2)


def test_quiet_and_verbose(site, command):
    site.pages(1, head='<link rel="canonical" href="file:///x">')
    command.crawl("--quiet")
    assert command.stdout + command.stderr == ""
    site.pages(6)
    assert command.crawl("--verbose").stdout.count(f"+ {site.origin}/page-") == 5


def test_a_quiet_run_speaks_up_when_much_of_the_site_fails(site, command):
    paths = site.pages(12)
    command.crawl()
    site.routes |= dict.fromkeys(paths[1:], Answer(status=500))
    assert "12 of the listed pages failed" in command.crawl("--quiet", "--retries", 0).stderr


def test_an_ascii_locale_and_a_closed_pipe_are_no_trouble(command):
    (command.workspace / "list.txt").write_text("".join(f"https://shop.test/س{n}\n" for n in range(20_000)))
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert "\\u0633" in command.run("build", "list.txt", "--verbose", env=ascii_only).stdout
    with command.started("urls", "sitemap/sitemap.xml") as process:
        assert process.stdout.readline().startswith("https://shop.test/")
        process.stdout.close()
        assert (process.wait(30), process.stderr.read()) == (0, "")


def test_progress_shows_on_a_terminal(site, command):
    paths = site.pages(20)
    site.routes |= dict.fromkeys(paths[1:], lambda r: time.sleep(0.3) or Answer(document(words(r.path))))
    screen, terminal = pty.openpty()
    with command.started(*command.crawl_line(), stderr=terminal, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while block := os.read(screen, 4096):
                shown += block
        os.close(screen)
        assert process.wait(30) == 0
    assert b" done, " in shown
    assert b" queued, " in shown


@pytest.mark.parametrize(("how", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_an_interrupted_crawl_leaves_no_worker_and_resumes(site, command, how, code):
    paths = site.pages(100)
    site.routes |= dict.fromkeys(paths[1:], lambda r: time.sleep(0.05) or Answer(document(words(r.path))))
    with command.started(*command.crawl_line("--concurrency", 2)) as process:
        wait_until(lambda: len(site.seen) > 80)
        workers = psutil.Process(process.pid).children()
        process.send_signal(how)
        said = process.communicate(timeout=20)[1]
        assert "Traceback" not in said
        assert ("a crawl resumes and an audit starts over" in said) == (how != signal.SIGKILL)
        assert (process.returncode, bool(workers)) == (code, True)
        wait_until(lambda: not any(map(is_alive, workers)))
    assert command.files() == {}
    assert command.crawl().listed() == set(paths)
    assert len(site.seen) < 80


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_one_run_at_a_time_for_a_state_or_a_folder(site, command):
    site.page("/", ["/slow"])
    site.routes["/slow"] = lambda _: site.stopping.wait(60) and None
    with command.started(*command.crawl_line()):
        wait_until(lambda: "/slow" in site.hits)
        command.run("crawl", site.url(), "--state", command.state, "--out", "elsewhere", exit=5)
        command.run("build", "-", "--out", command.folder, stdin="https://shop.test/", exit=5)
    assert "Another run" in command.stderr


def test_build_urls_and_validate(command):
    rows = "url,lastmod\nhttps://shop.test/b?utm_id=1,2024-01-02\nhttps://shop.test/b,\nhttps://shop.test/%61,\n"
    assert command.run("build", "-", "--public-url", "https://tea.test", "--json", stdin=rows).json["listed"] == 2
    lines = command.run("urls", "sitemap/sitemap.xml", "--json").stdout
    assert list(map(json.loads, lines.splitlines())) == [
        {"loc": "https://tea.test/%61"},
        {"loc": "https://tea.test/b", "lastmod": "2024-01-02"},
    ]
    assert command.run("build", "-", "--json", stdin=lines).json["written"] == []
    assert command.run("validate", "sitemap/sitemap.xml").stdout.startswith("Valid")
    assert "line 2" in command.run("build", "-", stdin="https://tea.test/\nnonsense\n", exit=2).stderr
    command.run("build", "-", stdin="\n", exit=3)
    assert command.run("validate", "-", "--json", stdin="<urlset>", exit=1).json["valid"] is False


def test_an_audit_feeds_the_next_crawl(site, command):
    site.page("/")
    site.page("/lost")
    assert "not checked, since that needs a source" in command.run("audit", site.url()).stdout
    site.text("/sitemap.xml", site.url("/lost"))
    command.run("audit", site.url(), "--json", "--csv", "a.csv", "--html", "a.html", "--fail-on", "orphans", exit=1)
    (command.workspace / "a.json").write_text(command.stdout)
    for report in ("a.json", "a.csv"):
        assert command.crawl("--seed", report, "--drop-unlinked").listed() == {"/", "/lost"}


def test_what_indexnow_refused_is_sent_by_the_next_run(site, other_site, command):
    posts, statuses = [], iter([429, 200, 202])
    other_site.otherwise = lambda r: posts.append(json.loads(r.body)["urlList"]) or Answer(status=next(statuses))
    site.routes[f"/{KEY}.txt"] = lambda _: Answer((command.folder / f"{KEY}.txt").read_text())
    flags = "--indexnow-key", KEY, "--indexnow-endpoint", other_site.url(), "--update-robots", "robots.txt"
    paths = site.pages(2)
    command.crawl(*flags)
    site.page("/page-0", text="Edited")
    assert "not announced" in command.crawl(*flags, exit=6).stderr
    site.routes["/page-1"] = Answer(status=410)
    command.crawl(*flags).crawl(*flags).run(
        "submit", "--state", command.state, "--out", command.folder, "--all", *flags
    )
    assert posts == [[site.url(path) for path in sent] for sent in (paths[1:2], paths[1:], paths[:2])]
    assert (command.workspace / "robots.txt").read_text() == f"Sitemap: {site.url('/sitemap.xml')}\n"
    assert KEY.encode() not in command.state.read_bytes() + command.files()["sitemap.xml"]


def test_version_imports_no_library():
    code = "import sys, sitemapper.cli as c; sys.argv[1:] = ['--version']; c.main(); print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert printed[0] == "sitemapper"
    assert not {"typer", "aiohttp", "lxml", "msgspec", "rich", "asyncio"} & set(printed)


def test_a_crawl_and_a_build_import_only_what_they_need(site, command):
    def imported(*arguments, **options):
        lines = command.run(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}, **options).stderr
        return {line.rpartition("|")[2].strip() for line in lines.splitlines()}

    site.page("/")
    needless = {"pydantic", "rich", "jinja2", "sitemapper.auditor", "sitemapper.formats.validate"}
    assert imported(*command.crawl_line()) & {*needless, "aiohttp"} == {"aiohttp"}
    assert not imported("build", "-", stdin="https://shop.test/") & {*needless, "aiohttp"}


def test_a_state_that_cannot_be_opened_gives_no_traceback(command):
    command.state.symlink_to("no-such-folder/state.db")
    assert "Could not use the state" in command.crawl(exit=4).stderr


@pytest.mark.parametrize(("status", "cause"), [(404, "it has no robots.txt, and"), (403, "could not be read (Cannot")])
def test_a_site_without_a_sitemap_is_told_from_one_that_refuses(command, site, status, cause):
    site.routes["/robots.txt"] = Answer(status=status)
    assert cause in command.run("urls", site.url(), exit=3).stderr
    assert "HTTP 404" in command.run("urls", site.url("/sitemap.xml"), exit=3).stderr
