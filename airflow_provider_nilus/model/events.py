"""What Asset events are about, how their assets are named, and what they carry."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple
from urllib.parse import quote

from airflow_provider_nilus.model.digest import digest
from airflow_provider_nilus.model.inventory import TableName
from airflow_provider_nilus.model.workspaces import as_written

MOST_CHANGES = 100
MOST_BYTES = 32_000
_LONGEST_TEXT = 300
# Airflow takes 1,500 characters, but PostgreSQL must fit a name and a URI into one index entry.
_LONGEST_PART = 400
_WITHOUT_QUOTES = str.maketrans("", "", '"`')


class Topic(StrEnum):
    SCHEMA = "schema-changes"
    PII = "new-pii"


class Delivery(StrEnum):
    OWED = "owed"
    UNCONFIRMED = "unconfirmed"  # a task has taken it, and Airflow is not known to have it
    EMITTED = "emitted"


class Carrier(NamedTuple):
    """The task whose success would record an event."""

    dag_id: str
    task_id: str
    run_id: str


class Event(NamedTuple):
    id: int
    key: str  # its id in Airflow
    topic: Topic
    carrier: Carrier
    handed_at: datetime


class Notice(NamedTuple):
    """One change. For new PII, `change` is `tagged` and `after` is the label."""

    id: str
    noticed_at: datetime
    level: str
    name: TableName
    column: str | None
    change: str
    before: str | None
    after: str | None

    def table_names(self) -> Iterator[str]:
        """All that people may know its table by."""
        if self.level == "table":
            yield str(self.name)
            yield str(self.name._replace(database=as_written(self.name.database)))
            if self.change == "renamed" and self.column is None and self.before:
                yield self.before

    def to_json(self) -> dict[str, Any]:
        texts = {"object": str(self.name), "column": self.column}
        texts |= {"before": self.before, "after": self.after}
        return {
            "id": self.id,
            "noticed_at": self.noticed_at.isoformat(),
            "change": self.change,
            "level": self.level,
            **{key: text and _clipped(text) for key, text in texts.items()},
        }


@dataclass
class Attachment:
    """The first changes that fit into an event, and counts of them all."""

    changes: list[dict[str, Any]] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    size: int = 0

    def add(self, notice: Notice) -> None:
        self.counts[notice.change] += 1
        if len(self.changes) < MOST_CHANGES and self.size <= MOST_BYTES:
            change = notice.to_json()
            self.size += len(json.dumps(change))
            if self.size <= MOST_BYTES:
                self.changes.append(change)

    def to_json(self, pipeline: str, event: Event) -> dict[str, Any]:
        return {
            "id": event.key,
            "pipeline": pipeline,
            "topic": event.topic.value,
            "counts": dict(self.counts),
            "changes": self.changes,
            "more": self.counts.total() - len(self.changes),
        }


def alias_name(pipeline: str) -> str:
    return f"nilus/{_part(pipeline)}"


def asset_name(pipeline: str, topic: Topic, table: str | None = None) -> str:
    """Short ASCII that Airflow takes as it is, as a name and as a URI.

    >>> asset_name("Shop", Topic.PII, 'SHOP.raw."Order lines"')
    'nilus/shop/new-pii/shop.raw.order%20lines'
    """
    whole = f"{alias_name(pipeline)}/{topic}"
    return whole if table is None else f"{whole}/{_part(table)}"


def _part(name: str) -> str:
    folded = unicodedata.normalize("NFC", name.translate(_WITHOUT_QUOTES).upper().casefold())
    part = quote(folded, safe="")
    return part if len(part) <= _LONGEST_PART else f"{part[:_LONGEST_PART]}-{digest(part)}"


def _clipped(text: str) -> str:
    text = text.replace("\0", "\ufffd")  # PostgreSQL cannot read it from JSON
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"
