"""`crawl --changed`: check a few URLs, publish and announce. Runs take turns, and each deals with all that waits."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterable
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

from msgspec import Struct

from crawler import clock
from crawler.engine.changed import check_changed
from crawler.errors import Error, InputError
from crawler.reasons import WORTH_RETRYING, Reason
from crawler.result import CrawlResult, load_result
from crawler.store import Database, accept_some
from crawler.threads import in_thread
from crawler.urls.scope import Scope, typed_url
from crawler.urls.spelling import readable
from sitemapper.errors import BusyError
from sitemapper.jobs import announcing
from sitemapper.jobs.recording import RunRecord, recorded_run
from sitemapper.publish.commit import reconcile
from sitemapper.publish.guard import check_clock
from sitemapper.publish.publisher import OnChange, Publisher
from sitemapper.publish.select import Transform, select
from sitemapper.publish.summary import Summary
from sitemapper.settings import Settings
from sitemapper.state.ledger import Ledger
from sitemapper.state.open import holding, holding_folder, reading
from sitemapper.state.requests import Requests

log = logging.getLogger(__name__)

PATIENCE_S = 60.0
_RETRY_S = 0.1
_NO_CRAWL = (
    "--changed updates the sitemap of an earlier crawl, and none is on record. "
    "Crawl once without it, as the same user and with the same --out or --state."
)


class Job(Struct, frozen=True):
    """What a `crawl`, whole or --changed, was asked to do."""

    settings: Settings
    state: Path
    on_change: OnChange | None
    transform: Transform | None


async def run_changed(job: Job) -> Summary:
    settings, state = job.settings, job.state
    announcing.check_ahead(settings)
    paths, requests = _paths(settings.changed, _scope_of(state)), Requests(state)
    if settings.dry_run:
        with holding(state, Path(settings.out)) as db, holding_folder(Path(settings.out)):
            return (await _update(job, db, paths))[0]
    request, deadline = requests.add(paths), time.monotonic() + PATIENCE_S
    while request.exists():
        try:
            if summary := await _serve(job, keeps_failures=True):
                return summary
        except BusyError:
            if time.monotonic() > deadline:
                raise BusyError(
                    f"Another run is still using {state}. The URLs are saved, and that run or the next will check them."
                ) from None
            await asyncio.sleep(_RETRY_S)
    with reading(state) as db:  # Another run has dealt with ours.
        ledger = Ledger(db)
        indexes = list(publication.indexes) if (publication := ledger.record.publication) else []
        summary = Summary(listed=ledger.count(), added=0, changed=0, removed=0, out=settings.out, sitemap_urls=indexes)
        summary.files = sorted(ledger.files.latest_changes())
    return _stamped(summary, settings)


@asynccontextmanager
async def after_short_runs(state: Path, settings: Settings) -> AsyncIterator[RunRecord]:
    """`recorded_run` for a whole crawl, which must not fail because a hook has the state for a second."""
    requests, deadline = Requests(state), time.monotonic() + PATIENCE_S
    with ExitStack() as run:
        with ExitStack() as turn:
            while requests.folder.is_dir():
                try:
                    turn.enter_context(requests.turn())
                    break
                except BusyError:
                    if time.monotonic() > deadline:
                        raise
                    await asyncio.sleep(_RETRY_S / 5)
            record = run.enter_context(recorded_run(state, settings.site_url, settings))
        yield record


async def catch_up(job: Job, summary: Summary) -> None:
    """After a whole crawl, which may have passed a page just before it changed. Adds to that crawl's summary."""
    try:
        late = Requests(job.state).waiting() and await _serve(job, keeps_failures=False)
    except BusyError:
        return  # The run that came between deals with them.
    except Error as error:
        log.error("The URLs that --changed named are left for the next run. %s", error)
        return
    if late:
        summary.listed, summary.news, summary.files = late.listed, late.news, late.files
        summary.written = sorted({*summary.written, *late.written}.intersection(late.files))
        for name in ("added", "changed", "removed", "moved", "requests", "announced", "announce_errors"):
            setattr(summary, name, getattr(summary, name) + getattr(late, name))


def _scope_of(state: Path) -> Scope:
    if state.is_file():
        with reading(state) as db:
            if result := load_result(db):
                return result.scope
    raise InputError(_NO_CRAWL)


def _paths(addresses: Iterable[str], scope: Scope) -> list[str]:
    paths = []
    for address in map(str.strip, addresses):
        url = scope.origin + address if address.startswith("/") else typed_url(address, "--changed")
        if not (path := scope.locate(url)):
            raise InputError(
                f"--changed {readable(url)} is not on {readable(scope.public_origin)}. "
                "Give a URL of the site, or a path that starts with a slash."
            )
        paths.append(path)
    return paths


async def _serve(job: Job, *, keeps_failures: bool) -> Summary | None:
    """Deals with every request that waits. None if there is none."""
    requests, out = Requests(job.state), Path(job.settings.out)
    with requests.turn(), holding(job.state, out, is_brief=True) as db, holding_folder(out):
        if not (waiting := requests.waiting()):
            return None
        paths = [path for some in waiting.values() for path in some]
        summary, failed = await _update(job, db, paths)
        if failed and keeps_failures:
            requests.add(failed)
        requests.remove(waiting)
        return summary


async def _update(job: Job, db: Database, paths: list[str]) -> tuple[Summary, list[str]]:
    """Also returns the paths to try again. The state is saved only if the files are."""
    settings, ledger = job.settings, Ledger(db)
    await in_thread(reconcile, ledger, settings)
    if ledger.is_empty or not ledger.record.publication or not load_result(db):
        raise InputError(_NO_CRAWL)
    if not settings.force:
        check_clock(ledger.record.recent_times, clock.now())
    result, keys = await check_changed(settings, db, paths)
    ledger.key_by(result.scope.public_origin)
    draft, videos_left_out = await in_thread(select, ledger, result, settings, job.transform, keys.values())
    if not draft.count():
        raise InputError("--changed would leave nothing to list. Crawl without it, to see why.")
    publisher = Publisher(ledger, draft, settings, result.scope, None, oldest_check=result.oldest_check)
    summary = _stamped(await in_thread(publisher.review, job.on_change), settings)
    summary.requests, summary.videos_left_out = result.requests, videos_left_out
    failed = _note_left_out(summary, result, keys.values())
    if not settings.dry_run and await in_thread(publisher.publish, summary, lambda: accept_some(db, list(keys))):
        summary.announced, summary.announce_errors = await announcing.announce(ledger, settings, result.scope.origin)
    return summary, failed


def _note_left_out(summary: Summary, result: CrawlResult, keys: Iterable[str]) -> list[str]:
    """Returns the paths that failed, and may not the next time."""
    urls = [url for url in map(result.why, keys) if url.reason is not Reason.OK]
    summary.left_out = dict(Counter(url.reason.value for url in urls).most_common())
    summary.left_out_examples = {url.reason.value: result.scope.loc(url.path) for url in reversed(urls)}
    failed = [url for url in urls if url.reason in WORTH_RETRYING]
    for url in failed:
        log.error("%s could not be checked: %s.", readable(result.scope.loc(url.path)), url.reason.explain(url.detail))
    return [url.path for url in failed]


def _stamped(summary: Summary, settings: Settings) -> Summary:
    summary.url, summary.time = settings.site_url, f"{clock.moment():%Y-%m-%dT%H:%M:%SZ}"
    return summary
