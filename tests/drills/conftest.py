"""Each drill disturbs a run, lets a normal one follow, and compares with an undisturbed twin."""

from contextlib import ExitStack
from importlib import import_module
from uuid import uuid4

import pytest

from airflow_provider_nilus.model.kinds import SourceKind, Stage
from tests.contract.conftest import SYSTEMS
from tests.drills import processes, workload
from tests.drills.contents import contents, differences
from tests.support.catalogs import new_database


class Drill:
    def __init__(self, system, new_catalog):
        self.system, self.endpoint, self.new_catalog = system, system.endpoint, new_catalog
        is_lake = self.endpoint.kind is SourceKind.LAKEHOUSE
        self.stages = [Stage.METADATA, Stage.LINEAGE] if is_lake else list(Stage)
        self.catalog, self.twin = new_catalog(), new_catalog()

    def run(self, stage, catalog=None, **settings):
        return processes.run(self.endpoint, catalog or self.catalog, stage, **settings)

    def run_all(self, catalog=None, **settings):
        for stage in self.stages:
            assert not self.run(stage, catalog, **settings).failures

    def differences(self, catalog=None, without=()):
        return differences(contents(catalog or self.catalog, without), contents(self.twin, without))


@pytest.fixture
def new_catalog(catalog_url, tmp_path):
    """Makes empty catalogs of the kind that the test runs on."""

    def make():
        if catalog_url.startswith("sqlite"):
            return f"sqlite:///{tmp_path}/{uuid4().hex}/nilus.db"
        return new_database(catalog_url.rpartition("/")[0])

    return make


@pytest.fixture
def drill_on(tmp_path, new_catalog, monkeypatch):  # undone last: a stand-in restores os.environ
    """Starts a source of the given kind, with the workload in it."""
    with ExitStack() as stack:

        def start(kind):
            module, _, function = SYSTEMS[kind].partition(":")
            system = stack.enter_context(getattr(import_module(module), function)(tmp_path, None))
            workload.fill(system)
            return Drill(system, new_catalog)

        yield start


@pytest.fixture
def temp_folder(tmp_path, monkeypatch):
    """The one that tasks spool to."""
    (folder := tmp_path / "temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder
