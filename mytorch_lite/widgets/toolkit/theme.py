"""A released import path for the colours of `common.palette`."""

from mytorch_lite.course.palette import (
    ACCENT,
    BAD,
    GOOD,
    INK,
    MUTED,
    ON_PALETTE,
    PALETTE,
    PAPER,
    RULE,
    SPOTLIGHT,
    WASH,
    blend,
    colour,
    line_colour,
)
from mytorch_lite.widgets.toolkit.svg import label

__all__ = [
    "ACCENT",
    "BAD",
    "GOOD",
    "INK",
    "MUTED",
    "ON_PALETTE",
    "PALETTE",
    "PAPER",
    "RULE",
    "SPOTLIGHT",
    "WASH",
    "blend",
    "colour",
    "label",
    "line_colour",
]
