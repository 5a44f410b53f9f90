"""Makes labelled controls, and reads what a learner types into them."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import ipywidgets


class BadInput(ValueError):
    """The controls ask for something that cannot be drawn. An Explorer shows the message."""


def text_box(label: str, value: str, width: int = 300, example: str = "") -> ipywidgets.Text:
    return ipywidgets.Text(value, placeholder=example, **_look(label, f"{width}px"))


def slider(label: str, value: int, low: int, high: int) -> ipywidgets.IntSlider:
    return ipywidgets.IntSlider(value, low, high, **_look(label, "280px"))


def range_slider(
    label: str, value: tuple[int, int], low: int, high: int
) -> ipywidgets.IntRangeSlider:
    return ipywidgets.IntRangeSlider(value=value, min=low, max=high, **_look(label, "280px"))


def choice(label: str, options: Iterable[Any], value: Any = None) -> ipywidgets.Dropdown:
    """Make a list to choose from. `options` are values, or (label, value) pairs."""
    chosen = {} if value is None else {"value": value}
    return ipywidgets.Dropdown(options=list(options), **chosen, **_look(label, "max-content"))


def checkbox(label: str, value: bool = False) -> ipywidgets.Checkbox:
    return ipywidgets.Checkbox(value, indent=False, **_look(label, "max-content"))


def button(label: str, action: Callable[[], object]) -> ipywidgets.Button:
    made = ipywidgets.Button(**_look(label, "max-content") | {"style": {}})
    made.on_click(lambda _: action())
    return made


def row_of(controls: Iterable[ipywidgets.Widget]) -> ipywidgets.HBox:
    return ipywidgets.HBox(list(controls), layout={"flex_flow": "row wrap"})


def entries(text: str) -> list[str]:
    """Return the items of a typed list, such as `3 1 2`, `3, 1, 2` or `[3, 1, 2]`."""
    return re.findall(r"[^\s,;()\[\]]+", text)


def whole_numbers(text: str, noun: str, *, low: int, high: int, most: int) -> list[int]:
    """Read up to `most` numbers from `low` to `high`, or raise BadInput. `noun` names one."""
    typed = entries(text)
    if not typed:
        raise BadInput(f"Type at least one {noun}: a whole number from {low} to {high}.")
    require_at_most(most, len(typed), "numbers")
    for entry in typed:
        if not re.fullmatch(r"[+-]?\d{1,9}", entry) or not low <= int(entry) <= high:
            raise BadInput(
                f"Each {noun} must be a whole number from {low} to {high}, "
                f"and {shortened(entry)} is not."
            )
    return [int(entry) for entry in typed]


def require_at_most(most: int, count: int, things: str, rule: str = "type") -> None:
    if count > most:
        raise BadInput(f"{count} {things} are too many to draw: {rule} at most {most}.")


def shortened(text: str, most: int = 24) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _look(label: str, width: str) -> dict[str, Any]:
    layout = {"width": width, "max_width": "calc(100% - 20px)", "margin": "2px 20px 2px 0"}
    return {"description": label, "style": {"description_width": "initial"}, "layout": layout}
