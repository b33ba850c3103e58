"""What a stage did: logged, stored with the run, and returned as XCom."""

import logging
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from airflow_provider_nilus.model.kinds import Stage

# A report travels as XCom, so it names this many failures and warnings, and counts the rest.
MOST_NAMED = 100


class Failure(NamedTuple):
    object: str
    cause: str


@dataclass(slots=True)
class Report:
    """Counters are keyed by plural words, such as `tables` or `unchanged tables`."""

    pipeline: str
    stage: Stage
    read: Counter[str] = field(default_factory=Counter)
    written: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    failed: int = 0
    failures: list[Failure] = field(default_factory=list)
    failed_plugins: set[str] = field(default_factory=set)  # each is among `failures` once
    warnings: list[str] = field(default_factory=list)
    seconds: float = 0.0
    # Figures of one stage alone, such as the profiler's backlog.
    details: dict[str, int | float | str] = field(default_factory=dict)

    def fail(self, name: object, cause: object) -> None:
        self.failed += 1
        if len(self.failures) < MOST_NAMED:
            self.failures.append(Failure(str(name), str(cause)))

    def warn(self, message: str) -> None:
        if message not in self.warnings and len(self.warnings) < MOST_NAMED:
            self.warnings.append(message)

    def to_json(self) -> dict[str, Any]:
        return {
            "pipeline": self.pipeline,
            "stage": self.stage.value,
            "read": dict(+self.read),
            "written": dict(+self.written),
            "skipped": dict(+self.skipped),
            "failed": self.failed,
            "failures": [failure._asdict() for failure in self.failures],
            "warnings": self.warnings,
            "seconds": round(self.seconds, 3),
            "details": self.details,
        }

    def summary(self) -> list[tuple[int, str]]:
        """Lines for people, each with its log level. No name can forge a line."""
        lines = [f"{self.stage} of {self.pipeline} took {self.seconds:.1f} s"]
        for title, counts in (
            ("read", self.read),
            ("written", self.written),
            ("skipped", self.skipped),
        ):
            listed = ", ".join(f"{what} {count:,}" for what, count in (+counts).items())
            lines.append(f"  {title}: {listed or 'nothing'}")
        lines += [f"  {name.replace('_', ' ')}: {value}" for name, value in self.details.items()]
        troubles = [f"  warning: {warning}" for warning in self.warnings]
        troubles += [f"  failed: {name}: {cause}" for name, cause in self.failures]
        if unnamed := self.failed - len(self.failures):
            troubles.append(f"  failed: {unnamed:,} more")
        levels = (logging.INFO, lines), (logging.WARNING, troubles)
        return [(level, printable(line)) for level, texts in levels for line in texts]


def printable(text: str) -> str:
    r"""Users' text made safe for a log or a terminal.

    >>> print(printable("a\nb\x1b[2J"))
    a\nb\x1b[2J
    """
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def one_line(sql: str) -> str:
    """As `printable`, for text whose line breaks mean nothing."""
    return "".join(char if char.isprintable() else " " for char in sql)
