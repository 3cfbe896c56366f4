"""Running the application under uvicorn."""

import errno
import logging
import multiprocessing
import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from sse_starlette.sse import AppStatus
from uvicorn.supervisors import Multiprocess

from core.errors import StepwiseError
from core.home import Home
from core.ledger.settings import read_settings
from core.ledger.snapshots import current_snapshot
from serving.app import create_app
from serving.auth.addresses import is_loopback
from serving.auth.gate import Gate
from serving.logs import configure_logs

log = logging.getLogger(__name__)

GRACE_SECONDS = 20.0


def serve(
    home: Home,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    workers: int = 1,
    dev_login: bool = False,
    access_log: bool = False,
    grace_seconds: float = GRACE_SECONDS,
    on_listening: Callable[[str], None] = lambda url: print(f"Stepwise is at {url}", flush=True),
) -> None:
    """Serve until SIGINT or SIGTERM, then give running requests `grace_seconds` to finish."""
    if dev_login and not is_loopback(host):
        raise StepwiseError(f"--dev-login lets anyone in as an admin, so it cannot listen on {host}.")
    # Here, a bad configuration or ledger is one sentence; in a worker it would be a traceback each.
    advice = list(_advice(home, Gate(home, dev_login=dev_login)))
    configure_logs()
    config = uvicorn.Config(
        partial(_worker_app, home if workers == 1 else home.path, dev_login, grace_seconds),
        factory=True,
        workers=workers,
        ws="none",
        lifespan="on",
        log_config=None,
        access_log=access_log,
        proxy_headers=False,
        server_header=False,
        # Longer than proxies keep idle connections, or they would reuse one just as it closes.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=round(grace_seconds) + 5,
        timeout_worker_healthcheck=60,
    )
    # uvicorn repeats the signal once it has stopped; as an exception, that lets our caller clean up.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with _listen(host, port, config.backlog) as listener, suppress(KeyboardInterrupt):
        on_listening(_url(host, listener.getsockname()[1]))
        for sentence in advice:
            log.warning(sentence)
        if workers == 1:
            uvicorn.Server(config).run([listener])
        else:
            Multiprocess(config, [listener]).run()


def _advice(home: Home, gate: Gate) -> Iterator[str]:
    """What would otherwise look like a broken site."""
    if not current_snapshot(home.ledger, "catalog"):
        yield "Nothing is published yet; `stepwise ingest SOURCE` works while this runs."
    if home.config.access == "guests":
        if read_settings(home.ledger).daily_token_budget is None:
            yield "Guests are refused chat and grading until the setting dailyTokenBudget has a value."
    elif not (gate.dev_login or gate.issuer):
        yield "Nobody can sign in; set signin.issuer, or try things out with --dev-login."


def _listen(host: str, port: int, backlog: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=backlog)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise StepwiseError(f"Port {port} is in use; choose another with --port.") from error
        raise StepwiseError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from error
    # Connections inherit it. Without it, each small frame of a stream could wait for the last one's receipt.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _worker_app(home: Home | Path, dev_login: bool, grace_seconds: float) -> FastAPI:
    """Runs in each worker, after uvicorn has set its signal handlers."""
    configure_logs()
    _let_streams_finish(grace_seconds)
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_stop_after, args=[parent.join], daemon=True).start()
    return create_app(home if isinstance(home, Home) else Home(home), dev_login=dev_login)


def _let_streams_finish(grace_seconds: float) -> None:
    """Left to itself, sse-starlette cuts every stream at the first signal."""
    AppStatus.disable_automatic_graceful_drain()  # type: ignore[no-untyped-call]
    stop_server = signal.getsignal(signal.SIGTERM)
    assert callable(stop_server)

    def stop(number: int, frame: object) -> None:
        # Cut this way, a stream still closes its model call and records the spend.
        cut_streams = threading.Timer(grace_seconds, setattr, [AppStatus, "should_exit", True])
        cut_streams.daemon = True
        cut_streams.start()
        stop_server(number, None)

    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)


def _stop_after(wait: Callable[[], None]) -> None:
    wait()
    os.kill(os.getpid(), signal.SIGTERM)
