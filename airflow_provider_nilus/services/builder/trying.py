"""Try a scope on names in a process of its own, since nothing else can stop a runaway regex."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from threading import BoundedSemaphore

from airflow_provider_nilus.model.inventory import TableName
from airflow_provider_nilus.model.scope import NameFilter, Scope
from airflow_provider_nilus.model.workspaces import as_written

MOST_SECONDS = 3
_MOST_SHOWN = 20
_TURNS = BoundedSemaphore(2)

Names = Sequence[tuple[str, ...]]  # each with as many parts as its level has


@dataclass(frozen=True)
class Tally:
    kept: int = 0
    total: int = 0
    kept_names: tuple[str, ...] = ()
    dropped_names: tuple[str, ...] = ()
    unmatched: tuple[str, ...] = ()  # patterns


def try_scope(scope: Scope, levels: Sequence[Names]) -> list[Tally] | None:
    """For databases, schemas and tables. None if it takes too long."""
    if not _TURNS.acquire(timeout=MOST_SECONDS):
        return None
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=pickle.dumps((scope, levels)),
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            timeout=MOST_SECONDS,
            check=True,
        )
    except subprocess.TimeoutExpired:
        return None
    finally:
        _TURNS.release()
    return [Tally(**fields) for fields in pickle.loads(child.stdout)]


def _tally(names: Names, patterns: NameFilter, keeps: Callable[..., bool]) -> Tally:
    kept: list[tuple[str, ...]] = []
    dropped: list[tuple[str, ...]] = []
    for name in names:
        (kept if keeps(as_written(name[0]), *name[1:]) else dropped).append(name)
    return Tally(
        len(kept),
        len(names),
        tuple(map(".".join, kept[:_MOST_SHOWN])),
        tuple(map(".".join, dropped[:_MOST_SHOWN])),
        tuple(patterns.unmatched({as_written(name[-1]) for name in names})),
    )


def _main() -> None:
    scope, (databases, schemas, tables) = pickle.load(sys.stdin.buffer)
    tallies = (
        _tally(databases, scope.databases, scope.keeps_database),
        _tally(schemas, scope.schemas, scope.keeps_schema),
        _tally(tables, scope.tables, lambda *parts: scope.keeps(TableName(*parts))),
    )
    pickle.dump(list(map(vars, tallies)), sys.stdout.buffer)


if __name__ == "__main__":
    _main()
