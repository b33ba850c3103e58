"""PII tags as a reviewer meets them: one for each column and label, rejected ones too."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

import sqlalchemy as sa

from airflow_provider_nilus.catalog.browse.filters import matching
from airflow_provider_nilus.catalog.browse.tables import TableRef, ref_fields, table_ref
from airflow_provider_nilus.catalog.browse.view import View
from airflow_provider_nilus.catalog.bulk import Query, Record, select_in
from airflow_provider_nilus.catalog.labels import known_labels, require_labels
from airflow_provider_nilus.catalog.tables.inventory import columns, entities
from airflow_provider_nilus.catalog.tables.tags import findings, verdicts
from airflow_provider_nilus.catalog.tables.visits import visits
from airflow_provider_nilus.model.kinds import Stage
from airflow_provider_nilus.model.paging import Page, Paging
from airflow_provider_nilus.model.tags import Sensitivity, TagOrigin

MOST_COUNTED = 1000
_HIDDEN_TRAIL = "flows from a table whose DAG you may not read"


class ReviewState(StrEnum):
    UNREVIEWED = "unreviewed"
    CONFIRMED = "confirmed"
    REJECTED = "rejected"


@dataclass(frozen=True)
class PiiTag:
    """`origin`, `score` and `reason` are those of the surest finding."""

    label: str
    sensitivity: Sensitivity
    state: ReviewState
    origin: TagOrigin
    score: float | None
    reason: str | None
    fields: list[str]  # the nested fields in which it was found
    decided_by: str | None
    decided_at: datetime | None


@dataclass(frozen=True)
class TaggedColumn:
    table: TableRef
    column_id: int
    column: str
    type: str
    tag: PiiTag
    editable: bool


@dataclass(frozen=True)
class TagFilter:
    service: int | None = None
    table: int | None = None
    label: str | None = None
    state: ReviewState | None = None
    origin: TagOrigin | None = None


def tags_of(view: View, column_ids: Collection[int]) -> dict[int, list[PiiTag]]:
    """For columns that the viewer sees. Confirmed tags come first, and rejected ones last."""
    surest_first = sa.select(findings).order_by(findings.c.score.desc(), *findings.primary_key)
    found: dict[tuple[int, str], list[Record]] = defaultdict(list)
    for row in select_in(view.connection, surest_first, findings.c.column_id, column_ids):
        found[row.column_id, row.label].append(row)
    rows = select_in(view.connection, sa.select(verdicts), verdicts.c.column_id, column_ids)
    decided = {(row.column_id, row.label): row for row in rows}
    named = {key for surest, *_ in found.values() for key in surest.named_tables or ()}
    query = sa.select(entities.c.id).where(view.sees(entities.c.id))
    seen = {row.id for row in select_in(view.connection, query, entities.c.id, named)}
    tags: dict[int, list[PiiTag]] = defaultdict(list)
    levels = known_labels(view.connection)
    for key in found.keys() | decided.keys():
        tags[key[0]].append(_tag(key[1], levels[key[1]], found[key], decided.get(key), seen))
    return {column_id: sorted(listed, key=_rank) for column_id, listed in tags.items()}


def _tag(
    label: str,
    sensitivity: Sensitivity,
    found: Sequence[Record],
    verdict: "Record | None",
    seen: set[int],
) -> PiiTag:
    origin, score, reason = TagOrigin.PERSON, None, None
    if found:
        surest = found[0]
        origin, score = TagOrigin(surest.origin), surest.score
        reason = surest.reason if seen.issuperset(surest.named_tables or ()) else _HIDDEN_TRAIL
    return PiiTag(
        label,
        sensitivity,
        ReviewState(verdict.decision) if verdict else ReviewState.UNREVIEWED,
        origin,
        score,
        reason,
        sorted({row.path for row in found if row.path}),
        verdict.actor if verdict else None,
        verdict.decided_at if verdict else None,
    )


def _rank(tag: PiiTag) -> tuple[bool, bool, float, str]:
    rejected, unreviewed = tag.state is ReviewState.REJECTED, tag.state is ReviewState.UNREVIEWED
    return rejected, unreviewed, -(tag.score or 0), tag.label


def list_tags(view: View, wanted: TagFilter, paging: Paging) -> Page[TaggedColumn]:
    """Of live columns, in the order in which they were catalogued."""
    require_labels(view.connection, [wanted.label])
    keys = _keys(view, wanted)
    page = paging.page(view.rows(keys.order_by(*keys.selected_columns), paging))
    column_ids = {key for key, _ in page.items}
    query = sa.select(*ref_fields(), columns.c.id.label("key"), columns.c.name.label("column"))
    query = query.add_columns(columns.c.type).join_from(columns, entities)
    about = {row.key: row for row in select_in(view.connection, query, columns.c.id, column_ids)}
    editable = view.editable({row.id for row in about.values()})
    tags = tags_of(view, column_ids)

    def item(key: int, label: str) -> TaggedColumn:
        row, [tag] = about[key], [tag for tag in tags[key] if tag.label == label]
        return TaggedColumn(table_ref(row), key, row.column, row.type, tag, row.id in editable)

    return Page([item(*key) for key in page.items], page.next_offset)


def count_tags(view: View, wanted: TagFilter) -> int:
    """It stops at one more than `MOST_COUNTED`."""
    some = _keys(view, wanted).limit(MOST_COUNTED + 1).subquery()
    return view.connection.execute(sa.select(sa.func.count()).select_from(some)).scalar_one()


def _keys(view: View, wanted: TagFilter) -> Query:
    same = findings.c.column_id == verdicts.c.column_id, findings.c.label == verdicts.c.label
    # Each tag's first finding stands for it. DISTINCT would have SQLite sort all before any page.
    other = findings.alias()
    is_repeat = sa.exists().where(
        other.c.column_id == findings.c.column_id,
        other.c.label == findings.c.label,
        sa.tuple_(*other.c["origin", "path"]) < sa.tuple_(*findings.c["origin", "path"]),
        other.c.origin == findings.c.origin if wanted.origin else sa.true(),
    )
    unreviewed = _within(view, wanted, findings).where(~sa.exists().where(*same), ~is_repeat)
    decided = _within(view, wanted, verdicts)
    if wanted.origin:
        of_origin = findings.c.origin == wanted.origin.value
        unreviewed = unreviewed.where(of_origin)
        by_person = wanted.origin is TagOrigin.PERSON
        has_finding = sa.exists().where(*same)
        decided = decided.where(~has_finding if by_person else has_finding.where(of_origin))
    if wanted.state is None:
        return sa.select(sa.union_all(unreviewed, decided).subquery())
    if wanted.state is ReviewState.UNREVIEWED:
        return unreviewed
    return decided.where(verdicts.c.decision == wanted.state.value)


def _within(view: View, wanted: TagFilter, tags: sa.Table) -> Query:
    query = sa.select(*tags.c["column_id", "label"]).select_from(tags.join(columns).join(entities))
    chosen = (
        (entities.c.service_id, wanted.service),
        (columns.c.table_id, wanted.table),
        (tags.c.label, wanted.label),
    )
    return query.where(
        columns.c.dropped_at.is_(None),
        entities.c.dropped_at.is_(None),
        view.sees(entities.c.id),
        *matching(*chosen),
    )


def is_classified(view: View, wanted: TagFilter) -> bool:
    """Whether the classifier has come to any of the viewer's tables in that source or table."""
    query = sa.select(visits.c.table_id).join(entities).where(view.sees(entities.c.id))
    query = query.where(visits.c.stage == Stage.CLASSIFICATION.value)
    if wanted.service is not None:
        query = query.where(entities.c.service_id == wanted.service)
    if wanted.table is not None:
        query = query.where(entities.c.id == wanted.table)
    return view.connection.scalar(query.limit(1)) is not None
