"""The few calls of Airflow's REST API that the demo makes."""

from datetime import datetime
from typing import Any, Self
from urllib.parse import quote

import httpx

from airflow_provider_nilus.model.errors import NilusError, PassingError


class RefusedError(NilusError):
    def __init__(self, response: httpx.Response) -> None:
        super().__init__(
            f"Airflow answered {response.status_code} to {response.request.method} "
            f"{response.url.path}: {response.text}"
        )
        self.status = response.status_code


class RestClient:
    def __init__(self, url: str) -> None:
        self._http = httpx.Client(base_url=url, timeout=60, trust_env=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def is_up(self) -> bool:
        try:
            return self._http.get("/api/v2/version").is_success
        except httpx.TransportError:
            return False

    def log_in(self, user: str, password: str) -> None:
        reply = self._request("POST", "/auth/token", json={"username": user, "password": password})
        self._http.headers["Authorization"] = f"Bearer {reply['access_token']}"

    def get(self, path: str, **query: Any) -> Any:
        return self._request("GET", f"/api/v2/{path}", params=query)

    def call(self, method: str, path: str, body: dict[str, Any]) -> Any:
        return self._request(method, f"/api/v2/{path}", json=body)

    def dag(self, dag_id: str) -> dict[str, Any] | None:
        """The DAG, once its file has been parsed."""
        dags = self.get("dags", dag_id_pattern=dag_id)["dags"]
        return next((dag for dag in dags if dag["dag_id"] == dag_id), None)

    def import_errors(self) -> dict[str, dict[str, Any]]:
        return {error["filename"]: error for error in self.get("importErrors")["import_errors"]}

    def unpause(self, dag_id: str) -> None:
        self.call("PATCH", f"dags/{dag_id}", {"is_paused": False})

    def fail_unfinished_runs(self, dag_id: str) -> None:
        for run in self.get(f"dags/{dag_id}/dagRuns", state=["queued", "running"])["dag_runs"]:
            self.call("PATCH", _run_path(dag_id, run["dag_run_id"]), {"state": "failed"})

    def trigger(
        self, dag_id: str, conf: dict[str, Any] | None = None, logical_date: str | None = None
    ) -> str:
        """Start a run and return its path, which the methods below take."""
        body = {"logical_date": logical_date, "conf": conf or {}}
        run = self.call("POST", f"dags/{dag_id}/dagRuns", body)
        return _run_path(dag_id, run["dag_run_id"])

    def runs_since(self, dag_id: str, moment: datetime) -> list[str]:
        runs = self.get(f"dags/{dag_id}/dagRuns", run_after_gte=moment.isoformat())["dag_runs"]
        return [_run_path(dag_id, run["dag_run_id"]) for run in runs]

    def outcome(self, run: str) -> str | None:
        """`success` or `failed`, once the run has ended."""
        state: str = self.get(run)["state"]
        return state if state in ("success", "failed") else None

    def tasks(self, run: str) -> dict[str, dict[str, Any]]:
        return {ti["task_id"]: ti for ti in self.get(f"{run}/taskInstances")["task_instances"]}

    def report(self, run: str, task_id: str) -> Any:
        return self.get(f"{run}/taskInstances/{task_id}/xcomEntries/return_value")["value"]

    def log(self, run: str, task_id: str, attempt: int = 1) -> list[dict[str, Any]]:
        return list(self.get(f"{run}/taskInstances/{task_id}/logs/{attempt}")["content"])

    def _request(self, method: str, path: str, **arguments: Any) -> Any:
        try:
            response = self._http.request(method, path, **arguments)
        except httpx.TransportError as error:
            raise PassingError(f"Airflow's API server does not answer: {error}") from None
        if response.is_error:
            raise RefusedError(response)
        return response.json()


def _run_path(dag_id: str, run_id: str) -> str:
    return f"dags/{dag_id}/dagRuns/{quote(run_id, safe='')}"
