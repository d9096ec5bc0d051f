"""The images, videos, news and language versions of a crawled page."""

import logging
from collections import Counter
from collections.abc import Iterator

from crawler.page.facts import Clip, Details
from crawler.store.database import Database
from crawler.store.pages import unpack_details
from crawler.urls.params import ParamFilter
from crawler.urls.scope import Scope
from crawler.urls.spelling import identity, readable
from sitemapper.formats.entry import Entry, News, Video
from sitemapper.formats.languages import hreflang, news_language
from sitemapper.formats.write.tidy import video_fault
from sitemapper.settings import Settings

log = logging.getLogger(__name__)


class Extensions:
    """Reads the draft, so every URL must be in it before an entry with language versions is made."""

    def __init__(self, db: Database, scope: Scope, settings: Settings) -> None:
        self._db, self._scope, self._settings = db, scope, settings
        self._sessions = ParamFilter(db.recall("session parameters") or (), settings.keep_param)
        self.videos_left_out = 0
        self._problems: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def entry(self, key: str, loc: str, details: Details) -> Entry:
        settings = self._settings
        return Entry(
            loc,
            images=tuple(map(self._media, details.images)),
            videos=tuple(self._videos(loc, details.clips)) if details.clips and not settings.no_videos else (),
            news=self._news(loc, details) if details.article else None,
            alternates=self._alternates(key, loc, details) if details.alternates and not settings.no_hreflang else (),
            title=details.title if settings.format else None,
        )

    def _media(self, url: str) -> str:
        """Sites put their session IDs on images too. Other parameters may choose the file, so they stay."""
        return self._scope.publicly(self._sessions.clean(url) if url.startswith(self._scope.origin + "/") else url)

    def _videos(self, loc: str, clips: tuple[Clip, ...]) -> Iterator[Video]:
        publicly = self._media
        for clip in clips:
            video = Video(
                thumbnail_loc=publicly(clip.thumbnail),
                title=clip.title,
                description=clip.description,
                content_loc=publicly(clip.media) or None,
                player_loc=publicly(clip.player) or None,
                duration=clip.duration_s,
                publication_date=clip.published,
            )
            if fault := video_fault(video, loc):
                self.videos_left_out += 1
                self._note(f"A video is left out for having {fault}", loc)
            else:
                yield video

    def _news(self, loc: str, details: Details) -> News | None:
        article, name = details.article, self._settings.news_name
        if not article or not name:
            return None
        if not (language := news_language(article.language) or news_language(details.language)):
            self._note("An article cannot go into the news sitemap without <html lang>", loc)
            return None
        return News(name=name, language=language, publication_date=article.published, title=article.headline)

    def _alternates(self, key: str, loc: str, details: Details) -> tuple[tuple[str, str], ...]:
        versions, own_codes, called = [], [], []
        for code, url in details.alternates:
            path = self._scope.path_of(url)
            if not hreflang(code):
                self._note("An hreflang code that Google does not take is left out", loc)
            elif path is None or not self._scope.contains(path):
                versions.append((code, self._scope.publicly(url)))
            elif identity(path) == key:
                own_codes.append(code)
            elif other := self._listed(identity(path)):
                versions.append((code, other[0]))
                back = [code for code, url in other[1] if identity(self._scope.path_of(url) or "") == key]
                called += back
                if not back and other[2]:
                    self._note("An hreflang link is not returned, so search engines ignore it", loc)
        if not versions:
            return ()
        if not set(own_codes) - {"x-default"}:
            # Each version must list itself. What the others call it is better evidence than <html lang>.
            taken = {code.lower() for code, _ in versions} | {"x-default"}
            own_codes += [code for code in [*called, details.language] if code and code.lower() not in taken][:1]
        return tuple(sorted([*((code, loc) for code in own_codes), *versions], key=lambda pair: pair[0].lower()))

    def _listed(self, key: str) -> tuple[str, tuple[tuple[str, str], ...], bool] | None:
        """The loc of a listed page, its alternates, and whether those are known."""
        row = self._db.execute(
            "SELECT loc, details FROM draft LEFT JOIN urls USING (key) LEFT JOIN pages USING (id) WHERE key = ?", (key,)
        ).fetchone()
        return row and (row[0], unpack_details(row[1]).alternates if row[1] else (), bool(row[1]))

    def _note(self, problem: str, loc: str) -> None:
        self._problems[problem] += 1
        self._examples.setdefault(problem, loc)

    def warn(self) -> None:
        for problem, count in self._problems.items():
            more = f" and {count - 1:,} more" if count > 1 else ""
            log.warning("%s: %s%s.", problem, readable(self._examples[problem]), more)
