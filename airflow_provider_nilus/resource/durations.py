"""Lengths of time, as people write them."""

import re
from datetime import timedelta
from typing import Annotated

from pydantic import BeforeValidator, PlainSerializer

from airflow_provider_nilus.model.wording import shown
from airflow_provider_nilus.resource.values import InvalidValueError, as_line, at_most

_SECONDS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}
_UNITS = {
    **dict.fromkeys(("w", "week", "weeks"), 7 * _SECONDS["d"]),
    **dict.fromkeys(("d", "day", "days"), _SECONDS["d"]),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), _SECONDS["h"]),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), _SECONDS["m"]),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), _SECONDS["s"]),
}
_PART = r"([0-9]{1,9}(?:\.[0-9]{1,3})?) ?([a-z]+) ?"
_LONGEST = timedelta(days=366)


def duration_text(duration: timedelta) -> str:
    """
    >>> duration_text(timedelta(minutes=90))
    '1h 30m'
    """
    rest, parts = int(duration.total_seconds()), []
    for unit, seconds in _SECONDS.items():
        count, rest = divmod(rest, seconds)
        parts += [f"{count}{unit}"] * bool(count)
    return " ".join(parts)


def _at_least(shortest: timedelta) -> BeforeValidator:
    def read(value: object) -> timedelta:
        text = at_most(60, as_line(value))
        parts = re.findall(_PART, text.lower())
        if not re.fullmatch(f"(?:{_PART})+", text.lower()) or any(
            unit not in _UNITS for _, unit in parts
        ):
            raise InvalidValueError(
                f"{shown(text)} is not a length of time",
                'write a number and a unit, as in "45s", "10m", "1h 30m" or "2 days"',
            )
        seconds = round(sum(float(count) * _UNITS[unit] for count, unit in parts))
        if not shortest.total_seconds() <= seconds <= _LONGEST.total_seconds():
            raise InvalidValueError(
                f"cannot be {shown(text)}",
                f"use from {duration_text(shortest)} to {duration_text(_LONGEST)}",
            )
        return timedelta(seconds=seconds)

    return BeforeValidator(read, json_schema_input_type=str)


_AS_TEXT = PlainSerializer(duration_text, when_used="json")
Duration = Annotated[timedelta, _at_least(timedelta(seconds=1)), _AS_TEXT]
Interval = Annotated[timedelta, _at_least(timedelta(minutes=1)), _AS_TEXT]
