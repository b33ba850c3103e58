"""What the text of a history entry is. Patterns that run in the warehouse also suit Java."""

import re

from airflow_provider_nilus.model.authors import split_comments
from airflow_provider_nilus.sources.databricks.session import MARK

_COMMENT = r"--[^\n]*(?:\n|$)|/\*[^*]*\*+(?:[^/*][^*]*\*+)*/"

# Replacing each match by its first group drops the values, and keeps names and `GROUP BY 1`.
VALUES = rf"""(?i)(`[^`]*`|"[^"]*"|{_COMMENT}|\bby\s+\d[\d\s,]*|\.\d+)|'[^']*'|\b\d+\b"""
# Here a string may name a table, column or path, or end elsewhere than at the next quote.
STRINGS_MATTER = (
    r"(?i)\\|\$\$|\b(?:identifier|read_\w+|cloud_files|table_changes)\s*\("
    r"|\b(?:execute\s+immediate|pivot|copy\s+into|location|directory)\b"
)

# The statements that move a session, and the forms of them that plainly name where to.
_LEAD = rf"(?i)^\s*(?:(?:{_COMMENT})\s*)*"
_NAME, _END = r"`?([\w-]+)`?", r"[\s;]*$"
MOVES = rf"{_LEAD}(?:use|set\s+catalog)\b"
TO_CATALOG = rf"{_LEAD}(?:use|set)\s+catalog\s+{_NAME}{_END}"
TO_SCHEMA = rf"{_LEAD}use\s+(?:(?:schema|database)\s+)?(?:{_NAME}\.)?{_NAME}{_END}"

# Statement types that neither write nor change the context, and those that touch no rows.
NOT_USAGE = ("SHOW", "DESCRIBE", "EXPLAIN", "GRANT", "REVOKE", "ANALYZE", "OPTIMIZE", "VACUUM")
NOT_WRITES = ("SELECT", *NOT_USAGE)

_START = re.compile(rf"(?:[\s(]|{_COMMENT})*+")
_CHANGE = "insert|merge|update|delete"
_WRITE = re.compile(
    rf"(?:{_CHANGE}|create|replace|alter|drop|truncate|copy|execute|begin)\b"
    rf"|(?:with|from)\b.*?\b(?:{_CHANGE})\b",
    re.I | re.S,
)
_CONTEXT = re.compile(r"(?:use|set|declare|commit|rollback)\b", re.I)
_READ = re.compile(r"(?:select|with|from|table)\b", re.I)
# Serverless notebooks and jobs record their Python, some of which starts like SQL.
_PYTHON = re.compile(r"from\s+[\w.]+\s+import\b|with\s[^\n]*:[ \t]*\n|\w+\s*(?:=|\.[a-z_]|\[)")


def is_hidden(text: str | None) -> bool:
    return not text or text.upper() == "<REDACTED>"


def is_for_lineage(text: str) -> bool:
    return _starts_with(text, _WRITE, _CONTEXT)


def is_for_usage(text: str) -> bool:
    return _starts_with(text, _READ, _WRITE)


def shape(text: str) -> str:
    """
    >>> shape("SELECT a FROM t2 WHERE b = 'x' AND c = 7 GROUP BY 1")
    'SELECT a FROM t2 WHERE b =  AND c =  GROUP BY 1'
    """
    _, code = split_comments(text)  # tools put a run's id in them
    return code if re.search(STRINGS_MATTER, code) else re.sub(VALUES, r"\1", code)


def _starts_with(text: str, *kinds: re.Pattern[str]) -> bool:
    start = next(_START.finditer(text)).end()
    if text.startswith(MARK) or _PYTHON.match(text, start):
        return False
    return any(kind.match(text, start) for kind in kinds)
