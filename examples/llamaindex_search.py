"""From a folder to the passage that answers a question, with LlamaIndex."""

from llama_index.core import VectorStoreIndex
from llama_index.core.embeddings import BaseEmbedding

from leanpage.integrations.llamaindex import LeanpageReader


def search(folder: str, question: str, embedding: BaseEmbedding) -> str:
    chunks = LeanpageReader(by="chunk", chunk_tokens=200).load_data(folder)
    index = VectorStoreIndex(chunks, embed_model=embedding)  # as they are, since they need no splitting
    [best] = index.as_retriever(similarity_top_k=1).retrieve(question)
    return f"{best.metadata['source']}, page {best.metadata['page']}: {best.get_content()}"
