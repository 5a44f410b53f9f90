"""Puts a report together. Each part is left out unless the evidence bears it out."""

from mytorch_lite.checks.declaration import Case, Violation
from mytorch_lite.checks.explaining import naming, relations
from mytorch_lite.checks.explaining.contrast import Contrast
from mytorch_lite.checks.explaining.headline import error_in_words, headline
from mytorch_lite.checks.explaining.labels import labels_for
from mytorch_lite.checks.explaining.stubs import report_stub
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.locating.errors import places_that_raised
from mytorch_lite.checks.locating.places import places_for
from mytorch_lite.checks.locating.state import lasting_state
from mytorch_lite.checks.running.trials import Evidence
from mytorch_lite.checks.showing.panels import call_of, comparisons_of, inputs_of, is_literal
from mytorch_lite.checks.showing.report import Report
from mytorch_lite.checks.showing.words import in_brief

MAX_NEAREST_LENGTH = 180


def explain(evidence: Evidence, example: Failure, try_edits: bool) -> Report:
    """An answer can make any object at all. If one defeats us, the bare facts still stand."""
    try:
        return _in_full(evidence, example, try_edits)
    except Exception:
        return bare_report(example, _tally(evidence))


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


def _in_full(evidence: Evidence, example: Failure, try_edits: bool) -> Report:
    name = example.exercise.name
    if example.raised(NotImplementedError):
        return report_stub(example)
    # These causes explain everything, and whatever else we could say would lead away from them.
    mistake = (
        naming.wrong_earlier_answer(evidence, example)
        or naming.beyond_doubt(example)
        or lasting_state(evidence, example)
    )
    labels, contrast = labels_for(example), Contrast(evidence)
    facts: list[str | None] = []
    places, nearest = places_that_raised(example), None
    if mistake is None:
        mistake = naming.known_mistake(evidence, example)
        places = places_for(evidence, example, labels.letters, mistake, try_edits)
        nearest = contrast.nearest_pass(example.case)
        facts = [
            relations.pieces(example) or relations.relation(example, evidence.failures),
            relations.what_is_right(example, evidence.failures),
            _other_half(evidence, example),
            None if example.case.raises else contrast.rule(),
            _other_error(evidence, example),
        ]
    footnotes = [
        labels.legend,
        nearest and _nearest(evidence, nearest),
        f"To debug: `from mytorch_lite.checks import failing_input`, then "
        f"`args, grad = failing_input({name})`.",
    ]
    return Report(
        name,
        headline(example),
        facts=[fact for fact in facts if fact],
        mistake=mistake,
        places=places,
        tally=_tally(evidence),
        call=call_of(example),
        inputs=inputs_of(example, labels.letters),
        comparisons=comparisons_of(example, labels.names),
        printed=example.printed,
        footnotes=[note for note in footnotes if note],
    )


def _tally(evidence: Evidence) -> str:
    failed, total = len(evidence.failures), len(evidence.trials.cases)
    if failed + len(evidence.passed) < total:
        return "It fails on this input:"
    if failed == 1:
        return f"1 of {total} inputs fails:"
    return f"{'All' if failed == total else f'{failed} of'} {total} inputs fail, such as this:"


def _other_half(evidence: Evidence, example: Failure) -> str | None:
    """For an answer that calls `backward` itself, whose result and gradients can fail apart."""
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
    """An error gives a line, which wrong numbers do not."""
    for failure in evidence.failures if example.error is None else ():
        if failure.error and failure.lines and not isinstance(failure.error, Violation):
            line = f"line {failure.lines[-1].number} of `{failure.lines[-1].function}`"
            return f"On another input, {line} raised {error_in_words(failure.error)}"
    return None


def _nearest(evidence: Evidence, case: Case) -> str | None:
    text = f"`{case.shown_as}`"
    if not case.shown_as:
        text = ", ".join(
            f"`{name}={thing!r}`" if is_literal(thing) else f"`{name}`: {in_brief(thing)}"
            for name, thing in Failure(evidence.trials.exercise, case).arguments.items()
            if not callable(thing)
        )
    fits = len(text) <= MAX_NEAREST_LENGTH and "#" not in text
    return f"The nearest input that passes: {'; '.join(text.splitlines())}." if fits else None
