"""The statements of a migration, each as the edits that it makes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from airflow_provider_nilus.sql.lexer import split
from airflow_provider_nilus.sql.parsing.commands import command, kind_of, transaction
from airflow_provider_nilus.sql.parsing.tokens import Tokens
from airflow_provider_nilus.sql.plan import Assign, Move, Name, Table, Transaction, Use


class Remove(NamedTuple):
    name: Name
    if_exists: bool


class Define(NamedTuple):
    """CREATE, or ALTER VIEW ... AS."""

    text: str
    types: dict[str, str]  # of the declared columns


class EditColumn(NamedTuple):
    """Added with no `old`, dropped with no `new`; or else renamed, or given a type."""

    table: Name
    old: Name  # the column, then any fields inside it
    new: Name
    type: str | None = None
    optional: bool = False  # IF EXISTS, IF NOT EXISTS


class EditContainer(NamedTuple):
    action: str  # DROP, REPLACE, CREATE, RENAME or SWAP
    depth: int  # 1 for a database, 2 for a schema
    name: Name
    other: Name = ()  # the new name, or what is cloned


class Unread(NamedTuple):
    """Why its effect is not known. It holds none of the statement's literals."""

    why: str


Edit = Remove | Define | EditColumn | EditContainer | Move | Use | Assign | Unread

_NOT_UNDERSTOOD = Unread("the statement was not understood")
_HARMLESS = frozenset(
    """
    SELECT WITH FROM INSERT UPDATE DELETE MERGE COPY TRUNCATE GRANT REVOKE COMMENT SHOW DESCRIBE
    DESC EXPLAIN ANALYZE OPTIMIZE VACUUM REFRESH CHECKPOINT INSTALL LOAD PRAGMA UNSET RESET MSCK
    """.split()  # noqa: SIM905
)
_SETTINGS = frozenset(
    """
    SET UNSET OWNER CLUSTER RECLUSTER SUSPEND RESUME REFRESH ENABLE DISABLE RECOVER DEFAULT
    """.split()  # noqa: SIM905
)
_NO_COLUMN = re.compile(
    r"(CONSTRAINT|PARTITION|FEATURE|CHECK|UNIQUE|SCHEDULE) |(PRIMARY|FOREIGN|CLUSTERING) KEY"
    r"|(ALL )?ROW (ACCESS|FILTER)|SEARCH OPTIMIZATION|DATA METRIC"
)
_AFTER_TYPE = frozenset(
    """
    NOT NULL DEFAULT PRIMARY UNIQUE REFERENCES CHECK CONSTRAINT COMMENT COLLATE GENERATED AS USING
    IDENTITY AUTOINCREMENT MASKING MASK TAG FIRST AFTER FOREIGN
    """.split()  # noqa: SIM905
)
_COLUMN_SETTINGS = ("SET", "UNSET", "DROP", "COMMENT", "NOT", "NULL", "FIRST", "AFTER", "SYNC")
_CONTAINERS = ("SCHEMA", "DATABASE", "CATALOG", "NAMESPACE")
_RELATIONS = ("TABLE", "VIEW", "STREAM")
_UNREAD_KINDS = ("INDEX", "WAREHOUSE", "SESSION", "USER", "ROLE", "TASK", "TAG")  # by any query


def edits_in(text: str, dialect: str) -> Iterator[tuple[int, list[Edit]]]:
    """Each statement's first line, and its edits."""
    pieces, is_whole = split(text.removeprefix("\ufeff"), dialect)
    line, first = 1, 0
    held: list[str] = []
    for place, piece in enumerate(pieces):
        is_comment = place % 2 and piece[0] in "-/"
        for number, part in enumerate([piece] if place % 2 else piece.split(";")):
            if number and first:
                yield first, _edits(Tokens.of("".join(held), dialect))
                first, held = 0, []
            if not first and not is_comment and part.strip():
                first = line + part.count("\n", 0, len(part) - len(part.lstrip()))
            held.append(" " if is_comment else part)
            line += part.count("\n")
    if not is_whole:
        yield line, [Unread("a quote or comment is never closed, so the rest was not read")]
    elif first:
        yield first, _edits(Tokens.of("".join(held), dialect))


def _edits(tokens: Tokens) -> list[Edit]:
    verb = tokens.word(0)
    if _runs_on(tokens):
        return [Unread("it holds another statement; end each with a semicolon")]
    if "{" in tokens.words and re.search(r"\{[{%]|\$\{", "".join(tokens.words)):
        return [Unread("it holds a template; check the rendered SQL")]
    if verb in ("USE", "SET"):
        return [step for step in command(tokens, lambda _: ()) if isinstance(step, Use | Assign)]
    if step := transaction(tokens):
        return [Unread("a ROLLBACK is not followed")] if step is Transaction.ROLLBACK else []
    if verb in ("CALL", "EXECUTE"):
        return [Unread(f"what {verb} runs is not read")]
    if verb not in ("CREATE", "REPLACE", "ALTER", "DROP"):
        return [] if verb in _HARMLESS else [_NOT_UNDERSTOOD]
    kind, modifiers, place = kind_of(tokens)
    is_new = verb == "CREATE" and "OR" not in modifiers
    if kind in _UNREAD_KINDS or tokens.has(place - 1, "DATABASE", "ROLE"):
        return []
    if kind in _CONTAINERS:
        return _container(tokens, kind, place)
    if kind not in _RELATIONS:
        untracked = Unread("only the readers of tables, views and columns are known")
        return [] if is_new else [untracked]
    if verb == "DROP":
        start = tokens.skip(place, "IF", "EXISTS")
        name, end = tokens.name(start)
        is_plain = tokens.words[end:] in ([], ["CASCADE"], ["RESTRICT"], ["PURGE"])
        return [Remove(name, start > place) if is_plain else _NOT_UNDERSTOOD]
    return _alter(tokens, place) if verb == "ALTER" else [_define(tokens, place)]


def _runs_on(tokens: Tokens) -> bool:
    return tokens.word(0) not in ("GRANT", "REVOKE", "SHOW", "EXPLAIN") and any(
        tokens.word(place) in ("DROP", "ALTER", "CREATE")
        and tokens.word(place - 1) != "OR"
        and tokens.word(place + 1) in ("TABLE", "VIEW", "SCHEMA", "DATABASE", "OR")
        for place in range(1, len(tokens))
    )


def _container(tokens: Tokens, kind: str, place: int) -> list[Edit]:
    is_database = kind == "CATALOG" or (kind == "DATABASE" and tokens.dialect != "databricks")
    depth, verb = 1 if is_database else 2, tokens.word(0)
    if tokens.has(place, "IF", "NOT", "EXISTS"):
        return []
    name, end = tokens.name(tokens.skip(place, "IF", "EXISTS"))
    if verb == "DROP":
        is_plain = tokens.words[end:] in ([], ["CASCADE"], ["RESTRICT"])
        return [EditContainer(verb, depth, name) if is_plain else _NOT_UNDERSTOOD]
    if verb == "ALTER":
        if tokens.has(end, "RENAME", "TO") or tokens.has(end, "SWAP", "WITH"):
            return [EditContainer(tokens.word(end), depth, name, tokens.name(end + 2)[0])]
        return [] if tokens.word(end) in _SETTINGS else [_NOT_UNDERSTOOD]
    cloned = tokens.name(end + 1)[0] if tokens.word(end) == "CLONE" else ()
    made = EditContainer("REPLACE" if tokens.word(2) == "REPLACE" else verb, depth, name, cloned)
    return [made, Use(name, kind)] if tokens.dialect == "snowflake" else [made]


def _define(tokens: Tokens, place: int) -> Define:
    _, end = tokens.name(tokens.skip(place, "IF", "NOT", "EXISTS"))
    listed = _listed(tokens, end) if tokens.word(end) == "(" else []
    types = {name[0]: _type(item, 1) for item in listed if (name := item.name(0)[0])}
    if tokens.has(1, "OR", "ALTER"):  # it drops the columns that it leaves out
        return Define(f"CREATE OR REPLACE {tokens[3:]}", types)
    return Define(str(tokens), types)


def _alter(tokens: Tokens, place: int) -> list[Edit]:
    table, place = tokens.name(tokens.skip(place, "IF", "EXISTS"))
    action = tokens.word(place)
    if tokens.has(place, "RENAME", "TO") or tokens.has(place, "SWAP", "WITH"):
        other, end = tokens.name(place + 2)
        move = Move(Table(table), Table(other), swap=action == "SWAP")
        return [move if end == len(tokens) else _NOT_UNDERSTOOD]
    if action == "AS":
        return [Define(str(tokens), {})]
    if action in _SETTINGS or tokens.has(place, "WITH", "SCHEMA") or action == "PARTITION":
        return []
    edits: list[Edit] = []
    for item in _listed(tokens, place):
        start = 0
        if item.word(0) in ("ADD", "DROP", "RENAME", "ALTER", "MODIFY", "CHANGE"):
            action, start = item.word(0), 1
        if _NO_COLUMN.match(" ".join(item.words[start : start + 3])):
            break
        named = item.skip(item.skip(start, "COLUMN"), "COLUMNS")
        start = item.skip(item.skip(named, "IF", "NOT", "EXISTS"), "IF", "EXISTS")
        for part in _listed(item, start):
            edits += _column(table, action, part[part.skip(0, "COLUMN") :], start > named)
    return edits if action else [_NOT_UNDERSTOOD]


def _column(table: Name, action: str, item: Tokens, optional: bool) -> list[Edit]:
    name, end = item.name(0)
    if name and action == "ADD":
        return [EditColumn(table, (), name, _type(item, end), optional)] if len(name) == 1 else []
    if name and action == "DROP" and item.words[end:] in ([], ["CASCADE"], ["RESTRICT"]):
        return [EditColumn(table, name, (), optional=optional)]
    if name and action == "RENAME" and item.word(end) == "TO" and len(item) == end + 2:
        return [EditColumn(table, name, item.name(end + 1)[0])]
    if name and action in ("ALTER", "MODIFY", "CHANGE") and item.word(end):
        start = item.skip(item.skip(item.skip(end, "SET", "DATA"), "SET", "TYPE"), "TYPE")
        if start == end and item.word(end) in _COLUMN_SETTINGS:
            return []
        if action == "CHANGE" and item.word(start) == item.word(0):  # Hive names it twice
            start += 1
        return [EditColumn(table, name, name, _type(item, start))]
    return [_NOT_UNDERSTOOD]


def _listed(tokens: Tokens, start: int) -> list[Tokens]:
    """The items of a list with commas, whether or not it is in brackets."""
    if tokens.word(start) == "(":
        tokens, start = tokens[: tokens.closing(start)], start + 1
    commas, angles = [], 0
    for place in tokens.outside(start):
        word = tokens.words[place]
        if word == "<" and tokens.word(place - 1) in ("STRUCT", "MAP", "ARRAY"):
            angles += 1
        elif word == ">" and angles:
            angles -= 1
        elif word == "," and not angles:
            commas.append(place)
    bounds = zip([start - 1, *commas], [*commas, len(tokens)], strict=True)
    return [tokens[after + 1 : before] for after, before in bounds]


def _type(item: Tokens, start: int) -> str:
    def ends(place: int) -> bool:
        word = item.words[place]
        return word in _AFTER_TYPE or (word == "WITH" and item.word(place + 2) != "ZONE")

    return str(item[start : next(filter(ends, item.outside(start)), len(item))]).strip()
