"""Weigh the evidence that one column refers to another."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from airflow_provider_nilus.model.inventory import TypeFamily
from airflow_provider_nilus.model.key_names import Candidate, fits
from airflow_provider_nilus.model.profiles import Accuracy, Aggregate, TableProfile
from airflow_provider_nilus.model.words import squeezed

_ESTIMATE_ERROR = 0.05  # a few times that of the warehouses' distinct counts
_LEAST_ROWS = 2
_MANY_JOINS = 3
_JOIN_ALONE = 0.3


class Spread(NamedTuple):
    """What a profile says of a column's values. None of it reveals one."""

    distinct: int
    is_unique: bool
    is_sampled: bool


class Side(NamedTuple):
    name: str
    family: TypeFamily
    is_primary: bool  # declared, and alone
    is_part_of_primary: bool
    spread: Spread | None


class Score(NamedTuple):
    value: float
    reason: str


def spread_of(profile: TableProfile, column_id: int) -> Spread | None:
    figures = profile.columns[column_id].figures if column_id in profile.columns else {}
    distinct, nulls = figures.get(Aggregate.DISTINCT), figures.get(Aggregate.NULLS)
    if not distinct or not nulls or not profile.row_count:
        return None
    # Nulls are scaled to the whole table, and the distinct count is not.
    filled = (profile.row_count - nulls.value) * profile.scanned_rows / profile.row_count
    if filled < _LEAST_ROWS:
        return None
    slack = 0 if distinct.accuracy is Accuracy.EXACT else _ESTIMATE_ERROR
    is_sampled = profile.scanned_rows < profile.row_count
    return Spread(distinct.value, distinct.value >= filled * (1 - slack), is_sampled)


def weigh(own: Side, target: Side, named: Candidate | None, joins: int) -> Score | None:
    """None if the evidence rules the key out, or does not say which way it points."""
    if not fits(own.family, target.family):
        return None
    if named:
        parts = [Score(named.score, named.reason)]
    elif joins and _is_key(target) and not _is_key(own):
        parts = [Score(_JOIN_ALONE, "")]
    else:
        return None
    if joins:
        reason = f"joined in {joins:,} {'query' if joins == 1 else 'queries'}"
        parts.append(Score(0.25 if joins >= _MANY_JOINS else 0.05, reason))
    parts += _of_values(own, target)
    return _total(parts)


def _is_key(side: Side) -> bool:
    if side.is_primary or side.spread:
        return side.is_primary or bool(side.spread and side.spread.is_unique)
    return squeezed(side.name) == "id"


def _of_values(own: Side, target: Side) -> Iterator[Score]:
    theirs = target.spread
    if target.is_primary:
        yield Score(0.2, "the target is the primary key")
    elif theirs and theirs.is_unique:
        yield Score(0.15, "the target is unique" + " in a sample" * theirs.is_sampled)
    elif theirs:
        yield Score(-0.3, "but the target has repeated values")
    elif target.is_part_of_primary:
        yield Score(-0.3, "but the target is only part of the primary key")
    elif squeezed(target.name) == "id":
        yield Score(0.05, "the target is named as a key")
    # The two tables were profiled at different times, and either count may be an estimate.
    ours = own.spread
    if ours and theirs and not theirs.is_sampled and ours.distinct > theirs.distinct * 1.2 + 1:
        yield Score(-0.4, "but it has more distinct values than the target")


def _total(parts: Iterable[Score]) -> Score:
    values, reasons = zip(*parts, strict=True)
    return Score(round(min(max(sum(values), 0), 0.99), 2), "; ".join(filter(None, reasons)))
