import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def private_folder(path: Path) -> Path:
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


@contextmanager
def replacing(path: Path, mode: int = 0o600) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` on success, so that readers never see half a file."""
    scratch = path.with_name(f".{os.urandom(8).hex()}.part")
    try:
        yield scratch
        scratch.chmod(mode)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_file(path: Path, content: bytes, mode: int = 0o600) -> None:
    with replacing(path, mode) as scratch:
        scratch.write_bytes(content)
