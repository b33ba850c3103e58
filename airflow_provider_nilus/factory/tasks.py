"""A pipeline's own tasks, each as one of Airflow's stock operators."""

import os
import shlex
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, BaseOperator

from airflow_provider_nilus.factory.compute import placement
from airflow_provider_nilus.factory.doc import plain_text
from airflow_provider_nilus.factory.extras import require_provider
from airflow_provider_nilus.hooks.config import setting
from airflow_provider_nilus.model.wording import shown
from airflow_provider_nilus.operators.gate import Gate
from airflow_provider_nilus.resource import LoadedPipeline
from airflow_provider_nilus.resource.tasks.files import MAIN_GUARD, read_sql, runs_on_import
from airflow_provider_nilus.resource.tasks.graph import OUTCOME, task_graph
from airflow_provider_nilus.resource.tasks.models import Task, TaskKind
from airflow_provider_nilus.resource.tasks.settings import file_of, folder_of, settled
from airflow_provider_nilus.resource.tasks.values import ARGUMENT_PREFIX, CONFIG_VARIABLE
from airflow_provider_nilus.resource.values import InvalidValueError


def add_tasks(dag: DAG, loaded: LoadedPipeline) -> None:
    """Add them to a DAG that has its stages."""
    pipeline, graph = loaded.pipeline, task_graph(loaded.pipeline)
    operators: dict[str, Any] = {
        name: _operator(dag, loaded, settled(pipeline.spec, task))
        if task
        else dag.get_task(pipeline.task_id(name))
        for name, task, _ in graph.nodes
    }
    for before, after in graph.edges:
        if pipeline.task_id(after) not in operators[before].downstream_task_ids:
            operators[before].set_downstream(operators[after])
    # Both follow every task, not only the last ones: those can end while others still run.
    members = [operator for name, operator in operators.items() if name != graph.finalizer]
    if graph.finalizer:
        operators[graph.finalizer].as_teardown(on_failure_fail_dagrun=True).set_upstream(members)
    # Airflow judges a run by its last tasks alone. The scheduler settles this one without a worker.
    EmptyOperator(
        task_id=pipeline.task_id(OUTCOME),
        dag=dag,
        trigger_rule="none_failed",
        doc_md="Fails the run if any stage or task failed, whatever ran after it.",
        **placement(loaded, pipeline.spec.compute),
    ).set_upstream(members)


def _operator(dag: DAG, loaded: LoadedPipeline, task: Task) -> BaseOperator:
    pipeline = loaded.pipeline
    optional = {
        "retries": task.retries,
        "retry_delay": task.retry_delay,
        "doc_md": task.description and plain_text(task.description),
    }
    shared = {
        "dag": dag,
        "task_id": pipeline.task_id(task.name),
        "trigger_rule": task.condition.value,
        "execution_timeout": task.timeout,
        "pre_execute": Gate(pipeline.stages, task.connection, task.check),
        **{name: value for name, value in optional.items() if value is not None},
        **placement(loaded, str(task.compute)),
    }
    path = (loaded.folder / (file_of(pipeline.spec, task) or "")).absolute()
    if task.kind is TaskKind.PYTHON:
        operator = _python(task, path, loaded, shared)
    elif task.kind is TaskKind.NOTEBOOK:
        operator = _notebook(task, path, shared)
    else:
        operator = _sql(task, task.sql or read_sql(path), shared)
    # Or Airflow would take any text that ends in ".sql", ".json" or ".sh" for a file to load.
    operator.template_ext = ()
    return operator


def _sql(task: Task, sql: str, shared: dict[str, Any]) -> BaseOperator:
    from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

    return SQLExecuteQueryOperator(
        conn_id=task.connection,
        sql=sql,
        parameters=task.parameters or None,
        do_xcom_push=False,  # rows would be stored in Airflow's database, for every viewer
        **shared,
    )


def _python(task: Task, path: Path, loaded: LoadedPipeline, shared: dict[str, Any]) -> BaseOperator:
    from airflow.providers.standard.operators.bash import BashOperator

    safe_mode = setting("core", "dag_discovery_safe_mode") or "true"
    if safe_mode.lower() in ("false", "f", "0") and runs_on_import(path):
        raise InvalidValueError(
            f"[core] dag_discovery_safe_mode is off, so Airflow runs {shown(path.name)} "
            "at every parse",
            MAIN_GUARD,
        )
    spec = loaded.pipeline.spec
    # Rendered text reaches the file through quoted variables, which the shell never reads as code.
    arguments = {f"{ARGUMENT_PREFIX}{place}": text for place, text in enumerate(task.arguments)}
    program = _untemplated(shlex.join([sys.executable, "-u", str(path)]))
    config = ", ".join(f"'{name}': params['{name}']" for name in spec.graph.config)
    return BashOperator(
        bash_command=" ".join(["exec", program, *(f'"${name}"' for name in arguments)]),
        env={**task.env, **arguments, CONFIG_VARIABLE: "{{ {" + config + "} | tojson }}"},
        append_env=True,
        cwd=_untemplated(str((loaded.folder / folder_of(spec, task)).absolute())),
        skip_on_exit_code=None,
        **shared,
    )


def _notebook(task: Task, path: Path, shared: dict[str, Any]) -> BaseOperator:
    require_provider("papermill", f"the notebook task {shown(task.name)}", extra="notebook")
    papermill = import_module("airflow.providers.papermill.operators.papermill")
    operator: BaseOperator = papermill.PapermillOperator(
        input_nb=_untemplated(str(path)),
        output_nb=os.devnull,  # the dags folder is often read-only, and the log has the output
        log_output=True,
        parameters=task.parameters,
        do_xcom_push=False,
        **shared,
    )
    return operator


def _untemplated(text: str) -> str:
    return text.replace("{", "{{ '{' }}")
