"""The sample, through the real server and a scripted model."""

import json
import re
import shutil
import threading
from itertools import count

import anyio
import pytest
from sqlalchemy import select

from core.cases import read_cases
from core.catalog.reader import Catalog
from core.home import Home
from core.ledger.calls import model_calls
from core.ledger.progress import progress
from core.settings import ChatSettings
from serving.guide import path_request
from serving.guide.tool_evaluation import CASES, Case
from tests.guide.content import tutorial, write_source
from tests.support.provider import ScriptedProvider, text, tool_call
from tests.support.site import running_site, sample_home, stepwise

DEPLOY, MISSION, REGEX = "deploy-a-python-service", "ship-a-python-service", "regular-expressions"
_numbers = count(1)


@pytest.fixture(scope="module")
def provider():
    with ScriptedProvider() as provider:
        yield provider


@pytest.fixture(scope="module")
def server(provider, tmp_path_factory):
    home = sample_home(tmp_path_factory.mktemp("guide"), tutorial_url="https://example.org/t/{slug}.html")
    with running_site(home, env=provider.env) as site:
        yield site


@pytest.fixture
def site(server, provider):
    provider.reset()
    server.set(**ChatSettings(enabled=True, branching_enabled=True, kg_path_between_enabled=True).to_json())
    return server


@pytest.fixture
def learner(site):
    return site.client(f"learner-{next(_numbers)}")


@pytest.fixture
def call(provider, learner):
    """Has the model call a tool, and gives what the model got back."""

    def call(name, page=None, client=learner, **arguments):
        provider.queue(tool_call(name, arguments), text("Done."))
        body = {"messages": [{"role": "user", "content": "Help me."}], "pageContext": page or {}}
        assert '"done"' in client.post("/chat/stream", json=body).text
        return json.loads(provider.requests[-1]["messages"][-1]["content"])

    return call


def complete(client, slug, number, **more):
    return client.post("/api/completeStep", json={"slug": slug, "stepNumber": number, **more})


def finish(client, slug):
    for step in client.get(f"/api/tutorials/{slug}").json()["steps"]:
        complete(client, slug, step["number"]).raise_for_status()


def listed(markdown):
    return re.findall(r"— \[(.+?)\]", markdown)


def test_steps_complete_and_reset(learner):
    assert complete(learner, REGEX.upper(), 2).json() == {"completedSteps": [2], "points": 10}
    assert learner.get("/api/progress").json()["tutorials"] == {
        REGEX: {"userStatus": "in-progress", "progressPercent": 25}
    }
    assert complete(learner, REGEX, 1).json() == {"completedSteps": [1, 2], "points": 20}
    finish(learner, REGEX)
    reset = learner.post("/api/resetTutorialProgress", json={"slug": REGEX}).json()
    assert reset.pop("previousAttemptCompletedAt").endswith("Z")
    assert reset == {"newAttemptNumber": 2, "supersededRecordCount": 5}
    assert learner.get(f"/api/progress/{REGEX}").json() == {
        "completedSteps": [],
        "progressPercent": 0,
        "attemptNumber": 2,
    }


@pytest.mark.parametrize(
    ("route", "body", "status"),
    [
        ("completeStep", {"slug": "nope", "stepNumber": 1}, 404),
        ("completeStep", {"slug": "\ud800", "stepNumber": 1}, 404),
        ("completeStep", {"slug": REGEX, "stepNumber": 5}, 404),
        ("completeStep", {"slug": REGEX, "stepNumber": 10**30}, 404),
        ("completeStep", {"slug": REGEX, "stepNumber": 0}, 400),
        ("completeStep", {"slug": REGEX, "stepNumber": True}, 400),
        ("completeStep", [], 400),
        ("resetTutorialProgress", {"slug": "nope"}, 404),
        ("setLearningPreferences", {"role": "wizard"}, 400),
        ("setLearningPreferences", {"role": "\ud800"}, 400),
    ],
)
def test_bad_requests_are_refused(site, learner, route, body, status):
    assert learner.post(f"/api/{route}", content=json.dumps(body)).status_code == status
    assert site.client().post(f"/api/{route}", content=json.dumps(body)).status_code == 401
    assert learner.get("/api/progress").json()["tutorials"] == {}


def test_a_graded_step_needs_a_pass_unless_grading_is_off(site, provider, learner):
    site.set(validateAnswerEnabled=True)
    refused = complete(learner, "git-first-commit", 3)
    assert (refused.status_code, refused.json()) == (409, {"error": "validation_required"})
    provider.default = lambda request: tool_call(
        request["tools"][0]["function"]["name"], {"verdict": "pass", "summary": "Right."}
    )
    answer = {"slug": "git-first-commit", "stepNumber": 3, "qi": 0, "learnerAnswer": "In my own words."}
    assert learner.post("/api/validate-answer", json=answer).json()["verdict"] == "pass"
    assert complete(learner, "git-first-commit", 3).status_code == 200
    site.set(validateAnswerEnabled=False)
    assert complete(learner, DEPLOY, 1).status_code == 200
    site.set(validateAnswerEnabled=True)
    assert complete(learner, DEPLOY, 1).status_code == 200


def test_progress_reaches_the_model_and_search_hits(learner, call):
    assert call("getUserProgress") == {
        "inProgress": [],
        "completedSlugs": [],
        "lastCompletedSlug": None,
        "completedMissionSlugs": [],
        "completedGroupSlugs": [],
    }
    finish(learner, "git-first-commit")
    complete(learner, DEPLOY, 2)
    complete(learner, REGEX, 1)
    result = call("getUserProgress", limit=1)
    assert [(each["slug"], each["progressPercent"]) for each in result["inProgress"]] == [(REGEX, 25)]
    assert (result["completedSlugs"], result["lastCompletedSlug"]) == (
        ["git-first-commit"],
        "git-first-commit",
    )
    statuses = {hit["slug"]: hit["userStatus"] for hit in call("searchTutorials", query="git")}
    assert (statuses["git-first-commit"], statuses["git-essentials"]) == ("completed", "in-progress")


def test_nobody_reaches_another_learners_progress(site, learner, call):
    other = site.client("learner-other")
    finish(other, REGEX)
    named = dict.fromkeys(("user", "userId", "user_ID", "sub"), "learner-other")
    named["user_hash"] = Home(site.home).user_hash("learner-other")
    assert learner.get("/api/progress", params=named).json()["tutorials"] == {}
    assert call("getUserProgress", **named)["completedSlugs"] == []
    assert REGEX not in listed(call("findLearningPath", client=other, toSlug=DEPLOY))
    assert "sql-first-queries" in listed(call("findLearningPath", toSlug=DEPLOY, **named))
    learner.post("/api/resetTutorialProgress", json={"slug": REGEX, **named})
    complete(learner, DEPLOY, 2, **named)
    learner.post("/api/setLearningPreferences", json={"role": "student", **named})
    assert other.get("/api/progress").json()["tutorials"] == {
        REGEX: {"userStatus": "completed", "progressPercent": 100}
    }
    assert other.get("/api/learningPreferences").json() == {"deployment": None, "role": None}


def test_branches_follow_preferences_and_history(site, learner, call):
    before = call("getBranchRecommendation", tutorialSlug=DEPLOY, missionSlug=MISSION)
    assert before["altGroups"] == [
        {
            "id": "2-data",
            "groupKey": "data",
            "picked": "query-a-database",
            "reason": {"kind": "default"},
            "confidence": 0,
            "allBranches": [
                {"key": "query-a-database", "label": "Query a database"},
                {"key": "search-logs", "label": "Search logs"},
            ],
        }
    ]
    assert [point["skip"] for point in before["skipPoints"]] == [False]
    query = {"tutorialSlug": DEPLOY, "missionSlug": MISSION}
    assert site.client().get("/api/branchRecommendation", params=query).json() == before

    learner.post("/api/setLearningPreferences", json={"deployment": "onprem"})
    chosen = learner.post("/api/setLearningPreferences", json={"role": "sysadmin"})
    assert chosen.json() == {"deployment": "onprem", "role": "sysadmin"}
    finish(learner, "python-testing-with-pytest")
    after = call("getBranchRecommendation", branchPointId=before["branchPoints"][0]["id"], **query)
    point = after["branchPoints"][0]
    assert (point["picked"], point["confidence"], point["reason"]["kind"]) == ("systemd", 1, "condition")
    assert (after["altGroups"][0]["picked"], after["skipPoints"][0]["skip"]) == ("search-logs", True)


def test_the_branch_tool_says_why_it_has_nothing(call):
    tool = "getBranchRecommendation"
    assert call(tool, tutorialSlug=REGEX)["note"] == "tutorial_has_no_branches"
    assert call(tool, missionSlug="nope")["note"] == "mission_not_found"
    assert call(tool, missionSlug="git-essentials")["note"] == "mission_has_no_alt_groups"
    assert call(tool, tutorialSlug=DEPLOY, branchPointId="9-x") == {"error": "unknown_branch_point: 9-x"}
    assert list(call(tool)) == list(call(tool, missionSlug=MISSION, branchPointId="1-x")) == ["error"]


def test_a_path_is_markdown_and_is_logged(site, learner, call):
    finish(learner, "git-first-commit")
    markdown = call("findLearningPath", toSlug=DEPLOY.upper())
    assert re.match(
        r"1\. \*\*Isolate a Python [\w ]+\*\* — \[python-virtual-environments\]"
        r"\(https://example\.org/t/python-virtual-environments\.html\)\n"
        r"   ~\d+ min · Prerequisite chain\n2\. ",
        markdown,
    )
    assert listed(markdown)[1:] == [
        "python-testing-with-pytest",
        "http-apis-with-curl",
        "sql-first-queries",
        DEPLOY,
    ]
    requested, returned = map(json.loads, re.findall(r"kg\.joule\.path_\w+ (.*)", site.log())[-2:])
    common = {"fromSlug": "git-first-commit", "toSlug": DEPLOY, "fromSlugInferred": True}
    assert requested == common | {"hasUserId": True, "unanchored": False}
    assert returned.pop("latencyMs") >= 0
    breakdown = {"PREREQ": 5, "CO_COMPLETED": 0, "SHARED_CONCEPT": 0}
    assert returned == common | {"resultCount": 5, "pathTypeBreakdown": breakdown, "exactTargetReached": True}
    route = learner.get("/api/learningPath", params={"toSlug": DEPLOY}).json()
    assert ([step["slug"] for step in route["steps"]], route["endsAtTarget"]) == (listed(markdown), True)


def test_bad_slugs_get_a_sentence_and_stay_out_of_the_log(site, call):
    assert call("findLearningPath", toSlug="my secret plan").startswith("toSlug does not name")
    assert call("findLearningPath", toSlug=DEPLOY, fromSlug="nope").startswith("fromSlug does not name")
    assert '"error": "unknown_to_slug"' in site.log()
    assert "secret plan" not in site.log()


def test_a_stalled_ledger_does_not_hold_a_path_past_its_limit(site, monkeypatch):
    release, home = threading.Event(), Home(site.home)
    monkeypatch.setattr(path_request, "read_history", lambda *_: release.wait(30))
    request = path_request.PathRequest(home, Catalog.current(home), "u", DEPLOY)
    anyio.run(request.find, 0.05)
    assert "took too long" in request.to_markdown()
    release.set()


def test_tools_are_offered_by_flag_and_page(site, provider, call):
    event, unknown = {"kind": "devtoberfest"}, {"error": "unknown_tool"}
    assert call("getDevtoberfestInfo") == call("getUserProgress", event) == unknown
    assert [tool["function"]["name"] for tool in provider.requests[-1]["tools"]] == [
        "searchTutorials",
        "getDevtoberfestInfo",
    ]
    assert call("getUserProgress", {"kind": "admin"}, site.client(admin=True)) == unknown
    site.set(branchingEnabled=False, kgPathBetweenEnabled=False)
    assert call("getBranchRecommendation") == call("findLearningPath") == unknown


def test_the_event_tool_gives_the_requested_sections(call):
    links = call("getDevtoberfestInfo", {"kind": "devtoberfest"}, section="links")
    assert links.keys() == {"generatedAt", "event", "links"}
    assert links["links"]["faqUrl"] == "https://example.org/devtoberfest/faq"
    whole = call("getDevtoberfestInfo", {"kind": "devtoberfest"}, section="prizes")
    assert (whole["event"]["startDate"], whole["terms"]["version"]) == ("2027-10-04", "1.0")
    for name in ("points", "gameboard", "activities", "videos"):
        assert whole[name] == {"available": False, "comingSoon": True}


def test_tools_report_a_failing_ledger(site, call):
    with site.ledger.write() as connection:
        connection.exec_driver_sql(f"ALTER TABLE {progress.name} RENAME TO away")
    try:
        assert call("getUserProgress")["error"] == "progress_failed"
        assert call("getBranchRecommendation", tutorialSlug=DEPLOY) == {"error": "tool_failed"}
        assert "cannot be found just now" in call("findLearningPath", toSlug=DEPLOY)
    finally:
        with site.ledger.write() as connection:
            connection.exec_driver_sql(f"ALTER TABLE away RENAME TO {progress.name}")


@pytest.mark.parametrize(("misses", "status"), [(2, 0), (3, 1)])
def test_the_tool_evaluation_passes_at_ninety_percent(site, provider, misses, status):
    cases = read_cases(CASES, Case)
    for index, case in enumerate(cases):
        if case.expected == "findLearningPath":
            provider.queue(tool_call("getUserProgress", {}))
        right = index >= misses and case.expected
        provider.queue(tool_call(case.expected, {}) if right else text("No."))
    finished = stepwise("eval", "tools", "--json", "--home", site.home, env=provider.env)
    scores = json.loads(finished.stdout)
    assert (finished.returncode, scores["cases"], scores["correct"]) == (status, 22, 22 - misses)
    assert "You are Joule" in provider.requests[0]["messages"][0]["content"]
    assert not re.search(r"\{(slug|topic|step)\}", str(provider.requests))
    with site.ledger.read() as connection:
        latest = select(model_calls.c.feature).order_by(model_calls.c.id.desc()).limit(len(provider.requests))
        assert set(connection.scalars(latest)) == {"evaluation"}


def test_authors_mistakes_are_reported_by_line_and_the_rest_publishes(site, tmp_path):
    source = write_source(
        tmp_path / "source",
        {
            "a": tutorial("b"),
            "b": tutorial("a"),
            "open": tutorial() + '[BRANCH_BEGIN group="g" key="k" label="L"]\n### Sub\n',
        },
        groups={"bad": "title: Bad\ntutorials: a: b\n", "good": "title: Good\ntutorials:\n  - a\n  - gone\n"},
    )
    home = shutil.copytree(site.home, tmp_path / "home")
    report = json.loads(stepwise("ingest", source, "--json", "--home", home).stdout)
    places = {(each["path"].rpartition("/")[2], each["line"]) for each in report["problems"]}
    assert {("bad.yaml", 2), ("good.yaml", 4), ("b.md", 8), ("open.md", 17)} <= places
    catalog = Catalog.current(Home(home))
    assert {"a", "b", DEPLOY} <= catalog.tutorials.keys()
    assert ("group", "good") in catalog.collections
    assert ("requires", "a", "b") in {(edge.kind, edge.source, edge.target) for edge in catalog.edges}
