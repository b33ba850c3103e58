"""Judge every table of a source."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from airflow_provider_nilus.catalog.browse.observed import Observed, observed_days
from airflow_provider_nilus.catalog.browse.view import View
from airflow_provider_nilus.catalog.browse.waste.doubts import own_doubts, views_without_text
from airflow_provider_nilus.catalog.browse.waste.verdicts import Reason, Spread, Verdict, spread
from airflow_provider_nilus.catalog.tables.inventory import Level, entities
from airflow_provider_nilus.catalog.tables.lineage import edges
from airflow_provider_nilus.catalog.tables.usage import table_usage
from airflow_provider_nilus.catalog.tables.watches import feeds
from airflow_provider_nilus.model.inventory import TableKind
from airflow_provider_nilus.model.lineage import EdgeState
from airflow_provider_nilus.model.queries import Window

# Unlike `live_edges`, this keeps the edges of a column that has since been renamed.
HOLDS = edges.c.state != EdgeState.LAPSED.value


@dataclass(frozen=True)
class Judged:
    """`sizes` and `observed` have the live tables that the viewer sees; these alone are judged."""

    sizes: dict[int, int | None]
    observed: dict[int, Observed]
    own_doubts: dict[int, Reason]  # of used tables too, and of all that is not judged
    dropped: set[int]  # before the window, so that the edges into them count for nothing
    outcome: Spread[int]


class _Tables(NamedTuple):
    sizes: dict[int, int | None]
    unjudged: dict[int, Reason]
    dropped: set[int]
    hidden: set[int]


def judge_tables(view: View, service_id: int, window: Window) -> Judged:
    sizes, unjudged, dropped, hidden = _tables(view, service_id, window)
    observed = observed_days(view, sizes, window)
    doubts = own_doubts(view, service_id, window, observed) | unjudged
    # Whether a hidden table is used is not the viewer's to learn, so no use reaches or leaves it.
    sources = defaultdict(list)
    for target, source in _links(view, service_id, window, dropped):
        if source not in hidden:
            sources[target].append(source)
    outcome = spread(sources, _read(view, service_id, window) - hidden, doubts)
    textless = views_without_text(view, service_id, window)
    if any(outcome.verdict(key) is not Verdict.UNUSED for key in textless):
        blind = dict.fromkeys(sizes, Reason.HIDDEN_VIEW)
        doubts = blind | doubts
        unproven = {key: reason for key, reason in blind.items() if key not in outcome.used}
        outcome = outcome._replace(doubts=unproven | outcome.doubts)
    return Judged(sizes, observed, doubts, dropped, outcome)


def _tables(view: View, service_id: int, window: Window) -> _Tables:
    own = entities.c
    query = sa.select(own.id, own.kind, own.size_bytes, own.dropped_at, view.sees(own.id))
    query = query.where(own.service_id == service_id, own.level == Level.TABLE.value)
    found = _Tables({}, {}, set(), set())
    for key, kind, size, dropped_at, is_seen in view.connection.execute(query):
        if dropped_at and dropped_at < window.start:
            found.dropped.add(key)
        if kind == TableKind.LOCATION:
            found.unjudged[key] = Reason.EXPORTED
        elif not dropped_at and is_seen and kind != TableKind.UNKNOWN:
            found.sizes[key] = size
        else:
            found.unjudged[key] = Reason.OUT_OF_SIGHT
            if not is_seen:
                found.hidden.add(key)
    return found


def _read(view: View, service_id: int, window: Window) -> set[int]:
    """Today counts too."""
    used = table_usage.c
    is_read = sa.exists().where(
        used.table_id == entities.c.id, used.day >= window.first_day, used.uses > 0
    )
    query = sa.select(entities.c.id).where(entities.c.service_id == service_id, is_read)
    return set(view.connection.scalars(query))


def _links(
    view: View, service_id: int, window: Window, dropped: set[int]
) -> Iterator[tuple[int, int]]:
    """Each table and what feeds it: by lineage, and by the window's own statements."""
    ours = sa.select(entities.c.id).where(entities.c.service_id == service_id)
    traced = sa.select(*edges.c["target_id", "source_id"]).distinct()
    fed = sa.select(*feeds.c["target_id", "source_id"]).where(
        feeds.c.source_id.in_(ours),
        feeds.c.source_column == "",
        feeds.c.last_day >= window.first_day,
    )
    for target, source in view.connection.execute(traced.where(edges.c.target_id.in_(ours), HOLDS)):
        if target not in dropped:
            yield target, source
    for target, source in view.connection.execute(fed):
        yield target, source
