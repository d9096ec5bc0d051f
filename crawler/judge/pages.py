"""The crawled pages as the rules see them. A fact is worked out only when a rule asks, so most pages cost little."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import combinations
from typing import Protocol

import msgspec

from crawler.judge.template import MAX_SAMPLED_CHARS, find_template, sample
from crawler.page.digests import digest
from crawler.page.outline import SENTENCE_CHARS, Outline, Text
from crawler.reasons import Verdict
from crawler.store.judging import Probe, Row
from crawler.store.pages import unpack_links
from crawler.store.scratch import Compared, Counts
from crawler.store.tables import Tables
from crawler.urls import relations
from crawler.urls.relations import address, folders_above, location, with_fewer_parameters, with_other_slash
from crawler.urls.rules import Rules

DOZEN = 12

# What is known of a URL, as the bits of a byte.
HAS_CONTENT = 1
IS_INDEXABLE = 2  # And its canonical, if any, does not hold.
IS_COMPARED = 4
IS_LISTED = 8
IS_LINKED = 16  # From a listed page.
IS_ANCHORED = 32  # Linked from a page that shows more than a made-up address does.
IS_IN_THE_OPEN = 64  # Reached without passing through a page's history.
WAS_SPREAD_FROM = 128

_decode_outline = msgspec.msgpack.Decoder(Outline).decode


class Reader(Protocol):
    """What the judge needs done for it. The calls wait."""

    def outline(self, ids: Sequence[int]) -> None:
        """Stores the outlines that these pages lack. Many at once are quicker, since the parsers work side by side."""

    def has_probed(self, family: str) -> bool:
        """In this run."""

    def probe(self, path: str) -> Probe | None:
        """Asks for a made-up address like this one, and stores the answer. None if the site failed."""

    def unpack(self, packed: bytes) -> bytes: ...


def rank(key: str) -> int:
    """`plainness` as one number. A digest breaks ties."""
    parameters, folders, length, _ = relations.plainness(key)
    return min(parameters, 127) << 56 | min(folders, 255) << 48 | min(length, 65_535) << 32 | digest(key) >> 31


class Pages:
    """All pages of a crawl. Memory is 13 bytes a URL, beside caches of a fixed size."""

    def __init__(self, tables: Tables, rules: Rules, reader: Reader) -> None:
        self.store, self.compared = tables.judging, Compared(tables.db)
        self.originals = Counts(tables.db, "original")  # The id of the preferred page with each content.
        self.rules, self.start = rules, tables.frontier.start
        self._urls, self.reader = tables.urls, reader
        self.marks, self.links_to = bytearray(), array("I")
        self.titles, self.looks = array("I"), array("I")  # Short digests: of the title, and of all but the links.
        self.probes: dict[str, Probe] = {}  # By family, those that got a page.
        self.probed_texts: set[int | None] = set()
        # The families for which the site makes up a page at any address. While all are dead ends, none counts.
        self.generated: set[str] = set()
        self._varied: set[str] | None = None
        for family, probe in self.store.probes_with_a_page().items():
            self.add_probe(family, probe)
        self.is_password_rare, self.has_histories = self.store.count_texts_with_password() < DOZEN, False
        self.get: Callable[[int], Page | None] = lru_cache(maxsize=256)(self._load)
        self.id_of: Callable[[str], int] = lru_cache(maxsize=50_000)(self._urls.id_of_key)  # 0 if it is unknown.
        self._not_shown: array[int] = array("I")  # Compared pages whose texts are yet to be counted.
        self._has_shown_sample = False

    def add_probe(self, family: str, probe: Probe) -> None:
        self.probes.pop(family, None)
        self._varied = None
        if probe.text_digest is not None:
            self.probes[family] = probe
            self.probed_texts.add(probe.text_digest)
        generated = {name: each for name, each in self.probes.items() if each.is_generated}
        self.generated = set(generated) if any(each.leads_to for each in generated.values()) else set()

    def begin_round(self) -> None:
        self._varied = None
        missing = self._urls.last_id + 1 - len(self.marks)
        self.marks += bytes(missing)
        for numbers in (self.links_to, self.titles, self.looks):
            numbers.frombytes(bytes(4 * missing))
        self.forget_caches()

    def forget_caches(self) -> None:
        self.get.cache_clear()  # type: ignore[attr-defined]
        self.id_of.cache_clear()  # type: ignore[attr-defined]

    def differs_from_its_probe(self, family: str) -> bool:
        """Whether any page of the family shows something else than its made-up address does."""
        if self._varied is None:
            pages = (page for page in self.each(None) if page.row.has_content and page.family in self.probes)
            self._varied = {
                each.family for each in pages if each.row.text_digest != self.probes[each.family].text_digest
            }
        return family in self._varied

    def _load(self, url_id: int) -> "Page | None":
        return next(self.each([url_id]), None)

    def each(self, ids: Sequence[int] | None) -> Iterator["Page"]:
        """Of these, or of all URLs, those that have answered."""
        return (Page(row, self) for row in self.store.rows(ids))

    def some(self, ids: Iterable[int]) -> list["Page"]:
        return [page for url_id in ids if (page := self.get(url_id))]

    def bases(self, key: str, mark: int = HAS_CONTENT) -> list["Page"]:
        """Of the pages with the mark: those with its path and fewer parameters, the nearest last; else one above it."""
        marks, id_of, found = self.marks, self.id_of, []
        for each in with_fewer_parameters(key) if "?" in key else ():
            if marks[url_id := id_of(each)] & mark or marks[url_id := id_of(with_other_slash(each))] & mark:
                found.append(url_id)
        for each in () if found else folders_above(key):
            if marks[url_id := id_of(each)] & mark or marks[url_id := id_of(each + "/")] & mark:
                return self.some([url_id])
        return self.some(found) if found else []

    def outline(self, url_id: int) -> Outline:
        if (packed := self.store.packed_outline(url_id)) is None:
            self.reader.outline([url_id])
            packed = self.store.packed_outline(url_id)
        # Of a page that cannot be read, we know only that it is like no other.
        return self.unpack(packed) if packed else Outline(title=str(url_id))

    def unpack(self, packed: bytes) -> Outline:
        return _decode_outline(self.reader.unpack(packed))

    @cached_property
    def _sample(self) -> list[int]:
        self.reader.outline(ids := sample(self.store.indexable(MAX_SAMPLED_CHARS)))
        return ids

    @cached_property
    def template(self) -> frozenset[int | str]:
        return find_template(map(self.outline, self._sample), len(self._sample))

    def compare(self, ids: Sequence[int]) -> None:
        """Adds pages to those that are compared with each other."""
        ids = array(
            "I", (url_id for url_id in ids if self.marks[url_id] & (IS_INDEXABLE | IS_COMPARED) == IS_INDEXABLE)
        )
        self.reader.outline(ids)
        for page in self.each(ids):  # All titles first, since a page's content depends on those of its links.
            self.titles[page.id], self.looks[page.id] = _short(digest(page.title)), _short(page.look)
            self.marks[page.id] |= IS_COMPARED
        self.forget_caches()
        for page in self.each(ids):
            content, title, folder = page.work_out_content(), digest(page.title), "/".join(page.address.names)
            self.compared.add(page.id, content, title, page.place, folder, has_fields=bool(page.fields))
            for base in page.bases:
                if len(added := page.address.pairs - base.address.pairs) == 1:
                    self.compared.add_variation(base.id, next(iter(added))[0], rank(page.key), page.id)
        self._not_shown += ids

    def first_shown(self, page: "Page") -> set[int]:
        """Those of its texts and pictures that no plainer page has."""
        content = page.content
        if not self._has_shown_sample:  # So that a box's quote of the day is no news on a filter.
            self._has_shown_sample = True
            for each in self.each(self._sample):
                self.compared.add_showing(each.digests(), rank(each.key), each.content if each.has(IS_COMPARED) else 0)
        if self._not_shown:
            ids, self._not_shown = self._not_shown, array("I")
            for each in self.each(ids):
                self.compared.add_showing(each.digests(), rank(each.key), each.content)
        return self.compared.first_shown_by(page.digests(), content)


def _short(long_digest: int) -> int:
    return long_digest >> 31 | 1


class Page:
    def __init__(self, row: Row, site: Pages) -> None:
        self.row, self.site, self.id, self.key = row, site, row.id, row.key
        self.verdict: Verdict | None = None

    def has(self, mark: int) -> bool:
        return bool(self.site.marks[self.id] & mark)

    # Its address.

    @property
    def address(self) -> relations.Address:
        return address(self.key)

    @property
    def link_ids(self) -> "array[int]":
        return unpack_links(self.row.links or b"")

    @cached_property
    def bases(self) -> list["Page"]:
        """Only those that could be listed in its place."""
        return self.site.bases(self.key, IS_INDEXABLE)

    @property
    def ancestors(self) -> list["Page"]:
        """Its bases, and theirs."""
        return [*self.bases, *self.bases[0].ancestors] if self.bases else []

    @cached_property
    def place(self) -> str:
        return relations.place(self.key, self.bases[0].key if self.bases else None)

    @cached_property
    def family(self) -> str:
        return relations.family(self.key)

    @property
    def is_combination(self) -> bool:
        """Of two things that the site offers one by one, such as a colour and a size."""
        pairs = [base.address.pairs for base in self.bases] if len(self.address.pairs) > 1 else []
        return any(not one <= other for one, other in combinations(pairs, 2))

    # What it shows, less the template.

    @cached_property
    def outline(self) -> Outline:
        return self.site.outline(self.id) if self.row.is_html else Outline(title=str(self.row.title_digest))

    @cached_property
    def heading(self) -> str:
        return next((each for each in self.outline.headings if digest(each) not in self.site.template), "")

    @property
    def title(self) -> str:
        return f"{self.outline.title} {self.heading}"

    @cached_property
    def texts(self) -> list[Text]:
        template = self.site.template
        return [text for text in self.outline.texts if text.digest not in template]

    @cached_property
    def said(self) -> list[Text]:
        """Its texts beside the title."""
        heading = digest(self.heading)
        return [text for text in self.texts if text.size and text.digest != heading]

    @cached_property
    def pictures(self) -> set[int]:
        return self.outline.pictures - self.site.template

    @property
    def fields(self) -> set[str]:
        return self.outline.fields - self.site.template

    @cached_property
    def items(self) -> set[str]:
        """Where it leads, but for its own variations."""
        return self._links_to_others(self.site.titles, _short(digest(self.title)))

    @property
    def is_list(self) -> bool:
        return len(self.items) >= DOZEN / 3

    @property
    def leads_to_pages(self) -> bool:
        """As even the narrowest filter does. A product's basket link is no page."""
        others = self.items - {each.key for each in self.ancestors}
        return any(self.site.marks[self.site.id_of(item)] & IS_INDEXABLE for item in others)

    @cached_property
    def shown(self) -> set[int | str]:
        """What a list shows: its items, and any sentences."""
        return {*self.items, *(text.digest for text in self.texts if text.size >= SENTENCE_CHARS)}

    def _links_to_others(self, looks: Sequence[int], own_look: int) -> set[str]:
        """A link to its own path counts if it keeps none of its parameters, and what it leads to looks different."""
        path, pairs, id_of = location(self.key), self.address.pairs, self.site.id_of

        def is_variation(link: str) -> bool:
            return bool(pairs & address(link).pairs) or looks[id_of(link)] in (0, own_look)

        links = self.outline.links.keys() - self.site.template
        return {link for link in links if location(link) != path or not is_variation(link)}

    # Compared with others.

    @cached_property
    def look(self) -> int:
        """A digest of its title, texts and pictures."""
        return digest(repr((self.title, [text.digest for text in self.texts], sorted(self.pictures))))

    def work_out_content(self) -> int:
        """A digest that copies share. They may link each other."""
        site, look = self.site, _short(self.look)
        links = [link for link in self._links_to_others(site.looks, look) if site.looks[site.id_of(link)] != look]
        return digest(repr((self.look, sorted(links))))

    @cached_property
    def content(self) -> int:
        if not self.has(IS_COMPARED):
            self.site.compare([self.id])
        return self.site.compared.content(self.id)

    def namesakes(self) -> Iterator["Page"]:
        """The other pages with its title, at its place or above it, that are no copies of it."""
        names = self.address.names
        folders = ("/".join(names[:count]) for count in range(len(names) + 1))
        ids = self.site.compared.namesakes(digest(self.title), self.content, self.place, folders)
        return filter(None, map(self.site.get, ids))

    @cached_property
    def added(self) -> list[Text]:
        """What it says that its ancestors do not."""
        known = {text.digest for each in self.ancestors for text in each.texts}
        return [text for text in self.said if text.digest not in known]

    @cached_property
    def whole_text(self) -> int | None:
        """A digest of all that it says or, under an ancestor's title, of all that it adds."""
        if not self.bases or not self.added:
            return None
        return digest(repr(self.added if any(each.title == self.title for each in self.ancestors) else self.said))

    def digests(self) -> set[int]:
        texts = (each for text in self.texts for each in (text.digest, text.wording))
        return {*texts, *self.pictures, *filter(None, [self.whole_text])}

    @cached_property
    def new(self) -> set[int]:
        return self.site.first_shown(self)
