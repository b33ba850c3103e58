"""Statements that give a variable a value, for a later IDENTIFIER() or EXECUTE IMMEDIATE."""

from collections.abc import Callable

from airflow_provider_nilus.sql.names import name_in
from airflow_provider_nilus.sql.parsing.tokens import Tokens
from airflow_provider_nilus.sql.plan import Assign, Plan, Prepare

_BLANKED = "0"  # what a shape has for a literal that it does not keep


def assignments(tokens: Tokens, plan_of: Callable[[str], Plan]) -> list[Assign | Prepare]:
    """Of SET, DECLARE, LET and `name := value`; none for any other statement."""
    steps: list[Assign | Prepare] = []
    for variable, value in _values(tokens):
        steps.append(assign := _assign(variable, value))
        text, end = value.string(0)
        if text and end == len(value) and not assign.text and (plan := plan_of(text)):
            steps.append(Prepare(variable, plan))
    return steps


def _values(tokens: Tokens) -> list[tuple[str, Tokens]]:
    verb = tokens.word(0)
    if tokens.dialect == "duckdb":
        return []
    if verb not in ("SET", "DECLARE", "LET") and not tokens.has(1, ":", "="):
        return []
    place = tokens.skip(int(tokens.word(1) != ":"), "OR", "REPLACE")
    place = tokens.skip(tokens.skip(place, "VARIABLE"), "VAR")
    sign = tokens.find(place, "=", "DEFAULT")
    if tokens.word(place) == "(" and sign:
        names = [name.word(0) for name in _listed(tokens, place + 1)]
        values = _listed(tokens, sign + 2)
    elif verb == "SET" and tokens.dialect == "databricks":  # a = 1, b = 2
        return [(each.word(0), each[2:]) for each in _listed(tokens, place)]
    else:
        names, values = [tokens.word(place)], [tokens[sign + 1 :] if sign else tokens[:0]]
    values += [tokens[:0]] * (len(names) - len(values))
    mark = "$" if verb == "SET" and tokens.dialect == "snowflake" else ""
    return [(mark + name, value) for name, value in zip(names, values, strict=False)]


def arguments(tokens: Tokens, start: int) -> list[Assign]:
    """The named ones among those of EXECUTE IMMEDIATE ... USING."""
    listed = _listed(tokens, tokens.skip(start, "("))
    return [
        _assign(f":{each.words[-1]}", each[:-2]) for each in listed if each.words[-2:-1] == ["AS"]
    ]


def _listed(tokens: Tokens, start: int) -> list[Tokens]:
    ends = [place for place in tokens.outside(start) if tokens.words[place] == ","]
    ends.append(tokens.closing(start - 1))
    return [tokens[last + 1 : end] for last, end in zip([start - 1, *ends], ends, strict=False)]


def _assign(variable: str, value: Tokens) -> Assign:
    text, end = value.string(0)
    is_name = text and end == len(value) and text != _BLANKED and name_in(text, value.dialect)
    return Assign(variable, text if text and is_name else "")
