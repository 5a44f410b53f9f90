"""Colours that read well on light and dark pages, and to colour-blind readers."""

from string import ascii_lowercase

# JupyterLab's own colours; the fallbacks serve pages that it did not make, such as feedback.
INK = "var(--jp-ui-font-color1,#1f2328)"
PAPER = "var(--jp-layout-color0,#fff)"


def blend(colour: str, percent: int, base: str = PAPER) -> str:
    """`percent` of `colour` on `base`: by default a tint that suits either theme."""
    return f"color-mix(in srgb,{colour} {percent}%,{base})"


MUTED = blend(INK, 70)  # secondary text
RULE = blend(INK, 30)  # outlines, axes, empty cells
WASH = blend(INK, 7)  # a quiet background
ACCENT = blend("#8566f2", 85, INK)  # the current step; no sequence has this colour
SPOTLIGHT = blend(ACCENT, 22)  # a band behind the current step
GOOD = blend("#12a06a", 75, INK)
BAD = blend("#f0402f", 80, INK)

# Paul Tol's "light" scheme, made for labelled cells: dark text is legible on all of them.
PALETTE = ("#77aadd", "#ee8866", "#44bb99", "#eedd88", "#ffaabb", "#99ddff", "#bbcc33", "#dddddd")
ON_PALETTE = "#14181d"


def colour(index: int) -> str:
    """The fill of sequence or piece number `index`. Always show its `label` too."""
    return PALETTE[index % len(PALETTE)]


def line_colour(index: int) -> str:
    """`colour(index)` moved towards the ink, for lines and text on the bare page."""
    return blend(colour(index), 72, INK)


def label(index: int) -> str:
    """The name of sequence or piece number `index`: a, b, c, ..."""
    return ascii_lowercase[index]
