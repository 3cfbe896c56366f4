"""Telling a team's webhook what needs a person."""

import logging

from core.home import Home

log = logging.getLogger(__name__)


def send_alert(home: Home, event: str, text: str) -> None:
    """An alert that cannot be sent is logged; it never fails the run that it is about."""
    if not home.config.alert_url:
        return
    import httpx2

    # Slack and its imitators read <…> as a mention or link, and the text quotes authors' file names.
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    try:
        httpx2.post(
            home.config.alert_url, json={"event": event, "text": escaped}, timeout=10
        ).raise_for_status()
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        # Not the error's message: a webhook's address is its secret.
        log.error("The alert could not be sent (%s): %s", type(error).__name__, text)
