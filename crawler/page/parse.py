"""One answer in, the facts of its page out."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import msgspec
import webencodings
from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.page import content
from crawler.page.directives import read_directives, read_refresh
from crawler.page.facts import Details, Parsed, Source
from crawler.page.head import Declarations, query_encoding
from crawler.page.images import image_source
from crawler.page.links import Resolver, absolute
from crawler.page.structured import Described, describe, worth_describing
from crawler.urls.scope import Scope
from crawler.urls.spelling import identity

MAX_IMAGES = 1_000
MAX_TITLE_CHARS = 300
_BODY_PARTS = "img,iframe,frame,area,meta,noscript,base"


@dataclass(slots=True)
class _Markup:
    """The elements that matter, wherever they stand."""

    anchors: list[LexborNode]
    images: list[LexborNode] = field(default_factory=list)
    frames: list[str] = field(default_factory=list)
    base: str | None = None


class PageParser:
    def __init__(self, scope: Scope, *, with_anchor_texts: bool = False) -> None:
        self._scope, self._with_anchor_texts = scope, with_anchor_texts
        self._resolver = Resolver(scope)

    def parse(self, source: Source) -> Parsed:
        tree = _tree(source)
        declared = Declarations()
        for name, value in source.headers:
            declared.add_header(name, value)
        markup = _Markup(tree.tags("a"))
        _collect(tree.css(_BODY_PARTS), markup, declared)
        title = ""
        for node in tree.head.iter() if tree.head else ():
            if node.tag == "link":
                declared.add_link(node.attributes)
            elif node.tag == "title" and not title:
                title = " ".join(node.text()[: 4 * MAX_TITLE_CHARS].split())[:MAX_TITLE_CHARS]

        base = (markup.base and absolute(markup.base, source.url)) or source.url
        encoding = query_encoding(source.charset or declared.charset)
        directives = read_directives(declared.robots)
        refresh = read_refresh(declared.meta["refresh"]) if "refresh" in declared.meta else None
        canonical, canonical_fault = self._canonical(declared.canonicals, base, encoding)
        alternates = tuple((code, url) for code, href in declared.alternates if (url := absolute(href, base, encoding)))

        followed, unfollowed = _hrefs(markup.anchors)
        followed += markup.frames + declared.neighbours + [url for _, url in alternates]
        followed += [refresh[1]] if refresh else []
        has_fragment_routes = b'="#/' in source.body or b'="#!/' in source.body or b'="/#/' in source.body
        if directives.nofollow:
            followed, unfollowed = [], followed + unfollowed
        links = self._resolver.paths(_without_fragments(followed), base, encoding)
        nofollow_links = self._resolver.paths(_without_fragments(unfollowed), base, encoding) if unfollowed else []

        language = (tree.root and tree.root.attrs.get("lang")) or declared.meta.get("content-language", "")
        described = Described(None, (), None)
        if worth_describing(tree.raw_html, declared.meta):
            described = describe(tree, declared.meta, url=source.url, base=base, title=title, language=language)
        details = Details(
            title=title,
            language=language[:35],
            modified=described.modified.isoformat() if described.modified else None,
            images=() if directives.noimageindex else _images(markup.images, base, encoding),
            clips=described.clips,
            article=described.article,
            alternates=alternates,
            anchor_texts=self._anchor_texts(markup.anchors, links + nofollow_links, base, encoding),
        )
        has_scripts = not links and tree.css_first("script") is not None

        main = content.main_content(tree)  # Last, since it cuts the tree.
        text = main.text(separator="\n") if main else ""
        media = [content.steady_media(url) for url in _images(main.css("img"), base)] if main and markup.images else []
        media += [content.steady_media(clip.media or clip.player) for clip in described.clips]
        steady = f"{content.text_digest(title + text)} {media}"
        main_links = "\n".join(_steady_links(main)).replace(self._scope.origin, "") if main else ""
        is_short = len(text) < content.SHORT_TEXT_CHARS
        words = text.strip() if is_short else text
        gist = steady + main_links if not words else steady
        if words and is_short and (bare := content.without_own_path(title + text, source.path)) != title + text:
            gist = f"{content.text_digest(bare)} {media}"
        return Parsed(
            links=links,
            nofollow_links=nofollow_links,
            canonical=canonical,
            canonical_fault=canonical_fault,
            moved_to=absolute(refresh[1], base, encoding) if refresh and refresh[0] else None,
            noindex_from=directives.noindex_from,
            body_digest=content.digest(source.body) if source.body else None,
            fingerprint=content.digest(steady + main_links),
            gist=content.digest(gist),
            phrases=content.phrases(f"{title}\n{text}", media) if source.wants_phrases else None,
            is_blank=not (words or links or title or media),
            is_script_shell=has_scripts and len(words) < 60 and not media,
            sounds_missing=is_short and content.sounds_missing(title + words),
            has_fragment_routes=has_fragment_routes,
            details=msgspec.msgpack.encode(details),
        )

    def _target(self, href: str, base: str, encoding: str) -> str | None:
        url = absolute(href, base, encoding)
        return url and (self._scope.path_of(url) or url)

    def _canonical(self, hrefs: list[str], base: str, encoding: str) -> tuple[str | None, str | None]:
        """The page's canonical, or why it has none that counts."""
        targets = [self._target(href, base, encoding) for href in hrefs]
        usable = {identity(target) if target.startswith("/") else target: target for target in targets if target}
        if len(usable) > 1:
            return None, "it contradicts another"
        if hrefs and not usable:
            return None, "it is not an http(s) URL"
        return next(iter(usable.values()), None), None

    def _anchor_texts(self, anchors: list[LexborNode], paths: list[str], base: str, encoding: str) -> tuple[str, ...]:
        if not self._with_anchor_texts:
            return ()
        texts: dict[str, str] = {}
        for anchor in anchors:
            for path in self._resolver.paths(_without_fragments([anchor.attrs.get("href") or ""]), base, encoding):
                if not texts.get(path):
                    texts[path] = " ".join(anchor.text()[:200].split())[:80]
        return tuple(texts.get(path, "") for path in paths)


def _tree(source: Source) -> LexborHTMLParser:
    # With scripting on, a tracking pixel in <noscript> does not end the head, just as in a browser.
    if source.charset and webencodings.lookup(source.charset):
        return LexborHTMLParser(webencodings.decode(source.body, source.charset)[0], scripting=True)
    return LexborHTMLParser(source.body, encoding=True, scripting=True)


def _collect(nodes: Iterable[LexborNode], markup: _Markup, declared: Declarations) -> None:
    for node in nodes:
        match node.tag:
            case "meta":
                declared.add_meta(node)
            case "img":
                markup.images.append(node)
            case "area":
                markup.anchors.append(node)
            case "base":
                markup.base = markup.base or node.attrs.get("href")
            case "noscript" if "<a" in (fallback := node.text()) or "<img" in fallback:
                inner = LexborHTMLParser(fallback)
                markup.anchors += inner.tags("a")
                markup.images += inner.tags("img")
            case "frame" | "iframe":
                markup.frames.append(node.attrs.get("src") or "")


def _hrefs(anchors: list[LexborNode]) -> tuple[list[str], list[str]]:
    """Those to follow, and those marked nofollow."""
    followed: list[str] = []
    unfollowed: list[str] = []
    for anchor in anchors:
        attributes = anchor.attributes
        if href := attributes.get("href"):
            is_nofollow = "rel" in attributes and "nofollow" in (attributes["rel"] or "").lower()
            (unfollowed if is_nofollow else followed).append(href)
    return followed, unfollowed


def _without_fragments(hrefs: Iterable[str]) -> dict[str, None]:
    distinct = dict.fromkeys([href.partition("#")[0] for href in hrefs])
    distinct.pop("", None)
    return distinct


def _steady_links(main: LexborNode) -> list[str]:
    hrefs = _without_fragments([anchor.attrs.get("href") or "" for anchor in main.css("a")])
    return [content.steady_link(href) if "?" in href or ";" in href or "(" in href else href for href in hrefs]


def _images(nodes: list[LexborNode], base: str, encoding: str = "utf-8") -> tuple[str, ...]:
    if not nodes:
        return ()
    sources = dict.fromkeys(filter(None, map(image_source, nodes)))
    urls = dict.fromkeys(filter(None, (absolute(source, base, encoding) for source in sources)))
    return tuple(urls)[:MAX_IMAGES]
