"""The site is built once. To test one that is built already, set SITE to its folder."""

import os
from pathlib import Path

import pytest

from mytorch_lite.cli import main
from tests.browser.conftest import browser  # noqa: F401


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    if built := os.environ.get("SITE"):
        return Path(built).resolve()
    folder = tmp_path_factory.mktemp("site")
    assert main(["site", "--out", str(folder)]) == 0
    return folder
