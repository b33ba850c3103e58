"""Databricks SQL run on DuckDB, refusing what Spark refuses and sampling as Spark does."""

import re
import threading
from dataclasses import dataclass, field
from uuid import uuid4

import duckdb
import sqlglot
from sqlglot import exp

from tests.standins.databricks import commands
from tests.standins.databricks.commands import SqlError
from tests.standins.databricks.metastore import SYSTEM_TABLES, Column, Metastore, Table, now

METASTORE_ID = "aws:us-west-2:0b1c2d3e-0000-4000-8000-123456789abc"

_LEADING_COMMENTS = re.compile(r"\s*(?:/\*.*?\*/\s*|--[^\n]*\n\s*)*", re.S)
_UNORDERED = re.compile(r"\bmap<|^(variant|geometry|geography)", re.I)
_COMPARING = (exp.Min, exp.Max, exp.Distinct, exp.ApproxDistinct, exp.Group, exp.Ordered)
_MATCHING = (exp.RegexpLike, exp.RegexpExtract, exp.RegexpReplace)
_SPARK_TYPES = {
    "integer": "int",
    "varchar": "string",
    "blob": "binary",
    "hugeint": "bigint",
    "json": "variant",
    "timestamp": "timestamp_ntz",
    "timestamp with time zone": "timestamp",
}
_DUCKDB_ERRORS = {
    duckdb.BinderException: "UNRESOLVED_COLUMN.WITH_SUGGESTION",
    duckdb.CatalogException: "UNRESOLVED_ROUTINE",
    duckdb.ConversionException: "CAST_INVALID_INPUT",
    duckdb.OutOfRangeException: "ARITHMETIC_OVERFLOW",
}


@dataclass
class Session:
    user: str
    configuration: dict = field(default_factory=dict)
    is_admin: bool = False
    catalog: str = "main"
    schema: str = "default"
    id: str = field(default_factory=lambda: str(uuid4()))
    temporary: set = field(default_factory=set)

    def full_name(self, table):
        given = [part.name.lower() for part in table.parts]
        if len(given) == 1 and given[0] in self.temporary:
            return "system", "session", given[0]
        return (*(self.catalog, self.schema)[: 3 - len(given)], *given)


class Engine:
    def __init__(self):
        self.metastore = Metastore()
        self.db = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 2})
        self.db.execute("SET GLOBAL TimeZone = 'UTC'")
        self.db.execute('CREATE SCHEMA "system/session"')
        self._changing = threading.Lock()

    def record(self, session, sql, status="FINISHED", at=None, **more):
        """Put a statement into the history; give its id."""
        words = re.findall(r"\w+", sql[_LEADING_COMMENTS.match(sql).end() :][:40].upper())
        kind = {"WITH": "SELECT"}.get(words[0], words[0]) if words else "OTHER"
        given = re.findall(
            r"([@\w]+):((?:[^,\\]|\\.)*)", session.configuration.get("QUERY_TAGS", "")
        )
        tags = [(key, re.sub(r"\\(.)", r"\1", value)) for key, value in given]
        id_, at = str(uuid4()), at or now()
        entry = {
            "statement_id": id_,
            "cache_origin_statement_id": id_,
            "workspace_id": "4242",
            "session_id": session.id,
            "executed_by": session.user,
            "statement_text": sql,
            "statement_type": kind,
            "execution_status": status,
            "query_tags": tags or None,
            "start_time": at,
            "end_time": at,
            "total_duration_ms": 250,
            "read_bytes": 1000,
            "compute": {"type": "WAREHOUSE"},
        }
        self.metastore.history.append(entry | more)
        return id_

    def run(self, session, sql, cursor=None):
        """The result as an Arrow table. Only an administrator's session may change anything."""
        sql = sql[_LEADING_COMMENTS.match(sql).end() :].strip()
        if (shown := commands.answer(self.metastore, sql)) is not None:
            return shown
        try:
            tree = sqlglot.parse_one(sql, read="databricks")
            cursor = cursor or self.db.cursor()
            if isinstance(tree, exp.Query):
                return self._query(session, tree, cursor)
            if not session.is_admin:
                raise SqlError("INSUFFICIENT_PERMISSIONS", "The login may only read.")
            with self._changing:
                self._change(session, tree, cursor)
        except sqlglot.errors.SqlglotError as error:
            raise SqlError("PARSE_SYNTAX_ERROR", error) from error
        except duckdb.Error as error:
            raise SqlError(_DUCKDB_ERRORS.get(type(error), "INTERNAL_ERROR"), error) from error

    def _query(self, session, tree, cursor):
        for table in _tables(tree):
            name = session.full_name(table)
            if name[0] == "system" and name[1:] in SYSTEM_TABLES:
                self._open_system_table(table, name, cursor)
            elif not session.is_admin:
                _check_types(tree, commands.find_table(self.metastore, name))
        return cursor.sql(self._translated(session, tree)).to_arrow_table()

    def _open_system_table(self, table, name, cursor):
        if not self.metastore.has_unity:
            raise SqlError("UC_NOT_ENABLED", "Unity Catalog is not enabled on this cluster.")
        commands.require_select(self.metastore, name)
        rows = self.metastore.system_table(*name[1:])
        cursor.register("arriving", rows)
        cursor.execute(f'CREATE OR REPLACE TEMP TABLE "{name[2]}" AS FROM arriving')
        most, select = self.metastore.most_rows, table.parent_select
        if most and not select.args.get("joins"):
            where = select.args.get("where")
            selected = f'SELECT count(*) FROM "{name[2]}" {where.sql("duckdb") if where else ""}'
            if cursor.sql(selected).fetchall()[0][0] > most:
                kind = "Information schema" if name[1] == "information_schema" else "System Table"
                raise SqlError(None, f"{kind} query returned too much data. Please repeat query.")

    def _translated(self, session, tree):
        tree = tree.copy()
        for table in _tables(tree):
            name = session.full_name(table)
            is_system = name[0] == "system" and name[1:] in SYSTEM_TABLES
            table.set("catalog", None)
            table.set("db", exp.to_identifier("temp" if is_system else "/".join(name[:2]), True))
        for node in list(tree.walk())[::-1]:
            if (replacement := self._as_duckdb(session, node)) is not None:
                node.replace(replacement)
        return tree.sql("duckdb", unsupported_level=sqlglot.ErrorLevel.IGNORE)

    def _as_duckdb(self, session, node):
        match node:
            case exp.CurrentUser():
                return exp.Literal.string(session.user)
            case exp.Anonymous() if node.name.lower() == "current_metastore":
                if not self.metastore.has_unity:
                    raise SqlError("UC_NOT_ENABLED", "Unity Catalog is not enabled.")
                return exp.Literal.string(METASTORE_ID)
            case exp.Cast() if node.to.is_type("varchar") and not node.to.expressions:
                raise SqlError("DATATYPE_MISSING_SIZE", "VARCHAR requires a length.")
            case exp.Literal() if isinstance(node.parent, _MATCHING) and node.is_string:
                if re.search(r"\)[*+](?!\+)", node.name):  # Java does so on a long enough text
                    raise SqlError(None, "java.lang.StackOverflowError")
                node.set("this", re.sub(r"(\)[*+])\+", r"\1", node.name))  # RE2 has no possessive
            case exp.RegexpReplace() if node.args["replacement"].name == "$1":
                node.set("replacement", exp.Literal.string("\\1"))
            case exp.ApproxDistinct():
                node.set("accuracy", None)
            case exp.Quantile():
                name = (
                    "approx_quantile" if isinstance(node, exp.ApproxQuantile) else "quantile_cont"
                )
                return exp.Anonymous(this=name, expressions=[node.this, node.args["quantile"]])
            case exp.Table() if sample := node.args.get("sample"):
                if size := sample.args.get("size"):  # the first rows, and no sample at all
                    node.set("sample", None)
                    return exp.select("*").from_(node.copy()).limit(size).subquery(node.name)
                sample.set("method", exp.var("BERNOULLI"))
        return None

    def _change(self, session, tree, cursor):
        tables, kind = self.metastore.tables, (tree.args.get("kind") or "")
        if isinstance(tree, exp.Use):
            given = [part.name.lower() for part in tree.this.parts]
            if str(kind).upper() == "CATALOG":
                given.append("default")
            session.catalog, session.schema = [session.catalog, *given][-2:]
            return
        target = tree.find(exp.Table)
        if properties := tree.args.get("properties"):
            if properties.find(exp.TemporaryProperty):
                session.temporary.add(target.name.lower())
            tree.set("properties", None)
        name = session.full_name(target)
        cursor.execute(self._translated(session, tree))
        if isinstance(tree, exp.Drop):
            tables.pop(name, None)
        elif rename := tree.find(exp.AlterRename):
            tables[*name[:2], rename.this.name.lower()] = tables.pop(name)
        elif name[0] != "system":
            table = tables.setdefault(name, Table([]))
            if kind == "VIEW":
                table.type, table.view_text = "VIEW", tree.expression.sql("databricks")
            described = cursor.sql(f"FROM {stored_name(name)}")
            known = {} if isinstance(tree, exp.Create) else {c.name: c for c in table.columns}
            table.columns = [
                known.get(column) or Column(column, "") for column in described.columns
            ]
            for column, type_ in zip(table.columns, described.types, strict=True):
                column.type = _spark_type(type_)
            table.commit("CREATE OR REPLACE TABLE" if isinstance(tree, exp.Create) else "WRITE")
        return


def stored_name(name):
    """A schema or table as DuckDB knows it. No name in Unity Catalog holds a slash."""
    return ".".join('"' + p.replace('"', '""') + '"' for p in ("/".join(name[:2]), *name[2:]))


def _tables(tree):
    ctes = {cte.alias for cte in tree.find_all(exp.CTE)}
    named = (t for t in tree.find_all(exp.Table) if isinstance(t.this, exp.Identifier))
    return [
        t for t in named if (t.db or t.name not in ctes) and not t.find_ancestor(exp.AlterRename)
    ]


def _check_types(tree, table):
    types = {column.name.lower(): column.type for column in table.columns}
    for column in tree.find_all(exp.Column):
        type_ = types.get(column.name.lower(), "")
        if _UNORDERED.search(type_) and isinstance(column.parent, _COMPARING):
            raise SqlError("DATATYPE_MISMATCH.INVALID_ORDERING_TYPE", f"Cannot order {type_}.")
        is_plain = not re.match("struct|array|map|variant", type_)
        if type_ and is_plain and isinstance(column.parent, exp.JSONFormat):
            raise SqlError("DATATYPE_MISMATCH.INVALID_JSON_SCHEMA", f"Cannot convert {type_}.")


def _spark_type(type_):
    if type_.id not in ("struct", "list", "map"):
        return _SPARK_TYPES.get(str(type_).lower(), str(type_).lower())
    prefix = "{}:" if type_.id == "struct" else ""
    members = ",".join(prefix.format(name) + _spark_type(t) for name, t in type_.children)
    return f"{'array' if type_.id == 'list' else type_.id}<{members}>"
