"""Telling a URL that does something from one that shows something. Asking the site would be the harm itself."""

import re
from itertools import pairwise
from urllib.parse import unquote, unquote_plus

from crawler.urls.params import parameters

_VERBS = (
    "delete|del|remove|destroy|erase|purge|trash|untrash|restore|revert|rollback|reset|clear|cancel|revoke|toggle"
    "|(?:un|dis)?approve|reject|(?:un)?(?:publish|subscribe|follow|watch|like|ban|lock|spam)"
    "|(?:de)?activate|enable|disable|(?:up|down)?vote|add[-_]?to[-_]?(?:cart|basket|wishlist)"
)
_VERB = re.compile(_VERBS)
_COMMAND = re.compile(rf"(?:{_VERBS})(?:[-_.][a-z]+)?|[a-z]+[-_./](?:{_VERBS})")  # delete_post, post.delete
_SIGN_OUT = re.compile(r"(?:(?:wp|user|customer|account|admin|do|my)[-_]?)?(?:log|sign)[-_]?(?:out|off)")
_NUMBER = re.compile(r"[0-9]+|[0-9a-f]{24,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_NAMES_NO_THING = re.compile(r"page|paged|offset|start|limit|v|version|lang")
_NONCE_NAME = re.compile(r"(?:^|[-_]|wp)nonce$|[cx]srf|^(?:sesskey|sectok|form_key|[0-9a-f]{32})$")
_TOKEN_NAME = re.compile(r"(?!page|next|continu).*token")
_TOKEN = re.compile(r"(?=.*[0-9]).{8,}")
_SCRIPT_ENDING = re.compile(r"\.(?:php|aspx?|jsp|cgi|cfm|do|action)$")
_GRAPHQL_MUTATION = re.compile(rb'"query"\s*:\s*"(?:\s|\\[nrt])*mutation\b')
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")


def is_action(path: str) -> bool:
    """Whether a path, with its query, signs out, applies a verb to a numbered thing, or carries a nonce.

    `/item/3/delete` acts. `/commands/delete` and `/blog/2024/remove-rust` are pages about it.
    """
    steps = [_SCRIPT_ENDING.sub("", _plain(unquote(step))) for step in path.partition("?")[0].split("/") if step]
    pairs = [(_plain(unquote_plus(name)), _plain(unquote_plus(value))) for name, value in parameters(path)]
    return _signs_out(steps, pairs) or _applies_verb(steps, pairs) or _carries_nonce(pairs)


def is_write(method: str, body: bytes) -> bool:
    """Whether a script's request surely changes something. Many pages read their content with a POST."""
    return method.upper() not in ("GET", "HEAD", "OPTIONS", "POST") or bool(_GRAPHQL_MUTATION.search(body))


def _plain(word: str) -> str:
    return _CAMEL_HUMP.sub("_", word).lower()


def _signs_out(steps: list[str], pairs: list[tuple[str, str]]) -> bool:
    words = [*steps, *(word for pair in pairs for word in pair)]
    # A route may be one word's end, as in `route=account/logout` and `Special:UserLogout`.
    return any(_SIGN_OUT.fullmatch(re.split("[/:.]", word.removesuffix(".html"))[-1]) for word in words)


def _applies_verb(steps: list[str], pairs: list[tuple[str, str]]) -> bool:
    for one, following in pairwise(steps):
        # After a number comes a post's title as often as not, so there only the bare verb counts.
        if (_NUMBER.fullmatch(one) and _VERB.fullmatch(following)) or (
            _COMMAND.fullmatch(one) and _NUMBER.fullmatch(following)
        ):
            return True
    numbered = [name for name, value in pairs if _NUMBER.fullmatch(value) and not _NAMES_NO_THING.fullmatch(name)]
    if not numbered and not any(map(_NUMBER.fullmatch, steps)):
        return False
    script = steps[-1:] if numbered else []
    return any(map(_COMMAND.fullmatch, [*script, *numbered, *(value or name for name, value in pairs)]))


def _carries_nonce(pairs: list[tuple[str, str]]) -> bool:
    return any(
        _NONCE_NAME.search(name) or (_TOKEN_NAME.fullmatch(name) and _TOKEN.match(value)) for name, value in pairs
    )
