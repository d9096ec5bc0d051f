"""Sitemap XML as bytes. Templates, since building a tree costs many times as much."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta

from crawler.page.dates import WIDEST_OFFSET, as_given
from sitemapper.formats.entry import EXTENSION_NS, SITEMAP_NS, Entry, News, Video

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'

_PREFIXES = "".join(f' xmlns:{prefix}="{uri}"' for prefix, uri in EXTENSION_NS.items())
URLSET_HEAD = f'{DECLARATION}<urlset xmlns="{SITEMAP_NS}"{_PREFIXES}>\n'.encode()
URLSET_TAIL = b"</urlset>\n"

_MINUTE = timedelta(minutes=1)


def url_xml(entry: Entry) -> bytes:
    """One `<url>` on one line. The entry must be sound, as `tidy` returns it."""
    rest = ""
    if entry.changefreq:
        rest += f"<changefreq>{entry.changefreq}</changefreq>"
    if entry.priority is not None:
        # Anything smaller prints with an exponent, which the schema's decimal does not allow.
        rest += f"<priority>{round(float(entry.priority), 4)}</priority>"
    if entry.alternates:
        for code, url in entry.alternates:
            rest += f'<xhtml:link rel="alternate" hreflang="{code}" href="{escaped(url)}"/>'
    if entry.images:
        for url in entry.images:
            rest += f"<image:image><image:loc>{escaped(url)}</image:loc></image:image>"
    if entry.videos:
        rest += "".join(map(_video_xml, entry.videos))
    if entry.news:
        rest += _news_xml(entry.news)
    return url_line(entry.loc, w3c(entry.lastmod) if entry.lastmod else None, rest).encode()


def url_line(loc: str, lastmod: str | None = None, rest: str = "") -> str:
    if "&" in loc or "'" in loc:  # Percent-escaping leaves no other character that XML minds.
        loc = escaped(loc)
    if lastmod:
        return f"<url><loc>{loc}</loc><lastmod>{lastmod}</lastmod>{rest}</url>\n"
    return f"<url><loc>{loc}</loc>{rest}</url>\n"


def bare_url_lines(origin: str, paths: str) -> str:
    """`url_line` for each line of `paths`, with no step of Python for any."""
    start, end = f"<url><loc>{escaped(origin)}", "</loc></url>\n"
    return start + escaped(paths).replace("\n", end + start) + end


def index_xml(children: Iterable[tuple[str, datetime | None]], comment: str = "") -> bytes:
    """An index of (URL, time of change) pairs."""
    lines = [_prolog(comment), f'<sitemapindex xmlns="{SITEMAP_NS}">\n']
    lines += (f"<sitemap>{element('loc', loc)}{element('lastmod', when)}</sitemap>\n" for loc, when in children)
    return "".join([*lines, "</sitemapindex>\n"]).encode()


def urlset_head(comment: str) -> bytes:
    return URLSET_HEAD.replace(DECLARATION.encode(), _prolog(comment).encode())


def _prolog(comment: str) -> str:
    while "--" in comment:  # It would end the comment.
        comment = comment.replace("--", "- -")
    return f"{DECLARATION}<!-- {comment} -->\n" if comment else DECLARATION


def w3c(when: date) -> str:
    """A day, or a time in whole seconds with its zone, in the forms that both W3C Datetime and the schema take."""
    if not isinstance(when, datetime):
        return when.isoformat()
    offset = when.utcoffset()
    if offset and (offset % _MINUTE or abs(offset) > WIDEST_OFFSET):
        when = when.astimezone(UTC)
    return when.isoformat(timespec="seconds").replace("+00:00", "Z")


def escaped(text: str) -> str:
    """`text` for an element or an attribute."""
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return text.replace('"', "&quot;").replace("'", "&apos;")


def element(name: str, value: str | int | date | None) -> str:
    """An element that holds `value`, or nothing for None."""
    if value is None:
        return ""
    return f"<{name}>{w3c(value) if isinstance(value, date) else escaped(str(value))}</{name}>"


def _video_xml(video: Video) -> str:
    # Video declares its fields under the schema's names and in its order.
    fields = "".join(element(f"video:{name}", getattr(video, name)) for name in Video.__struct_fields__)
    return f"<video:video>{fields}</video:video>"


def _news_xml(news: News) -> str:
    publication = element("news:name", news.name) + element("news:language", news.language)
    # Where only the day is known, its midnight in UTC may be yet to come.
    article = element("news:publication_date", as_given(news.publication_date)) + element("news:title", news.title)
    return f"<news:news><news:publication>{publication}</news:publication>{article}</news:news>"
