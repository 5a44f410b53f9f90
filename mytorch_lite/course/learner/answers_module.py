"""Turns answers from one notebook into a module, with the helpers and imports that they need.

Each lesson gets a module of its own, so no helper clashes with another lesson's or with ours.
The framework imports that module while it is itself being imported. So names that the answers
need only when they are called are imported later, by `finish_imports`.
"""

import ast
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from types import FunctionType

from mytorch_lite.course.definitions import file_of
from mytorch_lite.course.generated import Files
from mytorch_lite.course.learner.progress import LessonResult
from mytorch_lite.course.notebook.executed_code import ExecutedCode
from mytorch_lite.course.notebook.statements import LAZY_ANNOTATIONS, Import, Statement, needed_for
from mytorch_lite.course.syllabus import MODEL_ANSWERS

# The parts of mytorch_lite that an exported package leaves out.
TOOLS = ("bundled", "capstone", "checks", "cli", "course", "grading", "widgets")

_MODULE = '''\
"""Your answers from lesson {lesson}."""

{body}

def finish_imports():
    """Runs once the framework, which imports this module, is complete."""
{late}'''


@dataclass(frozen=True)
class AnswersModule:
    name: str
    answers: list[str]
    code: list[Statement]  # every statement that they need, from above each one's check


def plan_modules(result: LessonResult, names: Collection[str]) -> list[AnswersModule]:
    """Put the answers in one module, or in several if they need different values of one name."""
    executed = ExecutedCode(result.notebook)
    code = _with_model_answers(result.lesson, filter(executed.has_run, executed.statements), names)
    needs = {name: executed.needed_by(name, code) for name in names}

    def code_for(group: list[str]) -> list[Statement]:
        return [statement for statement in code if any(statement in needs[n] for n in group)]

    def agree(group: list[str]) -> bool:
        return all(needed_for([name], code_for(group)) == needs[name] for name in group)

    groups: list[list[str]] = []
    for name in names:
        if group := next((group for group in groups if agree([*group, name])), None):
            group.append(name)
        else:
            groups.append([name])
    stem = f"mytorch_lite.answers.lesson_{result.lesson.partition('_')[0]}"
    return [
        AnswersModule(stem if number == 1 else f"{stem}_{number}", group, code_for(group))
        for number, group in enumerate(groups, 1)
    ]


def answer_files(result: LessonResult, plan: AnswersModule) -> Files:
    """Return the module's file, and those of the learner's own modules that it imports."""
    module, code = plan.name, plan.code
    at_once = {name for statement in code for name in statement.uses_at_once}
    at_once |= {name for statement in needed_for(at_once, code) for name in statement.uses}

    files: Files = {}
    body, late_imports, late_names = "", "", set()
    for statement in code:
        node = statement.node
        if not isinstance(node, Import):
            body += f"\n\n{statement.source}\n"
            continue
        if _is_tool(node):
            continue  # an answer that passes can use a tool only in an annotation
        own_file = result.folder / f"{_module_of(node)}.py"
        if own_file.is_file() and not _is_ours(node):  # a released lesson has a mytorch_lite.py
            files[file_of(f"{module}_{own_file.stem}")] = own_file.read_bytes()
            node = _redirect(node, f"{module}_{own_file.stem}")
        if not _is_ours(node) or statement.defines & {"*", *at_once}:
            body += f"{ast.unparse(_from_defining_module(node))}\n"
        else:
            late_imports += f"    {ast.unparse(node)}\n"
            late_names |= statement.defines

    if late_names:
        late_imports = f"    global {', '.join(sorted(late_names))}\n{late_imports}"
    text = _MODULE.format(lesson=result.lesson, body=LAZY_ANNOTATIONS + body, late=late_imports)
    return files | {file_of(module): text.encode()}


def tool_imported_by(result: LessonResult, name: str) -> str | None:
    """Find an import, inside a function or a block, of something that the package leaves out."""
    for statement in plan_modules(result, [name])[0].code:
        for node in ast.walk(statement.node):
            if node is not statement.node and isinstance(node, Import) and _is_tool(node):
                return ast.unparse(node)
    return None


def _with_model_answers(
    lesson: str, statements: Iterable[Statement], names: Collection[str]
) -> list[Statement]:
    """Return the notebook's code, with an import of our version for each answer not in `names`."""
    left_out = {n for n, a in MODEL_ANSWERS.items() if a.lesson == lesson} - {*names}
    code = [_import(MODEL_ANSWERS[name].module, ast.alias(name), 0) for name in sorted(left_out)]
    for statement in statements:
        code += [s for s in _one_name_each(statement) if not (s.defines | s.changes) & left_out]
    return code


def _one_name_each(statement: Statement) -> Iterator[Statement]:
    node = statement.node
    if not isinstance(node, Import):
        yield statement
        return
    module = node.module if isinstance(node, ast.ImportFrom) else None
    aliases = node.names
    if module and "*" in statement.defines and _is_ours(node):
        everything = vars(import_module(module))
        aliases = [ast.alias(name) for name in everything.get("__all__", everything)]
    yield from (_import(module, a, statement.cell) for a in aliases if not a.name.startswith("__"))


def _import(module: str | None, alias: ast.alias, cell: int) -> Statement:
    node = ast.ImportFrom(module, [alias], 0) if module else ast.Import([alias])
    return Statement(ast.unparse(node), node, cell)


def _module_of(node: Import) -> str:
    return (node.module or "") if isinstance(node, ast.ImportFrom) else node.names[0].name


def _is_ours(node: Import) -> bool:
    return _module_of(node).partition(".")[0] == "mytorch_lite"


def _is_tool(node: Import) -> bool:
    package, part, *_ = [*_module_of(node).split("."), node.names[0].name]
    return package == "torch" or (package == "mytorch_lite" and part in TOOLS)


def _redirect(node: Import, module: str) -> Import:
    if isinstance(node, ast.ImportFrom):
        return ast.ImportFrom(module, node.names, 0)
    package, _, name = module.rpartition(".")
    return ast.ImportFrom(package, [ast.alias(name, node.names[0].asname or node.names[0].name)], 0)


def _from_defining_module(node: Import) -> Import:
    """Import a name from the module that defines it, since `mytorch_lite` is not complete yet."""
    if isinstance(node, ast.ImportFrom) and _is_ours(node) and ".answers" not in _module_of(node):
        thing = getattr(import_module(_module_of(node)), node.names[0].name, None)
        if isinstance(thing, type | FunctionType) and thing.__name__ == node.names[0].name:
            return ast.ImportFrom(thing.__module__, node.names, 0)
    return node
