"""The demo shop's nightly build: an ordinary Airflow DAG, whose tasks the catalog recognises."""

from pathlib import Path

from airflow.sdk import DAG, chain, task


@task
def run_sql(ti=None):
    from airflow_provider_nilus.demo.shop import run_build_task

    run_build_task(Path(__file__).parent / "data", ti.task_id, ti.run_id)


with DAG("shop-build", tags={"demo"}, max_active_runs=1, is_paused_upon_creation=False):
    chain(*(run_sql.override(task_id=name)() for name in ("staging", "marts", "report")))
