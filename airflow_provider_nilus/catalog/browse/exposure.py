"""For each kind of personal data: where it lives, where it flows, and who read it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from airflow_provider_nilus.catalog.browse.exposure_flows import Flow, exits_of, flows_of
from airflow_provider_nilus.catalog.browse.exposure_places import Place, places_of
from airflow_provider_nilus.catalog.browse.exposure_readers import Reader, Saw, readers_of
from airflow_provider_nilus.catalog.browse.observed import Observed, observed_days
from airflow_provider_nilus.catalog.browse.remembering import remembered
from airflow_provider_nilus.catalog.browse.view import View
from airflow_provider_nilus.catalog.labels import known_labels, require_labels
from airflow_provider_nilus.model.periods import last_days
from airflow_provider_nilus.model.tags import Sensitivity


@dataclass(frozen=True)
class Exposure:
    """Users and tasks count if they read a column that holds it. With gaps there may be more."""

    label: str
    sensitivity: Sensitivity
    tables: int
    found_columns: int
    inherited_columns: int
    exports: int  # stages, files and uncatalogued tables that it reaches or may reach
    users: int | None  # none if the viewer may audit none of the tables
    tasks: int
    has_unnamed_readers: bool  # history names neither their user nor their task
    audited_tables: int  # whose users the viewer may learn
    observed_tables: int  # on every day of the period
    least_observed: Observed  # the table with the fewest whole days


@dataclass(frozen=True)
class LabelExposure:
    summary: Exposure | None  # none if no column holds it
    places: list[Place]  # where it was found or confirmed
    flows: list[Flow]
    readers: list[Reader]


@remembered(16)
def list_exposure(view: View, service_id: int | None, days: int) -> list[Exposure]:
    """The most sensitive first, then the most widespread."""
    places = places_of(view, None, service_id)
    audited = view.auditable({place.table.id for place in places})
    readers = readers_of(view, places, audited, last_days(days).first_day)
    return _summaries(view, places, audited, readers, days)


@remembered(2)
def label_exposure(view: View, label: str, service_id: int | None, days: int) -> LabelExposure:
    require_labels(view.connection, [label])
    places = places_of(view, label, service_id)
    audited = view.auditable({place.table.id for place in places})
    readers = readers_of(view, places, audited, last_days(days).first_day)
    return LabelExposure(
        next(iter(_summaries(view, places, audited, readers, days)), None),
        [place for place in places if not place.is_inherited],
        flows_of(view, places),
        readers.get(label, []),
    )


def _summaries(
    view: View,
    places: Sequence[Place],
    audited: set[int],
    readers: Mapping[str, Sequence[Reader]],
    days: int,
) -> list[Exposure]:
    table_ids = {place.table.id for place in places}
    observed = observed_days(view, table_ids, last_days(days))
    by_label: dict[str, list[Place]] = defaultdict(list)
    for place in places:
        by_label[place.label].append(place)
    exports: dict[str, set[int]] = defaultdict(set)
    for way in exits_of(view, places):
        exports[way.source.label].add(way.table.id)

    levels = known_labels(view.connection)

    def summary(label: str, held: Sequence[Place]) -> Exposure:
        tables = {place.table.id for place in held}
        inherited = sum(place.is_inherited for place in held)
        saw = [reader for reader in readers.get(label, ()) if reader.saw is Saw.COLUMN]
        return Exposure(
            label,
            levels[label],
            len(tables),
            len(held) - inherited,
            inherited,
            len(exports[label]),
            len({reader.user for reader in saw} - {""}) if tables & audited else None,
            len({(reader.dag_id, reader.task_id, reader.model) for reader in saw} - {("", "", "")}),
            any(not reader.name for reader in saw),
            len(tables & audited),
            sum(observed[key].complete for key in tables),
            min((observed[key] for key in sorted(tables)), key=lambda each: each.whole),
        )

    found = [summary(label, held) for label, held in by_label.items()]
    return sorted(found, key=lambda e: (list(Sensitivity).index(e.sensitivity), -e.tables, e.label))
