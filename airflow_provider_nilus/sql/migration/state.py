"""The tables of a source as a migration leaves them, and which statement took what away."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from airflow_provider_nilus.model.inventory import TableName
from airflow_provider_nilus.model.widening import widens
from airflow_provider_nilus.sql.names import best_match
from airflow_provider_nilus.sql.plan import Name
from airflow_provider_nilus.sql.results import KnownTable, lowered

Columns = dict[str, str]  # names and types, in order; a type that is not known is empty


class Relation(NamedTuple):
    columns: Columns | None
    definition: str | None = None  # of a plain view
    evolves: bool = False  # Databricks' WITH SCHEMA EVOLUTION
    selected: Name | None = None  # what its query gave when the migration defined it
    stored_as: TableName | None = None  # None if the migration made it


class Loss(NamedTuple):
    """Something that readers could rely on before, and cannot afterwards."""

    table: TableName
    column: str  # empty for all of it
    line: int
    what: str
    is_retyped: bool = False
    is_knock_on: bool = False  # of a view that the statement does not name
    is_readable: bool = False  # only writing is lost


class State:
    def __init__(
        self, dialect: str, names: Iterable[TableName], read: Callable[[TableName], Relation]
    ) -> None:
        self.dialect = dialect
        self.stored = cache(read)
        self.listed = set(names)
        self.changed: dict[TableName, Relation | None] = {}
        self.temporary: dict[TableName, Relation] = {}
        self._by_bare_name: dict[str, list[TableName]] = defaultdict(list)
        self._blame: dict[tuple[TableName, str], Loss] = {}
        for name in self.listed:
            self._by_bare_name[name.name.lower()].append(name)

    def key(self, name: str) -> str:
        return name if self.dialect == "snowflake" else name.lower()

    def ending_in(self, name: Name) -> list[TableName]:
        """Every name, in use or given up, whose last parts are these."""
        wanted = tuple(map(self.key, name))
        alike = self._by_bare_name.get(name[-1].lower(), ())
        return sorted(n for n in alike if tuple(map(self.key, n[-len(name) :])) == wanted)

    def spelled(self, name: TableName) -> TableName:
        alike = [n for n in self.ending_in(name) if lowered(n) == lowered(name)]
        place = best_match(name, alike)
        return name if place is None else alike[place]

    def get(self, name: TableName) -> Relation | None:
        if name in self.temporary:
            return self.temporary[name]
        return self.changed[name] if name in self.changed else self.before(name)

    def before(self, name: TableName) -> Relation | None:
        return self.stored(name) if name in self.listed else None

    def find(self, name: TableName) -> KnownTable | None:
        name = self.spelled(name)
        return _known(name, self.get(name))

    def find_before(self, name: TableName) -> KnownTable | None:
        name = self.spelled(name)
        return _known(name, self.before(name))

    def inside(self, container: Name) -> list[TableName]:
        wanted = tuple(map(self.key, container))
        names = (n for n in {*self.listed, *self.changed} if self.changed.get(n, True))
        return sorted(n for n in names if tuple(map(self.key, n[: len(wanted)])) == wanted)

    def put(
        self, name: TableName, new: Relation | None, line: int, what: str, *, knock_on: bool = False
    ) -> None:
        """`what` is said of all that this takes away."""
        if name in self.temporary:
            del self.temporary[name]
            self.temporary |= {name: new} if new else {}
            return
        old = self.get(name)
        if name not in self.listed and name not in self.changed:
            self._by_bare_name[name.name.lower()].append(name)
        self.changed[name] = new
        blame = Loss(name, "", line, what, is_knock_on=knock_on)
        self._blame[name, ""] = blame
        for column, _ in self._differences(old, new):
            self._blame[name, self.key(column)] = blame

    def last_line(self, name: TableName) -> int:
        return self._blame[name, ""].line

    def losses(self) -> Iterator[Loss]:
        """Only the end counts: what is dropped and made again is not lost."""
        for name, new in self.changed.items():
            if name in self.listed and new is None:
                yield self._blame[name, ""]
            elif name in self.listed:
                if new and new.definition and not self.stored(name).definition:
                    what = "becomes a view, which cannot be written"
                    yield self._blame[name, ""]._replace(what=what, is_readable=True)
                for column, types in self._differences(self.stored(name), new):
                    loss = self._blame.get((name, self.key(column)), self._blame[name, ""])
                    what = f"changes type from {types}" if types else loss.what
                    yield loss._replace(column=column, what=what, is_retyped=bool(types))

    def _differences(self, old: Relation | None, new: Relation | None) -> Iterator[tuple[str, str]]:
        """The columns that are gone, and those whose type did not widen, with both types."""
        if not old or not new or old.columns is None or new.columns is None:
            return
        now = {self.key(column): type_ for column, type_ in new.columns.items()}
        for column, was in old.columns.items():
            type_ = now.get(self.key(column))
            if type_ is None:
                yield column, ""
            elif was and type_ and was != type_ and not widens(was, type_, self.dialect):
                yield column, f"{was} to {type_}"


def _known(name: TableName, relation: Relation | None) -> KnownTable | None:
    if relation is None:
        return None
    return KnownTable(name, None if relation.columns is None else tuple(relation.columns))
