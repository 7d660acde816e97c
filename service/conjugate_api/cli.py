"""The `conjugate-api` command. Each job process imports this file again, so its heavy imports wait until needed."""

# ruff: noqa: PLC0415

import argparse
import contextlib
import json
import os
import signal
import sys
import tempfile
from typing import TYPE_CHECKING

from conjugate_api import __version__

if TYPE_CHECKING:
    from fastapi import FastAPI


def main() -> None:
    from conjugate_api.api.settings import PREFIX

    parser = argparse.ArgumentParser(prog="conjugate-api", description="Exact conjugate Bayesian updating over HTTP.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    server = commands.add_parser(
        "serve", help="start the service", epilog=f"Other settings come from {PREFIX}… variables."
    )
    server.add_argument("--host", help="the address to listen on (default: 127.0.0.1)")
    server.add_argument("--port", help="the port to listen on (default: 8000)")
    server.add_argument("--workers", help="how many server processes to run (default: 1)")
    commands.add_parser("openapi", help="print the OpenAPI document")
    options = vars(parser.parse_args())
    if options.pop("command") == "openapi":
        from conjugate_api.api.app import create_app

        print(json.dumps(create_app().openapi(), indent=1))
    else:
        os.environ.update({PREFIX + name.upper(): value for name, value in options.items() if value is not None})
        serve()


def worker_app() -> "FastAPI":
    """The service, in a process that runs nothing else and so may have the fork server to itself."""
    from conjugate_api.api.processes import quickest_process_type

    process_type = quickest_process_type()  # first, so that the fork server's imports run beside this process's own

    from conjugate_api.api.app import create_app

    return create_app(process_type=process_type)


def serve() -> None:
    from pydantic import ValidationError

    from conjugate_api.api.settings import PREFIX, Settings

    try:
        settings = Settings()
    except ValidationError as error:
        sys.exit(
            "\n".join(
                f"conjugate-api: {PREFIX}{str(fault['loc'][0]).upper().removeprefix(PREFIX)}: {fault['msg']}"
                for fault in error.errors()
            )
        )
    # Processes are the parallelism here. BLAS threads on top of them would only contend.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Until it has seen a very large array, glibc returns each temporary one to the system, and page faults then take up
    # to a third of a job's time. These are the values that it would reach by itself.
    os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(32 * 2**20))
    os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(64 * 2**20))
    # The last of two attributes with one name wins, and OTEL_SERVICE_NAME wins over both.
    attributes = f"service.name=conjugate-api,service.version={__version__}", os.environ.get("OTEL_RESOURCE_ATTRIBUTES")
    os.environ["OTEL_RESOURCE_ATTRIBUTES"] = ",".join(filter(None, attributes))
    # uvicorn ends by raising its signal again, which would otherwise leave the temporary files behind.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())

    import uvicorn

    from conjugate_api.api.logs import logging_config

    with contextlib.ExitStack() as stack:
        if settings.workers > 1:
            # The processes add up their metrics through files.
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(
                tempfile.TemporaryDirectory(prefix="conjugate-api-")
            )
        uvicorn.run(
            "conjugate_api.cli:worker_app",
            factory=True,
            host=settings.host,
            port=settings.port,
            workers=settings.workers,
            root_path=settings.root_path,
            timeout_lame_duck=settings.shutdown_delay,
            timeout_graceful_shutdown=int(settings.deadline) + 5,
            timeout_keep_alive=75,  # longer than a proxy's, so that the proxy is the one to close
            log_config=logging_config(settings.log_level),
            access_log=False,
            server_header=False,
            proxy_headers=False,
            http=settings.http_parser,
            h11_max_incomplete_event_size=64 * 2**10,  # a request's line and headers, with room for a GET plot's URL
            ws="none",
        )
