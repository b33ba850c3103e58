"""Cut and paste in one YAML document's text. `yaml_edits` checks what comes out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from airflow_provider_nilus.services.yaml_spans import (
    Span,
    after_gap,
    column,
    line_end,
    line_start,
    opens_line,
    with_comments_above,
)
from airflow_provider_nilus.services.yaml_writing import Style, flow


def style_of(text: str, root: Span | None) -> Style:
    steps: dict[type, int] = {}
    for kind, step in _steps(text, root) if root else ():
        steps.setdefault(kind, step)
    step = steps.get(dict, Style.step)
    return Style("\r\n" if "\r\n" in text else "\n", step, steps.get(list, step))


def _steps(text: str, span: Span) -> Iterator[tuple[type, int]]:
    for entry in span.entries:
        if (inner := entry.value).entries and not inner.is_flow:
            if entry.key:
                yield inner.kind, column(text, inner.entries[0].start) - column(text, entry.start)
            yield from _steps(text, inner)


@dataclass(frozen=True)
class Splicer:
    """Each method gives the text after one change to the mapping or list `span`."""

    text: str
    span: Span
    style: Style

    def replace(self, index: int, value: Any) -> str:
        text, entry = self.text, self.span.entries[index]
        old = entry.value
        if self.span.is_flow or (old.is_flow and old.entries):
            space = " " * (old.content == old.end == entry.opened)
            return self._put(old.content, old.end, space + flow(value, old.style))
        head, body = self.style.value(value, column(text, entry.start), old.style)
        if old.entries or old.content == old.end:
            start = entry.opened + len(text[entry.opened : old.content].split("#")[0].rstrip())
            head = head and f" {head}"
        else:
            start = old.content if head else len(text[: old.content].rstrip(" "))
        end = line_end(text, old.end)
        if old.entries:
            comment = re.match(r"[ \t]+#[^\r\n]*|", text[start:end])
        elif old.style in ("|", ">"):
            comment = re.search(r"[ \t]+#.*|$", text[old.content : line_end(text, old.content)])
        else:
            comment = re.match(".*", text[old.end : end])
        return self._put(start, end, head + (comment[0] if comment else "") + body)

    def add(self, index: int, key: str | None, value: Any) -> str:
        entries = self.span.entries
        neighbour = entries[min(index, len(entries) - 1)].value if entries else None
        quote = neighbour.style if neighbour and key is None and neighbour.style in "'\"" else ""
        if self.span.is_flow:
            written = flow(value, quote) if key is None else f"{flow(key)}: {flow(value)}"
            return self._add_in_flow(index, written)
        indent = column(self.text, entries[0].start)
        return self._add_lines(index, " " * indent + self.style.entry(key, value, indent, quote))

    def remove(self, index: int) -> str:
        text, entries = self.text, self.span.entries
        entry, is_last = entries[index], index == len(entries) - 1
        if self.span.is_flow:
            return self._remove_in_flow(index)
        if not opens_line(text, entry.start):  # it shares its line with a dash
            following = after_gap(text, entry.value.end)
            if "#" in text[line_end(text, entry.value.end) : following]:
                return self._put(entry.start - 1, line_end(text, entry.value.end), "")
            return self._put(entry.start, following, "")
        start, end = self._lines(index)
        if entry.key:  # a comment above a key is often about more than that key
            start = line_start(text, entry.start)
        if index and self._is_spaced(index):
            return self._put(line_end(text, entries[index - 1].value.end), end, "")
        if is_last and end == len(text):
            return text[:start].removesuffix("\n").removesuffix("\r")
        return self._put(start, text.find("\n", end) + 1, "")

    def rename(self, index: int, name: str) -> str:
        key = self.span.entries[index].key
        return self._put(key.content, key.end, flow(name, key.style)) if key else self.text

    def _put(self, start: int, end: int, new: str) -> str:
        return self.text[:start] + new + self.text[end:]

    def _lines(self, index: int) -> tuple[int, int]:
        """An entry with the comments that belong to it."""
        text, entry = self.text, self.span.entries[index]
        floor = self.span.entries[index - 1].value.end if index else 0
        return with_comments_above(text, entry.start, floor), line_end(text, entry.value.end)

    def _is_spaced(self, index: int) -> bool:
        """Whether just one blank line parts a list's item from the one before."""
        gap = self.text[self._lines(index - 1)[1] : self._lines(index)[0]]
        return self.span.kind is list and gap == self.style.newline * 2

    def _add_lines(self, index: int, lines: str) -> str:
        parting = self.style.newline * (2 if self.span.entries[1:] and self._is_spaced(1) else 1)
        if index:
            end = self._lines(index - 1)[1]
            return self._put(end, end, parting + lines)
        start = self._lines(0)[0]
        return self._put(start, start, lines + parting)

    def _add_in_flow(self, index: int, written: str) -> str:
        text, entries = self.text, self.span.entries
        if not entries:
            return self._put(self.span.content + 1, self.span.content + 1, written)
        near = entries[min(index, len(entries) - 1)]
        gap = self.style.line(column(text, near.start)) if opens_line(text, near.start) else " "
        if index < len(entries):
            return self._put(near.start, near.start, f"{written},{gap}")
        end = near.value.end
        rest = text[end : line_end(text, end)]
        if gap != " " and re.fullmatch(r"\s*,?\s*(#.*)?", rest):
            has_comma = rest.lstrip().startswith(",")
            new = f"{rest}{gap}{written}," if has_comma else f",{rest}{gap}{written}"
            return self._put(end, end + len(rest), new)
        return self._put(end, end, f",{gap}{written}")

    def _remove_in_flow(self, index: int) -> str:
        text, entries = self.text, self.span.entries
        start, end = entries[index].start, entries[index].value.end
        has_comma = text[after_gap(text, end)] == ","
        if has_comma:
            end = after_gap(text, end) + 1
        rest = text[end : line_end(text, end)]
        if opens_line(text, start) and re.fullmatch(r"\s*(#.*)?", rest):
            text = self._put(line_start(text, start), text.find("\n", end) + 1, "")
        elif index and not has_comma and "#" not in text[entries[index - 1].value.end : start]:
            return self._put(entries[index - 1].value.end, end, "")
        else:
            text = self._put(start, end + len(rest) - len(rest.lstrip(" ")), "")
        if index and not has_comma:  # JSON allows no comma after the last
            comma = after_gap(text, entries[index - 1].value.end)
            return text[:comma] + text[comma + 1 :]
        return text
