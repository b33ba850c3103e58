"""A pipeline's own tasks in the file: what is accepted, and why the rest is refused."""

import re
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from airflow_provider_nilus.resource import Pipeline, load_file
from airflow_provider_nilus.resource.tasks.graph import task_graph
from airflow_provider_nilus.resource.tasks.settings import settled
from airflow_provider_nilus.services.plan import describe
from tests.support.pipeline_files import PASSWORD, source, write
from tests.support.pipelines import sql_task, write_pipeline

MANUAL = (Path(__file__).parents[2] / "docs/task-graphs.md").read_text()
EXAMPLE = re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[0]
NO_SQL = {"sql": None}


def load(folder, **spec):
    return load_file(write_pipeline(folder / "shop.yaml", kind="snowflake", **spec))


def test_the_manuals_example_in_words(tmp_path):
    [loaded] = load_file(write(tmp_path, EXAMPLE)).pipelines
    rows = dict(describe(loaded))
    assert rows["Schedule"] == "every 6h (UTC)"
    assert rows["Task stamp"].endswith(
        "after profiler, classification, if none failed; on ops-writer; timeout 10m; retries 2"
    )
    assert "the finalizer" in rows["Task tidy"]
    assert rows["Pauses"] == "after 3 failed runs in a row"
    assert rows["On error"] == "email to data@example.com, through the Connection mail"
    assert rows["Config"] == "keep_days = 90"


@pytest.mark.parametrize(
    ("task", "reason"),
    [
        (sql_task("a"), "only one root"),
        (sql_task("a", "a"), "loop: a -> a"),
        (sql_task("a", "profilr"), 'did you mean "profiler"'),
        (sql_task("Usage", "metadata"), "cannot be named"),
        (sql_task("outcome", "metadata"), "cannot be named"),
        (sql_task("a b", "metadata"), "write an id"),
        (sql_task("a", "usage", connection="depot"), "only ever read"),
        (sql_task("a", "usage", connection="DEPOT"), "only ever read"),
        (sql_task("a", "usage", connection="{{ params.c }}"), "write an id"),
        (sql_task("a", "usage", connection=None), "no connection"),
        (sql_task("a", "usage", **NO_SQL), "nothing to run"),
        (sql_task("a", "usage", python="a.py"), "has sql and python"),
        (sql_task("a", "usage", arguments=["x"]), "only for python"),
        (sql_task("a", "usage", bundle="b"), "no bundle"),
        (sql_task("a", "usage", timeout=30), "a number and a unit"),
        (sql_task("a", "usage", timeout="500ms"), "a number and a unit"),
        (sql_task("a", "usage", timeout="0s"), "from 1s"),
        (sql_task("a", "usage", sql="SELECT '{#'"), "raw"),
        (sql_task("a", "usage", **NO_SQL, sqlFile="../a.sql"), "leaves"),
        (sql_task("a", "usage", **NO_SQL, sqlFile="/a.sql"), "leaves"),
        (sql_task("a", "usage", **NO_SQL, python="a.py", env={"BASH_ENV": "x"}), "cannot set"),
    ],
)
def test_a_refused_task_says_why(tmp_path, task, reason):
    loaded = load(tmp_path, tasks=[task])
    assert not loaded.pipelines
    [problem] = loaded.problems
    assert reason in str(problem) and problem.position.line > 11


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ({"tasks": [sql_task("a", "usage")], "mode": "shallow"}, "has no usage stage"),
        ({"tasks": [sql_task("a", "usage")] * 2}, "used twice"),
        ({"tasks": [sql_task("a", "usage")], "graph": {"finalizer": "a"}}, "always runs last"),
        ({"tasks": [sql_task("a"), sql_task("b", "a")], "graph": {"finalizer": "a"}}, "can follow"),
        ({"graph": {"finalizer": "usage"}}, "not in spec.tasks"),
        ({"graph": {"taskDefaults": {"connection": "team_login"}}, "use": PASSWORD}, "ever read"),
        ({"graph": {"config": {"check_only": True}}}, "choice of every run"),
        ({"graph": {"config": {"n": 10**30}}}, "too large"),
        ({"graph": {"onError": [{"type": "os.system", "connection": "c"}]}}, "email or slack"),
        ({"graph": {"onError": [{"type": "email", "connection": "c"}]}}, "nobody"),
        ({"schedule": {"interval": "1h", "crons": ["@daily"]}}, "keep one"),
        ({"schedule": {"timezone": "UTC"}}, "or interval"),
        ({"schedule": {"interval": "30s"}}, "from 1m"),
    ],
)
def test_a_refused_graph_says_why(tmp_path, spec, reason):
    [problem] = load(tmp_path, **spec).problems
    assert reason in str(problem)


def test_files_exist_stay_inside_and_do_not_run_when_airflow_parses(tmp_path):
    dags = tmp_path / "dags"
    write(dags, "SELECT 1", "load.sql")
    write(dags, b"\xff", "latin.sql")
    write(dags, "print('airflow dag')", "eager.py")
    write(dags, "if __name__ == '__main__':\n    print('airflow dag')", "guarded.py")
    (dags / "link.sql").symlink_to(write(tmp_path, "SELECT 2", "outside.sql"))
    files = ["lod.sql", "link.sql", "latin.sql", "eager.py", "guarded.py", "load.sql"]
    tasks = [
        sql_task(name, "usage", **NO_SQL, **{"python" if ".py" in name else "sqlFile": name})
        for name in files
    ]
    problems = load(dags, tasks=tasks).problems
    lines = (dags / "shop.yaml").read_text().splitlines()
    reasons = ['did you mean "load.sql"', "link out", "not UTF-8", "at every parse"]
    for problem, reason, name in zip(problems, reasons, files[:4], strict=True):
        assert reason in str(problem) and lines[problem.position.line - 1].endswith(name)


def test_a_tasks_compute_profile_must_exist(tmp_path):
    write(tmp_path, "compute: {any: {}, large: {}}", "nilus-project.yaml")
    [problem] = load(tmp_path, tasks=[sql_task("a", "usage", compute="larg")]).problems
    assert problem.fix == 'did you mean "large"?'


def test_a_task_outranks_its_bundle_which_outranks_the_graph(tmp_path):
    write(tmp_path, "", "scripts/a.py")
    defaults = {"timeout": "1h 30m", "retryDelay": "2 minutes", "env": {"A": "1", "B": "1"}}
    [loaded] = load(
        tmp_path,
        graph={"retries": 5, "taskDefaults": defaults},
        bundles={"b": {"folder": "scripts", "timeout": "1.5d", "retries": 3, "env": {"B": "2"}}},
        tasks=[sql_task("a", "usage", **NO_SQL, python="a.py", bundle="b", retries=0)],
    ).pipelines
    task = settled(loaded.pipeline.spec, loaded.pipeline.spec.tasks[0])
    assert (task.timeout, task.retry_delay) == (timedelta(hours=36), timedelta(minutes=2))
    assert (task.retries, task.env) == (0, {"A": "1", "B": "2"})


def test_config_has_jsons_types(tmp_path):
    config = "{a: 1, b: -2.5e3, c: true, d: null, e: '1', f: 010, g: no, h: [False, {i: \"true\"}]}"
    [loaded] = load_file(write(tmp_path, EXAMPLE.replace("{keep_days: 90}", config))).pipelines
    assert repr(list(loaded.pipeline.spec.graph.config.values())) == repr(
        [1, -2500.0, True, None, "1", "010", "no", [False, {"i": "true"}]]
    )


def test_warnings_about_long_intervals_and_replaced_runs(tmp_path):
    warnings = load(
        tmp_path,
        schedule={"interval": "49h", "concurrencyPolicy": "Replace"},
        graph={"suspendAfterFailures": 2},
        options={"query_log_duration": 2},
    ).warnings
    assert "up to 3 days apart" in str(warnings) and "counts towards pausing" in str(warnings)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.dictionaries(
        st.sampled_from("abcd"),
        st.lists(st.sampled_from(["metadata", "lineage", "metadata", *"abcd"]), max_size=2),
    ),
    st.none() | st.sampled_from("abcd"),
)
def test_a_graph_is_accepted_exactly_when_every_task_can_start(follows, finalizer):
    spec = {
        "type": "metadata",
        "mode": "shallow",
        "compute": "any",
        "source": source("snowflake", "dataos://depot"),
        "tasks": [sql_task(name, *before) for name, before in follows.items()],
        "graph": {"finalizer": finalizer},
    }
    top = {"name": "p", "version": "v1alpha", "type": "nilus"}
    graph = task_graph(Pipeline.model_validate(top | {"spec": spec}))

    members = {name: before for name, before in follows.items() if name != finalizer}
    done = {"metadata", "lineage"}
    for _ in members:
        done |= {name for name, before in members.items() if before and {*before} <= done}
    can_run = members.keys() <= done and (finalizer is None or follows.get(finalizer) == [])
    assert (not graph.refusals) == can_run
    assert {end for edge in graph.edges for end in edge} <= {node.name for node in graph.nodes}
    if can_run:
        wanted = {(before, name) for name in members for before in members[name]}
        assert sorted(graph.edges) == sorted(wanted | {("metadata", "lineage")})
