import asyncio
import json
import stat
import traceback
from contextlib import nullcontext

import aiohttp
import pytest

from crawler.errors import InputError
from sitemapper.announce.exchange import Client
from sitemapper.announce.indexnow import announce_changes, write_key_file
from sitemapper.errors import AnnounceError
from sitemapper.settings import Settings
from tests.support.site import Answer

KEY = "0123456789abcdef-Key"
KEY_PATH = f"/{KEY}.txt"


class Service:
    """An IndexNow endpoint that answers with `statuses` in turn (None hangs up), then with 200."""

    def __init__(self, site, server):
        self.site, self.server = site, server
        self.statuses, self.posts, self.accepted = [], [], []
        site.text(KEY_PATH, KEY)
        server.routes["/indexnow"] = self.answer

    def answer(self, request):
        assert (request.command, request.headers["Content-Type"]) == ("POST", "application/json; charset=utf-8")
        self.posts.append(json.loads(request.body))
        status = self.statuses.pop(0) if self.statuses else 200
        return status and Answer(status=status, headers={"Location": "/moved"})

    def announce(self, count=1, key_path=KEY_PATH, proxy_for=lambda _: None):
        async def run():
            async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=10)) as session:
                return await announce_changes(
                    Client(session, proxy_for),
                    endpoint=self.server.url("/indexnow"),
                    key=KEY,
                    key_url=self.site.url(key_path),
                    urls=(self.site.url(f"/{number}") for number in range(count)),
                    accepted=self.accepted.append,
                )

        return asyncio.run(run())

    def failure(self, count=1):
        with pytest.raises(AnnounceError) as caught:
            self.announce(count)
        assert KEY not in "".join(traceback.format_exception(caught.value))
        return str(caught.value)


@pytest.fixture
def service(site, other_site):
    return Service(site, other_site)


def test_urls_go_in_batches_after_one_look_at_the_key(service, site):
    service.statuses = [202, 200, 202]
    assert service.announce(20_001) == 20_001
    assert [post["urlList"] for post in service.posts] == service.accepted
    assert [len(batch) for batch in service.accepted] == [10_000, 10_000, 1]
    assert service.posts[2] == {
        "host": site.origin.removeprefix("http://"),
        "key": KEY,
        "urlList": [site.url("/20000")],
    }
    assert site.hits == {KEY_PATH: 1}


def test_no_urls_no_requests(service, site, other_site):
    assert service.announce(0) == 0
    assert not site.seen + other_site.seen


def test_a_key_file_in_a_folder_is_named_as_spelled(service, site):
    path = f"/%da%86{KEY_PATH}"
    site.text(path, f"\ufeff{KEY}\r\n")
    service.announce(key_path=path)
    assert service.posts[0]["keyLocation"] == site.url(path)


def test_a_redirect_on_the_site_is_followed(service, site):
    site.redirect(KEY_PATH, "/static/key")
    site.text("/static/key", KEY)
    assert service.announce() == 1


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer(status=404), "answers 404"),
        (Answer(status=503), "answers 503"),
        (Answer(f"<p>No page {KEY_PATH}</p>" * 50_000), "other than the key"),
        (Answer(status=301, headers={"Location": KEY_PATH}), "more than 10 times"),
        (Answer(status=301), "answers 301"),
        (None, "connection broke"),
    ],
)
def test_nothing_is_sent_while_the_key_is_not_served(service, site, answer, cause):
    site.routes[KEY_PATH] = answer
    message = service.failure()
    assert cause in message
    assert site.url("/<key>.txt") in message
    assert not service.posts


def test_a_redirect_to_another_site_is_not_followed(service, site, other_site):
    site.redirect(KEY_PATH, other_site.url(KEY_PATH))
    assert "another site" in service.failure()
    assert not other_site.seen


@pytest.mark.parametrize(
    ("statuses", "cause"),
    [
        ([400], "malformed"),
        ([403], "could not find the key"),
        ([422], "own host and folder"),
        ([429], "too many requests"),
        ([404], "--indexnow-endpoint"),
        ([307], "--indexnow-endpoint"),
        ([500, 502, 503], "503: the service is failing"),
        ([None] * 3, "Could not reach IndexNow"),
    ],
)
def test_a_refusal_ends_the_run_and_only_earlier_batches_count(service, other_site, statuses, cause):
    service.statuses = [200, *statuses]
    assert cause in service.failure(20_001)
    assert len(service.accepted) == 1
    assert other_site.hits == {"/indexnow": 1 + len(statuses)}


def test_passing_faults_are_retried(service):
    service.statuses = [503, None]
    assert service.announce() == 1
    assert len(service.accepted) == 1


def test_each_request_takes_its_own_proxy(service, site, other_site):
    site.routes[other_site.url("/indexnow")] = service.answer
    assert service.announce(proxy_for=lambda url: site.origin if url.endswith("/indexnow") else None) == 1
    assert not other_site.seen


@pytest.mark.parametrize(
    ("key", "valid"),
    [
        ("a" * 8, True),
        ("A-1" * 42, True),
        ("a" * 7, False),
        ("a" * 129, False),
        ("../" + KEY, False),
        (KEY + "\n", False),
    ],
)
def test_only_a_well_formed_key_is_accepted(key, valid):
    with nullcontext() if valid else pytest.raises(InputError, match="8 to 128"):
        assert Settings(indexnow_key=key).indexnow_key == key


@pytest.mark.parametrize(("content", "mode"), [(None, None), ("other", 0o644), (KEY, 0o600)])
def test_key_file_is_put_right(tmp_path, content, mode):
    path = tmp_path / f"{KEY}.txt"
    if content:
        path.write_text(content)
        path.chmod(mode)
    write_key_file(tmp_path, KEY)
    written = path.stat()
    assert (path.read_text(), stat.S_IMODE(written.st_mode)) == (KEY, 0o644)
    write_key_file(tmp_path, KEY)
    assert path.stat().st_ino == written.st_ino


def test_unwritable_key_file_is_reported_without_the_key(tmp_path):
    with pytest.raises(AnnounceError, match="absent") as caught:
        write_key_file(tmp_path / "absent", KEY)
    assert KEY not in str(caught.value)
