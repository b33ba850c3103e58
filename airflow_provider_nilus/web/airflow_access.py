"""A request's user and rights, from Airflow's auth manager."""

from functools import cache, partial

from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.auth.managers.models.resource_details import DagAccessEntity, DagDetails
from airflow.api_fastapi.core_api.security import GetUserDep
from airflow.models.dag import DagModel

from airflow_provider_nilus.model.viewer import Viewer


def signed_in_viewer(user: GetUserDep) -> Viewer:
    manager = get_auth_manager()
    # Auth managers share no notion of an administrator. Whoever may edit every Connection and
    # read the configuration already holds the keys to the sources and the catalog.
    is_administrator = manager.is_authorized_connection(
        method="PUT", user=user
    ) and manager.is_authorized_configuration(method="GET", user=user)

    @cache
    def editable() -> set[str]:
        return manager.get_authorized_dag_ids(user=user, method="PUT")

    def may_see(part: DagAccessEntity, dag_id: str | None) -> bool:
        team = DagModel.get_team_name(dag_id) if dag_id else None
        return manager.is_authorized_dag(
            method="GET",
            user=user,
            access_entity=part,
            details=DagDetails(id=dag_id, team_name=team),
        )

    return Viewer(
        user.get_name(),
        None if is_administrator else frozenset(manager.get_authorized_dag_ids(user=user)),
        may_edit=lambda dag_id: is_administrator or dag_id in editable(),
        may_audit=partial(may_see, DagAccessEntity.AUDIT_LOG),
        may_read_code=partial(may_see, DagAccessEntity.CODE),
    )
