from typing import Annotated

from msgspec import Meta

from core.config.section import Section

LONGEST_LOGIN_HOURS = 24 * 90


class SignIn(Section, frozen=True):
    """Who may sign in, and as what. The client secret comes from the environment; see docs/sign-in.md."""

    issuer: str | None = None
    client_id: str | None = None
    scopes: tuple[str, ...] = ("openid", "profile", "email")
    audiences: tuple[str, ...] = ()
    role_claim: str | None = None
    admin_role: str = "Admin"
    author_role: str = "Author"
    admin_scope: str | None = None
    admin_subjects: tuple[str, ...] = ()
    login_hours: Annotated[float, Meta(gt=0, le=LONGEST_LOGIN_HOURS)] = 12
    trusted_proxies: tuple[str, ...] = ()
