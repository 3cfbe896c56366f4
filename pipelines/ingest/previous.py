"""What a run starts from: the published snapshot is its parse cache, vector cache and fallback."""

import logging
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec

from core.catalog.reader import Catalog
from core.catalog.records import Listed, Specs
from core.home import Home
from core.store import Snapshot, UnreadableFile
from pipelines.ingest.images import Images
from pipelines.ingest.records import Content, Entry, Image

log = logging.getLogger(__name__)


@dataclass
class Previous:
    catalog: Catalog | None = None
    content: Content = field(default_factory=Content)
    images: Images = field(default_factory=dict)
    specs: dict[str, Specs] = field(default_factory=dict)
    digests: dict[str, str] = field(default_factory=dict)


def load_previous(home: Home, current: Snapshot | None) -> Previous:
    if current is None:
        return Previous()
    try:
        return _load(Catalog(home, current))
    except UnreadableFile as error:
        log.warning("%s Building the catalog anew.", error)
    # Another file still knows the last good version of tutorials that are broken or unreachable now.
    # It is a newer one if the ledger was restored from a backup.
    for other in home.store.snapshots("catalog"):
        if other.version == current.version:
            continue
        with suppress(UnreadableFile):
            salvaged = _load(Catalog(home, other))
            return Previous(content=salvaged.content, images=salvaged.images, specs=salvaged.specs)
    return Previous()


def _load(catalog: Catalog) -> Previous:
    previous = Previous(catalog)
    for slug, entry, images in catalog.rows("SELECT slug, entry, images FROM entries"):
        previous.content.entries[slug] = msgspec.json.decode(entry, type=Entry)
        previous.images[slug] = msgspec.json.decode(images, type=dict[str, Image])
    for key, listed in catalog.rows("SELECT key, listed FROM listings"):
        previous.content.listings[key] = msgspec.json.decode(listed, type=Listed)
    for slug, specs, digest in catalog.rows(
        "SELECT slug, specs, digest FROM specs JOIN tutorials USING (slug)"
    ):
        previous.specs[slug] = msgspec.json.decode(specs, type=Specs)
        previous.digests[slug] = digest
    return previous
