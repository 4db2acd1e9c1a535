"""`--weight-bits` and `--image-scale`, which `leanpage eval` compares."""

import pickle

import numpy as np
import pytest
from making import PROSE, Pdf
from scripted_server import ScriptedServer

import leanpage
from leanpage.options import resolve_options
from leanpage.runtime import cache
from leanpage.runtime.loading import core, openvino
from leanpage.vlm.backends import embedded_backend
from leanpage.vlm.engines import hub
from leanpage.vlm.engines.granite import graphs
from leanpage.vlm.engines.granite.model import GRANITE_DOCLING, WEIGHTS_FILE, WIDTH
from leanpage.vlm.engines.granite.weights import Weights
from leanpage.vlm.profiles.choosing import built_in
from leanpage.vlm.profiles.granite import GRANITE, runs_embedded
from leanpage.vlm.profiles.profile import Task
from leanpage.vlm.profiles.scaling import with_image_scale
from leanpage.vlm.settings import ModelSettings


@pytest.fixture(scope="module")
def weights():
    folder = hub.local_folder(GRANITE_DOCLING) or hub.download(GRANITE_DOCLING, lambda *_: None)
    return Weights(folder / WEIGHTS_FILE)


@pytest.mark.slow
@pytest.mark.parametrize(("bits", "least", "most"), [(16, 0, 1e-5), (8, 0.002, 0.02), (4, 0.03, 0.12)])
def test_a_layer_is_as_exact_as_its_bits_allow(weights, bits, least, most):
    name, build = "model.text_model.layers.5.mlp.up_proj.weight", graphs._DecoderBuilder(weights, bits)
    source = build.ops.parameter([-1, WIDTH], np.float32)
    settings = {"INFERENCE_PRECISION_HINT": "f32", "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0}
    layer = core().compile_model(openvino().Model([build.linear(source, name)], [source]), "CPU", settings)
    given = np.random.default_rng(0).normal(size=(3, WIDTH)).astype(np.float32)
    exact = given @ weights.floats(name).T
    assert least <= np.linalg.norm(layer([given])[0] - exact) / np.linalg.norm(exact) < most


@pytest.mark.slow
def test_the_option_reaches_the_decoder_and_the_caches_key(weights, monkeypatch):
    built = []

    def network(folder, name, identity, build, settings):
        if name.startswith("decoder"):
            built.append((name, build.keywords["bits"]))
            raise RuntimeError("enough")
        return cache.MappedNetwork(type("Compiled", (), {"create_infer_request": lambda: None}))

    monkeypatch.setattr(cache, "mapped_network", network)
    monkeypatch.setattr("leanpage.vlm.embedded._ENGINES", {})
    for bits in (16, 4):
        Pdf().prose(72, 200).convert(mode="full", weight_bits=bits)
    assert built == [("decoder-16", 16), ("decoder-4", 4)]
    assert len({embedded_backend(ModelSettings.of(resolve_options(weight_bits=n))).identity for n in (16, 8, 4)}) == 3


@pytest.mark.parametrize("profile", [GRANITE, *built_in().values()], ids=lambda profile: profile.name)
def test_a_scaled_profile_is_the_same_in_a_worker(profile):
    scaled = with_image_scale(profile, 0.5)
    copy, page = pickle.loads(pickle.dumps(scaled)), (Task.PAGE, 595, 842, 0, False)
    assert (copy.frame(*page), runs_embedded(copy)) == (scaled.frame(*page), profile is GRANITE)


@pytest.mark.parametrize("profile", [GRANITE, *built_in().values()], ids=lambda profile: profile.name)
def test_a_smaller_scale_gives_smaller_pictures(profile):
    half = with_image_scale(profile, 0.5)
    page, smaller = (one.frame(Task.PAGE, 595, 842, 0, False) for one in (profile, half))
    assert smaller.scale == pytest.approx(page.scale / 2)
    assert smaller.tokens <= page.tokens
    assert half.frame(Task.TEXT, 500, 700, 10, False).tokens <= profile.frame(Task.TEXT, 500, 700, 10, False).tokens
    assert runs_embedded(half) == (profile is GRANITE)


@pytest.mark.slow
def test_an_estimate_and_a_conversion_follow_the_scale():
    data = Pdf().prose(72, 200).data()
    assert leanpage.estimate(data, mode="full", image_scale=0.5).usage.input_tokens == 4 * 66 + 2 + 67 + 15
    with ScriptedServer(script=[PROSE]) as server:
        asked = {"mode": "full", "endpoint": server.url, "model": "qwen3-vl"}
        half, whole = (leanpage.estimate(data, image_scale=scale, **asked).usage.input_tokens for scale in (0.5, 1))
        leanpage.convert(data, image_scale=0.5, **asked)
    assert half < whole / 3
    assert server.requests[0].size[0] == 512
