"""Who is looking at the catalog. Rights over a table come from the DAGs that catalogued it."""

from collections.abc import Callable
from dataclasses import dataclass


def _always(_dag_id: str | None) -> bool:
    return True


@dataclass(frozen=True)
class Viewer:
    """By default an administrator. The DAG id of a pipeline that only the CLI has run is None."""

    name: str
    readable_dags: frozenset[str] | None = None  # None: sees all, whatever catalogued it
    may_edit: Callable[[str | None], bool] = _always
    may_audit: Callable[[str | None], bool] = _always
    may_read_code: Callable[[str], bool] = _always  # asked only of a readable DAG

    @property
    def is_administrator(self) -> bool:
        return self.readable_dags is None
