import shutil

import pytest

from tests.support.browser import browser, new_page, page  # noqa: F401
from tests.support.provider import ScriptedProvider
from tests.support.site import SAMPLE, ingested_home, running_site

ATTACK = "<img src=x onerror=alert(1)><script>alert(1)</script>"
FEATURES = (
    "enabled",
    "ragEnabled",
    "validateAnswerEnabled",
    "codeCheckEnabled",
    "branchingEnabled",
    "kgPathBetweenEnabled",
)

HOSTILE_TUTORIAL = f"""---
parser: v2
title: '"></title>{ATTACK}'
description: '">{ATTACK}'
tags: ['topic>"{ATTACK}']
author_name: '{ATTACK}'
---
### Step {ATTACK}

<script>alert("from the body")</script>
<div id="tutorial-data" class="step-validation-mount" data-step="1" onclick="alert(1)">Forged</div>

![Drawing](drawing.svg) ![Quiz](rules.vr) {{{{< shortcode >}}}} `{{{{% other %}}}}`
"""
HOSTILE_QUIZ = (
    "[VALIDATE_1]\n###Rule\nregex-substring\n###Question\nSay it.\n###Match\nthe-secret-words\n[VALIDATE_1]\n"
)


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """The sample, a hostile tutorial, and enough plain ones for a second page of the catalog."""
    root = shutil.copytree(SAMPLE, tmp_path_factory.mktemp("pages") / "source")
    files = {
        "hostile/hostile.md": HOSTILE_TUTORIAL,
        "hostile/rules.vr": HOSTILE_QUIZ,
        "hostile/drawing.svg": '<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>',
        "hostile/unused.png": "never shown",
        **{
            f"z{n}/z{n}.md": f"---\nparser: v2\n---\n# Zebra {n}\n### One\nA.\n### Two\nB.\n"
            for n in range(20)
        },
    }
    for name, content in files.items():
        (root / "tutorials" / name).parent.mkdir(exist_ok=True)
        (root / "tutorials" / name).write_text(content)
    return root


@pytest.fixture(scope="session")
def published(source):
    """A home that tests only read or copy."""
    return ingested_home(source.with_name("home"), source)


@pytest.fixture(scope="session")
def provider():
    with ScriptedProvider() as scripted:
        yield scripted


@pytest.fixture(scope="session")
def site(published, provider):
    home = shutil.copytree(published, published.with_name("served"))
    with running_site(home, env=provider.env, settings=dict.fromkeys(FEATURES, True)) as running:
        yield running
