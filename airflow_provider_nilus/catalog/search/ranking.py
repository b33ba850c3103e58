"""Which tables and routines match, best first.

No match is scored. Each rank is a query of its own, and a lower one is asked only if the page is
not yet full, so a word that every table has costs one pass over the index.
"""

from dataclasses import dataclass

import sqlalchemy as sa

from airflow_provider_nilus.catalog.browse.view import View
from airflow_provider_nilus.catalog.labels import require_labels
from airflow_provider_nilus.catalog.search.tokens import ANY_PII, Syntax, Zone
from airflow_provider_nilus.catalog.tables.inventory import Level
from airflow_provider_nilus.catalog.tables.search import search_ranks, search_words
from airflow_provider_nilus.model.errors import SettingsError
from airflow_provider_nilus.model.inventory import TableKind
from airflow_provider_nilus.model.words import MOST_TYPED, Term, squeezed, terms_of

_FEW = 5000
_NEVER_LISTED = TableKind.UNKNOWN, TableKind.LOCATION
KINDS = (*(kind.value for kind in TableKind if kind not in _NEVER_LISTED), Level.ROUTINE.value)


@dataclass(frozen=True)
class Search:
    text: str = ""
    service_id: int | None = None
    kind: str | None = None
    pii: str | None = None  # a label, or `any`

    def __post_init__(self) -> None:
        if len(self.text) > MOST_TYPED:
            raise SettingsError(f"a search has {MOST_TYPED} characters at most; leave some out")
        if self.kind is not None and self.kind not in KINDS:
            raise SettingsError(f"kind must be one of {', '.join(KINDS)}")

    @property
    def terms(self) -> list[Term]:
        return terms_of(self.text)


def ranked_ids(view: View, search: Search, count: int) -> list[int]:
    if search.pii != ANY_PII:
        require_labels(view.connection, [search.pii])
    syntax = Syntax(view.connection)
    query = (
        sa.select(search_ranks.c.entity_id)
        .join_from(search_words, search_ranks, search_ranks.c.entity_id == search_words.c.rowid)
        .where(view.sees(search_words.c.rowid))
        .limit(count)
    )
    wanted = {Zone.SERVICE: search.service_id, Zone.KIND: search.kind, Zone.PII: search.pii}
    filters = [syntax.token(z, squeezed(str(v))) for z, v in wanted.items() if v is not None]
    if search.text.strip():
        ranks = [[rank, *filters] for rank in _ranks(syntax, search)]
    else:
        ranks = [filters] if filters else []
    found: dict[int, None] = {}
    for rank in ranks:
        matches = syntax.matches(syntax.all_of(rank))
        matching = query.where(matches).order_by(*_order(view.connection, matches))
        found |= dict.fromkeys(view.connection.scalars(matching))
        if len(found) >= count:
            break
    return list(found)[:count]


def _order(
    connection: sa.Connection, matches: sa.ColumnElement[bool]
) -> list[sa.ColumnElement[int]]:
    """The most read first, and then the shortest name.

    PostgreSQL can walk an index in this order until the page is full, which is best for a common
    word. But it overestimates rare words, and would walk to the end; adding 0 hides that index.
    """
    reads: sa.ColumnElement[int] = search_ranks.c.reads
    if connection.dialect.name == "postgresql":
        is_common = sa.select(search_words.c.rowid).where(matches).offset(_FEW).limit(1)
        if connection.scalar(is_common) is None:
            reads += 0
    return [reads.desc(), search_ranks.c.brevity.desc(), search_ranks.c.entity_id.desc()]


def _ranks(syntax: Syntax, search: Search) -> list[str]:
    if not (terms := search.terms):
        return []
    whole = squeezed(search.text)
    exact = [syntax.token(Zone.WHOLE_NAME, whole)]
    place, _, name = search.text.rpartition(".")
    if within := terms_of(place):
        bare = syntax.token(Zone.WHOLE_NAME, squeezed(name))
        exact.append(syntax.all_of([bare, syntax.terms(Zone.TABLE, within, prefix=False)]))
    return [
        syntax.any_of(exact),
        syntax.any_of(syntax.token(Zone.WHOLE_NAME, whole + plural) for plural in ("s", "es")),
        syntax.terms(Zone.NAME, terms, prefix=False),
        syntax.terms(Zone.NAME, terms, prefix=True),
        syntax.token(Zone.WHOLE_COLUMN, whole),
        syntax.terms(Zone.TABLE, terms, prefix=True),
        syntax.terms(Zone.ANYWHERE, terms, prefix=True),
    ]
