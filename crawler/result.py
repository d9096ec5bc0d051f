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

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any

from msgspec import Struct, json
from msgspec.structs import replace

from crawler.page.addresses import steady_media
from crawler.page.digests import DETAIL_BITS
from crawler.page.facts import Details
from crawler.reasons import JUDGED, MAX_REDIRECTS, Reason
from crawler.store.database import Database
from crawler.store.pages import unpack_details as unpack_details
from crawler.store.pages import unpack_links as unpack_links
from crawler.store.record import CrawlRecord, load_record
from crawler.store.urls import Seed
from crawler.urls.kinds import ROWS, Kinds
from crawler.urls.params import parameters
from crawler.urls.robots import Robots
from crawler.urls.rules import Rules
from crawler.urls.spelling import folded, identity

_URLS = f"""
SELECT it.path, reason, detail, status, depth, parents.path, target_url, pattern, is_failing, rule,
       EXISTS (SELECT 1 FROM baselines AS was JOIN versions USING (id)
               WHERE id = it.id AND was.content_digest >> {DETAIL_BITS} != versions.content_digest >> {DETAIL_BITS}),
       details
FROM url_results AS it LEFT JOIN urls AS parents ON parents.id = parent
"""
_MENU_SAMPLE = 100
_PAGES = "SELECT id, key, path, details, fingerprint, changed_at, header_date FROM url_results WHERE reason = 'ok'"
_LISTED = frozenset({Reason.OK})
_OTHERS = frozenset(Reason) - _LISTED - JUDGED


class UrlResult(Struct, frozen=True):
    """How the crawl of one URL ended. Paths include their query."""

    path: str
    reason: Reason
    detail: str | None = None  # A few words for people, such as "HTTP 404" or the pattern that excludes it.
    status: int | None = None
    depth: int | None = None  # Links from the start page. None if no chain of links leads here.
    linked_from: str | None = None  # The path before it on the shortest way.
    target: str | None = None  # What it redirects to, or is a copy or view of: a path, or a URL on another site.
    pattern: str | None = None  # The kind of URL that the crawl learned to leave alone, if this is one.
    is_failing: bool = False  # It fails, but not yet for 7 days, so a published entry should stay.
    rule: str = ""  # The name of the rule that gave the reason.
    has_changed: bool = False  # Its text, pictures or set of links differ from what was last published.
    title: str = ""


class ListablePage(Struct, frozen=True):
    key: str
    path: str
    details: Details
    fingerprint: int  # Changes when the page is edited, and only then.
    changed_at: int  # When this fingerprint was first seen.
    header_date: int | None  # A Last-Modified that was not simply the time of the request.


class SkippedPattern(Struct, frozen=True):
    """A kind of URL that the crawl learned to leave alone."""

    pattern: str
    reason: Reason
    count: int
    example: str
    linked_from: str | None


class EditEvidence(Struct, frozen=True):
    edit: str | None = None  # A few words of the last edit.
    edited_at: int | None = None  # When a crawl first saw it.
    ignored: tuple[tuple[str, str], ...] = ()  # Why a change was no edit, and a few words of it.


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
        self._db, self._rules = db, Rules(record.filters, self.scope, self.robots)
        self._has_shared_images = bool(db.value("SELECT 1 FROM shared_images"))
        self._kinds: dict[frozenset[Reason], Kinds] = {}

    def why(self, path: str) -> UrlResult:
        """The reason of any path on the site, whether the crawl met it or not."""
        row = self._db.execute(_URLS + "WHERE it.key = ?", (identity(path),)).fetchone()
        return self._with_rule(_url_result(row) if row else self._unmet(path))

    def _unmet(self, path: str) -> UrlResult:
        if identity(clean := self.scope.params.clean(path)) != identity(path):
            # It has a parameter that is now stripped, or only the same one twice.
            is_repeated = set(parameters(path)) == set(parameters(clean))
            return UrlResult(path, Reason.DUPLICATE, target=clean, rule="same_url" if is_repeated else "stripped")
        has_stopped_short = self._db.value("SELECT 1 FROM visits WHERE outcome IS NULL")
        return UrlResult(path, Reason.NOT_REACHED if has_stopped_short else Reason.UNLINKED)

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
        """A listable page whose address differs only in a closing slash, or in how Persian is typed."""
        self._db.create_function("folded", 1, folded)
        # Only letters and digits have other spellings, so all that comes before the first of them is shared.
        start = re.split(r"[%0-9]", key := identity(path))[0]
        alike = """SELECT id FROM urls WHERE key > ?1 AND key < ?1 || ':'
                   AND iif(instr(key, '%'), folded(key), key) = ?2
                   UNION SELECT id FROM urls WHERE key IN (?3 || '/', rtrim(?3, '/'))"""
        listable = f"SELECT path FROM url_results WHERE reason = 'ok' AND id IN ({alike})"
        other: str | None = self._db.value(listable, start, folded(key), key)
        return other

    def edits(self, path: str) -> EditEvidence:
        """What last moved the page's date, and what was last ignored as noise."""
        row = self._db.execute(
            """SELECT quote, iif(quote IS NULL, NULL, changed_at), ignored FROM urls JOIN versions USING (id)
               LEFT JOIN edits USING (id, fingerprint) WHERE key = ?""",
            (identity(path),),
        ).fetchone()
        quote, edited_at, ignored = row or (None, None, None)
        return EditEvidence(quote, edited_at, json.decode(ignored or "[]", type=tuple[tuple[str, str], ...]))

    def excluded_page_before(self, path: str) -> str | None:
        """An excluded page that linked to `path` when it was last read."""
        url_id = self._db.value("SELECT id FROM urls WHERE key = ?", identity(path))
        pages = self._db.execute("SELECT path, links FROM url_results WHERE reason = 'excluded' AND links NOT NULL")
        return next((page for page, links in pages if url_id in unpack_links(links)), None) if url_id else None

    def urls(self, *reasons: Reason) -> Iterator[UrlResult]:
        """Every URL that the crawl met, or those with these reasons, in the order of their keys."""
        rows = self._db.execute(f"{_URLS} {_with_reasons(reasons)} ORDER BY it.key", reasons)
        return map(self._with_rule, map(_url_result, rows))

    def pages(self) -> Iterator[ListablePage]:
        """The pages that may be listed, in the order of their keys."""
        return map(self._listable_page, self._db.execute(_PAGES + " ORDER BY key"))

    def page(self, key: str) -> ListablePage | None:
        row = self._db.execute(_PAGES + " AND key = ?", (key,)).fetchone()
        return self._listable_page(row) if row else None

    def _listable_page(self, row: tuple[Any, ...]) -> ListablePage:
        url_id, key, path, packed, fingerprint, changed_at, header_date = row
        details = unpack_details(packed)
        if details.thumbnails or (details.images and self._has_shared_images):
            images = [*details.images, *(image for image, link in details.thumbnails if self._leads_back(link, url_id))]
            own = tuple(image for image in dict.fromkeys(images) if not self._is_anothers(image, url_id))
            details = replace(details, images=own, thumbnails=())
        return ListablePage(key, path, details, fingerprint, changed_at, header_date)

    def _leads_back(self, path: str, url_id: int) -> bool:
        """As a viewer does, that names the page as its canonical."""
        target = "SELECT visits.target FROM urls JOIN visits USING (id) WHERE key = ?"
        return bool(self._db.value(target, identity(path)) == url_id)

    def _is_anothers(self, image: str, url_id: int) -> bool:
        shared = "SELECT 1 FROM shared_images WHERE address = ? AND owner IS NOT ?"
        return self._has_shared_images and bool(self._db.value(shared, steady_media(image), url_id))

    def is_rare_header_date(self, when: int) -> bool:
        """Whether few of the pages with a Last-Modified have it within an hour of this one."""
        hours = self._header_dates_by_hour
        return sum(hours[when // 3600 + step] for step in (-1, 0, 1)) <= min(hours.total() / 4, 10)

    @cached_property
    def _header_dates_by_hour(self) -> Counter[int]:
        by_hour = "SELECT header_date / 3600, count(*) FROM pages WHERE header_date NOT NULL GROUP BY 1"
        return Counter(dict(self._db.execute(by_hour)))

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
            self._kinds[group] = Kinds(self._paths(group), rows)
        return self._kinds[group].of(path, reason)

    def kinds(self, *reasons: Reason) -> list[KindCount]:
        """Of all URLs that the crawl met, or of those with these reasons."""
        return count_kinds((self.kind(path, reason), reason, path) for path, reason in self._paths(reasons))

    def _paths(self, reasons: Collection[Reason]) -> Iterator[tuple[str, str]]:
        query = f"SELECT path, reason FROM url_results {_with_reasons(reasons)} ORDER BY key"
        return self._db.execute(query, list(reasons))

    def is_doubt(self, path: str, reason: str, *, is_named: bool = False) -> bool:
        """Whether our own judgement left it out against the site's word.

        That word is the menu's, or whatever `is_named` stands for: a sitemap, a seed or search clicks.
        """
        return reason in JUDGED and (is_named or identity(path) in self._menu)

    @cached_property
    def _menu(self) -> set[str]:
        """The keys that more than half of the listed pages link, by a sample from all over the site."""
        listed = "FROM url_results WHERE reason = 'ok' AND text_digest NOT NULL"
        stride = self._db.value(f"SELECT count(*) {listed}") // _MENU_SAMPLE + 1
        ids = list(islice(self._db.column(f"SELECT id {listed} ORDER BY key"), 0, None, stride))
        pages = (self._db.value("SELECT links FROM pages WHERE id = ?", url_id) for url_id in ids)
        uses = Counter(link for links in pages for link in set(unpack_links(links)))
        common = (link for link, count in uses.items() if count > max(2, len(ids) / 2))
        return {self._db.value("SELECT key FROM urls WHERE id = ?", link) for link in common}

    def is_seed(self, path: str) -> bool:
        """Whether the user asked for it by name."""
        seed = self._db.value("SELECT kind FROM urls JOIN seeds USING (id) WHERE key = ?", identity(path))
        return bool(seed == Seed.WANTED)

    def patterns(self, limit: int) -> list[SkippedPattern]:
        """What the crawl learned to leave alone, the most URLs first."""
        # SQLite takes the bare columns from the row with the least depth.
        rows = self._db.execute(
            """SELECT pattern, reason, count(*), it.path, parents.path, min(depth) FROM url_results AS it
               LEFT JOIN urls AS parents ON parents.id = parent WHERE pattern NOT NULL
               GROUP BY pattern, reason ORDER BY 3 DESC, 1 LIMIT ?""",
            (limit,),
        )
        return [SkippedPattern(pattern, Reason(reason), *rest) for pattern, reason, *rest, _ in rows]


def load_result(db: Database) -> CrawlResult | None:
    """The latest crawl in a state. None if there was none, or `build` has published since."""
    record = load_record(db)
    return CrawlResult(db, record) if record else None


def _with_reasons(reasons: Collection[Reason]) -> str:
    """None is any."""
    return f"WHERE reason IN ({', '.join('?' * len(reasons))})" if reasons else ""


def _url_result(row: tuple[Any, ...]) -> UrlResult:
    path, reason, *facts, is_failing, rule, has_changed, details = row
    title = unpack_details(details).title if details else ""
    return UrlResult(path, Reason(reason), *facts, bool(is_failing), rule, bool(has_changed), title)  # type: ignore[call-arg]
