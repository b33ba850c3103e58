"""Makes a pipeline file a DAG file in its own right (Airflow 3.4 and later)."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from airflow.sdk import conf
from airflow.sdk.importers import (
    AbstractDagImporter,
    DagDefinition,
    DagImporterRegistry,
    DagImportError,
    DagImportResult,
    DagImportWarning,
    DagSourceCode,
    FilesystemDagDefinition,
    find_file_dag_definitions,
    get_file_suffix,
)

from airflow_provider_nilus.factory.builder import build_dags, list_problems
from airflow_provider_nilus.hooks.config import chosen_target
from airflow_provider_nilus.provider_info import IMPORTER
from airflow_provider_nilus.resource import SUFFIXES, is_pipeline_file, load_file, read_text

if TYPE_CHECKING:
    from airflow.dag_processing.bundles.base import BaseDagBundle


class NilusDagImporter(AbstractDagImporter[FilesystemDagDefinition]):
    """An extension has one importer, so other YAML goes on to any that the user configured."""

    def __init__(self) -> None:
        self.supported_extensions = list(SUFFIXES)
        self._registries: dict[str, DagImporterRegistry] = {}
        self._passed_on: dict[str, AbstractDagImporter[Any]] = {}

    def can_handle(self, definition: DagDefinition | str | Path) -> bool:
        return get_file_suffix(definition) in self.supported_extensions

    def list_dag_definitions(
        self, bundle: "BaseDagBundle", *, safe_mode: bool = True
    ) -> Iterator[FilesystemDagDefinition]:
        for definition in find_file_dag_definitions(bundle.path, self.supported_extensions):
            if is_pipeline_file(definition.path) or (
                (other := self._other_importer(definition, bundle))
                and other.might_contain_dag(definition, safe_mode)
            ):
                yield definition

    def import_definition(
        self, definition: FilesystemDagDefinition, bundle: "BaseDagBundle"
    ) -> DagImportResult:
        path, reference = definition.path, repr(definition)
        self._passed_on.pop(reference, None)
        if (other := self._other_importer(definition, bundle)) and not is_pipeline_file(path):
            self._passed_on[reference] = other
            return other.import_definition(definition, bundle)

        file = load_file(path, chosen_target())
        dags = build_dags(file)
        root = bundle.path if bundle.path.is_dir() else path.parent
        if file.problems:
            # Airflow shows only the message, and only one for a file.
            message = "\n".join(list_problems(file.problems, root))
            return DagImportResult(definition, errors=[DagImportError(reference, message)])

        result = DagImportResult(definition, dags)
        if notes := list_problems(file.warnings, root):
            result.warnings.append(DagImportWarning(reference, "\n".join(notes), "nilus:settings"))
        return result

    def get_source_code(
        self, definition: DagDefinition, dag_id: str | None = None
    ) -> DagSourceCode:
        if other := self._passed_on.get(repr(definition)):
            return other.get_source_code(definition, dag_id)
        with definition.as_file() as path:
            return DagSourceCode(read_text(path), "yaml")

    def _other_importer(
        self, definition: DagDefinition, bundle: "BaseDagBundle"
    ) -> AbstractDagImporter[Any] | None:
        """The importer that would have this file if ours were not configured."""
        if bundle.name not in self._registries:
            registry = self._registries[bundle.name] = DagImporterRegistry(register_defaults=False)
            others = [entry for entry in _configured(bundle.name) if _classpath(entry) != IMPORTER]
            registry.register_specs(others, context="the importers beside Nilus")
        return self._registries[bundle.name].get_importer(definition)


def _configured(bundle_name: str) -> Iterator[Any]:
    yield from _json_list("dag_importer_configs")
    for bundle in _json_list("dag_bundle_config_list"):
        if bundle.get("name") == bundle_name:
            yield from bundle.get("importers") or ()


def _json_list(option: str) -> list[Any]:
    value = conf.getjson("dag_processor", option, fallback=None)
    return value if isinstance(value, list) else []


def _classpath(entry: str | dict[str, Any]) -> object:
    return entry if isinstance(entry, str) else entry.get("classpath")
