import asyncio
import shutil
import socket
import ssl
import subprocess
from base64 import b64encode

import pytest
import trustme
import truststore

from crawler import InputError, SiteError
from crawler.fetch.access import Access, system_tls
from crawler.fetch.reply import Request
from crawler.settings import CrawlSettings
from tests.support.library import Mapper
from tests.support.site import Answer, LocalSite, document

BASIC = "Basic " + b64encode("کاربر:p:w".encode()).decode()


@pytest.fixture
def secure(tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with LocalSite(tls=context) as site:
        site.pages(1)
        yield Mapper(site, tmp_path)


def test_https_needs_trust(secure, tmp_path):
    with pytest.raises(SiteError, match=r"certificate not trusted.*--ca-bundle"):
        secure.crawl(retries=0)
    assert secure.crawl(ca_bundle=tmp_path / "ca.pem").listed() == {"/", "/page-0"}
    assert secure.crawl(insecure=True).summary.listed == 2


def test_where_openssl_has_no_certificates_the_systems_store_is_asked(secure, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "none.pem"))
    assert type(system_tls()) is truststore.SSLContext
    with pytest.raises(SiteError, match="certificate not trusted"):
        secure.crawl(retries=0)
    assert secure.crawl(ca_bundle=tmp_path / "ca.pem").summary.listed == 2


def test_a_bare_host_means_https_or_else_http(secure, site, tmp_path):
    assert secure.crawl(secure.origin.removeprefix("https://"), insecure=True).listed() == {"/", "/page-0"}
    site.pages(2)
    plain = Mapper(site, tmp_path / "plain")
    assert len(plain.crawl(site.origin.removeprefix("http://")).listed()) == 3
    with pytest.raises(SiteError, match="http://"):
        plain.crawl(site.origin.removeprefix("http://"), auth="a:b", retries=0)
    assert site.seen == []


def test_a_closed_port_is_named(mapper):
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        with pytest.raises(SiteError, match="connection refused"):
            mapper.crawl(f"http://127.0.0.1:{bound.getsockname()[1]}/", retries=0)


def test_an_unknown_host_is_named(mapper, monkeypatch):
    async def unknown(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(asyncio.BaseEventLoop, "getaddrinfo", unknown)
    with pytest.raises(SiteError, match=r"DNS does not know shop\.test"):
        mapper.crawl("http://shop.test/", retries=0)


@pytest.mark.parametrize("by_variable", [False, True])
def test_an_idn_site_through_a_proxy(site, mapper, monkeypatch, by_variable):
    host = "http://xn--mgbh0fb.test"
    site.routes[f"{host}/"] = Answer(document("home", ["http://مثال.test/a"]))
    site.routes[f"{host}/a"] = Answer(document("a"))
    proxy = site.origin.replace("//", "//user:secret@")
    if by_variable:
        monkeypatch.setenv("http_proxy", proxy)
    assert mapper.crawl("http://مثال.test", proxy=None if by_variable else proxy).listed() == {f"{host}/", f"{host}/a"}
    assert {headers["Proxy-Authorization"] for _, headers in site.seen} == {"Basic dXNlcjpzZWNyZXQ="}


@pytest.mark.parametrize(
    ("origin", "is_direct"),
    [("http://10.1.2.3:8080", True), ("http://[fd00::1]", True), ("http://11.0.0.1", False), ("http://a.test", False)],
)
def test_no_proxy_may_name_networks(monkeypatch, origin, is_direct):
    monkeypatch.setenv("http_proxy", "http://proxy.test")
    monkeypatch.setenv("NO_PROXY", "localhost, 10.0.0.0/8,fd00::/8")
    assert (Access(CrawlSettings()).proxy_for(origin) is None) is is_direct


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs the openssl command")
def test_an_authority_made_with_openssls_defaults_is_trusted(tmp_path):
    for name, flags in {"ca": "", "site": "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1"}.items():
        command = f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN={name} -keyout {name}.key -out {name}.pem"
        subprocess.run(f"{command} {flags}".split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "site.pem", tmp_path / "site.key")
    with LocalSite(tls=context) as site:
        site.pages(1)
        assert Mapper(site, tmp_path).crawl(ca_bundle=tmp_path / "ca.pem", retries=0).summary.listed == 2


def test_no_proxy_is_honoured(site, other_site, mapper, monkeypatch):
    monkeypatch.setenv("http_proxy", other_site.origin)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    site.pages(1)
    assert (mapper.crawl().summary.listed, other_site.seen) == (2, [])


def gate(site):
    home = site.routes["/"]
    site.routes["/"] = lambda request: home if request.headers["Authorization"] else Answer(status=401)


def test_credentials_go_to_the_site_alone_and_are_not_stored(site, other_site, mapper):
    site.pages(1)
    gate(site)
    site.redirect("/robots.txt", other_site.url("/robots.txt"))
    mapper.crawl(auth="کاربر:p:w", cookie=["a=hush-1", "b=2"], header="X-Token: hush-2")
    sent = [(h["Authorization"], h["Cookie"], h["X-Token"], h["User-Agent"].split("/")[0]) for _, h in site.seen]
    sent.remove((None, None, None, "sitemapper"))  # The one request that finds the gate.
    assert set(sent) == {(BASIC, "a=hush-1; b=2", "hush-2", "sitemapper")}
    [(_, elsewhere)] = other_site.seen
    assert not {"Authorization", "Cookie", "X-Token"} & set(elsewhere)
    assert b"hush" not in mapper.state.read_bytes()


def test_credentials_in_the_start_url_are_used_and_not_listed(site, mapper):
    site.pages(1)
    gate(site)
    assert mapper.crawl(site.url().replace("//", "//کاربر:p%3Aw@")).listed() == {"/", "/page-0"}
    assert {headers["Authorization"] for path, headers in site.seen if path != "/"} == {BASIC}


@pytest.mark.parametrize(
    ("origin", "is_trusted"),
    [("https://www.shop.test", True), ("http://shop.test", False), ("https://fa.shop.test", False)],
)
def test_credentials_reach_the_www_twin_but_never_plain_http(origin, is_trusted):
    access = Access(CrawlSettings(url="https://shop.test", auth="a:b"))
    assert bool(access.headers_for(Request(origin + "/"))) is is_trusted


@pytest.mark.parametrize(
    ("settings", "cause"), [({"proxy": "socks5://u:hush@127.0.0.1:1"}, "SOCKS"), ({"ca_bundle": __file__}, "no PEM")]
)
def test_bad_access_settings(mapper, settings, cause):
    with pytest.raises(InputError, match=cause) as error:
        mapper.crawl(**settings)
    assert "hush" not in str(error.value)


def test_a_site_that_was_published_as_https_stays_so_unless_http_is_written(site, mapper, tmp_path):
    host = site.origin.removeprefix("http://")
    site.pages(1)
    before = mapper.crawl(public_url=f"https://{host}").summary.listed, (mapper.folder / "sitemap.xml").read_bytes()

    with pytest.raises(SiteError, match="https now fails"):
        mapper.crawl(host, retries=0)

    assert before == (2, (mapper.folder / "sitemap.xml").read_bytes())
    assert mapper.crawl(site.url()).listed() == {"/", "/page-0"}


def test_one_failed_request_does_not_make_a_bare_host_http(secure):
    drops = [None, None]  # aiohttp itself asks twice.
    secure.site.routes["/robots.txt"] = lambda _: drops.pop() if drops else Answer(status=404)
    assert secure.crawl(secure.origin.removeprefix("https://"), insecure=True).listed() == {"/", "/page-0"}


@pytest.mark.parametrize(
    ("method", "path", "body", "is_signed_in"),
    [
        ("GET", "/api/tea", b"", True),
        ("POST", "/graphql", b'{"query": "{ mutations { id } }"}', True),
        ("POST", "/graphql", b'{"query": "\\n mutation { markRead }"}', False),
        ("DELETE", "/api/tea/3", b"", False),
        ("PUT", "/api/draft", b"{}", False),
        ("POST", "/api/logout", b"", False),
    ],
)
def test_a_script_reads_with_credentials_but_does_not_write(method, path, body, is_signed_in):
    access = Access(CrawlSettings(url="https://shop.test", auth="a:b"))
    assert bool(access.headers_for(Request("https://shop.test" + path, {}, method, body))) is is_signed_in
