"""The shapes of URLs by which traps are judged. A family's name is also a pattern that matches its members."""

import re
from urllib.parse import unquote, unquote_plus

from crawler.urls.params import parameters

REPEATS = 4
_DIGITS = re.compile(r"\d+")
_YEAR_AND_MONTH = re.compile(r"(?<!\d)([12]\d\d\d)[-/](?:0?[1-9]|1[0-2])(?!\d)")
_COMPACT_DATE = re.compile(r"(?<!\d)(?:19|20|13|14)\d\d(?:0[1-9]|1[0-2])\d{0,2}(?!\d)")
_DATE_LIKE = re.compile(
    r"(?<!\d)(?:19|20|13|14)\d\d(?:[-/._]\d\d?(?!\d)|[01]\d[0-3]\d(?!\d))"
    r"|(?<![a-z])(?:da(?:y|te)|week|month|year|cal(?:endar)?)(?![a-z])",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z]*\d+[A-Za-z]+\d|[0-9a-f]{10})[A-Za-z0-9]{8,}")
_LIST_VALUE = re.compile(r"=(?:[^,|;]*[,|;]){2}")


def is_combination(path: str, parent: str) -> bool:
    """Whether `path` stacks choices, as filters do: several parameters, a list in one, or ever more folders."""
    query = path.partition("?")[2]
    if query:
        return "&" in query or bool(_LIST_VALUE.search(unquote(query)))
    return _piles_up(path, parent)


def _piles_up(path: str, parent: str) -> bool:
    if path.count("/") <= parent.count("/") or parent.count("/") < 3:
        return False
    segments = path.strip("/").split("/")
    names = {_DIGITS.sub("", unquote(segment)) for segment in segments[-3:]} - {""}
    return len(segments) > 3 and len(names) == 3 and set(parent.strip("/").split("/")) < set(segments)


def is_far_date(path: str, this_year: int) -> bool:
    """Whether `path` names a month that few sites have anything to say about. 13xx and 14xx are Solar Hijri."""
    match = _YEAR_AND_MONTH.search(path)
    if not match:
        return False
    year = int(match[1])
    return not this_year - 35 <= (year + 621 if year < 1700 else year) <= this_year + 1


def looks_generated(path: str) -> bool:
    """Whether `path` names a month or a random token, of which a script can make any number."""
    return any(shape.search(path) for shape in (_YEAR_AND_MONTH, _COMPACT_DATE, _TOKEN))


def family(path: str, parent: str = "") -> str:
    """The path with its digits and tokens masked, and its one parameter's name or the mark of several.

    Segments taken over from the linking page are masked too, which puts /wiki/Tea/diff/3 beside /wiki/Milk/diff/7.
    """
    location, _, query = path.partition("?")
    segments, parents = unquote(location).split("/"), unquote(parent.partition("?")[0]).split("/")
    inherited = set(parents[2:]) - {""}
    name = _mask("/".join([*segments[:2], *("*" if segment in inherited else segment for segment in segments[2:])]))
    if query:
        return f"{name}?*&*" if "&" in query else f"{name}?{_mask(unquote(query.partition('=')[0]))}*"
    if _piles_up(path, parent):
        return f"/{_mask(segments[1])}/*/*/*"
    # Another last word is another page at the same place, as with /calendar/may and /calendar/june.
    if segments[:-1] == parents[:-1] and parents[-1] and _mask(segments[-1]) != _mask(parents[-1]):
        return name.rpartition("/")[0] + "/*"
    return name


def narrow_family(path: str) -> str:
    """The masked path and all of its parameters' names."""
    location = _mask(unquote(path.partition("?")[0]))
    names = "&".join(unquote(name) + "=*" for name, _ in parameters(path))
    if not names:
        return location
    folder, _, last = location.rstrip("/").rpartition("/")
    return f"{folder}/{last if '.' in last else '*'}?{names}"


def _mask(text: str) -> str:
    return _DIGITS.sub("*", _TOKEN.sub("*", text))


def is_variation(path: str, parent: str) -> bool:
    """Whether `path` is about the same thing as the page that links to it, like a wiki's edit link or a print view."""
    if pairs := parameters(parent):
        subject = _parts(pairs[0][1])[-1:]
    else:
        parts = _parts(parent)
        # In /wiki/Tea/history it is the middle that names the thing.
        subject = parts[1:2] if len(parts) > 2 and parts[-1].isalpha() and parts[-1].islower() else parts[-1:]
    return bool(subject) and subject[0] in _parts(path)


def _parts(text: str) -> list[str]:
    return [part for part in re.split(r"[/?&=]", unquote_plus(text).replace(" ", "_")) if part]


def is_action(path: str, parent: str) -> bool:
    """Whether `path` is a variation that adds a word, as `action=edit` does. A number may turn a page, so is none."""
    pairs, parents = parameters(path), parameters(parent)
    if len(pairs) == 1 and parents and pairs[0][0] == parents[0][0]:
        return False  # The parameter that names pages names another, as ?title=Tea/Green does.
    added = set(pairs) - set(parents)
    return any(value and not value.isdigit() for _, value in added) and is_variation(path, parent)


def adds_parameters(path: str, parent: str) -> bool:
    return {name for name, _ in parameters(path)} > {name for name, _ in parameters(parent)}


def is_numbered_item(path: str, parent: str) -> bool:
    """Whether `path` looks like an item on a list (/product/812 on /list?page=41), not like a day in a month."""
    numbers, parents_numbers = set(_DIGITS.findall(unquote(path))), set(_DIGITS.findall(unquote(parent)))
    return (
        bool(numbers - parents_numbers)
        and not parents_numbers <= numbers
        and _is_another_kind(path, parent)
        and not _DATE_LIKE.search(f"{path} {parent}")
    )


def _is_another_kind(path: str, parent: str) -> bool:
    if "&" not in path:
        return not is_combination(path, parent) and family(path) != family(parent)
    # Filters keep to their script, and do not change a word and the names beside it at once, as view=item&id=5 does.
    ours, theirs = dict(parameters(_mask(path))), dict(parameters(_mask(parent)))
    changes_a_word = any(theirs.get(name, value) != value for name, value in ours.items())
    changes_script = family(path.partition("?")[0]) != family(parent.partition("?")[0])
    return changes_script or (changes_a_word and not ours.keys() <= theirs.keys())


def turns_page(path: str, parent: str) -> bool:
    """Whether `path` differs from `parent` in one number only, and that is no date."""
    return (
        _DIGITS.sub("0", path) == _DIGITS.sub("0", parent)
        and sum(map(str.__ne__, _DIGITS.findall(path), _DIGITS.findall(parent))) == 1
        and not _DATE_LIKE.search(path)
    )


def repeats_itself(path: str) -> str | None:
    """A pattern for the path if a run of its segments comes four times in a row, as a bad relative link causes."""
    if path.count("/") < REPEATS:
        return None
    segments = path.partition("?")[0].split("/")[1:]
    if len(segments) - len(set(segments)) < REPEATS - 1:
        return None
    for length in range(1, len(segments) // REPEATS + 1):
        run = 0
        for index in range(length, len(segments)):
            run = run + 1 if segments[index] == segments[index - length] else 0
            unit = segments[index - length + 1 : index + 1]
            # /1/1/1/1 is a book's numbering far more often than a loop, and a loop soon gets longer.
            if run >= length * (REPEATS - 1) and (not "".join(unit).isdigit() or len(segments) > 3 * REPEATS):
                return "*" + unquote("/" + "/".join(unit)) * REPEATS
    return None
