"""What the benchmarks share: corpora, ingested homes, the peers and whole-process timing."""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from bench.larger_corpus import write_larger_corpus

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
QUESTIONS = SHARED / "eval" / "retrieval-dev.jsonl"
WORK = Path(os.environ.get("STEPWISE_BENCH_DIR", ROOT / "bench" / ".work"))
STEPWISE = str(Path(sys.executable).with_name("stepwise"))

PEER_PACKAGES = [
    "cocoindex",
    "llama-index-core",
    "llama-index-vector-stores-duckdb",
    "llama-index-llms-openai-like",
    "fastapi",
    "uvicorn[standard]",
    "onnxruntime",
    "tokenizers<1",
    "huggingface_hub",
    "duckdb-extensions",
    "duckdb-extension-json",
    "duckdb-extension-fts",
]
_PREPARE_PEERS = """
from duckdb_extensions import import_extension
from huggingface_hub import snapshot_download
import_extension("json"), import_extension("fts"), snapshot_download("Xenova/all-MiniLM-L6-v2")
"""

# Installed programs start from cached bytecode, so they are timed that way.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@dataclass(frozen=True)
class Timed:
    seconds: float
    megabytes: float
    output: str


def timed(*command: object, stdin: str = "") -> Timed:
    """Run a program to its end: wall time from start to exit, and its peak resident memory."""
    with tempfile.TemporaryFile("w+") as source, tempfile.TemporaryFile("w+") as output:
        source.write(stdin)
        source.seek(0)
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdin=source, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        output.seek(0)
        return Timed(seconds, usage.ru_maxrss / 1024, output.read())


def scratch() -> Path:
    WORK.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=WORK, prefix="scratch-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def kept(name: str, build) -> Path:
    """A folder under WORK that `build` fills once. Delete it to have it built again."""
    folder, ready = WORK / name, WORK / f"{name}.ready"
    if not (folder.exists() and ready.exists()):
        shutil.rmtree(folder, ignore_errors=True)
        WORK.mkdir(parents=True, exist_ok=True)
        build(folder)
        ready.touch()
    return folder


def corpus(scale: int = 1) -> Path:
    if scale == 1:
        return SHARED / "corpus"
    return kept(f"corpus-{scale}", lambda folder: write_larger_corpus(corpus(), folder, scale))


def sources(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_dir())


def corpus_home(scale: int = 1) -> Path:
    """A scratch copy of a home with the corpus published."""
    ingested = kept(
        f"home-{scale}", lambda home: timed(STEPWISE, "ingest", "--home", home, *sources(corpus(scale)))
    )
    return Path(shutil.copytree(ingested, scratch() / "home"))


def peers_python() -> Path:
    def install(folder: Path) -> None:
        timed("uv", "venv", "--quiet", "--python", sys.executable, folder)
        # NLTK, which LlamaIndex uses, refuses hard-linked files.
        options = ["--quiet", "--link-mode=copy", "--compile-bytecode", "--python", folder]
        timed("uv", "pip", "install", *options, *PEER_PACKAGES)
        timed(folder / "bin" / "python", "-c", _PREPARE_PEERS)

    return kept("peers", install) / "bin" / "python"


def peer(name: str, *arguments: object) -> Timed:
    return timed(peers_python(), SHARED / "peers" / f"{name}_peer.py", *arguments)


def llamaindex_state() -> Path:
    """A scratch copy of the LlamaIndex peer's store of the corpus."""
    state = kept("llamaindex", lambda folder: peer("llamaindex", "ingest", corpus(), folder))
    return Path(shutil.copytree(state, scratch() / "llamaindex"))


def print_table(header, rows) -> None:
    print("| " + " | ".join(header) + " |")
    print("|" + "---|" * len(header))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
