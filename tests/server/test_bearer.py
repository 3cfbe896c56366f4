import json
import time
from base64 import urlsafe_b64encode
from urllib.parse import parse_qsl, urlsplit

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st
from joserfc.jwk import OctKey

from core.config.signin import SignIn
from core.errors import StepwiseError
from serving.auth import issuer as issuer_module
from serving.auth.issuer import InvalidToken, Issuer, IssuerUnavailable
from serving.auth.trust import configured_trust
from tests.server.issuers import TokenIssuer, bearer, new_key
from tests.support.site import running_site, sample_home


@pytest.fixture(scope="module")
def issuer():
    with TokenIssuer() as running:
        yield running


@pytest.fixture(scope="module")
def client(issuer, tmp_path_factory):
    signin = {"issuer": issuer.origin, "audiences": ["stepwise"], "admin_scope": "stepwise.admin"}
    with running_site(sample_home(tmp_path_factory.mktemp("home"), signin=signin), dev_login=False) as site:
        yield site.client()


def segment(value):
    return urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")


def test_a_token_names_its_user_and_needs_no_csrf_token(issuer, client):
    learner = bearer(issuer.token(name="Learner One", aud=["other", "stepwise"], scope="stepwise.admins"))
    assert client.get("/auth/user", headers=learner).json()["givenName"] == "Learner"
    assert client.patch("/admin/ChatSettings", json={}, headers=learner).status_code == 403
    for scopes in ({"scope": "openid stepwise.admin"}, {"scp": ["stepwise.admin"]}):
        assert client.patch("/admin/ChatSettings", json={}, headers=bearer(issuer.token(**scopes))).is_success


@pytest.mark.parametrize(
    "claims",
    [
        {"iss": "https://other.example"},
        {"iss": None},
        {"aud": "other"},
        {"aud": None},
        {"aud": "stepwise.x"},
        {"exp": 1},
        {"exp": None},
        {"exp": "never"},
        {"nbf": 2**40},
        {"sub": None},
        {"sub": ""},
        {"sub": 7},
        {"sub": "a" * 256},
        {"grant_type": "client_credentials"},
        {"gty": "client-credentials"},
        {"idtyp": "app"},
        {"client_id": "learner-1"},
        {"oid": "learner-1"},
        {"preferred_username": "service-account-ci"},
        {"events": {}},
    ],
    ids=str,
)
def test_other_tokens_are_refused_with_the_reason(issuer, client, claims):
    response = client.get("/admin/ChatSettings", headers=bearer(issuer.token(**claims)))
    assert (response.status_code, response.json()) == (401, {"error": "unauthenticated"})
    assert 'error="invalid_token"' in response.headers["www-authenticate"]


@pytest.mark.filterwarnings("ignore::joserfc.errors.SecurityWarning")
def test_only_the_issuers_own_keys_count(issuer, client):
    public_key_as_secret = OctKey.import_key(issuer.key.as_dict()["n"], {"kid": "key-1"})
    with TokenIssuer() as stranger:
        tokens = [
            f"{segment({'alg': 'none', 'kid': 'key-1'})}.{issuer.token().split('.')[1]}.",
            issuer.token(key=public_key_as_secret, header={"alg": "HS256"}),
            issuer.token(key=stranger.key, header={"jku": f"{stranger.origin}/token_keys"}),
        ]
        assert [client.get("/auth/user", headers=bearer(token)).status_code for token in tokens] == [401] * 3
        assert not stranger.requests


JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["RS256", "ES256", "key-1", "b64"]), st.lists, max_leaves=3
)


@given(
    st.dictionaries(st.sampled_from(["alg", "kid", "crit", "b64", "jwk"]), JSON) | JSON,
    JSON,
    st.binary(max_size=8),
)
def test_a_malformed_token_is_only_refused(client, header, claims, signature):
    token = f"{segment(header)}.{segment(claims)}.{signature.hex()}"
    assert client.get("/auth/user", headers=bearer(token)).status_code == 401


@pytest.fixture
def clock(monkeypatch):
    """Assign to `now` to let time pass for the key cache."""

    class Clock:
        now = 1e6

        def monotonic(self):
            return self.now

    monkeypatch.setattr(issuer_module, "time", clock := Clock())
    return clock


def verifier(issuer):
    trusting = Issuer(configured_trust(SignIn(issuer=issuer.origin, client_id="stepwise")))
    return lambda token: anyio.run(trusting.verify, token)["sub"]


def test_a_new_key_is_learned_but_unknown_keys_cause_no_flood(clock):
    with TokenIssuer() as issuer:
        verify, old_token = verifier(issuer), issuer.token()
        verify(old_token)
        issuer.key = new_key("key-2")
        clock.now += 6
        assert verify(issuer.token()) == "learner-1"
        for _ in range(20):
            with pytest.raises(InvalidToken):
                verify(old_token)
        assert len(issuer.key_requests()) == 2


def test_a_withdrawn_key_stops_working(clock):
    with TokenIssuer() as issuer:
        verify, token = verifier(issuer), issuer.token()
        verify(token)
        issuer.key = new_key("key-2")
        clock.now += 601
        with pytest.raises(InvalidToken):
            verify(token)


def test_known_keys_last_through_an_outage_but_not_for_ever(clock):
    with TokenIssuer() as issuer:
        verify, token = verifier(issuer), issuer.token()
        verify(token)
        issuer.stop()
        clock.now += 3600
        assert verify(token) == "learner-1"
        clock.now += 24 * 3600
        with pytest.raises(IssuerUnavailable):
            verify(token)
        issuer.start()
        clock.now += 6
        assert verify(token) == "learner-1"


def test_a_provider_under_another_name_is_not_trusted():
    with TokenIssuer() as issuer, pytest.raises(IssuerUnavailable, match="calls itself"):
        issuer.discovery = {"issuer": "https://other.example"}
        verifier(issuer)(issuer.token(iss="https://other.example"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"issuer": "http://id.example", "client_id": "a"}, "https://"),
        ({"issuer": "https://id.example"}, "client_id"),
    ],
)
def test_an_unsafe_issuer_is_refused_at_the_start(options, message):
    with pytest.raises(StepwiseError, match=message):
        configured_trust(SignIn(**options))


@pytest.fixture(scope="module")
def xsuaa(issuer, tmp_path_factory):
    names = {"clientid": "sb-learn!t1", "xsappname": "learn!t1", "identityzone": "acme", "zoneid": "zone-1"}
    key = names | {"url": issuer.origin, "uaadomain": f"127.0.0.1:{issuer.port}", "clientsecret": "secret"}
    env = {
        "VCAP_SERVICES": json.dumps({"xsuaa": [{"credentials": key}]}),
        "VCAP_APPLICATION": '{"space_name": "dev"}',
    }
    with running_site(sample_home(tmp_path_factory.mktemp("home")), env=env, dev_login=False) as site:
        yield site


def xsuaa_token(issuer, **claims):
    usual = {"iss": f"{issuer.origin}/oauth/token", "aud": ["openid", "learn!t1"], "cid": "sb-router!t2"}
    return issuer.token(header={"jid": "an XSUAA header"}, **usual | {"iat": int(time.time())} | claims)


@pytest.mark.parametrize(
    ("claims", "status"),
    [
        ({"scope": ["learn!t1.Admin"]}, 200),
        ({"scope": ["learn!t1.Admin"], "iss": "http://acme.localhost:8080/uaa/oauth/token"}, 200),
        ({"scope": ["learn!t1.Admin"], "aud": []}, 200),
        ({"scope": ["other!t2.Admin", "Admin"]}, 403),
        ({"aud": ["learn!t1.tutorials"]}, 403),
        ({"aud": ["openid"], "cid": "sb-learn!t1"}, 403),
        ({"aud": ["other!t2"]}, 401),
        ({"iss": "http://rival.localhost:8080/uaa/oauth/token"}, 401),
        ({"scope": ["learn!t1.Admin"], "grant_type": "client_credentials"}, 401),
        ({"jti": "0123-r"}, 401),
    ],
    ids=str,
)
def test_xsuaa_tokens_follow_its_audience_and_scope_rules(issuer, xsuaa, claims, status):
    assert (
        xsuaa.client().get("/admin/ChatSettings", headers=bearer(xsuaa_token(issuer, **claims))).status_code
        == status
    )
    assert {"zid": "zone-1"} in [request.query for request in issuer.key_requests()]


def test_a_browser_signs_in_through_xsuaa_with_the_access_tokens_scopes(issuer, xsuaa):
    client = xsuaa.client()
    asked = dict(parse_qsl(urlsplit(client.get("/login").headers["location"]).query))
    issuer.token_reply = {
        "token_type": "bearer",
        "access_token": xsuaa_token(issuer, scope=["openid", "learn!t1.Admin"]),
        "id_token": xsuaa_token(issuer, aud=["sb-learn!t1"], scope=["openid"], nonce=asked["nonce"]),
    }
    client.get("/auth/callback", params={"state": asked["state"], "code": "code-1"})
    user = client.get("/auth/user").json()
    assert user["isAdmin"] and user["environment"]["space"] == "dev" and "scope" not in asked
