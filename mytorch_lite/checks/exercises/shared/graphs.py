"""What goes wrong in any walk over a graph."""

from mytorch_lite.checks.declaration import Mistake

DEEP = 5_000  # beyond the recursion limit, also in a notebook

EACH_PATH = Mistake(
    "walks a shared node again for each path",
    "Every reuse of a tensor multiplies the number of paths: `y = y + y` twelve times has 12 Nodes "
    "and takes 4,095 visits. Deal with each Node once, however many ways lead to it.",
)
TOO_SOON = Mistake(
    "a node before one of its users",
    "A Node's gradient is complete only when every Node that used it has run. The first path "
    "that reaches a Node may be a short cut, so reaching it does not make it ready.",
)
