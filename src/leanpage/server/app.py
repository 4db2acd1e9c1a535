"""Puts the routes together behind the guard."""

from functools import cache

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, Response

from leanpage.server import reference
from leanpage.server.api import batches, chat, documents, files, jobs, ocr, operations
from leanpage.server.guard import Guard
from leanpage.server.refusals import RefusalError, invalid, refusal_for
from leanpage.server.service import Service
from leanpage.server.web import routes as web

_ROUTES = "/docs lists them. For /v1/chat/completions, OpenAI's base_url ends in /v1; Mistral's server_url does not"


def create_app(service: Service) -> FastAPI:
    """Only /v1/ and /metrics need a key."""
    app = FastAPI(
        title="leanpage",
        version=operations.VERSION,
        docs_url=None,  # FastAPI's two pages load their scripts from another site
        redoc_url=None,
        responses={"default": {"model": reference.Refusal, "description": "An error"}},
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={HTTPException: _refuse, RequestValidationError: _refuse},
    )
    app.state.service = service
    for routes in (documents, files, jobs, batches, chat, ocr, operations, web):
        app.include_router(routes.router)
    app.openapi = cache(lambda: reference.openapi_of(app))  # type: ignore[method-assign]
    app.add_api_route("/docs", lambda: HTMLResponse(reference.page_of(app.openapi())), include_in_schema=False)
    app.add_middleware(Guard, service.settings, service.metrics.count_request)
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException) and error.status_code == 404 and "route" not in request.scope:
        error = RefusalError(404, "not_found", f"there is no route {request.scope['path'][:200]}; {_ROUTES}")
    return (invalid(error.errors()) if isinstance(error, RequestValidationError) else refusal_for(error)).response()
