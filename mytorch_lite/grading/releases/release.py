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
from mytorch_lite.grading.course import course_lock, open_course
from mytorch_lite.grading.records.assignment import open_records
from mytorch_lite.grading.releases import exchange
from mytorch_lite.grading.releases.staging import staging
from mytorch_lite.grading.releases.versions import lessons_in


def release(
    folder: Path, lesson: str, agree: Callable[[], bool] = lambda: True, dry_run: bool = False
) -> bool:
    """Release a lesson, and return whether that was done. After a warning, ask `agree` first."""
    require_full_package()
    authored, course = Course.around(folder), open_course(folder)
    require_plain_path(authored.root)
    copies = sorted(path.name for path in authored.masters.glob("*") if lessons_in(path))
    name = pick_lesson(lesson, list(dict.fromkeys([*authored.lesson_names(), *copies])))
    log = logging.Logger(name, logging.ERROR)
    stock = GenerateAssignment(coursedir=course, config=course.config, log=log)
    to_send = exchange.is_available(course)
    try:
        with course_lock(course), staging(stock, name) as staged:
            before = staged.versions.current()
            if warnings := staged.warnings(to_send):
                print(f"If {name} is released now:", *warnings, sep="\n  ", flush=True)
            if dry_run or (warnings and not agree()):
                print(f"{name} is ready to release. Nothing was changed.")
                return False
            is_sent = staged.take_effect(to_send)
    except (NbGraderException, ExchangeError, OSError) as error:
        raise UserError(f"{name} was not released: {error}") from error
    print(f"Released {name}." if is_sent or not to_send else f"Released {name} for grading alone.")
    if not to_send:
        print(f"Windows has no exchange. Give students the folder {staged.versions.release_folder}")
    if before and before.identity != staged.release.identity:
        if is_sent:
            print("Students who have fetched it get this version from `mytorch-lite update`.")
        elif not to_send:
            print("Students who have the old version run `mytorch-lite update --from FOLDER`.")
        with open_records(course, name) as records:
            if (entry := records.entry()) and entry.submissions:
                print(f"Run `mytorch-lite grade {name}` to bring the graded work up to date.")
    return True
