"""Pages with next to nothing on them: stubs that only send the visitor on, and shells that wait for scripts."""

import re

from selectolax.lexbor import LexborHTMLParser

from crawler.page.directives import Refresh, read_refresh

STUB_TEXT_CHARS = 250  # Room for "This page has moved. If nothing happens in five seconds, click here."
_UNREADABLE_DELAY_S = 1  # Whatever the page holds, nobody gets to read it.
_MAX_STUB_DELAY_S = 30  # A longer one ends an idle session.
_MAX_SCRIPT_CHARS = 1_000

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


def redirect_target(tree: LexborHTMLParser, refresh: Refresh | None, *, is_stub: bool) -> str | None:
    """Where the page sends every visitor, as written. A stub has little text and no image or video of its own."""
    if refresh and refresh.delay_s <= _UNREADABLE_DELAY_S:
        return refresh.target
    if not is_stub or not (refresh or b"location" in tree.raw_html) or has_visible_form(tree):
        return None
    if refresh and refresh.delay_s <= _MAX_STUB_DELAY_S:
        return refresh.target
    return _script_target(tree.raw_html)


def has_visible_form(tree: LexborHTMLParser) -> bool:
    return tree.css_first(_VISIBLE_FIELD) is not None


def has_only_a_mount_point(tree: LexborHTMLParser, max_chars: int) -> bool:
    """Whether all that stands within the site's frame is an element for a script to fill. The margins must be cut."""
    main = tree.css_first("main") or tree.body
    if main is None or len(main.text(strip=True)) >= max_chars or main.css_first(f"a[href], {_VISIBLE_FIELD}"):
        return False
    return any(_WAITING.fullmatch(node.text(strip=True)) for node in main.css("div[id], main[id]"))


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
