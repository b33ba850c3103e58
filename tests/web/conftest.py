import shutil
from contextlib import ExitStack

import pytest

from tests.support.browser import Tab, bare_server, running_chromium, watched_page
from tests.support.catalogs import new_database
from tests.support.pages import catalog_the_demo, client_for

pytest.register_assert_rewrite("tests.web.in_browser")


@pytest.fixture(scope="session")
def demo_file(tmp_path_factory):
    return catalog_the_demo(tmp_path_factory.mktemp("demo"))


@pytest.fixture(scope="session")
def demo_database(tmp_path_factory, postgres_server):
    url = new_database(postgres_server)
    catalog_the_demo(tmp_path_factory.mktemp("demo"), url)
    return url.rpartition("/")[2]


@pytest.fixture
def demo_url(request, tmp_path):
    """A copy of the demo's catalog, filled by the DAGs `shop` and `lakehouse`."""
    fixture = request.getfixturevalue
    if request.config.getoption("catalog") == "postgres":
        return new_database(fixture("postgres_server"), f"TEMPLATE {fixture('demo_database')}")
    return f"sqlite:///{shutil.copy(fixture('demo_file'), tmp_path / 'demo.db')}"


@pytest.fixture
def visit():
    """`visit(catalog_url, viewer)` gives an HTTP client; by default an administrator's."""
    with ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(client_for(*arguments))


@pytest.fixture(scope="module")
def chromium():
    with running_chromium() as browser:
        yield browser


@pytest.fixture
def tab(chromium, demo_url):
    """An administrator's tab on the demo's catalog. test_in_airflow.py has its own."""
    with bare_server(demo_url) as url, watched_page(chromium) as page:
        yield Tab(page, url)
