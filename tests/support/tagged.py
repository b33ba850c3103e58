"""Query tags and comments as the tools write them, each with the task that it names."""

import json

from airflow_provider_nilus.model.authors import Task

SECRET = "hunter2"
SQL = "delete from t where a in (select a from table(f('\\d')))"  # grouped by its whole text
_DBT = '{"app": "dbt", "invocation_id": "RUN", "secret": "hunter2", "node_id": "%s"}'

# The statement, its tags and its task. RUN stands for something new in each run.
CASES = [
    (SQL, {"unknown": "RUN", "task_id": "RUN"}, None),
    *(
        (
            SQL,
            {"airflow_dag_id": "d", "airflow_task_id": name, "airflow_run_id": "RUN", "k": SECRET},
            Task("d", name, ""),
        )
        for name in ("one", "group.two")
    ),
    (SQL, {"dag_id": "e", "dag_run_id": "RUN", "task_id": "one"}, Task("e", "one", "")),
    (f"-- dag_id=d task_id='três' run_id=RUN\n{SQL}", {}, Task("d", "três", "")),
    (f"/* {_DBT % 'model.p.a'} */\n{SQL}", {}, Task("", "", "model.p.a")),
    (f"{SQL}\n/* {_DBT % 'model.p.b'} */;", {}, Task("", "", "model.p.b")),
    (
        f"{SQL}\n/* {_DBT % 'model.p.b'} */",
        {"dag_id": "d", "task_id": "dbt", "run_id": "RUN"},
        Task("d", "dbt", "model.p.b"),
    ),
    (SQL, {"@@dbt_model_name": "c"}, Task("", "", "c")),
    (SQL, {"OPENLINEAGE_PARENT_ID": "default/d.g.ol/RUN"}, Task("d", "g.ol", "")),
]
RUNS = "manual__2026-01-02T00:00:00+00:00", "a_later_run"


def statements():
    """Each case once for each run, as its text and tags."""
    for run in RUNS:
        for text, tags, _ in CASES:
            yield text.replace("RUN", run), json.loads(json.dumps(tags).replace("RUN", run))


def check(writes, groups):
    tasks = [task for *_, task in CASES]
    assert [query.author and query.author.task for query in writes] == tasks * len(RUNS)
    assert writes[1].author.run_id == RUNS[0]
    assert {query.seconds for query in writes} == {0.25}
    assert len(groups) == len(CASES)
    assert {g.author and g.author.task: g.runs for g in groups} == dict.fromkeys(tasks, len(RUNS))
    assert {g.author.run_id for g in groups if g.author} == {RUNS[-1], None}
    assert SECRET not in repr([row.author for row in (*writes, *groups)])
