"""From a finished crawl and what the other sources knew to the report."""

from collections import Counter
from itertools import chain, islice

from crawler import clock
from crawler.urls.spelling import identity
from sitemapper.auditor import report
from sitemapper.auditor.baseline import FindingRecorder
from sitemapper.auditor.candidates import Gatherer
from sitemapper.auditor.coverage import coverage_by_kind, find_gaps
from sitemapper.auditor.findings import Finder
from sitemapper.auditor.messages import Catalogue
from sitemapper.auditor.moves import MoveCheck
from sitemapper.auditor.queries import Urls
from sitemapper.auditor.report import ORPHAN_KINDS, Caveat, OtherSections, Report, SiteSection
from sitemapper.auditor.site import AuditedSite
from sitemapper.auditor.tags import bad_tags
from sitemapper.publish.summary import KindRow

MAX_SECTIONS = 60


def analyse(site: AuditedSite, gathered: Gatherer, recorder: FindingRecorder, moves: MoveCheck) -> Report:
    queries, result = site.queries, site.result
    moves_checked, arrivals = moves.judge(result)
    sources, depths = queries.counts_by_source(), queries.pages_by_depth()
    pages = sum(depths.values()) + sum(site.reached[url.id] for url in queries.urls(Urls.UNFOLLOWED))
    gaps = find_gaps(site, pages)
    caveats = [*gaps.caveats, *gathered.caveats, *moves.caveats]
    if held_back := queries.count_held_back():
        caveats.append(Caveat("not_repeated", count=held_back))
    if not sources.keys() - {"baseline"}:
        caveats.append(Caveat("no_sources", ORPHAN_KINDS))
    checked = coverage_by_kind(queries, sources, caveats, has_moves=moves_checked > 0)

    find, store = Finder(site), recorder.store
    orphans = store("orphans", report.Orphan, find.orphans(gaps, confirmed=True))
    unconfirmed = store("unconfirmed", report.Orphan, find.orphans(gaps, confirmed=False))
    sections, other_sections = _sections(site)
    return Report(
        url=site.scope.loc(result.start_path),
        finished=clock.moment().replace(microsecond=0),
        complete=gaps.is_complete,
        pages=pages,
        requests=result.requests,
        sources=sources,
        sitemaps=gathered.sitemaps,
        checked=checked,
        notes=list(map(Catalogue("en").caveat, caveats)),
        caveats=caveats,
        kinds=[KindRow(row.kind, row.reason, row.count, site.scope.loc(row.example)) for row in result.kinds()],
        orphan_kinds=dict(Counter(orphan.kind for orphan in chain(orphans, unconfirmed)).most_common()),
        depths=[depths.get(depth, 0) for depth in range(max(depths, default=-1) + 1)],
        sections=sections,
        other_sections=other_sections,
        moves_checked=moves_checked,
        arrivals=arrivals,
        moves=store("moves", report.Move, moves.findings()),
        orphans=orphans,
        unconfirmed=unconfirmed,
        missing=store("missing", report.Missing, find.missing() if checked["missing"] != "none" else ()),
        stale=store("stale", report.SitemapProblem, find.sitemap_problems(failing=False)),
        failing=store("failing", report.SitemapProblem, find.sitemap_problems(failing=True)),
        broken=store("broken", report.Broken, find.broken()),
        unindexable=store("unindexable", report.Unindexable, find.unindexable()),
        bad_tags=store("bad_tags", report.BadTag, bad_tags(site)),
        doubts=store("doubts", report.Doubt, find.doubts()),
        gone=store("gone", report.Gone, find.gone()),
        redirect_chains=store("redirect_chains", report.RedirectChain, find.redirect_chains()),
        deep=store("deep", report.HardToReach, find.deep()),
        single_link=store("single_link", report.HardToReach, find.single_link()),
        # These need all findings to be stored.
        fixed=(fixed := recorder.fixed(site.scope, checked, moves.mended)),
        progress=recorder.progress(len(fixed)),
        new=recorder.new,
        ignored=recorder.ignored,
    )


def _sections(site: AuditedSite) -> tuple[list[SiteSection], OtherSections]:
    def folder_of(key: str) -> str:
        first, slash, _ = key[len(top) :].partition("?")[0].partition("/")
        return top + first + slash if slash else top

    top = identity(site.scope.folder)
    rows = site.queries.sections(folder_of, top, site.reached)
    sections = [SiteSection(site.scope.loc(path), *counts) for path, *counts in islice(rows, MAX_SECTIONS)]
    rest = OtherSections()
    for _, linked, orphans in rows:
        rest = OtherSections(rest.count + 1, rest.linked + linked, rest.orphans + orphans)
    return sections, rest
