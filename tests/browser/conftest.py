import os
from pathlib import Path

import pytest

from tests.browser.lab import chromium, find_chromium


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="module")
def browser():
    """Use as `with jupyter_lab(browser, folder) as lab`.

    It lasts for one module only: Playwright holds the thread's event loop while it is open,
    and other tests need that loop for their kernels.
    """
    if find_chromium() is None:
        reason = "browser tests need `chromium` on PATH"
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason)
    with chromium() as browser:
        yield browser
