"""Turns a request's credentials into a user."""

from dataclasses import dataclass

from fastapi import Request

from core.home import Home
from serving.auth.addresses import configured_origin, subscriber
from serving.auth.logins import Identity, Login, Logins
from serving.auth.user import User


@dataclass(frozen=True)
class Visitor:
    """`login` is None for a bearer token, which no browser sends unasked."""

    user: User
    login: Login | None


class Gate:
    def __init__(self, home: Home, *, dev_login: bool) -> None:
        self.home = home
        self.dev_login = dev_login
        config = home.config
        self.allowed_origins = [configured_origin("allowed_origins", each) for each in config.allowed_origins]
        self.public_url = config.public_url and configured_origin("public_url", config.public_url)
        self.logins = Logins(home, issuer=None, dev_login=dev_login)

    async def visitor(self, request: Request) -> Visitor | None:
        login = self.logins.read(request)
        return self.admit(request, login) if login else None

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
    return token.strip() or None if scheme.lower() == "bearer" else None
