"""Schedule a DAG on what a pipeline finds. Nothing here opens the catalog or reads a secret."""

from collections.abc import Iterable, Mapping
from typing import Any

from airflow.sdk import Asset

from airflow_provider_nilus.model.errors import SettingsError
from airflow_provider_nilus.model.events import Topic, asset_name
from airflow_provider_nilus.model.wording import shown

__all__ = ["changes_in", "new_pii", "schema_changes"]


def schema_changes(pipeline: str, table: str | None = None) -> Asset:
    """The asset for changes in all that a pipeline catalogs, or in one `database.schema.table`."""
    return _asset(pipeline, Topic.SCHEMA, table)


def new_pii(pipeline: str, table: str | None = None) -> Asset:
    """The asset for columns that gain a PII label, anywhere or in one `database.schema.table`."""
    return _asset(pipeline, Topic.PII, table)


def changes_in(triggering_asset_events: Mapping[Any, Iterable[Any]]) -> list[dict[str, Any]]:
    """The changes that are attached to a run's events, each once. Others' events are left out."""
    changes = {
        change["id"]: change
        for events in triggering_asset_events.values()
        for event in events
        if event.extra.get("topic") in list(Topic)
        for change in event.extra.get("changes", ())
    }
    return list(changes.values())


def _asset(pipeline: str, topic: Topic, table: str | None) -> Asset:
    if not pipeline.strip():
        raise SettingsError("the pipeline's name is empty; give the `name` in its file")
    if table is not None and table.count(".") < 2:
        raise SettingsError(
            f"the table {shown(table)} would never match; write it as database.schema.table"
        )
    return Asset(asset_name(pipeline, topic, table))
