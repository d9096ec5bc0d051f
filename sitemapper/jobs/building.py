"""Publishing from a list, with no crawl."""

import asyncio
from collections.abc import Iterator
from itertools import chain

from msgspec.structs import replace

from crawler import clock
from crawler.errors import SiteError
from crawler.store import forget_crawl
from crawler.urls.params import ParamFilter
from crawler.urls.scope import Scope, typed_url
from crawler.urls.spelling import identity, split_origin
from sitemapper.downloads import direct_download
from sitemapper.formats.entry import Entry
from sitemapper.formats.write.tidy import tidy
from sitemapper.jobs import announcing
from sitemapper.jobs.publishing import keeping_last_sitemap, prepare_ledger
from sitemapper.jobs.recording import recorded_run
from sitemapper.notes import Notes
from sitemapper.publish.commit import reconcile
from sitemapper.publish.publisher import OnChange, Publisher
from sitemapper.publish.shape import Shaper
from sitemapper.publish.summary import Summary
from sitemapper.settings import Settings
from sitemapper.state.draft import Departure, Draft
from sitemapper.state.ledger import Ledger
from sitemapper.state.location import state_path
from sitemapper.url_lists.entries import LeftOut, as_entry, read_list


def run_build(source: str, settings: Settings, on_change: OnChange | None = None) -> Summary:
    announcing.check_ahead(settings)
    params = ParamFilter(settings.strip_param, settings.keep_param)
    left_out = LeftOut()
    entries = read_list(source, direct_download(source, settings), params=params, left_out=left_out)
    if (first := next(entries, None)) is None:
        raise SiteError(
            f"{'Standard input' if source == '-' else source} holds no URL to list, so nothing was published."
        )
    origin = split_origin(as_entry(first).loc)[0]
    scope = Scope(origin, split_origin(typed_url(settings.public_url or origin, "--public-url"))[0])
    state = state_path(settings, origin)
    with recorded_run(state, scope.loc("/"), settings) as run:
        db, ledger = run.db, Ledger(run.db)
        reconcile(ledger, settings)
        with keeping_last_sitemap(ledger, settings):
            if adoption := prepare_ledger(ledger, settings, scope, state):
                adoption.urls.count_as_published()
            publisher = Publisher(
                ledger, _draft(ledger, chain([first], entries), scope, settings), settings, scope, adoption
            )
            summary = publisher.review(on_change)
        summary.left_out, summary.left_out_examples = dict(left_out.counts.most_common()), left_out.examples
        summary.videos_left_out = left_out.videos
        if not settings.dry_run and publisher.publish(summary, lambda: forget_crawl(db)):
            summary.announced, summary.announce_errors = asyncio.run(announcing.announce(ledger, settings))
        return run.finish(summary)


def _draft(ledger: Ledger, items: Iterator[Entry | str], scope: Scope, settings: Settings) -> Draft:
    if scope.origin != scope.public_origin:
        items = (_moved(as_entry(item), scope) for item in items)
    elif settings.rule:
        items = map(as_entry, items)
    draft, notes = ledger.begin_draft(), Notes()
    shaper, path_starts = Shaper(settings, clock.moment(), notes), len(scope.public_origin)
    draft.add_unsorted(items, lambda entry: shaper.listing(identity(entry.loc[path_starts:]), entry))
    draft.note_departures(lambda _: Departure("not in the list"))
    notes.warn()
    return draft


def _moved(entry: Entry, scope: Scope) -> Entry:
    publicly = scope.publicly
    videos = tuple(
        replace(
            video,
            thumbnail_loc=publicly(video.thumbnail_loc),
            content_loc=video.content_loc and publicly(video.content_loc),
            player_loc=video.player_loc and publicly(video.player_loc),
        )
        for video in entry.videos
    )
    alternates = tuple((code, publicly(url)) for code, url in entry.alternates)
    images = tuple(map(publicly, entry.images))
    return tidy(replace(entry, loc=publicly(entry.loc), images=images, videos=videos, alternates=alternates))
