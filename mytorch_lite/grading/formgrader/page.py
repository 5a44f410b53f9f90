"""Adds our script to a page of Formgrader."""

from pathlib import Path
from typing import Any

from jinja2.utils import htmlsafe_json_dumps
from nbgrader.server_extensions.formgrader.handlers import SubmissionHandler

from mytorch_lite.grading.course import course_zone


def is_page(response: object, handler: Any) -> bool:
    """Tell a page of Formgrader from its JSON and its error pages."""
    is_html = isinstance(response, str) and response.lstrip()[:14].lower() == "<!doctype html"
    return is_html and handler.get_status() == 200


def with_our_script(page: str, handler: Any) -> str:
    facts = {"zone": course_zone(handler.coursedir)}
    if isinstance(handler, SubmissionHandler):  # the page on which one notebook is marked
        notebook = handler.gradebook.find_submission_notebook_by_id(handler.path_args[0])
        facts["student"] = notebook.student.id
    script = Path(__file__).with_name("page.js").read_text(encoding="utf-8")
    tag = f"<script>(facts => {{\n{script}}})({htmlsafe_json_dumps(facts)})</script>"
    return page.replace("</head>", f"{tag}</head>", 1)
