"""Snowflake's HTTP protocol, as far as the Python connector uses it."""

import itertools
import json
import re
import threading
from contextlib import contextmanager
from uuid import uuid4

from tests.standins.control import Control, Fault
from tests.standins.loopback import Reply, as_page, json_reply, raise_transport_fault, serving
from tests.standins.snowflake import engine, results
from tests.standins.snowflake.logins import Logins
from tests.standins.snowflake.state import Session, SqlError, missing

_CANCEL_ALL = re.compile(r"\s*SELECT\s+SYSTEM\$CANCEL_ALL_QUERIES\((\d+)\)", re.I)
_TIMEOUT = "STATEMENT_TIMEOUT_IN_SECONDS"
_CHUNKS_KEPT = 1000


def _success(data=None):
    return json_reply({"success": True, "code": None, "message": None, "data": data})


def _failure(code, message, data=None):
    return json_reply({"success": False, "code": code, "message": message, "data": data})


class _Running:
    def __init__(self, session, cursor):
        self.session, self.cursor = session, cursor
        self.stopped = threading.Event()
        self.error = None

    def stop(self, number=604, message="SQL execution canceled"):
        self.error = SqlError(number, message, "57014")
        self.stopped.set()
        self.cursor.interrupt()


class Server:
    port = None
    chunk_rows = 20_000
    answers_later = False  # as for any statement that takes over 45 seconds

    def __init__(self, account, logins):
        self.account, self.logins = account, logins
        self.control = Control()
        self.pages = Control()  # of a result's later chunks, and of polls for it
        self.requests = []  # the path of each
        self.login_requests = []
        self.errors = []  # each statement that failed, and why
        self._sessions, self._running, self._chunks = {}, {}, {}
        self._answers = {}
        self._session_ids = itertools.count(10**12)

    @property
    def options(self):
        """What an address or a Connection needs, besides the login."""
        place = {"host": "127.0.0.1", "port": self.port, "protocol": "http"}
        return {"account": "acme-prod", "warehouse": self.account.warehouse, **place}

    @property
    def arguments(self):
        """For `snowflake.connector.connect`."""
        return {"user": self.logins.user, "password": self.logins.password, **self.options}

    def answer(self, request):
        self.requests.append(path := request.path)
        if path == "/session/v1/login-request":
            return self._login(request)
        if path == "/oauth/token-request":
            return self.logins.issue_token(request)
        if path in self._chunks:
            return as_page(Reply(200, self._chunks[path], {"Content-Encoding": "gzip"}), self.pages)
        if not path.startswith(("/session", "/queries", "/telemetry")):
            return Reply(404)
        token = request.headers.get("Authorization", "").removeprefix("Snowflake Token=").strip('"')
        if (session := self._sessions.get(token)) is None:
            return _failure("390111", "Session no longer exists.")
        if path == "/queries/v1/query-request":
            reply = self._query(session, request)
            return self._postpone(reply) if self.answers_later else reply
        if path in self._answers:
            return as_page(self._answers[path], self.pages)
        if path == "/queries/v1/abort-request":
            if running := self._running.get(json.loads(request.body)["requestId"]):
                running.stop()
        elif request.query.get("delete"):
            del self._sessions[token]
        return _success()

    def _login(self, request):
        data, given = json.loads(request.body)["data"], request.query
        self.login_requests.append(data)
        if refusal := self.logins.refusal(data):
            return _failure(*refusal, {"nextAction": "RETRY_LOGIN", "authnMethod": "PASSWORD"})
        if given.get("roleName", self.account.role).upper() != self.account.role:
            return _failure("390189", "Role specified in the connect string does not exist.", {})
        warehouse = given.get("warehouse", "").upper()
        session = Session(
            next(self._session_ids),
            self.logins.user.upper(),
            warehouse if warehouse == self.account.warehouse else None,
            given.get("databaseName", "").upper() or None,
            given.get("schemaName", "").upper() or None,
            {name.upper(): value for name, value in (data.get("SESSION_PARAMETERS") or {}).items()},
        )
        self._sessions[token := uuid4().hex] = session
        return _success(
            {
                "token": token,
                "masterToken": uuid4().hex,
                "validityInSeconds": 3600,
                "masterValidityInSeconds": 14_400,
                "sessionId": session.id,
                "serverVersion": "10.0.0",
                "parameters": _parameters(session),
                "sessionInfo": {
                    "databaseName": session.database,
                    "schemaName": session.schema,
                    "warehouseName": session.warehouse,
                    "roleName": self.account.role,
                },
            }
        )

    def _query(self, session, request):
        body = json.loads(request.body)
        sql, query_id = body["sqlText"], str(uuid4())
        parameters = session.parameters | (body.get("parameters") or {})
        seen = {"QUERY_ID": query_id, "QUERY_TAG": parameters.get("QUERY_TAG", "")}
        seen |= {"USER_NAME": session.user, "SESSION_ID": session.id}
        kind = engine.query_type(sql)
        try:
            table = self._run(session, sql, request.query["requestId"], parameters.get(_TIMEOUT))
        except SqlError as error:
            self.errors.append((sql, str(error)))
            text = "<redacted>" if error.number == 1003 else sql
            self.account.record(text, "UNKNOWN", EXECUTION_STATUS="FAIL", **seen)
            code = f"{error.number:06d}"
            data = {"errorCode": code, "sqlState": error.state, "queryId": query_id}
            return _failure(code, str(error), data)
        self.account.record(
            sql, kind, DATABASE_NAME=session.database, SCHEMA_NAME=session.schema, **seen
        )
        is_query = kind == "SELECT"
        data = (
            results.as_arrow(table, self.chunk_rows, self._publish)
            if is_query
            else results.as_json(table)
        )
        data |= {"queryId": query_id, "statementTypeId": 0x1000 if is_query else 0x4400}
        data |= {"finalDatabaseName": session.database, "finalSchemaName": session.schema}
        return _success(data | {"parameters": _parameters(session)})

    def _postpone(self, reply):
        query_id = json.loads(reply.body)["data"]["queryId"]
        self._answers[path := f"/queries/{query_id}/result"] = reply
        data = {"queryId": query_id, "getResultUrl": path}
        return json_reply({"success": True, "code": "333334", "message": None, "data": data})

    def _run(self, session, sql, request_id, seconds):
        running = self._running[request_id] = _Running(session, self.account.cursor())
        expired = 630, "Statement reached its statement or warehouse timeout and was canceled."
        timer = threading.Timer(float(seconds or 0) or 172_800, running.stop, expired)
        timer.daemon = True
        timer.start()
        try:
            fault = self.control.receive(sql, running.stopped)
            raise_transport_fault(fault)
            if running.error:
                raise running.error
            if fault is Fault.DENIED:
                raise missing("Object", "X")
            if fault is Fault.FAILED:
                # Snowflake's messages quote values, so this one quotes the worst that it has.
                raise SqlError(100038, f"Numeric value '{self.logins.password}' is not recognized")
            if found := _CANCEL_ALL.match(sql):
                for other in list(self._running.values()):
                    if other.session.id == int(found[1]) and other is not running:
                        other.stop()
                return engine.DONE
            return engine.execute(self.account, session, sql, running.cursor)
        except SqlError as error:
            raise running.error or error from None
        finally:
            timer.cancel()
            self._running.pop(request_id, None)

    def _publish(self, chunk):
        self._chunks[path := f"/results/{uuid4().hex}"] = chunk
        for old in list(self._chunks)[:-_CHUNKS_KEPT]:
            self._chunks.pop(old, None)
        return f"http://127.0.0.1:{self.port}{path}"


def _parameters(session):
    """As in Snowflake, telemetry is on unless the client turns it off."""
    telemetry = str(session.parameters.get("CLIENT_TELEMETRY_ENABLED")).lower() != "false"
    values = {"AUTOCOMMIT": True, "TIMEZONE": session.parameters.get("TIMEZONE", "UTC")}
    values |= {"CLIENT_TELEMETRY_ENABLED": telemetry}
    values |= {"CLIENT_SESSION_KEEP_ALIVE_HEARTBEAT_FREQUENCY": 3600}
    return [{"name": name, "value": value} for name, value in values.items()]


@contextmanager
def serve(account, logins=None, port=0):
    server = Server(account, logins or Logins())
    with serving(server.answer, port=port) as server.port:
        yield server
