"""What only the scheduler knows about a pipeline's runs."""

from datetime import datetime


class Scheduler:
    """This one stands for no scheduler at all, and knows nothing."""

    def next_due(self, dag_id: str, after: datetime) -> datetime | None:
        """The DAG's first scheduled time after a moment, if it has one."""
        return None

    def is_running(self, dag_id: str, run_id: str) -> bool | None:
        """None for a run that the scheduler does not know, such as one from the command line."""
        return None

    def task_page(self, dag_id: str, task_id: str) -> str | None:
        """The path of the task's page, or else of its DAG's, or None for an unknown DAG."""
        return None

    def run_page(self, dag_id: str, task_id: str, run_id: str) -> str | None:
        """The path of the task's page in that run, or else of the run's, or None."""
        return None
