"""When a schedule with an interval is due. The times do not depend on when it was deployed."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo


def latest_due(interval: timedelta, timezone: str, moment: datetime) -> datetime:
    """The last time due at or before `moment`, counting from the midnight of a fixed Monday.

    >>> latest_due(timedelta(hours=6), "Asia/Tokyo", datetime(2031, 5, 1, 10, tzinfo=UTC)).hour
    9
    """
    origin = datetime(2024, 1, 1, tzinfo=ZoneInfo(timezone)).astimezone(UTC)
    elapsed = timedelta(seconds=moment.timestamp() - origin.timestamp())
    return origin + elapsed // interval * interval
