"""What kind of input each key of a pipeline file takes, read off the models."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from airflow_provider_nilus.resource.models import Pipeline
from airflow_provider_nilus.resource.problems import KeyPath
from airflow_provider_nilus.resource.section import Section
from airflow_provider_nilus.resource.values import as_text
from airflow_provider_nilus.services.yaml_writing import scalar

Kind = Literal["text", "code", "number", "flag", "choice", "list", "map", "yaml"]
_SPELLINGS = {"sql": "SQL", "cpu": "CPU", "env": "environment", "id": "ID", "vars": "variables"}


@dataclass(frozen=True)
class Shape:
    key: str
    attribute: str
    label: str
    description: str
    kind: Kind
    required: bool
    default: str | None
    choices: tuple[str, ...]
    section: type[Section] | None  # what it is, or holds
    container: type | None  # tuple or dict, if it holds many


@cache
def shapes_of(section: type[Section]) -> dict[str, Shape]:
    schemas = section.model_json_schema()["properties"]
    fields = zip(section.file_keys(), section.model_fields.items(), strict=True)
    return {key: _shape(key, name, field, schemas[key]) for key, (name, field) in fields}


def shape_at(keys: KeyPath) -> Shape | None:
    """None for an item, and for a key that the file cannot have."""
    section: type[Section] | None = Pipeline
    shape = None
    for key in keys:
        if shape and shape.container:
            shape = None
        elif section and (shape := shapes_of(section).get(str(key))):
            section = shape.section
        else:
            return None
    return shape


def summary_of(section: type[Section]) -> str:
    return (section.__doc__ or "").partition("\n")[0]


def _shape(key: str, name: str, field: FieldInfo, schema: dict[str, Any]) -> Shape:
    parts = [*_parts(field.annotation), *field.metadata]
    section = next((p for p in parts if isinstance(p, type) and issubclass(p, Section)), None)
    container = next((p for p in (tuple, dict) if p in parts), None)
    choices = tuple(_choices(schema))
    label = " ".join(_SPELLINGS.get(word, word) for word in name.split("_"))
    has_default = isinstance(field.default, str | int)
    return Shape(
        key,
        name,
        label[0].upper() + label[1:],
        field.description or (summary_of(section) if section else ""),
        "yaml" if section else "choice" if choices else _kind(parts),
        field.is_required(),
        scalar(field.default).strip('"') if has_default else None,
        choices,
        section,
        container,
    )


def _kind(parts: list[Any]) -> Kind:
    kinds: dict[object, Kind] = {
        Any: "yaml",
        dict: "map",
        tuple: "list",
        bool: "flag",
        int: "number",
        as_text: "code",
    }
    found = [getattr(part, "func", part) for part in parts]
    return next((kind for sign, kind in kinds.items() if sign in found), "text")


def _parts(annotation: Any) -> Iterator[Any]:
    """Each type and validator in an annotation."""
    if get_origin(annotation) is not Annotated:
        yield get_origin(annotation) or annotation
    for inner in get_args(annotation):
        yield from _parts(inner)


def _choices(schema: dict[str, Any]) -> Iterator[str]:
    yield from schema.get("enum", ())
    for option in schema.get("anyOf", ()):
        yield from _choices(option)
