"""Laws of the fingerprint and the redactor that hold for any text, SQL or not."""

import re

import duckdb
from hypothesis import example, given
from hypothesis import strategies as st

from airflow_provider_nilus.sql.fingerprint import fingerprint
from airflow_provider_nilus.sql.redact import redact_definition, redact_statement

dialects = st.sampled_from(["snowflake", "databricks", "duckdb"])
pieces = st.sampled_from(
    [
        *"1a '\"`$@/*-(),;:=[]{}#.\\\n\r\x00\x01\x02\u00df\u00a0\u20acerx",
        *["''", "$$", "$x$", "/*", "*/", "--", "//", "'v'", "1.5e"],
        *(" IN ", " BY ", " FROM ", " VALUES ", " PIVOT ", " SET ", " IDENTIFIER(", " IMMEDIATE "),
    ]
)
texts = st.lists(pieces, max_size=14).map("".join)


def has_secret(text):
    return "secret" in text


@given(dialects, texts)
def test_any_text_has_a_shape_and_a_harmless_one_is_kept(dialect, text):
    assert set(fingerprint(text, dialect)) & set("\x00\x01") <= set(text)
    assert redact_definition(text, dialect, has_secret) == text


@example("$\u20ac$ ", " $\u20ac$")
@example("\u20ac$$ $$", "$$")
@example("1 AS `a'b`, '", "' AS `c'd`")
@given(texts, texts)
def test_nothing_that_duckdb_takes_for_a_string_survives(before, after):
    # DuckDB's tokenizer loses its place at these.
    text = re.sub("[\x00-\x02\u00a0]", " ", f"SELECT {before}secret{after}")
    place = text.encode().index(b"secret")
    kinds = [kind.name for start, kind in duckdb.tokenize(text) if start <= place]
    # A string right after another constant is no SQL, and reaches no log.
    if kinds[-1] == "string_const" and not kinds[-2].endswith("_const"):
        assert not has_secret(redact_statement(text, "duckdb") or "")
        assert not has_secret(redact_definition(text, "duckdb", has_secret) or "")


@given(dialects, texts, texts)
def test_a_definition_loses_a_secret_wherever_a_statement_does(dialect, before, after):
    text = f"{before} secret {after}"
    if "@" not in text and not has_secret(redact_statement(text, dialect) or ""):
        assert not has_secret(redact_definition(text, dialect, has_secret) or "")
