"""How two URLs of a site are related: which is plainer, which varies which, and which turns a page."""

import re
from urllib.parse import unquote, unquote_plus

from crawler.urls.params import parameters

_NUMBER = re.compile(r"(\d+)")
# The usual names spare a list the proof that its numbered parts continue it.
_PAGE_PARAMETER = re.compile(
    r"(?!.*per.page)(?:.*[^a-z]|.*current|limit)?(?:page|paged|pagina|seite|pg|start|offset|skip)(?:_?n\w*|_\d)?\]?"
)
_PAGE_IN_PATH = re.compile(r"/page[/-]?\d+(?:\.html?|/)?$")
# A history's comments are as much its own as a product's reviews are, so only the usual word tells them apart.
_ACTION = re.compile(
    r"_?(?:edit|history|revisions?|versions?|diff|log|changes|source|raw|blame|annotate|backlinks|print|export)",
    re.IGNORECASE,
)
_MOST_PARAMETERS_TRIED = 6


def location(path: str) -> str:
    return path.partition("?")[0]


def segments(path: str) -> list[str]:
    return [segment for segment in unquote(location(path)).split("/") if segment]


def is_page_number(name: str, value: str) -> bool:
    return value.isdigit() and bool(_PAGE_PARAMETER.fullmatch(unquote_plus(name).lower()))


def is_action_word(segment: str) -> bool:
    return bool(_ACTION.fullmatch(segment))


def choices(path: str) -> list[tuple[str, str]]:
    """The parameters that choose what is shown: all but the page number."""
    return [pair for pair in parameters(path) if not is_page_number(*pair)]


def choice_names(path: str) -> frozenset[str]:
    return frozenset(name for name, _ in choices(path))


def plainness(path: str) -> tuple[int, int, int, str]:
    """Sorts the plainest URL first: /shop, /shop?page=2, /shop?sort=up. Likewise /story/7 before /print/7."""
    has_action = any(map(is_action_word, location(path).split("/")))
    return len(choices(path)), len(parameters(path)) + has_action, len(path), path


def plainer_paths(path: str) -> list[str]:
    """What is left of `path` without one parameter, without all of them, or without its last one or two segments."""
    bare = location(path)
    if bare != path:
        pairs = path[len(bare) + 1 :].split("&")
        rests = ["&".join(pairs[:n] + pairs[n + 1 :]) for n in range(min(len(pairs), _MOST_PARAMETERS_TRIED))]
        return list(dict.fromkeys([*(f"{bare}?{rest}" for rest in rests if rest), bare]))
    folders = [bare.rstrip("/").rsplit("/", n)[0] for n in (1, 2)]
    return [folder + slash for folder in dict.fromkeys(folders) for slash in ("", "/") if folder + slash]


def varies(path: str, other: str) -> bool:
    """Whether `path` holds all that names `other`, and more: /wiki/Tea?rev=2, /rev/2/wiki/Tea, /edit?title=Tea."""
    if location(path) == location(other):
        return set(parameters(other)) < set(parameters(path))
    names, ours = segments(other), segments(path)
    if not names or choices(other):
        return False
    values = [unquote_plus(value).replace(" ", "_").rpartition("/")[2] for _, value in parameters(path)]
    return (len(ours) > len(names) and all(name in ours for name in names)) or (
        names[-1] in values and not names[-1].isdigit()
    )


def first_page(path: str) -> str | None:
    """The same list without its page number, if `path` has one under a usual name."""
    bare, _, query = path.partition("?")
    if not query:
        return _PAGE_IN_PATH.sub("/", bare) if _PAGE_IN_PATH.search(bare) else None
    pairs = query.split("&")
    kept = [pair for pair in pairs if not is_page_number(*pair.partition("=")[::2])]
    return None if kept == pairs else bare + "?" * bool(kept) + "&".join(kept)


def counts_on(path: str, previous: str) -> bool:
    """Whether `path` is `previous` with one number raised by one, or with a parameter added that is 2."""
    if (
        "?" in path
        and location(path) == location(previous)
        and len(added := set(parameters(path)) ^ set(parameters(previous))) == 1
    ):
        return (pair := added.pop())[1] == "2" and pair in parameters(path)
    if abs(len(path) - len(previous)) > 1:
        return False
    ours, theirs = _NUMBER.split(path), _NUMBER.split(previous)
    if ours[::2] != theirs[::2]:
        return False
    return [int(a[:18]) - int(b[:18]) for a, b in zip(ours[1::2], theirs[1::2], strict=True) if a != b] == [1]


def previous_paths(path: str) -> list[str]:
    """If `path` is a further page of a list: where that begins or, under a name of the site's own, the page before."""
    first, pairs = first_page(path), parameters(path)
    found = [first, first.rstrip("/") or first] if first else []
    for name, value in pairs[:_MOST_PARAMETERS_TRIED]:
        if value.isdecimal() and (first is None or is_page_number(name, value)):
            number = int(value[:9])
            # Some lists give even their first page a number.
            earlier = [0, 1] if first else [None, 1] if number == 2 else [number - 1]
            found += (_with_number(path, name, each) for each in earlier if each is None or 0 <= each < number)
    return list(dict.fromkeys(found))


def _with_number(path: str, name: str, number: int | None) -> str:
    """None leaves the parameter out."""
    pairs = [
        f"{key}={number if key == name else old}" for key, old in parameters(path) if key != name or number is not None
    ]
    return location(path) + "?" * bool(pairs) + "&".join(pairs)
