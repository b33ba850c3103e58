"""What the rules come to for one table, and where each part of it was said."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

from airflow_provider_nilus.model.digest import digest


class Layer(StrEnum):
    BASELINE = "baseline"
    PROJECT = "project baseline"
    RULE = "rule"


class Origin(NamedTuple):
    """
    >>> str(Origin(Layer.RULE, 3, 12)), str(Origin())
    ('rule 3 (line 12)', 'baseline')
    """

    layer: Layer = Layer.BASELINE
    rule: int | None = None  # its place in the file's list, from 1
    line: int | None = None  # in the project file

    def __str__(self) -> str:
        name = f"rule {self.rule}" if self.rule else str(self.layer)
        return f"{name} (line {self.line})" if self.line else name


class Exclusion(NamedTuple):
    reason: str  # continues a sentence that starts with the origin
    origin: Origin

    def __str__(self) -> str:
        return f"{self.origin} {self.reason}"


class Sample(NamedTuple):
    """One setting: an override replaces both parts. With both, `rows` caps the share.

    >>> str(Sample(rows=2000)), str(Sample(percent=25)), str(Sample(500, 0.5))
    ('2,000 rows', '25%', '0.5%, at most 500 rows')
    """

    rows: int | None = None
    percent: float | None = None

    def __str__(self) -> str:
        share = [f"{self.percent:g}%"] if self.percent else []
        rows = [f"{self.rows:,} rows"] if self.rows else []
        return ", at most ".join(share + rows)


@dataclass(frozen=True)
class Plugin:
    name: str
    uses: str
    active: bool = True
    params: Mapping[str, Any] = field(default_factory=dict, hash=False)  # lists are tuples

    @cached_property
    def digest(self) -> str:
        return digest(self.name, self.uses, self.active, sorted(self.params.items()))


@dataclass(frozen=True)
class TableSettings:
    sample: Sample
    budget_minutes: int
    read_views: bool
    plugins: tuple[Plugin, ...]  # in order, with the inactive ones
    # By "sample", "budget_minutes", "read_views", "plugin_order", "plugins.NAME.active" and
    # "plugins.NAME.params.KEY". What is absent is as the product ships it.
    origins: Mapping[str, Origin] = field(default_factory=dict, compare=False)

    def origin(self, setting: str) -> Origin:
        return self.origins.get(setting, Origin())
