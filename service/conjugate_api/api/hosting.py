"""What the routes need inside another program's FastAPI app."""

from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request, Response
from fastapi.routing import APIRoute
from starlette.types import Message

from conjugate_api.api.executor import Executor
from conjugate_api.api.settings import JobSettings

_UNREAD = "conjugate_api.unread"


def executor_of(app: FastAPI) -> Executor:
    """An app that only includes the router gets one with the environment's settings."""
    try:
        executor: Executor = app.state["conjugate_api_executor"]
    except KeyError:
        executor = app.state["conjugate_api_executor"] = Executor(JobSettings())
    return executor


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    executor = executor_of(app)  # a bad setting stops the start
    yield
    executor.processes.close()


class HostedRoute(APIRoute):
    """Keeps whatever the host's dependencies read of the body, since Starlette does not keep the bytes of a form."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[object, object, Response]]:
        handle = super().get_route_handler()

        async def handle_recording(request: Request) -> Response:
            recorded: deque[Message] = deque()
            room = executor_of(request.app).max_body

            async def record() -> Message:
                nonlocal room
                message = await request.receive()
                if room >= 0:  # past the limit, what is already kept is enough to refuse the request
                    recorded.append(message)
                    room -= len(message.get("body", b""))
                return message

            async def replay() -> Message:
                return recorded.popleft() if recorded else await request.receive()

            request.scope[_UNREAD] = Request(request.scope, replay)
            try:
                return await handle(Request(request.scope, record))
            finally:
                del request.scope[_UNREAD]  # the scope and the request refer to each other

        return handle_recording


def unread(request: Request) -> Request:
    """The request with its body still to be read."""
    fresh: Request = request.scope.get(_UNREAD, request)
    return fresh
