"""One round of judging: survey the new answers, ask what must be asked, compare the namesakes, give the verdicts."""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from crawler.judge import rules
from crawler.judge.canonicals import canonical_fault
from crawler.judge.pages import (
    DOZEN,
    HAS_CONTENT,
    IS_ANCHORED,
    IS_IN_THE_OPEN,
    IS_INDEXABLE,
    IS_LISTED,
    WAS_SPREAD_FROM,
    Page,
    Pages,
    Reader,
)
from crawler.reasons import IGNORED_CANONICAL, Reason, Verdict
from crawler.store.scratch import Counts, begin_scratch
from crawler.store.tables import Tables
from crawler.threads import interruptible
from crawler.urls.relations import family, folders_above, has_number, with_fewer_parameters, with_other_slash
from crawler.urls.rules import Rules

_BY_DEFAULT = "not_derived"  # The rule of a listed page that has no verdict on record.
_MAX_NAMESAKES = 50


def judge_some(tables: Tables, url_rules: Rules, reader: Reader, ids: Sequence[int]) -> None:
    """Judges a few pages against their bases and their listed namesakes. Every other verdict stands."""
    store = tables.judging
    store.clear_verdicts(only=ids)
    others = {tables.frontier.start}
    for row in store.rows(ids):
        plainer = [*with_fewer_parameters(row.key), *folders_above(row.key)]
        others.update(map(tables.urls.id_of_key, [*plainer, *map(with_other_slash, plainer)]))
        others.update([row.parent or 0, *store.listed_namesakes(row.id, _MAX_NAMESAKES)])
    Judgement(tables, url_rules, reader).add(array("I", sorted({*ids, *others} - {0})), only=ids)


class Judgement:
    """Judges all pages, and then those that later rounds add. Their verdicts hold until all are judged again."""

    def __init__(self, tables: Tables, url_rules: Rules, reader: Reader) -> None:
        begin_scratch(tables.db)
        self.site, self._store, self._reader = Pages(tables, url_rules, reader), tables.judging, reader
        self.run_lengths = Counts(tables.db, "run")  # For each family, how many pages were found on its own.
        self._numbered = Counts(tables.db, "numbered")
        self._pages = 0
        self.has_new_run = False  # A family has proved to be generated, so its earlier verdicts are in doubt.

    def add(self, ids: Sequence[int] | None, *, only: Sequence[int] | None = None) -> int:
        """None is all. With `only`, the others just serve for comparison. Returns how many pages are judged by now."""
        site = self.site
        site.begin_round()
        with_canonical, suspects, histories = self._survey(ids)
        if ids is None:
            self._probe_alike_pages()
            self._store.end_redirect_loops()
            self.has_new_run = False
        canonicals = self._canonicals(with_canonical)
        suspects = array("I", (page.id for page in interruptible(site.each(suspects)) if self._is_suspect(page)))
        site.compare(self._with_relatives(suspects))
        if site.generated:
            self._anchor(ids)
        self._open_up(ids, histories)
        self._store.save_verdicts(self._verdicts(ids if only is None else only, canonicals))
        return self._pages

    def _survey(self, ids: Sequence[int] | None) -> tuple["array[int]", "array[int]", "array[int]"]:
        """Returns the pages with a canonical, those that may need comparing, and those named `history`."""
        site, marks, links_to = self.site, self.site.marks, self.site.links_to
        with_canonical, suspects, histories = array("I"), array("I"), array("I")
        for page in interruptible(site.each(ids)):
            row = page.row
            if not row.has_content or marks[row.id] & HAS_CONTENT:
                continue
            marks[row.id] |= HAS_CONTENT | IS_INDEXABLE * row.is_indexable
            self._pages += 1
            for link in page.link_ids:
                links_to[link] += link != row.id
            self._note_run(page)
            if not row.is_indexable:
                continue
            site.titles[row.id] = site.looks[row.id] = row.id  # Unlike any other, unless a comparison finds it so.
            if row.sounds_missing and not rules.error_page(page):
                self._probe(page, again=True)
            if row.target_url:
                with_canonical.append(row.id)
            if row.namesake or "&" in row.key or rules.may_be_tool(page):
                suspects.append(row.id)
            if "history" in row.key and page.address.names[-1:] == ("history",):
                histories.append(row.id)
        return with_canonical, suspects, histories

    def _note_run(self, page: Page) -> None:
        """A dozen pages of a family that were found on numbered pages may be the start of an endless run."""
        if not (parent := page.row.parent_key):
            return
        is_on_own_family = family(parent) == (name := family(page.key))
        self.run_lengths[name] += is_on_own_family
        if is_on_own_family or (has_number(parent) and has_number(page.key)):
            self._numbered[name] = count = self._numbered[name] + 1
            if count >= DOZEN and not self._reader.has_probed(name):
                self._probe(page, again=name in self.site.probes)

    def _probe_alike_pages(self) -> None:
        """Two of a family that show the same may both show its error page."""
        wanted = array("I")
        for _, same in groupby(self._store.with_shared_text(), key=lambda row: row[0]):
            seen = Counter[str]()
            for _, url_id, key in same:
                seen[name := family(key)] += 1
                if seen[name] == 2:
                    wanted.append(url_id)
        for page in interruptible(self.site.each(wanted)):
            if not any(base.address.names == page.address.names for base in page.bases):
                self._probe(page, again=True)

    def _probe(self, page: Page, *, again: bool) -> None:
        """An earlier run's answer stands, unless `again` and the page has changed since."""
        if self._reader.has_probed(page.family) or not page.row.is_html:
            return
        if self._store.probe(page.family) and not (again and self._store.has_changed(page.id)):
            return
        if probe := self._reader.probe(page.row.path):
            self.site.add_probe(page.family, probe)
            self.has_new_run |= page.family in self.site.generated

    def _canonicals(self, ids: Sequence[int]) -> dict[int, str]:
        """Returns those whose canonical is ignored, and why. The others are no longer indexable."""
        ignored, holding = {}, array("I")
        for page in interruptible(self.site.each(ids)):
            if fault := page.row.target and canonical_fault(page.id, page.row.target, self.site):
                ignored[page.id] = fault
            else:
                holding.append(page.id)
        for url_id in holding:
            self.site.marks[url_id] &= ~IS_INDEXABLE
            self.site.titles[url_id] = self.site.looks[url_id] = 0
        self.site.forget_caches()
        return ignored

    def _is_suspect(self, page: Page) -> bool:
        return page.has(IS_INDEXABLE) and bool(page.row.namesake or page.is_combination or rules.may_be_tool(page))

    def _with_relatives(self, suspects: Sequence[int]) -> "array[int]":
        ids, is_wanted = array("I"), bytearray(len(self.site.marks))
        for page in interruptible(self.site.each(suspects)):
            for url_id in (page.id, page.row.namesake, *(base.id for base in page.ancestors)):
                if url_id and not is_wanted[url_id]:
                    is_wanted[url_id] = 1
                    ids.append(url_id)
        return ids

    def _anchor(self, ids: Sequence[int] | None) -> None:
        site, generated = self.site, self.site.generated
        site.reader.outline(
            array("I", (page.id for page in site.each(ids) if page.row.is_html and page.family in generated))
        )
        for page in interruptible(site.each(ids)):
            if not page.row.parent:
                site.marks[page.id] |= IS_ANCHORED
            if page.id == site.start or (page.row.has_content and not rules.looks_made_up(page)):
                for link in page.link_ids:
                    site.marks[link] |= IS_ANCHORED * (link != page.id)
        for page in site.each(ids):
            if page.row.target and page.has(IS_ANCHORED):
                site.marks[page.row.target] |= IS_ANCHORED

    def _open_up(self, ids: Sequence[int] | None, histories: Sequence[int]) -> None:
        """Marks what is reached without passing through a page's history. A site with none needs no marks."""
        site, marks = self.site, self.site.marks
        if not site.has_histories:
            if not any(map(self._is_history, site.each(histories))):
                return
            site.has_histories, ids = True, None
        todo = array("I", (page.id for page in site.each(ids) if not page.row.parent or page.has(IS_IN_THE_OPEN)))
        while todo:
            found, todo = todo, array("I")
            for page in interruptible(site.each(found)):
                if not page.has(WAS_SPREAD_FROM):
                    marks[page.id] |= IS_IN_THE_OPEN | WAS_SPREAD_FROM
                    for link in () if self._is_history(page) else filter(None, [*page.link_ids, page.row.target]):
                        if not marks[link] & IS_IN_THE_OPEN:
                            marks[link] |= IS_IN_THE_OPEN
                            todo.append(link)

    def _is_history(self, page: Page) -> bool:
        is_named = page.address.names[-1:] == ("history",) and page.has(IS_INDEXABLE)
        return is_named and bool(rules.tool(page))

    def _verdicts(self, ids: Sequence[int] | None, ignored: dict[int, str]) -> Iterator[tuple[int, Verdict]]:
        site = self.site
        site.forget_caches()
        for page in interruptible(site.each(ids)):
            row = page.row
            if not page.has(IS_INDEXABLE):
                if row.is_indexable:
                    yield row.id, Verdict(Reason.CANONICAL, target=row.target_url, rule="canonical")
                continue
            verdict = rules.verdict_on(page)
            if verdict.reason is Reason.OK:
                site.marks[row.id] |= IS_LISTED
                if row.id in ignored:
                    verdict = Verdict(Reason.OK, detail=IGNORED_CANONICAL + ignored[row.id], rule=verdict.rule)
                if pattern := site.rules.unlist.match(row.path):
                    verdict = Verdict(Reason.UNLISTED, detail=f"--unlist {pattern}", rule="unlist")
            if verdict.rule != _BY_DEFAULT or verdict.detail:
                yield row.id, verdict
