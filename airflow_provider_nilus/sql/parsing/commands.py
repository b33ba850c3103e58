"""Statements, and parts of them, that hold no query."""

from collections.abc import Callable

from airflow_provider_nilus.sql.names import name_in
from airflow_provider_nilus.sql.parsing.tokens import Tokens
from airflow_provider_nilus.sql.parsing.variables import assignments
from airflow_provider_nilus.sql.plan import (
    Change,
    Drop,
    Mode,
    Name,
    Plan,
    Reshape,
    Step,
    Table,
    Transaction,
    Use,
    Wholesale,
)

_MODIFIERS = frozenset(
    """
    OR REPLACE REFRESH ALTER LOCAL GLOBAL TEMP TEMPORARY VOLATILE TRANSIENT SCOPED SECURE RECURSIVE
    MATERIALIZED DYNAMIC ICEBERG HYBRID EXTERNAL EVENT INTERACTIVE STREAMING LIVE PRIVATE LAZY
    """.split()  # noqa: SIM905
)
_NO_COLUMN = ("CONSTRAINT", "PRIMARY", "FOREIGN", "UNIQUE", "CHECK", "INDEX", "LIKE", "PARTITION")
_TRANSACTIONS = {
    "BEGIN": Transaction.BEGIN,
    "START": Transaction.BEGIN,
    "COMMIT": Transaction.COMMIT,
    "END": Transaction.COMMIT,
    "ROLLBACK": Transaction.ROLLBACK,
    "ABORT": Transaction.ROLLBACK,
}


def command(tokens: Tokens, plan_of: Callable[[str], Plan]) -> list[Step]:
    """No steps for one that bears on no table, such as GRANT or SHOW."""
    if tokens.word(0) in ("DROP", "TRUNCATE"):
        return _drop_or_truncate(tokens)
    if tokens.word(0) in ("USE", "SET"):
        return _use(tokens) or [*assignments(tokens, plan_of)]
    return [step] if (step := transaction(tokens)) else [*assignments(tokens, plan_of)]


def container(tokens: Tokens, kind: str, start: int) -> list[Step]:
    """Snowflake's CREATE or ALTER of a schema or a database."""
    depth = 1 if kind == "DATABASE" else 2
    may_exist = tokens.has(start, "IF", "NOT", "EXISTS")
    name, place = tokens.name(start + 3 if may_exist else tokens.skip(start, "IF", "EXISTS"))
    if tokens.word(0) == "ALTER":
        is_move = tokens.has(place, "RENAME", "TO") or tokens.has(place, "SWAP", "WITH")
        other, _ = tokens.name(place + 2)
        return [Wholesale(tokens.word(place), depth, name, other)] if is_move else []
    steps: list[Step] = []
    if tokens.word(place) == "CLONE":
        steps.append(Wholesale("CLONE", depth, tokens.name(place + 1)[0], name))
    # A new one becomes the connection's own. CREATE DATABASE ROLE makes none.
    return steps if may_exist or name == ("ROLE",) else [*steps, Use(name, kind)]


def transaction(tokens: Tokens) -> Transaction | None:
    is_bare = tokens.word(1) in ("", "TRANSACTION", "WORK", "NAME")
    ends_block = tokens.word(0) == "END" and tokens.dialect != "duckdb"
    return _TRANSACTIONS.get(tokens.word(0)) if is_bare and not ends_block else None


def reshape(table: Table, tokens: Tokens, place: int) -> list[Step]:
    """The action of an ALTER TABLE, if it adds, drops or renames columns."""
    action = tokens.word(place)
    place = tokens.skip(tokens.skip(place + 1, "COLUMN"), "COLUMNS")
    place = tokens.skip(tokens.skip(place, "IF", "NOT", "EXISTS"), "IF", "EXISTS")
    names = declared(tokens, tokens.skip(place, "("))
    if action == "RENAME" and names and tokens.word(place + 1) == "TO":
        return [Reshape(table, names[:1], tokens.name(place + 2)[0])]
    if action == "DROP" and names:
        return [Reshape(table, names, ())]
    return [Reshape(table, (), names)] if action == "ADD" and names else []


def kind_of(tokens: Tokens) -> tuple[str, set[str], int]:
    """What a statement creates, alters or drops; the words before that; the place after it."""
    place = 1
    while tokens.word(place) in _MODIFIERS:
        place += 1
    return tokens.word(place), set(tokens.words[1:place]), place + 1


def declared(tokens: Tokens, start: int) -> Name:
    """The names in a list of column definitions."""
    names: list[str] = []
    angles = 0  # commas inside STRUCT<...> part no columns
    expecting = True
    for place in tokens.outside(start):
        word = tokens.words[place]
        if expecting and word not in _NO_COLUMN:
            names += name_in(tokens.texts[place], tokens.dialect)
        if word == "<" and tokens.word(place - 1) in ("STRUCT", "MAP", "ARRAY"):
            angles += 1
        elif word == ">" and angles:
            angles -= 1
        expecting = word == "," and not angles
    return tuple(names)


def _drop_or_truncate(tokens: Tokens) -> list[Step]:
    kind, _, place = kind_of(tokens)
    if tokens.word(0) == "DROP":
        name, _ = tokens.name(tokens.skip(place, "IF", "EXISTS"))
        if kind == "SCHEMA" and name:
            return [Drop(Table((*name, "*")), whole_schema=True)]
        return [Drop(Table(name))] if kind in ("TABLE", "VIEW") else []
    name, end = tokens.name(tokens.skip(place if kind == "TABLE" else 1, "IF", "EXISTS"))
    return [Change(Table(name), Mode.DELETE if tokens.word(end) == "PARTITION" else Mode.OVERWRITE)]


def _use(tokens: Tokens) -> list[Step]:
    word = tokens.word(1)
    if tokens.dialect == "snowflake" and tokens.word(0) == "SET":
        return []
    levels = {"CATALOG": "DATABASE", "SCHEMA": "SCHEMA", "NAMESPACE": "SCHEMA"}
    levels["DATABASE"] = "DATABASE" if tokens.dialect == "snowflake" else "SCHEMA"
    if tokens.word(0) == "SET":
        if word not in (("SCHEMA", "SEARCH_PATH") if tokens.dialect == "duckdb" else ("CATALOG",)):
            return []
        level, place = levels.get(word, "SCHEMA"), tokens.skip(tokens.skip(2, "="), "TO")
    elif len(tokens) > 2 and word in ("ROLE", "WAREHOUSE", "SECONDARY"):
        return []
    elif len(tokens) > 2 and word in levels and tokens.word(2) != ".":
        level, place = levels[word], 2
    else:
        level, place = "", 1
    text, _ = tokens.string(place)
    name = tokens.name(place)[0] if text is None else name_in(text.split(",")[0], tokens.dialect)
    return [Use(name, level)]
