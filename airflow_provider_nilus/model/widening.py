"""Whether a column's new type holds every value of its old one, and is used in the same way."""

import re
from math import inf

_TYPE = re.compile(r"([A-Z_][A-Z_0-9 ]*?) ?(?:\( ?(\d+) ?(?:, ?(\d+) ?)?\))?")
_BITS = {"TINYINT": 8, "SMALLINT": 16, "INTEGER": 32, "BIGINT": 64, "HUGEINT": 128}
_SYNONYMS = {
    synonym.replace("-", " "): name
    for name, synonyms in {
        "TINYINT": "BYTE BYTEINT INT1",
        "SMALLINT": "SHORT INT2",
        "INTEGER": "INT INT4",
        "BIGINT": "LONG INT8",
        "DECIMAL": "NUMBER NUMERIC DEC",
        "FLOAT": "REAL FLOAT4",
        "DOUBLE": "FLOAT8 DOUBLE-PRECISION",
        "VARCHAR": "STRING TEXT NVARCHAR CHARACTER-VARYING",
        "CHAR": "CHARACTER",
        "BOOLEAN": "BOOL",
        "BINARY": "VARBINARY BLOB BYTEA",
        "TIMESTAMP": "DATETIME",
        "TIMESTAMP_TZ": "TIMESTAMPTZ TIMESTAMP-WITH-TIME-ZONE",
    }.items()
    for synonym in synonyms.split()
}
_DEFAULT_DECIMALS = {"snowflake": (38, 0), "duckdb": (18, 3)}
_DIGITS_IN_A_DOUBLE = 15


def widens(old: str, new: str, dialect: str) -> bool:
    """True of the same type too.

    >>> widens("INT", "bigint", "duckdb"), widens("NUMBER(10,2)", "NUMBER(10,4)", "snowflake")
    (True, False)
    """
    (was, before), (now, after) = _room(old, dialect), _room(new, dialect)
    if (was, now) == ("INTEGER", "DECIMAL") or (was, now) == ("INTEGER", "FLOAT"):
        digits = len(str(max(before)))
        return digits <= (after[0] if now == "DECIMAL" else _DIGITS_IN_A_DOUBLE * (after[0] > 32))
    return was == now and all(a <= b for a, b in zip(before, after, strict=True))


def _room(text: str, dialect: str) -> tuple[str, tuple[float, ...]]:
    """A family, and measures of which none may shrink."""
    text = " ".join(re.sub(r'["`]', "", text).upper().split())
    if not (found := _TYPE.fullmatch(text)):
        words = re.findall(r"\w+|[^\s:]", text)
        return " ".join(_SYNONYMS.get(word, word) for word in words), ()
    name, size, scale = _SYNONYMS.get(found[1], found[1]), found[2], int(found[3] or 0)
    if dialect == "snowflake":
        same = {"FLOAT": "DOUBLE", "TIMESTAMP": "TIMESTAMP_NTZ"} | dict.fromkeys(_BITS, "DECIMAL")
        name = same.get(name, name)
    if name in _BITS:
        return "INTEGER", (2 ** (_BITS[name] - 1), 2 ** (_BITS[name] - 1))
    if name[0] == "U" and name[1:] in _BITS:
        return "INTEGER", (0, 2 ** _BITS[name[1:]])
    if name == "DECIMAL":
        digits, scale = (int(size), scale) if size else _DEFAULT_DECIMALS.get(dialect, (10, 0))
        return name, (digits - scale, scale)
    if name in ("FLOAT", "DOUBLE"):
        return "FLOAT", (32 if name == "FLOAT" else 64,)
    if name in ("VARCHAR", "CHAR"):
        unsized = 1 if name == "CHAR" else inf
        return "VARCHAR", (inf if dialect == "duckdb" else int(size) if size else unsized,)
    return name, (int(size) if size else 9 if name.startswith("TIME") else inf,)
