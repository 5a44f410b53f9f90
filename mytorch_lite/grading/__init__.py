"""nbgrader plug-ins, the fast grader and the class report."""

from mytorch_lite.grading.config import configure

__all__ = ["configure"]
