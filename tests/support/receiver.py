"""An OpenLineage receiver on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"]))
        status = self.server.answer(event)
        if status == 200:
            self.server.events.append(event)
        self._reply(status)

    def do_GET(self):
        self._reply(200)

    def _reply(self, status):
        self.send_response(status)
        self.send_header("Location", "/login")
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *arguments):
        pass


class Receiver(ThreadingHTTPServer):
    """`answer` gives the status for an event, and may take its time."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.transport = {"type": "http", "url": self.url, "timeout": 120}
        self.events, self.requests = [], []
        self.answer = lambda event: 200

    def take(self):
        """The events since the last call, by `label`."""
        events, self.events = self.events, []
        return {label(event): event for event in events}


def label(event):
    return event["dataset"]["name"] if "dataset" in event else f"job {event['job']['name']}"


@contextmanager
def running_receiver():
    with Receiver() as receiver:
        threading.Thread(target=receiver.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield receiver
        finally:
            receiver.shutdown()
