"""The zip of feedback that Canvas or Moodle takes back."""

from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from nbgrader.coursedir import CourseDirectory

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import replacing
from mytorch_lite.grading.feedback.pages import current_pages
from mytorch_lite.grading.term.standing import Standing


def write_feedback_zip(course: CourseDirectory, path: Path) -> list[str]:
    """Of the pages that `feedback` has just made current, each under its download's prefix."""
    standing = Standing(course, course.assignment_id)
    if not standing.downloads:
        raise UserError("--zip needs a lesson that was collected from Canvas or Moodle")
    packed, left_out = 0, []
    with replacing(path) as draft, ZipFile(draft, "w", ZIP_DEFLATED) as zipped:
        for result in standing.handed_in:
            download = standing.downloads.get(result.student)
            pages = current_pages(result)
            if not (download and pages) or standing.is_untimed(result):
                left_out.append(result.student)
                continue
            packed += 1
            for page in pages:
                zipped.write(page, f"{download.prefix}{page.stem}_feedback.html")
    lines = [f"Wrote {path}, with feedback for {packed}."]
    return lines + ([f"Not in it: {', '.join(left_out)}"] if left_out else [])
