from difflib import SequenceMatcher

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from airflow_provider_nilus.model.errors import RefusedError
from airflow_provider_nilus.resource.plain import value_at
from airflow_provider_nilus.services import yaml_edits as edits

BLOCK = """\
# head é😀
name: 'crm'   # keep
flags: {a: no, b: 010}

spec:
    # about tasks
    tasks:
    # first
    - name: one
      sql: |  # body
          SELECT 1

          FROM t
      after: [a, "b"]   # both

    -   name: two
        empty:
        folded: >-
          long
          text
    deep:
        list:
            - x  # ex
            - "{{ db }}"
        # trailing
    last: plain
      continued
"""
JSON = """\
{
  "name": "crm",
  "tasks": [
    {"name": "one", "after": ["a", "b"]},
    {"name": "two", "after": []}
  ],
  "spec": {
    "a": "1",
    "b": "2"
  }
}
"""
COMMENTED_FLOW = "a: [\n  x,  # ex\n  y  # why\n]\nb: { c: d, e: [f,], }\nlast: z"
AWKWARD = ["no", "010", "1e3", "null", "~", "", " a", "a: b", "a #b", "{{ db }}", "^T\\d+$", "it's"]
AWKWARD += ["a\nb", "a\n\n b\n", "a\n\n", "\ta", "a\r\nb", "\u2028", "\x85", "“a”", "- a", "a,b"]
texts = st.sampled_from(AWKWARD) | st.text(max_size=8)
names = st.sampled_from(["k", "no", "a b", "1"])
values = st.recursive(
    texts, lambda v: st.lists(v, max_size=3) | st.dictionaries(names, v, max_size=2), max_leaves=4
)


def places(node, keys=()):
    """Each path with its lines, as PyYAML's own composer sees them."""
    if isinstance(node, yaml.MappingNode):
        children = [(key.value, key, value) for key, value in node.value]
    else:
        items = node.value if isinstance(node, yaml.SequenceNode) else []
        children = [(index, item, item) for index, item in enumerate(items)]
    for name, first, value in children:
        yield (*keys, name), range(first.start_mark.line, last_line(value) + 1)
        yield from places(value, (*keys, name))


def last_line(node):
    if isinstance(node, yaml.ScalarNode) or node.flow_style:
        return node.end_mark.line - (getattr(node, "style", None) in ("|", ">"))
    last = node.value[-1]
    return last_line(last[1] if isinstance(last, tuple) else last)


def lost_lines(before, after):
    matcher = SequenceMatcher(None, before.split("\n"), after.split("\n"), autojunk=False)
    changes = (code for code in matcher.get_opcodes() if code[0] != "equal")
    return {line for _, start, end, _, _ in changes for line in range(start, end)}


@settings(max_examples=300)
@given(
    st.sampled_from([BLOCK, JSON, COMMENTED_FLOW]),
    st.sampled_from(["\n", "\r\n"]),
    values,
    st.data(),
)
def test_an_edit_means_what_was_asked_and_leaves_other_lines(own, newline, value, data):
    spans = dict(places(yaml.compose(own)))
    keys = data.draw(st.sampled_from(list(spans)))
    own = own.replace("\n", newline)
    head = f"other:   1 # mine{newline}---{newline}"
    expected = edits.read(own)
    parent, key, concerned = value_at(expected, keys[:-1]), keys[-1], set(spans[keys])
    action = data.draw(st.sampled_from(["set", "remove", "add"]))
    if action == "set":
        parent[key], text = value, edits.set_value(head + own, keys, value, 1)
    elif action == "remove":
        del parent[key]
        text = edits.remove(head + own, keys, 1)
    elif isinstance(parent, list):
        parent.insert(key + 1, value)
        text = edits.insert(head + own, (*keys[:-1], key + 1), value, 1)
    else:
        parent["new"], text = value, edits.set_value(head + own, (*keys[:-1], "new"), value, 1)
        concerned = {spans[(*keys[:-1], list(parent)[-2])][-1]}

    assert text.startswith(head)
    assert repr(edits.read(text, 1)) == repr(expected)
    assert "\n" not in text.replace(newline, "")
    lost, lines = lost_lines(own, text.removeprefix(head)), own.split("\n")
    if action == "remove":  # a comma, a dash, or the blank line or comment above an item
        concerned |= {min(concerned) - 1, max(concerned) + 1}
    assert [lines[line] for line in lost - concerned if lines[line].strip()] == []


@pytest.mark.parametrize("value", AWKWARD)
def test_text_is_text_to_any_yaml_reader(value):
    text = edits.set_value("a: 1\nb: [x]\n", ("a",), value)
    assert yaml.safe_load(edits.insert(text, ("b", 1), value)) == {"a": value, "b": ["x", value]}


@pytest.mark.parametrize(
    ("before", "edit", "arguments", "after"),
    [
        ("a: 'x'  # c\n", edits.set_value, [("a",), "y"], "a: 'y'  # c\n"),
        ("a: x  # c\n", edits.set_value, [("a",), "1\n2"], "a: |-  # c\n  1\n  2\n"),
        ("a: | # c\n  x\nb: 1\n", edits.set_value, [("a",), "y"], "a: |- # c\n  y\nb: 1\n"),
        ("a: x\n    # c\n", edits.set_value, [("a",), "1\n2"], 'a: "1\\n2"\n    # c\n'),
        ("a: # c\nb: 1\n", edits.set_value, [("a", "k"), 2], "a: # c\n  k: 2\nb: 1\n"),
        ("a: '1'\n", edits.set_value, [("a",), 1], "a: 1\n"),
        ("\ufeffa: 1", edits.set_value, [("b",), True], "\ufeffa: 1\nb: true"),
        ("# only\n", edits.set_value, [("a", "b"), "c"], "# only\na:\n  b: c\n"),
        ("a:\n    b: 1\n", edits.set_value, [("c", "d"), 2], "a:\n    b: 1\nc:\n    d: 2\n"),
        ("a:\n- x # c\n- y\n", edits.set_value, [("a",), ["w", "x"]], "a:\n- w\n- x # c\n"),
        ("a: &n x\nb: *n\n", edits.set_value, [("a",), "y"], "a: &n y\nb: *n\n"),
        ("a: &n [x]\nb: *n\n", edits.insert, [("b", 1), "y"], "a: &n [x]\nb: [x, y]\n"),
        (
            "a: &n {k: 1}\nb:\n  <<: *n\n",
            edits.set_value,
            [("b", "k"), 2],
            "a: &n {k: 1}\nb:\n  <<: *n\n  k: 2\n",
        ),
        (
            "a: [x, 'y']\nb:\n- x # c\n",
            edits.set_values,
            [{("a",): ["long", "z"], ("b",): ["long"], ("c",): 1}],
            "a: [long, 'z']\nb:\n- long # c\nc: 1\n",
        ),
        ("a:\n# 1\n- x\n# 2\n- y\n", edits.remove, [("a", 0)], "a:\n# 2\n- y\n"),
        ("nme:  x # c\nb: 1\n", edits.rename_key, [("nme",), "name"], "name:  x # c\nb: 1\n"),
        ("s:\n  a:\n    b: [x]\n  c: 1\n", edits.clear, [("s", "a", "b", 0)], "s:\n  c: 1\n"),
    ],
)
def test_the_text_after_an_edit(before, edit, arguments, after):
    assert edit(before, *arguments) == after


@pytest.mark.parametrize(
    ("text", "edit", "arguments", "reason"),
    [
        ("a: [", edits.set_value, [("a",), "x"], "must be corrected first"),
        ("a: x\n", edits.set_value, [("a", "b"), "x"], "a is not a mapping"),
        ("a: [x]\n", edits.set_value, [("a", -1), "x"], "has no a"),
        ("a: &n x\nb: *n\n", edits.remove, [("a",)], "an anchor that is in use"),
        ("a: &n {k: 1}\nb: {<<: *n, j: 2}\n", edits.remove, [("b", "k")], "comes from an anchor"),
        ("a: 1\nb: 2\n", edits.rename_key, [("a",), "b"], "there already"),
        ("a: 1\n", edits.remove, [("a",), 4], "no document 4"),
    ],
)
def test_a_refusal_says_why(text, edit, arguments, reason):
    with pytest.raises(RefusedError, match=reason):
        edit(text, *arguments)
