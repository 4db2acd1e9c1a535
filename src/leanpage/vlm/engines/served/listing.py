"""What a server's list of models tells: which kind of server it is, and what it calls a model."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

_NAMES_SHOWN = 5


class Server(StrEnum):
    VLLM = "vLLM"
    LLAMA_CPP = "llama.cpp"
    OLLAMA = "Ollama"
    OPENAI = "OpenAI"
    AZURE = "Azure"
    UNKNOWN = "unknown"


# Gateways to any model say "openai" too, and may ignore OpenAI's name for the output limit, so that proves nothing.
_OWNERS = {"vllm": Server.VLLM, "llamacpp": Server.LLAMA_CPP, "library": Server.OLLAMA}
_OWNERS |= {"system": Server.OPENAI, "openai-internal": Server.OPENAI}


@dataclass(frozen=True, slots=True)
class ServedModel:
    id: str
    root: str | None = None  # the repository or path behind the id
    context_tokens: int | None = None
    server: Server = Server.UNKNOWN


def read_listing(body: bytes) -> list[ServedModel] | None:
    """None if the body is no list of models."""
    try:
        listing = json.loads(body)
        entries = (listing if isinstance(listing, list) else listing["data"]) or []  # Ollama says null for none
        entries = [entry for entry in entries if isinstance(entry, dict) and isinstance(entry.get("id"), str)]
    except (ValueError, RecursionError, KeyError, TypeError):
        return None
    owners = {str(entry.get("owned_by")) for entry in entries}
    server = next((server for owner, server in _OWNERS.items() if owner in owners), Server.UNKNOWN)
    if any("lifecycle_status" in entry for entry in entries):
        server = Server.AZURE
    return [_model(entry, server) for entry in entries]


def _model(entry: dict[str, Any], server: Server) -> ServedModel:
    root, meta = entry.get("root"), entry.get("meta")
    lengths = [entry.get("max_model_len"), entry.get("context_length"), isinstance(meta, dict) and meta.get("n_ctx")]
    context_tokens = next((length for length in lengths if type(length) is int and length > 0), None)
    return ServedModel(entry["id"], root if isinstance(root, str) else None, context_tokens, server)


def name_for(wanted: str | None, models: Sequence[ServedModel], *, has_peers: bool) -> str | None:
    """What this server calls the model, or None if it does not have it.

    Endpoints that are given together are taken to be interchangeable, so there a lone model is it by any name.
    """
    if wanted is None:
        return models[0].id if len(models) == 1 else None
    if not models or models[0].server is Server.AZURE or any(model.id == wanted for model in models):
        return wanted
    alike = [model.id for model in models if _stem(wanted) in (_stem(model.id), _stem(model.root or model.id))]
    if len(alike) == 1:
        return alike[0]
    if len(models) == 1 and (has_peers or models[0].server is Server.LLAMA_CPP):  # which lists a file's name
        return models[0].id
    # Hosted services answer to more names than they list.
    return wanted if models[0].server in (Server.UNKNOWN, Server.OPENAI) else None


def _stem(name: str) -> str:
    return re.sub(r"(:latest|\.gguf)$|[\W_]", "", name.rstrip("/").rpartition("/")[2].lower())


def why_unnamed(wanted: str | None, models: Sequence[ServedModel]) -> str:
    names = ", ".join(model.id for model in models[:_NAMES_SHOWN]) + (", ..." if len(models) > _NAMES_SHOWN else "")
    if wanted:
        return f"it does not serve {wanted}, only {names}"
    return f"it serves several models, so name one: {names}" if models else "it lists no model, so name one"
