"""Keeps a scratch home in step with an author's working copy."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import msgspec
import watchfiles
from sqlalchemy import delete

from core.config.signin import SignIn
from core.errors import StepwiseError
from core.home import Home
from core.ledger.erasure import erase_user
from core.ledger.limits import admissions
from core.ledger.settings import read_settings, update_settings
from core.ledger.snapshots import current_snapshot
from core.pages.preview import AUTHOR_ID, Preview, write_preview
from pipelines.ingest.build import Build
from pipelines.ingest.chunks import ChunkedStep
from pipelines.ingest.freshness import current_fingerprint, read_state
from pipelines.ingest.publish import publish
from pipelines.ingest.registering import register
from pipelines.ingest.report import Findings

_IDLE_MS = 1_000


class _UnembeddedBuild(Build):
    """A preview has no chat, so it has no chunks to embed and needs no model."""

    @cached_property
    def chunks(self) -> dict[str, list[ChunkedStep]]:
        return {slug: [replace(step, chunks=()) for step in steps] for slug, steps in super().chunks.items()}


def preview_home(path: Path, deployment: Home, folders: Sequence[Path]) -> Home:
    """Looks and grades as the deployment does, but shares none of its stores and needs no sign-in."""
    home = Home(path)
    home.config = msgspec.structs.replace(
        deployment.config,
        access="public",
        signin=SignIn(),
        public_url=None,
        allowed_origins=(),
        ledger_url=None,
        storage_url=None,
        alert_url=None,
    )
    settings: dict[str, object] = {
        "validateAnswerEnabled": True,
        "codeCheckEnabled": True,
        "embeddingModel": "none",
    }
    if deployment.ledger_file.exists() and not deployment.config.ledger_url:
        chosen = read_settings(deployment.ledger)
        settings |= {"modelName": chosen.model_name, "deploymentId": chosen.deployment_id}
    update_settings(home.ledger, settings)
    if refusals := register(home, [str(folder) for folder in folders]):
        raise StepwiseError(" ".join(refusals))
    return home


def rebuild(home: Home) -> Findings:
    """Whatever goes wrong is shown in the page, since the next save may mend it."""
    with home.ledger.exclusive("ingest"):
        build = _UnembeddedBuild(home, show_qa=True)
        findings = build.findings
        try:
            publish(build)
        except (StepwiseError, OSError) as error:
            findings.failures.append(str(error))
    # Advice on withdrawing a source follows the semicolon, and is for operators.
    findings.failures = [failure.partition(";")[0].rstrip(".") + "." for failure in findings.failures]
    # A quiz that was passed would stay locked, though it may just have been changed.
    erase_user(home.ledger, AUTHOR_ID, home.user_hash(AUTHOR_ID))
    snapshot = current_snapshot(home.ledger, "catalog")
    version = snapshot.version if snapshot else None
    write_preview(home, Preview(version, tuple(findings.errors_first()), tuple(findings.failures)))
    return findings


def follow(
    home: Home, folders: Sequence[Path], stop: threading.Event, on_rebuild: Callable[[Findings], None]
) -> None:
    """Rebuilds after each save, until `stop` is set."""
    saves = watchfiles.watch(
        *folders, stop_event=stop, rust_timeout=_IDLE_MS, yield_on_timeout=True, ignore_permission_denied=True
    )
    receipt = read_state(home).receipt
    built = receipt and receipt.fingerprint
    for round_number, changes in enumerate(saves):
        # A file may have been saved before the watch began, and not every file that changes is content.
        if changes or round_number == 0:
            latest = current_fingerprint(home, read_state(home))
            if latest != built:
                built = latest
                on_rebuild(rebuild(home))
        # An author tries many answers in a row, which the learners' limits would soon refuse.
        with home.ledger.write() as connection:
            connection.execute(delete(admissions))
