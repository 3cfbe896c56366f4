"""Installed as users install it, far from the checkout, with none of the development packages."""

import os
import re
import signal
import subprocess

import httpx2
import pytest

from tests.support.needs import ROOT, program, require
from tests.support.provider import ScriptedProvider
from tests.support.site import eventually, fetch_csrf_token

PYTHONS = os.environ.get("STEPWISE_TEST_PYTHONS", "").split(",")
QUESTION = {"messages": [{"role": "user", "content": "How do I resolve a merge conflict?"}]}


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.mark.parametrize("origin", ["wheel", "git"])
@pytest.mark.parametrize("python", PYTHONS, ids=os.path.basename)
def test_ingest_and_demo_run_from_an_install(tmp_path, source, python, origin):
    require(python, "set STEPWISE_TEST_PYTHONS=3.11,3.13 to install and run on those")
    uv, environment, elsewhere = program("uv"), tmp_path / "environment", tmp_path / "elsewhere"
    elsewhere.mkdir()
    requirement = f"git+{ROOT.as_uri()}@{run('git', 'rev-parse', 'HEAD', cwd=ROOT).strip()}"
    if origin == "wheel":
        run(uv, "build", "--quiet", "--out-dir", tmp_path / "dist", ROOT)
        (requirement,) = (tmp_path / "dist").glob("*.whl")
    run(uv, "venv", "--quiet", "--python", python, environment)
    run(uv, "pip", "install", "--quiet", "--python", environment, requirement, cwd=elsewhere)
    assert not list(environment.glob("lib/*/site-packages/data"))
    stepwise = environment / "bin" / "stepwise"

    assert "2 tutorials and 5 steps" in run(stepwise, "ingest", source, cwd=elsewhere)
    assert run(stepwise, "search", "patch a puncture", cwd=elsewhere).startswith("[bicycle #2]")
    run(stepwise, "report", cwd=elsewhere)

    log, command = tmp_path / "demo.log", [stepwise, "demo", "--port", "0", "--dagster-port", "0"]
    with ScriptedProvider() as provider, log.open("w") as output:
        provider.queue("Edit the file.")
        demo = subprocess.Popen(command, cwd=elsewhere, env=os.environ | provider.env, stdout=output)
        try:
            printed = eventually(
                lambda: re.search(r"Site +(\S+).*Dagster +(\S+)", log.read_text(), re.S), 180
            )
            with httpx2.Client(base_url=printed[1], timeout=60, trust_env=False) as client:
                eventually(lambda: client.get("/healthz").is_success)
                assert client.get("/tutorials/git-first-commit/").is_success
                assert client.get("/static/stepwise.js").is_success
                client.get("/login?user=learner-1")
                reply = fetch_csrf_token(client).post("/chat/stream", json=QUESTION).text
                assert '"git-branches-and-merges"' in reply
                assert '"done"' in reply
                eventually(lambda: "public_pages" in assets(client, printed[2]), 180)
        finally:
            demo.send_signal(signal.SIGINT)
            assert demo.wait(60) == 0


def assets(client, dagster_url):
    try:
        return client.post(f"{dagster_url}/graphql", json={"query": "{assetNodes {assetKey {path}}}"}).text
    except httpx2.TransportError:
        return ""
