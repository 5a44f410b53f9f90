"""`mytorch-lite gradescope`: writes the zip that Gradescope builds its autograder from."""

import pickle
import stat
from dataclasses import replace
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from traitlets.config import Config

from mytorch_lite.course.authoring.handout import handout_files, requirements
from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import replacing
from mytorch_lite.course.notebook.blank import lesson_of
from mytorch_lite.grading.course import open_assignment
from mytorch_lite.grading.judging.execute import GradeLesson
from mytorch_lite.grading.records.assignment import open_records
from mytorch_lite.grading.sandbox.settings import Confinement
from mytorch_lite.grading.submission import Submission


def write_autograder(folder: Path, assignment: str, out: Path | None) -> tuple[Path, float]:
    """Write the zip for a released lesson. Return its path, and the points that it can give."""
    course = open_assignment(folder, assignment)
    with open_records(course) as records:
        spec = records.spec
    if len(spec.cells) != 1 or not spec.lessons:
        raise UserError(f"only a single lesson can go to Gradescope, and {spec.name} is not one")
    [(name, release)] = spec.lessons.items()
    settings = Config(
        Execute={"timeout": GradeLesson(config=course.config).timeout, "kernel_name": "python3"},
        GradingLimits=dict(course.config.GradingLimits),
        Confinement={"scratch_mb": Confinement(config=course.config).scratch_mb},
    )
    source = Submission(course, spec.name).source
    files = {f"files/{path.as_posix()}": (source / path).read_bytes() for path in spec.files}
    package = handout_files(lesson_of(release) or name)
    files |= {f"package/{path}": content for path, content in package.items()}
    files["assignment.pickle"] = pickle.dumps((replace(spec, files={}), settings))
    files["requirements.txt"] = "\n".join(requirements()).encode()
    for script in ("setup.sh", "run_autograder"):  # as text: git on Windows may have added "\r"
        files[script] = Path(__file__).with_name(script).read_text(encoding="utf-8").encode()

    out = out or folder / f"{spec.name}_autograder.zip"
    with replacing(out) as draft, ZipFile(draft, "w") as zipped:
        for path, content in files.items():
            entry = ZipInfo(path)
            entry.create_system, entry.external_attr = 3, (stat.S_IFREG | 0o755) << 16  # Unix
            zipped.writestr(entry, content, ZIP_DEFLATED)
    return out, sum(cell.points or 0 for cell in spec.cells[name].values() if cell.is_test)
