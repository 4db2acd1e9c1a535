"""The client for servers that speak OpenAI's chat protocol: vLLM, llama.cpp, Ollama, OpenAI and their like."""

from leanpage.engines.served.address import normalised_endpoint, shown_endpoint
from leanpage.engines.served.engine import ServedEngine
from leanpage.engines.served.listing import ServedModel, Server
from leanpage.engines.served.relay import Relay

__all__ = ["Relay", "ServedEngine", "ServedModel", "Server", "normalised_endpoint", "shown_endpoint"]
