from msgspec import field

from core.config.section import Section


class Pricing(Section, frozen=True):
    aliases: dict[str, str] = field(default_factory=dict)
