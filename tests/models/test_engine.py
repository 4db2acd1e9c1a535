import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import PROSE, Pdf

from leanpage.errors import ModelError
from leanpage.runtime.cache import mapped_network
from leanpage.runtime.loading import openvino
from leanpage.vlm.engines import hub
from leanpage.vlm.engines.granite import answer, batch
from leanpage.vlm.engines.granite import engine as scheduling
from leanpage.vlm.engines.granite.drafting import MOST_PROPOSED, Drafter
from leanpage.vlm.engines.granite.engine import Counters, GraniteEngine
from leanpage.vlm.engines.granite.model import GRANITE_DOCLING, TOKENIZER_FILE, WEIGHTS_FILE
from leanpage.vlm.engines.granite.planning import MOST_STEP_TOKENS, plan
from leanpage.vlm.engines.granite.prompt import Detokenizer, Vocabulary, cut_tiles
from leanpage.vlm.engines.protocol import Call, Finish, Request

pytestmark = pytest.mark.slow

ROWS = [["Item", "Count", "Price"], ["Copper pipe", "12", "48.60"], ["Valve", "3", "17.25"], ["Solder", "1", "9.99"]]
TABLE_DRAFT = "<otsl>" + "".join("".join(f"<fcel>{cell}" for cell in row) + "<nl>" for row in ROWS) + "</otsl>"
# It fills its picture. Beside empty paper the model may go on and repeat it, depending on the CPU's arithmetic.
SENTENCE = "The bridge was opened in the spring of 1921, and has carried the road to the harbour ever since."


def request_for(pdf, tiles, prompt):
    return Request(np.array(pdf.image(216)), tiles, prompt, 200)


TABLE = request_for(Pdf((310, 90)).table(ROWS, 5, (5, 105, 205, 305)), (2, 1), "Convert table to OTSL.")
TEXT = request_for(Pdf((120, 60)).prose(6, 14, SENTENCE, 110, 10), (2, 1), "Convert this page to docling.")
PARAGRAPH = request_for(Pdf((200, 100)).prose(8, 16, width=184), (2, 1), "Convert this page to docling.")
FORMULA = request_for(Pdf((76, 22)).text(6, 15, "y = 3x + 7", font="Times-Italic"), (1, 1), "Convert formula to LaTeX.")


@pytest.fixture(scope="module")
def folder():
    return hub.local_folder(GRANITE_DOCLING) or hub.download(GRANITE_DOCLING, lambda *_: None)


@pytest.fixture(scope="module")
def engine(folder, graphs):
    """It looks at each picture once: that takes longest, and most tests are of decoding."""
    engine, seen = GraniteEngine(folder, graphs), {}
    see = (networks := engine._loaded()).see

    def see_once(picture, tiles):
        if (key := (picture.tobytes(), tiles)) not in seen:
            seen[key] = see(picture, tiles)
        return seen[key]

    networks.see = see_once
    return engine


@pytest.fixture(scope="module")
def plain(engine):
    """Each request's answer when it is decoded alone, one token a step."""
    engine.drafting = False
    requests = {"table": TABLE, "text": TEXT, "paragraph": PARAGRAPH, "formula": FORMULA}
    answers = {name: ask(engine, request)[0] for name, request in requests.items()}
    engine.drafting = True
    return answers


def ask(engine, *requests, go_on=lambda text: True):
    answers = [SimpleNamespace(text="") for _ in requests]

    def listener(heard):
        def listen(piece):
            heard.text += piece
            return go_on(heard.text)

        return listen

    engine.counters = Counters()
    completions = engine.complete([Call(r, listener(heard)) for r, heard in zip(requests, answers, strict=True)])
    for heard, completion in zip(answers, completions, strict=True):
        heard.completion, heard.steps = completion, engine.counters.decode_steps
    return answers


def assert_same(got, expected):
    assert got.text == expected.text
    assert got.completion.confidence == pytest.approx(expected.completion.confidence, abs=1e-4)
    assert replace(got.completion, confidence=None) == replace(expected.completion, confidence=None)


def without_tags(text):
    return re.sub("<[^>]+>", "", text).strip()


def test_a_table_is_read(plain):
    rows = plain["table"].text.split("<nl>")
    assert [re.findall("<(?:fcel|ched|rhed)>([^<]*)", row) for row in rows[:-1]] == ROWS
    assert rows[-1] == "</otsl>"
    assert plain["table"].completion.finish == Finish.END
    assert 0.8 < plain["table"].completion.confidence < 1


def test_text_and_formulas_are_read(plain):
    assert without_tags(plain["text"].text) == SENTENCE
    assert without_tags(plain["paragraph"].text) == PROSE
    assert without_tags(plain["formula"].text).replace(" ", "") == "y=3x+7"


def test_f32_reads_the_same(folder, graphs, plain):
    (heard,) = ask(GraniteEngine(folder, graphs, "f32"), FORMULA)
    assert heard.text == plain["formula"].text


def test_a_good_draft_saves_steps_and_changes_nothing(engine, plain):
    (drafted,) = ask(engine, replace(TABLE, draft=TABLE_DRAFT))
    assert_same(drafted, plain["table"])
    assert plain["table"].steps == drafted.completion.output_tokens - 1
    assert drafted.steps < plain["table"].steps / 2


@pytest.mark.parametrize(
    "draft",
    [
        PROSE.replace("river", "rivcr").replace("three mills, ", "").replace("sea.", "sea and the sky."),
        TABLE_DRAFT,
        PROSE.replace(" and", "<|end_of_text|> and").replace(" the", "<image><|start_of_role|>\ud800\0 the") * 999,
    ],
    ids=["misread", "unrelated", "hostile"],
)
def test_a_bad_draft_changes_nothing(engine, plain, draft):
    assert_same(*ask(engine, replace(PARAGRAPH, draft=draft)), plain["paragraph"])


def test_calls_answer_together_as_they_do_alone(engine, plain, monkeypatch):
    monkeypatch.setattr(batch, "MOST_ROWS", 3)  # so that the last call joins a running batch
    together = ask(engine, TEXT, replace(TABLE, draft=TABLE_DRAFT), FORMULA, PARAGRAPH)
    for got, name in zip(together, ["text", "table", "formula", "paragraph"], strict=True):
        assert_same(got, plain[name])
    assert together[0].steps < sum(alone.steps for alone in plain.values()) / 2


def test_a_call_set_aside_for_lack_of_memory_is_resumed(engine, plain, monkeypatch):
    monkeypatch.setattr(scheduling, "_HEADROOM_TOKENS", 40)
    monkeypatch.setattr(batch, "_MOST_SLOTS", 600)
    for got in ask(engine, PARAGRAPH, PARAGRAPH):
        assert_same(got, plain["paragraph"])
    assert engine.counters.set_aside == 1


def test_threads_take_turns(engine, plain):
    with ThreadPoolExecutor() as pool:
        for (got,) in pool.map(lambda request: ask(engine, request), [FORMULA, FORMULA]):
            assert_same(got, plain["formula"])


def test_a_listeners_error_passes_through_and_leaves_the_engine_sound(engine, plain):
    def fail(text):
        raise RuntimeError("the listener's own")

    with pytest.raises(RuntimeError, match="own"):
        ask(engine, FORMULA, go_on=fail)
    assert_same(*ask(engine, FORMULA), plain["formula"])


def test_a_listener_stops_its_own_call_even_inside_a_draft(engine, plain):
    drafted = replace(PARAGRAPH, draft=PROSE)
    stopped, other = ask(engine, drafted, FORMULA, go_on=lambda text: not text.endswith("ninety"))
    assert stopped.completion.finish == Finish.STOPPED
    assert stopped.text == plain["paragraph"].text.partition(" miles")[0]
    assert_same(other, plain["formula"])


def test_max_tokens_is_exact(engine, plain):
    limits, whole = [0, 1, 23], plain["formula"].text
    answers = ask(engine, *(replace(FORMULA, draft=whole, max_tokens=limit) for limit in limits))
    assert [heard.completion.output_tokens for heard in answers] == limits
    assert {heard.completion.finish for heard in answers} == {Finish.LENGTH}
    assert all(whole.startswith(heard.text) for heard in answers)


def test_the_context_bounds_prompt_and_answer(engine, plain, monkeypatch):
    monkeypatch.setattr(answer, "CONTEXT_TOKENS", plain["formula"].completion.input_tokens + 5)
    short, none = ask(engine, FORMULA, TABLE)
    assert (short.completion.finish, short.completion.output_tokens) == (Finish.LENGTH, 5)
    assert (none.completion.finish, none.text) == (Finish.LENGTH, "")


def test_a_page_is_laid_out_as_the_makers_do(folder):
    prompt = Vocabulary(folder / TOKENIZER_FILE).prompt((3, 4), "Is <image> a tag?")
    assert len(prompt.picture_places) == 13 * 64
    assert prompt.picture_places[-1] + 2 == 3 + 863
    picture = np.zeros((400, 300, 3), np.uint8)
    picture[100:200, 200:] = 255
    assert [round(tile.mean() / 255) for tile in cut_tiles(picture, (3, 4))] == [0] * 5 + [1] + [0] * 7


def test_text_comes_in_whole_characters(folder):
    vocabulary, text = Vocabulary(folder / TOKENIZER_FILE), "<text>Größe 饕餮 𝔸\n</text>"
    pieces = list(map(Detokenizer(vocabulary).text_of, vocabulary.encode(text)))
    assert "".join(pieces) == text
    assert "" in pieces


@pytest.mark.parametrize("name", [WEIGHTS_FILE, TOKENIZER_FILE])
@pytest.mark.parametrize(("kept_bytes", "cause"), [(None, "no such file"), (0, "damaged"), (10**6, "damaged|short")])
def test_a_bad_model_file_is_named_with_its_remedy(folder, tmp_path, name, kept_bytes, cause):
    (other,) = set(GRANITE_DOCLING.files) - {name}
    (tmp_path / other).symlink_to(folder / other)
    if kept_bytes is not None:
        with (folder / name).open("rb") as file:
            (tmp_path / name).write_bytes(file.read(kept_bytes))
    with pytest.raises(ModelError, match=f"^.*{name}: .*({cause}).*`leanpage models pull granite-docling`$"):
        ask(GraniteEngine(tmp_path, tmp_path), TEXT)


def test_importing_loads_no_runtime():
    code = "import sys, leanpage.vlm.engines.granite.engine; print({'openvino', 'huggingface_hub'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def stored_graph_was_built(folder, revision="first"):
    built, ops = [], openvino().opset13

    def build():
        built.append(True)
        source = ops.parameter([999], np.float32)
        return openvino().Model([ops.add(source, ops.constant(np.arange(999, dtype=np.float32)))], [source])

    network = mapped_network(folder, "small", (revision,), build, {"INFERENCE_PRECISION_HINT": "f32"})
    assert network.compiled([np.ones(999, np.float32)])[0].tolist() == list(range(1, 1000))
    return bool(built)


def test_a_graph_is_built_once_for_each_revision(tmp_path):
    assert [stored_graph_was_built(tmp_path, revision) for revision in "aabb"] == [True, False, True, False]
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:-50],
        lambda content: content.replace(np.float32(777).tobytes(), np.float32(778).tobytes()),
    ],
)
def test_a_damaged_graph_is_rebuilt(tmp_path, damage):
    stored_graph_was_built(tmp_path)
    (path,) = tmp_path.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert [stored_graph_was_built(tmp_path) for _ in range(2)] == [True, False]


def test_a_cache_that_cannot_be_written_only_costs_time(tmp_path):
    (tmp_path / "file").touch()
    assert [stored_graph_was_built(tmp_path / "file" / "cache") for _ in range(2)] == [True, True]


def steps_and_waste(draft, tokens):
    """The steps that a model which writes `tokens` would take, and the proposals that it would reject."""
    drafter, done, steps, waste = Drafter(draft), 0, 0, 0
    proposed = []
    while done < len(tokens):
        proposal = drafter.propose(len(tokens) - done - 1)
        (count,) = plan([proposal.chances], 1 + len(proposed))
        proposed, right = proposal.tokens[:count], 0
        while right < len(proposed) and proposed[right] == tokens[done + right]:
            right += 1
        for token in tokens[done : done + right + 1]:
            drafter.follow(token)
        done, steps, waste = done + right + 1, steps + 1, waste + len(proposed) - right
    return steps, waste


COUNTING = list(range(300))


@pytest.mark.parametrize(
    "draft",
    [
        COUNTING,
        COUNTING[20:],
        COUNTING[:100] + COUNTING[110:],
        COUNTING[:100] + [999] * 40 + COUNTING[100:],
        COUNTING[150:] + COUNTING[:150],
        [999 if token % 50 == 7 else token for token in COUNTING],
    ],
    ids=["exact", "late start", "gap", "extra", "reordered", "misread"],
)
def test_the_draft_is_found_again_after_a_mismatch(draft):
    assert steps_and_waste(draft, COUNTING)[0] < 60


def test_a_useless_draft_is_soon_left_alone():
    draft = range(1000, 1300)
    assert steps_and_waste(draft, COUNTING)[1] == steps_and_waste(draft, COUNTING[:20])[1] < 50


def test_a_tag_that_the_draft_always_gets_wrong_is_learnt():
    def table(tag):
        return [token for row in range(60) for token in (900, tag, row, 901, 100 + row)]

    assert steps_and_waste(table(901), table(902))[0] < 40


def test_an_answer_that_repeats_itself_needs_no_draft():
    assert steps_and_waste([], list(range(20)) * 15)[0] < 90


def test_a_step_is_spent_on_the_likeliest_guesses():
    assert plan([[0.15, 0.1], [0.99] * 30], 1) == [0, 30]
    assert sum(plan([[0.99] * 31] * 8, 1)) + 8 == MOST_STEP_TOKENS


@given(st.lists(st.integers(0, 5)), st.lists(st.integers(0, 5)), st.integers(0, 40))
def test_proposals_are_bounded_known_and_leave_no_trace(draft, tokens, most):
    drafter, unasked = Drafter(draft), Drafter(draft)
    for done, token in enumerate(tokens):
        proposal = drafter.propose(most)
        assert len(proposal.tokens) == len(proposal.chances) <= min(most, MOST_PROPOSED)
        assert proposal.chances == sorted(proposal.chances, reverse=True)
        assert set(proposal.tokens) <= {*draft, *tokens[:done]}
        drafter.follow(token)
        unasked.follow(token)
    assert drafter.propose(most) == unasked.propose(most)
