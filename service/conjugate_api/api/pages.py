"""The Swagger UI page, the whole OpenAPI document, and a small one for each family."""

import threading
from functools import cache
from html import escape
from importlib.resources import files
from string import Template

import orjson
from fastapi import APIRouter, FastAPI, HTTPException, Request, Response
from fastapi.openapi.utils import get_openapi
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.routing import iter_route_contexts

from conjugate_api import __version__
from conjugate_api.api.openapi import Json
from conjugate_api.families import BY_MEASUREMENT
from conjugate_api.families.base import Family

pages = APIRouter(include_in_schema=False)
# The documents take up to seconds to make, so their routes run in threads, where FastAPI's own would not.
_DOCUMENT_LOCK = threading.Lock()


@pages.get("/")
async def home(request: Request) -> Response:
    return RedirectResponse(request.scope.get("root_path", "") + "/docs")


@pages.get("/docs")
async def swagger_ui(request: Request) -> Response:
    return HTMLResponse(_page(frozenset(request.app.state.families)))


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
def _page(served: frozenset[Family]) -> str:
    html, style, script = (
        (files("conjugate_api.api") / "swagger" / f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    )
    menu = []
    for measured, families in BY_MEASUREMENT.items():
        if shown := [each for each in families if each in served]:
            menu.append(f"<h2>{escape(measured)}</h2>")
            menu += (f'<a href="#/{each.name}"><b>{each.name}</b> {escape(each.measures)}</a>' for each in shown)
    return Template(html).substitute(style=style, script=script, version=__version__, families="\n".join(menu))
