"""Whose a picture is, when many pages show it."""

from collections.abc import Iterator

from crawler.page.addresses import steady_media
from crawler.store.pages import Pages, unpack_details, unpack_links

MANY_PAGES = 5


def find_shared_images(pages: Pages) -> None:
    """An image on many listed pages is the theme's, unless they all link one of them: it is that page's."""
    pages.note_image_uses(_uses(pages))
    listed = pages.count_listed()
    least = min(MANY_PAGES, max(3, listed / 2 + 0.5))
    pages.save_shared_images(
        (address, _owner(pages, address) if uses <= listed / 2 else None) for address, uses in pages.much_used(least)
    )


def _uses(pages: Pages) -> Iterator[tuple[str, int, float]]:
    """The translations of one page count as one."""
    for url_id, packed in pages.details_of_listed():
        details = unpack_details(packed)
        for address in set(map(steady_media, details.images)):
            yield address, url_id, 1 / max(len(details.alternates) - 1, 1)


def _owner(pages: Pages, address: str) -> int | None:
    """Of several that qualify, as when every page links every tag, the one with the fewest images."""
    users = {url_id: ({url_id, *unpack_links(links)}, details) for url_id, links, details in pages.showing(address)}
    owners = set(users).intersection(*(links for links, _ in users.values()))
    counts = sorted((len(unpack_details(users[url_id][1]).images), url_id) for url_id in owners)
    return counts[0][1] if len(counts) == 1 or (counts and counts[0][0] < counts[1][0]) else None
