"""Our errors for those of Databricks. Its messages echo values, so only their class is kept."""

import re
import ssl
from collections.abc import Iterator

import urllib3
from databricks.sql import exc

from airflow_provider_nilus.model.errors import (
    AccessDeniedError,
    NilusError,
    PassingError,
    SettingsError,
    SourceError,
    StatementTimeoutError,
    TooMuchDataError,
)

NO_UNITY_CATALOG = frozenset(
    {"UC_NOT_ENABLED", "OPERATION_REQUIRES_UNITY_CATALOG", "METASTORE_DOES_NOT_EXIST"}
)
REFUSED_LOGIN = (
    "Databricks refused the login; check that the token or client secret is current, and that "
    "its principal belongs to the workspace and has CAN USE on the warehouse"
)

_DENIED = frozenset({"INSUFFICIENT_PERMISSIONS", "PERMISSION_DENIED", "UNAUTHORIZED_ACCESS"})
_MISSING = frozenset(
    {
        "TABLE_OR_VIEW_NOT_FOUND",
        "SCHEMA_NOT_FOUND",
        "CATALOG_NOT_FOUND",
        "NO_SUCH_CATALOG_EXCEPTION",
    }
)
# Only at the start, after any wrappers' names: further on, such a word could be a value.
_CLASS = re.compile(
    r"\s*(?:(?:Error running query|[\w.$]+(?:Exception|Error)): )*"
    r"(?:\[(?:RequestId=\S+ ErrorClass=)?([A-Z][A-Z_]+)[A-Z_.\d]*\]|([A-Z]+(?:_[A-Z]+)+):)"
)
_TIMEOUT = re.compile(
    r"(statement|query) (has |has been )?timed out|exceeding the query exec", re.I
)


def translate(error: Exception, host: str) -> NilusError | None:
    if isinstance(error, NilusError):
        return error
    if not isinstance(error, exc.Error | urllib3.exceptions.HTTPError | OSError):
        return None
    if isinstance(error, exc.DataError) and "must have been skipped" in str(error):
        return PassingError(f"a part of a result from {host} was lost on the way")
    if isinstance(error, exc.DatabaseError) and not isinstance(error, exc.OperationalError):
        return _of_statement(error.message or "", error.context.get("operation-id"))
    # A token that could not be renewed, raised from within the driver.
    own = next((cause for cause in _causes(error) if isinstance(cause, NilusError)), None)
    status = error.context.get("http-code") if isinstance(error, exc.Error) else None
    if status in (401, 403):
        return own or SettingsError(REFUSED_LOGIN)
    if status in (400, 404):
        return own or SettingsError(
            f"{host} knows no such warehouse (HTTP {status}); correct the host or http_path"
        )
    return own or unreachable(error, host)


def unreachable(error: Exception, host: str) -> NilusError:
    if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in _causes(error)):
        return SettingsError(
            f"the certificate of {host} is not trusted; behind a proxy that inspects TLS, set "
            "SSL_CERT_FILE to a bundle that holds the proxy's authority"
        )
    if is_busy(error):
        return PassingError(f"{host} stayed busy or unavailable, though we tried again")
    return PassingError(f"no whole answer from {host}; check the host and network")


def is_busy(error: BaseException) -> bool:
    """Whether the driver gave up on HTTP 429 or 503, as it does while a warehouse starts."""
    kinds = urllib3.exceptions.ResponseError, exc.MaxRetryDurationError
    return any(isinstance(cause, kinds) for cause in _causes(error))


def _of_statement(message: str, query_id: str | None) -> NilusError:
    match = _CLASS.match(message)
    code = (match[1] or match[2]) if match else None
    known = ", ".join(filter(None, (code, query_id and f"statement {query_id}")))
    detail = f" ({known})" if known else ""
    if "returned too much data" in message:
        return TooMuchDataError(f"Databricks wants a narrower question{detail}", code=code)
    if code in _DENIED or code in NO_UNITY_CATALOG:
        return AccessDeniedError(f"Databricks denied access{detail}", code=code)
    if code in _MISSING:
        return AccessDeniedError(f"it is gone, or hidden from us{detail}", code=code)
    if _TIMEOUT.search(message):
        return StatementTimeoutError(f"Databricks stopped it at its time limit{detail}", code=code)
    if code == "TEMPORARILY_UNAVAILABLE" or re.search("Invalid (Session|Operation)Handle", message):
        return PassingError(f"the warehouse was stopped or is unavailable{detail}")
    return SourceError(f"Databricks failed the statement{detail}", code=code)


def _causes(error: BaseException) -> Iterator[BaseException]:
    """Drivers keep the original error among their arguments, or as the cause."""
    pending, seen = [error], set()
    while pending:
        if id(cause := pending.pop()) not in seen:
            seen.add(id(cause))
            yield cause
            inner = *cause.args, cause.__cause__, cause.__context__
            pending += (each for each in inner if isinstance(each, BaseException))
