"""What decides, just before a task of the user's own starts, whether it runs at all."""

from collections.abc import Iterable
from numbers import Number
from typing import TYPE_CHECKING, Any

from airflow_provider_nilus.model.errors import SettingsError
from airflow_provider_nilus.operators.params import read_choices

if TYPE_CHECKING:
    from airflow.sdk import Context

_WORDS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}


class Gate:
    """A task's `pre_execute`. It skips the task in a partial run, and when its check is false."""

    def __init__(self, stages: Iterable[str], connection: str | None, check: str | None) -> None:
        self._stages, self._connection, self._check = set(stages), connection, check

    def __call__(self, context: "Context") -> None:
        from airflow.providers.common.compat.sdk import AirflowFailException, AirflowSkipException

        task: Any = context["task"]
        try:
            if choice := self._narrowing_choice(context):
                raise AirflowSkipException(f"a run with {choice} leaves out the pipeline's tasks")
            if self._check and not _is_true(self._ask(task, self._check, context)):
                raise AirflowSkipException("the task's check is false")
            if hasattr(task, "conn_id"):
                task.conn_id = _known_spelling(task.conn_id)
        except SettingsError as error:
            raise AirflowFailException(str(error)) from None

    def _narrowing_choice(self, context: "Context") -> str | None:
        choices = read_choices(context["dag"], context["params"], context["dag_run"].conf or {})
        if not self._stages <= set(choices["stages"]):
            return "chosen stages"
        return next((name for name in ("check_only", "table_pattern") if choices[name]), None)

    def _ask(self, task: Any, check: str, context: "Context") -> object:
        from airflow.providers.common.sql.operators.sql import BaseSQLOperator
        from airflow.sdk.execution_time.timeout import timeout

        hook: Any = BaseSQLOperator.get_hook(_known_spelling(str(self._connection)))
        # Airflow starts a task's clock only after this.
        with timeout(task.execution_timeout.total_seconds()):  # type: ignore[no-untyped-call]
            row = hook.get_first(task.render_template(check, context))
        return next(iter(row.values() if isinstance(row, dict) else row or ()), None)


def _known_spelling(conn_id: str) -> str:
    from airflow_provider_nilus.hooks.connections import known_spelling

    return known_spelling(conn_id)


def _is_true(value: object) -> bool:
    if value is None or isinstance(value, Number):
        return bool(value)
    if isinstance(value, str) and value.lower() in _WORDS:
        return _WORDS[value.lower()]
    raise SettingsError(
        f"the check gave a {type(value).__name__}, which is neither true nor false; "
        "select a condition, as in SELECT COUNT(*) > 0 FROM ..."
    )
