"""From a finished crawl and what the other sources knew to the report."""

from collections import Counter
from itertools import chain, islice

from crawler import clock
from crawler.result import CrawlResult
from crawler.store import Database
from crawler.urls.scope import Scope
from crawler.urls.spelling import identity
from sitemapper.auditor import graph
from sitemapper.auditor.baseline import FindingRecorder
from sitemapper.auditor.candidates import Gathered
from sitemapper.auditor.coverage import coverage_by_kind, find_gaps
from sitemapper.auditor.findings import Finder
from sitemapper.auditor.messages import Catalogue
from sitemapper.auditor.moves import MoveCheck
from sitemapper.auditor.queries import CandidateTable, LinkQueries, UrlQueries
from sitemapper.auditor.report import (
    ORPHAN_KINDS,
    BadTag,
    Broken,
    Caveat,
    Doubt,
    Gone,
    HardToReach,
    Missing,
    Move,
    Orphan,
    OtherSections,
    RedirectChain,
    Report,
    SitemapProblem,
    SiteSection,
    Unindexable,
    UrlKind,
)

MAX_SECTIONS = 60


def analyse(
    db: Database, result: CrawlResult, gathered: Gathered, recorder: FindingRecorder, moves: MoveCheck
) -> Report:
    moves.judge(result)
    urls, reached = UrlQueries(db), graph.reachable(LinkQueries(db))
    depths = urls.pages_by_depth()
    pages = sum(depths.values()) + sum(reached[url.id] for url in urls.listable_without_depth())
    gaps = find_gaps(result, urls.with_problems(), reached, pages)
    caveats = [*gaps.caveats, *gathered.caveats, *moves.caveats]
    if held_back := CandidateTable(db).count_held_back():
        caveats.append(Caveat("not_repeated", count=held_back))
    if not gathered.counts.keys() - {"baseline"}:
        caveats.append(Caveat("no_sources", ORPHAN_KINDS))
    checked = coverage_by_kind(gathered, caveats, has_moves=moves.count_checked() > 0)

    find, store = Finder(db, result, reached, has_log=gathered.has_log), recorder.store
    orphans = store("orphans", Orphan, find.orphans(gaps, confirmed=True))
    unconfirmed = store("unconfirmed", Orphan, find.orphans(gaps, confirmed=False))
    sections, other_sections = _sections(urls, result.scope, reached)
    return Report(
        url=result.scope.loc(result.start_path),
        finished=clock.moment().replace(microsecond=0),
        complete=gaps.is_complete,
        pages=pages,
        requests=result.requests,
        sources=gathered.counts,
        sitemaps=gathered.sitemaps,
        checked=checked,
        notes=list(map(Catalogue("en").caveat, caveats)),
        caveats=caveats,
        kinds=[UrlKind(row.kind, row.reason, row.count, result.scope.loc(row.example)) for row in result.kinds()],
        orphan_kinds=dict(Counter(orphan.kind for orphan in chain(orphans, unconfirmed)).most_common()),
        depths=[depths.get(depth, 0) for depth in range(max(depths, default=-1) + 1)],
        sections=sections,
        other_sections=other_sections,
        moves_checked=moves.count_checked(),
        arrivals=moves.arrivals(),
        moves=store("moves", Move, moves.findings()),
        orphans=orphans,
        unconfirmed=unconfirmed,
        missing=store("missing", Missing, find.missing() if checked["missing"] != "none" else ()),
        stale=store("stale", SitemapProblem, find.stale()),
        failing=store("failing", SitemapProblem, find.failing()),
        broken=store("broken", Broken, find.broken()),
        unindexable=store("unindexable", Unindexable, find.unindexable()),
        bad_tags=store("bad_tags", BadTag, find.bad_tags()),
        doubts=store("doubts", Doubt, find.doubts()),
        gone=store("gone", Gone, find.gone()),
        redirect_chains=store("redirect_chains", RedirectChain, find.redirect_chains()),
        deep=store("deep", HardToReach, find.deep()),
        single_link=store("single_link", HardToReach, find.single_link()),
        # These need all findings to be stored.
        fixed=(fixed := recorder.fixed(urls, result.scope, checked, moves.mended)),
        progress=recorder.progress(len(fixed)),
        new=recorder.new_counts(),
        ignored=recorder.ignored,
    )


def _sections(urls: UrlQueries, scope: Scope, reached: bytearray) -> tuple[list[SiteSection], OtherSections]:
    def folder_of(key: str) -> str:
        first, slash, _ = key[len(top) :].partition("?")[0].partition("/")
        return top + first + slash if slash else top

    top = identity(scope.folder)
    rows = urls.sections(folder_of, top, reached.__getitem__)
    sections = [SiteSection(scope.loc(path), linked, orphans) for path, linked, orphans in islice(rows, MAX_SECTIONS)]
    rest = OtherSections()
    for _, linked, orphans in rows:
        rest = OtherSections(rest.count + 1, rest.linked + linked, rest.orphans + orphans)
    return sections, rest
