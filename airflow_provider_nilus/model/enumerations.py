"""Columns with few distinct values, as a profile shows them."""

from dataclasses import dataclass
from typing import Any

from airflow_provider_nilus.model.inference import Enumerations
from airflow_provider_nilus.model.inventory import TypeFamily
from airflow_provider_nilus.model.profiles import Accuracy, Aggregate, TableProfile, Withheld

# A boolean has few values by its type, and a date only until more days have been loaded.
_FAMILIES = (TypeFamily.TEXT, TypeFamily.INTEGER, TypeFamily.DECIMAL)


@dataclass(frozen=True)
class FewValues:
    distinct_count: int
    accuracy: Accuracy  # of the count; a sample may have missed rare values
    values: list[Any]  # those that the profile holds, the commonest first
    is_complete: bool  # the column is known to have no other value, nulls aside
    withheld: Withheld | None

    @property
    def summary(self) -> str:
        """
        >>> FewValues(3, Accuracy.SAMPLED, ["new", "paid"], False, None).summary
        '3 values in a sample, including new, paid'
        """
        count = f"{self.distinct_count:,} values"
        count = {
            Accuracy.APPROXIMATE: f"about {count}",
            Accuracy.SAMPLED: f"{count} in a sample",
        }.get(self.accuracy, count)
        if self.withheld:
            return f"{count}, withheld ({self.withheld})"
        listed = ", ".join(map(str, self.values))
        if self.is_complete:
            return f"{count}: {listed}"
        return f"{count}, including {listed}" if self.values else count


def few_values(
    profile: TableProfile, column_id: int, family: TypeFamily, plugin: Enumerations
) -> FewValues | None:
    """`min_rows` counts the rows that were read and had a value. A constant is no enumeration."""
    column = profile.columns.get(column_id)
    if column is None or family not in _FAMILIES or not profile.row_count:
        return None
    distinct, nulls = column.figures.get(Aggregate.DISTINCT), column.figures.get(Aggregate.NULLS)
    if distinct is None:
        return None
    filled = profile.row_count - (nulls.value if nulls else 0)
    seen = filled * profile.scanned_rows / profile.row_count
    frequent = column.revealing.get(Aggregate.FREQUENT)
    values = [entry["value"] for entry in frequent.value] if frequent else []
    count = max(distinct.value, len(values))
    # Values that do not repeat are few only because the rows are.
    if not 1 < count <= plugin.max_values or seen < max(plugin.min_rows, 2 * count):
        return None
    is_exact = distinct.accuracy is Accuracy.EXACT
    is_complete = is_exact and len(values) == count
    if frequent and frequent.accuracy is Accuracy.EXACT and not is_exact and nulls:
        is_complete = nulls.accuracy is Accuracy.EXACT and filled == sum(
            entry["count"] for entry in frequent.value
        )
    if is_complete:
        return FewValues(len(values), Accuracy.EXACT, values, True, None)
    return FewValues(count, distinct.accuracy, values, False, column.withheld)
