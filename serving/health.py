"""Checks of the models, the sign-in and the settings."""

from collections.abc import Iterator

import anyio

from core.health import Check, Finding
from core.home import Home
from core.ledger.calls import tokens_spent_today
from core.ledger.columns import now
from core.ledger.settings import read_settings
from core.models.embedding import open_embedder
from core.models.meter import Purpose
from core.models.providers import Providers
from core.models.service import variable
from core.pricing import Prices
from core.settings import ChatSettings
from serving.admin.connection import connection_failure
from serving.auth.gate import Gate
from serving.auth.oidc import CALLBACK_PATH

SECRET_KEY_LENGTH = 32

_SET = "Run `stepwise settings set {}`."


def _chat_model(home: Home) -> Iterator[Finding]:
    providers, settings = Providers(home), read_settings(home.ledger)
    if providers.needs_deployment(settings):
        yield Finding(
            "failure", f"The provider {providers.kind} needs a deployment.", _SET.format("deploymentId=ID")
        )
    elif not (model := providers.chat_model(settings)):
        message = "There is none, so chat answers with search results and only rules are graded."
        yield Finding("warning", message, "Set OPENAI_API_KEY, or another provider from docs/providers.md.")
    elif failure := anyio.run(_try_chat, home, providers, settings):
        fix = "Check the provider's key and address, and the settings modelName and deploymentId."
        yield Finding("failure", f"{model.name} does not answer: {' '.join(failure.split())[:400]}", fix)
    else:
        yield Finding("ok", f"{model.name} answers through the provider {providers.kind}.")
        if not Prices(home.config.pricing).rates(model.name, now().date()):
            fix = "Give it a price or an alias under [pricing], as docs/analytics.md shows."
            yield Finding("warning", f"{model.name} has no known price, so its cost is left blank.", fix)


async def _try_chat(home: Home, providers: Providers, settings: ChatSettings) -> str | None:
    try:
        return await connection_failure(home, providers, settings)
    finally:
        await providers.aclose()


def _embedding_model(home: Home) -> Iterator[Finding]:
    model = read_settings(home.ledger).embedding
    (embedding,) = home.meter.embed(open_embedder(home, model), ["A test."], Purpose("connection-test"))
    yield Finding("ok", f"{model.name} gives vectors of {len(embedding.vector)} dimensions.")


def _sign_in(home: Home) -> Iterator[Finding]:
    gate, config = Gate(home, dev_login=False), home.config
    if len(home.secret_key) < SECRET_KEY_LENGTH:
        message = "STEPWISE_SECRET_KEY is short enough to guess, and it signs every login."
        yield Finding("warning", message, "Set it to the output of `openssl rand -hex 32`.")
    if config.access == "guests":
        yield Finding("ok", "Visitors are admitted as guests.")
        if gate.public_url and not gate.trusted_proxies:
            message = "Behind a proxy, all guests share the limit of its one address."
            yield Finding("warning", message, "Name the proxy in signin.trusted_proxies.")
    if not gate.issuer:
        who = "no admin" if config.access == "guests" else "nobody"
        fix = "Set signin.issuer and signin.client_id, as docs/sign-in.md shows."
        message = f"There is no issuer, so {who} can sign in without --dev-login."
        yield Finding("failure" if config.access == "private" else "warning", message, fix)
        return
    anyio.run(gate.issuer.published)
    trust = gate.issuer.trust
    if not gate.code_flow:
        yield Finding("ok", f"Bearer tokens from {trust.issuer} are accepted; browsers have no login here.")
    elif gate.public_url:
        yield Finding("ok", f"{trust.issuer} answers. It must allow {gate.public_url}{CALLBACK_PATH}.")
    else:
        message = f"{trust.issuer} answers, but the way back from it depends on each request's Host header."
        yield Finding(
            "warning", message, f"Set public_url, and allow <public_url>{CALLBACK_PATH} at the provider."
        )
    if not (trust.admin_scope or config.signin.role_claim or config.signin.admin_subjects):
        fix = "Set signin.admin_subjects, signin.role_claim or signin.admin_scope."
        yield Finding("warning", "Nobody can be an admin.", fix)


def _flags(home: Home) -> Iterator[Finding]:
    settings = read_settings(home.ledger)
    gates = {name: value for name, value in settings.to_json().items() if isinstance(value, bool)}
    if off := [name for name, is_on in gates.items() if not is_on]:
        yield Finding(
            "warning", f"Off: {', '.join(off)}.", _SET.format(" ".join(f"{name}=true" for name in off))
        )
    else:
        yield Finding("ok", "Every feature is on.")
    if settings.enabled and not settings.max_requests_per_user:
        yield Finding("warning", "Chat admits nobody.", _SET.format("maxRequestsPerUser=100"))
    budget, raise_it = settings.daily_token_budget, _SET.format("dailyTokenBudget=TOKENS")
    if budget is None and home.config.access == "guests":
        yield Finding("failure", "Without a daily budget, guests are refused chat and grading.", raise_it)
    elif budget is not None and tokens_spent_today(home.ledger) >= budget:
        yield Finding("warning", f"Today's budget of {budget:,} tokens is spent.", raise_it)
    if variable("CONTENT_API_KEY"):
        yield Finding("ok", "The publishing API has a key.")


CHECKS = {
    "chat model": Check(_chat_model, "Correct the provider's variables; docs/providers.md lists them."),
    "embeddings": Check(
        _embedding_model, "Check the setting embeddingModel, and that its provider is reachable."
    ),
    "sign-in": Check(_sign_in, "Correct the option that is named, or restore access to the provider."),
    "flags": Check(_flags, "Check `stepwise settings show`."),
}
