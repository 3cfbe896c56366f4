import gc
import json
import re
import shutil
import weakref

import pytest

from core.catalog.reader import Catalog
from core.home import Home
from serving.web.articles import Articles
from tests.pages.rendering import text, texts, tree
from tests.support.site import running_site, write_config

BROWSER = {"accept": "text/html"}
PAGES = [
    "/",
    "/tutorials/hostile/",
    "/missions/ship-a-python-service/",
    "/groups/git-essentials/",
    "/devtoberfest/",
]


def read(site, path, **parameters):
    return tree(site.client().get(path, params=parameters).raise_for_status().text).find("html")


def found(site, **parameters):
    return [link.get("href") for link in read(site, "/", **parameters).iterfind(".//ul[@class='cards']//a")]


def image_address(client):
    return re.search(r'src="(/tutorials/hostile/[^"]+)"', client.get("/tutorials/hostile/").text)[1]


def test_a_tutorial_page_carries_its_context_public_data_and_mounts(site):
    page = read(site, "/tutorials/Git-First-Commit/")
    public = site.client().get("/api/tutorials/git-first-commit").json()
    assert json.loads(page.find(".//script[@id='tutorial-data']").text) == public["steps"]
    context = [page.get(f"data-page-{name}") for name in ("kind", "slug", "title", "step-count")]
    assert context == ["tutorial", "git-first-commit", public["title"], "6"]
    quizzed = [str(step["number"]) for step in public["steps"] if "validation" in step]
    assert quizzed
    assert [
        each.get("data-step") for each in page.iterfind(".//*[@class='step-validation-mount']")
    ] == quizzed
    assert [each.get("data-step") for each in page.iterfind(".//button[@disabled]")] == quizzed


def test_no_page_shows_a_secret_or_a_hidden_block(site):
    catalog = Catalog.current(Home(site.home))
    checked = 0
    for slug in catalog.tutorials:
        shown, specs = text(read(site, f"/tutorials/{slug}/")), catalog.specs(slug)
        secrets = [spec.correct_answer for spec in specs.answers if len(spec.correct_answer) > 15]
        secrets += [spec.reference_solution for spec in specs.code if spec.reference_solution]
        assert not [secret for secret in [*secrets, "Reviewers:"] if secret in shown]
        checked += len(secrets)
    assert checked > 3


@pytest.mark.parametrize("path", PAGES)
def test_pages_have_a_strict_policy_and_load_nothing_from_elsewhere(site, path):
    policy = site.client().get(path).headers["content-security-policy"]
    assert "default-src 'none'; script-src 'self'; style-src 'self'" in policy
    assert "unsafe" not in policy
    page = read(site, path)
    loaded = [
        each.get("src") or each.get("href")
        for tag in ("script", "link")
        for each in page.iter(tag)
        if each.get("id") != "tutorial-data"
    ]
    assert all(site.client().get(address).is_success and address.startswith("/static/") for address in loaded)


def test_the_catalog_is_searched_filtered_and_paged(site):
    assert found(site, q="resolve merge conflicts")[0] in (
        "/tutorials/git-branches-and-merges/",
        "/groups/git-essentials/",
    )
    assert found(site, type="mission") == ["/missions/ship-a-python-service/"]
    assert found(site, level="Advanced") == ["/tutorials/deploy-a-python-service/"]
    assert found(site, tag=["language>python", "topic>deployment"], type="tutorial") == found(
        site, level="advanced"
    )
    first, second = found(site), found(site, page=2)
    assert (len(first), len({*first, *second})) == (24, 32)
    assert found(site, page=999) == second


@pytest.mark.parametrize(
    "query",
    ["page=-1", "page=²", "page=" + "9" * 5000, "q=%00%ff", "q=" + "a+" * 9000, "tag=x&type=y"],
    ids=range(6),
)
def test_odd_queries_get_a_page(site, query):
    assert site.client().get(f"/?{query}").status_code == 200


def test_a_mission_lists_its_tutorials_and_alternatives(site):
    page = read(site, "/missions/ship-a-python-service/")
    assert page.get("data-altgroups-count") == "1"
    assert len(page.findall(".//*[@data-tutorial-title]")) == 7
    assert texts(page, ".//*[@data-alt-group='2-data']//p[@class='eyebrow']") == [
        "Query a database",
        "Search logs",
    ]


def test_only_images_that_the_tutorial_shows_are_served(site):
    client = site.client()
    address = image_address(client)
    image = client.get(address)
    assert image.headers["content-type"] == "image/svg+xml"
    assert "sandbox" in image.headers["content-security-policy"]
    assert image.headers["cache-control"].startswith("public")
    others = [
        f"/tutorials/hostile/{name}" for name in ("rules.vr", "unused.png", "hostile.md", "..%2f..%2fledger")
    ]
    for path in [*others, address.replace("hostile", "z1"), "/static/..%2froutes.py", "/preview/revision"]:
        assert client.get(path).status_code == 404, path


def test_browsers_get_a_page_for_what_is_missing_and_other_clients_json(site):
    for path in ("/nowhere", "/tutorials/nowhere/", "/groups/ship-a-python-service/", "/admin/nowhere/"):
        response = site.client().get(path, headers=BROWSER)
        assert (response.status_code, "Page not found" in response.text) == (404, True)
    assert site.client().get("/api/nowhere").json() == {"error": "not_found"}
    assert site.client().get("/api/codecheck").status_code == 405


@pytest.mark.parametrize("path", ["/tutorials/z1?joule=open", "/tutorials/Z1.html?joule=open"])
def test_older_addresses_lead_to_the_page(site, path):
    assert site.client().get(path, headers=BROWSER).headers["location"] == "/tutorials/z1/?joule=open"


def test_the_console_is_for_admins(site):
    assert site.client().get("/admin/costs/").headers["location"] == "/login?returnTo=%2Fadmin%2Fcosts%2F"
    assert site.client("learner-1").get("/admin/").status_code == 403
    assert 'data-page-kind="admin"' in site.client(admin=True).get("/admin/").text


def test_a_private_site_keeps_pages_images_and_search_behind_the_login(published, tmp_path):
    home = write_config(
        shutil.copytree(published, tmp_path / "home"),
        access="private",
        allowed_origins=["https://docs.example"],
    )
    with running_site(home) as private:
        member, stranger = private.client("learner-1"), private.client()
        image = image_address(member)
        for path in (*PAGES, "/?q=git", image, "/nowhere"):
            assert stranger.get(path, headers=BROWSER).headers["location"].startswith("/login?"), path
        assert member.get(image).headers["cache-control"].startswith("private")
        script = stranger.get("/static/stepwise.js", headers={"origin": "https://docs.example"})
        assert script.headers["access-control-allow-origin"] == "https://docs.example"


def test_the_cache_is_bounded_and_keeps_no_catalog_open(published):
    catalog = Catalog.current(Home(published))
    first, second, third = (catalog.page(f"z{number}") for number in (1, 2, 3))
    articles = Articles(max_chars=2 * len(Articles().get(catalog, first).html))
    kept, dropped = articles.get(catalog, first), articles.get(catalog, second)
    assert articles.get(catalog, first) is kept
    articles.get(catalog, third)
    assert articles.get(catalog, first) is kept
    assert articles.get(catalog, second) is not dropped
    reference = weakref.ref(catalog)
    del catalog
    gc.collect()
    assert reference() is None
