"""One answer in, the facts of its page out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
from selectolax.lexbor import LexborNode

from crawler.page import content
from crawler.page.dates import parse_date
from crawler.page.directives import Directives, read_directives, read_refresh
from crawler.page.facts import Details, Parsed, Source
from crawler.page.head import query_encoding
from crawler.page.images import image_source, without_proxy
from crawler.page.links import Resolver, absolute, without_fragments
from crawler.page.main_content import main_content
from crawler.page.markup import Markup, read_markup
from crawler.page.oversize import missed_by_googlebot
from crawler.page.structured import Described, describe, has_telling_meta
from crawler.page.stubs import STUB_TEXT_CHARS, has_visible_form, redirect_target
from crawler.urls.scope import Scope
from crawler.urls.spelling import identity

MAX_IMAGES = 1_000
_SHELL_TEXT_CHARS = 60
_FRAGMENT_ROUTE = re.compile(r"\n/?#!?/")


@dataclass(frozen=True, slots=True)
class _Base:
    """What a page's addresses are read against."""

    url: str
    encoding: str
    scope: Scope

    def absolute(self, href: str) -> str | None:
        return absolute(href, self.url, self.encoding)


class PageParser:
    def __init__(self, scope: Scope, *, with_anchor_texts: bool = False) -> None:
        self._scope, self._with_anchor_texts = scope, with_anchor_texts
        self._resolver = Resolver(scope)

    def parse(self, source: Source) -> Parsed:
        markup = read_markup(source)
        declared = markup.declared
        base_url = (markup.base and absolute(markup.base, source.url)) or source.url
        base = _Base(base_url, query_encoding(markup.encoding), self._scope)
        directives = read_directives(declared.robots)
        refresh = read_refresh(declared.meta.get("refresh", ""))
        canonical, canonical_fault = self._canonical(declared.canonicals, base)
        details = _details(source, markup, base, directives)
        missed = missed_by_googlebot(source, markup)

        declared_hrefs = [
            *declared.neighbours,
            *(href for _, href in declared.alternates),
            refresh.target if refresh else "",
        ]
        hrefs = without_fragments(markup.anchor_hrefs + markup.other_hrefs + declared_hrefs)
        links = self._resolver.paths(hrefs, base.url, base.encoding)
        nofollow_links = self._resolver.paths(without_fragments(markup.nofollow_hrefs), base.url, base.encoding)
        if directives.nofollow:
            links, nofollow_links = [], list(dict.fromkeys(links + nofollow_links))
        if self._with_anchor_texts:
            anchor_texts = self._anchor_texts(markup, base)
            texts = tuple(anchor_texts.get(path, "") for path in links + nofollow_links)
            details = msgspec.structs.replace(details, anchor_texts=texts)

        parts = main_content(markup.regions, markup.anchor_hrefs, has_images=bool(markup.images))
        media = [*_images(parts.images, base), *(clip.media or clip.player for clip in details.clips)]
        main = content.Content(declared.title, parts.text, media, parts.hrefs, self._scope.origin)
        is_bare = not links and not media and len(main.words) < _SHELL_TEXT_CHARS and not has_visible_form(markup.tree)
        moved_to = redirect_target(markup.tree, refresh, is_stub=not media and len(main.words) < STUB_TEXT_CHARS)
        return Parsed(
            links=links,
            nofollow_links=nofollow_links,
            canonical=canonical,
            canonical_fault=canonical_fault,
            moved_to=base.absolute(moved_to) if moved_to else None,
            noindex_from=directives.noindex_from,
            body_digest=content.digest(source.body) if source.body else None,
            fingerprint=main.fingerprint,
            gist=main.gist(source.path),
            phrases=main.phrases() if source.wants_phrases else None,
            is_blank=is_bare and not main.words and not declared.title,
            is_script_shell=is_bare and markup.has_scripts,
            sounds_missing=main.sounds_missing,
            has_fragment_routes=_has_fragment_routes(markup.anchor_hrefs),
            missed_by_googlebot=missed,
            details=msgspec.msgpack.encode(details),
        )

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
    language = (tree.root and tree.root.attrs.sget("lang")) or meta.get("content-language", "")
    described = Described()
    if markup.may_hold_structured_data or has_telling_meta(meta) or b"itemprop" in tree.raw_html:
        described = describe(tree, meta, url=source.url, base=base.url, title=title, language=language)
    # Several such dates belong to the items of a list, not to the page.
    modified = described.modified or (parse_date(markup.updated_times[0]) if len(markup.updated_times) == 1 else None)
    return Details(
        title=title,
        language=language[:35],
        modified=modified.isoformat() if modified else None,
        images=() if directives.noimageindex else _images(markup.images, base),
        clips=described.clips,
        article=None if directives.noindex_news else described.article,
        alternates=tuple((code, url) for code, href in markup.declared.alternates if (url := base.absolute(href))),
    )


def _images(nodes: Sequence[LexborNode], base: _Base) -> tuple[str, ...]:
    if not nodes:
        return ()
    sources = dict.fromkeys(filter(None, map(image_source, nodes)))
    urls = filter(None, map(base.absolute, sources))
    return tuple(dict.fromkeys(without_proxy(url, base.scope) for url in urls))[:MAX_IMAGES]


def _has_fragment_routes(hrefs: list[str]) -> bool:
    return bool(_FRAGMENT_ROUTE.search("\n" + "\n".join(hrefs)))
