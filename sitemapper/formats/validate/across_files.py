"""The faults that show only once every file has been seen. The URLs wait in temporary files, their keys in memory."""

import pickle
from array import array
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Generic, NamedTuple, TypeVar

from xxhash import xxh3_64_intdigest

from crawler.urls.spelling import identity, split_origin
from sitemapper.files import ScratchFile
from sitemapper.formats.validate.faults import Fault, FaultLog, Problem, quoted

T = TypeVar("T")

_BATCH_ROWS = 5_000
_BUCKETS = 256


def url_key(url: str) -> int:
    """The same number for all spellings of a resolved URL."""
    origin, path = split_origin(url)
    return xxh3_64_intdigest((origin + identity(path)).encode())


def _pair_key(source: int, target: int) -> int:
    return xxh3_64_intdigest(source.to_bytes(8) + target.to_bytes(8))


class _Position(NamedTuple):
    file: int
    line: int | None


class AcrossFiles:
    def __init__(self) -> None:
        self._files: list[str] = []
        self._pages = _Spool[tuple[int, int, int | None, bool, str]]()
        self._alternates = _Spool[tuple[int, int, int, int | None, str]]()
        self._page_keys, self._pair_keys = _Keys(), _Keys()

    def close(self) -> None:
        self._pages.close()
        self._alternates.close()

    def start_file(self, name: str) -> None:
        self._files.append(name)

    def add_page(self, url: str, line: int | None, *, is_news: bool) -> None:
        self._page_keys.add(key := url_key(url))
        self._pages.add((key, len(self._files) - 1, line, is_news, url))

    def add_alternate(self, page: str, url: str, line: int | None) -> None:
        source, target = url_key(page), url_key(url)
        self._pair_keys.add(_pair_key(source, target))
        self._alternates.add((source, target, len(self._files) - 1, line, url))

    def faults(self) -> Iterator[Fault]:
        self._page_keys.sort()
        self._pair_keys.sort()
        logs = [FaultLog(name) for name in self._files]
        for url, again, first in self._repeats():
            message = f"{quoted(url)} is a duplicate of line {first.line}"
            if again.file == first.file:
                logs[again.file].add(again.line, Problem(message, "List each URL once.", "warning"))
            else:  # Some sites keep their images or videos in files of their own.
                message += f" of {self._files[first.file]}"
                logs[again.file].add(again.line, Problem(message, "List each URL in one file.", "warning"))
        for source, target, file, line, url in self._alternates:
            if target in self._page_keys and _pair_key(target, source) not in self._pair_keys:
                remedy = "List each version in the other's entry: Google ignores a pair that is not reciprocal."
                logs[file].add(line, Problem(f"hreflang alternate {quoted(url)} does not link back", remedy, "warning"))
        for log in logs:
            yield from log

    def _repeats(self) -> Iterator[tuple[str, _Position, _Position]]:
        """A news file repeats URLs of the page files by design, so across files only like is compared with like."""
        repeated = self._page_keys.repeated()
        in_latest_file, as_page, as_news = (_Positions(len(repeated)) for _ in range(3))
        for key, file, line, is_news, url in self._pages if repeated else ():
            if key not in repeated:
                continue
            index, here, of_its_kind = repeated.index(key), _Position(file, line), as_news if is_news else as_page
            first = in_latest_file.get(index)
            if not first or first.file != file:
                in_latest_file.set(index, here)
                first = of_its_kind.get(index)
            if first:
                yield url, here, first
            if not of_its_kind.get(index):
                of_its_kind.set(index, here)


class _Positions:
    """A position, or none yet, for each of `count` URLs, in eight bytes."""

    def __init__(self, count: int) -> None:
        self._files, self._lines = array("i", [-1]) * count, array("I", [0]) * count

    def get(self, index: int) -> _Position | None:
        return _Position(self._files[index], self._lines[index] or None) if self._files[index] >= 0 else None

    def set(self, index: int, position: _Position) -> None:
        self._files[index], self._lines[index] = position.file, position.line or 0


class _Keys:
    """Keys in eight bytes each, where a set would take over sixty. Look-ups work only after `sort`."""

    def __init__(self) -> None:
        self._buckets = [array("Q") for _ in range(_BUCKETS)]  # Sorting makes a list of only one at a time.
        self._starts = [0]

    def add(self, key: int) -> None:
        self._buckets[key % _BUCKETS].append(key)

    def sort(self) -> None:
        for bucket in self._buckets:
            bucket[:] = array("Q", sorted(bucket))
        self._starts = list(accumulate(map(len, self._buckets), initial=0))

    def __len__(self) -> int:
        return self._starts[-1]

    def __contains__(self, key: int) -> bool:
        bucket = self._buckets[key % _BUCKETS]
        return (at := bisect_left(bucket, key)) < len(bucket) and bucket[at] == key

    def index(self, key: int) -> int:
        return self._starts[key % _BUCKETS] + bisect_left(self._buckets[key % _BUCKETS], key)

    def repeated(self) -> "_Keys":
        keys = _Keys()
        for bucket in self._buckets:
            for key in {key for key, following in pairwise(bucket) if key == following}:
                keys.add(key)
        keys.sort()
        return keys


class _Spool(Generic[T]):
    """Rows that are written once and then read once, in order."""

    def __init__(self) -> None:
        self._file = ScratchFile()
        self._batch: list[T] = []
        self._batches = 0

    def add(self, row: T) -> None:
        self._batch.append(row)
        if len(self._batch) == _BATCH_ROWS:
            pickle.dump(self._batch, self._file)
            self._batch, self._batches = [], self._batches + 1

    def __iter__(self) -> Iterator[T]:
        self._file.seek(0)
        for _ in range(self._batches):
            yield from pickle.load(self._file)
        yield from self._batch

    def close(self) -> None:
        self._file.close()
