"""Gives an instructor the tools to release lessons, collect and grade them, and report on them."""

from mytorch_lite.grading.config import configure

__all__ = ["configure"]
