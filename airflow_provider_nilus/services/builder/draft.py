"""Unsaved text, read as the factory would read it at its path."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from airflow_provider_nilus.model.errors import RefusedError
from airflow_provider_nilus.resource import (
    LoadedFile,
    Pipeline,
    Projects,
    is_project_file,
    load_text,
)
from airflow_provider_nilus.resource.document import Document
from airflow_provider_nilus.resource.problems import KeyPath
from airflow_provider_nilus.resource.project_files import LoadedProject
from airflow_provider_nilus.resource.tasks.graph import TaskGraph, task_graph
from airflow_provider_nilus.resource.text import Chunk, chunks, mentions_type
from airflow_provider_nilus.services.builder.sketch import sketch
from airflow_provider_nilus.services.deploy.files import PipelineFiles

MAX_CHARACTERS = 2**18
MAX_DOCUMENTS = 100
MAX_EDGES = 500  # the time to lay them out grows with their number times their length
_UNNAMED = "pipeline.yaml"


@dataclass(frozen=True)
class Draft:
    text: str
    path: Path
    projects: Projects
    wanted: int | None = None  # among all the file's documents; by default, the first pipeline

    def with_text(self, text: str) -> "Draft":
        return replace(self, text=text, wanted=self.index)

    def within_limits(self) -> "Draft":
        if len(self.text) > MAX_CHARACTERS:
            limit = f"{MAX_CHARACTERS:,} characters"
        elif len(self.chunks) > MAX_DOCUMENTS:
            limit = f"{MAX_DOCUMENTS} documents"
        elif len(self.graph.edges) > MAX_EDGES:
            limit = f"{MAX_EDGES} connections between tasks"
        else:
            return self
        raise RefusedError(f"the builder takes up to {limit}; edit this file elsewhere")

    @cached_property
    def chunks(self) -> list[Chunk]:
        return list(chunks(self.text.removeprefix("\ufeff").replace("\r\n", "\n")))

    @cached_property
    def pipelines(self) -> list[int]:
        """The documents that are pipelines, or else the last one, which may become one."""
        found = [index for index, chunk in enumerate(self.chunks) if mentions_type(chunk.text)]
        return found or [len(self.chunks) - 1]

    @cached_property
    def index(self) -> int:
        return next((each for each in self.pipelines if each == self.wanted), self.pipelines[0])

    @cached_property
    def document(self) -> Document:
        return Document(self.path, self.chunks[self.index])

    @property
    def data(self) -> Any:
        """As it is written, with its variables."""
        return self.document.data

    @property
    def is_editable(self) -> bool:
        return not self.document.mapping_problems()

    def line(self, keys: KeyPath) -> int:
        return self.document.position(keys, at_key=True).line

    def holds_line(self, line: int) -> bool:
        starts = [chunk.lines_before for chunk in self.chunks]
        return starts[self.index] < line <= [*starts, line][self.index + 1]

    @property
    def project(self) -> LoadedProject:
        return self.projects.governing(self.path.parent)

    @cached_property
    def loaded(self) -> LoadedFile:
        return load_text(self.path, self.text, self.projects)

    @cached_property
    def filled(self) -> Any:
        """`data` with the target's values."""
        chunk = self.chunks[self.index]
        if not (self.project.variables and "{{" in chunk.text):
            return self.data
        self.project.variables.fill(document := Document(self.path, chunk))
        return document.data

    @cached_property
    def pipeline(self) -> Pipeline:
        return sketch(self.filled)

    @cached_property
    def graph(self) -> TaskGraph:
        return task_graph(self.pipeline)


def open_draft(
    files: PipelineFiles, text: str, path: str | None, target: str | None, document: int | None
) -> Draft:
    # For all others the path makes no difference, and whether it is a link is not theirs to know.
    file = files.locate(path) if path and files.viewer.is_administrator else files.root / _UNNAMED
    if is_project_file(file):
        raise RefusedError("this is the project file's name; give the pipeline file another")
    return Draft(text, file, files.projects(target), document).within_limits()
