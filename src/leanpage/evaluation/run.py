"""Takes the sample through each configuration in turn, on equal terms."""

import gc
import io
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from importlib import import_module
from typing import TYPE_CHECKING, Any

from leanpage.api.converter import InternalConverter
from leanpage.api.document import TROUBLED, Document
from leanpage.document.model import Usage
from leanpage.errors import LeanpageError, ModelError
from leanpage.evaluation.comparing import compared
from leanpage.evaluation.configurations import Configuration
from leanpage.evaluation.differences import worst
from leanpage.evaluation.pairing import Sample
from leanpage.evaluation.results import NOTE, UNKNOWN_LANGUAGE, Evaluation, FileResult, Problem, Trial
from leanpage.evaluation.scores import pooled
from leanpage.executors.inputs import input_of
from leanpage.executors.outputs import CHEAP_READING
from leanpage.languages import language_of
from leanpage.languages.scripts import script_of
from leanpage.options import Options
from leanpage.options.values import PageSelection
from leanpage.sources.opening import Source
from leanpage.vlm import embedded
from leanpage.vlm.backends import Backend
from leanpage.vlm.counting import own_count
from leanpage.vlm.model import Model
from leanpage.vlm.questions import Place, Question, Reply
from leanpage.vlm.settings import ModelSettings

if TYPE_CHECKING:
    from leanpage.extraction.fields import Path
    from leanpage.extraction.schema import Schema


@dataclass(frozen=True, slots=True)
class Dataset:
    """What is the same for every configuration."""

    samples: Sequence[Sample]
    furniture: bool | None = None
    schema: "Schema | None" = None
    expected: "dict[str, dict[Path, Any]]" = field(default_factory=dict)  # the fields of each sample that has some

    def has(self, metric: str) -> bool:
        """Whether any truth has what the metric needs."""
        if metric in ("overall", "fields"):
            return metric == "overall" or bool(self.expected)
        return any(compared(sample.truth, [], None)[0].accuracy(metric) is not None for sample in self.samples)


def dataset_of(
    samples: Sequence[Sample], furniture: bool | None, schema: "Schema | None"
) -> tuple[Dataset, list[Problem]]:
    labelled = {sample.name: sample.truth.fields for sample in samples if sample.truth.fields}
    if not labelled:
        unused = [Problem(NOTE, "", "no truth holds fields, so the schema is not used")] if schema else []
        return Dataset(samples, furniture), unused
    from leanpage.evaluation.field_truth import TruthParser, inferred_schema

    schema = schema or inferred_schema(list(labelled.values()))
    truth_parser, expected, problems = TruthParser(schema, list(labelled.values())), {}, dict[str, Problem]()
    for name, record in labelled.items():
        if fields := truth_parser.expected(record):
            expected[name] = fields
        problems |= {remark: Problem(NOTE, name, remark) for remark in truth_parser.remarks if remark not in problems}
    scored = [one for one in samples if one.name in expected or one.truth.content or one.truth.formulas]
    for name in labelled.keys() - {one.name for one in scored}:
        problems[name] = Problem("bad_truth", name, "its truth has none of the schema's fields, and it is left out")
    return Dataset(scored, furniture, schema, expected), list(problems.values())


def evaluate(dataset: Dataset, configurations: Sequence[Configuration], progress: Callable[[str], None]) -> Evaluation:
    evaluation, spent = Evaluation([], []), Usage()
    languages: dict[str, str] = {}  # settled once, so that every configuration has the same groups
    for configuration in configurations:
        options, trial = _with_budget_left(configuration.options, spent), Trial([], configuration)
        _warm_up(dataset, options)
        with InternalConverter(options) as converter, _watched_model(options) as model:
            for number, sample in enumerate(dataset.samples):
                progress(f"{configuration.name}: {number} of {len(dataset.samples)} files")
                result, troubles = _evaluated(sample, dataset, converter, model)
                if result.language != UNKNOWN_LANGUAGE:
                    languages.setdefault(sample.name, result.language)
                trial.files.append(result)
                evaluation.problems += (Problem(result.status, sample.name, text, trial.name) for text in troubles)
            if model:
                trial.unanswered = model.unanswered[-1] if model.unanswered else None
                evaluation.problems += (Problem(NOTE, "", text, trial.name) for text in model.meter.problems())
        if trial.unanswered:
            why = f"its figures do not show what the model can do or costs: {trial.unanswered}"
            evaluation.problems.append(Problem("unanswered", "", why, trial.name))
        evaluation.trials.append(trial)
        spent += trial.usage
    for file in (file for trial in evaluation.trials for file in trial.files):
        file.language = languages.get(file.file, UNKNOWN_LANGUAGE)
    return evaluation


def _evaluated(
    sample: Sample, dataset: Dataset, converter: InternalConverter, model: "_WatchedModel | None"
) -> tuple[FileResult, list[str]]:
    result, truth = FileResult(sample.name), sample.truth
    document, data = Document(sample.name, []), None
    started, paid = time.perf_counter() - embedded.loading_seconds(), len(model.paid) if model else 0
    try:
        input_ = input_of(sample.path, sample.name)
        if truth.content or truth.formulas:
            with converter.open(input_, model) as conversion:
                document = conversion.document()
        if dataset.schema and sample.name in dataset.expected:
            with converter.open(input_, model) as conversion:  # as `leanpage extract` does it: from the cheap reading
                is_cheap = document.pages and not model
                cheap = document if is_cheap else conversion.document(CHEAP_READING)
                data = conversion.extraction(dataset.schema, cheap, bool(is_cheap) or conversion.info().is_paged).data
            document = document if document.pages else cheap
        unsound = [page for page in document.pages if page.status in TROUBLED]
        troubles = [f"page {page.number} {page.status}: {page.reason}" for page in unsound[:1]]
        troubles = [text + f" (and {len(unsound) - 1} more)" * (len(unsound) > 1) for text in troubles]
        result.status = "degraded" if unsound else "ok"
    except LeanpageError as error:
        result.status, troubles = "failed", [f"{str(error).removeprefix(f'{sample.name}: ')}; it counts as all wrong"]
    result.seconds = max(time.perf_counter() - embedded.loading_seconds() - started, 0)
    result.pages, result.usage = len(document.pages), sum(model.paid[paid:] if model else (), Usage())
    _score(result, sample, dataset, document, data)
    found = (
        language_of(truth.content.text, converter.options.reading.lang)
        if truth.content and truth.content.has_prose
        else None
    )
    result.language = found or _main_language(document)
    return result, troubles


def _main_language(document: Document) -> str:
    letters = Counter[str]()
    for block in (block for page in document.pages for block in page.blocks):
        if block.language:
            letters[block.language] += len(block.text)
    return max(letters, key=letters.__getitem__, default=UNKNOWN_LANGUAGE)


def _score(result: FileResult, sample: Sample, dataset: Dataset, document: Document, data: Any) -> None:
    result.scores, differences = compared(sample.truth, document.pages, dataset.furniture)
    if result.status == "failed" and result.scores.character_errors.whole:  # it is no blank page, whatever the truth
        errors = (
            replace(ratio, part=ratio.whole) for ratio in (result.scores.character_errors, result.scores.word_errors)
        )
        result.scores = replace(result.scores, character_errors=next(errors), word_errors=next(errors))
    if sample.name in dataset.expected:
        from leanpage.evaluation.field_scores import field_scores

        of_fields, difference = field_scores(dataset.expected[sample.name], data)
        result.scores, differences = pooled([result.scores, of_fields]), [*differences, difference]
    result.differences = worst(differences)


def _with_budget_left(options: Options, spent: Usage) -> Options:
    """A budget is the whole command's."""
    if (tokens := options.cost.budget_tokens) is not None:
        options = options.updated(budget_tokens=max(tokens - spent.input_tokens - spent.output_tokens, 0))
    if budget := options.cost.budget:
        options = options.updated(budget=(max(budget[0] - Decimal(str(spent.cost)), Decimal(0)), budget[1]))
    return options


def _warm_up(dataset: Dataset, options: Options) -> None:
    """What a process does once, such as loading OCR's networks, is charged to no configuration."""
    from PIL import Image, ImageDraw

    embedded.unload()  # or each width of its weights would stay in memory
    gc.collect()
    picture, file = Image.new("RGB", (640, 120), "white"), io.BytesIO()
    ImageDraw.Draw(picture).text((20, 40), "This line loads the reader of scans.", "black", font_size=28)
    picture.save(file, "PNG")
    cheap = options.updated(mode="fast", pages=PageSelection(((1, 1),)))
    # Another script may have a recogniser of its own.
    by_script = {one.truth.content and script_of(one.truth.content.text): one.path for one in reversed(dataset.samples)}
    sources: list[Source] = [file.getvalue(), *by_script.values()]
    with InternalConverter(cheap) as converter:
        for source in sources:
            with suppress(LeanpageError), converter.open(input_of(source), None) as conversion:
                document = conversion.document()
                if dataset.schema:
                    conversion.extraction(dataset.schema, document)


class _WatchedModel(Model):
    """Knows all that was paid, also for a page that then failed, and why any question went unanswered.

    These are lists, so that the copies which `within` makes add to them too.
    """

    def __init__(self, options: Options) -> None:
        super().__init__(ModelSettings.of(options))
        self.paid: list[Usage] = []
        self.unanswered: list[str] = []

    def backend(self) -> Backend:
        try:
            return super().backend()
        except ModelError as error:
            self.unanswered.append(str(error))
            raise

    def ask(self, questions: Sequence[Question], place: Place) -> list[Reply]:
        replies = super().ask(questions, place)
        self.paid.extend([reply.usage for reply in replies])
        self.unanswered.extend([reply.unanswered for reply in replies if reply.unanswered][:1])
        return replies


@contextmanager
def _watched_model(options: Options) -> Iterator[_WatchedModel | None]:
    if options.reading.mode == "fast":
        yield None
        return
    with closing(_WatchedModel(options)) as model:
        # Its code, the server's list of models and the tokenizer are loaded before any clock runs.
        import_module("leanpage.pipeline.model_reader")
        with suppress(ModelError):
            own_count(model.backend().profile)
        yield model
