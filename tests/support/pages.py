"""The web app outside Airflow, for tests that need no login."""

from contextlib import closing, contextmanager
from pathlib import Path

from fastapi.testclient import TestClient

from airflow_provider_nilus.demo.lakehouse import build_lakehouse
from airflow_provider_nilus.demo.shop import build_shop
from airflow_provider_nilus.model.viewer import Viewer
from airflow_provider_nilus.resource import load_file
from airflow_provider_nilus.services.jobs import build_job
from airflow_provider_nilus.services.run import run_stage
from airflow_provider_nilus.web.app import create_app

DAGS = Path(__file__).parents[2] / "dags"
ADMINISTRATOR = Viewer("admin")


def reader_of(*dag_ids, edits=False, audits=False):
    return Viewer("reader", frozenset(dag_ids), lambda _: edits, lambda _: audits)


def catalog_the_demo(folder, catalog_url=None):
    """Gives the file that holds the catalog, unless `catalog_url` puts it elsewhere."""
    build_shop(folder / "data")
    build_lakehouse(folder / "data")
    for name in "shop", "lakehouse":
        [loaded] = load_file(DAGS / f"{name}.yaml").pipelines
        source = loaded.pipeline.spec.source
        job = build_job(
            name, source, None, folder=folder, run_id="first", find_connection=None, dag_id=name
        )
        for stage in loaded.pipeline.stages:
            run_stage(job, stage, catalog_url or f"sqlite:///{folder}/nilus.db")
    return folder / "nilus.db"


@contextmanager
def client_for(catalog_url, viewer=ADMINISTRATOR, folders=None, scheduler=None):
    """Its requests carry the header that the pages' own do."""
    app = create_app(lambda: viewer, lambda: catalog_url, scheduler, folders)
    with TestClient(app, headers={"X-Nilus-Page": "1"}) as client, closing(app.state.browsing()):
        yield client
