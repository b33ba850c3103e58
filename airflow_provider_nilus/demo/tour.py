"""The steps of the demo: lay out its files, then run its DAGs as a user would."""

import json
import shutil
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from airflow_provider_nilus.demo.airflow import PrivateAirflow, claim_home
from airflow_provider_nilus.demo.samples import SAMPLES, build_samples
from airflow_provider_nilus.demo.shop import BUILD_DAG, migrate_shop
from airflow_provider_nilus.hooks.config import chosen_target
from airflow_provider_nilus.model.errors import NilusError, SettingsError
from airflow_provider_nilus.model.report import printable
from airflow_provider_nilus.provider_info import HAS_IMPORTERS

Say = Callable[[str], None]

_EXAMPLES = Path(__file__).parent / "dags"
_REACTING_DAG = "on-shop-change"
_PYTHON_FILES = {BUILD_DAG: "shop_build.py", _REACTING_DAG: "on_shop_change.py"}
_LOADER = """# One Airflow DAG for each pipeline file in and below this folder.
from pathlib import Path

from airflow_provider_nilus.factory import load_dags

globals().update(load_dags(Path(__file__).parent))
"""


def prepare(home: Path, dags: Path | None) -> Path:
    """Return the dags folder, with the sample data in it. Files that exist are left alone."""
    with claim_home(home):
        if dags is None:
            dags = home / "dags"
            dags.mkdir(exist_ok=True)
            for example in *_EXAMPLES.glob("*.yaml"), *_EXAMPLES.glob("*.py"):
                if not (dags / example.name).exists():
                    shutil.copyfile(example, dags / example.name)
            if not HAS_IMPORTERS:
                (dags / "nilus_dags.py").write_text(_LOADER)
        build_samples(dags)
    return dags


def demo_airflow(
    home: Path, dags: Path | None, port: int | None = None, target: str | None = None
) -> PrivateAirflow:
    """It publishes OpenLineage events to a file in its home."""
    events = {
        "type": "file",
        "log_file_path": f"{home.resolve()}/openlineage.jsonl",
        "append": True,
    }
    variables = {
        "AIRFLOW__NILUS__OPENLINEAGE_TRANSPORT": json.dumps(events),
        "AIRFLOW__NILUS__TARGET": target or chosen_target() or "",
    }
    return PrivateAirflow(home, prepare(home, dags), port=port, variables=variables)


def take_tour(airflow: PrivateAirflow, say: Say) -> None:
    """Build the shop and catalog it; then change it, and see a DAG react."""
    run_dags(airflow, say, BUILD_DAG)
    run_dags(airflow, say, *SAMPLES)
    airflow.wait_for(f"the DAG {_REACTING_DAG}", partial(_is_parsed, airflow, _REACTING_DAG))
    changed_at = datetime.now(UTC)
    migrate_shop(airflow.dags / "data")
    say("Changed mart.customer_value: phone is new, and marketing_opt_in is gone")
    run_dags(airflow, say, "shop")
    reactions = partial(airflow.api.runs_since, _REACTING_DAG, changed_at)
    runs = airflow.wait_for(f"the DAG {_REACTING_DAG} to react", reactions)
    say(f"The catalog's events triggered the DAG {_REACTING_DAG}")
    _follow(airflow, say, runs)


def run_dags(airflow: PrivateAirflow, say: Say, *dag_ids: str) -> None:
    """Trigger the DAGs over REST and follow their tasks. Raises if one fails."""
    api = airflow.api
    runs = []
    for dag_id in dag_ids:
        airflow.wait_for(f"the DAG {dag_id}", partial(_is_parsed, airflow, dag_id))
        api.fail_unfinished_runs(dag_id)  # an interrupted demo's run would hold up this one
        api.unpause(dag_id)
        runs.append(api.trigger(dag_id))
        say(f"Triggered the DAG {dag_id}")
    _follow(airflow, say, runs)


def _follow(airflow: PrivateAirflow, say: Say, runs: list[str]) -> None:
    api = airflow.api
    told: set[tuple[str, str]] = set()

    def tell_news() -> bool:
        ended = all(api.outcome(run) for run in runs)
        for run in runs:
            for task_id, task in api.tasks(run).items():
                news = (task_id, task["state"])
                if task["state"] in ("success", "failed", "up_for_retry") and news not in told:
                    told.add(news)
                    say(
                        f"  {task_id:<22} {task['state']:<8} {_result(airflow, run, task)}".rstrip()
                    )
        return ended

    airflow.wait_for("the runs to end", tell_news, seconds=900)
    if any(api.outcome(run) != "success" for run in runs):
        raise NilusError(f"a DAG failed; the tasks' logs are in {airflow.home / 'logs'}")


def _is_parsed(airflow: PrivateAirflow, dag_id: str) -> bool:
    """Whether the DAG stands as its file does now, rather than as an earlier demo left it."""
    file, since = airflow.dags / _PYTHON_FILES.get(dag_id, f"{dag_id}.yaml"), airflow.started_at
    if not file.exists():
        raise SettingsError(f"the demo needs {file}; leave --dags out to use the packaged files")
    error = airflow.api.import_errors().get(file.name)
    if error and datetime.fromisoformat(error["timestamp"]) > since:
        raise SettingsError(error["stack_trace"])
    dag = airflow.api.dag(dag_id)
    return dag is not None and datetime.fromisoformat(dag["last_parsed_time"]) > since


def _result(airflow: PrivateAirflow, run: str, task: dict[str, Any]) -> str:
    if task["state"] == "success":
        if task["dag_id"] not in SAMPLES:
            return ""
        report = airflow.api.report(run, task["task_id"])
        read = ", ".join(f"{what} {count:,}" for what, count in report["read"].items())
        return f"{report['seconds']:5.1f} s  read {read or 'nothing new'}"
    lines = airflow.api.log(run, task["task_id"], task["try_number"])
    causes = [error["exc_value"] for line in lines for error in line.get("error_detail") or ()]
    return printable("; ".join(causes))
