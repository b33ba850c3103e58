"""The labels that a catalog knows: the built-in ones, and those of projects' detectors."""

from collections.abc import Iterable, Mapping

import sqlalchemy as sa

from airflow_provider_nilus.catalog.bulk import upsert
from airflow_provider_nilus.catalog.tables.tags import own_labels
from airflow_provider_nilus.model.errors import UnknownLabelError
from airflow_provider_nilus.model.tags import Label, Sensitivity

_BUILT_IN = {label.value: label.sensitivity for label in Label}


def known_labels(connection: sa.Connection) -> dict[str, Sensitivity]:
    rows = connection.execute(sa.select(own_labels))
    return {row.label: Sensitivity(row.sensitivity) for row in rows} | _BUILT_IN


def require_labels(connection: sa.Connection, labels: Iterable[str | None]) -> None:
    if unknown := {label for label in labels if label is not None and label not in _BUILT_IN}:
        known = known_labels(connection)
        if not unknown <= known.keys():
            raise UnknownLabelError(f"a PII label must be one of {', '.join(sorted(known))}")


def note_labels(connection: sa.Connection, labels: Mapping[str, Sensitivity]) -> None:
    """A label stays when its detector goes, since people's verdicts on it do."""
    known = known_labels(connection) if labels else {}
    rows = [
        {"label": label, "sensitivity": sensitivity.value}
        for label, sensitivity in sorted(labels.items())
        if label not in _BUILT_IN and known.get(label) is not sensitivity
    ]
    upsert(connection, own_labels, rows, ("label",))
