"""The one place where a drawing function meets ipywidgets."""

from collections.abc import Callable, Mapping
from typing import Any

import ipywidgets

from mytorch_lite.widgets.toolkit.controls import BadInput
from mytorch_lite.widgets.toolkit.page import note


class Explorer(ipywidgets.VBox):
    """Controls above a picture, which is `draw(**values of the controls)`.

    `maxima` is for sliders whose range depends on other controls: it maps a slider's name to a
    function from the dict of all values to its maximum. If that or `draw` raises BadInput, the
    message appears over the last good picture.
    """

    def __init__(
        self,
        draw: Callable[..., str],
        controls: Mapping[str, ipywidgets.ValueWidget],
        maxima: Mapping[str, Callable[[dict[str, Any]], int]] | None = None,
    ) -> None:
        self.controls = controls
        self._draw = draw
        self._maxima = maxima or {}
        self._last_good = ""
        self._view = ipywidgets.HTML(layout={"margin": "4px 0 0 0"})
        row = ipywidgets.HBox(list(controls.values()), layout={"flex_flow": "row wrap"})
        super().__init__([row, self._view])
        self.redraw()
        for control in controls.values():
            control.observe(lambda change: self.redraw(), "value")

    @property
    def html(self) -> str:
        """What is on show below the controls."""
        return self._view.value

    def redraw(self) -> None:
        try:
            for name, maximum in self._maxima.items():
                self.controls[name].max = maximum(self._values())
            self._view.value = self._last_good = self._draw(**self._values())
        except BadInput as problem:
            faded = f'<div inert style="opacity:.25">{self._last_good}</div>'
            self._view.value = note(str(problem), "bad") + faded

    def _values(self) -> dict[str, Any]:
        return {name: control.value for name, control in self.controls.items()}

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, Any]:
        """Adds a still picture, for pages with no kernel behind them: exports and feedback."""
        return {**super()._repr_mimebundle_(**kwargs), "text/html": self.html}

    def __repr__(self) -> str:
        return "<an interactive picture: run this cell to see it>"
