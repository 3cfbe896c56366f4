"""Against oidc-provider-mock; PKCE, which it ignores, and faulty tokens are tested on a stand-in."""

import hashlib
from base64 import urlsafe_b64encode
from urllib.parse import parse_qsl, urlsplit

import httpx2
import pytest

from tests.server.issuers import TokenIssuer, real_issuer
from tests.support.site import fetch_csrf_token, running_site, sample_home

SECRET = "client-secret-0123456789"
USERS = {
    "learner-1": {"email": "learner-1@example.com", "given_name": "Learner", "family_name": "One"},
    "admin-1": {"realm_access": {"roles": ["Admin", "Author"]}},
    "admin-2": {},
    "learner-2": {"realm_access": {"roles": "Not Admin"}, "roles": ["Admin"]},
}


def site_for(issuer, path):
    signin = {"issuer": issuer, "client_id": "stepwise", "role_claim": "realm_access.roles"}
    home = sample_home(path, signin=signin | {"admin_subjects": ["admin-2"]})
    env = {"STEPWISE_SIGNIN_CLIENT_SECRET": SECRET}
    return running_site(home, env=env, dev_login=False, command=["serve", "--access-log"])


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with real_issuer(USERS) as issuer, site_for(f"{issuer}/", tmp_path_factory.mktemp("home")) as running:
        yield running


def query_of(url):
    return dict(parse_qsl(urlsplit(url).query))


def callback_for(client, return_to="/", **form):
    authorization = client.get("/login", params={"returnTo": return_to}).headers["location"]
    return httpx2.post(authorization, data=form, trust_env=False).headers["location"]


def signed_in(site, subject):
    client = site.client()
    assert client.get(callback_for(client, sub=subject)).status_code == 302
    return fetch_csrf_token(client)


def test_signing_in_returns_to_the_page_with_the_users_name(site):
    client = site.client()
    callback = callback_for(client, "/tutorials/a/?joule=open", sub="learner-1")
    assert client.get(callback).headers["location"] == "/tutorials/a/?joule=open"
    user = client.get("/auth/user").json()
    assert [user[name] for name in ("id", "email", "givenName", "familyName")] == [
        "learner-1",
        *USERS["learner-1"].values(),
    ]
    assert "/auth/callback" in site.log()
    assert query_of(callback)["code"] not in site.log() and SECRET not in site.log()


@pytest.mark.parametrize(
    ("subject", "roles"),
    [
        ("admin-1", [True, True]),
        ("admin-2", [True, False]),
        ("learner-1", [False] * 2),
        ("learner-2", [False] * 2),
    ],
)
def test_roles_come_from_the_configured_claim_and_subjects(site, subject, roles):
    client = signed_in(site, subject)
    user = client.get("/auth/user").json()
    assert [user["isAdmin"], user["isAuthor"]] == roles
    assert client.patch("/admin/ChatSettings", json={}).status_code == (200 if roles[0] else 403)


def test_a_callback_works_once_and_only_in_the_browser_that_began_it(site):
    client, other = site.client(), site.client()
    callback = callback_for(client, sub="learner-1")
    other.get("/login")
    assert other.get(callback).status_code == 400 and other.get("/auth/user").status_code == 401
    assert [client.get(callback).status_code for _ in range(2)] == [302, 400]


def test_two_tabs_can_sign_in_at_once(site):
    client = site.client()
    first, second = (callback_for(client, path, sub="learner-1") for path in ("/first", "/second"))
    assert [client.get(each).headers["location"] for each in (first, second)] == ["/first", "/second"]


def test_abandoned_attempts_never_outgrow_a_cookie(site):
    client = site.client()
    for number in range(10):
        path = "/" + "".join(hashlib.sha256(bytes([number, part])).hexdigest() for part in range(31))
        assert len(client.get("/login", params={"returnTo": path}).headers["set-cookie"]) < 4096


def test_a_refusal_or_a_wrong_code_gets_a_page_that_says_so(site):
    client = site.client()
    callback = callback_for(client, sub="learner-1")
    state = query_of(callback)["state"]
    denied = client.get("/auth/callback", params={"state": state, "error": "<b>access_denied"})
    wrong = client.get("/auth/callback", params={"state": state, "code": "wrong"})
    assert denied.status_code == wrong.status_code == 400
    assert "&lt;b&gt;access_denied" in denied.text and "invalid_grant" in wrong.text


def test_after_a_logout_the_provider_is_told_to_ask_again(site):
    client = signed_in(site, "learner-1")
    assert "prompt" not in query_of(client.get("/login").headers["location"])
    client.post("/logout")
    assert query_of(client.get("/login").headers["location"])["prompt"] == "login"


def test_the_development_parameters_do_nothing(site):
    client = site.client()
    assert "/oauth2/authorize" in client.get("/login?user=admin-1&admin=1").headers["location"]
    assert client.get("/auth/user").status_code == 401


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    with TokenIssuer() as issuer, site_for(issuer.origin, tmp_path_factory.mktemp("home")) as running:
        yield issuer, running


def finish_with(issuer, client, access_token="opaque", **claims):
    asked = query_of(client.get("/login").headers["location"])
    id_token = issuer.token(**{"nonce": asked["nonce"]} | claims)
    issuer.token_reply = {"token_type": "Bearer", "access_token": access_token, "id_token": id_token}
    return asked, client.get("/auth/callback", params={"state": asked["state"], "code": "code-1"})


def test_the_code_is_redeemed_with_the_verifier_of_its_challenge(stand_in):
    issuer, site = stand_in
    asked, response = finish_with(issuer, site.client())
    redeemed = dict(
        parse_qsl([each for each in issuer.requests if each.method == "POST"][-1].content.decode())
    )
    challenge = urlsafe_b64encode(hashlib.sha256(redeemed["code_verifier"].encode()).digest()).rstrip(b"=")
    assert (asked["code_challenge_method"], asked["code_challenge"]) == ("S256", challenge.decode())
    assert redeemed["redirect_uri"] == asked["redirect_uri"] == f"{site.url}/auth/callback"
    assert response.status_code == 302


@pytest.mark.parametrize(
    "claims",
    [{"nonce": "other"}, {"nonce": None}, {"aud": "other"}, {"azp": "other"}, {"exp": 1}, {"iss": "other"}],
)
def test_an_id_token_for_anything_else_signs_nobody_in(stand_in, claims):
    issuer, site = stand_in
    client = site.client()
    assert finish_with(issuer, client, **claims)[1].status_code == 400
    assert client.get("/auth/user").status_code == 401


@pytest.mark.parametrize(("subject", "is_admin"), [("learner-1", True), ("learner-2", False)])
def test_roles_in_the_same_users_access_token_count(stand_in, subject, is_admin):
    issuer, site = stand_in
    client = site.client()
    finish_with(issuer, client, issuer.token(sub=subject, realm_access={"roles": ["Admin"]}))
    assert client.get("/auth/user").json()["isAdmin"] is is_admin
