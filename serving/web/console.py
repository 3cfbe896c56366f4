"""The admin console's pages. Each is a frame, which its module in static/admin/ fills from the API."""

from fastapi import APIRouter, Response

from serving.auth.dependencies import SignInFirst
from serving.web.view import PageView

router = APIRouter()

# The address of each screen, its title, and what it is for.
SCREENS = {
    "settings": ("Settings", "Switch features on, choose the model and set limits. No restart is needed."),
    "content": ("Content", "What is published, and how much of it the assistant can search."),
    "costs": ("Spend", "What every model call cost, by day, feature and model."),
    "review": ("Submissions", "Check the grader’s verdicts, and overrule those that are wrong."),
    "questions": ("Unanswered", "Questions that no tutorial step matched: what to write next."),
    "privacy": ("Privacy", "Erase what is stored about a person."),
}


@router.get("/admin/")
@router.get("/admin/{screen}/")
def console_page(view: PageView) -> Response:
    screen = view.request.path_params.get("screen", "settings")
    if screen not in SCREENS:
        return view.not_found()
    if view.user is None or view.user.is_guest:
        raise SignInFirst(view.request)
    if not view.user.is_admin:
        return view.notice(403, "For administrators only", "Your account does not have the Admin role.")
    return view.render("console.html", screens=SCREENS, screen=screen)
