from airflow_provider_nilus.factory import load_dags
from tests.support.pipeline_files import write
from tests.support.pipelines import write_pipeline

PROJECT = """
compute:
  heavy: {queue: big, pool: warehouse}
  pods: {executor: k8s}
  restricted: {impersonate: true}
"""


def dags_with(dags, **settings):
    write(dags, PROJECT, "nilus-project.yaml")
    write_pipeline(dags / "shop.yaml", **settings)
    write_pipeline(dags / "other.yaml", compute="heavy")
    return load_dags(dags)


def test_a_profile_places_every_task(dags):
    dag = dags_with(dags, compute="heavy", runAsUser="bot")["shop"]
    assert {(t.queue, t.pool, t.run_as_user) for t in dag.tasks} == {("big", "warehouse", None)}
    assert "queue big, pool warehouse" in dag.doc_md


def test_impersonation_is_the_profiles_choice(dags):
    dag = dags_with(dags, compute="restricted", runAsUser="bot")["shop"]
    assert {(task.owner, task.run_as_user) for task in dag.tasks} == {("bot", "bot")}


def test_resources_follow_the_profiles_executor(dags, monkeypatch):
    path = "airflow.providers.cncf.kubernetes.executors.kubernetes_executor.KubernetesExecutor"
    monkeypatch.setenv("AIRFLOW__CORE__EXECUTOR", f"LocalExecutor, k8s:{path}")
    resources = {"limits": {"memory": "1Gi"}}
    for task in dags_with(dags, compute="pods", resources=resources)["shop"].tasks:
        [container] = task.executor_config["pod_override"].spec.containers
        assert (task.executor, container.resources.limits) == ("k8s", {"memory": "1Gi"})
    local = dags_with(dags, compute="heavy", resources=resources)["shop"]
    assert not any(task.executor_config for task in local.tasks)


def test_an_executor_that_airflow_lacks_costs_only_its_pipeline(dags):
    other, broken = dags_with(dags, compute="pods").values()
    assert other.dag_id == "other"
    assert broken.description.startswith('shop.yaml:1:7: the compute profile "pods" names')
