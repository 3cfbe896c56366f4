import json
import shutil
import subprocess

import pytest

from core.pages.export import MANIFEST
from tests.pages.rendering import text, tree
from tests.support.needs import program
from tests.support.site import sample_home, stepwise


def export(folder, home):
    finished = stepwise("export", folder, "--home", home)
    assert finished.returncode == 0, finished.stderr
    return folder


@pytest.fixture(scope="module")
def exported(published, tmp_path_factory):
    return export(tmp_path_factory.mktemp("hugo") / "content" / "tutorials", published)


def test_an_export_holds_pages_and_their_images_and_no_secret(exported):
    files = list(exported.glob("*/*"))
    assert {path.suffix for path in files} == {".html", ".svg", ".png"}
    assert len(list(exported.glob("hostile/*"))) == 2
    assert not [
        path
        for path in files
        if b"the-secret-words" in path.read_bytes() or b"Reviewers:" in path.read_bytes()
    ]


def test_hugo_builds_it_and_leaves_shortcodes_in_the_text_alone(exported):
    root = exported.parents[1]
    (root / "layouts/_default").mkdir(parents=True)
    (root / "layouts/_default/single.html").write_text("<h1>{{ .Title }}</h1>{{ .Content }}")
    (root / "config.toml").write_text('disableKinds = ["taxonomy", "term"]')
    built = subprocess.run(
        [program("hugo"), "--source", root, "--cacheDir", root / "cache"], capture_output=True, text=True
    )
    assert built.returncode == 0, built.stdout + built.stderr
    folder = root / "public/tutorials/hostile"
    page = tree((folder / "index.html").read_text())
    assert text(page.find("h1")).startswith('"></title><img')
    assert "{{< shortcode >}} {{% other %}}" in text(page)
    assert json.loads(page.find("script").text)[0]["validation"][0]["aiGrading"] is True
    assert (folder / page.find(".//img").get("src")).exists()


def test_a_new_export_removes_only_what_an_earlier_one_wrote(exported, tmp_path):
    folder = shutil.copytree(exported, tmp_path / "tutorials")
    own = [folder / "_index.md", folder / "hostile/notes.txt", tmp_path / "outside.txt"]
    for path in own:
        path.write_text("mine")
    listed = json.loads((folder / MANIFEST).read_text())
    (folder / MANIFEST).write_text(json.dumps([*listed, "../outside.txt", str(own[2])]))
    export(folder, sample_home(tmp_path / "home"))
    assert [path.read_text() for path in own] == ["mine"] * 3
    assert not (folder / "z1").exists()
    assert [path.name for path in (folder / "hostile").iterdir()] == ["notes.txt"]
    assert (folder / "git-first-commit/index.html").exists()


def test_an_export_overwrites_nobody_elses_file(published, tmp_path):
    (tmp_path / "z1").mkdir()
    (tmp_path / "z1/index.html").write_text("mine")
    finished = stepwise("export", tmp_path, "--home", published)
    assert (finished.returncode, "is not from an export" in finished.stderr) == (1, True)
    assert [path.name for path in tmp_path.rglob("*")] == ["z1", "index.html"]
