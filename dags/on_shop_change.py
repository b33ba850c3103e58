"""Logs the schema changes and the new PII that the `shop` pipeline finds."""

import logging

from airflow.sdk import dag, get_current_context, task

from airflow_provider_nilus.events import changes_in, new_pii, schema_changes

log = logging.getLogger(__name__)


# For one table: schema_changes("shop", "shop.raw.customers")
@dag(
    "on-shop-change",
    schedule=schema_changes("shop") | new_pii("shop"),
    is_paused_upon_creation=False,
    tags=["demo"],
    doc_md=__doc__,
)
def on_shop_change() -> None:
    @task
    def log_changes() -> int:
        changes = changes_in(get_current_context()["triggering_asset_events"])
        for change in changes:
            name = ".".join(filter(None, [change["object"], change["column"]]))
            detail = " -> ".join(filter(None, [change["before"], change["after"]]))
            log.info("%s %r %s", change["change"], name, detail)
        return len(changes)

    log_changes()


on_shop_change()
