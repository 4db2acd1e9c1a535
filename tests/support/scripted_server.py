"""A server on the loopback that poses as vLLM, llama.cpp, Ollama or OpenAI, follows a script and keeps a bill.

with ScriptedServer("vllm", script=[Answer(status=429, headers={"Retry-After": "1"}), "Total: 12"]) as server:
    ...  # ask server.url
    assert server.billed == (input_tokens, output_tokens)
"""

import base64
import io
import itertools
import json
import re
import select
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image

_OWNERS = {"vllm": "vllm", "llama.cpp": "llamacpp", "ollama": "library", "openai": "system", "other": "someone"}
_OPENAI_FIELDS = {"model", "messages", "stream", "stream_options", "max_completion_tokens", "temperature", "top_p"}
_OPENAI_FIELDS |= {"presence_penalty", "frequency_penalty", "reasoning_effort"}
_CONTEXT_TOKENS = 16384
_CACHED_TOKENS = 3  # of every prompt, which llama.cpp's timings count apart
_LONGEST_STALL_SECONDS = 60


def tokens_of(text):
    """As this server cuts an answer: a tag, up to four letters or digits, or one sign."""
    return re.findall(r"</?\w{1,28}>| ?\w{1,4}|.", text, re.DOTALL)


@dataclass(frozen=True)
class Answer:
    text: str = ""  # or the error's message, if the status is not 200
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    loop: str = ""  # follows the text over and over, up to the request's limit
    # What happens after the text in place of a finish reason: "disconnect", "stall", "keep-alive" (for ever),
    # "error" (an error event) or "done" (only the end mark). With "mute", not even the headers are sent.
    fault: str | None = None
    finish: str = "stop"
    pause: float = 0.0  # seconds before each token; with some, a client that hangs up is billed for no more than it saw
    thinking: int = 0  # tokens that are billed as output, and never sent
    raw: bytes | None = None  # the whole body, in place of all the above but status and headers


@dataclass
class Seen:
    """One chat request, and what was billed for it."""

    path: str
    headers: Mapping[str, str]
    body: dict
    picture: Image.Image
    prompt: str
    max_tokens: int | None  # as this kind of server reads it
    status: int = 200
    input_tokens: int = 0
    output_tokens: int = 0
    thinking: int = 0
    hung_up: bool = False  # the client did, before the end

    @property
    def size(self):
        return self.picture.size


class ScriptedServer:
    """`script` is a function of the request, or a list of answers whose last one repeats. Text stands for an Answer.

    `kind` is "vllm", "llama.cpp", "ollama", "openai" or "other". `models` maps ids to roots, or only names them.
    `listing`, if set, answers /v1/models. `reports`, if set, gives the usage that it states for a request.
    """

    def __init__(
        self,
        kind: str = "vllm",
        script: Callable[[Seen], Answer | str] | Sequence[Answer | str] = ("ok",),
        *,
        models: Sequence[str] | Mapping[str, str] = ("scripted",),
        prompt_tokens: Callable[[int, int], int] = lambda width, height: 20 + width * height // 1024,
        key: str | None = None,
        listing: Answer | None = None,
        base: str = "/v1",
        reports: Callable[[Seen], dict] | None = None,
    ):
        self.kind, self.script, self.models, self.prompt_tokens = kind, script, models, prompt_tokens
        self.key, self.listing, self.base, self.reports = key, listing, base, reports or _usage
        self.requests: list[Seen] = []
        self.listings = 0  # how often it was asked for its models
        self.peak = 0  # of answers under way at once
        self._active = self._open = 0
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._http = _Http(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}{base}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def billed(self):
        """Input and output tokens, once every answer has ended."""
        self.settle()
        written = sum(seen.output_tokens + seen.thinking for seen in self.requests)
        return sum(seen.input_tokens for seen in self.requests), written

    def settle(self):
        with self._changed:
            assert self._changed.wait_for(lambda: not self._open, 30), "a connection was left open"

    def close(self):
        """From now on, connections are refused."""
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class _Http(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        self.owner, self.is_active = self.server.owner, False
        with suppress(ConnectionError):
            self.handle_one_request()

    def do_GET(self):
        owner = self.owner
        owner.listings += 1
        if answer := self._refusal("/models") or owner.listing:
            return self._stall() if answer.fault else self._send_whole(answer)
        data = [{"id": name, "object": "model", "owned_by": _OWNERS[owner.kind]} for name in owner.models]
        for entry in data:
            if owner.kind == "vllm":
                root = owner.models[entry["id"]] if isinstance(owner.models, Mapping) else entry["id"]
                entry |= {"root": root, "max_model_len": _CONTEXT_TOKENS}
            elif owner.kind == "llama.cpp":
                entry["meta"] = {"n_ctx": _CONTEXT_TOKENS}
        return self._send_whole(Answer(raw=json.dumps({"object": "list", "data": data}).encode()))

    def do_POST(self):
        owner, seen = self.owner, self._read_request()
        with owner._changed:
            index = len(owner.requests)
            owner.requests.append(seen)
            owner._open, owner._active, self.is_active = owner._open + 1, owner._active + 1, True
            owner.peak = max(owner.peak, owner._active)
        try:
            answer = self._refusal("/chat/completions") or self._bad_request(seen.body) or self._scripted(seen, index)
            seen.status = answer.status
            if answer.status == 200 and answer.raw is None:
                self._stream(seen, answer)
            else:
                self._send_whole(answer)
        except ConnectionError:
            seen.hung_up = True
        finally:
            self._retire()
            with owner._changed:
                owner._open -= 1
                owner._changed.notify_all()

    def _retire(self):
        """Called before the last bytes, upon which the client may send its next request."""
        with self.owner._changed:
            self.owner._active -= self.is_active
            self.is_active = False

    def _read_request(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        content = body["messages"][-1]["content"]
        parts = {"text": content} if isinstance(content, str) else {p["type"]: p[p["type"]] for p in content}
        encoded = parts.get("image_url", {}).get("url", "").partition(",")[2]
        picture = Image.open(io.BytesIO(base64.b64decode(encoded))) if encoded else Image.new("L", (0, 0))
        limit = body.get("max_tokens")
        if self.owner.kind not in ("ollama", "other"):
            limit = body.get("max_completion_tokens", limit)
        return Seen(self.path, self.headers, body, picture, parts.get("text", ""), limit)

    def _refusal(self, route):
        given = self.headers.get("Authorization", "")
        if self.owner.key and given != f"Bearer {self.owner.key}":
            return Answer(f"Incorrect API key provided: {given}", 401)
        return None if self.path.partition("?")[0] == self.owner.base + route else Answer("Not Found", 404)

    def _bad_request(self, body):
        if self.owner.kind != "llama.cpp" and body["model"] not in self.owner.models:
            return Answer(f"The model {body['model']} does not exist.", 404)
        if self.owner.kind == "openai":
            unknown = (body.keys() - _OPENAI_FIELDS) | (body.get("stream_options", {}).keys() - {"include_usage"})
            return Answer(f"Unsupported parameter: '{min(unknown)}'.", 400) if unknown else None
        return None

    def _scripted(self, seen, index):
        script = self.owner.script
        answer = script(seen) if callable(script) else script[min(index, len(script) - 1)]
        return Answer(answer) if isinstance(answer, str) else answer

    def _send_whole(self, answer):
        body = json.dumps({"error": {"message": answer.text}}).encode() if answer.raw is None else answer.raw
        self._retire()
        self._send_head(answer, {"Content-Type": "application/json", "Content-Length": str(len(body))})
        self.wfile.write(body)

    def _send_head(self, answer, headers):
        self.send_response(answer.status)
        for name, value in {**headers, **answer.headers, "Connection": "close"}.items():
            self.send_header(name, value)
        self.end_headers()

    def _stream(self, seen, answer):
        seen.input_tokens, seen.thinking = self.owner.prompt_tokens(*seen.size), answer.thinking
        if answer.fault == "mute":
            return self._stall()
        self._send_head(answer, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        self._send_delta(seen, {"role": "assistant", "content": ""})
        for token in itertools.chain(tokens_of(answer.text), itertools.cycle(tokens_of(answer.loop))):
            if seen.output_tokens >= (seen.max_tokens or _CONTEXT_TOKENS):
                return self._finish(seen, "length")
            self._pause(answer.pause)
            seen.output_tokens += 1
            self._send_delta(seen, {"content": token})
        return self._break(answer.fault) if answer.fault else self._finish(seen, answer.finish)

    def _finish(self, seen, reason):
        self._retire()
        self._send_delta(seen, {}, reason)
        if seen.body.get("stream_options", {}).get("include_usage") and self.owner.kind != "other":
            self._send_event({"choices": [], "usage": self.owner.reports(seen)})
        with suppress(ConnectionError):
            self._break("done")

    def _break(self, fault):
        if fault == "stall":
            self._stall()
        while fault == "keep-alive":
            self._pause(0.02)
            self._send_chunk(b": ping\n\n")
        self._retire()
        if fault == "error":
            self._send_event({"error": {"message": "the engine died", "code": 500}})
        if fault in ("error", "done"):
            self._send_chunk(b"data: [DONE]\n\n")
            self._send_chunk(b"")

    def _send_delta(self, seen, delta, finish=None):
        chunk = {"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}
        if self.owner.kind == "vllm" and seen.body.get("stream_options", {}).get("continuous_usage_stats"):
            chunk["usage"] = self.owner.reports(seen)
        if self.owner.kind == "llama.cpp" and seen.body.get("timings_per_token"):
            cached = min(_CACHED_TOKENS, seen.input_tokens)
            chunk["timings"] = {"cache_n": cached, "prompt_n": seen.input_tokens - cached}
            chunk["timings"]["predicted_n"] = seen.output_tokens
        self._send_event(chunk)

    def _send_event(self, chunk):
        self._send_chunk(f"data: {json.dumps(chunk)}\n\n".encode())

    def _send_chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def _stall(self):
        for _ in range(_LONGEST_STALL_SECONDS * 10):
            self._pause(0.1)

    def _pause(self, seconds):
        """The client has sent all it had, so a socket that can be read has been closed."""
        if select.select([self.connection], [], [], seconds)[0] or self.owner._closing.is_set():
            raise ConnectionResetError


def _usage(seen):
    total = seen.input_tokens + seen.output_tokens + seen.thinking
    return {"prompt_tokens": seen.input_tokens, "completion_tokens": seen.output_tokens, "total_tokens": total}
