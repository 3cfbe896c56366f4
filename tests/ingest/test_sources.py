import base64
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from core.errors import StepwiseError
from core.ledger.sources import list_sources
from core.source import Source, fill_url_pattern
from pipelines.ingest.freshness import report_if_unchanged
from pipelines.ingest.registering import add_source, register
from tests.support.content import BICYCLE, BREAD, Publisher, secret_question, tutorial, write

PAGE = "# Install\n\nGetting started.\n\n## On Linux\n\nUse apt to install the package.\n"


def git(folder, *arguments):
    identity = ["-c", "user.name=Tests", "-c", "user.email=tests@example.org"]
    return subprocess.run(
        ["git", "-C", folder, *identity, *arguments], check=True, capture_output=True, text=True
    ).stdout


def commit(folder):
    git(folder, "add", "--all")
    git(folder, "commit", "--message", "Change")


@pytest.fixture
def repository(source):
    git(source, "init", "--initial-branch", "main")
    git(source, "commit", "--allow-empty", "--message", "Start")
    commit(source)
    return source


def test_a_git_source_is_fetched_shallowly_and_follows_its_commits(publish, repository):
    assert publish(repository.as_uri()).tutorials == 2
    checkout = publish.path / "checkouts" / "source"
    assert git(checkout, "rev-list", "--count", "HEAD").strip() == "1"

    git(repository, "rm", "-r", "tutorials/bicycle")
    assert report_if_unchanged(publish.home)
    commit(repository)
    assert not report_if_unchanged(publish.home)
    write(checkout / ".git" / "shallow.lock", "left by a killed run")
    assert publish().removed == len(BICYCLE)
    assert report_if_unchanged(publish.home)


@pytest.mark.parametrize("name", ["next", "v2"])
def test_a_git_source_can_follow_a_branch_or_tag(publish, repository, name):
    git(repository, "switch", "--create", "next")
    tutorial(repository, "tea", BREAD)
    commit(repository)
    git(repository, "tag", "--annotate", "v2", "--message", "Release")
    git(repository, "switch", "main")
    add_source(publish.home, Source(name="docs", location=repository.as_uri(), branch=name))
    assert publish().tutorials == 3
    assert report_if_unchanged(publish.home)
    with pytest.raises(StepwiseError, match="has no branch nope"):
        add_source(publish.home, Source(name="docs", location=repository.as_uri(), branch="nope"))


@pytest.fixture
def private_address(repository):
    """The repository over git's own HTTP backend, for those with the token."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if (
                self.headers["Authorization"]
                != f"Basic {base64.b64encode(b'x-access-token:MARKER').decode()}"
            ):
                self.send_error(403)
                return
            path, _, query = self.path.partition("?")
            variables = {"GIT_PROJECT_ROOT": repository.parent, "GIT_HTTP_EXPORT_ALL": "1", "PATH_INFO": path}
            variables |= {"QUERY_STRING": query, "REQUEST_METHOD": self.command}
            variables["CONTENT_TYPE"] = self.headers.get("Content-Type", "")
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = subprocess.run(
                [shutil.which("git"), "http-backend"], input=body, env=variables, capture_output=True
            )
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + reply.stdout)

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/source"
        server.shutdown()


def test_a_token_comes_from_the_environment_and_is_stored_nowhere(publish, private_address, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "MARKER")
    assert "403" in register(publish.home, [private_address])[0]
    add_source(publish.home, Source(name="docs", location=private_address, token_env="GITHUB_TOKEN"))
    assert publish().tutorials == 2
    assert not any(b"MARKER" in path.read_bytes() for path in publish.path.rglob("*") if path.is_file())


def test_credentials_in_an_address_are_refused_without_repeating_them(publish):
    with pytest.raises(StepwiseError, match="token-env") as refusal:
        register(publish.home, ["https://me:MARKER@127.0.0.1/docs.git"])
    assert "MARKER" not in str(refusal.value)


def test_a_mistyped_location_is_not_registered(publish, source, tmp_path):
    (refusal,) = register(publish.home, [str(source), str(tmp_path / "sorce")])
    assert "sorce is not a folder" in refusal
    assert [each.name for each in list_sources(publish.home.ledger)] == ["source"]


def test_folders_of_one_name_become_two_sources(publish, tmp_path):
    write(tmp_path / "one/docs/first.md", PAGE)
    write(tmp_path / "two/docs/second.md", PAGE)
    assert publish(tmp_path / "one/docs", tmp_path / "two/docs", f"{tmp_path}/one/docs/").tutorials == 2
    assert [each.name for each in list_sources(publish.home.ledger)] == ["docs", "two-docs"]


def test_tutorial_folders_are_found_at_any_depth_and_by_their_only_page(publish, source):
    page = (source / "tutorials/bread/bread.md").read_text()
    write(source / "tutorials/2030/01/Old_One/Old_One.md", page)
    write(source / "tutorials/deploy/deply.md", page)
    write(source / "tutorials/bread/notes.md", "Notes.")
    write(source / "tutorials/bread/code/README.md", "Sample code.")
    write(source / "tutorials/bread/.vr", "")
    write(source / "README.md", "About this repository.")
    assert publish(source).findings.problems == []
    assert list(publish.catalog.tutorials) == ["bicycle", "bread", "deploy", "old_one"]


@pytest.mark.parametrize(
    ("folder", "slugs"), [("tutorials", ["bicycle", "bread"]), ("tutorials/bread", ["bread"])]
)
def test_a_part_of_a_repository_is_read_as_tutorials_too(publish, source, folder, slugs):
    write(source / "tutorials/bread/rules.vr", secret_question(1, "gluten"))
    publish(source / folder)
    assert list(publish.catalog.tutorials) == slugs
    assert publish.catalog.specs("bread").answers


def test_ordinary_documentation_with_options(publish, tmp_path):
    site = tmp_path / "site"
    for name in ("Guide/Install.md", "tutorials/first.mdx", "node_modules/x.md", ".github/x.md", "old/x.md"):
        write(site / "docs" / name, PAGE if "Install" in name else "# Other\n\n## Part\n\nText.\n")
    write(site / "docs/Guide/Install.rules.vr", secret_question(1, "apt"))
    write(site / "docs/soon.md", f"---\ndraft: true\n---\n{PAGE}")
    pattern = "https://docs.example.org/{path}/#{anchor}"
    add_source(
        publish.home,
        Source(name="site", location=str(site), root="docs", exclude=("old",), url_pattern=pattern),
    )

    skipped = publish().findings.skipped
    assert list(publish.catalog.tutorials) == ["guide-install", "tutorials-first"]
    assert sorted(skipped.values()) == [
        "draft",
        "hidden folder",
        "left out by the source's patterns",
        "vendored folder",
    ]
    assert publish.catalog.specs("guide-install").answers[0].correct_answer == "apt"
    assert (
        publish.catalog.search_steps("install with apt")[0].url
        == "https://docs.example.org/Guide/Install/#on-linux"
    )


def test_a_root_cannot_leave_its_source(publish, source):
    with pytest.raises(StepwiseError, match="lies outside"):
        add_source(publish.home, Source(name="docs", location=str(source / "tutorials"), root=".."))


def test_a_home_inside_the_source_is_not_content(publish, tmp_path):
    write(tmp_path / "install.md", PAGE)
    write(publish.path / "notes.md", PAGE)
    assert publish(tmp_path).tutorials == 1
    assert report_if_unchanged(publish.home)


@pytest.mark.parametrize(
    ("pattern", "path", "address"),
    [
        ("/{path}/#{anchor}", "guide/index.md", "/guide/"),
        ("https://example.org/{path}/", "README.md", "https://example.org/"),
        ("/{path}.html", "guide/index.md", "/guide/index.html"),
        ("/{path}", "a b/c?.md", "/a%20b/c%3F"),
    ],
)
def test_url_patterns(pattern, path, address):
    assert fill_url_pattern(pattern, slug="slug", path=path) == address


def test_a_home_may_have_any_name(tmp_path, source):
    publish = Publisher(tmp_path / "it's [a] *home 100% é")
    publish(source)
    tutorial(source, "bread", BICYCLE)
    assert publish().removed == len(BREAD)
    assert publish.found("open the quick release")
