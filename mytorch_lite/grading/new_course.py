"""`mytorch-lite init`: a course of the instructor's own, laid out as `course.layout` says."""

import re
import secrets
import shutil
from pathlib import Path

from mytorch_lite.authoring.build import build
from mytorch_lite.authoring.layout import Course
from mytorch_lite.common.errors import UserError
from mytorch_lite.common.resources import LESSON_SOURCES

_CONFIG = """\
from mytorch_lite.grading import configure

c = get_config()
configure(c, __file__, course_id="{course_id}")

# Your own settings go below. The exchange must be a folder that students can reach too.
# c.Exchange.root = "/srv/nbgrader/exchange"

# The limits on a submission:
# c.Execute.timeout = 30  # seconds for one cell
# c.GradingLimits.notebook_seconds = 300
# c.GradingLimits.memory_mb = 2000
# c.GradingLimits.output_kb = 500  # for one cell
# c.GradingLimits.notebook_mb = 100
"""


def new_course(folder: Path) -> Course:
    course, config = Course(folder.resolve()), folder / "nbgrader_config.py"
    if not LESSON_SOURCES.is_dir():
        raise UserError("this is a class's handout, which has no lessons: install the full package")
    for path in (config, course.lessons.parent):
        if path.exists():
            raise UserError(f"{path} exists already. A new course needs a folder of its own.")
    course.lessons.mkdir(parents=True)
    for lesson in LESSON_SOURCES.glob("*.py"):
        shutil.copyfile(lesson, course.lessons / lesson.name)
    course.seed_file.write_text(f"{10**8 + secrets.randbelow(9 * 10**8)}\n", encoding="utf-8")
    course_id = re.sub(r"[^\w.-]+", "_", course.root.name)
    config.write_text(_CONFIG.format(course_id=course_id), encoding="utf-8")
    build(course)
    return course
