"""Chooses which of the learner's lines and variables a report shows, the surest sign first."""

import ast
from collections.abc import Mapping
from dataclasses import replace

from mytorch_lite.checks.declaration import Mistake
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.locating.drafts import Draft, drafts_of
from mytorch_lite.checks.locating.errors import places_that_raised
from mytorch_lite.checks.locating.memory import little_more_memory
from mytorch_lite.checks.locating.names import globals_read
from mytorch_lite.checks.locating.search import BUDGET, Search
from mytorch_lite.checks.locating.source import Lines, name_of, quote
from mytorch_lite.checks.locating.suspects import MAX_SHOWN, Suspects
from mytorch_lite.checks.locating.trace import Tracer
from mytorch_lite.checks.locating.watch import Watch
from mytorch_lite.checks.running.trials import Evidence
from mytorch_lite.checks.showing.report import Place
from mytorch_lite.checks.showing.words import listed

# A change in `backward` may only make up for a slip in `forward`.
_FROM_FORWARD = "If that line is as you meant it, check what `forward` saved for it."


def places_for(
    evidence: Evidence,
    example: Failure,
    names: Mapping[float, str],
    mistake: Mistake | None,
    try_edits: bool,
) -> list[Place]:
    raised = places_that_raised(example)
    if all(failure.left_the_graph for failure in evidence.failures):
        lines = list(Watch(evidence.trials, evidence.answer, example.case).new_tensors)
        if lines:
            return [quote("A Tensor with no history is made in", lines[:MAX_SHOWN])]
    is_named = bool(mistake and mistake.like)
    if example.case.raises or (is_named and not try_edits):  # a missing refusal is plain already
        return raised

    drafts = drafts_of(evidence.answer, example.called)
    suspects = Suspects(Tracer(evidence, example, drafts), names)
    if try_edits:
        budget = BUDGET // 2 if is_named else BUDGET  # a line adds less to a named mistake
        with little_more_memory():
            edits = Search(evidence, example, drafts, suspects.lines()).lines_that_mend_all(budget)
        # An edit whose new part is a whole block moves a statement.
        if lines := [line for line, edit in edits.items() if not isinstance(edit.new, list)]:
            is_backward = mistake is None and lines[0][0].co_name == "backward"
            return _with_small_change(example, raised, lines, [_FROM_FORWARD] * is_backward)
        if edits:
            title = "Every input would pass after moving the statement that starts in"
            return [*raised, quote(title, list(edits), "or")]
    if is_named or any(globals_read([draft.function for draft in drafts])):
        return raised
    found = suspects.with_other_integers() if try_edits else None
    found = found or suspects.as_place(is_beside_a_mistake=mistake is not None)
    return [*raised, *filter(None, [found]), *_never_used(drafts)]


def _with_small_change(
    example: Failure, raised: list[Place], lines: Lines, notes: list[str]
) -> list[Place]:
    last = example.lines[-1] if raised else None
    if last and [(name_of(code), n) for code, n in lines] == [(last.function, last.number)]:
        title = f"{raised[-1].title[:-1]}, where one small change makes every input pass:"
        return [*raised[:-1], replace(raised[-1], title=title)]
    return [*raised, quote("Every input would pass after one small change to", lines, "or", notes)]


def _never_used(drafts: list[Draft]) -> list[Place]:
    unused = {}
    for draft in drafts:
        nodes = list(ast.walk(draft.tree))
        read = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
        for node in nodes:
            match node:
                case ast.Assign([ast.Name(name)]) if name not in read and name[0] != "_":
                    unused[f"`{name}`"] = draft.original, node.lineno
    return [quote(f"Nothing uses {listed(unused)}, from", list(unused.values()))] if unused else []
