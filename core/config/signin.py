from core.config.section import Section


class SignIn(Section, frozen=True):
    issuer: str | None = None
