import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from airflow_provider_nilus.model.errors import SettingsError
from airflow_provider_nilus.resource import Projects, load_file, load_text
from airflow_provider_nilus.resource.project_files import discovery_for
from tests.support.pipeline_files import (
    CRM,
    CRM_PROJECT,
    DATABRICKS,
    EXAMPLE_PROJECT,
    changed,
    write,
    write_project,
)

STAMP = "INSERT INTO OPS.PUBLIC.SCANS SELECT CURRENT_TIMESTAMP()"


def targets(**variables):
    return f"default_target: dev\ntargets: {json.dumps({'dev': {'database': 'D', **variables}})}\n"


def only(file):
    assert file.problems == []
    [loaded] = file.pipelines
    return loaded


def problem(file):
    assert file.pipelines == []
    [found] = file.problems
    return str(found).replace(f"{file.path.parent}/", "")


def databases(file):
    return only(file).pipeline.spec.source.options.database_filter.includes


@pytest.mark.parametrize(("target", "name"), [(None, "DEV"), ("dev", "DEV"), ("prod", "PROD")])
def test_the_example_serves_each_target(target, name):
    assert databases(load_file(EXAMPLE_PROJECT / "crm.yaml", target)) == (f"^{name}_DB$",)


def test_an_unknown_target_never_falls_back():
    assert problem(load_file(EXAMPLE_PROJECT / "crm.yaml", "prd")) == (
        'nilus-project.yaml:6:1: there is no target "prd", which [nilus] target or --target names;'
        ' did you mean "prod"?'
    )
    with pytest.raises(SettingsError, match="no target"):
        discovery_for("crm", EXAMPLE_PROJECT, target="prd")


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("default_target: dev", "", "no target is chosen; set [nilus] target"),
        ("default_target: dev", "default_target: deb", '5:17: there is no target "deb"'),
        ("{database: DEV_DB}", "{database: [a]}", "targets.dev.database must be text"),
        ("{database: DEV_DB}", "{database: }", "targets.dev.database is empty"),
        ("{database: DEV_DB}", "DEV_DB", "targets.dev must be a mapping"),
        ("{database: DEV_DB}", "{my-db: a}", '"my-db" cannot name a variable'),
        ("{database: DEV_DB}", "{ds: a}", "templates get at run time"),
        ("{database: DEV_DB}", "", 'crm.yaml:30:20: the target "dev" has no variable "database"'),
        ("percent: 25", "percent: '{{ share }}'", '23:27: there is no variable "share"'),
    ],
)
def test_a_mistake_in_the_project_is_told_once(tmp_path, old, new, told):
    path = write_project(tmp_path, CRM, changed(CRM_PROJECT, old, new))
    assert told in problem(load_file(path))


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("{{ database }}", "{{ databse }}", "did you mean {{ database }}?"),
        ("{{ database }}", "{{ database | lower }}", "with no filter"),
        ("{{ database }}", "{{ ds }}", 'no variable "ds"'),
        ("mode: deep", "mode: '{{ mode }}'", 'crm.yaml:7:9: there is no variable "mode"'),
        ("mode: deep", "mode: '{{ database }}'", 'crm.yaml:7:9: spec.mode cannot be "DEV_DB"'),
        (STAMP, "SELECT {{ ds }} FROM {{ databse }}.S.T", "did you mean {{ database }}?"),
        (STAMP, "SELECT {{ run_idd }}", "did you mean {{ run_id }}?"),
    ],
)
def test_a_mistake_in_a_pipeline_is_told_once(tmp_path, old, new, told):
    assert told in problem(load_file(write_project(tmp_path, changed(CRM, old, new))))


def test_airflows_templates_wait_for_the_run(tmp_path):
    rest = "{{ ds }} {{ params.a }} {% for t in [1] %}{{ t }}{% endfor %}"
    rest += " {% raw %}{{ x }}{% endraw %}"
    path = write_project(tmp_path, changed(CRM, STAMP, "USE {{database}} " + rest))
    assert only(load_file(path)).pipeline.spec.tasks[0].sql == f"USE DEV_DB {rest}"


def test_secret_templates_and_address_variables_wait_for_the_run(tmp_path):
    plain = only(load_file(write(tmp_path / "plain", DATABRICKS))).pipeline
    assert only(load_file(write_project(tmp_path / "t", DATABRICKS, targets()))).pipeline == plain


@pytest.mark.parametrize("project", ["", "compute: {comet-compute: }", "targets:"])
def test_without_targets_braces_are_plain_text(tmp_path, project):
    loaded = load_file(write_project(tmp_path, CRM, project), "prod")
    assert databases(loaded) == ("^{{ database }}$",)
    [warning] = loaded.warnings
    assert '"{{ database }}" has no value' in warning.what


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"\"'\n:#[]{}&*!\\- a", "{{ database }}", "\\1"])).map("".join))
def test_a_value_stays_one_value(tmp_path_factory, value):
    folder, projects = tmp_path_factory.getbasetemp() / "unsaved", Projects(on_disk=False)
    projects.suppose(folder / "nilus-project.yaml", targets(note=value))
    file = load_text(folder / "crm.yaml", CRM + 'description: "<{{ note }}>"', projects)
    assert only(file).pipeline.description == f"<{value}>"


@pytest.mark.parametrize(
    ("address", "value"),
    [
        ("metadata+snowflake://me:{{ v }}@acme/db", "hunter2"),
        ("metadata+snowflake://{{ v }}@acme/db", "me:hunter2"),
        ("{{ v }}", "metadata+snowflake://me@acme/db?token=hunter2"),
    ],
)
def test_a_variable_cannot_bring_a_password_into_the_address(tmp_path, address, value):
    pipeline = changed(CRM, "dataos://crm-depot?purpose=rw", json.dumps(address))
    told = problem(load_file(write_project(tmp_path, pipeline, targets(v=value))))
    assert "typed into it" in told and "hunter2" not in told


def test_nor_into_a_secrets_template(tmp_path):
    address = """address: "metadata+snowflake://me:{P}@acme/db\""""
    use = """  use: {projection: {projections: {envVars: [{key: P, template: "{{ v }}"}]}}}\n"""
    pipeline = changed(CRM, "address: dataos://crm-depot?purpose=rw", address) + use
    assert "typed-in" in problem(load_file(write_project(tmp_path, pipeline, targets(v="hunter2"))))


def test_rules_profiles_names_and_anchors_take_variables(tmp_path):
    project = targets(env="blue") + (
        'compute: {comet-compute: {queue: "q-{{ env }}"}}\n'
        'discovery: {rules: [{platform: "crm-{{ env }}", schemas: "{{ database }}"}]}'
    )
    pipeline = 'x-name: &n "crm-{{ env }}"\n' + changed(CRM, "name: crm", "name: *n\ntags: [*n]")
    loaded = only(load_file(write_project(tmp_path, pipeline, project)))
    assert (loaded.pipeline.name, *loaded.pipeline.tags) == ("crm-blue", "crm-blue")
    assert loaded.compute.queue == "q-blue" and loaded.discovery.rules[0].schemas == ("D",)


def test_variables_cannot_blow_a_file_up(tmp_path):
    pipeline = CRM + f'description: "{"{{v}}" * 50_000}"'
    path = write_project(tmp_path, pipeline, targets(v="x" * 10_000))
    assert "more than 1 MiB" in problem(load_file(path))


def test_unsaved_text_meets_the_project_only_if_it_may_read_the_disk():
    path = EXAMPLE_PROJECT / "new.yaml"
    assert databases(load_text(path, CRM, Projects("prod"))) == ("^PROD_DB$",)
    assert databases(load_text(path, CRM, Projects(on_disk=False))) == ("^{{ database }}$",)


def test_nor_does_it_then_look_for_the_files_of_its_tasks(tmp_path):
    text = changed(CRM, f"sql: {STAMP}", "sqlFile: stamp.sql")
    assert "is not a file" in problem(load_text(tmp_path / "crm.yaml", text))
    assert only(load_text(tmp_path / "crm.yaml", text, Projects(on_disk=False)))
