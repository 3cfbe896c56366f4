"""Every command, and the endpoints that have no benchmark of their own."""

import argparse
import itertools
import statistics
import subprocess
import time

from bench.common import STEPWISE, corpus, corpus_home, print_table, scratch, sources, timed
from core.catalog.reader import Catalog
from core.home import Home
from tests.support.provider import ScriptedProvider, tool_call
from tests.support.site import eventually, running_site

SAMPLES = 25
PUBLISHER = {"authorization": "Bearer bench"}
VERDICT = {"verdict": "fail", "summary": "Not yet.", "correctAspects": [], "suggestions": ["Try again."]}


def command_rows(home, scale):
    out = scratch()
    commands = {
        "check": sources(corpus(scale)),
        "ingest --force": [],
        "search": ["How do I create a subaccount?"],
        "export": [out / "site"],
        "sources list": [],
        "settings show": [],
        "report": [],
        "sql": ["SELECT count(*) FROM model_calls"],
        "ledger backup": [out / "ledger.sqlite"],
    }
    timed(STEPWISE, "ingest", "--home", home)
    for name, arguments in commands.items():
        run = timed(STEPWISE, *name.split(), *arguments, "--home", home)
        yield f"`stepwise {name}`", f"{run.seconds:.1f} s, {run.megabytes:,.0f} MB"
    started = time.perf_counter()
    # It exits with 1 here, since nobody can sign in.
    subprocess.run([STEPWISE, "doctor", "--home", home], stdout=subprocess.DEVNULL, check=False)
    yield "`stepwise doctor`", f"{time.perf_counter() - started:.1f} s"


def endpoint_rows(site, slugs):
    admin, slug, step = site.client(admin=True), slugs[0], {"stepNumber": 1}
    spec = step | {"questionId": "q", "questionText": "?", "correctAnswer": "a", "ruleType": "text"}
    names = [f"learner-{number}" for number in range(SAMPLES)]
    learners, leaving = itertools.cycle([site.client(name) for name in names]), iter(names)
    unseen, numbers = iter(slugs), itertools.count()

    def override():
        listed = admin.get("/admin/submissions").json()["submissions"]
        return admin.post(f"/admin/submissions/{listed[0]['ID']}/override", json={"verdict": "pass"})

    calls = {
        "GET /api/tutorials/{slug}": lambda: admin.get(f"/api/tutorials/{next(unseen)}"),
        "POST /content/publish": lambda: admin.post("/content/publish", headers=PUBLISHER),
        "POST /content/validate-answer-specs": lambda: admin.post(
            "/content/validate-answer-specs", json={"slug": slug, "specs": [spec]}, headers=PUBLISHER
        ),
        "POST /content/code-check-specs": lambda: admin.post(
            "/content/code-check-specs",
            json={"specs": [step | {"slug": slug, "goal": "Print."}]},
            headers=PUBLISHER,
        ),
        "POST /api/codecheck, with an instant model": lambda: next(learners).post(
            "/api/codecheck", json=step | {"tutorialSlug": slug, "submittedCode": f"print({next(numbers)})"}
        ),
        "POST /api/flagVerdict": lambda: next(learners).post(
            "/api/flagVerdict", json=step | {"tutorialSlug": slug}
        ),
        "GET /api/gradingStatus": lambda: next(learners).get("/api/gradingStatus", params={"slug": slug}),
        "PATCH /admin/ChatSettings": lambda: admin.patch("/admin/ChatSettings", json={"bannerText": "Hello"}),
        "GET /admin/submissions, then an override": override,
        "POST /admin/anonymizeUser": lambda: admin.post(
            "/admin/anonymizeUser", json={"sapId": next(leaving)}
        ),
    }
    for action in ("testConnection", "seedEmbeddings"):
        calls[f"POST {action}"] = lambda action=action: admin.post(
            f"/admin/ChatSettings/AdminService.{action}"
        )
    reads = ["/healthz", "/api/ChatConfig", "/auth/user", "/admin/ChatSettings", "/admin/embeddings/stats"]
    for path in [*reads, "/admin/spend", "/admin/overrideRates", "/admin/unanswered"]:
        calls[f"GET {path}"] = lambda path=path: admin.get(path)
    for name, call in calls.items():
        seconds = []
        for _ in range(SAMPLES):
            started = time.perf_counter()
            call().raise_for_status()
            seconds.append(time.perf_counter() - started)
        yield name, f"{1000 * statistics.median(seconds):.1f} ms"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=int, default=1)
    scale = parser.parse_args().scale
    home = corpus_home(scale)
    rows = list(command_rows(home, scale))
    slugs = [slug for slug, card in Catalog.current(Home(home)).tutorials.items() if card.step_count]
    with ScriptedProvider() as provider:
        provider.default = lambda request: (
            tool_call(request["tools"][0]["function"]["name"], VERDICT) if request.get("tools") else "OK"
        )
        env, settings = (
            provider.env | {"CONTENT_API_KEY": "bench"},
            {"codeCheckEnabled": True, "ragEnabled": True},
        )
        started = time.perf_counter()
        with running_site(home, env=env, settings=settings) as site:
            eventually(lambda: site.client().get("/healthz").is_success)
            rows.append(("`stepwise serve`, until healthy", f"{time.perf_counter() - started:.1f} s"))
            rows += endpoint_rows(site, slugs)
    print_table(("Command or endpoint", f"At scale {scale}"), rows)


if __name__ == "__main__":
    main()
