"""A private S3-compatible server on loopback: SeaweedFS."""

import subprocess
import tempfile
from contextlib import contextmanager, suppress

import fsspec

from tests.support.needs import program
from tests.support.site import eventually, free_port

BUCKET = "stepwise"


@contextmanager
def running_s3():
    """Yields the environment with which s3fs reaches the bucket."""
    ports = {
        f"-{part}.port{kind}": free_port()
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    }
    endpoint, key, secret = f"http://127.0.0.1:{ports['-s3.port']}", "tests", "tests-secret"
    credentials = {"AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": secret}
    with tempfile.TemporaryDirectory() as folder:
        options = [
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
            "-master.telemetry=false",
            "-s3",
            "-s3.port.iceberg=0",
        ]
        options += [
            f"-dir={folder}",
            "-master.volumeSizeLimitMB=64",
            "-volume.max=32",
            "-volume.minFreeSpace=0",
        ]
        server = subprocess.Popen(
            [
                program("weed"),
                f"-logdir={folder}",
                "server",
                *options,
                *(f"{n}={port}" for n, port in ports.items()),
            ],
            env=credentials,
            cwd=folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            files = fsspec.filesystem("s3", endpoint_url=endpoint, key=key, secret=secret)
            eventually(lambda: _takes_a_file(files), seconds=120)
            yield credentials | {"AWS_ENDPOINT_URL": endpoint, "AWS_EC2_METADATA_DISABLED": "true"}
        finally:
            server.kill()
            server.wait()


def _takes_a_file(files):
    with suppress(Exception):
        files.makedirs(BUCKET, exist_ok=True)
        files.pipe(f"{BUCKET}/ready", b"ready")
        return True
