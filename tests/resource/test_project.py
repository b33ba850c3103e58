import re

import pytest

from airflow_provider_nilus.resource import load_file, load_paths
from tests.support.pipeline_files import write
from tests.support.pipelines import write_pipeline

PROJECT = "nilus-project.yaml"
PROFILES = "compute:\n  heavy: {queue: big, pool: warehouse}\n  plain:\n"


def problems_of(path):
    loaded = load_file(path)
    assert not loaded.pipelines
    return [str(problem).replace(f"{path.parent}/", "") for problem in loaded.problems]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (PROJECT, PROFILES),
        ("Nilus_Project.YML", "\ufeff---\n# ours\n" + PROFILES.replace("\n", "\r\n")),
        (PROJECT, PROFILES.encode("utf-16")),
    ],
)
def test_a_project_governs_its_folder_and_below_only(tmp_path, name, text):
    write(tmp_path / "team", text, name)
    write_pipeline(tmp_path / "team" / "deep" / "inside.yaml", compute="heavy")
    write_pipeline(tmp_path / "team" / "plain.yaml", compute="plain")
    write_pipeline(tmp_path / "outside.yaml", compute="heavy")
    files = load_paths([tmp_path])
    queues = {each.pipeline.name: each.compute.queue for file in files for each in file.pipelines}
    assert queues == {"inside": "big", "plain": None, "outside": None}
    assert not any(file.problems for file in files)


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "compute:\n"])
def test_without_profiles_any_name_will_do(tmp_path, text):
    write(tmp_path, text, PROJECT)
    assert load_file(write_pipeline(tmp_path / "shop.yaml")).pipelines


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("compute:\n  any: {queu: big}", f'{PROJECT}:2:9: unknown key "queu" .* mean "queue"'),
        ("queue: big", f"{PROJECT}:1:1: .* move it to compute.NAME"),
        ("compute: [any]", f"{PROJECT}:1:10: compute must be a mapping"),
        ("compute:\n  any: big", f"{PROJECT}:2:8: compute.any must be a mapping"),
        ("compute:\n  any: {impersonate: root}", "write true or false"),
        ("compute: {any: {}\n", f"{PROJECT}:"),
        ("- compute", "not a mapping"),
        ("compute:\n---\ncompute:\n", f"{PROJECT}:3:1: a project file holds one document"),
        ("#" * 2**21, "larger than 1 MiB"),
        ("compute: {Any: {}}", 'shop.yaml:7:12: .* no compute profile "any"; did you mean "Any"'),
        ("compute: {any: {impersonate: yes}}", "shop.yaml:7:12: .* there is no runAsUser"),
    ],
    ids=lambda value: value[:30],
)
def test_a_broken_project_breaks_its_pipelines(tmp_path, text, expected):
    write(tmp_path, text, PROJECT)
    [problem] = problems_of(write_pipeline(tmp_path / "shop.yaml"))
    assert re.search(expected, problem)


@pytest.mark.parametrize("second", [f"team/{PROJECT}", "nilus-project.yml"])
def test_two_project_files_cannot_govern_one_folder(tmp_path, second):
    write(tmp_path, "", PROJECT)
    write(tmp_path, "", second)
    [problem] = problems_of(write_pipeline(tmp_path / "team" / "shop.yaml"))
    assert "already governs this folder" in problem
