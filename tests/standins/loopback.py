"""An HTTP server on a thread, on loopback, for the stand-ins to answer through."""

import gzip
import json
import socket
import socketserver
import threading
import traceback
from collections.abc import Mapping
from contextlib import contextmanager, suppress
from email.message import Message
from http.server import BaseHTTPRequestHandler
from types import MappingProxyType
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from tests.standins.control import Fault


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes  # decompressed


class Reply(NamedTuple):
    status: int = 200
    body: bytes = b""
    headers: Mapping = MappingProxyType({})
    fault: Fault | None = None  # CUT or STALLED


class Interrupted(Exception):  # noqa: N818
    """Raise it at any depth of a handler to send this reply; None closes the connection."""

    def __init__(self, reply):
        self.reply = reply


def json_reply(value, status=200):
    return Reply(status, json.dumps(value).encode(), {"Content-Type": "application/json"})


def raise_transport_fault(fault):
    """Answer for the faults that are the same for every vendor; return for any other."""
    replies = {
        Fault.UNAVAILABLE: Reply(503, headers={"Retry-After": "0"}),
        Fault.THROTTLED: Reply(429, headers={"Retry-After": "0"}),
        Fault.DISCONNECTED: None,
    }
    if fault in replies:
        raise Interrupted(replies[fault])


def as_page(reply, pages):
    """A later page of a result, with any fault that the control `pages` has for it."""
    fault = pages.receive("page")
    raise_transport_fault(fault)
    return reply._replace(fault=fault)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        if self.headers.get("Content-Encoding") == "gzip":
            body = gzip.decompress(body)
        url = urlsplit(self.path)
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), self.headers, body)
        try:
            reply = self.server.answer(request)
        except Interrupted as interruption:
            reply = interruption.reply
        except Exception:
            traceback.print_exc()
            reply = Reply(501)  # no driver retries it, so a stand-in's bug shows at once
        if reply is None:
            self.close_connection = True
            return
        self.send_response(reply.status)
        for name, value in {**reply.headers, "Content-Length": len(reply.body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(reply.body[: len(reply.body) // 2] if reply.fault else reply.body)
        if reply.fault is Fault.STALLED:
            self.rfile.read()  # until the client hangs up
        self.close_connection |= bool(reply.fault)

    do_GET = do_POST = do_PUT = do_DELETE = _answer  # noqa: N815

    def log_message(self, *_):
        pass


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = True
    request_queue_size = 64

    def finish_request(self, request, client_address):
        with suppress(OSError):  # the client hung up, or refused our certificate
            if self.tls:
                request = self.tls.wrap_socket(request, server_side=True)
            with request:
                self.open_sockets.add(request)
                _Handler(request, client_address, self)
        self.open_sockets.discard(request)


@contextmanager
def serving(answer, tls=None, port=0):
    """Yield the port at which `answer(Request) -> Reply` serves; `tls` is an `ssl.SSLContext`."""
    with _Server(("127.0.0.1", port), _Handler) as server:
        server.answer, server.tls, server.open_sockets = answer, tls, set()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
            for connection in list(server.open_sockets):
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
