"""The pipeline file: YAML text to a validated `Pipeline`, or problems with file and line."""

from airflow_provider_nilus.resource.loading import (
    SUFFIXES,
    LoadedFile,
    LoadedPipeline,
    find_files,
    is_pipeline_file,
    load_file,
    load_files,
    load_paths,
    load_text,
)
from airflow_provider_nilus.resource.models import (
    MAX_QUERY_LOG_DAYS,
    ConcurrencyPolicy,
    Pipeline,
    Resources,
    Schedule,
    SourceSpec,
    Use,
    json_schema,
)
from airflow_provider_nilus.resource.problems import Position, Problem
from airflow_provider_nilus.resource.project import ComputeProfile, Project
from airflow_provider_nilus.resource.project_files import Projects, is_project_file
from airflow_provider_nilus.resource.text import read_text
from airflow_provider_nilus.resource.validation import parse_source

__all__ = [
    "MAX_QUERY_LOG_DAYS",
    "SUFFIXES",
    "ComputeProfile",
    "ConcurrencyPolicy",
    "LoadedFile",
    "LoadedPipeline",
    "Pipeline",
    "Position",
    "Problem",
    "Project",
    "Projects",
    "Resources",
    "Schedule",
    "SourceSpec",
    "Use",
    "find_files",
    "is_pipeline_file",
    "is_project_file",
    "json_schema",
    "load_file",
    "load_files",
    "load_paths",
    "load_text",
    "parse_source",
    "read_text",
]
