"""Turns a request's credentials into a user."""

from dataclasses import dataclass
from ipaddress import ip_network

from fastapi import Request

from core.errors import StepwiseError
from core.home import Home
from serving.auth.addresses import configured_origin, subscriber
from serving.auth.claims import check_bearer, identity_from
from serving.auth.issuer import InvalidToken, Issuer
from serving.auth.logins import Identity, Login, Logins
from serving.auth.logouts import Logouts
from serving.auth.oidc import CodeFlow
from serving.auth.trust import configured_trust
from serving.auth.user import User


@dataclass(frozen=True)
class Visitor:
    """`login` is None for a bearer token, which no browser sends unasked."""

    user: User
    login: Login | None


class Gate:
    """The ways in that this server offers. Building it checks their configuration."""

    def __init__(self, home: Home, *, dev_login: bool) -> None:
        config, trust = home.config, configured_trust(home.config.signin)
        self.home = home
        self.dev_login = dev_login
        self.allowed_origins = [configured_origin("allowed_origins", each) for each in config.allowed_origins]
        self.public_url = config.public_url and configured_origin("public_url", config.public_url)
        self.trusted_proxies = [_proxy_network(each) for each in config.signin.trusted_proxies]
        self.issuer = Issuer(trust) if trust else None
        self.code_flow = None
        if self.issuer and self.issuer.trust.client_id:
            self.code_flow = CodeFlow(home, self.issuer, self.public_url)
        self.logins = Logins(home, issuer=trust.issuer if trust else None, dev_login=dev_login)
        self.logouts = Logouts(home)

    @property
    def can_sign_in(self) -> bool:
        """Whether /login leads to a named user."""
        return self.dev_login or self.code_flow is not None

    async def visitor(self, request: Request) -> Visitor | None:
        if self.issuer and (token := bearer_token(request)):
            try:
                claims = await self.issuer.verify(token)
                check_bearer(claims, self.issuer.trust)
                return Visitor(
                    self._user(identity_from(claims, self.issuer.trust, self.home.config.signin)), None
                )
            except InvalidToken as error:
                request.state.token_refusal = str(error)
                return None
        login = self.logins.read(request)
        return self.admit(request, login) if login and login.id not in self.logouts else None

    def admit(self, request: Request, login: Login) -> Visitor:
        if login.via != "guest":
            return Visitor(self._user(login.identity), login)
        subject, address = login.identity.subject, subscriber(request.client.host if request.client else "")
        address_hash = self.home.user_hash(f"address {address}")
        return Visitor(
            User(subject, self.home.user_hash(subject), is_guest=True, address_hash=address_hash), login
        )

    def _user(self, identity: Identity) -> User:
        return User(
            id=identity.subject,
            hash=self.home.user_hash(identity.subject),
            email=identity.email,
            given_name=identity.given_name,
            family_name=identity.family_name,
            is_admin=identity.is_admin or identity.subject in self.home.config.signin.admin_subjects,
            is_author=identity.is_author,
        )


def gate_of(request: Request) -> Gate:
    gate: Gate = request.app.state.gate
    return gate


def bearer_token(request: Request) -> str | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return (token.strip() or None) if scheme.lower() == "bearer" else None


def bearer_challenge(request: Request) -> dict[str, str]:
    """The header of a 401, which tells whoever sent a token what is wrong with it."""
    reason = getattr(request.state, "token_refusal", None)
    return {
        "WWW-Authenticate": f'Bearer error="invalid_token", error_description="{reason}"'
        if reason
        else "Bearer"
    }


def _proxy_network(text: str) -> str:
    try:
        return str(ip_network(text.strip(), strict=False))
    except ValueError:
        raise StepwiseError(
            f"signin.trusted_proxies takes IP addresses and networks, not {text!r}."
        ) from None
