"""The service unit's command, behind the nginx example, with only their paths and ports changed."""

import re
import shlex
import socket
import subprocess
import threading

from tests.support.content import write
from tests.support.needs import ROOT, program
from tests.support.provider import ScriptedProvider, text, tool_call
from tests.support.site import STEPWISE, eventually, fetch_csrf_token, free_port, running_site, sample_home

EXAMPLES = ROOT / "docs" / "deploy"
UNIT = (EXAMPLES / "stepwise.service").read_text().replace("/opt/stepwise/bin/stepwise", STEPWISE)


def test_systemd_accepts_the_unit(tmp_path):
    unit = write(tmp_path / "stepwise.service", UNIT)
    finished = subprocess.run([program("systemd-analyze"), "verify", unit], capture_output=True, text=True)
    assert finished.returncode == 0
    assert "stepwise.service" not in finished.stderr


def start_nginx(folder, port, upstream_port):
    certificate = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    certificate += ["-keyout", folder / "key.pem", "-out", folder / "cert.pem"]
    subprocess.run([program("openssl"), *certificate], check=True, capture_output=True)
    example = (EXAMPLES / "nginx.conf").read_text().replace("/etc/ssl/stepwise", str(folder))
    example = example.replace(":8000", f":{upstream_port}").replace("listen 443", f"listen 127.0.0.1:{port}")
    scratch = "".join(
        f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    frame = f"daemon off; master_process off; pid {folder}/pid; events {{}} http {{ access_log off; {scratch}"
    config = write(folder / "nginx.conf", f"{frame}\n{example}}}")
    nginx = subprocess.Popen([program("nginx"), "-e", "stderr", "-c", config])
    eventually(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
    return nginx


def test_chat_streams_through_nginx(tmp_path):
    port, second_turn = free_port(), threading.Event()
    command = shlex.split(re.search(r"^ExecStart=(.*)", UNIT, re.M)[1].replace("3000", "0"))[1:]
    env = dict(re.findall(r"(STEPWISE_SIGNIN\w+)=(\S+)", UNIT))
    home = sample_home(tmp_path / "home", access="guests", public_url=f"https://127.0.0.1:{port}")
    settings = {"enabled": True, "dailyTokenBudget": 10_000}
    with (
        ScriptedProvider() as provider,
        running_site(
            home, env=provider.env | env, dev_login=False, settings=settings, command=command
        ) as site,
    ):
        provider.queue(tool_call("searchTutorials", {"query": "git"}), text("Start here.", hold=second_turn))
        nginx = start_nginx(tmp_path, port, site.port)
        try:
            eventually(lambda: site.client().get("/healthz").is_success)
            guest = site.client()
            guest.base_url = f"https://127.0.0.1:{port}"
            body = {"messages": [{"role": "user", "content": "Where do I start with git?"}]}
            with fetch_csrf_token(guest).stream("POST", "/chat/stream", json=body) as response:
                frames = response.iter_lines()
                # The model has not yet begun its reply, so a buffering proxy would leave this waiting.
                assert '"type":"tool"' in next(frames)
                second_turn.set()
                assert 'data: {"type":"done"}' in list(frames)
        finally:
            second_turn.set()
            nginx.terminate()
            nginx.wait()
