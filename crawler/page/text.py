"""A page's visible text as a whole, which is cheap to take, and what a page with next to none is there for."""

import re
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser

from crawler.page.digests import digest, without_numbers
from crawler.page.directives import Refresh, read_refresh
from crawler.page.markup import Markup

_SHORT_PAGE_CHARS = 3_000  # With its spacing. Error pages and bot walls are no longer.
_ERROR_MESSAGE_CHARS = 1_500
_SHELL_TEXT_CHARS = 60
_STUB_TEXT_CHARS = 250  # Room for "This page has moved. If nothing happens in five seconds, click here."
_UNREADABLE_DELAY_S = 1  # Whatever the page holds, nobody gets to read it.
_MAX_STUB_DELAY_S = 30  # A longer one ends an idle session.
_MAX_SCRIPT_CHARS = 1_000

# Each choice starts with a plain character, which lets the search skip ahead.
_SOUNDS_MISSING = re.compile(
    r"not (?:be )?found|n[o']t exist|no such|no longer|n[o']t find|404\b(?<!\w404)"
    r"|یافت نشد|پیدا نشد|وجود ندارد|غير موجود"
    r"|nicht gefunden|introuvable|no encontrad|não encontrad|не найден|bulunamadı|見つかりません|不存在|未找到"
)
# The whole script, since `if (isOldBrowser) location = "/upgrade"` is no redirect.
_SCRIPT_REDIRECT = re.compile(
    r"""(?:<!--)?(?:(?:window\.)?(?:setTimeout\(|onload=)(?:function\(\)|\(\)=>)\{?)?
        (?:(?:window|document|self|top)\.)?location(?:(?:\.href)?=|\.(?:replace|assign)\()
        (["'])(?P<target>[^"']+)\1
        (?:\+(?:\w+\.)?location\.(?:search|hash))*[\d,;)}]*(?://)?(?:-->)?""",
    re.VERBOSE,
)
_WAITING = re.compile(r"|.*(?:…|\.\.\.)")  # Nothing, or "Loading…" in any language.
_PAGE_TAG = re.compile(rb"<(?:!doctype|html|head|body|title)[\s>]", re.IGNORECASE)
_SPACING_OUTSIDE_QUOTES = re.compile(r"""("[^"]*"|'[^']*')|\s+""")
_VISIBLE_FIELD = (
    'form:not([hidden], [style*="display:none"], [style*="display: none"]) '
    ':is(input:not([type="hidden" i]), select, textarea, button)'
)


class PageText:
    def __init__(self, markup: Markup) -> None:
        """Cuts the margins and the code out of the tree, so it comes last."""
        for node in markup.code + markup.margins:
            node.decompose(recursive=False)
        self._tree, body = markup.tree, markup.tree.body
        self.words = body.text(separator=" ", skip_empty=True).strip() if body else ""
        self._text = f"{markup.title}\n{self.words}"
        self.is_short = len(self._text) < _SHORT_PAGE_CHARS
        if self.is_short:
            self.words = " ".join(self.words.split())
            self._text = f"{markup.title.rstrip()} {self.words}".strip()
        self.digest = digest(self._text)
        may_be_an_error = len(self._text) < _ERROR_MESSAGE_CHARS
        self.sounds_missing = may_be_an_error and bool(_SOUNDS_MISSING.search(self._text.lower()))

    def digest_without(self, path: str) -> int:
        """Error pages often quote the path that was asked for, and stamp it with a time or a reference."""
        if not self.is_short:
            return self.digest
        text, location = self._text, unquote(path.partition("?")[0])
        # Any page may be headed by its own slug, so that counts as a quotation only among an error's words.
        slugs = (location[1:], location.rstrip("/").rpartition("/")[2]) if self.sounds_missing else ()
        for spelling in (path, unquote(path), path.partition("?")[0], location, *slugs) if len(path) > 1 else ():
            text = text.replace(spelling, "") if len(spelling) > 3 or spelling[:1] == "/" else text
        return digest((without_numbers(text) if self.sounds_missing else text).replace(" ", ""))

    def stock_digest(self, media: str) -> int | None:
        return digest(f"{without_numbers(self._text)} {media}") if self.is_short else None

    def is_bare(self) -> bool:
        return len(self.words) < _SHELL_TEXT_CHARS and not self._tree.css_first(_VISIBLE_FIELD)

    def has_only_a_mount_point(self) -> bool:
        """Whether all that stands within the site's frame is an element for a script to fill."""
        main = next(iter(self._tree.tags("main")), self._tree.body)
        if not main or len(main.text(strip=True)) >= _SHELL_TEXT_CHARS or main.css_first(f"a[href], {_VISIBLE_FIELD}"):
            return False
        return any(_WAITING.fullmatch(node.text(strip=True)) for node in main.css("div[id], main[id]"))

    def redirect_target(self, refresh: Refresh | None, *, has_media: bool) -> str | None:
        """Where the page sends every visitor, as written. A stub has little text and no image or video of its own."""
        if refresh and refresh.delay_s <= _UNREADABLE_DELAY_S:
            return refresh.target
        is_stub, html = not has_media and len(self.words) < _STUB_TEXT_CHARS, self._tree.raw_html
        if not is_stub or not (refresh or b"location" in html) or self._tree.css_first(_VISIBLE_FIELD):
            return None
        return refresh.target if refresh and refresh.delay_s <= _MAX_STUB_DELAY_S else _script_target(html)


def is_fragment(body: bytes) -> bool:
    """A scrap of HTML for a script to insert, with no title and no page around it."""
    return bool(body) and not _PAGE_TAG.search(body) and not body.startswith((b"\xff\xfe", b"\xfe\xff"))


def _script_target(html: bytes) -> str | None:
    tree = LexborHTMLParser(html)  # With scripting off, so that what <noscript> holds is parsed.
    scripts = [text for node in tree.tags("script") if len(text := node.text()) < _MAX_SCRIPT_CHARS]
    for script in scripts:
        if redirect := _SCRIPT_REDIRECT.fullmatch(_SPACING_OUTSIDE_QUOTES.sub(r"\1", script)):
            return redirect["target"].replace("\\/", "/")
    # Alone, a refresh in <noscript> leads to "please turn on JavaScript". Here a script goes to the same place.
    twin = tree.css_first('noscript meta[http-equiv="refresh" i]')
    refresh = read_refresh(twin.attrs.sget("content")) if twin else None
    if refresh and any("location" in script and refresh.target in script for script in scripts):
        return refresh.target
    return None
