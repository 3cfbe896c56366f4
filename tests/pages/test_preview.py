import pytest
from playwright.sync_api import expect

from tests.support.browser import serious_axe_findings
from tests.support.site import running_site, stepwise

DRAFT = "---\nparser: v2\n---\n# Draft\n### One\nFirst.\n### Two\n{}\n\n:::qa-only\nFor reviewers.\n:::\n"
QUIZ = "[VALIDATE_2]\n###Rule\nregex-substring\n###Question\nWhich word?\n###Match\nswordfish\n[VALIDATE_2]\n"


@pytest.fixture
def draft(tmp_path):
    file = tmp_path / "repository/tutorials/draft/draft.md"
    file.parent.mkdir(parents=True)
    file.write_text(DRAFT.format("<!-- never closed"))
    file.with_name("rules.vr").write_text(QUIZ)
    return file


def test_an_author_sees_problems_mends_them_and_tries_the_quiz(draft, tmp_path, page):
    # The deployment's stores are not the preview's to touch, and this ledger could not even be opened.
    deployment = {"STEPWISE_LEDGER_URL": "unusable://", "STEPWISE_STORAGE_URL": str(tmp_path / "storage")}
    with running_site(tmp_path / "home", command=("preview", draft), dev_login=False, env=deployment) as site:
        page.goto(f"{site.url}/tutorials/draft/")
        expect(page.locator(".problems")).to_contain_text("draft.md:8 `<!--` is never closed")
        assert serious_axe_findings(page) == []

        draft.write_text(DRAFT.format("Mended."))
        page.locator("#step-2 summary").click()
        expect(page.locator("#step-2 blockquote")).to_contain_text("For reviewers.")
        expect(page.locator(".problems")).to_have_count(0)

        page.locator("#step-2").get_by_role("textbox").fill("a swordfish")
        page.locator("#step-2 .step-validation-mount button").first.click()
        expect(page.locator("#step-2")).to_have_attribute("data-validated", "true")

        draft.write_text(DRAFT.format("Reworded."))
        expect(page.get_by_text("Reworded.")).to_be_visible()
        expect(page.locator("#step-2").get_by_role("textbox")).to_be_editable()

        draft.write_text(DRAFT.format("%% never closed"))
        expect(page.locator(".problems")).to_contain_text("1 error")
        expect(page.get_by_text("Reworded.")).to_be_attached()
    assert [path.name for path in tmp_path.iterdir()] == ["repository"]


def test_a_mistyped_path_is_refused(tmp_path):
    finished = stepwise("preview", "nowhere", cwd=tmp_path)
    assert finished.returncode != 0
    assert "does not exist" in finished.stderr
