"""`mytorch-lite handout` writes the package for a class, without the answers still to come."""

import io
import json
import zipfile
from importlib.metadata import distribution
from pathlib import Path

from mytorch_lite.course import definitions, lesson_package
from mytorch_lite.course.authoring.layout import pick_lesson
from mytorch_lite.course.generated import Files, read_files, write_files
from mytorch_lite.course.resources import ASSETS, PACKAGE
from mytorch_lite.course.syllabus import LESSONS, answers_from

_PYPROJECT = """\
[build-system]
requires = ["hatchling>=1.27"]
build-backend = "hatchling.build"

[project]
name = "mytorch-lite"
version = "{version}+lesson{number}"
description = "mytorch_lite for a class, without the answers of {lesson} and later lessons."
license = "MIT"
requires-python = "{python}"
dependencies = {dependencies}

[project.scripts]
mytorch-lite = "mytorch_lite.cli:main"

[tool.hatch.build]
ignore-vcs = true
exclude = ["__pycache__"]
"""


def write_handout(lesson: str, out: Path) -> str:
    """Write a project for `pip install OUT` or for PYTHONPATH. Return the lesson's full name."""
    lesson = pick_lesson(lesson, LESSONS)
    readme = {"README.md": Path(__file__).with_name("for_students.md").read_bytes()}
    write_files(out, handout_files(lesson) | _project_files(lesson) | readme)
    return lesson


def package_for_a_lesson(lesson: str) -> Files:
    """Return the two files in which a released lesson carries its handout."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, content in sorted(handout_files(lesson).items()):
            # With no date, the same package gives the same file.
            zipped.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        zipped.writestr(zipfile.ZipInfo("LICENSE"), _project_files(lesson)["LICENSE"])
    loader = Path(lesson_package.__file__).read_bytes()
    return {lesson_package.ARCHIVE: archive.getvalue(), lesson_package.LOADER: loader}


def handout_files(lesson: str) -> Files:
    """Return the package, with a stub for each answer of this lesson and of later ones."""
    package = package_files() | {"bundled/open_lesson.txt": lesson.encode()}
    for answer in answers_from(lesson):
        file = definitions.file_of(answer.module)
        reason = f"{answer.name} waits for you in lesson {answer.lesson}"
        source = package[file].decode()
        stubbed = definitions.stub(source, answer.name, f'raise NotImplementedError("{reason}")')
        package[file] = stubbed.encode()
    return {f"mytorch_lite/{name}": content for name, content in package.items()}


def package_files(*skip: str) -> Files:
    """Read this package, with its assets but no lessons, and without the folders in `skip`."""
    assets = read_files(ASSETS, skip=["screenshots"])
    code = read_files(PACKAGE, skip=["bundled", *skip])
    return code | {f"bundled/assets/{name}": content for name, content in assets.items()}


def requirements() -> list[str]:
    return [line for line in distribution("mytorch-lite").requires or [] if "extra ==" not in line]


def _project_files(lesson: str) -> Files:
    installed = distribution("mytorch-lite")
    pyproject = _PYPROJECT.format(
        version=installed.version.partition("+")[0],
        number=lesson.partition("_")[0],
        lesson=lesson,
        python=installed.metadata["Requires-Python"],
        dependencies=json.dumps(requirements()),
    )
    licence = installed.read_text("licenses/LICENSE") or ""
    return {"pyproject.toml": pyproject.encode(), "LICENSE": licence.encode()}
