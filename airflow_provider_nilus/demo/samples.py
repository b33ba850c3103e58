"""The data that the demo's pipelines read. `python -m` this module with a dags folder."""

import sys
from pathlib import Path

from airflow_provider_nilus.demo.lakehouse import build_lakehouse
from airflow_provider_nilus.demo.shop import build_shop

SAMPLES = {"shop": build_shop, "lakehouse": build_lakehouse}  # by DAG id


def build_samples(dags: Path) -> None:
    """Fill `data/` for each sample pipeline in the folder. Data that exists is left alone."""
    for dag_id, build in SAMPLES.items():
        if (dags / f"{dag_id}.yaml").exists():
            build(dags.resolve() / "data")


if __name__ == "__main__":
    build_samples(Path(sys.argv[1]))
