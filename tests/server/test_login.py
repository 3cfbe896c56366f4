import pytest

from tests.server.conftest import DOCS_ORIGIN
from tests.support.site import eventually, fetch_csrf_token, running_site, sample_home, stepwise

LOCAL = {"id": "local", "label": "LOCAL", "space": None}
HELLO = {"messages": [{"role": "user", "content": "How do I commit?"}]}


def test_a_visitor_is_signed_out(site):
    response = site.client().get("/auth/user")
    assert (response.status_code, response.json()) == (401, {"authenticated": False, "environment": LOCAL})


def test_the_development_login_signs_in_and_returns(site):
    client = site.client()
    response = client.get(
        "/login", params={"user": "learner-1", "name": "Zoë", "returnTo": "/a/?joule=open&b=%26"}
    )
    assert (response.status_code, response.headers["location"]) == (302, "/a/?joule=open&b=%26")
    assert {"HttpOnly", "SameSite=lax", "Max-Age=43200"} <= set(response.headers["set-cookie"].split("; "))
    names = {"id": "learner-1", "userId": "learner-1", "email": "", "givenName": "Zoë", "familyName": ""}
    roles = {"isAdmin": False, "isAuthor": False}
    assert client.get("/auth/user").json() == {"authenticated": True, **names, **roles, "environment": LOCAL}


@pytest.mark.parametrize(("target", "location"), [(f"{DOCS_ORIGIN}/a?b", None), ("//a.example", "/")])
def test_login_returns_only_to_known_origins(site, target, location):
    response = site.client().get("/login", params={"user": "learner-1", "returnTo": target})
    assert response.headers["location"] == (location or target)


def test_the_form_keeps_the_return_address_as_text(site):
    page = site.client().get("/login", params={"returnTo": '/a"><b>'}).text
    assert 'name="returnTo" value="/a&#34;&gt;&lt;b&gt;"' in page


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "site.example"},
        {"host": "localhost.example"},
        {"host": "a.example@localhost"},
        {"host": "[:]"},
        {"x-forwarded-for": "192.0.2.7, 127.0.0.1"},
        {"x-forwarded-host": "site.example"},
    ],
)
def test_the_development_login_is_for_this_machine_only(site, headers):
    response = site.client().get("/login?user=learner-1", headers=headers)
    assert response.status_code == 403 and "set-cookie" not in response.headers
    assert site.client(admin=True).get("/admin/ChatSettings", headers=headers).status_code == 403


@pytest.mark.parametrize("host", ["localhost:8000", "[::1]:8000", "127.0.0.1"])
def test_every_name_of_this_machine_is_accepted(site, host):
    assert site.client().get("/login?user=learner-1", headers={"host": host}).status_code == 302


def test_the_development_login_never_listens_elsewhere(tmp_path):
    finished = stepwise("serve", "--dev-login", "--host", "192.0.2.1", "--home", tmp_path)
    assert finished.returncode == 1 and "--dev-login" in finished.stderr and finished.stderr.count("\n") == 1


def test_a_write_needs_the_csrf_token_of_its_own_login(site):
    client = site.client(admin=True)
    for token in (b"", b"fetch", b"\xe9", site.client(admin=True).headers["x-csrf-token"]):
        response = client.patch("/admin/ChatSettings", json={}, headers={"x-csrf-token": token})
        assert (response.status_code, response.headers["x-csrf-token"]) == (403, "required")
    token = client.head("/admin/", headers={"x-csrf-token": "fetch"}).headers["x-csrf-token"]
    assert client.patch("/admin/ChatSettings", json={}, headers={"x-csrf-token": token}).status_code == 200


def test_an_altered_cookie_is_nobody(site):
    ((name, learner),), ((_, admin),) = (
        site.client("a").cookies.items(),
        site.client(admin=True).cookies.items(),
    )
    mixed = f"{admin.rpartition('.')[0]}.{learner.rpartition('.')[2]}"
    for value in (mixed.encode(), b"", b"..", b"\xff.\xfe.\xfd"):
        cookie = {"cookie": name.encode() + b"=" + value}
        assert site.client().get("/auth/user", headers=cookie).status_code == 401


def test_logging_out_ends_every_copy_of_the_cookie_on_every_server(site):
    client, copy = site.client("learner-1"), site.client()
    copy.cookies.update(client.cookies)
    with running_site(site.home) as other:
        assert copy.get(f"{other.url}/auth/user").status_code == 200
        assert copy.post("/logout").status_code == 403
        assert client.post("/logout").status_code == 200
        assert not client.cookies and copy.get("/auth/user").status_code == 401
        eventually(lambda: copy.get(f"{other.url}/auth/user").status_code == 401)


def test_without_the_development_login_its_cookie_is_worthless(site):
    admin = site.client(admin=True)
    with running_site(site.home, dev_login=False) as real:
        assert admin.get(f"{real.url}/admin/ChatSettings").status_code == 401
        response = real.client().get("/login?user=admin-1&admin=1")
        assert response.status_code == 403 and "set-cookie" not in response.headers
        assert real.client().post("/content/publish").json() == {"error": "Content API not configured"}


def test_an_https_site_has_secure_cookies_that_expire(tmp_path):
    home = sample_home(tmp_path, public_url="https://learn.example.com", signin={"login_hours": 3 / 3600})
    with running_site(home) as site:
        response = site.client().get("/login?user=learner-1")
        cookie, *attributes = response.headers["set-cookie"].split("; ")
        assert cookie.startswith("__Host-") and "Secure" in attributes
        assert "strict-transport-security" in response.headers
        client = site.client()
        assert client.get("/auth/user", headers={"cookie": cookie}).status_code == 200
        eventually(lambda: client.get("/auth/user", headers={"cookie": cookie}).status_code == 401)


def test_a_private_site_shows_nothing_before_login(tmp_path):
    with running_site(sample_home(tmp_path, access="private")) as site:
        visitor, learner = site.client(), site.client("learner-1")
        assert visitor.get("/api/tutorials/git-first-commit").status_code == 401
        assert learner.get("/api/tutorials/git-first-commit").status_code == 200
        page = visitor.get("/tutorials/git-first-commit/?a=b")
        assert page.headers["location"] == "/login?returnTo=%2Ftutorials%2Fgit-first-commit%2F%3Fa%3Db"
        assert visitor.get("/?q=git").status_code == 302
        assert visitor.get("/healthz").status_code == visitor.get("/api/ChatConfig").status_code == 200


def chats_admitted(site, address, attempts):
    """Each by a new guest, who claims a new address ahead of the one that the proxy saw."""
    statuses = []
    for number in range(attempts):
        forwarded = {"x-forwarded-for": f"198.51.100.{number}, {address}"}
        statuses.append(
            fetch_csrf_token(site.client()).post("/chat/stream", json=HELLO, headers=forwarded).status_code
        )
    assert set(statuses) <= {200, 429}
    return statuses.count(200)


@pytest.mark.parametrize("proxies", [[], ["127.0.0.0/8"]])
def test_guests_need_a_budget_and_are_limited_by_their_real_address(tmp_path, proxies):
    home = sample_home(tmp_path, access="guests", signin={"trusted_proxies": proxies})
    with running_site(home, dev_login=False, settings={"enabled": True, "maxRequestsPerUser": 1}) as site:
        guest = fetch_csrf_token(site.client())
        assert guest.get("/auth/user").json()["id"] == guest.get("/auth/user").json()["id"]
        assert guest.get("/admin/ChatSettings").status_code == 403
        for path in ("/chat/stream", "/api/validate-answer", "/api/codecheck"):
            response = guest.post(path, json=HELLO)
            assert (response.status_code, response.json()) == (503, {"error": "disabled"})
        site.set(dailyTokenBudget=1000)
        assert 0 < chats_admitted(site, "192.0.2.1", 25) < 25
        assert chats_admitted(site, "192.0.2.2", 1) == (1 if proxies else 0)
