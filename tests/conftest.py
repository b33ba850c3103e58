import os
from uuid import uuid4

import psycopg
import pytest
from hypothesis import settings

from tests.support.postgres import running_postgres
from tests.support.warehouse import Warehouse

os.environ.update(
    SNOWFLAKE_DISABLE_PLATFORM_DETECTION="true", AWS_EC2_METADATA_DISABLED="true", DO_NOT_TRACK="1"
)
settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def postgres_server():
    with running_postgres() as url:
        yield url


@pytest.fixture
def postgres_url(postgres_server):
    name = f"catalog_{uuid4().hex}"
    with psycopg.connect(f"{postgres_server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{postgres_server}/{name}"


@pytest.fixture
def catalog_url(request, tmp_path):
    """A new catalog: SQLite, or both kinds in turn under `@pytest.mark.both_catalogs`."""
    if getattr(request, "param", "sqlite") == "postgres":
        return request.getfixturevalue("postgres_url")
    return f"sqlite:///{tmp_path}/catalog/nilus.db"


@pytest.fixture
def warehouse(tmp_path, catalog_url):
    return Warehouse(tmp_path, catalog_url)


def pytest_configure(config):
    config.addinivalue_line("markers", "both_catalogs: run on SQLite and on PostgreSQL")
    config.addinivalue_line("markers", "long: left to `make test-long`, which CI runs too")


def pytest_generate_tests(metafunc):
    if (
        metafunc.definition.get_closest_marker("both_catalogs")
        and "catalog_url" in metafunc.fixturenames
    ):
        metafunc.parametrize("catalog_url", ["sqlite", "postgres"], indirect=True)
