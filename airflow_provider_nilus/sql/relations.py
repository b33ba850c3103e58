"""Every table that a view names, or else nothing: unlike lineage, it is never partly right."""

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlglot.optimizer.scope import traverse_scope

LONGEST_DEFINITION = 200_000  # characters


def relations_of(definition: str, dialect: str) -> set[tuple[str, ...]] | None:
    """The names as written. None if it may read more, as through a function that is not built in.

    >>> relations_of("CREATE VIEW v AS WITH t AS (FROM a.b) FROM t", "duckdb")
    {('a', 'b')}
    >>> relations_of("SELECT lookup(id) FROM a.b", "duckdb") is None
    True
    """
    if len(definition) > LONGEST_DEFINITION:
        return None
    try:
        tree = sqlglot.parse_one(definition, dialect=dialect)
        query = tree.expression if isinstance(tree, exp.Create) else tree
        if not isinstance(query, exp.Query) or any(map(_is_opaque, query.walk())):
            return None
        normalize_identifiers(query, dialect=dialect)
        ctes = {
            id(table)
            for scope in traverse_scope(query)
            for table in scope.tables
            if not table.db and table.name in scope.cte_sources and not _starts_itself(table)
        }
    except (SqlglotError, RecursionError):
        return None
    tables = (table for table in query.find_all(exp.Table) if id(table) not in ctes)
    return {tuple(part.name for part in table.parts) for table in tables}


def _is_opaque(node: exp.Expr) -> bool:
    if isinstance(node, exp.Table):
        return not isinstance(node.this, exp.Identifier)
    if isinstance(node, exp.TableFromRows):
        return not isinstance(node.this, exp.Explode)
    if isinstance(node, exp.Dot):
        return isinstance(node.expression, exp.Func)
    return isinstance(node, exp.Anonymous | exp.AnonymousAggFunc | exp.Command)


def _starts_itself(table: exp.Table) -> bool:
    """A recursive CTE's name means the CTE only in its last branch; before that, a table."""
    node: exp.Expr = table
    while parent := node.parent:
        if isinstance(parent, exp.Union) and node.arg_key == "expression":
            if isinstance(parent.parent, exp.CTE) and parent.parent.alias == table.name:
                return False
        elif isinstance(parent, exp.CTE) and parent.alias == table.name:
            return True
        node = parent
    return False
