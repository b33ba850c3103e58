"""An SMTP server on loopback that keeps what it is sent."""

import json
import threading
from contextlib import contextmanager
from email import message_from_bytes
from socketserver import StreamRequestHandler, ThreadingTCPServer


class _Conversation(StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                message = message_from_bytes(b"".join(iter(self.rfile.readline, b".\r\n")))
                self.server.subjects.append(message["Subject"])
            self.wfile.write(b"250 ok\r\n")


@contextmanager
def running_mailbox():
    """Its `connection` is an Airflow Connection as JSON; `subjects` grows with each message."""
    with ThreadingTCPServer(("127.0.0.1", 0), _Conversation) as server:
        host, port = server.server_address
        extra = {"from_email": "airflow@example.com", "disable_ssl": True, "disable_tls": True}
        connection = {"conn_type": "smtp", "host": host, "port": port, "extra": extra}
        server.daemon_threads, server.subjects = True, []
        server.connection = json.dumps(connection)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
