"""Homes with content, and a real `stepwise serve` on top of one.

with running_site(sample_home(tmp_path / "home", access="private"), settings={"enabled": True}) as site:
    site.client("learner-1").post("/chat/stream", json=...)
"""

import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
from filelock import FileLock

from core.home import Home
from core.ledger.settings import update_settings
from tests.support.needs import ROOT
from tests.support.postgres import free_port

SAMPLE = ROOT / "data" / "sample"
STEPWISE = str(Path(sys.executable).with_name("stepwise"))

_SHAPES_A_HOME = (
    "data/sample",
    "parsers",
    "core/catalog",
    "core/ledger",
    "pipelines/ingest",
    "pipelines/graph",
)


def stepwise(*arguments, env=None, **options):
    """Run the command, and return the finished process with its output as text."""
    command = [STEPWISE, *map(str, arguments)]
    return subprocess.run(
        command, env=os.environ | (env or {}), capture_output=True, text=True, timeout=600, **options
    )


def write_config(path, **config):
    """Write the home's stepwise.toml. A dict is a table: `signin={"issuer": ...}`."""
    path.mkdir(parents=True, exist_ok=True)
    (path / "stepwise.toml").write_text(
        "".join(f"{name} = {_toml(value)}\n" for name, value in config.items())
    )
    return path


def _toml(value):
    if not isinstance(value, dict):
        return json.dumps(value)
    return "{" + ", ".join(f"{json.dumps(name)} = {_toml(each)}" for name, each in value.items()) + "}"


def ingested_home(path, source, *, env=None, **config):
    if config:
        write_config(path, **config)
    finished = stepwise("ingest", source, "--home", path, env=env)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return path


def sample_home(path, **config):
    """A home of its own with the sample published. Its ledger is SQLite; for `ledger_url`, ingest afresh."""
    answers = config.get("answers", "browser")
    cache = Path(tempfile.gettempdir()) / f"stepwise-test-homes-{os.getuid()}"
    cache.mkdir(mode=0o700, exist_ok=True)
    with FileLock(cache / "lock"):
        original = cache / f"{_content_digest()}-{answers}"
        if not original.exists():
            for old in sorted(cache.glob("*-*"), key=os.path.getmtime)[:-4]:
                shutil.rmtree(old)
            shutil.rmtree(cache / "new", ignore_errors=True)
            ingested_home(cache / "new", SAMPLE, answers=answers).rename(original)
        left_out = shutil.ignore_patterns("dagster", "secret.*", "*.lock")
        shutil.copytree(original, path, dirs_exist_ok=True, ignore=left_out)
    return write_config(path, **config)


def _content_digest():
    digest = hashlib.sha256(str(ROOT).encode())
    for file in sorted(file for folder in _SHAPES_A_HOME for file in (ROOT / folder).rglob("*")):
        if file.is_file() and file.suffix != ".pyc":
            digest.update(str(file).encode() + file.read_bytes())
    return digest.hexdigest()[:16]


def eventually(condition, seconds=60):
    """Wait for `condition()` to give something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return value


class Site:
    """`home` is the folder, and `ledger` its opened ledger."""

    def __init__(self, home, command, env, port):
        self.home, self.port, self.url = Path(home), port, f"http://127.0.0.1:{port}"
        self._command = [STEPWISE, *map(str, command), "--home", str(home), "--port", str(port)]
        self._env, self._clients, self._deployment = env, [], Home(home)
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        self.process = None

    @property
    def ledger(self):
        return self._deployment.ledger

    def start(self):
        self.process = subprocess.Popen(
            self._command,
            env=os.environ | self._env,
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
            start_new_session=True,
        )
        anonymous = self.client()
        eventually(lambda: self._answers(anonymous), seconds=180)

    def _answers(self, client):
        assert self.process.poll() is None, f"the server ended:\n{self.log()}"
        with suppress(httpx2.TransportError):
            return client.get("/healthz", timeout=2)

    def log(self):
        return os.pread(self._log.fileno(), 1 << 26, 0).decode(errors="replace")

    def client(self, user=None, admin=False):
        """Anonymous, or signed in with the development login and sending its CSRF token."""
        client = httpx2.Client(base_url=self.url, timeout=60, trust_env=False, verify=False)
        self._clients.append(client)
        if user or admin:
            client.get("/login", params={"user": user or "admin-1"} | ({"admin": 1} if admin else {}))
            fetch_csrf_token(client)
        return client

    def set(self, **settings):
        update_settings(self.ledger, settings)

    def kill(self):
        """As a crash would."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def stop(self):
        self.process.terminate()
        try:
            return self.process.wait(60)
        finally:
            self.kill()

    def restart(self):
        self.stop()
        self.start()

    def close(self):
        for client in self._clients:
            client.close()
        if self.process:
            self.stop()
        self._log.close()


def fetch_csrf_token(client):
    """From now on the client sends it. Where guests are welcome, this also makes the client one."""
    response = client.get("/auth/user", headers={"x-csrf-token": "fetch"})
    client.headers["x-csrf-token"] = response.raise_for_status().headers["x-csrf-token"]
    return client


@contextmanager
def running_site(home, *, env=None, workers=1, dev_login=True, settings=None, port=None, command=("serve",)):
    command = [
        *command,
        *(["--workers", workers] if workers > 1 else []),
        *(["--dev-login"] if dev_login else []),
    ]
    site = Site(home, command, env or {}, port or free_port())
    try:
        if settings:
            site.set(**settings)
        site.start()
        yield site
    finally:
        site.close()
