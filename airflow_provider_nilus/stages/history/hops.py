"""Where rows go that pass through tables which do not last: temporary ones, or dbt's scratch.

Grouped history has neither order nor connections, so a day's hops are matched by name.
"""

from collections.abc import Iterator
from typing import NamedTuple

from airflow_provider_nilus.model.authors import Task
from airflow_provider_nilus.model.edges import is_location
from airflow_provider_nilus.model.inventory import TableName
from airflow_provider_nilus.sql.results import Flow
from airflow_provider_nilus.stages.history.inventory import Inventory

# Past this many links in a day no more are noted, and no hop is sure to end in the catalog.
MOST_LINKS = 100_000

Actor = Task | str | None  # without a task, the user


class Hop(NamedTuple):
    name: str
    actor: Actor  # who filled it
    temporary: bool  # if so, nobody else can have read it


End = int | Hop  # a table of the catalog, by id, or one that does not last


class Hops:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._onward: dict[str, dict[Actor, set[End]]] = {}
        self._consumed: set[str] = set()  # read for their own sake, or into the unknown
        self._links = 0

    def end_of(self, flow: Flow, actor: Actor) -> End | None:
        """None if the rows leave the catalog, as a query's result or otherwise."""
        if flow.target is None:
            return None
        if not flow.temporary and (table_id := self._id_of(flow.target)):
            return table_id
        if flow.temporary or self._inventory.would_list(flow.target):
            return Hop(flow.target.name.lower(), actor, flow.temporary)
        return None

    def read_by(self, flow: Flow) -> list[str]:
        """The names of those of its sources that may be hops."""
        names = (read.table for read in flow.reads)
        return [n.name.lower() for n in names if not self._id_of(n) and not is_location(n)]

    def note(self, flow: Flow, actor: Actor) -> None:
        if self._links >= MOST_LINKS:
            return
        names, end = self.read_by(flow), self.end_of(flow, actor)
        is_dbt = isinstance(actor, Task) and bool(actor.model)
        if end is None:
            if flow.target or not is_dbt:  # dbt looks into its own scratch tables
                self._links += len(set(names) - self._consumed)
                self._consumed.update(names)
        elif flow.target and flow.feeds:
            if is_dbt:  # where history has no default schema, the bare name was not resolved
                names.append(f"{flow.target.name.lower()}__dbt_tmp")
            for name in names:
                ends = self._onward.setdefault(name, {}).setdefault(actor, set())
                self._links += end not in ends
                ends.add(end)

    def tables_built(self, hop: Hop) -> set[int]:
        """Those that the hop's own actor took it to; failing that, those that others did."""
        return {end for end in self._reached(hop, prefer_own=True) if isinstance(end, int)}

    def tables_reached(self, hop: Hop) -> set[int]:
        """Whoever took it there."""
        return {end for end in self._reached(hop, prefer_own=False) if isinstance(end, int)}

    def only_feeds_catalog(self, hop: Hop) -> bool:
        reached = list(self._reached(hop, prefer_own=False))
        hops = [end for end in reached if isinstance(end, Hop)]
        return (
            self._links < MOST_LINKS
            and len(hops) < len(reached)
            and all(h.name not in self._consumed and self._next(h, prefer_own=False) for h in hops)
        )

    def _reached(self, start: Hop, *, prefer_own: bool) -> Iterator[End]:
        seen: set[End] = {start}
        waiting: list[End] = [start]
        while waiting:
            yield (end := waiting.pop())
            if isinstance(end, Hop):
                new = self._next(end, prefer_own=prefer_own) - seen
                seen |= new
                waiting += new

    def _next(self, hop: Hop, *, prefer_own: bool) -> set[End]:
        by_actor = self._onward.get(hop.name, {})
        own = by_actor.get(hop.actor, set())
        if hop.temporary or (own and prefer_own):
            return own
        return own.union(*by_actor.values())

    def _id_of(self, name: TableName) -> int | None:
        table = self._inventory.listed.get(name)
        return table.id if table and table.dropped_at is None else None
