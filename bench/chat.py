"""Chat beside LlamaIndex's chat engine: one worker each, on the corpus, with the same scripted provider.

    python -m bench.chat [--scale 1|10] [--seconds N] [--no-baseline]

The provider and the clients run on the same machine as the server, and share its cores.
"""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx2
import psutil

from bench.chat_load import load_on
from bench.common import QUESTIONS, corpus_home, llamaindex_state, peers_python, print_table
from tests.support.provider import API_KEY
from tests.support.site import eventually, free_port, running_site

STREAMS = 200
CLIENTS = 32
WARM_UP_CHATS = 10


@dataclass
class Server:
    url: str
    pid: int
    headers: dict


@contextmanager
def running(command, ready_url, env=None):
    def answers():
        assert process.poll() is None, f"{command} ended"
        with suppress(httpx2.TransportError):
            return httpx2.get(ready_url, trust_env=False).is_success

    with subprocess.Popen(
        map(str, command), env=os.environ | (env or {}), stdout=subprocess.DEVNULL
    ) as process:
        try:
            eventually(answers, seconds=180)
            yield process
        finally:
            process.kill()


class Provider:
    def __init__(self):
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}"
        self.env = {"OPENAI_BASE_URL": f"{self.url}/v1", "OPENAI_API_KEY": API_KEY}

    def streaming(self, tokens, delay):
        options = [self._port, "--tokens", tokens, "--delay", delay]
        return running([sys.executable, "-m", "tests.support.provider", *options], f"{self.url}/stats")

    def calls(self):
        return httpx2.get(f"{self.url}/stats", trust_env=False).json()["calls"]


@contextmanager
def stepwise(provider, scale):
    # The limit and the budget are checked on every request, but are never reached.
    settings = {"enabled": True, "ragEnabled": True, "maxRequestsPerUser": 10**9, "dailyTokenBudget": 10**12}
    with running_site(corpus_home(scale), env=provider.env, settings=settings) as site:
        signed_in = site.client("learner-1").build_request("POST", "/chat/stream").headers
        yield Server(
            site.url, site.process.pid, {name: signed_in[name] for name in ("cookie", "x-csrf-token")}
        )


@contextmanager
def baseline(provider):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [peers_python(), "-P", Path(__file__).with_name("chat_baseline.py"), llamaindex_state(), port]
    with running(command, f"{url}/api/ChatConfig", provider.env) as process:
        yield Server(url, process.pid, {})


@contextmanager
def memory_samples(process):
    samples, stop = [process.memory_info().rss], threading.Event()

    def sample():
        while not stop.wait(0.05):
            samples.append(process.memory_info().rss)

    threading.Thread(target=sample, daemon=True).start()
    try:
        yield samples
    finally:
        stop.set()


async def first_token(load, provider, questions):
    with provider.streaming(tokens=5, delay=0.005):
        await load.in_turn(WARM_UP_CHATS)
        before = provider.calls()
        chats = await load.in_turn(len(questions))
        calls = provider.calls() - before
        async with load_on(provider.url, "/v1/chat/completions", {}, questions) as unaided:
            direct = await unaided.in_turn(len(questions))
    through, alone = (statistics.median(chat.first_token for chat in each) for each in (chats, direct))
    return {
        "Questions answered with citations": f"{sum(c.cited and c.complete for c in chats)} of {len(chats)}",
        "Model calls per question": f"{calls / len(chats):.2f}",
        "Added to the first token, median (ms)": f"{1000 * (through - alone):.1f}",
    }


async def crowd(load, provider, process):
    with provider.streaming(tokens=100, delay=0.04), memory_samples(process) as memory:
        chats, waits = await load.at_once(STREAMS)
    p95 = statistics.quantiles(waits, n=20)[-1]
    return {
        f"{STREAMS} streams at once: errors": sum(not chat.complete for chat in chats),
        f"{STREAMS} streams at once: peak memory (MB)": round(max(memory) / 1e6),
        f"{STREAMS} streams at once: /api/ChatConfig p95 (ms)": f"{1000 * p95:.1f}",
    }


async def throughput(load, provider, process, seconds):
    with provider.streaming(tokens=60, delay=0.002):
        before = sum(process.cpu_times()[:2])
        chats, elapsed = await load.sustained(CLIENTS, seconds)
        cpu_seconds = sum(process.cpu_times()[:2]) - before
    complete = sum(chat.complete for chat in chats)
    return {
        f"Sustained chats per second, {CLIENTS} clients, 60 tokens each": f"{complete / elapsed:.1f}",
        "Sustained: errors": len(chats) - complete,
        "Sustained: server CPU per chat (ms)": f"{1000 * cpu_seconds / len(chats):.1f}",
    }


async def measure(server, provider, questions, seconds):
    process = psutil.Process(server.pid)
    async with load_on(server.url, "/chat/stream", server.headers, questions) as load:
        figures = await first_token(load, provider, questions)
        figures |= await crowd(load, provider, process)
        return figures | await throughput(load, provider, process, seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scale", type=int, choices=(1, 10), default=1, help="the baseline runs at 1 only")
    parser.add_argument("--seconds", type=float, default=20, help="how long the sustained load lasts")
    parser.add_argument("--no-baseline", action="store_true")
    options = parser.parse_args()
    cases = QUESTIONS.read_text().splitlines()
    questions = [case["question"] for case in map(json.loads, cases) if case["relevant"]]
    provider, columns, contenders = Provider(), {}, {"Stepwise": lambda: stepwise(provider, options.scale)}
    if options.scale == 1 and not options.no_baseline:
        contenders["LlamaIndex"] = lambda: baseline(provider)
    for name, start in contenders.items():
        with start() as server:
            columns[name] = asyncio.run(measure(server, provider, questions, options.seconds))
    rows = [[label, *(figures[label] for figures in columns.values())] for label in columns["Stepwise"]]
    print_table(["", *columns], rows)


if __name__ == "__main__":
    main()
