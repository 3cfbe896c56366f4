"""Finds the SAP AI Core service key, in a Cloud Foundry binding or in a variable of its own."""

import msgspec
from msgspec import Struct

from core.models.chat import ProviderSetupError
from core.models.service import variable


class ServiceUrls(Struct):
    AI_API_URL: str


class ServiceKey(Struct):
    clientid: str
    serviceurls: ServiceUrls
    url: str = ""
    clientsecret: str = ""
    certurl: str = ""
    certificate: str = ""
    key: str = ""


class Binding(Struct):
    tags: list[str] | None = None
    credentials: msgspec.Raw = msgspec.Raw(b"{}")


def is_bound() -> bool:
    try:
        return bool(_key_json())
    except msgspec.DecodeError:
        # A damaged binding should be reported, not taken for a wish to run without a model.
        return "aicore" in variable("VCAP_SERVICES")


def service_key() -> ServiceKey:
    try:
        if not (text := _key_json()):
            raise ProviderSetupError("Bind an aicore service (VCAP_SERVICES) or set AICORE_SERVICE_KEY.")
        key = msgspec.json.decode(text, type=ServiceKey)
    except msgspec.DecodeError as error:
        source = "AICORE_SERVICE_KEY" if variable("AICORE_SERVICE_KEY") else "VCAP_SERVICES"
        raise ProviderSetupError(f"{source} holds no valid SAP AI Core service key: {error}.") from None
    if not (key.clientsecret or (key.certificate and key.key)):
        raise ProviderSetupError(
            "The SAP AI Core service key needs a clientsecret, or a certificate and key."
        )
    return key


def _key_json() -> str | msgspec.Raw | None:
    if key := variable("AICORE_SERVICE_KEY"):
        return key
    services = msgspec.json.decode(variable("VCAP_SERVICES") or "{}", type=dict[str, list[Binding]])
    for label, bindings in services.items():
        for binding in bindings:
            if "aicore" in (label, *(binding.tags or ())):
                return binding.credentials
    return None
