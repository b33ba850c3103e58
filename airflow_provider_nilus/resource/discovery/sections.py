"""The shape of `discovery`. What spans several fields is checked in `building` and `plugins`."""

import re
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field, WithJsonSchema, model_validator

from airflow_provider_nilus.model.discovery import Filter
from airflow_provider_nilus.model.wording import shown
from airflow_provider_nilus.resource import values
from airflow_provider_nilus.resource.section import Section
from airflow_provider_nilus.resource.values import InvalidValueError, choice, whole_number

MAX_SAMPLE_ROWS = 10**12
MAX_BUDGET_MINUTES = 7 * 24 * 60
MAX_NAME_LENGTH = 255

# Each of these is far likelier a slip than part of a name, and a slip would exclude nothing.
_NOT_A_NAME = re.compile(r"""^\^|\.[*+]|[,|?%\\"`\[]|^'|\w\$$""")
_PLATFORM = re.compile(r"[\w.*-]+")


def _platform(text: str) -> None:
    if not _PLATFORM.fullmatch(text):
        raise InvalidValueError(
            f"{shown(text)} is not a pipeline's name", 'write crm, "crm-*" or [crm, billing]'
        )


def _name(text: str) -> None:
    if _NOT_A_NAME.search(text):
        raise InvalidValueError(
            f"{shown(text)} looks like a regular expression, a list or a quoted name",
            'write bare names, as in [ORDERS, "TMP_*"], with * for any symbol that is part of one',
        )


def _dataset(text: str) -> None:
    _name(text)
    if "." in text:
        raise InvalidValueError(
            f"{shown(text)} has a dot",
            "put the schema under schemas, or write * for a dot that is part of the name",
        )


def _names(check: Callable[[str], None] = _name) -> BeforeValidator:
    def listed(value: object) -> tuple[str, ...]:
        items = value if isinstance(value, list | tuple) else [value]
        if not items:
            raise InvalidValueError("is empty", "name one, or remove the key")
        names = tuple(map(values.as_line, items))
        for name in names:
            check(values.at_most(MAX_NAME_LENGTH, name))
        return names

    name = {"type": ["string", "number"]}
    schema = {"anyOf": [name, {"type": "array", "items": name, "minItems": 1}]}
    return BeforeValidator(listed, json_schema_input_type=Annotated[str, WithJsonSchema(schema)])


def _percent(value: object) -> float:
    text = values.as_line(value).removesuffix("%").strip()
    if not re.fullmatch(r"[0-9]*\.?[0-9]+", text) or not 0 < float(text) <= 100:
        raise InvalidValueError(
            f"must be above 0 and at most 100, not {shown(text)}", "write 25 for a quarter"
        )
    return float(text)


_Names = Annotated[tuple[str, ...], _names()]


class _SnakeCase(Section):
    model_config = ConfigDict(alias_generator=None)


class SampleSection(_SnakeCase):
    """How much of a table is sampled. With both keys, `rows` caps the share."""

    rows: Annotated[int, whole_number(MAX_SAMPLE_ROWS)] | None = None
    percent: Annotated[float, BeforeValidator(_percent)] | None = None

    @model_validator(mode="after")
    def _has_a_size(self) -> "SampleSection":
        if not (self.rows or self.percent):
            raise InvalidValueError("is empty", "give rows, percent or both")
        return self


class PluginSection(_SnakeCase):
    """A change to a plugin. In the baseline, a new name adds one."""

    name: values.Line = Field(examples=["email"])
    uses: values.Line | None = Field(None, description="What a new plugin is a copy of.")
    active: values.Flag | None = None
    params: dict[str, Any] = Field({}, description="Only those that differ.")


class OverrideSection(_SnakeCase):
    """Only what differs."""

    sample: SampleSection | None = None
    budget_minutes: Annotated[int, whole_number(MAX_BUDGET_MINUTES)] | None = Field(
        None, description="When the profiler and classification stop taking up tables."
    )
    read_views: values.Flag | None = Field(
        None, description="Whether views and external tables are profiled and sampled."
    )
    plugins: tuple[PluginSection, ...] = ()
    plugin_order: _Names | None = Field(None, description="The plugins that go first.")


class BaselineSection(OverrideSection):
    """What differs from the product's baseline, for every pipeline."""

    exclude_schemas: tuple[values.Pattern, ...] = Field(
        (), description="Regular expressions for the schemas that no pipeline reads."
    )


class RuleSection(_SnakeCase):
    """A filter, an override or both. Names ignore case, and * stands for any text."""

    platform: Annotated[tuple[str, ...], _names(_platform)] = Field(
        description="The names of the pipelines that it binds.", examples=["PIPELINE", '"*"']
    )
    databases: _Names = ()
    schemas: _Names = ()
    datasets: Annotated[tuple[str, ...], _names(_dataset)] = ()
    filter: Annotated[Filter, choice(*Filter)] | None = Field(
        None, description="Default: exclude_others with schemas and no override, or else none."
    )
    override: OverrideSection | None = None

    @model_validator(mode="before")
    @classmethod
    def _leave_out_empty_keys(cls, data: Any) -> Any:
        """Not here: a key left blank would widen the rule, or turn an override into a filter."""
        if isinstance(data, dict) and None in data.values():
            blanks: dict[str, Any] = {"override": {}, "filter": ""}
            return {k: blanks.get(k) if v is None else v for k, v in data.items()}
        return data


class DiscoverySection(_SnakeCase):
    """Which tables the pipelines may touch, and with which settings."""

    baseline: BaselineSection | None = None
    rules: tuple[RuleSection, ...] = ()
