"""Chooses which of the learner's lines and variables a report shows, the surest sign first."""

import ast
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from mytorch_lite.checks.declaration import Mistake, Violation
from mytorch_lite.checks.locating.bypasses import bypassed_by
from mytorch_lite.checks.locating.errors import places_that_raised, suspect_lines
from mytorch_lite.checks.locating.memory import little_more_memory
from mytorch_lite.checks.locating.names import globals_read
from mytorch_lite.checks.locating.nodes import history_of
from mytorch_lite.checks.locating.search import BUDGET, Search
from mytorch_lite.checks.locating.source import Lines, name_of, quote
from mytorch_lite.checks.locating.suspects import MAX_SHOWN, MAY_ALSO, Suspects
from mytorch_lite.checks.locating.syntax import is_a_size, names_read
from mytorch_lite.checks.locating.trace import Trace, Tracer
from mytorch_lite.checks.running.trials import Evidence
from mytorch_lite.checks.showing.report import Place
from mytorch_lite.checks.showing.words import listed

MAX_HIDDEN = 4  # lines that are shown beside the one in which an edit was found


def places_for(
    evidence: Evidence,
    tracer: Tracer,
    names: Mapping[float, str],
    mistake: Mistake | None,
    try_edits: bool,
) -> list[Place]:
    example = tracer.example
    raised = places_that_raised(example)
    if all(f.left_the_graph for f in evidence.failures) and (lines := _leaving(tracer.trace)):
        return [quote("A Tensor with no history is made in", lines[:MAX_SHOWN])]
    is_named = bool(mistake and mistake.like)
    if example.case.raises or (is_named and not try_edits):  # a missing refusal is plain already
        return raised

    suspects = Suspects(tracer, names)
    if try_edits and (places := _with_an_edit(evidence, tracer, suspects, raised, is_named)):
        return [replace(place, is_tested=True) for place in places]
    if is_named or any(globals_read(tracer.functions)):
        return raised
    if isinstance(example.error, Violation) and example.error.nodes:
        return history_of(example.error.nodes, tracer.trace)
    return [*raised, *filter(None, [suspects.as_place()]), *_never_used(tracer)]


def _leaving(trace: Trace) -> Lines:
    """List the lines that made a Tensor with no history out of computed numbers."""
    lines = []
    for computed in trace.computed:
        array, statement = computed.array, computed.statement
        called = ast.unparse(getattr(computed.node, "func", ast.Pass())).rpartition(".")[2]
        is_constant = np.isin(array, (0, 1)).all() or (array.size > 1 and np.ptp(array) == 0)
        is_in_an_op = "ctx" in statement.held  # whose `apply` records the history
        is_new = called in ("Tensor", "detach", "forward") and array.dtype.kind == "f"
        if is_new and not is_constant and not is_in_an_op:
            lines.append((statement.code, computed.node.lineno))
    return list(dict.fromkeys(lines))


def _with_an_edit(
    evidence: Evidence, tracer: Tracer, suspects: Suspects, raised: list[Place], is_named: bool
) -> list[Place]:
    """Add the lines that one edit mends to the places that `raised`. Without any, return []."""
    budget = BUDGET // 2 if is_named else BUDGET  # a line adds less to a named mistake
    with little_more_memory():
        edits = Search(evidence, tracer, suspects).lines_that_mend_all(budget)
    # An edit whose new part is a whole block moves a statement.
    lines = [line for line, edit in edits.items() if not isinstance(edit.new, list)]
    sizes = [line for line in lines if is_a_size(edits[line].replaced)]
    lines = [line for line in lines if line not in sizes] or sizes
    if not lines:
        title = "Every input would pass after moving the statement that starts in"
        return [*raised, quote(title, list(edits), "or")] if edits else []
    last = next(reversed(suspect_lines(tracer.example)), None)
    if last and [(name_of(code), n) for code, n in lines] == [(last.function, last.number)]:
        title = f"{raised[-1].title[:-1]}, where one small change makes every input pass:"
        return [*raised[:-1], replace(raised[-1], title=title)]
    title = "Every input would pass after one small change to"
    title = f"The fault may be there, or earlier. {title}" if raised else title
    places = [*raised, quote(title, lines, "or")]
    hidden = [x for line in lines for x in bypassed_by(tracer, line, edits[line]) if x not in lines]
    if 0 < len(hidden) <= MAX_HIDDEN:
        places.append(quote(MAY_ALSO, hidden))
    return places


def _never_used(tracer: Tracer) -> list[Place]:
    """Name the arrays that are computed and never read. A spare size or count does no harm."""
    arrays = {computed.node for computed in tracer.trace.computed if computed.array.ndim}
    unused = {}
    for draft in tracer.drafts:
        read = names_read(draft.tree)
        for node in ast.walk(draft.tree):
            match node:
                case ast.Assign([ast.Name(name)], value) if name not in read and value in arrays:
                    unused[f"`{name}`"] = draft.original, node.lineno
    return [quote(f"Nothing uses {listed(unused)}, from", list(unused.values()))] if unused else []
