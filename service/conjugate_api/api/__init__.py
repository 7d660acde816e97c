"""HTTP: the only package that knows FastAPI, status codes or processes."""
