import logging
import socket
import threading
import time
from contextlib import closing

import pytest
import time_machine

from airflow_provider_nilus.model.address import split_address
from airflow_provider_nilus.model.errors import PassingError, SettingsError, SourceError
from airflow_provider_nilus.model.kinds import SourceKind
from tests.standins.control import Fault
from tests.standins.databricks.engine import METASTORE_ID
from tests.standins.databricks.server import CLIENT_ID, CLUSTER, HOST, TENANT, USER, WAREHOUSE
from tests.support.systems import SECRET


def logged_in_as(system):
    return {session.user for session in system.server.thrift.opened}


@pytest.mark.parametrize(
    ("form", "user"),
    [
        ("token:{SECRET}@AT?http_path=" + WAREHOUSE + "&catalog=MAIN", USER),
        ("{SECRET}@AT" + WAREHOUSE, USER),
        ("{SECRET}@AT?http_path=" + WAREHOUSE + "?o=4242", USER),
        (CLIENT_ID + ":{SECRET}@AT" + WAREHOUSE, CLIENT_ID),
    ],
)
def test_each_form_of_address_reaches_the_same_service(system, form, user):
    at = f"{HOST}:{system.server.port}"
    address = split_address("metadata+databricks://" + form.replace("@AT", f"@{at}"))
    assert address.flaws() == []
    endpoint = address.endpoint(SourceKind.DATABRICKS, {"SECRET": SECRET}, system.folder)
    system.run(endpoint=endpoint)
    assert system.export()["sales.orders"]["service"] == "primary"
    assert logged_in_as(system) == {user}


@pytest.mark.parametrize(
    ("login", "password", "extra", "user"),
    [
        (None, SECRET + "\n", {}, USER),
        ("token", SECRET, {}, USER),
        ("ann", "old", {"token": SECRET}, USER),
        (CLIENT_ID, SECRET, {"service_principal_oauth": True}, CLIENT_ID),
        (CLIENT_ID, SECRET, {"azure_tenant_id": TENANT}, CLIENT_ID),
    ],
)
def test_connections_in_the_official_providers_layout(system, login, password, extra, user):
    url = f"https://{HOST}:{system.server.port}/"
    options = {"http_path": WAREHOUSE[1:], "azure_ad_endpoint": url, **extra}
    fields = {"user": login, "password": password, "path": "https", "options": options}
    with system.opened(depot="dbx", host=url, port=None, **fields) as source:
        assert source.service.key == METASTORE_ID
    assert logged_in_as(system) == {user}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"password": None}, "no token or client secret"),
        ({"password": "two\nlines"}, "line break"),
        ({"depot": "dbx", "user": "ann"}, "service_principal_oauth"),
        ({"host": f"http://{HOST}"}, "no HTTPS workspace host"),
        ({"options": {}}, "no valid http_path"),
        ({"options": {"http_path": "/sql/1.0/warehouses/gone"}}, "no such warehouse"),
        ({"user": CLIENT_ID, "password": "wrong-secret"}, "refused the OAuth client"),
    ],
)
def test_wrong_settings_are_named_and_not_retried(system, changes, message):
    with pytest.raises(SettingsError, match=message), system.opened(**changes):
        pass
    assert len(system.server.api.statements) <= 1


@pytest.mark.parametrize("user", ["token", CLIENT_ID])
def test_an_unknown_certificate_is_refused_with_the_fix(system, monkeypatch, user):
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(SettingsError, match="SSL_CERT_FILE"), system.opened(user=user):
        pass


def test_a_closed_port_is_a_passing_fault(system):
    with closing(socket.socket()) as unserved:
        unserved.bind((HOST, 0))
        port = unserved.getsockname()[1]
        with pytest.raises(PassingError, match="no whole answer"), system.opened(port=port):
            pass


def test_an_oauth_token_is_shared_renewed_and_never_logged(system, caplog):
    caplog.set_level(logging.DEBUG)
    system.server.api.fail("oidc", Fault.THROTTLED, times=2)
    with system.opened(user=CLIENT_ID) as source:
        list(source.inventory.read_schemas("main", ["sales"], bool))
        assert len(system.server.issued) == 1
        with time_machine.travel(time.time() + 4000):
            assert source.inventory.list_schemas("main")
    assert len(system.server.issued) == 2
    assert not any(token in caplog.text for token in system.server.issued)


def test_a_starting_warehouse_is_waited_for(system):
    system.server.api.fail(WAREHOUSE, Fault.UNAVAILABLE, times=9)
    assert system.run().read["tables"] == 1


def test_an_expired_session_is_replaced(system):
    with system.opened() as source:
        system.server.thrift.sessions.clear()
        assert source.inventory.list_schemas("main")


def test_sessions_are_set_up_tagged_and_closed(system):
    system.run(run_as="bot")
    for session in system.server.thrift.opened:
        assert session.configuration.items() >= {
            ("ANSI_MODE", "true"),
            ("TIMEZONE", "UTC"),
            ("STATEMENT_TIMEOUT", "600"),
            ("QUERY_TAGS", "application:nilus,pipeline:test,run_as:bot"),
        }
    assert system.server.thrift.opened
    assert not system.server.thrift.sessions
    asked = {request.split()[1] for request in system.server.api.statements}
    apis = {"/api/2.1/unity-catalog/tables", "/api/2.0/preview/scim/v2/Me"}
    assert asked == {WAREHOUSE, *apis}  # and no telemetry


def test_on_a_cluster_our_untagged_statements_are_no_usage(system):
    with system.opened(options={"http_path": CLUSTER}) as source:
        source.data.try_reading([("main", "sales", "orders")])
    assert "QUERY_TAGS" not in system.server.thrift.opened[0].configuration
    system.run()
    system.run("usage")
    assert system.export()["sales.orders"]["reads"] == 0


@pytest.mark.parametrize("after", [0, 0.7], ids=["before it has an id", "while it is polled"])
def test_cancelling_stops_the_statement_at_the_server(system, after):
    system.control.delay("schemata", 30)
    with system.opened() as source:

        def cancel():
            while "schemata" not in system.control.statements[-1]:
                time.sleep(0.01)
            time.sleep(after)
            source.cancel()

        canceller = threading.Thread(target=cancel)
        canceller.start()
        with pytest.raises(PassingError, match="cancelled"):
            source.inventory.list_schemas("main")
        canceller.join()
        assert len(system.control.cancelled) == 1


def test_an_error_keeps_its_class_and_id_but_not_its_text(system):
    system.control.fail("schemata")
    with system.opened() as source, pytest.raises(SourceError) as raised:
        source.inventory.list_schemas("main")
    assert raised.match(r"^Databricks failed the statement \(FAILED_JOB, statement [\w-]{36}\)$")
