"""What Googlebot misses of a page that is longer than it reads."""

import msgspec
from selectolax.lexbor import LexborHTMLParser

from crawler.page.facts import Source
from crawler.page.markup import Markup, read_markup

GOOGLEBOT_READS_BYTES = 2 * 1024 * 1024


def missed_by_googlebot(source: Source, whole: Markup) -> str | None:
    """The most important thing that lies past the limit. Scripts and styles there do no harm."""
    if len(source.body) <= GOOGLEBOT_READS_BYTES:
        return None
    start = read_markup(msgspec.structs.replace(source, body=source.body[:GOOGLEBOT_READS_BYTES]))
    if set(start.declared.robots) != set(whole.declared.robots):
        return "the robots tag"
    if set(start.declared.canonicals) != set(whole.declared.canonicals):
        return "the canonical"
    return "some content" if _text_chars(start.tree) < _text_chars(whole.tree) else None


def _text_chars(tree: LexborHTMLParser) -> int:
    shown, *code = (len("".join(node.text().split())) for node in tree.css("html, script, style"))
    return shown - sum(code)
