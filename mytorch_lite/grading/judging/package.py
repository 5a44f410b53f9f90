"""Writes the `mytorch_lite` that a submission's kernel gets: the lesson's handout, and less."""

import ast
import os
import shutil
from collections import defaultdict
from contextlib import suppress
from importlib.util import cache_from_source
from pathlib import Path

from mytorch_lite.checks.exercises import all_exercises
from mytorch_lite.course.authoring.handout import handout_files
from mytorch_lite.course.resources import PACKAGE

_WITHHELD = "raise NotImplementedError('in grading, only the grader has the expected results')"


def write_package(lesson: str, folder: Path) -> None:
    references = _references(lesson)
    for name, content in handout_files(lesson).items():
        original, copy = PACKAGE.parent / name, folder / name
        if original in references:
            content = _withhold(content.decode(), references[original]).encode()
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(content)
        if copy.suffix == ".py" and original.is_file() and content == original.read_bytes():
            _reuse_bytecode(original, copy)


def _references(lesson: str) -> dict[Path, set[int]]:
    """Find the first line of each check's reference. One that needs no torch is an answer."""
    lines = defaultdict(set)
    for exercise in all_exercises().values():
        code = getattr(exercise.reference, "__code__", None)
        if code and (exercise.taught_in or "") >= lesson:
            lines[Path(code.co_filename).resolve()].add(code.co_firstlineno)
    return lines


def _withhold(source: str, lines: set[int]) -> str:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Lambda) and node.lineno in lines:
            node.body = ast.Constant(None)
        elif isinstance(node, ast.FunctionDef) and node.lineno in lines:
            node.body = ast.parse(_WITHHELD).body
    return ast.unparse(tree)


def _reuse_bytecode(original: Path, copy: Path) -> None:
    """Spare the kernel a second of compiling. Bytecode is valid if the file's time is the same."""
    with suppress(OSError):
        os.utime(copy, ns=(0, original.stat().st_mtime_ns))
        bytecode = Path(cache_from_source(str(copy)))
        bytecode.parent.mkdir(exist_ok=True)
        shutil.copyfile(cache_from_source(str(original)), bytecode)
