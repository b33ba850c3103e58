"""Settings and rules as plain text."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

from airflow_provider_nilus.model.discovery.rules import Filter, Override, Rule
from airflow_provider_nilus.model.discovery.settings import Origin, Sample, TableSettings

_FILTERS = {Filter.EXCLUDE_THIS: "never", Filter.EXCLUDE_OTHERS: "only", Filter.NONE: "for"}


@dataclass(frozen=True)
class Setting:
    name: str
    value: str
    origin: str  # the baseline, the project's baseline, or a rule with its line
    is_overridden: bool

    @classmethod
    def of(cls, name: str, value: str, origin: str) -> Self:
        return cls(name, value, origin, origin != str(Origin()))


def explained(settings: TableSettings) -> list[Setting]:
    """Every setting. Of parameters, only those that the project sets."""
    return [
        Setting.of(str(label), as_text(value), str(settings.origin(key)))
        for label, key, value in _rows(settings)
    ]


def _rows(settings: TableSettings) -> Iterator[tuple[str, str, Any]]:
    for key in ("sample", "budget_minutes", "read_views"):
        yield key, key, getattr(settings, key)
    if "plugin_order" in settings.origins:
        yield "plugin_order", "plugin_order", "as listed"
    for plugin in settings.plugins:
        state = "active" if plugin.active else "inactive"
        uses = f", uses {plugin.uses}" if plugin.uses != plugin.name else ""
        yield plugin.name, f"plugins.{plugin.name}.active", state + uses
        for name, value in plugin.params.items():
            if (key := f"plugins.{plugin.name}.params.{name}") in settings.origins:
                yield f"{plugin.name}.{name}", key, value


def as_text(value: Any) -> str:
    """
    >>> as_text(True), as_text(("a", "b")), as_text(0.5), as_text("")
    ('true', '[a, b]', '0.5', '""')
    """
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple) and not isinstance(value, Sample):
        return f"[{', '.join(map(as_text, value))}]"
    return str(value) or '""'


def override_text(override: Override) -> str:
    return "; ".join(
        f"{key.removeprefix('plugins.').replace('.params.', '.')} {as_text(value)}"
        for key, value in override.said.items()
    )


def rule_text(rule: Rule) -> str:
    """
    >>> rule_text(Rule(schemas=("HR",), override=Override(Sample(percent=25))))
    'for *.HR.*: sample 25%'
    """
    changes = override_text(rule.override)
    return f"{_FILTERS[rule.filter]} {rule.target}" + (f": {changes}" if changes else "")
