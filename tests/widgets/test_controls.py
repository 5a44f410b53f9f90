"""No explorer has a dead control."""

import pytest

from benchmarks.widgets import arguments, settings
from mytorch_lite import widgets


def changes(control):
    if isinstance(control.value, str) and not hasattr(control, "options"):
        return [("value", "1"), ("value", "1, 1"), ("value", control.value)]
    return settings(control)


@pytest.mark.parametrize("name", widgets.__all__)
def test_every_control_changes_the_picture(name):
    for label in getattr(widgets, name)(*arguments(name)).controls:
        explorer = getattr(widgets, name)(*arguments(name))
        pictures = set()
        for trait, value in changes(explorer.controls[label]):
            setattr(explorer.controls[label], trait, value)
            pictures.add(explorer.html[explorer.html.index("<svg") :])
        assert len(pictures) > 1, label
