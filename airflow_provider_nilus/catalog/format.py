"""Whether this release can safely use a database, and what is in it."""

import sqlite3
from collections import defaultdict

import sqlalchemy as sa

from airflow_provider_nilus.catalog.database import POSTGRES_SCHEMA, Catalog
from airflow_provider_nilus.catalog.tables import whole_schema
from airflow_provider_nilus.catalog.tables.search import search_words
from airflow_provider_nilus.model.errors import SettingsError
from airflow_provider_nilus.model.wording import shown, some

# The newest migration. Knowing it saves every task the import of Alembic.
REVISION = "0001"
VERSION_TABLE = "nilus_version"

_OLDEST_SQLITE = (3, 35)  # brought RETURNING
_OLDEST_POSTGRES = (13,)
_RESTORE = "restore it from a backup, or point [nilus] catalog_conn_id or catalog_url elsewhere"

_SQLITE_COLUMNS = """
    SELECT t.name, c.name FROM sqlite_master t LEFT JOIN pragma_table_info(t.name) c
    WHERE t.type = 'table'"""
_POSTGRES_COLUMNS = f"""
    SELECT relname, attname FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
    WHERE relnamespace = to_regnamespace('{POSTGRES_SCHEMA}') AND relkind IN ('r', 'p', 'v')"""


def inspect_format(catalog: Catalog, connection: sa.Connection) -> str | None:
    """The format, this one or an older; None if there is no catalog. Refuses all else."""
    _check_database(catalog, connection)
    found: dict[str, set[str]] = defaultdict(set)
    listing = _SQLITE_COLUMNS if catalog.is_sqlite else _POSTGRES_COLUMNS
    for table, column in connection.exec_driver_sql(listing):
        found[table].add(column)
    ours = {t.name: set(t.c.keys()) for t in whole_schema().tables.values()}
    ours[search_words.name] = {search_words.c.words.name}
    revision = stored_revision(catalog, connection) if VERSION_TABLE in found else None
    if revision is None and (taken := found.keys() & ours.keys()):
        raise SettingsError(
            f"{catalog} has tables with the catalog's names ({some(taken, 3)}) but no record of "
            f"its format, so it is damaged or another program's; {_RESTORE}"
        )
    if revision == REVISION:
        missing = list(ours.keys() - found.keys()) + [
            f"{table}.{column}"
            for table in ours.keys() & found.keys()
            for column in ours[table] - found[table]
        ]
        if missing:
            raise SettingsError(
                f"the catalog at {catalog} is incomplete: it lacks {some(missing, 3)}; {_RESTORE}"
            )
    return revision


def stored_revision(catalog: Catalog, connection: sa.Connection) -> str | None:
    """Refuses a format that a later release wrote. Formats are numbered in order."""
    # Named in full, or a role that may not use the schema is told that the table does not exist.
    table = sa.table(
        VERSION_TABLE,
        sa.column("version_num"),
        schema=None if catalog.is_sqlite else POSTGRES_SCHEMA,
    )
    revision: str | None = connection.scalar(sa.select(table))
    if revision is not None and not (revision.isdecimal() and "0001" <= revision <= REVISION):
        raise SettingsError(
            f"the catalog at {catalog} has format {shown(revision)}, and this release reads up to "
            f"{REVISION}; upgrade airflow-provider-nilus on this machine"
        )
    return revision


def _check_database(catalog: Catalog, connection: sa.Connection) -> None:
    if catalog.is_sqlite:
        _require_version("SQLite", sqlite3.sqlite_version_info, _OLDEST_SQLITE)
    else:
        version = tuple(map(int, connection.dialect.server_version_info or ()))
        _require_version("PostgreSQL", version, _OLDEST_POSTGRES)
    asked = "PRAGMA encoding" if catalog.is_sqlite else "SHOW server_encoding"
    if (encoding := connection.exec_driver_sql(asked).scalar()) not in ("UTF8", "UTF-8"):
        raise SettingsError(
            f"{catalog} has the encoding {encoding}, and names may hold any character; "
            "give the catalog a database in UTF-8"
        )


def _require_version(name: str, found: tuple[int, ...], oldest: tuple[int, ...]) -> None:
    if found < oldest:
        needed, has = (".".join(map(str, version)) for version in (oldest, found))
        raise SettingsError(f"the catalog needs {name} {needed} or later, not {has}; upgrade it")
