"""Whether a chat request is answered. The checks run in the order that clients rely on."""

import logging
from datetime import timedelta

import anyio
from fastapi import Request
from sqlalchemy.exc import SQLAlchemyError

from core.catalog.reader import Catalog
from core.errors import StepwiseError
from core.home import Home
from core.ledger.limits import Limit, LimitReached, give_back, take
from core.models.meter import BudgetExhausted
from core.settings import ChatSettings
from serving.auth.user import User
from serving.bodies import BODY_BYTES, read_json
from serving.chat.body import ChatBody, parse_body
from serving.chat.page import PageContext, read_page
from serving.errors import ApiError
from serving.services import Services
from serving.settings import current_settings

log = logging.getLogger(__name__)

WINDOW = timedelta(hours=24)

# Writers take turns anyway. In the default pool, a burst of them would leave no thread for other routes.
LEDGER_THREADS = anyio.CapacityLimiter(4)


async def enabled_settings(services: Services) -> ChatSettings:
    try:
        settings = await current_settings(services.home)
    except (StepwiseError, SQLAlchemyError, ValueError) as error:
        log.error("Chat is off while its settings cannot be read: %s", error)
        raise ApiError(503, "disabled") from None
    if not settings.enabled or services.providers.needs_deployment(settings):
        raise ApiError(503, "disabled")
    return settings


async def admit(
    request: Request, home: Home, catalog: Catalog, settings: ChatSettings, user: User
) -> tuple[ChatBody, PageContext]:
    """Take one request from the user's quota. A refusal takes nothing."""
    body: ChatBody | ApiError
    try:
        body = parse_body(await read_json(request, limit=BODY_BYTES))
    except ApiError as refusal:  # It has to wait, since the rate limit comes first.
        body = refusal
    return await anyio.to_thread.run_sync(_admit, body, home, catalog, settings, user, limiter=LEDGER_THREADS)


def _admit(
    body: ChatBody | ApiError, home: Home, catalog: Catalog, settings: ChatSettings, user: User
) -> tuple[ChatBody, PageContext]:
    most = settings.max_requests_per_user
    limits = [Limit(f"chat:{who}", users * most, WINDOW) for who, users in user.quotas.items()]
    try:
        ticket = take(home.ledger, limits)
    except LimitReached as reached:
        wait = reached.retry_after
        raise ApiError(
            429, "rate_limit", headers={"Retry-After": str(wait)}, retryAfter=wait, retryAfterSec=wait
        ) from None
    try:
        if isinstance(body, ApiError):
            raise body
        _check_budget(home, settings)
        return body, read_page(body.page_context, catalog, user)
    except Exception:
        give_back(home.ledger, ticket)
        raise


def _check_budget(home: Home, settings: ChatSettings) -> None:
    try:
        home.meter.check_budget(settings.daily_token_budget)
    except BudgetExhausted:
        raise ApiError(503, "budget_exhausted") from None
