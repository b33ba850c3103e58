"""Which of a day's reads were an end in themselves. In doubt, a read is one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from airflow_provider_nilus.model.authors import Task
from airflow_provider_nilus.sql.results import Flow
from airflow_provider_nilus.stages.history.hops import Actor, Hop, Hops
from airflow_provider_nilus.stages.usage.footprints import Footprints, Touch

# Past this many in a day, reads that only the whole day could excuse count as uses.
_MOST_UNDECIDED = 50_000
_MOST_PENDING = 5_000
TABLE = None  # in the place of a column's name

_Touches = tuple[Touch, ...]


class UseTally:
    def __init__(self, footprints: Footprints, hops: Hops) -> None:
        self._footprints = footprints
        self._hops = hops
        self._pending: Counter[tuple[_Touches, bool]] = Counter()  # with whether the table is used
        self._uses: dict[int, Counter[str | None]] = defaultdict(Counter)
        self._into_hops: Counter[tuple[Hop, _Touches, bool]] = Counter()
        self._by_models: Counter[tuple[Task, _Touches]] = Counter()
        self._in_builds: set[tuple[Task, int]] = set()  # what dbt's models are built from, or into

    def add(self, flow: Flow, actor: Actor, runs: int) -> None:
        model = actor if isinstance(actor, Task) and actor.model else None
        if flow.moves or (model and model.is_check):
            touches: _Touches = ()
        else:
            touches = self._footprints.read(flow.reads)
        end = self._hops.end_of(flow, actor)
        has_room = len(self._into_hops) + len(self._by_models) < _MOST_UNDECIDED
        if model and flow.feeds and len(self._in_builds) < _MOST_UNDECIDED:
            self._in_builds.update((model, touch.table_id) for touch in touches)
            if isinstance(end, int):
                self._in_builds.add((model, end))
        if not touches:
            return
        if flow.feeds and isinstance(end, int):
            if not flow.exact:  # lineage will lack these columns
                self._count(touches, runs, of_table=False)
        elif flow.feeds and isinstance(end, Hop) and has_room:
            self._into_hops[end, touches, flow.exact] += runs
        elif model and not flow.feeds and has_room:
            self._by_models[model, touches] += runs
        else:
            self._count(touches, runs)

    def totals(self) -> Mapping[int, Counter[str | None]]:
        """By table, the uses of each column and of `TABLE`. Call it once the day is over."""
        for (hop, touches, exact), runs in self._into_hops.items():
            is_use = not self._hops.only_feeds_catalog(hop)
            if is_use or not exact:
                self._count(touches, runs, of_table=is_use)
        for (model, touches), runs in self._by_models.items():
            self._count((t for t in touches if (model, t.table_id) not in self._in_builds), runs)
        self._spread()
        return self._uses

    def _count(self, touches: Iterable[Touch], runs: int, *, of_table: bool = True) -> None:
        self._pending[tuple(touches), of_table] += runs
        if len(self._pending) >= _MOST_PENDING:
            self._spread()

    def _spread(self) -> None:
        for (touches, of_table), runs in self._pending.items():
            for table_id, _, columns in touches:
                uses = self._uses[table_id]
                uses[TABLE] += runs * of_table
                for column in columns:
                    uses[column] += runs
        self._pending.clear()
