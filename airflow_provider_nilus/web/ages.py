"""Publish the catalog's ages from the API server, so that they grow while no task runs."""

import logging
from functools import partial
from importlib import import_module
from typing import Any

from starlette.types import ASGIApp, Receive, Scope, Send

from airflow_provider_nilus.hooks.catalog import catalog_url
from airflow_provider_nilus.hooks.metrics import Meter
from airflow_provider_nilus.model.errors import NilusError, NoCatalogError
from airflow_provider_nilus.provider_info import AIRFLOW_RELEASE
from airflow_provider_nilus.services.ages import current_ages
from airflow_provider_nilus.services.ticking import every

log = logging.getLogger(__name__)

AGE_SECONDS = 30.0


def publishing_ages(app: ASGIApp) -> ASGIApp:
    """A middleware, as only those learn when the server starts and stops. Requests pass by."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            await app(scope, receive, send)
            return
        with every(AGE_SECONDS, partial(_publish, Meter(_server_stats()))):
            await app(scope, receive, send)

    return serve


def _publish(meter: Meter) -> None:
    try:
        ages = current_ages(catalog_url())
    except NoCatalogError:
        return
    except NilusError as error:
        log.warning("cannot publish the catalog's ages: %s", error)
        return
    except Exception:  # such as Airflow's own database being away; the next turn must still come
        log.exception("cannot publish the catalog's ages")
        return
    for name, age in ages.pipelines.items():
        meter.gauge("pipeline_age_seconds", age.total_seconds(), pipeline=name)
    for (kind, name), age in ages.sources.items():
        meter.gauge("source_age_seconds", age.total_seconds(), kind=kind, source=name)


def _server_stats() -> Any:
    if AIRFLOW_RELEASE == (3, 1):
        return import_module("airflow.stats").Stats
    stats = import_module("airflow.observability.stats").Stats
    if AIRFLOW_RELEASE == (3, 2):  # its API server does not connect them
        factories = import_module("airflow.observability.metrics.stats_utils")
        stats.initialize(factory=factories.get_stats_factory(stats))
    return stats
