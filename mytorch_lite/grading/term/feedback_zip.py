"""Writes the zip of feedback that Canvas or Moodle takes back."""

from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from nbgrader.coursedir import CourseDirectory

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import replacing
from mytorch_lite.grading.feedback.write import current_pages
from mytorch_lite.grading.records.read_results import read_results
from mytorch_lite.grading.records.result import UNMARKED


def write_feedback_zip(course: CourseDirectory, path: Path) -> list[str]:
    """Pack the current pages, each under the prefix that the student's files had in a download."""
    results = [result for result in read_results(course) if result.attempts]
    prefixes = {r.student: a.prefix for r in results for a in r.attempts if a.prefix}  # the newest
    if not prefixes:
        raise UserError("--zip needs a lesson that was collected from Canvas or Moodle")
    packed, left_out = 0, []
    with replacing(path) as draft, ZipFile(draft, "w", ZIP_DEFLATED) as zipped:
        for result in results:
            prefix, pages = prefixes.get(result.student), current_pages(result)
            if result.held not in ("", UNMARKED):  # a page says itself what is not marked yet
                left_out.append(f"{result.student} ({result.held})")
            elif not (prefix and pages):
                left_out.append(result.student)
            else:
                packed += 1
                for page in pages:
                    zipped.write(page, f"{prefix}{page.stem}_feedback.html")
    lines = [f"Wrote {path}, with feedback for {packed}."]
    return lines + ([f"Not in it: {', '.join(left_out)}"] if left_out else [])
