"""Plain data to models, with every mistake found at once."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import ValidationError

from airflow_provider_nilus.model.errors import SettingsError
from airflow_provider_nilus.resource.consistency import inconsistencies
from airflow_provider_nilus.resource.explain import explain
from airflow_provider_nilus.resource.models import Pipeline, SourceSpec, Use
from airflow_provider_nilus.resource.problems import Finding, KeyPath
from airflow_provider_nilus.resource.project import Project
from airflow_provider_nilus.resource.section import Section
from airflow_provider_nilus.resource.tasks.rules import task_findings

_S = TypeVar("_S", bound=Section)


def parse_pipeline(data: Mapping[str, Any]) -> tuple[Pipeline | None, list[Finding]]:
    """The pipeline, unless there are findings."""
    findings = list(inconsistencies(data))
    pipeline = _parse(Pipeline, data, (), findings)
    if pipeline and not findings:
        findings += task_findings(pipeline)
    return None if findings else pipeline, findings


def parse_project(data: Mapping[str, Any]) -> tuple[Project | None, list[Finding]]:
    try:
        return Project.model_validate(data), []
    except ValidationError as error:
        return None, explain(error, Project)


def parse_source(
    source: SourceSpec | Mapping[str, Any], use: Use | Mapping[str, Any] | None = None
) -> tuple[SourceSpec, Use | None]:
    """`spec.source` and `spec.use` on their own, as a hand-written DAG gives them."""
    spec = {"source": _plain(source), "use": _plain(use)}
    findings = list(inconsistencies({"spec": spec}))
    parsed_source = _parse(SourceSpec, spec["source"], ("spec", "source"), findings)
    parsed_use = None if use is None else _parse(Use, spec["use"], ("spec", "use"), findings)
    if findings or parsed_source is None:
        lines = (f"{finding.what}; {finding.fix}" for finding in findings)
        raise SettingsError("\n".join(lines).replace("spec.", ""))
    return parsed_source, parsed_use


def _parse(model: type[_S], data: object, under: KeyPath, findings: list[Finding]) -> _S | None:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        findings += explain(error, Pipeline, under)
        return None


def _plain(value: object) -> object:
    if isinstance(value, Section):
        return value.as_mapping()
    if isinstance(value, Mapping):
        return {key: _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    return value
