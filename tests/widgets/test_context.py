from playwright.sync_api import expect

from tests.widgets.driving import TEA, message_box, open_panel, sent_body, sign_in_through_the_form


def context_on(page):
    open_panel(page)
    return sent_body(page)["pageContext"]


def test_the_first_expanded_step_at_each_send_is_the_current_one(visit, provider):
    page = visit(TEA)
    assert context_on(page)["currentStep"] == 1
    page.locator(".tutorial-step").evaluate_all("all => all.forEach((step, i) => step.open = i % 2 === 1)")
    context = sent_body(page)["pageContext"]
    assert len(context.pop("tags")) > 0
    assert context == {
        "kind": "tutorial",
        "slug": "brew-tea",
        "title": "Brew a Pot of Tea",
        "description": "Heat water, steep leaves and time the brew.",
        "stepCount": 5,
        "currentStep": 2,
        "expandedSteps": ["Heat the water", "Time the brew"],
    }
    assert "let the kettle cool" in provider.requests[-1]["messages"][0]["content"]


def test_a_step_with_branches_tells_which_one_is_open(visit):
    page = visit("/tutorials/deploy-a-python-service/")
    page.locator(".tutorial-step").evaluate_all("all => all.forEach((step, i) => step.open = i === 3)")
    page.get_by_role("tab", name="Under systemd").click()
    branch = context_on(page)["branchContext"]
    assert (branch["branchPointId"], branch["currentBranch"]) == ("4-runtime", "systemd")


def test_a_search_page_tells_its_query_and_ticked_facets(visit):
    page = visit("/?q=commit")
    facet = page.locator("input[data-facet]").first
    facet.evaluate("input => input.checked = true")
    assert context_on(page) == {"kind": "search", "query": "commit", "filters": [facet.input_value()]}


def test_a_group_page_lists_its_tutorials(visit):
    context = context_on(visit("/groups/git-essentials/"))
    assert (context["kind"], context["slug"], len(context["tutorials"])) == ("group", "git-essentials", 2)


def test_event_pages_get_the_event_persona(visit, provider):
    for address in ("/devtoberfest/", "/tutorials/http-apis-with-curl/"):
        assert context_on(visit(address))["kind"] == "devtoberfest"
        offered = {tool["function"]["name"] for tool in provider.requests[-1]["tools"]}
        assert offered == {"searchTutorials", "getDevtoberfestInfo"}


def test_a_script_can_prefill_or_send_before_the_configuration_has_come(visit, provider):
    page = visit("/")
    page.evaluate("sessionStorage.clear()")
    held = []
    page.route("**/api/ChatConfig", lambda route: held.append(route))
    with page.expect_request("**/api/ChatConfig"):
        page.reload()
    page.evaluate("() => { window.joule.openWithPrefill('Not sent') }")
    held[0].continue_()
    expect(message_box(page)).to_have_value("Not sent")
    page.evaluate("window.joule.openWithMessage('Sent')")
    expect(page.locator(".sw-markdown")).to_have_text("A scripted reply.")
    assert [request["messages"][-1]["content"].endswith("Sent") for request in provider.requests] == [True]


def test_a_message_from_a_script_survives_signing_in(page, site, user):
    page.goto(site.url + TEA)
    page.evaluate("() => { window.joule.openWithMessage('Sent later') }")
    sign_in_through_the_form(page, user)
    expect(page.locator(".sw-message")).to_contain_text(["Sent later", "A scripted reply."])


def test_asking_about_a_step_makes_it_current_until_it_is_dismissed(visit):
    page = visit(f"{TEA}#step-5")
    page.locator("#step-5").get_by_role("button", name="Ask").click()
    expect(page.locator(".sw-topic")).to_have_text("Step 5: Pour")
    assert sent_body(page)["pageContext"]["currentStep"] == 5
    page.locator("#step-1").evaluate("step => step.open = true")
    page.get_by_role("button", name="Stop asking about this step").click()
    assert sent_body(page)["pageContext"]["currentStep"] == 1
