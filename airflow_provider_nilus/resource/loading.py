"""Files and folders to pipelines. Bad input gives problems, never an exception."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from airflow_provider_nilus.model.discovery import Discovery
from airflow_provider_nilus.model.wording import shown
from airflow_provider_nilus.resource import text as texts
from airflow_provider_nilus.resource.advice import advise
from airflow_provider_nilus.resource.consistency import OPTIONS
from airflow_provider_nilus.resource.document import Document
from airflow_provider_nilus.resource.models import Pipeline
from airflow_provider_nilus.resource.plain import value_at
from airflow_provider_nilus.resource.problems import Position, Problem, too_large, unreadable
from airflow_provider_nilus.resource.project import ComputeProfile, Project
from airflow_provider_nilus.resource.project_files import LoadedProject, Projects, is_project_file
from airflow_provider_nilus.resource.tasks.files import file_findings
from airflow_provider_nilus.resource.validation import parse_pipeline
from airflow_provider_nilus.resource.variables import Variables, without_echoes

SUFFIXES = (".yaml", ".yml")
MAX_PROBLEMS = 100  # in one file


@dataclass(frozen=True, slots=True)
class LoadedPipeline:
    pipeline: Pipeline
    position: Position  # of its name
    project: Project
    discovery: Discovery  # the project's rules that bind it
    target: str | None = None

    @property
    def folder(self) -> Path:
        """Where its relative paths start."""
        return self.position.path.parent

    @property
    def variables(self) -> Mapping[str, str]:
        return self.project.targets[self.target] if self.target else {}

    @property
    def compute(self) -> ComputeProfile:
        return self.project.profile(self.pipeline.spec.compute)


@dataclass(frozen=True, slots=True)
class LoadedFile:
    path: Path
    pipelines: list[LoadedPipeline] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)


def is_pipeline_file(path: Path) -> bool:
    """Whether a document in the file says `type: nilus` at its top level, broken or not."""
    try:
        raw = texts.read_start(path)
    except OSError:
        return False
    text = texts.decode(raw)
    if not texts.mentions_type(text):
        return False
    if texts.declares_type_at_margin(text):
        return True
    if len(raw) > texts.MAX_FILE_BYTES:
        return texts.seems_to_declare_type(text)
    candidates = (chunk for chunk in texts.chunks(text) if texts.mentions_type(chunk.text))
    return any(_is_pipeline(Document(path, chunk), chunk) for chunk in candidates)


def declared_names(path: Path, variables: Variables | None = None) -> Iterator[str]:
    """The names of the pipelines in a file, valid or not."""
    return (name for name, _ in declarations(path, variables) if name is not None)


def declarations(path: Path, variables: Variables | None) -> Iterator[tuple[str | None, str]]:
    """The name and text of each pipeline in a file. One may be too broken to give its name."""
    with suppress(OSError):
        for chunk in texts.chunks(texts.read_text(path)[: texts.MAX_FILE_BYTES]):
            if texts.mentions_type(chunk.text):
                document = Document(path, chunk)
                if variables:
                    variables.fill(document)
                name = value_at(document.data, ("name",))
                if _is_pipeline(document, chunk):
                    yield name.strip() if isinstance(name, str) else None, chunk.text


def load_file(path: Path, target: str | None = None) -> LoadedFile:
    """The pipelines in a file. One that holds none comes back empty.

    The problems of a project file are also those of each pipeline file that it governs.
    """
    return load_files([path], Projects(target))[0]


def load_text(path: Path, text: str, projects: Projects | None = None) -> LoadedFile:
    """As `load_file`, for unsaved text that would lie at `path`."""
    projects = projects or Projects()
    projects.suppose(path, text)
    return load_files([path], projects)[0]


def load_files(files: Iterable[Path], projects: Projects | None = None) -> list[LoadedFile]:
    """As `load_file` for each; the first pipeline with a name keeps it."""
    names: dict[str, Position] = {}
    projects = projects or Projects()
    return [_load(path, projects, names) for path in files]


def load_paths(paths: Iterable[Path], projects: Projects | None = None) -> list[LoadedFile]:
    """As `load_files`, for files and folders that may overlap."""
    found = (find_files(path) if path.is_dir() else [path] for path in paths)
    return load_files(each_once(chain.from_iterable(found)), projects)


def find_files(
    folder: Path, suffixes: tuple[str, ...] = SUFFIXES, *, follow_links: bool = True
) -> list[Path]:
    """The files in a folder and below it, each once, without hidden ones."""
    return each_once(sorted(_walk(folder, suffixes, follow_links)))


def each_once(files: Iterable[Path]) -> list[Path]:
    by_target: dict[str, Path] = {}
    for file in files:
        by_target.setdefault(os.path.realpath(file), file)
    return list(by_target.values())


def _walk(folder: Path, suffixes: tuple[str, ...], follow_links: bool) -> Iterator[Path]:
    visited = {os.path.realpath(folder)}
    for parent, folders, names in os.walk(folder, followlinks=True):
        if not follow_links:
            for listed in (folders, names):
                listed[:] = [name for name in listed if not Path(parent, name).is_symlink()]
        real = {os.path.realpath(Path(parent, n)): n for n in sorted(folders) if n[0] != "."}
        folders[:] = [name for target, name in real.items() if target not in visited]
        visited.update(real)
        found = (Path(parent, n) for n in names if n[0] != "." and n.lower().endswith(suffixes))
        yield from filter(Path.is_file, found)


def _load(path: Path, projects: Projects, names: dict[str, Position]) -> LoadedFile:
    loaded = LoadedFile(path)
    try:
        raw = projects.read(path)
    except OSError as error:
        loaded.problems.append(unreadable(path, error))
        return loaded
    project = projects.governing(path.parent)
    if is_project_file(path):
        return LoadedFile(path, problems=_shortened(list(project.problems)))
    text = texts.decode(raw)
    if len(raw) > texts.MAX_FILE_BYTES:
        if texts.mentions_type(text) and texts.seems_to_declare_type(text):
            loaded.problems.append(too_large(path))
        return loaded
    for chunk in texts.chunks(text):
        if len(loaded.problems) > MAX_PROBLEMS:
            break
        if "service_type" in chunk.text or texts.mentions_type(chunk.text):
            _load_document(Document(path, chunk), chunk, project, loaded, names, projects.on_disk)
    loaded.problems[:] = _shortened(sorted(set(loaded.problems)))
    loaded.warnings.sort()
    return loaded


def _is_pipeline(document: Document, chunk: texts.Chunk) -> bool:
    if not isinstance(document.data, dict):
        return texts.seems_to_declare_type(chunk.text)
    declared = (value for key, value in document.data.items() if key.lower() == "type")
    if any(isinstance(value, str) and value.lower() == "nilus" for value in declared):
        return texts.mentions_type(chunk.text)
    return texts.declares_type_at_margin(chunk.text)


def _load_document(
    document: Document,
    chunk: texts.Chunk,
    project: LoadedProject,
    loaded: LoadedFile,
    names: dict[str, Position],
    on_disk: bool,
) -> None:
    if not _is_pipeline(document, chunk):
        if value_at(document.data, (*OPTIONS, "service_type")):
            what = "this looks like a pipeline, but its type is not nilus, so it gets no DAG"
            loaded.warnings.append(Problem(document.position(("type",)), what, "write type: nilus"))
        return
    problems = [*project.problems, *document.mapping_problems()]
    if not isinstance(document.data, dict):
        loaded.problems.extend(problems)
        return
    target = project.variables.target if project.variables else None
    unfilled = project.variables.fill(document) if project.variables else []
    pipeline, findings = parse_pipeline(document.data)
    if pipeline:
        findings += project.settings.objections(pipeline)
        if on_disk:
            findings += file_findings(pipeline, loaded.path.parent)
    problems += without_echoes(list(map(document.place, findings)), unfilled)
    if target:
        problems += unfilled
    name, position = str(document.data.get("name")).strip(), document.position(("name",))
    if name in names:
        what = f"the name {shown(name)} is already used at {names[name]}"
        problems.append(Problem(position, what, "give each pipeline its own"))
    loaded.problems.extend(problems)
    if pipeline and not problems:
        names[name] = position
        discovery = project.discovery.for_pipeline(pipeline.name)
        loaded.pipelines.append(
            LoadedPipeline(pipeline, position, project.settings, discovery, target)
        )
        loaded.warnings.extend(map(document.place, advise(pipeline)))


def _shortened(problems: list[Problem]) -> list[Problem]:
    if len(problems) <= MAX_PROBLEMS:
        return problems
    rest = Problem(problems[MAX_PROBLEMS].position, "there are more problems", "fix these first")
    return [*problems[:MAX_PROBLEMS], rest]
