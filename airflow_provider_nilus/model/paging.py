"""One page of a long list."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    next_offset: int | None  # None on the last page


@dataclass(frozen=True)
class Paging:
    offset: int = 0
    limit: int = 50

    @property
    def rows_to_fetch(self) -> int:
        """One more than a page, which tells whether there is a next one without counting."""
        return self.limit + 1

    def page(self, fetched: Sequence[T]) -> Page[T]:
        """`fetched` starts at the offset."""
        has_more = len(fetched) > self.limit
        return Page(list(fetched[: self.limit]), self.offset + self.limit if has_more else None)

    def cut(self, everything: Sequence[T]) -> Page[T]:
        """This page of a whole list.

        >>> Paging(offset=1, limit=2).cut("abcd")
        Page(items=['b', 'c'], next_offset=3)
        """
        return self.page(everything[self.offset : self.offset + self.rows_to_fetch])
