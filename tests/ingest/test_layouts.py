import pytest

from core.source import Source
from pipelines.ingest.gather import gather
from pipelines.ingest.records import Content
from pipelines.ingest.registering import new_sources
from pipelines.ingest.report import Findings
from pipelines.sources.fetch import fetch
from tests.support.content import BREAD, secret_question, tutorial, write

PAGE = "---\ntitle: Install\n---\n\n## On Linux\n\nUse apt.\n"


def read(*folders, **options):
    sources = [Source(name=folder.name, location=str(folder), **options) for folder in folders]
    findings = Findings()
    fetched = [fetch(source, folders[0] / "home") for source in sources]
    return gather(sources, fetched, Content(), findings).entries, findings


@pytest.mark.parametrize("page", ["basics/first.md", "basics/index.md", "basics/basics.md"])
def test_a_documentation_site_may_have_a_tutorials_section(tmp_path, page):
    for name in ("index.md", "guide/install.md", f"tutorials/{page}"):
        write(tmp_path / name, PAGE)
    entries, findings = read(tmp_path)
    assert [len(entry.tutorial.steps) for entry in entries.values()] == [1, 1, 1]
    assert findings.problems == []


def test_a_documentation_site_may_lie_below_a_folder_named_tutorials(tmp_path):
    site = tmp_path / "tutorials/handbook"
    for name in ("index.md", "guide/install.md", "guide/guide.md"):
        write(site / name, PAGE)
    assert list(read(site)[0]) == ["guide-guide", "guide-install", "index"]


def test_a_repository_whose_only_tutorial_is_broken_is_no_documentation_site(tmp_path):
    for name in ("README.md", "CONTRIBUTING.md", "tutorials/bread/bread.md"):
        write(tmp_path / name, "# No front matter\n")
    entries, findings = read(tmp_path)
    assert (entries, findings.held_back) == ({}, ["bread"])


def test_pages_outside_the_tutorials_are_said_to_be_skipped(source):
    write(source / "README.md", PAGE)
    page = write(source / "guide/install.md", PAGE)
    assert list(read(source)[1].skipped) == [str(page)]


def test_a_readme_is_not_taken_for_a_tutorial(source):
    (source / "tutorials/bread/bread.md").rename(source / "tutorials/bread/loaf.md")
    write(source / "tutorials/bread/README.md", "For authors.")
    write(source / "tutorials/2030/README.md", "This year's tutorials.")
    entries, findings = read(source)
    assert (list(entries), findings.problems) == (["bicycle", "bread"], [])


def test_a_tutorial_may_be_named_like_a_vendored_folder(source):
    tutorial(source, "venv", BREAD)
    assert "venv" in read(source)[0]


@pytest.mark.parametrize("exclude", [(), ("tutorials/old",)])
def test_a_tutorial_gets_its_own_quiz_and_not_its_namesakes(source, exclude):
    page = tutorial(source, "bread", BREAD, quiz=secret_question(1, "own"))
    write(source / "tutorials/old/bread/bread.md", page.read_text())
    write(source / "tutorials/old/bread/rules.vr", secret_question(1, "old"))
    entries, findings = read(source, exclude=exclude)
    assert entries["bread"].quiz.questions[0].match == "own"
    assert len(findings.problems) == (0 if exclude else 1)


@pytest.mark.parametrize("folders", [["bread", "old/bread"], ["2030/bread"]])
def test_a_twins_quiz_is_the_one_at_the_same_path_or_else_of_the_same_slug(source, tmp_path, folders):
    twin = tmp_path / "source-Contribution"
    for folder in folders:
        write(twin / "tutorials" / folder / "rules.vr", secret_question(1, folder))
    assert read(source, twin)[0]["bread"].quiz.questions[0].match == folders[0]


@pytest.mark.parametrize("pattern", ["internal", "internal/", "./internal", "/internal/**", "Internal"])
def test_a_pattern_excludes_however_it_is_typed(tmp_path, pattern):
    write(tmp_path / "index.md", PAGE)
    write(tmp_path / "internal/plans.md", PAGE)
    assert list(read(tmp_path, exclude=(pattern,))[0]) == ["index"]


def test_a_twin_is_named_after_the_source_beside_it():
    locations = ["/one/docs", "/two/docs-Contribution", "/two/docs"]
    names = {source.location: source.name for source in new_sources(locations)}
    assert [names[location] for location in locations] == ["docs", "two-docs-Contribution", "two-docs"]
