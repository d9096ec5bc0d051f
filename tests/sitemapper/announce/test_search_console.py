import asyncio
import json
import sys
import time
from functools import partial
from urllib.parse import parse_qsl

import aiohttp
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from crawler.errors import InputError
from sitemapper.announce import search_console
from sitemapper.announce.exchange import Client
from sitemapper.announce.search_console import read_account, submit_sitemap
from sitemapper.errors import AnnounceError
from tests.support.site import Answer

jwt = pytest.importorskip("google.auth.jwt", reason="needs the google extra")

EMAIL = "maps@project.test"
TOKEN = "secret-token"
SITEMAP = "https://shop.test/%DA%86/sitemap.xml"
SUBMIT_PATH = "/v3/sites/sc-domain%3Ashop.test/sitemaps/https%3A%2F%2Fshop.test%2F%25DA%2586%2Fsitemap.xml"
PRIVATE_KEY = rsa.generate_private_key(public_exponent=65537, key_size=2048)


def pem(key):
    formats = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return key.private_bytes(*formats).decode()


def json_answer(value, status=200):
    return Answer(json.dumps(value), status, "application/json")


class Google:
    """The token service and the API, each on a server of its own."""

    def __init__(self, tokens, api, key_file):
        self.tokens, self.api, self.key_file = tokens, api, key_file
        self.forms, self.submissions = [], []
        tokens.routes["/token"] = self.grant
        api.routes[SUBMIT_PATH] = self.take
        self.write_key()

    def write_key(self, encoding="utf-8", **changes):
        info = {"type": "service_account", "client_email": EMAIL, "token_uri": self.tokens.url("/token")}
        self.key_file.write_text(json.dumps(info | {"private_key": pem(PRIVATE_KEY)} | changes), encoding=encoding)

    def grant(self, request):
        self.forms.append(dict(parse_qsl(request.body.decode())))
        return json_answer({"access_token": TOKEN, "expires_in": 3599})

    def take(self, request):
        self.submissions.append((request.command, request.headers["Authorization"], request.body))
        return Answer(status=204)

    def submit(self):
        async def run():
            async with aiohttp.ClientSession() as session:
                await submit_sitemap(
                    Client(session, proxy_for=lambda _: None),
                    key_file=self.key_file,
                    site_property="sc-domain:shop.test",
                    sitemap_url=SITEMAP,
                    api=self.api.url("/v3"),
                )

        asyncio.run(run())


@pytest.fixture
def google(site, other_site, tmp_path):
    return Google(site, other_site, tmp_path / "key.json")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_signed_assertion_buys_the_token_that_submits(google, encoding):
    google.write_key(encoding)
    google.submit()
    [form] = google.forms
    assert form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer"
    public_key = PRIVATE_KEY.public_key().public_bytes(
        serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    claims = jwt.decode(form["assertion"], certs=public_key)  # Verifies the signature.
    assert jwt.decode_header(form["assertion"])["alg"] == "RS256"
    assert claims == {
        "iss": EMAIL,
        "scope": "https://www.googleapis.com/auth/webmasters",
        "aud": google.tokens.url("/token"),
        "iat": pytest.approx(time.time(), abs=60),
        "exp": claims["iat"] + 3600,
    }
    assert google.submissions == [("PUT", f"Bearer {TOKEN}", b"")]


@pytest.mark.parametrize(
    ("status", "remedy", "requests"),
    [
        (400, "lies inside the property", 1),
        (401, "still enabled", 1),
        (403, f"Add {EMAIL} to the property", 1),
        (404, "--search-console-property", 1),
        (429, "later", 1),
        (503, "later", 3),
        (302, "proxy", 1),
    ],
)
def test_a_refusal_quotes_google_and_gives_a_remedy(google, status, remedy, requests):
    google.api.routes[SUBMIT_PATH] = json_answer({"error": {"code": status, "message": "No {way}\x1b"}}, status)
    with pytest.raises(AnnounceError, match=remedy) as caught:
        google.submit()
    assert f'{status}, "No {{way}}\\x1b"' in str(caught.value)
    assert TOKEN not in str(caught.value)
    assert len(google.api.seen) == requests


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (json_answer({"error": "invalid_grant", "error_description": "Bad signature"}, 400), "Bad signature.*clock"),
        (json_answer({"error": "disabled_client"}, 401), "disabled_client"),
        (json_answer({"access_token": "a\r\nb"}), "no token"),
        (Answer("<p>Sign in to this network"), "no token"),
        (Answer(status=500), "later"),
        (None, "Could not reach Google's token service"),
    ],
)
def test_no_token_no_submission(google, answer, cause):
    google.tokens.routes["/token"] = answer
    with pytest.raises(AnnounceError, match=cause):
        google.submit()
    assert not google.api.seen


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"type": "authorized_user"}, "another kind of credential"),
        ({"client_email": None}, 'no "client_email"'),
        ({"private_key": 7}, 'no "private_key"'),
        ({"token_uri": "token"}, "not an http"),
        ({"private_key": "hunter2"}, "damaged"),
        ({"private_key": pem(ec.generate_private_key(ec.SECP256R1()))}, "not RSA"),
    ],
    ids=["kind", "email", "key-type", "token-uri", "damaged", "elliptic"],
)
def test_a_faulty_key_is_named(google, changes, cause):
    google.write_key(**changes)
    with pytest.raises(InputError, match=cause) as caught:
        read_account(google.key_file)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("content", [None, b"", b"[1]", b"\x30\x82\xff", b"[" * 5000], ids=range(5))
def test_a_file_that_is_no_key_is_named(tmp_path, content):
    path = tmp_path / "key.p12"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=r"key\.p12 (cannot be read|is not a JSON key)"):
        read_account(path)


def test_the_missing_extra_gives_the_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "google.auth", None)
    with pytest.raises(InputError, match=r"pip install google-auth"):
        read_account(tmp_path / "key.json")


def test_a_crawl_submits_when_the_files_change_and_until_it_is_accepted(google, mapper, monkeypatch):
    monkeypatch.setattr(search_console, "submit_sitemap", partial(submit_sitemap, api=google.api.url("/v3")))
    statuses = iter([403, 204, 204])
    google.api.otherwise = lambda _: Answer(status=next(statuses))

    def crawl(pages):
        mapper.site.pages(pages)
        summary = mapper.crawl(search_console_key=google.key_file).summary
        return len(summary.announced), len(summary.announce_errors)

    assert [crawl(1), crawl(1), crawl(1), crawl(2)] == [(0, 1), (1, 0), (0, 0), (1, 0)]
