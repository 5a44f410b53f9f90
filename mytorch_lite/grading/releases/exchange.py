"""Puts a generated assignment in the course's exchange."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeError, ExchangeFactory, default

from mytorch_lite.course.files import replacing_folder
from mytorch_lite.grading.course import settings_of


def is_available(course: CourseDirectory) -> bool:
    """Tell whether the course has an exchange. nbgrader's own does not run on Windows."""
    kind = ExchangeFactory(config=settings_of(course)).release_assignment
    return sys.platform != "win32" or not issubclass(kind, default.Exchange)


def send(course: CourseDirectory) -> None:
    with _sender(course) as sender:
        sender.start()


def is_released(course: CourseDirectory) -> bool:
    """Tell whether students can fetch the course's assignment."""
    with _sender(course) as sender:
        if isinstance(sender, _ReleaseWhole):
            outbound = Path(sender.root, course.course_id, "outbound", course.assignment_id)
            return is_available(course) and outbound.is_dir()
        return course.assignment_id in _ask_ngshare(sender, "assignments", course.course_id)


def would_lose_submissions(course: CourseDirectory) -> bool:
    """Tell whether sending would delete submissions, as ngshare does when it replaces a lesson."""
    with _sender(course) as sender:
        ids = (course.course_id, course.assignment_id)
        return is_released(course) and bool(_ask_ngshare(sender, "submissions", *ids))


def _ask_ngshare(sender: Any, what: str, *ids: str) -> list[Any]:
    """Ask ngshare for a list. With any other exchange, the list is empty."""
    get = getattr(sender, "ngshare_api_get", lambda _: None)
    return (get("/".join(["", what, *ids])) or {}).get(what, [])


@contextmanager
def _sender(course: CourseDirectory) -> Iterator[Any]:
    kind = ExchangeFactory(config=settings_of(course)).release_assignment
    kind = _ReleaseWhole if kind is default.ExchangeReleaseAssignment else kind
    log, errors = logging.Logger("exchange", logging.ERROR), BufferingHandler(1000)
    log.addHandler(errors)
    authenticator = Authenticator(config=settings_of(course))
    try:
        yield kind(course, authenticator, config=settings_of(course), log=log, force=True)
    except RuntimeError as error:  # the folder is over the course's limit
        raise ExchangeError(str(error)) from error
    if errors.buffer:  # ngshare's client only logs a failure
        raise ExchangeError(errors.buffer[0].getMessage())


class _ReleaseWhole(default.ExchangeReleaseAssignment):
    """Replaces the old version in one step, so that no student can fetch half of a lesson."""

    dest_path: str

    def copy_files(self) -> None:
        with replacing_folder(Path(self.dest_path)) as draft:
            self.dest_path = str(draft)
            super().copy_files()
