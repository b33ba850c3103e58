import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from airflow_provider_nilus.model import authors
from airflow_provider_nilus.model.authors import Author, Task, author_of
from tests.support.tagged import CASES


@pytest.mark.parametrize(("text", "tags", "task"), CASES)
def test_each_tools_convention(text, tags, task):
    author = author_of(text, json.dumps(tags, indent=1))
    assert (author and author.task) == task


@pytest.mark.parametrize(
    "text",
    [
        "SELECT * FROM runs WHERE dag_id='d'",
        """INSERT INTO log VALUES ('/* {"dag_id": "d"} */')""",
        "SELECT '/*', 1 FROM runs WHERE dag_id='d' /* note */",
        "-- WHERE dag_id = 'd'\nSELECT 1",
        '/* {"parent_dag_id": "d", "task_id": "t", "node_id": "17"} */ SELECT 1',
        '/* {"dag_id": null, "run_id": "r"} */ SELECT 1',
        '/* {"dag_id": "", "task_id": "t"} */ SELECT 1',
    ],
)
def test_what_only_looks_like_a_tag(text):
    assert author_of(text) is None


def test_the_tag_wins_over_a_comment():
    author = author_of("/* dag_id='old',task_id='old' */ SELECT 1", "dag_id=d task_id=t run_id=r")
    assert author == Author(Task("d", "t", ""), "r")


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(), max_size=200), st.integers(1, 3))
def test_any_value_becomes_short_printable_text(value, times):
    author = author_of("SELECT 1", json.dumps({"dag_id": "d", "run_id": value * times}))
    run_id = author.run_id or ""
    assert run_id.isprintable()
    assert len(run_id.encode()) <= authors.LONGEST_ID
    if len(value * times) <= 60 and value.isprintable():
        assert run_id == value * times


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(["/*", "*/", "*", "/", "--", "\n", " ", ";", "a"])).map("".join))
def test_comments_are_those_that_a_warehouse_would_strip(middle):
    text = f"/* a */ SELECT {middle} b */"
    assert authors.split_comments(text)[1] == re.sub(authors.OUTER_COMMENTS, "", text)
