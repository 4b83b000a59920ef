"""Takes the busiest requests straight to their endpoints.

FastAPI's routing, dependencies and exit stacks would cost a small one a third of its time.
"""

from collections.abc import Mapping
from typing import Any

from fastapi import APIRouter, Request
from fastapi.routing import APIRoute
from starlette.types import ASGIApp, Receive, Scope, Send


class Shortcuts:
    def __init__(self, app: ASGIApp, *, router: APIRouter, handlers: Mapping[Any, Any]) -> None:
        """Each of the router's endpoints takes a `Request` and gives a `Response`."""
        self._app = app
        self._handlers = handlers
        self._routes = {
            (method, route.path): route
            for route in router.routes
            if isinstance(route, APIRoute)
            for method in route.methods or ()
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route = self._routes.get((scope.get("method", ""), scope.get("path", "")))
        if route is None:
            return await self._app(scope, receive, send)
        scope["route"] = route
        request = Request(scope, receive)
        try:
            response = await route.endpoint(request)
        except Exception as error:
            handler = next(filter(None, map(self._handlers.get, type(error).__mro__)), None)
            if handler is None:
                raise
            response = await handler(request, error)
        await response(scope, receive, send)
        return None
