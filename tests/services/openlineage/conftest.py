import pytest

from airflow_provider_nilus.model.publishing import Publishing
from tests.support.receiver import running_receiver


@pytest.fixture
def receiver():
    with running_receiver() as running:
        yield running


@pytest.fixture
def shop(warehouse):
    warehouse.execute(
        "CREATE TABLE people (email TEXT, score INT, place STRUCT(city TEXT, floor INT))",
        "INSERT INTO people SELECT 'p' || n || '@example.com', 7000 + n, NULL FROM range(40) t(n)",
        "COMMENT ON TABLE people IS 'Everyone'",
        "CREATE VIEW best AS SELECT upper(email) AS contact FROM people WHERE score > 7020",
    )
    return warehouse


@pytest.fixture
def run(shop, receiver):
    """Runs a stage that publishes; `settings` are fields of `Publishing`."""

    def run(stage="metadata", **settings):
        settings.setdefault("transport", receiver.transport)
        return shop.run(stage, publishing=Publishing(**settings), dag_id="catalog")

    return run
