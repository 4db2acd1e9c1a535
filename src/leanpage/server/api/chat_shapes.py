"""OpenAI's chat request, as far as the server looks into it, and the chunks of its answer."""

import secrets
import time
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from leanpage.document.model import Usage
from leanpage.executors.inputs import Input
from leanpage.server.api.common import event
from leanpage.server.inputs import Inputs
from leanpage.server.refusals import RefusalError

DONE = b"data: [DONE]\n\n"

Limit = Annotated[int, Field(ge=1, le=10**7)]


class _Open(BaseModel):
    """The gateway passes on the fields that are not named here."""

    model_config = ConfigDict(extra="allow")


class TextPart(BaseModel):
    type: Literal["text"]
    text: str


class RefusalPart(BaseModel):
    type: Literal["refusal"]
    refusal: str


class ImageUrl(BaseModel):
    url: str
    detail: str | None = None


class ImagePart(BaseModel):
    type: Literal["image_url"] = "image_url"
    image_url: ImageUrl | str

    def opened(self, inputs: Inputs, owner: str) -> Input:
        return inputs.at_url(owner, self.image_url if isinstance(self.image_url, str) else self.image_url.url)


class FileContent(BaseModel):
    file_data: str | None = None
    file_id: str | None = None
    filename: str | None = None


class FilePart(BaseModel):
    type: Literal["file"] = "file"
    file: FileContent = FileContent()
    file_id: str | None = Field(None, description="Where Mistral has it.")

    def opened(self, inputs: Inputs, owner: str) -> Input:
        if self.file.file_data is not None:
            return inputs.encoded(self.file.file_data, self.file.filename)
        if (file_id := self.file.file_id or self.file_id) is None:
            raise RefusalError(400, "invalid_value", "a file part needs file_data or a file_id", "messages")
        return inputs.stored(owner, file_id)


class DocumentPart(BaseModel):
    """Mistral's."""

    type: Literal["document_url"] = "document_url"
    document_url: str
    document_name: str | None = None

    def opened(self, inputs: Inputs, owner: str) -> Input:
        return inputs.at_url(owner, self.document_url, self.document_name)


MediaPart = ImagePart | FilePart | DocumentPart
Part = Annotated[TextPart | RefusalPart | ImagePart | FilePart | DocumentPart, Field(discriminator="type")]


class Message(_Open):
    role: str
    content: list[Part] | str | None = None

    def media_files(self) -> list[MediaPart]:
        return (
            [part for part in self.content or () if isinstance(part, MediaPart)]
            if isinstance(self.content, list)
            else []
        )


class NamedSchema(_Open):
    schema_: dict[str, Any] | None = Field(None, alias="schema")


class ResponseFormat(_Open):
    type: str = "text"
    json_schema: NamedSchema | None = None

    def wanted(self, param: str) -> dict[str, Any]:
        if self.type != "json_schema" or not self.json_schema or self.json_schema.schema_ is None:
            raise RefusalError(400, "invalid_value", f"{param} must be of type json_schema, and hold a schema", param)
        return self.json_schema.schema_


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatBody(_Open):
    model: str = Field(description="leanpage, leanpage-fast, leanpage-full, or a model of the upstream.")
    messages: list[Message] = Field(min_length=1)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    response_format: ResponseFormat | None = Field(None, description="With json_schema, leanpage extracts.")
    max_tokens: Limit | None = None
    max_completion_tokens: Limit | None = None
    n: Literal[1] | None = None


@dataclass(frozen=True, slots=True)
class Envelope:
    """What every chunk of one answer repeats."""

    body: ChatBody
    id: str = field(default_factory=lambda: f"chatcmpl-{secrets.token_hex(12)}")
    created: int = field(default_factory=lambda: int(time.time()))

    def whole(self, choice: dict[str, Any], usage: Usage, extra: dict[str, Any]) -> dict[str, Any]:
        choices = [{"index": 0, "logprobs": None, **choice}]
        return self._head("chat.completion") | {"choices": choices, "usage": _usage(usage), "leanpage": extra}

    def opening(self) -> bytes:
        return self.chunk({"delta": {"role": "assistant", "content": ""}})

    def chunk(self, piece: dict[str, Any], **more: Any) -> bytes:
        return event(self._head() | {"choices": [{"index": 0, "finish_reason": None, **piece}], **more})

    def closing(self, finish_reason: str, usage: Usage, extra: dict[str, Any]) -> bytes:
        counts = self.body.stream_options and self.body.stream_options.include_usage
        last = event(self._head() | {"choices": [], "usage": _usage(usage)}) if counts else b""
        return self.chunk({"delta": {}, "finish_reason": finish_reason}, leanpage=extra) + last + DONE

    def _head(self, kind: str = "chat.completion.chunk") -> dict[str, Any]:
        return {"id": self.id, "object": kind, "created": self.created, "model": self.body.model}


def _usage(usage: Usage) -> dict[str, int]:
    tokens = usage.input_tokens, usage.output_tokens
    return {"prompt_tokens": tokens[0], "completion_tokens": tokens[1], "total_tokens": sum(tokens)}
