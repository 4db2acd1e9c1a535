"""Adapters for MCP, LangChain and LlamaIndex. Each needs the extra of its name."""
