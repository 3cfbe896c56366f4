import shutil

import pytest

from core.ledger.sources import remove_source
from core.ledger.transfer import back_up
from parsers.limits import MAX_FILE_BYTES
from pipelines.ingest.build import Build
from tests.support.content import BICYCLE, BREAD, secret_question, tutorial, write


def errors(report):
    return [problem for problem in report.findings.problems if problem.severity == "error"]


def titles(publish):
    return {slug: card.title for slug, card in publish.catalog.tutorials.items()}


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (b"---\nparser: v2\ntags: [a\n---\n# T\n", None),
        (b"# T\n\nCaf\xe9\n", 3),
        (b"x" * (MAX_FILE_BYTES + 1), 1),
    ],
    ids=["front matter", "encoding", "size"],
)
def test_a_broken_tutorial_keeps_its_last_good_version_and_the_others_publish(publish, source, content, line):
    publish(source)
    broken = write(source / "tutorials/bread/bread.md", content)
    tutorial(source, "bicycle", BICYCLE, title="Fix a flat")
    report = publish()
    assert titles(publish) == {"bread": "Bread", "bicycle": "Fix a flat"}
    assert report.findings.held_back == ["bread"]
    assert errors(report)[0].path == str(broken)
    assert line in (None, errors(report)[0].line)


def test_a_tutorial_and_its_quiz_fall_back_together(publish, source):
    tutorial(source, "bread", BREAD, quiz=secret_question(1, "MARKER-ONE"))
    publish(source)
    broken = secret_question(1, "MARKER-TWO").replace("ai-judged", "ai-jugded").replace("text", "exact-match")
    tutorial(source, "bread", BREAD, title="New title", quiz=broken)
    report = publish()
    assert titles(publish)["bread"] == "Bread"
    assert publish.catalog.specs("bread").answers[0].correct_answer == "MARKER-ONE"
    assert "MARKER" not in f"{publish.catalog.page('bread')} {report}"


def test_a_new_tutorial_with_a_broken_quiz_is_not_published(publish, source):
    write(source / "tutorials/bread/rules.vr", "[VALIDATE_1]\n###Rule\nguess\n###Match\nx\n[VALIDATE_1]\n")
    assert publish(source).findings.held_back == ["bread"]
    assert list(titles(publish)) == ["bicycle"]


@pytest.mark.parametrize(("gone", "said"), [("", "cannot be read"), ("tutorials", "is empty")])
def test_a_lost_source_keeps_its_content_until_it_is_removed(publish, source, tmp_path, gone, said):
    tutorial(tmp_path / "other", "tea", {"Boil": "Boil water."})
    publish(source, tmp_path / "other")
    shutil.rmtree(source / gone)
    tutorial(tmp_path / "other", "tea", {"Boil": "Boil water."}, title="Green tea")
    (failure,) = publish().findings.failures
    assert f"source {said}" in failure
    assert titles(publish) == {"bicycle": "Bicycle", "bread": "Bread", "tea": "Green tea"}

    remove_source(publish.home.ledger, "source")
    assert publish().removed == 5
    assert list(titles(publish)) == ["tea"]


def test_removing_the_last_source_publishes_an_empty_catalog(publish, source):
    publish(source)
    remove_source(publish.home.ledger, "source")
    assert publish().tutorials == 0
    assert publish.found("bake the loaf") == publish.catalog.search_cards("bread") == []
    assert publish(source).tutorials == 2


def test_a_slug_clash_names_both_files_and_the_owner_stays(publish, source, tmp_path):
    publish(source)
    rival = tutorial(tmp_path / "a-rival", "Bread", BICYCLE, title="Impostor")
    (error,) = errors(publish(tmp_path / "a-rival"))
    assert str(rival) in error.message
    assert str(source / "tutorials/bread/bread.md") in error.message
    assert titles(publish)["bread"] == "Bread"

    shutil.rmtree(source / "tutorials" / "bread")
    assert errors(publish()) == []
    assert titles(publish)["bread"] == "Impostor"


def test_links_and_image_paths_do_not_lead_out_of_a_source_or_to_a_quiz(publish, source, tmp_path):
    outside = tutorial(tmp_path / "outside", "private", {"Step": "MARKER"})
    write(tmp_path / "outside.png", "MARKER")
    folder = source / "tutorials" / "bread"
    shown = ["link.png", "quiz.png", "rules.vr", "../../../outside.png", tmp_path / "outside.png", "OWN.png"]
    tutorial(
        source,
        "bread",
        {"Look": "\n\n".join(f"![]({name})" for name in shown)},
        quiz=secret_question(1, "MARKER"),
    )
    write(folder / "own.png", "a picture")
    (folder / "link.png").symlink_to(tmp_path / "outside.png")
    (folder / "quiz.png").symlink_to(folder / "rules.vr")
    (folder / "loop").symlink_to(folder / "loop")
    (source / "tutorials" / "private").symlink_to(outside.parent)
    (source / "tutorials" / "linked").mkdir()
    (source / "tutorials" / "linked" / "linked.md").symlink_to(outside)

    (error,) = errors(publish(source))
    assert error.path.endswith("linked.md")
    assert list(titles(publish)) == ["bicycle", "bread"]
    assert list(publish.catalog.page("bread").images) == ["OWN.png"]
    assert [path.read_text() for path in publish.path.glob("images/*")] == ["a picture"]


def test_a_broken_group_keeps_its_last_good_version(publish, source):
    group = write(source / "groups/chores.yaml", "title: Chores\ntutorials: [bread, bicycle]\n")
    publish(source)
    write(group, "title: Chores\ntutorials: [bread\n")
    assert errors(publish())[0].path == str(group)
    assert publish.catalog.collections["group", "chores"].title == "Chores"


def test_a_file_saved_on_windows_embeds_nothing_again(publish, source):
    publish(source)
    path = source / "tutorials/bread/bread.md"
    write(path, b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    report = publish()
    assert (report.embedded, report.findings.problems) == (0, [])


def test_accents_are_the_same_however_they_are_encoded(publish, source):
    tutorial(source, "bread", {"Cre\u0300me": "![](cr\u00e8me.png)"})
    write(source / "tutorials/bread/cre\u0300me.png", "a picture")
    assert publish(source).findings.problems == []
    assert publish.catalog.page("bread").steps[0]["title"] == "Cr\u00e8me"
    assert publish.found("cre\u0300me")[0] == ("bread", 1)


def illustrate(source, name="loaf.png"):
    tutorial(source, "bread", {"Look": f"![](<{name}>)"})
    return write(source / "tutorials/bread" / name, "a picture")


def test_a_screenshot_keeps_the_name_that_macos_gave_it(publish, source):
    illustrate(source, "Screenshot at 9.41.00\u202fAM.png")
    assert publish(source).findings.problems == []
    assert len(publish.catalog.page("bread").images) == 1


def test_a_source_with_only_its_readme_left_keeps_its_tutorials_and_images(publish, source):
    illustrate(source)
    write(source / "README.md", "About.")
    publish(source)
    shutil.rmtree(source / "tutorials")
    assert publish().findings.failures
    assert publish.catalog.image("bread", "loaf.png").read_text() == "a picture"


def test_a_site_that_gains_a_tutorial_folder_keeps_its_pages(publish, tmp_path):
    write(tmp_path / "site/install.md", "# Install\n")
    publish(tmp_path / "site")
    tutorial(tmp_path / "site", "bread", BREAD)
    assert "--format" in publish().findings.failures[0]
    assert list(titles(publish)) == ["install"]


def test_an_image_that_cannot_be_read_stops_nothing_and_keeps_its_last_version(publish, source):
    image = illustrate(source)
    publish(source)
    write(image, "another picture")
    build = Build(publish.home)
    assert build.fetched
    image.unlink()
    assert build.pages["bread"].images == publish.catalog.page("bread").images
    assert "loaf.png cannot be read" in build.findings.problems[0].message


def test_a_broken_tutorial_follows_its_renamed_source(publish, source):
    write(source / "groups/chores.yaml", "title: Chores\ntutorials: [bread]\n")
    publish(source)
    write(source / "tutorials/bread/bread.md", "No front matter.")
    remove_source(publish.home.ledger, "source")
    renamed = source.rename(source.with_name("renamed"))
    assert publish(renamed).findings.held_back == ["bread"]
    shutil.rmtree(renamed)
    assert publish().tutorials == 2


def test_a_twin_that_loses_all_its_quizzes_at_once_keeps_them(publish, source, tmp_path):
    twin = tmp_path / "source-Contribution"
    write(twin / "README.md", "About.")
    for slug in ("bread", "bicycle"):
        write(twin / "tutorials" / slug / "rules.vr", secret_question(1, "MARKER"))
    publish(source, twin)
    shutil.rmtree(twin / "tutorials")
    assert "is empty" in publish().findings.failures[0]
    assert publish.catalog.specs("bread").answers


def test_a_restored_ledger_still_has_the_last_good_versions(publish, source, tmp_path):
    publish(source)
    back_up(publish.home.ledger, tmp_path / "backup")
    backed_up = publish.catalog.snapshot
    tutorial(source, "bread", BREAD, title="Newer")
    publish()
    write(source / "tutorials/bread/bread.md", "No front matter.")
    (publish.path / backed_up.name).unlink()
    shutil.rmtree(publish.path / "ledger")
    write(publish.home.ledger_file, (tmp_path / "backup").read_bytes())
    publish()
    assert titles(publish) == {"bicycle": "Bicycle", "bread": "Newer"}


def test_moving_to_a_shared_folder_takes_along_what_is_held_back(publish, source, tmp_path, monkeypatch):
    illustrate(source)
    publish(source)
    write(source / "tutorials/bread/bread.md", "No front matter.")
    monkeypatch.setenv("STEPWISE_STORAGE_URL", (tmp_path / "shared").as_uri())
    assert publish().embedded == 0
    for folder in ("catalog", "images"):
        shutil.rmtree(publish.path / folder)
    assert publish.catalog.image("bread", "loaf.png").read_text() == "a picture"
    assert not any(path.stat().st_mode & 0o077 for path in tmp_path.glob("shared/*/*"))


def test_extreme_values_stop_neither_this_run_nor_the_next(publish, source):
    tutorial(source, "odd", BREAD, front='title: "a\\0b"\ntags: ["\\0"]\ntime: 99999999999999999999')
    tutorial(source, "half", BREAD, front='title: "\\ud800"')
    write(source / "groups/odd.yaml", 'title: "\\0"\ntutorials: ["\\0"]\n')
    write(
        source / "events/devtoberfest.yaml",
        "name: E\nstartDate: 0001-01-01\nendDate: 9999-12-31\ntimeZone: Asia/Tokyo\n",
    )
    assert publish(source).findings.held_back == ["half"]
    assert publish().tutorials == 3
