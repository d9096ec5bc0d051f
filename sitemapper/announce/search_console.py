"""Google Search Console's `sitemaps.submit`, as a service account.

google-auth reads the key and signs. The requests go through the caller's client, so that they get the same proxy,
certificates and time-out as every other.
"""

import json
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec

from crawler import clock
from crawler.errors import InputError
from crawler.extras import install_command
from crawler.urls.spelling import printable, resolve
from sitemapper.announce.exchange import ApiReply, Client
from sitemapper.errors import AnnounceError

API = "https://www.googleapis.com/webmasters/v3"
_SCOPE = "https://www.googleapis.com/auth/webmasters"
_GRANT_TYPE = "urn:ietf:params:oauth:grant-type:jwt-bearer"
_ASSERTION_LIFE_S = 3600
_MAX_KEY_FILE_BYTES = 64 * 1024
_GET_A_KEY = (
    "Give --search-console-key the JSON key of a service account, as downloaded from the Google Cloud console "
    "(IAM & Admin, Service Accounts, Keys)."
)
_TRY_LATER = "Nothing needs to change here; run `sitemapper submit` later."
_REMEDIES = {
    400: "Check that {sitemap_url} lies inside the property.",
    401: "The token was refused. Check that the service account {email} is still enabled.",
    403: "Add {email} to the property as a full user or owner, enable the Search Console API in its project, and "
    "spell --search-console-property as it is registered (https://example.com/ or sc-domain:example.com).",
    404: "Spell --search-console-property as it is registered (https://example.com/ or sc-domain:example.com).",
}


class Account(msgspec.Struct, frozen=True):
    email: str
    token_uri: str
    assertion: str  # Signed, and good for an hour.


async def submit_sitemap(
    client: Client, *, key_file: Path, site_property: str, sitemap_url: str, api: str = API
) -> None:
    """Tell Google that `sitemap_url` is a sitemap of `site_property`."""
    account = read_account(key_file)
    headers = {"Authorization": f"Bearer {await _fetch_token(client, account)}"}
    url = f"{api}/sites/{quote(site_property, safe='')}/sitemaps/{quote(sitemap_url, safe='')}"
    reply = await client.exchange("PUT", url, peer="Search Console", headers=headers)
    if not 200 <= reply.status < 300:
        remedy = _REMEDIES.get(reply.status, "Check any proxy on the way.")
        raise _refused(
            f"Search Console did not take the sitemap for {site_property}",
            reply,
            remedy.format(email=account.email, sitemap_url=sitemap_url),
        )


def read_account(key_file: Path) -> Account:
    try:
        from google.auth import crypt, jwt
    except ImportError as error:
        raise InputError(f"Search Console needs google-auth. Run: {install_command('google-auth')}") from error

    def unusable(cause: str) -> InputError:
        return InputError(f"{key_file} {cause}. {_GET_A_KEY}")

    try:
        with key_file.open("rb") as file:
            info = _json_object(file.read(_MAX_KEY_FILE_BYTES))
    except OSError as error:
        raise unusable(f"cannot be read: {error.strerror}") from error
    if not info:
        raise unusable("is not a JSON key")
    if info.get("type") != "service_account":
        raise unusable('lacks "type": "service_account", so it is another kind of credential')
    for field in ("client_email", "token_uri", "private_key"):
        if not info.get(field) or not isinstance(info[field], str):
            raise unusable(f'has no "{field}"')
    email, token_uri = info["client_email"], resolve(info["token_uri"])
    if not token_uri:
        raise unusable('has a "token_uri" that is not an http(s) URL')

    now = clock.now()
    claims = {"iss": email, "scope": _SCOPE, "aud": token_uri, "iat": now, "exp": now + _ASSERTION_LIFE_S}
    try:
        signer = crypt.RSASigner.from_service_account_info(info)  # type: ignore[no-untyped-call]
        assertion = jwt.encode(signer, claims)  # type: ignore[no-untyped-call]
    except (ValueError, TypeError):
        raise unusable('has a "private_key" that is damaged, encrypted or not RSA') from None
    return Account(email, token_uri, assertion.decode())


async def _fetch_token(client: Client, account: Account) -> str:
    form = {"grant_type": _GRANT_TYPE, "assertion": account.assertion}
    peer = f"Google's token service at {account.token_uri}"
    reply = await client.exchange("POST", account.token_uri, peer=peer, data=form)
    token = _json_object(reply.body).get("access_token")
    if reply.status != 200 or not token or not isinstance(token, str) or not token.isprintable():
        raise _refused(
            f"Google gave no token to {account.email}",
            reply,
            "Check that the account and its key still exist, and that this machine's clock is right.",
        )
    return token


def _refused(what: str, reply: ApiReply, remedy: str) -> AnnounceError:
    match _json_object(reply.body):
        case {"error": {"message": str(said)}} | {"error_description": str(said)} | {"error": str(said)}:
            cause = f'{reply.status}, "{printable(said[:400])}"'
        case _:
            cause = str(reply.status)
    passing = reply.status == 429 or reply.status >= 500
    return AnnounceError(f"{what}: it answered {cause}. {_TRY_LATER if passing else remedy}")


def _json_object(content: bytes) -> dict[str, Any]:
    """Empty for anything else. Given bytes, `json` reads a BOM and UTF-16 too."""
    try:
        value = json.loads(content)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
