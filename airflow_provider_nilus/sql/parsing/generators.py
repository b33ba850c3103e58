"""Spark's functions that turn one row into many."""

from sqlglot import exp

from airflow_provider_nilus.sql.parsing.expressions import function_name

_Columns = list[tuple[str, list[exp.Expr]]]

_MAKE_MAPS = frozenset(
    """
    map mapfromarrays mapfromentries mapconcat mapfilter mapzipwith strtomap transformkeys
    transformvalues
    """.split()  # noqa: SIM905
)


def is_generator(node: exp.Expr) -> bool:
    is_known = isinstance(node, exp.Explode | exp.Inline | exp.Stack)
    return is_known or function_name(node) in ("inline_outer", "json_tuple")


def written_out(node: exp.Expr) -> _Columns:
    """The name and the cells of each column, if the call itself lists its rows."""
    if isinstance(node, exp.Stack):
        rows, cells = int(node.this.name), node.expressions
        width = -(-len(cells) // rows)
        return [(f"col{n}", cells[n::width]) for n in range(width)]
    argument = next(node.iter_expressions(), None)
    if isinstance(node, exp.Explode) and isinstance(argument, exp.VarMap):
        position: _Columns = [("pos", [])] if isinstance(node, exp.Posexplode) else []
        keys, values = argument.args["keys"].expressions, argument.args["values"].expressions
        return [*position, ("key", keys), ("value", values)]
    if type(node) is exp.Explode and argument and _is_map(argument):
        return [("key", [argument]), ("value", [argument])]
    if function_name(node) in ("inline", "inline_outer") and isinstance(argument, exp.Array):
        return _fields(argument.expressions)
    return []


def _is_map(node: exp.Expr) -> bool:
    if isinstance(node, exp.Cast):
        return node.is_type("map")
    return function_name(node).replace("_", "") in _MAKE_MAPS


def _fields(structs: list[exp.Expr]) -> _Columns:
    if not all(isinstance(s, exp.Struct) and not s.find(exp.Star) for s in structs):
        return []
    columns = zip(*(struct.expressions for struct in structs), strict=False)
    return [
        (cells[0].name, [c.expression if isinstance(c, exp.PropertyEQ) else c for c in cells])
        for cells in columns
    ]
