"""IndexNow: one call tells Bing, Yandex and the other members which pages changed. Google is not a member."""

import logging
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

import msgspec

from crawler.reasons import MAX_REDIRECTS
from crawler.urls.scope import twins
from crawler.urls.spelling import resolve, split_origin
from sitemapper.announce.exchange import Client
from sitemapper.errors import AnnounceError
from sitemapper.files import WORLD_READABLE, replacing

log = logging.getLogger(__name__)

URLS_PER_CALL = 10_000
_JSON = {"Content-Type": "application/json; charset=utf-8"}
_REFUSALS = {
    400: "it found the request malformed. Check that --indexnow-endpoint is an IndexNow endpoint",
    403: "it could not find the key in {key_url}. Let search engines fetch that file, past any firewall or login",
    422: "the URLs do not belong to the key file {key_url}, or the key is malformed. "
    "The file covers only its own host and folder: serve it from the root of the site that the sitemap lists",
    429: "it has had too many requests. Announce less often",
}


def write_key_file(folder: Path, key: str) -> None:
    """Put `<key>.txt`, which proves that the site is ours, into `folder`."""
    path = folder / f"{key}.txt"
    try:
        if path.exists() and _holds(path.read_bytes(), key) and path.stat().st_mode & 0o004:
            return
        with replacing(path, mode=WORLD_READABLE) as stream:
            stream.write(key)
    except OSError as error:
        raise AnnounceError(
            f"Could not write the IndexNow key file in {folder}: {error.strerror}. Let this user write there."
        ) from None


async def warn_unless_key_is_at_root(client: Client, key: str, origin: str) -> None:
    """For when the output folder's key file cannot cover the site. Said before there is anything to send."""
    if await _key_file_fault(client, key, f"{origin}/{key}.txt"):
        log.error(
            "An IndexNow key file covers only its own folder, and the sitemap's folder does not hold all the pages. "
            "Copy the key file from --out to the site's root, so that it is served at %s/<key>.txt.",
            origin,
        )


async def announce_changes(
    client: Client, *, endpoint: str, key: str, key_url: str, urls: Iterable[str], accepted: Callable[[list[str]], None]
) -> int:
    """Send `urls`, which are on the host of `key_url`, and return how many. `accepted` gets each batch that arrived."""
    origin, key_path = split_origin(key_url)
    shown_key_url = key_url.replace(key, "<key>")
    fields = {"host": origin.partition("://")[2], "key": key}
    if key_path != f"/{key}.txt":
        fields["keyLocation"] = key_url

    sent = 0
    waiting = iter(urls)
    while batch := list(islice(waiting, URLS_PER_CALL)):
        # IndexNow answers 202 before it looks at the key file, and drops the URLs unseen if the file is wrong.
        if not sent and (fault := await _key_file_fault(client, key, key_url)):
            raise AnnounceError(
                f"Nothing was sent to IndexNow, because the key file's address {fault}. Serve a text file that holds "
                f"only the key at {shown_key_url}, then run `sitemapper submit`."
            )
        body = msgspec.json.encode({**fields, "urlList": batch})
        reply = await client.exchange("POST", endpoint, peer="IndexNow", data=body, headers=_JSON)
        if reply.status not in (200, 202):
            raise AnnounceError(
                f"IndexNow answered {reply.status}: {_refusal(reply.status).format(key_url=shown_key_url)}. "
                "The next run sends what was not accepted."
            )
        accepted(batch)
        sent += len(batch)
    return sent


async def _key_file_fault(client: Client, key: str, key_url: str) -> str | None:
    url = key_url
    peer = f"the IndexNow key file {key_url.replace(key, '<key>')}"
    for _ in range(MAX_REDIRECTS + 1):
        reply = await client.exchange("GET", url, peer=peer)
        if reply.status == 200:
            return None if _holds(reply.body, key) else "answers with something other than the key"
        target = resolve(reply.location, url) if reply.location and 300 <= reply.status < 400 else None
        if not target:
            return f"answers {reply.status}"
        if split_origin(target)[0] not in twins(split_origin(key_url)[0]):
            return f"redirects to another site, {split_origin(target)[0]}"
        url = target
    return f"redirects more than {MAX_REDIRECTS} times"


def _holds(content: bytes, key: str) -> bool:
    return content.decode("utf-8-sig", errors="replace").strip() == key


def _refusal(status: int) -> str:
    if status >= 500:
        return "the service is failing. Nothing needs to change here"
    return _REFUSALS.get(status, "that is not an answer of the protocol. Check --indexnow-endpoint, with its path")
