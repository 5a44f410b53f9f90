"""`mytorch-lite init`: makes a course of the instructor's own, with a copy of the lessons."""

import re
import secrets
import shutil
from pathlib import Path

from mytorch_lite.course.authoring.build import build
from mytorch_lite.course.authoring.layout import Course, require_full_package, require_plain_path
from mytorch_lite.course.errors import UserError
from mytorch_lite.course.resources import LESSON_SOURCES
from mytorch_lite.grading.course import open_course
from mytorch_lite.grading.hub import require_exchange, write_hub

_CONFIG = """\
from mytorch_lite.grading import configure

c = get_config()
configure(c, __file__, course_id="{course_id}")

# Your own settings go below. The exchange must be a folder that students can reach too.
# c.Exchange.root = "/srv/nbgrader/exchange"

# The late policy: see docs/a-term.md.
# c.LatePolicy.grace_hours = 1
# c.LatePolicy.share_per_day = 0.1
# c.LatePolicy.cutoff_days = 3

# The limits on a submission:
# c.Execute.timeout = 30  # seconds for one cell
# c.GradingLimits.notebook_seconds = 300
# c.GradingLimits.memory_mb = 2000
# c.GradingLimits.output_kb = 500  # for one cell
# c.GradingLimits.notebook_mb = 100
"""


def init(folder: Path, hub: str | None) -> None:
    """Make a new course. With `hub`, a course that exists already is switched to that exchange."""
    course, config = Course(folder.resolve()), folder / "nbgrader_config.py"
    require_full_package()
    if hub:
        require_exchange(hub)
        if config.exists():
            write_hub(course.root, open_course(folder).course_id, hub)
            print(f"The course in {course.root} now uses the exchange {hub}.")
            return
    require_plain_path(course.root)
    for path in (config, course.lessons.parent):
        if path.exists():
            raise UserError(f"{path} exists already. A new course needs a folder of its own.")
    course.lessons.mkdir(parents=True)
    for lesson in LESSON_SOURCES.glob("*.py"):
        shutil.copyfile(lesson, course.lessons / lesson.name)
    course.seed_file.write_text(f"{secrets.randbits(128)}\n", encoding="utf-8")
    course_id = re.sub(r"[^\w.-]+", "_", course.root.name)
    config.write_text(_CONFIG.format(course_id=course_id), encoding="utf-8")
    build(course)
    write_hub(course.root, course_id, hub)
    print(f"Your course is in {course.root}. Keep it from students: it holds the answers.")
    print("To give students a lesson, run this in that folder: mytorch-lite release 01")
