"""A Snowflake account, through snowflake-connector-python 4.8 or 5."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager

from airflow_provider_nilus.model.job import Job
from airflow_provider_nilus.sources.protocols import Source
from airflow_provider_nilus.sources.quiet import quiet_loggers
from airflow_provider_nilus.sources.snowflake.access import SnowflakeAccess
from airflow_provider_nilus.sources.snowflake.account import Account
from airflow_provider_nilus.sources.snowflake.data import SnowflakeData
from airflow_provider_nilus.sources.snowflake.history import SnowflakeHistory
from airflow_provider_nilus.sources.snowflake.inventory import SnowflakeInventory
from airflow_provider_nilus.sources.snowflake.lineage import SnowflakeLineage
from airflow_provider_nilus.sources.snowflake.login import driver_arguments
from airflow_provider_nilus.sources.snowflake.session import SnowflakeSession
from airflow_provider_nilus.sources.snowflake.settings import Settings

_LOGGERS = ("snowflake.connector", "urllib3", "botocore", "httpx", "httpcore")


@contextmanager
def connect(job: Job) -> Iterator[Source]:
    settings = Settings(job.endpoint)
    # Even the driver's warnings and errors can quote a statement or a signed URL.
    with (
        quiet_loggers(*_LOGGERS, level=logging.CRITICAL),
        closing(SnowflakeSession.open(driver_arguments(settings, job))) as session,
    ):
        account = Account(session, settings)
        history, lineage = SnowflakeHistory(account), SnowflakeLineage(account)
        yield Source(
            service=account.service,
            dialect="snowflake",
            inventory=SnowflakeInventory(account),
            cancel=session.cancel,
            home_database=account.home_database,
            address=settings.account_with_region,
            history=history,
            native_lineage=lineage,
            data=SnowflakeData(session),
            access=SnowflakeAccess(account, history),
        )
