"""Open a catalog. A stage creates or migrates its tables; a reader never does."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

import sqlalchemy as sa

from airflow_provider_nilus.catalog.database import POSTGRES_SCHEMA, Catalog
from airflow_provider_nilus.catalog.format import REVISION, VERSION_TABLE, inspect_format
from airflow_provider_nilus.model.errors import NoCatalogError, SettingsError


@contextmanager
def open_catalog(address: str, *, create: bool = True) -> Iterator[Catalog]:
    """Readers pass `create=False`: an empty answer would hide that they look in the wrong place.

    Nor do they migrate, which would lock out workers that still run the older release.
    """
    with closing(Catalog.connect(address)) as catalog:
        revision = _revision_of(catalog)
        if revision is None and not create:
            raise NoCatalogError(
                f"there is no catalog at {catalog} yet; run a pipeline first, or set AIRFLOW_HOME "
                "or [nilus] catalog_url as your Airflow has it"
            )
        if revision != REVISION and not create:
            raise SettingsError(
                f"the catalog at {catalog} has format {revision}, and this release reads "
                f"{REVISION}; run any pipeline with this release, which upgrades it"
            )
        if revision != REVISION:
            _migrate(catalog)
        yield catalog


def try_catalog(address: str) -> str:
    """Say where the catalog is, changing nothing. Raises if it cannot be reached."""
    with closing(Catalog.connect(address)) as catalog:
        return str(catalog) if _revision_of(catalog) else f"{catalog}, made by the first run"


def _revision_of(catalog: Catalog) -> str | None:
    if catalog.file and not catalog.file.exists():
        return None
    with catalog.read() as connection:
        return inspect_format(catalog, connection)


def _migrate(catalog: Catalog) -> None:
    """All or nothing, under the write lock: those who waited for it find the work done."""
    from alembic import command, config

    catalog.make_folder()
    settings = config.Config()
    settings.set_main_option("script_location", f"{__package__}:migrations")
    with catalog.write() as connection:
        if inspect_format(catalog, connection) == REVISION:
            return
        if not catalog.is_sqlite:
            _make_schema(catalog, connection)
        settings.attributes.update(connection=connection, version_table=VERSION_TABLE)
        command.upgrade(settings, REVISION)


def _make_schema(catalog: Catalog, connection: sa.Connection) -> None:
    """CREATE SCHEMA IF NOT EXISTS would need the right to create even where one was made for us."""
    exists = sa.inspect(connection).has_schema(POSTGRES_SCHEMA)
    right: sa.ColumnElement[bool]
    if exists:
        may_use = sa.func.has_schema_privilege(POSTGRES_SCHEMA, "USAGE", type_=sa.Boolean)
        right = may_use & sa.func.has_schema_privilege(POSTGRES_SCHEMA, "CREATE")
        grant = f"GRANT USAGE, CREATE ON SCHEMA {POSTGRES_SCHEMA} TO"
    else:
        right = sa.func.has_database_privilege(sa.func.current_database(), "CREATE")
        grant = f"CREATE SCHEMA {POSTGRES_SCHEMA} AUTHORIZATION"
    role = sa.func.quote_ident(sa.func.current_user())
    is_allowed, name = connection.execute(sa.select(right, role)).one()
    if not is_allowed:
        raise SettingsError(
            f"{name} may not create the catalog's tables at {catalog}; have that database's owner "
            f"run: {grant} {name}"
        )
    if not exists:
        connection.execute(sa.schema.CreateSchema(POSTGRES_SCHEMA))
