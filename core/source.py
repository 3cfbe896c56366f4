"""A registered folder or git repository."""

import re
from pathlib import Path
from typing import Literal
from urllib.parse import quote, urlsplit

from msgspec import Struct

from core.errors import StepwiseError

SourceFormat = Literal["auto", "tutorials", "markdown"]

_TWIN_SUFFIX = "-contribution"
_GIT_ADDRESS = re.compile(r"(https?|ssh|git|file)://|\w[\w.-]*@[\w.-]+:")
_INDEX_PAGE = re.compile(r"(?i)(?:^|/)(?:_?index|readme)$")
_PLACEHOLDER = re.compile(r"\{(\w*)\}")


class Source(Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str
    location: str
    branch: str | None = None
    token_env: str | None = None
    format: SourceFormat = "auto"
    root: str = ""
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    url_pattern: str | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w .+@()-]*", self.name):
            raise StepwiseError(f"{self.name!r} cannot name a source; choose another with --name.")
        if self.location.startswith("http") and "@" in urlsplit(self.location).netloc:
            raise StepwiseError("Leave credentials out of the address, and name a variable with --token-env.")
        if (self.branch or self.token_env) and not self.is_git:
            raise StepwiseError("--branch and --token-env apply to git addresses, not to folders.")
        if self.url_pattern:
            _check_url_pattern(self.url_pattern)

    @property
    def is_git(self) -> bool:
        return bool(_GIT_ADDRESS.match(self.location))

    @property
    def twin_of(self) -> str | None:
        """The lower-case name of the source whose quizzes this one holds."""
        name = self.name.lower()
        return name.removesuffix(_TWIN_SUFFIX) if name.endswith(_TWIN_SUFFIX) else None


def absolute_location(location: str) -> str:
    return (
        location.rstrip("/") if _GIT_ADDRESS.match(location) else str(Path(location).expanduser().resolve())
    )


def twinned_location(location: str) -> str | None:
    """For the location of a twin, that of the source beside it, without any `.git`."""
    bare = location.removesuffix(".git")
    return bare[: -len(_TWIN_SUFFIX)] if bare.lower().endswith(_TWIN_SUFFIX) else None


def default_name(location: str, parts: int = 1) -> str:
    """The last `parts` of an absolute location."""
    name = "-".join(re.split(r"[/\\:]+", location.removesuffix(".git"))[-parts:])
    return re.sub(r"[^\w .+@()-]", "-", name).lstrip(" .+@()-")


def fill_url_pattern(pattern: str, *, slug: str, path: str, step: int = 0, anchor: str = "") -> str:
    """Step 0 is the top of the page, so it has no fragment."""
    page = path.rpartition(".")[0]
    # Site generators serve an index page at its folder, unless their addresses end in a suffix.
    if "{path}." not in pattern and not (page := _INDEX_PAGE.sub("", page)):
        pattern = pattern.replace("{path}/", "")
    values = {"slug": slug, "path": page, "step": str(step), "anchor": anchor}
    return _PLACEHOLDER.sub(
        lambda found: quote(values[found[1]]), pattern if step else pattern.partition("#")[0]
    )


def _check_url_pattern(pattern: str) -> None:
    if not pattern.startswith(("https://", "http://", "/")):
        raise StepwiseError("A URL pattern starts with https://, http:// or /.")
    for name in _PLACEHOLDER.findall(pattern):
        if name not in ("slug", "path", "anchor", "step"):
            raise StepwiseError(
                f"A URL pattern takes {{slug}}, {{path}}, {{anchor}} and {{step}}, not {{{name}}}."
            )
