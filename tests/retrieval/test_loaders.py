"""LangChain and LlamaIndex, with MiniLM and their own stores."""

import langchain_search
import llamaindex_search
import pytest
from batches import numbered, put
from langchain_core.embeddings import Embeddings
from llama_index.core import SimpleDirectoryReader
from llama_index.core.embeddings import BaseEmbedding
from making import OTHER_PROSE, PROSE, Pdf

import leanpage
from leanpage.extraction.encoders.running import Encoders
from leanpage.integrations.langchain import LeanpageLoader
from leanpage.integrations.llamaindex import LeanpageReader

pytestmark = pytest.mark.slow


def vector(text):
    return Encoders().embed([text])[0].tolist()


class ForLangChain(Embeddings):
    def embed_query(self, text):
        return vector(text)

    def embed_documents(self, texts):
        return list(map(vector, texts))


class ForLlamaIndex(BaseEmbedding):
    def _get_text_embedding(self, text):
        return vector(text)

    def _get_query_embedding(self, query):
        return vector(query)

    async def _aget_query_embedding(self, query):
        return vector(query)


@pytest.fixture(autouse=True)
def papers():
    pdf = Pdf().text(72, 200, "Rivers", 20, "Helvetica-Bold").prose(72, 240, PROSE).page().page()
    put("papers/valley.pdf", pdf.text(72, 200, "Upkeep", 20, "Helvetica-Bold").prose(72, 240, OTHER_PROSE).data())
    put("papers/more/menu.csv", b"Dish,Price\nSoup,4")


@pytest.mark.parametrize(("example", "model"), [(langchain_search, ForLangChain), (llamaindex_search, ForLlamaIndex)])
def test_from_a_folder_to_a_passage_with_its_page(example, model):
    found = example.search("papers", "Who checks the masonry each year?", model())
    assert found == f"papers/valley.pdf, page 3: Upkeep\n\n{OTHER_PROSE}"


@pytest.mark.parametrize(("by", "pages"), [("document", [1, 1]), ("page", [1, 3, 1]), ("chunk", [1, 3, 1])])
def test_both_give_the_same_flat_metadata(by, pages):
    ours, theirs = LeanpageLoader("papers", by=by).load(), LeanpageReader(by=by).load_data("papers")
    assert [(one.id, one.page_content, one.metadata) for one in ours] == [
        (one.id_, one.text, one.metadata) for one in theirs
    ]
    assert [one.metadata["page"] for one in ours] == pages and len({one.id for one in ours}) == len(pages)
    assert {type(value) for one in ours for value in one.metadata.values()} == {str, int, float}


def test_it_is_lazy_and_a_broken_file_is_never_passed_over_in_silence():
    put("papers/wet.pdf", numbered(1)[:20])
    documents = LeanpageLoader("papers", by="document").lazy_load()
    assert next(documents).metadata["source"] == "papers/valley.pdf"
    with pytest.raises(leanpage.InputError, match=r"wet\.pdf"):
        next(documents)
    with pytest.warns(UserWarning, match=r"wet\.pdf"):
        assert len(LeanpageLoader("papers", by="document", skip_errors=True).load()) == 2


def test_the_reader_serves_llamaindexs_own_directory_reader():
    first, _ = SimpleDirectoryReader("papers", file_extractor={".pdf": LeanpageReader()}).load_data()
    assert (first.metadata["file_name"], first.metadata["page"], first.text[:8]) == ("valley.pdf", 1, "# Rivers")
