"""A real Airflow that serves a copy of the demo's catalog to three users."""

import json
import secrets
import shutil
from contextlib import contextmanager
from pathlib import Path

import httpx
import yaml

from airflow_provider_nilus.demo.airflow import PrivateAirflow
from tests.support.browser import Tab
from tests.support.pages import DAGS

ROLES = {"admin": "admin", "analyst": "user", "viewer": "viewer"}
_UNRELATED = """
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, TaskGroup

with DAG("unrelated", is_paused_upon_creation=False), TaskGroup("nightly"):
    EmptyOperator(task_id="load")
"""


@contextmanager
def airflow_with_the_demo(home, demo_file, prefix):
    """`shop` is paused and due each night. The DAG `unrelated` is not one of ours."""
    dags = demo_file.parent  # a source's path is part of its identity
    shop = yaml.safe_load((DAGS / "shop.yaml").read_text())
    shop["spec"]["schedule"] = {"crons": ["0 2 * * *"]}
    (dags / "shop.yaml").write_text(yaml.safe_dump(shop))
    (dags / "unrelated.py").write_text(_UNRELATED)
    shutil.copy(DAGS / "lakehouse.yaml", dags)
    shutil.copy(demo_file, home / "nilus.db")
    (home / "passwords.json").write_text(json.dumps(dict.fromkeys(ROLES, secrets.token_hex(8))))
    variables = {
        "AIRFLOW__CORE__AUTH_MANAGER": "tests.support.auth_manager.DenyingAuthManager",
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": ",".join(map(":".join, ROLES.items())),
        "AIRFLOW__CORE__PARALLELISM": "1",
        "PYTHONPATH": str(Path(__file__).parents[2]),
    }
    airflow = PrivateAirflow(home, dags, variables=variables)
    airflow.url += prefix
    with airflow:
        airflow.wait_for("the DAGs", lambda: airflow.api.get("dags")["total_entries"] == 3)
        yield airflow


def token_of(airflow, user):
    login = {"username": user, "password": airflow.password}
    answer = httpx.post(f"{airflow.url}/auth/token", json=login, timeout=60, trust_env=False)
    return answer.json()["access_token"]


class AirflowTab(Tab):
    """A browser tab in which a user has signed in to Airflow."""

    def __init__(self, page, airflow, user="admin"):
        super().__init__(page, airflow.url)
        cookie = {"name": "_token", "value": token_of(airflow, user), "url": f"{airflow.url}/"}
        page.context.add_cookies([cookie | {"httpOnly": True, "sameSite": "Lax"}])

    def open(self, path):
        self.page.goto("about:blank")
        self.page.goto(f"{self.url}/plugin/catalog#{path[1:]}")
        return self.frame(path.partition("?")[0].partition("#")[0])

    def frame(self, path, title="Catalog"):
        """The catalog's frame, once it has loaded this path."""
        frame = self.page.wait_for_selector(f"iframe[title={title}]").content_frame()
        frame.wait_for_url(lambda url: httpx.URL(url).path.endswith(f"/nilus{path}"))
        return frame
