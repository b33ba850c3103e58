"""`onError` and `onSuccess` as a DAG's callbacks. A file names a channel, never a class."""

from collections.abc import Callable, Iterable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from airflow_provider_nilus.factory.extras import require_provider
from airflow_provider_nilus.hooks.connections import known_spelling
from airflow_provider_nilus.resource.tasks.models import Channel, Notification

if TYPE_CHECKING:
    from airflow.sdk import Context


def callbacks(
    notifications: Iterable[Notification], ending: str
) -> "list[Callable[[Context], None]] | None":
    if any(each.type is Channel.SLACK for each in notifications):
        require_provider("slack", "a Slack notification", extra="slack")
    return [partial(_send, each, ending) for each in notifications] or None


def _send(notification: Notification, ending: str, context: "Context") -> None:
    """The notifier is made only now, so that parsing a file does not import its client."""
    connection = known_spelling(notification.connection)
    headline = "{{ dag.dag_id }} " + ending
    text = "The run {{ run_id | e }} of " + headline + "."
    if notification.type is Channel.EMAIL:
        notifier = import_module("airflow.providers.smtp.notifications.smtp").SmtpNotifier(
            smtp_conn_id=connection, to=list(notification.to), subject=headline, html_content=text
        )
    else:
        slack = import_module("airflow.providers.slack.notifications.slack_webhook")
        notifier = slack.SlackWebhookNotifier(slack_webhook_conn_id=connection, text=text)
    notifier(context.copy())  # it adds its own fields to the context
