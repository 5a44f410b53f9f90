"""Takes the README's pictures in real JupyterLab: `python -m tests.browser.screenshots`."""

from pathlib import Path
from tempfile import TemporaryDirectory

from tests.browser.lab import chromium
from tests.browser.packing_lesson import (
    EXPLORER,
    PERMUTATION_FOR_ITS_INVERSE,
    answer,
    packing_lesson,
)

SCREENSHOTS = Path(__file__).parents[2] / "assets" / "screenshots"
SUBJECTS = {
    "packing-explorer": (EXPLORER, ".widget-vbox", ".mt-picture"),
    "diagnosis": ("check_unpack_sequence", ".mytorch-check", ".mytorch-check"),
}
MARGIN = 8


def main():
    SCREENSHOTS.mkdir(parents=True, exist_ok=True)
    with (
        TemporaryDirectory() as folder,
        chromium() as browser,
        packing_lesson(browser, folder, scale=2) as lab,
    ):
        answer(lab, unpack_sequence=PERMUTATION_FOR_ITS_INVERSE)
        lab.run("check_unpack_sequence")
        lab.page.set_viewport_size({"width": 1366, "height": 1200})
        lab.page.add_style_tag(content=".jp-OutputPrompt { visibility: hidden }")
        for theme in ("light", "dark"):
            lab.set_theme(theme)
            for name, (cell, first, last) in SUBJECTS.items():
                output = lab.output(cell)
                start, end = output.locator(first).first, output.locator(last).first
                start.scroll_into_view_if_needed()
                clip = _around(start, end)
                lab.page.screenshot(path=SCREENSHOTS / f"{name}-{theme}.png", clip=clip)


def _around(first, last):
    """From the top left of `first` to the bottom right of `last`."""
    start, end = first.bounding_box(), last.bounding_box()
    return {
        "x": start["x"] - MARGIN,
        "y": start["y"] - 2,
        "width": end["x"] + end["width"] - start["x"] + 2 * MARGIN,
        "height": end["y"] + end["height"] - start["y"] + 4,
    }


if __name__ == "__main__":
    main()
