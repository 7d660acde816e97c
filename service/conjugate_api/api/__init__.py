"""HTTP: the only package that knows FastAPI, status codes or processes.

`router` serves every operation inside your own FastAPI app, and `create_app()` is the whole service.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from conjugate_api.api.app import create_app
    from conjugate_api.api.routers import router
    from conjugate_api.api.settings import Settings

__all__ = ["Settings", "create_app", "router"]
_MODULES = {"Settings": "settings", "create_app": "app", "router": "routers"}


def __getattr__(name: str) -> object:
    """Job processes import this package too, and have no use for FastAPI."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
