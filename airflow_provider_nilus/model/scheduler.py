"""What only the scheduler knows about a pipeline's runs."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple


class StoredFile(NamedTuple):
    path: Path  # on the machine that parsed it
    name: str  # from its bundle's folder
    dag_ids: list[str]


class Scheduler:
    """This one stands for no scheduler at all, and knows nothing."""

    def next_due(self, dag_id: str, after: datetime) -> datetime | None:
        """The DAG's first scheduled time after a moment, if it has one."""
        return None

    def is_running(self, dag_id: str, run_id: str) -> bool | None:
        """None for a run that the scheduler does not know, such as one from the command line."""
        return None

    def parsed_files(self, folder: Path) -> list[Path] | None:
        """The YAML files in a folder of DAGs that it does not ignore."""
        return None

    def file_of(self, dag_id: str) -> str | None:
        """The path, from its bundle's folder, of the file that now makes the DAG."""
        return None

    def pipeline_files(self) -> list[StoredFile]:
        """The pipeline files of which it keeps a copy."""
        return []

    def source(self, dag_id: str) -> str | None:
        """Its copy of the DAG's file."""
        return None

    def task_page(self, dag_id: str, task_id: str) -> str | None:
        """The path of the task's page, or else of its DAG's, or None for an unknown DAG."""
        return None

    def run_page(self, dag_id: str, task_id: str, run_id: str) -> str | None:
        """The path of the task's page in that run, or else of the run's, or None."""
        return None
