"""What is a page. The first rule that has an answer wins.

Losing a real page is worse than listing a useless one, so a URL is left out only on evidence: a plainer URL shows
the same, or it has a form and nothing else.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from crawler.learning.content import Content, weight, without_headings
from crawler.learning.relatives import is_action, is_subject, is_tab_of, may_be_view_of, repeats
from crawler.page.digests import short_digest
from crawler.page.outline import SHORT_CHARS, Part, Role
from crawler.urls.params import parameters
from crawler.urls.relations import first_page, segments, varies

_FORM_PROSE_CHARS = 120  # Room for "Enter your e-mail address, and we will send you a link."
_SIGN_IN_PROSE_CHARS = 400
_HINT_CHARS = 200
_LEAST_OWN_CHARS = 40
_TABLE_NUMBERS = 5
_ENOUGH_OWN_CHARS = 200  # Beside a list of any length.
# An empty basket has no fields, so only its usual name tells it from a short page.
_SEARCH_NAMES = ("search", "query")
_TOOL_NAME = re.compile(
    r"(?:log|sign)[-_]?(?:in|out|on|up)|register|(?:view|shopping)?[-_]?(?:cart|basket)|checkout|search|query"
    r"|wish[-_]?list|pref(?:erence)?s|forgot\w*|(?:reset|forgot|lost)[-_]?password|password[-_]?reset",
    re.IGNORECASE,
)
# A manual's search.html or register.html may well be an article, so only a script's name counts.
_SCRIPT_SUFFIX = re.compile(r"\.(?!html?$).*")


class Standing(StrEnum):
    """The values are stored."""

    PAGE = "page"  # It has content of its own.
    THIN = "thin"  # A page all the same: it has its own title, numbers or list of links.
    DOUBTFUL = "doubtful"  # Thin, and at the end of a run of such pages. It is listed unless the run proves endless.
    DUPLICATE = "duplicate"
    VIEW = "view"
    FORM = "form"

    @property
    def is_real(self) -> bool:
        return self in (Standing.PAGE, Standing.THIN)


class Judgement(NamedTuple):
    standing: Standing
    original: str | None = None  # The path that it is a copy or view of.


@dataclass(frozen=True)
class Case:
    """A page, and the plainer pages that its address or its words point to."""

    page: Content
    plainer: Sequence[Content]
    is_named: bool  # A menu or an article links to it.
    previous: str | None  # The listed page that it would continue, if it is a further page of a list.
    referrer_heading: str  # Of the page that links to it, unless that is the start page.

    @cached_property
    def bases(self) -> list[Content]:
        """Those that it may be a view of."""
        return [other for other in self.plainer if may_be_view_of(self.page, other)]

    @cached_property
    def new(self) -> list[Part]:
        """Its own content that no base has. A lone card has no siblings, but stands where the base's cards do."""
        subjects = [base for base in self.bases if is_subject(base, self.page)]
        return [
            part
            for part in self.page.own
            if not any(part.stock in base.stock or part.place in base.card_places for base in self.bases)
            and not any(base.has_sentences_of(part) for base in subjects)
        ]


def form(case: Case) -> Judgement | None:
    page = case.page
    if page.is_start or page.has_media or page.has_price:
        return None
    subject = short_digest(case.referrer_heading)  # "Send to a friend" names the article.
    new = [part for part in case.new if part.role is Role.PROSE and part.exact != subject]
    # Each field may have its hint. The limit is for sites that wrap every page in one form.
    hints = min(weight([part for part in new if part.is_in_form]), _HINT_CHARS * len(page.own_fields))
    return Judgement(Standing.FORM) if weight(new) - hints <= _prose_of_a_form(case) else None


def _prose_of_a_form(case: Case) -> int:
    """How much the page may say and still be only a form; -1 if it is never one."""
    page = case.page
    *_, folder, last = (_SCRIPT_SUFFIX.sub("", name.lower()) for name in ["", "", *segments(page.path)])
    if page.is_list and page.card_places:
        return _FORM_PROSE_CHARS if page.fields and last in _SEARCH_NAMES else -1
    if not page.fields:
        return SHORT_CHARS if _TOOL_NAME.fullmatch(last) else -1
    roles = {part.role for part in page.own_fields}
    if any(map(_TOOL_NAME.fullmatch, [folder, last, *(value for _, value in parameters(page.path))])):
        return _SIGN_IN_PROSE_CHARS if roles or _is_one_of_many(case) else _FORM_PROSE_CHARS
    if Role.PASSWORD in roles:
        return _SIGN_IN_PROSE_CHARS if _is_one_of_many(case) else _FORM_PROSE_CHARS
    if page.is_list and len(page.items) > 2 * len(page.fields):
        return -1  # A list with a box to filter it.
    # A sign-in form that stands in for many pages is template, so it is none of the page's own fields.
    asks_for_password = any(part.role is Role.PASSWORD for part in page.fields)
    # A contact page, or a post above its comment form, may have nothing but its title.
    return 0 if asks_for_password or _is_one_of_many(case) or roles == {Role.FIELD} else -1


def _is_one_of_many(case: Case) -> bool:
    """Whether it has no name of its own, as "Write a review" or "Review: Green tea" has none."""
    page = case.page
    subjects = [case.referrer_heading, *(each.outline.heading for each in case.plainer if is_subject(each, page))]
    name = f"{page.outline.title} {page.outline.heading}"
    return page.census.is_common_title(page.outline) or any(subject and subject in name for subject in subjects)


def duplicate(case: Case) -> Judgement | None:
    original = next((other for other in case.plainer if _shows_the_same(case.page, other)), None)
    return Judgement(Standing.DUPLICATE, original.path) if original else None


def _shows_the_same(page: Content, other: Content) -> bool:
    """Numbers count here, since two products may differ in nothing but their price. The start page is no product."""
    ours, theirs = page.outline, other.outline
    is_translation = "" != ours.language != theirs.language != "" and "?" not in page.path
    if is_translation or not (ours.title == theirs.title or (ours.heading and ours.heading == theirs.heading)):
        return False
    for one, two in ((page, other), (other, page)):
        for part in one.outline.parts:
            if part.exact not in two.exact and part.role <= Role.MEDIA:
                is_label_with_number = part.stock in two.stock and not other.is_start
                if is_label_with_number or not one.census.is_template(part):
                    return False
    if page.prose and not page.is_list:
        return True  # Its breadcrumbs and related links may differ with the way that led to it.
    items, their_items = ([link.target for link in each.items if link.kind] for each in (page, other))
    return ours.title == theirs.title and items == their_items and ours.margins == theirs.margins


def next_page(case: Case) -> Judgement | None:
    """It continues a list."""
    if case.previous is None:
        return None
    previous = next((other for other in case.plainer if other.path == case.previous), None)
    items = case.page.main_items
    again = items & previous.main_items if previous else set()
    # Under a name of the site's own, ?colour=2 is told from a second page by showing some items of the first again.
    if again and not first_page(case.page.path):
        return None
    if items != again or any(part.role is not Role.HEADING for part in case.new):
        return _listed(case)
    is_a_gap = not items and previous and first_page(case.page.path) and not repeats(case.page, previous)
    return _listed(case) if is_a_gap else None


def own_content(case: Case) -> Judgement | None:
    """It has content that no plainer URL has. An old version has a little, beside much that is the same."""
    if not case.bases:
        return None
    if any(is_tab_of(case.page, base) and is_action(case.page, base) for base in case.bases):
        return Judgement(Standing.PAGE) if any(part.chars >= _ENOUGH_OWN_CHARS for part in case.new) else None
    if any(part.role is Role.MEDIA for part in case.new) and not case.page.is_list:
        return Judgement(Standing.PAGE)
    new = [part for part in case.new if part.role is Role.PROSE]
    # Beside a list, a text that another page has too is a box that shows a few quotes or tips in turn.
    is_list = case.page.is_list or any(base.is_list and base.name == case.page.name for base in case.bases)
    chars = weight([part for part in new if not (is_list and case.page.census.is_borrowed(part))])
    articles = [base for base in case.bases if is_subject(base, case.page) and not base.is_list]
    same = weight([part for part in case.page.prose if any(part.stock in base.stock for base in articles)])
    is_enough = chars >= (1 if case.is_named else _LEAST_OWN_CHARS) and 2 * chars >= same
    return Judgement(Standing.PAGE) if is_enough and chars >= min(case.page.item_chars / 6, _ENOUGH_OWN_CHARS) else None


def view(case: Case) -> Judgement | None:
    bases = sorted(case.bases, key=lambda base: not repeats(case.page, base))
    base = next((base for base in bases if not _stands_apart(case, base)), None)
    return Judgement(Standing.VIEW, base.path) if base else None


def _stands_apart(case: Case, base: Content) -> bool:
    """Whether a page with little content of its own is still another thing than `base`."""
    page = case.page
    is_about_it = is_subject(base, page)
    if repeats(page, base) and not page.is_list:
        return False
    prose = (part for part in page.outline.parts if part.role is Role.PROSE)
    numbers = sum(part.exact != part.stock and part.exact not in base.exact for part in prose)
    if is_tab_of(page, base):  # Unless it lists things of its own, as an artist's albums, or a team's results.
        theirs = {base.key, *(link.target for link in base.outline.links)}
        has_more = sum(link.target not in theirs for link in page.items) > 1 or numbers >= _TABLE_NUMBERS
        return has_more and not is_action(page, base)
    if not varies(page.path, base.path) and page.main_items.isdisjoint(base.main_items):
        return True  # Another value of the same parameter, with nothing in common but the title.
    if is_about_it and not base.is_list:  # Such as an article's history, whose title holds the article's.
        return case.is_named and not base.name <= page.name
    first_heading = next((part for part in page.own if part.role is Role.HEADING), None)
    has_own_text = not page.is_list and any(part.role is Role.PROSE for part in case.new)
    if (case.is_named or has_own_text) and (page.name - base.name or first_heading in case.new):
        return True
    kinds = {link.kind for link in base.outline.links}
    other_things = [link for link in page.items if link.kind and link.kind not in kinds]
    if len(other_things) > max(1, len(page.items) / 2):
        return True  # An album's photos, say, where the base shows albums.
    # An empty filter has one number of its own, in "0 results". A timetable has many.
    return not is_about_it and not page.is_list and numbers >= (_TABLE_NUMBERS if base.is_list else 1)


def _listed(case: Case) -> Judgement:
    says_something = weight(without_headings(case.new)) >= _LEAST_OWN_CHARS
    return Judgement(Standing.PAGE if says_something else Standing.THIN)


PageRule = Callable[[Case], Judgement | None]
PAGE_RULES: tuple[PageRule, ...] = (form, duplicate, next_page, own_content, view)


def judge(case: Case, rules: Sequence[PageRule] = PAGE_RULES) -> Judgement:
    return next(filter(None, (rule(case) for rule in rules)), None) or _listed(case)
