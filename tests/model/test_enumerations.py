import pytest

from airflow_provider_nilus.model.enumerations import few_values
from airflow_provider_nilus.model.inference import Enumerations
from airflow_provider_nilus.model.inventory import TypeFamily
from airflow_provider_nilus.model.profiles import Accuracy, ColumnProfile, Measure, TableProfile


@pytest.mark.parametrize(
    ("scanned", "distinct", "accuracy", "counts", "summary"),
    [
        (1000, 2, "exact", (600, 400), "2 values: a, b"),
        (1000, 3, "exact", (600, 399), "3 values, including a, b"),
        (1000, 3, "approximate", (600, 400), "2 values: a, b"),
        (1000, 2, "approximate", (600, 399), "about 2 values, including a, b"),
        (200, 2, "sampled", (600, 400), "2 values in a sample, including a, b"),
        (99, 2, "sampled", (600, 400), None),
        (1000, 1, "exact", (1000,), None),
        (1000, 11, "exact", (600, 300), None),
    ],
)
def test_only_what_is_known_is_claimed(scanned, distinct, accuracy, counts, summary):
    counted = Accuracy.SAMPLED if scanned < 1000 else Accuracy.EXACT
    frequent = [{"value": value, "count": n} for value, n in zip("ab", counts, strict=False)]
    column = ColumnProfile(
        {
            "null_count": Measure(0, counted),
            "distinct_count": Measure(distinct, Accuracy(accuracy)),
        },
        {"frequent_values": Measure(frequent, counted)},
    )
    profile = TableProfile(1000, scanned, {7: column})

    found = few_values(profile, 7, TypeFamily.TEXT, Enumerations("enumerations", 10, 100))

    assert (found and found.summary) == summary
