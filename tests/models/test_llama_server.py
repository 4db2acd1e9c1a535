"""The client against a real llama-server."""

import pytest
from llama_server import CONTEXT_TOKENS, PROMPT
from making import blocks
from typesetting import displayed

import leanpage
from leanpage.gpu.probing import LINES
from leanpage.vlm.engines.protocol import Call, Finish, Request
from leanpage.vlm.engines.served import ServedEngine, Server
from leanpage.vlm.profiles.profile import Chat

pytestmark = pytest.mark.slow


@pytest.fixture
def engine(llama_url):
    return ServedEngine([llama_url], api_key=None, concurrency=1, timeout_seconds=600)


def ask(engine, picture, *, prompt=PROMPT, max_tokens=100, most_pieces=200):
    pieces = []

    def listen(text):
        pieces.extend([text] if text else [])
        return len(pieces) < most_pieces

    request = Request(picture, (4, 1), prompt, max_tokens)
    (completion,) = engine.client_for(None, Chat(keeps_special_tokens=True)).complete([Call(request, listen)])
    return completion, "".join(pieces)


def test_it_is_told_by_its_list_of_models(engine):
    (model,) = engine.served()
    assert (model.id, model.server, model.context_tokens) == ("granite-docling-258M", Server.LLAMA_CPP, CONTEXT_TOKENS)


def test_a_paragraph_is_read_and_its_usage_is_the_servers_own_even_after_hanging_up(engine, paragraph):
    whole, text = ask(engine, paragraph)
    assert " ".join(LINES) in text and "<loc_" in text
    assert (whole.finish, whole.input_tokens, whole.reported) == (Finish.END, 347, True)
    # These find the picture in the server's cache, which is quick, and which its running counts leave out.
    stopped, _ = ask(engine, paragraph, most_pieces=3)
    assert (stopped.finish, stopped.input_tokens, stopped.reported) == (Finish.STOPPED, 347, True)
    assert 3 <= stopped.output_tokens <= whole.output_tokens
    cut, _ = ask(engine, paragraph, max_tokens=2)
    assert (cut.finish, cut.input_tokens, cut.output_tokens) == (Finish.LENGTH, 347, 2)


def test_a_formula_is_read_at_the_price_that_was_estimated(llama_url):
    document = displayed("A = ", ("matrix", ["1", "7"], ["4", "2"])).data()
    estimate = leanpage.estimate(document, endpoint=llama_url)
    converted = leanpage.convert(document, endpoint=llama_url, timeout=600)
    assert (estimate.model, estimate.usage.input_tokens) == ("granite-docling", converted.usage.input_tokens)
    assert (converted.pages[0].status, blocks(converted, "formula")[0].reader) == ("ok", "model")


def test_too_long_a_prompt_is_explained(engine, paragraph):
    completion, _ = ask(engine, paragraph, prompt="word " * CONTEXT_TOKENS)
    assert "do not fit in the server's context" in completion.failure.cause
    assert (completion.failure.retry_seconds, completion.failure.may_be_billed) == (None, False)
