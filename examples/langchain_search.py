"""From a folder to the passage that answers a question, with LangChain."""

from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import InMemoryVectorStore

from leanpage.integrations.langchain import LeanpageLoader


def search(folder: str, question: str, embeddings: Embeddings) -> str:
    store = InMemoryVectorStore(embeddings)
    store.add_documents(LeanpageLoader(folder, by="chunk", chunk_tokens=200).load())
    [best] = store.similarity_search(question, k=1)
    return f"{best.metadata['source']}, page {best.metadata['page']}: {best.page_content}"
