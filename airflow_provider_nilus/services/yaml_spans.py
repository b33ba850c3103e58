"""Where each part of a YAML document starts and ends in its text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, cast

import yaml

_GAP = re.compile(r"(?:\s|#.*)*")
_PROPERTIES = re.compile(r"(?:[&!][^\s,\[\]{}]*(?:\s|#.*)*)*")
_REST_OF_LINE = re.compile(r"[^\r\n]*")


@dataclass(slots=True)
class Entry:
    """A key with its value, or a list's item with its dash."""

    start: int
    key: "Span | None"
    value: "Span"
    opened: int  # just after the colon or dash


@dataclass(slots=True)
class Span:
    kind: type  # str, dict or list; `object` for an alias
    start: int
    content: int  # after its anchor and tag
    end: int
    is_anchored: bool = False
    is_flow: bool = False
    style: str = ""  # a scalar's quote, | or >
    text: str = ""
    entries: list[Entry] = field(default_factory=list)

    def find(self, key: str | int) -> int | None:
        if self.kind is list:
            return key if isinstance(key, int) and 0 <= key < len(self.entries) else None
        return next((i for i, e in enumerate(self.entries) if e.key and e.key.text == key), None)

    def below(self, keys: Sequence[str | int]) -> "Span | None":
        if not keys:
            return self
        index = self.find(keys[0])
        return None if index is None else self.entries[index].value.below(keys[1:])


def spans_of(text: str) -> Span | None:
    """For one document that is known to parse. None if it has no content."""
    parser: Any = yaml.CBaseLoader(text)
    parser.get_event()
    if type(parser.get_event()) is yaml.StreamEndEvent:
        return None
    root = _read(parser, parser.get_event(), text)
    return None if root.kind is str else root


def _read(parser: Any, event: Any, text: str) -> Span:
    start, end, kind = event.start_mark.index, event.end_mark.index, type(event)
    if kind is yaml.AliasEvent:
        return Span(object, start, start, end)
    content = min(end, _end_of(_PROPERTIES, text, start)) if event.anchor or event.tag else start
    if kind is yaml.ScalarEvent:
        if event.style in ("|", ">"):  # it swallows the blank lines that follow
            end = line_end(text, start + len(text[start:end].rstrip(" \r\n")))
        return Span(str, start, content, end, bool(event.anchor), False, event.style, event.value)
    is_mapping = kind is yaml.MappingStartEvent
    span = Span(dict if is_mapping else list, start, content, end, bool(event.anchor))
    span.is_flow, reached = bool(event.flow_style), content
    while not isinstance(event := parser.get_event(), yaml.CollectionEndEvent):
        first = _read(parser, event, text)
        if is_mapping:
            value = _read(parser, parser.get_event(), text)
            entry = Entry(first.start, first, value, after_gap(text, first.end) + 1)
        elif span.is_flow:
            entry = Entry(first.start, None, first, first.start)
        else:
            dash = after_gap(text, reached)
            entry = Entry(dash, None, first, dash + 1)
        span.entries.append(entry)
        reached = entry.value.end
    span.end = cast(Any, event).end_mark.index if span.is_flow else reached
    return span


def _end_of(pattern: re.Pattern[str], text: str, index: int) -> int:
    match = pattern.match(text, index)
    return match.end() if match else index


def after_gap(text: str, index: int) -> int:
    """Past spaces, line breaks and comments."""
    return _end_of(_GAP, text, index)


def line_start(text: str, index: int) -> int:
    return text.rfind("\n", 0, index) + 1


def line_end(text: str, index: int) -> int:
    """Before the line break."""
    return _end_of(_REST_OF_LINE, text, index)


def column(text: str, index: int) -> int:
    return index - line_start(text, index)


def opens_line(text: str, index: int) -> bool:
    return not text[line_start(text, index) : index].strip()


def with_comments_above(text: str, index: int, floor: int) -> int:
    """The start of the line, or of the comments right above it that are indented no deeper."""
    start, indent = line_start(text, index), column(text, index)
    while start > floor and (above := line_start(text, start - 1)) >= floor:
        if not text[above : above + indent + 1].lstrip(" ").startswith("#"):
            break
        start = above
    return start
