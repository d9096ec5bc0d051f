"""Which pages are news, and of which publication."""

from collections.abc import Iterable
from datetime import datetime

from crawler.page.dates import as_given
from crawler.page.facts import Details
from crawler.urls.patterns import Patterns
from sitemapper.formats.entry import MAX_NEWS_AGE, News
from sitemapper.formats.languages import news_language
from sitemapper.publish.lastmod import is_future
from sitemapper.settings import Settings
from sitemapper.state.schema import NewsRule

NO_LANGUAGE = "it does not state its language in <html lang>"


def news_rules(settings: Settings) -> tuple[NewsRule, ...]:
    """--news-name comes last, as a rule for every page."""
    rules = [NewsRule(rule.match, rule.news, rule.news_name) for rule in settings.rule]
    rules.append(NewsRule("/", None, settings.news_name))
    return tuple(rule for rule in rules if rule.is_news is not None or rule.name)


class NewsDesk:
    """For each value, the first rule that matches and has it wins."""

    def __init__(self, rules: Iterable[NewsRule]) -> None:
        self._rules = [(Patterns([rule.match]), rule) for rule in rules]

    def name(self, path: str) -> str | None:
        return next((rule.name for pattern, rule in self._rules if rule.name and pattern.match(path)), None)

    def closed_by(self, path: str) -> str | None:
        """The pattern of the rule that keeps it out of the news."""
        rule = next((rule for pattern, rule in self._rules if rule.is_news is not None and pattern.match(path)), None)
        return rule.match if rule and not rule.is_news else None

    def news(self, path: str, details: Details, now: datetime) -> News | str:
        """A crawled page as news, or why it is none."""
        if pattern := self.closed_by(path):
            return f"the rule for {pattern} says news = false"
        if not (name := self.name(path)):
            return "no publication is named for it. Give --news-name"
        if not (article := details.article):
            return (
                "it states no time of publication, or says noindex to Googlebot-News. "
                'An article needs a tag such as <meta property="article:published_time">'
            )
        if fault := time_fault(article.published, now):
            return fault
        if not (language := news_language(article.language) or news_language(details.language)):
            return NO_LANGUAGE
        from crawler.page.structured import without_name  # It loads the HTML parser, which is slow to import.

        # A theme may give the publication's name where the headline belongs.
        headline = details.title if article.headline.lower() == name.lower() and details.title else article.headline
        title = without_name(headline, name)
        return News(name=name, language=language, publication_date=article.published, title=title)


def time_fault(published: datetime, now: datetime) -> str | None:
    if is_future(as_given(published), now):
        return f"its time of publication, {published.isoformat()}, is in the future"
    return f"it was published on {published:%Y-%m-%d}, over two days ago" if now - published > MAX_NEWS_AGE else None
