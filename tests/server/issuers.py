"""Identity providers on loopback: a real one, and one whose tokens a test can shape."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx2
from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey
from joserfc.jws import JWSRegistry

from tests.support.loopback import LoopbackServer
from tests.support.needs import program
from tests.support.site import eventually, free_port

# It needs an older Authlib than the product's, so uv runs it in an environment of its own.
_MOCK = ["tool", "run", "--quiet", "--with", "authlib>=1.6,<1.7", "oidc-provider-mock==0.3.4"]


@contextmanager
def real_issuer(users):
    """Yield the address of oidc-provider-mock, which knows these subjects and their claims."""
    port = free_port()
    command = [program("uv"), *_MOCK, "--port", str(port), "--require-nonce", "true"]
    client = httpx2.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False)
    with client, subprocess.Popen(command, start_new_session=True) as process:

        def answers():
            assert process.poll() is None, "oidc-provider-mock did not start"
            with suppress(httpx2.TransportError):
                return client.get("/jwks")

        try:
            eventually(answers, seconds=180)
            for subject, claims in users.items():
                client.put(f"/users/{subject}", json=claims).raise_for_status()
            yield f"http://127.0.0.1:{port}"
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def new_key(kid):
    return RSAKey.generate_key(2048, {"kid": kid})


class TokenIssuer(LoopbackServer):
    """Publishes its key as OpenID Connect and as XSUAA do. `token_reply` is what a code is redeemed for."""

    def __init__(self):
        super().__init__()
        self.key, self.requests, self.token_reply, self.discovery = new_key("key-1"), [], {}, {}

    def token(self, *, key=None, header=None, **claims):
        """A claim given as None is left out."""
        usual = {"iss": self.origin, "sub": "learner-1", "aud": "stepwise", "exp": int(time.time()) + 600}
        claims = {name: value for name, value in (usual | claims).items() if value is not None}
        header = {"alg": "RS256", "kid": (key or self.key).kid} | (header or {})
        registry = JWSRegistry(algorithms=[header["alg"]], strict_check_header=False)
        return jwt.encode(header, claims, key or self.key, registry=registry)

    def key_requests(self):
        return [request for request in self.requests if request.path == "/token_keys"]

    async def handle(self, request, connection):
        self.requests.append(request)
        discovery = {
            "issuer": self.origin,
            "jwks_uri": f"{self.origin}/token_keys",
            "authorization_endpoint": f"{self.origin}/oauth/authorize",
            "token_endpoint": f"{self.origin}/oauth/token",
        }
        body = {
            "/.well-known/openid-configuration": discovery | self.discovery,
            "/token_keys": KeySet([self.key]).as_dict(),
            "/oauth/token": self.token_reply,
        }.get(request.path)
        connection.respond(404 if body is None else 200, body or {})


def bearer(token):
    return {"Authorization": f"Bearer {token}"}
