"""Which plainer pages a page may be a view of. Its address must point to them, and its name or text agree."""

from crawler.learning.content import Content, weight
from crawler.page.outline import Role
from crawler.urls.relations import choice_names, is_action_word, location, segments, varies


def may_be_view_of(page: Content, other: Content) -> bool:
    if _is_item_of(page, other):
        return False
    if location(page.path) == location(other.path):
        is_same_choice = choice_names(page.path) == choice_names(other.path)
        is_like_it = page.name == other.name or (repeats(page, other) and not is_same_choice)
        return is_like_it or varies(page.path, other.path)
    if is_tab_of(page, other):
        return True
    if other.is_start or not varies(page.path, other.path):
        return False
    if "?" in page.path:
        return other.name <= page.name or repeats(page, other)
    # Below a page lie its old versions, but also pages in their own right, and beside it its translations.
    if page.outline.language != other.outline.language:
        return False
    if page.is_list and other.is_list:
        return page.name == other.name and not page.main_items.isdisjoint(other.main_items)
    # /v2/guide may be a version of /guide, while /util/io/File is another class than /util/File.
    is_version = any(is_action_word(name) or any(map(str.isdigit, name)) for name in _added(page, other))
    is_version |= _is_below(page, other) and page.name == other.name
    return is_version and _is_named_after(page, other) and repeats(page, other)


def _is_item_of(page: Content, other: Content) -> bool:
    """A list links to it by its heading. The list may show all of its text, as a blog's does, among that of others."""
    headings = {part.stock for part in page.own if part.role is Role.HEADING}
    is_linked = any(link.target == page.key and link.words in headings for link in other.items)
    return is_linked and bool(page.prose) and not repeats(page, other)


def is_tab_of(page: Content, other: Content) -> bool:
    """Such as /tea/history or /edit/tea for /tea. Many pages have a tab that ends in the same word."""
    if location(page.path) == location(other.path) or not other.name or not _is_named_after(page, other):
        return False
    if _is_below(page, other):
        is_common = page.census.is_common_ending(page.path) and not page.card_places
        return is_common or (is_action(page, other) and not other.is_start)
    is_beside = len(_added(page, other)) == 1 and segments(page.path)[-1:] == segments(other.path)[-1:]
    return is_beside and is_action(page, other)


def is_action(page: Content, base: Content) -> bool:
    """A wiki has a /history below every page. A lone /about/history or /books/history is a page like any other."""
    added = _added(page, base)
    is_lone = added == segments(page.path)[-1:] and not page.census.is_common_ending(page.path)
    return any(map(is_action_word, added)) and not is_lone


def is_subject(base: Content, page: Content) -> bool:
    """Whether `page` is about `base`. Never so for a sibling, or a start page that may be every page's script."""
    return is_tab_of(page, base) or (not base.is_start and varies(page.path, base.path))


def repeats(page: Content, base: Content) -> bool:
    return 2 * weight([part for part in base.prose if part.stock in page.stock]) > weight(base.prose)


def _is_named_after(page: Content, other: Content) -> bool:
    return other.name <= page.name or page.outline.heading == other.outline.heading != ""


def _is_below(page: Content, other: Content) -> bool:
    above = segments(other.path)
    return "?" not in other.path and segments(page.path)[: len(above)] == above


def _added(page: Content, base: Content) -> list[str]:
    return [name for name in segments(page.path) if name not in segments(base.path)]
