"""Publishing from a list, with no crawl."""

import asyncio
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from msgspec.structs import replace

from crawler.errors import SiteError
from crawler.store.lifecycle import forget_crawl
from crawler.urls.params import ParamFilter
from crawler.urls.scope import Scope, typed_url
from crawler.urls.spelling import identity, split_origin
from sitemapper.downloads import on_their_own
from sitemapper.formats.entry import Entry
from sitemapper.formats.write.tidy import tidy
from sitemapper.jobs import announcing
from sitemapper.publish.publisher import OnChange, Publisher
from sitemapper.publish.shaping import Shaper
from sitemapper.publish.summary import Summary
from sitemapper.settings import Settings
from sitemapper.state.ledger import Row
from sitemapper.state.location import state_path
from sitemapper.state.opening import holding
from sitemapper.url_lists.entries import LeftOut, read_list

_BATCH = 2_000


def run_build(source: str, settings: Settings, on_change: OnChange | None = None) -> Summary:
    announcing.check_ahead(settings)
    params = ParamFilter(settings.strip_param, settings.keep_param)
    left_out = LeftOut()
    entries = read_list(source, on_their_own(source, settings), params=params, left_out=left_out)
    if (first := next(entries, None)) is None:
        raise SiteError(
            f"{'Standard input' if source == '-' else source} holds no URL to list, so nothing was published."
        )
    origin = split_origin(_entry(first).loc)[0]
    scope = Scope(origin, split_origin(typed_url(settings.public_url or origin, "--public-url"))[0])
    with holding(state_path(settings, origin), Path(settings.out)) as db:
        publisher = Publisher(db, settings, on_change)
        publisher.prepare()
        publisher.ledger.key_by(scope.public_origin)
        batches = _batches(chain([first], entries), scope, publisher.begin(), has_rules=bool(settings.rule))
        publisher.ledger.add_unsorted(scope.public_origin, batches)
        summary = publisher.review(scope, lambda _: "not in the list")
        summary.left_out, summary.left_out_examples = dict(left_out.rows.most_common()), left_out.examples
        summary.videos_left_out = left_out.videos
        if not settings.dry_run and publisher.publish(scope, summary, lambda: forget_crawl(db)):
            summary.announced, summary.announce_errors = asyncio.run(announcing.announce(db, settings))
    return summary


def _batches(
    items: Iterator[Entry | str], scope: Scope, shaper: Shaper, *, has_rules: bool
) -> Iterator[tuple[list[str], list[Row]]]:
    """Plain URLs that no setting touches go to the state in bulk, with no Python code run for each."""
    if scope.origin != scope.public_origin:
        items = (_moved(_entry(item), scope) for item in items)
    elif has_rules:
        items = map(_entry, items)
    path_starts = len(scope.public_origin)
    while batch := list(islice(items, _BATCH)):
        locs = [item for item in batch if type(item) is str]
        entries = [item for item in batch if isinstance(item, Entry)] if len(locs) < len(batch) else []
        yield locs, [shaper.row(identity(entry.loc[path_starts:]), entry) for entry in entries]


def _entry(item: Entry | str) -> Entry:
    return Entry(item) if isinstance(item, str) else item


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
