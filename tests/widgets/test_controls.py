"""No explorer has a dead control."""

import pytest

from mytorch_lite import widgets
from mytorch_lite.nn.functional import Exp, Pow


def changes(control):
    if hasattr(control, "options"):
        return [("index", index) for index in range(len(control.options))]
    match control.value:
        case str():
            others = ["1", "1, 1"]
        case bool():
            others = [not control.value]
        case tuple():
            others = [(control.min, control.max)]
        case _:
            others = [control.min, control.max]
    return [("value", value) for value in [*others, control.value]]


@pytest.mark.parametrize("name", [name for name in widgets.__all__ if name.endswith("_explorer")])
def test_every_control_changes_the_picture(name):
    arguments = [Exp, Pow] if name == "derivative_explorer" else []
    for label in getattr(widgets, name)(*arguments).controls:
        explorer = getattr(widgets, name)(*arguments)
        pictures = set()
        for trait, value in changes(explorer.controls[label]):
            setattr(explorer.controls[label], trait, value)
            pictures.add(explorer.html[explorer.html.index("<svg") :])
        assert len(pictures) > 1, label
