"""Every error as an HTTP status, and a body in OpenAI's shape."""

import json
import logging
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from leanpage.errors import (
    InputError,
    InternalError,
    LeanpageError,
    ModelError,
    OutputError,
    PasswordError,
    UsageError,
    cause_of,
)
from leanpage.executors.protocol import ExecutorError
from leanpage.vlm.cost import StoreError

CLIENT_LEFT = 499  # nobody receives it, but the log and the metrics do
_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_OF_ERRORS: Sequence[tuple[type[LeanpageError], int, str]] = (
    (PasswordError, 400, "password"),
    (InputError, 400, "unreadable_document"),
    (UsageError, 400, "invalid_value"),
    (ModelError, 502, "upstream_error"),
    (StoreError, 503, "storage_error"),
    (OutputError, 503, "storage_error"),
    (ExecutorError, 503, "no_workers"),
    (LeanpageError, 400, "invalid_value"),
)


class RefusalError(LeanpageError):
    def __init__(
        self, status: int, code: str, message: str, param: str | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.param, self.headers = status, code, param, dict(headers or {})

    def details(self) -> dict[str, Any]:
        kind = _TYPES.get(self.status, "server_error" if self.status >= 500 else "invalid_request_error")
        kind = self.code if self.code == "insufficient_quota" else kind
        return {"message": str(self), "type": kind, "param": self.param, "code": self.code}

    def response(self) -> Response:
        body: dict[str, Any] = {"error": self.details()}
        if self.status == 422:  # as Mistral has it
            body["detail"] = [{"loc": ["body", *filter(None, [self.param])], "msg": str(self), "type": self.code}]
        return json_response(body, self.status, self.headers)


def json_response(body: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """Half a surrogate pair, which a model's stream may hold, goes out as JSON's own escape."""
    text = json.dumps(body, ensure_ascii=False, separators=(",", ":"))
    return Response(text.encode("utf-8", "backslashreplace"), status, headers, "application/json")


def not_found(what: str) -> RefusalError:
    return RefusalError(404, "not_found", f"there is no such {what}, or it has expired")


def busy(what: str, seconds: int) -> RefusalError:
    return RefusalError(429, "queue_full", f"{what}; try again in {seconds} s", headers={"Retry-After": str(seconds)})


def too_large(most_bytes: int) -> RefusalError:
    return RefusalError(413, "too_large", f"a file may have at most {most_bytes:,} bytes")


def shutting_down() -> RefusalError:
    return RefusalError(503, "shutting_down", "the server is shutting down", headers={"Retry-After": "5"})


def invalid(
    errors: Sequence[Mapping[str, Any]], status: int = 400, shape: type[BaseModel] | None = None
) -> RefusalError:
    """From pydantic's errors. Of a union's, the deepest says most."""
    error = max(errors, key=lambda error: len(error["loc"]))
    param = ".".join(str(part) for part in error["loc"] if "[" not in str(part)) or None
    fault = error["msg"]
    if shape and error["type"] == "extra_forbidden":
        fault = f"no such option; there are {', '.join(f.alias or name for name, f in shape.model_fields.items())}"
    return RefusalError(status, "invalid_value", f"{param}: {fault}" if param else fault, param)


def refusal_for(error: BaseException) -> RefusalError:
    if isinstance(error, RefusalError):
        return error
    if isinstance(error, HTTPException):
        code = {404: "not_found", 405: "method_not_allowed"}.get(error.status_code, "invalid_request")
        return RefusalError(error.status_code, code, error.detail, headers=error.headers)
    if isinstance(error, ClientDisconnect):
        return RefusalError(CLIENT_LEFT, "cancelled", "the client hung up")
    for kind, status, code in () if isinstance(error, InternalError) else _OF_ERRORS:
        if isinstance(error, kind):
            return RefusalError(status, code, str(error).replace("its --password", "its password"))
    if isinstance(error, OSError):
        return RefusalError(503, "storage_error", f"the server's files cannot be used: {cause_of(error)}")
    logging.getLogger("leanpage.server").error("internal error, please report it", exc_info=error)
    return RefusalError(500, "internal_error", "internal error; the server's log has the details")
