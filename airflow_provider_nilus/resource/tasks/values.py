"""The types of the single values in tasks and in the graph's settings."""

import json
import math
import re
from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import AfterValidator

from airflow_provider_nilus.model.wording import shown
from airflow_provider_nilus.resource.document import Bare
from airflow_provider_nilus.resource.values import (
    InvalidValueError,
    Label,
    Line,
    Text,
    check_variable_name,
)

ARGUMENT_PREFIX = "NILUS_ARGUMENT_"
CONFIG_VARIABLE = "NILUS_CONFIG"
# Bash, which starts a Python file, would act on the first two itself.
_TAKEN_VARIABLES = ("BASH", "SHELLOPTS", ARGUMENT_PREFIX, CONFIG_VARIABLE)
_MOST_DIGITS = 19  # of a 64-bit integer


def _identifier(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+", text) or ".." in text:
        raise InvalidValueError(
            f"cannot be {shown(text)}", 'write an id of letters, digits, "-", "_" and single dots'
        )
    return text


def _inner_path(text: str) -> str:
    path = PurePosixPath(text)
    if path.is_absolute() or ".." in path.parts:
        raise InvalidValueError(
            f"{shown(text)} leaves the pipeline file's folder",
            'write a path from that folder, with no ".." and no "/" at its start',
        )
    return text


def ending_in(suffix: str) -> AfterValidator:
    def check(text: str) -> str:
        if not text.lower().endswith(suffix):
            raise InvalidValueError(f"{shown(text)} is no {suffix} file", "name one that is")
        return text

    return AfterValidator(check)


def check_template(text: str) -> str:
    """Airflow renders the text when the task runs, which is late to find a stray brace."""
    if "\0" in text:
        raise InvalidValueError("holds a NUL character", "remove it")
    if "{" in text:
        import jinja2

        try:
            jinja2.Environment(extensions=["jinja2.ext.do"]).parse(text)
        except (jinja2.TemplateSyntaxError, RecursionError) as error:
            raise InvalidValueError(
                f"is not a Jinja template (at its line {getattr(error, 'lineno', 1)})",
                "close each {{, {% and {#, or put {% raw %} and {% endraw %} around plain text",
            ) from None
    return text


def check_sql(text: str) -> str:
    if not text.strip():
        raise InvalidValueError("is empty", "write a statement")
    return check_template(text)


def _environment(variables: dict[str, str]) -> dict[str, str]:
    for name in map(check_variable_name, variables):
        if name.startswith(_TAKEN_VARIABLES):
            raise InvalidValueError(f"cannot set {name}, which starts the file", "rename it")
    return variables


def _typed(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _typed(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_typed(inner) for inner in value]
    if not isinstance(value, Bare):
        return value
    too_long = len(value) > _MOST_DIGITS and value.lstrip("-").isdigit()
    if too_long or math.isinf(typed := json.loads(value.lower())):
        raise InvalidValueError("holds a number that is too large", "put it in quotes")
    return typed


def _json_object(values: dict[str, Any]) -> dict[str, Any]:
    return {check_variable_name(name): _typed(value) for name, value in values.items()}


Identifier = Annotated[Label, AfterValidator(_identifier)]
InnerPath = Annotated[Line, AfterValidator(_inner_path)]
Template = Annotated[Text, AfterValidator(check_template)]
Sql = Annotated[Text, AfterValidator(check_sql)]
Environment = Annotated[dict[str, Template], AfterValidator(_environment)]
JsonObject = Annotated[dict[str, Any], AfterValidator(_json_object)]
