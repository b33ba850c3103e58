"""A StatsD server on loopback, which keeps what it is sent."""

import socketserver
import threading
from collections import defaultdict
from contextlib import contextmanager


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        for line in self.request[0].decode().splitlines():
            name, _, reading = line.partition(":")
            self.server.readings[name].append(float(reading.partition("|")[0]))


class _Server(socketserver.UDPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.readings = defaultdict(list)
        self.variables = {
            "AIRFLOW__METRICS__STATSD_ON": "True",
            "AIRFLOW__METRICS__STATSD_HOST": "127.0.0.1",
            "AIRFLOW__METRICS__STATSD_PORT": str(self.server_address[1]),
        }

    def values(self, name):
        return list(self.readings.get(f"airflow.nilus.{name}", ()))


@contextmanager
def running_statsd():
    with _Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
