"""No input gives a 500, a crash or a hang, and what is too large is refused within a memory cap."""

import resource
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.faults.learners import FEATURES
from tests.support.content import write
from tests.support.site import running_site, sample_home, stepwise

MEMORY_CAP = 700 * 2**20
HEAD = "---\nparser: v2\n---\n# Title\n### Step\n"
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
PUBLISHER = {"authorization": "Bearer publisher-key"}


@pytest.fixture
def site(tmp_path, provider):
    env = provider.env | {"CONTENT_API_KEY": "publisher-key"}
    settings = FEATURES | {"codeCheckEnabled": True, "branchingEnabled": True, "kgPathBetweenEnabled": True}
    with running_site(sample_home(tmp_path / "home"), env=env, settings=settings) as site:
        yield site


@pytest.mark.parametrize("caller", ["admin", "publisher"])
def test_schemathesis_finds_no_server_error(site, tmp_path, caller):
    if caller == "admin":
        admin = site.client(admin=True)
        cookies = "; ".join(f"{name}={value}" for name, value in admin.cookies.items())
        options = ["-H", f"cookie: {cookies}", "-H", f"x-csrf-token: {admin.headers['x-csrf-token']}"]
        options += ["--exclude-path-regex", "^/(logout|content/)"]
    else:
        options = ["-H", f"authorization: {PUBLISHER['authorization']}", "--include-path-regex", "^/content/"]
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{site.url}/openapi.json", *options]
    command += ["--seed=8", "--max-examples=25", "--checks=not_a_server_error", "--max-redirects=0"]
    command += ["--phases=examples,coverage,fuzzing", "--request-timeout=30", "--no-color"]
    # A feature that is switched off answers 503 by design, and the fuzzer flips the switches.
    write(
        tmp_path / "schemathesis.toml",
        '[checks.not_a_server_error]\nexpected-statuses = ["2xx", "3xx", "4xx", "503"]\n',
    )
    finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=500)
    assert finished.returncode == 0, finished.stdout[-6000:] + finished.stderr
    assert "Traceback" not in site.log()


def test_oversized_and_deeply_nested_bodies_are_refused(site):
    admin, server = site.client(admin=True), psutil.Process(site.process.pid)
    paths = admin.get("/openapi.json").json()["paths"]
    writes = [
        (method, path) for path in paths for method, call in paths[path].items() if "requestBody" in call
    ]
    assert len(writes) >= 10
    for method, path in writes:
        headers = {"content-type": "application/json"} | (PUBLISHER if path.startswith("/content/") else {})

        def status(content, method=method, path=path, headers=headers):
            return admin.request(method, path, content=content, headers=headers).status_code

        assert status(b"[" * 500 + b"]" * 500) == 400, path
        assert status(b'{"a":' * 10_000) in (400, 413), path
        assert status(b" " * 6 * 2**20) == 413, path
        assert status(b" " * 2**16 for _ in range(100)) == 413, path
    assert server.memory_info().rss < MEMORY_CAP


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("tutorials/bread/bread.md", HEAD + "x" * 50_000_000),
        ("tutorials/bread/bread.md", HEAD + "> " * 100_000 + "deep"),
        ("tutorials/bread/bread.md", HEAD + "### Step\n" * 100_000),
        ("tutorials/bread/bread.md", f"---\n{LAUGHS}---\n# Title\n"),
        ("tutorials/bread/rules.vr", "[VALIDATE_1]\n###Rule\nregex\n###Match\n((a{999}){999}){999}\n"),
        ("groups/deep.yaml", "title: Deep\ntutorials: " + "[" * 100_000),
    ],
    ids=["size", "quotes", "steps", "aliases", "pattern", "nesting"],
)
def test_oversized_and_deeply_nested_files_are_refused(source, tmp_path, name, content):
    path = write(source / name, content)
    finished = stepwise(
        *("check", source, "--home", tmp_path / "home"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP)),
    )
    assert (finished.returncode, finished.stderr) == (1, "")
    assert finished.stdout.startswith(f"{path}:")
