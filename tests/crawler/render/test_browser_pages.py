"""What one running browser makes of pages."""

import asyncio
import re
import time
from contextlib import AsyncExitStack
from dataclasses import replace

import pytest
import uvloop
from selectolax.lexbor import LexborHTMLParser

from crawler.render import settling, tab
from tests.support.browser import job_for, needs_browser, setup_for, shows, started
from tests.support.site import Answer, LocalSite

pytestmark = needs_browser
ANY_ORIGIN = {"Access-Control-Allow-Origin": "*"}
CREDENTIALS = {"header": ("Authorization: Basic c2VjcmV0",), "cookie": ("staging=yes",)}


@pytest.fixture(scope="module")
def running():
    with LocalSite() as site, asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        setup, stack = setup_for(site, robots_txt="User-agent: *\nDisallow: /private", pages=1), AsyncExitStack()
        browser = runner.run(stack.enter_async_context(started(setup, **CREDENTIALS)))
        yield site, lambda job: runner.run(browser.render(job))
        runner.run(stack.aclose())


@pytest.fixture
def site(running):
    running[0].forget()
    return running[0]


@pytest.fixture
def render(running):
    site, render_job = running
    return lambda script="", job=None, **parts: render_job(job or job_for(site, script, **parts))


def dom(rendered):
    assert rendered.failure is None
    return LexborHTMLParser(rendered.html)


def shown(rendered):
    tree = dom(rendered)
    tree.strip_tags(["script"])
    return re.findall(r"\[(.*?)\]", tree.text())


def script_file(code, **headers):
    return Answer(code, content_type="text/javascript", headers=headers)


def test_only_scripts_styles_and_data_are_requested(site, render):
    site.text("/data", "سلام")
    site.routes["/look.css"] = Answer(
        "@font-face {font-family: f; src: url(/f.woff)} p {font-family: f; background: url(/b.png)}",
        content_type="text/css",
    )
    body = """<link rel=stylesheet href=/look.css><img src=/a.png onerror="this.src='/none.png'">
        <video src=/v.mp4 poster=/p.png autoplay></video><iframe src=/frame></iframe>
        <link rel=prefetch href=/next><a id=file download href=/file>file</a>
        <script type=speculationrules>{"prefetch": [{"urls": ["/soon"]}]}</script>"""
    script = """alert('a'); confirm('b'); open('/pop-up'); file.click(); navigator.sendBeacon('/seen');
        new EventSource('/events'); new WebSocket(`ws://${location.host}/socket`);
        navigator.serviceWorker.register('/worker.js');"""
    rendered = render(script + shows("/data"), body=body)
    assert shown(rendered) == ["سلام"]
    assert dom(rendered).css_first("img").attributes["src"] == "/a.png"
    assert site.hits == {"/look.css": 1, "/data": 1}
    assert rendered.moved_to is None


def test_slow_data_and_a_timer_after_it_are_waited_for(site, render):
    site.routes["/slow"] = lambda _: time.sleep(1) or Answer("late")
    assert shown(render("fetch('/slow').then(() => setTimeout(() => show('later'), 700))")) == ["later"]


def test_long_poll_polling_and_clock_do_not_hold_a_page(site, render, monkeypatch):
    monkeypatch.setattr(settling, "PATIENCE_S", 0.5)
    site.routes["/wait"] = lambda _: site.stopping.wait() and None
    site.text("/news", "none")
    script = """fetch('/wait'); setInterval(() => fetch('/news'), 50);
        setInterval(() => document.title = Math.random().toString(36), 20);
        setTimeout(() => show('held'), 10000);"""
    assert shown(render(script)) == []


def test_dom_survives_being_parsed_again(render):
    script = """document.head.append(document.createElement('div'));
        document.head.insertAdjacentHTML('beforeend', '<link rel=canonical href=/real>');
        const inner = host.attachShadow({mode: 'open'}).appendChild(document.createElement('div'));
        inner.attachShadow({mode: 'open'}).innerHTML = '<a href=/shadow>deep</a>';"""
    tree = dom(render(script, body="<div id=host></div><noscript><meta name=robots content=noindex></noscript>"))
    assert tree.css_first("head > link").attributes["href"] == "/real"
    assert [link.attributes["href"] for link in tree.css("a")] == ["/shadow"]
    assert not tree.css("meta")


@pytest.mark.parametrize(
    ("script", "target", "has_html"),
    [
        pytest.param("location.replace('/new#part')", "/new", False, id="navigation-while-parsing"),
        pytest.param("setTimeout(() => location = '/new?a=1', 400)", "/new?a=1", False, id="navigation-later"),
        pytest.param("history.replaceState(null, '', '/new')", "/new", True, id="history"),
        pytest.param("location.hash = '/route'; location.reload(); location = 'about:blank'", None, True, id="stays"),
        pytest.param("history.back()", None, True, id="no-way-back"),
    ],
)
def test_moves_are_reported_not_followed(site, render, script, target, has_html):
    rendered = render(script)
    assert (rendered.moved_to, bool(rendered.html)) == (target and site.url(target), has_html)
    assert rendered.failure is None
    assert not site.seen


def test_credentials_stay_with_the_site_along_redirects(site, other_site, render):
    site.redirect("/out", "/on")
    site.redirect("/on", other_site.url("/there"))
    other_site.routes["/there"] = other_site.routes["/direct"] = Answer("other", headers=ANY_ORIGIN)
    assert shown(render(shows("/out") + shows(other_site.url("/direct")))) == ["other", "other"]
    assert [headers["Authorization"] for _, headers in site.seen] == ["Basic c2VjcmV0"] * 2
    assert [(headers["Authorization"], headers["Cookie"]) for _, headers in other_site.seen] == [(None, None)] * 2


def test_a_page_has_its_own_cookies_and_leaves_nothing_behind(site, render):
    site.routes["/login"] = Answer(headers={"Set-Cookie": "api=2"})
    site.routes["/echo"] = lambda request: Answer(f"{request.headers['Cookie']} {request.body.decode()}")
    post = shows("/echo", "{method: 'POST', body: 'query'}")
    leave = "localStorage.a = sessionStorage.a = name = 'x'; indexedDB.open('kept');"
    first = render(f"{leave} fetch('/login').then(() => {{ {post} }})", set_cookies=("page=1; HttpOnly",))
    assert shown(first) == ["staging=yes; page=1; api=2 query"]
    look = "indexedDB.databases().then((all) => show(all.length + localStorage.length + sessionStorage.length + name));"
    assert sorted(shown(render(look + post))) == ["0", "staging=yes query"]


def test_robots_txt_holds_for_redirects_and_workers_and_is_mentioned_once(site, render, caplog):
    site.redirect("/door", "/private/b")
    site.routes["/work.js"] = script_file("fetch('/private/c').catch(() => postMessage('barred'))")
    script = "fetch('/private/a'); fetch('/door'); new Worker('/work.js').onmessage = (event) => show(event.data)"
    assert shown(render(script)) == ["barred"]
    assert set(site.hits) == {"/door", "/work.js"}
    assert caplog.text.count("robots.txt disallows") == 1


def test_scripts_are_fetched_once_and_data_every_time(site, render):
    site.routes["/app.js"] = script_file("")
    site.routes["/fresh.js"] = script_file("", **{"Cache-Control": "no-store"})
    body = "<script src=/app.js></script><script src=/fresh.js></script>"
    for _ in range(2):
        render("fetch('/data')", body=body)
    assert site.hits == {"/app.js": 1, "/fresh.js": 2, "/data": 2}


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        pytest.param(Answer(status=429), 429, id="too-many"),
        pytest.param(Answer(status=520), 520, id="server-error"),
        pytest.param(None, None, id="hung-up"),
    ],
)
def test_data_that_does_not_load_fails_the_page(site, render, answer, status):
    site.routes["/broken?key=secret"] = answer
    rendered = render("fetch('/broken?key=secret')")
    assert (rendered.html, rendered.refused_with) == (b"", status)
    assert f"{site.url('/broken')} did not load" in rendered.failure


def test_beacons_missing_data_and_other_hosts_do_not_fail_a_page(site, other_site, render):
    site.routes["/api/track"] = other_site.otherwise = Answer(status=503, headers=ANY_ORIGIN)
    script = f"fetch('/api/track', {{method: 'POST'}}); fetch('/missing'); fetch('{other_site.url('/ads')}')"
    assert render(script).failure is None
    assert (set(site.hits), set(other_site.hits)) == ({"/api/track", "/missing"}, {"/ads"})


def test_page_left_blank_by_another_host_fails(site, other_site, render, monkeypatch):
    monkeypatch.setattr(settling, "BLANK_QUIET_S", 0.3)
    other_site.otherwise = Answer(status=503)
    job = replace(job_for(site), body=f"Loading<script src={other_site.url('/app.js')}></script>".encode())
    rendered = render(job=job)
    assert "/app.js did not load" in rendered.failure
    assert rendered.refused_with is None


@pytest.mark.parametrize(
    ("content_type", "head", "encoding"),
    [
        ("text/html", "", "utf-8"),
        ("text/html", "<meta charset=cp1256>", "cp1256"),
        ("text/html; charset=cp1256", "", "cp1256"),
    ],
)
def test_text_is_read_as_it_is_without_a_browser(site, render, content_type, head, encoding):
    job = replace(job_for(site), content_type=content_type, body=f"{head}<a href=/سلام>link</a>".encode(encoding))
    assert 'href="/سلام"'.encode() in render(job=job).html


def test_html_is_capped(render, monkeypatch):
    monkeypatch.setattr(tab, "MAX_PAGE_BYTES", 1_000_000)
    assert len(render("document.body.dataset.filler = 'é'.repeat(2e6)").html) == 1_000_000
