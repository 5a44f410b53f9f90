"""What goes wrong in any walk over a graph."""

from mytorch_lite.checks.declaration import Mistake

STEPS_FOR_EACH_NODE = 600  # room for any walk that is linear, and for a `print` in it

TOO_SOON = Mistake(
    "a node comes before one of its users",
    "A Node's gradient is complete only when every Node that used it has run. The first path that "
    "reaches a Node may be a short cut, so reaching it does not make it ready. If you count "
    "each Node's users, remember that `parents` may name one Node twice. If you search depth first "
    "and count nothing, mark a Node as seen when you expand it, not when you push it.",
)
