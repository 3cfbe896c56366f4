from pathlib import Path


def bundled(name: str) -> Path:
    """A file from the project's root, such as `data/sample`. A wheel carries them inside this package."""
    package = Path(__file__).parent
    installed = package / "shipped" / name
    return installed if installed.exists() else package.parent / name
