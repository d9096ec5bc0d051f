"""Learning a site's habits by asking: its own session parameters, and what it gives for a page that is not there."""

import logging
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote_plus

from crawler.engine.site import Site
from crawler.page.facts import Parsed
from crawler.reasons import Reason
from crawler.store.database import Database
from crawler.store.pages import unpack
from crawler.urls.families import narrow_family
from crawler.urls.params import ParamFilter, parameters
from crawler.urls.scope import folder_of
from crawler.urls.sessions import changing_parameters
from crawler.urls.spelling import identity, split_origin

log = logging.getLogger(__name__)

MADE_UP = "sitemapper-no-such-page-5f3a9c"
_MADE_UP_NUMBER = "987654321"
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
    """A shop or forum may have a "not found" page of its own. Asks only where pages sound like one or are alike."""
    suspects = db.execute(
        """SELECT path, sounds_missing FROM visits JOIN pages USING (id) JOIN urls USING (id)
           WHERE outcome = 'ok' AND id != ? AND (sounds_missing OR gist IN (
               SELECT gist FROM pages GROUP BY gist HAVING count(DISTINCT body_digest) > 1))
           ORDER BY sounds_missing DESC, key""",
        (start,),
    )
    probes: dict[str, str] = {}
    for path, sounds_missing in suspects:
        if probe := _made_up_sibling(path, sounds_missing=sounds_missing):
            probes.setdefault(narrow_family(probe), probe)
        if len(probes) == _MAX_SECTION_PROBES:
            break
    suspects.close()
    for probe in probes.values():
        if probe != site.scope.folder + MADE_UP and (page := await _read(site, probe)):
            # A catch-all gives the section's front page, which is real.
            folder = folder_of(probe)
            db.execute(
                """UPDATE visits SET verdict = ?1 WHERE outcome = 'ok' AND id != ?2 AND id IN (
                       SELECT id FROM pages JOIN urls USING (id) WHERE gist = ?3 AND (?4 OR sounds_missing)
                       AND path NOT IN (?5, rtrim(?5, '/')))""",
                (Reason.SOFT_404.value, start, page[1].gist, "?" not in probe, folder),
            )


def _made_up_sibling(path: str, *, sounds_missing: bool) -> str | None:
    location, pairs = path.partition("?")[0], parameters(path)
    if pairs:
        # A script may answer a number out of range with its first or last real page, so only an error's words count.
        *kept, (name, value) = pairs
        made_up = _MADE_UP_NUMBER if value.isdigit() else MADE_UP
        return f"{location}?{'&'.join(map('='.join, [*kept, (name, made_up)]))}" if sounds_missing else None
    folder, _, last = location.rstrip("/").rpartition("/")
    if not sounds_missing and folder.count("/") > 1:
        return None  # /post/12/anything may well be post 12.
    return f"{folder}/{_MADE_UP_NUMBER if last.isdigit() and sounds_missing else MADE_UP}"
