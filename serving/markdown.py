"""Text that must stay text inside a Markdown reply."""

import re

_MARKUP = re.compile(r"[\\`*<\[\]]|(?<!\w)_")


def escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
