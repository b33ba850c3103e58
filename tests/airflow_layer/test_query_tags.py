import json
import subprocess
import sys

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

from airflow_provider_nilus.hooks.query_tags import tag_snowflake_queries, task_policy
from airflow_provider_nilus.sources.snowflake.login import TAG_START
from tests.standins.snowflake.system import running

IDS = '"dag_id": "d", "task_id": "t", "run_id": "r"'

# In a process of its own, as a task is, since the driver stays wrapped.
TASK = """
import json, sys, types
from airflow_provider_nilus.hooks.query_tags import tag_snowflake_queries

for task_id in "earlier", "t":
    tag_snowflake_queries({"ti": types.SimpleNamespace(dag_id="d", task_id=task_id, run_id="r")})
assert not {"snowflake", "airflow"} & set(sys.modules)
from snowflake.connector import connect

login, cases = json.load(sys.stdin)
for number, options in enumerate(cases):
    with connect(**login, **options) as connection:
        connection.cursor().execute(f"select {number} as tagged")
"""


def test_the_policy_keeps_other_callbacks_and_adds_its_own_once():
    with DAG("d"):
        plain = BashOperator(task_id="plain", bash_command="true", on_execute_callback=print)
        partial = BashOperator.partial(task_id="mapped", on_execute_callback=print)
        mapped = partial.expand(bash_command=["true"])
    for task in plain, mapped:
        task_policy(task)
        task_policy(task)
        assert task.on_execute_callback == [tag_snowflake_queries, print]


def test_a_tasks_connections_are_tagged_and_keep_their_own_tag(tmp_path, catalog_url):
    def session(**parameters):
        return {"session_parameters": parameters}

    cases = [
        ({"session_parameters": None}, f"{{{IDS}}}"),
        (session(query_tag="finance"), f"finance {{{IDS}}}"),
        ({"query_tag": "7"}, f"7 {{{IDS}}}"),
        (session(QUERY_TAG=TAG_START + "}"), f"{TAG_START}, {IDS}}}"),
        (session(QUERY_TAG='{"task_id": "x"}'), '{"task_id": "x", "dag_id": "d", "run_id": "r"}'),
        (session(QUERY_TAG="x" * 1990), "x" * 1990),
    ]
    with running(tmp_path, catalog_url) as snow:
        endpoint = snow.endpoint
        login = snow.server.options | {"user": endpoint.user, "password": endpoint.password}
        given = json.dumps(
            [login | {"port": int(login["port"])}, [options for options, _ in cases]]
        )
        subprocess.run(
            [sys.executable, "-c", TASK], input=given, text=True, check=True, timeout=300
        )
        snow.account.write_history()
        tags = snow.account.run(
            "SELECT QUERY_TAG FROM history WHERE QUERY_TEXT LIKE '%tagged' ORDER BY QUERY_TEXT"
        )
    assert [tag for (tag,) in tags] == [expected for _, expected in cases]
