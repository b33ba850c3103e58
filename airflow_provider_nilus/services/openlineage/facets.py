"""What is said of a dataset, as the plain JSON of the specification's facets."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from airflow_provider_nilus.catalog.bulk import Record
from airflow_provider_nilus.catalog.lookup import KnownColumn, known_table
from airflow_provider_nilus.catalog.publishing.facts import Structure, Tables
from airflow_provider_nilus.model.edges import Role
from airflow_provider_nilus.model.inventory import NestedField, TableKind, TypeFamily
from airflow_provider_nilus.model.profiles import Measure
from airflow_provider_nilus.services.openlineage.names import Name, Names
from airflow_provider_nilus.stages.profiler.privacy import known_reason

Json = dict[str, Any]

LIFECYCLE = "lifecycleStateChange"
_SUBTYPES = {
    Role.COPIED: "IDENTITY",
    Role.TRANSFORMED: "TRANSFORMATION",
    Role.AGGREGATED: "AGGREGATION",
    Role.FILTER: "FILTER",
    Role.JOIN: "JOIN",
    Role.GROUP: "GROUP_BY",
}
_TRANSFORMATIONS = {
    role.value: {"type": "DIRECT" if role.is_direct else "INDIRECT", "subtype": subtype}
    for role, subtype in _SUBTYPES.items()
}
_TYPES = {
    TableKind.TABLE.value: {"datasetType": "TABLE"},
    TableKind.VIEW.value: {"datasetType": "VIEW"},
    TableKind.MATERIALIZED_VIEW.value: {"datasetType": "VIEW", "subType": "MATERIALIZED"},
    TableKind.STREAM.value: {"datasetType": "STREAM"},
}
_NUMBERS = TypeFamily.INTEGER, TypeFamily.DECIMAL, TypeFamily.FLOAT


def structure_facets(table_id: int, structure: Structure, names: Names) -> Json:
    fields = [
        _present(
            name=column.name,
            type=column.type,
            description=text.text if (text := structure.descriptions.get(key)) else column.comment,
            ordinal_position=position,
            fields=_nested(column.fields) if column.fields else None,
        )
        for position, (key, column) in enumerate(structure.columns.get(table_id, ()), 1)
    ]
    return _present(
        schema={"fields": fields} if fields else None,
        columnLineage=_column_lineage(table_id, structure, names),
    )


def table_facets(row: Record, tables: Tables, names: Names) -> Json:
    """All but those of `structure_facets`."""
    is_dropped = row.dropped_at is not None
    text = edited.text if (edited := tables.descriptions.get(row.id)) else row.comment
    tags = list(_tags(row, tables, names.vendor(row)))
    alias = names.in_catalog(row)
    other_type = {"datasetType": "TABLE", "subType": row.kind.removesuffix("_table").upper()}
    return _present(
        datasetType=_TYPES.get(row.kind, other_type),
        documentation={"description": text} if text else None,
        ownership={"owners": [{"name": row.owner}]} if row.owner else None,
        tags={"tags": tags} if tags else None,
        dataQualityMetrics=None if is_dropped else _statistics(row, tables),
        symlinks=(
            None
            if alias == names.of(row)
            else {"identifiers": [alias._asdict() | {"type": "TABLE"}]}
        ),
        lifecycleStateChange={LIFECYCLE: "DROP"} if is_dropped else None,
    )


def _present(**values: object) -> Json:
    return {key: value for key, value in values.items() if value is not None}


def _nested(fields: Sequence[NestedField]) -> list[Json]:
    root: Json = {}
    nodes: dict[tuple[str, ...], Json] = {}
    for path, type_, comment in fields:
        nodes[path] = _present(name=path[-1], type=type_, description=comment)
        nodes.get(path[:-1], root).setdefault("fields", []).append(nodes[path])
    return list(root["fields"])


def _column_lineage(table_id: int, structure: Structure, names: Names) -> Json | None:
    # Several origins may tell of one edge, and the first that knows its expression is kept.
    found: dict[str, dict[tuple[Name, str], dict[str, Json]]] = defaultdict(dict)
    edges = [edge for edge in structure.edges.get(table_id, ()) if edge.source_column]
    sources = {key: names.of(structure.sources[key]) for key in {e.source_id for e in edges}}
    for edge in sorted(edges, key=lambda e: (e.target_column, not e.expression, e.origin)):
        source = sources[edge.source_id], edge.source_column
        how = _TRANSFORMATIONS[edge.role] | _present(description=edge.expression)
        found[edge.target_column].setdefault(source, {}).setdefault(edge.role, how)
    inputs = {
        column: [
            {**name._asdict(), "field": field, "transformations": [how[r] for r in sorted(how)]}
            for (name, field), how in sorted(feeding.items())
        ]
        for column, feeding in found.items()
    }
    if not inputs:
        return None
    fields = {column: {"inputFields": feeding} for column, feeding in inputs.items() if column}
    return _present(fields=fields, dataset=inputs.get(""))


def _tags(row: Record, tables: Tables, vendor: str) -> Iterator[Json]:
    for key, value in sorted((row.tags or {}).items()):
        yield {"key": key, "value": value or "", "source": vendor}
    for column_id, column in tables.structure.columns.get(row.id, ()):
        for key, value in sorted((column.tags or {}).items()):
            yield {"key": key, "value": value or "", "source": vendor, "field": column.name}
        for path, label in sorted({(t.path, t.label) for t in tables.tags.get(column_id, ())}):
            field = f"{column.name}.{path}" if path else column.name
            yield {"key": "pii", "value": label, "source": "NILUS", "field": field}


def _statistics(row: Record, tables: Tables) -> Json | None:
    profile = tables.profiles.get(row.id)
    rows = profile.row_count if profile and row.row_count is None else row.row_count
    if rows is None and row.size_bytes is None:
        return None
    metrics = {}
    table = known_table(row)
    for known in tables.structure.columns.get(row.id, ()):
        if profile and (column := profile.columns.get(known.id)):
            # The source may have tagged it since a stage last erased values.
            is_open = column.revealing and not known_reason(table, known, tables.tags)
            metrics[known.column.name] = _present(
                nullCount=_number(column.figures.get("null_count")),
                distinctCount=_number(column.figures.get("distinct_count")),
                **(_values(known, column.revealing) if is_open else {}),
            )
    return _present(rowCount=rows, bytes=row.size_bytes, columnMetrics=metrics)


def _values(known: KnownColumn, revealing: Mapping[str, Measure]) -> Json:
    """The specification has room for numbers only."""
    if known.column.family not in _NUMBERS:
        return {}
    values: Json = {name: _number(revealing.get(name)) for name in ("min", "max")}
    if quartiles := revealing.get("quartiles"):
        values["quantiles"] = dict(zip(("0.25", "0.5", "0.75"), quartiles.value, strict=True))
    return values


def _number(measure: Measure | None) -> float | None:
    value = measure.value if measure else None
    if isinstance(value, str):  # a decimal, or a date from before the column was retyped
        try:
            value = float(value)
        except ValueError:
            return None
    return value if isinstance(value, int | float) and math.isfinite(value) else None
