"""Learning a site's habits by asking: its own session parameters, and what it gives for a page that is not there."""

import logging
import re
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote_plus

from crawler.engine.site import Site
from crawler.page.facts import Parsed
from crawler.reasons import Reason
from crawler.store.database import Database
from crawler.store.pages import unpack
from crawler.urls.families import narrow_family
from crawler.urls.params import ParamFilter
from crawler.urls.scope import folder_of
from crawler.urls.sessions import changing_parameters
from crawler.urls.spelling import identity, split_origin

log = logging.getLogger(__name__)

MADE_UP = "sitemapper-no-such-page-5f3a9c"
_MADE_UP_NUMBER = "987654321"
_NUMBER = re.compile(r"(?<=[/=])\d+(?![^/&?.-])")
_MAX_SESSION_SUSPECTS = 5
_MAX_SECTION_PROBES = 12


async def _read(site: Site, path: str, *, with_redirects: bool = False) -> tuple[str, Parsed] | None:
    """The path that answered and its page; None for anything else."""
    for _ in range(3):
        if site.rules.excluded(path) or site.rules.disallowed(path):
            break
        reply = await site.get(path)
        if reply.is_page and reply.is_html:
            parsed = await site.parse(reply)
            return (split_origin(reply.url)[1], parsed) if isinstance(parsed, Parsed) else None
        if not with_redirects or not reply.location or not (path := site.scope.path_of(reply.location) or ""):
            break
    return None


async def session_parameters(site: Site, known: list[str]) -> list[str]:
    """Parameters whose value differs between two visitors while the page that it leads to stays the same.

    `known` are those of the last run. One stays unless the site now shows that it carries content.
    """
    first = await site.parse(site.start_reply) if site.start_reply.is_page else ""
    if isinstance(first, str) or not any("?" in path for path in [site.start_path, *first.links]):
        return known
    again = await _read(site, site.start_path.partition("?")[0], with_redirects=True)
    if again is None:
        return known
    suspects = changing_parameters(
        [site.start_path, *first.links], [site.scope.params.clean(again[0]), *again[1].links]
    )
    names = set(known)
    for raw_name, paths in islice(suspects.items(), _MAX_SESSION_SUSPECTS):
        name = unquote_plus(raw_name)
        # The page must also be the same without it, since that is the address that we would list.
        without = ParamFilter([name], site.settings.keep_param).clean(paths[0])
        pages = [await _read(site, path, with_redirects=True) for path in (*paths, without)]
        gists = {page[1].gist for page in pages if page}
        if len(gists) > 1:
            names.discard(name)
        elif all(pages) and without != paths[0]:
            log.info("The parameter %s is a session ID, and is left out of URLs. --keep-param keeps it.", name)
            names.add(name)
    return sorted(names)


class MissingPage(NamedTuple):
    """What a made-up address gets, if it is a 200."""

    gist: int | None = None
    landing: str | None = None  # The path that it is sent to, if that may be a real page such as the shop.


async def missing_page(site: Site) -> MissingPage:
    page = await _read(site, site.scope.folder + MADE_UP, with_redirects=True)
    if page is None:
        return MissingPage()
    path, parsed = page
    return MissingPage(gist=parsed.gist) if MADE_UP in path or parsed.sounds_missing else MissingPage(landing=path)


def mark_landing_page(db: Database, landing: str | None, start: int) -> None:
    """A page that only the lost are sent to is an error page, whatever its words."""
    url_id = landing and db.value("SELECT id FROM results WHERE key = ? AND reason = 'ok'", identity(landing))
    if url_id and url_id != start and db.value("SELECT target FROM visits WHERE id = ?", start) != url_id:
        others = db.column("SELECT links FROM pages WHERE id != ?", (url_id,))
        if not any(url_id in unpack(links) for links in others):
            db.execute("UPDATE visits SET verdict = ? WHERE id = ?", (Reason.SOFT_404.value, url_id))


async def find_section_soft_404s(site: Site, db: Database, start: int) -> None:
    """A shop or forum may have a "not found" page of its own. Asks only beside pages that sound like one."""
    suspects = (
        "FROM visits JOIN pages USING (id) JOIN urls USING (id) WHERE sounds_missing AND outcome = 'ok' AND id != ?"
    )
    probes: dict[str, str] = {}
    for path in db.column(f"SELECT path {suspects} ORDER BY key", (start,)):
        if len(probes) < _MAX_SECTION_PROBES:
            probes.setdefault(narrow_family(probe := _made_up_sibling(path)), probe)
    for probe in probes.values():
        if page := await _read(site, probe):
            mark = f"UPDATE visits SET verdict = 'soft_404' WHERE id IN (SELECT id {suspects} AND gist = ?)"
            db.execute(mark, (start, page[1].gist))


def _made_up_sibling(path: str) -> str:
    """Numbers are changed where there are any, since /post/12/anything may well be post 12."""
    if (renumbered := _NUMBER.sub(_MADE_UP_NUMBER, path)) != path:
        return renumbered
    if "?" in path:
        return re.sub(r"=[^&]*", f"={MADE_UP}", path)
    return folder_of(path.rstrip("/")) + MADE_UP + "/" * path.endswith("/")
