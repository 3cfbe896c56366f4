"""The pages that learners read. The routes are plain functions, so rendering runs off the event loop."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse, RedirectResponse

from core.pages.article import page_kind
from core.pages.targets import image_file, reader_path
from serving.auth.gate import gate_of
from serving.web.articles import Articles
from serving.web.journeys import journeys_of, sequels_of
from serving.web.listing import entries_of, list_cards, topics
from serving.web.view import PageView, View

router = APIRouter()

_READ = ["GET", "HEAD"]
# An SVG file that is opened by itself is a document, and could run script as this site.
_IMAGE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; sandbox"
# Python knows these only where the system lists them.
_NEWER_TYPES = {".avif": "image/avif", ".webp": "image/webp"}
_ARTICLES = Articles()


@router.api_route("/", methods=_READ)
def catalog_page(view: PageView) -> Response:
    if view.catalog is None:
        return view.not_published()
    return view.render("catalog.html", listing=list_cards(view.catalog, view.request.query_params))


@router.api_route("/tutorials/{slug}/", methods=_READ)
def tutorial_page(view: PageView, slug: str) -> Response:
    catalog = view.catalog
    if not catalog or not (page := catalog.page(slug.lower())):
        return view.not_found()
    tutorial, article = page.tutorial, _ARTICLES.get(catalog, page)
    return view.render(
        "tutorial.html",
        image_origins=article.image_origins,
        article=article.html,
        tutorial=tutorial,
        kind=page_kind(tutorial),
        card=catalog.tutorials[tutorial.slug],
        topics=topics,
        prerequisites=[
            card for each in tutorial.prerequisites if (card := catalog.tutorials.get(each.target))
        ],
        memberships=sequels_of(catalog).get(tutorial.slug, []),
        adapts=any(step.branch_point or step.skip for step in tutorial.steps),
    )


@router.api_route("/tutorials/{slug}/{name}", methods=_READ)
def image(view: PageView, slug: str, name: str) -> Response:
    """Only an image that this published tutorial shows. Its name is a hash of its content."""
    page = view.catalog.page(slug.lower()) if view.catalog else None
    targets = (target for target, stored in page.images.items() if image_file(stored) == name) if page else ()
    target = next(iter(targets), None)
    if not (view.catalog and target and (file := view.catalog.image(slug.lower(), target))):
        return view.not_found()
    is_private = gate_of(view.request).home.config.access == "private"
    caching = "private, max-age=3600" if is_private else "public, max-age=31536000, immutable"
    headers = {"Cache-Control": caching, "Content-Security-Policy": _IMAGE_POLICY}
    return FileResponse(file, headers=headers, media_type=_NEWER_TYPES.get(file.suffix))


@router.api_route("/missions/{slug}/", methods=_READ)
def mission_page(view: PageView, slug: str) -> Response:
    return _collection_page(view, "mission", slug)


@router.api_route("/groups/{slug}/", methods=_READ)
def group_page(view: PageView, slug: str) -> Response:
    return _collection_page(view, "group", slug)


def _collection_page(view: View, kind: str, slug: str) -> Response:
    if not view.catalog or not (journey := journeys_of(view.catalog).get((kind, slug.lower()))):
        return view.not_found()
    choices = sum(len(stops) > 1 for stops in journey.places)
    return view.render(
        "collection.html", card=journey.card, topics=topics, paths=journey.paths, choices=choices
    )


@router.api_route("/devtoberfest/", methods=_READ)
def event_page(view: PageView) -> Response:
    if not view.catalog or not view.catalog.event:
        return view.not_found()
    entries = entries_of(view.catalog).values()
    tagged = [entry.card for entry in entries if any("devtoberfest" in topic for topic in entry.topics)]
    return view.render("event.html", event=view.catalog.event, cards=tagged)


@router.get("/tutorials/{slug}")
@router.get("/missions/{slug}")
@router.get("/groups/{slug}")
@router.get("/tutorials/")
@router.get("/devtoberfest")
@router.get("/admin")
async def to_usual_address(request: Request) -> Response:
    """Adds the slash that people leave out, and drops the `.html` of older links."""
    section = request.scope["path"].split("/")[1]
    if slug := request.path_params.get("slug"):
        address = reader_path(section.removesuffix("s"), slug.lower().removesuffix(".html"))
    else:
        address = "/" if section == "tutorials" else f"/{section}/"
    query = request.scope["query_string"].decode("latin-1")
    return RedirectResponse(address + (f"?{query}" if query else ""), 308)
