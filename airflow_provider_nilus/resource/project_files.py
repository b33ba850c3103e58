"""Find and read the project file that governs a folder."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from airflow_provider_nilus.model.discovery import Discovery
from airflow_provider_nilus.model.errors import SettingsError
from airflow_provider_nilus.model.wording import one_of, shown, suggest
from airflow_provider_nilus.resource import text as texts
from airflow_provider_nilus.resource.document import Document
from airflow_provider_nilus.resource.problems import (
    Finding,
    Position,
    Problem,
    too_large,
    unreadable,
)
from airflow_provider_nilus.resource.project import PROJECT_FILE, Project, Targets
from airflow_provider_nilus.resource.validation import parse_project
from airflow_provider_nilus.resource.variables import Variables, without_echoes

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
    variables: Variables | None = None  # None without targets: `{{ }}` is then plain text


def is_project_file(path: Path) -> bool:
    return _NAME.fullmatch(path.name) is not None


class Projects:
    """Reads each project file once, for one target. Without one, for the project's default."""

    def __init__(
        self, target: str | None = None, *, on_disk: bool = True, surveying: bool = False
    ) -> None:
        """Unless `on_disk`, only unsaved text is read.

        While `surveying` all targets, a project that lacks this one takes another of its own.
        """
        self.on_disk = on_disk
        self._target, self._surveying = target, surveying
        self._unsaved: dict[Path, bytes] = {}
        self._by_folder: dict[Path, LoadedProject] = {}

    def suppose(self, path: Path, text: str) -> None:
        """From now on, `text` is taken to lie at `path`."""
        self._unsaved[_absolute(path)] = text.encode(errors="surrogatepass")
        self._by_folder.clear()

    def read(self, path: Path) -> bytes:
        unsaved = self._unsaved.get(_absolute(path)) if self._unsaved else None
        return texts.read_start(path) if unsaved is None else unsaved

    def governing(self, folder: Path) -> LoadedProject:
        if folder not in self._by_folder:
            self._by_folder[folder] = self._find(_absolute(folder))
        return self._by_folder[folder]

    def seen(self) -> list[LoadedProject]:
        return list({each.path: each for each in self._by_folder.values() if each.path}.values())

    def _find(self, folder: Path) -> LoadedProject:
        project = LoadedProject() if folder == folder.parent else self.governing(folder.parent)
        unsaved = (path for path in self._unsaved if path.parent == folder)
        saved = _project_files(folder) if self.on_disk else ()
        for path in sorted({*saved, *filter(is_project_file, unsaved)}):
            if project.path:
                what = f"{project.path} already governs this folder"
                problem = Problem(Position(path), what, "merge the two files, or move one aside")
                return LoadedProject(path, problems=(problem,))
            project = self._load(path)
        return project

    def _load(self, path: Path) -> LoadedProject:
        try:
            document, problems = _only_document(path, self.read(path))
        except OSError as error:
            return LoadedProject(path, problems=(unreadable(path, error),))
        if document is None:
            return LoadedProject(path, problems=tuple(sorted(problems)))
        variables, findings = self._variables(document.data)
        unfilled = variables.fill(document) if variables else []
        settings, discovery, others = _settings(document)
        problems += without_echoes(list(map(document.place, {*findings, *others})), unfilled)
        if variables and variables.target:
            problems += unfilled
        if problems or settings is None:
            return LoadedProject(path, problems=tuple(sorted(problems)), variables=variables)
        return LoadedProject(path, settings, (), discovery, document, variables)

    def _variables(self, data: dict[str, Any]) -> tuple[Variables | None, list[Finding]]:
        if not (declared := {key: data[key] for key in Targets.file_keys() if data.get(key)}):
            return None, []
        parsed, findings = parse_project(declared)
        if parsed is None or (findings := list(parsed.mistakes())):
            return Variables(), findings
        targets, name = parsed.targets, self._target or parsed.default_target
        if self._surveying and name not in targets:
            name = parsed.default_target or next(iter(targets))
        if name in targets:
            return Variables(name, targets), []
        if name:
            what = f"there is no target {shown(name)}, which [nilus] target or --target names"
            fix = suggest(name, targets)
        else:
            what = "no target is chosen"
            fix = f"set [nilus] target, --target or default_target to {one_of(targets)}"
        return Variables(None, targets), [Finding(("targets",), what, fix, at_key=True)]


def discovery_for(pipeline: str, *folders: Path, target: str | None = None) -> Discovery:
    """For a pipeline with no file of its own, from the first of `folders` that has a project."""
    projects = map(Projects(target).governing, folders)
    project = next((each for each in projects if each.path), LoadedProject())
    if project.problems:
        raise SettingsError("\n".join(map(str, project.problems)))
    return project.discovery.for_pipeline(pipeline)


def _project_files(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(folder / name for name in os.listdir(folder) if _NAME.fullmatch(name))  # noqa: PTH208
    # A folder above ours may let us through without letting us list it.
    return [folder / PROJECT_FILE] if os.path.lexists(folder / PROJECT_FILE) else []


def _only_document(path: Path, raw: bytes) -> tuple[Document | None, list[Problem]]:
    if len(raw) > texts.MAX_FILE_BYTES:
        return None, [too_large(path)]
    parsed = (Document(path, chunk) for chunk in texts.chunks(texts.decode(raw)))
    documents = [each for each in parsed if each.data is not None or each.problems]
    if not documents:
        return None, []
    document, *others = documents
    problems = document.mapping_problems() + [
        Problem(other.position(()), "a project file holds one document", 'remove the "---"')
        for other in others[:1]
    ]
    return document if isinstance(document.data, dict) else None, problems


def _settings(document: Document) -> tuple[Project | None, Discovery, list[Finding]]:
    settings, findings = parse_project(document.data)
    if not (settings and settings.discovery):
        return settings, Discovery(), findings
    # Imported here, so that a project without rules does not pay for the plugins' data.
    from airflow_provider_nilus.resource.discovery.building import build_discovery

    return settings, *build_discovery(
        settings.discovery, lambda keys: document.position(keys, at_key=True).line
    )


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100
