"""Holds the colours and fonts of our HTML. They suit both themes, and colour-blind readers."""

# These follow JupyterLab's theme. The second value of each is for pages outside JupyterLab.
INK = "var(--jp-ui-font-color1,#1f2328)"
PAPER = "var(--jp-layout-color0,#fff)"
TEXT_FONT = "var(--jp-ui-font-family,system-ui,sans-serif)"
CODE_FONT = "var(--jp-code-font-family,ui-monospace,Menlo,Consolas,monospace)"

# A style sheet for a page of our own, which has no JupyterLab to tell it the theme.
FOLLOW_THEME = (
    "@media (prefers-color-scheme:dark){:root{color-scheme:dark;"
    "--jp-ui-font-color1:#e6eaef;--jp-layout-color0:#111}}"
)

# Mid-tones, which show on white and on black.
GREEN, RED, BLUE, VIOLET, GREY = "#12a06a", "#f0402f", "#3c96dc", "#8566f2", "#808080"


def tint(mid_tone: str, percent: int) -> str:
    """Make a colour see-through. Unlike `blend`, this also works in an untrusted notebook."""
    red, green, blue = bytes.fromhex(mid_tone.removeprefix("#"))
    return f"rgba({red},{green},{blue},{percent / 100:g})"


def blend(colour: str, percent: int, base: str = PAPER) -> str:
    """Mix `percent` of `colour` into `base`. With the default base, it suits either theme."""
    return f"color-mix(in srgb,{colour} {percent}%,{base})"


MUTED = blend(INK, 70)  # secondary text
RULE = blend(INK, 30)  # outlines, axes, empty cells
WASH = blend(INK, 7)  # a quiet background
ACCENT = blend(VIOLET, 85, INK)  # the current step; no sequence has this colour
SPOTLIGHT = blend(ACCENT, 22)  # a band behind the current step
GOOD = blend(GREEN, 75, INK)
BAD = blend(RED, 80, INK)
BADGE, ON_BADGE = "#c9281c", "#fff"  # the cross on a wrong cell

# Paul Tol's "light" scheme, made for labelled cells: dark text is legible on all of them.
PALETTE = ("#77aadd", "#ee8866", "#44bb99", "#eedd88", "#ffaabb", "#99ddff", "#bbcc33", "#dddddd")
ON_PALETTE = "#14181d"


def colour(index: int) -> str:
    """Return the fill of sequence or piece number `index`. Always show its label too."""
    return PALETTE[index % len(PALETTE)]


def line_colour(index: int) -> str:
    """Return `colour(index)` mixed with some ink, so that lines and text show on the page."""
    return blend(colour(index), 72, INK)
