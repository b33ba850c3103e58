"""The pipeline and project files that one viewer may open."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Literal

from airflow_provider_nilus.model.errors import NotFoundError, RefusedError
from airflow_provider_nilus.model.scheduler import Scheduler
from airflow_provider_nilus.model.viewer import Viewer
from airflow_provider_nilus.resource import Projects, find_files, is_pipeline_file, is_project_file
from airflow_provider_nilus.resource import text as texts
from airflow_provider_nilus.resource.loading import declared_names
from airflow_provider_nilus.services.deploy.paths import inside

Kind = Literal["pipeline", "project"]

_NOT_FOUND = "there is no such pipeline file, or you may not read its DAG's code"


@dataclass(frozen=True)
class Folders:
    """Airflow's settings. Either folder may be missing from the machine that serves the pages."""

    dags: Path | None = None
    builder: Path | None = None
    target: str | None = None


@dataclass(frozen=True)
class FileEntry:
    path: str
    kind: Kind
    dag_ids: list[str]


@dataclass(frozen=True)
class FileListing:
    files: list[FileEntry]
    target: str | None
    may_deploy: bool
    why_not: str | None


@dataclass(frozen=True)
class FileText:
    path: str
    kind: Kind
    text: str
    version: str | None  # None for the copy that Airflow stored
    writable: bool


def version_of(raw: bytes) -> str:
    return sha256(raw).hexdigest()


@dataclass(frozen=True)
class PipelineFiles:
    """A file that the viewer may not read is answered like one that is missing."""

    folders: Folders
    viewer: Viewer
    scheduler: Scheduler

    @cached_property
    def root(self) -> Path:
        """Where paths start."""
        return Path(os.path.realpath(self.folders.builder or self.folders.dags or os.devnull))

    @property
    def target(self) -> str | None:
        return self.folders.target

    @property
    def why_not(self) -> str | None:
        """Why the viewer cannot deploy."""
        if self.folders.builder is None:
            return "deploying is off until [nilus] builder_folder is set"
        if not self.viewer.is_administrator:
            return "deploying is running code, so only an administrator may"
        if not (self.folders.builder.is_absolute() and self.root.is_dir()):
            return "[nilus] builder_folder is not the absolute path of a folder on the API server"
        return None

    @property
    def may_deploy(self) -> bool:
        return self.why_not is None

    def locate(self, path: str) -> Path:
        return inside(self.root, path)

    def projects(self, target: str | None = None) -> Projects:
        """For loading unsaved text. Only administrators may learn what the project file holds."""
        return Projects(target or self.target, on_disk=self.viewer.is_administrator)

    def listing(self) -> FileListing:
        entries = {entry.path: entry for entry in (*self._stored, *self._on_disk())}
        files = [entries[path] for path in sorted(entries)]
        return FileListing(files, self.target, self.may_deploy, self.why_not)

    def read(self, path: str) -> FileText:
        with suppress(RefusedError):
            file = self.locate(path)
            if self._entry(file, Projects(self.target, surveying=True)):
                return self._text(file, writable=self.may_deploy)
        return self._read_stored(next((each for each in self._stored if each.path == path), None))

    def read_dag(self, dag_id: str) -> FileText:
        for entry in self._on_disk():
            if dag_id in entry.dag_ids:
                return self._text(self.locate(entry.path), writable=self.may_deploy)
        return self._read_stored(next((e for e in self._stored if dag_id in e.dag_ids), None))

    def project(self) -> FileText | None:
        """The file that governs the root. It may lie above it, and then cannot be written."""
        file = self.projects().governing(self.root).path
        if file is None or file.is_symlink():
            return None
        return self._text(file, writable=self.may_deploy and file.parent == self.root)

    def _on_disk(self) -> Iterator[FileEntry]:
        projects = Projects(self.target, surveying=True)
        for file in find_files(self.root, follow_links=False):
            with suppress(RefusedError):
                if entry := self._entry(self.locate(self._name(file)), projects):
                    yield entry

    def _entry(self, file: Path, projects: Projects) -> FileEntry | None:
        if not os.path.isfile(file):  # noqa: PTH113
            return None
        if is_project_file(file):
            entry = FileEntry(self._name(file), "project", [])
        elif is_pipeline_file(file):
            names = declared_names(file, projects.governing(file.parent).variables)
            entry = FileEntry(self._name(file), "pipeline", list(names))
        else:
            return None
        return entry if self._may_read(entry) else None

    @cached_property
    def _stored(self) -> list[FileEntry]:
        entries = (
            FileEntry(self._name(each.path) if is_ours else each.name, "pipeline", each.dag_ids)
            for each in self.scheduler.pipeline_files()
            for is_ours in [each.path.is_relative_to(self.root)]
        )
        return list(filter(self._may_read, entries))

    def _may_read(self, entry: FileEntry) -> bool:
        viewer = self.viewer
        return viewer.readable_dags is None or (
            bool(entry.dag_ids)
            and all(
                dag in viewer.readable_dags and viewer.may_read_code(dag) for dag in entry.dag_ids
            )
        )

    def _name(self, file: Path) -> str:
        return os.path.relpath(file, self.root)

    def _text(self, file: Path, *, writable: bool) -> FileText:
        try:
            raw = texts.read_start(file)
        except OSError as error:
            raise RefusedError(f"the file cannot be read ({error.strerror})") from None
        if len(raw) > texts.MAX_FILE_BYTES:
            raise RefusedError("the file is larger than 1 MiB; split it, or shorten it")
        kind: Kind = "project" if is_project_file(file) else "pipeline"
        return FileText(self._name(file), kind, texts.decode(raw), version_of(raw), writable)

    def _read_stored(self, entry: FileEntry | None) -> FileText:
        if entry is None or (text := self.scheduler.source(entry.dag_ids[0])) is None:
            raise NotFoundError(_NOT_FOUND)
        return FileText(entry.path, "pipeline", text, None, writable=False)
