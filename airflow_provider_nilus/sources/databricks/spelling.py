"""Names and values as Databricks SQL writes them."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime


def quote(*parts: str) -> str:
    return ".".join("`" + part.replace("`", "``") + "`" for part in parts)


def literal(text: str) -> str:
    r"""A doubled quote would join two strings here, and `${` would start a variable.

    >>> print(literal("it's ${x}"))
    'it\'s $\{x}'
    """
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("${", "$\\{") + "'"


def regex(pattern: str) -> str:
    """For a pattern whose repeated groups never need to give back what they took.

    Java recurses once for each repeat of a group, unless it is possessive. One statement with a few
    thousand comment lines would overflow its stack, and fail the whole read.

    >>> print(regex("^(a|b)+(c)*"))
    '^(a|b)++(c)*+'
    """
    return literal(re.sub(r"\)[*+]", r"\g<0>+", pattern))


def among(column: str, values: Iterable[str]) -> str:
    return f"{column} IN ({', '.join(map(literal, values))})"


def within(column: str, start: datetime, end: datetime) -> str:
    first, last = (f"TIMESTAMP '{at.astimezone(UTC):%Y-%m-%d %H:%M:%S}'" for at in (start, end))
    return f"{column} >= {first} AND {column} < {last}"
