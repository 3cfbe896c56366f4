"""Runs Dagster's code server, UI and daemon beside the site.

A keeper process leads their process group and reads a pipe from `stepwise up`. However that ends, even
by SIGKILL, the pipe closes and the keeper takes the whole group down, runs included.
"""

import logging
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import RotatingFileHandler
from pathlib import Path

import yaml
from filelock import FileLock, Timeout

from core.errors import StepwiseError
from core.home import Home
from pipelines.instance import DEFINITIONS_MODULE, dagster_environment, open_instance

# The UI has no login, and can start runs.
HOST = "127.0.0.1"
STOP_SECONDS = 10
RESTART_SECONDS = 5
LOG_BYTES = 5_000_000

_COLOURS = re.compile(r"\x1b\[[0-9;]*m")


def log_file(home: Home) -> Path:
    return home.folder("dagster") / "services.log"


@contextmanager
def dagster_services(home: Home, port: int) -> Iterator[str]:
    """Yield the UI's address at once; it answers some seconds later."""
    lock = FileLock(home.folder("dagster") / "up.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise StepwiseError(
            f"Stepwise is already up in {home.path}; `stepwise serve` adds a server."
        ) from None
    try:
        port = _unused(port)
        with subprocess.Popen(
            [sys.executable, "-m", __name__, str(port)],
            stdin=subprocess.PIPE,
            # Dagster reads .env files and modules from its working folder, so it gets one without any.
            cwd=home.folder("dagster"),
            env=os.environ | dagster_environment(home),
            start_new_session=True,
        ):
            yield f"http://{HOST}:{port}"
    finally:
        lock.release()


def _unused(port: int) -> int:
    try:
        with socket.create_server((HOST, port)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        raise StepwiseError(f"Port {port} is in use; choose another with --dagster-port.") from error


class _Keeper:
    def __init__(self, home: Home, port: str) -> None:
        self._home = home
        self._port = port
        self._scratch = Path(tempfile.mkdtemp(prefix="stepwise-"))  # A socket's path must be short.
        self._stopping = threading.Event()
        self._starting = threading.Lock()
        self._children: dict[str, subprocess.Popen[bytes]] = {}
        self._output, self._childrens_output = os.pipe()

    def run(self) -> None:
        os.nice(5)  # Learners' requests come before the pipeline's work.
        signal.signal(signal.SIGTERM, lambda *_: self._stopping.set())
        copier = threading.Thread(target=self._copy_output, daemon=True)
        copier.start()
        for work in (self._watch_parent, self._start):
            threading.Thread(target=work, daemon=True).start()
        self._stopping.wait()
        with self._starting:
            os.close(self._childrens_output)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        os.killpg(0, signal.SIGTERM)
        copier.join(1)  # The output ends when the last of them has gone.
        if code_server := self._children.get("code server"):
            code_server.terminate()  # After one signal it still waits for a client to dismiss it.
        copier.join(STOP_SECONDS)
        shutil.rmtree(self._scratch, ignore_errors=True)
        os.killpg(0, signal.SIGKILL)

    def _watch_parent(self) -> None:
        os.read(sys.stdin.fileno(), 1)
        self._stopping.set()

    def _start(self) -> None:
        # One code server for both. Left to itself, the daemon would load a new one every minute.
        code_socket, workspace = self._scratch / "code", self._scratch / "workspace.yaml"
        location = {"socket": str(code_socket), "location_name": "stepwise"}
        workspace.write_text(yaml.safe_dump({"load_from": [{"grpc_server": location}]}))
        code = ["-m", DEFINITIONS_MODULE, "--socket", str(code_socket)]
        self._keep("code server", "dagster", "api", "grpc", *code)
        self._create_tables()
        while not code_socket.exists():
            time.sleep(0.1)
        self._keep("daemon", "dagster._daemon", "run", "-w", workspace)
        self._keep("UI", "dagster_webserver", "-w", workspace, "--host", HOST, "--port", self._port)

    def _create_tables(self) -> None:
        """The daemon and the UI would race to do it."""
        try:
            open_instance(self._home).dispose()
        except Exception as error:  # They fail the same way, and are restarted until it is mended.
            print(f"Dagster's storage cannot be opened ({type(error).__name__}).", file=sys.stderr)

    def _keep(self, name: str, *arguments: str | Path) -> None:
        threading.Thread(target=self._run_until_stopped, args=[name, arguments], daemon=True).start()

    def _run_until_stopped(self, name: str, arguments: tuple[str | Path, ...]) -> None:
        while True:
            with self._starting:
                if self._stopping.is_set():
                    return
                self._children[name] = subprocess.Popen(
                    [sys.executable, "-m", *arguments],
                    stdin=subprocess.DEVNULL,
                    stdout=self._childrens_output,
                    stderr=subprocess.STDOUT,
                )
            self._children[name].wait()
            if not self._stopping.wait(RESTART_SECONDS):
                print(
                    f"Dagster's {name} stopped and is restarted; see {log_file(self._home)}.", file=sys.stderr
                )

    def _copy_output(self) -> None:
        log = RotatingFileHandler(log_file(self._home), maxBytes=LOG_BYTES, backupCount=1, encoding="utf-8")
        for line in os.fdopen(self._output, errors="replace"):
            log.emit(logging.makeLogRecord({"msg": _COLOURS.sub("", line.rstrip())}))


if __name__ == "__main__":
    _Keeper(Home(), sys.argv[1]).run()
