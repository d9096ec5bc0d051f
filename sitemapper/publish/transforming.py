"""The library's `transform` hook, which may change or drop each entry of the draft."""

from collections.abc import Callable

from msgspec.structs import replace

from crawler.errors import InputError
from crawler.threads import interruptible
from sitemapper.formats.entry import Entry
from sitemapper.formats.write.tidy import tidy
from sitemapper.publish.shaping import Shaper
from sitemapper.state.draft import Draft

Transform = Callable[[Entry], Entry | None]


def apply_transform(transform: Transform, draft: Draft, shaper: Shaper, origin: str) -> None:
    """The entry as crawled is stored too, so that the hook never gets its own output on a later run."""
    is_any_moved = False
    moved_versions: dict[str, str | None] = {}
    for listing in interruptible(draft.listings()):
        before = listing.entry
        after = _checked(transform(before), origin)
        if after is None:
            draft.remove(listing.key)
        elif after != before:
            draft.update(shaper.with_entry(replace(listing, original=before), after))
            is_any_moved |= after.loc != before.loc
        if before.alternates and (after is None or after.loc != before.loc):
            moved_versions[before.loc] = after.loc if after else None
    if is_any_moved:
        draft.remove_repeated_locs()
    if moved_versions:
        _follow_moved_versions(draft, shaper, moved_versions)


def _checked(entry: Entry | None, origin: str) -> Entry | None:
    if entry is None:
        return None
    if not isinstance(entry, Entry):
        raise InputError(f"transform returned a {type(entry).__name__}. It must return an Entry, or None to drop it.")
    entry = tidy(entry)
    if not entry.loc.startswith(origin + "/"):
        raise InputError(
            f"transform moved an entry to {entry.loc}, off {origin}. To list another origin, give public_url."
        )
    return entry


def _follow_moved_versions(draft: Draft, shaper: Shaper, moved: dict[str, str | None]) -> None:
    """An hreflang link to a page that was dropped or moved would not be returned."""
    for listing in interruptible(draft.listings()):
        entry = listing.entry
        alternates = tuple((code, loc) for code, url in entry.alternates if (loc := moved.get(url, url)))
        if alternates != entry.alternates:
            has_others = any(loc != entry.loc for _, loc in alternates)
            entry = replace(entry, alternates=alternates if has_others else ())
            draft.update(shaper.with_entry(replace(listing, original=listing.as_crawled), entry))
