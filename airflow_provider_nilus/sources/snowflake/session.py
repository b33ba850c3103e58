"""One Snowflake session, which threads share."""

import math
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, cast

import snowflake.connector
from snowflake.connector import SnowflakeConnection, errors
from snowflake.connector.cursor import SnowflakeCursor

from airflow_provider_nilus.model.errors import NilusError, PassingError
from airflow_provider_nilus.sources.session import Parameters, Session
from airflow_provider_nilus.sources.snowflake.errors import login_error, statement_error

_CANCEL_SECONDS = 10


class SnowflakeSession(Session[SnowflakeCursor]):
    def __init__(self, connection: SnowflakeConnection) -> None:
        super().__init__()
        self._connection = connection

    @classmethod
    def open(cls, arguments: Mapping[str, Any]) -> "SnowflakeSession":
        # The driver would probe the clouds' metadata addresses, and has no argument against it.
        os.environ["SNOWFLAKE_DISABLE_PLATFORM_DETECTION"] = "true"
        try:
            return cls(snowflake.connector.connect(**arguments))
        except errors.Error as error:
            raise login_error(error) from None

    def close(self) -> None:
        with suppress(errors.Error):  # Snowflake ends an abandoned session itself
            self._connection.close(retry=False)

    def _cursor(self) -> SnowflakeCursor:
        return self._connection.cursor()

    def _execute(
        self, cursor: SnowflakeCursor, sql: str, parameters: Parameters, timeout: float
    ) -> None:
        cursor.execute(sql, cast(Any, parameters), timeout=math.ceil(timeout))

    def _abort(self, cursor: SnowflakeCursor) -> None:
        """A statement has no id until it ends, so only all of the session's can be cancelled.

        That is for a run that is cancelled or killed. Otherwise the statement has timed out, and
        is left to the limit that it was sent with.
        """
        if self._cancelled or sys.exception() is not None:
            sql = f"SELECT SYSTEM$CANCEL_ALL_QUERIES({self._connection.session_id})"
            with self._cursor() as canceller:
                canceller.execute(sql, timeout=_CANCEL_SECONDS)

    def _is_due_to_time_limit(self, error: NilusError) -> bool:
        """Snowflake answers when it ends a statement, so silence is the connection's fault."""
        return not isinstance(error, PassingError)

    def _translate(self, error: Exception) -> NilusError | None:
        return statement_error(error) if isinstance(error, errors.Error) else None
