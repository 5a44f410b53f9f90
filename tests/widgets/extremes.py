"""Settings at the limits of what each explorer accepts."""

from itertools import product

import mytorch_lite.widgets as widgets

LENGTHS = ["1", "10", "1 1 1 1 1 1 1 1", "5 5 5 5 5 5 5 5", "1 10 2 9 3 8 4 3", "10 10 10 10"]
FEW_TOKENS = ["1", "10 10", "1 1 1 1 1 1 1 1", "10 1 1 1 1 1 1 4", "3 2 3 2 3 2 3 2"]


def _every(**options):
    return [dict(zip(options, values, strict=True)) for values in product(*options.values())]


EXTREMES = {
    "packing_explorer": [
        *_every(lengths=LENGTHS, step=[0, 9]),
        {"words": "WWWWWWWWWW <b>&amp; $x$ naïve 日本語"},
    ],
    "index_explorer": _every(
        index=["0", "-1 -1 -1 -1 -1 -1", "4 3 2 1 0 0"], rule=["adds", "assigns"]
    ),
    "layouts_explorer": _every(lengths=FEW_TOKENS),
    "mask_explorer": _every(lengths=FEW_TOKENS, mask=["the right one", "hides only later rows"]),
    "mean_explorer": _every(lengths=["1", "6 6 6 6 6 6", "6 1 1 1 1 1"], parts=[1, 2, 6]),
    "memory_explorer": _every(chunk_size=[1, 32]),
    "concat_explorer": _every(
        operation=["cat", "split"],
        sizes=["1", "8", "1 1 1 1", "1 5 1 1"],
        dim=[-2, 1],
        across=[1, 3],
    ),
    "padding_explorer": _every(lengths=LENGTHS, batch_first=[False, True], total_length=[True]),
    "recurrent_explorer": _every(lengths=LENGTHS, step=[0, 9]),
    "reverse_explorer": _every(lengths=LENGTHS, way=["each sequence", "all rows of data"]),
    "span_explorer": _every(
        sentence=["one", " ".join(["incomprehensible"] * 7)], span=[(0, 0), (0, 6), (6, 6)]
    ),
}


def shown(name, *args, **settings):
    """The HTML of the explorer `name` once a user has made these settings."""
    explorer = getattr(widgets, name)(*args)
    for control, value in settings.items():
        explorer.controls[control].value = value
    return explorer.html
