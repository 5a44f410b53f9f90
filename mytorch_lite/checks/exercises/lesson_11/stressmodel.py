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
    "`__init__` makes the layers, once, and keeps them as `self.embedding`, `self.gru` and "
    "`self.output`, with their default options. Only then can an optimiser find their weights.",
)
_OTHER_SIZES = Mistake(
    "a layer of the wrong size",
    "Each layer takes the size of its input first, and then that of its output. Use the four "
    "arguments of `__init__`, and no fixed number.",
)
_REMEMBERS = Mistake(
    "the scores change from call to call",
    "The GRU starts from zeros in every call. Keep no state on `self`, and draw no random "
    "numbers in `forward`.",
)


def _run_model(model_class: Any, sizes: Sequence[int], weights: Weights, letters: Any) -> Any:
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
    scores, again = model(letters), model(letters)
    if isinstance(scores, Tensor) and how_different(value_of(again), value_of(scores)):
        raise Violation("a second call on the same words gave other scores", _REMEMBERS)
    return scores


def _scores_from(read: Callable[..., torch.Tensor]) -> Callable[..., torch.Tensor]:
    """A model that scores what `read(states, lengths, letters)` picks from the padded states."""

    def scores(sizes: Sequence[int], weights: Weights, letters: Any) -> torch.Tensor:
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


def _one_long_word(sizes: Sequence[int], weights: Weights, letters: Any) -> torch.Tensor:
    return _scores_from(_last)(sizes, weights, torch_rnn.pack_sequence([letters.data]))[0]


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
    edges = [["a"], ["cab"], ["be", "a"], ["a", "be"], ["be", "ad"], ["a", "cab", "be"]]
    batches = [((6, 2, 3, 4), batch) for batch in edges]
    batches.append(((6, 2, 3, 4), ["be_", "cab"]))  # token 0 is learned like any other
    batches.append(((27, 4, 5, 3), words(rng, [2, 5, 1, 5, 3])))
    for sizes, batch in batches:
        weights = {name: leaf(numbers(rng, *shape) / 4) for name, shape in _shapes(*sizes).items()}
        shown = (
            f"model = StressModel{sizes}  # with random weights\n"
            f"result = model(letters)  # the packed tokens of {batch}"
        )
        yield Case(sizes, weights, packed_words(batch), shown_as=shown)


EXERCISE = Exercise(
    "StressModel",
    _scores_from(_last),
    _cases,
    [
        Mistake(
            "the batch axis of one word is missing",
            "The scores are (B, classes), also when B is 1.",
            hints={"squeeze": "Then `h_n` has two axes of size 1, and `squeeze()` removes both."},
            when=lambda f: (
                f.expected.shape == (1, *f.yours.shape) and len(f["letters"].sorted_indices) == 1
            ),
        ),
        Mistake(
            "the batch read as one long word",
            "Given a plain Tensor of two axes, the GRU takes it for a single sequence. Wrap "
            "the vectors in the sizes and indices of `letters` again.",
            like=_one_long_word,
        ),
        Mistake(
            "the scores have an extra axis in front",
            "`h_n` has shape (layers, B, H), even with one layer.",
            when=lambda f: f.yours.shape == (1, *f.expected.shape),
        ),
        Mistake(
            "a row of scores for each letter",
            "The GRU's first result has a state for each letter. Its second has one for each word.",
            when=lambda f: f.problem == "shape" and len(f.yours) == len(f["letters"].data),
        ),
        Mistake(
            "rows in sorted order",
            "If its input has the indices of `letters`, the GRU puts `h_n` in the caller's order.",
            hints={"^(?!.*(indices|arange))": "A PackedSequence without indices counts as sorted."},
            like=_scores_from(lambda s, n, letters: _last(s, n)[letters.sorted_indices]),
        ),
        Mistake(
            "unsorts twice",
            "The GRU has put `h_n` in the caller's order already.",
            like=_scores_from(lambda s, n, letters: _last(s, n)[letters.unsorted_indices]),
        ),
        Mistake(
            "output[-1] taken for h_n",
            "At the last step of the padded output, every shorter word has only padding. "
            "`h_n` holds each word's state after its own last letter.",
            like=_scores_from(lambda s, n, _: s[-1] * (n == len(s))[:, None]),
        ),
        *(
            Mistake(
                "the last rows of the output taken for h_n",
                "A shorter word ends earlier, so its last state is not among the last B rows of "
                "the packed output. `h_n` holds each word's state after its own last letter.",
                like=_scores_from(partial(_last_rows, unsort=unsort)),
            )
            for unsort in (False, True)
        ),
        Mistake(
            "the scores are probabilities, or their logarithms",
            "Return the linear layer's result as it is. `cross_entropy` turns scores into "
            "probabilities itself.",
            when=lambda f: (
                f.label == "result"
                and f.problem == "values"
                and any(np.allclose(p.sum(axis=1), 1) for p in (f.yours, np.exp(f.yours)))
            ),
        ),
    ],
    drive=_run_model,
)
