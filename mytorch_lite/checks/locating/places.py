"""Chooses which of the learner's lines and variables a report shows, the surest sign first."""

import ast
from collections.abc import Mapping
from dataclasses import replace
from types import CodeType
from typing import Any

from mytorch_lite.autograd_engine import ContextManager
from mytorch_lite.checks.declaration import Mistake
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.locating.drafts import Draft, drafts_of
from mytorch_lite.checks.locating.errors import places_that_raised
from mytorch_lite.checks.locating.search import Search
from mytorch_lite.checks.locating.source import MAX_VARIABLES, Lines, line_of, name_of, sentences
from mytorch_lite.checks.locating.steps import first_wrong_step
from mytorch_lite.checks.locating.watch import Watch
from mytorch_lite.checks.running.runner import FINAL
from mytorch_lite.checks.running.trials import Evidence
from mytorch_lite.checks.showing.report import Place
from mytorch_lite.checks.showing.words import listed

MAX_LINES = 3


def places_for(
    evidence: Evidence,
    example: Failure,
    names: Mapping[float, str],
    mistake: Mistake | None,
    try_edits: bool,
) -> list[Place]:
    raised = places_that_raised(example)
    watch = (
        None
        if isinstance(example.error, FINAL)
        else Watch(evidence.trials, evidence.answer, example.case)
    )
    if watch and watch.new_tensors and all(f.left_the_graph for f in evidence.failures):
        return [_quote("A Tensor with no history is made in", list(watch.new_tensors))]

    drafts = drafts_of(evidence.answer, example.called)
    try_edits = try_edits and example.case.raises is None  # a missing refusal is plain already
    search = Search(evidence, example, drafts, watch)
    if try_edits and (lines := search.lines_that_mend_all()):
        last = example.lines[-1] if raised else None
        if last and [(name_of(code), n) for code, n in lines] == [(last.function, last.number)]:
            title = f"{raised[-1].title[:-1]}, where one small change makes every input pass:"
            return [*raised[:-1], replace(raised[-1], title=title)]
        return [*raised, _quote("Every input would pass after one small change to", lines, "or")]

    places = raised + _never_used(drafts)
    is_named = mistake and mistake.like
    if not is_named and (step := first_wrong_step(evidence, example, drafts)):
        return [Place(step), *places]
    if watch and example.problem != "no error" and not is_named:
        places += _variables(example, drafts, watch, names, raised)
    return places


def _quote(title: str, lines: Lines, joint: str = "and") -> Place:
    lines = sorted(lines[:MAX_LINES], key=lambda line: line[1])
    one_function = len({code for code, _ in lines}) == 1
    where = [f"line {n}" + ("" if one_function else f" of `{name_of(code)}`") for code, n in lines]
    owner = f" of `{name_of(lines[0][0])}`" if one_function else ""
    code = "\n".join(line_of(*line).strip() for line in lines)
    return Place(f"{title} {f' {joint} '.join(where)}{owner}:", code)


def _never_used(drafts: list[Draft]) -> list[Place]:
    unused: dict[str, tuple[CodeType, int]] = {}
    for draft in drafts:
        nodes = list(ast.walk(draft.tree))
        read = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
        for node in nodes:
            match node:
                case ast.Assign([ast.Name() as target]):
                    targets: list[ast.expr] = [target]
                case ast.Assign([ast.Tuple(parts)], ast.Call()):  # `B, T = x.shape` means nothing
                    targets = parts
                case _:
                    continue
            for name in (target.id for target in targets if isinstance(target, ast.Name)):
                if name not in read and not name.startswith("_"):
                    unused[f"`{name}`"] = draft.original, node.lineno
    names = list(unused)[:MAX_LINES]
    lines = list(dict.fromkeys(unused[name] for name in names))
    return [_quote(f"Nothing uses {listed(names)}, from", lines)] if names else []


def _variables(
    example: Failure,
    drafts: list[Draft],
    watch: Watch,
    names: Mapping[float, str],
    raised: list[Place],
) -> list[Place]:
    """Show the function's variables at its end. This helps when no line can be pointed at."""
    functions = [draft.original for draft in drafts]
    for code in ([code for code in functions if code.co_name == example.stage] or functions)[:1]:
        held = watch.variables[name_of(code)]
        own: dict[str, Any] = {}
        if isinstance(ctx := held.get("ctx"), ContextManager) and example.stage == "backward":
            own |= {f"ctx.{name}": x for name, x in vars(ctx).items() if name != "saved_tensors"}
        arguments = (*code.co_varnames[: code.co_argcount], "_")
        own |= {name: thing for name, thing in held.items() if name not in arguments}
        shown = [sentence for place in raised for sentence in place.variables]
        rest = [sentence for sentence in sentences(own, names) if sentence not in shown]
        if rest:
            title = "Its other variables:" if raised else f"At the end of your `{name_of(code)}`:"
            return [Place(title, variables=rest[-max(3, MAX_VARIABLES - len(shown)) :])]
    return []
