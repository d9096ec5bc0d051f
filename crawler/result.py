"""A finished crawl, read-only: all that sitemapper sees of one.

Bulk work may join the SQL view `url_results`, which has a row for each URL that the crawl met:

| Columns                                              | Meaning                                                   |
|------------------------------------------------------|-----------------------------------------------------------|
| id, key, path                                        | The URL's number, identity and spelling                   |
| reason, detail, status, depth, pattern, is_failing,  | As in `UrlResult`                                         |
|   rule, target_url                                   |                                                           |
| parent, target                                       | The ids of `linked_from` and of `target_url`              |
| is_read_in_part                                      | It may have links that we did not see; `detail` says why  |
| links, nofollow_links, details                       | For `unpack_links` and `unpack_details`; NULL if no page  |
| text_digest                                          | The same for pages that show the same                     |
| fingerprint, changed_at, header_date                 | As in `ListablePage`                                      |
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from crawler.reasons import JUDGED, MAX_REDIRECTS, Reason
from crawler.store.database import Database
from crawler.store.pages import unpack_details, unpack_links
from crawler.store.record import CrawlRecord, load_record
from crawler.store.results import EditEvidence, ListablePage, Results, SkippedPattern, UrlResult
from crawler.urls.kinds import ROWS, Kinds
from crawler.urls.params import parameters
from crawler.urls.robots import Robots
from crawler.urls.rules import Rules
from crawler.urls.spelling import identity

__all__ = [
    "CrawlResult",
    "EditEvidence",
    "KindCount",
    "ListablePage",
    "SkippedPattern",
    "UrlResult",
    "count_kinds",
    "load_result",
    "unpack_details",
    "unpack_links",
]

_LISTED = frozenset({Reason.OK})
_OTHERS = frozenset(Reason) - _LISTED - JUDGED


class KindCount(Struct, frozen=True):
    """The URLs of one kind that have one reason."""

    kind: str
    reason: Reason
    count: int
    example: str  # The shortest path.


def count_kinds(urls: Iterable[tuple[str, str, str]]) -> list[KindCount]:
    """Takes each URL's kind, reason and path. The largest come first."""
    found: dict[tuple[str, str], tuple[int, str]] = {}
    for kind, reason, path in urls:
        count, example = found.get((kind, reason), (0, path))
        found[kind, reason] = count + 1, min(example, path, key=len)
    rows = (KindCount(kind, Reason(reason), *rest) for (kind, reason), rest in found.items())
    return sorted(rows, key=lambda row: (-row.count, row.kind, row.reason))


class CrawlResult:
    def __init__(self, db: Database, record: CrawlRecord) -> None:
        self.scope, self.start_path, self.robots = record.scope, record.start_path, Robots(record.robots_txt)
        self.session_params, self.requests = record.session_params, record.requests
        self.is_resumed, self.stopped_by = record.is_resumed, record.stopped_by
        self.unasked, self.oldest_check = record.unasked, record.oldest_check or record.begun_at
        self.upgraded_from, self.is_rendered = record.upgraded_from, record.reading.render
        self._rules = Rules(record.filters, self.scope, self.robots)
        self._results = Results(db)
        self._kinds: dict[frozenset[Reason], Kinds] = {}

    def why(self, path: str) -> UrlResult:
        """The reason of any path on the site, whether the crawl met it or not."""
        return self._with_rule(self._results.url(identity(path)) or self._unmet(path))

    def _unmet(self, path: str) -> UrlResult:
        if identity(clean := self.scope.params.clean(path)) != identity(path):
            # It has a parameter that is now stripped, or only the same one twice.
            is_repeated = set(parameters(path)) == set(parameters(clean))
            return UrlResult(path, Reason.DUPLICATE, target=clean, rule="same_url" if is_repeated else "stripped")
        return UrlResult(path, Reason.NOT_REACHED if self._results.has_unreached() else Reason.UNLINKED)

    def _with_rule(self, result: UrlResult) -> UrlResult:
        """The rules hold also for a URL whose turn never came. The line of robots.txt is looked up only now."""
        if result.reason in (Reason.NOT_REACHED, Reason.UNLINKED) and (objection := self._rules.objection(result.path)):
            result = replace(result, reason=objection.reason, detail=objection.detail, pattern=objection.pattern)
            result = replace(result, rule=objection.rule)
        if not result.rule:
            result = replace(result, rule=result.reason.value)
        if result.reason is Reason.ROBOTS and not result.detail:
            return replace(result, detail=self.robots.rule_against(result.path))
        return result

    def respelt(self, path: str) -> str | None:
        """A listable page whose address differs only in how Persian is typed."""
        return self._results.respelt(identity(path))

    def edits(self, path: str) -> EditEvidence:
        """What last moved the page's date, and what was last ignored as noise."""
        return self._results.edits(identity(path))

    def excluded_page_before(self, path: str) -> str | None:
        """An excluded page that linked to `path` when it was last read."""
        return self._results.excluded_page_linking(identity(path))

    def urls(self, *reasons: Reason) -> Iterator[UrlResult]:
        """Every URL that the crawl met, or those with these reasons, in the order of their keys."""
        return map(self._with_rule, self._results.urls(reasons))

    def pages(self) -> Iterator[ListablePage]:
        """The pages that may be listed, in the order of their keys."""
        return self._results.pages()

    def page(self, key: str) -> ListablePage | None:
        return self._results.page(key)

    def is_rare_header_date(self, when: int) -> bool:
        """Whether few of the pages with a Last-Modified have it within an hour of this one."""
        hours = self._header_dates_by_hour
        return sum(hours[when // 3600 + step] for step in (-1, 0, 1)) <= min(hours.total() / 4, 10)

    @cached_property
    def _header_dates_by_hour(self) -> Counter[int]:
        return Counter(dict(self._results.header_dates_by_hour()))

    def start(self) -> UrlResult:
        """The start page or, if that redirects, where it ends."""
        result = self.why(self.start_path)
        for _ in range(MAX_REDIRECTS):
            if result.reason is Reason.REDIRECT and result.target and result.target.startswith("/"):
                result = self.why(result.target)
        return result

    def way_to(self, path: str) -> list[str]:
        """The shortest chain of links from the start page to `path`, both included. Empty if there is none."""
        result = self.why(path)
        if result.depth is None:
            return []
        steps = [result.path]
        while result.linked_from:
            result = self.why(result.linked_from)
            steps.append(result.path)
        return steps[::-1]

    def kind(self, path: str, reason: str) -> str:
        """A pattern for the URLs like this one, as --unlist, --exclude and --always-list take it.

        What is listed, what we left out and the rest each have kinds of their own. So none crowds out the others, and a
        crawl's summary need not read the listed URLs.
        """
        group = _LISTED if reason in _LISTED else JUDGED if reason in JUDGED else _OTHERS
        if group not in self._kinds:
            rows = ROWS // 2 if group is _OTHERS else ROWS  # What the site itself rules out needs less review.
            self._kinds[group] = Kinds(self._results.paths(group), rows)
        return self._kinds[group].of(path, reason)

    def kinds(self, *reasons: Reason) -> list[KindCount]:
        """Of all URLs that the crawl met, or of those with these reasons."""
        paths = self._results.paths(reasons or list(Reason))
        return count_kinds((self.kind(path, reason), reason, path) for path, reason in paths)

    def is_doubt(self, path: str, reason: str, *, is_named: bool = False) -> bool:
        """Whether our own judgement left it out against the site's word.

        That word is the menu's, or whatever `is_named` stands for: a sitemap, a seed or search clicks.
        """
        return reason in JUDGED and (is_named or identity(path) in self._menu)

    @cached_property
    def _menu(self) -> set[str]:
        return self._results.menu()

    def is_seed(self, path: str) -> bool:
        """Whether the user asked for it by name."""
        return self._results.is_wanted(identity(path))

    def patterns(self, limit: int) -> list[SkippedPattern]:
        """What the crawl learned to leave alone, the most URLs first."""
        return self._results.patterns(limit)


def load_result(db: Database) -> CrawlResult | None:
    """The latest crawl in a state. None if there was none, or `build` has published since."""
    record = load_record(db)
    return CrawlResult(db, record) if record else None
