"""Connects a drawing function to ipywidgets and to the notebook.

A widget lives in its kernel, and a saved notebook keeps only its id. So an explorer gives two
outputs, a still picture and then the widget, and style sheets show whichever one works.
"""

from collections.abc import Callable, Mapping
from typing import Any

import ipywidgets
from IPython import get_ipython
from IPython.display import DisplayHandle, display

from mytorch_lite.course.palette import CODE_FONT, INK
from mytorch_lite.widgets.toolkit.answers import Latest
from mytorch_lite.widgets.toolkit.controls import BadInput, row_of
from mytorch_lite.widgets.toolkit.page import note
from mytorch_lite.widgets.toolkit.still import as_still

_HINT = (
    '<div class="mt-hint" style="font-size:12px;opacity:0.75">This is a saved picture. '
    "To get its controls back, choose <b>Run &gt; Run All Cells</b>.</div>"
)
_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"  # the same in ipywidgets 7 and 8
_LIVE = ".mt-live:not(.jupyter-widgets-disconnected)"
_OUTPUT = ".jp-OutputArea-child"
_STILL_STYLE = (
    # Hide the widget's output unless it works, because without a kernel it shows an error.
    f"{_OUTPUT}:has(.mt-still)+{_OUTPUT}:not(:has({_LIVE})){{display:none}}"
    f"{_OUTPUT}:has(.mt-still):has(+{_OUTPUT} {_LIVE}){{display:none}}"
    ".lm-Widget .mt-still{display:block!important}"
    ".mt-hint{display:none}.lm-Widget .mt-hint{display:block}"  # a feedback page has no Run menu
    "body:not([data-jp-theme-light=false]) .mt-still{color-scheme:light}"  # and is always white
)
_LIVE_STYLE = (
    # A redraw replaces the drawing's frame. So scroll the element around it, which keeps its place.
    f".mt-live .widget-html-content{{min-width:0;overflow:auto;color:{INK}}}"
    ".mt-live div:has(>.mt-picture){overflow:visible!important}"
    ".mt-live .mt-note{position:sticky;left:0}"
    f".mt-live code{{font-family:{CODE_FONT}}}"
    ".mt-live .widget-dropdown>select{appearance:auto;background-image:none}"  # follows the theme
)


class Explorer(ipywidgets.VBox):
    """Shows controls above a picture, which is `draw(**values of the controls, **answers)`.

    `maxima` is for sliders whose range depends on other controls. Under a slider's name, it has a
    function that takes the values of all controls and returns that slider's maximum. If such a
    function or `draw` raises BadInput, the message appears above the last good picture.

    `answers` are the learner's. When one of them is defined again, the picture is drawn again.
    """

    def __init__(
        self,
        draw: Callable[..., str],
        controls: Mapping[str, ipywidgets.ValueWidget],
        maxima: Mapping[str, Callable[[dict[str, Any]], int]] | None = None,
        answers: Mapping[str, Any] | None = None,
    ) -> None:
        self.controls = controls
        self._draw = draw
        self._maxima = maxima or {}
        self._answers = {name: Latest(answer) for name, answer in (answers or {}).items()}
        self._last_good = ""
        self._view = ipywidgets.HTML(layout={"margin": "4px 0 0 0"})
        self._still_output = DisplayHandle()
        # The rules above need JupyterLab's page. In other editors, hide the still by its own class.
        hide_still = f".mt-still-{self._still_output.display_id}{{display:none}}"
        style = ipywidgets.HTML(
            f"<style>{_LIVE_STYLE}{hide_still}</style>", layout={"display": "none"}
        )
        slots = [_slot(c) if name in self._maxima else c for name, c in controls.items()]
        super().__init__([row_of(slots), self._view, style], _dom_classes=["mt-live"])
        self.redraw()
        for control in controls.values():
            control.observe(lambda change: self.redraw(), "value")

    @property
    def html(self) -> str:
        """Return the HTML that is shown below the controls."""
        return self._view.value

    def redraw(self) -> None:
        answers = {name: answer.value for name, answer in self._answers.items()}
        try:
            for name, maximum in self._maxima.items():
                self.controls[name].max = maximum(self._values())
            self._view.value = self._last_good = self._draw(**self._values(), **answers)
        except BadInput as problem:
            faded = f'<div inert style="opacity:0.25">{self._last_good}</div>'
            self._view.value = note(str(problem), "bad") + faded

    def _values(self) -> dict[str, Any]:
        return {name: control.value for name, control in self.controls.items()}

    def _ipython_display_(self) -> None:
        self._still_output.display(self._still(), raw=True)
        view = {"version_major": 2, "version_minor": 0, "model_id": self.model_id}
        display({_WIDGET_VIEW: view, "text/html": "", "text/plain": ""}, raw=True)
        if self._answers:
            self._drawn_from = self._ingredients()
            get_ipython().events.register("post_run_cell", self._follow_answers)

    def _still(self) -> dict[str, str]:
        classes = f"mt-still mt-still-{self._still_output.display_id}"
        html = f'<div class="{classes}">{as_still(self.html)}{_HINT}</div>'
        return {"text/html": f"<style>{_STILL_STYLE}</style>{html}", "text/plain": repr(self)}

    def _follow_answers(self, result: Any) -> None:
        ingredients = self._ingredients()
        if ingredients.keys() != self._drawn_from.keys():
            self._drawn_from = ingredients
            self._last_good = ""
            self.redraw()
            self._still_output.update(self._still(), raw=True)

    def _ingredients(self) -> dict[int, Any]:
        return {k: v for answer in self._answers.values() for k, v in answer.ingredients().items()}

    def __repr__(self) -> str:
        return "<an interactive picture: open this notebook in JupyterLab to see it>"


def _slot(slider: ipywidgets.ValueWidget) -> ipywidgets.Box:
    """Show a slider anew when its maximum changes, or the End key would go to the old maximum."""
    slot = ipywidgets.Box([slider], layout={"overflow": "visible", "max_width": "100%"})

    def show_anew(change: Any) -> None:
        slot.children = ()
        slot.children = (slider,)

    slider.observe(show_anew, "max")
    return slot
