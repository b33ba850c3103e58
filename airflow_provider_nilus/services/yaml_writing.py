"""New values as YAML, written so that every reader takes text for text."""

import json
import re
from dataclasses import dataclass
from typing import Any

import yaml

from airflow_provider_nilus.resource.document import Bare

_PLAIN = re.compile(r"[\w/^$(](?:(?!: | #)[^\t])*(?<![: ])")
_PLAIN_IN_FLOW = re.compile(r"[\w/][\w./-]*")
_NUMBER_LIKE = re.compile(r"[\d_.]+(?:e[-+]?\d+)?|0o\d+", re.IGNORECASE)
_LONGEST_FLOW_LIST = 60


def scalar(value: object, quote: str = "", in_flow: bool = False) -> str:
    """`quote` is the mark to keep, if the text allows it.

    >>> print(scalar("no"), scalar("010"), scalar("{{ db }}"), scalar(10), scalar("a b"))
    "no" "010" "{{ db }}" 10 a b
    """
    if not isinstance(value, str):
        return json.dumps(value)
    if isinstance(value, Bare):
        return str(value)
    if value.isprintable():
        if quote not in ("'", '"') and _can_be_plain(value, in_flow):
            return str(value)
        if quote == "'" or "\\" in value or (quote != '"' and '"' in value):
            return "'" + value.replace("'", "''") + "'"
    escaped = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08X}" for c in escaped)


def _can_be_plain(text: str, in_flow: bool) -> bool:
    if not (_PLAIN_IN_FLOW if in_flow else _PLAIN).fullmatch(text) or _NUMBER_LIKE.fullmatch(text):
        return False
    others = yaml.SafeLoader.yaml_implicit_resolvers.get(text[0], ())
    return not any(pattern.match(text) for _, pattern in others)


def flow(value: Any, quote: str = "") -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    return scalar(value, quote, in_flow=True)


@dataclass(frozen=True)
class Style:
    """A document's habits."""

    newline: str = "\n"
    step: int = 2
    dash_step: int = 2
    uses_blocks: bool = True

    def value(self, value: Any, indent: int, quote: str = "") -> tuple[str, str]:
        """What follows a key at `indent`: on its own line, and on the lines below."""
        if isinstance(value, dict | list):
            if not (value and self.uses_blocks) or _is_short_list(value):
                return flow(value), ""
            indent += self.step if isinstance(value, dict) else self.dash_step
            items = value.items() if isinstance(value, dict) else ((None, each) for each in value)
            return "", "".join(self.line(indent) + self.entry(k, v, indent) for k, v in items)
        if self.uses_blocks and _suits_a_block(value, quote):
            margin = self.line(indent + self.step)
            lines = value.removesuffix("\n").split("\n")
            body = "".join(margin + line if line else self.newline for line in lines)
            return "|" if value.endswith("\n") else "|-", body
        return scalar(value, quote), ""

    def entry(self, key: str | None, value: Any, indent: int, quote: str = "") -> str:
        """A key and its value or, with no key, a list's item."""
        if key is None and isinstance(value, dict) and value and self.uses_blocks:
            pairs = (self.entry(*pair, indent + 2) for pair in value.items())
            return "- " + self.line(indent + 2).join(pairs)
        head, body = self.value(value, indent, quote)
        return f"{'-' if key is None else f'{scalar(key)}:'} {head}".rstrip(" ") + body

    def line(self, indent: int) -> str:
        return self.newline + " " * indent


def _is_short_list(value: object) -> bool:
    is_flat = isinstance(value, list) and not any(isinstance(v, dict | list) for v in value)
    return is_flat and len(flow(value)) <= _LONGEST_FLOW_LIST


def _suits_a_block(value: object, quote: str) -> bool:
    if type(value) is not str or not ("\n" in value or quote in ("|", ">")):
        return False
    text = value.removesuffix("\n")
    return bool(text) and text == text.strip() and re.sub("[\n\t]", "", text).isprintable()
