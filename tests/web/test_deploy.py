import logging
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from airflow_provider_nilus.model.scheduler import Scheduler, StoredFile
from airflow_provider_nilus.services.deploy.files import Folders
from tests.support.pages import ADMINISTRATOR, reader_of
from tests.support.pipeline_files import CRM, CRM_PROJECT, changed, write, write_project

PROJECT = "nilus-project.yaml"
HOURLY = changed(CRM, "0 2 * * *", "0 * * * *")
OTHER = changed(CRM, "name: crm", "name: other")


class Airflow(Scheduler):
    def file_of(self, dag_id):
        return "etl.py" if dag_id == "etl" else None

    def pipeline_files(self):
        return [StoredFile(Path("/elsewhere/team/far.yaml"), "team/far.yaml", ["far"])]

    def source(self, dag_id):
        return f"name: {dag_id}"


@pytest.fixture
def dags(tmp_path):
    return write_project(tmp_path / "dags").parent


@pytest.fixture
def connect(visit, dags, tmp_path):
    def connected(viewer=ADMINISTRATOR, scheduler=None, **folders):
        chosen = replace(Folders(dags, dags, "prod"), **folders)
        return visit(f"sqlite:///{tmp_path}/none.db", viewer, chosen, scheduler)

    return connected


@pytest.fixture
def admin(connect):
    return connect()


def read(client, path):
    return client.get("/api/v1/files/text", params={"path": path})


def listed(client):
    return [file["path"] for file in client.get("/api/v1/files").json()["files"]]


def plan(client, path, text):
    return client.post("/api/v1/deploy/plan", json={"path": path, "text": text})


def deploy(client, path, text, version=None):
    return client.post("/api/v1/deploy", json={"path": path, "text": text, "version": version})


def edit(client, path, text):
    return deploy(client, path, text, read(client, path).json()["version"])


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_open_plan_and_deploy(admin, dags, caplog):
    assert listed(admin) == ["crm.yaml", PROJECT]
    planned = plan(admin, "crm.yaml", HOURLY).json()
    [dag] = planned["dags"]
    assert planned["target"] == "prod" and dag["settings"] == [
        {"setting": "schedule.crons", "before": '["0 2 * * *"]', "after": '["0 * * * *"]'}
    ]
    assert read(admin, "crm.yaml").json()["text"] == CRM
    with caplog.at_level(logging.INFO):
        done = edit(admin, "crm.yaml", HOURLY).json()
    assert done["plan"] == planned and done["version"] == read(admin, "crm.yaml").json()["version"]
    assert f"'admin' deployed {dags}/crm.yaml" in caplog.text and "changed crm" in caplog.text
    assert deploy(admin, "new team/other.yml", OTHER).status_code == 200
    assert set(contents(dags)) == {dags / n for n in ("crm.yaml", PROJECT, "new team/other.yml")}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_permissions_encoding_and_line_endings_stay(admin, dags, encoding):
    path = write(dags, CRM.replace("\n", "\r\n").encode(encoding), "crm.yaml")
    path.chmod(0o640)
    with path.open("rb") as being_parsed:
        assert edit(admin, "crm.yaml", HOURLY).status_code == 200
        assert "0 2 * * *" in being_parsed.read().decode(encoding)
    assert path.read_bytes() == HOURLY.replace("\n", "\r\n").encode(encoding)
    assert path.stat().st_mode & 0o777 == 0o640


def test_a_file_that_changed_appeared_or_went_is_left_alone(admin, dags):
    version = read(admin, "crm.yaml").json()["version"]
    write(dags, CRM + "# mine\n", "crm.yaml")
    before = contents(dags)
    assert "changed after" in deploy(admin, "crm.yaml", HOURLY, version).json()["detail"]
    assert "exists already" in deploy(admin, "crm.yaml", HOURLY).json()["detail"]
    assert "was removed" in deploy(admin, "gone.yaml", OTHER, version).json()["detail"]
    assert contents(dags) == before


def test_of_racing_deploys_one_wins(admin, dags):
    version = read(admin, "crm.yaml").json()["version"]
    with ThreadPoolExecutor(6) as pool:
        edits = pool.map(lambda n: deploy(admin, "crm.yaml", f"{CRM}# {n}", version), range(6))
        statuses = [each.status_code for each in edits]
        namesakes = list(pool.map(lambda n: deploy(admin, f"{n}.yaml", OTHER), range(6)))
    assert sorted(statuses) == sorted(each.status_code for each in namesakes) == [200] + [409] * 5
    assert (dags / "crm.yaml").read_text() == f"{CRM}# {statuses.index(200)}"


def test_a_failed_write_leaves_the_old_file_and_nothing_else(admin, dags, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    before = contents(dags)
    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in edit(admin, "crm.yaml", HOURLY).json()["detail"]
    assert contents(dags) == before


def test_a_project_file_is_planned_over_all_its_pipelines(admin, dags):
    write(dags, OTHER, "team/other.yaml")
    write(dags, "type: nilus", "broken.yaml")
    planned = plan(admin, PROJECT, changed(CRM_PROJECT, "PROD_DB", "LIVE")).json()
    assert [dag["dag_id"] for dag in planned["dags"]] == ["crm", "other"]
    assert {each["path"] for each in planned["warnings"]} == {"broken.yaml"}


@pytest.mark.parametrize(
    ("path", "text", "told"),
    [
        ("copy.yaml", CRM, 'copy.yaml:2:7: the name "crm" is already used at crm.yaml:2:7'),
        ("a.yaml", changed(CRM, "name: crm", "name: etl"), "a DAG from etl.py"),
        ("a.yaml", changed(OTHER, "deep", "deeep"), "a.yaml:7:9"),
        ("a.yaml", "services: {}", "holds no pipeline"),
        ("team/nilus-project.yaml", "", "already governs"),
        ("nilus_project.yml", "", "already governs"),
        (PROJECT, changed(CRM_PROJECT, "comet-compute", "other"), "no compute profile"),
        (PROJECT, changed(CRM_PROJECT, "prod:", "live:"), 'no target "prod"'),
        (PROJECT, changed(CRM_PROJECT, "{platform: crm", "{platform: cmr"), "matches no pipeline"),
    ],
    ids=range(9),
)
def test_problems_refuse_it(connect, dags, path, text, told):
    admin, before = connect(scheduler=Airflow()), contents(dags)
    assert plan(admin, path, text).json()["problems"]
    refused = deploy(admin, path, text, read(admin, path).json().get("version"))
    assert refused.status_code == 409 and told in refused.json()["detail"]
    assert contents(dags) == before


def test_a_project_file_cannot_go_above_another(connect, tmp_path):
    refused = deploy(connect(dags=tmp_path, builder=tmp_path), PROJECT, "")
    assert "already governs" in refused.json()["detail"]


def test_a_folder_inside_the_dags_folder_shares_its_names_and_project(connect, dags):
    (dags / "ui").mkdir()
    admin = connect(builder=dags / "ui")
    assert listed(admin) == []
    assert "already used" in deploy(admin, "crm.yaml", CRM).json()["detail"]
    assert "PROD_DB" in deploy(admin, "other.yaml", OTHER).text


def test_no_path_leaves_the_folder_or_names_another_kind_of_file(admin, dags, tmp_path):
    outside = write(tmp_path / "outside", OTHER, "a.yaml")
    (dags / "door").symlink_to(outside.parent)
    (dags / "a.yaml").symlink_to(outside)
    (dags / "dangling.yaml").symlink_to(tmp_path / "made.yaml")
    (dags / "folder.yaml").mkdir()
    write(dags, "password: hunter2", "settings.yaml")
    write(dags, OTHER, ".hidden/a.yaml")
    before = contents(tmp_path)
    for path in (
        *("../outside/a.yaml", "x/../../b.yaml", str(outside), "door/a.yaml", "door/b.yaml"),
        *("a.yaml", "dangling.yaml", "folder.yaml", "settings.yaml", ".hidden/a.yaml", ".b.yaml"),
        *("", "b.py", "b.yaml/", "x//b.yaml", "x\\b.yaml", "b\0.yaml", "b\n.yaml", "b.yaml\n"),
        *("-b.yaml", "~/b.yaml", "b" * 300 + ".yaml", "x/" * 20 + "b.yaml", "crm.yaml/b.yaml"),
    ):
        assert read(admin, path).status_code == 404, path
        assert deploy(admin, path, changed(CRM, "name: crm", "name: b")).status_code == 409, path
    assert contents(tmp_path) == before and listed(admin) == ["crm.yaml", PROJECT]


@pytest.mark.parametrize("builder", [None, Path("dags"), Path("/no/such/folder")])
def test_it_is_off_without_a_folder(connect, builder):
    refused = deploy(connect(builder=builder), "other.yaml", OTHER)
    assert refused.status_code == 403 and "builder_folder" in refused.json()["detail"]


def test_with_it_off_files_still_open_and_plan(connect):
    admin = connect(builder=None)
    opened = admin.get("/api/v1/files/text?dag_id=crm").json()
    assert (opened["text"], opened["writable"]) == (CRM, False)
    assert plan(admin, "crm.yaml", HOURLY).json()["dags"]


def test_without_the_dags_folder_airflows_copy_opens(connect, tmp_path):
    away = {"dags": tmp_path / "missing", "builder": None, "scheduler": Airflow()}
    reader = connect(reader_of("far"), **away)
    assert listed(reader) == ["team/far.yaml"]
    assert read(reader, "team/far.yaml").json()["text"] == "name: far"
    assert connect(reader_of("crm"), **away).get("/api/v1/files/text?dag_id=far").status_code == 404


def test_others_see_only_the_code_of_their_dags_and_write_nothing(connect, dags):
    write(dags, f"{OTHER}---\n{changed(CRM, 'name: crm', 'name: mine')}", "two.yaml")
    reader = connect(reader_of("crm", "mine", edits=True))
    assert listed(reader) == ["crm.yaml"]
    for path in PROJECT, "two.yaml":
        assert read(reader, path).json() == read(reader, "missing.yaml").json()
    assert edit(reader, "crm.yaml", HOURLY).status_code == 403
    assert plan(reader, "crm.yaml", HOURLY).status_code == 403
    assert listed(connect(replace(reader_of("crm"), may_read_code=lambda _: False))) == []
