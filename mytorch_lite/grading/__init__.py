"""Gives an instructor the tools to release lessons, collect and grade them, and report on them.

`configure` plugs them into nbgrader. It names each plug-in as text, which loads only when needed.
"""

import os
import sysconfig
from pathlib import Path

from traitlets.config import Config


def configure(c: Config, config_file: str, course_id: str = "mytorch_lite") -> None:
    """Set nbgrader up for the course whose `nbgrader_config.py` is `config_file`."""
    from mytorch_lite.grading.plugins.hooks import install_hooks

    install_hooks(c, Path(config_file).resolve())
    root = Path(config_file).resolve().parent / "notebooks"
    c.CourseDirectory.root = str(root)
    c.CourseDirectory.course_id = course_id
    c.Exchange.root = str(root / "exchange")
    (root / "exchange").mkdir(exist_ok=True)

    c.GenerateAssignment.preprocessors.append(
        "mytorch_lite.grading.plugins.generate.PrepareForStudents"
    )
    # Our grader saves the scores and assigns the late penalty itself, after these.
    c.Autograde.autograde_preprocessors = [
        "mytorch_lite.grading.judging.execute.GradeLesson",
        "nbgrader.preprocessors.IgnorePattern",
        "nbconvert.preprocessors.ClearMetadataPreprocessor",
        "nbgrader.preprocessors.LimitOutput",
    ]
    # Another exchange, such as ngshare's, may have been set up already.
    c.ExchangeFactory.setdefault("collect", "mytorch_lite.grading.plugins.collect.Collect")
    c.ExchangeFactory.setdefault(
        "release_feedback", "mytorch_lite.grading.feedback.send.FeedbackSender"
    )
    c.ExportApp.plugin_class = "mytorch_lite.grading.plugins.export.SafeCsvExport"

    # nbgrader runs `alembic` by name, which fails unless the environment has been activated.
    scripts, path = sysconfig.get_path("scripts"), os.get_exec_path()
    if scripts not in path:
        os.environ["PATH"] = os.pathsep.join([*path, scripts])
