"""What the end of lesson 14 is given: the real GPT-2 around the learner's answers, and a book."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from IPython.display import HTML, display

from mytorch_lite.capstone.frameworks import on_framework
from mytorch_lite.course.errors import UserError
from mytorch_lite.course.resources import ASSETS, IN_BROWSER
from mytorch_lite.widgets.toolkit.answers import passes
from mytorch_lite.widgets.toolkit.page import note


def load_gpt2(source: str | Path, framework: str, *answers: Callable[..., Any]) -> tuple[Any, Any]:
    """The model, frozen, and its tokenizer. Until the answers pass their checks, two Nones.

    `answers` are the learner's `Parts`, in order. `framework` is "mytorch_lite" or "my_mytorch".
    """
    if IN_BROWSER:
        message = "GPT-2 is too large for a browser: run this part on Binder or on your computer."
        display(HTML(note(f"{message} `save_work()` in lesson 00 takes your answers there.")))
        return None, None
    from mytorch_lite.gpt2 import Parts  # a browser lacks its libraries

    named = zip(Parts._fields, answers, strict=True)
    if waiting := [f"`{name}`" for name, answer in named if not passes(name, answer)]:
        message = f"The model loads once these pass their checks: {', '.join(waiting)}."
        display(HTML(note(f"{message} Then run this cell again, and those below it.")))
        return None, None
    try:
        _, moved = on_framework(framework, answers)
        gpt2 = _gpt2_of(framework)
        model, tokenizer = gpt2.GPT2.from_pretrained(source), gpt2.load_tokenizer(source)
    except (OSError, ValueError, ModuleNotFoundError) as error:
        raise UserError(str(error)) from error
    model.parts = gpt2.Parts(*moved)
    for weight in model.parameters():
        weight.requires_grad = False
    return model, tokenizer


def _gpt2_of(framework: str) -> Any:
    try:
        return import_module(f"{framework}.gpt2")
    except ModuleNotFoundError as error:
        if error.name != f"{framework}.gpt2":
            raise
        raise UserError(
            f"{framework} is older than this lesson: run `mytorch-lite export --out .` again"
        ) from error


def load_sentences() -> tuple[list[str], list[str]]:
    """The book's training sentences and its held-out ones, each shuffled in a fixed order."""
    rng = np.random.default_rng(0)
    training, held_out = (
        rng.permutation((ASSETS / "alice" / name).read_text("utf-8").splitlines()).tolist()
        for name in ("train.txt", "held_out.txt")
    )
    return training, held_out
