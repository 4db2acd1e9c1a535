"""Loads the two PP-OCR networks that the rapidocr package ships, and edits their graphs for speed.

The edits rely on the graphs' shape, so a new release of rapidocr must be tried before it is allowed.
"""

import importlib.util
import threading
from collections import defaultdict, deque
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, Protocol
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray

from leanpage.document.pixels import Pixels
from leanpage.errors import PageError
from leanpage.ocr.classes import Classifier, Head
from leanpage.ocr.compiling import compiled_once
from leanpage.runtime.cache import Bundle
from leanpage.runtime.loading import has_bf16, has_int8, openvino

DETECTOR, RECOGNISER = "PP-OCRv6_det_small", "PP-OCRv6_rec_small"

# Each call costs as much as 80 pixels of a strip, so short strips of one size go together.
# Joined into one strip, they would change each other's reading.
BATCH, MAX_BATCHED_WIDTH = 4, 128
STRIP_HEIGHT = 48  # as the recogniser was trained
WINDOW_FRAMES = 4  # about two letters


class Frames(NamedTuple):
    classes: NDArray[np.int32]  # the best of each frame
    probabilities: NDArray[np.float32]
    shapes: NDArray[np.float32] | None = None  # what the inner layers see in each window, whatever its script
    features: NDArray[np.float32] | None = None  # of each frame, from which any class can be scored


class LineNetwork(Protocol):
    alphabet: list[str]  # by class
    fixed_height: int | None  # of its strips, if it takes only one

    def __call__(self, lines: Sequence[Pixels]) -> list[Frames]: ...


_LOADING_DETECTOR, _LOADING_RECOGNISER = threading.Lock(), threading.Lock()


def _shipped(name: str) -> Path | None:
    package = importlib.util.find_spec("rapidocr")  # found, not imported: its own code is slow to load
    path = Path(package.origin).parent / "models" / f"{name}.onnx" if package and package.origin else None
    return path if path and path.is_file() else None


def shipped_bytes() -> int:
    """The size of the two networks, or 0 if one is missing."""
    paths = list(filter(None, map(_shipped, (DETECTOR, RECOGNISER))))
    return sum(path.stat().st_size for path in paths) if len(paths) == 2 else 0


def shipped_file(name: str) -> Path:
    if (path := _shipped(name)) is None:
        raise PageError(f"the OCR model {name} is missing; reinstall the rapidocr package")
    return path


def taking_pixels(model: Any) -> Any:
    """Take bytes in rows, columns and RGB, so that scaling and reordering run inside the graph."""
    steps = openvino().preprocess.PrePostProcessor(model)
    steps.input().tensor().set_element_type(openvino().Type.u8).set_layout(openvino().Layout("NHWC"))
    steps.input().model().set_layout(openvino().Layout("NCHW"))
    steps.input().preprocess().convert_element_type(openvino().Type.f32).mean(127.5).scale(127.5)
    return steps.build()


class Runner:
    """Runs a network on as many pictures at once as the CPU suits, for any number of threads."""

    def __init__(self, compiled: Any) -> None:
        self._compiled = compiled
        _RUNNERS.add(self)
        self._idle: SimpleQueue[Any] = SimpleQueue()
        self._streams = self._compiled.get_property("OPTIMAL_NUMBER_OF_INFER_REQUESTS")

    def run(self, pictures: Sequence[NDArray[Any]]) -> list[list[NDArray[np.float32]]]:
        """The outputs for each picture, or stack of pictures."""
        outputs: list[list[NDArray[np.float32]]] = [[] for _ in pictures]
        running: deque[tuple[int, Any]] = deque()

        def finish_oldest() -> None:
            number, request = running.popleft()
            request.wait()
            outputs[number] = [tensor.data.copy() for tensor in request.output_tensors]
            self._idle.put(request)

        # Largest first, so that no core is left with a long line at the end.
        for number in sorted(range(len(pictures)), key=lambda number: -pictures[number].size):
            if len(running) >= 2 * self._streams:
                finish_oldest()
            try:
                request = self._idle.get_nowait()
            except Empty:
                request = self._compiled.create_infer_request()
            request.start_async([pictures[number] if pictures[number].ndim == 4 else pictures[number][None]])
            running.append((number, request))
        while running:
            finish_oldest()
        return outputs


_RUNNERS: WeakSet[Runner] = WeakSet()


def release_memory() -> None:
    """The networks keep the room that their largest picture took. None may be running."""
    for runner in _RUNNERS:
        runner._compiled.release_memory()


def _last(model: Any, type_name: str, count: int = 1) -> list[Any]:
    return [node for node in model.get_ordered_ops() if node.get_type_name() == type_name][-count:]


def _reverse_channels(model: Any) -> None:
    """The networks were trained on BGR. Reordering the first weights costs nothing at run time."""
    first = next(node for node in model.get_ordered_ops() if node.get_type_name() == "Convolution")
    weights = first.input_value(1).get_node().data[:, ::-1]
    first.input(1).replace_source_output(openvino().opset13.constant(np.ascontiguousarray(weights)).output(0))


def _bias_after(node: Any) -> NDArray[np.float32]:
    while node.get_type_name() != "Add":
        node = next(iter(node.output(0).get_target_inputs())).get_node()
    return np.asarray(node.input_value(1).get_node().data, np.float32).ravel()


def edited_detector(model: Any) -> Bundle:
    ops = openvino().opset13
    _reverse_channels(model)
    # The last two layers each double the size, slowly and in f32. Their kernels do not overlap, so
    # they equal 1x1 convolutions at quarter size whose 16 channels are the pixels of a 4x4 patch.
    first, second = _last(model, "ConvolutionBackpropData", 2)
    up, out = (np.asarray(node.input_value(1).get_node().data) for node in (first, second))
    channels = up.shape[1]
    widen = up.transpose(2, 3, 1, 0).reshape(4 * channels, -1)
    narrow = np.einsum("ia,jb,ckl->ikjlabc", np.eye(2), np.eye(2), out[:, 0]).reshape(16, 4 * channels)

    def pointwise(source: Any, weights: NDArray[Any], bias: NDArray[Any]) -> Any:
        kernel = ops.constant(np.ascontiguousarray(weights[:, :, None, None], np.float32))
        product = ops.convolution(source, kernel, [1, 1], [0, 0], [0, 0], [1, 1])
        return ops.add(product, ops.constant(bias.reshape(1, -1, 1, 1)))

    hidden = ops.relu(pointwise(first.input_value(0), widen, np.tile(_bias_after(first), 4)))
    patches = ops.sigmoid(pointwise(hidden, narrow, np.tile(_bias_after(second), 16)))
    edited = openvino().Model([patches], model.get_parameters())
    return Bundle([taking_pixels(edited)], [])


class DetectorNetwork:
    """Gives the probability that each pixel lies in the core of a line of text."""

    def __init__(self, backend: str) -> None:
        in_integers = backend == "auto" and has_int8() and not has_bf16()  # here they are no quicker than bf16
        (network,), _ = compiled_once(shipped_file(DETECTOR), backend, edited_detector, in_integers, "LATENCY")
        self._runner = Runner(network)

    def __call__(self, pixels: Pixels) -> NDArray[np.float32]:
        """Both sides must be multiples of 32."""
        height, width = pixels.shape[:2]
        ((patches,),) = self._runner.run([pixels])
        return np.asarray(patches.reshape(4, 4, height // 4, width // 4).transpose(2, 0, 3, 1).reshape(height, width))


def _alphabet(characters: str) -> list[str]:
    return ["", *characters.split("\n"), " "]  # class 0 is "no character here"


def _head_of(model: Any) -> tuple[Head, str]:
    (last,), characters = _last(model, "MatMul"), model.get_rt_info(["framework", "character"]).astype(str)
    weights = np.asarray(last.input_value(1).get_node().data)
    return Head.of(weights, _bias_after(last), _alphabet(characters)), characters


def _head_alone(model: Any) -> Bundle:
    head, characters = _head_of(model)
    return Bundle([head.whole_graph()], [np.frombuffer(characters.encode(), np.uint8), *head])


def edited_recogniser(model: Any) -> Bundle:
    ops, (head, _) = openvino().opset13, _head_of(model)
    _reverse_channels(model)
    # The file fixes the height at 48 pixels, but only through one pooling layer. Lower strips cost far less.
    (pool,) = _last(model, "AvgPool")
    rows = ops.reduce_mean(pool.input_value(0), ops.constant(np.array([2])), True)
    pool.output(0).replace(ops.avg_pool(rows, [1, 2], [0, 0], [0, 0], [1, 2], True).output(0))
    # The last layers know only their alphabet. Those before the last stage still know strokes.
    stages = _last(model, "GroupConvolution", len(model.get_ops()))
    inner = [node for node in stages if list(node.get_attributes()["strides"]) == [2, 1]][-1].input_value(0)
    window = [1, 2 * WINDOW_FRAMES]
    early, late = (ops.avg_pool(layer, window, [0, 0], [0, 0], window, True) for layer in (inner, rows))
    shapes = ops.concat([ops.reduce_mean(early, ops.constant(np.array([2])), True), late], 1)
    model.get_parameters()[0].set_partial_shape(openvino().PartialShape([-1, 3, -1, -1]))
    model.validate_nodes_and_infer_types()
    features = _last(model, "MatMul")[0].input_value(0)
    outputs = [features, head.best_of(head.common_groups, features), shapes.output(0)]
    edited = openvino().Model(outputs, model.get_parameters())
    return Bundle([taking_pixels(edited)], [])


class RecogniserNetwork:
    """Gives, for every 8 pixels along a strip, the likeliest character.

    Strips under the full height are a first look, for which integers will do: what they change is nearly always
    unsure, and so is read again at full height.
    """

    fixed_height: int | None = None

    def __init__(self, backend: str) -> None:
        (network,), (characters, *head) = compiled_once(shipped_file(RECOGNISER), backend, _head_alone)
        self.alphabet, self.head = _alphabet(characters.tobytes().decode()), Head(*head)
        self._classifier = Classifier(self.head, Runner(network).run)
        self._backend, self._runners = backend, dict[bool, Runner]()

    def _runner(self, height: int) -> Runner:
        in_integers = height < STRIP_HEIGHT and self._backend == "auto" and has_int8()
        with _LOADING_RECOGNISER:
            if in_integers not in self._runners:
                (network,), _ = compiled_once(shipped_file(RECOGNISER), self._backend, edited_recogniser, in_integers)
                self._runners[in_integers] = Runner(network)
            return self._runners[in_integers]

    def __call__(self, lines: Sequence[Pixels]) -> list[Frames]:
        if not lines:
            return []
        batches, seen = _batches(lines), {}
        stacks = [np.stack([lines[number] for number in batch]) for batch in batches]
        for batch, (features, common, shapes) in zip(batches, self._runner(len(lines[0])).run(stacks), strict=True):
            for place, number in enumerate(batch):
                seen[number] = features[place], np.split(common, len(batch))[place], shapes[place, :, 0].T
        found = self._classifier([seen[number][:2] for number in range(len(lines))])
        return [Frames(*best, seen[number][2], seen[number][0]) for number, best in enumerate(found)]


def _batches(lines: Sequence[Pixels]) -> list[list[int]]:
    """A batch is full or holds one line, because every new size has to be prepared."""
    alike, batches = defaultdict(list), []
    for number, line in enumerate(lines):
        alike[line.shape].append(number)
    for shape, numbers in alike.items():
        full = len(numbers) // BATCH * BATCH if shape[1] <= MAX_BATCHED_WIDTH else 0
        batches += [numbers[start : start + BATCH] for start in range(0, full, BATCH)]
        batches += [[number] for number in numbers[full:]]
    return batches


_detector, _recogniser = cache(DetectorNetwork), cache(RecogniserNetwork)


def detector(backend: str) -> DetectorNetwork:
    with _LOADING_DETECTOR:
        return _detector(backend)


def recogniser(backend: str) -> RecogniserNetwork:
    with _LOADING_RECOGNISER:
        return _recogniser(backend)
