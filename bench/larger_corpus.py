"""A corpus several times as large, whose copies share their structure but not their text."""

import random
import re
import shutil
from collections import Counter
from pathlib import Path

# Only words between spaces, so that markup, addresses and identifiers stay whole.
_WORD = re.compile(r"(?<= )[a-z]{4,}(?= )")
_TITLE = re.compile(r"^(?:title: *[\"']?|# )", re.MULTILINE)
_EDITIONS = "Amber Basalt Cedar Delta Ember Fjord Garnet Harbor Indigo Juniper Kestrel Lagoon".split()  # noqa: SIM905
BAND = 50


def write_larger_corpus(original: Path, target: Path, scale: int) -> None:
    """Each copy gets its own slugs and titles, and swaps its words for others about as frequent."""
    shutil.copytree(original, target, copy_function=shutil.copyfile)
    for folder in (target, *target.rglob("*/")):
        folder.chmod(0o755)
    texts = {path: path.read_text() for path in sorted(original.rglob("*.md"))}
    by_frequency = [word for word, _ in Counter(_WORD.findall(" ".join(texts.values()))).most_common()]
    for copy in range(1, scale):
        swaps, edition = _swaps(by_frequency, random.Random(copy)), _EDITIONS[copy % len(_EDITIONS)]
        for path, text in texts.items():
            slug = f"{path.parent.name}-{copy}"
            folder = target / path.parent.relative_to(original).with_name(slug)
            folder.mkdir()
            (folder / f"{slug}.md").write_text(_reworded(text, swaps, edition))


def _swaps(by_frequency: list[str], chance: random.Random) -> dict[str, str]:
    swaps = {}
    # The commonest words stay, since headings such as "You will learn" are made of them.
    swappable = [word for word in by_frequency[BAND:] if word != "learn"]
    for start in range(0, len(swappable), BAND):
        band = swappable[start : start + BAND]
        swaps.update(zip(band, chance.sample(band, len(band)), strict=True))
    return swaps


def _reworded(text: str, swaps: dict[str, str], edition: str) -> str:
    titled = _TITLE.sub(rf"\g<0>{edition} ", text, count=1)
    return _WORD.sub(lambda found: swaps.get(found[0], found[0]), titled)
