"""What a person may choose for one run, in the trigger form or in a run's `conf`."""

from collections.abc import Iterable, Mapping
from typing import Any

from airflow.sdk import DAG, Param

from airflow_provider_nilus.model.errors import SettingsError
from airflow_provider_nilus.model.kinds import Stage
from airflow_provider_nilus.model.wording import shown, suggest
from airflow_provider_nilus.resource import MAX_QUERY_LOG_DAYS
from airflow_provider_nilus.resource.values import MAX_PATTERN_LENGTH

# Tells our params from a hand-written DAG's own, such as a `full_refresh` that is meant for dbt.
_MARK = {"$comment": "nilus"}
# Airflow's tracing and its OpenLineage provider put these into a run's conf.
_AIRFLOWS_KEYS = ("airflow/", "openlineage")
_JSON_TYPES = {
    bool: "boolean",
    int: "number",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}


def run_params(stages: Iterable[str] = ()) -> dict[str, Param]:
    """The params of a DAG of Nilus operators. With `stages`, a run can choose among those."""
    params = {}
    if names := [Stage(stage).value for stage in stages]:
        params["stages"] = _param(
            names,
            "Stages",
            "The stages to run. The others are skipped.",
            type="array",
            items={"type": "string", "enum": names},
            examples=names,  # makes the form show a list to pick from
            minItems=1,
        )
    return params | {
        "table_pattern": _param(
            None,
            "Only these tables",
            "A regular expression, matched from the start of a table's name, ignoring case. "
            "It narrows the pipeline's filters and never widens them.",
            type=["string", "null"],
            format="regex",
            maxLength=MAX_PATTERN_LENGTH,
        ),
        "query_log_duration": _param(
            None,
            "Days of query history",
            "For lineage and usage. Leave it empty for the pipeline's own setting.",
            type=["integer", "null"],
            minimum=1,
            maximum=MAX_QUERY_LOG_DAYS,
        ),
        "full_refresh": _param(
            False,
            "Full refresh",
            "Also read the tables and days that are known to be unchanged.",
            type="boolean",
        ),
        "confirm_drops": _param(
            False,
            "Confirm drops",
            "Mark vanished tables as dropped now, even if so many vanished that it looks like a "
            "lost grant.",
            type="boolean",
        ),
        "check_only": _param(
            False,
            "Check only",
            "Write nothing. The first task's log shows what the filters keep, the grants that are "
            "missing and how much a run would read.",
            type="boolean",
        ),
    }


def config_params(config: Mapping[str, Any]) -> dict[str, Param]:
    """A run may change a value of `spec.graph.config`, but not its type."""
    return {
        name: Param(value, schema={} if value is None else {"type": _JSON_TYPES[type(value)]})
        for name, value in config.items()
    }


def _param(default: object, title: str, description: str, **rules: object) -> Param:
    return Param(default, description, schema={"title": title, **rules, **_MARK})


def read_choices(dag: DAG, params: Mapping[str, Any], conf: Mapping[str, Any]) -> dict[str, Any]:
    """The values of those of our params that the DAG declares."""
    ours = [
        name for name in dag.params if dag.params.get_param(name).schema.items() >= _MARK.items()
    ]
    if ours:
        _refuse_unknown_keys(conf, {*dag.params, *(k for task in dag.tasks for k in task.params)})
    for name in ours:
        if name in conf and conf[name] != params[name]:
            raise SettingsError(
                f"this run sets {name}, which Airflow is configured to ignore; "
                "set [core] dag_run_conf_overrides_params to True"
            )
    return {name: params[name] for name in ours}


def _refuse_unknown_keys(conf: Iterable[str], declared: set[str]) -> None:
    # Airflow checks the values of declared params when a run is triggered, and lets other keys by.
    problems = [
        f"the run's conf has an unknown key {shown(key)}; {suggest(key, sorted(declared))}"
        for key in conf
        if key not in declared and not key.startswith(_AIRFLOWS_KEYS)
    ]
    if problems:
        raise SettingsError("\n".join(problems))
