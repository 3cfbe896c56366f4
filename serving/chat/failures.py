"""The details of a failure go to the log, never to the browser or the model."""

import logging

from core.errors import StepwiseError
from core.models.chat import ProviderError
from serving.chat.tool import ToolContext

log = logging.getLogger(__name__)


def log_failure(context: ToolContext, during: str, error: Exception) -> None:
    # The body arrives scrubbed of credentials. Quoting keeps it on one line, so it cannot forge others.
    body = f" {error.body!r}" if isinstance(error, ProviderError) and error.body else ""
    fault = None if isinstance(error, StepwiseError) else error
    log.error("Chat %s, %s: %s%s", context.request_id, during, error, body, exc_info=fault)
