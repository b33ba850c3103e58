"""What a source offers the stages. It leaves out the readers that its vendor cannot support."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

from airflow_provider_nilus.model.access import Trial
from airflow_provider_nilus.model.inventory import Container, Routine, Service, Table, TableName

if TYPE_CHECKING:
    from airflow_provider_nilus.sources.data import DataReader
    from airflow_provider_nilus.sources.history import HistoryReader, NativeLineageReader


class Gap(NamedTuple):
    """Something that could not be read, and so must not be taken for dropped.

    With a `table`, that table exists. Without one, the schema's listing is incomplete: that of its
    routines if `routines` is set, that of the schemas inside it (`schema.*`) if `nested` is, and
    otherwise all of it.
    """

    schema: str
    cause: str
    table: str | None = None
    routines: bool = False
    nested: bool = False


class Notice(NamedTuple):
    """A warning for the report, such as a missing grant that costs only the tags."""

    message: str


Finding = Table | Routine | Gap | Notice


class InventoryReader(Protocol):
    """System databases and schemas are left out. A `SourceError` costs only that database."""

    least_grants: str  # completes "grant ...", for when nothing is listed

    def list_databases(self) -> list[Container]: ...

    def list_schemas(self, database: str) -> list[Container]: ...

    def read_schemas(
        self, database: str, schemas: Sequence[str], keeps_table: Callable[[TableName], bool]
    ) -> Iterator[Finding]:
        """Stream what the schemas hold. Offer the name of every table to `keeps_table`."""


class AccessChecker(Protocol):
    """Tries the source's privileges cheaply: it reads no table's rows, and little history."""

    def try_inventory(self, databases: Sequence[str]) -> Iterator[Trial]:
        """For the databases in scope. With none, it names the grants that would show one."""

    def try_history(self) -> Iterator[Trial]: ...

    def select_grants(self, database: str, schema: str) -> tuple[str, ...]:
        """The statements that would let this login read the rows of a schema's tables."""


@dataclass(frozen=True)
class Source:
    service: Service
    dialect: str  # of its definitions and history, as sqlglot names it
    inventory: InventoryReader
    cancel: Callable[[], None]  # stops the running statements, from any thread
    home_database: str | None = None  # named in the address or Connection, in its exact case
    workspace: str | None = None  # its id, if others share the service; see `model.workspaces`
    address: str | None = None  # its account or host, where other tools name it by that
    history: HistoryReader | None = None
    native_lineage: NativeLineageReader | None = None
    data: DataReader | None = None
    access: AccessChecker | None = None
