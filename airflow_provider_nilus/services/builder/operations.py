"""What the builder can be asked to do."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from airflow_provider_nilus.model.errors import RefusedError
from airflow_provider_nilus.resource.document import MAX_DEPTH
from airflow_provider_nilus.resource.tasks.models import TaskKind
from airflow_provider_nilus.resource.text import MAX_FILE_BYTES

Keys = Annotated[tuple[str | int, ...], Field(min_length=1, max_length=MAX_DEPTH)]


class _Operation(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_max_length=MAX_FILE_BYTES)


class Add(_Operation):
    """With no place, it follows the first stage."""

    op: Literal["add"] = "add"
    kind: TaskKind
    name: str | None = None
    after: str | None = None
    before: str | None = None
    finalizer: bool = False


class Connect(_Operation):
    op: Literal["connect"] = "connect"
    source: str
    target: str


class Disconnect(_Operation):
    op: Literal["disconnect"] = "disconnect"
    source: str
    target: str
    confirmed: bool = False


class Delete(_Operation):
    op: Literal["delete"] = "delete"
    task: str


class Rename(_Operation):
    op: Literal["rename"] = "rename"
    task: str
    name: str


class ChooseFinalizer(_Operation):
    op: Literal["finalizer"] = "finalizer"
    task: str | None
    confirmed: bool = False


class SetField(_Operation):
    """An empty value clears the field."""

    op: Literal["set"] = "set"
    keys: Keys
    value: JsonValue = None


class RenameKey(_Operation):
    op: Literal["rename_key"] = "rename_key"
    keys: Keys
    name: str


Operation = Annotated[
    Add | Connect | Disconnect | Delete | Rename | ChooseFinalizer | SetField | RenameKey,
    Field(discriminator="op"),
]


@dataclass(frozen=True)
class Connection:
    source: str
    target: str


@dataclass(frozen=True)
class Refusal:
    reason: str
    edges: tuple[Connection, ...] = ()  # those that would go
    joins: tuple[Connection, ...] = ()  # those that would be made
    confirm: Operation | None = None  # send it to go ahead


class UnconfirmedError(RefusedError):
    def __init__(self, refusal: Refusal) -> None:
        super().__init__(refusal.reason)
        self.refusal = refusal
