"""The Dagster instance of a home. The command line, the UI and the schedules all use this one."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from core.errors import StepwiseError
from core.files import write_file
from core.home import Home
from pipelines.bundled import bundled

if TYPE_CHECKING:
    from dagster import DagsterInstance

DEFINITIONS_MODULE = "pipelines.definitions"


def dagster_environment(home: Home) -> dict[str, str]:
    """Write the instance's `dagster.yaml`, and return the variables that point Dagster's programs at it."""
    folder = home.folder("dagster")
    environment = {"DAGSTER_HOME": str(folder), "STEPWISE_HOME": str(home.path)}
    settings = _read(bundled("dagster.yaml"))
    if home.config.dagster_url:
        # dagster-postgres is written for psycopg2, and SQLAlchemy would choose psycopg 3.
        address = home.config.dagster_url.partition("://")[2]
        environment["STEPWISE_DAGSTER_URL"] = f"postgresql+psycopg2://{address}"
        settings["storage"] = {"postgres": {"postgres_url": {"env": "STEPWISE_DAGSTER_URL"}}}
    if (home.path / "dagster.yaml").exists():
        settings |= _read(home.path / "dagster.yaml")
    write_file(folder / "dagster.yaml", yaml.safe_dump(settings).encode())
    return environment


def open_instance(home: Home) -> "DagsterInstance":
    from dagster import DagsterInstance
    from filelock import FileLock

    environment = dagster_environment(home)
    os.environ.update({name: value for name, value in environment.items() if name == "STEPWISE_DAGSTER_URL"})
    # Two first runs would otherwise race to create Dagster's tables.
    with FileLock(home.folder("dagster") / "open.lock"):
        return DagsterInstance.from_config(environment["DAGSTER_HOME"])


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(yaml.safe_load(path.read_bytes()) or {})
    except (yaml.YAMLError, ValueError, TypeError) as error:
        raise StepwiseError(f"{path} is not a YAML mapping: {' '.join(str(error).split())}") from error
