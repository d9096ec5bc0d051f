"""Reading again the HTML that a crawl has stored, for what the crawl itself did not need."""

from crawler.page.facts import Block, Content, Parsed, ParserSetup, Source, Wanted
from crawler.store.database import Database
from crawler.store.pages import unpack_details
from crawler.store.versions import Versions
from crawler.urls.scope import Scope


class StoredHtml:
    """It parses in this process, which is safe since a worker has read each of these pages in time."""

    def __init__(self, db: Database, origin: str, scope: Scope) -> None:
        """The pages are from `origin`. Their links are read as links into `scope`, which may be another site's."""
        from crawler.page.parse import PageParser

        self._versions, self._origin = Versions(db), origin
        setup = ParserSetup(scope, with_anchor_texts=True, sample_page=self._versions.sample_page() or b"")
        self._parser = PageParser(setup)

    def blocks(self, key: str) -> list[Block]:
        content = self._parse(key, Wanted.BLOCKS)
        return content.blocks if isinstance(content, Content) else []

    def links(self, key: str) -> list[tuple[str, str]]:
        """Each path, with the link's text."""
        if not isinstance(page := self._parse(key, Wanted.FACTS), Parsed):
            return []
        return list(zip(page.links + page.nofollow_links, unpack_details(page.details).anchor_texts, strict=True))

    def _parse(self, key: str, wanted: Wanted) -> Parsed | Content | None:
        if not (body := self._versions.published_body(key)):
            return None
        source = Source(self._origin + body.path, body.path, body.packed, body.charset, wanted=wanted, is_packed=True)
        return self._parser.parse(source)
