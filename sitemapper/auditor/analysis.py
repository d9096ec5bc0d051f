"""From a finished crawl and its candidates to the report."""

from collections.abc import Iterator
from datetime import UTC, datetime

from crawler.engine.crawl import Crawl
from crawler.reasons import FAILURES, Reason
from crawler.store.database import Database
from crawler.store.frontier import UNLINKED
from crawler.urls.scope import Scope
from crawler.urls.spelling import identity, readable
from sitemapper.auditor import graph
from sitemapper.auditor.candidates import Candidates
from sitemapper.auditor.findings import Finder, Findings
from sitemapper.auditor.report import Broken, Chain, Missing, Orphan, Remote, Report, Section, Stale

MAX_SECTIONS = 60
# A linked page that was not read for one of these reasons may hold the only link to another.
_UNREAD = FAILURES | {Reason.NOT_REACHED, Reason.TOO_DEEP, Reason.EXCLUDED, Reason.TOO_LARGE, Reason.HTTP_ERROR}
# Search engines stop at these too, and most sites have some, so they are noted and orphans stay orphans.
_CLOSED = {Reason.ROBOTS, Reason.NOFOLLOW, Reason.TRAP, Reason.OUT_OF_SCOPE}


def analyse(crawl: Crawl, candidates: Candidates) -> Report:
    db, scope = crawl.db, crawl.site.scope
    finder, inbound, sources = Finder(db, scope), graph.inbound_links(db), candidates.counts()
    unread = list(_unread(db, scope))
    is_complete = not unread and not crawl.stopped_by
    notes = [*unread, *_closed(db, scope), *candidates.notes]
    if crawl.stopped_by:
        notes.insert(0, f"The crawl stopped at --{crawl.stopped_by.replace('_', '-')}, so not every URL was checked.")
    if not sources:
        notes.append(
            "Orphans cannot be found: nothing but the links tells of this site's pages. "
            "Give --sitemap, --log, --docroot or --urls."
        )
    depths = dict(
        db.execute(f"SELECT depth, count(*) FROM results WHERE reason = 'ok' AND depth < {UNLINKED} GROUP BY 1")
    )
    knows_sitemap = "sitemap" in sources and candidates.is_sitemap_whole
    return Report(
        url=scope.loc(crawl.site.start_path),
        finished=datetime.now(UTC).replace(microsecond=0),
        complete=is_complete,
        pages=db.value("SELECT count(*) FROM results WHERE reason = 'ok' AND is_reached(id)"),
        requests=crawl.site.fetcher.requests,
        sources=sources,
        notes=notes,
        depths=[depths.get(depth, 0) for depth in range(max(depths, default=-1) + 1)],
        sections=_sections(db, scope),
        orphans=Findings(db, Orphan, finder.unreached(is_complete=is_complete, confirmed=True)),
        unconfirmed=Findings(db, Orphan, finder.unreached(is_complete=is_complete, confirmed=False)),
        missing=Findings(db, Missing, finder.missing() if knows_sitemap else ()),
        stale=Findings(db, Stale, finder.stale()),
        broken=Findings(db, Broken, finder.broken()),
        redirect_chains=Findings(db, Chain, finder.redirect_chains(inbound)),
        deep=Findings(db, Remote, finder.deep()),
        single_link=Findings(db, Remote, finder.single_link(inbound)),
    )


def _linked_by_reason(db: Database, scope: Scope, reasons: set[Reason] | frozenset[Reason]) -> Iterator[str]:
    for reason, count, path in db.execute(
        "SELECT reason, count(*), min(path) FROM results WHERE reason != 'ok' AND is_reached(id) GROUP BY reason"
    ):
        if reason in reasons:
            more = f" and {count - 1:,} more" if count > 1 else ""
            yield f"{readable(scope.loc(path))}{more} ({Reason(reason).explain()})"


def _unread(db: Database, scope: Scope) -> Iterator[str]:
    for urls in _linked_by_reason(db, scope, _UNREAD):
        yield f"Linked but not read, so orphans are unconfirmed: {urls}."
    in_part = """SELECT min(path), detail FROM visits JOIN urls USING (id)
                 WHERE outcome IN ('ok', 'noindex') AND detail NOT NULL AND is_reached(id) GROUP BY detail"""
    for path, detail in db.execute(in_part):
        yield f"Linked but not read whole, so orphans are unconfirmed: {readable(scope.loc(path))} ({detail})."


def _closed(db: Database, scope: Scope) -> Iterator[str]:
    for urls in _linked_by_reason(db, scope, _CLOSED):
        yield f"Links on these pages are not counted: {urls}."


def _sections(db: Database, scope: Scope) -> list[Section]:
    def section_of(key: str) -> str:
        first, slash, _ = key[len(folder) :].partition("?")[0].partition("/")
        return folder + first + slash if slash else folder

    folder = identity(scope.folder)
    db.create_function("section_of", 1, section_of)
    rows = db.execute(
        """SELECT section_of(key), sum(is_reached(id)), sum(NOT is_reached(id)) FROM results WHERE reason = 'ok'
           GROUP BY 1 ORDER BY 3 DESC, 2 DESC, 1 LIMIT ?""",
        (MAX_SECTIONS,),
    )
    return [Section(scope.loc(path), linked, orphans) for path, linked, orphans in rows]
