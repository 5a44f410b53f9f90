"""Builds the real GPT-2 from a learner's answers to lesson 14, and loads a book to train it on."""

import gc
import sys
import traceback
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from IPython.display import HTML, display

from mytorch_lite.capstone.frameworks import answers_on, load_framework
from mytorch_lite.course.errors import UserError
from mytorch_lite.course.resources import ASSETS, IN_BROWSER
from mytorch_lite.course.syllabus import answers_from
from mytorch_lite.widgets.toolkit.answers import Latest, passes, until_next_cell
from mytorch_lite.widgets.toolkit.page import note


def load_gpt2(source: str | Path, framework: str, *answers: Callable[..., Any]) -> tuple[Any, Any]:
    """Return the frozen model and its tokenizer, or two Nones while an answer fails its check.

    `answers` are the learner's `Parts`, in order. If one is defined again later, the model runs
    the new definition. `framework` is "mytorch_lite" or "my_mytorch".
    """
    if IN_BROWSER:
        _say(
            "GPT-2 is too large for a browser: run this part on Binder or on your computer. "
            "`save_work()` in lesson 00 takes your answers there."
        )
        return None, None
    latest = [Latest(answer) for answer in answers]
    if waiting := ", ".join(f"`{name}`" for name in _to_mend(latest)):
        _say(f"The model loads once these pass their checks: {waiting}. Then run this cell again.")
        return None, None
    _free_memory()
    try:
        load_framework(framework)
        gpt2 = _gpt2_of(framework)
        model, tokenizer = gpt2.GPT2.from_pretrained(source), gpt2.load_tokenizer(source)
        moved = until_next_cell(partial(answers_on, framework))
        moved(*answers)  # if they cannot be moved, say so now
    except (OSError, ValueError, ModuleNotFoundError) as error:
        raise UserError(str(error)) from error

    def run_latest(part: int, *args: Any) -> Any:
        return moved(*(answer.value for answer in latest))[part](*args)

    model.parts = gpt2.Parts(*(partial(run_latest, part) for part in range(len(answers))))
    for weight in model.parameters():
        weight.requires_grad = False
    return model, tokenizer


def is_loaded(model: Any) -> bool:
    """Return whether a cell can use `model`. Show a note if not, or if it has been fine-tuned."""
    _free_memory()
    if IN_BROWSER:
        _say("This cell needs GPT-2, so it runs on Binder or on your computer.")
    elif model is None:
        _say("The model is not loaded. Run the cell with `load_gpt2` first, and then this one.")
    elif any(weight.requires_grad for weight in model.parameters()):
        _say(
            "You have fine-tuned this model, and this cell uses the tuned weights. To go back to "
            "the published weights, run the cell with `load_gpt2` again."
        )
    return model is not None


def _to_mend(answers: Sequence[Latest]) -> list[str]:
    """Name the failing answers that the model uses. Leave out those that call a failing one."""
    exercises = [exercise.name for exercise in answers_from("14")]
    failing = {
        name: used
        for answer in answers
        for used in answer.ingredients().values()
        if (name := getattr(used, "__name__", "")) in exercises and not passes(used, name)
    }
    return [
        name
        for name, answer in failing.items()
        if sum(id(other) in Latest(answer).ingredients() for other in failing.values()) == 1
    ]


def _free_memory() -> None:
    """Free the graph of an interrupted cell: the frames of its traceback still hold all of it."""
    if isinstance(getattr(sys, "last_value", None), KeyboardInterrupt):
        traceback.clear_frames(sys.last_traceback)
        for frame, _ in traceback.walk_tb(sys.last_traceback):
            len(frame.f_locals)  # before Python 3.13, a copy of the variables stays until this read
    gc.collect()


def _say(message: str) -> None:
    display(HTML(note(message)))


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
    """Return the book's training sentences and its held-out ones, shuffled in a fixed order."""
    rng = np.random.default_rng(0)
    training, held_out = (
        rng.permutation((ASSETS / "alice" / name).read_text("utf-8").splitlines()).tolist()
        for name in ("train.txt", "held_out.txt")
    )
    return training, held_out
