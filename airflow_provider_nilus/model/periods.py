"""The recent UTC days over which pages and commands count use."""

from datetime import UTC, datetime

from airflow_provider_nilus.model.queries import DAY, Window

USUAL_DAYS, MOST_DAYS = 30, 366


def last_days(days: int) -> Window:
    """Today is the last of them."""
    today = datetime.now(UTC).date()
    return Window(today - (days - 1) * DAY, today)


def ended_days(days: int) -> Window:
    """Yesterday is the last of them, since only a day that has ended can show a lack of use."""
    today = datetime.now(UTC).date()
    return Window(today - days * DAY, today - DAY)
