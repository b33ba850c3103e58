"""The plugins that conclude from the catalog alone, and so cost the warehouse nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from airflow_provider_nilus.model.key_names import Naming


@dataclass(frozen=True)
class ForeignKeys:
    name: str
    min_score: float
    join_days: int
    suffixes: Sequence[str]
    prefixes: Sequence[str]

    @property
    def naming(self) -> Naming:
        return Naming(tuple(self.suffixes), tuple(self.prefixes))


@dataclass(frozen=True)
class Enumerations:
    name: str
    max_values: int
    min_rows: int
