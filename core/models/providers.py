"""Chooses the model provider. The `openai` package is imported only once there is one to call."""

from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from core.config.provider import Provider
from core.models.ai_core_binding import is_bound
from core.models.chat import ChatModel, ProviderSetupError
from core.models.openai_service import AzureService, OpenAIService
from core.models.service import Service, checked_deployment, variable

if TYPE_CHECKING:
    from core.home import Home
    from core.models.connections import Connections
    from core.settings import ChatSettings

Kind = Literal["openai", "azure", "sap-ai-core", "none"]


def provider_kind(config: Provider) -> Kind:
    if config.kind != "auto":
        return config.kind
    if is_bound():
        return "sap-ai-core"
    if variable("AZURE_OPENAI_ENDPOINT"):
        return "azure"
    if variable("OPENAI_API_KEY") or variable("OPENAI_BASE_URL"):
        return "openai"
    return "azure" if variable("AZURE_OPENAI_API_KEY") else "none"


def open_service(home: "Home", kind: Kind) -> Service:
    if kind != "sap-ai-core":
        return AzureService() if kind == "azure" else OpenAIService()
    from core.ledger.settings import read_settings
    from core.models.ai_core import AiCoreService

    return AiCoreService(home.config.provider, lambda: _deployment(read_settings(home.ledger)))


class Providers:
    """One per server process, used from one event loop, so that calls share their connections."""

    def __init__(self, home: "Home") -> None:
        self._home = home
        self.kind = provider_kind(home.config.provider)

    def needs_deployment(self, settings: "ChatSettings") -> bool:
        return self.kind in ("azure", "sap-ai-core") and not _deployment(settings)

    def chat_model(self, settings: "ChatSettings") -> ChatModel | None:
        """None when no provider is configured."""
        if self.kind == "none":
            return None
        from core.models.remote_chat import RemoteChatModel

        if self.needs_deployment(settings):
            raise ProviderSetupError(f"The provider {self.kind} needs the setting deploymentId.")
        deployment = "" if self.kind == "openai" else checked_deployment(_deployment(settings))
        name = (
            (settings.model_name or "").strip()
            or variable("CHAT_MODEL_NAME")
            or self._connections.service.default_model(deployment)
        )
        return RemoteChatModel(name, deployment, self._connections, self._home.config.provider)

    def warm_up(self) -> None:
        """Load the client ahead of the first chat. Blocks, so call it at start-up; it never raises."""
        if self.kind == "none":
            return
        import core.models.remote_chat  # noqa: F401

        with suppress(ProviderSetupError):  # `chat_model` raises it again, for whoever asks.
            _ = self._connections

    async def aclose(self) -> None:
        if connections := self.__dict__.pop("_connections", None):
            await connections.aclose()

    @cached_property
    def _connections(self) -> "Connections":
        from core.models.connections import Connections

        return Connections(open_service(self._home, self.kind), self._home.config.provider)


def _deployment(settings: "ChatSettings") -> str:
    return (settings.deployment_id or "").strip()
