"""Puts a report together. Each part is left out unless the evidence bears it out."""

from copy import copy
from dataclasses import replace

import numpy as np

from mytorch_lite.checks.declaration import Violation
from mytorch_lite.checks.explaining import naming, relations
from mytorch_lite.checks.explaining.contrast import Contrast
from mytorch_lite.checks.explaining.headline import error_in_words, headline
from mytorch_lite.checks.explaining.labels import labels_for
from mytorch_lite.checks.explaining.stubs import report_stub
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.guard import namespace_of
from mytorch_lite.checks.locating.errors import places_that_raised, suspect_lines
from mytorch_lite.checks.locating.names import globals_read, unused_arguments
from mytorch_lite.checks.locating.places import places_for
from mytorch_lite.checks.locating.state import lasting_state
from mytorch_lite.checks.locating.trace import Tracer
from mytorch_lite.checks.running.trials import Evidence
from mytorch_lite.checks.showing.panels import call_of, comparisons_of, inputs_of
from mytorch_lite.checks.showing.report import Report
from mytorch_lite.checks.showing.words import listed
from mytorch_lite.checks.values import leaves_of

_TWICE = "For a Tensor that is given twice, the sum of its two gradients is shown."


def explain(evidence: Evidence, tracer: Tracer, try_edits: bool) -> Report:
    """Write the full report. If the answer made an object that defeats us, write a bare one."""
    try:
        return _in_full(evidence, tracer, try_edits)
    except Exception:
        return bare_report(tracer.example, _tally(evidence))


def bare_report(failure: Failure, tally: str) -> Report:
    """Say what went wrong on one input, without running or reading the answer."""
    if failure.raised(NotImplementedError):
        return report_stub(failure)
    return Report(
        failure.exercise.name,
        headline(failure),
        tally=tally,
        call=call_of(failure),
        inputs=inputs_of(failure, {}),
        comparisons=comparisons_of(failure, {}),
    )


def _in_full(evidence: Evidence, tracer: Tracer, try_edits: bool) -> Report:
    example, name = tracer.example, tracer.example.exercise.name
    if example.raised(NotImplementedError):
        return report_stub(example)
    # These causes explain everything, and whatever else we could say would lead away from them.
    mistake = (
        naming.wrong_earlier_answer(evidence, example)
        or naming.beyond_doubt(example)
        or lasting_state(evidence, example)
    )
    labels = labels_for(example)
    facts: list[str | None] = []
    title, places = headline(example), places_that_raised(example)
    if mistake is None:
        mistake = naming.known_mistake(evidence, example)
        places = places_for(evidence, tracer, labels.letters, mistake, try_edits)
        unused = [] if example.error else unused_arguments(tracer.functions, example)
        facts = [next(globals_read(tracer.functions), None)]
        if unused and example.exercise.by_hand and example.stage == "backward":
            # With the arriving gradient left out, all else about the numbers is beside the point.
            title = f"`{name}.backward` never uses `{unused[0]}`, the gradient that it is given."
        else:
            is_named = bool(mistake and mistake.like)
            is_told = mistake is not None or any(x.is_tested for x in places)
            needs_rule = not (is_named or example.case.raises)
            rule = Contrast(evidence).rule(only_exact=is_told) if needs_rule else None
            facts += _facts(evidence, example, unused, is_named)
            facts += [rule, _other_error(evidence, example)]
    footnotes = [
        labels.legend,
        _order_of_ties(example),
        _TWICE if _sums_two_gradients(example) else None,
        f"To debug on this input: `{_import_of_debug(evidence)}debug({name})`.",
    ]
    return Report(
        name,
        title,
        facts=[fact for fact in facts if fact],
        mistake=mistake and naming.with_hint(mistake, tracer.drafts),
        places=places,
        tally=_tally(evidence),
        call=call_of(example),
        inputs=inputs_of(example, labels.letters),
        comparisons=[] if example.detached else comparisons_of(example, labels.names),
        printed=example.printed,
        footnotes=[note for note in footnotes if note],
    )


def _facts(
    evidence: Evidence, example: Failure, unused: list[str], is_named: bool
) -> list[str | None]:
    if example.detached:  # which explains the numbers
        return []
    return [
        f"The code that you wrote never uses {listed([f'`{name}`' for name in unused], 'or')}."
        if unused
        else None,
        _seen_inside(evidence, example),
        relations.pieces(example)
        or (None if is_named else relations.relation(example, evidence.failures)),
        relations.right_rows(example) or relations.right_gradients(evidence.failures),
        _other_half(evidence, example),
    ]


def _seen_inside(evidence: Evidence, example: Failure) -> str | None:
    """Run the example under the exercise's stricter drive, and say what that objects to."""
    if example.error or not example.exercise.strict_drive:
        return None
    trials = copy(evidence.trials)
    trials.exercise = replace(example.exercise, drive=example.exercise.strict_drive)
    failure = trials.run(evidence.answer, example.case)
    return f"Here {failure.error}." if failure and failure.raised(Violation) else None


def _order_of_ties(example: Failure) -> str | None:
    if not (example.exercise.any_tie_order and example.wanted and example.label == "result.data"):
        return None
    sizes, order = (example.wanted[f"result.{x}"].array for x in ("batch_sizes", "sorted_indices"))
    has_ties = (np.diff(np.asarray(sizes), append=0) < -1).any()  # two sequences end at one step
    return f"torch's ties are shown as in your `sorted_indices`, {order}." if has_ties else None


def _sums_two_gradients(example: Failure) -> bool:
    leaves = leaves_of(example.arguments).values()
    is_compared = example.exercise.by_hand and example.stage == "backward" and example.differences
    return bool(is_compared) and len({*map(id, leaves)}) < len(leaves)


def _import_of_debug(evidence: Evidence) -> str:
    has_it = callable(namespace_of(evidence.answer).get("debug"))
    return "" if has_it else "from mytorch_lite.checks import debug; "


def _tally(evidence: Evidence) -> str:
    failed, total = len(evidence.failures), len(evidence.trials.cases)
    if failed + len(evidence.passed) < total:
        return "It fails on this input:"
    if failed == 1:
        return f"1 of {total} inputs fails:"
    return f"{'All' if failed == total else f'{failed} of'} {total} inputs fail, such as this:"


def _other_half(evidence: Evidence, example: Failure) -> str | None:
    """Say that the result or the gradients are right, if the answer calls `backward` itself."""
    trials, case = evidence.trials, example.case
    if trials.part or example.problem != "values" or not trials.has_gradients(case):
        return None
    if trials.expected(case).upstream:
        return None
    if example.stage == "backward":
        return "On this input the value that it returns is right."
    right = trials.with_part("backward").run(evidence.answer, case) is None
    return "On this input the gradients are right." if right else None


def _other_error(evidence: Evidence, example: Failure) -> str | None:
    """Mention an error on another input, since it points to a line and wrong numbers do not."""
    for failure in evidence.failures if example.error is None else ():
        lines = suspect_lines(failure)
        if failure.error and lines and not isinstance(failure.error, Violation):
            line = f"line {lines[-1].number} of `{lines[-1].function}`"
            return f"On another input, {line} raised {error_in_words(failure.error)}"
    return None
