"""One answer in, the facts of its page out."""

import re

from msgspec import msgpack
from msgspec.structs import replace
from selectolax.lexbor import LexborNode

from crawler.page.addresses import media_path, steady_link, steady_media
from crawler.page.blocks import read_blocks
from crawler.page.dates import parse_date
from crawler.page.digests import digest, joined_digest
from crawler.page.directives import Directives, Refresh, read_directives, read_refresh
from crawler.page.facts import MAX_IMAGES, Content, Details, Parsed, ParserSetup, Source, Wanted
from crawler.page.images import find_images
from crawler.page.links import Resolver, without_fragments
from crawler.page.markup import Markup
from crawler.page.outline import make_outline
from crawler.page.packing import Packer
from crawler.page.structured import TELLING_META, Described, describe
from crawler.page.text import PageText, is_fragment
from crawler.urls.robots import PRODUCT_TOKEN
from crawler.urls.spelling import identity, resolve

_GOOGLEBOT_READS_BYTES = 2 * 1024 * 1024
_FRAGMENT_ROUTE = re.compile(r"\n/?#!?/")


class PageParser:
    def __init__(self, setup: ParserSetup) -> None:
        self._setup, self._scope = setup, setup.scope
        self._resolver = Resolver(setup.scope)
        self._packer = Packer(setup.sample_page)

    def parse(self, source: Source) -> Parsed | Content:
        if source.is_packed:
            source = replace(source, body=self._packer.unpack(source.body))
        markup = Markup(source)
        self._resolver.turn_to((markup.base and resolve(markup.base, source.url)) or source.url, markup.encoding)
        if source.wanted is Wanted.BLOCKS:
            return Content(blocks=read_blocks(markup, self._resolver, source.path, self._setup.ignore_content))
        if source.wanted is Wanted.OUTLINE:
            return Content(packed_outline=self._packed_outline(markup, source.path))
        return self._facts(source, markup)

    def _facts(self, source: Source, markup: Markup) -> Parsed:
        directives, refresh = read_directives(markup.robots), read_refresh(markup.meta.get("refresh", ""))
        canonical, canonical_fault = self._canonical(markup.canonicals)
        anchors, all_hrefs = without_fragments(markup.hrefs), "\n".join(["", *markup.hrefs])
        links, nofollow_links = self._links(markup, anchors, refresh, is_nofollow=directives.nofollow)
        details = self._details(source, markup, directives)
        players = [*markup.frame_sources, *(clip.media or clip.player for clip in details.clips)]
        images = details.images
        media = " ".join([*map(steady_media, images), *map(steady_link, players)])
        if directives.noimageindex:
            details = replace(details, images=(), thumbnails=())
        if self._setup.with_anchor_texts:
            texts = self._anchor_texts(markup, links + nofollow_links)
            details = replace(details, anchor_texts=texts, canonical_fault=canonical_fault)
        missed = _missed_by_googlebot(source, markup)

        text = PageText(markup)
        is_bare = not links and not media and text.is_bare()
        may_be_shell = markup.has_scripts and text.is_short and not media
        may_load_more = text.is_short and (markup.has_scripts or bool(markup.frame_sources))
        moved_to = text.redirect_target(refresh, has_media=bool(media))
        return Parsed(
            links=links,
            nofollow_links=nofollow_links,
            canonical=canonical,
            canonical_fault=canonical_fault,
            moved_to=self._resolver.url(moved_to) if moved_to else None,
            noindex_from=directives.noindex_from,
            body_digest=digest(source.body) if source.body else None,
            title_digest=digest(markup.title),
            text_digest=digest(f"{text.digest_without(source.path)} {media} {'' if text.words else links}"),
            content_digest=joined_digest(
                f"{text.digest} {media} {' '.join(anchors)}", " ".join([all_hrefs, *map(media_path, images)])
            ),
            text_chars=len(text.words),
            stock_digest=text.stock_digest(media),
            is_blank=is_bare and not text.words and not markup.title,
            is_script_shell=(is_bare and markup.has_scripts) or (may_be_shell and text.has_only_a_mount_point()),
            is_bare_script=may_load_more and not any(map(self._resolver.path, anchors)),
            sounds_missing=text.sounds_missing,
            asks_for_password=markup.asks_for_password,
            has_fragment_routes=bool(_FRAGMENT_ROUTE.search(all_hrefs)),
            missed_by_googlebot=missed,
            details=msgpack.encode(details),
            packed_body=self._packer.pack(source.body) if source.wanted is Wanted.FACTS_AND_BODY else None,
        )

    def _details(self, source: Source, markup: Markup, directives: Directives) -> Details:
        tree, meta, title, resolver = markup.tree, markup.meta, markup.title, self._resolver
        described = Described()
        if markup.may_hold_structured_data or not TELLING_META.isdisjoint(meta) or b"itemprop" in tree.raw_html:
            described = describe(tree, meta, url=source.url, base=resolver.base, title=title, language=markup.language)
        times = markup.updated_times  # Several belong to the items of a list, not to the page.
        modified = described.modified or (parse_date(times[0]) if len(times) == 1 else None)
        images, thumbnails = find_images(markup, resolver, source.path)
        return Details(
            title=title,
            is_fragment=not title and is_fragment(source.body),
            language=markup.language[:35],
            modified=modified.isoformat() if modified else None,
            images=tuple(images[:MAX_IMAGES]),
            thumbnails=tuple(thumbnails.items())[:MAX_IMAGES],
            clips=described.clips,
            article=None if directives.noindex_news else described.article,
            alternates=tuple((code, url) for code, href in markup.alternates if (url := resolver.url(href))),
        )

    def _packed_outline(self, markup: Markup, path: str) -> bytes:
        nofollow = self._resolver.paths(without_fragments(markup.nofollow_hrefs))
        outline = make_outline(read_blocks(markup, self._resolver, path), set(map(identity, nofollow)))
        outline.language = markup.language.lower()
        names = [markup.meta.get("og:url"), *(href for _, href in markup.alternates)]
        outline.names_itself = any(self._scope.is_same(self._resolver.url(name) or "", path) for name in names if name)
        return self._packer.pack(msgpack.encode(outline))

    def _links(
        self, markup: Markup, anchors: dict[str, None], refresh: Refresh | None, *, is_nofollow: bool
    ) -> tuple[list[str], list[str]]:
        """Those to follow, and those not to."""
        if markup.meta.get("generator") == PRODUCT_TOKEN:  # Our own site map links every page, orphans too.
            return [], []
        others = [*markup.frame_sources, *markup.neighbours, *(href for _, href in markup.alternates)]
        others += [refresh.target] if refresh else []
        links = self._resolver.paths([*anchors, *without_fragments(others)])
        nofollow_links = self._resolver.paths(without_fragments(markup.nofollow_hrefs))
        return ([], list(dict.fromkeys(links + nofollow_links))) if is_nofollow else (links, nofollow_links)

    def _canonical(self, hrefs: list[str]) -> tuple[str | None, str | None]:
        """The page's canonical, or why it has none that counts."""
        if not hrefs:
            return None, None
        targets = [self._scope.path_of(url) or url for url in map(self._resolver.url, hrefs) if url]
        distinct = {identity(target) if target.startswith("/") else target for target in targets}
        if len(distinct) == 1:
            return targets[0], None
        return None, "it contradicts another" if targets else "it is not an http(s) URL"

    def _anchor_texts(self, markup: Markup, paths: list[str]) -> tuple[str, ...]:
        texts: dict[str, str] = {}
        for anchor in markup.tree.tags("a"):
            path = self._resolver.path(anchor.attrs.sget("href").partition("#")[0])
            if path and not texts.get(path):
                texts[path] = _anchor_text(anchor)
        return tuple(texts.get(path, "") for path in paths)


def _anchor_text(anchor: LexborNode) -> str:
    """An image link is named by its alt text."""
    text = anchor.text().strip()
    if not text and (image := anchor.css_first("img[alt]")):
        text = image.attrs.sget("alt").strip()
    text = text or anchor.attrs.sget("aria-label") or anchor.attrs.sget("title")
    return " ".join(text[:200].split())[:80]


def _missed_by_googlebot(source: Source, whole: Markup) -> str | None:
    """The most important thing that lies past what it reads. Scripts and styles there do no harm."""
    if len(source.body) <= _GOOGLEBOT_READS_BYTES:
        return None
    start = Markup(replace(source, body=source.body[:_GOOGLEBOT_READS_BYTES]))
    if set(start.robots) != set(whole.robots):
        return "the robots tag"
    if set(start.canonicals) != set(whole.canonicals):
        return "the canonical"
    return "some content" if _text_chars(start) < _text_chars(whole) else None


def _text_chars(markup: Markup) -> int:
    shown, *code = (len("".join(node.text().split())) for node in markup.tree.css("html, script, style"))
    return shown - sum(code)
