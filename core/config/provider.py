from typing import Annotated, Literal

from msgspec import Meta

from core.config.section import Section

Seconds = Annotated[float, Meta(gt=0, le=3600)]


class Provider(Section, frozen=True):
    """How models are reached. Addresses and keys come from the environment; see docs/providers.md."""

    kind: Literal["auto", "openai", "azure", "sap-ai-core", "none"] = "auto"
    connect_seconds: Seconds = 5
    first_byte_seconds: Seconds = 90
    stall_seconds: Seconds = 30
    embedding_batch_size: Annotated[int, Meta(ge=1, le=2048)] = 64
    embedding_retries: Annotated[int, Meta(ge=0, le=20)] = 5
    resource_group: str | None = None
    content_filter: bool = True
