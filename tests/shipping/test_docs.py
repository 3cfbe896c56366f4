"""The manual cannot drift from the product."""

import re

import pytest
import typer

from cli.main import app
from core.config import load_config, options
from core.settings import ChatSettings
from tests.support.content import write
from tests.support.needs import ROOT

PAGES = {path: path.read_text() for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
MANUAL = "\n".join(PAGES.values())
OPTION_PAGES = {"signin": "sign-in.md", "provider": "providers.md", "pricing": "analytics.md"}
SOURCE = [
    path for package in ("cli", "core", "pipelines", "serving") for path in (ROOT / package).rglob("*.py")
]


def commands(group, *parents):
    for name, command in group.commands.items():
        yield from (
            commands(command, *parents, name)
            if hasattr(command, "commands")
            else [" ".join((*parents, name))]
        )


def anchors(text):
    return {
        re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
        for title in re.findall(r"^#+ (.*)", text, re.M)
    }


def test_every_option_is_documented():
    for path, _ in options():
        page = PAGES[ROOT / "docs" / OPTION_PAGES.get(path[0], "configuration.md")]
        assert re.search(rf"`(\[?{path[0]}\.)?{path[-1]}[`.\]]", page), path


def test_every_setting_is_documented():
    page = PAGES[ROOT / "docs" / "configuration.md"]
    assert [name for name in ChatSettings.__struct_encode_fields__ if f"| `{name}` |" not in page] == []


def test_every_environment_variable_is_documented():
    code = "".join(path.read_text() for path in SOURCE)
    names = set(re.findall(r'"((?:STEPWISE|OPENAI|AZURE|AICORE|VCAP|CONTENT|CHAT|GITHUB)_[A-Z_]+)"', code))
    assert len(names) > 8
    assert [name for name in sorted(names) if name not in MANUAL] == []


def test_every_command_is_documented():
    assert [name for name in commands(typer.main.get_command(app)) if f"stepwise {name}" not in MANUAL] == []


def test_every_example_of_the_configuration_loads(tmp_path):
    examples = re.findall(r"```toml\n(.*?)```", MANUAL, re.S)
    assert examples
    for example in examples:
        load_config(write(tmp_path / "stepwise.toml", example))


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(`+).*?\1", "", PAGES[page], flags=re.S)
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = (page.parent / file).resolve() if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target.read_text()), anchor
