"""The page of forms, Swagger UI, the whole OpenAPI document, and a small one for each family."""

import threading
from functools import cache
from html import escape
from pathlib import Path
from string import Template

import orjson
from fastapi import APIRouter, FastAPI, HTTPException, Request, Response
from fastapi.openapi.utils import get_openapi
from fastapi.responses import HTMLResponse
from fastapi.routing import iter_route_contexts

from conjugate_api import __version__
from conjugate_api.api.openapi import Json
from conjugate_api.families import BY_MEASUREMENT, FAMILIES
from conjugate_api.families.base import Family

pages = APIRouter(include_in_schema=False)
# The documents take up to seconds to make, so their routes run in threads, where FastAPI's own would not.
_DOCUMENT_LOCK = threading.Lock()
_PAGE = Path(__file__).with_name("page")
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Cache-Control": "no-cache",  # so that an upgrade never leaves a browser with modules of two releases
}


@pages.get("/")
async def home(request: Request) -> Response:
    return HTMLResponse(_forms_page(frozenset(request.app.state.families)), headers=_PAGE_HEADERS)


@pages.get("/page/{name:path}")
async def page_file(name: str) -> Response:
    if name not in _page_files():
        raise HTTPException(404)
    # Chromium asks for the icon whenever the URL's fragment changes, unless it may keep it.
    headers = _PAGE_HEADERS | {"Cache-Control": "max-age=86400"} if name == "icon.svg" else _PAGE_HEADERS
    return Response(_page_files()[name], media_type=_MEDIA_TYPES[Path(name).suffix], headers=headers)


@pages.get("/docs")
async def swagger_ui(request: Request) -> Response:
    return HTMLResponse(_swagger_page(frozenset(request.app.state.families)))


@pages.get("/openapi.json")
def openapi_json(request: Request) -> Response:
    with _DOCUMENT_LOCK:
        return _served(request, request.app.openapi())


@pages.get("/openapi/{tag}.json")
def family_openapi_json(request: Request, tag: str) -> Response:
    if not any(tag == each["name"] for each in request.app.openapi_tags):
        raise HTTPException(404)
    documents = request.app.state.family_documents
    with _DOCUMENT_LOCK:
        if tag not in documents:
            documents[tag] = _document(request.app, tag)
    return _served(request, documents[tag])


def _document(app: FastAPI, tag: str) -> Json:
    routes = [route for route in iter_route_contexts(app.routes) if tag in getattr(route, "tags", ())]
    tags = [each for each in app.openapi_tags or () if each["name"] == tag]
    return get_openapi(title=app.title, version=app.version, routes=routes, tags=tags)


def _served(request: Request, document: Json) -> Response:
    root_path = request.scope.get("root_path")
    content = orjson.dumps(document | ({"servers": [{"url": root_path}]} if root_path else {}))
    return Response(content, media_type="application/json")


@cache
def _page_files() -> dict[str, bytes]:
    found = (path for path in sorted(_PAGE.rglob("*")) if path.suffix in _MEDIA_TYPES)
    return {path.relative_to(_PAGE).as_posix(): path.read_bytes() for path in found}


@cache
def _forms_page(served: frozenset[Family]) -> str:
    # A browser would otherwise learn of each module only from the one that imports it.
    preloads = (f'<link rel="modulepreload" href="page/{name}">' for name in _page_files() if name.endswith(".js"))
    return Template((_PAGE / "index.html").read_text("utf-8")).substitute(
        preloads="\n".join(preloads), families=" ".join(sorted(each.name for each in served)), version=__version__
    )


@cache
def _swagger_page(served: frozenset[Family]) -> str:
    html, style, script = (
        (_PAGE.with_name("swagger") / f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    )
    menu = []
    for measured, families in BY_MEASUREMENT.items():
        if shown := [each for each in families if each in served]:
            menu.append(f"<h2>{escape(measured)}</h2>")
            menu += (f'<a href="#/{each.name}"><b>{each.name}</b> {escape(each.measures)}</a>' for each in shown)
    first = next(name for name, family in FAMILIES.items() if family in served)
    return Template(html).substitute(
        style=style, script=script, version=__version__, families="\n".join(menu), first=first
    )
