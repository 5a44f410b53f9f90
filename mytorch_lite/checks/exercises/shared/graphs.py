"""What goes wrong in any walk over a graph."""

from mytorch_lite.checks.declaration import Mistake

STEPS_FOR_EACH_NODE = 600  # room for any walk that is linear, and for a `print` in it

TOO_SOON = Mistake(
    "a node comes before one of its users",
    "A Node's gradient is complete only when every Node that used it has run.",
)
