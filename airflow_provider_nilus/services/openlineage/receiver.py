"""Send through the OpenLineage client's transports, and learn for sure what arrived."""

import json
import logging
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import requests
from openlineage.client import event_v2
from openlineage.client.transport import Transport, get_default_factory

from airflow_provider_nilus.model.digest import digest
from airflow_provider_nilus.model.errors import PassingError, SettingsError
from airflow_provider_nilus.model.publishing import Publishing
from airflow_provider_nilus.model.report import printable
from airflow_provider_nilus.model.secrets import mask
from airflow_provider_nilus.services.openlineage.events import Event
from airflow_provider_nilus.services.openlineage.facets import Json

# With these a receiver may be objecting to one event, and take the next.
_REFUSALS = frozenset({400, 409, 413, 422, 500})
_RETRY = {"total": 2, "status_forcelist": [429, 502, 503, 504], "raise_on_status": False}
_RUN_EVENTS_ONLY = ("gcplineage", "amazon_datazone_api")
_TUNING = ("timeout", "retry", "compression", "verify")
_MOST_GRACE_SECONDS = 30  # for the event that is on its way when time is up
_LONGEST_CAUSE = 300

Outcomes = dict[str, str | None]  # by subject: None if it arrived, or why it was refused


class Receiver:
    """After a fault, or once its time is spent, it sends no more and `stopped` says why."""

    def __init__(self, settings: Publishing) -> None:
        self._settings = settings
        self._seconds_left = settings.seconds
        self.stopped: str | None = None

    @property
    def identity(self) -> str:
        """A new token or timeout does not make it another receiver."""
        kept = {k: v for k, v in self._settings.transport.items() if k not in _TUNING}
        return digest(mask(json.dumps(kept, sort_keys=True), self._settings.secrets))

    def send(self, events: Mapping[str, Event]) -> Outcomes:
        """An event that has no outcome may or may not have arrived."""
        if self.stopped or not events:
            return {}
        confirmed: list[Outcomes] = []
        began = time.monotonic()
        # A transport can block without limit, and only a thread can be left behind.
        arguments = events, began + self._seconds_left, confirmed
        thread = threading.Thread(target=self._deliver, args=arguments, daemon=True)
        thread.start()
        thread.join(self._seconds_left + min(self._settings.seconds, _MOST_GRACE_SECONDS))
        self._seconds_left = max(0, self._seconds_left - (time.monotonic() - began))
        if thread.is_alive():
            self.stopped = "the receiver did not answer in time"
        return confirmed[0] if confirmed else {}

    def _deliver(
        self, events: Mapping[str, Event], deadline: float, confirmed: list[Outcomes]
    ) -> None:
        outcomes: Outcomes = {}
        try:
            transport = get_default_factory().create(_confirming(self._settings.transport))
            if transport.kind == "noop":
                raise SettingsError("the transport is noop, or OPENLINEAGE_DISABLED is set")
            try:
                for subject, event in events.items():
                    if time.monotonic() >= deadline:
                        raise PassingError(
                            f"the {self._settings.seconds:g} s of [nilus] openlineage_seconds "
                            "are spent"
                        )
                    outcomes[subject] = _emit(transport, event)
            finally:
                # A transport that queues tells only now whether all went out.
                with _logged_errors_raised():
                    if transport.close(_MOST_GRACE_SECONDS) is False:
                        raise PassingError("the transport did not deliver all that it took")
                confirmed.append(outcomes)
        except Exception as error:
            cause = mask(_explain(error), self._settings.secrets)
            self.stopped = printable(cause[:_LONGEST_CAUSE])


def _confirming(given: Mapping[str, Any]) -> dict[str, Any]:
    """The same destinations, set to wait for each event and to raise if it fails."""
    config = deepcopy(dict(given))
    kind = config.get("type")
    if kind in _RUN_EVENTS_ONLY:
        raise SettingsError(f"the transport {kind} drops dataset and job events; choose another")
    if kind in ("http", "async_http"):
        # Redirected, a POST becomes a GET, and a login page's 200 would pass for a delivery.
        session = requests.Session()
        session.max_redirects = 0
        config |= {"type": "http", "session": session, "retry": _RETRY | config.get("retry", {})}
    elif kind in ("kafka", "msk-iam"):
        config["flush"] = True
    elif kind == "datadog":
        config["async_transport_rules"] = {}
    elif kind == "transform":
        config["transport"] = _confirming(config["transport"])
    elif kind == "composite":
        parts = config["transports"]
        listed = parts.values() if isinstance(parts, dict) else parts
        config["transports"] = [_confirming(part) for part in listed if part]
        # A list of fallbacks raises by itself when none is left.
        config["continue_on_failure"] = not config.get("continue_on_success", True)
    return config


def _emit(transport: Transport, event: Event) -> str | None:
    try:
        with _logged_errors_raised():
            transport.emit(_for_the_client(event.to_json()))
    except Exception as error:
        if _status(error) not in _REFUSALS:
            raise
        return _explain(error)
    return None


def _for_the_client(event: Json) -> event_v2.DatasetEvent | event_v2.JobEvent:
    common = {"eventTime": event["eventTime"], "producer": event["producer"]}
    if "dataset" in event:
        return event_v2.DatasetEvent(dataset=event_v2.StaticDataset(**event["dataset"]), **common)
    return event_v2.JobEvent(
        job=event_v2.Job(**event["job"]),
        inputs=[event_v2.InputDataset(**d, facets=None, inputFacets=None) for d in event["inputs"]],
        outputs=[event_v2.OutputDataset(**d, outputFacets=None) for d in event["outputs"]],
        **common,
    )


class _Errors(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self._thread = threading.get_ident()
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self.messages.append(record.getMessage())


@contextmanager
def _logged_errors_raised() -> Iterator[None]:
    """The Kafka transports only log a delivery that failed."""
    log, errors = logging.getLogger("openlineage.client"), _Errors()
    if not log.isEnabledFor(logging.ERROR):
        log.setLevel(logging.ERROR)
    log.addHandler(errors)
    try:
        yield
    finally:
        log.removeHandler(errors)
    if errors.messages:
        raise PassingError(errors.messages[0])


def _root(error: BaseException) -> BaseException:
    """A composite transport wraps the error of its part."""
    is_wrapper = type(error) is RuntimeError
    return _root(error.__cause__) if is_wrapper and error.__cause__ else error


def _status(error: BaseException) -> int | None:
    cause = _root(error)
    answer = cause.response if isinstance(cause, requests.RequestException) else None
    return None if answer is None else answer.status_code


def _explain(error: BaseException) -> str:
    """Never the answer's body, which may echo figures that are later withheld."""
    if status := _status(error):
        advice = {3: "; set the URL that it redirects to"}.get(status // 100, "")
        return f"the receiver answered HTTP {status}{advice}"
    cause = _root(error)
    if isinstance(cause, requests.ConnectionError | requests.Timeout):
        while inner := cause.__cause__ or cause.__context__:
            cause = inner
        return f"the receiver cannot be reached: {cause}"
    if isinstance(cause, PassingError | SettingsError):
        return str(cause)
    return f"the transport failed with {type(cause).__name__}: {cause}"
