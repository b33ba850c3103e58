"""Who a statement says that it is from, by its query tag and the comments at its two ends.

Warehouses group their history by these very patterns, so they keep to what POSIX, Java and Python
all read alike.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

LONGEST_LABELS = 10_000  # characters of the tag and comments together; the rest is not read
LONGEST_ID = 250  # bytes

LEADING_COMMENTS = "^([ \t\r\n]*(--[^\n]*|/[*][^*]*[*]+([^/*][^*]*[*]+)*/))+"
CLOSING_COMMENT = "/[*]([^*]*[^/*][*]+)+/[ \t\r\n;]*$"
OUTER_COMMENTS = f"{LEADING_COMMENTS}|{CLOSING_COMMENT}"

_IS = r"""(["']\s*:\s*|=)"""
_VALUE = r"""("[^"\\]*(\\.[^"\\]*){0,250}"|'[^']*'|[A-Za-z0-9_.:+~-]+)"""
_DBT_KINDS = "model|snapshot|seed|test|unit_test|source|operation|function"

_DAG = rf"\b(airflow_)?dag_id{_IS}{_VALUE}"
_TASK = rf"\b(airflow_)?task_id{_IS}{_VALUE}"
_RUN = rf"\b(airflow_|dag_)?run_id{_IS}{_VALUE}"
# OpenLineage's job is `dag.task`. In a parent id, a namespace comes before it and a UUID after.
_JOB = (
    rf"""\b((openlineage_parent_id|OPENLINEAGE_PARENT_ID){_IS}["']?[^/"' ]*/"""
    rf"""|(openlineage_parent_job_name|OPENLINEAGE_PARENT_JOB_NAME|parentJobName){_IS}["']?)"""
    r"""([^/"' ,;*]+)"""
)
_NODE = rf"""\bnode_id{_IS}["']?(({_DBT_KINDS})[.][^"' ,;*]+)"""
_MODEL_NAME = rf"@@dbt_model_name{_IS}{_VALUE}"

_LEADING, _CLOSING = re.compile(LEADING_COMMENTS), re.compile(CLOSING_COMMENT)
# Each pattern, the group that holds its value, and a part of its key, which is far quicker to miss.
_FIELDS = [
    (re.compile(pattern, re.ASCII), group, sign)
    for pattern, group, sign in [
        (_DAG, 3, "dag_id"),
        (_TASK, 3, "task_id"),
        (_RUN, 3, "run_id"),
        (_JOB, 6, "parent"),
        (_NODE, 2, "node_id"),
        (_MODEL_NAME, 2, "@@dbt"),
    ]
]


class Task(NamedTuple):
    """A part that the statement leaves out is empty."""

    dag_id: str
    task_id: str
    model: str  # dbt's node id

    @property
    def is_check(self) -> bool:
        """Whether it is one of dbt's tests, or its look at a source's freshness."""
        return self.model.startswith(("test.", "unit_test.", "source."))


class Author(NamedTuple):
    task: Task
    run_id: str | None = None


def task_keys(first_match: Callable[[str], str]) -> str:
    """SQL to group by, which keeps tasks apart and their runs together.

    `first_match` gives SQL for a pattern's first match in the labels: NULL or '' if it has none.
    Without a DAG, a `task_id` is some other tool's, and may be new every time.
    """
    task = f"CASE WHEN {first_match(_DAG)} <> '' THEN {first_match(_TASK)} END"
    return ", ".join([task, *map(first_match, (_DAG, _JOB, _NODE, _MODEL_NAME))])


def split_comments(text: str) -> tuple[str, str]:
    """The comments that open and close a statement, and what lies between them.

    >>> split_comments("/* a */ SELECT /* b */ 1 /* c */;")
    ('/* a */ /* c */;', ' SELECT /* b */ 1 ')
    """
    start = leading.end() if (leading := _LEADING.match(text)) else 0
    end = text.rfind("/*", start)
    if end < 0 or not _CLOSING.match(text, end):
        return text[:start], text[start:]
    return f"{text[:start]} {text[end:]}", text[start:end]


def author_of(text: str, tag: str | None = None) -> Author | None:
    """Where the tag and a comment disagree, the tag wins.

    >>> author_of('SELECT 1 /* {"node_id": "model.shop.sales"} */', "dag_id=d task_id=t run_id=r")
    Author(task=Task(dag_id='d', task_id='t', model='model.shop.sales'), run_id='r')
    """
    comments, _ = split_comments(text)
    return author_in(f"{tag or ''} {comments}"[:LONGEST_LABELS]) if tag or comments else None


@lru_cache(maxsize=256)
def author_in(labels: str) -> Author | None:
    """`labels` is a statement's tag, then its outer comments. Only known keys are read."""
    lowered = labels.lower()
    dag_id, task_id, run_id, job, node, model_name = (
        _plain(found[group]) if sign in lowered and (found := pattern.search(labels)) else ""
        for pattern, group, sign in _FIELDS
    )
    if not dag_id:
        dag_id, _, task_id = job.partition(".")
    model = node or model_name
    if not dag_id:
        return Author(Task("", "", model)) if model else None
    return Author(Task(dag_id, task_id, model), run_id or None)


def _plain(value: str) -> str:
    """Without quotes, escapes or characters that cannot be shown, and of a bounded length."""
    if value == "null":
        return ""
    if value[0] in "\"'":
        value = value[1:-1]
    if "\\" in value:
        with suppress(ValueError):
            value = json.loads(f'"{value}"')
    if not value.isprintable():
        value = "".join(filter(str.isprintable, value))
    return value.encode()[:LONGEST_ID].decode(errors="ignore")
