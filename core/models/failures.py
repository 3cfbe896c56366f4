"""Turns whatever went wrong into a ProviderError whose message is safe to show and to log."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import aiohttp
import httpx2
import msgspec
import openai

from core.models.chat import ContentFiltered, ProviderError, Usage

MAX_BODY_CHARACTERS = 8000
FILTER_CODES = {"content_filter", "content_policy_violation"}
REQUEST_ID_HEADERS = ("x-request-id", "apim-request-id", "x-aicore-request-id")
UNREACHABLE = (
    httpx2.ConnectError,
    httpx2.ConnectTimeout,
    aiohttp.ClientConnectorError,
    aiohttp.ConnectionTimeoutError,
)
IDENTIFIER = re.compile(r"[A-Za-z0-9_.:-]{1,80}")


class Fault(Exception):
    """Raised while reading a reply; `provider_errors` adds what is known of the call."""

    def __init__(self, code: str | None = None, body: str = "") -> None:
        super().__init__()
        self.code, self.body = code, body


class Attempt:
    response: httpx2.Response | None = None
    usage = Usage()


@contextmanager
def provider_errors(scrub: Callable[[str], str]) -> Iterator[Attempt]:
    """The cause is cut off, because the libraries' own messages quote the response."""
    attempt = Attempt()
    try:
        yield attempt
    except openai.APIStatusError as error:
        raise failure(None, scrub(error.response.text), error.response) from None
    except Fault as fault:
        failed = failure(fault.code, scrub(fault.body), attempt.response)
        failed.usage = attempt.usage
        raise failed from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise failure("malformed_reply", scrub(str(error)), attempt.response) from None
    except (openai.OpenAIError, httpx2.HTTPError, aiohttp.ClientError, TimeoutError) as error:
        cause = _original(error)
        detail = f"{type(cause).__name__}: {cause}".removesuffix(": ")
        raise failure(transport_code(error), scrub(detail), attempt.response) from None


def failure(code: str | None, body: str, response: httpx2.Response | None) -> ProviderError:
    details = _details(body)
    status = response.status_code if response else None
    headers = response.headers if response else httpx2.Headers()
    request_id = _identifier(details.get("request_id"), *map(headers.get, REQUEST_ID_HEADERS))
    # SAP AI Core has no code for it; its filter answers 400 and names itself as the location.
    if details.get("code") == 400 and "filter" in str(details.get("location")).lower():
        code = "content_filter"
    code = code or _identifier(details.get("code"), details.get("type"))
    facts = {"status": status, "code": code, "request id": request_id}
    known = ", ".join(f"{name} {value}" for name, value in facts.items() if value)
    kind = ContentFiltered if code in FILTER_CODES or code == "refusal" else ProviderError
    return kind(
        f"The call to the model provider failed ({known}).",
        status=status,
        code=code,
        request_id=request_id,
        body=body[:MAX_BODY_CHARACTERS],
    )


def _original(error: BaseException) -> BaseException:
    """Unwrap the client's error, and the transport's, which calls any lost connection a connect timeout."""
    if error.__cause__ and isinstance(error, openai.OpenAIError):
        error = error.__cause__
    return error.__cause__ if isinstance(error.__cause__, aiohttp.ClientError) else error


def transport_code(error: BaseException) -> str:
    cause = _original(error)
    if isinstance(cause, UNREACHABLE):
        return "unreachable"
    return "timeout" if isinstance(cause, httpx2.TimeoutException | TimeoutError) else "connection_lost"


def _details(body: str) -> dict[str, Any]:
    """The error object of a body: bare, under `error`, or the last of a list of attempts."""
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    if isinstance(found, dict):
        found = found.get("error", found)
    if isinstance(found, list) and found:
        found = found[-1]
    return found if isinstance(found, dict) else {}


def _identifier(*candidates: object) -> str | None:
    texts = (str(candidate) for candidate in candidates if isinstance(candidate, str | int))
    return next((text for text in texts if IDENTIFIER.fullmatch(text)), None)
