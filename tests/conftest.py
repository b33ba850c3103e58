import os

import pytest
from hypothesis import settings

from tests.support.catalogs import drop_database, new_database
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
    url = new_database(postgres_server)
    yield url
    drop_database(url)


@pytest.fixture
def catalog_url(request, tmp_path):
    """A new catalog: of the kind that `--catalog` names, or each in turn under `both_catalogs`."""
    if getattr(request, "param", request.config.getoption("catalog")) == "postgres":
        return request.getfixturevalue("postgres_url")
    return f"sqlite:///{tmp_path}/catalog/nilus.db"


@pytest.fixture
def warehouse(tmp_path, catalog_url):
    return Warehouse(tmp_path, catalog_url)


def pytest_addoption(parser):
    parser.addoption(
        "--catalog",
        choices=["sqlite", "postgres"],
        default="sqlite",
        help="postgres: run only the tests that would otherwise see SQLite alone, on PostgreSQL",
    )


def pytest_collection_modifyitems(config, items):
    if config.getoption("catalog") == "postgres":
        others = [item for item in items if not _takes_the_default_catalog(item)]
        config.hook.pytest_deselected(items=others)
        items[:] = filter(_takes_the_default_catalog, items)


def _takes_the_default_catalog(item):
    if "demo_url" in item.fixturenames:
        return True
    chosen = item.callspec.params if hasattr(item, "callspec") else {}
    return "catalog_url" in item.fixturenames and "catalog_url" not in chosen


def pytest_configure(config):
    config.addinivalue_line("markers", "both_catalogs: run on SQLite and on PostgreSQL")
    config.addinivalue_line("markers", "long: left to `make test-long`, which CI runs too")


def pytest_generate_tests(metafunc):
    if (
        metafunc.definition.get_closest_marker("both_catalogs")
        and "catalog_url" in metafunc.fixturenames
    ):
        metafunc.parametrize("catalog_url", ["sqlite", "postgres"], indirect=True)
