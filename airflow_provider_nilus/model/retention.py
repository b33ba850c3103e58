"""How long the catalog keeps history."""

from datetime import date, timedelta

DEFAULT_RETENTION_DAYS = 400  # a yearly job is seen twice
# The shortest still holds all that the pages rank by, and the longest catch-up of a pipeline.
RETENTION_DAYS = range(31, 36_501)


def first_kept_day(today: date, retention_days: int) -> date:
    return today - timedelta(days=retention_days)
