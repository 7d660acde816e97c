"""HTTP: the only package that knows FastAPI, status codes or processes.

`router` serves every operation inside your own FastAPI app, and `create_app()` is the whole service.
"""

from conjugate_api.api.app import create_app
from conjugate_api.api.routers import router
from conjugate_api.api.settings import Settings

__all__ = ["Settings", "create_app", "router"]
