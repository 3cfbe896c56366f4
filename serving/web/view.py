"""What all pages share: who may see them, their frame and their security policy."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated
from urllib.parse import urlencode

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse

from core.catalog.plain_text import plain
from core.catalog.reader import Catalog
from core.pages.article import template_environment
from core.pages.preview import AUTHOR_ID, Preview
from core.pages.targets import PLAYER_ORIGIN, reader_path
from serving.auth.dependencies import MaybeUser, PageAccess, SignInFirst
from serving.auth.gate import gate_of
from serving.auth.user import User
from serving.services import AppServices
from serving.web.preview import preview_of, revision

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    f"frame-src {PLAYER_ORIGIN}; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; img-src 'self'"
)


def tag_label(tag: str) -> str:
    return tag.rpartition(">")[2].replace("-", " ").strip() or tag


def duration(minutes: int) -> str:
    hours, rest = divmod(minutes, 60)
    return " ".join([f"{hours} h"] * bool(hours) + [f"{rest} min"] * bool(rest))


def event_date(written: str) -> str:
    moment = datetime.fromisoformat(written)
    return f"{moment.day} {moment:%B %Y}" + (f", {moment:%H:%M}" if ":" in written else "")


_TEMPLATES = template_environment("serving.web")
_TEMPLATES.filters |= {"tag_label": tag_label, "duration": duration, "event_date": event_date, "plain": plain}
_TEMPLATES.globals |= {"reader_path": reader_path, "revision": revision}


@dataclass(frozen=True)
class View:
    """`catalog` is None until one is published."""

    request: Request
    user: User | None
    catalog: Catalog | None
    preview: Preview | None

    def render(
        self, template: str, *, status: int = 200, image_origins: Iterable[str] = (), **values: object
    ) -> HTMLResponse:
        gate = gate_of(self.request)
        html = _TEMPLATES.get_template(template).render(
            config=gate.home.config,
            user=self.user,
            login_url=SignInFirst(self.request).login_url if gate.can_sign_in else None,
            has_event=bool(self.catalog and self.catalog.event),
            preview=self.preview,
            served_version=self.catalog and self.catalog.version,
            **values,
        )
        headers = {
            "Content-Security-Policy": " ".join([_POLICY, *sorted(image_origins)]),
            "Cache-Control": "private, no-cache",
        }
        # A name from an identity provider can hold a lone surrogate.
        return HTMLResponse(html.encode(errors="replace"), status, headers)

    def notice(self, status: int, heading: str, text: str) -> HTMLResponse:
        return self.render("notice.html", status=status, heading=heading, text=text, code=status)

    def not_found(self) -> HTMLResponse:
        if self.catalog is None:
            return self.not_published()
        return self.notice(404, "Page not found", "It may have moved, or it is no longer published.")

    def not_published(self) -> HTMLResponse:
        return self.notice(503, "Nothing is published yet", "Tutorials appear here once they are published.")


async def _view(request: Request, _: PageAccess, user: MaybeUser, services: AppServices) -> View:
    preview = preview_of(request)
    if preview and not user:
        # Grading needs a user, and an author should not have to make one up.
        sign_in = SignInFirst(request)
        sign_in.login_url += "&" + urlencode({"user": AUTHOR_ID})
        raise sign_in
    return View(request, user, services.catalogs.current, preview)


PageView = Annotated[View, Depends(_view)]
