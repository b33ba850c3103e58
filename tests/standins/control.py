"""How a test watches and disturbs a stand-in server."""

import re
import threading
from dataclasses import dataclass
from enum import Enum, auto


class Fault(Enum):
    """Each stand-in answers with its vendor's own form of these."""

    DENIED = auto()  # a SQL or API error for a missing privilege
    FAILED = auto()  # a SQL or API error of no special kind
    UNAVAILABLE = auto()  # HTTP 503
    THROTTLED = auto()  # HTTP 429
    DISCONNECTED = auto()  # the connection closes with no answer
    CUT = auto()  # of a page: the connection closes halfway through it
    STALLED = auto()  # of a page: half of it arrives, and then nothing more


@dataclass
class _Rule:
    pattern: re.Pattern
    fault: Fault | None = None
    seconds: float = 0
    times: float = float("inf")


class Control:
    def __init__(self):
        self.statements = []  # SQL as it arrived, or "METHOD path" for a REST catalog
        self.cancelled = []
        self.waiting = []  # those that a delay is holding now
        self._rules = []
        self._lock = threading.Lock()

    def fail(self, pattern, fault=Fault.FAILED, times=float("inf")):
        self._rules.append(_Rule(re.compile(pattern, re.I | re.S), fault, times=times))

    def delay(self, pattern, seconds):
        self._rules.append(_Rule(re.compile(pattern, re.I | re.S), seconds=seconds))

    def reset(self):
        self._rules.clear()
        self.statements.clear()
        self.cancelled.clear()

    def receive(self, statement, cancelled=None):
        """The server calls this first. It waits out any delay, unless the event `cancelled` is
        set meanwhile, and gives the fault to answer with, if any."""
        with self._lock:
            self.statements.append(statement)
            rules = [r for r in self._rules if r.times > 0 and r.pattern.search(statement)]
            for rule in rules:
                rule.times -= 1
        seconds = sum(rule.seconds for rule in rules)
        if seconds:
            self.waiting.append(statement)
        if (cancelled or threading.Event()).wait(seconds):
            self.cancelled.append(statement)
        if seconds:
            self.waiting.remove(statement)
        return next((rule.fault for rule in rules if rule.fault), None)
