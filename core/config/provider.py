from typing import Literal

from core.config.section import Section


class Provider(Section, frozen=True):
    kind: Literal["auto", "openai", "azure", "sap-ai-core", "none"] = "auto"
