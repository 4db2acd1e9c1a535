"""Trains the two scorers of `leanpage.extraction.scoring`: with the encoders' features, and without them.

python -m training.fields.train_scorer WORK_FOLDER
"""

import argparse
import pickle
from collections.abc import Callable, Sequence
from multiprocessing import get_context
from pathlib import Path

import lightgbm
import numpy as np

from leanpage.extraction.scoring.scorer import ABSENT
from leanpage.runtime.loading import limit_threads
from training.fields.samples import Contest, contests_in

WEIGHTS = Path(__file__).parents[2] / "src/leanpage/extraction/scoring"
FOLDS, ROUNDS = 3, 500
SETTINGS = {
    "learning_rate": 0.08, "num_leaves": 64, "max_depth": 12, "min_sum_hessian_in_leaf": 0.5, "lambda_l2": 12,
    "feature_fraction": 0.3, "max_bin": 63, "max_delta_step": 2.0, "monotone_constraints_method": "intermediate",
    "seed": 0, "deterministic": True, "force_col_wise": True, "verbose": -1,
}  # fmt: skip
# Made-up pages have habits that real ones lack. So the trees are held to the direction of a feature that has one.
RISING = """
    fit named fullest explained spelling whole_spelling named_around fullest_around everything_around
    lead_over_rival qualifier_explained qualifier_adds qualifier_named section_adds section_named kind period
    guessed guess_lead expert like_example near_before near_after sentence_words caption_weight choices_named
    address address_part label_colon is_named is_widget is_boxed reading_share cos_label cos_label_fullest
    cos_around cos_sentence cos_unsaid cos_unexplained cos_kind cos_example cos_lead_over_rival read_exactly
    read_around read_sentence
""".split()  # noqa: SIM905
FALLING = """
    unsaid fullest_unsaid unexplained opposed qualifier_opposed section_opposed section_is_anothers label_order
    sentence_rank is_unbalanced left_out
""".split()  # noqa: SIM905


class Table:
    """All contests' candidates."""

    def __init__(self, contests: Sequence[Contest], names: list[str]) -> None:
        self.contests, self.names = contests, names
        sizes = [len(contest.right) for contest in contests]
        self.starts, self.groups = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(sizes)), sizes)
        self.right = np.concatenate([contest.right for contest in contests])
        self.features, places = (
            np.full((sum(sizes), len(names)), ABSENT, np.float32),
            {name: at for at, name in enumerate(names)},
        )
        for contest, start in zip(contests, self.starts, strict=True):
            own = [at for at, name in enumerate(contest.names) if name in places]
            self.features[start : start + len(contest.right), [places[contest.names[at]] for at in own]] = (
                contest.table[:, own]
            )

    def chances(self, logits: np.ndarray) -> np.ndarray:
        weights = np.exp(logits)
        return weights / (1 + np.add.reduceat(weights, self.starts))[self.groups]

    def objective(self, logits: np.ndarray, _: object) -> tuple[np.ndarray, np.ndarray]:
        """The gradient of the log of the chance that all right candidates have together."""
        chances = self.chances(logits)
        right = chances * self.right
        return chances - right / (np.add.reduceat(right, self.starts)[self.groups] + 1e-12), chances * (
            1 - chances
        ) + 1e-6

    def outcomes(self, logits: np.ndarray) -> np.ndarray:
        """For each contest: its best value's chance, whether that is right, and whether the document has an answer."""
        found = []
        for contest, chances in zip(self.contests, np.split(self.chances(logits), self.starts[1:]), strict=True):
            sums = np.bincount(contest.answers + 1, chances, 2)[1:]
            found.append((sums.max(), contest.right[contest.answers == sums.argmax()].any(), contest.has_answer))
        return np.array(found, float)


START = -4.0  # the logit of a candidate before the first tree


def trained(contests: Sequence[Contest], names: list[str]) -> lightgbm.Booster:
    """A contest whose answer no candidate has would teach doubt of the wrong things, unless the pack is what failed."""
    table = Table([one for one in contests if one.right.any() or not one.has_answer or "expert" in one.names], names)

    def direction(name: str) -> int:
        base = name.removesuffix("_of_value")
        return -1 if name in FALLING or name.endswith("_behind") else int(base in RISING)

    data = lightgbm.Dataset(table.features, table.right, init_score=np.full(len(table.right), START))
    settings = SETTINGS | {"objective": table.objective, "monotone_constraints": list(map(direction, table.names))}
    return lightgbm.train(settings, data, ROUNDS)


def calibration(outcomes: np.ndarray) -> np.ndarray:
    """Platt's scaling of the logit, by Newton's method."""
    chances, right = np.clip(outcomes[:, 0], 1e-6, 1 - 1e-6), outcomes[:, 1]
    inputs, weights = np.stack([np.log(chances / (1 - chances)), np.ones(len(right))], axis=1), np.zeros(2)
    for _ in range(25):
        said = 1 / (1 + np.exp(-inputs @ weights))
        weights -= np.linalg.solve(inputs.T @ (inputs * (said * (1 - said))[:, None]), inputs.T @ (said - right))
    for low, high in ((0.2, 0.4), (0.4, 0.6), (0.6, 0.8), (0.8, 0.9), (0.9, 0.97), (0.97, 1.01)):
        among = (low <= said) & (said < high)
        print(f"  said {said[among].mean():.2f}, right {right[among].mean():.2f} of {among.sum()}")
    return weights


def arrays_of(booster: lightgbm.Booster, names: list[str]) -> dict[str, np.ndarray]:
    nodes: list[list[float]] = []

    def add(node: dict) -> int:
        at = len(nodes)
        nodes.append([node.get("split_feature", 0), node.get("threshold", 0), at, at, node.get("leaf_value", 0)])
        if "left_child" in node:
            nodes[at][2:4] = add(node["left_child"]), add(node["right_child"])
        return at

    roots = [add({"leaf_value": START}), *(add(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"])]
    table = np.array(nodes)
    return {
        "names": np.array(names),
        "roots": np.array(roots, np.int32),
        "features": table[:, 0].astype(np.int16),
        "thresholds": table[:, 1].astype(np.float32),
        "children": table[:, 2:4].astype(np.int32),
        "values": table[:, 4].astype(np.float32),
        "depth": np.array(SETTINGS["max_depth"]),
    }


def train(name: str, contests: list[Contest], is_used: Callable[[str], bool]) -> None:
    names = sorted({name for contest in contests for name in contest.names if is_used(name)})
    families, outcomes = sorted({contest.family for contest in contests}), []
    for fold in range(FOLDS):
        held = set(families[fold::FOLDS])
        booster = trained([one for one in contests if one.family not in held], names)
        table = Table([one for one in contests if one.family in held], names)
        outcomes.append(table.outcomes(booster.predict(table.features, raw_score=True) + START))
    whole = np.concatenate(outcomes)
    print(f"{name}: on kinds held out, the best value is right in {whole[whole[:, 2] > 0, 1].mean():.3f} of answers")
    arrays = arrays_of(trained(contests, names), names)
    np.savez_compressed(WEIGHTS / f"{name}.npz", calibration=calibration(whole), **arrays)


def without_reader(contest: Contest) -> Contest:
    """Without the candidates that only the reader proposes."""
    kept = contest.table[:, contest.names.index("read_only")] < 0 if "read_only" in contest.names else slice(None)
    return contest._replace(table=contest.table[kept], answers=contest.answers[kept], right=contest.right[kept])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="keeps the samples; empty it after a change to any feature")
    parser.add_argument("--documents", type=int, default=1800)
    given = parser.parse_args()
    stored = given.work / "contests.pickle"
    if not stored.exists():
        given.work.mkdir(parents=True, exist_ok=True)
        with get_context("spawn").Pool(2, limit_threads, (1,)) as pool:
            stored.write_bytes(
                pickle.dumps([one for some in pool.imap(contests_in, range(given.documents), 8) for one in some])
            )
    contests = pickle.loads(stored.read_bytes())
    train("encoded", contests, lambda name: True)
    plain = [one for one in map(without_reader, contests) if len(one.right)]
    train("plain", plain, lambda name: not name.startswith(("cos_", "read_")))


if __name__ == "__main__":
    main()
