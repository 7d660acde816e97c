"""HTTP: the only package that knows FastAPI, status codes or processes.

`router` serves every family inside your own FastAPI app, and `router_for(*names)` serves some of them.
`create_app()` is the whole service.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fastapi import APIRouter

    from conjugate_api.api.app import create_app
    from conjugate_api.api.routers import router_for
    from conjugate_api.api.settings import Settings

    router: APIRouter

__all__ = ["Settings", "create_app", "router", "router_for"]
_MODULES = {"Settings": "settings", "create_app": "app", "router_for": "routers"}


def __getattr__(name: str) -> object:
    """Job processes import this package too, and have no use for FastAPI."""
    if name == "router":
        return globals().setdefault(name, import_module(f"{__name__}.routers").router_for())
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
