"""What a check found, for people and as XCom."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from rich.filesize import decimal

from airflow_provider_nilus.model.access import Trial
from airflow_provider_nilus.model.inventory import Service
from airflow_provider_nilus.model.wording import some
from airflow_provider_nilus.services.check.cost import Cost

_SCHEMAS_SHOWN = 50
_NAMES_SHOWN = 20


class Kept(NamedTuple):
    schema: str
    tables: int


class Checkup(NamedTuple):
    pipeline: str
    service: Service
    kept: Sequence[Kept]
    left_out: Mapping[str, Sequence[str]]  # names, by level
    warnings: Sequence[str]
    trials: Sequence[Trial]
    cost: Cost | None  # none for a source whose rows are never read

    @property
    def grants(self) -> list[str]:
        needed = (grant.removesuffix(";") for trial in self.trials for grant in trial.grants)
        return [f"{grant};" for grant in dict.fromkeys(needed)]

    def to_json(self) -> dict[str, Any]:
        return {
            "pipeline": self.pipeline,
            "schemas": len(self.kept),
            "tables": sum(kept.tables for kept in self.kept),
            "warnings": list(self.warnings),
            "needs": {trial.need: trial.access.value for trial in self.trials},
            "grants": self.grants,
            "deep_run": self.cost and self.cost._asdict(),
        }

    def lines(self) -> Iterator[str]:
        yield f"{self.pipeline} connected to {self.service.kind} {self.service.name}"
        sections = {
            "Scope": self._scope(),
            "Access": self._access(),
            "Missing grants": self.grants,
            "A first deep run would read": _cost(self.cost) if self.cost else (),
        }
        for title, section in sections.items():
            if lines := [f"  {line}" for line in section]:
                yield from (title, *lines)

    def _scope(self) -> Iterator[str]:
        for schema, tables in self.kept[:_SCHEMAS_SHOWN]:
            yield f"keeps {schema}: tables and views {tables:,}"
        if rest := self.kept[_SCHEMAS_SHOWN:]:
            tables = sum(kept.tables for kept in rest)
            yield f"keeps {len(rest):,} more schemas: tables and views {tables:,}"
        for level, names in self.left_out.items():
            if names:
                yield f"leaves out {level}s: {some(names, _NAMES_SHOWN)}"
        yield from (f"warning: {warning}" for warning in self.warnings)

    def _access(self) -> Iterator[str]:
        for need, stages, access, detail, _ in self.trials:
            yield f"{access:<8} {need} ({', '.join(stages)}){detail and ': ' + detail}"


def _cost(cost: Cost) -> Iterator[str]:
    yield f"tables: {cost.tables:,}"
    for label, total, unknown in (
        ("rows", f"{cost.rows:,}", cost.uncounted_tables),
        ("size", decimal(cost.size_bytes), cost.unsized_tables),
    ):
        if unknown < cost.tables:
            yield f"{label}: {total}" + (f", and unknown for {unknown:,} tables" if unknown else "")
    if cost.sampled_tables:
        yield f"tables sampled to about {cost.sample_rows:,} rows or fewer: {cost.sampled_tables:,}"
