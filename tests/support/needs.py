"""Tests skip where something they need is missing, except in CI, where that is a failure."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"


def require(condition, reason):
    if condition:
        return
    if os.environ.get("CI"):
        pytest.fail(f"CI may not skip: {reason}")
    pytest.skip(reason)


def shared(name):
    path = SHARED / name
    require(path.exists(), f"../shared/{name} is missing")
    return path


def program(name):
    path = shutil.which(name)
    require(path, f"{name} is not on PATH")
    return path
