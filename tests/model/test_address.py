"""Any text is an address or a flaw, and no message or secret goes astray."""

from contextlib import suppress
from pathlib import Path

from hypothesis import assume, example, given
from hypothesis import strategies as st

from airflow_provider_nilus.model.address import Address, split_address
from airflow_provider_nilus.model.errors import SettingsError
from airflow_provider_nilus.model.kinds import SourceKind

schemes = st.sampled_from(["dataos://", *(f"metadata+{kind}://" for kind in SourceKind), ""])
marks = st.sampled_from(
    [
        *":/?&=@#[]{}%$ \n\0a1.\\\u00b2",
        *("{A}", "{B}", "%00", "%7B", "%ff", "://"),
        *("[::1]", ":443", "65536", "http://", "https://[", "Bearer%20"),
        *("token=", "uri=", "port=", "type=rest"),
        *("http_path=/x", "private_key=", "credential=", "purpose=rw"),
    ]
)
noise = st.lists(marks, max_size=12).map("".join)


@given(schemes, noise, st.text())
def test_any_text_is_an_address_or_has_a_flaw(scheme, rest, value):
    address = split_address(scheme + rest)
    if isinstance(address, Address) and not address.flaws() and address.kind:
        with suppress(SettingsError):
            address.endpoint(address.kind, dict.fromkeys(address.variables, value), Path())
    assert scheme or not isinstance(address, Address)


@example("metadata+snowflake://me:{}@account/db", "?", "=")
@example("metadata+lakehouse://lake?type=sql&uri=postgresql://me:{}@host/db", "1/", "")
@example("metadata+lakehouse://lake?type=sql&uri=postgresql://me:{}@host/db", "", ":%00")
@given(
    st.sampled_from(
        [
            "metadata+snowflake://me:{}@account/db",
            "metadata+databricks://token:{}@host?http_path=/x",
            "metadata+lakehouse://lake?type=sql&uri=postgresql://me:{}@host/db",
        ]
    ),
    noise,
    noise,
)
def test_a_typed_password_is_refused_and_not_repeated(form, before, after):
    # In a parameter, "&" ends the value, and a client's id may come before a variable.
    assume("uri=" not in form or not set(before + after) & set("&{"))
    address = split_address(form.format(f"{before}hunter2{after}"))
    flaws = address.flaws() if isinstance(address, Address) else [address]
    assert flaws
    assert "hunter2" not in str(flaws)


@given(st.text(min_size=1), st.text(min_size=1))
def test_a_variable_may_hold_any_character(user, password):
    address = split_address("metadata+snowflake://{U}:{P}@account/db")
    endpoint = address.endpoint(address.kind, {"U": user, "P": password}, Path())
    assert (endpoint.user, endpoint.password, endpoint.host) == (user, password, "account")
    assert password in endpoint.secrets
