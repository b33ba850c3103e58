"""What the login may read, found by reading a little: the namespaces and a few tables."""

from collections.abc import Iterator, Sequence

from airflow_provider_nilus.model.access import Access, Trial
from airflow_provider_nilus.model.errors import SourceError
from airflow_provider_nilus.model.inventory import Table
from airflow_provider_nilus.model.kinds import Stage
from airflow_provider_nilus.model.scope import Scope
from airflow_provider_nilus.sources.protocols import Gap, InventoryReader

_TABLES_TRIED = 20


class IcebergAccess:
    """Each catalog has its own way to grant, so the remedy is told in words."""

    def __init__(self, inventory: InventoryReader, scope: Scope) -> None:
        self._inventory = inventory
        self._scope = scope

    def try_inventory(self, databases: Sequence[str]) -> Iterator[Trial]:
        for database in databases:
            try:
                schemas = [found.schema for found in self._inventory.list_schemas(database)]
            except SourceError as error:
                yield self._trial("namespaces", Access.DENIED, str(error))
                continue
            if not schemas:
                yield self._trial("namespaces", Access.DENIED, "none is listed")
                continue
            yield self._trial("namespaces", Access.GRANTED)
            if kept := [name for name in schemas if self._scope.keeps_schema(database, name)]:
                yield self._try_tables(database, kept)

    def try_history(self) -> Iterator[Trial]:
        return iter(())

    def select_grants(self, database: str, schema: str) -> tuple[str, ...]:
        return ()

    def _try_tables(self, database: str, schemas: list[str]) -> Trial:
        turns = iter(range(_TABLES_TRIED))
        found = list(
            self._inventory.read_schemas(
                database,
                schemas,
                lambda name: self._scope.keeps(name) and next(turns, None) is not None,
            )
        )
        gaps = [gap for gap in found if isinstance(gap, Gap) and gap.schema in schemas]
        if any(isinstance(table, Table) for table in found):
            access = Access.LIMITED if gaps else Access.GRANTED
        else:
            access = Access.DENIED
        causes = (f"{'.'.join(filter(None, (g.schema, g.table)))}: {g.cause}" for g in gaps)
        return self._trial("table metadata", access, next(causes, "no table is listed in scope"))

    def _trial(self, need: str, access: Access, cause: str = "") -> Trial:
        detail = f"{cause}; grant {self._inventory.least_grants}"
        return Trial(need, (Stage.METADATA,), access, "" if access is Access.GRANTED else detail)
