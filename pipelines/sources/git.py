"""Shallow, incremental checkouts through the git program."""

import base64
import os
import subprocess
from pathlib import Path

from core.errors import StepwiseError
from core.source import Source

TIMEOUT_SECONDS = 900


def remote_commit(source: Source) -> str:
    ref = source.branch or "HEAD"
    listing = _git(source, "ls-remote", "--", source.location, ref, f"{ref}^{{}}")
    commits = {name: commit for commit, name in map(str.split, listing.splitlines())}
    for name in (ref, f"refs/tags/{ref}^{{}}", f"refs/tags/{ref}", f"refs/heads/{ref}"):
        if name in commits:
            return commits[name]
    raise StepwiseError(f"it has no branch {ref}")


def check_out(source: Source, folder: Path) -> str:
    """Bring `folder` to the tip of the source's branch, and return that commit."""
    repository = folder / ".git"
    # Only one run fetches at a time, so a lock here was left by a killed one.
    for stale in repository.glob("*.lock"):
        stale.unlink()
    git = (f"--git-dir={repository}", f"--work-tree={folder}")
    _git(source, *git, "init", "--quiet")
    _git(source, *git, "fetch", "--quiet", "--depth=1", "--", source.location, source.branch or "HEAD")
    _git(source, *git, "checkout", "--quiet", "--force", "--detach", "FETCH_HEAD")
    _git(source, *git, "clean", "--quiet", "-ffdx")
    return _git(source, *git, "rev-parse", "HEAD").strip()


def _git(source: Source, *arguments: str) -> str:
    try:
        done = subprocess.run(
            ["git", "-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=60", *arguments],
            env=os.environ | {"GIT_TERMINAL_PROMPT": "0"} | _authorization(source),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TIMEOUT_SECONDS,
        )
    except FileNotFoundError as error:
        raise StepwiseError("git is not installed") from error
    except subprocess.TimeoutExpired as error:
        raise StepwiseError(f"git did not finish within {TIMEOUT_SECONDS} seconds") from error
    if done.returncode:
        complaint = done.stderr.strip().partition("\n")[0].removeprefix("fatal: ").rstrip(".")
        raise StepwiseError(f"git said: {complaint}")
    return done.stdout


def _authorization(source: Source) -> dict[str, str]:
    """Passed in the environment, so that the token is in no command line and no file."""
    if source.token_env and not os.environ.get(source.token_env):
        raise StepwiseError(f"{source.token_env} is not set")
    # GitHub's token goes to GitHub alone unless a source asks for it by name.
    variable = source.token_env or (
        "GITHUB_TOKEN" if source.location.startswith("https://github.com/") else ""
    )
    if not (token := os.environ.get(variable, "").strip()):
        return {}
    credentials = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    place = int(os.environ.get("GIT_CONFIG_COUNT", 0))
    return {
        "GIT_CONFIG_COUNT": str(place + 1),
        f"GIT_CONFIG_KEY_{place}": f"http.{source.location}.extraHeader",
        f"GIT_CONFIG_VALUE_{place}": f"Authorization: Basic {credentials}",
    }
