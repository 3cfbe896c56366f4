"""A small real model behind llama.cpp: a server that this project did not write."""

import os
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress

import httpx2

from tests.support import needs

# The first start installs llama.cpp and converts the model.
START_SECONDS = 900


@contextmanager
def real_model():
    """Yields the environment that points Stepwise at it. `STEPWISE_TEST_MODEL_URL` names a running one."""
    if url := os.environ.get("STEPWISE_TEST_MODEL_URL"):
        yield _environment(url)
        return
    needs.require(os.environ.get("CI"), "set STEPWISE_TEST_MODEL_URL to test against a real model")
    with _server() as origin:
        yield _environment(f"{origin}/v1")


def _environment(url):
    # On a busy CPU the model takes minutes to read a long prompt.
    timeouts = {"STEPWISE_PROVIDER_FIRST_BYTE_SECONDS": "600", "STEPWISE_PROVIDER_STALL_SECONDS": "120"}
    return {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "unused", "CHAT_MODEL_NAME": "smollm2", **timeouts}


@contextmanager
def _server():
    script = needs.shared("tools/real-model-server")
    needs.program("micromamba")
    needs.program("uv")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    origin, deadline = f"http://127.0.0.1:{port}", time.monotonic() + START_SECONDS
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            ["bash", script, str(port)], stdout=log, stderr=log, start_new_session=True
        )
        try:
            while not _healthy(origin):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"The model server did not start:\n{log.read()[-2000:].decode()}")
                time.sleep(0.2)
            yield origin
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _healthy(origin):
    try:
        return httpx2.get(f"{origin}/health").is_success
    except httpx2.TransportError:
        return False
