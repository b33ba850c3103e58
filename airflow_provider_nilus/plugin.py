"""The catalog's pages in Airflow. Every Airflow process loads this, so the app is built late."""

from collections.abc import MutableMapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from airflow.plugins_manager import AirflowPlugin

from airflow_provider_nilus.hooks.metrics import backend
from airflow_provider_nilus.hooks.timetable import IntervalTimetable
from airflow_provider_nilus.provider_info import DAG_TAG

if TYPE_CHECKING:
    from starlette.types import ASGIApp, Receive, Send

_ICON, _DARK_ICON = "nilus/static/icon.svg", "nilus/static/icon-dark.svg"


class _CatalogApp:
    async def __call__(
        self, scope: MutableMapping[str, Any], receive: "Receive", send: "Send"
    ) -> None:
        await self._app(scope, receive, send)

    @cached_property
    def _app(self) -> "ASGIApp":
        from airflow_provider_nilus.hooks.catalog import catalog_url
        from airflow_provider_nilus.hooks.config import chosen_target, folder_setting
        from airflow_provider_nilus.services.deploy.files import Folders
        from airflow_provider_nilus.web.airflow_access import signed_in_viewer
        from airflow_provider_nilus.web.airflow_scheduler import AirflowScheduler
        from airflow_provider_nilus.web.app import create_app

        dags = folder_setting("core", "dags_folder")
        folders = Folders(dags, folder_setting("nilus", "builder_folder"), chosen_target())
        return create_app(signed_in_viewer, catalog_url, AirflowScheduler(), folders)


def _publishing_ages(app: "ASGIApp") -> "ASGIApp":
    from airflow_provider_nilus.web.ages import publishing_ages

    return publishing_ages(app)


def _tables_tab(destination: str, query: str) -> Any:
    return {
        "name": "Tables",
        "icon": _ICON,
        "icon_dark_mode": _DARK_ICON,
        "href": f"nilus/tasks?{query}",
        "destination": destination,
        "url_route": f"{destination.replace('_', '-')}-tables",
    }


class NilusPlugin(AirflowPlugin):
    name = "nilus"
    timetables = [IntervalTimetable]  # noqa: RUF012
    fastapi_apps = [{"app": _CatalogApp(), "url_prefix": "/nilus", "name": "Nilus catalog"}]  # noqa: RUF012
    fastapi_root_middlewares = (
        [{"middleware": _publishing_ages, "name": "Nilus ages"}] if backend() else []
    )
    external_views = [  # noqa: RUF012
        {
            "name": "Catalog",
            "icon": _ICON,
            "icon_dark_mode": _DARK_ICON,
            "href": "nilus/",
            "destination": "nav",
            "url_route": "catalog",
            "nav_top_level": True,
        },
        {
            "name": "Catalog",
            "icon": _ICON,
            "icon_dark_mode": _DARK_ICON,
            "href": "nilus/dags/{DAG_ID}",
            "destination": "dag",
            "url_route": "dag-catalog",
            "applies_to": {"tags.name": [DAG_TAG]},  # an Airflow without this shows it on all
        },
        _tables_tab("dag", "dag_id={DAG_ID}"),
        _tables_tab("task", "dag_id={DAG_ID}&task_id={TASK_ID}"),
        _tables_tab("task_instance", "dag_id={DAG_ID}&task_id={TASK_ID}"),
    ]
