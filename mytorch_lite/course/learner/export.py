"""`mytorch-lite export` writes the framework as `my_mytorch`, with the learner's answers."""

from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from nbformat import NotebookNode, v4

from mytorch_lite.course import definitions
from mytorch_lite.course.generated import Files, read_files, require_replaceable, write_files
from mytorch_lite.course.learner.answers_module import (
    TOOLS,
    answer_files,
    plan_modules,
    tool_imported_by,
)
from mytorch_lite.course.learner.packages import fullest_package, run_on
from mytorch_lite.course.learner.progress import LessonResult, progress
from mytorch_lite.course.notebook.cells import KEY
from mytorch_lite.course.notebook.verdicts import verdicts_of
from mytorch_lite.course.syllabus import MODEL_ANSWERS, PART_TWO, PART_TWO_WAITS, ModelAnswer

NAME = "my_mytorch"


def export(folder: Path, out: Path) -> str:
    """Write `out`/my_mytorch, and return a text that says which answers are the learner's."""
    target = out / NAME
    require_replaceable(target)
    results = progress(folder)
    passing = {
        exercise.name: result
        for result in results
        for exercise in result.exercises
        if exercise.status == "passes" and _belongs_to(result.lesson, exercise.name)
    }
    tools = {name: tool_imported_by(result, name) for name, result in passing.items()}
    rejected = {name: f"it runs `{tool}`" for name, tool in tools.items() if tool}
    rejected |= _rejected([name for name in passing if name not in rejected], results)

    yours = [name for name in passing if name not in rejected]
    reasons = {e.name: f"yours fails: {e.reason}" for r in results for e in r.exercises if e.reason}
    reasons |= {n: f"yours passes only in its notebook: {why}" for n, why in rejected.items()}
    listing = _listing(yours, reasons, results)
    files = {
        name: content.replace(b"mytorch_lite", NAME.encode())
        for name, content in _package(yours, results).items()
        if name.partition("/")[0] not in TOOLS
    }
    write_files(target, files | {"WHOSE.txt": f"{listing}\n".encode(errors="replace")})
    return f"{listing}\nWrote {target.resolve()}"


def _belongs_to(lesson: str, name: str) -> bool:
    return name in MODEL_ANSWERS and MODEL_ANSWERS[name].lesson == lesson


def _package(yours: list[str], results: list[LessonResult]) -> Files:
    """Return a copy of mytorch_lite in which each of `yours` replaces our definition."""
    files = read_files(fullest_package([result.folder for result in results]), skip=["bundled"])
    ending = [f"import {module}" for module in sorted({MODEL_ANSWERS[n].module for n in yours})]
    for result in results:
        for module in plan_modules(result, [n for n in yours if _belongs_to(result.lesson, n)]):
            files |= answer_files(result, module)
            ending.append(f"{module.name}.finish_imports()")
            for name in module.answers:
                line = f"from {module.name} import {name}  # yours"
                file = definitions.file_of(MODEL_ANSWERS[name].module)
                files[file] = definitions.replace(files[file].decode(), name, line).encode()
    files["answers/__init__.py"] = b'"""Your own code: a module for each lesson."""\n'
    files["__init__.py"] += "\n".join(["", *ending, ""]).encode()
    return files


def _rejected(names: list[str], results: list[LessonResult]) -> dict[str, str]:
    """Return the answers that cannot go into the package, each with the reason.

    An answer may pass in its notebook only because another answer there is wrong too.
    """
    suspects = _failures(names, _package(names, results)) if names else {}
    if not suspects:
        return {}
    # One bad answer can make others fail. So put those that failed back one at a time, in order.
    accepted = [name for name in names if name not in suspects]
    rejected: dict[str, str] = {}
    for name in suspects:
        rejected |= _failures([name], _package([*accepted, name], results))
        if name not in rejected:
            accepted.append(name)
    rejected = rejected or suspects
    return rejected | _rejected([name for name in names if name not in rejected], results)


def _failures(names: list[str], package: Files) -> dict[str, str]:
    """Check these answers inside `package`, and return the reason for each one that fails."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        write_files(Path(scratch, "mytorch_lite"), package)
        notebook = v4.new_notebook(metadata={KEY: {}})
        notebook.cells = [*map(_check_cell, names)]
        run_on(Path(scratch), notebook, Path(scratch))
    return {verdict.exercise: verdict.reason for verdict in verdicts_of(notebook) if verdict.error}


def _check_cell(name: str) -> NotebookNode:
    source = f"from {MODEL_ANSWERS[name].module} import {name}\ncheck({name})"
    return v4.new_code_cell(source, metadata={"nbgrader": {"grade_id": name, "grade": True}})


def _listing(yours: list[str], reasons: dict[str, str], results: list[LessonResult]) -> str:
    lines, package = [], fullest_package([result.folder for result in results])
    for lesson in dict.fromkeys(answer.lesson for answer in MODEL_ANSWERS.values()):
        owners: dict[str, list[str]] = defaultdict(list)
        for name, answer in MODEL_ANSWERS.items():
            if answer.lesson == lesson:
                owners["yours" if name in yours else _other_owner(answer, package)].append(name)
        lines.append(lesson)
        for owner, names in owners.items():
            if plain := [name for name in names if name not in reasons]:
                lines.append(f"  {owner}: {', '.join(plain)}")
            lines += [f"  {owner}: {name} ({reasons[name]})" for name in names if name in reasons]
        lines += [f"  Note: {note}" for r in results if r.lesson == lesson for note in r.notes]
    return "\n".join([*lines, "", _total(yours, begun=[*yours, *reasons])])


def _total(yours: list[str], begun: list[str]) -> str:
    optional = {name for name, answer in MODEL_ANSWERS.items() if answer.lesson in PART_TWO}
    if optional.isdisjoint(begun):
        count = len(MODEL_ANSWERS) - len(optional)
        return f"{len(yours)} of {count} definitions are yours. {PART_TWO_WAITS}"
    return f"{len(yours)} of {len(MODEL_ANSWERS)} definitions are yours."


def _other_owner(answer: ModelAnswer, package: Path) -> str:
    source = (package / definitions.file_of(answer.module)).read_text(encoding="utf-8")
    withheld = definitions.is_stub(definitions.find(source, answer.name))
    return "not in this handout" if withheld else "ours"
