"""Whatever a pipeline or project file holds, loading gives a pipeline or a placed problem."""

import copy

import yaml
from hypothesis import given
from hypothesis import strategies as st

from airflow_provider_nilus.resource import is_pipeline_file, load_file
from tests.support.pipeline_files import CRM, CRM_PROJECT, DATABRICKS, SNOWFLAKE, write_project

FILES = [(CRM, CRM_PROJECT), (DATABRICKS, "{}"), (SNOWFLAKE, "{}")]
ODD = [
    *("{{", "}}", "{%", "{{x}}", "{{1/0}}", "{{a.b[}}", "(", "*"),
    *("[a-", "..", "/", "0", "-1", "1e999", ".nan", "9999-12-31", "0001-01-01"),
    *("!!binary", "!!set", "!x", "&a", "*a", "<<:", "?", "---"),
    *("...", "%YAML", "~", "1:30", "2026-02-30", "a/../b", "5m", "0s", "1e9Gi"),
    *("", " ", "\n", "\t", "\r", "\0", "\u2028", "\ufeff", "\u00b2", '"\\ud800"', '"\\0"', ": "),
    *("9" * 5000, "* * 31 2 *", "*/0 * * * *", "9999-12-31T23:59:59-12:00", "{{ secrets }}"),
]
odd_texts = st.lists(st.sampled_from(ODD), min_size=1, max_size=3).map("".join)
odd_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.dates() | odd_texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(odd_texts, inner, max_size=2),
    max_leaves=3,
)


def places(node):
    if isinstance(node, dict | list):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from places(node[key])


@st.composite
def with_another_value(draw, text):
    tree = yaml.safe_load(text)
    if found := list(places(tree)):
        chosen = st.sampled_from(range(len(found))).map(found.__getitem__)
        misplaced = chosen.map(lambda place: copy.deepcopy(place[0][place[1]]))
        parent, key = draw(chosen)
        parent[key] = draw(odd_texts | odd_values | misplaced)
    return yaml.safe_dump(tree, sort_keys=False)


@st.composite
def with_other_text(draw, text):
    at = draw(st.integers(0, len(text)))
    return text[:at] + draw(odd_texts) + text[at + draw(st.integers(0, 20)) :]


@given(st.sampled_from(FILES), st.sampled_from([0, 1]), st.data())
def test_a_damaged_pipeline_or_project_never_vanishes(tmp_path_factory, texts, which, data):
    texts = list(texts)
    texts[which] = data.draw(with_another_value(texts[which]) | with_other_text(texts[which]))
    folder = tmp_path_factory.getbasetemp() / "damaged"
    path = write_project(folder, *texts)

    loaded = load_file(path)

    assert bool(loaded.pipelines or loaded.problems) == is_pipeline_file(path)
    assert all(str(problem).startswith(str(folder)) for problem in loaded.problems)
