"""One short call, to learn whether the chat model answers."""

from contextlib import aclosing

from core.errors import StepwiseError
from core.home import Home
from core.models.chat import ChatRequest, ProviderError
from core.models.meter import Purpose
from core.models.providers import Providers
from core.settings import ChatSettings

_GREETING = ChatRequest([{"role": "user", "content": "Reply with the word OK."}], max_tokens=16)


async def connection_failure(
    home: Home, providers: Providers, settings: ChatSettings, user_hash: str | None = None
) -> str | None:
    """None if it does; otherwise the provider's response, or what kept the call from being made."""
    try:
        if not (model := providers.chat_model(settings)):
            return "No chat model is configured; `stepwise doctor` says how to add one."
        async with (
            home.meter.chat(model.name, _GREETING, Purpose("connection-test", user_hash=user_hash)) as reply,
            aclosing(model.stream(_GREETING, reply)) as fragments,
        ):
            async for _ in fragments:
                pass
    except StepwiseError as error:
        return (error.body if isinstance(error, ProviderError) else "") or str(error)
    return None
