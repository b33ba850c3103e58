"""Catalogued names to pick from while writing a rule."""

from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from airflow_provider_nilus.catalog.browse.tables import full_name_field
from airflow_provider_nilus.catalog.browse.view import View
from airflow_provider_nilus.catalog.tables.inventory import Level, entities, sightings
from airflow_provider_nilus.catalog.tables.runs import pipelines

MOST_NAMES = 50

Picked = Literal["platform", "databases", "schemas", "datasets", "tables"]
_LEVELS = {
    "databases": (Level.DATABASE, entities.c.database),
    "schemas": (Level.SCHEMA, entities.c.schema),
    "datasets": (Level.TABLE, entities.c.name),
    "tables": (Level.TABLE, full_name_field()),
}


@dataclass(frozen=True)
class Within:
    """Names as a rule has them: case is ignored, * is any text, and an empty list is any name."""

    platform: list[str]
    databases: list[str]
    schemas: list[str]


def names_to_pick(view: View, picked: Picked, containing: str, within: Within) -> list[str]:
    ours = view.sees_pipeline(pipelines.c.id)
    name: sa.ColumnElement[str]
    if picked == "platform":
        name = pipelines.c.name
        query = sa.select(name).where(ours)
    else:
        level, name = _LEVELS[picked]
        chosen = sa.select(pipelines.c.id).where(ours, _fits(pipelines.c.name, within.platform))
        seen = sightings.c.entity_id == entities.c.id, sightings.c.pipeline_id.in_(chosen)
        query = sa.select(name).where(entities.c.level == level.value, sa.exists().where(*seen))
        query = query.where(entities.c.dropped_at.is_(None))
        if level is not Level.DATABASE:
            query = query.where(_fits(entities.c.database, within.databases))
        if level is Level.TABLE:
            query = query.where(_fits(entities.c.schema, within.schemas))
    if containing:
        query = query.where(name.icontains(containing, autoescape=True))
    return list(view.connection.scalars(query.distinct().order_by(name).limit(MOST_NAMES)))


def _fits(column: sa.ColumnElement[str], names: list[str]) -> sa.ColumnElement[bool]:
    escaped = (name.replace("/", "//").replace("%", "/%").replace("_", "/_") for name in names)
    fitting = [column.ilike(name.replace("*", "%"), escape="/") for name in escaped]
    return sa.or_(*fitting) if fitting else sa.true()
