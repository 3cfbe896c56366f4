"""What a verified token says: whom it is for, who it is about, and their roles."""

from core.config.signin import SignIn
from serving.auth.issuer import Claims, InvalidToken
from serving.auth.logins import Identity
from serving.auth.trust import Trust

# OpenID Connect's bound on `sub`. The others keep the cookie within what browsers store.
MAX_SUBJECT_LENGTH = 255
MAX_NAME_LENGTH = 100


def check_bearer(claims: Claims, trust: Trust) -> None:
    if trust.audiences.isdisjoint(_xsuaa_audiences(claims) if trust.is_xsuaa else strings(claims.get("aud"))):
        raise InvalidToken("The token is meant for another application.")
    if _is_for_a_client(claims):
        raise InvalidToken("The token stands for a client, not a user.")
    if "events" in claims or (trust.is_xsuaa and str(claims.get("jti")).endswith("-r")):
        raise InvalidToken("The token is a logout or refresh token.")


def identity_from(claims: Claims, trust: Trust, config: SignIn) -> Identity:
    if not 0 < len(claims["sub"]) <= MAX_SUBJECT_LENGTH or not claims["sub"].isprintable():
        raise InvalidToken("The token's subject is unusable.")
    roles = strings(_claim_at(claims, config.role_claim)) if config.role_claim else []
    scopes = _scopes(claims)
    return Identity(
        subject=claims["sub"],
        email=_text(claims, "email", MAX_SUBJECT_LENGTH),
        given_name=_text(claims, "given_name") or _text(claims, "name").partition(" ")[0],
        family_name=_text(claims, "family_name"),
        is_admin=config.admin_role in roles or trust.admin_scope in scopes,
        is_author=config.author_role in roles or trust.author_scope in scopes,
    )


def strings(value: object) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def _text(claims: Claims, name: str, most: int = MAX_NAME_LENGTH) -> str:
    return "".join(strings(claims.get(name)))[:most].encode(errors="replace").decode()


def _scopes(claims: Claims) -> list[str]:
    return " ".join(strings(claims.get("scope")) + strings(claims.get("scp"))).split()


def _claim_at(claims: Claims, name: str) -> object:
    """A name with dots is a claim of its own (Auth0) or a path (Keycloak's `realm_access.roles`)."""
    if name in claims:
        return claims[name]
    value: object = claims
    for part in name.split("."):
        value = value.get(part) if isinstance(value, dict) else None
    return value


def _xsuaa_audiences(claims: Claims) -> set[str]:
    """XSUAA derives audiences from scopes, so they can carry a dotted suffix or be left out."""
    named = strings(claims.get("aud")) or [scope for scope in _scopes(claims) if "." in scope]
    return {*named, *(name.partition(".")[0] for name in named), *strings(claims.get("cid"))}


def _is_for_a_client(claims: Claims) -> bool:
    """No standard marks a client-credentials token, so these are the providers' own marks."""
    return (
        claims.get("grant_type") in ("client_credentials", "client_x509")  # XSUAA
        or claims.get("gty") == "client-credentials"  # Auth0
        or claims.get("idtyp") == "app"  # Microsoft Entra, where that optional claim is on
        or (claims["sub"] == claims.get("oid") and "scp" not in claims)  # and where it is not
        or _text(claims, "preferred_username").startswith("service-account-")  # Keycloak
        or claims["sub"] in [claims.get(name) for name in ("client_id", "cid", "azp")]
    )
