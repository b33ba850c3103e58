"""Have a task's Snowflake connections say which DAG, task and run they belong to.

Airflow imports this wherever it parses DAGs, so it imports nothing heavy itself.
"""

import inspect
import json
from collections.abc import Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from airflow.sdk import BaseOperator, Context

_LONGEST_TAG = 2_000  # Snowflake refuses a longer one

_running: dict[str, str] = {}  # the ids of the task that this process runs


def task_policy(task: "BaseOperator") -> None:
    """A cluster policy that tags every task's queries. Import it in `airflow_local_settings.py`."""
    callbacks = task.on_execute_callback or []
    if callable(callbacks):  # a mapped task keeps it as it was given
        callbacks = [callbacks]
    if tag_snowflake_queries not in callbacks:
        task.on_execute_callback = [tag_snowflake_queries, *callbacks]


def tag_snowflake_queries(context: "Context") -> None:
    """An `on_execute_callback`, after which each connection that the task opens is tagged."""
    running = context["ti"]
    _running.update(dag_id=running.dag_id, task_id=running.task_id, run_id=running.run_id)
    _wrap_once_imported()


@cache
def _wrap_once_imported() -> None:
    """The provider has no setting that reaches a hook made in a task's own code, nor its SQL API.

    A task that never imports the driver pays nothing.
    """
    import wrapt

    wrapt.register_post_import_hook(
        lambda module: wrapt.wrap_function_wrapper(module, "connect", _connect),
        "snowflake.connector",
    )
    wrapt.register_post_import_hook(
        lambda module: wrapt.wrap_function_wrapper(
            module, "SnowflakeSqlApiHook.execute_query", _execute_query
        ),
        "airflow.providers.snowflake.hooks.sql_api",
    )


def _connect(
    connect: Callable[..., Any], _: object, args: tuple[Any, ...], options: Mapping[str, Any]
) -> Any:
    if "account" not in options:  # its settings are in the driver's own file, and would be lost
        return connect(*args, **options)
    options = dict(options)
    parameters = dict(options.get("session_parameters") or {})
    given = [parameters.pop(name) for name in list(parameters) if name.upper() == "QUERY_TAG"]
    tag = options.pop("query_tag", None) or next(iter(given), None)
    options["session_parameters"] = parameters | {"QUERY_TAG": _with_task(str(tag or ""))}
    return connect(*args, **options)


def _execute_query(
    execute: Callable[..., Any], _: object, args: tuple[Any, ...], options: Mapping[str, Any]
) -> Any:
    call = inspect.signature(execute).bind(*args, **options)
    call.arguments["query_tag"] = _with_task(call.arguments.get("query_tag") or "")
    return execute(*call.args, **call.kwargs)


def _with_task(tag: str) -> str:
    """A JSON object gains the keys that it lacks. Any other tag is followed by them."""
    try:
        own = json.loads(tag or "{}")
    except ValueError:
        own = None
    if isinstance(own, dict):
        merged = json.dumps(own | _running | own, ensure_ascii=False)
    else:
        merged = f"{tag} {json.dumps(_running, ensure_ascii=False)}"
    return merged if len(merged) <= _LONGEST_TAG else tag
