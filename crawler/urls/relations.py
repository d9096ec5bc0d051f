"""How the URLs of a site are related, by their text alone. Each function takes keys, as `identity` gives them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple
from urllib.parse import quote, unquote, unquote_plus

from crawler.urls.params import parameters
from crawler.urls.spelling import ESCAPE, folded

MADE_UP = "sitemapper-no-such-page-5f3a9c"
_FAR_AWAY = 987_654_321
_FAR_YEAR = 3025  # Date libraries accept it (Solar Hijri ones may end at 3177), and it is seldom a page's number.
_MOST_PARAMETERS_COMBINED = 8
_DIGIT = re.compile(r"\d")
# In Latin, Persian or Arabic digits. Those of any other escape are no number.
_NUMBER = re.compile(rf"((?:[0-9]|%DB%B[0-9]|%D9%A[0-9])+)|{ESCAPE.pattern}", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"(?:1[3-9]|2[01])\d\d(?:[01]\d(?:[0-3]\d)?)?")  # 1404, 202601, 20260131
_ENDING = re.compile(r"\.[a-z]{2,4}$")
_PLAIN_PATH = re.compile(r"(?>/[\w-]++(?>\.[a-z]{2,4}+)?+)++/?")
_NAME_WITH_NUMBER = re.compile(r"(?<=/)(?>[^\W\d]|-)*+\d[\w-]*+")
_LAST_NAME = re.compile(r"(?<=/)[\w-]++(?=[^/]*+/?$)")


class Address(NamedTuple):
    """Decoded. /shop/tea/?size=2 has the names `shop` and `tea`, a slash, and the pair (`size`, `2`)."""

    names: tuple[str, ...]
    slash: str
    pairs: frozenset[tuple[str, str]]


@lru_cache(maxsize=4096)
def address(key: str) -> Address:
    path, _, query = key.partition("?")
    names = tuple(filter(None, (unquote(path) if "%" in path else path).split("/")))
    # Words in an older encoding, such as windows-1256, need not be readable, but they must stay distinct.
    pairs = frozenset(_pairs(key, "latin-1" if "\ufffd" in unquote(query) else "utf-8") if query else ())
    return Address(names, "/" if names and path[-1] == "/" else "", pairs)


def _pairs(key: str, encoding: str = "utf-8") -> list[tuple[str, str]]:
    if "%" not in key and "+" not in key:
        return parameters(key)
    return [(unquote_plus(name, encoding), unquote_plus(value, encoding)) for name, value in parameters(key)]


def location(key: str) -> str:
    return key.partition("?")[0]


def plainness(key: str) -> tuple[int, int, int, str]:
    """Sorts the plainest first: with fewer parameters, else fewer folders, else shorter."""
    names, _, pairs = address(key)
    return len(pairs), len(names), len(key), key


def with_fewer_parameters(key: str) -> Iterator[str]:
    """The plainest first."""
    path, _, query = key.partition("?")
    pairs = query.split("&") if query else []
    for count in range(min(len(pairs), 4)):
        for some in combinations(pairs[:_MOST_PARAMETERS_COMBINED], count):
            yield f"{path}?{'&'.join(some)}" if some else path


def folders_above(key: str) -> Iterator[str]:
    """The nearest first, and not the root."""
    path = location(key).rstrip("/")
    while path := path.rpartition("/")[0]:
        yield path


def with_other_slash(key: str) -> str:
    """/shop/?page=2 for /shop?page=2, and the reverse."""
    path, mark, query = key.partition("?")
    return (path[:-1] if path.endswith("/") else path + "/") + mark + query


def has_number(text: str) -> bool:
    return bool(_DIGIT.search(text))


def any_name(name: str) -> str:
    """`*`, with the name's file ending if it has one."""
    ending = _ENDING.search(name)
    return "*" + ending[0] if ending else "*"


def place(key: str, base: str | None) -> str:
    """Its path as a pattern, with * for its base's names and for whatever holds a number: /*/history, /topic/*."""
    names, slash, _ = address(key)
    shared = len(address(base).names) if base and len(names) > 1 else 0
    masked = [any_name(name) if at < shared or has_number(name) else name for at, name in enumerate(names)]
    # The first name tells the sections apart, unless it is the page itself, as in /tehran/history.
    if shared > 1 or (shared and all(name.startswith("*") for name in masked)):
        masked[0] = any_name(names[0]) if has_number(names[0]) else names[0]
    return "/" + "/".join(masked) + slash


@lru_cache(maxsize=4096)
def family(key: str) -> str:
    """A pattern for the URLs that differ from this one only in numbers or, if it has none, only in its last words."""
    if _PLAIN_PATH.fullmatch(key):  # As nearly all are. This is only a quicker way to the same pattern.
        return (_NAME_WITH_NUMBER if _DIGIT.search(key) else _LAST_NAME).sub("*", key)
    (names, slash, _), pairs = address(key), _pairs(key)
    if has_number("".join([*names, *(value for _, value in pairs)])):
        path = "/".join([any_name(name) if has_number(name) else name for name in names])
        query = [f"{name}={'*' if has_number(value) else value}" for name, value in pairs]
    elif pairs:
        path, query = "/".join(names), list(dict.fromkeys(f"{name}=*" for name, _ in pairs))
    else:
        path, query = "/".join([*names[:-1], *map(any_name, names[-1:])]), []
    return f"/{path}{slash}?{'&'.join(query)}" if query else f"/{path}{slash}"


def section(key: str) -> str:
    """A pattern for everything under its first folder."""
    names = address(key).names
    return f"/{names[0]}/*" if len(names) > 1 and not has_number(names[0]) else "/*"


def made_up(path: str, variant: int = 0, *, as_date: bool = True) -> str:
    """An address of the same family that the site cannot really have.

    Numbers are changed where there are any, since /post/12/anything may well be post 12. With `as_date`, a year
    alone is changed, since a calendar wants its months as they are.
    """
    if numbers := [match for match in _NUMBER.finditer(path) if match[1]]:
        year = next((match for match in numbers if _YEAR_FIRST.fullmatch(folded(match[1]))), None)
        if year and as_date:
            digits = unquote(year[1])
            zero = ord(digits[0]) - int(digits[0])  # The site's own digits may be the only ones that it reads.
            far = "".join(chr(zero + int(digit)) for digit in str(_FAR_YEAR + variant))
            return path[: year.start()] + quote(far + digits[4:]) + path[year.end() :]
        return _NUMBER.sub(lambda match: str(_FAR_AWAY + 100 * variant) if match[1] else match[0], path)
    name = MADE_UP + "x" * variant
    if "?" in path:
        return re.sub(r"=[^&]*", f"={name}", path) if "=" in path else f"{location(path)}?{name}"
    folder, _, last = path.rstrip("/").rpartition("/")
    return f"{folder}/{name}{any_name(last)[1:]}{'/' * (path.endswith('/') and path != '/')}"


def counts_on(key: str, previous: str) -> bool:
    """Whether `key` is `previous` with one number raised by one."""
    if abs(len(key) - len(previous)) > 1:
        return False
    ours, theirs = (re.split(r"(\d+)", unquote(each)) for each in (key, previous))
    if ours[::2] != theirs[::2]:
        return False
    return [int(a[:18]) - int(b[:18]) for a, b in zip(ours[1::2], theirs[1::2], strict=True) if a != b] == [1]
