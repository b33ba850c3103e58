"""The warehouse's Thrift service, spoken with the driver's own generated classes."""

import threading
from uuid import uuid4

import pyarrow as pa
from databricks.sql.thrift_api.TCLIService import TCLIService
from databricks.sql.thrift_api.TCLIService import ttypes as t
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.Thrift import TMessageType
from thrift.transport.TTransport import TMemoryBuffer

from tests.standins.control import Fault
from tests.standins.databricks.commands import SqlError
from tests.standins.databricks.engine import Session
from tests.standins.loopback import Reply, raise_transport_fault

_OK = t.TStatus(t.TStatusCode.SUCCESS_STATUS)
# How long the server holds a call before it answers "still running".
_DIRECT_SECONDS, _POLL_SECONDS = 0.5, 0.05
_WAREHOUSE_SETTINGS = {"ansi_mode", "timezone", "statement_timeout", "query_tags"}
_KINDS = {
    "boolean": "BOOLEAN",
    "int32": "INT",
    "integer": "BIGINT",
    "floating": "DOUBLE",
    "date": "DATE",
    "timestamp": "TIMESTAMP",
    "binary": "BINARY",
    "map": "MAP",
    "list": "ARRAY",
    "struct": "STRUCT",
}


class _Operation:
    def __init__(self, session, cursor):
        self.session, self.cursor = session, cursor
        self.cancelled, self.done = threading.Event(), threading.Event()
        self.fault = self.error = self.rows = None
        self.position = 0

    def cancel(self):
        if not self.done.is_set():
            self.cancelled.set()
            self.cursor.interrupt()
            self.done.wait(1)

    def status(self):
        state = t.TOperationState.FINISHED_STATE
        if not self.done.is_set():
            state = t.TOperationState.RUNNING_STATE
        elif self.cancelled.is_set():
            state = t.TOperationState.CANCELED_STATE
        elif self.error:
            state = t.TOperationState.ERROR_STATE
        return t.TGetOperationStatusResp(_OK, state, displayMessage=self.error)

    def metadata(self):
        if self.rows is None:
            raise SqlError(None, "Expected state FINISHED, but found CANCELED")
        columns = []
        for position, column in enumerate(self.rows.schema, 1):
            kinds = (v for k, v in _KINDS.items() if getattr(pa.types, f"is_{k}")(column.type))
            entry = t.TPrimitiveTypeEntry(getattr(t.TTypeId, f"{next(kinds, 'STRING')}_TYPE"))
            columns.append(t.TColumnDesc(column.name, t.TTypeDesc([t.TTypeEntry(entry)]), position))
        return t.TGetResultSetMetadataResp(
            _OK,
            t.TTableSchema(columns),
            resultFormat=t.TSparkRowSetType.ARROW_BASED_SET,
            lz4Compressed=False,
            arrowSchema=self.rows.schema.serialize().to_pybytes(),
        )

    def page(self, most_rows):
        start, page = self.position, self.rows.slice(self.position, most_rows)
        self.position += len(page)
        batches = [
            t.TSparkArrowBatch(b.serialize().to_pybytes(), len(b)) for b in page.to_batches()
        ]
        rows = t.TRowSet(start, [], arrowBatches=batches)
        return t.TFetchResultsResp(_OK, self.position < len(self.rows), rows, self.metadata())


class ThriftService:
    page_rows = 100_000

    def __init__(self, engine, control, pages):
        self.sessions = {}
        self.opened = []  # every session, closed or not
        self._engine, self._control, self._pages = engine, control, pages
        self._operations = {}

    def answer(self, body, user, *, is_warehouse):
        incoming, reply = TBinaryProtocol(TMemoryBuffer(body)), TMemoryBuffer()
        method, _, sequence = incoming.readMessageBegin()
        arguments = getattr(TCLIService, f"{method}_args")()
        arguments.read(incoming)
        fault = self._pages.receive("page") if method == "FetchResults" else None
        if fault is not Fault.DISCONNECTED:  # a refused page waits; one lost on its way is gone
            raise_transport_fault(fault)
        try:
            if method == "OpenSession":
                response = self._open(arguments.req, user, is_warehouse)
            else:
                response = self._respond(method, arguments.req)
        except SqlError as error:
            status = t.TStatus(t.TStatusCode.ERROR_STATUS, errorMessage=str(error))
            response = getattr(t, f"T{method}Resp")(status)
        outgoing = TBinaryProtocol(reply)
        outgoing.writeMessageBegin(method, TMessageType.REPLY, sequence)
        getattr(TCLIService, f"{method}_result")(response).write(outgoing)
        raise_transport_fault(fault)
        return Reply(body=reply.getvalue(), fault=fault)

    def _open(self, request, user, is_warehouse):
        for name in request.configuration:
            is_drivers = name.startswith("spark.thriftserver.")
            if is_warehouse and not is_drivers and name.lower() not in _WAREHOUSE_SETTINGS:
                raise SqlError("CONFIG_NOT_AVAILABLE", f"Configuration {name} is not available.")
        handle = _handle()
        self.sessions[handle.guid] = session = Session(user, request.configuration)
        self.opened.append(session)
        version = t.TProtocolVersion.SPARK_CLI_SERVICE_PROTOCOL_V8
        return t.TOpenSessionResp(
            _OK, version, t.TSessionHandle(handle), canUseMultipleCatalogs=True
        )

    def _respond(self, method, request):
        if method in ("ExecuteStatement", "CloseSession"):
            key = request.sessionHandle.sessionId.guid
            if key not in self.sessions:
                raise SqlError(None, "Invalid SessionHandle")
            if method == "ExecuteStatement":
                return self._execute(self.sessions[key], request)
            session = self.sessions.pop(key)
            for key, operation in list(self._operations.items()):
                if operation.session is session:
                    self._operations.pop(key, operation).cancel()
            return t.TCloseSessionResp(_OK)
        key = request.operationHandle.operationId.guid
        if not (operation := self._operations.get(key)):
            raise SqlError(None, "Invalid OperationHandle")
        match method:
            case "GetOperationStatus":
                operation.done.wait(_POLL_SECONDS)
                return operation.status()
            case "GetResultSetMetadata":
                return operation.metadata()
            case "FetchResults":
                return operation.page(min(request.maxRows, self.page_rows))
            case "CloseOperation":
                del self._operations[key]
        operation.cancel()
        return getattr(t, f"T{method}Resp")(_OK)

    def _execute(self, session, request):
        handle, operation = _handle(), _Operation(session, self._engine.db.cursor())
        self._operations[handle.guid] = operation
        threading.Thread(target=self._run, args=[operation, request.statement], daemon=True).start()
        direct = None
        if request.getDirectResults and operation.done.wait(_DIRECT_SECONDS):
            raise_transport_fault(operation.fault)
            direct = t.TSparkDirectResults(operation.status())
            if operation.rows is not None:
                direct.resultSetMetadata = operation.metadata()
                most_rows = min(request.getDirectResults.maxRows, self.page_rows)
                direct.resultSet = operation.page(most_rows)
                if not direct.resultSet.hasMoreRows:
                    direct.closeOperation = t.TCloseOperationResp(_OK)
                    self._operations.pop(handle.guid, None)
        running = t.TOperationHandle(handle, t.TOperationType.EXECUTE_STATEMENT, True)
        return t.TExecuteStatementResp(_OK, running, directResults=direct)

    def _run(self, operation, sql):
        try:
            operation.fault = self._control.receive(sql, operation.cancelled)
            if operation.fault:
                code = (
                    "INSUFFICIENT_PERMISSIONS" if operation.fault is Fault.DENIED else "FAILED_JOB"
                )
                raise SqlError(code, f"It failed: {sql}")
            if not operation.cancelled.is_set():
                operation.rows = self._engine.run(operation.session, sql, operation.cursor)
        except SqlError as error:
            operation.error = str(error)
        finally:
            if operation.rows is None:
                operation.error = operation.error or "[INTERNAL_ERROR] The stand-in failed."
            self._engine.record(operation.session, sql, "FAILED" if operation.error else "FINISHED")
            operation.done.set()


def _handle():
    return t.THandleIdentifier(uuid4().bytes, uuid4().bytes)
