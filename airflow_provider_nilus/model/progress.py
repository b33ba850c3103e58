"""How far a stage has got. The stage writes it, and the thread that watches the stage reads it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from airflow_provider_nilus.model.errors import NilusError
from airflow_provider_nilus.model.report import printable

Item = TypeVar("Item")


@dataclass(slots=True)
class Step:
    """
    >>> print(Step("reading", "tables", total=4000, done=1000))
    reading, 1,000 of 4,000 tables (25%)
    """

    doing: str
    unit: str = ""
    total: int = 0  # 0: unknown
    done: int = 0

    def __str__(self) -> str:
        doing, done = printable(self.doing), self.done
        if self.total:
            return f"{doing}, {done:,} of {self.total:,} {self.unit} ({100 * done // self.total}%)"
        return f"{doing}, {done:,} {self.unit} so far" if self.unit else doing


class Progress:
    def __init__(self) -> None:
        self.step = Step("connecting")
        self.stopped_by: NilusError | None = None  # once set, the next move raises it

    def begin(self, doing: str, unit: str = "", total: int = 0) -> None:
        self.raise_if_stopped()
        self.step = Step(doing, unit, total)

    def advance(self, count: int = 1) -> None:
        self.raise_if_stopped()
        self.step.done += count

    def over(self, items: Iterable[Item]) -> Iterator[Item]:
        """An item counts as done when the next one is asked for."""
        for item in items:
            yield item
            self.advance()

    def raise_if_stopped(self) -> None:
        if self.stopped_by is not None:
            raise self.stopped_by from None
