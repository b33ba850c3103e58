"""Metric groups: what to ask of a column, and the figures to make of the answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from airflow_provider_nilus.model.inventory import TypeFamily
from airflow_provider_nilus.model.profiles import QUANTILES, Aggregate, Measure

Measures = Mapping[Aggregate, Measure]

# Any figure made from one of these is withheld with them, whichever group makes it.
REVEALING = frozenset(
    Aggregate[name] for name in ("MIN", "MAX", "MEAN", "STDDEV", "QUANTILES", "FREQUENT")
)

_NUMBERS = (TypeFamily.INTEGER, TypeFamily.DECIMAL, TypeFamily.FLOAT)
_TIMES = (TypeFamily.DATE, TypeFamily.TIME, TypeFamily.TIMESTAMP)
_OF_TEXT = (Aggregate.MIN_LENGTH, Aggregate.MAX_LENGTH, Aggregate.MEAN_LENGTH, Aggregate.BLANKS)

# Vendors refuse to compare or group nested, variant and geographic values: they get nulls alone.
# Text has no minimum or maximum, which would be somebody's value.
FAMILIES_OF: Mapping[Aggregate, tuple[TypeFamily, ...]] = {
    Aggregate.NULLS: tuple(TypeFamily),
    Aggregate.DISTINCT: (*_NUMBERS, *_TIMES, TypeFamily.TEXT, TypeFamily.BOOLEAN),
    **dict.fromkeys((Aggregate.MIN, Aggregate.MAX), (*_NUMBERS, *_TIMES)),
    **dict.fromkeys((Aggregate.MEAN, Aggregate.STDDEV, Aggregate.QUANTILES), _NUMBERS),
    **dict.fromkeys((Aggregate.ZEROS, Aggregate.NEGATIVES), _NUMBERS),
    Aggregate.NOT_FINITE: (TypeFamily.FLOAT,),
    Aggregate.TRUES: (TypeFamily.BOOLEAN,),
    **dict.fromkeys(_OF_TEXT, (TypeFamily.TEXT,)),
    Aggregate.FREQUENT: (TypeFamily.TEXT, TypeFamily.INTEGER, TypeFamily.DECIMAL, TypeFamily.DATE),
}


class MetricGroup(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def families(self) -> Sequence[TypeFamily]: ...

    @property
    def aggregates(self) -> Sequence[Aggregate]: ...

    def figures(self, measures: Measures) -> Mapping[str, Measure]:
        """`measures` has those of its aggregates that could be computed."""


@dataclass(frozen=True)
class Plain:
    """Each aggregate is a figure as it is."""

    name: str
    families: tuple[TypeFamily, ...]
    aggregates: tuple[Aggregate, ...]

    def figures(self, measures: Measures) -> Mapping[str, Measure]:
        return {aggregate.value: measure for aggregate, measure in measures.items()}


@dataclass(frozen=True)
class Distribution:
    """Quartiles, and the bounds of ten buckets that each hold a tenth of the values."""

    name: str
    families: tuple[TypeFamily, ...] = _NUMBERS
    aggregates: tuple[Aggregate, ...] = (Aggregate.MIN, Aggregate.MAX, Aggregate.QUANTILES)

    def figures(self, measures: Measures) -> Mapping[str, Measure]:
        if any(a not in measures or measures[a].value is None for a in self.aggregates):
            return {}
        low, high = float(measures[Aggregate.MIN].value), float(measures[Aggregate.MAX].value)
        quantiles, accuracy = measures[Aggregate.QUANTILES]
        # An estimate can lie outside the values.
        at = {q: min(max(x, low), high) for q, x in zip(QUANTILES, quantiles, strict=True)}
        return {
            "quartiles": Measure([at[0.25], at[0.5], at[0.75]], accuracy),
            "histogram": Measure([low, *(at[n / 10] for n in range(1, 10)), high], accuracy),
        }


@dataclass(frozen=True)
class FrequentValues:
    name: str
    most_values: int
    min_count: int
    families: tuple[TypeFamily, ...] = FAMILIES_OF[Aggregate.FREQUENT]
    aggregates: tuple[Aggregate, ...] = (Aggregate.FREQUENT,)

    def figures(self, measures: Measures) -> Mapping[str, Measure]:
        counted, accuracy = measures.get(Aggregate.FREQUENT, ((), None))
        kept = [entry for entry in counted if entry["count"] >= self.min_count][: self.most_values]
        return {Aggregate.FREQUENT.value: Measure(kept, accuracy)} if kept and accuracy else {}


def _plain(*aggregates: Aggregate) -> Callable[[str], MetricGroup]:
    return partial(Plain, families=FAMILIES_OF[aggregates[0]], aggregates=aggregates)


nulls = _plain(Aggregate.NULLS)
distinct = _plain(Aggregate.DISTINCT)
extremes = _plain(Aggregate.MIN, Aggregate.MAX)
moments = _plain(Aggregate.MEAN, Aggregate.STDDEV)
signs = _plain(Aggregate.ZEROS, Aggregate.NEGATIVES)
not_finite = _plain(Aggregate.NOT_FINITE)
truth = _plain(Aggregate.TRUES)
lengths = _plain(*_OF_TEXT)
