"""Small sources to publish, and a quick way to publish them."""

from pathlib import Path

from core.catalog.reader import Catalog
from core.home import Home
from pipelines.ingest.build import Build
from pipelines.ingest.publish import publish
from pipelines.ingest.registering import register
from pipelines.ingest.sidecars import write_sidecars

BREAD = {
    "Mix the dough": "Stir flour, water, salt and yeast in a bowl until no dry flour is left.",
    "Let it rise": "Cover the bowl and leave the dough somewhere warm until it has doubled.",
    "Bake the loaf": "Bake at 230 degrees for forty minutes, until the crust sounds hollow.",
}
BICYCLE = {
    "Remove the wheel": "Open the quick release and lift the wheel out of the frame.",
    "Patch the tube": "Find the puncture under water, roughen the rubber and glue on a patch.",
}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def tutorial(source, slug, steps, *, title=None, quiz=None, front="tags: [tutorial>beginner]"):
    body = "".join(f"### {name}\n\n{text}\n\n" for name, text in steps.items())
    folder = Path(source) / "tutorials" / slug
    if quiz:
        write(folder / "rules.vr", quiz)
    return write(
        folder / f"{slug}.md", f"---\nparser: v2\n{front}\n---\n\n# {title or slug.title()}\n\n{body}"
    )


def secret_question(step, answer):
    return f"[VALIDATE_{step}]\n###Rule\ntext\n###Grading\nai-judged\n###Question\nWhy?\n###Match\n{answer}\n[VALIDATE_{step}]\n"  # noqa: E501


class Publisher:
    """Runs the job's stages without Dagster, which takes a tenth of the time."""

    def __init__(self, path):
        self.path = path

    @property
    def home(self):
        return Home(self.path)

    @property
    def catalog(self):
        return Catalog.current(self.home)

    def __call__(self, *locations):
        home = self.home
        assert not register(home, [str(location) for location in locations])
        build = Build(home)
        write_sidecars(home.folder("sidecars"), build.specs)
        return publish(build)

    def found(self, question, **options):
        return [(hit.slug, hit.step_number) for hit in self.catalog.search_steps(question, **options)]
