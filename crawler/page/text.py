"""A page's visible text as a whole. It is cheap to take, so every page has it, while few have blocks."""

import re
from urllib.parse import unquote

from crawler.page.digests import digest, without_numbers
from crawler.page.markup import Markup

_SHORT_PAGE_CHARS = 3_000  # With its spacing. Error pages and bot walls are no longer.
_ERROR_MESSAGE_CHARS = 1_500
_SOUNDS_MISSING = re.compile(
    r"not (?:be )?found|n[o']t exist|no such|no longer|n[o']t find|\b404\b|یافت نشد|پیدا نشد|وجود ندارد|غير موجود"
    r"|nicht gefunden|introuvable|no encontrad|não encontrad|не найден|bulunamadı|見つかりません|不存在|未找到"
)


class PageText:
    def __init__(self, markup: Markup) -> None:
        """Cuts the margins and the code out of the tree, so it comes last."""
        for node in markup.code + markup.margins:
            node.decompose(recursive=False)
        body = markup.tree.body
        self.words = body.text(separator=" ", skip_empty=True).strip() if body else ""
        self._text = f"{markup.declared.title}\n{self.words}"
        self.is_short = len(self._text) < _SHORT_PAGE_CHARS
        if self.is_short:
            self.words, self._text = " ".join(self.words.split()), " ".join(self._text.split())
        self.digest = digest(self._text)
        self.sounds_missing = len(self._text) < _ERROR_MESSAGE_CHARS and bool(
            _SOUNDS_MISSING.search(self._text.lower())
        )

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
