"""What is a page. The first rule that applies decides; docs/listing.md has them as a table.

A URL with a title of its own, or with something new to say, is a page. When in doubt, so is any other.
"""

import re
from collections import Counter
from collections.abc import Callable
from itertools import filterfalse, islice
from urllib.parse import unquote

from msgspec.structs import replace

from crawler.judge.pages import DOZEN, IS_ANCHORED, IS_COMPARED, IS_IN_THE_OPEN, IS_INDEXABLE, Page, rank
from crawler.page.digests import without_numbers
from crawler.page.outline import SENTENCE_CHARS, Text
from crawler.reasons import Reason, Verdict
from crawler.store.judging import WHOLE_SITE, Probe
from crawler.urls.relations import family, has_number, plainness
from crawler.urls.spelling import folded

TOOL_NAMES = {"basket", "cart", "checkout", "edit", "history", "login", "password", "preferences", "prefs", "register"}
TOOL_NAMES |= {"search"}
_TOOL_NAME = re.compile("|".join(TOOL_NAMES))
LISTED = Verdict(Reason.OK)


def start(page: Page) -> Verdict | None:
    return LISTED if page.id == page.site.start else None


def always_list(page: Page) -> Verdict | None:
    return LISTED if page.site.rules.always_list.match(page.row.path) else None


def same_content(page: Page) -> Verdict | None:
    """It has the title, text, pictures and items of a URL that the site prefers."""
    if not page.has(IS_COMPARED) or (original := _original_of(page)).id == page.id:
        return None
    is_an_error = original.id != page.site.start and error_page(original)
    return (
        Verdict(Reason.SOFT_404, rule="error_page")
        if is_an_error
        else Verdict(Reason.DUPLICATE, target=original.row.path)
    )


def error_page(page: Page) -> Verdict | None:
    """It has the title and text that a made-up address gets."""
    probes = page.site.probes
    if page.row.text_digest not in page.site.probed_texts:
        return None
    for probe in filter(None, map(probes.get, (WHOLE_SITE, page.family))):
        if probe.text_digest == page.row.text_digest and _is_an_error(page, probe):
            return Verdict(Reason.SOFT_404)
    return None


def endless(page: Page) -> Verdict | None:
    """It shows only what a made-up address does, and so does every page that links it."""
    is_trap = (
        looks_made_up(page) and not page.has(IS_ANCHORED) and not page.site.rules.always_fetch.match(page.row.path)
    )
    return Verdict(Reason.TRAP, pattern=family(page.row.path)) if is_trap else None


def tool(page: Page) -> Verdict | None:
    """It has a tool's name or asks for a password, says next to nothing, and has fields or is an empty menu entry."""
    if not may_be_tool(page):
        return None
    asks = any(field.startswith("password") for field in page.fields) and len(page.items) < DOZEN / 2
    sizes = [text.size for text in page.said if text.digest in page.new]
    in_sentences = sum(size for size in sizes if size >= SENTENCE_CHARS)
    if not (asks or _has_tool_name(page)) or in_sentences > 3 * SENTENCE_CHARS or sum(sizes) > DOZEN * SENTENCE_CHARS:
        return None
    if not asks and ((page.pictures & page.new) - page.outline.teasers or _is_like_its_neighbours(page)):
        return None  # Such as a picnic basket, or books on history.
    is_empty = not (in_sentences or page.pictures or page.leads_to_pages) and sum(sizes) < 2 * SENTENCE_CHARS
    is_tool = (is_empty and _is_in_menu(page)) or page.site.compared.has_fields_at(page.place)
    return Verdict(Reason.FORM) if is_tool else None


def not_derived(page: Page) -> Verdict | None:
    return LISTED if not page.row.is_html or not page.bases else None


def old_version(page: Page) -> Verdict | None:
    """Or a diff: only a page's history leads to it, and it repeats that page's title."""
    if not page.site.has_histories or page.has(IS_IN_THE_OPEN):
        return None
    title = _words(page.bases[-1].title)
    return _view(page) if 4 * len(title - _words(page.title)) <= len(title) else None


def own_title(page: Page) -> Verdict | None:
    """No page above it has its title, nor another of its kind: "Tell a friend" is nobody's own. Its own views may."""
    if page.is_combination:
        return None
    if not page.has(IS_COMPARED):
        return LISTED
    if any(_has_title_of(base, page) for base in page.bases):
        return None
    others = (other for other in page.namesakes() if all(base.id != page.id for base in other.bases))
    return None if any(others) else LISTED


def says_more(page: Page) -> Verdict | None:
    """It has another language, a new picture, or new text."""
    base = page.bases[-1]
    if page.outline.language != base.outline.language and page.outline.language and base.outline.language:
        return LISTED
    pictures = page.pictures & page.new
    if pictures - page.outline.teasers or (pictures and not page.items - base.items - {base.key}):
        return LISTED
    if _is_previewed_on(base, page):
        return LISTED
    new = [text for text in page.added if text.digest in page.new]
    has_own_path = page.address.names != base.address.names
    is_new_as_whole = page.whole_text in page.new and (has_own_path or not page.leads_to_pages)
    if has_own_path or not (page.is_combination or any(_has_title_of(each, page) for each in page.bases)):
        # Anything will do, even old words newly put together.
        return LISTED if _not_from_its_items(page.added if is_new_as_whole else new, page) else None
    # Under its base's path and title, a third of what it says must be new. On a list, "12 results" is no news.
    if page.is_list or page.is_combination:
        new = [text for text in new if text.wording in page.new]
    elif is_new_as_whole:  # Many parts have "Bore" and "10 mm". Only a sentence can be a repeat.
        new = [text for text in page.added if text.digest in page.new or text.size < SENTENCE_CHARS]
    whole = _size(page.said) + sum(len(page.outline.links[item]) for item in page.items)
    return LISTED if 3 * _size(new) > whole and 3 * _size(_not_from_its_items(new, page)) > whole else None


def next_page(page: Page) -> Verdict | None:
    """It adds a number under which the list goes on, and does not bring back its base's items as a filter does."""
    nearest = page.bases[-1]
    if page.address.names != nearest.address.names:
        return LISTED if has_number(page.address.names[-1]) and page.items - nearest.items - {nearest.key} else None
    if any(verdict_on(base).reason is Reason.VIEW for base in page.bases):
        return None
    if _comes_with_other_parameters(page, nearest):
        return LISTED
    for base in page.bases:
        if len(added := page.address.pairs - base.address.pairs) != 1:
            continue
        [(name, value)] = added
        if value[:1].isdigit() and _turns(page, base, name):
            before = [each.shown for each in page.bases if each is base or verdict_on(each).rule == "next_page"]
            # Some links only pass the page's number on.
            return (
                LISTED if any(f"{name}={value}" not in str(each) for each in page.shown.difference(*before)) else None
            )
    return None


def only_way(page: Page) -> Verdict | None:
    """It is a list, and nothing else links some of its pages."""
    site = page.site
    if not page.is_list or page.is_combination:
        return None
    alone = [
        each for each in map(site.id_of, page.items) if site.links_to[each] == 1 and site.marks[each] & IS_INDEXABLE
    ]
    return LISTED if len(alone) > 1 else None


def adds_nothing(page: Page) -> Verdict | None:
    return _view(page)


RULES: list[Callable[[Page], Verdict | None]] = [
    *(start, always_list, same_content, error_page, endless, tool, not_derived),
    *(old_version, own_title, says_more, next_page, only_way, adds_nothing),
]


def _view(page: Page) -> Verdict:
    return Verdict(Reason.VIEW, target=page.bases[-1].row.path)


def _is_previewed_on(base: Page, page: Page) -> bool:
    """As a gallery shows a photo's own file, scaled down, or the start page prints its latest articles in full."""
    if page.is_list or page.id not in base.link_ids:
        return False
    if (page.pictures - page.outline.teasers) & base.outline.teasers:
        return True
    is_a_part = 2 * SENTENCE_CHARS < _size(page.said) < _size(base.said) / 2 + SENTENCE_CHARS
    return is_a_part and _original_of(base).id == page.site.start


def _has_title_of(base: Page, page: Page) -> bool:
    """A count in a list's heading, as in "Tickets (26)", makes no title. A number that the address gives does."""
    if page.outline.title != base.outline.title or without_numbers(page.heading) != without_numbers(base.heading):
        return False
    is_a_count = (
        page.is_list
        and page.address.names == base.address.names
        and _numbers(page.heading).isdisjoint(_numbers(unquote(page.key)))
    )
    return page.heading == base.heading or bool(is_a_count)


def _numbers(text: str) -> set[int]:
    return {int(digits[:18]) for digits in re.findall(r"\b\d+\b", text)}


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower()))


def _size(texts: list[Text]) -> int:
    return sum(text.size for text in texts)


def _is_an_error(page: Page, probe: Probe) -> bool:
    """A site may also answer with its shop, or with its latest comic. That proves nothing."""
    if probe.sounds_missing:
        return True
    if probe.is_redirected:
        return not page.site.links_to[page.id]
    is_its_own_probe = probe is not page.site.probes.get(WHOLE_SITE) and (
        "?" in page.key or has_number(unquote(page.key))
    )
    if is_its_own_probe and not page.site.differs_from_its_probe(page.family):
        return False  # The page takes no notice of what we changed.
    ways_back = {"/", *(each.key for each in [*page.site.some([page.site.start]), *page.bases])}
    return page.items <= ways_back and not page.pictures and _size(page.said) < DOZEN * SENTENCE_CHARS


def looks_made_up(page: Page) -> bool:
    """Whether it shows only what its family's made-up address shows, numbers apart."""
    site = page.site
    if not site.generated or page.family not in site.generated or not page.row.is_html:
        return False
    probe = site.probes[page.family]
    shown = site.unpack(probe.packed_outline)
    wordings = {each for text in shown.texts for each in (text.wording, text.undated)}
    families = {*probe.leads_to, *(family(link) for link in shown.links if not site.id_of(link))}
    return (
        page.pictures <= shown.pictures
        and all(text.wording in wordings or text.undated in wordings for text in page.texts)
        and all(item in shown.links or family(item) in families for item in page.items)
    )


def _has_tool_name(page: Page) -> bool:
    if not _TOOL_NAME.search(page.key.lower()) or not page.address.names:
        return False
    name = _words(page.address.names[-1])
    return len(name) <= 2 and not name.isdisjoint(TOOL_NAMES)


def _is_in_menu(page: Page) -> bool:
    """The theme's, or the start page's own. A post of one line is on lists instead."""
    site = page.site
    is_only_on_start_page = page.row.parent == site.start and site.links_to[page.id] <= 1
    return len(page.address.names) == 1 and (is_only_on_start_page or page.key in site.template)


def _is_like_its_neighbours(page: Page) -> bool:
    """Whether its fields also stand on an ordinary page of its folder, which is linked beside it."""
    site = page.site
    if not page.fields or len(page.address.names) < 2 or not (parent := site.get(page.row.parent or 0)):
        return False
    linked = (each for each in site.each(parent.link_ids) if each.has(IS_INDEXABLE) and each.family == page.family)
    return any(each.fields == page.fields for each in islice(filterfalse(may_be_tool, linked), 3))


def may_be_tool(page: Page) -> bool:
    """From its address and its head alone."""
    return page.row.is_html and ((page.row.asks_for_password and page.site.is_password_rare) or _has_tool_name(page))


def _not_from_its_items(texts: list[Text], page: Page) -> list[Text]:
    """A list may show in full what the plainer pages that it links say."""
    site = page.site
    for item in sorted(page.items) if texts else ():
        if site.marks[url_id := site.id_of(item)] & IS_INDEXABLE and rank(item) < rank(page.key):
            theirs = {text.digest for each in site.some([url_id]) for text in each.outline.texts}
            if not (texts := [text for text in texts if text.digest not in theirs]):
                break
    return texts


def _comes_with_other_parameters(page: Page, base: Page) -> bool:
    """?cat=5&page=2 where there is no ?cat=5: a list under another title than its base's, and of other things."""
    added = page.address.pairs - base.address.pairs
    if len(added) < 2 or page.is_combination or not page.is_list or _has_title_of(base, page):
        return False
    return any(has_number(value) for _, value in added) and bool(page.items - base.items - {base.key})


def _turns(page: Page, base: Page, name: str) -> bool:
    """Whether every number of this parameter shows other things than the base does. Page 1 may be the base again."""
    others = page.site.some(page.site.compared.variations(base.id, name, DOZEN))
    firsts = {(name, digit) for digit in "01۰۱٠١"}
    turns = [page, *(each for each in others if not each.address.pairs & firsts)]
    turns = [each for each in turns if each is page or each.items - {base.key}]  # Not the empty one past the end.
    steady = set.intersection(base.shown, *(each.shown for each in turns))
    if base.shown <= page.shown:
        return False
    return all(3 * len((each.shown - steady) & base.shown) < len(each.shown - steady) for each in turns)


def _preference(page: Page, copies: set[int], links_from_copies: int) -> tuple[object, ...]:
    """Sorts the site's choice among copies first. A document's newest link is no reason to change its address."""
    site = page.site
    return (
        page.id != site.start,
        bool(site.rules.unlist.match(page.row.path)),
        any(base.id in copies for base in page.bases),
        not page.outline.names_itself,
        links_from_copies - site.links_to[page.id] if page.row.is_html else 0,
        plainness(folded(page.key)),
        len(_words(unquote(page.key)) - _words(page.title)),  # Of two ways to type one Persian address, its title's.
        page.key,
    )


def verdict_on(page: Page) -> Verdict:
    if page.verdict is None:
        for rule in RULES:
            if verdict := rule(page):
                page.verdict = verdict if verdict.rule else replace(verdict, rule=rule.__name__)
                break
    assert page.verdict  # The last rule always applies.
    return page.verdict


def _original_of(page: Page) -> Page:
    site = page.site
    if not (chosen := site.originals[str(page.content)]):
        if len(ids := site.compared.copies(page.content)) == 1:
            return page
        copies = set(ids)
        links = Counter(link for each in site.each(ids) for link in copies.intersection(each.link_ids) - {each.id})
        chosen = min(site.each(ids), key=lambda each: _preference(each, copies, links[each.id])).id
        site.originals[str(page.content)] = chosen
    return page if chosen == page.id else site.some([chosen])[0]
