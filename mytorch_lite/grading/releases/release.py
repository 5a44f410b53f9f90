"""`mytorch-lite release`: builds, generates and releases a lesson, all or nothing."""

import logging
from collections.abc import Callable
from pathlib import Path

from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.exchange import ExchangeError

from mytorch_lite.course.authoring.layout import (
    Course,
    pick_lesson,
    require_full_package,
    require_plain_path,
)
from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import open_course, open_gradebook
from mytorch_lite.grading.lock import course_lock
from mytorch_lite.grading.releases import exchange
from mytorch_lite.grading.releases.draft import Draft, drafting
from mytorch_lite.grading.releases.gradebook_cells import find_assignment
from mytorch_lite.grading.releases.versions import lessons_in
from mytorch_lite.grading.term.deadlines import open_before


def release(
    folder: Path, lesson: str, agree: Callable[[], bool] = lambda: True, dry_run: bool = False
) -> bool:
    """Returns whether it was released. If there is a warning, it goes on only if `agree` does."""
    require_full_package()
    authored, course = Course.around(folder), open_course(folder)
    require_plain_path(authored.root)
    copies = sorted(path.name for path in authored.masters.glob("*") if lessons_in(path))
    name = pick_lesson(lesson, list(dict.fromkeys([*authored.lesson_names(), *copies])))
    log = logging.Logger(name, logging.ERROR)
    stock = GenerateAssignment(coursedir=course, config=course.config, log=log)
    try:
        with course_lock(course), drafting(stock, name) as draft:
            before = draft.versions.current()
            if warnings := _warnings(draft):
                print(f"If {name} is released as it reads now:", *warnings, sep="\n  ", flush=True)
            if dry_run or (warnings and not agree()):
                print(f"{name} is ready to release. Nothing was changed.")
                return False
            is_sent = not exchange.would_lose_submissions(draft.staged)
            draft.take_effect(lambda: exchange.send(draft.staged) if is_sent else None)
    except (NbGraderException, ExchangeError, OSError) as error:
        raise UserError(f"{name} was not released: {error}") from error
    print(f"Released {name}." if is_sent else f"Released {name} for grading alone.")
    if before and before.identity != draft.release.identity:
        if is_sent:
            print("Students who have fetched it get this version from `mytorch-lite update`.")
        if _has_scores(draft):
            print(f"The scores are out of date until you run `mytorch-lite grade {name}`.")
    return True


def _warnings(draft: Draft) -> list[str]:
    """All that the instructor should hear before a lesson goes out, a line each."""
    warnings = draft.consequences()
    with open_gradebook(draft.course) as gradebook:
        warnings += open_before(draft.course, draft.course.assignment_id, gradebook)
    if exchange.would_lose_submissions(draft.staged):
        warnings.append(
            "The exchange keeps the version that it has: ngshare would delete the submissions with "
            f"it. Send students {draft.versions.release_folder} for `mytorch-lite update --from`."
        )
    return warnings


def _has_scores(draft: Draft) -> bool:
    with open_gradebook(draft.course) as gradebook:
        assignment = find_assignment(gradebook, draft.course.assignment_id)
        return bool(assignment and assignment.submissions)
