"""Fills in the templates of our pages. Whatever is put in is text, unless it is Markup."""

from functools import cache
from typing import Any

import jinja2

from mytorch_lite.course import palette


def render(template: str, **values: Any) -> str:
    """`template` is a path within this package."""
    page = _environment().get_template(template).render(palette=palette, **values)
    return page.encode(errors="backslashreplace").decode()  # a folder's name may be no Unicode


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mytorch_lite.grading", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["number"] = lambda value: f"{round(value, 2):g}"
    return environment
