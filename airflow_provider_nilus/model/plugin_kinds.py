"""What a plugin can use: the kinds in `plugins.toml`, and those that installed packages add.

Only `Kind.load` imports a plugin's code, so a project file can be checked while DAGs are parsed.
"""

import math
import sys
import tomllib
from collections.abc import Callable, Mapping
from enum import StrEnum
from functools import cache
from importlib.metadata import entry_points
from importlib.resources import files
from pkgutil import resolve_name
from typing import Any, NamedTuple

from airflow_provider_nilus.model.patterns import searcher
from airflow_provider_nilus.model.tags import LABEL_RULE, is_label

COLUMN_CHOICE = ("only_columns", "skip_columns")


class Role(StrEnum):
    DETECTOR = "detector"
    METRICS = "metrics"
    CATALOG = "catalog"  # works on what the catalog holds


_ENTRY_POINTS = {"nilus.detectors": Role.DETECTOR, "nilus.metrics": Role.METRICS}


class Param(NamedTuple):
    type: str
    default: Any
    about: str
    least: float = -math.inf
    most: float = math.inf
    choices: tuple[str, ...] = ()

    def checked(self, value: Any) -> Any:
        """The value in its own, hashable type. Raises `ValueError` with what it must be."""
        match self.type, value:
            case "boolean", bool():
                return value
            case _, bool():
                pass
            case "number", int() | float() if self.least <= value <= self.most:
                return float(value)
            case "integer", int() if self.least <= value <= self.most:
                return value
            case "regex", str():
                if value:
                    searcher(value)
                return value
            case "label", str() if not value or is_label(value):
                return value
            case "choice", str() if value in self.choices:
                return value
            case "text", str():
                return value
            case "words", list() | tuple() if all(isinstance(w, str) and w for w in value):
                return tuple(value)
        raise ValueError(f"must be {self.expected}")

    @property
    def expected(self) -> str:
        bounds = f"from {self.least:g} to {self.most:g}"
        if self.most == math.inf:
            bounds = f"of {self.least:g} or more"
        return {
            "boolean": "true or false",
            "number": f"a number {bounds}",
            "integer": f"a whole number {bounds}",
            "regex": "a regular expression, in quotes",
            "label": LABEL_RULE,
            "choice": f"one of {', '.join(self.choices)}",
            "text": "text",
            "words": "a list of words",
        }[self.type]


class Kind(NamedTuple):
    name: str
    role: Role
    factory: str  # module:callable
    about: str
    params: Mapping[str, Param] | None  # None: a package's, known only once it is imported
    active: bool = True
    listed: bool = True  # False: not in the baseline, but a project's plugin can use it
    needs_one_of: tuple[str, ...] = ()

    @property
    def defaults(self) -> dict[str, Any]:
        return {name: param.default for name, param in (self.params or {}).items()}

    @property
    def is_from_package(self) -> bool:
        return self.params is None

    def load(self) -> Callable[..., Any]:
        factory: Callable[..., Any] = resolve_name(self.factory)
        return factory

    def lacks(self, params: Mapping[str, Any]) -> str | None:
        if self.needs_one_of and not any(map(params.get, self.needs_one_of)):
            return f"needs {' or '.join(self.needs_one_of)} among its params"
        return None


def own_params(params: Mapping[str, Any]) -> dict[str, Any]:
    """Those that go to the factory: columns are chosen for it."""
    return {key: value for key, value in params.items() if key not in COLUMN_CHOICE}


def baseline_kinds() -> tuple[Kind, ...]:
    return tuple(kind for kind in _built_in().values() if kind.listed)


def kind_of(uses: str) -> Kind | None:
    """A package cannot take the name of a built-in kind."""
    return _built_in().get(uses) or _installed(tuple(sys.path)).get(uses)


def kind_names() -> list[str]:
    return list(_built_in() | _installed(tuple(sys.path)))


@cache
def _built_in() -> dict[str, Kind]:
    tables = tomllib.loads((files(__package__) / "plugins.toml").read_text(encoding="utf-8"))
    shared = tables.pop("shared")

    def param(name: str, given: Any) -> Param:
        fields = given if isinstance(given, dict) else shared[name] | {"default": given}
        described = Param(**fields | {"choices": tuple(fields.get("choices", ()))})
        return described._replace(default=described.checked(described.default))

    def kind(name: str, table: dict[str, Any]) -> Kind:
        role, params = Role(table["role"]), table.get("params", {})
        if role is not Role.CATALOG:
            params |= {key: shared[key] for key in COLUMN_CHOICE}
        typed: dict[str, Any] = {
            "role": role,
            "params": {key: param(key, given) for key, given in params.items()},
            "needs_one_of": tuple(table.get("needs_one_of", ())),
        }
        return Kind(name, **table | typed)

    return {name: kind(name, table) for name, table in tables.items()}


@cache
def _installed(_path: tuple[str, ...]) -> dict[str, Kind]:
    """`about` has the version, so that tables are read again after an upgrade."""
    points = entry_points()
    return {
        point.name: Kind(
            point.name,
            role,
            point.value,
            f"From {point.dist.name} {point.dist.version}." if point.dist else "",
            params=None,
            listed=False,
        )
        for group, role in _ENTRY_POINTS.items()
        for point in points.select(group=group)
    }
