"""Which identity provider this deployment trusts, from `[signin]` or from an XSUAA service binding."""

from dataclasses import dataclass, field
from urllib.parse import urlencode, urlsplit

import msgspec
from msgspec import Struct

from core.config.signin import SignIn
from core.errors import StepwiseError
from core.models.ai_core_binding import Binding
from core.models.service import variable
from serving.auth.addresses import host_of, is_loopback, origin_of

SECRET_VARIABLE = "STEPWISE_SIGNIN_CLIENT_SECRET"


class Endpoints(Struct, frozen=True):
    """The part of OpenID Connect's discovery document that is used."""

    issuer: str
    jwks_uri: str
    authorization_endpoint: str = ""
    token_endpoint: str = ""
    userinfo_endpoint: str = ""
    token_endpoint_auth_methods_supported: tuple[str, ...] = ("client_secret_basic",)


@dataclass(frozen=True)
class Trust:
    """Without a `client_id` there are only bearer tokens. Without `endpoints` they are discovered."""

    issuer: str
    client_id: str | None
    audiences: frozenset[str]
    scopes: tuple[str, ...]
    admin_scope: str | None
    author_scope: str | None = None
    endpoints: Endpoints | None = None
    other_names: tuple[str, ...] = ()
    is_xsuaa: bool = False
    client_secret: str = field(default="", repr=False)


class _XsuaaKey(Struct):
    url: str
    clientid: str
    xsappname: str
    clientsecret: str = ""
    uaadomain: str = ""
    zoneid: str = ""
    identityzone: str = ""


def configured_trust(config: SignIn) -> Trust | None:
    if not config.issuer:
        return _xsuaa_trust(config, key) if (key := _xsuaa_key()) else None
    if not (audiences := frozenset(filter(None, (config.client_id, *config.audiences)))):
        raise StepwiseError(
            "signin.issuer needs signin.client_id, or signin.audiences for bearer tokens alone."
        )
    return Trust(
        issuer=require_https("signin.issuer", config.issuer.strip()),
        client_id=config.client_id,
        client_secret=variable(SECRET_VARIABLE),
        audiences=audiences,
        scopes=tuple(dict.fromkeys(("openid", *config.scopes))),
        admin_scope=config.admin_scope,
    )


def require_https(name: str, address: str) -> str:
    """Whoever could tamper with the provider's keys on their way could sign in as anyone."""
    if not ((origin_of(address) or "").startswith("https:") or is_loopback(host_of(address))):
        raise StepwiseError(f"{name} must be an https:// address, not {address!r}.")
    return address


def _xsuaa_key() -> _XsuaaKey | None:
    if "xsuaa" not in (text := variable("VCAP_SERVICES")):
        return None
    try:
        for label, bindings in msgspec.json.decode(text, type=dict[str, list[Binding]]).items():
            for binding in bindings:
                if "xsuaa" in (label, *(binding.tags or ())):
                    return msgspec.json.decode(binding.credentials, type=_XsuaaKey)
    except msgspec.DecodeError as error:
        raise StepwiseError(f"VCAP_SERVICES holds no valid XSUAA binding: {error}.") from None
    return None


def _xsuaa_trust(config: SignIn, key: _XsuaaKey) -> Trust:
    url = require_https("The XSUAA binding's url", key.url.rstrip("/"))
    keys_url = f"{url}/token_keys"
    if key.uaadomain and key.zoneid:
        keys_url = f"{urlsplit(url).scheme}://{key.uaadomain}/token_keys?{urlencode({'zid': key.zoneid})}"
    return Trust(
        issuer=f"{url}/oauth/token",
        # A binding with a certificate has no secret; an application router in front then signs users in.
        client_id=key.clientid if key.clientsecret else None,
        client_secret=key.clientsecret,
        audiences=frozenset((key.clientid, key.xsappname, *config.audiences)),
        scopes=(),  # Asked for none, XSUAA grants all that the user has.
        admin_scope=config.admin_scope or f"{key.xsappname}.{config.admin_role}",
        author_scope=f"{key.xsappname}.{config.author_role}",
        endpoints=Endpoints(f"{url}/oauth/token", keys_url, f"{url}/oauth/authorize", f"{url}/oauth/token"),
        # Older subaccounts name this as the issuer. It is only compared, never called.
        other_names=(f"http://{key.identityzone}.localhost:8080/uaa/oauth/token",),
        is_xsuaa=True,
    )
