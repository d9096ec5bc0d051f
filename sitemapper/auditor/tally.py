"""How often something happened, and the first case, which is all that a note or a warning tells."""

from typing import Generic, TypeVar

T = TypeVar("T")


class Tally(Generic[T]):
    count = 0
    example: T  # Once there is one.

    def add(self, example: T, count: int = 1) -> None:
        if not self.count:
            self.example = example
        self.count += count

    def __bool__(self) -> bool:
        return self.count > 0
