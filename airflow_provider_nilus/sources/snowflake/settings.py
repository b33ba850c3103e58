"""One view of a direct address, and of a Connection as the official provider lays it out."""

import json
import re
from typing import Any

from airflow_provider_nilus.model.endpoint import Endpoint
from airflow_provider_nilus.model.errors import SettingsError
from airflow_provider_nilus.sources.snowflake.names import quote, split_name

_DOMAIN = re.compile(r"^https://|\.snowflakecomputing\.(com|cn)/?$", re.IGNORECASE)
_ACCOUNT = re.compile(r"[\w-]+(\.[\w-]+)*", re.ASCII)


class Settings:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint

    def error(self, problem: str) -> SettingsError:
        depot = self.endpoint.depot
        return SettingsError(
            f'Connection "{depot}" {problem}' if depot else f"the address {problem}"
        )

    def text(self, name: str) -> str | None:
        value = self._value(name)
        return None if value in (None, "") else str(value)

    def port(self, name: str) -> int | None:
        text = self.text(name)
        if text is not None and not (text.isdecimal() and 0 < int(text) < 2**16):
            raise self.error(f"has a {name} that is not from 1 to 65535; correct it")
        return int(text) if text else None

    @property
    def account(self) -> str:
        account = _DOMAIN.sub("", self.text("account") or self.endpoint.host or "")
        region = self.text("region")
        # The first region has no name in its accounts' addresses.
        if account and region not in (None, "us-west-2") and "." not in account:
            account += f".{region}"
        if not _ACCOUNT.fullmatch(account):
            raise self.error("names no valid account; give it as ORGANIZATION-ACCOUNT")
        return account

    @property
    def account_with_region(self) -> str:
        region = self.text("region")
        return f"{self.account}.{region}" if region and "." not in self.account else self.account

    @property
    def database(self) -> str | None:
        """As it was typed."""
        if self.endpoint.depot:
            return self.text("database")
        return (self.endpoint.path or "").removeprefix("/") or None

    @property
    def own_usage_schema(self) -> str | None:
        """The quoted schema whose views stand for those of SNOWFLAKE.ACCOUNT_USAGE."""
        if (text := self.text("account_usage")) is None:
            return None
        if len(parts := split_name(text, fold=True)) != 2:
            raise self.error("has a malformed account_usage; write it as DATABASE.SCHEMA")
        return quote(*parts)

    @property
    def session_parameters(self) -> dict[str, object]:
        given = self._value("session_parameters") or {}
        try:
            given = json.loads(given) if isinstance(given, str) else given
            return {name.upper(): value for name, value in given.items()}
        except (ValueError, AttributeError):
            raise self.error("has malformed session_parameters; write a JSON object") from None

    def _value(self, name: str) -> Any:
        options = self.endpoint.options
        return options.get(name, options.get(f"extra__snowflake__{name}"))
