"""Makes the picture that a notebook stores, which needs no kernel, no script and no trust.

JupyterLab strips drawings and style sheets from a notebook that it does not trust, but keeps
images. An image cannot see the page's colours, so it brings its own for either theme.
"""

import re
from base64 import b64encode

from mytorch_lite.course.palette import FOLLOW_THEME
from mytorch_lite.widgets.toolkit.page import DRAWING_STYLE

_DRAWING = re.compile(
    r'<style>[^<]*</style><svg class="mt-picture" role="group" aria-label="(?P<alt>[^"]*)" '
    r"(?P<size>[^>]*) (?P<box>viewBox=[^>]*)>(?P<shapes>.*?)</svg>",
    re.DOTALL,
)


def as_still(html: str) -> str:
    """Return `html` with an image in place of each drawing."""
    return _DRAWING.sub(_image, html)


def _image(drawing: re.Match[str]) -> str:
    file = (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="mt-picture" {drawing["box"]}>'
        f"<style>{FOLLOW_THEME}{DRAWING_STYLE}</style>{drawing['shapes']}</svg>"
    )
    address = f"data:image/svg+xml;base64,{b64encode(file.encode()).decode()}"
    return f'<img alt="{drawing["alt"]}" {drawing["size"]} src="{address}">'
