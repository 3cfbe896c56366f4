"""Which addresses are this machine's, and which a visitor may be sent to."""

import re
from collections.abc import Collection
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from core.errors import StepwiseError

MAX_RETURN_LENGTH = 2_000

_ORIGIN = re.compile(r"(https?)://([a-z0-9_.-]+|\[[0-9a-f:]+\])(?::([0-9]{1,5}))?(?=[/?#]|\Z)", re.I | re.A)
_DEFAULT_PORTS = {"http": "80", "https": "443"}


def origin_of(address: str) -> str | None:
    """As a browser spells it. None for whatever a browser might read otherwise, such as `a@b` or `a\\b`."""
    if not (found := _ORIGIN.match(address)):
        return None
    scheme, host, port = found[1].lower(), found[2].lower(), found[3]
    return f"{scheme}://{host}" + ("" if port in (None, _DEFAULT_PORTS[scheme]) else f":{port}")


def host_of(address: str) -> str:
    return found[2] if (found := _ORIGIN.match(address)) else ""


def configured_origin(option: str, address: str) -> str:
    text = address.strip().rstrip("/")
    if not (_ORIGIN.fullmatch(text) and (origin := origin_of(text))):
        raise StepwiseError(f"{option} takes origins such as https://docs.example.com, not {address!r}.")
    return origin


def safe_return(target: str, origins: Collection[str]) -> str:
    """`target` if it is a path on this site or an address on one of `origins`, or else `/`."""
    # Browsers drop tabs and line ends from an address, which would turn "/\t/host" into "//host".
    if not target.isprintable() or len(target.encode()) > MAX_RETURN_LENGTH:
        return "/"
    is_path = target.startswith("/") and not target.startswith(("//", "/\\"))
    return target if is_path or origin_of(target) in origins else "/"


def is_loopback(host: str) -> bool:
    address = _parsed(host.strip("[]"))
    return address.is_loopback if address else host.lower().rpartition(".")[2] == "localhost"


def subscriber(host: str) -> str:
    """One IPv6 subscriber has a whole /64 to choose from."""
    address = _parsed(host)
    if isinstance(address, IPv6Address):
        return str(ip_network((int(address), 64), strict=False)) if int(address) >> 64 else str(address)
    return str(address or host)


def _parsed(host: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
