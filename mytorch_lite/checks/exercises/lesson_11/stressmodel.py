"""The check of `StressModel`."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn.utils import rnn as torch_rnn

from mytorch_lite import Tensor
from mytorch_lite.checks.declaration import Case, Exercise, Mistake, Violation
from mytorch_lite.checks.exercises.shared.words import packed_words, words
from mytorch_lite.checks.inputs import leaf, numbers
from mytorch_lite.checks.values import how_different, value_of

Weights = dict[str, Any]

_OTHER_LAYERS = Mistake(
    "not the three layers",
    "After `__init__`, the model must hold `self.embedding`, `self.gru` and `self.output`, with "
    "their default options, and no other weights.",
)
_OTHER_SIZES = Mistake(
    "a layer of the wrong size",
    "The four arguments of `__init__` decide every size, and they may all differ.",
)
_REMEMBERS = Mistake(
    "the scores change from call to call",
    "They must depend only on the words and the weights. The GRU starts from zeros in every call.",
)


def _run_model(model_class: Any, sizes: Any, weights: Weights, letters: Any, *earlier: Any) -> Any:
    model = model_class(*sizes)
    own = dict(model.named_parameters())
    if own.keys() != weights.keys():
        raise Violation(
            f"its parameters are {list(own)}, but must be {list(weights)}", _OTHER_LAYERS
        )
    for name, weight in weights.items():
        if own[name].shape != weight.shape:
            raise Violation(
                f"`{name}` has shape {own[name].shape}, but must have shape {weight.shape}",
                _OTHER_SIZES,
            )
        layer, _, attribute = name.partition(".")
        vars(getattr(model, layer))[attribute] = weight  # setattr would demand a Parameter
    for batch in earlier:
        model(batch)
    scores, again = model(letters), model(letters)
    if isinstance(scores, Tensor) and how_different(value_of(again), value_of(scores)):
        raise Violation("a second call on the same words gave other scores", _REMEMBERS)
    return scores


def _scores_from(read: Callable[..., torch.Tensor]) -> Callable[..., torch.Tensor]:
    """A model that scores what `read(states, lengths, letters)` picks from the padded states."""

    def scores(sizes: Sequence[int], weights: Weights, letters: Any, *earlier: Any) -> torch.Tensor:
        tokens, lengths = torch_rnn.pad_packed_sequence(letters)
        gru = {name[4:]: weight for name, weight in weights.items() if name.startswith("gru.")}
        vectors = weights["embedding.weight"][tokens]
        states, _ = torch.func.functional_call(torch.nn.GRU(*sizes[1:3]), gru, vectors)
        return read(states, lengths, letters) @ weights["output.weight"].T + weights["output.bias"]

    return scores


def _last(states: torch.Tensor, lengths: torch.Tensor, letters: Any = None) -> torch.Tensor:
    return states[lengths - 1, torch.arange(len(lengths))]


def _last_rows(states: torch.Tensor, lengths: torch.Tensor, letters: Any, unsort: bool) -> Any:
    order = letters.sorted_indices
    rows = torch_rnn.pack_padded_sequence(states[:, order], lengths[order]).data[-len(order) :]
    return rows[letters.unsorted_indices] if unsort else rows


def _one_long_word(sizes: Sequence[int], weights: Weights, letters: Any, *_: Any) -> torch.Tensor:
    return _scores_from(_last)(sizes, weights, torch_rnn.pack_sequence([letters.data]))[0]


def _as_if_end_to_end(states: torch.Tensor, lengths: torch.Tensor, letters: Any) -> Any:
    order = letters.sorted_indices
    rows = torch_rnn.pack_padded_sequence(states[:, order], lengths[order]).data
    return rows[lengths[order].cumsum(0) - 1][letters.unsorted_indices]


def _shapes(tokens: int, width: int, hidden: int, classes: int) -> dict[str, tuple[int, ...]]:
    return {
        "embedding.weight": (tokens, width),
        "gru.weight_ih_l0": (3 * hidden, width),
        "gru.weight_hh_l0": (3 * hidden, hidden),
        "gru.bias_ih_l0": (3 * hidden,),
        "gru.bias_hh_l0": (3 * hidden,),
        "output.weight": (classes, hidden),
        "output.bias": (classes,),
    }


def _cases(rng: np.random.Generator) -> Iterator[Case]:
    edges = [["a"], ["cab"], ["be", "a"], ["a", "be"], ["be", "ad"], ["be", "dace", "cab"]]
    batches: list[tuple[Any, ...]] = [((6, 2, 3, 4), batch) for batch in edges]
    batches.append(((6, 2, 3, 4), ["be_", "cab"]))  # token 0 is learned like any other
    batches += [((6, 1, 3, 1), ["be", "cab", "be"]), ((6, 2, 1, 4), ["a", "e", "d"])]
    batches.append(((27, 4, 5, 3), words(rng, [2, 9, 1, 9, 3])))
    batches.append(((6, 3, 3, 3), ["ad", "bead", "cab"], ["dab", "be"]))
    for sizes, batch, *earlier in batches:
        weights = {name: leaf(numbers(rng, *shape) / 4) for name, shape in _shapes(*sizes).items()}
        lines = [f"model = StressModel{sizes}  # with random weights"]
        lines += [f"model(earlier)  # the packed tokens of {each}" for each in earlier]
        lines.append(f"result = model(letters)  # the packed tokens of {batch}")
        yield Case(sizes, weights, *map(packed_words, [batch, *earlier]), shown_as="\n".join(lines))


EXERCISE = Exercise(
    "StressModel",
    _scores_from(_last),
    _cases,
    [
        Mistake(
            "fails only when a size is 1",
            "The scores are (B, classes), also when B or the size of a layer is 1.",
            hints={r"\.squeeze\(\)": "`squeeze()` removes every axis of size 1."},
            when=lambda f: f.problem in ("shape", "raised"),
            only_if=lambda f: 1 in (len(f["letters"].sorted_indices), *f["sizes"]),
        ),
        Mistake(
            "fails only after a call on other words",
            _REMEMBERS.advice,
            only_if=lambda f: f["earlier"],
        ),
        Mistake(
            "the batch read as one long word",
            "The one row of scores comes from all the letters in a row. The GRU keeps words apart "
            "only if it gets a PackedSequence.",
            like=_one_long_word,
        ),
        Mistake(
            "the scores have an extra axis in front",
            "They must be (B, classes). The GRU's last states are (layers, B, H), even with one.",
            when=lambda f: f.yours.shape == (1, *f.expected.shape),
        ),
        Mistake(
            "a row of scores for each letter",
            "There must be one row for each word, from the state after its last letter.",
            when=lambda f: f.problem == "shape" and len(f.yours) == len(f["letters"].data),
        ),
        Mistake(
            "rows in sorted order",
            "The rows are right, but come longest word first. Row i must belong to the caller's "
            "word i.",
            hints={r"PackedSequence\([^\n]*sizes\)": "Without indices, a batch counts as sorted."},
            like=_scores_from(lambda s, n, letters: _last(s, n)[letters.sorted_indices]),
        ),
        Mistake(
            "unsorts twice",
            "The rows are right, but moved by `unsorted_indices` once too often. What the GRU "
            "returns as `h_n`, and what unpacking gives, is in the caller's order already.",
            like=_scores_from(lambda s, n, letters: _last(s, n)[letters.unsorted_indices]),
        ),
        Mistake(
            "shorter words are scored from padding",
            "Every word but the longest is scored from zeros, as in padding. Each must be scored "
            "from its state after its own last letter.",
            like=_scores_from(lambda s, n, _: s[-1] * (n == len(s))[:, None]),
        ),
        *(
            Mistake(
                "scores the last rows of the packed output",
                "Those B rows need not hold one state of each word. Row i must come from word i's "
                "state after its own last letter.",
                like=_scores_from(partial(_last_rows, unsort=unsort)),
            )
            for unsort in (False, True)
        ),
        *(
            Mistake(
                "a word is scored from another state",
                "Each row comes from a state that the GRU computes, but some from the wrong word "
                "or step. Row i must come from word i's state after its own last letter.",
                like=_scores_from(read),
            )
            for read in (lambda states, *_: states[0], _as_if_end_to_end)
        ),
        Mistake(
            "the scores are probabilities, or their logarithms",
            "They must be the linear layer's result as it is. `cross_entropy` applies the softmax.",
            when=lambda f: (
                f.label == "result"
                and f.problem == "values"
                and any(np.allclose(p.sum(axis=1), 1) for p in (f.yours, np.exp(f.yours)))
            ),
        ),
    ],
    drive=_run_model,
)
