"""The client for servers that speak OpenAI's chat protocol: vLLM, llama.cpp, Ollama, OpenAI and their like."""

from leanpage.vlm.engines.served.engine import ServedEngine
from leanpage.vlm.engines.served.listing import ServedModel, Server
from leanpage.vlm.engines.served.relay import Relay

__all__ = ["Relay", "ServedEngine", "ServedModel", "Server"]
