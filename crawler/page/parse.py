"""One answer in, the facts of its page out."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import msgspec
from selectolax.lexbor import LexborNode

from crawler.page.addresses import is_another_page, is_picture, media_path, steady_link, steady_media
from crawler.page.blocks import Addresses, read_blocks
from crawler.page.dates import parse_date
from crawler.page.digests import digest, joined_digest
from crawler.page.directives import Directives, Refresh, read_directives, read_refresh
from crawler.page.facts import MAX_IMAGES, Block, Content, Details, Parsed, ParserSetup, Source, Wanted
from crawler.page.head import query_encoding
from crawler.page.images import image_source, without_proxy
from crawler.page.links import Resolver, absolute, without_fragments
from crawler.page.markup import Markup, read_markup
from crawler.page.outline import make_outline
from crawler.page.oversize import missed_by_googlebot
from crawler.page.packing import Packer
from crawler.page.structured import Described, describe, has_telling_meta
from crawler.page.stubs import STUB_TEXT_CHARS, has_only_a_mount_point, has_visible_form, is_fragment, redirect_target
from crawler.page.text import PageText
from crawler.urls.relations import location
from crawler.urls.robots import PRODUCT_TOKEN
from crawler.urls.spelling import identity

_SHELL_TEXT_CHARS = 60
_FRAGMENT_ROUTE = re.compile(r"\n/?#!?/")


@dataclass(frozen=True, slots=True)
class _Base:
    """What a page's addresses are read against."""

    url: str
    encoding: str

    def absolute(self, href: str) -> str | None:
        return absolute(href, self.url, self.encoding)


class PageParser:
    def __init__(self, setup: ParserSetup) -> None:
        self._setup, self._scope = setup, setup.scope
        self._resolver = Resolver(setup.scope)
        self._packer = Packer(setup.sample_page)

    def parse(self, source: Source) -> Parsed | Content:
        if source.is_packed:
            source = msgspec.structs.replace(source, body=self._packer.unpack(source.body))
        markup = read_markup(source)
        base_url = (markup.base and absolute(markup.base, source.url)) or source.url
        base = _Base(base_url, query_encoding(markup.encoding))
        if source.wanted is Wanted.BLOCKS:
            return Content(blocks=self._blocks(markup, base, source.path, self._setup.ignore_content))
        if source.wanted is Wanted.OUTLINE:
            return Content(packed_outline=self._packed_outline(markup, base, source.path))
        return self._facts(source, markup, base)

    def _facts(self, source: Source, markup: Markup, base: _Base) -> Parsed:
        declared = markup.declared
        directives = read_directives(declared.robots)
        refresh = read_refresh(declared.meta.get("refresh", ""))
        canonical, canonical_fault = self._canonical(declared.canonicals, base)
        images, thumbnails = self._images(markup, base, source.path)
        details = _details(source, markup, base, directives)
        if (images or thumbnails) and not directives.noimageindex:
            details = msgspec.structs.replace(details, images=images, thumbnails=thumbnails)
        missed = missed_by_googlebot(source, markup)
        anchors, all_hrefs = without_fragments(markup.anchor_hrefs), "\n".join(["", *markup.anchor_hrefs])
        links, nofollow_links = self._links(markup, base, anchors, refresh, is_nofollow=directives.nofollow)
        if self._setup.with_anchor_texts:
            anchor_texts = self._anchor_texts(markup, base)
            texts = tuple(anchor_texts.get(path, "") for path in links + nofollow_links)
            details = msgspec.structs.replace(details, anchor_texts=texts, canonical_fault=canonical_fault)

        text = PageText(markup)
        players = [*markup.frame_sources, *(clip.media or clip.player for clip in details.clips)]
        media = " ".join([*map(steady_media, images), *map(steady_link, players)])
        is_bare = not links and not media and len(text.words) < _SHELL_TEXT_CHARS and not has_visible_form(markup.tree)
        may_be_shell = markup.has_scripts and text.is_short and not media
        is_framed_shell = may_be_shell and has_only_a_mount_point(markup.tree, _SHELL_TEXT_CHARS)
        moved_to = redirect_target(markup.tree, refresh, is_stub=not media and len(text.words) < STUB_TEXT_CHARS)
        return Parsed(
            links=links,
            nofollow_links=nofollow_links,
            canonical=canonical,
            canonical_fault=canonical_fault,
            moved_to=base.absolute(moved_to) if moved_to else None,
            noindex_from=directives.noindex_from,
            body_digest=digest(source.body) if source.body else None,
            title_digest=digest(declared.title),
            text_digest=digest(f"{text.digest_without(source.path)} {media} {'' if text.words else links}"),
            content_digest=joined_digest(
                f"{text.digest} {media} {' '.join(anchors)}", " ".join([all_hrefs, *map(media_path, images)])
            ),
            text_chars=len(text.words),
            stock_digest=text.stock_digest(media),
            is_blank=is_bare and not text.words and not declared.title,
            is_script_shell=(is_bare or is_framed_shell) and markup.has_scripts,
            is_bare_script=text.is_short
            and (markup.has_scripts or bool(markup.frame_sources))
            and not self._resolver.paths(anchors, base.url, base.encoding),
            sounds_missing=text.sounds_missing,
            asks_for_password=markup.asks_for_password,
            has_fragment_routes=bool(_FRAGMENT_ROUTE.search(all_hrefs)),
            missed_by_googlebot=missed,
            details=msgspec.msgpack.encode(details),
            packed_body=self._packer.pack(source.body) if source.wanted is Wanted.FACTS_AND_BODY else None,
        )

    def _packed_outline(self, markup: Markup, base: _Base, path: str) -> bytes:
        nofollow = self._resolver.paths(without_fragments(markup.nofollow_hrefs), base.url, base.encoding)
        outline = make_outline(self._blocks(markup, base, path), set(map(identity, nofollow)))
        outline.language = _language(markup).lower()
        names = [markup.declared.meta.get("og:url"), *(href for _, href in markup.declared.alternates)]
        outline.names_itself = any(self._scope.is_same(base.absolute(name) or "", path) for name in names if name)
        return self._packer.pack(msgspec.msgpack.encode(outline))

    def _links(
        self, markup: Markup, base: _Base, anchors: dict[str, None], refresh: Refresh | None, *, is_nofollow: bool
    ) -> tuple[list[str], list[str]]:
        """Those to follow, and those not to."""
        declared = markup.declared
        if declared.meta.get("generator") == PRODUCT_TOKEN:  # Our own site map links every page, orphans too.
            return [], []
        others = [*markup.frame_sources, *declared.neighbours, *(href for _, href in declared.alternates)]
        others += [refresh.target] if refresh else []
        links = self._resolver.paths(anchors | without_fragments(others), base.url, base.encoding)
        nofollow_links = self._resolver.paths(without_fragments(markup.nofollow_hrefs), base.url, base.encoding)
        return ([], list(dict.fromkeys(links + nofollow_links))) if is_nofollow else (links, nofollow_links)

    def _blocks(self, markup: Markup, base: _Base, path: str, ignored: Iterable[str] = ()) -> list[Block]:
        key = identity(path)

        @cache
        def link(href: str) -> str | None:
            address, mark, _ = href.partition("#")
            if address.lower().startswith(("mailto:", "tel:")):
                return address
            if not address or not (paths := self._resolver.paths([address], base.url, base.encoding)):
                return base.absolute(address) if address else None
            # A post's link to itself, as in ?post=7#p7, leads into this page.
            target = identity(paths[0])
            return key if mark and location(target) == location(key) else target

        def media(source: str) -> str | None:
            url = base.absolute(source)
            return url and media_path(self._scope.params.clean(without_proxy(url, self._scope)))

        return read_blocks(markup.tree, markup.declared.title, Addresses(key, link, media), ignored)

    def _images(self, markup: Markup, base: _Base, path: str) -> tuple[tuple[str, ...], tuple[tuple[str, str], ...]]:
        """Its own and the thumbnails, as `Details` has them. Only the whole site shows which are the theme's."""
        own: dict[str, None] = {}
        thumbnails: dict[str, str] = {}
        margins = {node.mem_id for node in markup.margins} if markup.images else set()
        for image in markup.images:
            node, href = image.parent, ""
            while node is not None and node.mem_id not in margins:
                href = href or (node.attrs.sget("href").partition("#")[0] if node.tag == "a" else "")
                node = node.parent
            if node is not None or not (source := image_source(image)):
                continue
            if not (url := base.absolute(href if is_picture(href) else source)):
                continue
            targets = self._resolver.paths([href], base.url, base.encoding) if href else ()
            if targets and is_another_page(steady_link(targets[0]), steady_link(path)):
                thumbnails.setdefault(without_proxy(url, self._scope), targets[0])
            else:
                own[without_proxy(url, self._scope)] = None
        return tuple(own)[:MAX_IMAGES], tuple(thumbnails.items())[:MAX_IMAGES]

    def _canonical(self, hrefs: list[str], base: _Base) -> tuple[str | None, str | None]:
        """The page's canonical, or why it has none that counts."""
        if not hrefs:
            return None, None
        targets = [self._scope.path_of(url) or url for url in map(base.absolute, hrefs) if url]
        distinct = {identity(target) if target.startswith("/") else target for target in targets}
        if len(distinct) == 1:
            return targets[0], None
        return None, "it contradicts another" if targets else "it is not an http(s) URL"

    def _anchor_texts(self, markup: Markup, base: _Base) -> dict[str, str]:
        texts: dict[str, str] = {}
        for anchor in markup.tree.tags("a"):
            for path in self._resolver.paths(without_fragments([anchor.attrs.sget("href")]), base.url, base.encoding):
                if not texts.get(path):
                    texts[path] = _anchor_text(anchor)
        return texts


def _anchor_text(anchor: LexborNode) -> str:
    """An image link is named by its alt text."""
    text = anchor.text().strip()
    if not text and (image := anchor.css_first("img[alt]")):
        text = image.attrs.sget("alt").strip()
    text = text or anchor.attrs.sget("aria-label") or anchor.attrs.sget("title")
    return " ".join(text[:200].split())[:80]


def _details(source: Source, markup: Markup, base: _Base, directives: Directives) -> Details:
    tree, meta, title = markup.tree, markup.declared.meta, markup.declared.title
    language = _language(markup)
    described = Described()
    if markup.may_hold_structured_data or has_telling_meta(meta) or b"itemprop" in tree.raw_html:
        described = describe(tree, meta, url=source.url, base=base.url, title=title, language=language)
    # Several such dates belong to the items of a list, not to the page.
    modified = described.modified or (parse_date(markup.updated_times[0]) if len(markup.updated_times) == 1 else None)
    return Details(
        title=title,
        is_fragment=not title and is_fragment(source.body),
        language=language[:35],
        modified=modified.isoformat() if modified else None,
        clips=described.clips,
        article=None if directives.noindex_news else described.article,
        alternates=tuple((code, url) for code, href in markup.declared.alternates if (url := base.absolute(href))),
    )


def _language(markup: Markup) -> str:
    root = markup.tree.root
    return (root and root.attrs.sget("lang")) or markup.declared.meta.get("content-language", "")
