from pathlib import Path
from typing import TypeVar

import msgspec

from core.errors import StepwiseError

Case = TypeVar("Case")


def read_cases(path: Path, kind: type[Case]) -> list[Case]:
    """The labelled cases of an evaluation, one JSON object per line."""
    cases = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            if text := line.decode("utf-8-sig").strip():
                cases.append(msgspec.json.decode(text, type=kind))
        except (ValueError, RecursionError) as error:
            raise StepwiseError(f"{path}:{number} is not a valid case: {error}.") from error
    if not cases:
        raise StepwiseError(f"{path} holds no cases.")
    return cases
