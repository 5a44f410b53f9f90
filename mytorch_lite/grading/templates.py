"""Fills in the templates of our pages. Whatever is put in is text, unless it is Markup."""

from typing import Any

import jinja2

from mytorch_lite.course import palette
from mytorch_lite.grading.messages import show_number

_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.PackageLoader("mytorch_lite.grading", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
)
_ENVIRONMENT.filters["number"] = show_number


def render(template: str, **values: Any) -> str:
    """Fill in the template that has this path within the package."""
    page = _ENVIRONMENT.get_template(template).render(palette=palette, **values)
    return page.encode(errors="backslashreplace").decode()  # a folder's name may not be Unicode
