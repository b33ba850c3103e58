"""Find and read the project file that governs a folder."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from airflow_provider_nilus.model.discovery import Discovery
from airflow_provider_nilus.model.errors import SettingsError
from airflow_provider_nilus.resource import text as texts
from airflow_provider_nilus.resource.document import Document
from airflow_provider_nilus.resource.problems import Position, Problem, too_large, unreadable
from airflow_provider_nilus.resource.project import PROJECT_FILE, Project
from airflow_provider_nilus.resource.validation import parse_project

# A near miss counts: to pass it over would drop its settings without a word.
_NAME = re.compile(r"nilus[-_]project\.ya?ml", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class LoadedProject:
    """With problems, `settings` are empty and no pipeline below may use them."""

    path: Path | None = None
    settings: Project = field(default_factory=Project)
    problems: tuple[Problem, ...] = ()
    discovery: Discovery = field(default_factory=Discovery)  # of all its pipelines
    document: Document | None = None


def is_project_file(path: Path) -> bool:
    return _NAME.fullmatch(path.name) is not None


class Projects:
    """Reads each project file once."""

    def __init__(self) -> None:
        self._by_folder: dict[Path, LoadedProject] = {}

    def governing(self, folder: Path) -> LoadedProject:
        if folder not in self._by_folder:
            self._by_folder[folder] = self._find(Path(os.path.abspath(folder)))  # noqa: PTH100
        return self._by_folder[folder]

    def seen(self) -> list[LoadedProject]:
        return list({each.path: each for each in self._by_folder.values() if each.path}.values())

    def _find(self, folder: Path) -> LoadedProject:
        project = LoadedProject() if folder == folder.parent else self.governing(folder.parent)
        for path in _project_files(folder):
            if project.path:
                what = f"{project.path} already governs this folder"
                problem = Problem(Position(path), what, "merge the two files, or move one aside")
                return LoadedProject(path, problems=(problem,))
            project = _read(path)
        return project


def discovery_for(pipeline: str, *folders: Path) -> Discovery:
    """For a pipeline with no file of its own, from the first of `folders` that has a project."""
    projects = map(Projects().governing, folders)
    project = next((each for each in projects if each.path), LoadedProject())
    if project.problems:
        raise SettingsError("\n".join(map(str, project.problems)))
    return project.discovery.for_pipeline(pipeline)


def _project_files(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(folder / name for name in os.listdir(folder) if _NAME.fullmatch(name))  # noqa: PTH208
    # A folder above ours may let us through without letting us list it.
    return [folder / PROJECT_FILE] if os.path.lexists(folder / PROJECT_FILE) else []


def _read(path: Path) -> LoadedProject:
    try:
        raw = texts.read_start(path)
    except OSError as error:
        return LoadedProject(path, problems=(unreadable(path, error),))
    if len(raw) > texts.MAX_FILE_BYTES:
        return LoadedProject(path, problems=(too_large(path),))
    parsed = (Document(path, chunk) for chunk in texts.chunks(texts.decode(raw)))
    documents = [each for each in parsed if each.data is not None or each.problems]
    if not documents:
        return LoadedProject(path)
    document, *others = documents
    problems = document.mapping_problems() + [
        Problem(other.position(()), "a project file holds one document", 'remove the "---"')
        for other in others[:1]
    ]
    settings = None
    if isinstance(document.data, dict):
        settings, findings = parse_project(document.data)
        problems += map(document.place, findings)
    discovery = Discovery()
    if settings and settings.discovery:
        # Imported here, so that a project without rules does not pay for the plugins' data.
        from airflow_provider_nilus.resource.discovery.building import build_discovery

        discovery, findings = build_discovery(
            settings.discovery, lambda keys: document.position(keys, at_key=True).line
        )
        problems += map(document.place, findings)
    if problems or settings is None:
        return LoadedProject(path, problems=tuple(sorted(problems)))
    return LoadedProject(path, settings, discovery=discovery, document=document)
