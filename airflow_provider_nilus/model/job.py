"""Everything that one run of a stage is told."""

from dataclasses import dataclass
from datetime import datetime

from airflow_provider_nilus.model.discovery import Discovery
from airflow_provider_nilus.model.endpoint import Endpoint
from airflow_provider_nilus.model.publishing import Publishing
from airflow_provider_nilus.model.scope import Scope

DEFAULT_RESULT_LIMIT = 10_000_000


@dataclass(frozen=True, slots=True)
class Turn:
    """A run's place among runs that replace each other. Both times are the scheduler's."""

    due_at: datetime  # orders the runs, whenever their tasks get to start
    began_at: datetime  # starts again when a run that had ended is cleared
    cleared: bool = False  # someone asked for it again, knowing of the runs before `began_at`
    replaces: bool = True  # false for a run that does only a part of the pipeline's work


@dataclass(frozen=True, slots=True)
class Job:
    pipeline: str
    endpoint: Endpoint
    run_id: str
    scope: Scope = Scope()  # noqa: RUF009
    dag_id: str | None = None
    run_as: str | None = None
    query_log_duration: int | None = None  # None: one day, or back to the last covered day
    result_limit: int = DEFAULT_RESULT_LIMIT
    threads: int = 1
    full_refresh: bool = False
    confirm_drops: bool = False
    retention_days: int | None = None  # None: as the catalog has it
    publishing: Publishing | None = None
    turn: Turn | None = None  # None: it neither replaces a run nor is replaced
    discovery: Discovery = Discovery()  # noqa: RUF009
